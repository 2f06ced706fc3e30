//! The second half of a write: follow it, see that it holds, and record how it ended.

use super::Wish;
use super::execute::Run;
use super::follow::Following;
use super::gate::{Gate, Goal};
use super::ledger::Entry;
use super::propose::Proposal;
use crate::model::{Ending, Failure, Operation, Outcome};

impl Run<'_> {
    /// Follows the operation, and keeps its record up with it.
    pub(super) async fn see_through(
        &mut self,
        proposal: &Proposal,
        operation: Operation,
        mut entry: Option<Entry>,
    ) -> Result<(), Failure> {
        let (driver, target, options) = (self.driver, self.intent.target, self.intent.options);
        let before = self.change.as_ref().map(|(_, before)| before.clone());
        // The record of a recreation must learn the new resource's UID, or history would begin anew.
        let all_sent = !options.wait
            && !operation.taken.is_empty()
            && proposal.plan.later.is_empty()
            && !operation.recreates;
        let mut following = Following {
            system: proposal.system,
            operation,
            deadline: self.deadline,
            wait: options.wait,
            before: before.as_ref(),
            live: None,
            evidence: Vec::new(),
        };
        self.result.revision = entry
            .as_ref()
            .map(|entry| entry.record.revision)
            .or(self.result.revision);
        let ending = if all_sent {
            Ok(Ending::new(Outcome::Submitted, []))
        } else {
            let mark_applied = async {
                let entry = entry.as_ref()?;
                let mut intended = entry.record.clone();
                intended
                    .write
                    .iter_mut()
                    .for_each(|write| write.applied = false);
                driver.save_record(target, entry, Some(&intended)).await
            };
            tokio::join!(self.follow_and_soak(&mut following), mark_applied).0
        };
        self.result.changed |= !following.operation.taken.is_empty();
        self.result.steps.extend(
            following
                .operation
                .taken
                .iter()
                .map(|step| step.description.clone()),
        );
        if self.result.changed {
            self.result.outcome = Outcome::Submitted;
        }
        let ending = ending?;

        // After a timeout the record stays open, so that the same command follows on; unless we now go back on it.
        let undoing =
            matches!(self.intent.wish, Wish::Upgrade(changes) if changes.rollback_on_failure);
        if let Some(entry) = entry
            .as_mut()
            .filter(|_| ending.outcome != Outcome::TimedOut || undoing)
        {
            entry.close(&ending, following.live.as_ref());
            self.result
                .findings
                .extend(driver.save_record(target, entry, None).await);
            if proposal
                .history
                .timeline
                .len()
                .max(proposal.history.stored.len())
                >= options.history_max
            {
                driver
                    .prune(target, proposal.system, options.history_max)
                    .await;
            }
        }
        self.report(ending);
        if entry.is_none() {
            self.count_as_unchanged();
        }
        Ok(())
    }

    async fn follow_and_soak(&mut self, following: &mut Following<'_>) -> Result<Ending, Failure> {
        let mut ending = self.driver.follow(following, &mut self.tracker).await?;
        ending.findings.append(&mut following.evidence);
        let stable_for = self.intent.options.stable_for;
        let started = ending.outcome == Outcome::Succeeded && ending.tried_spec;
        if started && following.wait && !stable_for.is_zero() {
            let deadline = self.deadline.later_by(stable_for);
            let gate = Gate {
                goal: Goal::Ready,
                stable_for,
                deadline,
                started: Some(&following.operation.spec),
            };
            let (soaked, live) = self
                .driver
                .pass_gate(self.intent.target, gate, &mut self.tracker)
                .await?;
            following.live = live;
            let soaked = self.driver.name_overwriter(soaked, following);
            ending.outcome = soaked.outcome;
            ending.findings.extend(soaked.findings);
        }
        Ok(ending)
    }
}
