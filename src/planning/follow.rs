//! Judges a write under way: by what holds for every system first, and then by its own.

use serde_json::Value;

use super::resource::read_target;
use crate::model::{
    Facts, Failure, FailureReason, Finding, Next, Object, Operation, Outcome, Progress,
    RolloutResult, Suggestion, UnreadableNotes, codes,
};
use crate::systems::System;

/// A write that is being followed.
pub struct Following {
    pub system: &'static dyn System,
    pub operation: Operation,
    /// The spec before our write, to tell a revert from another change.
    pub before: Option<Value>,
    /// The resource as last seen.
    pub live: Option<Object>,
}

impl Following {
    /// What to do next, and the resource that this rests on.
    pub fn judge(&self, facts: &Facts) -> Result<(Next, Option<Object>), Failure> {
        let target = &self.operation.target;
        match read_target(target, facts) {
            Ok(Some(live)) => match self.judge_live(live, facts) {
                Ok(next) => Ok((next, Some(live.clone()))),
                Err(error) => {
                    let message = format!("cannot follow the write to {target}: {error}");
                    Err(Failure::new(FailureReason::Other, message)
                        .next(Suggestion::plugin("status", target)))
                }
            },
            Ok(None) => Ok((self.system.follow_absent(&self.operation, facts), None)),
            Err(failure) if failure.reason == FailureReason::Forbidden => Err(failure),
            Err(failure) => Ok((
                Next::Wait(Progress::new(failure.message)),
                self.live.clone(),
            )),
        }
    }

    fn judge_live(&self, live: &Object, facts: &Facts) -> Result<Next, UnreadableNotes> {
        let operation = &self.operation;
        if operation.recreates {
            return self.system.follow(operation, live, facts);
        }
        if live.meta.uid != operation.uid || live.is_deleting() {
            return Ok(Next::Done(RolloutResult::superseded()));
        }
        if live.meta.generation < operation.generation {
            return Ok(Next::Wait(Progress::new("waiting to read our own write")));
        }
        let next = self.system.follow(operation, live, facts)?;
        let looks_well = matches!(
            next,
            Next::Wait(Progress {
                critical: false,
                ..
            }) | Next::Done(RolloutResult {
                outcome: Outcome::Succeeded | Outcome::Submitted,
                ..
            })
        );
        // A system cannot tell a field that came back from a default that its operator filled in.
        if looks_well && live.meta.generation > operation.generation && self.is_undone_in(live) {
            return Ok(Next::Done(RolloutResult::superseded()));
        }
        Ok(next)
    }

    /// Whether what our write changed is again as it was before.
    fn is_undone_in(&self, live: &Object) -> bool {
        let Some(before) = &self.before else {
            return false;
        };
        let before = self.system.canonical(before);
        before == self.system.canonical(live.spec())
            && before != self.system.canonical(&self.operation.spec)
    }

    /// Adds to a superseded result what happened, and who did it. `us` is our own field manager.
    pub fn name_overwriter(&self, mut result: RolloutResult, us: &str) -> RolloutResult {
        if result.outcome != Outcome::Superseded {
            return result;
        }
        let (code, message) = match &self.live {
            None => (codes::OVERWRITTEN, "it was deleted".to_owned()),
            Some(live) if live.is_deleting() => {
                (codes::OVERWRITTEN, "it is being deleted".to_owned())
            }
            Some(live) if live.meta.uid != self.operation.uid && !self.operation.recreates => (
                codes::OVERWRITTEN,
                "it was deleted and created again".to_owned(),
            ),
            Some(live) => {
                let writer = live
                    .spec_writers()
                    .into_iter()
                    .rfind(|writer| writer.manager != us);
                let who = writer.map_or("somebody else", |writer| writer.manager);
                if self.before.as_ref() == Some(live.spec()) || self.is_undone_in(live) {
                    (
                        codes::REVERTED,
                        format!("reverted by {who}: the spec is again what it was before"),
                    )
                } else {
                    (
                        codes::OVERWRITTEN,
                        format!("overwritten by {who}: the spec is no longer the one written"),
                    )
                }
            }
        };
        result
            .findings
            .insert(0, Finding::hard_blocker(code, message));
        result
    }
}

/// Watches lag each other, so a step or a failure that they suggest is decided again on fresh
/// reads. A loss of state is the job's own word, which no watch delays.
pub fn needs_fresh_reads(next: &Next) -> bool {
    matches!(
        next,
        Next::Step(_)
            | Next::Done(RolloutResult {
                outcome: Outcome::Failed,
                proof: None,
                ..
            })
    )
}

#[cfg(test)]
mod tests;
