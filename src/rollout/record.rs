//! `record`: notes in history a version that something else deployed, and how it ended.

use std::cell::Cell;
use std::collections::BTreeMap;

use futures::{StreamExt, stream};

use super::follow::{MOST_ATTEMPTS, back_off};
use super::gate::has_relapsed;
use super::gather::{facts_with, not_found, read_target};
use super::ledger::Entry;
use super::{Driver, DryRun, WriteOptions, guards, system_of};
use crate::history::{History, Record, Store};
use crate::model::{
    Facts, Failure, FailureReason, Finding, Health, Object, Outcome, ResultItem, Target, codes,
};

impl Driver<'_> {
    pub async fn record(
        &self,
        objects: &[Object],
        options: &WriteOptions,
        store: Store,
    ) -> Vec<ResultItem> {
        let failures = Cell::new(0);
        let record = async |(place, object): (usize, &Object)| {
            let mut result = ResultItem::new(Target::of(object), Outcome::NotAttempted);
            if failures.get() >= options.max_failures {
                result.findings.push(Finding::info(
                    codes::STOPPED_EARLY,
                    "--max-failures was reached",
                ));
            } else if let Err(failure) = self
                .record_one(object, options, store, objects.len() > 1, &mut result)
                .await
            {
                result.findings.push(failure.into_finding());
            }
            failures.update(|count| count + usize::from(!result.went_well()));
            (place, result)
        };
        // Unordered, or one slow target would hold up all that come after it.
        let records = stream::iter(objects)
            .enumerate()
            .map(record)
            .buffer_unordered(options.max_in_flight);
        records
            .collect::<BTreeMap<_, _>>()
            .await
            .into_values()
            .collect()
    }

    async fn load(&self, target: &Target, facts: Facts) -> Result<(Object, History), Failure> {
        let system = system_of(target.resource)?;
        let load = |facts: &Facts| {
            let live = read_target(target, facts)?.ok_or_else(|| not_found(target))?;
            Ok((
                live.clone(),
                History::load(target, Some(live), system, facts),
            ))
        };
        self.decide(facts, load).await
    }

    async fn record_one(
        &self,
        object: &Object,
        options: &WriteOptions,
        store: Store,
        compact: bool,
        result: &mut ResultItem,
    ) -> Result<(), Failure> {
        let target = &Target::of(object);
        let system = system_of(target.resource)?;
        let deadline = options.deadline();
        let Some(live) = self.store_live(object, options, store, result).await? else {
            return Ok(());
        };
        result.outcome = if result.changed {
            Outcome::Submitted
        } else {
            Outcome::Unchanged
        };
        if options.wait {
            let mut tracker = self.ui.tracker(target.to_string());
            tracker.compact = compact;
            let (ending, last) = self
                .see_start_and_hold(target, options.stable_for, deadline, &mut tracker)
                .await?;
            let relapsed = has_relapsed(&ending);
            let same_spec = last
                .is_some_and(|last| system.canonical(last.spec()) == system.canonical(live.spec()));
            let health = match ending.outcome {
                Outcome::Succeeded if ending.tried_spec => Some(Health::Good),
                Outcome::Failed => Some(Health::Failed),
                Outcome::RolledBack => Some(Health::RolledBack),
                _ => None,
            };
            result.outcome = match ending.outcome {
                Outcome::Succeeded if !same_spec => Outcome::Superseded,
                Outcome::Succeeded if !result.changed => Outcome::Unchanged,
                outcome => outcome,
            };
            result.findings.extend(ending.findings);
            if result.outcome == Outcome::Superseded {
                result.findings.push(Finding::refusal(
                    codes::OVERWRITTEN,
                    "the spec was changed again before its outcome was seen",
                ));
            }
            if let Some(health) = health.filter(|_| same_spec) {
                self.store_health(target, health, relapsed, result).await?;
            }
        }
        if result.changed {
            self.prune(target, system, options.history_max).await;
        }
        Ok(())
    }

    /// The resource as it was stored; `None` when refused, or in a dry run.
    async fn store_live(
        &self,
        object: &Object,
        options: &WriteOptions,
        store: Store,
        result: &mut ResultItem,
    ) -> Result<Option<Object>, Failure> {
        let target = &Target::of(object);
        let system = system_of(target.resource)?;
        let deadline = options.deadline();
        for attempt in 0..MOST_ATTEMPTS {
            let facts = if attempt == 0 {
                facts_with(object)
            } else {
                Facts::default()
            };
            let (live, mut history) = self.load(target, facts).await?;
            let new = history.timeline.iter().filter(|revision| !revision.stored);
            result.steps = new
                .map(|revision| format!("store revision {}", revision.number))
                .collect();
            result.revision = history.current().map(|current| current.number);
            result.version = system.version(live.spec());
            if let Some(current) = history
                .timeline
                .iter_mut()
                .find(|revision| revision.current && !revision.stored)
            {
                current.seen.cause = options.message.clone().or(current.seen.cause.take());
            }
            result.findings = guards::for_record(target, &live, &history, options);
            if result.findings.iter().any(Finding::blocks) {
                result.outcome = if result.met_error() {
                    Outcome::NotAttempted
                } else {
                    Outcome::Refused
                };
                return Ok(None);
            }
            if options.dry_run != DryRun::None {
                result.outcome = if result.steps.is_empty() {
                    Outcome::Unchanged
                } else {
                    Outcome::Planned
                };
                return Ok(None);
            }
            result.changed |= !result.steps.is_empty();
            if self.store_timeline(&history, &live, store, options).await? {
                return Ok(Some(live));
            }
            if deadline.has_passed() {
                break;
            }
            back_off(attempt).await;
        }
        Err(Failure::new(
            FailureReason::Connection,
            "cannot store the record",
        ))
    }

    async fn store_health(
        &self,
        target: &Target,
        health: Health,
        relapsed: bool,
        result: &mut ResultItem,
    ) -> Result<(), Failure> {
        let (_, history) = self.load(target, Facts::default()).await?;
        let was = history
            .records()
            .find(|record| Some(record.revision) == result.revision);
        // A version that once ran stays one to go back to, whatever ails it today; unless this was its trial.
        let failed_trial = relapsed && result.changed;
        let may_change =
            |was: &&Record| failed_trial || (was.health != Health::Good && !was.relapsed);
        if let Some(was) = was.filter(|was| was.health != health).filter(may_change) {
            let job_id = history
                .current()
                .and_then(|current| current.seen.job_id.clone());
            let record = Record {
                health,
                relapsed,
                job_id,
                ..was.clone()
            };
            let entry = Entry {
                store: history.store_of(was.revision).unwrap_or_default(),
                record,
            };
            result
                .findings
                .extend(self.save_record(target, &entry, Some(was)).await);
        }
        Ok(())
    }
}
