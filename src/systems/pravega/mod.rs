//! PravegaCluster and BookkeeperCluster.
//!
//! Their operators share one state machine. It compares `spec.version` with `status.currentVersion`
//! and replaces pods; it never goes back by itself, and takes a rollback only after a failed
//! upgrade, to the version before it.

mod blockers;
mod check;
mod cluster;
mod codes;
mod edits;
mod failure;
mod follow;
mod history;
mod members;
mod neighbours;
mod notes;
mod phase;
mod product;
mod rollback;
mod settings;
mod spec;
mod status;
mod templates;
mod upgrade;
mod workloads;

use serde_json::Value;

use self::cluster::Cluster;
use self::product::Product;
use super::planning::Planning;
use super::traits::{Inspector, Kinds, Planner, SpecRules};
use crate::model::{
    Check, CheckOptions, Code, Facts, Kind, Next, Object, ObservedRevision, Operation, Phase, Plan,
    Request, Selection, Status, UnreadableNotes, VersionChange, resources,
};

pub const PRAVEGA: Operator = Operator(Product::Pravega);
pub const BOOKKEEPER: Operator = Operator(Product::BookKeeper);

/// The operator of one of the two products.
pub struct Operator(Product);

impl Kinds for Operator {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn kinds(&self) -> &'static [Kind] {
        self.0.kinds()
    }

    fn codes(&self) -> &'static [Code] {
        codes::ALL
    }
}

impl SpecRules for Operator {
    fn version(&self, spec: &Value) -> Option<String> {
        spec::version(spec).map(str::to_owned)
    }

    fn canonical(&self, spec: &Value) -> Value {
        spec::canonical(spec)
    }

    fn program(&self, spec: &Value) -> Value {
        spec::program(self.0, spec)
    }
}

impl Inspector for Operator {
    fn status(&self, live: &Object, facts: &Facts) -> Status {
        match Cluster::read(self.0, live) {
            Ok(cluster) => status::status(&cluster, facts),
            Err(unreadable) => Status {
                phase: Phase::Unknown,
                wanted_version: self.version(live.spec()),
                summary: "its status cannot be read".to_owned(),
                findings: vec![unreadable],
                ..Status::default()
            },
        }
    }

    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
        match Cluster::read(self.0, live) {
            Ok(cluster) => check::check(&cluster, options, facts),
            Err(unreadable) => Check {
                findings: vec![unreadable],
                ..Check::default()
            },
        }
    }

    fn pods(&self, live: &Object) -> Option<Selection> {
        Some(self.0.owned(resources::PODS, live))
    }

    fn observed_revisions(&self, live: &Object, facts: &Facts) -> Vec<ObservedRevision> {
        Cluster::read(self.0, live)
            .map(|cluster| history::observed_revisions(&cluster, facts))
            .unwrap_or_default()
    }
}

impl Planner for Operator {
    fn text_maps(&self) -> &'static [&'static str] {
        &["options"]
    }

    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String> {
        spec::set_version(self.0, spec, change)
    }

    fn apply_manifest(&self, live: &Value, manifest: &Value) -> Value {
        spec::merge(live, manifest)
    }

    fn effect(&self, from: &Value, to: &Value) -> String {
        edits::Edits::between(self.0, from, to).effect()
    }

    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan {
        let cluster = match Cluster::read(self.0, planning.past.live) {
            Ok(cluster) => cluster,
            Err(unreadable) => return Plan::refused([unreadable]),
        };
        match planning.request {
            Request::Rollback(options) => rollback::plan(&cluster, options, planning, facts),
            Request::Upgrade { wanted } => upgrade::plan(&cluster, wanted, facts),
            _ => planning.unsupported(),
        }
    }

    fn follow(
        &self,
        operation: &Operation,
        live: &Object,
        facts: &Facts,
    ) -> Result<Next, UnreadableNotes> {
        let notes = operation.notes.read()?;
        Ok(match Cluster::read(self.0, live) {
            Ok(cluster) => follow::follow(&cluster, &operation.spec, &notes, facts),
            Err(_) => Next::Wait(self.status(live, facts).into()),
        })
    }
}
