//! Manifests that every release of the operator accepts. Change one with [`crate::object::merged`].

use serde_json::{Value, json};

use crate::{Kind, kind};

/// A job that checkpoints, with Kubernetes HA. `mode` is its `upgradeMode`.
pub fn application(name: &str, image: &str, mode: &str) -> Value {
    let mut manifest = session_cluster(name, image);
    manifest["spec"]["job"] = job("local:///opt/flink/usrlib/job.jar", mode);
    manifest
}

/// The same with HA off.
pub fn application_without_ha(name: &str, image: &str, mode: &str) -> Value {
    let off = json!({"high-availability.type": null, "high-availability.storageDir": null});
    crate::object::merged(
        application(name, image, mode),
        json!({"spec": {"flinkConfiguration": off}}),
    )
}

pub fn session_cluster(name: &str, image: &str) -> Value {
    let resource = json!({"resource": {"cpu": 1, "memory": "2048m"}});
    let spec = json!({
        "image": image, "flinkVersion": "v1_18", "serviceAccount": "flink",
        "jobManager": resource, "taskManager": resource,
        "podTemplate": shared_volume("/flink-data"),
        "flinkConfiguration": {
            "high-availability.type": "kubernetes",
            "high-availability.storageDir": format!("file:///flink-data/{name}/ha"),
            "state.checkpoints.dir": format!("file:///flink-data/{name}/checkpoints"),
            "state.savepoints.dir": format!("file:///flink-data/{name}/savepoints"),
            "execution.checkpointing.interval": "60s",
            "taskmanager.numberOfTaskSlots": "2",
        },
    });
    manifest(kind::FLINK_DEPLOYMENT, name, spec)
}

/// A pod template with a claim at this path, so that the state under it outlives the pods.
pub fn shared_volume(path: &str) -> Value {
    let main = json!({"name": "flink-main-container", "volumeMounts": [{"name": "state", "mountPath": path}]});
    let claim = json!({"name": "state", "persistentVolumeClaim": {"claimName": "flink-state"}});
    json!({"spec": {"containers": [main], "volumes": [claim]}})
}

/// `jar` is a file name, such as `orders-1.0.jar`.
pub fn session_job(name: &str, cluster: &str, jar: &str, mode: &str) -> Value {
    manifest(
        kind::FLINK_SESSION_JOB,
        name,
        json!({"deploymentName": cluster, "job": job(&jar_uri(jar), mode)}),
    )
}

pub fn jar_uri(jar: &str) -> String {
    format!("https://repo.example.com/{jar}")
}

/// A savepoint of a job of the given kind, whose files outlive this resource.
pub fn savepoint(name: &str, job_kind: Kind, job_name: &str) -> Value {
    let reference = json!({"kind": job_kind.kind, "name": job_name});
    manifest(
        kind::FLINK_SNAPSHOT,
        name,
        json!({"jobReference": reference, "savepoint": {"disposeOnDelete": false}}),
    )
}

fn job(jar_uri: &str, mode: &str) -> Value {
    json!({"jarURI": jar_uri, "parallelism": 2, "upgradeMode": mode})
}

fn manifest(kind: Kind, name: &str, spec: Value) -> Value {
    json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, "spec": spec})
}
