//! Whether state would come back, and from where.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Finding;
use super::display::display_as_serialized;

/// Whether state would come back. Ordered worst first, so `min` combines two verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Unsafe,
    #[default]
    Unknown,
    Stateless,
    Safe,
}

/// The answer of `check` for one resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub verdict: Verdict,
    pub restore_point: Option<RestorePoint>,
    pub recreated_from: Option<RecreatedFrom>,
    pub findings: Vec<Finding>,
}

/// The event that `check` asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It loses its pods now.
    Restart,
    /// Its spec is changed now.
    Upgrade,
}

/// The flags of `check`.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    /// Both when `None`.
    pub purpose: Option<Purpose>,
    /// Read checkpoint storage too.
    pub deep: bool,
    /// The release that the operator is about to be upgraded to.
    pub operator_version: Option<super::image::Version>,
    /// Only the pods on this node are lost in the restart.
    pub node: Option<String>,
}

impl CheckOptions {
    /// Whether the check asks about this event.
    pub fn covers(&self, purpose: Purpose) -> bool {
        self.purpose.is_none_or(|chosen| chosen == purpose)
    }
}

/// A checkpoint or savepoint that a job could start from. Stored in records: add to it, never
/// rename.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RestorePoint {
    pub source: RestoreSource,
    pub checkpoint_id: Option<u64>,
    /// The checkpoint's or savepoint's directory. HA ConfigMaps alone do not tell it.
    pub path: Option<String>,
    pub time: Option<Timestamp>,
    pub verified: Verified,
    pub job_id: Option<String>,
    pub size_bytes: Option<u64>,
    /// Flink or its operator disposes of such state in time, under settings that may not be in the
    /// resource.
    #[serde(default)]
    pub may_be_deleted: bool,
}

impl RestorePoint {
    /// Whether the point is worth keeping to offer later. One that only a JobManager names is a
    /// checkpoint, which Flink deletes a few checkpoints later.
    pub fn is_lasting(&self) -> bool {
        self.path.is_some() && self.source != RestoreSource::Jobmanager
    }

    /// A point of which nothing is known but where we learnt of it.
    pub fn new(source: RestoreSource) -> Self {
        Self {
            source,
            checkpoint_id: None,
            path: None,
            time: None,
            verified: Verified::None,
            job_id: None,
            size_bytes: None,
            may_be_deleted: false,
        }
    }

    /// A point of which only the path is known.
    pub fn at(source: RestoreSource, path: &str) -> Self {
        Self {
            path: Some(path.to_owned()),
            ..Self::new(source)
        }
    }

    /// In words: where we learnt of it, and whether its files were seen.
    pub fn evidence(&self) -> String {
        let source = match self.source {
            RestoreSource::HaMetadata => "named in the HA metadata",
            RestoreSource::Jobmanager => "named by the JobManager",
            RestoreSource::Status => "named in the resource's status",
            RestoreSource::Snapshot => "named in a FlinkStateSnapshot",
            RestoreSource::Record => "named in history",
            RestoreSource::Spec => "named in the spec",
            RestoreSource::Storage => "found in storage",
            RestoreSource::User => "named by you",
        };
        let files = match self.verified {
            Verified::None | Verified::Pointer => "its files not checked",
            Verified::Files => "with all its files there",
        };
        format!("{source}, {files}")
    }

    /// In words, with its age: `checkpoint 5 (s3://…/chk-5, 2m old)`.
    pub fn describe(&self, now: Timestamp) -> String {
        let age = self.time.map_or("age unknown".to_owned(), |time| {
            format!("{} old", super::time::age(time, now))
        });
        let age = if self.may_be_deleted {
            format!("{age}, possibly deleted")
        } else {
            age
        };
        match (self.checkpoint_id, &self.path) {
            (Some(id), Some(path)) => format!("checkpoint {id} ({path}, {age})"),
            (Some(id), None) => format!("checkpoint {id} ({age})"),
            (None, Some(path)) => format!("{path} ({age})"),
            (None, None) => format!("an unnamed checkpoint ({age})"),
        }
    }
}

/// Where we learnt of a restore point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RestoreSource {
    HaMetadata,
    Jobmanager,
    Status,
    Snapshot,
    Record,
    Spec,
    Storage,
    /// Named on the command line.
    User,
}

/// How much of a restore point has been seen: nothing, something that points to it, or all of its
/// files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verified {
    None,
    Pointer,
    Files,
}
display_as_serialized!(Verdict, RestoreSource, Verified);

/// What a job would start from if its resource were created again.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RecreatedFrom {
    Empty,
    #[serde(untagged)]
    Path(String),
}
