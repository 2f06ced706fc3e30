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
    let helm = streamops_lab::tools::find_or_install("helm").unwrap();
    let path = std::env::join_paths([
        helm.parent().unwrap(),
        Path::new(BINARY).parent().unwrap(),
        kubectl.parent().unwrap(),
    ])
    .unwrap();
    let output = std::process::Command::new("/bin/sh")
        .args(["-c", text, script])
        .args(arguments)
        .current_dir(site.ns.folder())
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

    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": site.ns.name()}});
    site.ns.lab().api().apply(&node).unwrap();
    assert_eq!(
        run(&site, "preflight.sh", &["no-such-node", "drain"]).0,
        Some(1)
    );
    let (code, said) = run(&site, "preflight.sh", &[site.ns.name(), "drain"]);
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

fn released(name: &str, image: &str, mode: &str, label: &str) -> Value {
    let labels = json!({"metadata": {"labels": {label: "shop"}}});
    merged(application(name, image, mode), labels)
}

#[test]
fn the_helm_runbook_deploys_only_what_keeps_the_state() {
    let site = Site::new();
    let deploy = |name, image, mode| {
        let manifest = released(name, image, mode, "app.kubernetes.io/instance");
        crate::helm::write_chart(&site.ns, &manifest, "");
        run(&site, "helm-deploy.sh", &["shop", "./chart"]).0
    };
    assert_eq!(deploy("job", "app:1", "savepoint"), Some(0));
    assert_eq!(deploy("job", "app:2", "savepoint"), Some(0));
    assert_eq!(deploy("job", "app:3", "stateless"), Some(3));
    assert_eq!(deploy("renamed", "app:2", "savepoint"), Some(3));
    site.assert_carried_on("job");
    site.flink.lose_state_at_next_start("job");
    assert_eq!(deploy("job", "app:3", "savepoint"), Some(7));
}

#[test]
fn the_runbooks_for_argo_cd_and_flux_gate_a_merge_and_judge_its_sync() {
    for label in [
        "app.kubernetes.io/part-of",
        "kustomize.toolkit.fluxcd.io/name",
    ] {
        let site = Site::new();
        site.flink
            .deploy(&released("orders", "app:1", "savepoint", label));
        let folder = site.ns.folder().join("prod");
        std::fs::create_dir(&folder).unwrap();
        let job = application("orders", "app:2", "savepoint");
        std::fs::write(folder.join("job.yaml"), job.to_string()).unwrap();
        let gate = |more: &str| {
            std::fs::write(
                folder.join("kustomization.yaml"),
                format!("resources: [job.yaml]\n{more}"),
            )
            .unwrap();
            run(
                &site,
                "pull-request.sh",
                &["prod", &format!("{label}=shop")],
            )
        };
        let (code, comment) = gate("");
        assert!(
            code == Some(0) && comment.contains("| update | yes | safe |"),
            "{comment}"
        );
        let (code, comment) = gate("namePrefix: prod-");
        assert!(
            code == Some(3) && comment.contains("| delete | no | unsafe |"),
            "{comment}"
        );

        let page = include_str!("../../../docs/guides/runbooks.md");
        let hook = page.split("command: [kubectl-streamops, ").nth(1).unwrap();
        let hook = hook
            .split(']')
            .next()
            .unwrap()
            .replace(',', "")
            .replace("2m", "200ms");
        site.ns.streamops(&hook).succeeds();
        site.flink.lose_state_at_next_start("orders");
        site.flink.change("orders", json!({"image": "app:2"}));
        site.ns.streamops(&hook).exits(7);
    }
}
