//! The revisions of a job, and the records that hold them.

use super::*;

fn recorded(format: &str, image: &str) -> String {
    let spec = merged(
        application("job", image, "stateless")["spec"].clone(),
        json!({"job": {"args": [], "state": "running"}, "jobManager": {"replicas": 1}}),
    );
    let api_version = "flink.apache.org/v1beta1";
    match format {
        "1.0" => merged(spec, json!({"apiVersion": "v1beta1"})),
        "1.1" => json!({"spec": spec, "resource_metadata": {"apiVersion": api_version, "metadata": {"generation": 1}}}),
        "1.2" => json!({"spec": spec, "resource_metadata": {"apiVersion": api_version, "metadata": {"generation": 1}, "firstDeployment": true}}),
        _ => json!({"spec": spec, "resource_metadata": {"apiVersion": api_version, "firstDeployment": false}}),
    }
    .to_string()
}

#[test]
fn first_contact_reads_all_four_formats_of_the_recorded_specs() {
    let site = Site::new();
    site.flink.pause();
    site.ns.apply(&application("job", "app:2", "savepoint"));
    for (stable, reconciled) in [
        ("1.0", "1.0"),
        ("1.1", "1.1"),
        ("1.2", "1.2"),
        ("1.10", "1.10"),
        ("1.0", "1.10"),
    ] {
        let reconciliation = json!({"state": "DEPLOYED", "lastStableSpec": recorded(stable, "app:1"), "lastReconciledSpec": recorded(reconciled, "app:2")});
        let status = json!({"jobManagerDeploymentStatus": "READY", "jobStatus": {"state": "FAILED"}, "reconciliationStatus": reconciliation});
        site.ns.set_status(kind::FLINK_DEPLOYMENT, "job", status);
        assert_eq!(
            site.history("job"),
            ["1 app:1 good", "2* app:2 failed"],
            "{stable} {reconciled}"
        );
        site.read("diff job").item_has(
            "/changes",
            json!([{"path": "spec.image", "from": "app:1", "to": "app:2"}]),
        );
    }
    site.read("diff job --exit-code").exits(3);
    let run = site.read("history flinkdeployment/job").writes_nothing();
    assert_eq!(run.requests().len(), 3, "{:#?}", run.requests());
}

#[test]
fn numbers_and_ids_survive_being_stored_and_pruning_keeps_what_a_rollback_needs() {
    let site = Site::new();
    site.job("job", "savepoint");
    let id = site
        .read("history job")
        .item_has("/stored", false)
        .item_has("/source", "operator")
        .item()["id"]
        .clone();
    site.write("upgrade job --image app:2").succeeds();
    site.read(&format!("history job --revision {}", id.as_str().unwrap()))
        .item_has("/revision", 1)
        .item_has("/stored", true);
    for _ in 0..3 {
        site.write("restart job --history-max 3").succeeds();
    }
    assert_eq!(
        site.history("job"),
        ["1 app:1 good", "2 app:2 good", "5* app:2 good"]
    );
    site.write("rollback job --with-state")
        .succeeds()
        .item_has("/revision", 6);
}

#[test]
fn a_record_is_a_secret_that_nothing_prunes_and_it_outlives_the_resource() {
    let site = Site::new();
    site.flink.deploy(&merged(
        application("job", "app:1", "savepoint"),
        json!({"metadata": {"labels": {"team": "pay"}}}),
    ));
    site.write("upgrade job --image app:2").succeeds();
    for record in site.ns.list(kind::SECRET, "") {
        assert_eq!(
            (record.text("/type"), record.label("team")),
            ("streamops/revision", None)
        );
        assert!(record.items("/metadata/ownerReferences").is_empty());
    }
    assert!(site.ns.get(kind::FLINK_DEPLOYMENT, "job")["metadata"]["annotations"].is_null());
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    assert_eq!(site.history("job"), ["1 app:1 good", "2 app:2 good"]);

    site.flink.deploy(&application("job", "app:3", "savepoint"));
    let lives: Vec<_> = site
        .read("history job")
        .items()
        .iter()
        .map(|item| item["earlierLife"] == true)
        .collect();
    assert_eq!(lives, [true, true, false]);
    site.refuses("rollback job", "no-rollback-target");
    site.write("rollback job --to-revision 2")
        .succeeds()
        .finds("earlier-life");
}

