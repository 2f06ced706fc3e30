//! What the command line lays over the kubeconfig, in the shape of client-go's `ConfigOverrides`.

use std::path::PathBuf;
use std::time::Duration;

use kube::config::{AuthInfo, Cluster};
use serde::Deserialize;

/// A field that is `None` leaves the choice to the kubeconfig.
#[derive(Default)]
pub struct Overrides {
    /// The one file to read.
    pub kubeconfig: Option<PathBuf>,
    pub current_context: Option<String>,
    pub context: Context,
    pub cluster: Cluster,
    pub user: AuthInfo,
    /// Zero is no limit.
    pub request_timeout: Option<Duration>,
    pub log_requests: bool,
}

/// A kubeconfig's context. kube's `Context` requires a cluster, whereas kubectl lets `--cluster` or
/// `--server` supply it.
#[derive(Clone, Default, Deserialize)]
pub struct Context {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}
