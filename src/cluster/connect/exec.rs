//! Runs a credential plugin: the `exec` entry of a kubeconfig's user.
//!
//! kube's own runner starts the plugin three times for each client, and does not check for the
//! terminal that `interactiveMode` asks for. Its type for the plugin's answer is private.

use std::io::{self, IsTerminal};
use std::process::Stdio;

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ConnectError, kubeconfig::EXEC_EXTENSION, settings::Settings};
use crate::manifest;

const API_VERSIONS: [&str; 2] = [
    "client.authentication.k8s.io/v1",
    "client.authentication.k8s.io/v1beta1",
];

/// The `status` of the ExecCredential that a plugin prints. It holds secrets, so it has no `Debug`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Issued {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Issued {
    /// `None` also for the last day of the year 9999, which stands for never, and is beyond our type.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expiration_timestamp.as_ref()?.parse().ok()
    }
}

/// A credential plugin that is ready to be run.
pub struct Plugin {
    config: ExecConfig,
    /// What the plugin is told about the cluster, if it asks for that.
    cluster: Option<Value>,
}

impl Plugin {
    pub fn new(config: &ExecConfig, settings: &Settings) -> Result<Self, ConnectError> {
        let cluster = if config.provide_cluster_info {
            Some(describe_cluster(settings)?)
        } else {
            None
        };
        let plugin = Self {
            config: config.clone(),
            cluster,
        };
        if !API_VERSIONS.contains(&plugin.api_version()) {
            return Err(plugin.failure(&format!(
                "needs the apiVersion {}",
                API_VERSIONS.join(" or ")
            )));
        }
        Ok(plugin)
    }

    fn command(&self) -> &str {
        self.config.command.as_deref().unwrap_or_default()
    }

    fn api_version(&self) -> &str {
        self.config.api_version.as_deref().unwrap_or_default()
    }

    pub async fn run(&self) -> Result<Issued, ConnectError> {
        let config = &self.config;
        let interactive = config.interactive_mode != Some(ExecInteractiveMode::Never)
            && io::stdin().is_terminal();
        if config.interactive_mode == Some(ExecInteractiveMode::Always) && !interactive {
            return Err(self.failure(
                "needs a terminal (interactiveMode: Always), and standard input is not one",
            ));
        }
        let mut spec = json!({"interactive": interactive});
        if let Some(cluster) = &self.cluster {
            spec["cluster"] = cluster.clone();
        }
        let request =
            json!({"apiVersion": self.api_version(), "kind": "ExecCredential", "spec": spec});
        let variables = config.env.iter().flatten().filter_map(|variable| {
            Some((
                variable.get("name")?,
                variable.get("value").map_or("", String::as_str),
            ))
        });

        // On Windows `gcloud` is `gcloud.cmd`, which `Command` would not find by itself.
        let program = which::which(self.command())
            .map_err(|_| self.not_started(&io::ErrorKind::NotFound.into()))?;
        let child = tokio::process::Command::new(program)
            .args(config.args.iter().flatten())
            .envs(variables)
            .env("KUBERNETES_EXEC_INFO", request.to_string())
            // Off a terminal, standard input may hold the manifest of `-f -`.
            .stdin(if interactive {
                Stdio::inherit()
            } else {
                Stdio::null()
            })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| self.not_started(&error))?;
        let output = child
            .wait_with_output()
            .await
            .map_err(|error| self.not_started(&error))?;
        if !output.status.success() {
            return Err(self.failure(&format!("failed ({})", output.status)));
        }
        self.decode(&output.stdout)
    }

    fn decode(&self, stdout: &[u8]) -> Result<Issued, ConnectError> {
        let malformed = || self.failure("did not print a valid ExecCredential");
        let documents = manifest::parse("", stdout).map_err(|_| malformed())?;
        let credential = &documents.first().ok_or_else(malformed)?.value;
        if credential.get("apiVersion").and_then(Value::as_str) != Some(self.api_version()) {
            return Err(self.failure(&format!(
                "did not answer in the apiVersion {}",
                self.api_version()
            )));
        }
        let mut issued = Issued::deserialize(credential.get("status").ok_or_else(malformed)?)
            .map_err(|_| malformed())?;
        issued.token.take_if(|token| token.is_empty());
        issued
            .client_certificate_data
            .take_if(|data| data.is_empty());
        issued.client_key_data.take_if(|data| data.is_empty());
        if issued.token.is_none() && issued.client_certificate_data.is_none() {
            return Err(self.failure("gave neither a token nor a certificate"));
        }
        Ok(issued)
    }

    fn not_started(&self, error: &io::Error) -> ConnectError {
        match (error.kind(), &self.config.install_hint) {
            (io::ErrorKind::NotFound, Some(hint)) => self.failure(&format!(
                "was not found. {}",
                hint.split_whitespace().collect::<Vec<_>>().join(" ")
            )),
            (io::ErrorKind::NotFound, None) => self.failure("was not found"),
            _ => self.failure(&format!("could not be run: {error}")),
        }
    }

    /// Names the program alone: its arguments, environment and output may hold secrets.
    fn failure(&self, what: &str) -> ConnectError {
        ConnectError::Credentials(format!("the credential plugin {:?} {what}", self.command()))
    }
}

/// As client-go words it. kube's `ExecAuthCluster` has no `disable-compression`, and leaves out an
/// empty `config`.
fn describe_cluster(settings: &Settings) -> Result<Value, ConnectError> {
    let cluster = &settings.cluster;
    let extension = cluster
        .extensions
        .iter()
        .flatten()
        .find(|extension| extension.name == EXEC_EXTENSION);
    let mut description = json!({
        "server": cluster.server,
        "tls-server-name": cluster.tls_server_name,
        "insecure-skip-tls-verify": cluster.insecure_skip_tls_verify,
        "certificate-authority-data": settings.authority()?.map(|pem| STANDARD.encode(pem)),
        "proxy-url": cluster.proxy_url,
        "disable-compression": cluster.disable_compression,
        "config": extension.map(|extension| &extension.extension),
    });
    if let Some(fields) = description.as_object_mut() {
        fields.retain(|key, value| {
            key == "config" || !matches!(value, Value::Null | Value::Bool(false))
        });
    }
    Ok(description)
}
