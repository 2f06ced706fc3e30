//! The cluster's pods. The status lags them by up to 30 s and has no `observedGeneration`, so they
//! are the evidence that a spec runs.

use super::cluster::Cluster;
use super::product::Part;
use super::templates::Template;
use crate::health::{Pod, pods};
use crate::model::{Component, Facts, Finding, Object, Selection, Severity, resources};
use crate::systems::evidence;

/// One pod of the cluster.
pub struct Member<'f> {
    pub pod: Pod<'f>,
    pub part: Part,
    pub version: Option<&'f str>,
    pub repository: Option<&'f str>,
}

impl Member<'_> {
    pub fn name(&self) -> &str {
        self.pod.object.name()
    }

    pub fn uid(&self) -> &str {
        &self.pod.object.meta.uid
    }

    /// Whether the pod has a symptom that `health` counts as a failure.
    pub fn has_failed(&self, facts: &Facts) -> bool {
        pods::symptoms([&self.pod], pods::RESTARTS, facts)
            .iter()
            .any(|symptom| symptom.is_failure(facts))
    }
}

/// All pods of the cluster.
pub struct Members<'f> {
    /// In the order of an upgrade, without those that are being deleted.
    pub all: Vec<Member<'f>>,
    /// Why the pods could not be read.
    pub unreadable: Option<Finding>,
}

impl<'f> Members<'f> {
    pub fn read(cluster: &Cluster, facts: &'f Facts) -> Self {
        let (pods, unreadable) =
            listed(&cluster.product.owned(resources::PODS, cluster.live), facts);
        let member = |pod: &'f Object| {
            let template = Template::read(cluster.product, pod.value())?;
            let repository = template.repository();
            Some(Member {
                pod: Pod::of(pod),
                part: template.part,
                version: template.version,
                repository,
            })
        };
        let mut all: Vec<_> = pods
            .iter()
            .filter(|pod| !pod.is_deleting())
            .filter_map(member)
            .collect();
        all.sort_by_key(|member| (member.part, member.name().len(), member.pod.object.name()));
        Self { all, unreadable }
    }

    /// Whether the pods could be read.
    pub fn are_known(&self) -> bool {
        self.unreadable.is_none()
    }

    pub fn of(&self, part: Part) -> impl Iterator<Item = &Member<'f>> {
        self.all.iter().filter(move |member| member.part == part)
    }

    pub fn objects(&self) -> impl Iterator<Item = &'f Object> {
        self.all.iter().map(|member| member.pod.object)
    }

    pub fn not_on(&self, version: &str) -> impl Iterator<Item = &Member<'f>> {
        self.all
            .iter()
            .filter(move |member| member.version != Some(version))
    }

    /// Whether each part has as many pods as the spec asks for, all ready.
    pub fn are_ready(&self, cluster: &Cluster) -> bool {
        let is_complete = |part: &Part| {
            cluster
                .product
                .replicas(*part, cluster.spec())
                .is_none_or(|total| count(self.of(*part)) == total)
        };
        cluster.parts().iter().all(is_complete)
            && self.all.iter().all(|member| member.pod.is_ready())
    }

    /// Each part's pods, counted against `spec.version`. The operator reports no total, so that
    /// comes from the spec.
    pub fn components(&self, cluster: &Cluster) -> Vec<Component> {
        let component = |&part: &Part| {
            let mut component = Component {
                name: part.name().to_owned(),
                total: cluster.product.replicas(part, cluster.spec()),
                ..Component::default()
            };
            if self.are_known() {
                let updated = self
                    .of(part)
                    .filter(|member| member.version == Some(cluster.wanted));
                component.updated = Some(count(updated));
                component.ready = Some(count(self.of(part).filter(|member| member.pod.is_ready())));
            } else if cluster.active_part() == Some(part)
                && let Some(progress) = cluster.progress()
            {
                // The operator's progress message is the number of pods that it has updated.
                component.updated = progress.message.parse().ok();
            }
            component
        };
        cluster.parts().iter().map(component).collect()
    }

    /// `0.9.0: a, b; 0.10.0: c (not ready)`, or `None` when all run one version.
    pub fn mixed_versions(&self) -> Option<String> {
        let mut versions: Vec<_> = self.all.iter().map(|member| member.version).collect();
        versions.sort_by_key(|version| (version.and_then(super::spec::release), *version));
        versions.dedup();
        let group = |version: &Option<&str>| {
            let pods = self.all.iter().filter(|member| member.version == *version);
            let name = |member: &Member| {
                if member.pod.is_ready() {
                    member.name().to_owned()
                } else {
                    format!("{} (not ready)", member.name())
                }
            };
            format!(
                "{}: {}",
                version.unwrap_or("no version"),
                pods.map(name).collect::<Vec<_>>().join(", ")
            )
        };
        (versions.len() > 1).then(|| versions.iter().map(group).collect::<Vec<_>>().join("; "))
    }
}

fn count<T>(items: impl Iterator<Item = T>) -> u32 {
    items.count().try_into().unwrap_or(u32::MAX)
}

/// The objects that `selection` names, or none and a warning if they cannot be read.
pub fn listed<'f>(selection: &Selection, facts: &'f Facts) -> (&'f [Object], Option<Finding>) {
    match facts.list(selection).known() {
        Ok(objects) => (objects.unwrap_or_default(), None),
        Err(reason) => (
            &[],
            Some(evidence::unreadable(selection, &reason).softened(Severity::Warning)),
        ),
    }
}
