//! A job with its surroundings: its configuration, its HA metadata and its session.

use std::cell::OnceCell;

use jiff::Timestamp;

use super::config::{CHECKPOINT_DIRECTORY, Config, HA_DIRECTORY, HaKind};
use super::jobmanager;
use crate::model::{Fact, Facts, Finding, Object, RestorePoint, Selection};
use crate::systems::evidence;
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::codes;
use crate::systems::flink::ha::{self, HaMetadata, HaSubject};
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::kinds::SESSION_JOBS;
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::{JobManagerState, JobState};
use crate::systems::flink::resource::version::FlinkVersion;

/// What we can see of a job's HA metadata.
pub enum HaState {
    /// Off, or of a kind whose metadata the operator never finds.
    Off,
    Seen(HaMetadata),
    /// The metadata may be there. The finding is a blocker that says why we cannot tell.
    Unseen(Finding),
}

/// What most decisions about a job are given. Everything beyond the resource itself is read on
/// first use, and each read costs a request.
pub struct ResourceContext<'s> {
    pub job: &'s Job<'s>,
    pub facts: &'s Facts,
    /// The spec that a restart would run.
    pub wanted: &'s Spec,
    /// The configuration of the wanted spec.
    pub config: Config<'s>,
    deployed_config: Config<'s>,
    ha: OnceCell<HaState>,
    /// When we made the write that is being followed.
    pub our_write: Option<Timestamp>,
}

impl<'s> ResourceContext<'s> {
    /// The context for a change to the `wanted` spec.
    pub fn new(job: &'s Job<'s>, wanted: &'s Spec, facts: &'s Facts) -> Self {
        let deployed = job
            .deployed()
            .map_or(wanted, |deployed| &deployed.parsed.spec);
        Self {
            job,
            facts,
            wanted,
            config: Config::new(job, wanted, facts),
            deployed_config: Config::as_deployed(job, deployed, facts),
            ha: OnceCell::new(),
            our_write: None,
        }
    }

    /// The context for the live spec.
    pub fn live(job: &'s Job<'s>, facts: &'s Facts) -> Self {
        Self::new(job, &job.live.spec, facts)
    }

    /// The same, while a write is followed that we made at this time.
    pub fn after_write(self, our_write: Option<Timestamp>) -> Self {
        Self { our_write, ..self }
    }

    /// When the spec was last written, by the API server's clock. A write that only removes fields
    /// leaves no time on the object, so we know of one only if it was ours.
    pub fn written_at(&self) -> Option<Timestamp> {
        let last = self.job.object.spec_writers().pop();
        last.and_then(|writer| writer.time).max(self.our_write)
    }

