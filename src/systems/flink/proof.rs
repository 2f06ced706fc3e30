//! Asks the running job what it restored.

use super::codes;
use super::job::Job;
use super::jobmanager::{self, Checkpoints};
use super::notes::Expected;
use super::paths::same_path;
use crate::model::{
    Ending, Facts, Finding, Next, Outcome, Progress, RestorePoint, RestoreSource, StateProof,
};

pub fn prove(job: &Job, expected: &Expected, facts: &Facts) -> Next {
    let answer = jobmanager::checkpoints(job, facts);
    // An empty answer, or an error, may be from before the job started.
    let tells_nothing = match &answer {
        Ok(checkpoints) => checkpoints.latest.restored.is_none() && checkpoints.counts.total == 0,
        Err(why) => why != jobmanager::FORBIDDEN,
    };
    let until = jobmanager::stale_until(job.state_changed(), facts.now);
    if tells_nothing && until.is_some() {
        return Next::Wait(Progress {
            until,
            ..Progress::new("asking the JobManager what the job restored")
        });
    }
    Next::Done(answer.map_or_else(
        |why| not_verified(&why),
        |checkpoints| judge(job, expected, &checkpoints),
    ))
}

fn judge(job: &Job, expected: &Expected, checkpoints: &Checkpoints) -> Ending {
    let Some(restored) = &checkpoints.latest.restored else {
        return lost(job, "it started empty");
    };
    let path = restored.external_path.as_deref().unwrap_or("no path");
    let described = format!(
        "{} {} ({path})",
        if restored.is_savepoint {
            "savepoint"
        } else {
            "checkpoint"
        },
        restored.id
    );
    let is = |wanted: Option<&String>| wanted.is_some_and(|wanted| same_path(wanted, path));
    // Only the latest restore is reported. After a failover that is of a checkpoint which this very run took.
    let is_own = checkpoints.has_taken(restored.id);
    let failed_over =
        is_own || (checkpoints.counts.restored > 1 && checkpoints.counts.completed > 0);
    // A run that starts empty counts its checkpoints from 1 again.
    let counted_on = expected
        .least_checkpoint
        .is_some_and(|least| checkpoints.took_only_after(least));
    let late_enough = expected.least_checkpoint.map(|least| restored.id >= least);
    let as_operator_says = is(job.real_status_path().and_then(|point| point.path).as_ref());
    match () {
        () if is(expected.path.as_ref()) => {}
        () if as_operator_says && job.passed_over_savepoint().is_some() => {
            return lost(
                job,
                &format!(
                    "it restored {described}, and not the later savepoint that it was stopped at"
                ),
            );
        }
        () if is_own && checkpoints.counts.restored == 1 => {
            return lost(
                job,
                "it started empty, and has since failed over to a checkpoint of its own",
            );
        }
        () if late_enough == Some(false) => {
            return lost(
                job,
                &format!("it restored {described}, which is older than the planned state"),
            );
        }
        () if late_enough == Some(true)
            && if failed_over {
                counted_on
            } else {
                expected.path.is_none()
            } => {}
        () if expected.path.is_none() && as_operator_says => {}
        () => {
            return not_verified(&format!(
                "it last restored {described}, which cannot be traced to the planned state"
            ));
        }
    }
    let point = restored.point(job);
    // A savepoint outlives the JobManager's word for it, so it is worth keeping.
    let point = if as_operator_says {
        RestorePoint {
            source: RestoreSource::Status,
            may_be_deleted: true,
            ..point
        }
    } else {
        point
    };
    let finding = Finding::info(
        codes::STATE_RESTORED,
        format!("restored from checkpoint {} ({path})", restored.id),
    );
    Ending {
        proof: Some(StateProof::Restored),
        restore_point: Some(point),
        ..Ending::new(Outcome::Succeeded, [finding])
    }
}

/// A session job's status does not show that its cluster restarted, so there is no moment at which to ask.
pub fn of_session(jobs: &[String]) -> Ending {
    let message = format!(
        "the cluster is ready, but the state of its jobs ({}) is not verified",
        jobs.join(", ")
    );
    unproven(Finding::warning(codes::STATE_NOT_VERIFIED, message))
}

pub fn of_unplanned_restart() -> Ending {
    let message = "no recorded write began this restart, so the job's state cannot be vouched for";
    unproven(Finding::warning(crate::model::codes::NO_PROOF, message))
}

fn not_verified(why: &str) -> Ending {
    unproven(Finding::warning(
        codes::STATE_NOT_VERIFIED,
        format!("the job runs, but its state is not verified: {why}"),
    ))
}

fn unproven(why: Finding) -> Ending {
    Ending {
        proof: Some(StateProof::NotVerified),
        ..Ending::new(Outcome::Succeeded, [why])
    }
}

fn lost(job: &Job, how: &str) -> Ending {
    let finding = Finding::refusal(
        codes::STATE_LOST,
        format!("THE JOB IS RUNNING WITHOUT ITS STATE: {how}"),
    )
    .next(job.suggest("restore-points").args(["--deep"]));
    Ending {
        proof: Some(StateProof::Lost),
        ..Ending::new(Outcome::Failed, [finding])
    }
}
