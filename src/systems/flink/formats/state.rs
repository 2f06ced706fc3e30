//! What a checkpoint consists of, whether it was read from `_metadata` or from the HA store's copy.

use std::collections::BTreeMap;
use std::fmt;

use super::error::{Result, within};
use super::java::Item;

const MAX_FILES: usize = 1_000_000;
const MAX_PATH_BYTES: usize = 4096;
/// The paths of one checkpoint together. A stream can name a long path many times at a few bytes
/// each.
const MAX_TOTAL_PATH_BYTES: usize = 256 << 20;

/// How long a file has to be. Flink stores no checksums, so this is all that "whole" can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Exactly(u64),
    /// With file merging a checkpoint owns segments of a file, and later checkpoints may append to
    /// it.
    AtLeast(u64),
    /// For a changelog file Flink records the length before compression, which is off unless the
    /// user turns it on.
    UnlessCompressed(u64),
}

impl Length {
    pub fn bytes(self) -> u64 {
        let (Self::Exactly(bytes) | Self::AtLeast(bytes) | Self::UnlessCompressed(bytes)) = self;
        bytes
    }

    /// Whether a file of `actual` bytes is whole.
    pub fn admits(self, actual: u64) -> bool {
        match self {
            Self::Exactly(bytes) | Self::UnlessCompressed(bytes) => actual == bytes,
            Self::AtLeast(bytes) => actual >= bytes,
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(bytes) | Self::UnlessCompressed(bytes) => write!(f, "{bytes}"),
            Self::AtLeast(bytes) => write!(f, "at least {bytes}"),
        }
    }
}

/// A file that a handle points to, with the length that it should have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateFile {
    pub path: String,
    pub length: Length,
}

impl StateFile {
    /// From a serialized `FileStateHandle`.
    pub(super) fn of_handle(handle: Item<'_>) -> Result<Self> {
        Ok(Self {
            path: path_of(handle)?,
            length: Length::Exactly(handle.size("stateSize")?),
        })
    }
}

/// A handle holds its path as a URI, in which Java has escaped spaces and percent signs.
pub(super) fn path_of(handle: Item<'_>) -> Result<String> {
    let uri = handle
        .field("filePath")?
        .field("uri")?
        .field("string")?
        .text()?;
    within(uri.len(), MAX_PATH_BYTES, "bytes in a path")?;
    Ok(percent_encoding::percent_decode_str(&uri)
        .decode_utf8_lossy()
        .into_owned())
}

/// An operator of the job's dataflow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operator {
    pub id: String,
    /// Flink stores these two from version 2.0 on.
    pub name: Option<String>,
    pub uid: Option<String>,
    pub parallelism: u32,
    pub max_parallelism: u32,
    pub has_state: bool,
    pub has_subtasks: bool,
    /// Of a file that operators share, the first one to name it has all.
    pub state_bytes: u64,
}

/// The files and operators of one checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// By path. Several handles can share a file.
    pub files: BTreeMap<String, Length>,
    /// State that is small enough to be kept in the description itself, and so has no file.
    pub inline_bytes: u64,
    pub operators: Vec<Operator>,
    path_bytes: usize,
}

impl State {
    pub fn total_bytes(&self) -> u64 {
        self.files.values().fold(self.inline_bytes, |sum, length| {
            sum.saturating_add(length.bytes())
        })
    }

    /// The highest parallelism at which all state can be restored. An operator whose maximum is 1
    /// is left out: it never runs in parallel, whatever the job's parallelism.
    pub fn max_parallelism(&self) -> Option<u32> {
        let stateful = self.operators.iter().filter(|operator| operator.has_state);
        stateful
            .map(|operator| operator.max_parallelism)
            .filter(|maximum| *maximum > 1)
            .min()
    }

    pub(super) fn add_file(&mut self, mut file: StateFile) -> Result<()> {
        // The changelog's directory has a fixed name, and its files start with a byte that their
        // handles do not count.
        if file.path.rsplit('/').nth(1) == Some("dstl") {
            file.length = Length::UnlessCompressed(file.length.bytes().saturating_add(1));
        }
        self.path_bytes += file.path.len();
        within(self.path_bytes, MAX_TOTAL_PATH_BYTES, "bytes of paths")?;
        let counted = self.files.get(&file.path).map_or(0, |known| known.bytes());
        let known = self.files.entry(file.path).or_insert(file.length);
        if file.length.bytes() > known.bytes() {
            *known = file.length;
        }
        within(self.files.len(), MAX_FILES, "state files")?;
        self.add_to_operator(file.length.bytes().saturating_sub(counted));
        Ok(())
    }

    pub(super) fn add_inline(&mut self, bytes: &[u8]) {
        self.inline_bytes = self.inline_bytes.saturating_add(bytes.len() as u64);
        self.add_to_operator(bytes.len() as u64);
    }

    /// State that is added from now on belongs to this operator.
    pub(super) fn begin_operator(&mut self, operator: Operator) -> Result<()> {
        self.operators.push(operator);
        within(self.operators.len(), 100_000, "operators")
    }

    pub(super) fn add_subtask(&mut self) {
        if let Some(operator) = self.operators.last_mut() {
            operator.has_subtasks = true;
        }
    }

    fn add_to_operator(&mut self, bytes: u64) {
        if let Some(operator) = self.operators.last_mut() {
            operator.has_state = true;
            operator.state_bytes = operator.state_bytes.saturating_add(bytes);
        }
    }
}
