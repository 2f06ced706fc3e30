//! RisingWave, as run by risingwave-operator or installed by its Helm chart.
//!
//! The operator keeps no history, compares no versions and reports no failure, so nearly everything
//! here is read from the workloads and pods that it makes.

mod change;
mod chart;
mod check;
mod cluster;
pub mod codes;
mod failure;
mod follow;
mod history;
mod migrate;
mod note;
mod operator;
mod operator_upgrade;
mod phase;
mod releases;
mod resource;
mod rollback;
mod schema;
mod spec;
mod status;
mod stores;
mod streaming;
mod templates;
mod workload;

use serde_json::Value;

use self::cluster::Cluster;
use self::spec::Spec;
use super::planning::Past;
use super::planning::Planning;
use super::traits::{Inspector, Kinds, Planner, SpecRules};
use crate::model::image::Image;
use crate::model::{
    Check, CheckOptions, Code, Facts, Finding, Kind, Next, Object, ObservedRevision, Operation,
    Plan, Request, Selection, Status, UnreadableNotes, Verb, VersionChange, View, resources,
};

pub use resource::RISINGWAVES;

/// RisingWave, with or without its operator.
pub struct RisingWave;

impl Kinds for RisingWave {
    fn name(&self) -> &'static str {
        "RisingWave"
    }

    fn kinds(&self) -> &'static [Kind] {
        &[
            Kind {
                resource: RISINGWAVES,
                fallback: None,
                aliases: &["rw"],
            },
            Kind {
                resource: resource::CHART_RELEASES,
                fallback: None,
                aliases: &["rw"],
            },
        ]
    }

    fn codes(&self) -> &'static [Code] {
        codes::ALL
    }

    fn views(&self) -> &'static [View] {
        &[chart::VIEW]
    }
}

impl SpecRules for RisingWave {
    fn version(&self, spec: &Value) -> Option<String> {
        Spec(spec).version().map(str::to_owned)
    }

    fn program(&self, spec: &Value) -> Value {
        Spec(spec).images().as_spec()
    }
}

impl Inspector for RisingWave {
    fn variables_read(&self) -> &'static [&'static str] {
        &chart::VARIABLES
    }

    fn status(&self, live: &Object, facts: &Facts) -> Status {
        let mut status = match Cluster::read(live, facts) {
            Ok(cluster) => status::status(&cluster, facts),
            Err(unreadable) => status::unknown(live, *unreadable),
        };
        if resource::is_charted(live) && !facts.in_set {
            status
                .findings
                .extend(chart::unfinished_release(live, facts));
        }
        status
    }

    fn check(&self, live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
        check::check(live, options, facts)
    }

    fn pods(&self, live: &Object) -> Option<Selection> {
        Some(workload::labelled(resources::PODS, live))
    }

    fn check_spec(&self, _: &Past, wanted: &Value, _: &Facts) -> Check {
        check::of_spec(Spec(wanted))
    }

    fn observed_revisions(&self, live: &Object, facts: &Facts) -> Vec<ObservedRevision> {
        history::observed_revisions(live, facts)
    }
}

impl Planner for RisingWave {
    /// Groups that are pinned to the default image move with it: the operator's conversion pins
    /// them all.
    fn set_version(&self, spec: &mut Value, change: &VersionChange) -> Result<(), String> {
        let mut images = Spec(spec).images();
        images.default = Some(match change {
            VersionChange::Image(image) => image.clone(),
            VersionChange::Version(tag) => {
                let Some(default) = images.default.as_deref().map(Image::parse) else {
                    return Err("the spec has no default image to change; use --image".to_owned());
                };
                let lacks_v = tag.starts_with(|c: char| c.is_ascii_digit())
                    && default.tag.is_some_and(|present| present.starts_with('v'));
                let prefix = if lacks_v { "v" } else { "" };
                default.with_tag(&format!("{prefix}{tag}"))
            }
        });
        images.write_to(spec);
        Ok(())
    }

    fn apply_manifest(&self, live: &Value, manifest: &Value) -> Value {
        spec::with_defaulted_ports(live, manifest)
    }

    fn effect(&self, from: &Value, to: &Value) -> String {
        change::effect(Spec(from), Spec(to))
    }

    fn migration_annotations(&self) -> &'static [&'static str] {
        &[cluster::PAUSE, note::ANNOTATION]
    }

    fn plan(&self, planning: &Planning, facts: &Facts) -> Plan {
        // An unsupported request is answered without reading the workloads.
        let plan =
            |decide: &dyn Fn(&Cluster) -> Plan| match Cluster::read(planning.past.live, facts) {
                Ok(cluster) => decide(&cluster),
                Err(unreadable) => Plan::refused([Finding {
                    acceptable: false,
                    ..*unreadable
                }]),
            };
        match planning.request {
            _ if resource::is_charted(planning.past.live) => {
                plan(&|cluster| chart::plan(planning, cluster, facts))
            }
            Request::Rollback(options) => {
                plan(&|cluster| rollback::plan(planning, options, cluster, facts))
            }
            Request::Upgrade { wanted } => plan(&|cluster| change::upgrade(wanted, cluster, facts)),
            Request::MigrateMeta(stage) => plan(&|cluster| migrate::plan(*stage, cluster, facts)),
            _ => planning.unsupported(),
        }
    }

    fn follow(
        &self,
        operation: &Operation,
        live: &Object,
        facts: &Facts,
    ) -> Result<Next, UnreadableNotes> {
        Ok(match operation.verb {
            Verb::MigratePrepare | Verb::Migrate | Verb::MigrateAbort => {
                migrate::follow(operation, &operation.notes.read()?, live, facts)
            }
            _ => follow::follow(operation, &operation.notes.read()?, live, facts),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn converted(image: &str) -> Value {
        let groups = json!([{"name": "", "replicas": 1, "template": {"spec": {"image": image}}}]);
        json!({"image": image, "components": {"meta": {"nodeGroups": groups}}})
    }

    #[test]
    fn converting_the_spec_changes_no_program() {
        let old = json!({"global": {"image": "rw:v1.0.0", "replicas": {"meta": 1}}});
        assert_eq!(
            RisingWave.program(&old),
            RisingWave.program(&converted("rw:v1.0.0"))
        );
    }

    #[test]
    fn a_spec_with_both_shapes_is_changed_in_the_old_one() {
        let mut both = converted("rw:v1.0.0");
        both["global"] = json!({"image": "rw:v1.0.0", "replicas": {"meta": 1}});
        RisingWave
            .set_version(&mut both, &VersionChange::Version("1.1.0".into()))
            .unwrap();
        assert_eq!(
            (&both["global"]["image"], &both["image"]),
            (&json!("rw:v1.1.0"), &json!("rw:v1.0.0"))
        );
    }

    #[test]
    fn a_new_tag_keeps_the_registry_and_drops_the_digest() {
        let mut spec = converted("mirror:5000/rw:v1.0.0@sha256:abc");
        RisingWave
            .set_version(&mut spec, &VersionChange::Version("v1.1.0".into()))
            .unwrap();
        assert_eq!(spec, converted("mirror:5000/rw:v1.1.0"));
    }
}
