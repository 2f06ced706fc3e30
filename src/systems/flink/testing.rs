//! Builds a Flink job and its surroundings for table tests, one departure from health at a time.

use serde_json::{Value, json};

use super::observe::context::ResourceContext;
use super::resource::job::Job;
use super::resource::kinds::SESSION_JOBS;
use super::resource::spec::ParsedSpec;
use crate::model::{Finding, Object, Resource, Znode, resources};
pub use crate::testing::assert_rows;
use crate::testing::{
    JOB_ID, NAME, NAMESPACE, UID, World, merged, patched, running, seconds_ago, spec,
};

/// A checkpoint of the job's present run.
pub const OWN_PATH: &str = "s3://state/checkpoints/1a2b3c4d5e6f70818293a4b5c6d7e8f9/chk-7";
/// A savepoint that an earlier run wrote.
pub const OLD_PATH: &str = "s3://state/savepoints/savepoint-0a0a0a-111111111111";
/// What the operator writes in place of a path after a restore from HA metadata.
pub const NO_PATH: &str = "KUBERNETES_OPERATOR_LAST_STATE";

const RECONCILED: &str = "lastReconciledSpec";
const STABLE: &str = "lastStableSpec";

/// A job, and the cluster around it.
#[derive(Clone)]
pub struct Fixture {
    object: Object,
    world: World,
}

/// An application without HA, whose image `app:1` has run for an hour under operator 1.15.
pub fn job(mode: &str) -> Fixture {
    let spec = merged(spec("app:1"), json!({"job": {"upgradeMode": mode}}));
    Fixture {
        object: running(&spec, 2),
        world: World::default(),
    }
}

/// The same with Kubernetes HA, whose metadata points to checkpoint 5.
pub fn ha_job(mode: &str) -> Fixture {
    let saved =
        include_str!("../../../tests/fixtures/flink-ha/1.20/running-killed/configmaps.yaml");
    let data = serde_yaml::from_str::<Value>(saved).unwrap()["items"][0]["data"].take();
    job(mode).with_ha("kubernetes").with_ha_metadata(data)
}

pub fn session_cluster() -> Fixture {
    job("savepoint")
        .with_spec(json!({"job": null}))
        .with_status(json!({"jobStatus": null}))
}

/// A running session job, whose cluster's JobManager is in that state.
pub fn session_job(mode: &str, job_manager: &str) -> Fixture {
    let cluster = session_cluster()
        .with_metadata(json!({"name": "session", "uid": "uid-2"}))
        .job_manager_is(job_manager);
    let job = json!({"jarURI": "https://jars/job-1.jar", "parallelism": 1, "upgradeMode": mode});
    let application = running(&json!({"deploymentName": "session", "job": job}), 2);
    let status = json!({"jobManagerDeploymentStatus": null, "conditions": null});
    let value = merged(
        application.value().clone(),
        json!({"kind": null, "status": status}),
    );
    Fixture {
        object: Object::new(SESSION_JOBS, value).unwrap(),
        world: World::of([cluster.object]),
    }
}

/// A patch of the spec that changes the image.
pub fn new_image() -> Value {
    json!({"image": "app:2"})
}

/// A patch of the spec that sets one key of `flinkConfiguration`.
pub fn setting(key: &str, value: impl Into<Value>) -> Value {
    json!({"flinkConfiguration": {key: value.into()}})
}

/// A patch of the spec that sets one field of `job`.
pub fn job_field(field: &str, value: impl Into<Value>) -> Value {
    json!({"job": {field: value.into()}})
}

/// A patch of the spec that asks for a redeploy from `OLD_PATH`.
pub fn redeploy(nonce: i64) -> Value {
    json!({"job": {"savepointRedeployNonce": nonce, "initialSavepointPath": OLD_PATH}})
}

/// An entry of `savepointInfo`, taken that many seconds ago.
pub fn savepoint(path: &str, trigger: &str, ago: i64) -> Value {
    json!({"location": path, "triggerType": trigger, "timeStamp": seconds_ago(ago).as_millisecond()})
}

/// The specs.
impl Fixture {
    /// Patches the spec as if it had always been so.
    pub fn with_spec(self, patch: Value) -> Self {
        self.patch(json!({"spec": patch}))
            .patch_recorded(RECONCILED, json!({"spec": patch}))
            .patch_recorded(STABLE, json!({"spec": patch}))
    }

    pub fn with_option(self, name: &str, value: &str) -> Self {
        self.with_spec(setting(&format!("kubernetes.operator.{name}"), value))
    }

    /// Turns HA on, with no metadata.
    pub fn with_ha(self, kind: &str) -> Self {
        self.with_spec(setting("high-availability.type", kind))
            .with_spec(setting("high-availability.storageDir", "s3://state/ha"))
    }

