//! A typed view of a spec, and what it means for two specs to be the same.

use serde::Deserialize;
use serde_json::Value;

use super::pod_template::PodTemplate;
use super::settings::{self, PARALLELISM_OVERRIDES, Settings};
use super::version::FlinkVersion;
use crate::model::{UpgradeMode, json};

/// Where a FlinkBlueGreenDeployment has the spec of its sides.
pub const TEMPLATE: [&str; 2] = ["template", "spec"];
/// The places in a spec that hold a pod template.
pub const POD_TEMPLATES: [&[&str]; 3] = [
    &["podTemplate"],
    &["jobManager", "podTemplate"],
    &["taskManager", "podTemplate"],
];
pub const TASK_MANAGER_MEMORY: &[&str] = &["taskManager", "resource", "memory"];
/// Fields of `job` that steer the operator, and are no part of what runs.
pub const STEERING: [&str; 8] = [
    "state",
    "upgradeMode",
    "initialSavepointPath",
    "allowNonRestoredState",
    "savepointRedeployNonce",
    "savepointTriggerNonce",
    "checkpointTriggerNonce",
    "autoscalerResetNonce",
];

/// The fields that say how large a job is, and not what it runs.
pub const SCALE: [[&str; 2]; 3] = [
    ["job", "parallelism"],
    ["taskManager", "replicas"],
    ["jobManager", "replicas"],
];

/// The fields that we rely on in the spec of a FlinkDeployment or FlinkSessionJob.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub image: Option<String>,
    flink_version: Option<String>,
    pub mode: Option<String>,
    pub deployment_name: Option<String>,
    pub service_account: Option<String>,
    pub restart_nonce: Option<i64>,
    pub job: Option<JobSpec>,
    #[serde(rename = "flinkConfiguration", deserialize_with = "flattened")]
    pub settings: Settings,
    pub pod_template: Option<PodTemplate>,
    pub job_manager: Option<ComponentSpec>,
    pub task_manager: Option<ComponentSpec>,
}

/// `spec.jobManager` or `spec.taskManager`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ComponentSpec {
    pub pod_template: Option<PodTemplate>,
    pub replicas: Option<i64>,
    pub resource: Option<Resources>,
}

/// The `resource` of a JobManager or TaskManager.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resources {
    pub memory: Option<String>,
    pub ephemeral_storage: Option<String>,
}

/// The two kinds of process in a Flink cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Process {
    JobManager,
    TaskManager,
}

impl Process {
    pub const BOTH: [Process; 2] = [Process::JobManager, Process::TaskManager];

    /// Its field in the spec.
    pub fn field(self) -> &'static str {
        match self {
            Process::JobManager => "jobManager",
            Process::TaskManager => "taskManager",
        }
    }

    /// The full name of one of its memory settings.
    pub fn memory_key(self, name: &str) -> String {
        format!("{}.memory.{name}", self.field().to_ascii_lowercase())
    }
}

/// `spec.job`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobSpec {
    #[serde(rename = "jarURI")]
    pub jar_uri: Option<String>,
    pub entry_class: Option<String>,
    pub args: Option<Vec<String>>,
    pub parallelism: Option<i64>,
    state: Option<String>,
    pub upgrade_mode: Option<UpgradeMode>,
    pub initial_savepoint_path: Option<String>,
    pub allow_non_restored_state: Option<bool>,
    pub savepoint_redeploy_nonce: Option<i64>,
    pub savepoint_trigger_nonce: Option<i64>,
    pub autoscaler_reset_nonce: Option<i64>,
}

fn flattened<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Settings, D::Error> {
    Value::deserialize(deserializer).map(|configuration| settings::flatten(&configuration))
}

impl Spec {
    /// `None` when a field that we rely on has a type or value that no CRD allows.
    pub fn of(spec: &Value) -> Option<Self> {
        if spec.is_null() {
            Some(Self::default())
        } else {
            Self::deserialize(spec).ok()
        }
    }

    pub fn flink_version(&self) -> Option<FlinkVersion> {
        FlinkVersion::parse(self.flink_version.as_deref()?)
    }

    /// Whether `flinkConfiguration` gives `key` this value, in any case of letters.
    pub fn setting_is(&self, key: &str, value: &str) -> bool {
        self.settings
            .get(key)
            .is_some_and(|set| set.eq_ignore_ascii_case(value))
    }

    fn component(&self, process: Process) -> Option<&ComponentSpec> {
        match process {
            Process::JobManager => self.job_manager.as_ref(),
            Process::TaskManager => self.task_manager.as_ref(),
        }
    }

    pub fn replicas(&self, process: Process) -> Option<i64> {
        self.component(process)?.replicas
    }

    pub fn resources(&self, process: Process) -> Option<&Resources> {
        self.component(process)?.resource.as_ref()
    }

    pub fn memory(&self, process: Process) -> Option<&str> {
        self.resources(process)?.memory.as_deref()
    }

    pub fn is_standalone(&self) -> bool {
        self.mode.as_deref() == Some("standalone")
    }

    pub fn is_suspended(&self) -> bool {
        self.job
            .as_ref()
            .is_some_and(|job| job.state.as_deref() == Some("suspended"))
    }

    /// `upgradeMode` as it is written.
    pub fn stated_mode(&self) -> Option<UpgradeMode> {
        self.job.as_ref()?.upgrade_mode
    }

    /// The mode in effect, which is `stateless` when `upgradeMode` is left out.
    pub fn upgrade_mode(&self) -> UpgradeMode {
        self.stated_mode().unwrap_or_default()
    }

    /// Whether the upgrade mode keeps state.
    pub fn is_stateful(&self) -> bool {
        self.upgrade_mode() != UpgradeMode::Stateless
    }

