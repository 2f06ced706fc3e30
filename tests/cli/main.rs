//! Drives the built plugin against a real API server.

mod completion;
mod connection;
mod dump;
mod faults;
mod flink;
mod flink_ha;
mod generated;
mod gitops;
mod health;
mod helm;
mod install;
mod lab;
mod like_kubectl;
mod manifests;
mod manual;
mod output;
mod pravega;
mod promises;
mod properties;
mod readme;
mod real_flink;
mod real_node;
mod record;
mod requests;
mod risingwave;
pub mod support;
mod terminal;