    /// Somebody has changed the spec, and the operator has not taken that up.
    pub fn edited(self, patch: Value) -> Self {
        let generation = self.object.meta.generation + 1;
        self.patch(json!({"metadata": {"generation": generation}, "spec": patch}))
    }

    /// The operator deployed this change half a minute ago, and has not seen it run.
    pub fn deployed(self, patch: Value) -> Self {
        let time = json!({"reconciliationTimestamp": seconds_ago(30).as_millisecond()});
        self.patch(json!({"spec": patch}))
            .recorded(patch)
            .with_status(json!({"reconciliationStatus": time}))
            .job_is("RECONCILING")
    }

    /// Patches only the spec that the operator last reconciled.
    pub fn recorded(self, patch: Value) -> Self {
        self.patch_recorded(RECONCILED, json!({"spec": patch}))
    }

    /// The operator has stopped the job at its owner's wish.
    pub fn suspended(self) -> Self {
        self.with_spec(job_field("state", "suspended"))
            .job_is("FINISHED")
            .job_manager_is("MISSING")
    }

    /// The operator has gone back from `app:2` by itself, and `app:1` runs again.
    pub fn rolled_back(self) -> Self {
        self.deployed(new_image())
            .reconciliation_is("ROLLED_BACK")
            .job_is("RUNNING")
    }

    /// The operator records a first deployment as stateless, whatever the spec says.
    pub fn first_deployment(self) -> Self {
        let patch = json!({
            "spec": job_field("upgradeMode", "stateless"),
            "resource_metadata": {"firstDeployment": true},
        });
        self.patch_recorded(RECONCILED, patch.clone())
            .patch_recorded(STABLE, patch)
    }

    pub fn never_stable(self) -> Self {
        self.with_status(json!({"reconciliationStatus": {STABLE: null}}))
    }

    pub fn never_deployed(self) -> Self {
        self.patch(json!({"metadata": {"generation": 1}, "status": null}))
            .reconciliation_is("UPGRADING")
            .job_manager_is("MISSING")
    }

    /// Leaves only what operator 1.6, 1.8 or 1.10 writes. Call it before `edited`.
    pub fn on_operator(self, minor: u32) -> Self {
        let mut fixture = self.with_status(json!({"conditions": null, "lifecycleState": "STABLE"}));
        if minor < 10 {
            let metadata = json!({"generation": fixture.object.meta.generation});
            let patch = json!({"resource_metadata": {"metadata": metadata}});
            fixture = fixture
                .patch_recorded(RECONCILED, patch.clone())
                .patch_recorded(STABLE, patch);
        }
        if minor < 8 {
            fixture = fixture.with_status(json!({"observedGeneration": null}));
        }
        fixture
    }

    fn patch_recorded(self, field: &str, patch: Value) -> Self {
        let text = self.object.value()["status"]["reconciliationStatus"][field].as_str();
        let recorded = merged(serde_json::from_str(text.unwrap()).unwrap(), patch);
        self.with_status(json!({"reconciliationStatus": {field: recorded.to_string()}}))
    }
}

/// The status and the metadata.
impl Fixture {
    pub fn patch(mut self, patch: Value) -> Self {
        self.object = patched(&self.object, patch);
        self
    }

    pub fn with_metadata(self, patch: Value) -> Self {
        self.patch(json!({"metadata": patch}))
    }

    pub fn with_status(self, patch: Value) -> Self {
        self.patch(json!({"status": patch}))
    }

    pub fn job_is(self, state: &str) -> Self {
        self.with_status(json!({"jobStatus": {"state": state}}))
    }

    pub fn job_manager_is(self, state: &str) -> Self {
        self.with_status(json!({"jobManagerDeploymentStatus": state}))
    }

    /// The operator has lost sight of the job, since its JobManager is in that state.
    pub fn out_of_sight(self, job_manager: &str) -> Self {
        self.job_is("RECONCILING").job_manager_is(job_manager)
    }

    pub fn reconciliation_is(self, state: &str) -> Self {
        self.with_status(json!({"reconciliationStatus": {"state": state}}))
    }

    /// Sets the path in the status, where operator 1.10 and later keep it.
    pub fn with_path(self, path: &str) -> Self {
        self.with_status(json!({"jobStatus": {"upgradeSavepointPath": path}}))
    }

    pub fn with_savepoints(self, last: Value, history: &[Value]) -> Self {
        let info = json!({"lastSavepoint": last, "savepointHistory": history});
        self.with_status(json!({"jobStatus": {"savepointInfo": info}}))
    }

    pub fn with_error(self, class: &str, message: &str) -> Self {
        let class = format!("org.apache.flink.kubernetes.operator.exception.{class}");
        self.with_status(json!({"error": json!({"type": class, "message": message}).to_string()}))
    }
}