    /// The configuration of the spec that runs, or last ran.
    pub fn deployed_config(&self) -> &Config<'s> {
        &self.deployed_config
    }

    /// Whether the wanted spec has HA, but would look for the metadata somewhere else.
    pub fn changes_ha_kind(&self) -> bool {
        let (old, new) = (self.deployed_config.ha(), self.config.ha());
        let has_moved = match (self.deployed_config.quorum(), self.config.quorum()) {
            (Some(old), Some(new)) => !old.is_same_place_as(new),
            _ => false,
        };
        (old != new || has_moved)
            && !matches!(old, HaKind::Unknown(_))
            && !matches!(new, HaKind::Off | HaKind::Unknown(_))
    }

    /// The restart that the HA metadata is to be judged for.
    pub fn subject(&self) -> HaSubject<'_> {
        let job = self.job;
        let (deployed, wanted) = (
            self.deployed_config.flink_version(),
            self.config.flink_version(),
        );
        // Nothing makes `flinkVersion` agree with the image, so the version that the JobManager
        // reports comes first, once this spec has run.
        let written_by = match &job.status.cluster_info.flink_version {
            Some(reported) if job.is_stable() => FlinkVersion::parse(reported).or(deployed),
            _ => deployed,
        };
        HaSubject {
            namespace: job.object.namespace(),
            cluster: job.cluster(),
            job_id: job.own_id(),
            session_job: job.resource_type == ResourceType::SessionJob,
            written_by,
            restarted_by: if wanted == deployed {
                written_by
            } else {
                wanted
            },
            // A status does not tell 1.10 from 1.11 to 1.14.
            operator_requires_type_label: match job.release() {
                0..=9 => Some(true),
                10..=14 => None,
                _ => Some(false),
            },
            running: !job.is_stopped() && !job.state().is_terminal(),
            has_job_manager: job.state() == JobState::Running
                && !job.job_manager_is(JobManagerState::Missing),
            quorum: self.deployed_config.quorum(),
            storage_dir: None,
            ha_cluster_id: None,
            job_result_store: None,
            application_result_store: None,
        }
    }

    /// Follows the HA metadata into storage. Only this needs the deployed directories, which can
    /// take a request.
    pub fn verify(&self, metadata: &HaMetadata) -> ha::Verification {
        let deployed = |key| self.deployed_config.text(&[key]);
        let subject = HaSubject {
            storage_dir: self.deployed_config.text(&HA_DIRECTORY),
            ha_cluster_id: deployed("high-availability.cluster-id").or(Some(self.job.cluster())),
            job_result_store: deployed("job-result-store.storage-path"),
            application_result_store: deployed("application-result-store.storage-path"),
            ..self.subject()
        };
        if self.facts.is_incomplete() {
            ha::Verification::default()
        } else {
            ha::verify(&subject, metadata, self.facts)
        }
    }

    /// The HA metadata that the deployed job has left for a restart.
    pub fn ha(&self) -> &HaState {
        self.ha.get_or_init(|| match self.deployed_config.ha() {
            HaKind::Off | HaKind::Custom => HaState::Off,
            HaKind::ZooKeeper => self.in_zookeeper(),
            HaKind::Unknown(why) => HaState::Unseen(Finding::acceptable_blocker(
                codes::STATE_UNKNOWN,
                format!("cannot tell whether HA is on: {why}"),
            )),
            HaKind::Kubernetes => match ha::inspect(&self.subject(), self.facts).known() {
                Ok(metadata) => HaState::Seen(metadata.unwrap_or_default()),
                Err(why) => HaState::Unseen(evidence::unreadable("the HA ConfigMaps", &why)),
            },
        })
    }

    fn in_zookeeper(&self) -> HaState {
        let subject = self.subject();
        let read = match subject.quorum {
            Some(_) => ha::inspect(&subject, self.facts).known(),
            None => Err("its configuration names no quorum".to_owned()),
        };
        match read {
            Ok(metadata) => HaState::Seen(metadata.unwrap_or_default()),
            Err(why) => HaState::Unseen(Finding::acceptable_blocker(
                codes::ZOOKEEPER_HA,
                format!(
                    "cannot verify the HA metadata in ZooKeeper ({why}); --zookeeper HOST:PORT says \
                     where to reach it"
                ),
            )),
        }
    }

    /// The directory with the checkpoints of the job that runs, or last ran.
    pub fn checkpoint_directory(&self) -> Option<String> {
        // The program can set it in its code, so a path that the job has written to says most.
        let newest = jobmanager::checkpoint_in_ha(self.job, self.facts);
        let own = newest
            .filter(|point| point.time.is_some())
            .and_then(|point| point.path);
        if let Some(directory) = own.as_deref().and_then(paths::job_directory) {
            return Some(directory.to_owned());
        }
        let root = self.deployed_config.directory(&CHECKPOINT_DIRECTORY)?;
        Some(format!("{}/{}", root.trim_end_matches('/'), self.job.id()?))
    }

    /// The checkpoint that the HA metadata points to, with its path in the job's `directory`. That is
    /// the way back should Flink refuse it, and delete the metadata.
    pub fn checkpoint_to_note(&self, directory: &str) -> Option<RestorePoint> {
        let HaState::Seen(metadata) = self.ha() else {
            return None;
        };
        let point = metadata.checkpoint.clone()?;
        Some(RestorePoint {
            path: Some(format!("{directory}/chk-{}", point.checkpoint_id?)),
            may_be_deleted: true,
            ..point
        })
    }

    /// Whether the operator would find HA metadata; `None` when we cannot tell.
    pub fn has_metadata(&self) -> Option<bool> {
        match self.ha() {
            HaState::Off => Some(false),
            HaState::Seen(metadata) => Some(metadata.operator_sees),
            HaState::Unseen(_) => None,
        }
    }

    /// The HA ConfigMaps, to be saved before a write that deletes them.
    pub fn ha_backup(&self) -> Result<Vec<serde_json::Value>, String> {
        let maps = ha::config_maps(self.job.object.namespace(), self.job.cluster(), self.facts)
            .known()?
            .unwrap_or_default();
        let own = |map: &&Object| {
            self.job.resource_type != ResourceType::SessionJob
                || self.job.id().is_some_and(|id| map.name().contains(id))
        };
        Ok(maps.into_iter().filter(own).map(Object::backup).collect())
    }

    /// For a session job: why its cluster cannot take it, if it is known that it cannot.
    pub fn session_unavailable(&self) -> Option<String> {
        let job = self.job;
        if job.resource_type != ResourceType::SessionJob {
            return None;
        }
        let name = job.cluster();
        match self.facts.get(&job.cluster_selection()) {
            Fact::Absent => Some(format!("its session cluster {name} does not exist")),
            Fact::Present(cluster)
                if !Job::read(cluster)
                    .ok()?
                    .job_manager_is(JobManagerState::Ready) =>
            {
                Some(format!(
                    "the JobManager of its session cluster {name} is not ready"
                ))
            }
            _ => None,
        }
    }

    /// For a session cluster: its session jobs. With `active`, only those that have not stopped.
    pub fn session_jobs(&self, active: bool) -> Result<Vec<&'s Object>, String> {
        let all = self
            .facts
            .list(&Selection::within(
                SESSION_JOBS,
                self.job.object.namespace(),
            ))
            .known()?
            .unwrap_or_default();
        let has_stopped = |object| {
            Job::read(object).is_ok_and(|job| job.is_stopped() || job.state().is_terminal())
        };
        let ours = all
            .iter()
            .filter(|object| object.spec()["deploymentName"] == *self.job.object.name());
        Ok(ours
            .filter(|object| !(active && has_stopped(object)))
            .collect())
    }

    /// Whether the operator can stop the job through its REST API.
    pub fn is_cancellable(&self) -> bool {
        let job = self.job;
        let reachable = job.resource_type == ResourceType::SessionJob
            || job.job_manager_is(JobManagerState::Ready)
            || job.release() < 14;
        job.is_modern()
            && reachable
            && !job.state().is_terminal()
            && job.state() != JobState::Reconciling
    }
}
