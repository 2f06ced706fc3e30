//! Follows a savepoint that we asked for, by FlinkStateSnapshot or by nonce.

use super::notes::FlinkNotes;
use crate::model::{
    Facts, Finding, Next, Outcome, Progress, RestorePoint, RolloutResult, Selection,
};
use crate::systems::flink::codes;
use crate::systems::flink::resource::error::OperatorError;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::kinds::SNAPSHOTS;
use crate::systems::flink::resource::snapshot::{self, SnapshotState};
use crate::systems::flink::resource::spec::ParsedSpec;

/// Waits for the savepoint. `ours` is the spec as our write left it.
pub fn follow(job: &Job, ours: &ParsedSpec, notes: &FlinkNotes, facts: &Facts) -> Next {
    match &notes.snapshot {
        Some(name) => by_snapshot(job, name, facts),
        None => by_nonce(job, ours.spec.savepoint_nonce()),
    }
}

fn by_snapshot(job: &Job, name: &str, facts: &Facts) -> Next {
    let selection = Selection::named(SNAPSHOTS, job.object.namespace(), name);
    let found = match facts.get(&selection).known() {
        Ok(Some(found)) => found,
        Ok(None) => return failed(job, format!("flinkstatesnapshot/{name} was deleted")),
        Err(why) => {
            return Next::Wait(Progress::new(format!(
                "cannot read flinkstatesnapshot/{name}: {why}"
            )));
        }
    };
    if let Some(point) = snapshot::point(found) {
        return taken(point);
    }
    let status = snapshot::status(found);
    let cause = status
        .error
        .map(|error| format!(": {}", OperatorError::parse(&error).text()))
        .unwrap_or_default();
    let why = match status.state {
        Some(SnapshotState::Completed) => {
            format!("flinkstatesnapshot/{name} completed without a path")
        }
        Some(SnapshotState::Failed) => format!("the savepoint failed{cause}"),
        Some(SnapshotState::Abandoned) => {
            format!("the savepoint was abandoned, since the job stopped running{cause}")
        }
        _ => return waiting(),
    };
    failed(job, why)
}

fn by_nonce(job: &Job, nonce: Option<i64>) -> Next {
    let info = &job.status.job.savepoint_info;
    let mut savepoints = info.last_savepoint.iter().chain(&info.savepoint_history);
    if nonce.is_some()
        && let Some(ours) = savepoints.find(|savepoint| savepoint.trigger_nonce == nonce)
    {
        return taken(RestorePoint {
            may_be_deleted: true,
            ..ours.point()
        });
    }
    // The operator also records the nonce when it gives up.
    let given_up = job
        .recorded_spec()
        .is_some_and(|recorded| recorded.savepoint_nonce() == nonce)
        && info.trigger_id.as_deref().is_none_or(str::is_empty);
    if job.live.spec.savepoint_nonce() != nonce {
        Next::Done(RolloutResult::superseded())
    } else if given_up {
        failed(
            job,
            "the operator has given up on the savepoint; its SavepointError event says why",
        )
    } else if job.state().is_terminal() {
        failed(job, format!("the job is {}", job.state()))
    } else {
        waiting()
    }
}

fn waiting() -> Next {
    Next::Wait(Progress::new("waiting for the savepoint"))
}

fn taken(point: RestorePoint) -> Next {
    Next::Done(RolloutResult {
        restore_point: Some(point),
        tried_spec: false,
        ..RolloutResult::new(Outcome::Succeeded, [])
    })
}

fn failed(job: &Job, why: impl Into<String>) -> Next {
    let finding = Finding::hard_blocker(codes::SAVEPOINT_FAILED, why).next(job.suggest("status"));
    Next::Done(RolloutResult {
        tried_spec: false,
        ..RolloutResult::new(Outcome::Failed, [finding])
    })
}