/// The surroundings.
impl Fixture {
    pub fn with_ha_metadata(self, data: Value) -> Self {
        let labels = json!({
            "app": NAME,
            "type": "flink-native-kubernetes",
            "configmap-type": "high-availability",
        });
        let metadata = json!({"name": format!("{NAME}-{JOB_ID}-config-map"), "labels": labels});
        self.with_object(
            resources::CONFIG_MAPS,
            json!({"metadata": metadata, "data": data}),
        )
    }

    /// Adds the JobManager's Deployment. Unless it has started, it was never available.
    pub fn with_deployment(self, has_started: bool) -> Self {
        let changed = seconds_ago(if has_started { 10 } else { 30 });
        let condition =
            json!({"type": "Available", "status": "False", "lastTransitionTime": changed});
        let owner = json!({
            "apiVersion": "flink.apache.org/v1beta1",
            "kind": "FlinkDeployment",
            "name": NAME,
            "uid": UID,
        });
        let metadata = json!({
            "name": NAME,
            "labels": {"component": "jobmanager"},
            "creationTimestamp": seconds_ago(30),
            "ownerReferences": [owner],
        });
        let deployment = json!({"metadata": metadata, "status": {"conditions": [condition]}});
        self.with_object(resources::DEPLOYMENTS, deployment)
    }

    /// Adds a ready pod of that component.
    pub fn with_pod(self, component: &str, restarts: u32) -> Self {
        let labels =
            json!({"app": NAME, "type": "flink-native-kubernetes", "component": component});
        let container = json!({
            "name": "flink-main-container",
            "image": "app:1",
            "imageID": "",
            "ready": true,
            "restartCount": restarts,
            "state": {"running": {"startedAt": seconds_ago(3595)}},
        });
        let status = json!({
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": "True"}],
            "containerStatuses": [container],
        });
        let metadata = json!({"name": format!("{NAME}-{component}"), "labels": labels});
        self.with_object(
            resources::PODS,
            json!({"metadata": metadata, "status": status}),
        )
    }

    pub fn with_object(mut self, resource: Resource, value: Value) -> Self {
        let value = merged(value, json!({"metadata": {"namespace": NAMESPACE}}));
        self.world
            .objects
            .push(Object::new(resource, value).unwrap());
        self
    }

    /// Adds the ConfigMap of the operator's defaults, as its chart of that release installs it.
    pub fn with_defaults(self, release: &str, file: &str) -> Self {
        let labels = json!({"app.kubernetes.io/version": release});
        let metadata = json!({"name": "flink-operator-config", "labels": labels});
        let map = json!({"metadata": metadata, "data": {"flink-conf.yaml": file}});
        self.with_object(resources::CONFIG_MAPS, map)
    }

    /// Adds the ConfigMap of the configuration that the job was deployed with.
    pub fn with_deployed_config(self, file: &str) -> Self {
        let metadata = json!({"name": format!("flink-config-{NAME}")});
        let map = json!({"metadata": metadata, "data": {"flink-conf.yaml": file}});
        self.with_object(resources::CONFIG_MAPS, map)
    }

    /// What the JobManager replies to a path that ends in this segment.
    pub fn with_reply(mut self, segment: &'static str, reply: Value) -> Self {
        self.world.replies.push((segment, reply));
        self
    }

    pub fn with_znodes(mut self, znodes: Vec<Znode>) -> Self {
        self.world.znodes = Some(znodes);
        self
    }

    pub fn forbidding(mut self, resource: Resource) -> Self {
        self.world.forbidden.push(resource);
        self
    }

    /// The JobManager's checkpoint statistics. Without them it may not be asked.
    pub fn with_statistics(self, statistics: Value) -> Self {
        self.with_reply("checkpoints", statistics)
    }
}

/// Deciding.
impl Fixture {
    /// The cluster with the job in it.
    pub fn world(&self) -> World {
        self.world.clone().with_job(self.object.clone())
    }

    /// Decides about the live spec.
    pub fn decide<T>(&self, decision: impl Fn(&ResourceContext) -> T) -> T {
        self.decide_on(&json!({}), |context, _| decision(context))
    }

    /// Decides about a change that has not been written yet.
    pub fn decide_on<T>(
        &self,
        change: &Value,
        decision: impl Fn(&ResourceContext, &ParsedSpec) -> T,
    ) -> T {
        let wanted = ParsedSpec::of(merged(self.object.spec().clone(), change.clone())).unwrap();
        let job = Job::read(&self.object).unwrap();
        self.world
            .decide(|facts| decision(&ResourceContext::new(&job, &wanted.spec, facts), &wanted))
    }
}

/// A result with its findings, as in `unsafe, blocker no-ha`.
pub fn in_short(result: impl ToString, findings: &[Finding]) -> String {
    let mut parts = vec![result.to_string()];
    for finding in findings {
        parts.push(format!("{} {}", finding.severity, finding.code.name));
    }
    parts.join(", ")
}
