//! One target's write: record the intent and apply it, deciding again after each rejection or lost reply.

use serde_json::Value;

use super::follow::{MOST_ATTEMPTS, back_off, timed_out};
use super::ledger::Entry;
use super::observer::{Deadline, Observer};
use super::propose::{Course, Intent, Proposal, propose};
use super::rerun::waiting_record;
use super::{Driver, Wish, guards};
use crate::cluster::ApiError;
use crate::history::Record;
use crate::model::{
    Ending, Failure, FailureReason, Finding, Operation, Outcome, Progress, ResultItem, StateProof,
    TakenStep, Target, codes,
};
use crate::output::Tracker;

/// One run of one target's write.
pub(super) struct Run<'r> {
    pub driver: &'r Driver<'r>,
    pub intent: Intent<'r>,
    pub deadline: Deadline,
    pub tracker: Tracker<'r>,
    pub result: ResultItem,
    /// The spec that our write asked for, and the one before it.
    pub change: Option<(Value, Value)>,
    /// A write whose reply was lost.
    unheard: Option<String>,
    /// The UID and generation that it was to replace, if it was a change of the spec.
    unheard_base: Option<(String, i64)>,
    /// That write, where no record will tell whether it landed.
    unrecorded: Option<Operation>,
    /// The record of a write that the server turned down as stale.
    overtaken: Option<Entry>,
}

enum Attempt {
    Ended,
    /// Read and decide again, for this reason.
    Again(String),
}

/// What the user said yes to.
struct Terms {
    uid: String,
    /// What the diff was against, in canonical form.
    before: Value,
    spec: Value,
    effect: String,
    writes: bool,
    /// The plan could only say where it leads, not how.
    deferred: bool,
}

impl Terms {
    fn of(proposal: &Proposal) -> Self {
        let plan = &proposal.plan;
        Self {
            uid: proposal.live.meta.uid.clone(),
            before: proposal.system.canonical(proposal.live.spec()),
            spec: proposal.wanted_spec().clone(),
            effect: plan.effect.clone(),
            writes: proposal.writes(),
            deferred: plan.deferred.is_some(),
        }
    }

    /// With `--yes` nobody read the effect, so only the blockers and the spec count.
    fn cover(&self, now: &Proposal, intent: &Intent) -> bool {
        let read_by_a_person = intent.interactive;
        // Our own savepoint may have moved a nonce in between.
        let after_savepoint =
            matches!(intent.wish, Wish::Upgrade(changes) if changes.savepoint_first);
        let same_spec = self.spec == *now.wanted_spec()
            || (after_savepoint
                && now.system.canonical(&self.spec) == now.system.canonical(now.wanted_spec()));
        let same_program =
            || now.system.program(&self.spec) == now.system.program(now.wanted_spec());
        match () {
            () if !now.writes() => true,
            () if self.uid != now.live.meta.uid => false,
            () if self.deferred => same_program(),
            () if self.before != now.system.canonical(now.live.spec()) => false,
            () => self.writes && same_spec && (!read_by_a_person || self.effect == now.plan.effect),
        }
    }
}

impl<'r> Run<'r> {
    pub fn new(driver: &'r Driver<'r>, intent: Intent<'r>, tracker: Tracker<'r>) -> Self {
        let (deadline, result) = (
            intent.options.deadline(),
            ResultItem::new(intent.target.clone(), Outcome::NotAttempted),
        );
        Self {
            driver,
            intent,
            deadline,
            tracker,
            result,
            change: None,
            unheard: None,
            unheard_base: None,
            unrecorded: None,
            overtaken: None,
        }
    }

    pub async fn carry_out(&mut self, agreed: Option<Proposal>, aged: bool) -> Result<(), Failure> {
        let terms = agreed.as_ref().map(Terms::of);
        let mut ready = agreed.filter(|agreed| !aged && agreed.plan.deferred.is_none());
        let mut why = "no answer".to_owned();
        for attempt in 0..MOST_ATTEMPTS {
            let proposal = match ready.take() {
                Some(proposal) => Ok(Some(proposal)),
                None => self.decide_anew().await,
            };
            let attempted = match proposal {
                Ok(Some(proposal)) => self.attempt(&proposal, terms.as_ref()).await?,
                Ok(None) => Attempt::Ended,
                Err(failure) if failure.reason == FailureReason::Connection => {
                    Attempt::Again(failure.message)
                }
                Err(failure) => return Err(failure),
            };
            match attempted {
                Attempt::Ended => return Ok(()),
                Attempt::Again(reason) => why = reason,
            }
            if self.deadline.has_passed() {
                break;
            }
            back_off(attempt).await;
        }
        let doubt = if self.unheard.is_some() {
            "it may have landed, and the same command will find out"
        } else {
            "nothing was changed"
        };
        Err(Failure::new(
            FailureReason::Connection,
            format!("cannot make the write ({why}); {doubt}"),
        ))
    }

