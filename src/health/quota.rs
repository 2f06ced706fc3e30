//! A ResourceQuota that leaves no room for one more pod. Where a program creates its own pods, no
//! event says that the quota stopped it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Facts, Finding, Object, Selection, Suggestion, codes, resources};

/// What one pod asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    pub cpus: f64,
    pub memory_bytes: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    hard: BTreeMap<String, String>,
    used: BTreeMap<String, String>,
}

/// The quota in `namespace` that `what`, a pod with this demand, does not fit in.
pub fn exceeded(namespace: &str, what: &str, demand: Demand, facts: &Facts) -> Option<Finding> {
    let quotas = facts
        .list(&Selection::within(resources::RESOURCE_QUOTAS, namespace))
        .present()?;
    // A quota with a scope may not apply to the pod, and there is no pod to tell by.
    let covers_all = |quota: &&Object| {
        quota.spec()["scopes"].is_null() && quota.spec()["scopeSelector"].is_null()
    };
    quotas.iter().filter(covers_all).find_map(|quota| {
        let usage: Usage = quota.view("/status").ok()?;
        let (name, hard, used) = usage.hard.iter().find_map(|(name, hard)| {
            let needed = match name
                .trim_start_matches("requests.")
                .trim_start_matches("limits.")
            {
                "cpu" => demand.cpus,
                "memory" => demand.memory_bytes,
                "pods" | "count/pods" => 1.0,
                _ => return None,
            };
            let used = usage.used.get(name)?;
            // Thousandths are not exact as floats.
            (quantity(used)? + needed > quantity(hard)? + 1e-6).then_some((name, hard, used))
        })?;
        let message = format!(
            "{what} does not fit in the quota {}: {used} of {hard} {name} are in use",
            quota.name()
        );
        let look = Suggestion::kubectl(namespace, ["describe", "resourcequota", quota.name()]);
        Some(Finding::warning(codes::POD_NOT_CREATED, message).next(look))
    })
}

/// A Kubernetes quantity, such as `500m` or `2Gi`.
pub fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let scale = match &text[number.len()..] {
        "" => 1.0,
        "m" => 1e-3,
        "k" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        "T" => 1e12,
        "Ki" => 1024_f64,
        "Mi" => 1024_f64.powi(2),
        "Gi" => 1024_f64.powi(3),
        "Ti" => 1024_f64.powi(4),
        _ => return None,
    };
    Some(number.parse::<f64>().ok()? * scale)
}
