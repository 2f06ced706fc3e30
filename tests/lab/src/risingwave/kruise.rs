//! A stand-in for OpenKruise's controllers. It keeps pods and counts, and replaces outdated pods
//! all at once.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::{Value, json};

use crate::object::merged;
use crate::{Context, Kind, Object, StandIn, kind};

const REVISION: &str = "controller-revision-hash";

pub struct KruiseStandIn;

impl StandIn for KruiseStandIn {
    fn watches(&self) -> Vec<Kind> {
        vec![kind::CLONE_SET, kind::KRUISE_STATEFUL_SET, kind::POD]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        cx.list(kind::CLONE_SET)
            .iter()
            .try_for_each(|set| tend(cx, set, "clone-"))?;
        cx.list(kind::KRUISE_STATEFUL_SET)
            .iter()
            .try_for_each(|set| tend(cx, set, ""))
    }
}

fn tend(cx: &Context, set: &Value, infix: &str) -> Result<()> {
    let template = &set["spec"]["template"];
    let mut hasher = DefaultHasher::new();
    template.hash(&mut hasher);
    let revision = format!("{}-{:08x}", set.name(), hasher.finish() as u32);
    let replicas = set["spec"]["replicas"].as_u64().unwrap_or(1);
    let wanted: Vec<_> = (0..replicas)
        .map(|index| format!("{}-{infix}{index}", set.name()))
        .collect();

    for name in wanted
        .iter()
        .filter(|name| cx.get(kind::POD, name).is_none())
    {
        let metadata = json!({"name": name, "labels": {REVISION: revision}, "ownerReferences": [set.owner_reference()]});
        cx.create(&merged(
            template.clone(),
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata}),
        ))?;
    }
    let (mut total, mut ready) = (0, 0);
    for pod in cx
        .list(kind::POD)
        .iter()
        .filter(|pod| pod.is_owned_by(set) && !pod.is_deleting())
    {
        if pod.label(REVISION) != Some(&revision) || !wanted.iter().any(|name| name == pod.name()) {
            cx.delete(kind::POD, pod.name())?;
        } else {
            total += 1;
            ready += u64::from(
                pod.condition("Ready")
                    .is_some_and(|it| it["status"] == "True"),
            );
        }
    }
    let current = if ready == replicas {
        revision.as_str()
    } else {
        set.text("/status/currentRevision")
    };
    let status = json!({
        "observedGeneration": set.generation(), "replicas": total, "updatedReplicas": total, "readyReplicas": ready,
        "availableReplicas": ready, "updateRevision": revision, "currentRevision": current,
    });
    cx.set_status(set, &status)
}
