//! The FlinkDeployment that the tables are about.

use serde_json::{Value, json};

use super::world::{merged, seconds_ago};
use crate::model::{Object, Target};
use crate::systems::{self, System};

pub const NAMESPACE: &str = "shop";
pub const NAME: &str = "orders";
pub const UID: &str = "uid-1";
pub const JOB_ID: &str = "1a2b3c4d5e6f70818293a4b5c6d7e8f9";

/// The FlinkDeployment that `running` makes.
pub fn target() -> Target {
    let kind = systems::kinds()
        .find(|kind| kind.resource.kind == "FlinkDeployment")
        .unwrap();
    Target {
        resource: kind.resource,
        namespace: NAMESPACE.into(),
        name: NAME.into(),
    }
}

pub fn flink() -> &'static dyn System {
    systems::system_of(target().resource).unwrap()
}

/// A valid Flink spec in `savepoint` mode, without HA.
pub fn spec(image: &str) -> Value {
    let resource = json!({"resource": {"cpu": 1, "memory": "1024m"}});
    json!({
        "image": image,
        "flinkVersion": "v1_20",
        "serviceAccount": "flink",
        "flinkConfiguration": {
            "state.checkpoints.dir": "s3://state/checkpoints",
            "state.savepoints.dir": "s3://state/savepoints",
        },
        "jobManager": resource,
        "taskManager": resource,
        "job": {
            "jarURI": "local:///job.jar",
            "parallelism": 1,
            "upgradeMode": "savepoint",
            "state": "running",
        },
    })
}

/// `spec(image)` with another parallelism: a new revision of the same program.
pub fn rescaled(image: &str) -> Value {
    merged(spec(image), json!({"job": {"parallelism": 4}}))
}

/// A spec as operator 1.10 and later keep it in the status.
pub fn recorded(spec: &Value) -> String {
    let metadata = json!({"apiVersion": "flink.apache.org/v1beta1", "firstDeployment": false});
    json!({"spec": spec, "resource_metadata": metadata}).to_string()
}

/// A FlinkDeployment whose spec has run for an hour under operator 1.15, and is stable.
pub fn running(spec: &Value, generation: i64) -> Object {
    let millis = |ago| seconds_ago(ago).as_millisecond();
    let metadata =
        json!({"name": NAME, "namespace": NAMESPACE, "uid": UID, "generation": generation});
    let status = json!({
        "observedGeneration": generation,
        "conditions": [{"type": "Running", "status": "True"}],
        "jobManagerDeploymentStatus": "READY",
        "jobStatus": {
            "state": "RUNNING",
            "jobId": JOB_ID,
            "startTime": millis(3590).to_string(),
            "updateTime": millis(3580).to_string(),
        },
        "reconciliationStatus": {
            "state": "DEPLOYED",
            "reconciliationTimestamp": millis(3600),
            "lastReconciledSpec": recorded(spec),
            "lastStableSpec": recorded(spec),
        },
    });
    Object::new(
        target().resource,
        json!({"metadata": metadata, "spec": spec, "status": status}),
    )
    .unwrap()
}
