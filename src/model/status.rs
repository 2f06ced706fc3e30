//! The state that a resource is in, and why.

use serde::Serialize;

use super::{Finding, RestorePoint, display_as_serialized};

/// Ordered worst first.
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

    /// Waiting longer would not help.
    pub fn has_failed(self) -> bool {
        matches!(
            self,
            Phase::Stuck | Phase::RollbackFailed | Phase::UpgradeFailed | Phase::RolledBack
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub phase: Phase,
    /// What runs.
    pub version: Option<String>,
    pub wanted_version: Option<String>,
    /// One line, without times that tick: it is printed again whenever it changes.
    pub summary: String,
    pub components: Vec<Component>,
    pub last_checkpoint: Option<RestorePoint>,
    pub findings: Vec<Finding>,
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
}

/// Values that change whenever something restarts, which is how `--stable-for` sees a crash between two healthy
/// looks. Each is `None` when its source is out of reach.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestartMarks {
    /// By the operator's word, which alone can miss a restart.
    pub run: Option<String>,
    pub pods: Option<String>,
    /// By the running program's own word.
    pub failovers: Option<String>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Component {
    pub name: String,
    /// Replicas on the wanted version.
    pub updated: Option<u32>,
    pub ready: Option<u32>,
    pub total: Option<u32>,
}
