//! A FlinkDeployment or FlinkSessionJob, as its own object describes it.

use jiff::Timestamp;

use super::diff::DiffType;
use super::error::{JOB_MANAGER_MISSING, JOB_NOT_FOUND, OperatorError};
use super::kinds::DEPLOYMENTS;
use super::kinds::SESSION_JOBS;
use super::spec::{self, ParsedSpec, Spec};
use super::spec_with_meta::SpecWithMeta;
use super::status::{FlinkStatus, JobManagerState, JobState, ReconciliationState, Savepoint};
use crate::model::{Object, RestorePoint, RestoreSource, Selection, Suggestion, Target, time};

/// What the operator puts in place of a path after a restore from HA metadata.
pub const PLACEHOLDER: &str = "KUBERNETES_OPERATOR_LAST_STATE";
/// The status fields that decide what the operator does with a change.
pub const GUARDS: [&str; 5] = [
    "/status/reconciliationStatus/state",
    "/status/reconciliationStatus/lastReconciledSpec",
    "/status/reconciliationStatus/lastStableSpec",
    "/status/jobStatus/state",
    "/status/jobManagerDeploymentStatus",
];

/// What a resource runs. A FlinkDeployment is an application if its spec has a `job`, and otherwise
/// a session cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceType {
    Application,
    SessionCluster,
    SessionJob,
}

/// A FlinkDeployment or FlinkSessionJob, with the specs and the error in its status parsed.
pub struct Job<'o> {
    pub object: &'o Object,
    pub resource_type: ResourceType,
    pub live: ParsedSpec,
    pub status: FlinkStatus,
    /// `lastReconciledSpec`: the spec that the operator last acted on.
    pub reconciled: Option<SpecWithMeta>,
    /// `lastStableSpec`: the last spec that the operator saw run.
    pub stable: Option<SpecWithMeta>,
    pub error: Option<OperatorError>,
}

impl<'o> Job<'o> {
    /// Parses the resource, or says which part of it cannot be understood.
    pub fn read(object: &'o Object) -> Result<Self, String> {
        let live = ParsedSpec::of(object.spec().clone())
            .ok_or("the spec has a field of the wrong type")?;
        let mut status: FlinkStatus = object.view("/status")?;
        let parse = |text: &Option<String>, name| {
            let text = text.as_deref().filter(|text| !text.is_empty());
            text.map(|text| {
                SpecWithMeta::parse(text)
                    .ok_or(format!("status.reconciliationStatus.{name} is not a spec"))
            })
            .transpose()
        };
        let recorded = &status.reconciliation;
        let reconciled = parse(&recorded.last_reconciled_spec, "lastReconciledSpec")?;
        let same = recorded.last_stable_spec == recorded.last_reconciled_spec;
        let stable = if same {
            reconciled.clone()
        } else {
            parse(&recorded.last_stable_spec, "lastStableSpec")?
        };
        let resource_type = if object.resource == SESSION_JOBS {
            ResourceType::SessionJob
        } else if live.spec.job.is_some() {
            ResourceType::Application
        } else {
            ResourceType::SessionCluster
        };
        if resource_type == ResourceType::SessionCluster {
            // The operator writes FINISHED whenever it deletes a cluster, and leaves it there.
            status.job.state = None;
        }
        let error = status
            .error
            .as_deref()
            .filter(|text| !text.is_empty())
            .map(OperatorError::parse);
        Ok(Self {
            object,
            resource_type,
            live,
            status,
            reconciled,
            stable,
            error,
        })
    }

    /// A command of this plugin for this resource.
    pub fn suggest(&self, verb: &str) -> Suggestion {
        Suggestion::plugin(verb, &Target::of(self.object))
    }

    /// The command that searches the job's storage for restore points.
    pub fn suggest_storage_search(&self) -> Suggestion {
        self.suggest("restore-points").args(["--deep"])
    }

    /// The command that makes the job's upgrades go through a savepoint.
    pub fn suggest_savepoint_mode(&self) -> Suggestion {
        self.suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=savepoint"])
    }

    /// The name of the FlinkDeployment whose JobManager runs the job.
    pub fn cluster(&self) -> &str {
        match (self.resource_type, &self.live.spec.deployment_name) {
            (ResourceType::SessionJob, Some(session)) => session,
            _ => self.object.name(),
        }
    }

