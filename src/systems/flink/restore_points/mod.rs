//! The checkpoints and savepoints that a job could be started from, and what speaks against each.

pub mod candidates;
pub mod objections;
mod other_jobs;

use super::observe::context::ResourceContext;
use super::operator::predict::{self, JobUpgrade};
use super::operator::recovery::{has_failed_on_its_path, is_bad_release};
use super::resource::job::Job;
use super::status::phase::assess;
use super::{codes, status};
use crate::model::{Facts, Finding, RestorePoint};
use crate::systems::Past;

/// The answer of `restore-points`, the newest first.
pub fn list(past: &Past, deep: bool, facts: &Facts) -> (Vec<RestorePoint>, Vec<Finding>) {
    let job = match Job::read(past.live) {
        Ok(job) => job,
        Err(why) => return (Vec::new(), status::unreadable(past.live, &why).findings),
    };
    let context = ResourceContext::live(&job, facts);
    let mut found = candidates::gather(&context, past.timeline, deep);
    if let Some(path) = found
        .newest_trusted()
        .and_then(|point| point.path.as_deref())
        && let Some(advice) = restore_advice(&context, path)
    {
        found.findings.push(advice);
    }
    let points = found
        .candidates
        .into_iter()
        .map(|candidate| candidate.point);
    (points.collect(), found.findings)
}

/// For a job that only a restore brings back: the command that does it from `path`.
fn restore_advice(context: &ResourceContext, path: &str) -> Option<Finding> {
    let job = context.job;
    let findings = assess(context, None).findings;
    let has_given_up = findings
        .iter()
        .any(|finding| finding.code == codes::MANUAL_RESTORE_REQUIRED);
    // The operator says nothing about an ended job until somebody changes the spec.
    let would_give_up = || {
        job.state().is_terminal()
            && !job.is_stopped()
            && matches!(predict::for_running_job(context), JobUpgrade::Stuck(_))
    };
    if !has_given_up && !has_failed_on_its_path(job) && !would_give_up() {
        return None;
    }
    let command = if is_bad_release(job) {
        job.suggest("rollback").args(["--with-state"])
    } else {
        job.suggest("restore")
    };
    let message = "the job must be restored by hand, and this is the newest state that is known \
                   to be its own";
    Some(
        Finding::warning(codes::MANUAL_RESTORE_REQUIRED, message)
            .next(command.args(["--from", path])),
    )
}
