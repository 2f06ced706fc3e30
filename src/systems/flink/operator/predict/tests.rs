//! The operator's decision table, row by row.

use serde_json::{Value, json};

use super::JobUpgrade::{
    self, Cancel, Empty, First, HaState, InPlace, Nothing, OnResume, Redeploy, ResumeEmpty,
    Savepoint, SessionRestart,
};
use super::for_spec;
use crate::model::{RestorePoint, RestoreSource, resources};
use crate::systems::flink::testing::*;
use crate::testing::merged;

// The tables do not compare the wording of a reason.
const WAITS: JobUpgrade = JobUpgrade::Waits(String::new());
const STUCK: JobUpgrade = JobUpgrade::Stuck("");
const UNKNOWN: JobUpgrade = JobUpgrade::Unknown(String::new());

const OVERRIDES: &str = "pipeline.jobvertex-parallelism-overrides";

fn from(path: &str) -> JobUpgrade {
    JobUpgrade::Path(Some(RestorePoint::at(RestoreSource::Status, path)))
}

fn predict(fixture: &Fixture, change: &Value) -> JobUpgrade {
    match fixture.decide_on(change, for_spec) {
        JobUpgrade::Waits(_) => WAITS,
        JobUpgrade::Stuck(_) => STUCK,
        JobUpgrade::Unknown(_) => UNKNOWN,
        other => other,
    }
}

