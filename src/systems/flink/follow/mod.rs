//! Follows a write of ours on a job, and says how it ended.

pub mod notes;
pub mod recreate;
mod savepoint;

use self::notes::{FlinkNotes, JobRun};

use super::observe::context::ResourceContext;
use super::operator::predict::{self, JobUpgrade};
use super::operator::state;

use super::resource::job::Job;
use super::resource::spec::ParsedSpec;
use super::resource::status::JobState;
use super::status::phase::assess;
use super::status::{self, symptoms};
use super::{codes, continuity, history, runs};
use crate::model::{
    Continuity, Facts, Finding, Next, Object, Operation, Outcome, Phase, Progress, RolloutResult,
    Run, Severity, StartingState, StateProof, UnreadableNotes, Verb, Verdict,
};

/// What to do next about a write, or how it ended.
pub fn follow(
    operation: &Operation,
    live: &Object,
    facts: &Facts,
) -> Result<Next, UnreadableNotes> {
    if operation.recreates && live.meta.uid == operation.uid {
        return Ok(recreate::delete(live));
    }
    let job = match Job::read(live) {
        Ok(job) => job,
        Err(why) => return Ok(Next::Wait(status::unreadable(live, &why).into())),
    };
    let notes: FlinkNotes = operation.notes.read()?;
    let ours = ParsedSpec::of(operation.spec.clone()).unwrap_or_default();
    let mut next = if operation.verb == Verb::Savepoint {
        savepoint::follow(&job, &ours, &notes, facts)
    } else if live.is_deleting() || is_overwritten(operation, &ours, &job) {
        Next::Done(RolloutResult::superseded())
    } else {
        let written = operation.taken.first().map(|step| step.at);
        let context = ResourceContext::live(&job, facts).after_write(written);
        let mut next = rollout(&context, &notes, operation);
        if let Some(directory) = &notes.checkpoint_directory {
            note_checkpoint(&mut next, &context, directory);
        }
        next
    };
    if let Next::Done(result) = &mut next
        && result.outcome != Outcome::Superseded
    {
        result.job_id = job.id().map(str::to_owned);
    }
    Ok(next)
}

/// Keeps track of the checkpoint that a restore from HA metadata is given. The old job takes more of
/// them until it is stopped, and a job that then fails takes the metadata with it.
fn note_checkpoint(next: &mut Next, context: &ResourceContext, directory: &str) {
    match next {
        Next::Wait(progress) if context.job.state() != JobState::Running => {
            progress.handed_over = context.checkpoint_to_note(directory).map(Box::new);
        }
        Next::Done(result)
            if result.outcome == Outcome::Failed && history::ended_unproven(context) =>
        {
            result.restore_point = context.checkpoint_to_note(directory);
            result.drops_pointer = true;
        }
        _ => {}
    }
}

/// Whether somebody has replaced the spec that we wrote. A later change that leaves our request
/// standing, such as a savepoint nonce, does not count.
fn is_overwritten(operation: &Operation, ours: &ParsedSpec, job: &Job) -> bool {
    let (ours_spec, live) = (&ours.spec, &job.live.spec);
    let path_matters = operation.recreates || operation.verb == Verb::Restore;
    (operation.recreates || job.object.meta.generation != operation.generation)
        && (!ours.asks_the_same_as(&job.live)
            || ours_spec.is_suspended() != live.is_suspended()
            || ours_spec.upgrade_mode() != live.upgrade_mode()
            || (path_matters && ours_spec.initial_path() != live.initial_path()))
}

/// Follows a write that changed the spec.
pub fn rollout(context: &ResourceContext, notes: &FlinkNotes, operation: &Operation) -> Next {
    let job = context.job;
    let assessment = assess(context, Some(&notes.error));
    let operator_phase = assessment.phase;
    if operator_phase == Phase::Suspended {
        return if notes.expects.is_some() && job.passed_over_savepoint().is_some() {
            Next::Wait(Progress::new(
                "waiting for the status to point to the savepoint that the job stopped at",
            ))
        } else {
            Next::Done(suspended(context, notes))
        };
    }
    let assessment = symptoms::judge(context, assessment);
    let cannot_start = assessment.cannot_start;
    let status = status::describe(context, assessment);
    if context.facts.is_incomplete() {
        return Next::Wait(status.into());
    }
    let restarts_nothing = !operation.taken.is_empty()
        && notes.needs_acknowledging.is_none()
        && notes.replaces.is_none()
        && !restarted_against_plan(job, notes);
    if restarts_nothing && operator_phase == Phase::Ready && status.phase == Phase::Degraded {
        // What ailed the job before is not this write's doing, and is no reason to go back on it.
        return Next::Done(RolloutResult {
            tried_spec: false,
            ..RolloutResult::new(Outcome::Succeeded, status.findings)
        });
    }
    if operator_phase.is_healthy()
        && let Some(waiting) = not_acted_on(job, notes, operation)
    {
        return Next::Wait(waiting);
    }
    if status.phase.is_healthy() {
        let mut next = succeeded(job, notes, context.facts);
        if has_restarted(job, notes)
            && let Next::Done(result) = &mut next
        {
            result.run = begun_run(job, notes, result.proof, context.facts).map(Box::new);
            result.state = result.run.as_ref().map(|run| run.state);
        }
        if restarted_against_plan(job, notes)
            && let Next::Done(result) = &mut next
        {
            let message = "the job has restarted, though the plan said that it would not";
            result
                .findings
                .push(Finding::warning(codes::UNPLANNED_RESTART, message));
        }
        return next;
    }
    // Flink retries a restore that the program rejects for ever, and it cannot come right.
    let keeps_rejecting_state = job.has_picked_up()
        && job.state() == JobState::Restarting
        && status
            .findings
            .iter()
            .any(|finding| finding.code == codes::STATE_REJECTED && finding.blocks());
    let outcome = if status.phase == Phase::RolledBack {
        Outcome::RolledBack
    } else if status.phase.has_failed() || cannot_start || keeps_rejecting_state {
        Outcome::Failed
    } else {
        return Next::Wait(status.into());
    };
    Next::Done(RolloutResult {
        restore_point: history::started_from(job),
        ..RolloutResult::new(outcome, status.findings)
    })
}

