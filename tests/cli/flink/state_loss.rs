//! Each way in which the operator loses state without a word is a blocker or a warning.

use super::*;

#[test]
fn a_mode_that_is_left_out_is_stateless() {
    let site = Site::new();
    site.job_with("absent", "savepoint", json!({"job": {"upgradeMode": null}}));
    for words in [
        "upgrade absent --image app:2",
        "restart absent",
        "suspend absent",
    ] {
        site.refuses(words, "state-discarded");
    }
    site.job("stated", "stateless");
    site.write("restart stated")
        .succeeds()
        .finds("state-discarded")
        .item_has("/proof", Value::Null);
}

#[test]
fn a_job_suspended_as_stateless_resumes_empty() {
    let site = Site::new();
    site.job("job", "stateless");
    site.write("suspend job").succeeds();
    site.flink
        .change("job", json!({"job": {"upgradeMode": "savepoint"}}));
    site.refuses("resume job", "suspended-stateless");
}

#[test]
fn stateless_is_no_way_past_lost_metadata() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.lose_cluster("job");
    site.flink.wait_for("job", JOB_MANAGER, "MISSING");
    site.refuses("upgrade job --image app:2", "manual-restore-required");
    site.refuses(
        "upgrade job --image app:2 --set spec.job.upgradeMode=stateless",
        "mode-weakened",
    );
}

#[test]
fn an_ended_job_with_no_path_or_an_old_one_starts_empty_or_rewinds() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("restart job").succeeds();
    site.flink.pause();
    site.flink.lose_ha_metadata("job");
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"jobStatus": {"state": "FAILED"}}),
    );
    site.refuses("restart job", "state-rewound");
    // As the operator records a suspend of a job that has already ended.
    let job = site
        .flink
        .change("job", json!({"job": {"state": "suspended"}}));
    let stopped = job
        .text("/status/reconciliationStatus/lastReconciledSpec")
        .replace(r#""state":"running""#, r#""state":"suspended""#);
    let recorded = json!({"lastReconciledSpec": stopped, "lastStableSpec": stopped, "reconciliationTimestamp": jiff::Timestamp::now().as_millisecond()});
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"reconciliationStatus": recorded}),
    );
    site.refuses("resume job", "state-rewound");
    let fail = |path: &str| {
        site.ns.patch_status(
            kind::FLINK_DEPLOYMENT,
            "job",
            json!({"jobStatus": {"upgradeSavepointPath": path}}),
        )
    };
    fail("");
    site.refuses("resume job", "no-restore-path");
    fail("KUBERNETES_OPERATOR_LAST_STATE");
    site.refuses("resume job", "manual-restore-required");
}

#[test]
fn ha_metadata_without_a_checkpoint_passes_the_operators_test_and_not_ours() {
    let site = Site::new();
    let id = site
        .job("job", "last-state")
        .text("/status/jobStatus/jobId")
        .to_owned();
    site.flink.pause();
    site.ns.patch(
        kind::CONFIG_MAP,
        &format!("job-{id}-config-map"),
        json!({"data": null}),
    );
    site.refuses("restart job", "ha-no-checkpoint");
}

#[test]
fn a_first_deployment_cancelled_from_outside_resumes_empty() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.pause();
    let job = site.ns.get(kind::FLINK_DEPLOYMENT, "job");
    site.read("check job").succeeds().finds("never-upgraded");
    // What the operator writes on seeing the cancellation, just before it resumes the job.
    let recorded = job
        .text("/status/reconciliationStatus/lastReconciledSpec")
        .replace(r#""state":"running""#, r#""state":"suspended""#);
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"jobStatus": {"state": "CANCELED"}, "reconciliationStatus": {"lastReconciledSpec": recorded}}),
    );
    site.refuses("upgrade job --image app:2", "suspended-stateless");
    site.read("check job").exits(3);
}

