//! Runs a real risingwave-operator binary against a lab, with its webhooks registered.

use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::Method;
use serde_json::{Value, json};

use super::Release;
use crate::process::{self, Scratch, Supervised, free_port};
use crate::wait::{PATIENCE, poll};
use crate::{Lab, Namespace, kind};

/// No release can move its webhook server, turn it off, or keep it from listening on every
/// interface.
const WEBHOOK_PORT: u16 = 9443;
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

const VARIABLES: [(Release, &str); 3] = [
    (Release::V0_2_4, "STREAMOPS_RISINGWAVE_OPERATOR_0_2_4"),
    (Release::V0_2_5, "STREAMOPS_RISINGWAVE_OPERATOR_0_2_5"),
    (Release::Newest, "STREAMOPS_RISINGWAVE_OPERATOR"),
];

pub fn is_named() -> bool {
    VARIABLES
        .iter()
        .any(|(_, variable)| std::env::var_os(variable).is_some_and(|path| !path.is_empty()))
}

pub(crate) fn binary(release: Release) -> Result<PathBuf> {
    let (_, variable) = VARIABLES
        .iter()
        .find(|(named, _)| *named == release)
        .context("no variable")?;
    let path = std::env::var_os(variable).filter(|path| !path.is_empty());
    path.map(PathBuf::from)
        .with_context(|| format!("set {variable} to the binary of operator {}", release.tag()))
}

pub struct Process {
    _operator: Supervised,
    _folder: Scratch,
}

impl Process {
    pub fn start(home: &Namespace, release: Release) -> Result<Self> {
        crate::network::ensure_private_network()?;
        let lab = home.lab();
        install_other_crds(lab)?;
        let folder = Scratch::new()?;
        let certificates = folder.path().join("k8s-webhook-server/serving-certs");
        let (certificate, key) = lab.server_certificate();
        std::fs::create_dir_all(&certificates)?;
        std::fs::write(certificates.join("tls.crt"), certificate)?;
        std::fs::write(certificates.join("tls.key"), key)?;

        let mut command = process::command(binary(release)?);
        command
            .env_clear()
            .env("TMPDIR", folder.path())
            .arg("--kubeconfig")
            .arg(lab.kubeconfig());
        command.args(["--metrics-bind-address=0", "--health-probe-bind-address=0"]);
        if lab
            .api()
            .get(kind::CRD, "clonesets.apps.kruise.io")?
            .is_some()
        {
            command.arg("--feature-gates=EnableOpenKruise=true");
        }
        let log = home.folder().join("risingwave-operator.log");
        let mut operator = Supervised::spawn_logged(&mut command, &log)?;
        let listens = || TcpStream::connect((Ipv4Addr::LOCALHOST, WEBHOOK_PORT)).is_ok();
        let started = poll(PATIENCE, || {
            if operator.exit_status().is_some() {
                Some(false)
            } else {
                listens().then_some(true)
            }
        });
        ensure!(
            started == Some(true),
            "the operator did not start:\n{}",
            process::tail(&log, 15)
        );

        for (kind, verb, operations) in [
            ("MutatingWebhookConfiguration", "mutate", json!(["CREATE"])),
            (
                "ValidatingWebhookConfiguration",
                "validate",
                json!(["CREATE", "UPDATE", "DELETE"]),
            ),
        ] {
            let url = format!(
                "https://127.0.0.1:{WEBHOOK_PORT}/{verb}-risingwave-risingwavelabs-com-v1alpha1-risingwave"
            );
            lab.api()
                .apply(&webhook(lab, kind, "risingwave", &url, operations))?;
        }
        Ok(Self {
            _operator: operator,
            _folder: folder,
        })
    }
}

/// A webhook for these namespaces at a port where nothing listens, as an operator that is down
/// leaves behind.
pub fn register_dead_webhook(home: &Namespace, namespaces: &[Namespace]) -> Result<()> {
    let url = format!("https://127.0.0.1:{}/", free_port());
    let mut hook = webhook(
        home.lab(),
        "MutatingWebhookConfiguration",
        home.name(),
        &url,
        json!(["CREATE", "UPDATE"]),
    );
    let names: Vec<_> = namespaces.iter().map(Namespace::name).collect();
    hook["webhooks"][0]["namespaceSelector"] = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": names}]});
    home.api().apply(&hook).map(drop)
}

pub fn remove_dead_webhook(home: &Namespace) -> Result<()> {
    let path = format!(
        "/apis/{ADMISSION}/mutatingwebhookconfigurations/{}",
        home.name()
    );
    home.api().request(Method::DELETE, &path, None).map(drop)
}

fn webhook(lab: &Lab, kind: &str, name: &str, url: &str, operations: Value) -> Value {
    json!({
        "apiVersion": ADMISSION, "kind": kind, "metadata": {"name": name},
        "webhooks": [{
            "name": "risingwave.lab.invalid", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Fail",
            "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(lab.authority_pem())},
            "rules": [{
                "apiGroups": [kind::RISINGWAVE.group()], "apiVersions": ["*"], "resources": ["risingwaves"],
                "operations": operations,
            }],
        }],
    })
}

/// The operator does not start without the kinds that it watches.
pub(crate) fn install_other_crds(lab: &Lab) -> Result<()> {
    let group = kind::RISINGWAVE.group();
    for name in ["RisingWaveScaleView", "RisingWavePodTemplate"] {
        let plural = format!("{}s", name.to_lowercase());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        lab.api().apply(&json!({
            "apiVersion": kind::CRD.api_version, "kind": kind::CRD.kind, "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "scope": "Namespaced", "names": {"kind": name, "plural": plural},
                "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
            },
        }))?;
        let is_listed = |served: &Value| served.to_string().contains(&plural);
        let served = || {
            lab.api()
                .get_path(&format!("/apis/{group}/v1alpha1"))
                .ok()
                .filter(is_listed)
        };
        poll(PATIENCE, served).with_context(|| format!("{plural} are not served"))?;
    }
    Ok(())
}
