//! PravegaCluster and BookkeeperCluster.
//!
//! Their operators share one state machine. It compares `spec.version` with `status.currentVersion` and replaces pods;
//! it never goes back by itself, and takes a rollback only after a failed upgrade, to the version before it.

mod check;
mod cluster;
mod codes;
mod edits;
mod failure;
mod follow;
mod members;
mod neighbours;
mod product;
mod rollback;
mod settings;
mod sightings;
mod spec;
mod status;
mod templates;
mod upgrade;
mod workloads;

use serde_json::Value;

use self::cluster::Cluster;
use self::product::Product;
use super::{Planning, System};
use crate::model::{
    Check, CheckOptions, Code, Facts, Finding, Kind, Next, Object, Operation, Phase, Plan,
    Progress, Request, Sighting, Status, VersionChange,
};

pub const PRAVEGA: Operator = Operator(Product::Pravega);
pub const BOOKKEEPER: Operator = Operator(Product::BookKeeper);

pub struct Operator(Product);

impl System for Operator {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn kinds(&self) -> &'static [Kind] {
        self.0.kinds()
    }

    fn codes(&self) -> Vec<Code> {
        codes::ALL.to_vec()
    }

    fn text_maps(&self) -> &'static [&'static str] {
        &["options"]
    }

    fn version(&self, spec: &Value) -> Option<String> {
        spec::version(spec).map(str::to_owned)
    }

    fn canonical(&self, spec: &Value) -> Value {
        spec::canonical(spec)
    }

    fn program(&self, spec: &Value) -> Value {
        spec::program(self.0, spec)
    }

    fn sightings(&self, live: &Object, facts: &Facts) -> Vec<Sighting> {
        Cluster::read(self.0, live)
            .map(|cluster| sightings::sightings(&cluster, facts))
            .unwrap_or_default()
    }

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
        let plan =
            Cluster::read(self.0, planning.past.live).map(|cluster| match planning.request {
                Request::Rollback(options) => rollback::plan(&cluster, options, planning, facts),
                Request::Upgrade { wanted } => upgrade::plan(&cluster, wanted, facts),
                _ => planning.unsupported(),
            });
        plan.unwrap_or_else(|unreadable: Finding| Plan::refused([unreadable]))
    }

    fn follow(&self, operation: &Operation, live: &Object, facts: &Facts) -> Next {
        match Cluster::read(self.0, live) {
            Ok(cluster) => follow::follow(&cluster, operation, facts),
            Err(_) => Next::Wait(Progress::from(self.status(live, facts))),
        }
    }
}