    /// Sits out whatever defers the plan. `None` when that outlasts the deadline.
    async fn decide_anew(&mut self) -> Result<Option<Proposal>, Failure> {
        let (mut observer, mut has_caught_up) = (Observer::new(self.driver), false);
        loop {
            let intent = Intent {
                interactive: false,
                ..self.intent
            };
            let proposal = self
                .deadline
                .limit(observer.look(|facts| propose(&intent, facts)))
                .await;
            let proposal = proposal.ok_or_else(|| {
                Failure::new(FailureReason::Connection, "no answer from the API server")
            })??;
            if proposal.is_behind_its_records() && !std::mem::replace(&mut has_caught_up, true) {
                observer.refresh();
                continue;
            }
            if !self.deadline.has_passed() && self.driver.has_waited_to_settle(&proposal).await {
                observer.refresh();
                continue;
            }
            let Some(reason) = proposal
                .plan
                .deferred
                .as_ref()
                .filter(|_| !proposal.plan.is_blocked())
            else {
                return Ok(Some(proposal));
            };
            let progress = Progress::new(reason);
            self.tracker.update(&progress);
            if self.deadline.has_passed() {
                self.report(timed_out(progress));
                return Ok(None);
            }
            observer.changed(None, self.deadline).await?;
        }
    }

    async fn attempt(
        &mut self,
        proposal: &Proposal,
        terms: Option<&Terms>,
    ) -> Result<Attempt, Failure> {
        let live = &proposal.live;
        let landed = |sent: &mut Operation| {
            (&sent.uid, &sent.spec) == (&live.meta.uid, live.spec())
                && sent.generation < live.meta.generation
        };
        if let Some(sent) = self.unrecorded.take_if(landed) {
            let taken = Vec::from_iter(self.unheard.take().map(|description| TakenStep {
                description,
                at: self.driver.cluster.now(),
            }));
            self.see_through(
                proposal,
                Operation {
                    generation: live.meta.generation,
                    taken,
                    ..sent
                },
                None,
            )
            .await?;
            return Ok(Attempt::Ended);
        }
        let has_moved_on =
            |base: &mut (String, i64)| *base != (live.meta.uid.clone(), live.meta.generation);
        let is_undone = proposal.writes() || proposal.plan.is_blocked();
        if is_undone && self.unheard_base.take_if(has_moved_on).is_some() {
            let message = "the reply to the write was lost, and somebody has changed the spec since: whether the write came first is not known";
            self.report(Ending::new(
                Outcome::Superseded,
                [Finding::refusal(codes::OVERWRITTEN, message)],
            ));
            return Ok(Attempt::Ended);
        }
        let preview = proposal.preview(self.driver.ui);
        let changes = if preview.changes.is_empty() {
            std::mem::take(&mut self.result.changes)
        } else {
            preview.changes.clone()
        };
        self.result = ResultItem {
            outcome: Outcome::NotAttempted,
            steps: Vec::new(),
            changes,
            ..preview.clone()
        };
        if !proposal.writes()
            && let Some(step) = self.unheard.take()
        {
            self.result.changed = true;
            self.result.steps.push(step);
        }
        self.abandon_overtaken(proposal).await;
        match &proposal.course {
            Course::Plan if proposal.plan.is_blocked() => self.result.outcome = preview.outcome,
            Course::Plan if terms.is_some_and(|terms| !terms.cover(proposal, &self.intent)) => {
                self.result.outcome = Outcome::Refused;
                let message = "the resource changed after the plan was made, and the plan is no longer the same";
                self.result.findings.push(
                    Finding::refusal(codes::PLAN_CHANGED, message)
                        .next(self.intent.options.again.clone()),
                );
            }
            Course::Plan if proposal.plan.settled => self.result.outcome = Outcome::Unchanged,
            Course::Plan if proposal.writes() => return self.write(proposal).await,
            Course::Plan => {
                // An upgrade that succeeded is over: what ails the job today is no reason to undo it.
                let unproven = proposal
                    .standing(self.intent.wish)
                    .filter(|(_, it)| it.outcome != Some(Outcome::Succeeded));
                self.change = unproven.and_then(|(record, _)| change_of(record, proposal));
                self.result.revision = proposal.history.current().map(|current| current.number);
                self.see_through(
                    proposal,
                    self.operation(proposal, proposal.live.meta.generation),
                    None,
                )
                .await?;
                self.recall_proof(proposal);
            }
            Course::CarryOn(record) => {
                self.change = change_of(record, proposal);
                let store = proposal
                    .history
                    .store_of(record.revision)
                    .unwrap_or_default();
                let mut entry = Entry {
                    store,
                    record: Record::clone(record),
                };
                let Some(operation) =
                    record.operation(self.intent.target, self.driver.cluster.now())
                else {
                    return Ok(Attempt::Ended);
                };
                entry.mark_applied(operation.generation);
                self.see_through(proposal, operation, Some(entry)).await?;
            }
            Course::Repeat(record) => {
                self.repeat(record, proposal);
                // The run that it repeats may have been killed before it came to this.
                let keep = self.intent.options.history_max;
                if proposal.history.stored.len() > keep {
                    self.driver
                        .prune(self.intent.target, proposal.system, keep)
                        .await;
                }
            }
            Course::AwaitHealth => {
                let options = self.intent.options;
                self.result.revision = proposal.history.current().map(|current| current.number);
                let (driver, target) = (self.driver, self.intent.target);
                let ending = match options.wait {
                    true => {
                        driver
                            .see_start_and_hold(
                                target,
                                options.stable_for,
                                self.deadline,
                                &mut self.tracker,
                            )
                            .await?
                            .0
                    }
                    false => Ending::new(Outcome::Submitted, []),
                };
                self.report(ending);
                self.count_as_unchanged();
                self.recall_proof(proposal);
            }
        }
        Ok(Attempt::Ended)
    }

