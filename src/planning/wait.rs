//! Whether a wait is over: for `wait`, for `record`, and for the `--stable-for` of a write.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::model::{
    Checkpointing, Finding, Object, Outcome, Phase, Progress, RestartMarks, RolloutResult,
    StartingState, StateProof, Status, codes, time,
};
use crate::systems::SpecRules;

/// When waiting for a change that may still be under way, this many relapses make a crash loop.
const CRASH_LOOP: u32 = 3;
/// A job can fail over without its operator noticing, so a soak also looks this often.
const SOAK_INTERVAL: Duration = Duration::from_secs(5);
/// A job that does not answer is asked for this long, so that one lost request hides no loss.
const PATIENCE: Duration = Duration::from_secs(5);
/// No watch reports a checkpoint, so a wait for one looks this often.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);

/// The state that is waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Ready,
    Suspended,
    /// Ready, with a checkpoint that has completed since the job last started or failed over.
    Checkpoint,
    /// Ready or suspended, whichever the spec asks for.
    AsSpecified,
}

impl Goal {
    fn is_met(self, status: &Status) -> bool {
        match self {
            Goal::Ready => status.phase.is_healthy(),
            Goal::Suspended => status.phase == Phase::Suspended,
            // A job that has finished will take no more, and needs none.
            Goal::Checkpoint if status.phase == Phase::Finished => true,
            Goal::Checkpoint => {
                status.phase == Phase::Ready && status.checkpointing == Checkpointing::Completed
            }
            Goal::AsSpecified => status.phase.is_healthy() || status.phase == Phase::Suspended,
        }
    }
}

/// A goal, and for how long it must hold.
#[derive(Clone, Copy)]
pub struct WaitCondition<'c> {
    pub goal: Goal,
    pub stable_for: Duration,
    /// For a soak, the spec that was just seen to start well. Any relapse is its failure, and
    /// another spec supersedes it.
    pub started: Option<&'c Value>,
}

/// What the driver does after one look.
#[derive(Debug)]
pub enum WaitStep {
    Done(RolloutResult),
    /// Look again when something changes, or at `Progress::until`.
    Continue(Progress),
    /// Watches lag each other, so a failure that they suggest is decided again on fresh reads.
    ReadAgain,
}

/// A wait under way, with what it remembers of earlier looks.
pub struct Waiting<'w> {
    condition: WaitCondition<'w>,
    rules: &'w dyn SpecRules,
    ready: Option<ReadySince>,
    relapses: u32,
}

/// An unbroken time in which one generation has met the goal.
struct ReadySince {
    time: Timestamp,
    generation: i64,
    marks: RestartMarks,
}

impl ReadySince {
    /// Whether `now` shows no restart. A source that was out of reach until now counts from here
    /// on.
    fn continues(&mut self, now: &RestartMarks) -> bool {
        fn is_same<T: Clone + PartialEq>(known: &mut Option<T>, now: Option<&T>) -> bool {
            now.is_none_or(|now| known.get_or_insert_with(|| now.clone()) == now)
        }
        is_same(&mut self.marks.job, now.job.as_ref())
            && is_same(&mut self.marks.pods, now.pods.as_ref())
            && is_same(&mut self.marks.restores, now.restores.as_ref())
    }

    /// The operator's word alone can miss every restart.
    fn could_see_restarts(&self) -> bool {
        self.marks.pods.is_some() || self.marks.restores.is_some()
    }
}

impl<'w> Waiting<'w> {
    pub fn new(condition: WaitCondition<'w>, rules: &'w dyn SpecRules) -> Self {
        Self {
            condition,
            rules,
            ready: None,
            relapses: 0,
        }
    }

    /// How the wait ends when the resource is gone.
    pub fn deleted(&self) -> RolloutResult {
        match self.condition.started {
            Some(_) => RolloutResult::superseded(),
            None => RolloutResult::new(
                Outcome::Failed,
                [Finding::hard_blocker(codes::OVERWRITTEN, "it was deleted")],
            ),
        }
    }

    /// Takes in one look. `is_fresh` says that no watch had a part in it.
    pub fn step(
        &mut self,
        live: &Object,
        mut status: Status,
        now: Timestamp,
        is_fresh: bool,
    ) -> WaitStep {
        let WaitCondition {
            goal,
            stable_for,
            started,
        } = self.condition;
        if started.is_some_and(|spec| self.rules.program(spec) != self.rules.program(live.spec())) {
            return WaitStep::Done(RolloutResult::superseded());
        }
        let is_loss = |finding: &Finding| finding.code == codes::STATE_LOST && finding.blocks();
        let lacks_state = goal != Goal::Suspended && status.findings.iter().any(is_loss);
        if (status.phase.has_failed() || lacks_state) && !is_fresh {
            return WaitStep::ReadAgain;
        }
        if lacks_state {
            return WaitStep::Done(RolloutResult {
                proof: Some(StateProof::Lost),
                state: status.state,
                ..RolloutResult::new(Outcome::Failed, status.findings)
            });
        }
        let (is_met, generation) = (goal.is_met(&status), live.meta.generation);
        self.ready.take_if(|ready| ready.generation != generation);
        let is_well = is_met || status.is_out_of_sight;
        if self
            .ready
            .take_if(|ready| !is_well || !ready.continues(&status.marks))
            .is_some()
        {
            self.relapses += 1;
        }
        if let Some(result) = self
            .failure(&status)
            .or_else(|| unobservable(goal, &status))
        {
            return WaitStep::Done(result);
        }
        if !is_met {
            return WaitStep::Continue(not_yet(goal, status, now));
        }
        let ready = self.ready.get_or_insert(ReadySince {
            time: now,
            generation,
            marks: status.marks.clone(),
        });
        let end = time::after(ready.time, stable_for);
        if now >= end {
            if ready.marks.restores.is_some() {
                status.unanswered = None;
            }
            if status.unanswered.is_some() && now < time::after(ready.time, PATIENCE) {
                return WaitStep::Continue(Progress {
                    summary: "the job runs; asking where its state came from".to_owned(),
                    until: Some(time::after(now, PATIENCE / 5)),
                    ..Progress::from(status)
                });
            }
            return WaitStep::Done(passed(
                status,
                !stable_for.is_zero() && !ready.could_see_restarts(),
            ));
        }
        WaitStep::Continue(Progress {
            summary: format!(
                "{}; watching that it stays healthy for {}",
                status.summary,
                time::brief(stable_for)
            ),
            until: Some(end.min(time::after(now, SOAK_INTERVAL))),
            ..Progress::from(status)
        })
    }

