//! Tells the state from before a loss from what the job has written since.

use crate::model::{RestorePoint, Revision, StartingState};
use crate::systems::flink::checkpoints::paths::{is_at, writer_of};
use crate::systems::flink::resource::job::Job;

/// Whether `point` may hold the state that the run of `loss` should have had.
pub fn is_from_before_loss(
    point: &RestorePoint,
    loss: &Revision,
    timeline: &[Revision],
    job: &Job,
) -> bool {
    let run = loss.run.as_ref();
    // Going back to that old state was the loss.
    if let Some(run) = run
        && run.state == StartingState::Rewound
        && run.restored.as_ref().is_some_and(|old| is_at(point, old))
    {
        return false;
    }
    let writer = point.path.as_deref().and_then(writer_of);
    let wrote_it = |id: &str| writer.is_some_and(|writer| id.starts_with(writer));
    let has_written = |revision: &Revision| revision.seen.job_id.as_deref().is_some_and(wrote_it);
    let (earlier, later) =
        timeline.split_at(timeline.partition_point(|it| it.number < loss.number));
    // A JobManager that restarts keeps the job's ID, so an ID can be on both sides.
    let has_later_id = later.iter().any(has_written) || job.id().is_some_and(wrote_it);
    if !has_later_id && earlier.iter().any(has_written) {
        return true;
    }
    match point.time {
        Some(time) => Some(time) < run.and_then(|run| run.started).or(loss.seen.time),
        None => writer.is_some() && !has_later_id,
    }
}
