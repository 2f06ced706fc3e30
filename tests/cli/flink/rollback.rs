//! `rollback`: which spec it goes back to, and with what state.

use super::*;

#[test]
fn a_bad_image_after_the_first_deployment_is_rolled_back_with_its_state() {
    for release in RELEASES {
        let site = Site::of(release);
        for mode in ["savepoint", "last-state"] {
            let before = site.job(mode, mode)["spec"].clone();
            site.break_image(mode);
            site.write(&format!("rollback {mode}"))
                .succeeds()
                .item_has("/outcome", "succeeded")
                .item_has("/proof", "restored");
            assert_eq!(site.spec(mode), before, "{release:?}");
            site.assert_carried_on(mode);
            assert_eq!(
                site.history(mode),
                [
                    "1 app:1 good",
                    "2 app:2-missing rolled-back",
                    "3* app:1 good"
                ]
            );
        }
    }
}

#[test]
fn a_release_that_became_stable_is_rolled_back_from_our_record() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.write("rollback job -m 'wrong totals'")
        .succeeds()
        .item_has("/version", "app:1")
        .item_has("/revision", 3);
    site.assert_carried_on("job");
    site.read("history job --revision 3")
        .item_has("/cause", "wrong totals")
        .item_has("/user", site.ns.admin().name.as_str());

    site.write("rollback job")
        .succeeds()
        .item_has("/outcome", "unchanged")
        .finds("already-rolled-back")
        .writes_nothing();
    site.refuses("upgrade job --image app:2", "rolled-back-before");
    site.write("rollback job --to-revision 2 --accept rolled-back-before")
        .succeeds()
        .item_has("/version", "app:2");
    site.read("history job --revision 4")
        .item_has("/accepted", json!(["rolled-back-before"]));
}

#[test]
fn with_no_earlier_version_it_refuses_and_offers_upgrade() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.deploy(&application("job", "app:2", "savepoint"));
    site.refuses("rollback job", "no-rollback-target")
        .says("upgrade flinkdeployment/job")
        .says("--image");
    site.refuses("rollback job --to-revision 9", "unknown-revision");
    site.write("rollback job --to-revision 1")
        .succeeds()
        .item_has("/outcome", "unchanged")
        .writes_nothing();
}

#[test]
fn changes_that_history_never_saw_are_a_blocker() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("record job").succeeds();
    for image in ["app:2", "app:3"] {
        site.flink.deploy(&application("job", image, "savepoint"));
    }
    let refused = site.refuses("rollback job", "history-gap");
    site.write(&next_of(&refused, "history-gap"))
        .succeeds()
        .item_has("/version", "app:1");
}

#[test]
fn a_rollback_takes_the_old_program_and_keeps_the_live_mode_nonces_and_tuning() {
    let site = Site::new();
    let old = json!({"restartNonce": 1, "flinkConfiguration": {
        "job.autoscaler.enabled": "true", "pipeline.jobvertex-parallelism-overrides": "a:1", "pipeline.name": "good",
    }});
    site.job_with("job", "last-state", old);
    site.flink.change(
        "job",
        json!({
            "image": "app:2-missing", "restartNonce": 7, "podTemplate": {"metadata": {"labels": {"added": "yes"}}},
            "job": {"savepointTriggerNonce": 3, "initialSavepointPath": "file:///elsewhere", "args": ["--bad"]},
            "flinkConfiguration": {
                "pipeline.jobvertex-parallelism-overrides": "a:9", "pipeline.name": "bad", "added": "yes",
                "kubernetes.operator.savepoint.history.max.count": "3",
            },
        }),
    );
    site.flink.wait_for("job", ERROR, "ImagePullBackOff");
    site.write("rollback job").succeeds();
    let kept = json!({"spec": {
        "restartNonce": 7, "job": {"savepointTriggerNonce": 3, "initialSavepointPath": "file:///elsewhere"},
        "flinkConfiguration": {
            "job.autoscaler.enabled": "true", "pipeline.jobvertex-parallelism-overrides": "a:9", "pipeline.name": "good",
            "kubernetes.operator.savepoint.history.max.count": "3",
        },
    }});
    assert_eq!(
        site.spec("job"),
        merged(application("job", "app:1", "last-state"), kept)["spec"]
    );
    site.assert_carried_on("job");
}

