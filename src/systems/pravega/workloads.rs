//! The StatefulSets, Deployment and ConfigMap that the operator makes from a spec.

use serde::Deserialize;
use serde_json::Value;

use super::cluster::{Cluster, State};
use super::members::{Member, Members, listed};
use super::product::{Part, Product};
use super::templates::Template;
use crate::model::{Facts, Finding, MASK, Object, Selection, Severity, json, resources};
use crate::systems::evidence;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WorkloadStatus {
    observed_generation: i64,
    replicas: u32,
    updated_replicas: u32,
    update_revision: String,
}

/// A StatefulSet, or the controllers' Deployment.
pub struct Workload<'f> {
    pub object: &'f Object,
    pub template: Template<'f>,
    status: WorkloadStatus,
}

impl<'f> Workload<'f> {
    fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.object.meta.generation
    }

    /// Whether all its pods were made from its present template.
    pub fn is_rolled_out(&self) -> bool {
        self.is_observed() && self.status.updated_replicas == self.status.replicas
    }

    /// A StatefulSet's pods that were made from an earlier template.
    pub fn outdated<'m>(&self, members: &'m Members<'f>) -> impl Iterator<Item = &'m Member<'f>> {
        let is_known = self.is_observed() && !self.status.update_revision.is_empty();
        members.all.iter().filter(move |member| {
            let pod = member.pod.object;
            is_known
                && pod.is_controlled_by(self.object)
                && pod
                    .label("controller-revision-hash")
                    .is_some_and(|hash| hash != self.status.update_revision)
        })
    }
}

/// The StatefulSets and the Deployment, with a finding for each type that could not be read.
pub fn workloads<'f>(cluster: &Cluster, facts: &'f Facts) -> (Vec<Workload<'f>>, Vec<Finding>) {
    let (mut found, mut findings) = (Vec::new(), Vec::new());
    let controllers = cluster
        .parts()
        .contains(&Part::Controller)
        .then_some(resources::DEPLOYMENTS);
    for resource in [resources::STATEFUL_SETS].into_iter().chain(controllers) {
        let (objects, unreadable) = listed(&cluster.product.owned(resource, cluster.live), facts);
        findings.extend(unreadable);
        for object in objects.iter().filter(|object| !object.is_deleting()) {
            if let Some(template) = json::get(object.spec(), &["template"])
                && let Some(template) = Template::read(cluster.product, template)
            {
                found.push(Workload {
                    object,
                    template,
                    status: object.view("/status").unwrap_or_default(),
                });
            }
        }
    }
    (found, findings)
}

/// The name of an option in the spec that the operator has not put into the pods' ConfigMap.
pub fn unapplied_option<'o>(
    cluster: &Cluster<'o>,
    facts: &Facts,
) -> Result<Option<&'o str>, Finding> {
    let options =
        json::get(cluster.spec(), cluster.product.options_path()).and_then(Value::as_object);
    let Some(options) = options.filter(|options| !options.is_empty()) else {
        return Ok(None);
    };
    let (namespace, name) = (cluster.live.namespace(), cluster.live.name());
    let selection = match cluster.product {
        Product::Pravega => Selection::named(
            resources::CONFIG_MAPS,
            namespace,
            &format!("{name}-pravega-segmentstore"),
        )
        .label("app", "pravega-cluster"),
        Product::BookKeeper => {
            Selection::named(resources::CONFIG_MAPS, namespace, &format!("{name}-bookie"))
        }
    };
    let unreadable =
        |reason: String| evidence::unreadable(&selection, &reason).softened(Severity::Warning);
    let Some(config) = facts.get(&selection).known().map_err(unreadable)? else {
        return Ok(None);
    };
    let data = |key: &str| json::get(config.value(), &["data", key]).and_then(Value::as_str);
    let java_options = format!(" {} ", data("JAVA_OPTS").unwrap_or_default());
    let is_applied = |name: &str, value: &str| match cluster.product {
        Product::Pravega => java_options.contains(&format!(" -D{name}={value} ")),
        Product::BookKeeper => data(&format!("BK_{name}")) == Some(value),
    };
    // A dump may mask a value on one side only.
    let differs = |name, value: &str| {
        !value.contains(MASK) && !is_applied(name, value) && !is_applied(name, MASK)
    };
    let missing = options
        .iter()
        .find(|(name, value)| value.as_str().is_some_and(|value| differs(name, value)));
    Ok(missing.map(|(name, _)| name.as_str()))
}

/// A pod that a rollback is waiting for in vain, once its StatefulSet is whole and ready on the old
/// version.
pub fn left_behind<'m, 'f>(
    cluster: &Cluster,
    members: &'m Members<'f>,
    facts: &'f Facts,
) -> Option<&'m Member<'f>> {
    if cluster.state != State::RollingBack {
        return None;
    }
    let part = cluster.active_part()?;
    let (workloads, _) = workloads(cluster, facts);
    let is_back = |member: &Member| member.version == Some(cluster.wanted) && member.pod.is_ready();
    let total = usize::try_from(cluster.product.replicas(part, cluster.spec())?).ok()?;
    if members.of(part).count() != total || !members.of(part).all(is_back) {
        return None;
    }
    let reverted = workloads
        .iter()
        .find(|one| one.template.part == part && one.template.version == Some(cluster.wanted))?;
    reverted.outdated(members).next()
}