    /// With no write of its own to follow, a run has only the proof that a record kept.
    fn recall_proof(&mut self, proposal: &Proposal) {
        if !self.intent.options.require_proof
            || self.result.proof.is_some()
            || !self.result.went_well()
        {
            return;
        }
        let record = proposal.history.last_change();
        match record
            .and_then(|record| record.write.as_ref())
            .filter(|write| write.outcome == Some(Outcome::Succeeded))
        {
            Some(write) => self.result.proof = write.proof,
            None if proposal.system.restores_state(proposal.live.spec()) => {
                let message = "no recorded write brought in the live spec, so the job's state cannot be vouched for";
                self.result
                    .findings
                    .push(Finding::warning(codes::NO_PROOF, message));
                self.result.proof = Some(StateProof::NotVerified);
            }
            None => {}
        }
    }

    /// Closes our record if the new plan has no use for it. Left open, it would never be pruned.
    async fn abandon_overtaken(&mut self, proposal: &Proposal) {
        let Some(mut entry) = self.overtaken.take() else {
            return;
        };
        let in_use = match &proposal.course {
            Course::CarryOn(record) | Course::Repeat(record) => Some(&**record),
            _ => waiting_record(&self.intent, proposal),
        };
        if in_use.is_none_or(|record| record.revision != entry.record.revision) {
            let was = entry.record.clone();
            entry.close(&Ending::new(Outcome::NotAttempted, []), None);
            self.driver
                .save_record(self.intent.target, &entry, Some(&was))
                .await;
        }
    }

    fn repeat(&mut self, record: &Record, proposal: &Proposal) {
        let Some(write) = &record.write else { return };
        self.change = change_of(record, proposal);
        self.result.revision = Some(record.revision);
        let ending = Ending::new(write.outcome.unwrap_or(Outcome::Failed), []);
        self.report(Ending {
            proof: write.proof,
            restore_point: write.result.clone(),
            ..ending
        });
        self.count_as_unchanged();
    }

