//! One Deployment, StatefulSet or OpenKruise counterpart that the operator or the chart made.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::resource::{CHART_COMPONENT_LABEL, RELEASE_LABEL, is_charted};
use super::spec::{GroupId, Role};
use crate::health::Pod;
use crate::model::{Object, Resource, Selection, resources};

pub const CLONE_SETS: Resource =
    Resource::new("apps.kruise.io", "v1alpha1", "clonesets", "CloneSet");
pub const KRUISE_STATEFUL_SETS: Resource =
    Resource::new("apps.kruise.io", "v1beta1", "statefulsets", "StatefulSet");

const NAME_LABEL: &str = "risingwave/name";
const COMPONENT_LABEL: &str = "risingwave/component";
const GROUP_LABEL: &str = "risingwave/group";
const CHART_GROUP_LABEL: &str = "risingwave.risingwavelabs.com/resource-group";
const GENERATION_LABEL: &str = "risingwave/generation";

/// The objects of one type that are labelled as `live`'s. Labels prove no ownership: the Helm chart
/// uses them too.
pub fn labelled(resource: Resource, live: &Object) -> Selection {
    let (component, name) = if is_charted(live) {
        (CHART_COMPONENT_LABEL, RELEASE_LABEL)
    } else {
        (COMPONENT_LABEL, NAME_LABEL)
    };
    Selection::within(resource, live.namespace())
        .having_label(component)
        .keyed(name, live.name())
}

/// The group that a workload, pod or Service is labelled with.
pub fn group_of(object: &Object) -> Option<GroupId> {
    let component = object
        .label(COMPONENT_LABEL)
        .or(object.label(CHART_COMPONENT_LABEL))?;
    let group = object
        .label(GROUP_LABEL)
        .or(object.label(CHART_GROUP_LABEL));
    let (role, name) = match component {
        "iceberg-compactor" => (Role::Compactor, "iceberg"),
        _ => (Role::named(component)?, group.unwrap_or_default()),
    };
    let name = name.to_owned();
    Some(GroupId { role, name })
}

/// The main container's image in the pod template at a JSON pointer.
pub fn image_at<'o>(object: &'o Object, template: &str) -> Option<&'o str> {
    main_container(object.value().pointer(template)?)?["image"].as_str()
}

/// The image of a pod's main container.
pub fn image_of<'o>(pod: &Pod<'o>) -> Option<&'o str> {
    image_at(pod.object, "")
}

/// The container that runs RisingWave, which the operator names after the component. A service mesh
/// may put its own container in front of it.
pub fn main_container(template: &Value) -> Option<&Value> {
    let containers = template.pointer("/spec/containers")?.as_array()?;
    let is_main = |container: &&Value| container["name"].as_str().and_then(Role::named).is_some();
    containers.iter().find(is_main).or(containers.first())
}

