//! A spec as the operator holds it: every field it knows, with its defaults, and nothing else.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Release;
use super::config::{Config, OPERATOR_PREFIX};
use crate::{Object, kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Stateless,
    Savepoint,
    LastState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// No difference, or one that restarts nothing.
    None,
    Upgrade,
    Redeploy,
}

pub const SAVEPOINT_NONCE: &str = "savepointTriggerNonce";
pub const CHECKPOINT_NONCE: &str = "checkpointTriggerNonce";
pub const REDEPLOY_NONCE: &str = "savepointRedeployNonce";

const IGNORED_JOB_FIELDS: [&str; 7] = [
    "upgradeMode",
    "initialSavepointPath",
    "allowNonRestoredState",
    "autoscalerResetNonce",
    SAVEPOINT_NONCE,
    CHECKPOINT_NONCE,
    REDEPLOY_NONCE,
];

#[derive(Clone, Debug, PartialEq)]
pub struct Spec(pub Value);

impl Spec {
    pub fn of(resource: &Value, release: Release) -> Self {
        let written = &resource["spec"];
        let since = |minor: u8, field: &'static str| if release.since(minor) { field } else { "" };
        let job_fields = [
            "jarURI parallelism entryClass args state savepointTriggerNonce initialSavepointPath \
             upgradeMode",
            "allowNonRestoredState",
            since(7, CHECKPOINT_NONCE),
            since(8, REDEPLOY_NONCE),
            since(11, "autoscalerResetNonce"),
        ];
        let job_defaults =
            json!({"parallelism": 0, "args": [], "state": "running", "upgradeMode": "stateless"});
        let own_fields = match is_session_job(resource) {
            true => "deploymentName",
            false => {
                "image imagePullPolicy serviceAccount flinkVersion ingress podTemplate \
                 logConfiguration mode"
            }
        };
        let no_configuration = json!({"flinkConfiguration": release.since(13).then(|| json!({}))});
        let mut spec = known(
            written,
            &["restartNonce flinkConfiguration", own_fields],
            &no_configuration,
        );
        spec["job"] = known(&written["job"], &job_fields, &job_defaults);
        if !release.since(13) && spec["flinkConfiguration"].is_object() {
            spec["flinkConfiguration"] = json!(Config::flatten(&spec["flinkConfiguration"]).0);
        }
        if !is_session_job(resource) {
            spec["jobManager"] = component(&written["jobManager"], &json!({"replicas": 1}));
            spec["taskManager"] = component(&written["taskManager"], &Value::Null);
            for pointer in [
                "/podTemplate",
                "/jobManager/podTemplate",
                "/taskManager/podTemplate",
            ] {
                if let Some(Value::Object(template)) = spec.pointer_mut(pointer) {
                    template.retain(|key, _| key != "apiVersion" && key != "kind");
                    if !release.since(8) {
                        template.extend([
                            ("apiVersion".into(), json!("v1")),
                            ("kind".into(), json!("Pod")),
                        ]);
                    }
                }
            }
        }
        Self(spec)
    }

    pub fn has_job(&self) -> bool {
        self.0["job"].is_object()
    }

    pub fn job(&self, field: &str) -> &Value {
        &self.0["job"][field]
    }

    /// Does nothing to a session cluster.
    pub fn set_job(&mut self, field: &str, value: impl Serialize) {
        if self.has_job() {
            self.0["job"][field] = json!(value);
        }
    }

    pub fn mode(&self) -> Mode {
        Mode::deserialize(self.job("upgradeMode")).unwrap_or(Mode::Stateless)
    }

    pub fn set_mode(&mut self, mode: Mode) {
        self.set_job("upgradeMode", mode);
    }

    pub fn is_suspended(&self) -> bool {
        self.job("state") == "suspended"
    }

    pub fn set_suspended(&mut self, suspended: bool) {
        self.set_job("state", if suspended { "suspended" } else { "running" });
    }

    pub fn initial_savepoint(&self) -> Option<String> {
        self.job("initialSavepointPath").as_str().map(str::to_owned)
    }

