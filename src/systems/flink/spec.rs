//! A typed view of a spec, and what it means for two specs to be the same.

use serde::Deserialize;
use serde_json::Value;

use super::pod_disk::PodTemplate;
use super::settings::{self, PARALLELISM_OVERRIDES, Settings};
use super::version::FlinkVersion;
use crate::model::{UpgradeMode, json};

pub const POD_TEMPLATES: [&[&str]; 3] = [
    &["podTemplate"],
    &["jobManager", "podTemplate"],
    &["taskManager", "podTemplate"],
];
pub const TASK_MANAGER_MEMORY: &[&str] = &["taskManager", "resource", "memory"];
/// Fields of `job` that steer the operator, and are no part of what runs.
const STEERING: [&str; 8] = [
    "state",
    "upgradeMode",
    "initialSavepointPath",
    "allowNonRestoredState",
    "savepointRedeployNonce",
    "savepointTriggerNonce",
    "checkpointTriggerNonce",
    "autoscalerResetNonce",
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub image: Option<String>,
    flink_version: Option<String>,
    mode: Option<String>,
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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ComponentSpec {
    pub pod_template: Option<PodTemplate>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobSpec {
    pub parallelism: Option<i64>,
    state: Option<String>,
    pub upgrade_mode: Option<UpgradeMode>,
    pub initial_savepoint_path: Option<String>,
    pub allow_non_restored_state: Option<bool>,
    pub savepoint_redeploy_nonce: Option<i64>,
    pub savepoint_trigger_nonce: Option<i64>,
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

    pub fn is_standalone(&self) -> bool {
        self.mode.as_deref() == Some("standalone")
    }

    pub fn is_suspended(&self) -> bool {
        self.job
            .as_ref()
            .is_some_and(|job| job.state.as_deref() == Some("suspended"))
    }

    /// As written. Left out, it means `stateless`.
    pub fn stated_mode(&self) -> Option<UpgradeMode> {
        self.job.as_ref()?.upgrade_mode
    }

    pub fn upgrade_mode(&self) -> UpgradeMode {
        self.stated_mode().unwrap_or_default()
    }

    pub fn is_stateful(&self) -> bool {
        self.upgrade_mode() != UpgradeMode::Stateless
    }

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

    pub fn drops_unclaimed_state(&self) -> bool {
        self.job
            .as_ref()
            .is_some_and(|job| job.allow_non_restored_state == Some(true))
    }
}

pub fn version(spec: &Value) -> Option<String> {
    let places: [&[&str]; 2] = [&["image"], &["template", "spec", "image"]];
    let jar =
        || json::get(spec, &["job", "jarURI"]).filter(|_| spec.get("deploymentName").is_some());
    places
        .iter()
        .find_map(|path| json::get(spec, path))
        .or_else(jar)?
        .as_str()
        .map(str::to_owned)
}

/// Without what the operator fills in, rewrites or leaves stale when it records a spec.
pub fn canonical(spec: &Value) -> Value {
    if let Some(template) = json::get(spec, &["template", "spec"]) {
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

/// What the operator's classes put in a recorded spec where the user wrote nothing.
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
fn quantities_as_text(value: &mut Value, is_quantity: bool) {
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

pub fn program(spec: &Value) -> Value {
    let mut program = canonical(spec);
    for path in [
        ["job", "parallelism"],
        ["taskManager", "replicas"],
        ["jobManager", "replicas"],
    ] {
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

/// What the operator makes of a difference between two specs, `job.state` aside. The strongest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Ignore,
    Scale,
    Upgrade,
    Redeploy,
}

/// A spec both as written and as understood.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub raw: Value,
    pub spec: Spec,
}

impl Written {
    pub fn of(raw: Value) -> Option<Self> {
        Some(Self {
            spec: Spec::of(&raw)?,
            raw,
        })
    }

    /// Whether a nonce in `to` sets something off. Leaving one out does not, from operator 1.8.
    pub fn nonce_change(&self, to: &Spec) -> ChangeKind {
        let fires = |old: Option<i64>, new: Option<i64>| new.is_some() && new != old;
        match () {
            () if fires(self.spec.redeploy_nonce(), to.redeploy_nonce()) => ChangeKind::Redeploy,
            () if fires(self.spec.restart_nonce, to.restart_nonce) => ChangeKind::Upgrade,
            () => ChangeKind::Ignore,
        }
    }

    /// Steering and operator options included.
    pub fn equals_in_every_field(&self, other: &Written) -> bool {
        let steering = |written: &Written| {
            let others = STEERING
                .iter()
                .filter(|field| !["state", "upgradeMode"].contains(field));
            let others: Vec<_> = others
                .map(|field| json::get(&written.raw, &["job", field]).cloned())
                .collect();
            (
                others,
                written.spec.restart_nonce,
                written.spec.upgrade_mode(),
                written.spec.is_suspended(),
            )
        };
        canonical(&self.raw) == canonical(&other.raw)
            && self.spec.settings == other.spec.settings
            && steering(self) == steering(other)
    }

    pub fn change_to(&self, to: &Written) -> ChangeKind {
        let content = if canonical(&self.raw) == canonical(&to.raw) {
            ChangeKind::Ignore
        } else if to.spec.is_standalone()
            && to
                .spec
                .settings
                .get("scheduler-mode")
                .is_some_and(|mode| mode.eq_ignore_ascii_case("reactive"))
            && program(&self.raw) == program(&to.raw)
            && self.job_managers() == to.job_managers()
        {
            ChangeKind::Scale
        } else {
            ChangeKind::Upgrade
        };
        content.max(self.nonce_change(&to.spec))
    }

    /// For two specs that a user wrote: in a recorded one, the overrides may be the autoscaler's.
    pub fn edit_to(&self, to: &Written) -> ChangeKind {
        let adaptive = to
            .spec
            .settings
            .get("jobmanager.scheduler")
            .is_some_and(|name| name.eq_ignore_ascii_case("adaptive"));
        let overrides = match () {
            () if self.spec.settings.get(PARALLELISM_OVERRIDES)
                == to.spec.settings.get(PARALLELISM_OVERRIDES) =>
            {
                ChangeKind::Ignore
            }
            () if !self
                .overridden_vertices()
                .is_subset(&to.overridden_vertices()) =>
            {
                ChangeKind::Upgrade
            }
            () if adaptive
                && !to.spec.is_standalone()
                && to.spec.flink_version() >= Some(FlinkVersion(1, 18)) =>
            {
                ChangeKind::Scale
            }
            () => ChangeKind::Upgrade,
        };
        let rewritten = if self.rewritten() == to.rewritten() {
            ChangeKind::Ignore
        } else {
            ChangeKind::Upgrade
        };
        self.change_to(to).max(overrides).max(rewritten)
    }

    /// What the canonical form leaves out because a recorded spec may differ in it. An edit of it is an upgrade.
    fn rewritten(&self) -> impl PartialEq + '_ {
        let tuned: Vec<_> = self
            .spec
            .settings
            .iter()
            .filter(|(key, _)| settings::is_tuned(key))
            .collect();
        (
            tuned,
            json::get(&self.raw, TASK_MANAGER_MEMORY),
            &self.spec.mode,
        )
    }

    /// The overrides read `VERTEX:PARALLELISM,…`.
    fn overridden_vertices(&self) -> std::collections::BTreeSet<&str> {
        let entries = self
            .spec
            .settings
            .get(PARALLELISM_OVERRIDES)
            .into_iter()
            .flat_map(|list| list.split(','));
        entries
            .filter_map(|entry| Some(entry.split_once(':')?.0.trim_matches([' ', '{', '\'', '"'])))
            .collect()
    }

    fn job_managers(&self) -> i64 {
        json::get(&self.raw, &["jobManager", "replicas"])
            .and_then(Value::as_i64)
            .unwrap_or(1)
    }
}
