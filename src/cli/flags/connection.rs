//! The global flags that kubectl gives every command.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use kube::config::{AuthInfo, Cluster};
use secrecy::{ExposeSecret, SecretString};

use super::duration::parse_duration;
use super::switch::Switch;
use crate::cluster::connect::{Context, Overrides, without_userinfo};
use crate::cluster::zookeeper;

/// kubectl's level for one line a request.
const REQUEST_LOG_LEVEL: u32 = 6;

// A doc comment here would replace the description of the command that flattens these flags.
#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// Namespace to work in [default: the context's]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub namespace: Option<String>,

    /// Kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,

    /// Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<String>,

    /// Kubeconfig cluster to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    cluster: Option<String>,

    /// Kubeconfig user to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    user: Option<String>,

    /// Address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    server: Option<String>,

    /// Certificate of the authority that signed the server's
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    certificate_authority: Option<String>,

    /// Client certificate for TLS
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_certificate: Option<String>,

    /// Client key for TLS
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    client_key: Option<String>,

    /// Name to expect in the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    tls_server_name: Option<String>,

    /// Do not verify the server's certificate, which makes the connection insecure
    #[arg(long, global = true, hide_short_help = true, switch = false)]
    insecure_skip_tls_verify: bool,

    /// Bearer token to authenticate with
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        allow_hyphen_values = true
    )]
    token: Option<SecretString>,

    /// User name for basic authentication
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    username: Option<String>,

    /// Password for basic authentication
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        allow_hyphen_values = true
    )]
    password: Option<SecretString>,

    /// User or service account to impersonate
    #[arg(
        long = "as",
        global = true,
        hide_short_help = true,
        value_name = "USER"
    )]
    as_user: Option<String>,

    /// UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    as_uid: Option<String>,

    /// Group to impersonate (repeatable)
    #[arg(long, global = true, hide_short_help = true, value_name = "GROUP")]
    as_group: Vec<String>,

    /// Extra attribute of the impersonated user (repeatable)
    #[arg(long, global = true, hide_short_help = true, value_name = "KEY=VALUE", value_parser = key_and_value)]
    as_user_extra: Vec<(String, String)>,

    /// How long one request may take; 0 is no limit [default: 30s]
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", value_parser = parse_duration)]
    request_timeout: Option<Duration>,

    /// Do not ask the server to compress its answers
    #[arg(long, global = true, hide_short_help = true, switch = false)]
    disable_compression: bool,

    /// Accepted as in kubectl; nothing is cached
    #[arg(long, global = true, hide_short_help = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cache_dir: Option<PathBuf>,

    /// Exit with an error if the server sent a warning
    #[arg(long, global = true, hide_short_help = true, switch = false)]
    pub warnings_as_errors: bool,

    /// Log level; from 6 up, each request is logged to stderr
    #[arg(
        short = 'v',
        long = "v",
        global = true,
        hide_short_help = true,
        value_name = "LEVEL"
    )]
    verbosity: Option<u32>,

    /// Where to reach the ZooKeeper of Flink's HA, if not through a port-forward. With
    /// QUORUM_HOST=, only for the quorum that has that host (repeatable)
    #[arg(
        long,
        global = true,
        value_name = "[QUORUM_HOST=]HOST:PORT",
        hide_short_help = true
    )]
    pub zookeeper: Vec<zookeeper::Address>,
}

impl ConnectionFlags {
    /// What the flags lay over the kubeconfig.
    pub fn overrides(&self) -> Overrides {
        let mut extra: HashMap<_, Vec<_>> = HashMap::new();
        for (key, value) in &self.as_user_extra {
            extra.entry(key.clone()).or_default().push(value.clone());
        }
        Overrides {
            kubeconfig: given(&self.kubeconfig).map(PathBuf::from),
            current_context: given(&self.context),
            context: Context {
                cluster: given(&self.cluster),
                user: given(&self.user),
                namespace: given(&self.namespace),
            },
            cluster: Cluster {
                server: given(&self.server),
                certificate_authority: given(&self.certificate_authority),
                tls_server_name: given(&self.tls_server_name),
                insecure_skip_tls_verify: self.insecure_skip_tls_verify.then_some(true),
                disable_compression: self.disable_compression.then_some(true),
                ..Cluster::default()
            },
            user: AuthInfo {
                client_certificate: given(&self.client_certificate),
                client_key: given(&self.client_key),
                token: self
                    .token
                    .clone()
                    .filter(|token| !token.expose_secret().is_empty()),
                username: given(&self.username),
                password: self.password.clone(),
                impersonate: given(&self.as_user),
                impersonate_uid: given(&self.as_uid),
                impersonate_groups: (!self.as_group.is_empty()).then(|| self.as_group.clone()),
                impersonate_user_extra: (!extra.is_empty()).then_some(extra),
                ..AuthInfo::default()
            },
            request_timeout: self.request_timeout,
            log_requests: self.verbosity >= Some(REQUEST_LOG_LEVEL),
        }
    }

    /// The flags that chose the cluster and the identity, to append to a suggested command. Secrets
    /// and `-n` are left out. Each is one word, not yet quoted for a shell.
    pub fn reproduce(&self) -> Vec<String> {
        let server = self.server.as_deref().map(without_userinfo);
        let single = [
            ("kubeconfig", &self.kubeconfig),
            ("context", &self.context),
            ("cluster", &self.cluster),
            ("user", &self.user),
            ("server", &server),
            ("certificate-authority", &self.certificate_authority),
            ("client-certificate", &self.client_certificate),
            ("client-key", &self.client_key),
            ("tls-server-name", &self.tls_server_name),
            ("as", &self.as_user),
            ("as-uid", &self.as_uid),
        ];
        let mut words: Vec<_> = single
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", given(value)?)))
            .collect();
        for address in &self.zookeeper {
            words.push(format!("--zookeeper={address}"));
        }
        for group in &self.as_group {
            words.push(format!("--as-group={group}"));
        }
        for (key, value) in &self.as_user_extra {
            words.push(format!("--as-user-extra={key}={value}"));
        }
        if self.insecure_skip_tls_verify {
            words.push("--insecure-skip-tls-verify".to_owned());
        }
        words
    }
}

/// A flag's value. As in kubectl, an empty one (`--context "$UNSET"`) counts as not given.
fn given(flag: &Option<String>) -> Option<String> {
    flag.clone().filter(|value| !value.is_empty())
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// Whether a flag is one of these.
pub fn is_of_connection(flag: &clap::Arg) -> bool {
    flag.get_help_heading() == Some("Connection")
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        flags: ConnectionFlags,
    }

    fn parse(line: &str) -> ConnectionFlags {
        Command::try_parse_from(line.split(' ')).unwrap().flags
    }

    #[test]
    fn secrets_are_neither_debugged_nor_reproduced() {
        let flags = parse(
            "x --token hunter2 --password=hunter2 -n a --context prod --as me --as-group g \
             --cluster=",
        );
        assert!(!format!("{flags:?}").contains("hunter2"));
        assert_eq!(
            flags.reproduce(),
            ["--context=prod", "--as=me", "--as-group=g"]
        );
        assert_eq!(
            parse("x -s https://me:hunter2@host/a@b").reproduce(),
            ["--server=https://host/a@b"]
        );
    }

    #[test]
    fn booleans_and_levels_are_spelt_as_in_go() {
        let flags = parse("x --insecure-skip-tls-verify=false --disable-compression -v=6");
        assert!(
            !flags.insecure_skip_tls_verify
                && flags.disable_compression
                && !flags.warnings_as_errors
        );
        assert_eq!(flags.verbosity, Some(6));
    }
}
