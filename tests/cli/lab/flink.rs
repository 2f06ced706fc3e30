use streamops_lab::Running;
use streamops_lab::flink::manifests::*;
use streamops_lab::flink::{
    FlinkOperator, JobState, Release, Savepoints, is_settled, recorded_spec, stable_spec,
};

use crate::support::*;

const JOB_STATE: &str = "/status/jobStatus/state";
const JOB_MANAGER: &str = "/status/jobManagerDeploymentStatus";
const ERROR: &str = "/status/error";
const RELEASES: [Release; 3] = [Release::V1_15, Release::V1_10, Release::V1_6];

fn start(release: Release) -> (Namespace, Running<Kubelet>, Running<FlinkOperator>) {
    let ns = Lab::shared_with(release.crds()).namespace();
    (
        ns.clone(),
        ns.kubelet(),
        ns.run(FlinkOperator::new(release)),
    )
}

#[test]
fn an_upgrade_keeps_state_in_the_stateful_modes_only() {
    for release in RELEASES {
        let (_, _kubelet, flink) = start(release);
        for (mode, savepoints) in [("savepoint", 1), ("last-state", 0), ("stateless", 0)] {
            let first = flink.deploy(&application(mode, "app:1", mode));
            assert_eq!(stable_spec(&first)["job"]["upgradeMode"], "stateless");
            let second = flink.deploy(&application(mode, "app:2", mode));
            assert_eq!(stable_spec(&second)["job"]["upgradeMode"], mode);
            assert_eq!(
                second["status"]["observedGeneration"].is_null(),
                release == Release::V1_6
            );
            let ledger = flink.ledger(mode);
            let seen = (
                ledger.carried_on(),
                ledger.deployments,
                ledger.savepoints.len(),
            );
            assert_eq!(
                seen,
                (mode != "stateless", 2, savepoints),
                "{release:?} {mode}"
            );
        }
    }
}

#[test]
fn going_back_from_a_release_that_never_ran_keeps_state() {
    for release in RELEASES {
        let (_, _kubelet, flink) = start(release);
        for (name, mode, tag, pointer, sign) in [
            ("a", "savepoint", "missing", ERROR, "ImagePullBackOff"),
            ("b", "last-state", "crash", ERROR, "CrashLoopBackOff"),
            ("c", "savepoint", "restarts", JOB_STATE, "RESTARTING"),
            ("d", "last-state", "fails", JOB_STATE, "FAILED"),
            (
                "e",
                "savepoint",
                "broken",
                ERROR,
                "The main method caused an error",
            ),
        ] {
            flink.deploy(&application(name, "app:1", mode));
            flink.change(name, json!({"image": format!("app:2-{tag}")}));
            assert_eq!(
                stable_spec(&flink.wait_for(name, pointer, sign))["image"],
                "app:1"
            );
            flink.deploy(&application(name, "app:1", mode));
            assert!(
                flink.ledger(name).carried_on(),
                "{release:?} {tag}: {:#?}",
                flink.ledger(name)
            );
        }
    }
}

#[test]
fn an_automatic_rollback_loses_a_first_deployments_state_on_1_6_only() {
    for release in RELEASES {
        let (ns, _kubelet, flink) = start(release);
        flink.deploy(&application("job", "app:1", "last-state"));
        let keys = json!({
            "kubernetes.operator.deployment.rollback.enabled": "true",
            "kubernetes.operator.deployment.readiness.timeout": "200 ms",
        });
        flink.change(
            "job",
            json!({"image": "app:2-crash", "flinkConfiguration": keys}),
        );
        let rolled_back = ns.wait_until(kind::FLINK_DEPLOYMENT, "job", |job| {
            job["status"]["lifecycleState"] == "ROLLED_BACK" && job.text(JOB_STATE) == "RUNNING"
        });
        assert_eq!(recorded_spec(&rolled_back)["image"], "app:2-crash");
        assert_eq!(flink.ledger("job").carried_on(), release != Release::V1_6);
    }
}

