//! Explaining the states that wait for a person: what went wrong, and the ways out.

use serde_json::{Value, json};

use super::cluster::{Cluster, Flag, State};
use super::codes;
use super::members::{Member, Members};
use crate::model::{Finding, Suggestion};

/// Why the operator has stopped, if it has.
pub fn cause(cluster: &Cluster) -> Option<Finding> {
    let (wanted, error) = (cluster.wanted, cluster.error());
    let last = cluster.reported.last_version().unwrap_or_default();
    let target = &cluster.reported.target_version;
    Some(match cluster.state {
        State::UpgradeFailed => {
            let message = format!(
                "the upgrade from {last} failed: {error}; the operator now takes only a rollback to {last}"
            );
            Finding::refusal(codes::UPGRADE_FAILED, message).next(cluster.command("rollback"))
        }
        State::RollbackFailed => Finding::refusal(
            codes::ROLLBACK_FAILED,
            format!(
                "the rollback to {last} failed: {error}; this error stays even if the pods heal, and meanwhile the \
                 operator's webhook rejects every edit of the spec"
            ),
        ),
        State::UpgradeWedged => {
            let message = format!(
                "spec.version was changed to {wanted} during the upgrade to {target}, which can neither finish nor time \
                 out until it is put back"
            );
            Finding::refusal(codes::CHANGED_MIDWAY, message).next(cluster.upgrade_to(target))
        }
        State::RollbackWedged => {
            let message = format!(
                "spec.version was changed to {wanted} during the rollback to {last}, which halts it"
            );
            Finding::refusal(codes::CHANGED_MIDWAY, message).next(cluster.command("rollback"))
        }
        State::OtherError => {
            let reason = cluster
                .reported
                .raised(Flag::Error)
                .map_or("", |error| &error.reason);
            Finding::refusal(
                codes::OPERATOR_ERROR,
                format!("the operator reports the error {reason:?}: {error}"),
            )
        }
        _ => return None,
    })
}

pub fn ran_out_of_time(cluster: &Cluster) -> bool {
    ["progress deadline exceeded", "ProgressDeadlineExceeded"]
        .iter()
        .any(|words| cluster.error().contains(words))
}

/// For a failed upgrade in which no pod is at fault: what happened instead.
pub fn harmless_cause(cluster: &Cluster, members: &Members) -> Option<Finding> {
    if ran_out_of_time(cluster) {
        let deadline = cluster
            .product
            .deadline(cluster.active_part()?, cluster.spec());
        let is_fine = if members.are_known() {
            members
                .all
                .iter()
                .all(|member| member.pod.trouble().is_none())
        } else {
            cluster.reported.is(Flag::PodsReady)
        };
        let pods = if members.are_known() && !members.are_ready(cluster) {
            "no pod is failing"
        } else {
            "every pod is ready"
        };
        let raise = deadline
            .setting
            .as_ref()
            .map(|setting| format!(" with a higher {setting}"))
            .unwrap_or_default();
        let message = format!(
            "slow, not broken: {pods}, but the operator gave up after {deadline}; it does not resume, so roll back, then \
             upgrade again{raise}"
        );
        return is_fine.then(|| Finding::warning(codes::SLOW_NOT_BROKEN, message));
    }
    race(cluster, "roll back, then upgrade again")
}

fn race(cluster: &Cluster, remedy: &str) -> Option<Finding> {
    let races = [
        "could not obtain outdated pod",
        "the object has been modified",
    ];
    // It lists the pods, and then deletes one that has gone in the meantime.
    let missed_a_pod =
        cluster.error().contains("pods \"") && cluster.error().ends_with("not found");
    (missed_a_pod || races.iter().any(|words| cluster.error().contains(words))).then(|| {
        let message = format!("the operator tripped over its own timing, not over a pod; {remedy}");
        Finding::warning(codes::OPERATOR_RACE, message)
    })
}

/// In the order in which to try them. The webhook does not see the status subresource.
pub fn ways_out_of_failed_rollback(cluster: &Cluster, members: &Members) -> Vec<Finding> {
    let is_left_broken =
        |member: &&Member| member.version == Some(cluster.wanted) && !member.pod.is_ready();
    let delete = members.all.iter().find(is_left_broken).map(|member| {
        let message = format!(
            "first fix the cause and delete pod {}: a rollback does not recreate it",
            member.name()
        );
        Finding::info(codes::WAY_OUT, message).next(delete_pod(member))
    });
    let status_patch = |message: &str, changes: &[(&str, &str)]| {
        let at = cluster.reported.pointer(Flag::Error)?;
        let test = json!({"op": "test", "path": format!("{at}/reason"), "value": "RollbackFailed"});
        let set = |(field, value): &(&str, &str)| json!({"op": "add", "path": format!("{at}/{field}"), "value": value});
        let patch = Value::Array([test].into_iter().chain(changes.iter().map(set)).collect());
        let resource = cluster.live.resource;
        let object = format!(
            "{}.{}.{}/{}",
            resource.plural,
            resource.version,
            resource.group,
            cluster.live.name()
        );
        let words = [
            "patch",
            &object,
            "--subresource=status",
            "--type=json",
            "-p",
            &patch.to_string(),
        ];
        Some(
            Finding::info(codes::WAY_OUT, message)
                .next(Suggestion::kubectl(cluster.live.namespace(), words)),
        )
    };
    let retry = status_patch(
        "have the operator run the rollback again",
        &[("reason", "UpgradeFailed")],
    );
    let clear = status_patch(
        &format!(
            "or, once every pod is ready on {}, clear the error; the operator verifies nothing",
            cluster.wanted
        ),
        &[("status", "False"), ("reason", ""), ("message", "")],
    );
    let forward = format!(
        "or, only where the webhook is off, upgrade to a higher version with --accept {}",
        codes::ROLLBACK_FAILED.name
    );
    [
        race(cluster, "running the rollback again may be enough"),
        delete,
        retry,
        clear,
        Some(Finding::info(codes::WAY_OUT, forward)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Without waiting: its successor has the same name, on which kubectl can hang.
pub fn delete_pod(member: &Member) -> Suggestion {
    Suggestion::kubectl(
        member.pod.object.namespace(),
        ["delete", "pod", member.name(), "--wait=false"],
    )
}
