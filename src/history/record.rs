//! A revision as it is stored in the cluster. `docs/reference/records.md` describes the format.
//!
//! Released records must open in every later release: add defaulted fields, or raise
//! `store::FORMAT` and migrate.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::{
    Health, KnownSpec, Notes, Object, ObservedRevision, Operation, Outcome, RestorePoint, Revision,
    Run, Source, StateProof, Target, Verb,
};
use crate::systems::SpecRules;

/// One revision, with all that is needed to create the resource again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub revision: u32,
    pub id: String,
    pub api_version: String,
    pub kind: String,
    /// Name, namespace, labels, annotations and owners, as needed to create the resource again.
    pub metadata: Value,
    pub uid: String,
    /// The latest generation at which this was the live spec.
    pub generation: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helm_revision: Option<u32>,
    pub spec: KnownSpec,
    pub source: Source,
    pub health: Health,
    /// It started well and failed within `--stable-for`, though the operator calls it stable.
    pub relapsed: bool,
    pub follows_gap: bool,
    pub time: Option<Timestamp>,
    pub user: Option<String>,
    pub cause: Option<String>,
    pub job_id: Option<String>,
    pub restore_points: Vec<RestorePoint>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    /// Present when the revision is a write of ours.
    pub write: Option<Write>,
}

/// What a record keeps of a write of ours, so that a rerun can recognise it and follow it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Write {
    pub verb: Verb,
    /// What was asked for. A rerun is recognised by it.
    pub arguments: Value,
    pub request_id: Option<String>,
    /// Names what the write creates, so that a run which joins it creates the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub accepted: Vec<String>,
    /// The write is known to have reached the cluster.
    pub applied: bool,
    /// `None` while the record is open.
    pub outcome: Option<Outcome>,
    pub proof: Option<StateProof>,
    /// The resource as the plan saw it.
    pub base_uid: String,
    pub base_generation: i64,
    pub changes_spec: bool,
    pub recreates: bool,
    /// The revision that a rollback went back to.
    pub toward: Option<u32>,
    /// The state that the plan said the job would start from.
    pub started_from: Option<RestorePoint>,
    /// The savepoint that the write produced, or the state that the job restored.
    pub result: Option<RestorePoint>,
    /// Copies of the objects that the write may delete.
    pub saved: Vec<Value>,
    pub notes: Notes,
}

impl Record {
    /// The record for a revision that some other source showed.
    pub fn of_revision(live: &Object, revision: &Revision) -> Self {
        let seen = revision.seen.clone();
        Self {
            revision: revision.number,
            id: revision.id.clone(),
            api_version: live.resource.api_version(),
            kind: live.resource.kind.to_owned(),
            metadata: live.manifest_metadata(),
            uid: live.meta.uid.clone(),
            generation: seen.generation,
            helm_revision: seen.helm_revision,
            spec: seen.spec,
            source: seen.source,
            health: seen.health,
            relapsed: false,
            follows_gap: revision.follows_gap,
            time: seen.time,
            user: seen.user,
            cause: seen.cause,
            job_id: seen.job_id,
            restore_points: seen.restore_points,
            run: revision.run.clone(),
            write: None,
        }
    }

    /// The record as an entry of the timeline, before anything is known of its neighbours.
    pub fn to_revision(&self, system: &dyn SpecRules) -> Revision {
        let write = self.write.as_ref();
        Revision {
            number: self.revision,
            id: self.id.clone(),
            version: system.version(self.spec.value()),
            stored: true,
            current: false,
            applied: write.is_none_or(|write| write.applied),
            earlier_life: false,
            verb: write.map(|write| write.verb),
            outcome: write.and_then(|write| write.outcome),
            proof: write.and_then(|write| write.proof),
            accepted: write
                .map(|write| write.accepted.clone())
                .unwrap_or_default(),
            follows_gap: self.follows_gap,
            started_from: write.and_then(|write| write.started_from.clone()),
            run: self.run.clone(),
            seen: ObservedRevision {
                time: self.time,
                user: self.user.clone(),
                cause: self.cause.clone(),
                generation: self.generation,
                helm_revision: self.helm_revision,
                job_id: self.job_id.clone(),
                restore_points: self.restore_points.clone(),
                ..ObservedRevision::new(self.source, self.spec.clone(), self.health)
            },
        }
    }

    /// Without what only a rerun of its write needs: typed arguments and saved objects, which may
    /// hold secrets.
    pub(super) fn for_reading(mut self) -> Self {
        if let Some(write) = &mut self.write {
            // These become empty maps. A null would be dropped when the dump is read, and the field
            // is required.
            let nothing = Value::Object(serde_json::Map::new());
            (write.notes, write.arguments, write.saved) =
                (Notes::of(&nothing), nothing, Vec::new());
        }
        self
    }

    /// Whether this is a write whose end nobody has seen.
    pub fn is_open(&self) -> bool {
        self.write
            .as_ref()
            .is_some_and(|write| write.outcome.is_none())
    }

    /// Whether this is a write that deletes the resource and creates it again.
    pub fn recreates(&self) -> bool {
        self.write.as_ref().is_some_and(|write| write.recreates)
    }

    /// Whether `live` shows this record's write, which may have landed without the record hearing
    /// of it.
    pub fn has_landed_on(&self, live: &Object, system: &dyn SpecRules) -> bool {
        let Some(write) = &self.write else {
            return false;
        };
        if write.recreates {
            return live.meta.uid != write.base_uid || live.is_deleting();
        }
        let moved = live.meta.uid == write.base_uid && live.meta.generation > write.base_generation;
        // The server may have filled in defaults, so what we wrote need only be part of what is
        // there.
        let wanted = self.spec.value();
        write.changes_spec
            && moved
            && is_part_of(wanted, live.spec())
            && system.program(wanted) == system.program(live.spec())
    }

    /// The resource as it could be created again.
    pub fn manifest(&self) -> Value {
        serde_json::json!({
            "apiVersion": self.api_version,
            "kind": self.kind,
            "metadata": self.metadata,
            "spec": self.spec.value(),
        })
    }

    /// What is needed to follow this record's write from `now` on. `None` if it is no write of
    /// ours.
    pub fn operation(&self, target: &Target, now: Timestamp) -> Option<Operation> {
        let write = self.write.as_ref()?;
        Some(Operation {
            target: target.clone(),
            verb: write.verb,
            uid: write.base_uid.clone(),
            generation: self.generation.unwrap_or(write.base_generation),
            spec: self.spec.value().clone(),
            recreates: write.recreates,
            saved: write.saved.clone(),
            notes: write.notes.clone(),
            since: now,
            taken: Vec::new(),
        })
    }
}

fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Null, _) => true,
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(key, member)| is_part_of(member, whole.get(key).unwrap_or(&Value::Null))),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len()
                && part
                    .iter()
                    .zip(whole)
                    .all(|(part, whole)| is_part_of(part, whole))
        }
        // The server writes 1.0 as 1.
        (Value::Number(part), Value::Number(whole)) if part.is_f64() || whole.is_f64() => {
            part.as_f64() == whole.as_f64()
        }
        _ => part == whole,
    }
}
