//! The operator's validation rules. Where its webhook is not installed, the API server stores a bad
//! spec, and the operator rejects it only afterwards.

use serde_json::Value;
use url::{Host, Url};

use crate::health::quota;
use crate::model::image::Version;
use crate::model::{Finding, UpgradeMode, json};
use crate::systems::flink::codes::INVALID_SPEC;
use crate::systems::flink::observe::config::{CHECKPOINT_DIRECTORY, HaKind, SAVEPOINT_DIRECTORY};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::spec::Process;
use crate::systems::flink::resource::version::FlinkVersion;

/// The first operator that checks a session job's `jarURI`.
pub const CHECKS_JARS: Version = Version(1, 15, 0);

pub const RESTRICTS_HOSTS: &str = "kubernetes.operator.user.artifacts.disallow-restricted-hosts";

const RESERVED: [&str; 3] = [
    "kubernetes.namespace",
    "kubernetes.cluster-id",
    "high-availability.cluster-id",
];

/// Why the operator would reject `raw`, which is the context's wanted spec as JSON. Only what is
/// certain is a blocker.
pub fn rejections(context: &ResourceContext, raw: &Value) -> Vec<Finding> {
    let mut reasons = Vec::new();
    transitions(context, &mut reasons);
    reasons
        .into_iter()
        .map(refusal)
        .chain(rejections_of_new(context, raw))
        .chain(removed_directories(context))
        .collect()
}

/// The warnings for taking a directory out of the spec, where only defaults that were not found
/// could make up for it.
fn removed_directories(context: &ResourceContext) -> Vec<Finding> {
    let (live, config) = (&context.job.live.spec, &context.config);
    let mut findings = Vec::new();
    for keys in [CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY] {
        if let Some(key) = keys.iter().find(|key| live.settings.contains_key(**key))
            && context.wanted.is_stateful()
            && config.text(&keys).is_none()
            && config.operator_defaults().is_none()
        {
            let message = format!(
                "without {key} the operator may reject the spec, unless its defaults set that, and \
                 they were not found"
            );
            findings.push(Finding::warning(INVALID_SPEC, message));
        }
    }
    findings
}

/// The same for a resource that is created anew, which has no earlier spec to conflict with.
pub fn rejections_of_new(context: &ResourceContext, raw: &Value) -> Vec<Finding> {
    let mut reasons = Vec::new();
    state_settings(context, &mut reasons);
    if context.job.resource_type != ResourceType::SessionJob {
        cluster_settings(context, &mut reasons);
        pod_settings(context, raw, &mut reasons);
        named_values(raw, &mut reasons);
    } else if context.config.operator_version() >= Some(CHECKS_JARS) {
        reasons.extend(forbidden_jar(context));
    }
    autoscaler_settings(context, &mut reasons);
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
            job.resource_type != ResourceType::SessionJob
                && wanted.redeploy_nonce().is_some()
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
    if wanted.is_stateful() && config.surely_lacks(&CHECKPOINT_DIRECTORY) {
        reasons.push(format!(
            "upgradeMode {mode} needs a checkpoint directory (state.checkpoints.dir)"
        ));
    }
    let set = |option| wanted.job.is_some() && config.option_text(option).is_some();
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
        && config.surely_lacks(&SAVEPOINT_DIRECTORY)
    {
        reasons.push(format!(
            "{what} needs a savepoint directory (state.savepoints.dir)"
        ));
    }
    if let Some(job) = &wanted.job
        && job.parallelism < Some(1)
        && wanted.replicas(Process::TaskManager).is_none()
    {
        reasons.push("parallelism must be at least 1".to_owned());
    }
    if old && mode == UpgradeMode::LastState {
        if job.resource_type == ResourceType::SessionJob {
            reasons.push("before operator 1.10 a session job cannot be last-state".to_owned());
        } else if config.surely_lacks_ha() {
            reasons.push("before operator 1.10, last-state needs HA".to_owned());
        }
    }
}

