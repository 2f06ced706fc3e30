//! One judgement of health over time, for `status`, `wait`, `record` and every write. Pure, and it knows no system.
//!
//! A system collects [`Symptom`]s, most of them with the helpers here, and [`judge`] says whether they are a failure
//! yet. The label of the moment never decides: evidence either cannot pass, or it has to last.

pub mod events;
pub mod log;
mod pod;
pub mod pods;
pub mod progress;
pub mod quota;
#[cfg(test)]
mod tests;
mod verdict;

pub use pod::{Pod, Trouble};
pub use verdict::{Course, Judgement, STALL, Sample, Symptom, Verdict, judge};
