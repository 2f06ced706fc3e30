//! What the operator makes of the difference between two specs.

use serde_json::Value;

use super::settings::{self, PARALLELISM_OVERRIDES};
use super::spec::{
    POD_TEMPLATES, ParsedSpec, Process, STEERING, Spec, canonical, program, quantities_as_text,
    remove_defaults,
};
use crate::model::json;

/// What the operator makes of a difference between two specs, `job.state` aside. The strongest
/// comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DiffType {
    Ignore,
    Scale,
    Upgrade,
    Redeploy,
}

impl ParsedSpec {
    /// What the nonces in `to` set off. From operator 1.8, leaving one out sets off nothing.
    pub fn nonce_change(&self, to: &Spec) -> DiffType {
        let fires = |old: Option<i64>, new: Option<i64>| new.is_some() && new != old;
        if fires(self.spec.redeploy_nonce(), to.redeploy_nonce()) {
            DiffType::Redeploy
        } else if fires(self.spec.restart_nonce, to.restart_nonce) {
            DiffType::Upgrade
        } else {
            DiffType::Ignore
        }
    }

    /// Whether two specs agree even in what the canonical form leaves out: the fields that steer
    /// the operator, and its options.
    pub fn equals_in_every_field(&self, other: &ParsedSpec) -> bool {
        // `state` and `upgradeMode` have defaults, so they are compared by their meaning below.
        let same_steering = STEERING
            .iter()
            .filter(|field| !["state", "upgradeMode"].contains(field))
            .all(|field| {
                json::get(&self.raw, &["job", field]) == json::get(&other.raw, &["job", field])
            });
        same_steering
            && canonical(&self.raw) == canonical(&other.raw)
            && self.spec.settings == other.spec.settings
            && self.spec.restart_nonce == other.spec.restart_nonce
            && self.spec.upgrade_mode() == other.spec.upgrade_mode()
            && self.spec.is_suspended() == other.spec.is_suspended()
    }

    /// What the operator makes of `to`. Either spec may be one that the operator recorded.
    pub fn change_to(&self, to: &ParsedSpec) -> DiffType {
        let is_reactive =
            to.spec.is_standalone() && to.spec.setting_is("scheduler-mode", "reactive");
        let content = if canonical(&self.raw) == canonical(&to.raw) {
            DiffType::Ignore
        } else if is_reactive
            && program(&self.raw) == program(&to.raw)
            && self.job_managers() == to.job_managers()
        {
            DiffType::Scale
        } else {
            DiffType::Upgrade
        };
        content.max(self.nonce_change(&to.spec))
    }

    /// What the operator's own diff makes of `to`, for two specs that a user wrote. Unlike
    /// `change_to` it overlooks nothing: even an empty map differs from none.
    pub fn edit_to(&self, to: &ParsedSpec) -> DiffType {
        let (mut old, mut new) = (self.as_compared(), to.as_compared());
        let content = if old == new {
            DiffType::Ignore
        } else {
            let scale: &[&[&str]] = if to.spec.is_standalone() {
                &[&["job", "parallelism"], &["taskManager", "replicas"]]
            } else {
                &[&["flinkConfiguration", PARALLELISM_OVERRIDES]]
            };
            for path in scale {
                json::remove(&mut old, path);
                json::remove(&mut new, path);
            }
            if old == new {
                DiffType::Scale
            } else {
                DiffType::Upgrade
            }
        };
        content.max(self.nonce_change(&to.spec))
    }

    /// Whether two specs ask for the same deployment. Empty maps do not count here, since webhooks
    /// and old operators add them to what was written.
    pub fn asks_the_same_as(&self, other: &ParsedSpec) -> bool {
        let (mut own, mut others) = (self.as_compared(), other.as_compared());
        json::simplify(&mut own);
        json::simplify(&mut others);
        let nonces = self
            .nonce_change(&other.spec)
            .max(other.nonce_change(&self.spec));
        own == others && nonces == DiffType::Ignore
    }

    /// The spec as the operator's classes hold it, without the fields that its diff passes over.
    fn as_compared(&self) -> Value {
        let mut spec = self.raw.clone();
        json::strip_nulls(&mut spec);
        json::remove(&mut spec, &["restartNonce"]);
        for field in STEERING {
            json::remove(&mut spec, &["job", field]);
        }
        remove_defaults(&mut spec);
        let compared = self
            .spec
            .settings
            .iter()
            .filter(|(key, _)| !settings::is_ignored(key));
        let compared = compared.map(|(key, value)| (key.clone(), Value::from(value.as_str())));
        json::set(
            &mut spec,
            &["flinkConfiguration"],
            Value::Object(compared.collect()),
        );
        for template in POD_TEMPLATES {
            if let Some(mut pod) = json::remove(&mut spec, template) {
                json::remove(&mut pod, &["apiVersion"]);
                json::remove(&mut pod, &["kind"]);
                quantities_as_text(&mut pod, false);
                remove_empty_collections(&mut pod);
                json::set(&mut spec, template, pod);
            }
        }
        for process in Process::BOTH {
            let cpu = [process.field(), "resource", "cpu"];
            if let Some(cores) = json::get(&spec, &cpu).and_then(Value::as_f64) {
                json::set(&mut spec, &cpu, cores.into());
            }
        }
        spec
    }

    fn job_managers(&self) -> i64 {
        self.spec.replicas(Process::JobManager).unwrap_or(1)
    }
}

/// The operator's Kubernetes client reads an absent list or map of a pod as an empty one. That does
/// not hold for a structure, such as `securityContext`.
fn remove_empty_collections(value: &mut Value) {
    const MAPS: [&str; 9] = [
        "annotations",
        "labels",
        "limits",
        "matchLabels",
        "nodeSelector",
        "options",
        "overhead",
        "requests",
        "volumeAttributes",
    ];
    match value {
        Value::Object(fields) => {
            fields.retain(|name, field| match field {
                Value::Array(items) => !items.is_empty(),
                Value::Object(entries) => !entries.is_empty() || !MAPS.contains(&name.as_str()),
                _ => true,
            });
            fields.values_mut().for_each(remove_empty_collections);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_empty_collections),
        _ => {}
    }
}