#[test]
fn after_the_operators_own_rollback_the_spec_is_brought_into_line() {
    let site = Site::new();
    site.job_with("job", "last-state", automatic_rollback());
    site.write("upgrade job --image app:2-crash")
        .exits(4)
        .item_has("/outcome", "rolled-back");
    site.flink.wait_for("job", JOB_STATE, "RUNNING");
    let status = site
        .read("status job")
        .item_has("/phase", "RolledBack")
        .item_has("/version", "app:1")
        .item_has("/wantedVersion", "app:2-crash");
    site.read("wait job")
        .exits(4)
        .item_has("/outcome", "rolled-back");
    for verb in ["restart", "suspend"] {
        site.refuses(&format!("{verb} job"), "operator-rolled-back");
    }
    site.write(&next_of(&status, "operator-rolled-back"))
        .succeeds();
    assert_eq!(
        (
            site.spec("job").text("/image"),
            site.spec("job").text("/job/upgradeMode")
        ),
        ("app:1", "last-state")
    );
    site.read("wait job").succeeds();
    site.assert_carried_on("job");
}

#[test]
fn it_waits_for_the_operators_own_rollback_to_end() {
    let site = Site::new();
    site.job_with("job", "last-state", automatic_rollback());
    site.flink.pause_when(|cx| {
        cx.get(kind::FLINK_DEPLOYMENT, "job")
            .is_some_and(|job| job.text("/status/reconciliationStatus/state") == "ROLLING_BACK")
    });
    let generation = site
        .flink
        .change("job", json!({"image": "app:2-crash"}))
        .generation();
    site.flink.wait_until_paused();
    site.read("status job").item_has("/phase", "RollingBack");
    let mut rollback = site.ns.plugin("rollback job --yes").spawn();
    rollback.wait_for_request("watch", "flinkdeployments");
    assert_eq!(
        site.ns.get(kind::FLINK_DEPLOYMENT, "job").generation(),
        generation
    );
    site.flink.resume();
    rollback.finish().succeeds();
    assert_eq!(site.spec("job")["image"], "app:1");
    site.assert_carried_on("job");
}

#[test]
fn a_suspended_job_gets_the_old_program_and_stays_suspended() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.write("suspend job").succeeds();
    site.write("rollback job")
        .succeeds()
        .says("when it is resumed");
    assert_eq!(
        (
            site.spec("job").text("/image"),
            site.spec("job").text("/job/state")
        ),
        ("app:1", "suspended")
    );
    site.write("resume job").succeeds();
    site.assert_carried_on("job");
}

#[test]
fn a_rollback_between_the_stop_and_the_start_of_an_upgrade_keeps_the_state() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause_when(|cx| {
        cx.get(kind::FLINK_DEPLOYMENT, "job")
            .is_some_and(|job| job.text("/status/lifecycleState") == "UPGRADING")
    });
    site.flink.change("job", json!({"image": "app:2-missing"}));
    site.flink.wait_until_paused();
    site.refuses("suspend job", "rollout-under-way");
    let mut rollback = site.ns.plugin("rollback job --yes").spawn();
    rollback.wait_for_request("watch", "flinkdeployments");
    site.flink.resume();
    rollback.finish().succeeds();
    site.assert_carried_on("job");
}

#[test]
fn lost_ha_metadata_refuses_the_rollback() {
    let site = Site::new();
    site.job("job", "last-state");
    site.break_image("job");
    site.flink.lose_ha_metadata("job");
    site.refuses("rollback job", "manual-restore-required");
    site.refuses(
        "rollback job --accept manual-restore-required",
        "manual-restore-required",
    );
}

#[test]
fn where_the_operator_cannot_tell_that_the_job_never_ran_the_way_out_is_with_state() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::with(release, FlinkOperator::missing_unstarted_job_managers);
        site.job("job", "savepoint");
        site.break_image("job");
        let refused = site.refuses("rollback job", "manual-restore-required");
        site.write(&next_of(&refused, "manual-restore-required"))
            .succeeds()
            .item_has("/proof", "restored");
        assert_eq!(site.spec("job")["image"], "app:1");
        site.assert_carried_on("job");
    }
}

#[test]
fn with_state_goes_back_to_the_savepoint_from_before_the_bad_release() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.flink.checkpoint("job");
    site.write("savepoint job").succeeds();
    site.write("rollback job --with-state")
        .succeeds()
        .says("Discards");
    let ledger = site.flink.ledger("job");
    assert_eq!(ledger.restored().unwrap().path, ledger.savepoints[0].path);
    assert_eq!(site.spec("job")["image"], "app:1");
    site.refuses("rollback job --with-state", "already-restored");
}

#[test]
fn an_old_program_that_rejects_the_new_state_is_explained_and_each_way_out_works() {
    let site = Site::new();
    for (name, way_out) in [("a", "--with-state"), ("b", "--allow-non-restored-state")] {
        site.job(name, "savepoint");
        site.write(&format!("upgrade {name} --image app:2-extra"))
            .succeeds();
        site.write(&format!("rollback {name}"))
            .exits(4)
            .finds("state-rejected")
            .says(way_out);
        site.write(&format!("rollback {name} {way_out}"))
            .succeeds()
            .item_has("/version", "app:1")
            .item_has("/proof", "restored");
    }
}