#[test]
fn without_the_right_to_secrets_history_says_so_and_config_maps_can_hold_it() {
    let site = Site::new();
    site.job("job", "savepoint");
    let user = site.ns.user(&[(
        "get list watch patch create",
        "*.flink.apache.org configmaps pods events deployments.apps",
    )]);
    let run = |words: &str| site.ns.plugin(words).user(&user).run();
    assert_eq!(
        run("history job -o json").succeeds().json()["skipped"][0]["kind"],
        "Secret"
    );
    run("upgrade job --image app:2 --yes")
        .exits(1)
        .says("--no-record")
        .writes_nothing();
    run("upgrade job --image app:2 --yes --history-store configmap -o json")
        .succeeds()
        .item_has("/proof", "not-verified");
    site.write("rollback job").succeeds();
    assert_eq!(
        site.history("job"),
        ["1 app:1 good", "2 app:2 rolled-back", "3* app:1 good"]
    );
}

#[test]
fn the_operators_savepoints_are_possibly_deleted_and_ours_are_kept() {
    let site = Site::with(Release::V1_15, |operator| {
        operator.with_default("kubernetes.operator.savepoint.dispose-on-delete", "true")
    });
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.read("history job --revision 2")
        .item_has("/restorePoints/0/mayBeDeleted", true);
    site.ns
        .streamops("history job -o wide")
        .stdout_has("possibly deleted");
    let kept = site.ns.streamops("savepoint job --yes").succeeds();
    kept.stdout_has(&site.flink.ledger("job").savepoints[1].path);
    site.read("history job --revision 3")
        .item_has("/restorePoints/0/mayBeDeleted", false);
    let ours = site
        .ns
        .list(kind::FLINK_SNAPSHOT, "")
        .into_iter()
        .find(|found| found["spec"]["savepoint"]["alreadyExists"] != true);
    assert_eq!(ours.unwrap()["spec"]["savepoint"]["disposeOnDelete"], false);
}

#[test]
fn a_change_on_top_of_one_that_the_operator_has_not_seen_adds_one_revision() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause();
    site.write("upgrade job --set spec.job.parallelism=4 --wait=false")
        .succeeds();
    site.flink.change("job", json!({"image": "app:2"}));
    assert_eq!(
        site.history("job"),
        ["1 app:1 good", "2 app:1 unknown", "3* app:2 unknown"]
    );
}

#[test]
fn diff_does_not_vouch_for_history_that_it_may_not_read() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.read("diff job --exit-code").succeeds();
    site.write("upgrade job --image app:2").succeeds();
    site.read("diff job --exit-code").exits(3);
    let reader = site.ns.user(&[("get list", "*.flink.apache.org")]);
    site.ns
        .plugin("diff job --exit-code")
        .user(&reader)
        .run()
        .exits(6);
}

#[test]
fn savepoints_and_restarts_that_went_well_are_folded_into_their_release() {
    let site = Site::new();
    site.job("job", "savepoint");
    for words in [
        "upgrade job --image app:2 -m faster",
        "savepoint job",
        "restart job",
        "savepoint job",
    ] {
        site.write(words).succeeds();
    }
    let folded = site.ns.streamops("history job --no-headers").succeeds();
    assert_eq!(folded.stdout.lines().count(), 2, "{folded}");
    folded
        .says("2*")
        .says("upgrade: faster")
        .says("then 2 savepoints and 1 restart (revisions 3 to 5)");
    site.ns
        .streamops("history job -o wide")
        .says("5*")
        .never_says("then 2");
    assert_eq!(site.read("history job").items().len(), 5);
}

#[test]
fn a_healthy_job_gets_a_short_answer_and_a_dry_run_claims_nothing() {
    let site = Site::new();
    site.job("job", "last-state");
    site.ns
        .streamops("check job")
        .succeeds()
        .never_says("Findings");
    site.ns
        .streamops("check job -o wide")
        .says("ha-pointer")
        .says("recreated-empty");
    site.ns
        .streamops("restart job --dry-run")
        .succeeds()
        .says("not changed")
        .never_says("restarted");
}
