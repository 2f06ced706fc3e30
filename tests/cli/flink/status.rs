//! `status` and `wait`, as the operator works. The rules of the phases have tables in the library.

use super::*;

#[test]
fn a_failed_upgrade_is_explained_with_pod_image_error_and_next_command() {
    let site = Site::new();
    site.job("job", "last-state");
    let ready = site
        .read("status job")
        .item_has("/phase", "Ready")
        .item_has("/version", "app:1")
        .writes_nothing();
    ready
        .item_has(
            "/components/0",
            json!({"name": "jobmanager", "updated": 1, "ready": 1, "total": 1}),
        )
        .item_has("/lastCheckpoint/source", "jobmanager");
    site.break_image("job");
    let failed = site
        .read("status job")
        .succeeds()
        .item_has("/phase", "UpgradeFailed")
        .finds("pod-failing")
        .says("with image app:2-missing");
    assert!(next_of(&failed, "job-failed").starts_with("rollback flinkdeployment/job -n "));
    site.read("wait job")
        .exits(4)
        .item_has("/outcome", "failed");
}

#[test]
fn a_missing_job_manager_is_recoverable_with_metadata_and_stuck_without() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        site.job("job", "last-state");
        site.flink.pause();
        site.ns.patch_status(
            kind::FLINK_DEPLOYMENT,
            "job",
            json!({"jobManagerDeploymentStatus": "MISSING", "jobStatus": {"state": "RECONCILING"}}),
        );
        site.ns.delete(kind::DEPLOYMENT, "job");
        site.read("status job")
            .item_has("/phase", "Degraded")
            .finds("jobmanager-missing");
        site.read("check job")
            .succeeds()
            .item_has("/verdict", "safe");
        site.flink.lose_ha_metadata("job");
        site.read("status job")
            .item_has("/phase", "Stuck")
            .finds("manual-restore-required");
        site.read("check job")
            .exits(3)
            .item_has("/verdict", "unsafe");
        site.read("wait job").exits(4);
    }
}

#[test]
fn a_change_that_the_operator_has_not_taken_up_is_not_ready() {
    for release in RELEASES {
        let site = Site::of(release);
        site.job("job", "last-state");
        site.flink.pause();
        site.flink.change("job", json!({"image": "app:2"}));
        site.read("status job")
            .item_has("/phase", "Pending")
            .item_has("/version", "app:1")
            .item_has("/wantedVersion", "app:2");
        site.read("wait job --timeout 0")
            .exits(5)
            .item_has("/outcome", "timed-out");
        site.flink.resume();
        site.read("wait job --stable-for 300ms").succeeds();
        // A change that needs no action is never acknowledged by some releases.
        site.flink
            .change("job", json!({"job": {"upgradeMode": "savepoint"}}));
        site.read("wait job --timeout 60s").succeeds();
    }
}

#[test]
fn a_stable_job_that_keeps_restarting_fails_the_gate() {
    let site = Site::new();
    site.job("job", "last-state");
    let mut gate = site
        .ns
        .plugin("wait job --stable-for 10m --timeout 20m -o json")
        .spawn();
    for round in 1..=3 {
        eventually("the gate to begin its soak", || {
            gate.stderr()
                .matches("watching that it stays healthy")
                .count()
                >= round
                || !gate.is_running()
        });
        site.flink.set_job_state("job", JobState::Restarting);
        eventually("the gate to see the restart", || {
            gate.stderr().matches("RESTARTING").count() >= round || !gate.is_running()
        });
        site.flink.set_job_state("job", JobState::Running);
    }
    gate.finish().exits(4).finds("unstable");
}

#[test]
fn a_spec_that_the_operator_rejects_fails_the_gate_and_its_stale_error_does_not() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.change(
        "job",
        json!({"image": "app:2", "flinkConfiguration": {"state.savepoints.dir": null}}),
    );
    site.read("wait job").exits(4).finds("invalid-spec");
    site.flink.pause();
    site.ns.apply(&application("job", "app:2", "savepoint"));
    site.read("wait job --timeout 0").exits(5);
    site.flink.resume();
    site.read("wait job").succeeds();
}

#[test]
fn a_set_is_a_table_worst_first() {
    let site = Site::new();
    for name in ["a", "b", "c"] {
        site.job(name, "last-state");
    }
    site.break_image("c");
    site.write("suspend b").succeeds();
    let phases: Vec<_> = site
        .read("status flink")
        .items()
        .iter()
        .map(|item| format!("{} {}", item.text("/name"), item.text("/phase")))
        .collect();
    assert_eq!(phases, ["c UpgradeFailed", "b Suspended", "a Ready"]);
    site.read("wait b --for suspended").succeeds();
    site.read("wait flink").exits(4);
}

#[test]
fn a_blue_green_deployment_is_read_through_its_sides_which_are_never_written() {
    let site = Site::new();
    let child = application("shop-blue", "app:1", "savepoint");
    let parent = json!({"apiVersion": child["apiVersion"], "kind": "FlinkBlueGreenDeployment", "metadata": {"name": "shop"}, "spec": {"template": {"spec": child["spec"]}}});
    let owner = site.ns.apply(&parent).owner_reference();
    site.flink.deploy(&merged(
        child,
        json!({"metadata": {"ownerReferences": [owner]}}),
    ));
    site.ns.set_status(
        kind::FLINK_BLUE_GREEN,
        "shop",
        json!({"blueGreenState": "ACTIVE_BLUE"}),
    );
    site.read("status shop")
        .item_has("/phase", "Ready")
        .item_has("/version", "app:1");
    site.read("check shop").succeeds();
    assert_eq!(site.history("shop"), ["1* app:1 good"]);
    site.read("upgrade shop --image app:2 --dry-run")
        .succeeds()
        .says("a transition");
    site.refuses("savepoint shop", "unsupported");

    // The incoming side counts, and one that an aborted transition has left does not.
    let metadata = json!({"metadata": {"ownerReferences": [owner]}});
    site.ns.apply(&merged(
        application("shop-green", "app:2-missing", "savepoint"),
        metadata,
    ));
    let transition = json!({"blueGreenState": "TRANSITIONING_TO_GREEN"});
    site.ns
        .set_status(kind::FLINK_BLUE_GREEN, "shop", transition);
    site.read("wait shop").exits(4).says("shop-green");
    site.flink
        .change("shop-green", json!({"job": {"state": "suspended"}}));
    site.read("status shop").item_has("/phase", "Progressing");

    site.refuses("upgrade shop-blue --image app:2", "unsupported");
}

#[test]
fn a_job_that_vanishes_with_its_ha_metadata_is_stuck_even_where_the_operator_says_nothing() {
    let site = Site::of(Release::V1_6);
    site.job("job", "last-state");
    site.write("upgrade job --image app:2-extra").succeeds();
    site.write("rollback job")
        .exits(4)
        .finds("manual-restore-required");
    site.read("status job").item_has("/phase", "Stuck");
}
