//! From kubectl's flags and kubeconfig to a client that connects wherever kubectl does.
//!
//! `kubeconfig` reads the files, `settings` applies the flags, `credentials` and `exec` say who we are, `dial` opens a
//! connection, `pool` shares it, and `transport` sends each request under a deadline and the `retry` policy.

mod clock;
mod credentials;
mod dial;
mod error;
mod exec;
mod flags;
mod kubeconfig;
mod pool;
mod proxy;
mod retry;
mod settings;
mod tls;
mod transport;
mod warnings;

use std::sync::Arc;

pub use clock::ServerClock;
pub use error::{ConnectError, TransportError};
pub use flags::ConnectionFlags;
pub use warnings::Warnings;

use settings::Settings;
use transport::Transport;

/// Receives lines meant for stderr: the server's warnings, and the request log of `-v`.
pub type Notice = Arc<dyn Fn(&str) + Send + Sync>;

/// A client, and the names under which the user knows what it talks to.
#[derive(Clone)]
pub struct Connection {
    pub client: kube::Client,
    /// From `-n`, else the context, else `default`.
    pub namespace: String,
    /// The context's name, or the server's address when there is no context or a flag chose another cluster.
    pub context: String,
    /// The impersonated user, else the kubeconfig's name for the user.
    pub user: String,
    pub warnings: Warnings,
    pub clock: ServerClock,
}

/// Builds the client. This runs the credential plugin, if there is one, but sends no request.
pub async fn connect(flags: &ConnectionFlags, notice: Notice) -> Result<Connection, ConnectError> {
    let settings = Settings::resolve(kubeconfig::load(flags)?, flags)?;
    let warnings = Warnings::new(notice.clone());
    let transport = Transport::new(&settings, flags, warnings.clone(), notice).await?;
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
pub fn context_names(flags: &ConnectionFlags) -> Vec<String> {
    kubeconfig::load(flags)
        .map(|config| config.contexts.into_keys().collect())
        .unwrap_or_default()
}

/// The kubeconfig's clusters, for completion.
pub fn cluster_names(flags: &ConnectionFlags) -> Vec<String> {
    kubeconfig::load(flags)
        .map(|config| config.clusters.into_keys().collect())
        .unwrap_or_default()
}

/// The kubeconfig's users, for completion.
pub fn user_names(flags: &ConnectionFlags) -> Vec<String> {
    kubeconfig::load(flags)
        .map(|config| config.users.into_keys().collect())
        .unwrap_or_default()
}
