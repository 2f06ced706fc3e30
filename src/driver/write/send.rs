//! Records a write, sends it, and sorts out what the server's reply means.

use super::submission::{Attempt, Submission};
use crate::cluster::ApiError;
use crate::model::{Failure, Finding, Object, Outcome, Step, TakenStep, Target};
use crate::planning::attempt::{LastWrite, SentWrite};
use crate::planning::ledger::Entry;
use crate::planning::proposal::Proposal;
use crate::planning::request::SpecChange;
use crate::planning::{admission, guards, stored};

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
            Ok(Some(stored)) => {
                if !self.read_back(step, proposal, &stored) {
                    return Ok(self.not_stored(step, proposal, &stored, entry).await);
                }
                if Target::of(&stored) == *target {
                    operation.generation = stored.meta.generation;
                    if proposal.plan.spec.is_some() && !operation.recreates {
                        operation.spec = stored.spec().clone();
                        self.result.version = proposal.system.version(stored.spec());
                        entry
                            .iter_mut()
                            .for_each(|entry| entry.set_spec(stored.spec(), proposal.system));
                    }
                }
            }
            Ok(None) => {}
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

    /// Reports how `stored` departs from what was sent, and returns whether the write counts as made.
    fn read_back(&mut self, step: &Step, proposal: &Proposal, stored: &Object) -> bool {
        let before = (Target::of(stored) == *self.intent.target).then_some(&proposal.live);
        let mut findings = stored::of_write(&step.action, before, stored);
        guards::accept(&mut findings, self.intent.options);
        let is_made = !findings.iter().any(Finding::blocks);
        findings.retain(|finding| !self.result.findings.contains(finding));
        self.result.findings.extend(findings);
        is_made
    }

    /// The server said yes, and stored something else. The record says that the write was not made,
    /// so whatever did change shows in history as a change of its own.
    async fn not_stored(
        &mut self,
        step: &Step,
        proposal: &Proposal,
        stored: &Object,
        entry: Option<Entry>,
    ) -> Attempt {
        let live = &proposal.live;
        self.result.changed =
            stored.spec() != live.spec() || stored.meta.annotations != live.meta.annotations;
        self.result.version = proposal.system.version(stored.spec());
        self.result.outcome = if self.result.changed {
            self.result.steps.push(step.description.clone());
            Outcome::Failed
        } else {
            Outcome::Refused
        };
        if let Some(entry) = entry {
            let unsaved = self
                .driver
                .close_unapplied(self.intent.target, entry, Outcome::Refused)
                .await;
            self.result.findings.extend(unsaved);
        }
        Attempt::Ended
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
