//! Flink's HA metadata, in ConfigMaps or ZooKeeper, and what a restarted JobManager would make of it.
//!
//! [`inspect`] judges from the store alone; [`verify`] follows its keys into storage. Both
//! assume that the restart relies on HA metadata: a caller that knows better softens or drops their
//! findings.

mod holder;
mod inspect;
mod keys;
mod metadata;
mod read;
mod store;
#[cfg(test)]
mod tests;
mod verify;
mod versions;
mod zookeeper;

use crate::model::{Fact, Facts};
pub use keys::{config_maps, selection};
pub use metadata::{HaMetadata, HaSubject, Quorum};
pub use verify::{Verification, verify};

/// Judges the HA metadata of a job, without looking at storage.
pub fn inspect(subject: &HaSubject, facts: &Facts) -> Fact<HaMetadata> {
    read::holders(subject, false, facts).map(|holders| inspect::judge(subject, &holders))
}
