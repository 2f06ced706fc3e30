//! Follows a write to its end, taking the further steps that its system asks for.

use std::time::Duration;

use serde_json::Value;

use super::Driver;
use super::gather::read_target;
use super::observer::{Deadline, Observer};
use crate::cluster::ApiError;
use crate::model::{
    Ending, Facts, Failure, FailureReason, Finding, Next, Object, Operation, Outcome, Progress,
    TakenStep, codes,
};
use crate::output::Tracker;
use crate::systems::System;

/// How long past its timeout an operation may go on to put back what it took down.
const GRACE: Duration = Duration::from_secs(90);
pub(super) const MOST_ATTEMPTS: u32 = 8;

pub struct Following<'f> {
    pub system: &'static dyn System,
    pub operation: Operation,
    pub deadline: Deadline,
    /// False to leave as soon as nothing more is ours to do.
    pub wait: bool,
    /// The spec before our write, to tell a revert from another change.
    pub before: Option<&'f Value>,
    /// The resource as last seen.
    pub live: Option<Object>,
    /// That of the steps so far.
    pub evidence: Vec<Finding>,
}

impl Following<'_> {
    /// What our write changed is again as it was before.
    fn is_undone_in(&self, live: &Object) -> bool {
        let canonical = |spec| self.system.canonical(spec);
        let before = self.before.map(canonical);
        before.is_some_and(|before| {
            before == canonical(live.spec()) && before != canonical(&self.operation.spec)
        })
    }
}

/// Waits a little longer before each further attempt.
pub(super) async fn back_off(attempt: u32) {
    tokio::time::sleep(Duration::from_millis(20 << attempt.min(6))).await;
}

pub(super) fn timed_out(last: Progress) -> Ending {
    let down = if last.critical {
        "; THIS LEAVES IT DOWN, so run the same command again"
    } else {
        "; it may still finish"
    };
    let finding = Finding::refusal(
        codes::TIMED_OUT,
        format!("timed out, last seen: {}{down}", last.summary),
    );
    Ending::new(
        Outcome::TimedOut,
        std::iter::once(finding).chain(last.findings),
    )
}

fn judge(following: &Following, facts: &Facts) -> Result<(Next, Option<Object>), Failure> {
    let Following {
        system, operation, ..
    } = following;
    let live = match read_target(&operation.target, facts) {
        Ok(Some(live)) => live,
        Ok(None) => return Ok((system.follow_absent(operation, facts), None)),
        Err(failure) if failure.reason == FailureReason::Forbidden => return Err(failure),
        Err(failure) => {
            return Ok((
                Next::Wait(Progress::new(failure.message)),
                following.live.clone(),
            ));
        }
    };
    let next = match () {
        () if operation.recreates => system.follow(operation, live, facts),
        () if live.meta.uid != operation.uid || live.is_deleting() => {
            Next::Done(Ending::superseded())
        }
        () if live.meta.generation < operation.generation => {
            Next::Wait(Progress::new("waiting to read our own write"))
        }
        () => match system.follow(operation, live, facts) {
            // A system cannot tell a field that came back from a default that its operator filled in.
            Next::Wait(Progress {
                critical: false, ..
            })
            | Next::Done(Ending {
                outcome: Outcome::Succeeded | Outcome::Submitted,
                ..
            }) if live.meta.generation > operation.generation && following.is_undone_in(live) => {
                Next::Done(Ending::superseded())
            }
            next => next,
        },
    };
    Ok((next, Some(live.clone())))
}