#[test]
fn steering_that_came_with_the_bad_release_blocks_it() {
    let site = Site::new();
    for (name, change, code) in [
        (
            "a",
            "--set spec.job.upgradeMode=stateless --accept mode-weakened",
            "mode-weakened",
        ),
        (
            "b",
            "--set spec.job.allowNonRestoredState=true",
            "non-restored-state",
        ),
        ("c", "--set spec.flinkVersion=v1_19", "lower-flink-version"),
    ] {
        site.job(name, "savepoint");
        site.write(&format!("upgrade {name} --image app:2 {change}"))
            .succeeds();
        site.refuses(&format!("rollback {name}"), code)
            .says(&format!("--accept {code}"));
    }
    site.write("rollback a --upgrade-mode savepoint")
        .succeeds()
        .item_has("/proof", "restored");
}

#[test]
fn a_finished_short_job_is_healthy() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2-short --rollback-on-failure")
        .succeeds();
    site.flink.wait_for("job", JOB_STATE, "FINISHED");
    site.read("status job").item_has("/phase", "Finished");
    site.read("wait job").succeeds();
    site.refuses("rollback job", "job-finished");
}

#[test]
fn a_session_job_goes_back_to_its_jar() {
    let site = Site::new();
    site.flink.deploy(&session_cluster("session", "flink:1"));
    site.flink
        .deploy(&session_job("job", "session", "orders-1.jar", "savepoint"));
    site.write(&format!(
        "upgrade sessionjob/job --image {}",
        jar_uri("orders-2-fails.jar")
    ))
    .exits(4);
    site.write("rollback flink job")
        .succeeds()
        .item_has("/version", jar_uri("orders-1.jar"));
    site.assert_carried_on("job");
}

#[test]
fn a_dry_run_shows_the_plan_and_writes_nothing() {
    let site = Site::new();
    site.job("job", "last-state");
    site.break_image("job");
    for how in ["--dry-run", "--dry-run=server"] {
        let run = site
            .ns
            .streamops(&format!("rollback job {how}"))
            .succeeds()
            .writes_nothing();
        run.stdout_has("- app:2-missing")
            .stdout_has("+ app:1")
            .stdout_has("HA metadata: checkpoint")
            .stdout_has("dry run)");
    }
    site.ns
        .streamops("rollback job")
        .exits(2)
        .says("--yes")
        .writes_nothing();
    site.refuses("rollback job --if-current 1", "not-current");
    site.write("rollback job --if-current 2 --wait=false --no-record")
        .succeeds()
        .item_has("/outcome", "submitted");
    assert!(site.ns.list(kind::SECRET, "").is_empty());
}

#[test]
fn with_state_never_takes_a_savepoint_that_the_bad_release_wrote() {
    let site = Site::new();
    for (name, restarted) in [("once", false), ("twice", true)] {
        site.job(name, "savepoint");
        site.write(&format!("record {name}")).succeeds();
        site.flink.deploy(&application(name, "app:2", "savepoint"));
        let rollback = format!("rollback {name} --to-revision 1 --with-state");
        if restarted {
            site.flink.change(name, json!({"restartNonce": 1}));
            site.flink.settled(name);
        }
        site.write(&rollback).succeeds();
        let ledger = site.flink.ledger(name);
        assert_eq!(ledger.restored().unwrap().path, ledger.savepoints[0].path);
    }
}

#[test]
fn aligning_the_spec_after_the_operators_rollback_is_a_restart_unless_every_field_agrees() {
    let site = Site::new();
    site.job_with("job", "savepoint", json!({"job": {"upgradeMode": null}}));
    site.flink.change(
        "job",
        merged(automatic_rollback(), json!({"image": "app:2-crash"})),
    );
    site.flink.pause_when(|cx| {
        cx.get(kind::FLINK_DEPLOYMENT, "job")
            .is_some_and(|job| job.text(ERROR).contains("CrashLoopBackOff"))
    });
    site.flink.wait_until_paused();
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"reconciliationStatus": {"state": "ROLLED_BACK"}}),
    );
    site.refuses("rollback job", "state-discarded");
}

#[test]
fn a_refused_rollback_names_the_version_that_it_would_go_back_to() {
    let site = Site::new();
    site.job("job", "last-state");
    site.write("upgrade job --image app:2").succeeds();
    site.ns
        .streamops("rollback job --with-state --dry-run")
        .exits(3)
        .says("revision 1 (app:1)");
}