    /// The FlinkDeployment that it runs in.
    pub fn cluster_selection(&self) -> Selection {
        Selection::named(DEPLOYMENTS, self.object.namespace(), self.cluster())
    }

    /// Whether the operator has deployed it only once. `None` if the status does not say.
    pub fn is_first_deployment(&self) -> Option<bool> {
        self.reconciled.as_ref()?.is_first_deployment
    }

    /// Flink's job ID, as the status has it.
    pub fn id(&self) -> Option<&str> {
        self.status
            .job
            .job_id
            .as_deref()
            .filter(|id| !id.is_empty())
    }

    /// The job ID, unless this is a session cluster, which has no job of its own.
    pub fn own_id(&self) -> Option<&str> {
        match self.resource_type {
            ResourceType::SessionCluster => None,
            _ => self.id(),
        }
    }

    /// The job's state as the operator last saw it.
    pub fn state(&self) -> JobState {
        self.status.job.state.unwrap_or(JobState::Reconciling)
    }

    pub fn job_manager_is(&self, state: JobManagerState) -> bool {
        self.status.job_manager == Some(state)
    }

    pub fn reconciliation_is(&self, state: ReconciliationState) -> bool {
        self.status.reconciliation.state == Some(state)
    }

    /// Whether the operator has recorded the live spec, and has yet to deploy it.
    pub fn is_deploying(&self) -> bool {
        self.reconciliation_is(ReconciliationState::Upgrading) && self.has_picked_up()
    }

    /// Whether the operator has given up on the job.
    pub fn has_fatal_error(&self) -> bool {
        self.error.as_ref().is_some_and(OperatorError::is_fatal)
    }

    /// Whether the operator fails before it would see a new redeploy nonce.
    pub fn error_blocks_redeploy(&self) -> bool {
        self.error
            .as_ref()
            .is_some_and(OperatorError::blocks_redeploy)
    }

    /// The operator's error, unless the status shows that its cause has gone. The operator leaves
    /// the text in place until the spec is stable. An error about a pod is left out too, since we
    /// read the pod itself.
    pub fn current_error(&self) -> Option<&OperatorError> {
        let error = self.error.as_ref()?;
        let runs_as_wanted =
            self.state() == JobState::Running && self.is_stable() && self.has_picked_up();
        let has_gone = error.is_about_pod()
            || (error.mentions(JOB_NOT_FOUND) && self.state() != JobState::Reconciling)
            || (error.mentions(JOB_MANAGER_MISSING)
                && !self.job_manager_is(JobManagerState::Missing))
            || (self.resource_type == ResourceType::SessionJob
                && runs_as_wanted
                && !error.is_fatal());
        if has_gone { None } else { Some(error) }
    }

    /// When the job was submitted to Flink.
    pub fn started(&self) -> Option<Timestamp> {
        time::from_millis(self.status.job.start_time.as_ref()?.parse().ok()?)
    }

    /// When the operator last saw the job's state change.
    pub fn state_changed(&self) -> Option<Timestamp> {
        time::from_millis(self.status.job.update_time.as_ref()?.parse().ok()?)
    }

    /// When the operator last recorded a spec.
    pub fn reconciled_at(&self) -> Option<Timestamp> {
        time::from_millis(self.status.reconciliation.reconciliation_timestamp)
    }

    /// Whether the status alone suggests failovers: the job is failing, or has lately changed state
    /// long after its start.
    pub fn is_suspect(&self, now: Timestamp) -> bool {
        const USUAL_START: std::time::Duration = std::time::Duration::from_secs(60);
        let has_flapped =
            self.started()
                .zip(self.state_changed())
                .is_some_and(|(started, changed)| {
                    time::since(started, changed) > USUAL_START
                        && time::since(changed, now) < crate::health::STALL
                });
        match self.state() {
            JobState::Failed | JobState::Failing | JobState::Restarting => true,
            JobState::Running | JobState::Created => has_flapped,
            _ => false,
        }
    }

    /// The spec that the operator last acted on.
    pub fn recorded_spec(&self) -> Option<&Spec> {
        self.reconciled
            .as_ref()
            .map(|recorded| &recorded.parsed.spec)
    }

    /// The spec that runs, or last ran. After the operator's own rollback that is the stable spec.
    pub fn deployed(&self) -> Option<&SpecWithMeta> {
        if self.reconciliation_is(ReconciliationState::RolledBack) {
            self.stable.as_ref().or(self.reconciled.as_ref())
        } else {
            self.reconciled.as_ref()
        }
    }

