//! Records a write, sends it, and sorts out what the server's reply means.

use super::submission::{Attempt, Submission};
use crate::cluster::ApiError;
use crate::model::{Failure, Outcome, Step, TakenStep, Target};
use crate::planning::admission;
use crate::planning::attempt::{LastWrite, SentWrite};
use crate::planning::ledger::Entry;
use crate::planning::proposal::Proposal;
use crate::planning::request::SpecChange;

impl Submission<'_> {
    pub async fn send(&mut self, step: &Step, proposal: &Proposal) -> Result<Attempt, Failure> {
        let (driver, target) = (self.driver, self.intent.target);
        let mut entry = None;
        if let Some(store) = self.intent.options.store {
            entry = self
                .deadline
                .limit(driver.open_record(&self.intent, proposal, store))
                .await
                .transpose()?
                .flatten();
            if entry.is_none() {
                return Ok(Attempt::Again(
                    "its record could not be stored; --no-record goes without".to_owned(),
                ));
            }
        }
        let reply = self
            .deadline
            .limit(driver.api()?.act(&step.action, false))
            .await;
        let mut operation = proposal.operation(&self.intent, driver.cluster.now());
        match reply.unwrap_or_else(|| Err(ApiError::Unavailable("no answer".to_owned()))) {
            Ok(Some(stored)) if Target::of(&stored) == *target => {
                operation.generation = stored.meta.generation
            }
            Ok(_) => {}
            // What a request creates is named after it, so this is the same write, landed before.
            Err(ApiError::AlreadyExists) if step.action.object() != target => {}
            Err(error @ (ApiError::Stale | ApiError::AlreadyExists | ApiError::NotFound)) => {
                // After a lost reply it may be our own write that made this one stale, so its
                // record must stay open.
                if let (LastWrite::NotSent, Some(entry)) = (&self.last_write, entry) {
                    self.last_write = LastWrite::Conflict(Box::new(entry));
                }
                return Ok(Attempt::Again(error.to_string()));
            }
            Err(ApiError::NotTaken(reason)) => return Ok(Attempt::Again(reason)),
            Err(ApiError::Unavailable(reason)) => {
                let changes_spec = proposal.plan.spec.is_some() && !operation.recreates;
                let sent = SentWrite {
                    step: step.clone(),
                    operation,
                    changes_spec,
                    is_recorded: entry.is_some(),
                };
                self.last_write = LastWrite::ReplyLost(Box::new(sent));
                return Ok(Attempt::Again(reason));
            }
            Err(error) => return self.refused(error, step, entry).await,
        }
        self.tracker.log(&step.description);
        self.change = Some(SpecChange {
            before: proposal.live.spec().clone(),
            after: operation.spec.clone(),
        });
        operation
            .taken
            .push(TakenStep::new(step, driver.cluster.now()));
        if let Some(entry) = &mut entry {
            entry.mark_applied(operation.generation);
        }
        self.conclude(proposal, operation, entry).await?;
        Ok(Attempt::Ended)
    }

    /// The server said no for certain.
    async fn refused(
        &mut self,
        error: ApiError,
        step: &Step,
        entry: Option<Entry>,
    ) -> Result<Attempt, Failure> {
        if let Some(entry) = entry {
            self.result.findings.extend(
                self.driver
                    .close_unapplied(self.intent.target, entry, Outcome::Refused)
                    .await,
            );
        }
        self.result.findings.push(match error {
            ApiError::Rejected(reason) => admission::rejected(&reason),
            ApiError::UnknownFields(fields) => {
                admission::unknown_fields(self.intent.request, &fields)
            }
            other => return Err(other.into_failure(&step.description)),
        });
        self.result.outcome = Outcome::Refused;
        Ok(Attempt::Ended)
    }
}
