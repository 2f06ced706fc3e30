//! `record`: notes in history a version that something else deployed, and how it ended.

use std::cell::Cell;
use std::collections::BTreeMap;

use futures::{StreamExt, stream};

use crate::driver::facts::deadline::{Deadline, MOST_ATTEMPTS, back_off};
use crate::driver::facts::fetch::facts_with;
use crate::driver::handle::Driver;
use crate::history::{Record, Store};
use crate::model::{
    Facts, Failure, FailureReason, Finding, Health, Object, Outcome, ResultItem, StateProof,
    Target, codes,
};
use crate::planning::ledger::Entry;
use crate::planning::options::WriteOptions;
use crate::planning::record;
use crate::planning::resource::ResourceWithHistory;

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
                result.findings.push(failure.into());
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

    async fn record_one(
        &self,
        object: &Object,
        options: &WriteOptions,
        store: Store,
        is_in_set: bool,
        result: &mut ResultItem,
    ) -> Result<(), Failure> {
        let (target, deadline) = (&Target::of(object), Deadline::of_write(options));
        // The turn of a target in a set can come long after the set was listed.
        let listed = if is_in_set { None } else { Some(object) };
        let Some(stored) = self
            .store_live(target, listed, options, store, result)
            .await?
        else {
            return Ok(());
        };
        result.outcome = if result.changed {
            Outcome::Submitted
        } else {
            Outcome::Unchanged
        };
        if options.wait {
            let mut tracker = self.ui.tracker(target.to_string());
            tracker.compact = is_in_set;
            let mut wait = async || {
                self.wait_as_specified(target, options.stable_for, deadline, &mut tracker)
                    .await
            };
            let (mut rollout, mut last) = wait().await?;
            if rollout.proof == Some(StateProof::Lost) && record::accepts_loss(options) {
                // The loss came to light only in the wait, which goes on once it is accepted.
                self.store_live(target, None, options, store, result)
                    .await?;
                (rollout, last) = wait().await?;
            }
            let (system, recorded) = (stored.system, stored.existing()?.spec());
            let is_still_live = last
                .is_some_and(|last| system.canonical(last.spec()) == system.canonical(recorded));
            // The wait has seen how the job started, which the record lacks so far.
            if is_still_live && rollout.state.is_some() {
                self.store_run(target, options, store, result).await?;
            }
            let relapsed = rollout.has_relapsed();
            if let Some(health) = record::conclude(result, rollout, is_still_live) {
                self.store_health(target, health, relapsed, result).await?;
            }
            if options.require_proof {
                record::require_proof(&stored, result);
            }
        } else {
            record::report_loss(&stored, result);
        }
        if result.changed {
            self.prune(target, options.history_max).await;
        }
        Ok(())
    }

    /// The resource as it was stored; `None` when refused, or in a dry run.
    async fn store_live(
        &self,
        target: &Target,
        mut live: Option<&Object>,
        options: &WriteOptions,
        store: Store,
        result: &mut ResultItem,
    ) -> Result<Option<ResourceWithHistory>, Failure> {
        let deadline = Deadline::of_write(options);
        for attempt in 0..MOST_ATTEMPTS {
            let facts = match live.take() {
                Some(live) => facts_with(target, Some(live)),
                None => Facts::default(),
            };
            let mut resource = self
                .decide(facts, |facts| ResourceWithHistory::load(target, facts))
                .await?;
            // A write has landed between the two reads, so the spec that we hold is not a new one.
            if attempt == 0 && resource.history.is_ahead_of(resource.existing()?) {
                continue;
            }
            if !record::plan(&mut resource, options, result)? {
                return Ok(None);
            }
            result.changed |= !result.steps.is_empty();
            if self.store_history(&resource, store, options).await? {
                return Ok(Some(resource));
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

    /// Stores the timeline again, for the sake of the run that has begun since.
    async fn store_run(
        &self,
        target: &Target,
        options: &WriteOptions,
        store: Store,
        result: &mut ResultItem,
    ) -> Result<(), Failure> {
        // Storing the first revision has made another one current.
        let options = WriteOptions {
            if_current: None,
            ..options.clone()
        };
        let mut again = ResultItem::new(target.clone(), Outcome::NotAttempted);
        self.store_live(target, None, &options, store, &mut again)
            .await?;
        if again.version == result.version {
            result.revision = again.revision;
        }
        result.changed |= again.changed;
        result.steps.append(&mut again.steps);
        Ok(())
    }

    pub(super) async fn store_health(
        &self,
        target: &Target,
        health: Health,
        relapsed: bool,
        result: &mut ResultItem,
    ) -> Result<(), Failure> {
        let resource = self
            .decide(Facts::default(), |facts| {
                ResourceWithHistory::load(target, facts)
            })
            .await?;
        resource.existing()?;
        let history = &resource.history;
        if let Some(was) = result.revision.and_then(|number| history.record(number))
            && record::takes_health(was, health, relapsed && result.changed)
        {
            let job_id = history
                .current()
                .and_then(|current| current.seen.job_id.clone());
            let entry = Entry::of(
                &Record {
                    health,
                    relapsed,
                    job_id,
                    ..was.clone()
                },
                history,
            );
            result
                .findings
                .extend(self.save_record(target, &entry, Some(was)).await);
        }
        Ok(())
    }
}