/// The rules that apply only to a FlinkDeployment.
fn cluster_settings(context: &ResourceContext, reasons: &mut Vec<String>) {
    let (wanted, config) = (context.wanted, &context.config);
    reasons.extend(
        RESERVED
            .iter()
            .filter(|key| wanted.settings.contains_key(**key))
            .map(|key| format!("{key} is the operator's to set")),
    );
    let needs_ha = [
        (
            config.option("deployment.rollback.enabled", false),
            "automatic rollback",
        ),
        (
            wanted.replicas(Process::JobManager) > Some(1),
            "a standby JobManager",
        ),
    ];
    reasons.extend(
        needs_ha
            .into_iter()
            .filter(|(wants, _)| *wants && config.surely_lacks_ha())
            .map(|(_, what)| format!("{what} needs HA")),
    );
    let jar = wanted.job.as_ref().and_then(|job| job.jar_uri.as_deref());
    if wanted.is_standalone() && jar.is_some_and(|jar| !jar.contains(':')) {
        reasons.push("in standalone mode jarURI needs a scheme, such as local://".to_owned());
    }
    if config.option("cluster.health-check.enabled", false)
        && !config.option("jm-deployment-recovery.enabled", true)
    {
        reasons.push("the cluster health check needs JobManager recovery".to_owned());
    }
}

/// The rules on a FlinkDeployment's version, service account, memory and replicas.
fn pod_settings(context: &ResourceContext, raw: &Value, reasons: &mut Vec<String>) {
    let wanted = context.wanted;
    // Releases differ in what they require. A field that the deployed spec does without cannot be
    // required by this one.
    let deployed = context.job.deployed().map(|deployed| &deployed.parsed);
    for field in ["serviceAccount", "flinkVersion"] {
        let was_set = deployed.is_none_or(|deployed| json::get(&deployed.raw, &[field]).is_some());
        if was_set && json::get(raw, &[field]).is_none() {
            reasons.push(format!("{field} is missing"));
        }
    }
    for process in Process::BOTH {
        let component = process.field();
        let has_no_total = || {
            // A TaskManager's heap gives a total only together with its managed memory.
            let lacks = |name| context.config.surely_lacks(&[&process.memory_key(name)]);
            deployed.is_some_and(|deployed| deployed.spec.memory(process).is_some())
                && json::get(raw, &[component, "resources"]).is_none()
                && ["process.size", "flink.size", "heap.size"]
                    .into_iter()
                    .all(lacks)
                && (lacks("task.heap.size") || lacks("managed.size"))
        };
        let has_run_with =
            |memory| deployed.is_some_and(|deployed| deployed.spec.memory(process) == Some(memory));
        match wanted.memory(process) {
            Some(memory) if !is_memory_size(memory) && !has_run_with(memory) => reasons.push(
                format!("{component} memory {memory:?} is not a whole size such as 1536m or 2Gi"),
            ),
            None if has_no_total() => reasons.push(format!("{component} memory is missing")),
            _ => {}
        }
        if let Some(resources) = wanted.resources(process)
            && let Some(storage) = &resources.ephemeral_storage
            && quota::quantity(storage).is_none()
        {
            reasons.push(format!(
                "{component} ephemeralStorage {storage:?} is not a size such as 2Gi"
            ));
        }
        if wanted
            .replicas(process)
            .is_some_and(|replicas| replicas < 1)
        {
            reasons.push(format!("{component} replicas must be at least 1"));
        }
    }
}

/// The rules on fields that take only certain names.
fn named_values(raw: &Value, reasons: &mut Vec<String>) {
    const LOG_FILES: [&str; 2] = ["log4j-console.properties", "logback-console.xml"];
    const PULL_POLICIES: [&str; 4] = ["", "Always", "IfNotPresent", "Never"];
    let files = raw["logConfiguration"]
        .as_object()
        .into_iter()
        .flat_map(serde_json::Map::keys);
    for file in files.filter(|file| !LOG_FILES.contains(&file.as_str())) {
        reasons.push(format!(
            "logConfiguration takes {}, not {file:?}",
            LOG_FILES.join(" and ")
        ));
    }
    if let Some(policy) = raw["imagePullPolicy"].as_str()
        && !PULL_POLICIES.contains(&policy)
    {
        reasons.push(format!(
            "imagePullPolicy {policy:?} is not Always, IfNotPresent or Never"
        ));
    }
    if raw["ingress"].is_object() && raw["ingress"]["template"].is_null() {
        reasons.push("ingress.template is missing".to_owned());
    }
}