#[test]
fn restart_failed_on_an_old_operator_restarts_a_first_deployment_empty() {
    let site = Site::of(Release::V1_6);
    site.job("job", "last-state");
    let switch_on =
        "upgrade job --set spec.flinkConfiguration.kubernetes.operator.job.restart.failed=true";
    let refused = site.refuses(switch_on, "restart-failed-stateless");
    site.write(&next_of(&refused, "restart-failed-stateless"))
        .succeeds();
    site.write(switch_on).succeeds();
}

#[test]
fn allow_non_restored_state_is_a_warning_while_it_is_on() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --set spec.job.allowNonRestoredState=true")
        .succeeds()
        .finds("non-restored-state");
    site.read("upgrade job --image app:2 --dry-run")
        .finds("non-restored-state");
    site.read("check job").finds("non-restored-state");
}

#[test]
fn an_old_redeploy_nonce_is_not_revived_and_a_deleted_resource_is_unsafe() {
    let site = Site::new();
    let path = "file:/flink-data/job/savepoints/savepoint-0a0a0a-111111111111";
    site.flink.add_savepoint(path, 3, 30);
    site.job_with(
        "job",
        "savepoint",
        json!({"job": {"initialSavepointPath": path, "savepointRedeployNonce": 2}}),
    );
    site.refuses(
        "upgrade job --set spec.job.savepointRedeployNonce=1",
        "redeploy-nonce",
    );
    site.flink.pause();
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.read("check job").exits(3).finds("being-deleted");
    site.refuses("restart job", "being-deleted");
}

/// As the real 1.6.1 did to a session job that was resumed within seconds.
#[test]
fn a_status_that_has_slipped_back_to_an_earlier_savepoint_is_not_resumed_from() {
    let site = Site::of(Release::V1_6);
    site.job("job", "savepoint");
    site.write("savepoint job").succeeds();
    site.flink.checkpoint("job");
    site.write("suspend job").succeeds();

    site.flink.pause();
    let info =
        site.ns.get(kind::FLINK_DEPLOYMENT, "job")["status"]["jobStatus"]["savepointInfo"].take();
    let slipped =
        json!({"jobStatus": {"savepointInfo": {"lastSavepoint": info["savepointHistory"][0]}}});
    site.ns.patch_status(kind::FLINK_DEPLOYMENT, "job", slipped);
    site.read("check job").exits(3).finds("state-rewound");
    let refused = site.refuses("resume job", "state-rewound");
    assert!(next_of(&refused, "state-rewound").ends_with(info.text("/lastSavepoint/location")));
}

#[test]
fn a_start_from_before_the_last_stop_is_a_loss() {
    let site = Site::of(Release::V1_6);
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2 --wait=false")
        .succeeds();
    site.flink.settled("job");
    site.flink.pause();
    let stop = json!({"location": "file:/later", "timeStamp": jiff::Timestamp::now().as_millisecond(), "triggerType": "UPGRADE"});
    site.ns.patch_status(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"jobStatus": {"savepointInfo": {"savepointHistory": [stop]}}}),
    );
    site.write("upgrade job --image app:2")
        .exits(7)
        .item_has("/proof", "lost");
}

#[test]
fn a_job_that_has_just_ended_is_changed_only_once_its_path_can_be_trusted() {
    let site = Site::of(Release::V1_6);
    site.job("job", "savepoint");
    site.write("suspend job").succeeds();
    let reconciled = || {
        let job = site.ns.get(kind::FLINK_DEPLOYMENT, "job");
        job["status"]["reconciliationStatus"]["reconciliationTimestamp"]
            .as_i64()
            .unwrap()
    };
    let stopped = reconciled();
    site.write("resume job").succeeds();
    assert!(reconciled() - stopped > 3000);
}

#[test]
fn a_job_that_deletes_its_checkpoints_when_cancelled_is_not_cancelled_for_one() {
    let site = Site::new();
    let retention = json!({"execution.checkpointing.externalized-checkpoint-retention": "DELETE_ON_CANCELLATION"});
    let job = application_without_ha("job", "app:1", "last-state");
    site.flink
        .deploy(&merged(job, json!({"spec": settings(retention)})));
    site.read("check job --for upgrade")
        .exits(3)
        .finds("checkpoints-not-retained");
    site.refuses("suspend job", "checkpoints-not-retained");
    let refused = site.refuses("upgrade job --image app:2", "checkpoints-not-retained");
    site.write(&next_of(&refused, "checkpoints-not-retained"))
        .succeeds();
    site.write("upgrade job --image app:2").succeeds();
    site.assert_carried_on("job");
}

