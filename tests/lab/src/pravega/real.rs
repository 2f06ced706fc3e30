//! Runs a real Pravega or BookKeeper operator as a local process, for one namespace.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::process::{self, Supervised, lock};
use crate::wait::{PATIENCE, poll};
use crate::{Context, Kind, Namespace, Object, Running, StandIn, kind};

/// Compiled into both operators, which listen there on every interface.
const WEBHOOK_PORT: u16 = 9443;
/// They exit unless a pod's namespace file exists, so each gets a `/run` of its own to hold one.
const AS_IN_A_POD: &str = r#"set -e; mount -t tmpfs run /var/run; account=/var/run/secrets/kubernetes.io/serviceaccount
mkdir -p $account; printf %s "$WATCH_NAMESPACE" > $account/namespace; exec "$@""#;
const QUIET: Duration = Duration::from_millis(400);
const HEARTBEAT: Duration = Duration::from_secs(3);

/// The binary that `STREAMOPS_PRAVEGA_OPERATOR` or `STREAMOPS_BOOKKEEPER_OPERATOR` names for this
/// kind.
pub fn real_binary(kind: Kind) -> Option<PathBuf> {
    let variable = match kind {
        kind::PRAVEGA => "STREAMOPS_PRAVEGA_OPERATOR",
        kind::BOOKKEEPER => "STREAMOPS_BOOKKEEPER_OPERATOR",
        _ => return None,
    };
    std::env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
}

/// Whether a real operator runs for this kind, with `STREAMOPS_PRAVEGA_WEBHOOK=on`.
pub fn has_webhook(kind: Kind) -> bool {
    real_binary(kind).is_some()
        && std::env::var_os("STREAMOPS_PRAVEGA_WEBHOOK").is_some_and(|value| value == "on")
}

pub struct RealOperator {
    _prompter: Running<Prompter>,
    _process: Supervised,
    log: PathBuf,
    /// Last, so that the port is free before another test gets it.
    _port: Option<MutexGuard<'static, ()>>,
}

impl RealOperator {
    pub(super) fn start(namespace: &Namespace, kind: Kind, binary: &Path) -> Result<Self> {
        static PORT: Mutex<()> = Mutex::new(());
        let webhook = has_webhook(kind);
        if webhook {
            crate::network::ensure_private_network()?;
        }
        let port = webhook.then(|| lock(&PORT));
        let name = format!("{}-operator", kind.kind.to_lowercase());
        let folder = namespace.folder().join(&name);
        let certificates = folder.join("k8s-webhook-server/serving-certs");
        std::fs::create_dir_all(&certificates)?;
        let (certificate, key) = namespace.lab().server_certificate();
        std::fs::write(certificates.join("tls.crt"), certificate)?;
        std::fs::write(certificates.join("tls.key"), key)?;
        // Its leader lock must be owned by a pod.
        let containers = json!([{"name": "operator", "image": "operator"}]);
        namespace.api().apply(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": containers}}),
        )?;

        let mut command = process::command("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", AS_IN_A_POD, "sh"])
            .arg(std::path::absolute(binary)?);
        // With no finalizer it never contacts ZooKeeper.
        command.args([
            "-disableFinalizer",
            "-metrics-bind-address=0",
            &format!("-webhook={webhook}"),
        ]);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("TMPDIR", &folder);
        command
            .env("KUBECONFIG", namespace.lab().kubeconfig())
            .env("WATCH_NAMESPACE", namespace.name());
        command.env("POD_NAME", &name).env("OPERATOR_NAME", &name);
        let log = folder.join("log");
        let mut process = Supervised::spawn_logged(&mut command, &log)?;
        let started = poll(PATIENCE, || match process.exit_status() {
            Some(_) => Some(false),
            None => std::fs::read_to_string(&log)
                .ok()?
                .contains("Starting workers")
                .then_some(true),
        });
        ensure!(
            started == Some(true),
            "{} did not start:\n{}",
            binary.display(),
            process::tail(&log, 15)
        );
        if webhook {
            poll(PATIENCE, || {
                TcpStream::connect((Ipv4Addr::LOCALHOST, WEBHOOK_PORT)).ok()
            })
            .context("no webhook")?;
            register_webhook(namespace, kind)?;
        }
        let prompter = namespace.run(Prompter {
            kind,
            world: HashMap::new(),
            due: Instant::now(),
        });
        Ok(Self {
            _prompter: prompter,
            _process: process,
            log,
            _port: port,
        })
    }
}