    pub fn is_standalone(&self) -> bool {
        self.0["mode"] == "standalone"
    }

    pub fn flink_version(&self) -> &str {
        self.0.text("/flinkVersion")
    }

    pub fn config(&self) -> Config {
        Config::flatten(&self.0["flinkConfiguration"])
    }

    /// Whether a nonce is set, and to something else than in `recorded`.
    pub fn has_new(&self, nonce: &str, recorded: &Spec) -> bool {
        !self.job(nonce).is_null() && self.job(nonce) != recorded.job(nonce)
    }

    pub fn change_from(&self, recorded: &Spec, release: Release) -> Change {
        if self.has_new(REDEPLOY_NONCE, recorded) {
            Change::Redeploy
        } else if self.differences(recorded, release).is_empty() {
            Change::None
        } else {
            Change::Upgrade
        }
    }

    /// The differences that cause an upgrade, each as `path : old -> new`.
    pub fn differences(&self, recorded: &Spec, release: Release) -> Vec<String> {
        let (old, new) = (Config::flatten(&recorded.0).0, Config::flatten(&self.0).0);
        let is_ignored = |path: &str| match path.split_once('.') {
            Some(("job", field)) => IGNORED_JOB_FIELDS.contains(&field),
            Some(("flinkConfiguration", key)) => {
                key.starts_with(OPERATOR_PREFIX)
                    || key.starts_with("parallelism.default")
                    || (release.since(7) && key.starts_with("job.autoscaler"))
            }
            _ => path == "restartNonce" && release.since(8) && self.0["restartNonce"].is_null(),
        };
        let paths = old
            .keys()
            .chain(new.keys().filter(|path| !old.contains_key(*path)));
        let show = |value: Option<&String>| value.cloned().unwrap_or_else(|| "null".into());
        paths
            .filter(|path| old.get(*path) != new.get(*path) && !is_ignored(path))
            .map(|path| {
                format!(
                    "{path} : {} -> {}",
                    show(old.get(path)),
                    show(new.get(path))
                )
            })
            .collect()
    }
}

/// What `lastReconciledSpec` and `lastStableSpec` hold.
#[derive(Clone, Debug)]
pub struct Record {
    pub spec: Spec,
    pub generation: i64,
    pub is_first_deployment: bool,
}

impl Record {
    pub fn parse(text: &str) -> Option<Self> {
        let mut record: Value = serde_json::from_str(text).ok()?;
        let metadata = record.get_mut("resource_metadata")?.take();
        Some(Self {
            spec: Spec(record["spec"].take()),
            generation: metadata.generation(),
            is_first_deployment: metadata["firstDeployment"] == true,
        })
    }

    pub fn write(&self, release: Release) -> String {
        let Self {
            spec: Spec(spec),
            generation,
            is_first_deployment: first,
        } = self;
        let generation = if release.since(10) {
            "".into()
        } else {
            format!(r#""metadata":{{"generation":{generation}}},"#)
        };
        let version = kind::FLINK_DEPLOYMENT.api_version;
        format!(
            r#"{{"spec":{spec},"resource_metadata":{{"apiVersion":"{version}",{generation}"firstDeployment":{first}}}}}"#
        )
    }
}

pub fn is_session_job(resource: &Value) -> bool {
    resource["kind"] == kind::FLINK_SESSION_JOB.kind
}

/// The named fields of `written`, each `null` if it has neither a value nor a default.
fn known(written: &Value, names: &[&str], defaults: &Value) -> Value {
    if !written.is_object() {
        return Value::Null;
    }
    let names = names.iter().flat_map(|names| names.split_whitespace());
    names
        .map(|name| (name, written.get(name).unwrap_or(&defaults[name]).clone()))
        .collect()
}

fn component(written: &Value, defaults: &Value) -> Value {
    let mut component = known(written, &["resource replicas podTemplate"], defaults);
    if written["resource"].is_object() {
        component["resource"] = known(
            &written["resource"],
            &["memory ephemeralStorage"],
            &Value::Null,
        );
        component["resource"]["cpu"] = json!(written["resource"]["cpu"].as_f64());
    }
    component
}
