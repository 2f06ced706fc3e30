//! The operator's validation rules. Where its webhook is not installed, the API server stores a bad
//! spec, and the operator rejects it only afterwards.

use serde_json::Value;

use crate::model::{Finding, UpgradeMode, json};
use crate::systems::flink::codes::INVALID_SPEC;
use crate::systems::flink::observe::config::{CHECKPOINT_DIRECTORY, HaKind, SAVEPOINT_DIRECTORY};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::version::FlinkVersion;

const RESERVED: [&str; 3] = [
    "kubernetes.namespace",
    "kubernetes.cluster-id",
    "high-availability.cluster-id",
];

/// Why the operator would reject `raw`, which is the context's wanted spec as JSON. Only what is
/// certain is listed.
pub fn rejections(context: &ResourceContext, raw: &Value) -> Vec<Finding> {
    let mut reasons = Vec::new();
    transitions(context, &mut reasons);
    reasons
        .into_iter()
        .map(refusal)
        .chain(rejections_of_new(context, raw))
        .collect()
}

/// The same for a resource that is created anew, which has no earlier spec to conflict with.
pub fn rejections_of_new(context: &ResourceContext, raw: &Value) -> Vec<Finding> {
    let mut reasons = Vec::new();
    state_settings(context, &mut reasons);
    if context.job.resource_type != ResourceType::SessionJob {
        cluster_settings(context, raw, &mut reasons);
        pod_settings(context, raw, &mut reasons);
    }
    reasons.into_iter().map(refusal).collect()
}

fn refusal(reason: String) -> Finding {
    Finding::hard_blocker(
        INVALID_SPEC,
        format!("the operator would reject the spec: {reason}"),
    )
}

/// The rules on what may change from the recorded spec.
fn transitions(context: &ResourceContext, reasons: &mut Vec<String>) {
    let (job, wanted) = (context.job, context.wanted);
    let Some(recorded) = job.recorded_spec() else {
        return;
    };
    let new_flink = recorded.flink_version() != wanted.flink_version();
    let rules = [
        (
            new_flink
                && recorded.is_suspended()
                && recorded.upgrade_mode() == UpgradeMode::LastState
                && wanted.is_stateful(),
            "flinkVersion cannot change while the job is stopped in last-state mode",
        ),
        (
            recorded.job.is_some() != wanted.job.is_some(),
            "an application cannot become a session cluster, nor the reverse",
        ),
        (
            recorded.is_standalone() != wanted.is_standalone(),
            "the mode cannot change between native and standalone",
        ),
        (
            recorded.deployment_name != wanted.deployment_name,
            "deploymentName cannot change",
        ),
        (
            wanted.redeploy_nonce().is_some()
                && wanted.redeploy_nonce() != recorded.redeploy_nonce()
                && wanted.initial_path().is_none(),
            "a new savepointRedeployNonce needs initialSavepointPath",
        ),
        (
            job.release() >= 8
                && wanted
                    .flink_version()
                    .is_some_and(|version| version < FlinkVersion(1, 15)),
            "this operator runs no Flink older than 1.15",
        ),
    ];
    reasons.extend(
        rules
            .into_iter()
            .filter(|(broken, _)| *broken)
            .map(|(_, reason)| reason.to_owned()),
    );
}

/// The rules on what each upgrade mode and kind of savepoint needs.
fn state_settings(context: &ResourceContext, reasons: &mut Vec<String>) {
    let (job, wanted, config) = (context.job, context.wanted, &context.config);
    let mode = wanted.upgrade_mode();
    if wanted.is_stateful() && config.lacks(&CHECKPOINT_DIRECTORY) {
        reasons.push(format!(
            "upgradeMode {mode} needs a checkpoint directory (state.checkpoints.dir)"
        ));
    }
    let set = |option: &str| {
        wanted
            .settings
            .contains_key(&format!("kubernetes.operator.{option}"))
    };
    let old = job.reconciled.is_some() && !job.is_modern();
    let turns_last_state =
        old && mode == UpgradeMode::LastState && job.live.spec.upgrade_mode() != mode;
    let needs_savepoints = [
        (mode == UpgradeMode::Savepoint, "upgradeMode savepoint"),
        (wanted.savepoint_nonce().is_some(), "savepointTriggerNonce"),
        (set("periodic.savepoint.interval"), "a periodic savepoint"),
        (
            set("job.upgrade.last-state.max.allowed.checkpoint.age"),
            "a maximum checkpoint age",
        ),
        (
            turns_last_state && context.deployed_config().ha() == HaKind::Off,
            "switching a job without HA to last-state",
        ),
    ];
    if let Some((_, what)) = needs_savepoints.into_iter().find(|(needs, _)| *needs)
        && config.lacks(&SAVEPOINT_DIRECTORY)
    {
        reasons.push(format!(
            "{what} needs a savepoint directory (state.savepoints.dir)"
        ));
    }
    if old && mode == UpgradeMode::LastState {
        if job.resource_type == ResourceType::SessionJob {
            reasons.push("before operator 1.10 a session job cannot be last-state".to_owned());
        } else if config.ha() == HaKind::Off {
            reasons.push("before operator 1.10, last-state needs HA".to_owned());
        }
    }
}

