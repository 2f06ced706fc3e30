//! The checkpoints and savepoints that a job could be started from, and what speaks against each.

pub mod candidates;
pub mod first_start;
mod loss;
pub mod objections;
mod other_jobs;

use super::observe::context::ResourceContext;
use super::operator::predict::{self, JobUpgrade};
use super::operator::recovery::{back_to_stable_scale, has_failed_on_its_path, is_bad_release};
use super::resource::job::Job;
use super::status::phase::assess;
use super::{codes, status};
use crate::model::{Facts, Finding, RestorePoint, Revision, standing_loss};
use crate::systems::Past;

/// The answer of `restore-points`, the newest first.
pub fn list(past: &Past, deep: bool, facts: &Facts) -> (Vec<RestorePoint>, Vec<Finding>) {
    let job = match Job::read(past.live) {
        Ok(job) => job,
        Err(why) => return (Vec::new(), status::unreadable(past.live, &why).findings),
    };
    let context = ResourceContext::live(&job, facts);
    let mut found = candidates::gather(&context, past.timeline, deep);
    if needs_restore(&context) || standing_loss(past.timeline).is_some() {
        let path = found
            .newest_trusted()
            .and_then(|point| point.path.as_deref());
        let advice = restore_advice(&job, past.timeline, path);
        found.findings.push(advice);
    }
    let points = found
        .candidates
        .into_iter()
        .map(|candidate| candidate.point);
    (points.collect(), found.findings)
}

/// Whether only a restore brings the job back.
fn needs_restore(context: &ResourceContext) -> bool {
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
    has_given_up || has_failed_on_its_path(job) || would_give_up()
}

/// The command that restores the job from `path`, with the spec that last ran.
fn restore_advice(job: &Job, timeline: &[Revision], path: Option<&str>) -> Finding {
    let Some(path) = path else {
        let message = "the job must be restored by hand, and no state is known to be both its own \
                       and whole; choose a path for `restore --from PATH`";
        return Finding::warning(codes::MANUAL_RESTORE_REQUIRED, message);
    };
    let last_good = timeline.iter().rfind(|revision| revision.seen.last_good);
    let command = match last_good {
        _ if is_bad_release(job) => job.suggest("rollback").args(["--with-state"]),
        Some(revision) if !back_to_stable_scale(job).is_empty() => {
            job.suggest("rollback")
                .args(["--to-revision", &revision.id, "--with-state"])
        }
        _ => job.suggest("restore"),
    };
    let message = match standing_loss(timeline) {
        Some(loss) => format!(
            "revision {} started without its state, and this is the newest that is known from before",
            loss.number
        ),
        None => {
            "the job must be restored by hand, and this is the newest state that is known to be \
                 its own"
                .to_owned()
        }
    };
    Finding::warning(codes::MANUAL_RESTORE_REQUIRED, message).next(command.args(["--from", path]))
}
