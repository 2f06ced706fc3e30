//! The release archive, installed by real krew and run through real kubectl.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;

use streamops_lab::flink::{FlinkOperator, Release, manifests::application};

use crate::support::*;

#[test]
#[ignore = "needs `krew` on PATH, and `cargo archive` to have filled dist/"]
fn krew_installs_the_archive_and_kubectl_rolls_back_with_it() {
    let namespace = namespace();
    let home = namespace.folder();
    let dist = Path::new(env!("CARGO_MANIFEST_DIR")).join("dist");
    let system = if cfg!(target_os = "macos") {
        "apple-darwin"
    } else {
        "unknown-linux-musl"
    };
    let archive = dist.join(format!("kubectl-streamops-{ARCH}-{system}.tar.gz"));

    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(
        [home.join(".krew/bin")]
            .into_iter()
            .chain(std::env::split_paths(&path)),
    )
    .unwrap();
    let run = |program: PathBuf, words: &[&str]| {
        let output = Command::new(program)
            .args(words)
            .env_clear()
            .envs([
                ("HOME", home.as_os_str()),
                ("PATH", &path),
                ("KUBECONFIG", namespace.kubeconfig().as_os_str()),
            ])
            .env("KREW_NO_UPGRADE_CHECK", "1")
            .output()
            .unwrap();
        assert!(output.status.success(), "{words:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let manifest = dist.join("streamops.yaml");
    run(
        "krew".into(),
        &[
            "install",
            "--manifest",
            manifest.to_str().unwrap(),
            "--archive",
            archive.to_str().unwrap(),
        ],
    );

    let (_kubelet, flink) = (
        namespace.kubelet(),
        namespace.run(FlinkOperator::new(Release::V1_15)),
    );
    flink.deploy(&application("orders", "shop:1", "savepoint"));
    run(
        namespace.lab().kubectl(),
        &[
            "streamops",
            "upgrade",
            "orders",
            "--image",
            "shop:2",
            "--yes",
        ],
    );
    run(
        namespace.lab().kubectl(),
        &["streamops", "rollback", "orders", "--yes"],
    );
    assert_eq!(
        namespace.get(kind::FLINK_DEPLOYMENT, "orders")["spec"]["image"],
        "shop:1"
    );
    assert!(flink.ledger("orders").carried_on());
}
