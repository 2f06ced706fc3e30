//! Plain data that every other layer speaks in.

mod check;
mod code;
pub mod codes;
mod display;
mod facts;
mod failure;
mod finding;
pub mod image;
pub mod json;
mod object;
mod operation;
mod plan;
mod rehearsal;
mod report;
mod request;
pub mod resources;
mod revision;
mod run;
mod selection;
mod spelling;
mod status;
mod step;
mod storage;
mod suggestion;
mod target;
pub mod time;
mod view;
mod znode;

pub use check::{
    Check, CheckOptions, Purpose, RecreatedFrom, RestorePoint, RestoreSource, Verdict, Verified,
};
pub use code::Code;
pub(crate) use display::display_as_serialized;
pub use facts::{Admission, Answer, Fact, Facts, LogRequest, Query, ServiceCall, Tolerance};
pub use failure::{Failure, FailureReason};
pub use finding::{Finding, Severity};
pub use object::{Meta, Object, Owner};
pub use operation::{
    Next, Notes, Operation, Outcome, Progress, RolloutResult, StateProof, TakenStep,
    UnreadableNotes,
};
pub use plan::{FirstStep, Plan, StateSource};
pub use rehearsal::{
    Fate, InspectedOperator, InspectionItem, OperatorFate, Probe, ProbeEnd, ProbeRole, Rehearsal,
    RehearsalItem, Trial,
};
pub use report::{
    Change, CheckItem, Deploy, DeployAction, DiffItem, ExportItem, RestorePointItem, ResultItem,
    RevisionItem, Skipped, StatusItem,
};
pub use request::{MigrationStage, Request, RollbackOptions, UpgradeMode, Verb, VersionChange};
pub use resources::Resource;
pub use revision::{
    Health, KnownSpec, ObservedRevision, Revision, RevisionRef, Source, standing_loss,
};
pub use run::{Continuity, Run, StartingState};
pub use selection::{Key, Selection, Selector};
pub use spelling::{is_namespace_name, nearest};
pub use status::{
    Checkpointing, Component, JobStart, Phase, PodMark, RestartMarks, Restores, Status,
};
pub use step::{Action, Address, Edit, Step, StepId};
pub use storage::{Listing, StoragePath, StoredFile};
pub use suggestion::Suggestion;
pub use target::{Kind, Target};
pub use view::{View, ViewOf};
pub use znode::{PodPort, Znode, ZnodeRequest};

/// What output and dumps have in place of a secret.
pub const MASK: &str = "<masked>";
