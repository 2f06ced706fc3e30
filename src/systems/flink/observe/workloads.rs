//! The Deployment and the pods that run a job.

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::DeploymentStatus;

use crate::model::{Fact, Facts, Object, Selection, resources};
use crate::systems::flink::resource::job::Job;

const FLINK_TYPES: [&str; 2] = ["flink-native-kubernetes", "flink-standalone-kubernetes"];

/// The JobManager's Deployment.
pub fn deployment<'f>(job: &Job, facts: &'f Facts) -> Fact<&'f Object> {
    facts.get(
        &Selection::named(
            resources::DEPLOYMENTS,
            job.object.namespace(),
            job.cluster(),
        )
        .label("component", "jobmanager"),
    )
}

/// The JobManager and TaskManager pods of the job's cluster.
pub fn pods<'f>(job: &Job, facts: &'f Facts) -> Fact<&'f [Object]> {
    facts.list(&pods_of(job.object.namespace(), job.cluster()))
}

/// The read that finds the pods of a Flink cluster.
pub fn pods_of(namespace: &str, cluster: &str) -> Selection {
    Selection::within(resources::PODS, namespace)
        .label_in("type", &FLINK_TYPES)
        .keyed("app", cluster)
}

/// The operator's own test for a JobManager that has never been available. Like the operator, it
/// misses one whose first status was written a second after its creation.
pub fn never_started(deployment: &Object) -> bool {
    let status: DeploymentStatus = deployment.view("/status").unwrap_or_default();
    status.conditions.iter().flatten().any(|condition| {
        let changed: Option<Timestamp> = condition.last_transition_time.as_ref().map(|time| time.0);
        condition.type_ == "Available"
            && condition.status == "False"
            && changed == deployment.meta.creation_timestamp
    })
}
