//! Following a change of the spec to its end.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cluster::Cluster;
use super::spec::Spec;
use super::status;
use super::streaming::{self, Streaming};
use super::workload::{Workload, image_of};
use crate::model::{
    Facts, Next, Object, Operation, Outcome, Phase, Progress, RolloutResult, Step, Verb, time,
};

/// How long a failure of another component waits for meta to start or fail. Whether a rollback is
/// safe depends on that.
const META_VERDICT: Duration = Duration::from_secs(180);

/// What a plan stores in the record for following it. Add to it, never rename a field.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeNotes {
    /// The write changed replica counts, so other counts mean that it was overwritten.
    pub scales: bool,
    /// The databases that committed barriers before the write, and so must do that again.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub streaming: BTreeSet<String>,
}

/// What to do next about an upgrade or a rollback.
pub fn follow(operation: &Operation, notes: &ChangeNotes, live: &Object, facts: &Facts) -> Next {
    let has_changed = live.meta.generation > operation.generation;
    if has_changed && is_overwritten(Spec(&operation.spec), notes, Spec(live.spec())) {
        return Next::Done(RolloutResult::superseded());
    }
    let cluster = match Cluster::read(live, facts) {
        Ok(cluster) => cluster,
        Err(unreadable) => return Next::Wait(status::unknown(live, *unreadable).into()),
    };
    let mut written = cluster
        .workloads
        .iter()
        .filter(|workload| workload.is_written_for(live));
    if cluster.held().is_none()
        && let Some(pod) = written.find_map(Workload::blocking_pod)
    {
        let description = format!(
            "delete pod/{}, which is outdated and not ready",
            pod.object.name()
        );
        return Next::Step(Step::delete(description, pod.object));
    }
    let status = status::status(&cluster, facts);
    let verdict_due = time::after(operation.since, META_VERDICT);
    let may_wait_for_meta = operation.verb == Verb::Upgrade && facts.now < verdict_due;
    match status.phase {
        Phase::UpgradeFailed if may_wait_for_meta && is_meta_undecided(&cluster) => {
            let summary = format!("{}; waiting to see whether meta does", status.summary);
            Next::Wait(Progress {
                summary,
                until: Some(verdict_due),
                ..status.into()
            })
        }
        Phase::Ready if !has_recovered(notes, &cluster, facts) => {
            facts.look_again_in(streaming::LOOK_AGAIN);
            Next::Wait(Progress {
                summary: "all pods are ready; waiting for streaming to recover".to_owned(),
                ..status.into()
            })
        }
        Phase::Ready | Phase::Suspended => Next::Done(RolloutResult {
            tried_spec: status.phase == Phase::Ready,
            ..RolloutResult::new(Outcome::Succeeded, status.findings)
        }),
        phase if phase.has_failed() => {
            Next::Done(RolloutResult::new(Outcome::Failed, status.findings))
        }
        _ => Next::Wait(Progress {
            critical: !pods_to_delete(&cluster, cluster.spec).is_empty(),
            ..status.into()
        }),
    }
}

/// Whether all that streamed before the write does so again, as far as can be seen.
fn has_recovered(notes: &ChangeNotes, cluster: &Cluster, facts: &Facts) -> bool {
    match streaming::observe(cluster, facts) {
        // A release from before 2.3 has one series for all databases.
        Streaming::Advancing(now) if now.contains("") || notes.streaming.contains("") => true,
        Streaming::Advancing(now) => notes.streaming.is_subset(&now),
        // Metrics that could be read before are back once a pod of meta leads.
        Streaming::Still | Streaming::Failing(_) | Streaming::Unread(_) => {
            notes.streaming.is_empty()
        }
        Streaming::NotAsked => true,
    }
}

/// Whether meta's new pod has neither come up nor failed.
fn is_meta_undecided(cluster: &Cluster) -> bool {
    let mut metas = cluster
        .meta_groups()
        .filter(|group| !cluster.is_rolled_out(group));
    metas.any(|group| {
        let mut pods = cluster
            .workload(group)
            .into_iter()
            .flat_map(Workload::staying_pods);
        !pods.any(|pod| image_of(pod) == group.image && pod.failure().is_some())
    })
}

/// The pods that will hold up an `OrderedReady` StatefulSet once it has the images of `wanted`.
pub fn pods_to_delete<'f>(cluster: &Cluster<'f>, wanted: Spec) -> Vec<&'f Object> {
    let images = wanted.images();
    let ordered = cluster
        .workloads
        .iter()
        .filter(|workload| workload.waits_for_each_pod());
    let stuck = ordered.flat_map(|workload| {
        let image = images.of(&workload.group);
        workload
            .staying_pods()
            .filter(move |pod| !pod.is_ready() && image_of(pod) != image)
    });
    stuck.map(|pod| pod.object).collect()
}

/// Whether somebody has undone what we asked for. A higher generation does not show that: scale
/// views and the operator's conversion of the old shape raise it too.
fn is_overwritten(asked: Spec, notes: &ChangeNotes, live: Spec) -> bool {
    let scale = |spec: Spec| {
        spec.groups()
            .into_iter()
            .map(|group| (group.id, group.replicas))
            .collect::<Vec<_>>()
    };
    if notes.scales && scale(asked) != scale(live) {
        return true;
    }
    if live.is_old_shape() && live.text(&["image"]).is_some() {
        return asked.images() != live.images() || asked.get(&["global"]) != live.get(&["global"]);
    }
    asked.without_scale() != live.without_scale()
}
