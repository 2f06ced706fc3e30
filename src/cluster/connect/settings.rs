//! Picks one cluster and one user out of the kubeconfig, and lays the flags over them.
//!
//! kube's `KubeConfigOptions` covers three of kubectl's flags, and needs a context even when the
//! flags say everything.

use std::{collections::BTreeMap, fs};

use base64::{Engine, engine::general_purpose::STANDARD};
use http::Uri;
use kube::config::{AuthInfo, Cluster};

use super::{ConnectError, Overrides, kubeconfig::Kubeconfig};

/// All that it takes to connect.
pub struct Settings {
    pub server: Uri,
    pub cluster: Cluster,
    pub user: AuthInfo,
    pub namespace: String,
    pub context_name: String,
    pub user_name: String,
}

impl Settings {
    pub fn resolve(mut config: Kubeconfig, overrides: &Overrides) -> Result<Self, ConnectError> {
        let chosen = overrides.context.clone();
        let context_name = overrides
            .current_context
            .clone()
            .or(config.current_context.take());
        let has_contexts = !config.contexts.is_empty();
        let context = take("context", &mut config.contexts, context_name.as_deref())?;

        let (names_cluster, names_server) =
            (chosen.cluster.is_some(), overrides.cluster.server.is_some());
        let cluster_name = chosen.cluster.or(context.cluster);
        let mut cluster = match take("cluster", &mut config.clusters, cluster_name.as_deref()) {
            Err(_) if names_server && !names_cluster => Cluster::default(),
            cluster => cluster?,
        };
        let user_name = chosen.user.or(context.user);
        let mut user = match take("user", &mut config.users, user_name.as_deref()) {
            // kubectl lets a context name a user who is not defined; flags may supply the
            // credentials.
            Err(_) if overrides.context.user.is_none() => AuthInfo::default(),
            user => user?,
        };
        override_cluster(&mut cluster, overrides.cluster.clone());
        override_user(&mut user, overrides.user.clone());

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
        let namespace = match chosen.namespace.or(context.namespace) {
            Some(name) if !name.is_empty() => checked_namespace(name)?,
            _ => "default".to_owned(),
        };
        // A plan that showed the context's name while a flag aims elsewhere would mislead.
        let context_name = match context_name {
            Some(name) if !names_server && !names_cluster => name,
            _ => origin(&server),
        };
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

/// A URL without its `user:password@`.
pub fn without_userinfo(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let authority = rest.split('/').next().unwrap_or(rest);
    let (_userinfo, rest) = rest.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    format!("{scheme}{rest}")
}

/// The bytes of a setting that a kubeconfig gives either in base64 or as a path.
pub fn inline_or_file(
    what: &'static str,
    base64: Option<&str>,
    path: Option<&str>,
) -> Result<Option<Vec<u8>>, ConnectError> {
    match (base64, path) {
        (Some(data), _) => match STANDARD.decode(data.replace(['\r', '\n'], "")) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(_) => Err(ConnectError::Invalid(format!(
                "the kubeconfig's {what} data is not base64"
            ))),
        },
        (None, Some(path)) => fs::read(path)
            .map(Some)
            .map_err(|cause| ConnectError::File {
                what,
                path: path.into(),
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

fn override_cluster(cluster: &mut Cluster, flags: Cluster) {
    // The kubeconfig's TLS name for its own server says nothing about another server.
    if flags.tls_server_name.is_some() || flags.server.is_some() {
        cluster.tls_server_name = flags.tls_server_name;
    }
    cluster.server = flags.server.or(cluster.server.take());
    if flags.insecure_skip_tls_verify.is_some() || flags.certificate_authority.is_some() {
        cluster.insecure_skip_tls_verify = flags.insecure_skip_tls_verify;
        cluster.certificate_authority = flags.certificate_authority;
        cluster.certificate_authority_data = None;
    }
    cluster.disable_compression = flags.disable_compression.or(cluster.disable_compression);
}

fn override_user(user: &mut AuthInfo, flags: AuthInfo) {
    if flags.client_certificate.is_some() {
        (user.client_certificate, user.client_certificate_data) = (flags.client_certificate, None);
    }
    if flags.client_key.is_some() {
        (user.client_key, user.client_key_data) = (flags.client_key, None);
    }
    if flags.token.is_some() {
        (user.token, user.token_file) = (flags.token, None);
    }
    user.username = flags.username.or(user.username.take());
    user.password = flags.password.or(user.password.take());
    user.impersonate = flags.impersonate.or(user.impersonate.take());
    user.impersonate_uid = flags.impersonate_uid.or(user.impersonate_uid.take());
    user.impersonate_groups = flags.impersonate_groups.or(user.impersonate_groups.take());
    user.impersonate_user_extra = flags
        .impersonate_user_extra
        .or(user.impersonate_user_extra.take());
}

fn server_url(address: &str, cluster: &Cluster, user: &AuthInfo) -> Result<Uri, ConnectError> {
    let mut address = without_userinfo(address);
    if !address.contains("://") {
        let has_tls_settings = cluster.insecure_skip_tls_verify == Some(true)
            || cluster.certificate_authority.is_some()
            || cluster.certificate_authority_data.is_some()
            || user.client_certificate.is_some()
            || user.client_certificate_data.is_some();
        let scheme = if has_tls_settings {
            "https://"
        } else {
            "http://"
        };
        address.insert_str(0, scheme);
    }
    // `Uri` reads a port that is no number as no port, which would be another server; `Url` refuses
    // it.
    let is_usable =
        url::Url::parse(&address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    match address.parse() {
        Ok(url) if is_usable => Ok(url),
        _ => Err(ConnectError::Invalid(
            "the server's address is not a valid http or https URL".into(),
        )),
    }
}

/// The namespace becomes part of every URL.
fn checked_namespace(name: String) -> Result<String, ConnectError> {
    if crate::model::is_namespace_name(&name) {
        return Ok(name);
    }
    Err(ConnectError::Invalid(format!(
        "{name:?} cannot be a namespace: use up to 63 lower-case letters, digits and '-'"
    )))
}
