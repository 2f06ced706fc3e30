//! The plugin against real Flink, and against the real operator where the environment names one.
//!
//! The scenarios take minutes and need a JDK, so only `cargo lab flink` runs them. `replay` always
//! runs.

mod essentials;
mod job;
mod manifests;
mod operations;
mod probe;
mod recording;
mod recovery;
mod replay;
mod rollbacks;
mod stage;
