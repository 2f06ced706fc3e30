//! What goes into the record of a write: its intent before it is sent, and its outcome afterwards.

use jiff::Timestamp;
use serde_json::Value;

use super::proposal::Proposal;
use super::request::{Intent, WriteRequest};
use super::rerun;
use crate::history::{History, Record, Store, Write, revision_id};
use crate::model::{Health, KnownSpec, Object, Outcome, RolloutResult, Source};
use crate::systems::SpecRules;

/// A record of ours, and where it is kept.
#[derive(Debug)]
pub struct Entry {
    pub store: Store,
    pub record: Record,
}

/// The record of a write that is about to be sent.
pub fn new_record(
    intent: &Intent,
    proposal: &Proposal,
    user: Option<String>,
    now: Timestamp,
) -> Record {
    let Proposal {
        live,
        plan,
        history,
        system,
        ..
    } = proposal;
    let started_from = plan.state.as_ref().and_then(|state| state.point.clone());
    let automatic_cause = || intent.request.cause(plan.toward);
    Record {
        revision: history.next_number(),
        id: revision_id(proposal.wanted_spec(), *system),
        api_version: live.resource.api_version(),
        kind: live.resource.kind.to_owned(),
        metadata: live.manifest_metadata(),
        uid: live.meta.uid.clone(),
        generation: None,
        helm_revision: None,
        spec: KnownSpec::Whole(proposal.wanted_spec().clone()),
        source: Source::Streamops,
        health: Health::Unknown,
        relapsed: false,
        follows_gap: false,
        time: Some(now),
        user,
        cause: Some(
            intent
                .options
                .message
                .clone()
                .unwrap_or_else(automatic_cause),
        ),
        job_id: None,
        restore_points: Vec::new(),
        run: None,
        write: Some(Write {
            verb: intent.request.verb(),
            arguments: intent.request.arguments(),
            request_id: intent.options.request_id.clone(),
            token: Some(rerun::token(intent, proposal)),
            accepted: proposal.accepted.clone(),
            applied: false,
            outcome: None,
            proof: None,
            base_uid: live.meta.uid.clone(),
            base_generation: live.meta.generation,
            changes_spec: plan.spec.is_some(),
            recreates: proposal.recreates(),
            toward: plan.toward,
            started_from,
            result: None,
            saved: plan.saves.clone(),
            notes: plan.notes.clone(),
        }),
    }
}

impl Entry {
    /// A record that history has already, in the store that it was found in.
    pub fn of(record: &Record, history: &History) -> Self {
        Self {
            store: history.store_of(record.revision).unwrap_or_default(),
            record: record.clone(),
        }
    }

    /// Notes that the write has landed, and made this generation.
    pub fn mark_applied(&mut self, generation: i64) {
        self.record.generation = Some(generation);
        self.record
            .write
            .iter_mut()
            .for_each(|write| write.applied = true);
    }

    /// Notes the spec as the server stored it.
    pub fn set_spec(&mut self, spec: &Value, system: &dyn SpecRules) {
        self.record.id = revision_id(spec, system);
        self.record.spec = KnownSpec::Whole(spec.clone());
    }

    /// Notes how the write ended. `live` is the resource as last seen: after a recreation it is
    /// another than the one written to.
    pub fn close(&mut self, result: &RolloutResult, live: Option<&Object>) {
        let record = &mut self.record;
        record.health = match result.outcome {
            _ if !result.tried_spec => record.health,
            Outcome::Succeeded => Health::Good,
            Outcome::Failed | Outcome::TimedOut => Health::Failed,
            Outcome::RolledBack => Health::RolledBack,
            _ => record.health,
        };
        record.relapsed = result.has_relapsed();
        record.job_id = result.job_id.clone().or(record.job_id.take());
        record.run = result.run.as_deref().cloned().or(record.run.take());
        record.restore_points = result
            .restore_point
            .iter()
            .filter(|point| point.is_lasting())
            .cloned()
            .collect();
        let Some(write) = &mut record.write else {
            return;
        };
        let is_recreated = write.recreates && result.outcome != Outcome::Superseded;
        if is_recreated && let Some(live) = live {
            (record.uid, record.generation) = (live.meta.uid.clone(), Some(live.meta.generation));
        }
        write.outcome = Some(result.outcome);
        write.proof = result.proof;
        write.result.clone_from(&result.restore_point);
    }
}

/// After a timeout the record stays open, so that the same command follows on. It is closed only if
/// we now go back.
pub fn closes_record(outcome: Outcome, request: &WriteRequest) -> bool {
    outcome != Outcome::TimedOut || request.rolls_back_on_failure()
}
