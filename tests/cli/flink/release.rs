//! `check -f`, the gate for a pull request.

use super::*;

fn check(site: &Site, flags: &str, manifests: &[Value]) -> Outcome {
    let text: String = manifests.iter().map(|it| format!("---\n{it}\n")).collect();
    site.ns
        .plugin(&format!("check -f - {flags}"))
        .stdin(text)
        .run()
}

fn labelled(name: &str, image: &str) -> Value {
    let labels = json!({"metadata": {"labels": {"release": "shop"}}});
    merged(application(name, image, "savepoint"), labels)
}

fn rows(run: &Outcome) -> Vec<String> {
    let row = |it: &Value| {
        let [name, action, verdict] = ["/name", "/action", "/verdict"].map(|key| it.text(key));
        format!("{name} {action} {} {verdict}", it["restarts"])
    };
    run.items().iter().map(row).collect()
}

#[test]
fn a_release_is_judged_whole_from_the_cluster_or_a_dump() {
    let site = Site::new();
    let secret = json!({"spec": settings(json!({"s3.secret-key": "hunter2hunter2"}))});
    let same = merged(labelled("same", "app:1"), secret);
    for manifest in [
        &same,
        &labelled("job", "app:1"),
        &application("foreign", "app:1", "savepoint"),
    ] {
        site.flink.deploy(manifest);
    }
    let dump = site.ns.folder().join("dump.yaml");
    std::fs::write(&dump, site.ns.streamops("dump").succeeds().stdout).unwrap();
    let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}});

    for source in [String::new(), format!("--from-dump {}", dump.display())] {
        let flags = format!("-l release=shop -o json {source}");
        let good = [
            same.clone(),
            labelled("job", "app:2"),
            labelled("new", "app:1"),
            service.clone(),
        ];
        let run = check(&site, &flags, &good)
            .succeeds()
            .writes_nothing()
            .never_says("hunter2");
        assert_eq!(
            rows(&run),
            [
                "job update true safe",
                "new create false safe",
                "same none false safe"
            ]
        );
        assert_eq!(run.json()["skipped"][0]["name"], "web");

        let renamed = [same.clone(), labelled("orders", "app:1")];
        let run = check(&site, &flags, &renamed)
            .exits(3)
            .finds("would-be-deleted");
        assert_eq!(rows(&run)[0], "job delete false unsafe");
        check(
            &site,
            &format!("{flags} --accept would-be-deleted"),
            &renamed,
        )
        .succeeds();
        check(&site, &format!("-o json {source}"), &renamed).succeeds();
        // The release has lost its last job.
        let run = check(&site, &flags, std::slice::from_ref(&service)).exits(3);
        assert_eq!(run.items().len(), 2);
    }
}

#[test]
fn a_reader_can_run_the_gate() {
    let site = Site::new();
    site.job("job", "savepoint");
    let reader = site.ns.user(&[(
        "get list",
        "*.flink.apache.org configmaps pods services/proxy",
    )]);
    let gate = |mode: &str| {
        let manifest = application("job", "app:2", mode).to_string();
        site.ns
            .plugin("check -f -")
            .stdin(manifest)
            .user(&reader)
            .run()
    };
    gate("savepoint")
        .succeeds()
        .says("from that savepoint")
        .never_says("forbidden");
    gate("stateless").exits(3).says("mode-weakened");
}

#[test]
fn a_new_session_job_goes_by_the_cluster_that_comes_with_it() {
    let site = Site::new();
    let job = session_job("job", "session", "app-1.jar", "savepoint");
    let cluster = session_cluster("session", "flink:1.18");
    check(&site, "-o json", &[job.clone(), cluster]).succeeds();
    check(&site, "-o json", &[job]).exits(3).finds("no-ha");
}

#[test]
fn in_a_comment_text_from_a_manifest_stays_text() {
    let site = Site::new();
    site.job("job", "savepoint");
    let hostile = "x\n```\n@everyone <img src=x> [a](http://b) ````";
    let changed = merged(
        application("job", "app:2", "stateless"),
        json!({"spec": settings(json!({"pipeline.name": hostile}))}),
    );
    let run = check(&site, "-o markdown", &[changed])
        .exits(3)
        .stdout_has("not safe to deploy");
    let parts: Vec<_> = run.stdout.split("\n`````").collect();
    assert!(parts.len() == 3 && parts[1].contains("@everyone"), "{run}");
    assert!(
        !parts[0].contains('@') && parts[2].trim().is_empty(),
        "{run}"
    );
    site.ns.streamops("status -o markdown").exits(2);
}

#[test]
fn what_cannot_be_judged_is_said() {
    let site = Site::new();
    let job = application("job", "app:1", "savepoint");
    let foreign = json!({"apiVersion": "flinkoperator.k8s.io/v1beta1", "kind": "FlinkCluster", "metadata": {"name": "x"}});
    check(&site, "", &[job.clone(), foreign]).exits(6);
    check(&site, "", &[job.clone(), job.clone()])
        .exits(1)
        .says("is also at");
    check(&site, "", &[]).exits(1);
    check(&site, "job", std::slice::from_ref(&job)).exits(2);
    let typo = merged(job.clone(), json!({"spec": {"imag": "x"}}));
    check(&site, "-o json", &[typo])
        .exits(3)
        .finds("unknown-field");

    let folder = site.ns.folder().join("overlay");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("job.json"), job.to_string()).unwrap();
    std::fs::write(
        folder.join("kustomization.yaml"),
        "resources: [job.json]\nnamePrefix: a-\n",
    )
    .unwrap();
    site.ns
        .plugin("check -f")
        .arg(folder)
        .run()
        .exits(1)
        .says("render it");
}
