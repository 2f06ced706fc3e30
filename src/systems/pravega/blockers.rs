//! What stands in the way of replacing a cluster's pods. `check` and the plans share these.

use super::cluster::{Cluster, State};
use super::members::Members;
use super::{codes, failure, phase, settings};
use crate::health::pods;
use crate::model::{Finding, codes as general};

/// Why no upgrade can begin in this state.
pub fn busy(cluster: &Cluster) -> Option<Finding> {
    let under_way = |what: &str| {
        let message = format!(
            "the {what} to {} is under way, and can be neither stopped nor changed",
            cluster.wanted
        );
        Finding::hard_blocker(general::ROLLOUT_UNDER_WAY, message).next(cluster.command("wait"))
    };
    match cluster.state {
        State::New => Some(Finding::acceptable_blocker(
            general::STATUS_EMPTY,
            "the operator has not reported a version yet",
        )),
        State::Upgrading => Some(under_way("upgrade")),
        State::RollbackRequested | State::RollingBack => Some(under_way("rollback")),
        // A new version is the operator's own way out of a failed rollback, so this blocker can be
        // accepted. The webhook still rejects the write, where it is on.
        State::RollbackFailed => failure::cause(cluster).map(|cause| {
            Finding::acceptable_blocker(cause.code, cause.message).next(cluster.command("status"))
        }),
        _ => failure::cause(cluster),
    }
}

/// The blocker for unready pods, followed by what is wrong with them.
pub fn readiness(cluster: &Cluster, members: &Members) -> Vec<Finding> {
    let would_wait = matches!(cluster.state, State::Idle | State::UpgradeRequested);
    let mut findings = Vec::new();
    if would_wait && let Some(unready) = phase::unready(cluster, members) {
        let message = format!(
            "{unready}; the operator would hold an upgrade back without limit, then start it \
             unattended"
        );
        let blocker = Finding::acceptable_blocker(general::NOT_READY, message);
        findings.push(blocker.next(cluster.command("status")));
        findings.extend(pods::warnings(members.objects()));
    }
    findings
}

/// The blocker for a Pravega that is set to lose its data with its pods.
pub fn volatile_data(cluster: &Cluster) -> Option<Finding> {
    let option = settings::volatile_store(cluster.spec())?;
    Some(Finding::acceptable_blocker(
        codes::IN_MEMORY,
        format!("with {option}, data does not outlive the segment stores' pods"),
    ))
}
