//! Runs the real Pravega, BookKeeper or RisingWave operator as a Deployment, with its webhooks
//! behind a Service.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use http::Method;
use serde_json::{Value, json};

use super::stand_ins::{image_of, repository};
use super::{Files, is_own, load};
use crate::risingwave::{self, Release};
use crate::wait::{PATIENCE, poll};
use crate::{Crds, Kind, Lab, Namespace, Object, eventually, kind, pravega};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
/// Both are compiled into controller-runtime.
const WEBHOOK_PORT: u16 = 9443;
const CERTIFICATES: &str = "/tmp/k8s-webhook-server/serving-certs";

/// An operator for all namespaces. Dropping it removes it, with its webhooks.
pub struct GoOperator {
    home: Namespace,
    name: &'static str,
    kind: Kind,
}

impl GoOperator {
    /// pravega-operator 0.5.7.
    pub fn pravega(lab: &Lab) -> Result<Self> {
        Self::of_pravega_family(
            lab,
            "pravega-operator",
            "0.5.7",
            kind::PRAVEGA,
            Crds::Pravega,
        )
    }

    /// bookkeeper-operator 0.1.9.
    pub fn bookkeeper(lab: &Lab) -> Result<Self> {
        Self::of_pravega_family(
            lab,
            "bookkeeper-operator",
            "0.1.9",
            kind::BOOKKEEPER,
            Crds::Bookkeeper,
        )
    }

    /// risingwave-operator v0.2.4, the last that runs meta as a Deployment.
    pub fn old_risingwave(lab: &Lab) -> Result<Self> {
        let operator = Self::new(
            lab,
            "risingwave-operator",
            kind::RISINGWAVE,
            Crds::RisingWave0_2,
        )?;
        risingwave::real::install_other_crds(lab)?;
        operator.deploy_risingwave(Release::V0_2_4)?;
        operator.register_webhooks(&["mutate", "validate"])?;
        Ok(operator)
    }

    /// Rolls the Deployment to this release, and returns once only the new pod is left.
    pub fn deploy_risingwave(&self, release: Release) -> Result<()> {
        let image = self.image(release.tag(), || risingwave::real::binary(release))?;
        self.deploy(
            &image,
            &["--metrics-bind-address=0", "--health-probe-bind-address=0"],
        );
        Ok(())
    }

    fn of_pravega_family(
        lab: &Lab,
        name: &'static str,
        tag: &str,
        kind: Kind,
        crds: Crds,
    ) -> Result<Self> {
        let operator = Self::new(lab, name, kind, crds)?;
        let advice = || {
            format!(
                "set STREAMOPS_{} to the binary of {name} {tag}",
                name.to_uppercase().replace('-', "_")
            )
        };
        let image = operator.image(tag, || pravega::real_binary(kind).with_context(advice))?;
        // With no finalizer it never contacts ZooKeeper, so none has to run.
        operator.deploy(&image, &["-disableFinalizer", "-metrics-bind-address=0"]);
        operator.register_webhooks(&["validate"])?;
        Ok(operator)
    }

