//! Whether pods can be lost, or an upgrade begun, safely. The data is outside the pods, so there is
//! no restore point.

use super::cluster::{Cluster, State};
use super::members::Members;
use super::{blockers, failure, neighbours, status};
use crate::health::pods;
use crate::model::{Check, CheckOptions, Facts, Finding, Phase, Purpose, Verdict, codes};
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
    let (mut verdict, mut findings) = if options.covers(Purpose::Upgrade) {
        for_upgrade(cluster, &members, facts)
    } else {
        for_restart(cluster, facts)
    };
    if let Some(volatile) = blockers::volatile_data(cluster) {
        verdict = Verdict::Unsafe;
        findings.push(volatile);
    }
    if let Some(release) = options.operator_version {
        let name = cluster.product.name();
        let message = format!(
            "nothing was checked for release {release}: there are no rules for upgrading {name}'s \
             operator"
        );
        verdict = verdict.min(Verdict::Unknown);
        findings.push(Finding::warning(codes::UNSUPPORTED, message));
    }
    findings.extend(evidence::storage_not_read(options));
    let about_pods = pods::warnings(members.objects());
    for finding in about_pods.into_iter().chain(members.unreadable.clone()) {
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    findings.extend(neighbours::warnings(cluster, facts));
    Check {
        verdict,
        findings,
        ..Check::default()
    }
}

/// An upgrade restarts pods too, so its verdict is never milder than that for a restart.
fn for_upgrade(cluster: &Cluster, members: &Members, facts: &Facts) -> (Verdict, Vec<Finding>) {
    let mut findings = blockers::readiness(cluster, members);
    findings.extend(blockers::busy(cluster));
    if cluster.state == State::UpgradeRequested {
        let message = format!(
            "an upgrade to {} has been asked for, and has not begun",
            cluster.wanted
        );
        findings.push(
            Finding::acceptable_blocker(codes::ROLLOUT_UNDER_WAY, message)
                .next(cluster.command("status")),
        );
    }
    if cluster.state == State::New || findings.is_empty() {
        for_restart(cluster, facts)
    } else {
        (Verdict::Unsafe, findings)
    }
}

/// Lost pods come back from the workloads' templates, so the question is whether those are known to
/// work.
fn for_restart(cluster: &Cluster, facts: &Facts) -> (Verdict, Vec<Finding>) {
    if let Some(cause) = failure::cause(cluster) {
        return (Verdict::Unsafe, vec![cause]);
    }
    let status = status::status(cluster, facts);
    if status.phase == Phase::Ready {
        return (Verdict::Safe, status.findings);
    }
    let code = match cluster.state {
        State::New => return (Verdict::Unknown, status.findings),
        State::Idle => codes::NOT_READY,
        _ => codes::ROLLOUT_UNDER_WAY,
    };
    let message = format!(
        "{}; a pod that is lost now comes back with a version or settings that have not been \
         seen to work",
        status.summary
    );
    let unproven = Finding::warning(code, message).next(cluster.command("status"));
    (Verdict::Unknown, vec![unproven])
}
