//! The phase and the findings for each status that the operator writes.

use serde_json::{Value, json};

use super::assess;
use crate::model::{Finding, Phase, Status, resources};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::status::progress::is_settling;
use crate::systems::flink::status::status;
use crate::systems::flink::testing::*;
use crate::testing::{NAME, UID, seconds_ago};

const NEEDS_RESTORE: &str = "Stuck, blocker manual-restore-required";
const GAVE_UP: &str = "Stuck, blocker manual-restore-required, warning operator-error";
const NOT_PICKED_UP: &str = "Pending, info not-picked-up";
const OLD_ERROR: &str = "Pending, info not-picked-up, warning operator-error";
const FAILED_UPGRADE: &str = "UpgradeFailed, blocker job-failed";
const REJECTED: &str = "UpgradeFailed, blocker invalid-spec";
const RECOVERING: &str = "Degraded, warning jobmanager-missing";

/// `error_before` is the operator's error as our own write found it.
fn phase_after_write(fixture: &Fixture, error_before: Option<&str>) -> String {
    let assessment = fixture.decide(|context| assess(context, error_before));
    in_short(assessment.phase, &assessment.findings)
}

#[track_caller]
fn assert_phases<const N: usize>(rows: [(&'static str, Fixture, &str); N]) {
    assert_rows(
        rows.map(|(about, job, expected)| (about, phase_after_write(&job, None), expected)),
    );
}

/// What `status` reports, after the pods have had their say.
fn reported(fixture: &Fixture) -> Status {
    fixture.decide(|context| status(context.job.object, context.facts))
}

/// The command that the first finding suggests, without the plugin's name and the namespace.
fn next_command(findings: &[Finding]) -> String {
    let Some(command) = &findings[0].next else {
        return "none".to_owned();
    };
    command
        .to_string()
        .replace("kubectl streamops ", "")
        .replace(" flinkdeployment/orders -n shop", "")
}

fn bad_release(job: Fixture) -> Fixture {
    job.deployed(new_image()).job_is("FAILED")
}

fn giving_up(job: Fixture) -> Fixture {
    job.with_error(
        "UpgradeFailureException",
        "HA metadata not available to restore from last state",
    )
}

fn job_not_found(job: Fixture) -> Fixture {
    job.with_status(json!({"error": "Job Not Found"}))
}

/// The spec was written a minute ago, and the operator posted this event `ago` seconds ago.
fn with_event(job: Fixture, reason: &str, ago: i64) -> Fixture {
    let writer = json!({
        "manager": "kubectl",
        "operation": "Update",
        "time": seconds_ago(60),
        "fieldsV1": {"f:spec": {}},
    });
    let event = json!({
        "metadata": {"name": "event"},
        "involvedObject": {"kind": "FlinkDeployment", "name": NAME, "uid": UID},
        "type": "Warning",
        "reason": reason,
        "lastTimestamp": seconds_ago(ago),
    });
    job.with_metadata(json!({"managedFields": [writer]}))
        .with_object(resources::EVENTS, event)
}

#[test]
fn a_stable_spec_is_as_well_as_its_job() {
    let stable = |state| job("savepoint").job_is(state);
    let resubmits = stable("FAILED").with_option("job.restart.failed", "true");
    assert_phases([
        ("running", stable("RUNNING"), "Ready"),
        ("running on 1.6", stable("RUNNING").on_operator(6), "Ready"),
        ("finished", stable("FINISHED"), "Finished"),
        ("restarting", stable("RESTARTING"), "Degraded"),
        (
            "one failed call of the operator's",
            stable("RECONCILING"),
            "Degraded",
        ),
        ("failed", stable("FAILED"), "Stuck, blocker job-failed"),
        (
            "failed, and to be resubmitted",
            resubmits,
            "Degraded, warning job-failed",
        ),
        (
            "cancelled from outside",
            stable("CANCELED"),
            "Stuck, blocker job-failed",
        ),
        (
            "running, though given up on",
            giving_up(stable("RUNNING")),
            "Degraded, warning operator-error",
        ),
        (
            "failed and given up on",
            giving_up(stable("FAILED")),
            GAVE_UP,
        ),
    ]);
}

#[test]
fn a_status_that_describes_an_earlier_spec_is_never_ready() {
    let on = |minor| job("savepoint").on_operator(minor);
    let mode = || job_field("upgradeMode", "last-state");
    let nonce_recorded = job("savepoint")
        .edited(new_image())
        .with_status(json!({"observedGeneration": 3}));
    let held_back = job("savepoint")
        .out_of_sight("DEPLOYING")
        .edited(new_image());
    assert_phases([
        (
            "on 1.15",
            job("savepoint").edited(new_image()),
            NOT_PICKED_UP,
        ),
        ("on 1.10", on(10).edited(new_image()), NOT_PICKED_UP),
        ("on 1.6", on(6).edited(new_image()), NOT_PICKED_UP),
        (
            "only a snapshot nonce moved the generation",
            nonce_recorded,
            NOT_PICKED_UP,
        ),
        (
            "1.15 will acknowledge a new mode",
            job("savepoint").edited(mode()),
            NOT_PICKED_UP,
        ),
        ("1.10 never does", on(10).edited(mode()), "Ready"),
        (
            "the operator holds it back",
            held_back,
            "Pending, warning operator-would-wait",
        ),
        (
            "the job is being cancelled for it",
            job("last-state").edited(new_image()).job_is("CANCELLING"),
            "Progressing",
        ),
    ]);
}

#[test]
fn a_new_spec_progresses_until_it_is_stable_or_its_job_fails() {
    let new = || job("savepoint").deployed(new_image());
    let upgrading = || {
        new()
            .recorded(job_field("state", "suspended"))
            .reconciliation_is("UPGRADING")
    };
    let rejects_state = bad_release(job("savepoint"))
        .with_error("FlinkException", "Cannot map checkpoint/savepoint state");
    assert_phases([
        ("between the stop and the start", upgrading(), "Progressing"),
        (
            "an error that is retried",
            upgrading().with_error("ReconciliationException", "timeout"),
            "Progressing, warning operator-error",
        ),
        ("an error that is final", giving_up(upgrading()), GAVE_UP),
        (
            "its JobManager starts",
            new().job_manager_is("DEPLOYING"),
            "Progressing",
        ),
        (
            "running, but not stable yet",
            new().job_is("RUNNING"),
            "Progressing",
        ),
        ("restarting", new().job_is("RESTARTING"), "Progressing"),
        ("failed", new().job_is("FAILED"), FAILED_UPGRADE),
        (
            "it rejects its state",
            rejects_state,
            "UpgradeFailed, blocker job-failed, blocker state-rejected",
        ),
    ]);
}

#[test]
fn a_job_manager_in_error_is_no_failure_by_itself() {
    let mount =
        |job: Fixture| job.with_error("DeploymentFailedException", "MountVolume.SetUp failed");
    let new = || {
        job("savepoint")
            .deployed(new_image())
            .job_manager_is("ERROR")
    };
    assert_phases([
        ("under a new spec", mount(new()), "Progressing"),
        (
            "under one that has run",
            mount(job("savepoint").out_of_sight("ERROR")),
            "Degraded",
        ),
        (
            "the text outlasts its cause",
            mount(job("savepoint")),
            "Ready",
        ),
        (
            "the operator has given up",
            giving_up(new()),
            FAILED_UPGRADE,
        ),
    ]);
}

#[test]
fn a_rejection_counts_only_if_it_is_about_the_live_spec() {
    let rejected = |patch| {
        job("savepoint")
            .edited(patch)
            .with_error("ValidationException", "not allowed")
    };
    let valid = || rejected(new_image());
    assert_phases([
        (
            "we see the fault too",
            rejected(setting("state.checkpoints.dir", Value::Null)).with_defaults("1.15.0", ""),
            REJECTED,
        ),
        ("it may be about an earlier spec", valid(), OLD_ERROR),
        (
            "repeated since the write",
            with_event(valid(), "ValidationError", 30),
            REJECTED,
        ),
        (
            "in the second of the write",
            with_event(valid(), "ValidationError", 60),
            OLD_ERROR,
        ),
    ]);
    let error = valid().decide(|context| context.job.status.error.clone());
    assert_rows([
        (
            "new since our write",
            phase_after_write(&valid(), Some("")),
            REJECTED,
        ),
        (
            "there before our write",
            phase_after_write(&valid(), error.as_deref()),
            OLD_ERROR,
        ),
    ]);
}

#[test]
fn a_change_to_a_job_that_is_down_is_stuck_only_if_the_operator_cannot_make_it() {
    let down = |job: Fixture| job.out_of_sight("MISSING");
    let once_given_up = || giving_up(down(ha_job("last-state"))).edited(new_image());
    assert_phases([
        (
            "no metadata",
            down(job("savepoint")).edited(new_image()),
            NEEDS_RESTORE,
        ),
        (
            "with metadata",
            down(ha_job("savepoint")).edited(new_image()),
            NOT_PICKED_UP,
        ),
        (
            "a redeploy is the way out",
            giving_up(down(job("savepoint"))).edited(redeploy(1)),
            OLD_ERROR,
        ),
        ("it gave up on an earlier spec", once_given_up(), OLD_ERROR),
        (
            "and again on this one",
            with_event(once_given_up(), "RestoreFailed", 30),
            GAVE_UP,
        ),
    ]);
}

/// The operator tries in every loop to recover a lost JobManager. One such try can begin before a
/// write, and fail after it.
#[test]
fn an_error_that_follows_a_write_fails_it_only_if_the_write_needs_the_missing_state() {
    let lost = |job: Fixture| giving_up(job.out_of_sight("MISSING"));
    let after_write = |job: Fixture| phase_after_write(&job, Some(""));
    let stateless = || lost(job("stateless")).edited(new_image());
    assert_rows([
        ("an empty start", after_write(stateless()), OLD_ERROR),
        (
            "an empty start, and an event too",
            after_write(with_event(stateless(), "RestoreFailed", 30)),
            OLD_ERROR,
        ),
        (
            "a redeploy",
            after_write(lost(job("savepoint")).edited(redeploy(1))),
            OLD_ERROR,
        ),
        (
            "a start from HA metadata",
            after_write(lost(ha_job("last-state")).edited(new_image())),
            GAVE_UP,
        ),
    ]);
}

#[test]
fn a_resource_that_was_never_deployed_is_pending_unless_it_is_rejected() {
    let new = || job("savepoint").never_deployed();
    let rejected = |message| new().with_error("ValidationException", message);
    assert_phases([
        (
            "no status",
            new().patch(json!({"status": null})),
            "Pending, warning status-empty",
        ),
        ("seen by the operator", new(), "Pending"),
        (
            "created as suspended",
            new().patch(json!({"spec": job_field("state", "suspended")})),
            "Suspended",
        ),
        (
            "rejected",
            rejected("not allowed"),
            "Stuck, blocker invalid-spec",
        ),
        (
            "DNS may answer next time",
            rejected("the host cannot be resolved"),
            "Pending, warning operator-error",
        ),
    ]);
}

#[test]
fn a_job_is_suspended_once_it_has_stopped() {
    let suspended = || job("savepoint").suspended();
    let by_cancel = |state| {
        suspended()
            .reconciliation_is("UPGRADING")
            .job_manager_is("READY")
            .job_is(state)
    };
    assert_phases([
        (
            "asked for",
            job("savepoint").edited(job_field("state", "suspended")),
            NOT_PICKED_UP,
        ),
        ("done", suspended(), "Suspended"),
        ("being cancelled", by_cancel("CANCELLING"), "Progressing"),
        (
            "cancelled, and UPGRADING for good",
            by_cancel("CANCELED"),
            "Suspended",
        ),
        (
            "a change waits for the resume",
            suspended().edited(new_image()),
            "Suspended",
        ),
        (
            "a redeploy does not wait",
            suspended().edited(redeploy(1)),
            NOT_PICKED_UP,
        ),
        (
            "a resume is asked for",
            suspended()
                .with_path(OWN_PATH)
                .edited(job_field("state", "running")),
            NOT_PICKED_UP,
        ),
    ]);
}

#[test]
fn a_failed_release_is_left_to_the_operator_only_if_it_can_roll_back() {
    const WILL: &str = "Progressing, warning job-failed, info operator-will-roll-back";
    let enabled =
        |job: Fixture| bad_release(job.with_option("deployment.rollback.enabled", "true"));
    let lost = || enabled(job("savepoint").with_ha("kubernetes"));
    let new_flink = enabled(ha_job("savepoint"))
        .deployed(json!({"flinkVersion": "v2_0"}))
        .job_is("FAILED");
    assert_phases([
        ("enabled", enabled(ha_job("savepoint")), WILL),
        (
            "not enabled",
            bad_release(ha_job("savepoint")),
            FAILED_UPGRADE,
        ),
        ("no metadata", lost().with_deployment(true), FAILED_UPGRADE),
        (
            "none, but it never started",
            lost().with_deployment(false),
            WILL,
        ),
        (
            "no stable spec",
            enabled(ha_job("savepoint")).never_stable(),
            FAILED_UPGRADE,
        ),
        ("another Flink version", new_flink, FAILED_UPGRADE),
    ]);
}

#[test]
fn the_operators_rollback_is_never_taken_for_success() {
    const ROLLED_BACK: &str = "RolledBack, blocker operator-rolled-back";
    let back = || ha_job("savepoint").rolled_back();
    let under_way = || back().reconciliation_is("ROLLING_BACK");
    assert_phases([
        ("under way", under_way(), "RollingBack"),
        ("given up", giving_up(under_way()), GAVE_UP),
        ("the old job starts", back().job_is("CREATED"), ROLLED_BACK),
        ("the old job runs", back(), ROLLED_BACK),
        (
            "the old job has failed too",
            back().job_is("FAILED"),
            "Stuck, blocker job-failed",
        ),
    ]);
}

#[test]
fn a_missing_job_manager_is_stuck_only_if_nothing_will_bring_it_back() {
    let missing = |job: Fixture| job.out_of_sight("MISSING");
    let with_metadata = || missing(ha_job("last-state"));
    let no_recovery = with_metadata().with_option("jm-deployment-recovery.enabled", "false");
    let new = missing(job("savepoint").deployed(new_image()));
    assert_phases([
        ("with metadata", with_metadata(), RECOVERING),
        (
            "recovery is off",
            no_recovery,
            "Stuck, warning jobmanager-missing",
        ),
        (
            "lost metadata",
            missing(job("last-state").with_ha("kubernetes")),
            NEEDS_RESTORE,
        ),
        (
            "metadata that we may not read",
            with_metadata().forbidding(resources::CONFIG_MAPS),
            RECOVERING,
        ),
        (
            "ZooKeeper",
            missing(job("last-state").with_ha("zookeeper")),
            RECOVERING,
        ),
        ("no HA", missing(job("savepoint")), NEEDS_RESTORE),
        ("no HA, and no state", missing(job("stateless")), RECOVERING),
        (
            "its Deployment exists",
            missing(job("savepoint")).with_deployment(true),
            "Degraded",
        ),
        (
            "a new one is not in the operator's cache",
            new.with_deployment(false),
            "Progressing",
        ),
        (
            "removed after the job finished",
            missing(job("savepoint")).job_is("FINISHED"),
            "Finished",
        ),
    ]);
}

#[test]
fn under_a_stable_spec_only_an_event_says_that_the_job_is_not_found() {
    let not_found = |ago| {
        let event = json!({
            "metadata": {"name": "event"},
            "involvedObject": {"kind": "FlinkDeployment", "name": NAME, "uid": UID},
            "message": "Job Not Found",
            "lastTimestamp": seconds_ago(ago),
        });
        job("savepoint")
            .job_is("RECONCILING")
            .with_object(resources::EVENTS, event)
    };
    assert_phases([
        (
            "since the job was lost from sight",
            not_found(5),
            NEEDS_RESTORE,
        ),
        ("while it first started", not_found(3595), "Degraded"),
    ]);
}

#[test]
fn a_job_that_is_not_found_is_stuck_only_if_it_was_there_and_has_no_metadata() {
    const VANISHED: &str =
        "Stuck, blocker manual-restore-required, warning operator-error, warning state-rejected";
    let starting = || job_not_found(job("savepoint").deployed(new_image()));
    let gone = |job: Fixture| job_not_found(job.job_is("RECONCILING"));
    let on_1_6 = |job: Fixture| job.on_operator(6).deployed(new_image());
    assert_phases([
        (
            "main() is still at work",
            starting().with_pod("jobmanager", 0),
            "Progressing, warning operator-error",
        ),
        (
            "its JobManager has crashed since",
            starting().with_pod("jobmanager", 1),
            VANISHED,
        ),
        (
            "it was to start from HA metadata",
            starting().with_path(NO_PATH),
            VANISHED,
        ),
        ("it had run", gone(job("savepoint")), GAVE_UP),
        (
            "it had run, and has metadata",
            gone(ha_job("savepoint")),
            "Degraded, warning operator-error",
        ),
        (
            "it had run, and has no state",
            gone(job("stateless")),
            "Degraded, warning operator-error",
        ),
        (
            "1.6 says nothing",
            on_1_6(job("last-state").with_ha("kubernetes")),
            "Stuck, blocker manual-restore-required, warning state-rejected",
        ),
        (
            "1.6, with metadata",
            on_1_6(ha_job("last-state")),
            "Progressing",
        ),
    ]);
}

/// The operator writes this while `main` is still at work, and leaves it there until the job runs.
#[test]
fn a_leftover_job_not_found_does_not_make_a_starting_job_stuck() {
    let starting = job_not_found(job("savepoint").job_is("CREATED"))
        .with_pod("jobmanager", 0)
        .with_pod("taskmanager", 0);
    assert_eq!(reported(&starting).phase, Phase::Degraded);
}

#[test]
fn a_deployment_that_the_operator_cannot_see_needs_a_restart_and_no_restore() {
    let unowned = json!({"metadata": {"name": NAME, "labels": {"component": "jobmanager"}}});
    let cluster = session_cluster()
        .job_manager_is("MISSING")
        .with_object(resources::DEPLOYMENTS, unowned)
        .with_pod("jobmanager", 0);
    let status = reported(&cluster);
    assert_eq!(
        in_short(status.phase, &status.findings),
        "Degraded, warning jobmanager-loop"
    );
    assert_eq!(next_command(&status.findings), "restart");
    assert!(!format!("{} {}", status.summary, status.findings[0].message).contains("restore"));
}

#[test]
fn a_session_is_as_well_as_its_job_manager() {
    let new = |job_manager| session_job("savepoint", job_manager).never_deployed();
    assert_phases([
        ("a cluster", session_cluster(), "Ready"),
        (
            "one that starts",
            session_cluster()
                .deployed(new_image())
                .job_manager_is("DEPLOYING"),
            "Progressing",
        ),
        (
            "one with no JobManager",
            session_cluster().job_manager_is("MISSING"),
            RECOVERING,
        ),
        ("a job", session_job("savepoint", "READY"), "Ready"),
        (
            "its cluster is down",
            session_job("savepoint", "MISSING"),
            "Degraded, warning not-ready",
        ),
        ("a new job", new("READY"), "Pending"),
        (
            "its cluster is not up yet",
            new("DEPLOYING"),
            "Pending, warning operator-would-wait",
        ),
    ]);
}

#[test]
fn a_deletion_names_the_savepoint_that_it_waits_for_in_vain() {
    const DELETING: &str = "Deleting, blocker being-deleted";
    let deleted = |state| {
        job("savepoint")
            .job_is(state)
            .with_metadata(json!({"deletionTimestamp": seconds_ago(60)}))
    };
    let saving = |state| deleted(state).with_option("job.savepoint-on-deletion", "true");
    assert_phases([
        ("no savepoint is wanted", deleted("RESTARTING"), DELETING),
        ("a running job can take one", saving("RUNNING"), DELETING),
        (
            "a restarting one cannot",
            saving("RESTARTING"),
            "Deleting, blocker being-deleted, warning deletion-waits",
        ),
    ]);
}

#[test]
fn the_next_command_goes_back_only_from_a_bad_release() {
    let next = |job: Fixture| next_command(&job.decide(|context| assess(context, None)).findings);
    let lost = |job: Fixture| job.out_of_sight("MISSING");
    let new = || job("savepoint").deployed(new_image());
    assert_rows([
        (
            "a bad release",
            next(bad_release(job("savepoint"))),
            "rollback",
        ),
        (
            "a stable spec that failed",
            next(job("savepoint").job_is("FAILED")),
            "restart",
        ),
        (
            "a first one that failed",
            next(bad_release(job("savepoint")).never_stable()),
            "none",
        ),
        (
            "a bad release that is lost",
            next(lost(new().with_path(OLD_PATH))),
            "rollback --with-state",
        ),
        (
            "with no path to go back to",
            next(lost(new())),
            "restore-points --deep",
        ),
        (
            "a stable spec that is lost",
            next(lost(job("savepoint").with_path(OLD_PATH))),
            "restore-points --deep",
        ),
    ]);
}

#[test]
fn one_checkpoint_does_not_show_a_write_that_its_new_run_will_last() {
    let settles = |completed: u64, restored: u64, ago: i64, is_our_write: bool| {
        let counts = json!({"restored": restored, "completed": completed});
        let statistics = json!({"counts": counts, "latest": {"completed": {"id": 7}}});
        let began =
            json!({"jobStatus": {"updateTime": seconds_ago(ago).as_millisecond().to_string()}});
        let job = job("savepoint")
            .with_status(began)
            .with_statistics(statistics);
        job.decide(|context| {
            let context = ResourceContext::live(context.job, context.facts);
            is_settling(&context.after_write(is_our_write.then(|| seconds_ago(30))))
        })
    };
    assert_rows([
        ("one checkpoint", settles(1, 1, 5, true), true),
        ("two, with a failover", settles(2, 2, 5, true), true),
        ("two", settles(2, 1, 5, true), false),
        ("one, and it has lasted", settles(1, 1, 20, true), false),
        ("one, for a look", settles(1, 1, 5, false), false),
    ]);
}
