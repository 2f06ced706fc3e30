//! Flink's Kubernetes HA metadata, and what a restarted JobManager would make of it.
//!
//! [`inspect`] judges from the ConfigMaps alone; [`verify`] follows their keys into storage. Both assume that the
//! restart relies on HA metadata: a caller that knows better softens or drops their findings.

pub mod codes;
mod inspect;
mod keys;
mod store;
#[cfg(test)]
mod tests;
mod verify;
mod versions;

pub use self::verify::{Verification, verify};
use super::formats::StateFile;
use super::version::FlinkVersion;
use crate::model::{Fact, Facts, Finding, Object, RestorePoint, Selection, Verdict, resources};

/// The job whose restart is in question.
#[derive(Clone, Copy, Debug)]
pub struct HaSubject<'a> {
    pub namespace: &'a str,
    /// The FlinkDeployment's name; for a session job, that of its cluster.
    pub cluster: &'a str,
    /// `status.jobStatus.jobId`. Without one, every job that has metadata is judged, as suits a session cluster.
    pub job_id: Option<&'a str>,
    pub session_job: bool,
    pub written_by: Option<FlinkVersion>,
    pub restarted_by: Option<FlinkVersion>,
    /// True up to operator 1.10; `None` if the release is not known.
    pub operator_requires_type_label: Option<bool>,
    pub running: bool,
    /// `high-availability.storageDir`, and `.cluster-id`. They matter only when no key shows where the store is.
    pub storage_dir: Option<&'a str>,
    pub ha_cluster_id: Option<&'a str>,
    /// `job-result-store.storage-path`, which the operator sets anew for each deployment.
    pub job_result_store: Option<&'a str>,
}

#[derive(Clone, Debug, Default)]
pub struct HaMetadata {
    /// The operator's own test, which looks at names and labels but not at the data.
    pub operator_sees: bool,

    /// What a restart would use. `None` too when several jobs were judged.
    pub checkpoint: Option<RestorePoint>,
    /// Every job that has a ConfigMap.
    pub job_ids: Vec<String>,
    /// `Unsafe` with a blocker; `Unknown` with a warning that says why.
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// The jobs that were judged and have a checkpoint.
    jobs: Vec<RestorableJob>,
    /// What a restarted JobManager would load, for whichever job.
    job_graphs: Vec<StoredJobGraph>,
}

impl HaMetadata {
    pub fn has_job_graph(&self, job_id: &str) -> bool {
        self.job_graphs.iter().any(|graph| graph.job_id == job_id)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct RestorableJob {
    id: String,
    /// Usable keys by checkpoint id, the newest first.
    checkpoints: Vec<(u64, StateFile)>,
}

#[derive(Clone, Debug, PartialEq)]
struct StoredJobGraph {
    job_id: String,
    config_map: String,
    key: String,
    file: StateFile,
}

/// The operator's selector. Flink sets this `type` in standalone mode too.
pub fn selection(namespace: &str, cluster: &str) -> Selection {
    Selection::within(resources::CONFIG_MAPS, namespace)
        .label("type", "flink-native-kubernetes")
        .keyed("app", cluster)
}

/// A cluster's HA ConfigMaps, without its configuration and pod template, which carry the same labels.
pub fn config_maps<'f>(namespace: &str, cluster: &str, facts: &'f Facts) -> Fact<Vec<&'f Object>> {
    facts
        .list(&selection(namespace, cluster))
        .map(keys::ha_config_maps)
}

pub fn inspect(subject: &HaSubject, facts: &Facts) -> Fact<HaMetadata> {
    config_maps(subject.namespace, subject.cluster, facts)
        .map(|maps| inspect::judge(subject, &maps))
}
