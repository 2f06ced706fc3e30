//! `check` tells when state is lost or about to be, and its advice leads back to a running job.

use std::time::Instant;

use streamops_lab::real_flink::{Continuity, Release};

use super::job::{Job, NAME};
use super::stage::{MAIN_CONTAINER, Stage};
use super::{report, until};
use crate::support::*;

const ON_POD_DISK: &str = "state-on-pod-disk";

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn the_next_lines_restore_a_job_that_lost_its_job_manager_and_ha_metadata() {
    let stage = Stage::new();
    let ns = &stage.ns;
    let mut job = Job::running(&stage, json!({"job": {"upgradeMode": "last-state"}}));
    let start = Instant::now();
    // The metadata goes first, or the operator might recover the job in between.
    for map in ns.list(kind::CONFIG_MAP, "configmap-type=high-availability") {
        ns.delete(kind::CONFIG_MAP, map.name());
    }
    ns.delete(kind::DEPLOYMENT, NAME);
    until("the pods to go", || {
        ns.list(kind::POD, &format!("app={NAME}")).is_empty()
    });
    until("the operator to give up", || {
        job.resource()
            .text("/status/error")
            .contains("to restore from last state")
    });
    job.run("check", "")
        .exits(3)
        .item_has("/verdict", "unsafe")
        .finds("manual-restore-required");

    let verbs = job.follow_advice("check");
    let count = job.carries_on(Release::V1);
    job.run("check", "").succeeds().item_has("/verdict", "safe");
    report(&format!(
        "lost HA metadata: {verbs:?} restored it, carried on from {count}, {:.0?}",
        start.elapsed()
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn checkpoints_on_the_pods_own_disk_are_lost_as_predicted() {
    let stage = Stage::new();
    // Flink keeps a state of less than 20 KB inside the HA metadata, where it would survive.
    let settings = json!({"state.checkpoints.dir": "file:///tmp/checkpoints", "state.storage.fs.memory-threshold": "0"});
    let job = Job::running(
        &stage,
        json!({"job": {"upgradeMode": "last-state"}, "flinkConfiguration": settings}),
    );
    loses_its_state_as_predicted(&job, "the pod's disk", "/tmp/checkpoints");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn savepoints_on_an_empty_dir_are_lost_as_predicted() {
    let stage = Stage::new();
    let settings = json!({"state.checkpoints.dir": "file:///state/checkpoints", "state.savepoints.dir": "file:///state/savepoints"});
    let mut manifest = stage.manifest(NAME, json!({"flinkConfiguration": settings}));
    super::pods::mount(&mut manifest, "/state", json!({"emptyDir": {}}));
    loses_its_state_as_predicted(
        &Job::deploy(&stage, &manifest),
        "an emptyDir",
        "/state/savepoints",
    );
}

fn loses_its_state_as_predicted(job: &Job, place: &str, folder: &str) {
    job.run("check", "")
        .exits(3)
        .item_has("/verdict", "unsafe")
        .finds(ON_POD_DISK);
    job.upgrade("v2", "").exits(3).finds(ON_POD_DISK);
    assert_eq!(job.continuity(), Continuity::Undisturbed);

    let start = Instant::now();
    job.upgrade("v2", &format!("--accept {ON_POD_DISK} --error-grace 30s"))
        .exits(4);
    // Flink's own word that the files went with the pod, and the journal's that nothing was
    // restored.
    until("Flink to miss the files", || {
        let logs: String = job
            .pods("jobmanager")
            .iter()
            .map(|pod| job.stage.log(pod, MAIN_CONTAINER))
            .collect();
        logs.lines()
            .any(|line| line.contains("FileNotFoundException") && line.contains(folder))
    });
    assert_eq!(job.continuity(), Continuity::Undisturbed);
    report(&format!(
        "state on {place}: check and plan refused; accepted, it was lost, exit 4, {:.0?}",
        start.elapsed()
    ));
}
