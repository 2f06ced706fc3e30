//! `export`: the spec that starts a suspended job, anywhere, from the state at which it stopped.

use serde_json::Value;

use super::codes;
use super::observe::context::{HaState, ResourceContext};
use super::operator::predict::{self, JobUpgrade};
use super::operator::state;
use super::resource::edit::NONCES;
use super::resource::job::{Job, ResourceType};
use super::resource::kinds::BLUE_GREEN;
use super::status::phase::assess;
use crate::model::{
    Facts, Finding, Outcome, Phase, Plan, RestorePoint, StateSource, UpgradeMode, Verb, Verdict,
    codes as general, json,
};
use crate::systems::Past;

/// With `deep`, storage is read for the checkpoint of a job that stopped in `last-state` mode.
pub fn export(past: &Past, deep: bool, facts: &Facts) -> Plan {
    if past.live.resource == BLUE_GREEN {
        let message = "a FlinkBlueGreenDeployment cannot be exported";
        return Plan::refused([Finding::hard_blocker(general::UNSUPPORTED, message)]);
    }
    let job = match Job::read(past.live) {
        Ok(job) => job,
        Err(why) => return Plan::refused([Finding::hard_blocker(general::STATUS_UNREADABLE, why)]),
    };
    let context = ResourceContext::live(&job, facts);
    let stop = if job.resource_type == ResourceType::SessionCluster {
        Ok(None)
    } else if past.exists {
        stopped_at(&context, deep)
    } else {
        recorded_stop(&job, past).map(Some)
    };
    let point = match stop {
        Ok(point) => point,
        Err(blockers) => return Plan::refused(blockers),
    };
    let path = point.as_ref().and_then(|point| point.path.as_deref());
    Plan {
        spec: Some(starting_from(&job, path)),
        findings: path
            .map(|path| warnings(&context, path))
            .unwrap_or_default(),
        state: point.map(|point| StateSource {
            description: "where it stopped".to_owned(),
            point: Some(point),
        }),
        ..Plan::default()
    }
}

/// The state that a resume would start from. `None` for a job that has none to keep.
fn stopped_at(context: &ResourceContext, deep: bool) -> Result<Option<RestorePoint>, Vec<Finding>> {
    let job = context.job;
    if assess(context, None).phase != Phase::Suspended {
        return Err(vec![not_suspended(job)]);
    }
    let upgrade = predict::for_stopped_job(context);
    let recovery = state::after(context, &upgrade);
    let point = match (&upgrade, context.ha()) {
        _ if recovery.verdict == Verdict::Unsafe => return Err(recovery.findings),
        _ if recovery.verdict == Verdict::Stateless => return Ok(None),
        (JobUpgrade::HaState, HaState::Seen(metadata)) if deep => {
            let verified = context.verify(metadata);
            if verified.findings.iter().any(Finding::blocks) {
                return Err(verified.findings);
            }
            verified.point
        }
        // The path that a JobManager reports may be of a checkpoint before the last.
        (JobUpgrade::HaState, _) => None,
        _ => recovery.source.and_then(|source| source.point),
    };
    if point.as_ref().is_some_and(|point| point.path.is_some()) {
        return Ok(point);
    }
    let (how, next) = if deep || !matches!(context.ha(), HaState::Seen(_)) {
        (
            "resume it, and stop it with a savepoint",
            job.suggest("resume"),
        )
    } else {
        (
            "--deep reads it from storage",
            job.suggest("export").args(["--deep"]),
        )
    };
    let message = format!("only its HA metadata has the path of its last checkpoint; {how}");
    Err(vec![
        Finding::hard_blocker(codes::NO_RESTORE_PATH, message).next(next),
    ])
}

fn not_suspended(job: &Job) -> Finding {
    let spec = &job.live.spec;
    let way_out = if spec.is_suspended() {
        job.suggest("wait").args(["--for", "suspended"])
    } else if spec.upgrade_mode() == UpgradeMode::LastState {
        // HA metadata stays behind in this namespace, and a savepoint does not.
        job.suggest_savepoint_mode()
            .args(["--set", "spec.job.state=suspended"])
    } else {
        job.suggest("suspend")
    };
    let message = "the job is not suspended, so it and its copy would both process the same \
     input; stop it first";
    Finding::hard_blocker(codes::NOT_SUSPENDED, message).next(way_out)
}

/// For a deleted job: where our `suspend` stopped it, if nothing came after that.
fn recorded_stop(job: &Job, past: &Past) -> Result<RestorePoint, Vec<Finding>> {
    let last = past.timeline.iter().rfind(|revision| revision.applied);
    let stop = last.filter(|last| {
        last.verb == Some(Verb::Suspend) && last.outcome == Some(Outcome::Succeeded)
    });
    let point = stop.and_then(|stop| stop.seen.restore_points.first().cloned());
    point.ok_or_else(|| {
        let message = "it has been deleted, and no record says where it stopped; `restore` brings it \
                       back from a path that you choose";
        let finding = Finding::hard_blocker(codes::NO_RESTORE_POINT, message);
        vec![finding.next(job.suggest_storage_search())]
    })
}

/// The live spec, running, and without what only steered the old resource.
fn starting_from(job: &Job, path: Option<&str>) -> Value {
    let mut spec = job.live.raw.clone();
    for nonce in NONCES {
        json::remove(&mut spec, nonce);
    }
    json::remove(&mut spec, &["job", "initialSavepointPath"]);
    if let Some(path) = path {
        json::set(&mut spec, &["job", "initialSavepointPath"], path.into());
    }
    if job.live.spec.is_suspended() {
        json::set(&mut spec, &["job", "state"], "running".into());
    }
    spec
}

fn warnings(context: &ResourceContext, path: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    if path.starts_with("file:") || path.starts_with('/') {
        let message = format!("the new pods must find the same files at {path}");
        findings.push(Finding::warning(codes::NEEDS_SAME_VOLUME, message));
    }
    if context.config.option("savepoint.dispose-on-delete", false) {
        let message = "kubernetes.operator.savepoint.dispose-on-delete is on, so keep the old \
                       FlinkStateSnapshots until the new job has taken a checkpoint";
        findings.push(Finding::warning(codes::SNAPSHOT_DISPOSED, message));
    }
    findings
}
