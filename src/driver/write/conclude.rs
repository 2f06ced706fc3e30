//! The second half of a write: follow it, see that it holds, and record how it ended.

use super::submission::Submission;
use crate::model::{Failure, Operation, Outcome, RolloutResult};
use crate::planning::follow::Following;
use crate::planning::ledger::{self, Entry};
use crate::planning::outcome;
use crate::planning::proposal::Proposal;
use crate::planning::request::Intent;
use crate::planning::wait::{Goal, needs_soak};

impl Submission<'_> {
    /// Follows the operation, and keeps its record up with it.
    pub async fn conclude(
        &mut self,
        proposal: &Proposal,
        operation: Operation,
        mut entry: Option<Entry>,
    ) -> Result<(), Failure> {
        let (
            driver,
            Intent {
                target,
                request,
                options,
                ..
            },
        ) = (self.driver, self.intent);
        // The record of a recreation must learn the new resource's UID, or history would begin
        // anew.
        let has_sent_all =
            !operation.taken.is_empty() && proposal.plan.later.is_empty() && !operation.recreates;
        let before = self.change.as_ref().map(|change| change.before.clone());
        let mut following = Following {
            system: proposal.system,
            operation,
            before,
            live: None,
        };
        self.result.revision = entry
            .as_ref()
            .map(|entry| entry.record.revision)
            .or(self.result.revision);
        let rollout = if has_sent_all && !options.wait {
            Ok(RolloutResult::new(Outcome::Submitted, []))
        } else {
            let save_as_applied = async {
                let entry = entry.as_ref()?;
                let mut intended = entry.record.clone();
                intended
                    .write
                    .iter_mut()
                    .for_each(|write| write.applied = false);
                driver.save_record(target, entry, Some(&intended)).await
            };
            tokio::join!(self.follow_and_soak(&mut following), save_as_applied).0
        };
        // The steps that were taken are reported even if following them ended in an error.
        self.result.changed |= !following.operation.taken.is_empty();
        self.result.steps.extend(
            following
                .operation
                .taken
                .into_iter()
                .map(|step| step.description),
        );
        if self.result.changed {
            self.result.outcome = Outcome::Submitted;
        }
        let rollout = rollout?;

        if let Some(entry) = &mut entry
            && ledger::closes_record(rollout.outcome, request)
        {
            entry.close(&rollout, following.live.as_ref());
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
                driver.prune(target, options.history_max).await;
            }
        }
        outcome::report(&mut self.result, rollout);
        if entry.is_none() {
            outcome::count_as_unchanged(&mut self.result);
        }
        Ok(())
    }

    async fn follow_and_soak(
        &mut self,
        following: &mut Following,
    ) -> Result<RolloutResult, Failure> {
        let (
            driver,
            Intent {
                target, options, ..
            },
        ) = (self.driver, self.intent);
        let mut evidence = Vec::new();
        let rollout = self.follow(following, &mut evidence).await?;
        let mut rollout = following.name_overwriter(rollout, &driver.field_manager);
        rollout.findings.extend(evidence);
        if options.wait && needs_soak(&rollout, options.stable_for) {
            let spec = &following.operation.spec;
            let (soaked, live) = driver
                .soak(
                    target,
                    spec,
                    Goal::Ready,
                    options.stable_for,
                    self.deadline,
                    &mut self.tracker,
                )
                .await?;
            following.live = live;
            let soaked = following.name_overwriter(soaked, &driver.field_manager);
            rollout.outcome = soaked.outcome;
            rollout.findings.extend(soaked.findings);
        }
        Ok(rollout)
    }
}