    /// Creates all that its pod needs.
    fn new(lab: &Lab, name: &'static str, kind: Kind, crds: Crds) -> Result<Self> {
        ensure!(
            crate::upstream().is_some(),
            "set STREAMOPS_UPSTREAM, since {name} needs its own CRD"
        );
        lab.install(&[crds]);
        let home = lab.namespace();
        home.apply(
            &json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}),
        );
        home.apply(&json!({
            "apiVersion": kind::ROLE.api_version, "kind": "ClusterRoleBinding", "metadata": {"name": name},
            "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": home.name()}],
        }));
        home.apply(&json!({
            "apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
            "spec": {"selector": labels(name), "ports": [{"port": 443, "targetPort": WEBHOOK_PORT}]},
        }));
        let issued = rcgen::generate_simple_self_signed([format!("{name}.{}.svc", home.name())])?;
        home.apply(&json!({
            "apiVersion": "v1", "kind": "Secret", "metadata": {"name": name},
            "stringData": {"tls.crt": issued.cert.pem(), "tls.key": issued.signing_key.serialize_pem()},
        }));
        Ok(Self { home, name, kind })
    }

    /// On the lab's own node, this first makes the image from the binary.
    fn image(&self, tag: &str, binary: impl Fn() -> Result<PathBuf>) -> Result<String> {
        let name = format!("{}:{tag}", repository(self.name));
        if is_own() {
            let mut files = Files::default();
            files.program(&binary()?, "/manager")?;
            load(&[image_of(&name, "/manager", files)?])?;
        }
        Ok(name)
    }

    fn deploy(&self, image: &str, args: &[&str]) {
        let (name, labels) = (self.name, labels(self.name));
        let container = json!({
            "name": "manager", "image": image, "args": args,
            "env": [
                {"name": "OPERATOR_NAME", "value": name}, {"name": "WATCH_NAMESPACE", "value": ""},
                {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            ],
            "readinessProbe": {"tcpSocket": {"port": WEBHOOK_PORT}, "periodSeconds": 1},
            "volumeMounts": [{"name": "certificates", "mountPath": CERTIFICATES}],
        });
        let volumes = json!([{"name": "certificates", "secret": {"secretName": name}}]);
        let pod =
            json!({"serviceAccountName": name, "containers": [container], "volumes": volumes});
        self.home.apply(&json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {
                // It runs without leader election, so two releases must not overlap.
                "strategy": {"type": "Recreate"},
                "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        }));
        eventually(&format!("{image} to be ready"), || {
            match &self.home.list(kind::POD, "")[..] {
                [pod] => {
                    pod.text("/spec/containers/0/image") == image && pravega::holds(pod, "Ready")
                }
                _ => false,
            }
        });
    }

    /// Returns once the API server's calls reach them.
    fn register_webhooks(&self, verbs: &[&str]) -> Result<()> {
        let (group, version) = (self.kind.group(), self.kind.version());
        let certificate = self.home.get(kind::SECRET, self.name)["data"]["tls.crt"].clone();
        for verb in verbs {
            let (kind, operations) = match *verb {
                "mutate" => ("MutatingWebhookConfiguration", json!(["CREATE"])),
                _ => (
                    "ValidatingWebhookConfiguration",
                    json!(["CREATE", "UPDATE"]),
                ),
            };
            let path = format!(
                "/{verb}-{}-{version}-{}",
                group.replace('.', "-"),
                self.kind.kind.to_lowercase()
            );
            let service = json!({"name": self.name, "namespace": self.home.name(), "path": path});
            let webhook = json!({
                "name": format!("{verb}.{group}"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
                "failurePolicy": "Fail", "clientConfig": {"service": service, "caBundle": certificate},
                "rules": [{
                    "apiGroups": [group], "apiVersions": [version], "resources": [self.kind.plural],
                    "operations": operations,
                }],
            });
            let metadata = json!({"name": self.name});
            self.home
                .apply(&json!({"apiVersion": ADMISSION, "kind": kind, "metadata": metadata, "webhooks": [webhook]}));
        }
        self.wait_for_webhook()
    }

    /// Offers a cluster that the schema allows and the webhook does not, until the webhook refuses
    /// it.
    pub fn wait_for_webhook(&self) -> Result<()> {
        let invalid = match self.kind {
            kind::RISINGWAVE => {
                let mut cluster = risingwave::old_cluster("trial");
                cluster["spec"]["global"]["image"] = json!("no image");
                cluster
            }
            kind => pravega::cluster(kind, "trial", "no version"),
        };
        let path = format!("{}?dryRun=All", self.kind.path(self.home.name()));
        let answer = || match self.home.api().request(
            Method::POST,
            &path,
            Some(("application/json", &invalid)),
        ) {
            Ok(_) => "admitted".into(),
            Err(error) => format!("{error:#}"),
        };
        poll(PATIENCE, || {
            answer().contains("denied the request").then_some(())
        })
        .with_context(|| {
            format!(
                "the webhook of {} does not refuse a bad cluster: {}",
                self.name,
                answer()
            )
        })
    }
}

impl Drop for GoOperator {
    fn drop(&mut self) {
        let api = self.home.api();
        if std::thread::panicking() {
            for pod in api.list(kind::POD, "").unwrap_or_default() {
                let log = api.get_path(&format!(
                    "{}/log?tailLines=200",
                    api.path(kind::POD, pod.name())
                ));
                let log = log.map_or_else(|error| format!("{error:#}"), |log| log.text("").into());
                // Every readiness probe leaves such a line.
                let lines: Vec<_> = log
                    .lines()
                    .filter(|line| !line.contains("TLS handshake error"))
                    .collect();
                eprintln!(
                    "--- the log of {}\n{}",
                    pod.name(),
                    lines[lines.len().saturating_sub(20)..].join("\n")
                );
            }
        }
        for plural in [
            "mutatingwebhookconfigurations",
            "validatingwebhookconfigurations",
        ] {
            let _ = api.request(
                Method::DELETE,
                &format!("/apis/{ADMISSION}/{plural}/{}", self.name),
                None,
            );
        }
        let _ = api.delete(kind::CLUSTER_ROLE_BINDING, self.name);
        let _ = api.delete(kind::NAMESPACE, self.home.name());
    }
}

fn labels(name: &str) -> Value {
    json!({"app.kubernetes.io/name": name})
}
