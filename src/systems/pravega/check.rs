//! Whether pods can be lost, or an upgrade begun, safely. The data is outside the pods, so there is no restore point.

use super::cluster::{Cluster, State};
use super::members::Members;
use super::{failure, neighbours, status, upgrade};
use crate::model::{Check, CheckOptions, Facts, Finding, Phase, Purpose, Severity, Verdict, codes};
use crate::systems::evidence;

pub fn check(cluster: &Cluster, options: &CheckOptions, facts: &Facts) -> Check {
    if cluster.live.is_deleting() {
        let findings = vec![evidence::being_deleted(cluster.live)];
        return Check {
            verdict: Verdict::Unsafe,
            findings,
            ..Check::default()
        };
    }
    let members = Members::read(cluster, facts);
    let (verdict, mut findings) = if options.covers(Purpose::Upgrade) {
        for_upgrade(cluster, &members, facts)
    } else {
        for_restart(cluster, facts)
    };
    let volatile = upgrade::volatile_data(cluster);
    let verdict = if volatile.is_some() {
        Verdict::Unsafe
    } else {
        verdict
    };
    findings.extend(volatile);
    let unchecked = options.operator_version.map(|release| {
        let name = cluster.product.name();
        let message =
            format!("nothing was checked for release {release}: there are no rules for upgrading {name}'s operator");
        Finding::warning(codes::UNSUPPORTED, message)
    });
    let verdict = if unchecked.is_some() {
        verdict.min(Verdict::Unknown)
    } else {
        verdict
    };
    findings.extend(
        unchecked
            .into_iter()
            .chain(evidence::storage_not_read(options)),
    );
    for finding in crate::health::pods::warnings(members.objects())
        .into_iter()
        .chain(members.unreadable.clone())
    {
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings.extend(
        neighbours::health(cluster, facts)
            .into_iter()
            .filter(|one| one.severity < Severity::Info),
    );
    Check {
        verdict,
        findings,
        ..Check::default()
    }
}

/// Never milder than the verdict for a restart.
fn for_upgrade(cluster: &Cluster, members: &Members, facts: &Facts) -> (Verdict, Vec<Finding>) {
    let mut findings = upgrade::readiness(cluster, members);
    findings.extend(upgrade::busy(cluster));
    if cluster.state == State::UpgradeRequested {
        let message = format!(
            "an upgrade to {} has been asked for, and has not begun",
            cluster.wanted
        );
        findings.push(
            Finding::blocker(codes::ROLLOUT_UNDER_WAY, message).next(cluster.command("status")),
        );
    }
    if cluster.state == State::New || findings.is_empty() {
        for_restart(cluster, facts)
    } else {
        (Verdict::Unsafe, findings)
    }
}

/// Lost pods come back from the workloads' templates, so the question is whether those are known to work.
fn for_restart(cluster: &Cluster, facts: &Facts) -> (Verdict, Vec<Finding>) {
    if let Some(cause) = failure::cause(cluster) {
        return (Verdict::Unsafe, vec![cause]);
    }
    let status = status::status(cluster, facts);
    match (cluster.state, status.phase) {
        (_, Phase::Ready) => (Verdict::Safe, status.findings),
        (State::New, _) => (Verdict::Unknown, status.findings),
        _ => {
            let code = if cluster.state == State::Idle {
                codes::NOT_READY
            } else {
                codes::ROLLOUT_UNDER_WAY
            };
            let message = format!(
                "{}; lost pods would come back from a template that is not proven",
                status.summary
            );
            (
                Verdict::Unknown,
                vec![Finding::warning(code, message).next(cluster.command("status"))],
            )
        }
    }
}
