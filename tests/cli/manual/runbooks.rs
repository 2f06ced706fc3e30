//! The shell scripts of `docs/guides/runbooks.md`, as they stand, through real kubectl.

use std::path::Path;

use crate::flink::*;

/// The exit code and stdout.
fn run(site: &Site, script: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let blocks = include_str!("../../../docs/guides/runbooks.md")
        .split("```sh\n")
        .filter_map(|block| block.split("```").next());
    let text = blocks
        .into_iter()
        .find(|block| block.contains(&format!("\n# {script} ")))
        .unwrap();
    let kubectl = site.ns.lab().kubectl();
    let path = std::env::join_paths([
        Path::new(BINARY).parent().unwrap(),
        kubectl.parent().unwrap(),
    ])
    .unwrap();
    let output = std::process::Command::new("/bin/sh")
        .args(["-c", text, script])
        .args(arguments)
        .env_clear()
        .envs([
            ("PATH", path),
            ("KUBECONFIG", site.ns.kubeconfig().into()),
            ("HOME", site.ns.folder().into()),
            ("SOAK", "200ms".into()),
        ])
        .output()
        .unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    (
        output.status.code(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn the_shell_runbooks_do_what_they_say() {
    let site = Site::new();
    site.job("job", "savepoint");
    let (code, said) = run(&site, "deploy.sh", &["job", "app:2", "first"]);
    assert!(
        code == Some(0) && said.ends_with("deployed app:2\n"),
        "{said}"
    );
    assert_eq!(
        run(&site, "deploy.sh", &["job", "app:3-missing", "second"]).0,
        Some(4)
    );
    assert_eq!(site.spec("job")["image"], "app:2");

    site.flink.change("job", json!({"image": "app:4"}));
    assert_eq!(run(&site, "gate.sh", &["job", "commit 4"]).0, Some(0));
    site.flink.change("job", json!({"image": "app:5-missing"}));
    assert_eq!(run(&site, "gate.sh", &["job", "commit 5"]).0, Some(4));
    assert_eq!(site.spec("job")["image"], "app:4");
    site.assert_carried_on("job");

    let (code, said) = run(&site, "preflight.sh", &["drain"]);
    let path = site
        .flink
        .ledger("job")
        .savepoints
        .last()
        .unwrap()
        .path
        .clone();
    assert!(
        code == Some(0) && said.ends_with(&format!("job {path}\n")),
        "{said}"
    );
}
