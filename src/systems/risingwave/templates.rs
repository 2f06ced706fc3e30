//! Past pod templates, which Kubernetes keeps in ReplicaSets and ControllerRevisions.

use jiff::Timestamp;
use serde_json::Value;

use super::resource::is_charted;
use super::spec::GroupId;
use super::workload::{group_of, image_at, labelled};
use crate::model::{Facts, Object, Resource, resources};

const REVISION: &str = "deployment.kubernetes.io/revision";

/// A pod template that one group's workload has had.
pub struct Template<'o> {
    pub object: &'o Object,
    pub group: GroupId,
    pub image: &'o str,
    /// Going back to a template renumbers it, but keeps this time.
    pub created: Timestamp,
    /// Orders the templates of one group. Meta's Deployment came before its StatefulSet.
    pub order: (bool, i64),
}

impl<'o> Template<'o> {
    fn of(object: &'o Object, live: &Object) -> Option<Self> {
        let group = group_of(object)?;
        let owner = object
            .meta
            .owner_references
            .iter()
            .find(|owner| owner.controller)?;
        let created = object.meta.creation_timestamp?;
        // An earlier resource of this name may have left its workloads behind.
        let is_anothers = owner.name != group.workload_name(live.name())
            || Some(created) < live.meta.creation_timestamp;
        if is_anothers && !is_charted(live) {
            return None;
        }
        let (template, revision) = if object.resource == resources::REPLICA_SETS {
            ("/spec/template", object.annotation(REVISION)?.parse().ok()?)
        } else {
            (
                "/data/spec/template",
                object.value().get("revision")?.as_i64()?,
            )
        };
        let order = (owner.kind == resources::STATEFUL_SETS.kind, revision);
        Some(Self {
            object,
            group,
            image: image_at(object, template)?,
            created,
            order,
        })
    }

    /// Whether `pod` was made from this template.
    pub fn made(&self, pod: &Object) -> bool {
        let is_revision = |hash: &str| self.object.name().ends_with(hash);
        pod.is_controlled_by(self.object)
            || (group_of(pod).as_ref() == Some(&self.group)
                && pod
                    .label("controller-revision-hash")
                    .is_some_and(is_revision))
    }

    /// Always false for a ControllerRevision, which has no status.
    pub fn has_ready_pods(&self) -> bool {
        self.object
            .value()
            .pointer("/status/readyReplicas")
            .and_then(Value::as_u64)
            .is_some_and(|ready| ready > 0)
    }
}

/// The templates that objects of one type hold, each group's oldest first.
pub fn read<'f>(
    resource: Resource,
    live: &Object,
    facts: &'f Facts,
) -> Result<Vec<Template<'f>>, String> {
    let objects = facts
        .list(&labelled(resource, live))
        .known()?
        .unwrap_or_default();
    let mut templates: Vec<_> = objects
        .iter()
        .filter_map(|object| Template::of(object, live))
        .collect();
    templates.sort_by_key(|template| template.order);
    Ok(templates)
}

/// The templates of Deployments, then those of StatefulSets.
pub fn read_all<'f>(live: &Object, facts: &'f Facts) -> Result<Vec<Template<'f>>, String> {
    let [sets, revisions] =
        [resources::REPLICA_SETS, resources::CONTROLLER_REVISIONS].map(|of| read(of, live, facts));
    Ok(sets?.into_iter().chain(revisions?).collect())
}
