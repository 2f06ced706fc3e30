//! Plain data that every other layer speaks in.

mod check;
pub mod codes;
pub mod duration;
mod facts;
mod finding;
pub mod image;
pub mod json;
mod object;
mod operation;
mod plan;
mod report;
mod request;
pub mod resources;
mod revision;
mod selection;
mod spelling;
mod status;
mod step;
mod storage;
mod suggestion;
mod switch;
mod target;
pub mod time;

pub use check::{
    Check, CheckOptions, Purpose, RecreatedFrom, RestorePoint, RestoreSource, Verdict, Verified,
};
pub use facts::{Admission, Answer, Fact, Facts, LogRequest, Query, ServiceCall, Tolerance};
pub use finding::{Code, Finding, Severity};
pub use object::{Meta, Object, Owner};
pub use operation::{Ending, Next, Notes, Operation, Outcome, Progress, StateProof, TakenStep};
pub use plan::{Plan, StateSource};
pub use report::{
    Change, CheckItem, DiffItem, Failure, FailureReason, RestorePointItem, ResultItem,
    RevisionItem, Skipped, StatusItem,
};
pub use request::{MigrationStage, Request, RollbackOptions, UpgradeMode, Verb, VersionChange};
pub use resources::Resource;
pub use revision::{Health, KnownSpec, Revision, RevisionRef, Sighting, Source};
pub use selection::{Key, Selection, Selector};
pub use spelling::{is_namespace_name, nearest};
pub use status::{Checkpointing, Component, Phase, RestartMarks, Status};
pub use step::{Action, Address, Edit, Step};
pub use storage::{Listing, StoragePath, StoredFile};
pub use suggestion::Suggestion;
pub use switch::Switch;
pub use target::{Kind, Target};

/// What output and dumps have in place of a secret.
pub const MASK: &str = "<masked>";

/// Implements `Display` as the name that the enum has in JSON, so that tables and JSON cannot disagree.
macro_rules! display_as_serialized {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}
pub(crate) use display_as_serialized;
