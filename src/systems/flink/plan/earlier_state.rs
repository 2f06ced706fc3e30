//! Finds the state that `rollback --with-state` goes back to.

use crate::model::{RestorePoint, RestoreSource, Revision, Verb};
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::history;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec;
use crate::systems::flink::restore_points::candidates;

/// The newest state that the program of `revision` wrote before another took its place.
pub fn last_written_by(
    context: &ResourceContext,
    timeline: &[Revision],
    revision: &Revision,
) -> Option<RestorePoint> {
    let program = spec::program(revision.spec());
    let successor = timeline.iter().find(|later| {
        later.number > revision.number && later.applied && spec::program(later.spec()) != program
    })?;
    let is_by_old_program =
        |point: &RestorePoint| is_from_before(point, timeline, revision, successor);
    let known = candidates::gather(context, timeline, false).candidates;
    if let Some(point) = handed_over(context.job, revision, successor).filter(is_by_old_program) {
        let described = known.into_iter().map(|known| known.point).find(|known| {
            point
                .path
                .as_deref()
                .is_some_and(|path| paths::is_at(known, path))
        });
        return described.or(Some(point));
    }
    // A checkpoint from that time is long gone, so only a savepoint will do.
    let is_savepoint = |point: &RestorePoint| {
        point
            .path
            .as_deref()
            .is_some_and(|path| paths::checkpoint_number(path).is_none())
    };
    let is_in_time = |point: &RestorePoint| {
        point
            .time
            .zip(successor.seen.time)
            .is_some_and(|(taken, replaced)| taken <= replaced)
    };
    known
        .into_iter()
        .filter(|known| known.trusted)
        .map(|known| known.point)
        .find(|point| is_savepoint(point) && is_in_time(point) && is_by_old_program(point))
}

/// The state that `successor` started from when it took the place of `revision`.
fn handed_over(job: &Job, revision: &Revision, successor: &Revision) -> Option<RestorePoint> {
    if let Some(point) = successor.seen.restore_points.first() {
        return Some(point.clone());
    }
    if let Some(planned) = &successor.started_from {
        // A restore or a rollback may have started it from any older state.
        if matches!(successor.verb, Some(Verb::Restore | Verb::Rollback)) {
            return None;
        }
        if planned.source == RestoreSource::Status {
            return Some(planned.clone());
        }
    }
    let is_deployed =
        spec::program(&job.reconciled.as_ref()?.parsed.raw) == spec::program(successor.spec());
    if is_deployed && (revision.seen.last_good || successor.current) {
        history::started_from(job)
    } else {
        None
    }
}

/// Whether something shows that `point` was written before `successor` ran. A release that we did
/// not deploy may have been restarted since, from a savepoint of its own.
fn is_from_before(
    point: &RestorePoint,
    timeline: &[Revision],
    revision: &Revision,
    successor: &Revision,
) -> bool {
    let we_deployed_successor = successor.verb.is_some() && !successor.follows_gap;
    let successor_never_ran = revision.seen.last_good;
    if we_deployed_successor || successor_never_ran {
        return true;
    }
    let program = spec::program(revision.spec());
    let writer = point.path.as_deref().and_then(paths::writer_of);
    let wrote_it = |run: &Revision| {
        run.seen
            .job_id
            .as_deref()
            .zip(writer)
            .is_some_and(|(id, writer)| id.starts_with(writer))
    };
    let recorded_it = |run: &Revision| {
        run.seen
            .restore_points
            .iter()
            .any(|then| then.path == point.path)
    };
    timeline
        .iter()
        .filter(|run| run.number < successor.number && spec::program(run.spec()) == program)
        .any(|run| recorded_it(run) || (wrote_it(run) && !wrote_it(successor)))
}
