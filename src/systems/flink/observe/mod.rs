//! What is around a job's resource: its effective configuration, its workloads, and its
//! JobManager's REST API.

pub mod config;
pub mod context;
mod defaults;
pub mod jobmanager;
pub mod workloads;
