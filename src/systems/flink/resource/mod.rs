//! The operator's custom resources as typed data: their specs, their statuses, and what a
//! difference between two specs means.

pub mod diff;
pub mod edit;
pub mod error;
pub mod job;
pub mod kinds;
pub mod pod_template;
pub mod settings;
pub mod snapshot;
pub mod spec;
pub mod spec_with_meta;
pub mod status;
pub mod version;
