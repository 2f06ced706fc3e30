//! Telling a rollout that has failed from one that is slow. The operator never says.

use std::time::Duration;

use jiff::Timestamp;

use super::cluster::Cluster;
use super::workload::{Workload, image_of};
use super::{codes, templates};
use crate::health::{self, Course, Pod, Sample, Symptom, Verdict, pods};
use crate::model::{Facts, Finding, resources};

/// One more than usual: a few restarts are normal while meta waits for its lease and the others wait for meta.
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
    if workload
        .status
        .conditions
        .iter()
        .any(|is| is.reason == "ProgressDeadlineExceeded")
    {
        return vec![Finding::refusal(
            codes::PROGRESS_DEADLINE,
            format!("{workload} exceeded its progress deadline"),
        )];
    }
    Vec::new()
}

/// The finding for a rollout in which no pod has changed for too long.
pub fn stalled(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    cluster.pods.as_ref().ok()?;
    let pods = cluster.workloads.iter().flat_map(|workload| &workload.pods);
    // A pod that takes long to shut down is on a deadline of its own, which is its `deletionTimestamp`.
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
    health::judge(
        Sample {
            symptoms: Vec::new(),
            last_change,
            deadline,
        },
        facts,
    )
    .findings
    .pop()
}

fn symptoms(workload: &Workload, cluster: &Cluster, facts: &Facts) -> Vec<Symptom> {
    let unready = workload
        .staying_pods()
        .filter(|pod| !pod.is_ready() && is_latest(pod, workload, cluster, facts));
    let (own_fault, waiting): (Vec<&Pod>, Vec<&Pod>) = unready.partition(|pod| {
        let needs_meta = pod.trouble().is_none_or(|trouble| trouble.exit.is_some());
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

/// Without a meta every other node crashes, and then sits out its back-off. Only a later crash is its own.
fn crashed_under_meta(pod: &Pod, cluster: &Cluster) -> bool {
    let metas = || {
        cluster
            .groups
            .iter()
            .filter(|group| group.id.role.runs_meta())
    };
    let pods = metas()
        .filter_map(|group| cluster.workload(group))
        .flat_map(Workload::staying_pods);
    let conditions = pods.flat_map(|meta| meta.status.conditions.iter().flatten());
    let meta_ready = conditions
        .filter(|is| is.type_ == "Ready")
        .filter_map(|is| is.last_transition_time.as_ref())
        .max();
    let containers = pod
        .status
        .container_statuses
        .iter()
        .chain(&pod.status.init_container_statuses)
        .flatten();
    let crashed = containers
        .filter_map(|it| {
            it.last_state
                .as_ref()?
                .terminated
                .as_ref()?
                .finished_at
                .as_ref()
        })
        .max();
    metas().all(|group| cluster.is_rolled_out(group))
        && (crashed.is_none() || crashed >= meta_ready)
}

fn is_latest(pod: &Pod, workload: &Workload, cluster: &Cluster, facts: &Facts) -> bool {
    let by_replica_set = || {
        let sets = templates::read(resources::REPLICA_SETS, cluster.live, facts).ok()?;
        Some(
            sets.iter()
                .rfind(|set| set.group == workload.group)?
                .made(pod.object),
        )
    };
    image_of(pod) == workload.image()
        && workload
            .is_latest(pod)
            .or_else(by_replica_set)
            .unwrap_or(true)
}