#[test]
fn a_lost_job_manager_comes_back_only_with_its_metadata_or_by_a_redeploy() {
    let (ns, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "last-state"));
    ns.delete(kind::DEPLOYMENT, "job");
    eventually("the recovery", || flink.ledger("job").carried_on());
    flink.settled("job");

    let checkpoint = flink.checkpoint("job");
    flink.lose_cluster("job");
    flink.wait_for("job", ERROR, "to restore from last state");
    flink.change("job", json!({"image": "app:2"}));
    let stuck = flink.wait_for("job", ERROR, "to make stateful upgrades");
    assert_eq!(
        (
            stuck.text(JOB_MANAGER),
            stuck.text("/status/lifecycleState")
        ),
        ("MISSING", "FAILED")
    );

    flink.change(
        "job",
        json!({"job": {"initialSavepointPath": checkpoint.path, "savepointRedeployNonce": 1}}),
    );
    let id = flink
        .settled("job")
        .text("/status/jobStatus/jobId")
        .to_owned();
    for route in ["job-rest:rest/proxy/v1", "job-rest:8081/proxy"] {
        let path = ns
            .api()
            .path(kind::SERVICE, &format!("{route}/jobs/{id}/checkpoints"));
        assert_eq!(
            ns.api().get_path(&path).unwrap()["latest"]["restored"]["external_path"],
            checkpoint.path
        );
    }
}

#[test]
fn a_program_rejects_the_state_of_an_operator_that_it_lacks() {
    let (_, _kubelet, flink) = start(Release::V1_15);
    for (mode, error) in [("savepoint", "Cannot map"), ("last-state", "Job Not Found")] {
        flink.deploy(&application(mode, "app:2-extra", mode));
        flink.change(mode, json!({"image": "app:1"}));
        flink.wait_for(mode, ERROR, error);
        flink.change(
            mode,
            json!({"restartNonce": 1, "job": {"allowNonRestoredState": true}}),
        );
    }
    flink.settled("savepoint");
    assert!(flink.ledger("savepoint").carried_on());
    flink.wait_for_pass();
    assert_eq!(
        flink.ledger("last-state").deployments,
        2,
        "with its HA metadata gone, the change waits for good"
    );
}

#[test]
fn a_failure_after_an_ha_restore_leaves_only_the_placeholder() {
    let (_, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "last-state"));
    flink.change("job", json!({"image": "app:2-broken"}));
    flink.wait_for("job", JOB_STATE, "FAILED");
    flink.change("job", json!({"image": "app:1"}));
    flink.wait_for("job", ERROR, "last checkpoint is unknown");
}

#[test]
fn going_back_is_stuck_if_the_operator_cannot_tell_that_the_job_manager_never_started() {
    let ns = namespace();
    let _kubelet = ns.kubelet();
    let flink = ns.run(FlinkOperator::new(Release::V1_15).missing_unstarted_job_managers());
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.change("job", json!({"image": "app:2-missing"}));
    flink.wait_for("job", ERROR, "ImagePullBackOff");
    flink.change("job", json!({"image": "app:1"}));
    flink.wait_for("job", ERROR, "to make stateful upgrades");
}

#[test]
fn a_session_job_is_upgraded_suspended_and_outlives_a_restart_of_its_cluster() {
    for (release, mode) in [
        (Release::V1_15, "last-state"),
        (Release::V1_15, "savepoint"),
        (Release::V1_6, "savepoint"),
    ] {
        let (ns, _kubelet, flink) = start(release);
        flink.deploy(&session_cluster("session", "flink:1"));
        flink.deploy(&session_job("job", "session", "job-1.jar", mode));
        flink.deploy(&session_job("job", "session", "job-2.jar", mode));
        flink.deploy(&session_cluster("session", "flink:2"));
        flink.change("job", json!({"job": {"state": "suspended"}}));
        ns.wait_until(kind::FLINK_SESSION_JOB, "job", |job| {
            recorded_spec(job)["job"]["state"] == "suspended"
        });
        flink.change("job", json!({"job": {"state": "running"}}));
        flink.settled("job");
        let ledger = flink.ledger("job");
        assert_eq!(
            (ledger.carried_on(), ledger.starts.len()),
            (true, 4),
            "{release:?} {mode}"
        );

        ns.delete(kind::FLINK_DEPLOYMENT, "session");
        ns.delete(kind::FLINK_SESSION_JOB, "job");
        ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "session");
        assert_eq!(ns.list(kind::CONFIG_MAP, "app=session"), [Value::Null; 0]);
    }
}

