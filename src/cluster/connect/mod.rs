//! From kubectl's flags and kubeconfig to a client that connects wherever kubectl does.
//!
//! `kubeconfig` reads the files, `settings` applies the `overrides`, `credentials` and `exec` say
//! who we are, `dial` opens a connection, `pool` shares it, and `transport` sends each request
//! under a deadline and the `retry` policy.
//!
//! The result is a `kube::Client`, but the layers beneath it are ours. kube's own client resends
//! writes that may have landed, runs a credential plugin three times, and has no HTTP/2.

mod clock;
mod credentials;
mod dial;
mod error;
mod exec;
mod kubeconfig;
mod overrides;
mod pool;
mod proxy;
mod redirect;
mod retry;
mod settings;
mod tls;
mod transport;
mod warnings;

pub use clock::ServerClock;
pub use error::{ConnectError, TransportError};
pub use overrides::{Context, Overrides};
pub use settings::without_userinfo;
pub use warnings::{Notice, Warnings};

use settings::Settings;
use transport::Transport;

/// A client, and the names under which the user knows what it talks to.
#[derive(Clone)]
pub struct Connection {
    pub client: kube::Client,
    /// From `-n`, else the context, else `default`.
    pub namespace: String,
    /// The context's name, or the server's address when there is no context or a flag chose another
    /// cluster.
    pub context: String,
    /// The impersonated user, else the kubeconfig's name for the user.
    pub user: String,
    pub warnings: Warnings,
    pub clock: ServerClock,
}

/// Builds the client. This runs the credential plugin, if there is one, but sends no request.
pub async fn connect(overrides: &Overrides, notice: Notice) -> Result<Connection, ConnectError> {
    let settings = Settings::resolve(kubeconfig::load(overrides)?, overrides)?;
    let warnings = Warnings::new(notice.clone());
    let transport = Transport::new(&settings, overrides, warnings.clone(), notice).await?;
    Ok(Connection {
        clock: transport.clock.clone(),
        client: transport.into_client(&settings),
        user: settings
            .user
            .impersonate
            .clone()
            .unwrap_or(settings.user_name),
        namespace: settings.namespace,
        context: settings.context_name,
        warnings,
    })
}

/// The kubeconfig's contexts, for completion; none if it cannot be read.
pub fn context_names(overrides: &Overrides) -> Vec<String> {
    kubeconfig::load(overrides)
        .map(|config| config.contexts.into_keys().collect())
        .unwrap_or_default()
}

/// The kubeconfig's clusters, for completion.
pub fn cluster_names(overrides: &Overrides) -> Vec<String> {
    kubeconfig::load(overrides)
        .map(|config| config.clusters.into_keys().collect())
        .unwrap_or_default()
}

/// The kubeconfig's users, for completion.
pub fn user_names(overrides: &Overrides) -> Vec<String> {
    kubeconfig::load(overrides)
        .map(|config| config.users.into_keys().collect())
        .unwrap_or_default()
}