    /// Whether the operator has stopped the job, for a suspend or in the course of an upgrade.
    pub fn is_stopped(&self) -> bool {
        self.recorded_spec().is_some_and(Spec::is_suspended)
    }

    /// Whether the operator has seen the spec that it last deployed run.
    pub fn is_stable(&self) -> bool {
        let (Some(stable), Some(reconciled)) = (&self.stable, &self.reconciled) else {
            return false;
        };
        let texts = &self.status.reconciliation;
        texts.last_stable_spec == texts.last_reconciled_spec
            || (stable.parsed.change_to(&reconciled.parsed) == DiffType::Ignore
                && stable.parsed.spec.is_suspended() == reconciled.parsed.spec.is_suspended())
    }

    /// The oldest operator release that could have written this status, as the minor number of 1.x.
    pub fn release(&self) -> u32 {
        let status = &self.status;
        let signs = [
            (status.lifecycle_state.is_some(), 4),
            (status.observed_generation.is_some(), 8),
            (status.job.upgrade_savepoint_path.is_some(), 10),
            (!status.conditions.is_empty(), 15),
        ];
        let format = self
            .reconciled
            .as_ref()
            .map(|recorded| recorded.since_release);
        signs
            .into_iter()
            .filter_map(|(seen, since)| seen.then_some(since))
            .chain(format)
            .max()
            .unwrap_or(0)
    }

    /// Whether the operator is 1.10 or later. Those releases can cancel a job for its last
    /// checkpoint, and keep the path in `upgradeSavepointPath`.
    pub fn is_modern(&self) -> bool {
        self.release() >= 10
    }

    /// The generation that the operator last recorded, where its release says so.
    pub fn observed_generation(&self) -> Option<i64> {
        self.status.observed_generation.max(
            self.reconciled
                .as_ref()
                .and_then(|reconciled| reconciled.generation),
        )
    }

    /// Whether the operator has taken in the live spec, `job.state` aside.
    pub fn has_picked_up(&self) -> bool {
        let Some(reconciled) = &self.reconciled else {
            return false;
        };
        let observed = self.observed_generation();
        let same = || reconciled.parsed.change_to(&self.live) == DiffType::Ignore;
        if observed >= Some(self.object.meta.generation) {
            // The generation also moves when only a snapshot nonce was recorded, so the content
            // must agree too.
            let no_nonce = reconciled.parsed.nonce_change(&self.live.spec) == DiffType::Ignore;
            return same()
                || (no_nonce && spec::core(&reconciled.parsed.raw) == spec::core(&self.live.raw));
        }
        // Some releases never acknowledge a change that needs no action. For those, equal content
        // has to be proof enough.
        let acknowledges = observed.is_some() && matches!(self.release(), 4..=9 | 15..);
        !acknowledges && same()
    }

    /// The path that the operator would start a stopped job from. It may be the placeholder.
    pub fn status_path(&self) -> Option<RestorePoint> {
        let job = &self.status.job;
        let last = job
            .savepoint_info
            .last_savepoint
            .as_ref()
            .filter(|last| !last.location.is_empty())
            .map(Savepoint::point);
        let path = job.upgrade_savepoint_path.as_deref().unwrap_or_default();
        // `lastSavepoint` also has a time, so it is preferred when both name the same path.
        let is_last = last
            .as_ref()
            .is_some_and(|last| last.path.as_deref() == Some(path));
        if path.is_empty() || is_last {
            last
        } else {
            Some(RestorePoint::at(RestoreSource::Status, path))
        }
    }

    /// The savepoint that the job was stopped at, if the status points to an earlier one. Operators
    /// before 1.10 go on asking the JobManager about a stopped job, and its cached answer can put
    /// an earlier path back.
    pub fn passed_over_savepoint(&self) -> Option<&Savepoint> {
        let pointed_to = self.status_path()?;
        let mut history = self.status.job.savepoint_info.savepoint_history.iter();
        let stop = history.rfind(|taken| taken.trigger_type.as_deref() == Some("UPGRADE"))?;
        let is_later = stop.point().time? > pointed_to.time?
            && pointed_to.path.as_ref() != Some(&stop.location);
        is_later.then_some(stop)
    }

    /// The same as `status_path`, but never the placeholder.
    pub fn real_status_path(&self) -> Option<RestorePoint> {
        self.status_path()
            .filter(|point| point.path.as_deref() != Some(PLACEHOLDER))
    }
}
