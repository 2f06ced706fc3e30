//! What can go wrong before a request and during one. No message quotes a credential.

use std::{error::Error, io, path::PathBuf, time::Duration};

use crate::manifest::ManifestError;

/// The flags and the kubeconfig do not describe a usable connection.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("no cluster is configured: {0}")]
    NoCluster(String),
    #[error("cannot load the kubeconfig: {0}")]
    Kubeconfig(#[from] ManifestError),
    #[error("{} is not a valid kubeconfig: {problem}", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error("{what} {name:?} does not exist in the kubeconfig")]
    Undefined { what: &'static str, name: String },
    #[error("cannot read the {what} {}: {cause}", path.display())]
    File {
        what: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("{0}")]
    Invalid(String),
    #[error("cannot log in: {0}")]
    Credentials(String),
}

/// A request got no complete answer. It reaches callers inside [`kube::Error::Service`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum TransportError {
    #[error("cannot connect to {server}: {cause}")]
    Connect {
        server: String,
        cause: String,
        worth_retrying: bool,
    },
    #[error("the connection to {server} was lost: {cause}")]
    Lost { server: String, cause: String },
    #[error("{server} did not answer within {limit:?} (see --request-timeout)")]
    TimedOut { server: String, limit: Duration },
    /// Nothing was sent, because the request or its credentials could not be put together.
    #[error("{0}")]
    Unprepared(String),
}

impl TransportError {
    /// Finds the transport's own error among the causes of a client error.
    pub fn within<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a Self> {
        causes(error).find_map(|cause| cause.downcast_ref())
    }

    /// Whether the server may have acted on the request.
    pub fn may_have_landed(&self) -> bool {
        matches!(self, Self::Lost { .. } | Self::TimedOut { .. })
    }
}

/// An error and all that lies beneath it. `io::Error::source` skips the error that it wraps, so
/// that one is fetched with `get_ref`.
pub(super) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            None => error.source(),
        }
    })
}

/// The innermost cause: the layers above it only say "connect error" in several ways.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
