//! Readers for what Flink writes to its HA ConfigMaps and to checkpoint storage.
//!
//! The bytes come from places that we do not control, so every reader is bounded: time and memory grow with the input
//! and never with a count that the input merely claims. Nothing here depends on the rest of the crate, which lets the
//! fuzzer build it alone.

mod completed;
mod ha_key;
mod input;
mod java;
mod job_graph;
mod job_result;
mod metadata;
mod state;
#[cfg(test)]
mod tests;

pub use completed::CompletedCheckpoint;
pub use ha_key::{HaKey, KeyDialect};
pub use job_graph::JobGraph;
pub use job_result::JobResult;
pub use metadata::Metadata;
pub use state::{Length, State, StateFile};

/// The largest file that any reader takes.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// Why some bytes could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("it ends too early")]
    Truncated,
    #[error("{0}")]
    Malformed(&'static str),
    #[error("it uses {0}, which this version of the plugin cannot read")]
    Unsupported(String),
    #[error("it has more than {limit} {what}, which is this plugin's limit")]
    TooLarge { what: &'static str, limit: usize },
}

impl FormatError {
    /// Whether Flink would fail on these bytes too. Otherwise the shortcoming is ours, and we cannot tell.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Truncated | Self::Malformed(_))
    }
}

type Result<T> = std::result::Result<T, FormatError>;

fn within(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count > limit {
        Err(FormatError::TooLarge { what, limit })
    } else {
        Ok(())
    }
}