impl Drop for RealOperator {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the operator's log\n{}", process::tail(&self.log, 30));
        }
    }
}

/// For this namespace only. Returns once the API server calls it.
fn register_webhook(namespace: &Namespace, kind: Kind) -> Result<()> {
    let path = format!(
        "validate-{}-{}-{}",
        kind.group().replace('.', "-"),
        kind.version(),
        kind.kind.to_lowercase()
    );
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": format!("{}-{}", namespace.name(), kind.plural)},
        "webhooks": [{
            "name": format!("webhook.{}", kind.group()), "failurePolicy": "Fail", "sideEffects": "None",
            "admissionReviewVersions": ["v1"], "timeoutSeconds": 30,
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name()}},
            "rules": [{
                "apiGroups": [kind.group()], "apiVersions": [kind.version()], "resources": [kind.plural],
                "operations": ["CREATE", "UPDATE"],
            }],
            "clientConfig": {
                "url": format!("https://127.0.0.1:{WEBHOOK_PORT}/{path}"),
                "caBundle": BASE64_STANDARD.encode(namespace.lab().authority_pem()),
            },
        }],
    });
    let post = |path: &str, body| {
        namespace
            .api()
            .request(http::Method::POST, path, Some(("application/json", body)))
    };
    post(
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
        &configuration,
    )?;
    let (trial, invalid) = (
        format!("{}?dryRun=All", kind.path(namespace.name())),
        super::cluster(kind, "trial", "none"),
    );
    poll(PATIENCE, || {
        post(&trial, &invalid)
            .err()
            .filter(|error| format!("{error:#}").contains("not in valid format"))
    })
    .map(drop)
    .ok_or_else(|| {
        anyhow!(
            "the webhook does not refuse a bad version: {:?}",
            post(&trial, &invalid).err()
        )
    })
}

/// The operators watch no pods, and look again only every 30 s or when their resource changes. To
/// spare tests that wait, this spoils a count in the status that nothing reads, once pods have
/// settled. The webhook does not see it.
struct Prompter {
    kind: Kind,
    /// The resource version of each pod and workload at the last pass.
    world: HashMap<String, String>,
    due: Instant,
}

impl StandIn for Prompter {
    fn watches(&self) -> Vec<Kind> {
        vec![self.kind, kind::POD, kind::STATEFUL_SET, kind::DEPLOYMENT]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        // A real kubelet does this. A restart waits for it, and spins for 10 minutes if the pod
        // just vanishes.
        for pod in cx
            .list(kind::POD)
            .iter()
            .filter(|pod| pod.is_deleting() && super::holds(pod, "Ready"))
        {
            let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
            cx.set_status(pod, &crate::object::merged(pod["status"].clone(), unready))?;
        }
        let objects = [kind::POD, kind::STATEFUL_SET, kind::DEPLOYMENT]
            .into_iter()
            .flat_map(|kind| cx.list(kind));
        let world = objects
            .map(|one| {
                (
                    one.uid().into(),
                    one.text("/metadata/resourceVersion").into(),
                )
            })
            .collect();
        if self.world != world {
            (self.world, self.due) = (world, Instant::now() + QUIET);
        }
        if self.due <= Instant::now() {
            self.due = Instant::now() + HEARTBEAT;
            for cluster in cx
                .list(self.kind)
                .iter()
                .filter(|cluster| cluster["status"].is_object())
            {
                let spoilt = cluster["status"]["currentReplicas"]
                    .as_u64()
                    .unwrap_or_default()
                    + 100;
                cx.api().patch_status(
                    self.kind,
                    cluster.name(),
                    &json!({"status": {"currentReplicas": spoilt}}),
                )?;
            }
        }
        cx.again_in(self.due.saturating_duration_since(Instant::now()));
        Ok(())
    }
}
