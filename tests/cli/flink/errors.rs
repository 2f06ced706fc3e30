//! What cannot be answered gets a clear message and its exit code, and nothing is changed.

use super::*;

const COMMANDS: [&str; 5] = ["status", "history", "check", "wait", "rollback --yes"];

#[test]
fn a_missing_name_is_exit_1_with_a_json_document() {
    let site = Site::new();
    site.job("orders", "savepoint");
    for command in COMMANDS {
        let run = site
            .read(&format!("{command} flinkdep/odrers"))
            .exits(1)
            .writes_nothing()
            .stderr_has("did you mean flinkdeployment/orders?");
        assert_eq!(
            (run.json().text("/error/reason"), run.items().len()),
            ("not-found", 0)
        );
    }
    site.read("status 'flinkdep/a?watch=1'")
        .exits(1)
        .says("not found");
    site.read("status flinkdeploymnt/orders")
        .exits(2)
        .says("did you mean flinkdeployment?");
    for spelling in [
        "FlinkDeployment orders",
        "flinkdeployments.flink.apache.org/orders",
        "flinkdeployments.v1beta1.flink.apache.org/orders",
    ] {
        site.read(&format!("status {spelling}"))
            .item_has("/name", "orders");
    }
}

#[test]
fn a_name_that_two_kinds_share_is_ambiguous() {
    let site = Site::new();
    site.ns.apply(&session_cluster("orders", "flink:1"));
    site.ns.apply(&session_job(
        "orders",
        "orders",
        "orders-1.jar",
        "savepoint",
    ));
    site.write("restart orders")
        .exits(1)
        .says("ambiguous")
        .says("flinksessionjob/orders")
        .writes_nothing();
}

#[test]
fn a_missing_crd_and_a_forbidden_read_are_told_apart() {
    let ns = Lab::shared_with(Release::V1_6.crds()).namespace();
    let user = ns.user(&[("get", "pods")]);
    for command in COMMANDS {
        ns.streamops(&format!("{command} rw/db"))
            .exits(1)
            .says("no CRD risingwaves.risingwave.risingwavelabs.com")
            .writes_nothing();
        ns.plugin(&format!("{command} flinkdep/job"))
            .user(&user)
            .run()
            .exits(1)
            .says("forbidden")
            .never_says("not found");
    }
    ns.streamops("status")
        .succeeds()
        .stderr_has("No resources found");
    ns.streamops("check").exits(1);
}

#[test]
fn a_dead_server_is_exit_1() {
    let ns = namespace();
    let server = format!("https://127.0.0.1:{}", streamops_lab::process::free_port());
    let runs = COMMANDS.map(|command| {
        ns.plugin(&format!("{command} flinkdep/job --server {server} -o json"))
            .spawn()
    });
    for run in runs {
        assert_eq!(
            run.finish().exits(1).stderr_has("refused").json()["error"]["reason"],
            "connection"
        );
    }
}

#[test]
fn an_empty_or_garbled_status_is_never_taken_for_health() {
    let ns = namespace();
    ns.apply(&application("job", "app:1", "savepoint"));
    let garbled = json!({"jobStatus": {"state": "RUNNING"}, "reconciliationStatus": {"lastReconciledSpec": "{\"spec\": {", "lastStableSpec": "[]"}});
    for (status, phase, code) in [
        (json!({}), "Pending", "status-empty"),
        (garbled, "Unknown", "status-unreadable"),
    ] {
        ns.set_status(kind::FLINK_DEPLOYMENT, "job", status);
        ns.streamops("status job -o json")
            .succeeds()
            .item_has("/phase", phase)
            .finds(code);
        ns.streamops("history job -o json")
            .succeeds()
            .item_has("/source", "live");
        ns.streamops("check job -o json").exits(6).finds(code);
        ns.streamops("wait job --timeout 0").exits(5);
        ns.streamops("rollback job --yes").exits(3).writes_nothing();
    }
}

/// With `STREAMOPS_UPSTREAM`, the operator's own examples too.
#[test]
fn every_example_can_be_applied_and_read() {
    let ours = [
        application("a", "app:1", "savepoint"),
        session_cluster("b", "flink:1"),
        session_job("c", "b", "orders-1.jar", "stateless"),
    ];
    let mut examples: Vec<Vec<Value>> = vec![ours.into()];
    if let Some(upstream) = streamops_lab::upstream() {
        for file in std::fs::read_dir(upstream.join("flink/1.15.0/examples")).unwrap() {
            examples.push(
                streamops_lab::object::parse(
                    &std::fs::read_to_string(file.unwrap().path()).unwrap(),
                )
                .unwrap(),
            );
        }
        assert!(examples.len() > 10);
    }
    for example in examples {
        let ns = namespace();
        for manifest in example {
            let applied = ns.apply(&merged(manifest, json!({"metadata": {"namespace": null}})));
            let target = format!("{}/{}", applied.text("/kind"), applied.name());
            let status = ns.streamops(&format!("status {target} -o json")).succeeds();
            let is_probe = applied["metadata"]["labels"]["flink.apache.org/canary"] == "true";
            assert_eq!(
                status.stderr.contains("probe of its own health"),
                is_probe,
                "{status}"
            );
            status.item_has("/phase", "Pending");
            ns.streamops(&format!("history {target} -o json"))
                .succeeds()
                .item_has("/current", true);
            ns.streamops(&format!("check {target} -o json"))
                .exits(6)
                .item_has("/verdict", "unknown");
        }
    }
}

#[test]
fn a_dump_that_fails_gives_a_document_that_fits_the_schema() {
    let run = namespace().streamops("dump absent -o json").exits(1);
    assert!(run.json()["error"].is_object(), "{run}");
}