/// Makes the same change to the job of each row.
#[track_caller]
fn assert_jobs<const N: usize>(change: Value, rows: [(&'static str, Fixture, JobUpgrade); N]) {
    assert_rows(rows.map(|(about, job, expected)| (about, predict(&job, &change), expected)));
}

/// Makes the change of each row to the same job.
#[track_caller]
fn assert_changes<const N: usize>(job: Fixture, rows: [(&'static str, Value, JobUpgrade); N]) {
    assert_rows(rows.map(|(about, change, expected)| (about, predict(&job, &change), expected)));
}

#[test]
fn a_running_job_is_stopped_as_its_mode_and_its_ha_metadata_allow() {
    let left_out = job("savepoint").with_spec(job_field("upgradeMode", Value::Null));
    let cancels =
        ha_job("last-state").with_option("job.upgrade.last-state.job-cancel.enabled", "true");
    let lost = job("last-state").with_ha("kubernetes");
    let hidden = lost.clone().forbidding(resources::CONFIG_MAPS);
    assert_jobs(
        new_image(),
        [
            ("stateless", ha_job("stateless"), Empty),
            ("the mode is left out", left_out, Empty),
            ("savepoint", job("savepoint"), Savepoint),
            ("savepoint, with HA", ha_job("savepoint"), Savepoint),
            ("last-state", ha_job("last-state"), HaState),
            (
                "last-state on 1.6",
                ha_job("last-state").on_operator(6),
                HaState,
            ),
            ("set to cancel", cancels.clone(), Cancel),
            ("1.8 cannot cancel", cancels.on_operator(8), HaState),
            ("no HA", job("last-state"), Cancel),
            ("lost metadata", lost.clone(), Cancel),
            ("lost metadata on 1.8", lost.on_operator(8), STUCK),
            ("metadata that we may not read", hidden, HaState),
            ("ZooKeeper", job("last-state").with_ha("zookeeper"), HaState),
            (
                "a custom HA factory",
                job("last-state").with_ha("my.Factory"),
                Cancel,
            ),
        ],
    );
}

#[test]
fn the_first_upgrade_into_last_state_cannot_use_ha_metadata() {
    let change = merged(
        job_field("upgradeMode", "last-state"),
        setting("high-availability.type", "kubernetes"),
    );
    assert_jobs(
        change,
        [
            ("on 1.6", job("savepoint").on_operator(6), Savepoint),
            ("on 1.15", job("savepoint"), Cancel),
        ],
    );
}

#[test]
fn a_new_flink_version_never_starts_from_ha_metadata() {
    let job = || ha_job("last-state");
    let no_directory = job().with_spec(setting("state.savepoints.dir", Value::Null));
    assert_jobs(
        json!({"flinkVersion": "v2_0"}),
        [
            ("running", job(), Savepoint),
            ("running on 1.6", job().on_operator(6), Savepoint),
            ("no savepoint directory", no_directory, Cancel),
            ("restarting", job().job_is("RESTARTING"), Cancel),
            (
                "restarting on 1.8",
                job().on_operator(8).job_is("RESTARTING"),
                WAITS,
            ),
            ("out of sight", job().out_of_sight("DEPLOYING"), WAITS),
        ],
    );
}

#[test]
fn an_ended_job_starts_from_the_path_in_its_status() {
    let failed = || job("savepoint").job_is("FAILED");
    let with_last = || failed().with_savepoints(json!({"location": OLD_PATH}), &[]);
    let pathless = failed().with_path(OWN_PATH).with_error(
        "UpgradeFailureException",
        "Latest checkpoint not externally addressable",
    );
    assert_jobs(
        new_image(),
        [
            ("failed", failed().with_path(OWN_PATH), from(OWN_PATH)),
            (
                "finished",
                failed().job_is("FINISHED").with_path(OWN_PATH),
                from(OWN_PATH),
            ),
            ("no path", failed(), JobUpgrade::Path(None)),
            ("only a last savepoint", with_last(), from(OLD_PATH)),
            ("both", with_last().with_path(OWN_PATH), from(OWN_PATH)),
            ("the placeholder", failed().with_path(NO_PATH), STUCK),
            ("a checkpoint with no path", pathless, STUCK),
            (
                "stateless",
                job("stateless").job_is("FAILED").with_path(OWN_PATH),
                Empty,
            ),
        ],
    );
}

#[test]
fn whether_an_ended_job_uses_leftover_ha_metadata_depends_on_the_release() {
    let ended = |state| {
        ha_job("last-state")
            .job_is(state)
            .with_savepoints(json!({"location": OWN_PATH}), &[])
    };
    assert_jobs(
        new_image(),
        [
            ("failed on 1.15", ended("FAILED"), from(OWN_PATH)),
            (
                "with no JobManager",
                ended("FAILED").job_manager_is("MISSING"),
                HaState,
            ),
            ("failed on 1.10", ended("FAILED").on_operator(10), HaState),
            (
                "cancelled on 1.10",
                ended("CANCELED").on_operator(10),
                from(OWN_PATH),
            ),
            (
                "cancelled on 1.8",
                ended("CANCELED").on_operator(8),
                HaState,
            ),
        ],
    );
}

#[test]
fn a_job_that_neither_runs_nor_has_ended_falls_back_to_ha_metadata_or_a_cancel() {
    let with_ha = || ha_job("savepoint").job_is("RESTARTING");
    let without = || job("savepoint").job_is("RESTARTING");
    let no_fallback = with_ha().with_option("job.upgrade.last-state-fallback.enabled", "false");
    assert_jobs(
        new_image(),
        [
            ("with metadata", with_ha(), HaState),
            ("the fallback is off", no_fallback, WAITS),
            ("no metadata", without(), Cancel),
            ("no metadata on 1.8", without().on_operator(8), WAITS),
            (
                "no JobManager to cancel it",
                without().job_manager_is("DEPLOYING"),
                WAITS,
            ),
            (
                "in an unknown state",
                without().job_is("RECONCILING"),
                WAITS,
            ),
            (
                "being cancelled already",
                with_ha().job_is("CANCELLING"),
                Cancel,
            ),
            (
                "being cancelled on 1.8",
                with_ha().job_is("CANCELLING").on_operator(8),
                HaState,
            ),
        ],
    );
    assert_changes(
        with_ha().job_is("RECONCILING"),
        [
            (
                "the new spec drops HA",
                setting("high-availability.type", "none"),
                WAITS,
            ),
            ("the new spec keeps HA", new_image(), HaState),
        ],
    );
}

#[test]
fn without_a_job_manager_or_metadata_only_a_job_that_never_started_goes_on() {
    let broken = |mode| job(mode).out_of_sight("ERROR").with_path(OLD_PATH);
    let hidden = broken("savepoint").forbidding(resources::DEPLOYMENTS);
    assert_jobs(
        new_image(),
        [
            (
                "missing, with metadata",
                ha_job("savepoint").out_of_sight("MISSING"),
                HaState,
            ),
            ("missing", job("savepoint").out_of_sight("MISSING"), STUCK),
            (
                "never started",
                broken("savepoint").with_deployment(false),
                from(OLD_PATH),
            ),
            (
                "it may have run",
                broken("savepoint").with_deployment(true),
                STUCK,
            ),
            (
                "deployed as last-state",
                broken("last-state").with_deployment(false),
                STUCK,
            ),
            ("its Deployment is hidden", hidden, UNKNOWN),
        ],
    );
}

#[test]
fn only_some_changes_restart_a_job() {
    let option = setting("kubernetes.operator.job.restart.failed", "true");
    assert_changes(
        job("savepoint").with_spec(json!({"restartNonce": 1})),
        [
            ("none", json!({}), Nothing),
            ("the mode", job_field("upgradeMode", "last-state"), Nothing),
            (
                "the initial path",
                job_field("initialSavepointPath", OLD_PATH),
                Nothing,
            ),
            (
                "allowNonRestoredState",
                job_field("allowNonRestoredState", true),
                Nothing,
            ),
            (
                "a trigger nonce",
                job_field("savepointTriggerNonce", 1),
                Nothing,
            ),
            ("an operator option", option, Nothing),
            (
                "a Flink setting",
                setting("pipeline.name", "new"),
                Savepoint,
            ),
            ("parallelism", job_field("parallelism", 4), Savepoint),
            ("a suspend", job_field("state", "suspended"), Savepoint),
            ("the restart nonce", json!({"restartNonce": 2}), Savepoint),
        ],
    );
    let restarted = || job("savepoint").with_spec(json!({"restartNonce": 1}));
    assert_jobs(
        json!({"restartNonce": null}),
        [
            (
                "dropping the nonce on 1.8",
                restarted().on_operator(8),
                Nothing,
            ),
            ("dropping it on 1.6", restarted().on_operator(6), Savepoint),
        ],
    );
}

#[test]
fn any_other_redeploy_nonce_redeploys() {
    let job = job("savepoint").with_spec(redeploy(2));
    assert_changes(
        job.clone(),
        [
            ("a higher one", redeploy(3), Redeploy),
            ("a lower one", redeploy(1), Redeploy),
            ("the same", redeploy(2), Nothing),
            (
                "none",
                job_field("savepointRedeployNonce", Value::Null),
                Nothing,
            ),
        ],
    );
    assert_jobs(
        redeploy(3),
        [
            ("a stuck job", job.clone().out_of_sight("MISSING"), Redeploy),
            ("a suspended job", job.suspended(), Redeploy),
        ],
    );
}

#[test]
fn vertex_overrides_rescale_in_place_only_under_the_adaptive_scheduler() {
    let plain = || job("savepoint").with_spec(setting(OVERRIDES, "aa:1,bb:2"));
    let adaptive = || plain().with_spec(setting("jobmanager.scheduler", "adaptive"));
    let off = adaptive().with_option("job.upgrade.inplace-scaling.enabled", "false");
    assert_jobs(
        setting(OVERRIDES, "aa:2,bb:2"),
        [
            ("adaptive", adaptive(), InPlace),
            ("the default scheduler", plain(), Savepoint),
            (
                "Flink 1.17",
                adaptive().with_spec(json!({"flinkVersion": "v1_17"})),
                Savepoint,
            ),
            ("turned off", off, Savepoint),
            ("not running", adaptive().job_is("RESTARTING"), Cancel),
        ],
    );
    assert_changes(
        adaptive(),
        [
            (
                "one more override",
                setting(OVERRIDES, "aa:1,bb:2,cc:3"),
                InPlace,
            ),
            ("one fewer", setting(OVERRIDES, "aa:1"), Savepoint),
            ("none left", setting(OVERRIDES, Value::Null), Savepoint),
        ],
    );
}

#[test]
fn parallelism_rescales_in_place_only_in_reactive_mode() {
    let standalone = || job("savepoint").with_spec(json!({"mode": "standalone"}));
    let reactive = || standalone().with_spec(setting("scheduler-mode", "reactive"));
    assert_jobs(
        job_field("parallelism", 4),
        [
            ("reactive", reactive(), InPlace),
            ("merely standalone", standalone(), Savepoint),
        ],
    );
    assert_changes(
        reactive(),
        [
            ("the image", new_image(), Savepoint),
            (
                "more JobManagers",
                json!({"jobManager": {"replicas": 2}}),
                Savepoint,
            ),
        ],
    );
}

#[test]
fn a_resume_uses_the_mode_that_the_job_was_stopped_in() {
    let stopped = |mode| job(mode).suspended();
    let resume = json!({"job": {"state": "running", "upgradeMode": "savepoint"}});
    assert_jobs(
        resume,
        [
            (
                "with a savepoint",
                stopped("savepoint").with_path(OWN_PATH),
                from(OWN_PATH),
            ),
            ("with no path", stopped("savepoint"), JobUpgrade::Path(None)),
            (
                "with the placeholder",
                stopped("savepoint").with_path(NO_PATH),
                STUCK,
            ),
            (
                "as stateless",
                stopped("stateless").with_path(OWN_PATH),
                ResumeEmpty,
            ),
            ("as last-state", ha_job("last-state").suspended(), HaState),
            (
                "its metadata is lost",
                stopped("last-state").with_ha("kubernetes"),
                STUCK,
            ),
            (
                "its metadata is out of sight",
                stopped("last-state").with_ha("zookeeper"),
                HaState,
            ),
        ],
    );
    let as_stateless = json!({"job": {"state": "running", "upgradeMode": "stateless"}});
    assert_changes(
        stopped("savepoint").with_path(OWN_PATH),
        [
            ("a live stateless wins", as_stateless, Empty),
            ("it stays suspended", new_image(), OnResume),
        ],
    );
}

#[test]
fn a_job_that_was_never_deployed_has_nothing_to_stop() {
    assert_changes(
        job("savepoint").never_deployed(),
        [
            ("to run", new_image(), First),
            ("suspended", job_field("state", "suspended"), OnResume),
        ],
    );
}

#[test]
fn after_the_operators_rollback_only_the_very_spec_that_runs_needs_no_restart() {
    let back = |patch| merged(json!({"image": "app:1"}), patch);
    assert_changes(
        ha_job("savepoint").rolled_back(),
        [
            ("the failed spec again", json!({}), Nothing),
            ("the stable spec", back(json!({})), Nothing),
            (
                "in another mode",
                back(job_field("upgradeMode", "last-state")),
                HaState,
            ),
            (
                "with a trigger nonce",
                back(job_field("savepointTriggerNonce", 1)),
                Savepoint,
            ),
            ("a third image", json!({"image": "app:3"}), Savepoint),
        ],
    );
}

#[test]
fn a_session_job_needs_its_cluster_and_never_uses_ha_metadata() {
    let orphan = session_job("savepoint", "READY").with_spec(json!({"deploymentName": "gone"}));
    assert_jobs(
        json!({"restartNonce": 1}),
        [
            ("savepoint", session_job("savepoint", "READY"), Savepoint),
            ("last-state", session_job("last-state", "READY"), Cancel),
            (
                "its cluster is starting",
                session_job("savepoint", "DEPLOYING"),
                WAITS,
            ),
            ("its cluster is gone", orphan, WAITS),
            ("the cluster itself", session_cluster(), SessionRestart),
        ],
    );
}
