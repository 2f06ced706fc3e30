//! Keeps the record of a write: claims its number before, and tells it the outcome after.

use jiff::Timestamp;

use super::follow::back_off;
use super::gate::has_relapsed;
use super::gather::read_target;
use super::observer::{Deadline, SHORTEST_LOOK};
use super::propose::{Intent, Proposal};
use super::rerun::{token, waiting_record};
use super::{Driver, WriteOptions};
use crate::cluster::ApiError;
use crate::history::{History, Record, Store, Write, revision_id};
use crate::model::{
    Action, Ending, Facts, Failure, Finding, Health, KnownSpec, Object, Outcome, Source,
    StateProof, Target, codes,
};
use crate::systems::System;

const SAVE_ATTEMPTS: u32 = 3;

/// A record of ours, and where it is kept.
pub struct Entry {
    pub store: Store,
    pub record: Record,
}

impl Driver<'_> {
    /// Stores the merged timeline, oldest first so that a kill leaves no hole. False when somebody else got there
    /// first, or a reply was lost: then the caller reads again.
    pub(super) async fn store_timeline(
        &self,
        history: &History,
        live: &Object,
        store: Store,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        let api = self.api()?;
        // These only add to what records already say, so the write can go on without them.
        futures::future::join_all(
            history
                .outdated(live)
                .iter()
                .map(|update| api.act(update, false)),
        )
        .await;
        for creation in history.unstored(live, store) {
            if !self.create_record(&creation, options).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn create_record(
        &self,
        creation: &Action,
        options: &WriteOptions,
    ) -> Result<bool, Failure> {
        match self.api()?.act(creation, false).await {
            Ok(_) => Ok(true),
            Err(ApiError::AlreadyExists | ApiError::Stale) => Ok(false),
            Err(error) if error.may_pass() => Ok(false),
            Err(error) => Err(error
                .into_failure("store the record, so nothing was changed")
                .next(options.again.clone().args(["--no-record"]))),
        }
    }

    /// Records the intent. `None` when the caller must read and decide again.
    pub(super) async fn open_record(
        &self,
        intent: &Intent<'_>,
        proposal: &Proposal,
        store: Store,
    ) -> Result<Option<Entry>, Failure> {
        let Proposal { history, live, .. } = proposal;
        if let Some(record) = waiting_record(intent, proposal)
            .filter(|record| record.spec.value() == proposal.wanted_spec())
        {
            return Ok(Some(Entry {
                store: history.store_of(record.revision).unwrap_or(store),
                record: record.clone(),
            }));
        }
        let store_past = async {
            if proposal.exists {
                self.store_timeline(history, live, store, intent.options)
                    .await
            } else {
                Ok(true)
            }
        };
        let (stored, user) = tokio::join!(store_past, self.user());
        let record = Record {
            user,
            ..new_record(intent, proposal)
        };
        let claimed = stored?
            && self
                .create_record(&store.create(intent.target, &record), intent.options)
                .await?;
        Ok(claimed.then_some(Entry { store, record }))
    }

    /// A failure only warns: the write has been made, and a later run works the rest out from the cluster.
    pub(super) async fn save_record(
        &self,
        target: &Target,
        entry: &Entry,
        was: Option<&Record>,
    ) -> Option<Finding> {
        let (api, update) = (
            self.cluster.api()?,
            entry.store.update(target, &entry.record, was),
        );
        let (deadline, mut attempt) = (Deadline::after(SHORTEST_LOOK), 1);
        // Unlike a write to the resource, this one does no harm when it lands twice.
        let error = loop {
            match api.act(&update, false).await.err()? {
                ApiError::Stale if was.is_some() => return None,
                error if attempt == SAVE_ATTEMPTS || deadline.has_passed() => break error,
                error if error.may_pass() || error == ApiError::Stale => back_off(attempt).await,
                error => break error,
            }
            attempt += 1;
        };
        let message = format!(
            "the record of revision {} could not be updated: {error}",
            entry.record.revision
        );
        Some(Finding::warning(codes::RECORD_NOT_UPDATED, message))
    }

    pub(super) async fn prune(&self, target: &Target, system: &dyn System, keep: usize) {
        let surplus = |facts: &Facts| {
            let live = read_target(target, facts).ok()??;
            Some(History::load(target, Some(live), system, facts).surplus(live, keep, system))
        };
        let Some(api) = self.cluster.api() else {
            return;
        };
        for deletion in self
            .decide(Facts::default(), surplus)
            .await
            .unwrap_or_default()
        {
            // What is left over goes with the next write.
            if api
                .act(&deletion, false)
                .await
                .is_err_and(|error| error.may_pass())
            {
                break;
            }
        }
    }
}

fn new_record(intent: &Intent, proposal: &Proposal) -> Record {
    let Proposal {
        live,
        plan,
        history,
        system,
        ..
    } = proposal;
    let started_from = plan.state.as_ref().and_then(|state| state.point.clone());
    let automatic_cause = || intent.wish.cause(plan.toward);
    Record {
        revision: history.next_number(),
        id: revision_id(proposal.wanted_spec(), *system),
        api_version: live.resource.api_version(),
        kind: live.resource.kind.to_owned(),
        metadata: live.manifest_metadata(),
        uid: live.meta.uid.clone(),
        generation: None,
        spec: KnownSpec::Whole(proposal.wanted_spec().clone()),
        source: Source::Streamops,
        health: Health::Unknown,
        relapsed: false,
        follows_gap: false,
        time: Some(Timestamp::now()),
        user: None,
        cause: Some(
            intent
                .options
                .message
                .clone()
                .unwrap_or_else(automatic_cause),
        ),
        job_id: None,
        restore_points: Vec::new(),
        write: Some(Write {
            verb: intent.wish.verb(),
            arguments: intent.wish.arguments(),
            request_id: intent.options.request_id.clone(),
            token: Some(token(intent, proposal)),
            accepted: proposal.accepted.clone(),
            applied: false,
            outcome: None,
            proof: None,
            base_uid: live.meta.uid.clone(),
            base_generation: live.meta.generation,
            changes_spec: plan.spec.is_some(),
            recreates: plan.recreates,
            toward: plan.toward,
            started_from,
            result: None,
            saved: plan.saves.clone(),
            notes: plan.notes.clone(),
        }),
    }
}

impl Entry {
    pub fn mark_applied(&mut self, generation: i64) {
        self.record.generation = Some(generation);
        self.record
            .write
            .iter_mut()
            .for_each(|write| write.applied = true);
    }

    /// `live` is the resource as last seen: after a recreation it is another than the one written to.
    pub fn close(&mut self, ending: &Ending, live: Option<&Object>) {
        let record = &mut self.record;
        record.health = match ending.outcome {
            _ if !ending.tried_spec || ending.proof == Some(StateProof::Lost) => record.health,
            Outcome::Succeeded => Health::Good,
            Outcome::Failed | Outcome::TimedOut => Health::Failed,
            Outcome::RolledBack => Health::RolledBack,
            _ => record.health,
        };
        record.relapsed = has_relapsed(ending);
        record.job_id = ending.job_id.clone().or(record.job_id.take());
        record.restore_points = ending
            .restore_point
            .iter()
            .filter(|point| point.is_lasting())
            .cloned()
            .collect();
        let Some(write) = &mut record.write else {
            return;
        };
        if let Some(live) =
            live.filter(|_| write.recreates && ending.outcome != Outcome::Superseded)
        {
            (record.uid, record.generation) = (live.meta.uid.clone(), Some(live.meta.generation));
        }
        write.outcome = Some(ending.outcome);
        write.proof = ending.proof;
        write.result.clone_from(&ending.restore_point);
    }
}
