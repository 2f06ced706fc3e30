//! Picks one cluster and one user out of the kubeconfig, and lays the flags over them.

use std::{collections::BTreeMap, fs, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use http::Uri;

use super::{
    ConnectError, ConnectionFlags,
    flags::{given, without_userinfo},
    kubeconfig::{Cluster, Kubeconfig, User},
};

pub struct Settings {
    pub server: Uri,
    pub cluster: Cluster,
    pub user: User,
    pub namespace: String,
    pub context_name: String,
    pub user_name: String,
}

impl Settings {
    pub fn resolve(mut config: Kubeconfig, flags: &ConnectionFlags) -> Result<Self, ConnectError> {
        let context_name = given(&flags.context).or(config.current_context.take());
        let has_contexts = !config.contexts.is_empty();
        let context = take("context", &mut config.contexts, context_name.as_deref())?;

        let cluster_name = given(&flags.cluster).or(context.cluster);
        let mut cluster = match take("cluster", &mut config.clusters, cluster_name.as_deref()) {
            Err(_) if given(&flags.cluster).is_none() && given(&flags.server).is_some() => {
                Cluster::default()
            }
            cluster => cluster?,
        };
        let user_name = given(&flags.user).or(context.user);
        let mut user = match take("user", &mut config.users, user_name.as_deref()) {
            // kubectl lets a context name a user who is not defined; flags may supply the credentials.
            Err(_) if given(&flags.user).is_none() => User::default(),
            user => user?,
        };
        override_cluster(&mut cluster, flags);
        override_user(&mut user, flags);

        let Some(address) = &cluster.server else {
            let searched: Vec<_> = config
                .searched
                .iter()
                .map(|path| path.display().to_string())
                .collect();
            return Err(ConnectError::NoCluster(
                match (cluster_name, context_name) {
                    (Some(name), _) => format!("cluster {name:?} has no server"),
                    (None, Some(name)) => format!("context {name:?} names none"),
                    (None, None) if has_contexts => {
                        "the kubeconfig has no current context; pass --context".into()
                    }
                    (None, None) => format!(
                        "found none in [{}]; set KUBECONFIG or pass --kubeconfig",
                        searched.join(", ")
                    ),
                },
            ));
        };
        let server = server_url(address, &cluster, &user)?;
        let namespace = given(&flags.namespace)
            .or(given(&context.namespace))
            .unwrap_or_else(|| "default".into());
        check_namespace(&namespace)?;
        // A plan that showed the context's name while a flag aims elsewhere would mislead.
        let redirected = given(&flags.server).or(given(&flags.cluster)).is_some();
        let context_name = context_name
            .filter(|_| !redirected)
            .unwrap_or_else(|| origin(&server));
        Ok(Self {
            server,
            cluster,
            user,
            namespace,
            context_name,
            user_name: user_name.unwrap_or_default(),
        })
    }

    pub fn uses_tls(&self) -> bool {
        self.server.scheme_str() == Some("https")
    }

    /// The certificate authority, as PEM.
    pub fn authority(&self) -> Result<Option<Vec<u8>>, ConnectError> {
        let Cluster {
            certificate_authority_data: data,
            certificate_authority: file,
            ..
        } = &self.cluster;
        inline_or_file("certificate authority", data.as_deref(), file.as_deref())
    }
}

/// `scheme://host:port`, which is how messages name a server.
pub fn origin(url: &Uri) -> String {
    format!(
        "{}://{}",
        url.scheme_str().unwrap_or_default(),
        url.authority().map_or("", |authority| authority.as_str())
    )
}

/// The bytes of a setting that a kubeconfig gives either in base64 or as a path.
pub fn inline_or_file(
    what: &'static str,
    base64: Option<&str>,
    path: Option<&Path>,
) -> Result<Option<Vec<u8>>, ConnectError> {
    match (base64, path) {
        (Some(data), _) => {
            (STANDARD.decode(data.replace(['\r', '\n'], "")).map(Some)).map_err(|_| {
                ConnectError::Invalid(format!("the kubeconfig's {what} data is not base64"))
            })
        }
        (None, Some(path)) => fs::read(path)
            .map(Some)
            .map_err(|cause| ConnectError::File {
                what,
                path: path.to_owned(),
                cause,
            }),
        (None, None) => Ok(None),
    }
}

fn take<T: Default>(
    what: &'static str,
    entries: &mut BTreeMap<String, T>,
    name: Option<&str>,
) -> Result<T, ConnectError> {
    let Some(name) = name else {
        return Ok(T::default());
    };
    entries.remove(name).ok_or_else(|| ConnectError::Undefined {
        what,
        name: name.to_owned(),
    })
}

fn override_cluster(cluster: &mut Cluster, flags: &ConnectionFlags) {
    let (server, authority) = (given(&flags.server), given(&flags.certificate_authority));
    // The kubeconfig's name for its own server says nothing about another.
    cluster.tls_server_name = given(&flags.tls_server_name)
        .or(cluster.tls_server_name.take().filter(|_| server.is_none()));
    cluster.server = server.or(cluster.server.take());
    if flags.insecure_skip_tls_verify || authority.is_some() {
        cluster.insecure_skip_tls_verify = flags.insecure_skip_tls_verify;
        cluster.certificate_authority = authority.map(Into::into);
        cluster.certificate_authority_data = None;
    }
    cluster.disable_compression |= flags.disable_compression;
}

fn override_user(user: &mut User, flags: &ConnectionFlags) {
    if let Some(path) = given(&flags.client_certificate) {
        (user.client_certificate, user.client_certificate_data) = (Some(path.into()), None);
    }
    if let Some(path) = given(&flags.client_key) {
        (user.client_key, user.client_key_data) = (Some(path.into()), None);
    }
    if let Some(token) = flags
        .token
        .clone()
        .filter(|token| !token.expose().is_empty())
    {
        (user.token, user.token_file) = (Some(token), None);
    }
    user.username = given(&flags.username).or(user.username.take());
    user.password = flags.password.clone().or(user.password.take());
    user.impersonate = given(&flags.as_user).or(user.impersonate.take());
    user.as_uid = given(&flags.as_uid).or(user.as_uid.take());
    if !flags.as_group.is_empty() {
        user.as_groups.clone_from(&flags.as_group);
    }
    if !flags.as_user_extra.is_empty() {
        user.as_user_extra.clear();
    }
    for (key, value) in &flags.as_user_extra {
        user.as_user_extra
            .entry(key.clone())
            .or_default()
            .push(value.clone());
    }
}

fn server_url(address: &str, cluster: &Cluster, user: &User) -> Result<Uri, ConnectError> {
    let mut address = without_userinfo(address);
    if !address.contains("://") {
        let has_tls_settings = cluster.insecure_skip_tls_verify
            || cluster.certificate_authority.is_some()
            || cluster.certificate_authority_data.is_some()
            || user.client_certificate.is_some()
            || user.client_certificate_data.is_some();
        address.insert_str(
            0,
            if has_tls_settings {
                "https://"
            } else {
                "http://"
            },
        );
    }
    // `Uri` reads a port that is no number as no port, which would be another server; `Url` refuses it.
    let is_usable =
        url::Url::parse(&address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    (address.parse().ok().filter(|_| is_usable)).ok_or_else(|| {
        ConnectError::Invalid("the server's address is not a valid http or https URL".into())
    })
}

/// The namespace becomes part of every URL.
fn check_namespace(name: &str) -> Result<(), ConnectError> {
    if name.is_empty() || crate::model::is_namespace_name(name) {
        return Ok(());
    }
    Err(ConnectError::Invalid(format!(
        "{name:?} cannot be a namespace: use up to 63 lower-case letters, digits and '-'"
    )))
}
