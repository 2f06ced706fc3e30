//! Brings the status up to date with the JobManager and the job.

use anyhow::Result;
use serde_json::{Value, json};

use super::{EXCEPTIONS, Failure, Turn};
use crate::flink::backend::JobReport;
use crate::flink::simulation::{flink_version, job_manager_pods};
use crate::flink::spec::Mode;
use crate::flink::status::{JobManager, JobState, Phase, Savepoint, Trigger, now_millis};
use crate::{Object, kind};

const JOB_NOT_FOUND: &str = "Job Not Found";

impl Turn<'_> {
    pub(super) fn observe(&mut self) -> Result<()> {
        let is_between_specs = match self.status.phase() {
            Phase::Upgrading => !self.status.job_is(JobState::Cancelling),
            phase => phase == Phase::RollingBack,
        };
        if is_between_specs {
            return Ok(());
        }
        if self.is_session_job() {
            return if self.session_cluster_is_ready() {
                self.observe_job()
            } else {
                Ok(())
            };
        }
        let is_reachable = self.flink.is_reachable(self.cx, self.resource.name());
        if self.status.job_manager_is(JobManager::Ready) && is_reachable {
            self.observe_cluster()?;
        } else {
            self.observe_job_manager(is_reachable)?;
        }
        let is_unwell =
            self.status.job_manager_is(JobManager::Error) || self.status.job_is(JobState::Failed);
        if self.status.is_stable() && !is_unwell {
            self.status.error = None;
        }
        Ok(())
    }

    pub(super) fn session_cluster_is_ready(&self) -> bool {
        let cluster = self.cx.get(kind::FLINK_DEPLOYMENT, &self.cluster());
        cluster.is_some_and(|cluster| cluster["status"]["jobManagerDeploymentStatus"] == "READY")
            && self.flink.is_reachable(self.cx, &self.cluster())
    }

    fn observe_job_manager(&mut self, is_reachable: bool) -> Result<()> {
        let was_lost = self.status.job_manager_is_lost();
        if self.spec.has_job()
            && self
                .status
                .job
                .state
                .is_some_and(|state| !state.is_terminal())
        {
            self.status.job.state = Some(JobState::Reconciling);
        }
        let state = if self
            .cx
            .get(kind::DEPLOYMENT, self.resource.name())
            .is_none()
        {
            if !was_lost {
                let message = "Missing JobManager deployment";
                self.set_error(
                    &format!("{EXCEPTIONS}.MissingJobManagerException"),
                    message,
                    json!({}),
                    &[],
                );
                self.warn("Missing", message)?;
            }
            JobManager::Missing
        } else if is_reachable && self.status.job_manager_is(JobManager::DeployedNotReady) {
            JobManager::Ready
        } else if is_reachable {
            JobManager::DeployedNotReady
        } else if let Some(failure) = self.pod_failure()? {
            // Reported once, so that later turns get as far as a new spec.
            let is_new =
                self.status.job_manager.replace(JobManager::Error) != Some(JobManager::Error);
            if is_new {
                self.report(&failure)?;
                self.memory.rest = None;
            }
            JobManager::Error
        } else {
            JobManager::Deploying
        };
        self.status.job_manager = Some(state);
        Ok(())
    }

    /// From 1.12 the operator also looks at init containers, at more reasons, and at the pod's
    /// mount events.
    fn pod_failure(&self) -> Result<Option<Failure>> {
        let failure =
            |reason: &str, message| Failure::new("DeploymentFailedException", reason, message);
        let is_thorough = self.release.since(12);
        let is_failure = |reason: &str| {
            ["ImagePullBackOff", "ErrImagePull", "CrashLoopBackOff"].contains(&reason)
                || (is_thorough && reason == "CreateContainerConfigError")
        };
        for pod in job_manager_pods(self.cx, self.resource.name()) {
            let init = if is_thorough {
                pod.items("/status/initContainerStatuses")
            } else {
                &[]
            };
            let mut containers = init.iter().chain(pod.items("/status/containerStatuses"));
            if let Some(failing) =
                containers.find(|it| is_failure(it.text("/state/waiting/reason")))
            {
                let message = format!(
                    "[{}] {}",
                    failing.text("/name"),
                    failing.text("/state/waiting/message")
                );
                return Ok(Some(failure(
                    failing.text("/state/waiting/reason"),
                    message,
                )));
            }
            if is_thorough
                && pod
                    .condition("PodReadyToStartContainers")
                    .is_some_and(|it| it["status"] == "False")
            {
                let events = self.cx.api().list(kind::EVENT, "")?;
                let is_failed_mount = |it: &&Value| {
                    it["reason"] == "FailedMount" && it["involvedObject"]["uid"] == pod.uid()
                };
                if let Some(event) = events.iter().find(is_failed_mount) {
                    return Ok(Some(failure(
                        "FailedMount",
                        event.text("/message").to_owned(),
                    )));
                }
            }
        }
        Ok(None)
    }

    fn observe_cluster(&mut self) -> Result<()> {
        let deployed = self.status.deployed_spec();
        self.status.cluster_info =
            json!({"flink-version": flink_version(deployed.as_ref().unwrap_or(&self.spec))});
        if deployed.is_some_and(|spec| spec.has_job()) {
            return self.observe_job();
        }
        if self.status.phase() == Phase::Deployed {
            self.status.mark_stable();
        }
        Ok(())
    }

    fn observe_job(&mut self) -> Result<()> {
        let Some(id) = self.status.job.job_id.clone() else {
            return Ok(());
        };
        let Some(job) = self.flink.report(self.cx, &self.cluster(), &id)? else {
            return self.miss_job();
        };
        self.status.job.job_name = Some(job.name.clone());
        self.status.job.start_time = Some(job.start_time.to_string());
        if !self.status.job_is(job.state) {
            self.note_new_state(&job)?;
        }
        self.observe_pending_savepoint()?;
        if job.state.is_terminal()
            && let Some(latest) = job.latest_snapshot
        {
            match self.release.since(10) {
                true => self.status.job.upgrade_savepoint_path = Some(latest),
                false => self.status.job.savepoint_info.add(Savepoint::new(
                    &latest,
                    Trigger::Unknown,
                    None,
                )),
            }
        }
        let should_run = self
            .status
            .record()
            .is_some_and(|record| !record.spec.is_suspended());
        let has_run =
            job.state == JobState::Running || (job.state == JobState::Finished && should_run);
        if has_run && self.status.phase() == Phase::Deployed {
            self.status.mark_stable();
        }
        Ok(())
    }

    fn note_new_state(&mut self, job: &JobReport) -> Result<()> {
        let before = self
            .status
            .job
            .state
            .replace(job.state)
            .unwrap_or(JobState::Reconciling);
        self.status.job.update_time = Some(now_millis().to_string());
        if self.release.since(10)
            && (job.state == JobState::Canceled
                || (before == JobState::Cancelling && job.state.is_terminal()))
        {
            self.record_as_suspended();
        }
        if let Some(exception) = &job.exception {
            if self.release.since(12) {
                self.warn("JobException", exception)?;
            }
            if job.state == JobState::Failed {
                let class = "org.apache.flink.util.SerializedThrowable";
                let message =
                    "org.apache.flink.runtime.client.JobExecutionException: Job execution failed.";
                let cause = json!({"type": class, "message": exception, "additionalMetadata": {}});
                self.set_error(class, message, json!({}), &[cause]);
                self.warn("Error", &format!("{message} -> {exception}"))?;
            }
        }
        self.tell(
            "JobStatusChanged",
            &format!("Job status changed from {before} to {}", job.state),
        )
    }

    /// The cluster answers, and does not know the job: it restarted without HA metadata for it.
    fn miss_job(&mut self) -> Result<()> {
        if self.status.job_has_ended() || self.status.error.as_deref() == Some(JOB_NOT_FOUND) {
            return Ok(());
        }
        if self.is_session_job() && self.spec.mode() == Mode::Stateless {
            self.record_as_suspended();
        }
        self.status.job.state = Some(JobState::Reconciling);
        // Older releases take an empty cluster for an application that is still starting.
        if !self.release.since(10) && !self.is_session_job() {
            return Ok(());
        }
        self.status.error = Some(JOB_NOT_FOUND.into());
        self.warn("Missing", JOB_NOT_FOUND)
    }

    fn record_as_suspended(&mut self) {
        self.edit_record(|record| {
            record.spec.set_suspended(true);
            record.is_first_deployment = false;
        });
    }
}
