//! A RisingWave resource with its workloads and pods.

use serde::Deserialize;

use super::codes;
use super::note::Note;
use super::resource::is_charted;
use super::spec::{Group, Role, Spec};
use super::workload::{CLONE_SETS, Condition, KRUISE_STATEFUL_SETS, Workload, labelled};
use crate::model::{self, Facts, Finding, Object, Suggestion, Target, resources};
use crate::systems::evidence;

/// The annotation that pauses the operator for one cluster, whatever its value.
pub const PAUSE: &str = "risingwave.risingwavelabs.com/pause-reconcile";

/// What the operator reports. It freezes during a pause, and crashing pods never show in its
/// conditions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    observed_generation: i64,
    conditions: Vec<Condition>,
    pub scale_views: Vec<ScaleView>,
}

/// A RisingWaveScaleView, which holds the replica counts of some groups.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ScaleView {
    pub name: String,
    pub component: String,
    pub group_locks: Vec<GroupLock>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupLock {
    pub name: String,
    pub replicas: u32,
}

impl Report {
    /// What an operator would report of a chart's workloads.
    fn of_chart(live: &Object, workloads: &[Workload]) -> Self {
        let is_new = workloads.iter().all(|it| it.object.meta.generation <= 1);
        let state = match workloads.iter().any(Workload::is_rolling) {
            true if is_new => "Initializing",
            true => "Upgrading",
            false => "Running",
        };
        Self {
            observed_generation: live.meta.generation,
            conditions: vec![Condition {
                r#type: state.to_owned(),
                status: "True".to_owned(),
                reason: String::new(),
            }],
            scale_views: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Whether the operator has seen the live spec.
    pub fn has_picked_up(&self, live: &Object) -> bool {
        self.observed_generation >= live.meta.generation
    }

    /// Whether some spec has been rolled out in full.
    pub fn has_run(&self) -> bool {
        !self.is_empty() && !self.holds("Initializing")
    }

    pub fn is_upgrading(&self) -> bool {
        self.holds("Upgrading")
    }

    /// Whether the operator takes the live spec for rolled out, and so writes no workload.
    pub fn is_settled(&self, live: &Object) -> bool {
        self.has_picked_up(live) && self.has_run() && self.holds("Running") && !self.is_upgrading()
    }

    fn holds(&self, kind: &str) -> bool {
        self.conditions
            .iter()
            .any(|condition| condition.r#type == kind && condition.status == "True")
    }
}

/// A RisingWave resource with its workloads and pods.
pub struct Cluster<'f> {
    pub live: &'f Object,
    pub spec: Spec<'f>,
    pub groups: Vec<Group<'f>>,
    pub report: Report,
    /// Only those that `live` controls.
    pub workloads: Vec<Workload<'f>>,
    /// Every pod that has its labels, or why they could not be read.
    pub pods: Result<&'f [Object], String>,
    /// Present while a meta migration is open.
    pub note: Option<Note>,
}

impl<'f> Cluster<'f> {
    /// Fails if the status or the workloads cannot be read. Unreadable pods are no error.
    pub fn read(live: &'f Object, facts: &'f Facts) -> Result<Self, Box<Finding>> {
        let spec = Spec(live.spec());
        let list = |resource| {
            facts
                .list(&labelled(resource, live))
                .known()
                .map(Option::unwrap_or_default)
        };
        let mut types = vec![resources::DEPLOYMENTS, resources::STATEFUL_SETS];
        if spec.uses_kruise() {
            types.extend([CLONE_SETS, KRUISE_STATEFUL_SETS]);
        }
        let lists: Vec<_> = types
            .into_iter()
            .map(|resource| (resource, list(resource)))
            .collect();
        let pods = list(resources::PODS);

        let mut report = live
            .view("/status")
            .map_err(|why| Finding::acceptable_blocker(model::codes::STATUS_UNREADABLE, why))?;
        let mut workloads = Vec::new();
        for (resource, objects) in lists {
            let objects =
                objects.map_err(|why| evidence::unreadable(labelled(resource, live), &why))?;
            let pods = pods.as_ref().copied().unwrap_or_default();
            workloads.extend(
                objects
                    .iter()
                    .filter_map(|object| Workload::of(object, live, pods)),
            );
        }
        let mut groups = spec.groups();
        if is_charted(live) {
            report = Report::of_chart(live, &workloads);
            // The derived spec has meta alone.
            let others = workloads.iter().filter(|it| !it.group.role.runs_meta());
            groups.extend(others.map(|workload| Group {
                id: workload.group.clone(),
                replicas: workload.replicas(),
                image: workload.image(),
                own_image: None,
                entry: None,
            }));
            groups.sort_by(|one, other| one.id.cmp(&other.id));
        }
        Ok(Self {
            live,
            spec,
            groups,
            report,
            workloads,
            pods,
            note: Note::on(live),
        })
    }

    /// The plugin's command `verb` for this cluster.
    pub fn suggest(&self, verb: &str) -> Suggestion {
        Suggestion::plugin(verb, &Target::of(self.live))
    }

    pub fn is_paused(&self) -> bool {
        self.live.annotation(PAUSE).is_some()
    }

    pub fn unpause_command(&self) -> Suggestion {
        Suggestion::kubectl(
            self.live.namespace(),
            [
                "annotate",
                &Target::of(self.live).to_string(),
                &format!("{PAUSE}-"),
            ],
        )
    }

    /// The workload that runs a group. Where there are two, one that is not scaled to 0, then the
    /// StatefulSet.
    pub fn workload(&self, group: &Group) -> Option<&Workload<'f>> {
        let candidates = self
            .workloads
            .iter()
            .filter(|workload| workload.group == group.id);
        candidates.max_by_key(|workload| (workload.replicas() > 0, workload.is_stateful()))
    }

    /// Whether the operator has written the live spec to the group's workload, and all its pods are
    /// ready on it.
    pub fn is_rolled_out(&self, group: &Group) -> bool {
        self.workload(group).is_some_and(|workload| {
            workload.is_written_for(self.live)
                && workload.image() == group.image
                && (workload.replicas() > 0 || group.replicas == 0)
                && workload.is_rolled_out()
        })
    }

    /// The groups that run a meta: meta's own, or the standalone one.
    pub fn meta_groups(&self) -> impl Iterator<Item = &Group<'f>> {
        self.groups.iter().filter(|group| group.id.role.runs_meta())
    }

