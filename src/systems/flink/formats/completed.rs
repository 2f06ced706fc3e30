//! A `completedCheckpoint*` file: the HA store's own description of a checkpoint. A restart reads
//! this, not `_metadata`.

use std::collections::BTreeSet;

use super::error::{FormatError, Result};
use super::java::{Graph, Item};
use super::state::{Length, Operator, State, StateFile, path_of};

const RUNTIME: &str = "org.apache.flink.runtime.";
const MAX_UNKNOWN_HANDLES: usize = 5;

/// Classes named after handles that point to no file themselves: they hold other handles, or
/// describe one.
const CONTAINERS: &[&str] = &[
    "ChangelogStateBackendHandle",
    "ChangelogStateHandleStreamImpl",
    "DirectoryStreamStateHandle",
    "EmptyFileMergingOperatorStreamStateHandle",
    "EmptySegmentFileStateHandle",
    "FileMergingOperatorStreamStateHandle",
    "InMemoryChangelogStateHandle",
    "IncrementalKeyedStateHandle",
    "IncrementalRemoteKeyedStateHandle",
    "InputChannelStateHandle",
    "KeyGroupsSavepointStateHandle",
    "KeyGroupsStateHandle",
    "MergedInputChannelStateHandle",
    "MergedResultSubpartitionStateHandle",
    "OperatorStateHandle",
    "OperatorStreamStateHandle",
    "ResultSubpartitionStateHandle",
    "StateHandleID",
];

/// A checkpoint as the HA store describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompletedCheckpoint {
    pub id: u64,
    pub job_id: String,
    /// Milliseconds since the epoch. Unknown for the savepoint that a job was started from.
    pub triggered_at: Option<i64>,
    /// The `chk-N` or savepoint directory.
    pub external_pointer: String,
    pub state: State,
    /// Classes that may point to files which `state` lacks. Only the first few are named.
    pub unknown_handles: BTreeSet<String>,
}

impl CompletedCheckpoint {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let graph = Graph::parse(bytes)?;
        let root = graph.root()?;
        if root.class_name() != Some("org.apache.flink.runtime.checkpoint.CompletedCheckpoint") {
            return Err(FormatError::Malformed(
                "it holds something other than a checkpoint",
            ));
        }

        let mut checkpoint = Self {
            id: root.size("checkpointID")?,
            job_id: root.field("job")?.id()?,
            triggered_at: Some(root.number("timestamp")?).filter(|millis| *millis > 0),
            external_pointer: root.field("externalPointer")?.text()?,
            state: State::default(),
            unknown_handles: BTreeSet::new(),
        };
        for item in root.field("operatorStates")?.walk() {
            checkpoint.add_item(item)?;
        }
        checkpoint.state.operators.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(checkpoint)
    }

    /// Adds `item` to the state if it is an operator or a handle, and remembers a class that we do
    /// not know.
    fn add_item(&mut self, item: Item<'_>) -> Result<()> {
        let Some(class) = item.class_name() else {
            return Ok(());
        };
        let known = match class
            .strip_prefix(RUNTIME)
            .and_then(|name| name.rsplit('.').next())
        {
            Some("OperatorState" | "FullyFinishedOperatorState") => {
                let name = |field| item.optional(field)?.text().ok();
                return self.state.begin_operator(Operator {
                    id: item.field("operatorID")?.id()?,
                    name: name("operatorName"),
                    uid: name("operatorUid"),
                    parallelism: item.size("parallelism")?,
                    max_parallelism: item.size("maxParallelism")?,
                    ..Operator::default()
                });
            }
            Some("OperatorSubtaskState") => {
                self.state.add_subtask();
                true
            }
            Some("FileStateHandle" | "RelativeFileStateHandle") => {
                return self.state.add_file(StateFile::of_handle(item)?);
            }
            Some("SegmentFileStateHandle") => {
                let end = item
                    .size::<u64>("startPos")?
                    .saturating_add(item.size("stateSize")?);
                return self.state.add_file(StateFile {
                    path: path_of(item)?,
                    length: Length::AtLeast(end),
                });
            }
            // Its `handleName` looks like a path, but no such file exists.
            Some("ByteStreamStateHandle") => {
                self.state.add_inline(item.field("data")?.bytes()?);
                true
            }
            Some(name) => {
                let outer = name.split('$').next().unwrap_or(name);
                !name.contains("Handle") || CONTAINERS.contains(&outer)
            }
            None => is_plain_data(class),
        };
        if !known && self.unknown_handles.len() < MAX_UNKNOWN_HANDLES {
            self.unknown_handles.insert(class.to_owned());
        }
        Ok(())
    }
}

/// Collections, ids and paths. Anything else from outside Flink's runtime belongs to a state
/// backend unknown to us.
fn is_plain_data(class: &str) -> bool {
    let packages = [
        "java.",
        "org.apache.flink.api.",
        "org.apache.flink.core.",
        "org.apache.flink.util.",
    ];
    packages.iter().any(|package| class.starts_with(package))
        || class.starts_with("org.apache.flink.shaded.guava")
}
