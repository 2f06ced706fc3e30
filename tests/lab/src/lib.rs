//! A real Kubernetes control plane on loopback, with stand-ins for the kubelet and the operators.
//! [`node`] adds a tier with a real kubelet.
//!
//! [`Lab`] and [`Namespace`] are for tests: they block, and panic when the lab itself fails.
//! [`Api`] and the [`stand_in`] framework return errors.

mod api;
mod audit;
pub mod bench;
mod conda;
mod control_plane;
mod crds;
mod credentials;
pub mod faults;
pub mod flink;
pub mod gitops;
pub mod kind;
pub mod kubelet;
mod lab;
mod namespace;
pub mod network;
pub mod node;
pub mod object;
pub mod pravega;
pub mod process;
pub mod real_flink;
mod recorder;
pub mod risingwave;
pub mod scene;
pub mod stand_in;
pub mod tools;
mod wait;

pub use api::{Api, ApiError, runtime};
pub use audit::Request;
pub use crds::{Crds, upstream};
pub use credentials::User;
pub use kind::Kind;
pub use kubelet::{Fate, Kubelet};
pub use lab::Lab;
pub use namespace::Namespace;
pub use object::Object;
pub use recorder::{Change, Recorder};
pub use stand_in::{Context, Running, StandIn};
pub use wait::{eventually, wait_for};
