//! Whether a restart or an upgrade can begin safely.

use super::cluster::Cluster;
use super::resource::is_charted;
use super::spec::Spec;
use super::stores::Store;
use super::{codes, operator_upgrade, status};
use crate::model::{
    self, Check, CheckOptions, Facts, Finding, Object, Phase, Purpose, Severity, Verdict,
};
use crate::systems::evidence;

/// Whether the stores of a spec outlive its pods.
pub fn of_spec(spec: Spec) -> Check {
    let stores = Store::BOTH.iter();
    let findings: Vec<_> = stores.filter_map(|store| store.volatility(spec)).collect();
    let verdict = if findings.is_empty() {
        Verdict::Safe
    } else {
        Verdict::Unsafe
    };
    Check {
        verdict,
        findings,
        ..Check::default()
    }
}

pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let mut findings = of_spec(Spec(live.spec())).findings;
    match Cluster::read(live, facts) {
        Ok(cluster) => {
            findings.extend(readiness(&cluster, options, facts));
            if let Some(release) = options.operator_version
                && !is_charted(live)
            {
                findings.extend(operator_upgrade::findings(release, &cluster, facts));
            }
        }
        Err(unreadable) => findings.push(*unreadable),
    }
    findings.extend(evidence::storage_not_read(options));
    let cannot_tell = [
        model::codes::NEWER_THAN_RULES,
        model::codes::NOT_READABLE,
        model::codes::STATUS_EMPTY,
        model::codes::STATUS_UNREADABLE,
    ];
    let verdict = |finding: &Finding| {
        if cannot_tell.contains(&finding.code) {
            Verdict::Unknown
        } else {
            Verdict::Unsafe
        }
    };
    let verdict = findings
        .iter()
        .filter(|finding| finding.blocks() || finding.code == model::codes::NEWER_THAN_RULES)
        .map(verdict)
        .min()
        .unwrap_or(Verdict::Safe);
    Check {
        verdict,
        findings,
        ..Check::default()
    }
}

/// The status's findings, with a blocker for a cluster that is not at rest.
fn readiness(cluster: &Cluster, options: &CheckOptions, facts: &Facts) -> Vec<Finding> {
    let status = status::status(cluster, facts);
    let mut findings = status.findings;
    let is_prepared =
        cluster.is_paused() && cluster.note.is_some() && status.phase == Phase::Degraded;
    if is_prepared && options.operator_version.is_some() {
        // A prepared migration is the state in which a cluster should meet the new operator.
        return findings
            .into_iter()
            .map(|finding| finding.softened(Severity::Warning))
            .collect();
    }
    let has_cause = findings.iter().any(Finding::blocks);
    match status.phase {
        Phase::Ready | Phase::Suspended => {}
        // The status has a blocker of its own.
        _ if has_cause => {}
        Phase::Pending if cluster.report.is_empty() => {
            findings.retain(|finding| finding.code != model::codes::STATUS_EMPTY);
            findings.push(Finding::acceptable_blocker(
                model::codes::STATUS_EMPTY,
                "the operator has written no status",
            ));
        }
        Phase::Pending | Phase::Progressing => {
            let message = format!("a change is still being rolled out: {}", status.summary);
            findings.push(
                Finding::acceptable_blocker(model::codes::ROLLOUT_UNDER_WAY, message)
                    .next(cluster.suggest("wait")),
            );
        }
        _ => {
            findings.retain(|finding| finding.code != model::codes::NOT_READY);
            let message = if findings.iter().any(|it| it.code == codes::RECOVERY_FAILING) {
                status.summary
            } else {
                format!("not all pods are ready: {}", status.summary)
            };
            findings.push(
                Finding::acceptable_blocker(model::codes::NOT_READY, message)
                    .next(cluster.suggest("status")),
            );
        }
    }
    if options.covers(Purpose::Upgrade) {
        return findings;
    }
    // Lost pods come back without the operator, from workloads that are fit to run.
    let harmless = [
        codes::PAUSED,
        codes::MIGRATION_OPEN,
        model::codes::NOT_READY,
        model::codes::ROLLOUT_UNDER_WAY,
    ];
    let soften = |finding: Finding| {
        if harmless.contains(&finding.code) {
            finding.softened(Severity::Warning)
        } else {
            finding
        }
    };
    findings.into_iter().map(soften).collect()
}
