//! Edits of a Flink spec: one or more for each field of the CRDs, and some for values that a schema
//! does not suggest.

use std::fmt;

use crate::flink::{Object, Value, json, merged};

/// The specs that are edited. The two applications can rescale in place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base {
    Native,
    Reactive,
    Session,
    SessionJob,
}

impl Base {
    const ALL: [Self; 4] = [
        Self::Native,
        Self::Reactive,
        Self::Session,
        Self::SessionJob,
    ];

    pub fn kind(self) -> &'static str {
        match self {
            Self::SessionJob => "FlinkSessionJob",
            _ => "FlinkDeployment",
        }
    }

    pub fn spec(self) -> Value {
        let process = json!({"resource": {"cpu": 1, "memory": "2048m"}});
        let cluster = json!({
            "image": "app:1", "flinkVersion": "v1_20", "serviceAccount": "flink",
            "flinkConfiguration": {"state.checkpoints.dir": "s3://state/c", "state.savepoints.dir": "s3://state/s"},
            "jobManager": process, "taskManager": process,
        });
        let job = |jar| json!({"jarURI": jar, "parallelism": 3, "upgradeMode": "savepoint", "state": "running"});
        let application = |more| {
            merged(
                merged(cluster.clone(), json!({"job": job("local:///job.jar")})),
                more,
            )
        };
        match self {
            Self::Native => {
                application(json!({"flinkConfiguration": {"jobmanager.scheduler": "adaptive"}}))
            }
            Self::Reactive => application(
                json!({"mode": "standalone", "flinkConfiguration": {"scheduler-mode": "reactive"}}),
            ),
            Self::Session => cluster,
            Self::SessionJob => {
                json!({"deploymentName": "session", "job": job("https://jars/job.jar")})
            }
        }
    }
}

/// Merges `value` into a base at `pointer`. A null removes what is there.
pub struct Edit {
    pub base: Base,
    pointer: String,
    value: Value,
}

impl fmt::Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}\t{}\t{}", self.base, self.pointer, self.value)
    }
}

impl Edit {
    pub fn parse(line: &str) -> Self {
        let [base, pointer, value] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not an edit: {line}");
        };
        let mut bases = Base::ALL.into_iter();
        Self {
            base: bases.find(|known| format!("{known:?}") == base).unwrap(),
            pointer: pointer.to_owned(),
            value: serde_json::from_str(value).unwrap(),
        }
    }

    /// The spec before and after. Both have the field's parents, so that only the field differs.
    pub fn sides(&self) -> (Value, Value) {
        let steps: Vec<_> = self.pointer.split('/').skip(1).collect();
        let mut before = self.base.spec();
        if steps.is_empty() {
            return (before.clone(), merged(before, self.value.clone()));
        }
        parent(&mut before, &steps);
        let mut after = before.clone();
        let (field, parent) = (steps[steps.len() - 1], parent(&mut after, &steps));
        if self.value.is_null() {
            parent.as_object_mut().unwrap().remove(field);
        } else {
            let slot = child(parent, field);
            *slot = merged(slot.take(), self.value.clone());
        }
        (before, after)
    }
}

/// What holds the last of `steps`. It is made if it is missing.
fn parent<'v>(spec: &'v mut Value, steps: &[&str]) -> &'v mut Value {
    let mut node = spec;
    for pair in steps.windows(2) {
        node = child(node, pair[0]);
        if node.is_null() {
            *node = if pair[1] == "0" { json!([]) } else { json!({}) };
        }
    }
    node
}

fn child<'v>(node: &'v mut Value, step: &str) -> &'v mut Value {
    match node {
        Value::Array(items) => {
            items.resize(1, Value::Null);
            &mut items[0]
        }
        _ => &mut node[step],
    }
}

pub fn all(crds: &[Value]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for base in Base::ALL {
        let mut crds = crds.iter();
        let crd = crds.find(|crd| crd.text("/spec/names/kind") == base.kind());
        let schema = &crd.unwrap()["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let mut found = Vec::new();
        of_schema(&schema["properties"]["spec"], "", &mut found);
        found.retain(|(pointer, _)| !pointer.is_empty());
        // One walk through the three pod templates is enough.
        found.retain(|(pointer, _)| base == Base::Native || !pointer.contains("podTemplate/"));
        removals(&base.spec(), "", &mut found);
        found.extend(chosen(base).into_iter().map(|patch| (String::new(), patch)));
        edits.extend(found.into_iter().map(|(pointer, value)| Edit {
            base,
            pointer,
            value,
        }));
    }
    edits
}

/// Values for a field and for every field in it: an empty one of its type, and a filled one.
fn of_schema(schema: &Value, pointer: &str, found: &mut Vec<(String, Value)>) {
    let values = match schema.text("/type") {
        _ if schema["enum"].is_array() => schema["enum"].clone(),
        "string" => json!(["x"]),
        "integer" => json!([0, 2]),
        "number" => json!([2.5]),
        "boolean" => json!([false, true]),
        "array" => json!([[]]),
        "object" if schema["properties"].is_object() => json!([{}]),
        _ if schema["x-kubernetes-int-or-string"] == true => json!([2, "2"]),
        _ => json!([{}, {"a": "2"}]),
    };
    found.extend(
        values
            .items("")
            .iter()
            .map(|value| (pointer.to_owned(), value.clone())),
    );
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        of_schema(field, &format!("{pointer}/{name}"), found);
    }
    if let Some(item) = schema.get("items") {
        of_schema(item, &format!("{pointer}/0"), found);
    }
}