    fn failure(&self, status: &Status) -> Option<RolloutResult> {
        let is_soak = self.condition.started.is_some();
        let has_failed = status.phase.has_failed() || status.phase == Phase::Deleting;
        let is_looping = self.relapses >= if is_soak { 1 } else { CRASH_LOOP };
        if !has_failed && !is_looping {
            return None;
        }
        let mut findings = status.findings.clone();
        if is_looping || is_soak {
            let span = time::brief(self.condition.stable_for);
            let how = if status.phase.is_healthy() {
                "it restarted"
            } else {
                &status.summary
            };
            let message = format!("it started, but did not stay healthy for {span}: {how}");
            findings.insert(0, Finding::hard_blocker(codes::UNSTABLE, message));
        }
        let outcome = if status.phase == Phase::RolledBack {
            Outcome::RolledBack
        } else {
            Outcome::Failed
        };
        Some(RolloutResult::new(outcome, findings))
    }
}

/// Whether a rollout's result calls for `--stable-for`. A savepoint, or a job that stays suspended,
/// has nothing to soak.
pub fn needs_soak(result: &RolloutResult, stable_for: Duration) -> bool {
    result.outcome == Outcome::Succeeded && result.tried_spec && !stable_for.is_zero()
}

/// `was_blind` says that `--stable-for` had no way to see a restart.
fn passed(status: Status, was_blind: bool) -> RolloutResult {
    let mut findings = status.findings;
    let worth_saying = [
        codes::NOT_READABLE,
        codes::NO_PROOF,
        codes::STATE_GIVEN_UP,
        codes::STATE_LOST,
    ];
    findings.retain(|finding| worth_saying.contains(&finding.code));
    if let Some(why) = &status.unanswered {
        let message = format!("whether the job has its state is not known: {why}");
        findings.push(Finding::warning(codes::NO_PROOF, message));
    }
    if status.phase == Phase::Ready && was_blind {
        let message = "no restart could have been seen, so --stable-for proved nothing: it needs \
                       to list pods, or for a Flink job to get services/proxy";
        findings.push(Finding::warning(codes::NOT_OBSERVED, message));
    }
    RolloutResult {
        tried_spec: status.phase.is_healthy(),
        state: status.state,
        proof: (status.state == Some(StartingState::Carried)).then_some(StateProof::Restored),
        ..RolloutResult::new(Outcome::Succeeded, findings)
    }
}

/// Ends a wait for a checkpoint that could never end otherwise than in a timeout.
fn unobservable(goal: Goal, status: &Status) -> Option<RolloutResult> {
    if goal != Goal::Checkpoint || status.phase != Phase::Ready {
        return None;
    }
    match &status.checkpointing {
        Checkpointing::Never => {
            let finding = Finding::hard_blocker(codes::UNSUPPORTED, "it takes no checkpoints");
            Some(RolloutResult::new(Outcome::Refused, [finding]))
        }
        Checkpointing::Forbidden(why) => {
            let finding = Finding::warning(
                codes::NOT_OBSERVED,
                format!("its checkpoints cannot be seen: {why}"),
            );
            Some(RolloutResult::new(Outcome::NotAttempted, [finding]))
        }
        Checkpointing::NotYet | Checkpointing::Completed => None,
    }
}

fn not_yet(goal: Goal, status: Status, now: Timestamp) -> Progress {
    let is_at_rest = Goal::AsSpecified.is_met(&status);
    let lacks_checkpoint = goal == Goal::Checkpoint && status.phase == Phase::Ready;
    let mut progress = Progress::from(status);
    if goal == Goal::Checkpoint {
        progress.until = Some(time::after(now, CHECKPOINT_INTERVAL));
    }
    if lacks_checkpoint {
        progress.summary.push_str("; waiting for a checkpoint");
    } else if is_at_rest {
        progress
            .summary
            .push_str("; waiting for somebody to change the spec");
        let message = "it would never get where --for says, since its spec does not ask for that";
        progress
            .findings
            .push(Finding::warning(codes::WRONG_GOAL, message));
    }
    progress
}

#[cfg(test)]
mod tests;
