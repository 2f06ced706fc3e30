//! What is asked about HA metadata, and what is found in it.

use crate::model::{Finding, RestorePoint, RestoreSource, Verdict, Verified};
use crate::systems::flink::formats::StateFile;
use crate::systems::flink::resource::version::FlinkVersion;

/// The job whose restart is in question.
#[derive(Clone, Copy, Debug)]
pub struct HaSubject<'a> {
    pub namespace: &'a str,
    /// The FlinkDeployment's name; for a session job, that of its cluster.
    pub cluster: &'a str,
    /// `status.jobStatus.jobId`. Without one, every job that has metadata is judged, as suits a
    /// session cluster.
    pub job_id: Option<&'a str>,
    pub session_job: bool,
    /// The Flink version that wrote the metadata, and the one that would read it.
    pub written_by: Option<FlinkVersion>,
    pub restarted_by: Option<FlinkVersion>,
    /// True up to operator 1.10; `None` if the release is not known.
    pub operator_requires_type_label: Option<bool>,
    /// The job runs, so it may replace its checkpoints while we read them.
    pub running: bool,
    pub has_job_manager: bool,
    /// Set if the metadata is in ZooKeeper.
    pub quorum: Option<Quorum<'a>>,
    /// `high-availability.storageDir`, and `.cluster-id`. They matter only when no key shows where
    /// the store is.
    pub storage_dir: Option<&'a str>,
    pub ha_cluster_id: Option<&'a str>,
    /// `job-result-store.storage-path`, which the operator sets anew for each deployment.
    pub job_result_store: Option<&'a str>,
    pub application_result_store: Option<&'a str>,
}

/// Where in ZooKeeper a cluster keeps its metadata, as its configuration says.
#[derive(Clone, Copy, Debug)]
pub struct Quorum<'a> {
    pub servers: &'a str,
    pub root: &'a str,
    /// The znode of the job graphs, if it is not the usual one.
    pub job_graphs: Option<&'a str>,
}

impl<'a> Quorum<'a> {
    /// The list of servers without the chroot that may follow it, and the root with that.
    pub fn servers_and_root(self) -> (&'a str, String) {
        let (servers, chroot) = self.servers.split_once('/').unwrap_or((self.servers, ""));
        (servers, znode_path(&[chroot, self.root]))
    }

    /// Whether the two have the same root, and a server in common. A Service may be named with its
    /// domain or without.
    pub fn is_same_place_as(self, other: Self) -> bool {
        let [(servers, root), (others, other_root)] = [self, other].map(Self::servers_and_root);
        let hosts = |list: &'a str| list.split(',').filter_map(|it| it.trim().split(':').next());
        let extends = |long: &str, short| {
            long.strip_prefix(short)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        root == other_root
            && hosts(servers)
                .any(|one| hosts(others).any(|other| extends(one, other) || extends(other, one)))
    }
}

/// What a cluster's HA store holds, and the verdict on a restart from them.
#[derive(Clone, Debug, Default)]
pub struct HaMetadata {
    /// Whether the operator finds metadata. Its test goes by names and labels, and not by the data.
    pub operator_sees: bool,
    /// What a restart would use. `None` too when several jobs were judged.
    pub checkpoint: Option<RestorePoint>,
    /// Every job that has a ConfigMap or znode.
    pub job_ids: Vec<String>,
    /// `Unsafe` with a blocker; `Unknown` with a warning that says why.
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
    /// The jobs that were judged and have a checkpoint.
    pub jobs: Vec<RestorableJob>,
    /// What a restarted JobManager would load, for whichever job.
    pub job_graphs: Vec<StoredJobGraph>,
}

impl HaMetadata {
    pub fn has_job_graph(&self, job_id: &str) -> bool {
        self.job_graphs.iter().any(|graph| graph.job_id == job_id)
    }
}

/// A job that has at least one usable checkpoint key.
#[derive(Clone, Debug, PartialEq)]
pub struct RestorableJob {
    pub id: String,
    /// Usable keys by checkpoint id, the newest first.
    pub checkpoints: Vec<(u64, StateFile)>,
}

impl RestorableJob {
    /// The newest checkpoint, as far as its key tells.
    pub fn restore_point(&self) -> Option<RestorePoint> {
        Some(RestorePoint {
            checkpoint_id: Some(self.checkpoints.first()?.0),
            job_id: Some(self.id.clone()),
            verified: Verified::Pointer,
            ..RestorePoint::new(RestoreSource::HaMetadata)
        })
    }
}

/// A usable job graph key, and the file that it points to.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredJobGraph {
    pub job_id: String,
    /// The name of the ConfigMap or znode.
    pub holder: String,
    pub key: String,
    pub file: StateFile,
}

/// The absolute path that these parts make, whatever slashes they have at their ends.
pub(super) fn znode_path(parts: &[&str]) -> String {
    let segments = parts.iter().flat_map(|part| part.split('/'));
    segments
        .filter(|it| !it.is_empty())
        .flat_map(|it| ["/", it])
        .collect()
}