#[test]
fn savepoints_go_by_resource_or_by_nonce() {
    let (ns, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "savepoint"));
    for (name, behaviour, state) in [
        ("a", Savepoints::Fail, "FAILED"),
        ("b", Savepoints::Succeed, "COMPLETED"),
    ] {
        flink.let_savepoints(behaviour);
        ns.apply(&savepoint(name, kind::FLINK_DEPLOYMENT, "job"));
        ns.wait_until(kind::FLINK_SNAPSHOT, name, |snapshot| {
            snapshot["status"]["state"] == state
        });
    }
    assert_eq!(
        ns.get(kind::FLINK_SNAPSHOT, "b")["status"]["path"],
        flink.ledger("job").savepoints[0].path
    );

    let (_, _kubelet, flink) = start(Release::V1_6);
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.change("job", json!({"job": {"savepointTriggerNonce": 7}}));
    let job = flink.wait_for(
        "job",
        "/status/jobStatus/savepointInfo/lastSavepoint/location",
        "savepoint-",
    );
    assert_eq!(
        job["status"]["jobStatus"]["savepointInfo"]["lastSavepoint"]["triggerNonce"],
        7
    );
    assert_eq!(flink.ledger("job").deployments, 1);
}

#[test]
fn a_refused_spec_leaves_the_job_running() {
    let (_, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.change(
        "job",
        json!({"image": "app:2", "flinkConfiguration": {"state.savepoints.dir": null}}),
    );
    let job = flink.wait_for("job", ERROR, "ValidationException");
    assert_eq!(
        (job.text(JOB_STATE), &job["status"]["observedGeneration"]),
        ("RUNNING", &json!(1))
    );
}

#[test]
fn a_job_cancelled_from_outside_comes_back_empty_if_it_was_never_upgraded() {
    let (_, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.set_job_state("job", JobState::Canceled);
    eventually("a second start", || flink.ledger("job").starts.len() == 2);
    assert_eq!(flink.ledger("job").restored(), None);
}

#[test]
fn it_can_be_held_in_the_middle_of_an_upgrade() {
    let (ns, _kubelet, flink) = start(Release::V1_15);
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.pause_when(|cx| {
        cx.get(kind::FLINK_DEPLOYMENT, "job").unwrap()["status"]["lifecycleState"] == "UPGRADING"
    });
    flink.change("job", json!({"image": "app:2-short"}));
    flink.wait_until_paused();
    assert_eq!(
        recorded_spec(&ns.get(kind::FLINK_DEPLOYMENT, "job"))["job"]["state"],
        "suspended"
    );
    flink.resume();
    assert_eq!(flink.settled("job").text(JOB_STATE), "FINISHED");
}

#[test]
#[ignore = "takes both cores of a small machine for a minute or two"]
fn it_copes_with_200_jobs() {
    let (ns, _kubelet, _flink) = start(Release::V1_15);
    for image in ["app:1", "app:2"] {
        (0..200).for_each(|number| {
            drop(ns.apply(&application(&format!("job-{number}"), image, "last-state")))
        });
        (0..200).for_each(|number| {
            drop(ns.wait_until(kind::FLINK_DEPLOYMENT, &format!("job-{number}"), is_settled))
        });
    }
}
