//! What a plan foretells, held to what the real operator and Flink then do.

use streamops_lab::flink::{is_settled, recorded_spec};
use streamops_lab::real_flink::{Continuity, Release};

use super::job::{Job, NAME};
use super::stage::Stage;
use super::{report, until};
use crate::support::*;

/// The change is refused with `code`. Accepted, it fails as `cause` says, and the advice undoes it.
fn fails_as_foretold(job: &mut Job, change: &str, code: &str, cause: &str) {
    let flags = format!("--set {change} --yes");
    job.run("upgrade", &flags).exits(3).finds(code);
    assert_eq!(job.continuity(), Continuity::Undisturbed);
    job.run(
        "upgrade",
        &format!("{flags} --accept {code} --error-grace 40s"),
    )
    .exits(4)
    .says(cause);
    let verbs = job.follow_advice("wait");
    let count = job.carries_on(Release::V1);
    report(&format!(
        "foretold: {code}; {verbs:?} brought it back from {count}"
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn too_little_memory() {
    let stage = Stage::new();
    let mut job = Job::running(&stage, json!({}));
    let change = "spec.taskManager.resource.memory=512m";
    fails_as_foretold(
        &mut job,
        change,
        "memory-does-not-fit",
        "memory configuration failed",
    );
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_parallelism_above_the_maximum() {
    let stage = Stage::new();
    let mut job = Job::running(
        &stage,
        json!({"flinkConfiguration": {"taskmanager.numberOfTaskSlots": "200"}}),
    );
    // No setting names the maximum, so only the JobManager can tell it.
    job.run("upgrade", "--set spec.job.parallelism=128 --dry-run")
        .succeeds();
    fails_as_foretold(
        &mut job,
        "spec.job.parallelism=129",
        "parallelism-too-high",
        "arallelism",
    );
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn what_restarts_a_job_and_what_does_not() {
    let stage = Stage::new();
    let mut job = Job::running(&stage, json!({}));
    let set = |job: &Job, change: &str| {
        job.run("upgrade", &format!("--set spec.{change} --yes"))
            .succeeds()
    };

    set(&job, "flinkConfiguration.job.autoscaler.metrics.window=1h").says("no restart");
    assert_eq!(job.continuity(), Continuity::Undisturbed);
    set(&job, "logConfiguration={}")
        .never_says("no restart")
        .item_has("/proof", "restored");
    job.carries_on(Release::V1);
    report("foretold: an empty map restarts the job, and an option of the autoscaler does not");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn turning_the_autoscaler_off() {
    let stage = Stage::new();
    // The autoscaler keeps its decisions here, and takes this one for its own.
    stage.ns.apply(&json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("autoscaler-{NAME}")},
        "data": {"parallelismOverrides": "0123456789abcdef0123456789abcdef:1"},
    }));
    let autoscaled = json!({"flinkConfiguration": {"job.autoscaler.enabled": "true"}});
    stage.ns.apply(&stage.manifest(NAME, autoscaled));
    until("the autoscaler's override to be deployed", || {
        let resource = stage.ns.get(kind::FLINK_DEPLOYMENT, NAME);
        recorded_spec(&resource)
            .to_string()
            .contains("parallelism-overrides")
            && is_settled(&resource)
    });
    let mut job = Job::once_running(&stage);
    job.run(
        "upgrade",
        "--set spec.flinkConfiguration.job.autoscaler.enabled=false --yes",
    )
    .succeeds()
    .never_says("no restart")
    .item_has("/proof", "restored");
    job.carries_on(Release::V1);
    report("foretold: turning the autoscaler off restarts a job that it has scaled");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_backup_without_its_status_and_a_mistyped_path() {
    let stage = Stage::new();
    let ns = &stage.ns;
    let mut job = Job::running(&stage, json!({}));
    job.run("suspend", "--yes").succeeds();
    let backup = stage.manifest(NAME, job.resource()["spec"].take());
    ns.delete(kind::FLINK_DEPLOYMENT, NAME);
    ns.wait_until_gone(kind::FLINK_DEPLOYMENT, NAME);
    ns.apply(&backup);
    let refused = job.run("resume", "--yes").exits(3);
    super::finish(pasted_plugin(ns, &refused.findings_of("earlier-state")[0]).arg("--yes"))
        .succeeds();
    job.carries_on(Release::V1);

    job.run("suspend", "--yes").succeeds();

    job.run(
        "restore",
        "--from file:///opt/flink/flink-data/typo --yes --error-grace 40s",
    )
    .exits(4);
    let verbs = job.follow_advice("status");
    let count = job.carries_on(Release::V1);
    report(&format!(
        "foretold: earlier-state; after a mistyped restore, {verbs:?} brought it back from {count}"
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_stateless_job_that_lost_its_job_manager() {
    let stage = Stage::new();
    let job = Job::running(&stage, json!({"job": {"upgradeMode": "stateless"}}));
    for map in stage
        .ns
        .list(kind::CONFIG_MAP, "configmap-type=high-availability")
    {
        stage.ns.delete(kind::CONFIG_MAP, map.name());
    }
    stage.ns.delete(kind::DEPLOYMENT, NAME);
    let mut status = job.run("status", "");
    until("the loss to show", || {
        status = job.run("status", "");
        status.item()["phase"] == "Stuck"
    });
    let advice = status
        .never_says("must be restored")
        .findings_of("restart-required");
    super::finish(pasted_plugin(&stage.ns, &advice[0]).arg("--yes")).succeeds();
    job.run("status", "").item_has("/phase", "Ready");
    report("a stateless job without its JobManager: the advised restart brought it back");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_session_job_that_no_resource_stands_for() {
    let stage = Stage::new();
    let ns = &stage.ns;
    let without_ha = json!({"high-availability.type": null, "high-availability.storageDir": null});
    ns.apply(&stage.manifest(
        "session",
        json!({"job": null, "flinkConfiguration": without_ha}),
    ));
    super::finish(ns.plugin("wait session")).succeeds();
    ns.streamops("restart session --dry-run").succeeds();

    let flink =
        "flink run -d -t remote -Drest.address=localhost /opt/flink/usrlib/counter.jar by-hand";
    let submit = format!("exec -n {} deployment/session -- {flink}", ns.name());
    run_tool(ns, &ns.lab().kubectl(), &Vec::from_iter(submit.split(' ')));
    until("the JobManager to list the job", || {
        ns.streamops("check session").code == Some(3)
    });
    ns.streamops("restart session --yes -o json")
        .exits(3)
        .finds("session-jobs")
        .says("by-hand");
    report("foretold: a job from Flink's own client blocks its session cluster's restart");
}
