//! `check`: whether the state would come back, and from where.

use super::*;

#[test]
fn the_verdict_follows_the_mode_and_ha() {
    let site = Site::new();
    site.job("safe", "last-state");
    site.job("stateless", "stateless");
    site.job_with(
        "left-out",
        "savepoint",
        json!({"job": {"upgradeMode": null}}),
    );
    site.flink
        .deploy(&application_without_ha("no-ha", "app:1", "savepoint"));
    let id = site.flink.checkpoint("safe").id;
    site.read("check safe")
        .succeeds()
        .item_has("/restorePoint/checkpointId", id)
        .item_has("/restorePoint/verified", "pointer");
    site.read("check stateless")
        .succeeds()
        .item_has("/verdict", "stateless");
    site.read("check left-out")
        .exits(3)
        .finds("state-discarded");
    site.read("check left-out --for restart").succeeds();
    site.read("check no-ha").exits(3).finds("no-ha");
    site.read("check no-ha --for upgrade").succeeds();
    let verdicts: Vec<_> = site
        .read("check flink")
        .exits(3)
        .items()
        .iter()
        .map(|item| item.text("/verdict").to_owned())
        .collect();
    assert_eq!(verdicts, ["unsafe", "unsafe", "stateless", "safe"]);
}

#[test]
fn ha_that_is_set_only_in_the_operators_defaults_is_found() {
    let site = Site::with(Release::V1_15, |operator| {
        operator
            .with_default("high-availability.type", "kubernetes")
            .with_default("high-availability.storageDir", "file:///flink-data/ha")
    });
    site.flink
        .deploy(&application_without_ha("job", "app:1", "last-state"));
    site.read("check job")
        .succeeds()
        .item_has("/restorePoint/source", "ha-metadata");
    site.read("check flink").succeeds();

    // With the cluster gone, only the operator's own ConfigMap tells.
    site.write("suspend job").succeeds();
    site.ns
        .wait_until_gone(kind::CONFIG_MAP, "flink-config-job");
    let name = site.ns.name();
    let file = format!(
        "kubernetes.operator.watched.namespaces: \
         {name}\nkubernetes.operator.default-configuration.namespace.{name}.high-availability.\
         type: KUBERNETES # here\n"
    );
    site.ns.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flink-operator-config"}, "data": {"flink-conf.yaml": file}}));
    site.read("check job")
        .succeeds()
        .item_has("/restorePoint/source", "ha-metadata");
    let user = site
        .ns
        .user(&[("get list", "*.flink.apache.org configmaps")]);
    site.ns
        .plugin("check job -o json")
        .user(&user)
        .run()
        .exits(6)
        .finds("state-unknown");
}

#[test]
fn a_pointer_is_not_taken_for_verified_files_when_the_job_manager_crashes() {
    let site = Site::new();
    let id = site
        .job("job", "last-state")
        .text("/status/jobStatus/jobId")
        .to_owned();
    site.kubelet.set_fate("job", Fate::CrashLoopBackOff);
    wait_for("the crash loop to show", || {
        site.read("check job")
            .finding_codes()
            .contains(&"pod-failing".into())
            .then_some(())
    });
    let run = site
        .read("check job")
        .item_has("/restorePoint/verified", "pointer")
        .says("its files were not checked")
        .says("CrashLoopBackOff");
    run.says(&format!("job-{id}-config-map"))
        .says(&format!("jobGraph-{id}"));
    site.flink.pause();
    site.ns
        .delete(kind::CONFIG_MAP, &format!("job-{id}-config-map"));
    site.read("check job").exits(3).finds("ha-metadata-missing");
}

#[test]
fn metadata_in_zookeeper_is_unknown_and_a_write_needs_the_job_managers_word() {
    let site = Site::new();
    site.job_with(
        "job",
        "last-state",
        settings(json!({"high-availability.type": "zookeeper"})),
    );
    site.read("check job")
        .exits(6)
        .item_has("/verdict", "unknown")
        .says("cannot verify")
        .never_says("missing")
        .item_has("/restorePoint/source", "jobmanager");
    site.ns
        .streamops("upgrade job --image app:2 --dry-run")
        .succeeds()
        .says("cannot verify")
        .says("the JobManager reports: checkpoint")
        .says("s old");
    let user = site
        .ns
        .user(&[("get list patch", "*.flink.apache.org configmaps secrets")]);
    site.ns
        .plugin("upgrade job --image app:2 --dry-run")
        .user(&user)
        .run()
        .exits(3)
        .says("unknown")
        .says("--accept zookeeper-ha");
}

#[test]
fn forbidden_ha_metadata_is_unknown_and_not_missing() {
    let site = Site::new();
    site.job("job", "last-state");
    let user = site.ns.user(&[("get list", "*.flink.apache.org")]);
    site.ns
        .plugin("check job -o json")
        .user(&user)
        .run()
        .exits(6)
        .finds("not-readable");
}

#[test]
fn check_says_what_each_job_would_start_from_if_it_were_recreated() {
    let site = Site::new();
    let old = "file:/flink-data/old/savepoints/savepoint-0a0a0a-111111111111";
    site.flink.add_savepoint(old, 3, 30);
    site.job_with(
        "old",
        "last-state",
        json!({"job": {"initialSavepointPath": old}}),
    );
    site.job("none", "last-state");
    let run = site
        .read("check flink")
        .succeeds()
        .finds("stale-restore-path")
        .finds("recreated-empty");
    assert_eq!(
        run.items()
            .iter()
            .map(|item| item.text("/recreatedFrom").to_owned())
            .collect::<Vec<_>>(),
        ["empty", old]
    );
    site.ns
        .streamops("check flink")
        .stdout_has("stale-restore-path")
        .never_says("IF-RECREATED");
    site.ns
        .streamops("check flink -o wide")
        .stdout_has("IF-RECREATED")
        .stdout_has(old);
}

#[test]
fn check_lists_what_stands_in_the_way_of_an_operator_upgrade() {
    let site = Site::of(Release::V1_6);
    site.job("fine", "last-state");
    site.job_with("old-flink", "last-state", json!({"flinkVersion": "v1_14"}));
    site.job("changing", "savepoint");
    site.write("savepoint fine").succeeds();
    site.read("restore-points fine")
        .says(&site.flink.ledger("fine").savepoints[0].path);
    site.flink.pause();
    site.flink.change("changing", json!({"image": "app:2"}));
    site.read("check fine --operator-version 1.6").succeeds();
    let run = site
        .read("check flink --operator-version 1.15")
        .exits(3)
        .finds("flink-version-dropped")
        .finds("rollout-under-way");
    run.says("lacks spec.job.savepointRedeployNonce")
        .says("flinkstatesnapshots.flink.apache.org")
        .says("flinkbluegreendeployments.flink.apache.org is absent");

    let site = Site::new();
    site.job("job", "last-state");
    site.read("check flink --operator-version 1.15").succeeds();
}
