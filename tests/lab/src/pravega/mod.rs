//! The Pravega and BookKeeper operators: a stand-in for both, and the real ones where their
//! binaries are named.

mod progress;
mod real;
pub mod recording;
mod stand_in;
mod workloads;

use std::time::Duration;

use serde_json::{Value, json};

pub use real::{RealOperator, has_webhook, real_binary};
pub use stand_in::PravegaStandIn;

use crate::{Kind, Kubelet, Namespace, Object, Running, kind};

/// Whichever operator a test gets. It stops when this is dropped.
pub enum Operator {
    StandIn(Running<PravegaStandIn>),
    Real(RealOperator),
}

impl Operator {
    /// The real operator of `kind` if the environment names its binary, and the stand-in otherwise.
    #[track_caller]
    pub fn start(namespace: &Namespace, kind: Kind) -> Self {
        match real_binary(kind) {
            Some(binary) => Self::Real(crate::lab::must(RealOperator::start(
                namespace, kind, &binary,
            ))),
            None => Self::StandIn(namespace.run(PravegaStandIn::new(kind))),
        }
    }

    /// A kubelet to go with it. The real operators misread a StatefulSet whose pod is replaced
    /// within one of their passes, so for them pods take a moment to stop.
    pub fn kubelet(&self) -> Kubelet {
        Kubelet::default().terminating_for(Duration::from_millis(if self.is_real() {
            1500
        } else {
            0
        }))
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Self::Real(_))
    }
}

/// A small cluster of `kind` that the webhooks admit: two segment stores and a controller, or three
/// bookies.
pub fn cluster(kind: Kind, name: &str, version: &str) -> Value {
    let mut spec = json!({"version": version, "zookeeperUri": "127.0.0.1:2181"});
    let image = |repository: &str| json!({"repository": repository, "pullPolicy": "IfNotPresent"});
    if kind == kind::BOOKKEEPER {
        spec["replicas"] = json!(3);
        spec["image"] = json!({"imageSpec": image("pravega/bookkeeper")});
        spec["options"] = json!({"journalDirectories": "/bk/journal"});
    } else {
        spec["pravega"] = json!({
            "controllerReplicas": 1, "segmentStoreReplicas": 2, "image": image("pravega/pravega"),
            "segmentStoreResources": {"limits": {"cpu": "1", "memory": "4Gi"}, "requests": {"cpu": "1", "memory": "4Gi"}},
            "segmentStoreJVMOptions": ["-Xmx1g", "-XX:MaxDirectMemorySize=2g"],
            "options": {
                "pravegaservice.cache.size.max": "1073741824", "pravegaservice.container.count": "4",
                "pravegaservice.service.listener.port": "12345",
            },
        });
    }
    if kind == kind::PRAVEGA {
        spec["bookkeeperUri"] = json!("127.0.0.1:3181");
        // The real webhook panics without it.
        spec["authentication"] = json!({"enabled": false});
    } else if kind == kind::PRAVEGA_V1ALPHA1 {
        spec["bookkeeper"] = json!({"replicas": 1, "image": image("pravega/bookkeeper")});
    }
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, "spec": spec})
}

/// Whether the condition of this type is true.
pub fn holds(cluster: &Value, condition: &str) -> bool {
    cluster
        .condition(condition)
        .is_some_and(|condition| condition["status"] == "True")
}

/// `UpgradeFailed`, `RollbackFailed`, or empty.
pub fn error_reason(cluster: &Value) -> &str {
    match cluster.condition("Error") {
        Some(error) if holds(cluster, "Error") => error.text("/reason"),
        _ => "",
    }
}

/// The version in a pod's or a pod template's annotation.
pub fn version_of(pod: &Value) -> &str {
    pod.annotation("pravega.version")
        .or(pod.annotation("bookkeeper.version"))
        .unwrap_or_default()
}
