//! Runs a credential plugin: the `exec` entry of a kubeconfig's user.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::Stdio,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ConnectError, flags::Secret, settings::Settings};
use crate::manifest;

const API_VERSIONS: [&str; 2] = [
    "client.authentication.k8s.io/v1",
    "client.authentication.k8s.io/v1beta1",
];
const CLUSTER_EXTENSION: &str = "client.authentication.k8s.io/exec";

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ExecConfig {
    pub command: PathBuf,
    api_version: String,
    args: Vec<String>,
    env: Vec<Variable>,
    install_hint: Option<String>,
    provide_cluster_info: bool,
    interactive_mode: InteractiveMode,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Variable {
    name: String,
    value: String,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
enum InteractiveMode {
    Never,
    #[default]
    IfAvailable,
    Always,
}

/// The `status` of the ExecCredential that a plugin prints.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Issued {
    pub token: Option<Secret>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<Secret>,
    pub expiration_timestamp: Option<Timestamp>,
}

pub struct Plugin {
    config: ExecConfig,
    cluster: Option<Value>,
}

impl Plugin {
    pub fn new(config: &ExecConfig, settings: &Settings) -> Result<Self, ConnectError> {
        let cluster = config
            .provide_cluster_info
            .then(|| describe_cluster(settings))
            .transpose()?;
        let plugin = Self {
            config: config.clone(),
            cluster,
        };
        if !API_VERSIONS.contains(&config.api_version.as_str()) {
            return Err(plugin.failure(&format!(
                "needs the apiVersion {}",
                API_VERSIONS.join(" or ")
            )));
        }
        Ok(plugin)
    }

    pub async fn run(&self) -> Result<Issued, ConnectError> {
        let config = &self.config;
        let interactive =
            config.interactive_mode != InteractiveMode::Never && io::stdin().is_terminal();
        if config.interactive_mode == InteractiveMode::Always && !interactive {
            return Err(self.failure(
                "needs a terminal (interactiveMode: Always), and standard input is not one",
            ));
        }
        let mut spec = serde_json::Map::from_iter([("interactive".to_owned(), interactive.into())]);
        spec.extend(
            self.cluster
                .clone()
                .map(|cluster| ("cluster".to_owned(), cluster)),
        );
        let request =
            json!({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": spec});

        let child = tokio::process::Command::new(&config.command)
            .args(&config.args)
            .envs(
                config
                    .env
                    .iter()
                    .map(|variable| (&variable.name, &variable.value)),
            )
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
        if credential.get("apiVersion").and_then(Value::as_str) != Some(&self.config.api_version) {
            return Err(self.failure(&format!(
                "did not answer in the apiVersion {}",
                self.config.api_version
            )));
        }
        let mut issued = Issued::deserialize(credential.get("status").ok_or_else(malformed)?)
            .map_err(|_| malformed())?;
        issued.token.take_if(|token| token.expose().is_empty());
        issued
            .client_certificate_data
            .take_if(|data| data.is_empty());
        issued
            .client_key_data
            .take_if(|data| data.expose().is_empty());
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
        ConnectError::Credentials(format!(
            "the credential plugin {:?} {what}",
            self.config.command
        ))
    }
}

fn describe_cluster(settings: &Settings) -> Result<Value, ConnectError> {
    let cluster = &settings.cluster;
    let extension = cluster
        .extensions
        .iter()
        .find(|extension| extension.name == CLUSTER_EXTENSION);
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
