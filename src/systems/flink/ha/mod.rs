//! Flink's Kubernetes HA metadata, and what a restarted JobManager would make of it.
//!
//! [`inspect`] judges from the ConfigMaps alone; [`verify`] follows their keys into storage. Both
//! assume that the restart relies on HA metadata: a caller that knows better softens or drops their
//! findings.

mod inspect;
mod keys;
mod metadata;
mod store;
#[cfg(test)]
mod tests;
mod verify;
mod versions;

use crate::model::{Fact, Facts};
pub use keys::{config_maps, selection};
pub use metadata::{HaMetadata, HaSubject};
pub use verify::{Verification, verify};

/// Judges the HA ConfigMaps of a job, without looking at storage.
pub fn inspect(subject: &HaSubject, facts: &Facts) -> Fact<HaMetadata> {
    config_maps(subject.namespace, subject.cluster, facts)
        .map(|maps| inspect::judge(subject, &maps))
}
