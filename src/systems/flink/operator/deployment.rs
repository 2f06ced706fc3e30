//! What the operator's validation lets through, and its deployment then fails on. By that time the
//! old job has been stopped.

use std::collections::BTreeSet;

use super::memory;
use crate::model::Finding;
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::{Config, HaKind};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::spec::{Process, Spec};
use crate::systems::flink::resource::version::FlinkVersion;

/// Settings that the operator adds to every deployment, and that older keys are the start of.
const ADDED: [&str; 3] = [
    "kubernetes.container.image.ref",
    "kubernetes.jobmanager.cpu.amount",
    "kubernetes.taskmanager.cpu.amount",
];

/// The blockers for a wanted spec that could not be deployed.
pub fn failures(context: &ResourceContext) -> Vec<Finding> {
    let job = context.job;
    if job.resource_type == ResourceType::SessionJob || context.wanted.is_suspended() {
        return Vec::new();
    }
    let mut findings = of(context.wanted, &context.config);
    if !findings.is_empty()
        && let Some(stable) = &job.stable
    {
        // A fault that a spec has run with is a fault of our model.
        let stable = &stable.parsed.spec;
        let harmless = of(stable, &Config::as_deployed(job, stable, context.facts));
        findings.retain(|finding| !harmless.contains(finding));
    }
    findings
}

fn of(spec: &Spec, config: &Config) -> Vec<Finding> {
    let mut findings = Vec::new();
    for process in Process::BOTH {
        if let Some(fault) = memory::fault(process, spec, config) {
            let message = format!("Flink would not start: {fault}");
            findings.push(Finding::acceptable_blocker(
                codes::MEMORY_DOES_NOT_FIT,
                message,
            ));
        }
    }
    if spec.flink_version() >= Some(FlinkVersion(2, 0)) {
        for (key, longer) in overlapping_keys(spec, config) {
            let message = format!(
                "Flink 2 takes no key that is the start of another, as {key} is of {longer}; give \
                 the first its present name"
            );
            findings.push(Finding::hard_blocker(codes::OVERLAPPING_KEYS, message));
        }
    }
    findings
}

/// Each key of the merged configuration that another one continues after a dot, with that one.
fn overlapping_keys<'s>(spec: &'s Spec, config: &'s Config) -> Vec<(&'s str, &'s str)> {
    let defaults = config.operator_defaults().into_iter().flatten();
    let mut keys: BTreeSet<&str> = spec
        .settings
        .iter()
        .chain(defaults)
        .map(|(key, _)| key.as_str())
        .collect();
    // The operator keeps its own options to itself.
    keys.retain(|key| {
        !key.starts_with("kubernetes.operator.") && !key.starts_with("job.autoscaler.")
    });
    keys.extend(ADDED);
    if config.ha() != HaKind::Off {
        keys.insert("high-availability.cluster-id");
    }
    let mut pairs = Vec::new();
    for longer in &keys {
        let starts = longer.match_indices('.').map(|(dot, _)| &longer[..dot]);
        pairs.extend(
            starts
                .filter(|start| keys.contains(start))
                .map(|start| (start, *longer)),
        );
    }
    pairs.sort_unstable();
    pairs.dedup_by_key(|(start, _)| *start);
    pairs
}
