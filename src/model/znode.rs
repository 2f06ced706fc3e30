//! A read of ZooKeeper, and what it gives.

use serde::{Deserialize, Serialize};

/// The znodes below one root.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ZnodeRequest {
    /// The namespace of the job that names the quorum, since a host's name can be relative to it.
    pub namespace: String,
    /// The servers as the job's configuration names them. They are never dialled.
    pub quorum: String,
    /// Where that leads inside the cluster. Any of them will do.
    pub pods: Vec<PodPort>,
    pub root: String,
    /// The names of the children that are left out, at any depth.
    pub skipped: &'static [&'static str],
    /// This is a second read, later than the first.
    pub again: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodPort {
    pub namespace: String,
    pub pod: String,
    pub port: u16,
}

/// Stored in dumps: add defaulted fields, and never rename one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Znode {
    pub path: String,
    /// In base64.
    pub data: String,
}
