//! Whether a job carries on from the state that it should have, according to its JobManager.

use serde::{Deserialize, Serialize};

use super::checkpoints::paths::same_path;
use super::codes;
use super::observe::jobmanager::{self, Checkpoint, Checkpoints, RestError};
use super::resource::job::Job;
use crate::model::{
    Facts, Finding, Next, Outcome, Progress, RestoreSource, RolloutResult, StateProof,
    codes as general,
};

/// The state that a new job must restore. Stored in records: add defaulted fields, and never rename
/// one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExpectedState {
    /// `None` when the path comes into being only as the old job stops.
    pub path: Option<String>,
    /// The lowest checkpoint id that the job may restore. Ids only grow while a job keeps its
    /// state.
    pub least_checkpoint: Option<u64>,
}

/// Waits until the JobManager can say what the job restored, and compares that with `expected`.
pub fn prove(job: &Job, expected: &ExpectedState, facts: &Facts) -> Next {
    let answer = jobmanager::checkpoints(job, facts);
    // An empty answer, or an error, may be from before the job started.
    let tells_nothing = match &answer {
        Ok(checkpoints) => jobmanager::may_predate_start(checkpoints, job, facts),
        Err(why) => *why != RestError::Forbidden,
    };
    let until = jobmanager::stale_until(job.state_changed(), facts.now);
    if tells_nothing && until.is_some() {
        return Next::Wait(Progress {
            until,
            ..Progress::new("asking the JobManager what the job restored")
        });
    }
    Next::Done(match answer {
        Ok(checkpoints) => judge(job, expected, &checkpoints),
        Err(why) => not_verified(&why.to_string()),
    })
}

fn judge(job: &Job, expected: &ExpectedState, checkpoints: &Checkpoints) -> RolloutResult {
    let Some(restored) = &checkpoints.latest.restored else {
        return lost(job, "it started empty");
    };
    let path = path_of(restored);
    let kind = if restored.is_savepoint {
        "savepoint"
    } else {
        "checkpoint"
    };
    let described = format!("{kind} {} ({path})", restored.id);
    let status_path = job.real_status_path().and_then(|point| point.path);
    let is_in_status = status_path.is_some_and(|named| same_path(&named, path));
    if expected
        .path
        .as_ref()
        .is_some_and(|planned| same_path(planned, path))
    {
        return proven(job, restored, is_in_status);
    }
    if is_in_status && job.passed_over_savepoint().is_some() {
        return lost(
            job,
            &format!("it restored {described}, and not the later savepoint that it was stopped at"),
        );
    }
    // Flink reports only the latest restore. After a failover, that is of a checkpoint which this
    // very run took.
    let is_own = checkpoints.has_taken(restored.id);
    if is_own && checkpoints.counts.restored == 1 {
        return lost(
            job,
            "it started empty, and has since failed over to a checkpoint of its own",
        );
    }
    let follows_on = match expected.least_checkpoint {
        Some(least) if restored.id < least => {
            return lost(
                job,
                &format!("it restored {described}, which is older than the planned state"),
            );
        }
        // A run that starts empty counts its checkpoints from 1 again.
        Some(least) if checkpoints.has_failed_over() => checkpoints.took_only_after(least),
        Some(_) => expected.path.is_none(),
        None => false,
    };
    if follows_on || (expected.path.is_none() && is_in_status) {
        proven(job, restored, is_in_status)
    } else {
        not_verified(&format!(
            "it last restored {described}, which cannot be traced to the planned state"
        ))
    }
}

fn path_of(checkpoint: &Checkpoint) -> &str {
    checkpoint.external_path.as_deref().unwrap_or("no path")
}

fn proven(job: &Job, restored: &Checkpoint, is_in_status: bool) -> RolloutResult {
    let mut point = restored.point(job);
    if is_in_status {
        // Records keep no point that only a JobManager names, but one that the status names too is
        // worth keeping.
        point.source = RestoreSource::Status;
        point.may_be_deleted = true;
    }
    let finding = Finding::info(
        codes::STATE_RESTORED,
        format!(
            "restored from checkpoint {} ({})",
            restored.id,
            path_of(restored)
        ),
    );
    RolloutResult {
        proof: Some(StateProof::Restored),
        restore_point: Some(point),
        ..RolloutResult::new(Outcome::Succeeded, [finding])
    }
}

/// The result of a session cluster's restart. Its jobs' state stays unverified: their statuses do
/// not show the restart, so we cannot know when to ask about them.
pub fn of_session(jobs: &[String]) -> RolloutResult {
    let message = format!(
        "the cluster is ready, but the state of its jobs ({}) is not verified",
        jobs.join(", ")
    );
    unproven(Finding::warning(codes::STATE_NOT_VERIFIED, message))
}

/// The result of a restart that no record planned, so that nothing says which state to expect.
pub fn of_unplanned_restart() -> RolloutResult {
    let message = "this plugin did not make this restart, so whether the job kept its state is \
     not known";
    unproven(Finding::warning(general::NO_PROOF, message))
}

fn not_verified(why: &str) -> RolloutResult {
    unproven(Finding::warning(
        codes::STATE_NOT_VERIFIED,
        format!("the job runs, but its state is not verified: {why}"),
    ))
}

fn unproven(why: Finding) -> RolloutResult {
    RolloutResult {
        proof: Some(StateProof::NotVerified),
        ..RolloutResult::new(Outcome::Succeeded, [why])
    }
}

fn lost(job: &Job, how: &str) -> RolloutResult {
    let finding = Finding::hard_blocker(
        general::STATE_LOST,
        format!("THE JOB IS RUNNING WITHOUT ITS STATE: {how}"),
    )
    .next(job.suggest_storage_search());
    RolloutResult {
        proof: Some(StateProof::Lost),
        ..RolloutResult::new(Outcome::Failed, [finding])
    }
}

#[cfg(test)]
mod tests;
