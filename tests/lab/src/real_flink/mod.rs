//! Real Flink in the lab: pods that run as local JVMs, a job whose state shows from outside, and
//! the real operator.
//!
//! Linux only, since each pod takes a loopback address of its own.

mod container;
mod images;
mod journal;
mod jvm;
mod kubelet;
mod operator;
mod pod;
mod site;

pub use container::POD_HOME;
pub(crate) use images::class_path;
pub use images::{FlinkVersion, Images, Release};
pub use journal::{Continuity, Entry, Event, Journal};
pub(crate) use jvm::flags as jvm_flags;
pub use kubelet::JvmKubelet;
pub use operator::RealOperator;
pub(crate) use operator::SETTINGS as OPERATOR_SETTINGS;
pub use site::Site;
