//! Following a change of the spec to its end.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cluster::Cluster;
use super::spec::Spec;
use super::status;
use super::workload::{Workload, image_of};
use crate::model::{
    Ending, Facts, Next, Object, Operation, Outcome, Phase, Progress, Step, Verb, time,
};

/// Whether the way back is open depends on whether meta has started, so a failure elsewhere waits this long for that.
const META_VERDICT: Duration = Duration::from_secs(180);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeNotes {
    /// The write changed replica counts, so other counts mean that it was overwritten.
    pub scales: bool,
}

pub fn follow(operation: &Operation, live: &Object, facts: &Facts) -> Next {
    if live.meta.generation > operation.generation && is_overwritten(operation, Spec(live.spec())) {
        return Next::Done(Ending::superseded());
    }
    let cluster = match Cluster::read(live, facts) {
        Ok(cluster) => cluster,
        Err(unreadable) => return Next::Wait(status::unknown(live, *unreadable).into()),
    };
    let mut written = cluster
        .workloads
        .iter()
        .filter(|workload| workload.is_written_for(live));
    if let Some(pod) = written
        .find_map(Workload::blocking_pod)
        .filter(|_| cluster.held().is_none())
    {
        let description = format!(
            "delete pod/{}, which is outdated and not ready",
            pod.object.name()
        );
        return Next::Step(Step::delete(description, pod.object));
    }
    let status = status::status(&cluster, facts);
    let verdict_due = time::after(operation.since, META_VERDICT);
    match status.phase {
        Phase::UpgradeFailed
            if operation.verb == Verb::Upgrade
                && facts.now < verdict_due
                && is_meta_open(&cluster) =>
        {
            let summary = format!("{}; waiting to see whether meta does", status.summary);
            Next::Wait(Progress {
                summary,
                until: Some(verdict_due),
                ..status.into()
            })
        }
        Phase::Ready | Phase::Suspended => Next::Done(Ending {
            tried_spec: status.phase == Phase::Ready,
            ..Ending::new(Outcome::Succeeded, status.findings)
        }),
        phase if phase.has_failed() => Next::Done(Ending::new(Outcome::Failed, status.findings)),
        _ => Next::Wait(Progress {
            critical: !pods_to_delete(&cluster, cluster.spec).is_empty(),
            ..status.into()
        }),
    }
}

/// Meta's new pod has neither come up nor run into trouble.
fn is_meta_open(cluster: &Cluster) -> bool {
    let mut metas = cluster
        .groups
        .iter()
        .filter(|group| group.id.role.runs_meta() && !cluster.is_rolled_out(group));
    metas.any(|group| {
        let mut pods = cluster
            .workload(group)
            .into_iter()
            .flat_map(Workload::staying_pods);
        !pods.any(|pod| image_of(pod) == group.image && pod.trouble().is_some())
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

/// Scale views and the operator's conversion of the old shape raise the generation too, and undo nothing.
fn is_overwritten(operation: &Operation, live: Spec) -> bool {
    let asked = Spec(&operation.spec);
    let scale = |spec: Spec| {
        spec.groups()
            .into_iter()
            .map(|group| (group.id, group.replicas))
            .collect::<Vec<_>>()
    };
    if operation.notes.read::<ChangeNotes>().scales && scale(asked) != scale(live) {
        return true;
    }
    if live.is_old_shape() && live.text(&["image"]).is_some() {
        return asked.images() != live.images() || asked.get(&["global"]) != live.get(&["global"]);
    }
    asked.without_scale() != live.without_scale()
}
