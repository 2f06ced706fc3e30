//! Telling a rollout that has failed from one that is slow. The operator never says.

use std::time::Duration;

use jiff::Timestamp;

use super::cluster::Cluster;
use super::workload::{Workload, image_of};
use super::{codes, templates};
use crate::health::{self, Course, Pod, Sample, Symptom, Verdict, pods};
use crate::model::{Facts, Finding, resources};

/// The restarts after which a container counts as failing. It is one more than usual: a few are
/// normal while meta waits for its lease and the others wait for meta.
pub const RESTARTS: i32 = pods::RESTARTS + 1;

/// Evidence that the present template of `workload` will not come up.
pub fn of(workload: &Workload, cluster: &Cluster, facts: &Facts) -> Vec<Finding> {
    if !workload.is_observed() {
        return Vec::new();
    }
    let sample = Sample {
        symptoms: symptoms(workload, cluster, facts),
        ..Sample::default()
    };
    let judgement = health::judge(sample, facts);
    if matches!(judgement.verdict, Verdict::Failed(_)) {
        return judgement.blaming_pods().findings;
    }
    let mut conditions = workload.status.conditions.iter();
    if conditions.any(|condition| condition.reason == "ProgressDeadlineExceeded") {
        return vec![Finding::hard_blocker(
            codes::PROGRESS_DEADLINE,
            format!("{workload} exceeded its progress deadline"),
        )];
    }
    Vec::new()
}

/// The finding for a rollout in which no pod has changed for too long.
pub fn stalled(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    if cluster.pods.is_err() {
        return None;
    }
    let pods = cluster.workloads.iter().flat_map(|workload| &workload.pods);
    // A pod that takes long to shut down is on a deadline of its own, which is its
    // `deletionTimestamp`.
    let of_pods = pods.map(|pod| pod.last_change().max(pod.object.meta.deletion_timestamp));
    let of_workloads = cluster
        .workloads
        .iter()
        .map(|workload| workload.object.last_written());
    let last_change: Option<Timestamp> = of_pods
        .chain(of_workloads)
        .chain([cluster.live.last_written()])
        .max()?;
    let deadlines = cluster
        .workloads
        .iter()
        .filter_map(|workload| workload.spec.progress_deadline_seconds);
    let deadline = Duration::from_secs(deadlines.max().unwrap_or_default());
    let sample = Sample {
        symptoms: Vec::new(),
        last_change,
        deadline,
    };
    health::judge(sample, facts).findings.pop()
}

/// The symptoms of the pods on the present template. A crash for want of a meta is inconclusive.
fn symptoms(workload: &Workload, cluster: &Cluster, facts: &Facts) -> Vec<Symptom> {
    let unready = workload
        .staying_pods()
        .filter(|pod| !pod.is_ready() && is_latest(pod, workload, cluster, facts));
    let (own_fault, waiting): (Vec<&Pod>, Vec<&Pod>) = unready.partition(|pod| {
        let needs_meta = pod.failure().is_none_or(|failure| failure.exit.is_some());
        workload.group.role.runs_meta() || !needs_meta || crashed_under_meta(pod, cluster)
    });
    let mut symptoms = pods::symptoms(own_fault, RESTARTS, facts);
    let excused = pods::symptoms(waiting, RESTARTS, facts).into_iter();
    symptoms.extend(excused.map(|symptom| Symptom {
        course: Course::Inconclusive,
        ..symptom
    }));
    symptoms.extend(pods::not_created(workload.object, facts));
    symptoms
}

/// Whether `pod` crashed although meta was ready. Without a meta every other node crashes, and then
/// sits out its back-off, so only a later crash is its own fault.
fn crashed_under_meta(pod: &Pod, cluster: &Cluster) -> bool {
    if !cluster
        .meta_groups()
        .all(|group| cluster.is_rolled_out(group))
    {
        return false;
    }
    let meta_ready = cluster
        .meta_groups()
        .filter_map(|group| cluster.workload(group))
        .flat_map(Workload::staying_pods)
        .filter_map(Pod::readiness_changed_at)
        .max();
    let crashed = pod.last_crash();
    crashed.is_none() || crashed >= meta_ready
}

/// Whether `pod` was made from the present template. Where nothing else tells, its image decides.
fn is_latest(pod: &Pod, workload: &Workload, cluster: &Cluster, facts: &Facts) -> bool {
    if image_of(pod) != workload.image() {
        return false;
    }
    if let Some(is_latest) = workload.is_latest(pod) {
        return is_latest;
    }
    let sets = templates::read(resources::REPLICA_SETS, cluster.live, facts).unwrap_or_default();
    let newest = sets.iter().rfind(|set| set.group == workload.group);
    newest.is_none_or(|set| set.made(pod.object))
}
