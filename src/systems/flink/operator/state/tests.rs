//! Whether a job's state outlasts a change, given what the operator will do with it.

use serde_json::{Value, json};

use super::after;
use crate::model::resources;
use crate::systems::flink::operator::predict;
use crate::systems::flink::operator::recovery::StateRecovery;
use crate::systems::flink::testing::*;
use crate::testing::seconds_ago;

const REWOUND: &str = "unsafe, blocker state-rewound";
const NOTHING_TO_RESTORE: &str = "unsafe, blocker no-restore-path";
const ON_POD_DISK: &str = "unsafe, blocker state-on-pod-disk";

fn recovery(fixture: &Fixture, change: &Value) -> StateRecovery {
    fixture.decide_on(change, |context, wanted| {
        after(context, &predict::for_spec(context, wanted))
    })
}

/// Makes the same change to the job of each row, and compares the verdict and the findings.
#[track_caller]
fn assert_verdicts<const N: usize>(change: Value, rows: [(&'static str, Fixture, &str); N]) {
    assert_rows(rows.map(|(about, job, expected)| {
        let recovery = recovery(&job, &change);
        (
            about,
            in_short(recovery.verdict, &recovery.findings),
            expected,
        )
    }));
}

fn resume() -> Value {
    json!({"job": {"state": "running", "upgradeMode": "savepoint"}})
}

fn completed(path: &str) -> Value {
    json!({"latest": {"completed": {"id": 7, "external_path": path}}})
}

#[test]
fn an_empty_start_is_a_blocker_unless_the_spec_asks_for_it_or_there_is_no_state() {
    let left_out = || job("savepoint").with_spec(job_field("upgradeMode", Value::Null));
    let no_checkpoints = left_out().with_spec(setting("state.checkpoints.dir", Value::Null));
    assert_verdicts(
        new_image(),
        [
            ("savepoint", job("savepoint"), "safe"),
            (
                "stateless",
                job("stateless"),
                "stateless, warning state-discarded",
            ),
            (
                "the mode is left out",
                left_out(),
                "unsafe, blocker state-discarded",
            ),
            (
                "and it takes no checkpoints",
                no_checkpoints,
                "stateless, warning state-discarded",
            ),
        ],
    );
    assert_verdicts(json!({}), [("nothing restarts", left_out(), "safe")]);
}

#[test]
fn a_resume_needs_a_stop_that_kept_the_state() {
    let stopped = |mode| job(mode).suspended();
    assert_verdicts(
        resume(),
        [
            (
                "its own savepoint",
                stopped("savepoint").with_path(OWN_PATH),
                "safe",
            ),
            (
                "as stateless",
                stopped("stateless"),
                "unsafe, blocker suspended-stateless",
            ),
            ("no path", stopped("savepoint"), NOTHING_TO_RESTORE),
            (
                "an earlier run's path",
                stopped("savepoint").with_path(OLD_PATH),
                REWOUND,
            ),
            (
                "the placeholder",
                stopped("savepoint").with_path(NO_PATH),
                "unsafe, blocker manual-restore-required",
            ),
        ],
    );
}

#[test]
fn a_status_that_has_slipped_back_from_the_savepoint_of_the_stop_rewinds() {
    let manual = savepoint("s3://state/savepoints/manual", "MANUAL", 600);
    let stop = savepoint("s3://state/savepoints/stop", "UPGRADE", 60);
    let history = [manual.clone(), stop.clone()];
    let pointing_to = |last| {
        job("savepoint")
            .on_operator(6)
            .suspended()
            .with_savepoints(last, &history)
    };
    assert_verdicts(
        resume(),
        [
            ("the stop's savepoint", pointing_to(stop), "safe"),
            ("the one before", pointing_to(manual), REWOUND),
        ],
    );
}

#[test]
fn an_ended_job_needs_a_path_from_its_last_run() {
    let failed = || job("savepoint").job_is("FAILED");
    let saved = |ago| failed().with_savepoints(savepoint("s3://state/last", "PERIODIC", ago), &[]);
    let time = json!({"reconciliationTimestamp": seconds_ago(10).as_millisecond()});
    let nonce_recorded = failed().with_status(json!({"reconciliationStatus": time}));
    let rolled_back = || job("savepoint").rolled_back().job_is("FAILED");
    let never_ran = job("savepoint").deployed(new_image()).job_is("FAILED");
    assert_verdicts(
        json!({"image": "app:3"}),
        [
            ("its own checkpoint", failed().with_path(OWN_PATH), "safe"),
            ("an earlier run's", failed().with_path(OLD_PATH), REWOUND),
            ("saved since its start", saved(60), "safe"),
            ("saved before its start", saved(7200), REWOUND),
            (
                "its own, after a snapshot nonce",
                nonce_recorded.clone().with_path(OWN_PATH),
                "safe",
            ),
            (
                "an old one, after a snapshot nonce",
                nonce_recorded.with_path(OLD_PATH),
                REWOUND,
            ),
            (
                "its own, after the operator's rollback",
                rolled_back().with_path(OWN_PATH),
                "safe",
            ),
            (
                "an old one, after that rollback",
                rolled_back().with_path(OLD_PATH),
                REWOUND,
            ),
            (
                "a release that never ran loses nothing",
                never_ran.with_path(OLD_PATH),
                "safe",
            ),
            ("no path", failed(), NOTHING_TO_RESTORE),
            (
                "no path, and it never ran",
                failed().never_stable(),
                "stateless, info no-restore-path",
            ),
            (
                "no path, and it finished",
                failed().job_is("FINISHED"),
                "stateless, warning no-restore-path",
            ),
        ],
    );
}

#[test]
fn a_cancel_needs_a_checkpoint_that_is_retained_in_storage() {
    let with = |statistics| job("last-state").with_statistics(statistics);
    let retention = |value| {
        let key = "execution.checkpointing.externalized-checkpoint-retention";
        with(completed(OWN_PATH)).with_spec(setting(key, value))
    };
    let in_memory = completed("<checkpoint-not-externally-addressable>");
    let none = || with(json!({"latest": {}}));
    let by_option =
        ha_job("last-state").with_option("job.upgrade.last-state.job-cancel.enabled", "true");
    assert_verdicts(
        new_image(),
        [
            ("a checkpoint", with(completed(OWN_PATH)), "safe"),
            ("retained", retention("RETAIN_ON_CANCELLATION"), "safe"),
            (
                "deleted",
                retention("DELETE_ON_CANCELLATION"),
                "unsafe, blocker checkpoints-not-retained",
            ),
            ("only in memory", with(in_memory), NOTHING_TO_RESTORE),
            ("none yet", none(), NOTHING_TO_RESTORE),
            (
                "none, and it never ran",
                none().never_stable(),
                "stateless, info no-restore-path",
            ),
            (
                "the JobManager cannot be asked",
                job("last-state"),
                "unknown, blocker state-unknown",
            ),
            ("but HA metadata shows one", by_option, "safe"),
        ],
    );
}

#[test]
fn ha_metadata_must_hold_a_checkpoint_and_what_cannot_be_seen_is_unknown() {
    let empty = job("last-state")
        .with_ha("kubernetes")
        .with_ha_metadata(json!({}));
    let hidden = ha_job("last-state").forbidding(resources::CONFIG_MAPS);
    let zookeeper = || job("last-state").with_ha("zookeeper");
    assert_verdicts(
        new_image(),
        [
            (
                "a checkpoint",
                ha_job("last-state"),
                "safe, info ha-pointer",
            ),
            ("no checkpoint", empty, "unsafe, blocker ha-no-checkpoint"),
            ("forbidden", hidden, "unknown, blocker not-readable"),
            ("in ZooKeeper", zookeeper(), "unknown, blocker zookeeper-ha"),
            (
                "and the JobManager answers",
                zookeeper().with_statistics(completed(OWN_PATH)),
                "unknown, warning zookeeper-ha",
            ),
        ],
    );
}

#[test]
fn a_change_that_the_operator_would_not_carry_out_is_a_blocker() {
    let lost = |job_manager| job("savepoint").out_of_sight(job_manager);
    let hidden = lost("ERROR").forbidding(resources::DEPLOYMENTS);
    assert_verdicts(
        new_image(),
        [
            (
                "it has metadata",
                ha_job("savepoint").out_of_sight("MISSING"),
                "safe, info ha-pointer",
            ),
            (
                "it gives up",
                lost("MISSING"),
                "unsafe, blocker manual-restore-required",
            ),
            (
                "it waits",
                lost("DEPLOYING"),
                "unknown, blocker operator-would-wait",
            ),
            (
                "we cannot tell which",
                hidden,
                "unknown, blocker state-unknown",
            ),
        ],
    );
}

#[test]
fn the_initial_path_is_safe_for_a_first_start_and_a_loss_for_a_redeploy() {
    let new = || job("savepoint").never_deployed();
    assert_verdicts(
        new_image(),
        [("a first start with no path", new(), "stateless")],
    );
    assert_verdicts(
        redeploy(1),
        [
            ("a first start", new(), "safe"),
            (
                "a redeploy",
                job("savepoint"),
                "unsafe, blocker redeploy-nonce",
            ),
        ],
    );
}

#[test]
fn the_files_that_a_restart_needs_must_outlast_the_pods() {
    let local = |job: Fixture, key| job.with_spec(setting(key, "file:///data/state"));
    let savepoints = || local(job("savepoint"), "state.savepoints.dir");
    let volume = |volume: Value| {
        let mount = json!({"name": "data", "mountPath": "/data"});
        let container = json!({"name": "flink-main-container", "volumeMounts": [mount]});
        let pod = json!({"containers": [container], "volumes": [volume]});
        savepoints().with_spec(json!({"podTemplate": {"spec": pod}}))
    };
    let claim = json!({"name": "data", "persistentVolumeClaim": {"claimName": "state"}});
    let cancelled = job("last-state").with_statistics(completed("file:/data/state/chk-7"));
    let through_ha = "unsafe, info ha-pointer, blocker state-on-pod-disk";
    let ended = || {
        job("savepoint")
            .job_is("FAILED")
            .with_path("file:/data/start")
    };
    let from_the_image = ended().with_spec(job_field("initialSavepointPath", "file:/data/start"));
    assert_verdicts(
        new_image(),
        [
            ("savepoints on the pod's disk", savepoints(), ON_POD_DISK),
            (
                "on an emptyDir",
                volume(json!({"name": "data", "emptyDir": {}})),
                ON_POD_DISK,
            ),
            ("on a claim", volume(claim), "safe"),
            (
                "checkpoints that are not used",
                local(job("savepoint"), "state.checkpoints.dir"),
                "safe",
            ),
            (
                "checkpoints behind HA",
                local(ha_job("last-state"), "state.checkpoints.dir"),
                through_ha,
            ),
            (
                "the HA files",
                local(ha_job("last-state"), "high-availability.storageDir"),
                through_ha,
            ),
            (
                "checkpoints of a cancel",
                local(cancelled, "state.checkpoints.dir"),
                ON_POD_DISK,
            ),
            ("the path in the status", ended(), ON_POD_DISK),
            ("a path that the image may bring", from_the_image, "safe"),
            (
                "no state to keep",
                local(job("stateless"), "state.savepoints.dir"),
                "stateless, warning state-discarded",
            ),
        ],
    );
}

#[test]
fn the_plan_gets_the_restore_point_and_learns_of_a_discard() {
    let source = |job: Fixture| {
        let recovery = recovery(&job, &new_image());
        let point = recovery.source.and_then(|source| source.point);
        (
            point.and_then(|point| point.checkpoint_id),
            recovery.discards.is_some(),
        )
    };
    assert_rows([
        (
            "HA metadata",
            source(ha_job("last-state")),
            (Some(5), false),
        ),
        (
            "a cancel",
            source(job("last-state").with_statistics(completed(OWN_PATH))),
            (Some(7), false),
        ),
        (
            "a savepoint yet to be taken",
            source(job("savepoint")),
            (None, false),
        ),
        ("stateless", source(job("stateless")), (None, true)),
    ]);
}