    /// Meta Deployments and CloneSets, which operators from v0.2.5 no longer look at.
    pub fn old_metas(&self) -> Vec<&Workload<'f>> {
        self.metas()
            .filter(|workload| !workload.is_stateful() && !workload.object.is_deleting())
            .collect()
    }

    /// Meta StatefulSets.
    pub fn new_metas(&self) -> Vec<&Workload<'f>> {
        self.metas()
            .filter(|workload| workload.is_stateful())
            .collect()
    }

    pub fn pods_unreadable(&self) -> Option<Finding> {
        self.pods
            .as_ref()
            .err()
            .map(|why| evidence::unreadable(labelled(resources::PODS, self.live), why))
    }

    /// Why no change of the spec can be made now: a pause, or a migration that is open or overdue.
    pub fn held(&self) -> Option<Finding> {
        let (old, new) = (self.old_metas(), self.new_metas());
        let running = |metas: &[&Workload]| {
            metas
                .iter()
                .find(|meta| meta.replicas() > 0)
                .map(ToString::to_string)
        };
        let finding = if let Some((old, new)) = running(&old).zip(running(&new)) {
            let message = format!(
                "{old} and {new} both run a meta, and the operator no longer manages the first"
            );
            Finding::hard_blocker(codes::TWO_METAS, message)
        } else if self.note.is_some() {
            let paused = if self.is_paused() {
                ", and the operator is paused for this cluster until then"
            } else {
                ""
            };
            Finding::hard_blocker(
                codes::MIGRATION_OPEN,
                format!("the meta migration is not finished or aborted{paused}"),
            )
        } else if self.is_paused() {
            let message =
                format!("the operator is paused for this cluster by the annotation {PAUSE}");
            return Some(
                Finding::hard_blocker(codes::PAUSED, message).next(self.unpause_command()),
            );
        } else {
            return None;
        };
        Some(finding.next(self.suggest("migrate meta")))
    }

    /// A stopped meta workload beside one of the other kind.
    pub fn leftover_meta(&self) -> Option<Finding> {
        let (old, new) = (self.old_metas(), self.new_metas());
        if old.is_empty() || new.is_empty() || self.note.is_some() {
            return None;
        }
        let stopped = old.iter().chain(&new).find(|meta| meta.replicas() == 0)?;
        let message = format!("{stopped} is left over, scaled to 0");
        Some(Finding::warning(codes::LEFTOVER_META, message).next(self.suggest("migrate meta")))
    }

    fn metas(&self) -> impl Iterator<Item = &Workload<'f>> {
        self.workloads
            .iter()
            .filter(|workload| workload.group.role == Role::Meta)
    }
}
