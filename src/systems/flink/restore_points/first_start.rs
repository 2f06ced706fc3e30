//! A resource without a status is new to the operator, which starts it empty. It may be an old job
//! all the same: backup tools leave the status out.

use super::candidates;
use crate::model::{Finding, Health, Revision, Severity};
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::spec::Spec;

/// The finding for a first deployment that would leave the state of an earlier job of this name behind.
pub fn leaves_state_behind(context: &ResourceContext, timeline: &[Revision]) -> Option<Finding> {
    let (job, wanted) = (context.job, context.wanted);
    if job.reconciled.is_some()
        || wanted.job.is_none()
        || wanted.is_suspended()
        || context.config.is_stateless()
    {
        return None;
    }
    let known = candidates::gather(context, timeline, false).candidates;
    let newest = known.iter().find_map(|known| known.point.path.as_deref());
    let has_run = |revision: &Revision| {
        revision.seen.health == Health::Good
            && Spec::of(revision.spec()).is_some_and(|spec| spec.is_stateful())
    };
    let (left, next) = match (newest, wanted.initial_path()) {
        (Some(newest), Some(given)) if paths::same_path(newest, given) => return None,
        (Some(newest), _) => (
            format!("left its state at {newest}"),
            job.suggest("restore").args(["--from", newest]),
        ),
        (None, _) if timeline.iter().any(has_run) => {
            ("kept state".to_owned(), job.suggest_storage_search())
        }
        (None, _) => return None,
    };
    let start = wanted
        .initial_path()
        .map_or("empty".to_owned(), |given| format!("from {given}"));
    let message = format!(
        "the operator takes it for new, as after a restore from a backup, and would start it {start}; \
         but an earlier job of this name {left}"
    );
    let finding = Finding::acceptable_blocker(codes::EARLIER_STATE, message).next(next);
    // Whoever named a path may know of a later state than our records do.
    Some(if wanted.initial_path().is_some() {
        finding.softened(Severity::Warning)
    } else {
        finding
    })
}
