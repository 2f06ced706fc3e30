//! Starts and stops jobs and clusters.

use anyhow::Result;

use super::decision::Way;
use super::{Failure, Turn, finalizer, set_finalizer};
use crate::flink::simulation::{Flink, Program, Submission, random_hex};
use crate::flink::spec::{Mode, Spec};
use crate::flink::status::{JobManager, JobState, PLACEHOLDER};
use crate::{Object, kind};

impl Turn<'_> {
    /// False if the job has not stopped yet.
    pub(super) fn stop_job(&mut self, way: Way) -> Result<bool> {
        let has_ended = self.status.job_has_ended();
        let name = self.resource.name();
        let cancels = way == Way::Cancel
            || (way == Way::Empty && self.is_session_job() && self.release.since(10));
        if way == Way::Savepoint {
            let failed = |error| {
                Failure::of_upgrade(
                    self.release,
                    "SavepointError",
                    format!("Savepoint Error: {error}"),
                )
            };
            let Some(path) = self
                .flink
                .stop_with_savepoint(self.cx, name)
                .map_err(failed)?
            else {
                return Ok(false);
            };
            self.status.job.state = Some(JobState::Finished);
            self.note_upgrade_savepoint(&path)?;
            if self.is_session_job() {
                self.status.job.job_id = None;
            } else if self.spec.is_standalone() {
                self.delete_cluster(true)?;
            }
        } else if cancels && self.cancel_job()? {
            self.status.job.state = Some(JobState::Cancelling);
        } else if way == Way::Empty && !has_ended {
            self.discard_job()?;
        } else if matches!(way, Way::HaMetadata | Way::DiscardJobManager) {
            self.delete_cluster(false)?;
            self.status.job.state = Some(if way == Way::HaMetadata {
                JobState::Finished
            } else {
                JobState::Failed
            });
        }
        if !has_ended {
            self.tell("Suspended", "Suspending existing deployment.")?;
        }
        Ok(!self.status.job_is(JobState::Cancelling))
    }

    /// False if there was no live job.
    fn cancel_job(&mut self) -> Result<bool> {
        let job = self
            .status
            .job
            .job_id
            .as_ref()
            .map(|id| self.flink.report(self.cx, &self.cluster(), id));
        let is_live = job
            .transpose()?
            .flatten()
            .is_some_and(|job| !job.state.is_terminal());
        if is_live {
            self.flink.cancel(self.cx, self.resource.name())?;
        }
        Ok(is_live)
    }

    /// Stops the job and keeps nothing of it.
    pub(super) fn discard_job(&mut self) -> Result<()> {
        match self.is_session_job() {
            true => drop(self.cancel_job()?),
            false => self.delete_cluster(true)?,
        }
        self.status.job.state = Some(JobState::Finished);
        Ok(())
    }

    pub(super) fn delete_cluster(&mut self, with_ha_metadata: bool) -> Result<()> {
        self.flink.shut_down(self.cx, self.resource.name())?;
        if with_ha_metadata {
            self.flink
                .delete_ha_metadata(self.cx, self.resource.name())?;
        }
        self.status.job_manager = Some(JobManager::Missing);
        if self.spec.has_job() && !self.status.job_has_ended() {
            self.status.job.state = Some(JobState::Finished);
        }
        self.memory.awaits_shutdown = true;
        Ok(())
    }

    /// Deploys `spec` from the state that its mode calls for.
    pub(super) fn restore(&mut self, spec: &Spec, needs_ha: bool) -> Result<()> {
        let uses_path = spec.mode() == Mode::Savepoint
            || (spec.mode() == Mode::LastState && !self.release.since(10));
        self.deploy(
            spec,
            if uses_path {
                self.status.known_path()
            } else {
                None
            },
            needs_ha,
        )
    }

    pub(super) fn deploy(
        &mut self,
        spec: &Spec,
        mut savepoint: Option<String>,
        needs_ha: bool,
    ) -> Result<()> {
        let (name, cluster) = (self.resource.name(), self.cluster());
        let mut config = self.config_of(spec);
        config
            .0
            .insert("kubernetes.cluster-id".into(), cluster.clone());
        if let Some(storage) = config.get("high-availability.storageDir")
            && !self.is_session_job()
        {
            let results = format!(
                "{storage}/job-result-store/{cluster}/{}",
                [8, 4, 4, 4, 12].map(random_hex).join("-")
            );
            config
                .0
                .insert("job-result-store.storage-path".into(), results);
            config
                .0
                .insert("high-availability.cluster-id".into(), cluster.clone());
        }
        if needs_ha && !self.flink.has_ha_metadata(self.cx, &cluster, &config) {
            let verb = if self.release.since(13) {
                "is not"
            } else {
                "not"
            };
            let message = format!("HA metadata {verb} available to restore from last state.");
            return Err(Failure::of_upgrade(self.release, "RestoreFailed", message).into());
        }
        if needs_ha && self.release.since(10) && Flink::has_ha_checkpoint(self.cx, &cluster) {
            savepoint = Some(PLACEHOLDER.into());
            self.status.job.upgrade_savepoint_path = savepoint.clone();
        }
        self.tell("Submit", "Starting deployment")?;
        let job = spec.has_job().then(|| {
            let keeps_id = needs_ha || (!self.release.since(10) && !self.is_session_job());
            let id = match &self.status.job.job_id {
                Some(id) if keeps_id => id.clone(),
                _ => random_hex(32),
            };
            Submission {
                resource: name.into(),
                id,
                parallelism: spec.job("parallelism").as_i64().unwrap_or(1),
                program: Program(
                    spec.0
                        .text(if self.is_session_job() {
                            "/job/jarURI"
                        } else {
                            "/image"
                        })
                        .into(),
                ),
                savepoint,
                allows_non_restored_state: spec.job("allowNonRestoredState") == true,
                config: config.clone(),
            }
        });
        let id = job.as_ref().map(|job| job.id.clone());
        match job {
            Some(job) if self.is_session_job() => self.flink.submit(self.cx, &cluster, job)?,
            job => {
                self.flink
                    .launch(self.cx, self.resource, spec, config, job)?;
                self.status.job_manager = Some(JobManager::Deploying);
                self.memory.awaits_shutdown = false;
            }
        }
        self.status.job.state = id.is_some().then_some(JobState::Reconciling);
        self.status.job.job_id = id;
        Ok(())
    }

    /// What the operator does while the spec asks for nothing new.
    pub(super) fn maintain(&mut self) -> Result<()> {
        let Some(mut spec) = self.status.deployed_spec() else {
            return Ok(());
        };
        let config = self.deployed_config();
        let restarts = self.status.job_is(JobState::Failed)
            && config.operator_flag("job.restart.failed", false);
        let is_missing = self.status.job_manager_is(JobManager::Missing);
        let recovers = is_missing
            && !spec.is_suspended()
            && !(self.status.job_has_ended() && self.release.since(9))
            && (!spec.has_job() || config.has_ha() || self.spec.mode() == Mode::Stateless)
            && config.operator_flag("jm-deployment-recovery.enabled", true);
        if restarts && !is_missing && !self.is_session_job() {
            return self.delete_cluster(false);
        }
        if !restarts && !recovers {
            return self.trigger_snapshots();
        }
        if !self.is_session_job() && Flink::has_pods(self.cx, self.resource.name()) {
            return Ok(());
        }
        let needs_ha = !restarts && spec.has_job() && config.has_ha();
        if restarts {
            self.status.error = None;
            self.rest(super::RETRY);
        } else {
            self.warn("RecoverDeployment", "Recovering lost deployment")?;
        }
        if needs_ha {
            spec.set_mode(Mode::LastState);
        } else if self.release.since(10) && self.spec.mode() != Mode::Stateless {
            spec.set_mode(Mode::Savepoint);
        }
        self.restore(&spec, needs_ha)
    }

    /// For a resource that is being deleted.
    pub(super) fn clean_up(&mut self) -> Result<()> {
        let name = self.resource.name();
        // Only someone else's finalizer keeps it now.
        if !self
            .resource
            .items("/metadata/finalizers")
            .contains(&finalizer(self.kind()))
        {
            return Ok(());
        }
        let mut guests = self.cx.list(kind::FLINK_SESSION_JOB);
        guests.retain(|job| !self.is_session_job() && job["spec"]["deploymentName"] == name);
        if !guests.is_empty() {
            let names = guests
                .iter()
                .map(|job| job.name())
                .collect::<Vec<_>>()
                .join(", ");
            self.rest(super::RETRY);
            return self.warn(
                "CleanupFailed",
                &format!("The session jobs [{names}] should be deleted first"),
            );
        }
        if self.status.job_is(JobState::Running)
            && self
                .deployed_config()
                .operator_flag("job.savepoint-on-deletion", false)
        {
            self.stop_job(Way::Savepoint)?;
        }
        self.discard_job()?;
        if !self.is_session_job() && Flink::has_pods(self.cx, name) {
            self.memory.status = Some(self.status.clone());
            return Ok(());
        }
        self.tell("Cleanup", &format!("Cleaning up {}", self.kind().kind))?;
        set_finalizer(self.cx, self.kind(), self.resource, false)
    }
}
