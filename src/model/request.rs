//! What the user asks a system to do.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::display::display_as_serialized;

/// The kind of a write. Stored in records: add to it, never rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Rollback,
    Upgrade,
    Restore,
    Savepoint,
    Suspend,
    Resume,
    Restart,
    MigratePrepare,
    Migrate,
    MigrateAbort,
}

/// A write with its arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Rollback(RollbackOptions),
    Upgrade {
        /// The whole spec, with the user's changes made.
        wanted: Value,
    },
    Restore {
        /// A path, or `None` for the latest known restore point.
        from: Option<String>,
        allow_non_restored_state: bool,
    },
    Savepoint,
    Suspend,
    Resume,
    Restart,
    MigrateMeta(MigrationStage),
}

impl Request {
    pub fn verb(&self) -> Verb {
        match self {
            Request::Rollback(_) => Verb::Rollback,
            Request::Upgrade { .. } => Verb::Upgrade,
            Request::Restore { .. } => Verb::Restore,
            Request::Savepoint => Verb::Savepoint,
            Request::Suspend => Verb::Suspend,
            Request::Resume => Verb::Resume,
            Request::Restart => Verb::Restart,
            Request::MigrateMeta(MigrationStage::Prepare) => Verb::MigratePrepare,
            Request::MigrateMeta(MigrationStage::Finish) => Verb::Migrate,
            Request::MigrateMeta(MigrationStage::Abort) => Verb::MigrateAbort,
        }
    }
}

/// The flags of `rollback` that are about a job's state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RollbackOptions {
    pub with_state: bool,
    /// The state to go back to, where history does not know it.
    pub from: Option<String>,
    pub upgrade_mode: Option<UpgradeMode>,
    pub allow_non_restored_state: bool,
}

/// How a job's state crosses a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum UpgradeMode {
    #[default]
    Stateless,
    Savepoint,
    LastState,
}
display_as_serialized!(Verb, UpgradeMode);

/// Which part of a migration of RisingWave's meta store is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MigrationStage {
    Prepare,
    Finish,
    Abort,
}

/// The version that an upgrade asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VersionChange {
    /// `--image`: a whole reference.
    Image(String),
    /// `--to-version`: a tag, or whatever else the kind calls its version.
    Version(String),
}
