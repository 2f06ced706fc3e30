//! The state that a resource is in, and why.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::display::display_as_serialized;
use super::{Finding, RestorePoint, Run, StartingState};

/// The state of a resource in one word, the same for every system. Ordered worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Phase {
    /// Will not move without a person.
    Stuck,
    RollbackFailed,
    UpgradeFailed,
    /// The operator went back by itself; the spec still asks for what failed.
    RolledBack,
    /// Unwell, but may recover by itself.
    Degraded,
    #[default]
    Unknown,
    RollingBack,
    Deleting,
    Progressing,
    /// The operator has not begun on the live spec.
    Pending,
    Suspended,
    Finished,
    /// The live spec, and no earlier one, runs and is healthy. `wait` passes on this.
    Ready,
}
display_as_serialized!(Phase);

impl Phase {
    pub fn is_healthy(self) -> bool {
        matches!(self, Phase::Ready | Phase::Finished)
    }

    /// Whether waiting longer would not help.
    pub fn has_failed(self) -> bool {
        matches!(
            self,
            Phase::Stuck | Phase::RollbackFailed | Phase::UpgradeFailed | Phase::RolledBack
        )
    }
}

/// The answer of `status` for one resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub phase: Phase,
    /// When the phase began, as far as the resource tells.
    pub since: Option<Timestamp>,
    /// What runs.
    pub version: Option<String>,
    pub wanted_version: Option<String>,
    /// One line, without times that tick: it is printed again whenever it changes.
    pub summary: String,
    pub components: Vec<Component>,
    pub last_checkpoint: Option<RestorePoint>,
    /// What the present run started from. `None` if no job runs, or it was not asked.
    pub state: Option<StartingState>,
    pub findings: Vec<Finding>,
    /// The present run as its system sees it, before history has had its say.
    #[serde(skip)]
    pub run: Option<Box<Run>>,
    /// Labelled lines for the view of one target.
    #[serde(skip)]
    pub details: Vec<(&'static str, String)>,
    #[serde(skip)]
    pub marks: RestartMarks,
    #[serde(skip)]
    pub checkpointing: Checkpointing,
    /// The operator has lost sight of it, and nothing shows that it is unwell.
    #[serde(skip)]
    pub is_out_of_sight: bool,
    /// Why a job with state has not said where that came from, if asking again may help.
    #[serde(skip)]
    pub unanswered: Option<String>,
}

/// Values that change whenever something restarts. By them `--stable-for` sees a crash that came
/// and went between two healthy statuses. Each is `None` when its source is out of reach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestartMarks {
    /// As the operator reports it, which alone can miss a restart.
    pub job: Option<JobStart>,
    pub pods: Option<PodMark>,
    /// As the running program reports them.
    pub restores: Option<Restores>,
}

/// Which run of a job the operator reports.
#[derive(Clone, Debug, PartialEq)]
pub struct JobStart {
    pub job_id: Option<String>,
    pub time: Option<Timestamp>,
}

/// The container restarts of the pods that matter.
#[derive(Clone, Debug, PartialEq)]
pub enum PodMark {
    /// The sum over all pods, where replacing a pod does not count as a restart.
    Restarts(i64),
    /// By the pod's UID, so that a replaced pod shows too.
    RestartsByPod(BTreeMap<String, i64>),
}

/// How often a job has restored its state, and when it last did.
#[derive(Clone, Debug, PartialEq)]
pub struct Restores {
    pub count: u64,
    pub last: Option<Timestamp>,
}

/// What `wait --for checkpoint` waits on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Checkpointing {
    /// This kind, or this job, takes none.
    #[default]
    Never,
    /// We may not ask; with the reason.
    Forbidden(String),
    /// None is known to have completed since the job last started or failed over.
    NotYet,
    Completed,
}

/// The replica counts of one part of a system, such as its TaskManagers.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Component {
    pub name: String,
    /// Replicas on the wanted version.
    pub updated: Option<u32>,
    pub ready: Option<u32>,
    pub total: Option<u32>,
}