impl Driver<'_> {
    pub(super) async fn follow(
        &self,
        following: &mut Following<'_>,
        tracker: &mut Tracker<'_>,
    ) -> Result<Ending, Failure> {
        let mut observer = Observer::new(self);
        observer.expect_readable(following.operation.target.selection());
        let mut last = Progress::new("no answer from the API server");
        let (mut fresh, mut failures) = (true, 0);
        let mut unheard: Option<TakenStep> = None;
        loop {
            let limit = |critical| {
                if critical {
                    following.deadline.later_by(GRACE)
                } else {
                    following.deadline
                }
            };
            let Some(judged) = limit(last.critical)
                .limit(observer.look(|facts| judge(following, facts)))
                .await
            else {
                return Ok(timed_out(last));
            };
            let (next, live) = judged?;
            // While the server is out of reach, nothing says that the danger has passed.
            let was_critical = last.critical && live == following.live;
            let (deadline, grace) = (limit(false), limit(true));
            following.live = live;
            // A step whose reply was lost has landed, unless it is asked for again.
            let has_landed = |lost: &TakenStep| !matches!(&next, Next::Step(step) if step.description == lost.description);
            if let Some(landed) = unheard.take().filter(has_landed) {
                tracker.log(&landed.description);
                following.operation.taken.push(landed);
            }
            match next {
                // Watches lag each other, so what they suggest is decided again on fresh reads.
                Next::Step(_)
                | Next::Done(Ending {
                    outcome: Outcome::Failed,
                    proof: None,
                    ..
                }) if !fresh => {}
                Next::Done(ending) => return Ok(self.name_overwriter(ending, following)),
                Next::Step(_) if grace.has_passed() => return Ok(timed_out(last)),
                Next::Step(step) => match grace.limit(self.api()?.act(&step.action, false)).await {
                    None => return Ok(timed_out(last)),
                    Some(Ok(_)) => {
                        tracker.log(&step.description);
                        following.evidence.extend(step.evidence);
                        following.operation.taken.push(TakenStep {
                            description: step.description,
                            at: self.cluster.now(),
                        });
                        failures = 0;
                    }
                    Some(Err(error)) => {
                        failures += 1;
                        let hopeless =
                            matches!(error, ApiError::Forbidden(_) | ApiError::Unauthorized);
                        if hopeless || (failures >= MOST_ATTEMPTS && !last.critical) {
                            return Err(error.into_failure(&step.description).next(
                                crate::model::Suggestion::plugin(
                                    "status",
                                    &following.operation.target,
                                ),
                            ));
                        }
                        last.summary = format!("cannot {}: {error}", step.description);
                        let lost = TakenStep {
                            description: step.description,
                            at: self.cluster.now(),
                        };
                        unheard = matches!(error, ApiError::Unavailable(_)).then_some(lost);
                        back_off(failures).await;
                    }
                },
                Next::Wait(progress) if !following.wait && !progress.critical => {
                    return Ok(Ending::new(Outcome::Submitted, []));
                }
                Next::Wait(progress) => {
                    last = Progress {
                        critical: progress.critical || was_critical,
                        ..progress
                    };
                    tracker.update(&last);
                    let deadline = if last.critical { grace } else { deadline };
                    if deadline.has_passed() {
                        return Ok(timed_out(last));
                    }
                    observer.changed(last.until, deadline).await?;
                    fresh = false;
                    continue;
                }
            }
            observer.refresh();
            fresh = true;
        }
    }

    /// Adds to a superseded ending what happened, and who did it.
    pub(super) fn name_overwriter(&self, mut ending: Ending, following: &Following) -> Ending {
        if ending.outcome != Outcome::Superseded {
            return ending;
        }
        let finding = match &following.live {
            None => Finding::refusal(codes::OVERWRITTEN, "it was deleted"),
            Some(live) if live.is_deleting() => {
                Finding::refusal(codes::OVERWRITTEN, "it is being deleted")
            }
            Some(live)
                if live.meta.uid != following.operation.uid && !following.operation.recreates =>
            {
                Finding::refusal(codes::OVERWRITTEN, "it was deleted and created again")
            }
            Some(live) => {
                let writer = live
                    .spec_writers()
                    .into_iter()
                    .rfind(|writer| writer.manager != self.field_manager);
                let who = writer.map_or("somebody else", |writer| writer.manager);
                if following.before == Some(live.spec()) || following.is_undone_in(live) {
                    Finding::refusal(
                        codes::REVERTED,
                        format!("reverted by {who}: the spec is again what it was before"),
                    )
                } else {
                    Finding::refusal(
                        codes::OVERWRITTEN,
                        format!("overwritten by {who}: the spec is no longer the one written"),
                    )
                }
            }
        };
        ending.findings.insert(0, finding);
        ending
    }
}
