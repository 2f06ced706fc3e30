//! Carries out one write, planning it again after each conflict or lost reply.

use super::submission::{Attempt, Submission};
use crate::driver::facts::deadline::{MOST_ATTEMPTS, back_off};
use crate::driver::facts::observer::Observer;
use crate::history::Record;
use crate::model::{
    Facts, Failure, FailureReason, Finding, Operation, Outcome, Progress, ResultItem,
    RolloutResult, TakenStep, codes,
};
use crate::planning::attempt::{self, ApprovedPlan, LastWrite, NextAction};
use crate::planning::ledger::Entry;
use crate::planning::outcome;
use crate::planning::proposal::Proposal;
use crate::planning::request::Intent;

impl Submission<'_> {
    /// `ready` is the approved proposal, if no time has passed since it was made.
    pub async fn submit(
        &mut self,
        approved: Option<&ApprovedPlan>,
        mut ready: Option<Proposal>,
    ) -> Result<(), Failure> {
        // Nobody is asked a second time, so a new plan need not be tried on the server first.
        let intent = Intent {
            interactive: false,
            ..self.intent
        };
        let mut observer = Observer::new(self.driver, Facts::default());
        let mut attempts = 0;
        loop {
            let proposed = match ready.take() {
                Some(proposal) => Ok(Some(proposal)),
                None => {
                    self.driver
                        .propose(&intent, &mut observer, self.deadline)
                        .await
                }
            };
            let why = match proposed {
                Ok(Some(proposal)) => match self.attempt(&proposal, approved).await? {
                    Attempt::Ended => return Ok(()),
                    Attempt::Deferred => {
                        observer.changed(None, self.deadline).await?;
                        continue;
                    }
                    Attempt::Again(why) => why,
                },
                Ok(None) => "no answer from the API server".to_owned(),
                Err(failure) if failure.reason == FailureReason::Connection => failure.message,
                Err(failure) => return Err(failure),
            };
            if attempts + 1 == MOST_ATTEMPTS || self.deadline.has_passed() {
                return Err(self.cannot_write(&why));
            }
            back_off(attempts).await;
            attempts += 1;
            observer = Observer::new(self.driver, Facts::default());
        }
    }

    fn cannot_write(&self, why: &str) -> Failure {
        let effect = match self.last_write {
            LastWrite::ReplyLost(_) => "it may have landed, and the same command will find out",
            LastWrite::NotSent | LastWrite::Conflict(_) => "nothing was changed",
        };
        Failure::new(
            FailureReason::Connection,
            format!("cannot make the write ({why}); {effect}"),
        )
    }

    async fn attempt(
        &mut self,
        proposal: &Proposal,
        approved: Option<&ApprovedPlan>,
    ) -> Result<Attempt, Failure> {
        let (driver, options) = (self.driver, self.intent.options);
        let action = attempt::next_action(&self.last_write, proposal, approved);
        // These three are about an earlier plan, or about none yet, so the result stays as it is.
        if !matches!(
            action,
            NextAction::FollowLanded(_) | NextAction::ReportOverwritten | NextAction::WaitFor(_)
        ) {
            self.adopt(proposal).await;
        }
        match action {
            NextAction::Send(step) => return self.send(step, proposal).await,
            NextAction::WaitFor(reason) => {
                let progress = Progress::new(reason);
                self.tracker.update(&progress);
                if !self.deadline.has_passed() {
                    return Ok(Attempt::Deferred);
                }
                outcome::report(&mut self.result, RolloutResult::timed_out(progress));
            }
            NextAction::FollowLanded(sent) => {
                let taken = vec![TakenStep::new(&sent.step, driver.cluster.now())];
                let operation = Operation {
                    generation: proposal.live.meta.generation,
                    taken,
                    ..sent.operation
                };
                self.conclude(proposal, operation, None).await?;
            }
            NextAction::ReportOverwritten => {
                let message = "the reply to the write was lost, and somebody has changed the spec \
                               since: whether the write came first is not known";
                let finding = Finding::hard_blocker(codes::OVERWRITTEN, message);
                outcome::report(
                    &mut self.result,
                    RolloutResult::new(Outcome::Superseded, [finding]),
                );
            }
            NextAction::ReportBlocked if self.result.met_error() => {
                self.result.outcome = Outcome::NotAttempted
            }
            NextAction::ReportBlocked => self.result.outcome = Outcome::Refused,
            NextAction::ReportPlanChanged => {
                let message = "the resource changed after the plan was made, and the plan is no \
                               longer the same";
                self.result.outcome = Outcome::Refused;
                self.result.findings.push(
                    Finding::hard_blocker(codes::PLAN_CHANGED, message).next(options.again.clone()),
                );
            }
            NextAction::ReportNothingToDo => self.result.outcome = Outcome::Unchanged,
            NextAction::FollowLiveSpec => self.follow_live_spec(proposal).await?,
            NextAction::CarryOn(record) => self.carry_on(record, proposal).await?,
            NextAction::Repeat(record) => {
                self.change = proposal.change_of(record);
                outcome::repeat(&mut self.result, record);
                // The run that it repeats may have been killed before it came to this.
                if proposal.history.stored.len() > options.history_max {
                    driver.prune(self.intent.target, options.history_max).await;
                }
            }
            NextAction::AwaitHealth => self.await_health(proposal).await?,
        }
        Ok(Attempt::Ended)
    }

    /// Begins the result anew from this proposal, and settles what the last write left open.
    async fn adopt(&mut self, proposal: &Proposal) {
        let mut result = ResultItem {
            outcome: Outcome::NotAttempted,
            steps: Vec::new(),
            ..proposal.preview()
        };
        if result.changes.is_empty() {
            result.changes = std::mem::take(&mut self.result.changes);
        }
        match std::mem::take(&mut self.last_write) {
            // The plan no longer needs the write whose reply was lost, so that has landed.
            LastWrite::ReplyLost(sent) if !proposal.writes() => {
                result.changed = true;
                result.steps.push(sent.step.description);
            }
            LastWrite::ReplyLost(sent) => self.last_write = LastWrite::ReplyLost(sent),
            LastWrite::Conflict(entry) if attempt::is_abandoned(&entry, &self.intent, proposal) => {
                self.driver
                    .close_unapplied(self.intent.target, *entry, Outcome::NotAttempted)
                    .await;
            }
            LastWrite::Conflict(_) | LastWrite::NotSent => {}
        }
        self.result = result;
    }

    async fn follow_live_spec(&mut self, proposal: &Proposal) -> Result<(), Failure> {
        // An upgrade that succeeded is over: what ails the job today is no reason to undo it.
        if let Some((record, write)) = proposal.standing(self.intent.request)
            && write.outcome != Some(Outcome::Succeeded)
        {
            self.change = proposal.change_of(record);
        }
        self.result.revision = proposal.history.current_number();
        self.conclude(
            proposal,
            proposal.operation(&self.intent, self.driver.cluster.now()),
            None,
        )
        .await?;
        outcome::recall_proof(&mut self.result, proposal, self.intent.options);
        Ok(())
    }

    async fn carry_on(&mut self, record: &Record, proposal: &Proposal) -> Result<(), Failure> {
        self.change = proposal.change_of(record);
        let Some(operation) = record.operation(self.intent.target, self.driver.cluster.now())
        else {
            return Ok(());
        };
        let mut entry = Entry::of(record, &proposal.history);
        entry.mark_applied(operation.generation);
        self.conclude(proposal, operation, Some(entry)).await
    }

    async fn await_health(&mut self, proposal: &Proposal) -> Result<(), Failure> {
        let Intent {
            target, options, ..
        } = self.intent;
        self.result.revision = proposal.history.current_number();
        let rollout = if options.wait {
            self.driver
                .wait_as_specified(target, options.stable_for, self.deadline, &mut self.tracker)
                .await?
                .0
        } else {
            RolloutResult::new(Outcome::Submitted, [])
        };
        outcome::report(&mut self.result, rollout);
        outcome::count_as_unchanged(&mut self.result);
        outcome::recall_proof(&mut self.result, proposal, options);
        Ok(())
    }
}
