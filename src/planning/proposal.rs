//! What should be done about one request: a new plan, or the rest of an earlier run.

use jiff::Timestamp;
use serde_json::Value;

use super::request::{Intent, SpecChange, WriteRequest};
use crate::history::{History, Record, Write};
use crate::model::{
    FirstStep, Object, Operation, Outcome, Plan, ResultItem, Revision, RevisionRef, Target, codes,
};
use crate::secrets::diff;
use crate::systems::System;

/// A plan, with all that it was made from.
pub struct Proposal {
    pub system: &'static dyn System,
    /// For a deleted resource, the last copy that a record holds.
    pub live: Object,
    pub exists: bool,
    pub history: History,
    /// For a rerun it has only findings.
    pub plan: Plan,
    pub rerun: Rerun,
    /// The codes of the blockers that `--accept` lifted.
    pub accepted: Vec<String>,
}

/// Whether the same request was made before, and what is left of it.
#[derive(Debug, PartialEq)]
pub enum Rerun {
    /// It is a new request, so the plan is carried out.
    No,
    /// Its write was made, and is followed.
    CarryOn(Box<Record>),
    /// It has ended, and its outcome is reported again.
    Repeat(Box<Record>),
    /// There is no write to follow, only the health of what runs to see.
    AwaitHealth,
}

impl Proposal {
    /// Whether the plan has a write to make, now or once it is no longer deferred.
    pub fn writes(&self) -> bool {
        !matches!(self.plan.first, FirstStep::Follow | FirstStep::Nothing)
    }

    /// Whether the resource is deleted or absent on the way.
    pub fn recreates(&self) -> bool {
        match self.plan.first {
            FirstStep::Recreate { .. } => true,
            FirstStep::Defer { .. } => !self.exists,
            FirstStep::Follow | FirstStep::Nothing | FirstStep::Write(_) => false,
        }
    }

    /// Whether something must end before the write can be planned.
    pub fn is_deferred(&self) -> bool {
        matches!(self.plan.first, FirstStep::Defer { .. })
    }

    /// Another run's write landed between our reads of the resource and of its records.
    pub fn is_behind_its_records(&self) -> bool {
        self.exists && self.history.is_ahead_of(&self.live)
    }

    /// The record of the earlier run that this one carries on or repeats.
    pub fn earlier_record(&self) -> Option<&Record> {
        match &self.rerun {
            Rerun::CarryOn(record) | Rerun::Repeat(record) => Some(record),
            Rerun::No | Rerun::AwaitHealth => None,
        }
    }

    /// The record of this same request, if that is what the live spec comes from.
    pub fn standing(&self, request: &WriteRequest) -> Option<(&Record, &Write)> {
        let record = self
            .earlier_record()
            .or_else(|| self.history.record(self.history.current_number()?))?;
        let write = record.write.as_ref()?;
        request.is_that_of(write).then_some((record, write))
    }

    /// The spec that the resource has once the request is carried out.
    pub fn wanted_spec(&self) -> &Value {
        match self.earlier_record() {
            Some(record) => record.spec.value(),
            None => self.plan.spec.as_ref().unwrap_or(self.live.spec()),
        }
    }

    /// What a recorded write changed, if history still has the revision before it.
    pub fn change_of(&self, record: &Record) -> Option<SpecChange> {
        let is_earlier =
            |revision: &&Revision| revision.is_in_line() && revision.number < record.revision;
        let before = self.history.timeline.iter().rfind(is_earlier)?;
        Some(SpecChange {
            before: before.spec().clone(),
            after: record.spec.value().clone(),
        })
    }

    /// The plan as something to follow. Its generation is the live one until the caller knows a
    /// later one.
    pub fn operation(&self, intent: &Intent, now: Timestamp) -> Operation {
        Operation {
            target: intent.target.clone(),
            verb: intent.request.verb(),
            uid: self.live.meta.uid.clone(),
            generation: self.live.meta.generation,
            spec: self.wanted_spec().clone(),
            recreates: self.recreates(),
            saved: self.plan.saves.clone(),
            notes: self.plan.notes.clone(),
            since: now,
            taken: Vec::new(),
        }
    }

    /// A rollback that is refused outright has no spec, but still a revision that it was to go to.
    fn planned_version(&self) -> Option<String> {
        match self.plan.toward {
            Some(number) if self.plan.spec.is_none() => self
                .history
                .find(&RevisionRef::Number(number))?
                .version
                .clone(),
            _ => self.system.version(self.wanted_spec()),
        }
    }

    /// The result that a dry run reports.
    pub fn preview(&self) -> ResultItem {
        let plan = &self.plan;
        let mut steps = Vec::new();
        if let FirstStep::Defer { reason, .. } = &plan.first {
            steps.push(format!("wait: {reason}"));
        }
        steps.extend(plan.step().map(|step| step.description.clone()));
        steps.extend(plan.later.iter().cloned());
        // Following can take steps, such as stopping a meta, so it is asked about like any write.
        if let Rerun::CarryOn(record) = &self.rerun
            && record.is_open()
        {
            steps.push(format!(
                "follow revision {} to its end, and take any of its steps that remain",
                record.revision
            ));
        }
        let outcome = if plan
            .findings
            .iter()
            .any(|finding| finding.code == codes::ERROR)
        {
            Outcome::NotAttempted
        } else if plan.is_blocked() {
            Outcome::Refused
        } else if steps.is_empty() {
            Outcome::Unchanged
        } else {
            Outcome::Planned
        };
        ResultItem {
            steps,
            findings: plan.findings.clone(),
            version: self.planned_version(),
            changes: plan
                .spec
                .as_ref()
                .map(|spec| diff::changes(self.live.spec(), spec))
                .unwrap_or_default(),
            effect: Some(plan.effect.clone()).filter(|effect| !effect.is_empty()),
            restore_point: plan.state.as_ref().and_then(|state| state.point.clone()),
            ..ResultItem::new(Target::of(&self.live), outcome)
        }
    }
}