/// The rules that apply only to a FlinkDeployment.
fn cluster_settings(context: &ResourceContext, raw: &Value, reasons: &mut Vec<String>) {
    let (wanted, config) = (context.wanted, &context.config);
    let option_is = |option: &str, value: &str| {
        wanted.setting_is(&format!("kubernetes.operator.{option}"), value)
    };
    reasons.extend(
        RESERVED
            .iter()
            .filter(|key| wanted.settings.contains_key(**key))
            .map(|key| format!("{key} is the operator's to set")),
    );
    let needs_ha = [
        (
            option_is("deployment.rollback.enabled", "true"),
            "automatic rollback",
        ),
        (
            number(raw, &["jobManager", "replicas"]) > Some(1),
            "a standby JobManager",
        ),
    ];
    reasons.extend(
        needs_ha
            .into_iter()
            .filter(|(wants, _)| *wants && config.ha() == HaKind::Off)
            .map(|(_, what)| format!("{what} needs HA")),
    );
    if option_is("cluster.health-check.enabled", "true")
        && option_is("jm-deployment-recovery.enabled", "false")
    {
        reasons.push("the cluster health check needs JobManager recovery".to_owned());
    }
}

/// The rules on a FlinkDeployment's service account, memory and replicas.
fn pod_settings(context: &ResourceContext, raw: &Value, reasons: &mut Vec<String>) {
    let wanted = context.wanted;
    // Releases differ in what they require. A field that the deployed spec does without cannot be
    // required by this one.
    let deployed = context.job.deployed().map(|deployed| &deployed.parsed.raw);
    let was_set =
        |path: &[&str]| deployed.is_none_or(|deployed| json::get(deployed, path).is_some());
    if wanted.service_account.is_none() && was_set(&["serviceAccount"]) {
        reasons.push("serviceAccount is missing".to_owned());
    }
    for (component, settings) in [
        ("jobManager", "jobmanager.memory."),
        ("taskManager", "taskmanager.memory."),
    ] {
        let path = [component, "resource", "memory"];
        let set_elsewhere = wanted.settings.keys().any(|key| key.starts_with(settings))
            || json::get(raw, &[component, "resources"]).is_some();
        match json::get(raw, &path).and_then(Value::as_str) {
            Some(memory) if !is_memory_size(memory) => reasons.push(format!(
                "{component} memory {memory:?} is not a size such as 2048m or 2Gi"
            )),
            None if !set_elsewhere && deployed.is_some() && was_set(&path) => {
                reasons.push(format!("{component} memory is missing"))
            }
            _ => {}
        }
        if number(raw, &[component, "replicas"]).is_some_and(|replicas| replicas < 1) {
            reasons.push(format!("{component} replicas must be at least 1"));
        }
    }
    if number(raw, &["job", "parallelism"]).is_some_and(|parallelism| parallelism < 1)
        && number(raw, &["taskManager", "replicas"]).is_none()
    {
        reasons.push("parallelism must be at least 1".to_owned());
    }
}

fn number(spec: &Value, path: &[&str]) -> Option<i64> {
    json::get(spec, path)?.as_i64()
}

/// Whether `text` is a size in Flink's units or in Kubernetes'.
fn is_memory_size(text: &str) -> bool {
    let unit = text
        .trim()
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let known = [
        "",
        "b",
        "bytes",
        "kibibytes",
        "mebibytes",
        "gibibytes",
        "tebibytes",
    ];
    let lower = unit.trim().to_ascii_lowercase();
    let scaled = lower
        .strip_prefix(['k', 'm', 'g', 't'])
        .is_some_and(|rest| ["", "b", "i"].contains(&rest));
    unit.len() < text.trim().len() && (scaled || known.contains(&lower.as_str()))
}