fn restarted_against_plan(job: &Job, notes: &FlinkNotes) -> bool {
    notes
        .keeps
        .as_ref()
        .is_some_and(|run| *run != JobRun::of(job))
}

/// What to wait for if the operator has not acted on our write yet. Until it has, the job that it
/// calls healthy is the one from before.
fn not_acted_on(job: &Job, notes: &FlinkNotes, operation: &Operation) -> Option<Progress> {
    let is_behind = job
        .observed_generation()
        .is_some_and(|observed| observed < operation.generation);
    if notes.replaces == Some(JobRun::of(job)) {
        Some(Progress::new("waiting for the new deployment"))
    } else if notes.needs_acknowledging.is_some() && is_behind {
        Some(Progress::new(
            "waiting for the operator to take up the change",
        ))
    } else {
        None
    }
}

/// A job that has gone on running, rescaled or not, has restored nothing.
fn has_restarted(job: &Job, notes: &FlinkNotes) -> bool {
    let before = notes.keeps.as_ref().or(notes.needs_acknowledging.as_ref());
    before != Some(&JobRun::of(job))
}

/// The run that our write began, for its record.
fn begun_run(
    job: &Job,
    notes: &FlinkNotes,
    proof: Option<StateProof>,
    facts: &Facts,
) -> Option<Run> {
    let mut run = runs::observe(job, facts)?;
    let instead = if proof == Some(StateProof::Lost) {
        run.continuity = Continuity::Lost;
        Some(StartingState::Rewound)
    } else if notes.chosen.is_some() {
        run.continuity = Continuity::Chosen;
        notes.chosen
    } else if proof == Some(StateProof::Restored) {
        Some(StartingState::Carried)
    } else {
        // The plan has proved nothing, so history judges this run like any other.
        return None;
    };
    if run.state != StartingState::Empty {
        run.state = instead?;
    }
    Some(run)
}

/// The job is healthy on our spec. What is left is to see that it kept its state.
fn succeeded(job: &Job, notes: &FlinkNotes, facts: &Facts) -> Next {
    if has_restarted(job, notes)
        && let Some(expected) = &notes.expects
    {
        match continuity::prove(job, expected, facts) {
            Next::Done(result) => Next::Done(RolloutResult {
                restore_point: result.restore_point.or(history::started_from(job)),
                ..result
            }),
            waiting => waiting,
        }
    } else if !notes.session_jobs.is_empty() {
        Next::Done(continuity::of_session(&notes.session_jobs))
    } else if notes.joins_rollout {
        Next::Done(continuity::of_unplanned_restart())
    } else {
        Next::Done(RolloutResult::new(Outcome::Succeeded, []))
    }
}

/// The result of a write that left the job suspended. It has kept the state if a resume would find
/// it.
fn suspended(context: &ResourceContext, notes: &FlinkNotes) -> RolloutResult {
    let done = RolloutResult {
        tried_spec: false,
        ..RolloutResult::new(Outcome::Succeeded, [])
    };
    if notes.expects.is_none() {
        return done;
    }
    let upgrade = predict::for_stopped_job(context);
    let recovery = state::after(context, &upgrade);
    let restore_point = recovery.source.and_then(|source| source.point);
    match recovery.verdict {
        Verdict::Unsafe => RolloutResult {
            outcome: Outcome::Failed,
            findings: recovery.findings,
            ..done
        },
        _ if upgrade == JobUpgrade::HaState && restore_point.is_none() => RolloutResult {
            proof: Some(StateProof::NotVerified),
            findings: recovery
                .findings
                .into_iter()
                .map(|finding| finding.softened(Severity::Warning))
                .collect(),
            ..done
        },
        _ => RolloutResult {
            restore_point,
            ..done
        },
    }
}