#[test]
fn rescaling_that_the_operator_would_make_a_restart_of_is_planned_as_one() {
    const OVERRIDES: &str = "spec.flinkConfiguration.pipeline.jobvertex-parallelism-overrides";
    let site = Site::new();
    for (name, in_place) in [("job", "true"), ("off", "false")] {
        let adaptive = json!({
            "jobmanager.scheduler": "adaptive", "pipeline.jobvertex-parallelism-overrides": "aa:1,bb:2",
            "kubernetes.operator.job.upgrade.inplace-scaling.enabled": in_place,
        });
        site.job_with(
            name,
            "savepoint",
            json!({"flinkConfiguration": adaptive, "job": {"upgradeMode": null}}),
        );
    }
    let scaled = site.read(&format!(
        "upgrade job --set {OVERRIDES}=aa:2,bb:2 --dry-run"
    ));
    scaled
        .succeeds()
        .says("in place")
        .says("but if there is one");
    site.refuses(
        &format!("upgrade job --set {OVERRIDES}=aa:2"),
        "state-discarded",
    );
    site.refuses(
        &format!("upgrade job --set {OVERRIDES}=null"),
        "state-discarded",
    );
    site.refuses(
        &format!("upgrade off --set {OVERRIDES}=aa:2,bb:2"),
        "state-discarded",
    );
}

#[test]
fn a_resource_from_a_backup_without_its_status_is_not_resumed_empty() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("suspend job").succeeds();
    let savepoint = site.flink.ledger("job").savepoints.pop().unwrap().path;
    let backup = merged(
        application("job", "app:1", "savepoint"),
        json!({"spec": site.spec("job")}),
    );
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    site.ns.apply(&backup);

    let refused = site.refuses("resume job", "earlier-state").says(&savepoint);
    site.write("resume job --accept earlier-state --dry-run")
        .succeeds();
    pasted_plugin(&site.ns, &refused.findings_of("earlier-state")[0])
        .arg("--yes")
        .run()
        .succeeds();
    assert_eq!(site.flink.ledger("job").restored().unwrap().path, savepoint);
}

#[test]
fn a_restart_that_the_plan_ruled_out_is_reported_and_must_prove_its_state() {
    for (loses_state, exit) in [(false, 0), (true, 7)] {
        // It restarts for this key and 1.7 does not, and their statuses look alike.
        let site = Site::of(Release::V1_6);
        site.job("job", "savepoint");
        site.flink.checkpoint("job");
        if loses_state {
            site.flink.lose_state_at_next_start("job");
        }
        site.write("upgrade job --set spec.flinkConfiguration.job.autoscaler.metrics.window=5m")
            .says("no restart")
            .exits(exit)
            .finds("unplanned-restart");
    }
}

#[test]
fn a_savepoint_that_flink_has_claimed_is_no_sure_way_back() {
    for (mode, may_be_deleted) in [("CLAIM", true), ("NO_CLAIM", false)] {
        let site = Site::new();
        site.job_with(
            "job",
            "savepoint",
            settings(json!({"execution.savepoint-restore-mode": mode})),
        );
        let path = site
            .write("savepoint job")
            .item()
            .text("/restorePoint/path")
            .to_owned();
        let restore = site
            .write(&format!("restore job --from {path} --accept older-than-ha"))
            .succeeds();
        assert_eq!(
            restore
                .finding_codes()
                .contains(&"snapshot-claimed".to_owned()),
            may_be_deleted
        );
        let points = site.read("restore-points job").items();
        let point = points.iter().find(|point| point["path"] == *path).unwrap();
        assert_eq!(point["mayBeDeleted"], may_be_deleted, "{mode}");
    }
}