    /// `initialSavepointPath`, unless it is blank.
    pub fn initial_path(&self) -> Option<&str> {
        self.job
            .as_ref()?
            .initial_savepoint_path
            .as_deref()
            .filter(|path| !path.trim().is_empty())
    }

    pub fn redeploy_nonce(&self) -> Option<i64> {
        self.job.as_ref()?.savepoint_redeploy_nonce
    }

    pub fn savepoint_nonce(&self) -> Option<i64> {
        self.job.as_ref()?.savepoint_trigger_nonce
    }

    /// Whether `allowNonRestoredState` is on.
    pub fn allows_non_restored_state(&self) -> bool {
        self.job
            .as_ref()
            .is_some_and(|job| job.allow_non_restored_state == Some(true))
    }
}

/// The template in the spec of a FlinkBlueGreenDeployment. Any other spec is its own.
pub fn of_template(spec: &Value) -> &Value {
    json::get(spec, &TEMPLATE).unwrap_or(spec)
}

/// What a spec runs: its image, or the jar of a session job.
pub fn version(spec: &Value) -> Option<String> {
    let image = json::get(of_template(spec), &["image"]);
    let is_session_job = spec.get("deploymentName").is_some();
    let version = match image {
        None if is_session_job => json::get(spec, &["job", "jarURI"]),
        _ => image,
    };
    version?.as_str().map(str::to_owned)
}

/// The spec without what the operator fills in, rewrites or leaves stale when it records one. A
/// written spec and its recorded copy are equal in this form.
pub fn canonical(spec: &Value) -> Value {
    if let Some(template) = json::get(spec, &TEMPLATE) {
        return serde_json::json!({"template": {"spec": canonical(template)}});
    }
    let mut spec = spec.clone();
    json::remove(&mut spec, &["restartNonce"]);
    for field in STEERING {
        json::remove(&mut spec, &["job", field]);
    }
    let mut settings =
        settings::flatten(&json::remove(&mut spec, &["flinkConfiguration"]).unwrap_or_default());
    let tuned = settings::tunes_memory(&settings);
    settings.retain(|key, _| {
        !(settings::is_ignored(key)
            || key == PARALLELISM_OVERRIDES
            || (tuned && settings::is_tuned(key)))
    });
    json::set(
        &mut spec,
        &["flinkConfiguration"],
        Value::Object(
            settings
                .into_iter()
                .map(|(key, value)| (key, value.into()))
                .collect(),
        ),
    );
    if tuned {
        json::remove(&mut spec, TASK_MANAGER_MEMORY);
    }
    remove_defaults(&mut spec);
    if spec["mode"] == "native" {
        json::remove(&mut spec, &["mode"]);
    }
    json::simplify(&mut spec);
    for template in POD_TEMPLATES {
        if let Some(mut pod) = json::remove(&mut spec, template) {
            for field in ["apiVersion", "kind"] {
                json::remove(&mut pod, &[field]);
            }
            quantities_as_text(&mut pod, false);
            json::set(&mut spec, template, pod);
        }
    }
    json::simplify(&mut spec);
    spec
}

/// Removes what the operator's classes put in a recorded spec where the user wrote nothing.
pub fn remove_defaults(spec: &mut Value) {
    let defaults: [(&[&str], Value); 4] = [
        (&["job", "parallelism"], 0.into()),
        (&["job", "args"], Value::Array(Vec::new())),
        (&["jobManager", "replicas"], 1.into()),
        (
            &["flinkConfiguration"],
            Value::Object(serde_json::Map::new()),
        ),
    ];
    for (path, default) in defaults {
        if json::get(spec, path) == Some(&default) {
            json::remove(spec, path);
        }
    }
    for template in POD_TEMPLATES {
        json::remove(spec, &[template, &["status"]].concat());
    }
}

/// The operator writes `cpu: 1` in a pod template back as `"1"`.
pub fn quantities_as_text(value: &mut Value, is_quantity: bool) {
    match value {
        Value::Object(map) => {
            for (key, member) in map {
                quantities_as_text(
                    member,
                    is_quantity
                        || ["limits", "requests", "sizeLimit", "divisor"].contains(&key.as_str()),
                );
            }
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| quantities_as_text(item, false)),
        Value::Number(number) if is_quantity => *value = number.to_string().into(),
        _ => {}
    }
}

/// The canonical spec without its scale. This is what a rollback goes back on.
pub fn program(spec: &Value) -> Value {
    let mut program = canonical(of_template(spec));
    for path in SCALE {
        json::remove(&mut program, &path);
    }
    json::simplify(&mut program);
    program
}

/// The parts of a spec that come through any operator release's recording unchanged.
pub fn core(spec: &Value) -> Value {
    let mut whole = canonical(spec);
    if let Some(configuration) = whole.get_mut("flinkConfiguration") {
        settings::remove(configuration, &settings::is_tuned);
    }
    let mut core = Value::Null;
    for path in [
        &["image"][..],
        &["flinkVersion"],
        &["flinkConfiguration"],
        &["job", "jarURI"],
        &["job", "entryClass"],
        &["job", "args"],
        &["job", "parallelism"],
    ] {
        json::copy(&whole, &mut core, path);
    }
    json::simplify(&mut core);
    core
}

/// A spec as JSON, together with its typed view.
#[derive(Clone, Debug, Default)]
pub struct ParsedSpec {
    pub raw: Value,
    pub spec: Spec,
}

impl ParsedSpec {
    /// `None` for the same specs as [`Spec::of`].
    pub fn of(raw: Value) -> Option<Self> {
        Some(Self {
            spec: Spec::of(&raw)?,
            raw,
        })
    }
}
