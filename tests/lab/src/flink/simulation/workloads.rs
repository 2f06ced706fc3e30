//! The Kubernetes objects of a Flink cluster.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::Submission;
use crate::flink::config::{Config, OPERATOR_PREFIX};
use crate::flink::spec::Spec;
use crate::object::merged;
use crate::{Context, Kind, Object, kind};

pub(super) fn create(
    cx: &Context,
    owner: &Value,
    spec: &Spec,
    config: &Config,
    job: Option<&Submission>,
) -> Result<()> {
    let name = owner.name();
    // The garbage collector may not yet have removed those of a Deployment that someone else
    // deleted.
    if cx
        .get(kind::CONFIG_MAP, &format!("flink-config-{name}"))
        .is_some()
        || cx.get(kind::ENDPOINTS, &format!("{name}-rest")).is_some()
    {
        delete(cx, name)?;
    }
    let generation =
        json!({"flinkdeployment.flink.apache.org/generation": owner.generation().to_string()});
    let job_manager = deployment(name, owner, spec, "jobmanager", 1);
    let job_manager = cx.create(&merged(
        job_manager,
        json!({"metadata": {"annotations": generation}}),
    ))?;
    create_service_and_config(cx, &job_manager, spec, config, job)
}

pub fn create_service_and_config(
    cx: &Context,
    job_manager: &Value,
    spec: &Spec,
    config: &Config,
    job: Option<&Submission>,
) -> Result<()> {
    let name = job_manager.name();
    let ports = json!([{"name": "rest", "port": config.rest_port()}]);
    let service =
        json!({"spec": {"selector": labels(name, spec, Some("jobmanager")), "ports": ports}});
    cx.create(&merged(
        owned(
            kind::SERVICE,
            &format!("{name}-rest"),
            job_manager,
            labels(name, spec, None),
        ),
        service,
    ))?;

    let file = if spec.flink_version() >= "v2_0" {
        "config.yaml"
    } else {
        "flink-conf.yaml"
    };
    let files = json!({"data": {file: configuration_file(config, job)}});
    let config_map = owned(
        kind::CONFIG_MAP,
        &format!("flink-config-{name}"),
        job_manager,
        labels(name, spec, None),
    );
    cx.create(&merged(config_map, files)).map(drop)
}

pub(super) fn create_task_managers(
    cx: &Context,
    job_manager: &Value,
    spec: &Spec,
    config: &Config,
) -> Result<()> {
    let (name, count) = (job_manager.name(), task_managers(spec, config));
    let wanted = match spec.is_standalone() {
        true => vec![(
            kind::DEPLOYMENT,
            deployment(
                &format!("{name}-taskmanager"),
                job_manager,
                spec,
                "taskmanager",
                count,
            ),
        )],
        false => (1..=count)
            .map(|number| format!("{name}-taskmanager-1-{number}"))
            .map(|pod| {
                owned(
                    kind::POD,
                    &pod,
                    job_manager,
                    labels(name, spec, Some("taskmanager")),
                )
            })
            .map(|pod| (kind::POD, merged(pod, json!({"spec": pod_spec(spec)}))))
            .collect(),
    };
    let mut absent = wanted
        .iter()
        .filter(|(kind, object)| cx.get(*kind, object.name()).is_none());
    absent.try_for_each(|(_, object)| cx.create(object).map(drop))
}

pub fn delete(cx: &Context, name: &str) -> Result<()> {
    cx.delete(kind::DEPLOYMENT, name)?;
    cx.delete(kind::SERVICE, &format!("{name}-rest"))?;
    cx.delete(kind::CONFIG_MAP, &format!("flink-config-{name}"))
}

pub fn task_managers(spec: &Spec, config: &Config) -> u64 {
    let needed = spec
        .job("parallelism")
        .as_u64()
        .unwrap_or_default()
        .div_ceil(config.slots());
    spec.0["taskManager"]["replicas"].as_u64().unwrap_or(needed)
}

pub fn job_manager_pods(cx: &Context, name: &str) -> Vec<Arc<Value>> {
    let mut pods = cx.prefixed(kind::POD, &format!("{name}-"));
    pods.retain(|pod| {
        pod.label("app") == Some(name)
            && pod.label("component") == Some("jobmanager")
            && !pod.is_deleting()
    });
    pods
}

/// The operator's sign that a JobManager has never run: its Deployment has been unavailable since
/// its first second.
pub fn never_started(deployment: &Value) -> bool {
    let created = &deployment["metadata"]["creationTimestamp"];
    deployment
        .condition("Available")
        .is_some_and(|it| it["status"] == "False" && it["lastTransitionTime"] == *created)
}

/// Whether the controller writes that condition within the same second is a race. This settles it
/// either way.
pub(super) fn pin_never_started(cx: &Context, deployment: &Value, is_late: bool) -> Result<()> {
    let conditions = deployment.items("/status/conditions");
    let index = conditions
        .iter()
        .position(|it| it["type"] == "Available" && it["status"] == "False");
    if never_started(deployment) != is_late {
        return Ok(());
    }
    let Some(index) = index else {
        return Ok(());
    };
    let created: jiff::Timestamp = deployment.text("/metadata/creationTimestamp").parse()?;
    let written = created + jiff::SignedDuration::from_secs(is_late.into());
    let mut pinned = deployment.clone();
    pinned["status"]["conditions"][index]["lastTransitionTime"] = written.to_string().into();
    let patch = json!({"metadata": {"resourceVersion": deployment["metadata"]["resourceVersion"]}, "status": pinned["status"]});
    cx.patch(
        kind::DEPLOYMENT,
        &format!("{}/status", deployment.name()),
        &patch,
    )
    .map(drop)
}

fn labels(cluster: &str, spec: &Spec, component: Option<&str>) -> Value {
    let kind = if spec.is_standalone() {
        "flink-standalone-kubernetes"
    } else {
        "flink-native-kubernetes"
    };
    merged(
        json!({"app": cluster, "type": kind}),
        json!({"component": component}),
    )
}

fn owned(kind: Kind, name: &str, owner: &Value, labels: Value) -> Value {
    let owner = merged(
        owner.owner_reference(),
        json!({"controller": owner["kind"] == "Deployment"}),
    );
    let metadata = json!({"name": name, "labels": labels, "ownerReferences": [owner]});
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata})
}

/// `owner` has the cluster's name.
pub fn deployment(name: &str, owner: &Value, spec: &Spec, component: &str, replicas: u64) -> Value {
    let labels = labels(owner.name(), spec, Some(component));
    let template = json!({"metadata": {"labels": labels}, "spec": pod_spec(spec)});
    let body = json!({"spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}});
    merged(owned(kind::DEPLOYMENT, name, owner, labels), body)
}

fn pod_spec(spec: &Spec) -> Value {
    json!({"containers": [{"name": "flink-main-container", "image": spec.0["image"].as_str().unwrap_or("flink")}]})
}

fn configuration_file(config: &Config, job: Option<&Submission>) -> String {
    let mut keys = config.0.clone();
    keys.retain(|key, _| !key.starts_with(OPERATOR_PREFIX) && !key.starts_with("job.autoscaler"));
    if let Some(job) = job {
        keys.insert("$internal.pipeline.job-id".into(), job.id.clone());
        keys.extend(
            job.savepoint
                .clone()
                .map(|path| ("execution.savepoint.path".into(), path)),
        );
    }
    keys.iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}
