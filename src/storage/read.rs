//! What a read of storage gives, how it fails, and its limits: the same for disks and buckets.

use crate::model::{Fact, StoredFile};

/// The largest file that is read. Only metadata is ever read, never the state itself.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
pub const MAX_LISTED_FILES: usize = 1_000_000;

/// Why a read gave nothing.
pub enum ReadError {
    Absent,
    Forbidden,
    Other(String),
}

pub type Read<T> = Result<T, ReadError>;

impl From<String> for ReadError {
    fn from(reason: String) -> Self {
        Self::Other(reason)
    }
}

pub fn too_large() -> ReadError {
    ReadError::Other(format!(
        "it is larger than {} MiB, which is this plugin's limit",
        MAX_FILE_BYTES >> 20
    ))
}

pub fn too_many() -> ReadError {
    ReadError::Other(format!(
        "it holds more than {MAX_LISTED_FILES} files, which is this plugin's limit"
    ))
}

/// The outcome of a read, as decisions see it.
pub fn into_fact<T>(read: Read<T>) -> Fact<T> {
    match read {
        Ok(value) => Fact::Present(value),
        Err(ReadError::Absent) => Fact::Absent,
        Err(ReadError::Forbidden) => Fact::Forbidden,
        Err(ReadError::Other(reason)) => Fact::Unknown(reason),
    }
}

/// Files by their path below the listed prefix.
pub type Entries = Vec<(String, StoredFile)>;
