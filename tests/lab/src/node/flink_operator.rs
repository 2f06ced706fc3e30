//! Runs the real Flink operator as a pod, for all namespaces and under the names that its Helm
//! chart gives it.

use std::process::Command;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Files, Image, flink_images};
use crate::process::{Scratch, output};
use crate::real_flink::{OPERATOR_SETTINGS, RealOperator, class_path};
use crate::{Lab, Namespace, Object, eventually, kind};

const NAME: &str = "flink-kubernetes-operator";
const NAMESPACE: &str = "flink-operator";
const IMAGE: &str = "lab.invalid/flink-kubernetes-operator";
const WEBHOOK_SERVICE: &str = "flink-operator-webhook-service";
const KEYSTORE_PASSWORD: &str = "streamops-lab";

const LOGGING: &str = "\
rootLogger.level = INFO
rootLogger.appenderRef.console.ref = console
appender.console.name = console
appender.console.type = Console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %d{HH:mm:ss.SSS} %p %c{1} %m%n
";

/// The operator's pods, in whichever namespace they are, and whoever installed them.
pub fn pods(lab: &Lab) -> Result<Vec<Value>> {
    let list = lab.api().get_path(&format!(
        "/api/v1/pods?labelSelector=app.kubernetes.io%2Fname%3D{NAME}"
    ))?;
    Ok(list.items("/items").to_vec())
}

/// Whether the operator's directory holds its webhook too, which alone needs this library.
pub fn has_webhook(operator: &RealOperator) -> Result<bool> {
    Ok(class_path(&operator.jars)?.contains("kubernetes-webhooks-framework"))
}

/// Installs it on the lab's own node, and returns once it is watching.
pub fn install(lab: &Lab, operator: &RealOperator) -> Result<()> {
    let image = format!("{IMAGE}:{}", operator.release);
    let mut jars = Files::default();
    jars.copy(&operator.jars, "/opt/operator")?;
    super::load(&[Image::on_busybox(
        &image,
        &[flink_images::java()?, jars.into_layer()?],
    )?])?;
    lab.install(&[operator.crds]);

    let ns = lab.namespace_named(NAMESPACE);
    let labels =
        json!({"app.kubernetes.io/name": NAME, "app.kubernetes.io/version": operator.release});
    ns.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": NAME}}));
    ns.apply(&json!({
        "apiVersion": kind::ROLE.api_version, "kind": "ClusterRoleBinding", "metadata": {"name": NAME},
        "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": NAME, "namespace": NAMESPACE}],
    }));
    ns.apply(&json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flink-operator-config", "labels": labels},
        "data": {"flink-conf.yaml": OPERATOR_SETTINGS, "log4j-console.properties": LOGGING},
    }));

    let class_path =
        class_path(&operator.jars)?.replace(&operator.jars.display().to_string(), "/opt/operator");
    let mut containers = vec![container(NAME, &image, &class_path, "FlinkOperator", &[])];
    let mut authority = None;
    if has_webhook(operator)? {
        authority = Some(create_keystore(&ns)?);
        containers.push(webhook_container(&image, &class_path));
    }
    let volumes = json!([
        {"name": "config", "configMap": {"name": "flink-operator-config"}},
        {"name": "keystore", "secret": {"secretName": "keystore", "optional": true}},
    ]);
    let pod = json!({"serviceAccountName": NAME, "containers": containers, "volumes": volumes});
    ns.apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": NAME, "labels": labels},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    }));
    if let Some(authority) = authority {
        register_webhooks(&ns, &labels, &authority);
    }
    ns.wait_until(kind::DEPLOYMENT, NAME, |deployment| {
        deployment["status"]["readyReplicas"] == 1
    });
    let pod = pods(lab)?.pop().context("the operator has no pod")?;
    let log = format!(
        "{}/log?container={NAME}",
        ns.api().path(kind::POD, pod.name())
    );
    eventually("the Flink operator to start", || {
        let log = ns.api().get_path(&log).unwrap_or_default();
        log.text("")
            .contains("'flinkdeploymentcontroller' controller started")
    });
    Ok(())
}

fn container(
    name: &str,
    image: &str,
    class_path: &str,
    class: &str,
    more_env: &[(&str, &str)],
) -> Value {
    let env = [
        ("FLINK_CONF_DIR", "/opt/flink/conf"),
        ("OPERATOR_NAME", NAME),
        ("OPERATOR_NAMESPACE", NAMESPACE),
    ];
    let env: Vec<_> = env
        .iter()
        .chain(more_env)
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    let logging = "-Dlog4j.configurationFile=/opt/flink/conf/log4j-console.properties";
    json!({
        "name": name, "image": image, "env": env, "workingDir": "/tmp",
        "command": ["java", logging, "-cp", class_path, format!("org.apache.flink.kubernetes.operator.{class}")],
        "volumeMounts": [{"name": "config", "mountPath": "/opt/flink/conf"}, {"name": "keystore", "mountPath": "/certs"}],
    })
}

fn webhook_container(image: &str, class_path: &str) -> Value {
    let env = [
        ("WEBHOOK_KEYSTORE_FILE", "/certs/keystore.p12"),
        ("WEBHOOK_KEYSTORE_TYPE", "pkcs12"),
        ("WEBHOOK_KEYSTORE_PASSWORD", KEYSTORE_PASSWORD),
        ("WEBHOOK_SERVER_PORT", "9443"),
    ];
    let mut container = container(
        "flink-webhook",
        image,
        class_path,
        "admission.FlinkOperatorWebhook",
        &env,
    );
    container["readinessProbe"] = json!({"tcpSocket": {"port": 9443}, "periodSeconds": 1});
    container
}

/// Stores a key for the webhook in a Secret, and returns its certificate in PEM.
fn create_keystore(ns: &Namespace) -> Result<String> {
    let issued =
        rcgen::generate_simple_self_signed([format!("{WEBHOOK_SERVICE}.{NAMESPACE}.svc")])?;
    let work = Scratch::new()?;
    std::fs::write(
        work.path().join("both.pem"),
        issued.signing_key.serialize_pem() + &issued.cert.pem(),
    )?;
    let export =
        format!("pkcs12 -export -in both.pem -out keystore.p12 -passout pass:{KEYSTORE_PASSWORD}");
    output(
        Command::new("openssl")
            .args(export.split(' '))
            .current_dir(work.path()),
    )?;
    let data = json!({"keystore.p12": BASE64_STANDARD.encode(std::fs::read(work.path().join("keystore.p12"))?)});
    ns.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keystore"}, "data": data}));
    Ok(issued.cert.pem())
}

fn register_webhooks(ns: &Namespace, labels: &Value, authority: &str) {
    ns.apply(&json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": WEBHOOK_SERVICE},
        "spec": {"selector": labels, "ports": [{"port": 443, "targetPort": 9443}]},
    }));
    let resources = [
        "flinkdeployments",
        "flinksessionjobs",
        "flinkstatesnapshots",
    ];
    for (kind, path) in [
        ("ValidatingWebhookConfiguration", "validate"),
        ("MutatingWebhookConfiguration", "mutate"),
    ] {
        let service =
            json!({"name": WEBHOOK_SERVICE, "namespace": NAMESPACE, "path": format!("/{path}")});
        let webhook = json!({
            "name": format!("{path}.flink.apache.org"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"service": service, "caBundle": BASE64_STANDARD.encode(authority)},
            "rules": [{
                "apiGroups": ["flink.apache.org"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"],
                "resources": resources,
            }],
        });
        let api_version = "admissionregistration.k8s.io/v1";
        ns.apply(&json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": NAME}, "webhooks": [webhook]}));
    }
}
