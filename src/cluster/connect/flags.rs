//! The global flags that kubectl gives every command.

use std::{fmt, path::PathBuf, time::Duration};

use crate::model::Switch;
use clap::ValueHint;

use crate::model::duration::parse_duration;

// A doc comment here would replace the description of the command that flattens these flags.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionFlags {
    /// Namespace to work in [default: the context's]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub namespace: Option<String>,

    /// Kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,

    /// Kubeconfig file to use, instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub kubeconfig: Option<String>,

    /// Kubeconfig cluster to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub cluster: Option<String>,

    /// Kubeconfig user to use
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub user: Option<String>,

    /// Address of the API server
    #[arg(short, long, global = true, hide_short_help = true, value_name = "URL")]
    pub server: Option<String>,

    /// Certificate of the authority that signed the server's
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub certificate_authority: Option<String>,

    /// Client certificate for TLS
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub client_certificate: Option<String>,

    /// Client key for TLS
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub client_key: Option<String>,

    /// Name to expect in the server's certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub tls_server_name: Option<String>,

    /// Do not verify the server's certificate, which makes the connection insecure
    #[arg(long, global = true, hide_short_help = true, switch = false)]
    pub insecure_skip_tls_verify: bool,

    /// Bearer token to authenticate with
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        allow_hyphen_values = true
    )]
    pub token: Option<Secret>,

    /// User name for basic authentication
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub username: Option<String>,

    /// Password for basic authentication
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        allow_hyphen_values = true
    )]
    pub password: Option<Secret>,

    /// User or service account to impersonate
    #[arg(
        long = "as",
        global = true,
        hide_short_help = true,
        value_name = "USER"
    )]
    pub as_user: Option<String>,

    /// UID to impersonate
    #[arg(long, global = true, hide_short_help = true, value_name = "UID")]
    pub as_uid: Option<String>,

    /// Group to impersonate (repeatable)
    #[arg(long, global = true, hide_short_help = true, value_name = "GROUP")]
    pub as_group: Vec<String>,

    /// Extra attribute of the impersonated user (repeatable)
    #[arg(long, global = true, hide_short_help = true, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub as_user_extra: Vec<(String, String)>,

    /// How long one request may take; 0 is no limit [default: 30s]
    #[arg(long, global = true, hide_short_help = true, value_name = "DURATION", value_parser = parse_duration)]
    pub request_timeout: Option<Duration>,

    /// Do not ask the server to compress its answers
    #[arg(long, global = true, hide_short_help = true, switch = false)]
    pub disable_compression: bool,

    /// Accepted as in kubectl; nothing is cached
    #[arg(long, global = true, hide_short_help = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub cache_dir: Option<PathBuf>,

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
    pub verbosity: Option<u32>,
}

impl ConnectionFlags {
    /// The flags that chose the cluster and the identity, to append to a suggested command. Secrets and `-n` are left
    /// out. Each is one word, not yet quoted for a shell.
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
        (single
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", given(value)?))))
        .chain(
            self.as_group
                .iter()
                .map(|group| format!("--as-group={group}")),
        )
        .chain(
            self.as_user_extra
                .iter()
                .map(|(key, value)| format!("--as-user-extra={key}={value}")),
        )
        .chain(
            self.insecure_skip_tls_verify
                .then(|| "--insecure-skip-tls-verify".to_owned()),
        )
        .collect()
    }
}

/// A flag's value. As in kubectl, an empty one (`--context "$UNSET"`) counts as not given.
pub(super) fn given(flag: &Option<String>) -> Option<String> {
    flag.clone().filter(|value| !value.is_empty())
}

/// A URL without its `user:password@`.
pub(super) fn without_userinfo(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let authority = rest.split('/').next().unwrap_or(rest);
    format!(
        "{scheme}{}",
        rest.split_at(authority.rfind('@').map_or(0, |at| at + 1)).1
    )
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// Text that `Debug` does not show.
#[derive(Clone, PartialEq, serde::Deserialize)]
pub struct Secret(String);

impl Secret {
    pub(super) fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("<secret>")
    }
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
            "x --token hunter2 --password=hunter2 -n a --context prod --as me --as-group g --cluster=",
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