fn removals(spec: &Value, pointer: &str, found: &mut Vec<(String, Value)>) {
    for (name, field) in spec.as_object().into_iter().flatten() {
        found.push((format!("{pointer}/{name}"), Value::Null));
        removals(field, &format!("{pointer}/{name}"), found);
    }
}

/// Patches of the whole spec.
fn chosen(base: Base) -> Vec<Value> {
    let settings = json!([
        {"pipeline.jobvertex-parallelism-overrides": "b71731f1c0df9c3076c4a455334d0ad6:2"},
        {"parallelism.default": "2"},
        {"taskmanager.numberOfTaskSlots": 2},
        {"kubernetes.operator.periodic.savepoint.interval": "1h"},
        {"kubernetes.operator.periodic.savepoint.interval": "1h", "state.savepoints.dir": null},
        {"kubernetes.operator.deployment.rollback.enabled": "true"},
        {"kubernetes.operator.cluster.health-check.enabled": "true"},
        {"kubernetes.operator.cluster.health-check.enabled": "true", "kubernetes.operator.jm-deployment-recovery.enabled": "false"},
        {"kubernetes.namespace": "other"},
        {"kubernetes.cluster-id": "other"},
        {"high-availability.cluster-id": "other"},
        {"high-availability.type": "kubernetes", "high-availability.storageDir": "s3://state/ha"},
        {"state.checkpoints.dir": null, "execution.checkpointing.dir": "s3://state/c"},
        {"state.checkpoints.dir": null, "state.backend.fs.checkpointdir": "s3://state/c"},
        {"state.savepoints.dir": null, "savepoints.state.backend.fs.dir": "s3://state/s"},
        {"state.checkpoints.dir": null, "state": {"checkpoints": {"dir": "s3://state/c"}}},
        {"state.checkpoints.dir": ""},
        {"job.autoscaler.enabled": "true"},
        {"job.autoscaler.enabled": false},
        {"job.autoscaler.enabled": "true", "job.autoscaler.utilization.target": "0.5"},
        {"job.autoscaler.enabled": "true", "job.autoscaler.utilization.target": "1.5"},
        {"job.autoscaler.enabled": "true", "job.autoscaler.utilization.max": "0.5"},
        {"job.autoscaler.enabled": "true", "job.autoscaler.scale-up.max-factor": "-1"},
        {"job.autoscaler.utilization.target": "1.5"},
    ]);
    let jobs = json!([
        {"savepointRedeployNonce": 1, "initialSavepointPath": "s3://state/s/savepoint-1"},
        {"jarURI": "s3://jars/job.jar"},
        {"jarURI": "https://jars/job-2.jar"},
        {"parallelism": -1},
    ]);
    let under = |field: &str, values: &Value| -> Vec<_> {
        values
            .items("")
            .iter()
            .map(|value| json!({field: value}))
            .collect()
    };
    let mut patches = under("flinkConfiguration", &settings);
    if base != Base::Session {
        patches.extend(under("job", &jobs));
    }
    if base == Base::Native {
        let others = json!([
            {"imagePullPolicy": "Always"},
            {"imagePullPolicy": "always"},
            {"logConfiguration": {"log4j-console.properties": "rootLogger.level = INFO"}},
            {"ingress": {"template": "{{name}}.example"}},
            {"jobManager": {"resource": {"cpu": 1.0}}},
            {"jobManager": {"replicas": 1}},
            {"taskManager": {"resource": {"ephemeralStorage": "2Gi"}}},
            {"podTemplate": {"apiVersion": "v1", "kind": "Pod"}},
        ]);
        patches.extend(others.items("").iter().cloned());
        patches.extend(memory_patches());
    }
    patches
}

/// Each total, alone and beside each setting of Flink's memory model.
fn memory_patches() -> Vec<Value> {
    let totals = json!([
        null, "400m", "575m", "600m", "980m", "1000m", "1Gi", "1.5g", "1.5Gi", "2G", "16 gb",
        "lots"
    ]);
    let of_job_manager = json!([
        {}, {"heap.size": "512m"}, {"heap.size": "1g", "off-heap.size": "256m"}, {"flink.size": "1g"},
        {"process.size": "1g"}, {"jvm-metaspace.size": "512m"}, {"jvm-overhead.min": "512m"},
    ]);
    let of_task_manager = json!([
        {}, {"task.heap.size": "512m"}, {"managed.size": "0"}, {"managed.fraction": "0.8"},
        {"task.heap.size": "256m", "managed.size": "256m"}, {"flink.size": "1g"}, {"process.size": "1g"},
        {"network.min": "512m"}, {"network.fraction": "0.5"}, {"task.off-heap.size": "512m"},
        {"framework.heap.size": "32m"}, {"jvm-metaspace.size": "96m"}, {"jvm-overhead.fraction": "0.4"},
    ]);
    let mut patches = Vec::new();
    for (process, models) in [
        ("jobManager", of_job_manager),
        ("taskManager", of_task_manager),
    ] {
        for model in models.items("") {
            let key = |name| format!("{}.memory.{name}", process.to_lowercase());
            let named = model.as_object().unwrap().iter();
            let settings: Value = named
                .map(|(name, value)| (key(name), value.clone()))
                .collect();
            patches.extend(totals.items("").iter().map(
                |total| json!({process: {"resource": {"memory": total}}, "flinkConfiguration": settings}),
            ));
        }
    }
    patches
}
