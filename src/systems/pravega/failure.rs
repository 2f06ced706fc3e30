//! Explaining the states that wait for a person: what went wrong, and the ways out.

use serde_json::{Value, json};

use super::cluster::{Cluster, ConditionType, State};
use super::codes;
use super::members::{Member, Members};
use crate::model::{Finding, Resource, Suggestion};
use crate::secrets::mask::quote;

/// Why the operator has stopped, if it has.
pub fn cause(cluster: &Cluster) -> Option<Finding> {
    let (wanted, error) = (cluster.wanted, quote(cluster.error()));
    let last = cluster.reported.last_version().unwrap_or_default();
    let target = &cluster.reported.target_version;
    Some(match cluster.state {
        State::UpgradeFailed => {
            let message = format!(
                "the upgrade from {last} failed: {error}; the operator now takes only a rollback \
                 to {last}"
            );
            Finding::hard_blocker(codes::UPGRADE_FAILED, message).next(cluster.command("rollback"))
        }
        State::RollbackFailed => Finding::hard_blocker(
            codes::ROLLBACK_FAILED,
            format!(
                "the rollback to {last} failed: {error}; this error stays even if the pods heal, \
                 and meanwhile the operator's webhook rejects every edit of the spec"
            ),
        ),
        State::UpgradeWedged => {
            let message = format!(
                "spec.version was changed to {wanted} during the upgrade to {target}, which can \
                 neither finish nor time out until it is put back"
            );
            Finding::hard_blocker(codes::CHANGED_MIDWAY, message).next(cluster.upgrade_to(target))
        }
        State::RollbackWedged => {
            let message = format!(
                "spec.version was changed to {wanted} during the rollback to {last}, which halts \
                 it"
            );
            Finding::hard_blocker(codes::CHANGED_MIDWAY, message).next(cluster.command("rollback"))
        }
        State::OtherError => {
            let reason = cluster
                .reported
                .raised(ConditionType::Error)
                .map_or("", |error| &error.reason);
            Finding::hard_blocker(
                codes::OPERATOR_ERROR,
                format!("the operator reports the error {reason:?}: {error}"),
            )
        }
        _ => return None,
    })
}

/// Whether the operator's error is a missed progress deadline.
pub fn ran_out_of_time(cluster: &Cluster) -> bool {
    ["progress deadline exceeded", "ProgressDeadlineExceeded"]
        .iter()
        .any(|words| cluster.error().contains(words))
}

/// For a failed upgrade in which no pod is at fault: what happened instead.
pub fn harmless_cause(cluster: &Cluster, members: &Members) -> Option<Finding> {
    if !ran_out_of_time(cluster) {
        return race(cluster, "roll back, then upgrade again");
    }
    let are_pods_fine = if members.are_known() {
        members
            .all
            .iter()
            .all(|member| member.pod.failure().is_none())
    } else {
        cluster.reported.is(ConditionType::PodsReady)
    };
    if !are_pods_fine {
        return None;
    }
    let pods = if members.are_known() && !members.are_ready(cluster) {
        "no pod is failing"
    } else {
        "every pod is ready"
    };
    let deadline = cluster
        .product
        .deadline(cluster.active_part()?, cluster.spec());
    let raise = match &deadline.setting {
        Some(setting) => format!(" with a higher {setting}"),
        None => String::new(),
    };
    let message = format!(
        "slow, not broken: {pods}, but the operator gave up after {deadline}; it does not resume, \
         so roll back, then upgrade again{raise}"
    );
    Some(Finding::warning(codes::SLOW_NOT_BROKEN, message))
}

/// The finding for an error that comes from a race inside the operator.
fn race(cluster: &Cluster, remedy: &str) -> Option<Finding> {
    let error = cluster.error();
    // The operator lists the pods, and may then delete one that has gone in the meantime.
    let missed_a_pod = error.contains("pods \"") && error.ends_with("not found");
    let is_race = missed_a_pod
        || error.contains("could not obtain outdated pod")
        || error.contains("the object has been modified");
    let message = format!("the operator tripped over its own timing, not over a pod; {remedy}");
    is_race.then(|| Finding::warning(codes::OPERATOR_RACE, message))
}

/// The ways out of a failed rollback, in the order in which to try them.
pub fn ways_out_of_failed_rollback(cluster: &Cluster, members: &Members) -> Vec<Finding> {
    let mut ways = Vec::from_iter(race(cluster, "running the rollback again may be enough"));
    let is_left_broken =
        |member: &&Member| member.version == Some(cluster.wanted) && !member.pod.is_ready();
    if let Some(member) = members.all.iter().find(is_left_broken) {
        let message = format!(
            "first fix the cause and delete pod {}: a rollback does not recreate it",
            member.name()
        );
        ways.push(Finding::info(codes::WAY_OUT, message).next(delete_pod(member)));
    }
    let retry = "have the operator run the rollback again";
    ways.extend(by_editing_error(
        cluster,
        retry,
        &[("reason", "UpgradeFailed")],
    ));
    let clear = format!(
        "or, once every pod is ready on {}, clear the error; the operator verifies nothing",
        cluster.wanted
    );
    let cleared = [("status", "False"), ("reason", ""), ("message", "")];
    ways.extend(by_editing_error(cluster, &clear, &cleared));
    let forward = format!(
        "or, only where the webhook is off, upgrade to a higher version with --accept {}",
        codes::ROLLBACK_FAILED.name
    );
    ways.push(Finding::info(codes::WAY_OUT, forward));
    ways
}

/// A way out that sets `fields` in the `Error` condition. The webhook cannot reject that, since it
/// does not see the status subresource.
fn by_editing_error(cluster: &Cluster, message: &str, fields: &[(&str, &str)]) -> Option<Finding> {
    let at = cluster.reported.pointer(ConditionType::Error)?;
    let mut patch =
        vec![json!({"op": "test", "path": format!("{at}/reason"), "value": "RollbackFailed"})];
    for (field, value) in fields {
        patch.push(json!({"op": "add", "path": format!("{at}/{field}"), "value": value}));
    }
    let Resource {
        plural,
        version,
        group,
        ..
    } = cluster.live.resource;
    let words = [
        "patch",
        &format!("{plural}.{version}.{group}/{}", cluster.live.name()),
        "--subresource=status",
        "--type=json",
        "-p",
        &Value::Array(patch).to_string(),
    ];
    let command = Suggestion::kubectl(cluster.live.namespace(), words);
    Some(Finding::info(codes::WAY_OUT, message).next(command))
}

/// The command that deletes a pod. It does not wait, because the pod's successor has the same name
/// and kubectl can hang on that.
pub fn delete_pod(member: &Member) -> Suggestion {
    Suggestion::kubectl(
        member.pod.object.namespace(),
        ["delete", "pod", member.name(), "--wait=false"],
    )
}
