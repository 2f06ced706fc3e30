//! Readers for what Flink writes to its HA ConfigMaps and to checkpoint storage.
//!
//! The bytes come from places that we do not control, so every reader is bounded: time and memory
//! grow with the input and never with a count that the input merely claims. Nothing here depends on
//! the rest of the crate, which lets the fuzzer build it alone.

mod completed;
mod error;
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
pub use error::FormatError;
pub use ha_key::{HaKey, KeyDialect};
pub use job_graph::JobGraph;
pub use job_result::JobResult;
pub use metadata::Metadata;
pub use state::{Length, Operator, State, StateFile};
