//! `check -f`: what becomes of the state of a job that a release no longer holds.

use crate::model::{Check, Facts, Finding, Object, RestorePoint, Target, Verdict, codes};
use crate::systems::flink::checkpoints::paths::is_at;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::session_jobs;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::kinds::BLUE_GREEN;
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::JobState;

/// `release` holds the manifests that would be deployed.
pub fn check(live: &Object, release: &[Object], facts: &Facts) -> Check {
    let job = match Job::read(live) {
        Ok(job) if live.resource != BLUE_GREEN => job,
        _ => return verdict(Verdict::Unsafe, "its job is cancelled", None),
    };
    let context = ResourceContext::live(&job, facts);
    if job.resource_type == ResourceType::SessionCluster {
        let jobs = session_jobs::names(&context);
        if jobs.is_empty() {
            return verdict(Verdict::Stateless, "no job is known to run on it", None);
        }
        let fate = format!("its jobs ({}) cannot go on", jobs.join(", "));
        return verdict(Verdict::Unsafe, &fate, None);
    }
    if context.config.is_stateless() {
        return verdict(Verdict::Stateless, "it keeps no state", None);
    }
    if job.stable.is_none() && job.id().is_none() {
        return verdict(Verdict::Stateless, "it has never run", None);
    }
    if job.state() == JobState::Finished && !job.is_stopped() {
        return verdict(Verdict::Stateless, "its job has finished", None);
    }
    if job.is_stopped()
        && let Some(point) = job.real_status_path()
    {
        return of_stopped_job(point, release);
    }
    let remains = if context.config.option("job.savepoint-on-deletion", false) {
        "the operator takes a savepoint, but nothing starts from that"
    } else if context
        .deployed_config()
        .drops_checkpoints_on_cancel()
        .is_some()
    {
        "its HA metadata and its checkpoints are deleted"
    } else {
        "its HA metadata is deleted, and nothing starts from its last checkpoint"
    };
    let fate =
        format!("{remains}. To rename or move it, suspend it and deploy what `export` prints");
    let mut check = verdict(Verdict::Unsafe, &fate, None);
    let way_out = job.suggest("export");
    check.findings = Vec::from_iter(check.findings.pop().map(|finding| finding.next(way_out)));
    check
}

fn of_stopped_job(point: RestorePoint, release: &[Object]) -> Check {
    let takes_over = |manifest: &&Object| {
        let spec = Spec::of(manifest.spec()).unwrap_or_default();
        spec.initial_path().is_some_and(|path| is_at(&point, path))
    };
    let path = point.path.as_deref().unwrap_or_default();
    match release.iter().find(takes_over) {
        Some(heir) => {
            let fate = format!("{} goes on from {path}, where it stopped", Target::of(heir));
            verdict(Verdict::Safe, &fate, Some(point))
        }
        None => {
            let fate = format!("it stopped at {path}, and nothing in them starts from there");
            verdict(Verdict::Unsafe, &fate, Some(point))
        }
    }
}

fn verdict(verdict: Verdict, fate: &str, restore_point: Option<RestorePoint>) -> Check {
    let message = format!("the manifests no longer hold it, so it would be deleted: {fate}");
    let finding = if verdict == Verdict::Unsafe {
        Finding::acceptable_blocker(codes::WOULD_BE_DELETED, message)
    } else {
        Finding::info(codes::WOULD_BE_DELETED, message)
    };
    Check {
        verdict,
        restore_point,
        findings: vec![finding],
        ..Check::default()
    }
}