/// A workload with its pods.
pub struct Workload<'o> {
    pub object: &'o Object,
    pub group: GroupId,
    pub spec: WorkloadSpec,
    pub status: WorkloadStatus,
    /// The pods that run or may yet run, terminating ones included.
    pub pods: Vec<Pod<'o>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadSpec {
    replicas: Option<u32>,
    pub service_name: Option<String>,
    pub progress_deadline_seconds: Option<u64>,
    pod_management_policy: Option<String>,
    update_strategy: Option<Strategy>,
    pub volume_claim_templates: Option<Vec<serde::de::IgnoredAny>>,
    pub persistent_volume_claim_retention_policy: Option<ClaimRetention>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Strategy {
    r#type: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimRetention {
    pub when_deleted: Option<String>,
    pub when_scaled: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct WorkloadStatus {
    observed_generation: i64,
    replicas: u32,
    pub updated_replicas: u32,
    pub ready_replicas: u32,
    available_replicas: u32,
    /// The last revision on which all pods were ready.
    pub current_revision: Option<String>,
    update_revision: Option<String>,
    pub conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Condition {
    pub r#type: String,
    pub status: String,
    pub reason: String,
}

impl<'o> Workload<'o> {
    /// `None` for a workload that `live` does not control.
    pub fn of(object: &'o Object, live: &Object, pods: &'o [Object]) -> Option<Self> {
        if !is_charted(live) && !object.is_controlled_by(live) {
            return None;
        }
        let group = group_of(object)?;
        let owns = |pod: &&Object| match pod.label("pod-template-hash") {
            Some(hash) if object.resource == resources::DEPLOYMENTS => {
                let replica_set = format!("{}-{hash}", object.name());
                pod.meta
                    .owner_references
                    .iter()
                    .any(|owner| owner.controller && owner.name == replica_set)
            }
            _ => pod.is_controlled_by(object),
        };

        let pods = pods
            .iter()
            .filter(owns)
            .map(Pod::of)
            .filter(|pod| !pod.has_ended())
            .collect();
        let (spec, status) = (
            object.view("/spec").unwrap_or_default(),
            object.view("/status").unwrap_or_default(),
        );
        Some(Self {
            object,
            group,
            spec,
            status,
            pods,
        })
    }

    pub fn is_stateful(&self) -> bool {
        self.object.resource.kind == resources::STATEFUL_SETS.kind
    }

    pub fn replicas(&self) -> u32 {
        self.spec.replicas.unwrap_or(1)
    }

    pub fn image(&self) -> Option<&'o str> {
        image_at(self.object, "/spec/template")
    }

    /// Whether the operator has written the live spec to it, by the operator's own test. A chart's
    /// workloads are themselves the spec.
    pub fn is_written_for(&self, live: &Object) -> bool {
        is_charted(live)
            || self.object.label(GENERATION_LABEL).is_some_and(|label| {
                label == "nosync"
                    || label
                        .parse()
                        .is_ok_and(|generation: i64| generation >= live.meta.generation)
            })
    }

    /// Whether its status describes its present spec.
    pub fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.object.meta.generation
    }

    /// Whether it has all its pods, each ready and made from the present template.
    pub fn is_rolled_out(&self) -> bool {
        let status = &self.status;
        self.is_observed()
            && !self.object.is_deleting()
            && status.updated_replicas >= self.replicas()
            && status.replicas <= status.updated_replicas
            && status.available_replicas >= status.updated_replicas
            && self.staying_pods().all(Pod::is_ready)
    }

    /// Whether its present template has yet to have all its pods ready for the first time.
    pub fn is_rolling(&self) -> bool {
        let status = &self.status;
        let is_under_way = |condition: &Condition| {
            condition.r#type == "Progressing" && condition.reason != "NewReplicaSetAvailable"
        };
        !self.is_rolled_out()
            && (!self.is_observed()
                || status.current_revision != status.update_revision
                || status.conditions.iter().any(is_under_way))
    }

    /// Whether it is scaled to 0, with no pod left and none about to be made.
    pub fn is_stopped(&self) -> bool {
        self.replicas() == 0
            && self.is_observed()
            && self.status.replicas == 0
            && self.pods.is_empty()
    }

    /// Its pods that are not being deleted.
    pub fn staying_pods(&self) -> impl Iterator<Item = &Pod<'o>> {
        self.pods.iter().filter(|pod| !pod.object.is_deleting())
    }

    /// Whether `pod` was made from the present template. A Deployment's status does not tell.
    pub fn is_latest(&self, pod: &Pod) -> Option<bool> {
        let revision = pod.object.label("controller-revision-hash")?;
        Some(self.status.update_revision.as_ref()?.ends_with(revision))
    }

    /// Whether it is a StatefulSet with the policy `OrderedReady`.
    pub fn waits_for_each_pod(&self) -> bool {
        self.is_stateful() && self.spec.pod_management_policy.as_deref() != Some("Parallel")
    }

    /// An outdated pod that is not ready, which an `OrderedReady` StatefulSet waits for instead of
    /// replacing it.
    pub fn blocking_pod(&self) -> Option<&Pod<'o>> {
        let by_hand = self
            .spec
            .update_strategy
            .as_ref()
            .is_some_and(|strategy| strategy.r#type == "OnDelete");
        if by_hand || !self.waits_for_each_pod() || !self.is_observed() {
            return None;
        }
        self.staying_pods()
            .find(|pod| !pod.is_ready() && self.is_latest(pod) == Some(false))
    }
}

/// As kubectl takes it: `deployment/x-meta`.
impl fmt::Display for Workload<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = self.object.resource;
        let group = if resource == KRUISE_STATEFUL_SETS {
            ".apps.kruise.io"
        } else {
            ""
        };
        write!(
            f,
            "{}{group}/{}",
            resource.kind.to_ascii_lowercase(),
            self.object.name()
        )
    }
}
