//! Judges our own write on a job.

use super::assess::assess;
use super::job::{Job, JobState};
use super::notes::{FlinkNotes, Run};
use super::predict::{self, Way};
use super::situation::Situation;
use super::spec::{ChangeKind, Written};
use super::{codes, follow_savepoint, outlook, proof, sightings, status, symptoms};
use crate::model::{
    Ending, Facts, Next, Object, Operation, Outcome, Phase, Progress, StateProof, Step, Verb,
};

pub fn follow(operation: &Operation, live: &Object, facts: &Facts) -> Next {
    if operation.recreates && live.meta.uid == operation.uid {
        return match live.is_deleting() {
            true => Next::Wait(Progress {
                critical: true,
                ..Progress::new("waiting for the operator to finish deleting it")
            }),
            false => Next::Step(Step::delete(format!("delete {}", operation.target), live)),
        };
    }
    let job = match Job::read(live) {
        Ok(job) => job,
        Err(why) => return Next::Wait(status::unreadable(live, &why).into()),
    };
    let notes: FlinkNotes = operation.notes.read();
    let ours = Written::of(operation.spec.clone()).unwrap_or_default();
    let mut next = match () {
        () if operation.verb == Verb::Savepoint => {
            follow_savepoint::follow(&job, &ours, &notes, facts)
        }
        () if live.is_deleting() || is_overwritten(operation, &ours, &job) => {
            Next::Done(Ending::superseded())
        }
        () => rollout(&Situation::live(&job, facts), &notes, operation),
    };
    if let Next::Done(ending) = &mut next {
        ending.job_id = job
            .id()
            .map(str::to_owned)
            .filter(|_| ending.outcome != Outcome::Superseded);
    }
    next
}

/// A later change that leaves our request standing, such as somebody's savepoint nonce, is none.
fn is_overwritten(operation: &Operation, ours: &Written, job: &Job) -> bool {
    let (ours_spec, live) = (&ours.spec, &job.live.spec);
    let path_matters = operation.recreates || operation.verb == Verb::Restore;
    (operation.recreates || job.object.meta.generation != operation.generation)
        && (ours.edit_to(&job.live).max(job.live.edit_to(ours)) != ChangeKind::Ignore
            || ours_spec.is_suspended() != live.is_suspended()
            || ours_spec.upgrade_mode() != live.upgrade_mode()
            || (path_matters && ours_spec.initial_path() != live.initial_path()))
}

fn rollout(situation: &Situation, notes: &FlinkNotes, operation: &Operation) -> Next {
    let job = situation.job;
    let assessment = assess(situation, Some(&notes.error));
    let phase = assessment.phase;
    let replaced = notes
        .replaces
        .as_ref()
        .is_none_or(|before| *before != Run::of(job));
    let ended = |outcome, findings| {
        Next::Done(Ending {
            restore_point: sightings::started_from(job),
            ..Ending::new(outcome, findings)
        })
    };
    if phase == Phase::Suspended && notes.expects.is_some() && job.passed_over_savepoint().is_some()
    {
        return Next::Wait(Progress::new(
            "waiting for the status to point to the savepoint that the job stopped at",
        ));
    }
    if phase == Phase::Suspended {
        return Next::Done(suspended(situation, notes));
    }
    let unacknowledged = notes.needs_acknowledging.is_some()
        && job
            .observed_generation()
            .is_some_and(|observed| observed < operation.generation);
    // A job that was rescaled in place has restored nothing.
    let restarted = notes
        .needs_acknowledging
        .as_ref()
        .is_none_or(|before| *before != Run::of(job));
    let assessment = symptoms::judge(situation, assessment);
    let cannot_start = assessment.cannot_start;
    let status = status::describe(situation, assessment);
    let restarts_nothing = !operation.taken.is_empty()
        && notes.needs_acknowledging.is_none()
        && notes.replaces.is_none();
    match status.phase {
        _ if situation.facts.is_incomplete() => Next::Wait(status.into()),
        // What ailed the job before is not this write's doing, and no reason to go back on it.
        Phase::Degraded if phase == Phase::Ready && restarts_nothing => Next::Done(Ending {
            tried_spec: false,
            ..Ending::new(Outcome::Succeeded, status.findings)
        }),
        // Until the operator has acted on our write, whatever it calls running is the job from before.
        _ if phase.is_healthy() && !replaced => {
            Next::Wait(Progress::new("waiting for the new deployment"))
        }
        _ if phase.is_healthy() && unacknowledged => Next::Wait(Progress::new(
            "waiting for the operator to take up the change",
        )),
        Phase::Ready | Phase::Finished => match notes.expects.as_ref().filter(|_| restarted) {
            Some(expected) => match proof::prove(job, expected, situation.facts) {
                Next::Done(ending) => Next::Done(Ending {
                    restore_point: ending.restore_point.or(sightings::started_from(job)),
                    ..ending
                }),
                waiting => waiting,
            },
            None if !notes.session_jobs.is_empty() => {
                Next::Done(proof::of_session(&notes.session_jobs))
            }
            None if notes.joins_rollout => Next::Done(proof::of_unplanned_restart()),
            None => Next::Done(Ending::new(Outcome::Succeeded, [])),
        },
        Phase::RolledBack => ended(Outcome::RolledBack, status.findings),
        _ if status.phase.has_failed() || cannot_start => ended(Outcome::Failed, status.findings),
        // Flink retries such a restore for ever, and it cannot come right.
        _ if status
            .findings
            .iter()
            .any(|finding| finding.code == codes::STATE_REJECTED && finding.blocks())
            && job.has_picked_up()
            && job.state() == JobState::Restarting =>
        {
            ended(Outcome::Failed, status.findings)
        }
        _ => Next::Wait(status.into()),
    }
}

/// A suspend has kept the state if a resume would find it.
fn suspended(situation: &Situation, notes: &FlinkNotes) -> Ending {
    let done = Ending {
        tried_spec: false,
        ..Ending::new(Outcome::Succeeded, [])
    };
    if notes.expects.is_none() {
        return done;
    }
    let way = predict::resume(situation);
    let outlook = outlook::outlook(situation, &way);
    let restore_point = outlook.source.and_then(|source| source.point);
    match outlook.verdict {
        crate::model::Verdict::Unsafe => Ending {
            outcome: Outcome::Failed,
            findings: outlook.findings,
            ..done
        },
        _ if way == Way::Ha && restore_point.is_none() => Ending {
            proof: Some(StateProof::NotVerified),
            findings: outlook
                .findings
                .into_iter()
                .map(|finding| finding.softened(crate::model::Severity::Warning))
                .collect(),
            ..done
        },
        _ => Ending {
            restore_point,
            ..done
        },
    }
}
