//! History, upgrade and rollback for stateful streaming systems on Kubernetes.
//!
//! This library exists for the `kubectl-streamops` binary and its tests. Its API is not stable.

pub mod cli;
pub mod cluster;
mod driver;
pub mod health;
pub mod history;
pub mod manifest;
pub mod model;
pub mod output;
mod ownership;
mod planning;
pub mod secrets;
mod storage;
pub mod systems;
#[cfg(test)]
mod testing;
