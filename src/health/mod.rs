//! One judgement of health over time, for `status`, `wait`, `record` and every write. Pure, and it
//! knows no system.
//!
//! A system collects [`Symptom`]s, most of them with the helpers here, and [`judge`] says whether
//! they are a failure yet. What a pod shows at one moment never decides: a symptom is a failure
//! only if it cannot pass, or once it has lasted.

pub mod events;
mod failure;
pub mod log;
mod pod;
pub mod pods;
pub mod progress;
pub mod quota;
#[cfg(test)]
mod tests;
mod verdict;

pub use failure::PodFailure;
pub use pod::Pod;
pub use verdict::{Course, Judgement, STALL, Sample, Symptom, Verdict, judge};
