//! What the operator would do with a spec, and what that would mean for the job's state.

pub mod deployment;
pub mod effect;
mod memory;
pub mod old_plan;
pub mod pod_disk;
pub mod predict;
pub mod recovery;
pub mod session_jobs;
pub mod state;
pub mod validate;