/// The ranges of the autoscaler's settings, which count only while it is on.
fn autoscaler_settings(context: &ResourceContext, reasons: &mut Vec<String>) {
    let config = &context.config;
    if !config
        .autoscaler("enabled")
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
    {
        return;
    }
    let target = config
        .autoscaler("utilization.target")
        .or(config.autoscaler("target.utilization"));
    let target = target.and_then(|text| text.parse().ok()).unwrap_or(0.7);
    for (name, range) in [
        ("scale-down.max-factor", 0.0..=f64::INFINITY),
        ("scale-up.max-factor", 0.0..=f64::INFINITY),
        ("utilization.target", 0.0..=1.0),
        ("target.utilization", 0.0..=1.0),
        ("target.utilization.boundary", 0.0..=f64::INFINITY),
        ("utilization.max", target..=1.0),
        ("utilization.min", 0.0..=target),
    ] {
        if let Some(text) = config.autoscaler(name)
            && !text.parse().is_ok_and(|value: f64| range.contains(&value))
        {
            let (least, most) = range.into_inner();
            let end = if most.is_finite() {
                format!("to {most}")
            } else {
                "up".to_owned()
            };
            reasons.push(format!(
                "job.autoscaler.{name} must be a number from {least} {end}"
            ));
        }
    }
}

/// Why an operator that checks a session job's `jarURI` would turn it down. `None` also where its
/// settings cannot be read.
pub fn forbidden_jar(context: &ResourceContext) -> Option<String> {
    const ALLOWED: &str = "kubernetes.operator.user.artifacts.allowed-schemes";
    let jar = context.wanted.job.as_ref()?.jar_uri.as_deref()?;
    let scheme = jar.split_once(':').map_or("", |(scheme, _)| scheme);
    // Only the operator's own settings count, and not those in the spec.
    let defaults = context.config.operator_defaults()?;
    let allowed = defaults.get(ALLOWED).map_or("https", String::as_str);
    let is_allowed = allowed
        .split(';')
        .any(|allowed| allowed.trim().eq_ignore_ascii_case(scheme));
    if !is_allowed {
        return Some(format!(
            "the scheme of jarURI, {scheme:?}, is not in the operator's {ALLOWED} ({allowed})"
        ));
    }
    let is_private = match restricted_host(context)? {
        Host::Ipv4(address) => {
            address.is_private() || address.is_loopback() || address.is_link_local()
        }
        Host::Ipv6(address) => address.is_loopback() || address.is_unicast_link_local(),
        Host::Domain(name) => name == "localhost",
    };
    is_private.then(|| format!("jarURI has a private address, and {RESTRICTS_HOSTS} is on"))
}

/// The host of a session job's jar, if the operator turns down one that has a private address.
pub fn restricted_host(context: &ResourceContext) -> Option<Host> {
    let setting = context
        .config
        .operator_defaults()
        .and_then(|defaults| defaults.get(RESTRICTS_HOSTS));
    let jar = Url::parse(context.wanted.job.as_ref()?.jar_uri.as_deref()?).ok()?;
    let is_off = setting.is_some_and(|value| value.eq_ignore_ascii_case("false"));
    if is_off || !matches!(jar.scheme(), "http" | "https") {
        return None;
    }
    Some(jar.host()?.to_owned())
}

/// Whether `text` is a size in Flink's units or in Kubernetes'. The operator takes no fraction.
fn is_memory_size(text: &str) -> bool {
    let unit = text.trim().trim_start_matches(|c: char| c.is_ascii_digit());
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
