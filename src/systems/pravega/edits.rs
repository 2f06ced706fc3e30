//! What the operator does about the difference between two specs.

use std::collections::BTreeSet;

use serde_json::Value;

use super::product::{Part, Product};
use super::spec;
use crate::model::json;

/// Fields of `spec.pravega`, less their `controller` or `segmentStore`, that end up in a pod
/// template or its ConfigMap.
const PER_PART: [&str; 14] = [
    "jvmOptions",
    "JVMOptions",
    "Resources",
    "EnvVars",
    "ContainerEnv",
    "PodAnnotations",
    "PodAffinity",
    "PodTolerations",
    "Probes",
    "SecurityContext",
    "ServiceAccountName",
    "InitContainers",
    "Containers",
    "AdditionalVolumes",
];
/// Fields of a BookkeeperCluster's spec that end up in the pod template or its ConfigMap.
const OF_BOOKIES: [&str; 14] = [
    "affinity",
    "annotations",
    "autoRecovery",
    "envVars",
    "image",
    "initContainers",
    "jvmOptions",
    "options",
    "probes",
    "resources",
    "runAsPrivilegedUser",
    "serviceAccountName",
    "tolerations",
    "zookeeperUri",
];

/// What the operator does when one field changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reaction {
    Restart(&'static [Part]),
    Scale,
    /// The operator reads it from the spec when it needs it.
    Immediate,
    /// Nothing that we can see in pods or workloads.
    Unseen,
}

/// The differences between two specs, each with the operator's reaction.
pub struct Edits {
    /// The old and the new version, where they differ.
    pub version: Option<(String, String)>,
    pub moves_segment_stores: bool,
    /// The other fields that differ, each as its keys under `spec`.
    pub fields: Vec<Vec<String>>,
    reactions: Vec<Reaction>,
    parts: &'static [Part],
}

impl Edits {
    pub fn between(product: Product, from: &Value, to: &Value) -> Self {
        let [old, new] = [from, to].map(|spec| spec::version(spec).unwrap_or_default().to_owned());
        let mut fields = Vec::new();
        differences(
            &spec::canonical(from),
            &spec::canonical(to),
            &mut Vec::new(),
            &mut fields,
        );
        fields.retain(|path| path != &["version"]);
        Self {
            moves_segment_stores: spec::moves_segment_stores(product, to, &old, &new),
            version: (old != new).then_some((old, new)),
            reactions: fields
                .iter()
                .map(|path| reaction(product, to, &keys(path)))
                .collect(),
            fields,
            parts: product.parts(to),
        }
    }

    /// The parts whose pods the other fields alone would restart.
    pub fn restarts(&self) -> BTreeSet<Part> {
        let parts = self.reactions.iter().filter_map(|reaction| match reaction {
            Reaction::Restart(parts) => Some(*parts),
            _ => None,
        });
        parts.flatten().copied().collect()
    }

    /// The changed fields of which we will not see the effect.
    pub fn unseen(&self) -> Vec<String> {
        self.named(|_, reaction| reaction == Reaction::Unseen)
    }

    /// The changed fields that reach the pods, and that a rollback would leave as they are.
    pub fn kept_by_rollback(&self) -> Vec<String> {
        let is_repository = |path: &[String]| path.last().is_some_and(|key| key == "repository");
        self.named(|path, reaction| {
            matches!(reaction, Reaction::Restart(_) | Reaction::Unseen) && !is_repository(path)
        })
    }

    fn named(&self, wanted: impl Fn(&[String], Reaction) -> bool) -> Vec<String> {
        let chosen = self
            .fields
            .iter()
            .zip(&self.reactions)
            .filter(|(path, reaction)| wanted(path, **reaction));
        chosen
            .map(|(path, _)| format!("spec.{}", path.join(".")))
            .collect()
    }

    /// What the operator will do, in words.
    pub fn effect(&self) -> String {
        let restarts = self.restarts();
        let scales = self.reactions.contains(&Reaction::Scale);
        let effect = match &self.version {
            Some(_) if self.moves_segment_stores => "rolling upgrade: segment stores move to a \
                                                     new StatefulSet two at a time, then the \
                                                     controllers roll"
                .to_owned(),
            Some(_) => format!(
                "rolling upgrade, one pod at a time: {}",
                in_order(self.parts)
            ),
            None if !restarts.is_empty() => {
                format!("restart of {} pods, one at a time", listed(&restarts))
            }
            None if scales => return "scaling, with no restart".to_owned(),
            None if self.fields.is_empty() => "none".to_owned(),
            None => "no restart expected".to_owned(),
        };
        if scales {
            format!("{effect}; scaling")
        } else {
            effect
        }
    }
}

/// `segmentstore, then controller`.
pub fn in_order<'p>(parts: impl IntoIterator<Item = &'p Part>) -> String {
    parts
        .into_iter()
        .map(|part| part.name())
        .collect::<Vec<_>>()
        .join(", then ")
}

fn listed(parts: &BTreeSet<Part>) -> String {
    parts
        .iter()
        .map(|part| part.name())
        .collect::<Vec<_>>()
        .join(" and ")
}

/// A path in the form that `json::get` takes.
pub fn keys(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

/// Adds to `found` the paths under `path` at which the two values differ. A list counts as one
/// value.
fn differences(from: &Value, to: &Value, path: &mut Vec<String>, found: &mut Vec<Vec<String>>) {
    if from == to {
        return;
    }
    let is_leaf = |value: &Value| !value.is_object() && !value.is_null();
    if is_leaf(from) || is_leaf(to) {
        found.push(path.clone());
        return;
    }
    let keys: BTreeSet<&String> = [from, to]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|m| m.keys())
        .collect();
    for key in keys {
        let [from, to] = [from, to].map(|side| json::get(side, &[key]).unwrap_or(&Value::Null));
        path.push(key.clone());
        differences(from, to, path, found);
        path.pop();
    }
}

fn reaction(product: Product, spec: &Value, path: &[&str]) -> Reaction {
    const BOTH: Reaction = Reaction::Restart(&[Part::SegmentStore, Part::Controller]);
    const STORES: Reaction = Reaction::Restart(&[Part::SegmentStore]);
    let is_of = |part: &str, field: &str| {
        field
            .strip_prefix(part)
            .is_some_and(|rest| PER_PART.contains(&rest))
    };
    let is_count = matches!(
        path,
        ["replicas"]
            | ["bookkeeper", "replicas"]
            | ["pravega", "controllerReplicas" | "segmentStoreReplicas"]
    );
    if is_count {
        return Reaction::Scale;
    }
    if product.is_old_shape(spec) {
        return Reaction::Unseen;
    }
    if matches!(path, ["upgradeTimeout"] | ["pravega", "rollbacktimeout"]) {
        return Reaction::Immediate;
    }
    if product == Product::BookKeeper {
        return match path {
            [field, ..] if OF_BOOKIES.contains(field) => Reaction::Restart(&[Part::Bookie]),
            _ => Reaction::Unseen,
        };
    }
    match path {
        ["zookeeperUri"]
        | ["authentication", "enabled"]
        | ["pravega", "options" | "image" | "debugLogging", ..] => BOTH,
        ["bookkeeperUri"] | ["externalAccess", "enabled"] | ["pravega", "longtermStorage", ..] => {
            STORES
        }
        ["pravega", field, ..] if is_of("segmentStore", field) => STORES,
        ["pravega", field, ..] if is_of("controller", field) => {
            Reaction::Restart(&[Part::Controller])
        }
        _ => Reaction::Unseen,
    }
}