    async fn write(&mut self, proposal: &Proposal) -> Result<Attempt, Failure> {
        let (driver, target) = (self.driver, self.intent.target);
        let Some(step) = &proposal.plan.first else {
            return Ok(Attempt::Ended);
        };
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
        let stored =
            match reply.unwrap_or_else(|| Err(ApiError::Unavailable("no answer".to_owned()))) {
                Ok(stored) => stored.filter(|stored| Target::of(stored) == *target),
                // What a request creates is named after it, so this is the same write, landed before.
                Err(ApiError::AlreadyExists) if step.action.object() != target => None,
                Err(error @ (ApiError::Stale | ApiError::AlreadyExists | ApiError::NotFound)) => {
                    self.overtaken = entry.filter(|_| self.unheard.is_none());
                    return Ok(Attempt::Again(error.to_string()));
                }
                Err(ApiError::NotTaken(reason)) => return Ok(Attempt::Again(reason)),
                Err(ApiError::Unavailable(reason)) => {
                    self.unheard = Some(step.description.clone());
                    let (base, plan) = (&proposal.live.meta, &proposal.plan);
                    self.unheard_base = (plan.spec.is_some() && !plan.recreates)
                        .then(|| (base.uid.clone(), base.generation));
                    self.unrecorded = entry
                        .is_none()
                        .then(|| self.operation(proposal, proposal.live.meta.generation));
                    return Ok(Attempt::Again(reason));
                }
                Err(error) => return self.give_up(error, &step.description, entry).await,
            };
        self.tracker.log(&step.description);
        self.unheard = None;
        self.change = Some((proposal.wanted_spec().clone(), proposal.live.spec().clone()));
        let generation = stored.map_or(proposal.live.meta.generation, |stored| {
            stored.meta.generation
        });
        let mut operation = self.operation(proposal, generation);
        operation.taken.push(TakenStep {
            description: step.description.clone(),
            at: self.driver.cluster.now(),
        });
        entry
            .iter_mut()
            .for_each(|entry| entry.mark_applied(generation));
        self.see_through(proposal, operation, entry).await?;
        Ok(Attempt::Ended)
    }

    /// The server said no for certain.
    async fn give_up(
        &mut self,
        error: ApiError,
        step: &str,
        entry: Option<Entry>,
    ) -> Result<Attempt, Failure> {
        if let Some(mut entry) = entry {
            let was = entry.record.clone();
            entry.close(&Ending::new(Outcome::Refused, []), None);
            self.result.findings.extend(
                self.driver
                    .save_record(self.intent.target, &entry, Some(&was))
                    .await,
            );
        }
        self.result.findings.push(match error {
            ApiError::Rejected(reason) => guards::rejected(&reason),
            ApiError::UnknownFields(fields) => guards::unknown_fields(self.intent.wish, &fields),
            other => return Err(other.into_failure(step)),
        });
        self.result.outcome = Outcome::Refused;
        Ok(Attempt::Ended)
    }

    fn operation(&self, proposal: &Proposal, generation: i64) -> Operation {
        Operation {
            target: self.intent.target.clone(),
            verb: self.intent.wish.verb(),
            uid: proposal.live.meta.uid.clone(),
            generation,
            spec: proposal.wanted_spec().clone(),
            recreates: proposal.plan.recreates,
            saved: proposal.plan.saves.clone(),
            notes: proposal.plan.notes.clone(),
            since: self.driver.cluster.now(),
            taken: Vec::new(),
        }
    }

    pub fn report(&mut self, ending: Ending) {
        let result = &mut self.result;
        (result.outcome, result.proof) = (ending.outcome, ending.proof);
        result.restore_point = ending.restore_point.or(result.restore_point.take());
        let news: Vec<_> = ending
            .findings
            .into_iter()
            .filter(|finding| !result.findings.contains(finding))
            .collect();
        result.findings.extend(news);
    }

    pub fn count_as_unchanged(&mut self) {
        if !self.result.changed
            && matches!(self.result.outcome, Outcome::Succeeded | Outcome::Submitted)
        {
            self.result.outcome = Outcome::Unchanged;
        }
    }
}

/// A recorded write's spec, and the spec of the revision before it.
fn change_of(record: &Record, proposal: &Proposal) -> Option<(Value, Value)> {
    let before = proposal
        .history
        .timeline
        .iter()
        .rfind(|revision| revision.is_in_line() && revision.number < record.revision)?;
    Some((record.spec.value().clone(), before.spec().clone()))
}
