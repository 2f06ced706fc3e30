//! Follows a savepoint that we asked for, by FlinkStateSnapshot or by nonce.

use super::job::Job;
use super::notes::FlinkNotes;
use super::snapshot::{self, SnapshotState};
use super::spec::Written;
use super::{SNAPSHOTS, codes};
use crate::model::{Ending, Facts, Finding, Next, Outcome, Progress, Selection};

pub fn follow(job: &Job, ours: &Written, notes: &FlinkNotes, facts: &Facts) -> Next {
    let end = |outcome, restore_point, finding: Option<Finding>| {
        Next::Done(Ending {
            restore_point,
            tried_spec: false,
            ..Ending::new(outcome, finding)
        })
    };
    let failed = |why: String| {
        end(
            Outcome::Failed,
            None,
            Some(Finding::refusal(codes::SAVEPOINT_FAILED, why).next(job.suggest("status"))),
        )
    };
    let waiting = Next::Wait(Progress::new("waiting for the savepoint"));
    if let Some(name) = &notes.snapshot {
        let found = match facts
            .get(&Selection::named(SNAPSHOTS, job.object.namespace(), name))
            .known()
        {
            Ok(Some(found)) => found,
            Ok(None) => return failed(format!("flinkstatesnapshot/{name} was deleted")),
            Err(why) => {
                return Next::Wait(Progress::new(format!(
                    "cannot read flinkstatesnapshot/{name}: {why}"
                )));
            }
        };
        let status = snapshot::status(found);
        let said = status
            .error
            .map(|error| format!(": {}", super::error::OperatorError::parse(&error).text()))
            .unwrap_or_default();
        return match (status.state, snapshot::point(found)) {
            (_, Some(point)) => end(Outcome::Succeeded, Some(point), None),
            (Some(SnapshotState::Completed), None) => failed(format!(
                "flinkstatesnapshot/{name} completed without a path"
            )),
            (Some(SnapshotState::Failed), _) => failed(format!("the savepoint failed{said}")),
            (Some(SnapshotState::Abandoned), _) => failed(format!(
                "the savepoint was abandoned, since the job stopped running{said}"
            )),
            _ => waiting,
        };
    }
    let (nonce, info) = (ours.spec.savepoint_nonce(), &job.status.job.savepoint_info);
    if let Some(taken) = info
        .last_savepoint
        .iter()
        .chain(&info.savepoint_history)
        .find(|taken| nonce.is_some() && taken.trigger_nonce == nonce)
    {
        return end(
            Outcome::Succeeded,
            Some(crate::model::RestorePoint {
                may_be_deleted: true,
                ..taken.point()
            }),
            None,
        );
    }
    // The operator also records the nonce when it gives up.
    let given_up = job
        .recorded_spec()
        .is_some_and(|recorded| recorded.savepoint_nonce() == nonce)
        && info.trigger_id.as_deref().is_none_or(str::is_empty);
    match () {
        () if job.live.spec.savepoint_nonce() != nonce => Next::Done(Ending::superseded()),
        () if given_up => failed(
            "the operator gave the savepoint up; its SavepointError event says why".to_owned(),
        ),
        () if job.state().is_terminal() => failed(format!("the job is {}", job.state())),
        () => waiting,
    }
}
