//! The sequence of objects in one run of an operator, small enough to keep.
//!
//! A recording has one line for each change to a cluster, its pods or its workloads, in the order
//! in which etcd stored them: `["Kind/name", JSON patch]`. Only what decisions read is kept.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::{error_reason, holds};
use crate::object::without_nulls;
use crate::{Change, Kind, Namespace, Object, Recorder, kind};

/// Every object that exists at one moment, by `Kind/name`.
pub type World = BTreeMap<String, Value>;

pub struct Recording {
    kinds: [Kind; 4],
    recorder: Recorder,
}

impl Recording {
    pub fn start(namespace: &Namespace, cluster: Kind) -> Self {
        let kinds = [cluster, kind::POD, kind::STATEFUL_SET, kind::DEPLOYMENT];
        Self {
            kinds,
            recorder: Recorder::start(namespace, &kinds),
        }
    }

    /// The recording up to now.
    pub fn text(&self) -> String {
        let mut world = World::new();
        let mut text = String::new();
        for Change {
            object, deleted, ..
        } in self.recorder.changes()
        {
            let kind = self
                .kinds
                .into_iter()
                .find(|kind| object["kind"] == kind.kind);
            if object.name().ends_with("-operator") {
                continue;
            }
            let Some(kind) = kind else {
                continue;
            };
            let key = format!("{}/{}", kind.kind, object.name());
            let kept = if deleted {
                Value::Null
            } else {
                without_nulls(&essentials(kind, &object))
            };
            let before = world.insert(key.clone(), kept.clone()).unwrap_or_default();
            if before != kept {
                text += &format!("{}\n", json!([key, json_patch::diff(&before, &kept)]));
            }
        }
        text
    }
}

fn essentials(kind: Kind, object: &Value) -> Value {
    let pick = |from: &Value, keys: &str| -> Value {
        keys.split(' ')
            .map(|key| (key, from[key].clone()))
            .collect()
    };
    let each = |at: &str, keys: &str| -> Value {
        object
            .items(at)
            .iter()
            .map(|item| pick(item, keys))
            .collect()
    };
    let (spec, status) = (&object["spec"], &object["status"]);
    let mut metadata = pick(&object["metadata"], "name uid generation deletionTimestamp");
    let (spec, status) = match kind {
        kind::POD => {
            metadata["labels"] = object["metadata"]["labels"].clone();
            metadata["labels"]["statefulset.kubernetes.io/pod-name"] = Value::Null;
            metadata["annotations"] = object["metadata"]["annotations"].clone();
            metadata["ownerReferences"] = each("/metadata/ownerReferences", "uid controller");
            let ready = json!([{"type": "Ready", "status": if holds(object, "Ready") { "True" } else { "False" }}]);
            let containers: Value = (object.items("/status/containerStatuses").iter())
                .map(|one| json!({"name": one["name"], "state": {"waiting": one["state"].get("waiting").map(|waiting| pick(waiting, "reason"))}}))
                .collect();
            (
                json!({"containers": each("/spec/containers", "name image")}),
                json!({"conditions": ready, "containerStatuses": containers}),
            )
        }
        kind::STATEFUL_SET | kind::DEPLOYMENT => {
            metadata["labels"] = object["metadata"]["labels"].clone();
            let template = json!({
                "metadata": pick(&spec["template"]["metadata"], "labels annotations"),
                "spec": {"containers": each("/spec/template/spec/containers", "name image")},
            });
            let status = pick(
                status,
                "observedGeneration replicas updatedReplicas updateRevision",
            );
            (
                json!({"replicas": spec["replicas"], "template": template}),
                status,
            )
        }
        _ => {
            let mut kept = pick(spec, "version replicas image upgradeTimeout");
            let pravega = "image controllerReplicas segmentStoreReplicas rollbacktimeout";
            kept["pravega"] = spec
                .get("pravega")
                .map(|section| pick(section, pravega))
                .unwrap_or_default();
            (
                kept,
                pick(
                    status,
                    "conditions currentVersion targetVersion versionHistory replicas readyReplicas",
                ),
            )
        }
    };
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec, "status": status})
}

/// The world after each change in a recording.
pub fn replay(recording: &str) -> Result<Vec<World>> {
    let mut world = World::new();
    let step = |line: &str| {
        let (key, patch): (String, json_patch::Patch) = serde_json::from_str(line)?;
        json_patch::patch(world.entry(key).or_default(), &patch)?;
        world.retain(|_, object| !object.is_null());
        Ok(world.clone())
    };
    recording.lines().map(step).collect()
}

pub fn cluster_in(world: &World) -> Option<&Value> {
    world
        .values()
        .find(|object| object.text("/kind").ends_with("Cluster"))
}

/// Each state that the operator's state machine went through, then each change of a workload's
/// image, in order.
///
/// Progress reports are left out: the real operators lose one whenever its write meets a conflict.
pub fn milestones(worlds: &[World]) -> Vec<String> {
    let describe = |cluster: &Value| {
        let doing = ["Upgrading", "RollbackInProgress"]
            .into_iter()
            .filter(|name| holds(cluster, name));
        let message = cluster
            .condition("Error")
            .map_or("", |error| error.text("/message"));
        let without_hash = |word| {
            if str::contains(word, "-pravega-controller-") {
                "CONTROLLER-POD"
            } else {
                word
            }
        };
        format!(
            "spec={} current={} target={} history={} {} {} {}",
            cluster.text("/spec/version"),
            cluster.text("/status/currentVersion"),
            cluster.text("/status/targetVersion"),
            cluster["status"]["versionHistory"],
            doing.collect::<String>(),
            error_reason(cluster),
            message
                .split(' ')
                .map(without_hash)
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    let mut milestones: Vec<_> = worlds.iter().filter_map(cluster_in).map(describe).collect();
    milestones.dedup();
    for (before, after) in worlds.iter().zip(worlds.iter().skip(1)) {
        let image = |object: &Value| {
            object
                .text("/spec/template/spec/containers/0/image")
                .to_owned()
        };
        let changed = after
            .iter()
            .filter(|(key, new)| before.get(*key).is_some_and(|old| image(old) != image(new)));
        milestones.extend(changed.map(|(key, workload)| format!("{key} gets {}", image(workload))));
    }
    milestones
}
