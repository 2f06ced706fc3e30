//! Following a write to its end. No status names a generation, so this goes by what the status and the pods say.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cluster::{Cluster, State};
use super::edits::{self, Edits};
use super::members::Members;
use super::{codes, rollback, spec, status};
use crate::model::{
    Ending, Facts, Finding, Next, Operation, Outcome, Phase, Progress, Status, Step,
    codes as general, json,
};

/// What a plan leaves for `follow`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Expected {
    /// The fields that were changed beside the version.
    pub fields: Vec<Vec<String>>,
    /// For a change that keeps the version: the UIDs of the pods from before it, whose health says nothing about it.
    pub earlier_pods: Vec<String>,
    /// Those of them that it restarts.
    pub restarting: Vec<String>,
    /// Changed fields whose effect cannot be seen.
    pub unseen: Vec<String>,
    /// It withdraws an upgrade that had not begun.
    pub cancels: bool,
    /// The plan said that we would delete the pods that a rollback leaves behind.
    pub replaces_pods: bool,
}

impl Expected {
    /// `in_place` has the pods for a change that keeps the version.
    pub fn of_edits(edits: &Edits, in_place: Option<&Members>, cancels: bool) -> Self {
        let mut expected = Self {
            fields: edits.fields.clone(),
            cancels,
            ..Self::default()
        };
        if let Some(members) = in_place {
            let restarts = edits.restarts();
            let restarting = members
                .all
                .iter()
                .filter(|member| restarts.contains(&member.part));
            expected.restarting = restarting.map(|member| member.uid().to_owned()).collect();
            expected.earlier_pods = members
                .all
                .iter()
                .map(|member| member.uid().to_owned())
                .collect();
            expected.unseen = edits.unseen();
            if !members.are_known() && !restarts.is_empty() {
                expected
                    .unseen
                    .push("the restart of pods that cannot be read".to_owned());
            }
        }
        expected
    }
}

pub fn follow(cluster: &Cluster, operation: &Operation, facts: &Facts) -> Next {
    let expected: Expected = operation.notes.read();
    if is_overwritten(cluster, &operation.spec, &expected) {
        return Next::Done(Ending::superseded());
    }
    let status = status::status(cluster, facts);
    let members = Members::read(cluster, facts);
    if status.phase.has_failed() {
        return Next::Done(Ending::new(Outcome::Failed, status.findings));
    }
    if cluster.state == State::Idle {
        return settle(cluster, &expected, &members, status, facts);
    }
    if let Some(member) =
        rollback::left_behind(cluster, &members, facts).filter(|_| expected.replaces_pods)
    {
        return Next::Step(Step::delete(
            format!("delete pod/{}", member.name()),
            member.pod.object,
        ));
    }
    let until = status::move_deadline(cluster, &members).map(|(_, deadline)| deadline);
    Next::Wait(Progress {
        until,
        ..status.into()
    })
}

/// The operator rewrites the spec too, adding defaults and dropping empty values, so only what we set is compared.
fn is_overwritten(cluster: &Cluster, ours: &Value, expected: &Expected) -> bool {
    let (live, written) = (spec::canonical(cluster.spec()), spec::canonical(ours));
    let is_lost = |path: &Vec<String>| {
        let path = edits::keys(path);
        match (json::get(&written, &path), json::get(&live, &path)) {
            (Some(ours), Some(theirs)) => ours != theirs && !takes_defaults(ours),
            (Some(ours), None) => *ours != false && *ours != 0 && *ours != "",
            (None, _) => false,
        }
    };
    let is_defaulted = spec::version(ours).is_none();
    let program = |spec| spec::program(cluster.product, spec);
    (!is_defaulted && program(ours) != program(cluster.spec()))
        || expected.fields.iter().any(is_lost)
}

fn takes_defaults(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().any(Value::is_object))
}

/// The operator is done. It may be so too early: it takes a controller Deployment's stale status for a finished rollout.
fn settle(
    cluster: &Cluster,
    expected: &Expected,
    members: &Members,
    mut status: Status,
    facts: &Facts,
) -> Next {
    let is_among = |uids: &[String], uid: &str| uids.iter().any(|earlier| earlier == uid);
    let mut new_pods = members
        .all
        .iter()
        .filter(|member| !is_among(&expected.earlier_pods, member.uid()));
    if let Some(member) =
        new_pods.find(|member| member.version == Some(cluster.wanted) && member.has_failed(facts))
    {
        let message = format!(
            "pod {} is failing, but the operator counts {} as rolled out and offers no rollback; fix the cause, and the \
             pod recovers",
            member.name(),
            cluster.wanted
        );
        status
            .findings
            .insert(0, Finding::refusal(codes::UNNOTICED_FAILURE, message));
        return Next::Done(Ending::new(Outcome::Failed, status.findings));
    }
    let waiting = members
        .all
        .iter()
        .filter(|member| is_among(&expected.restarting, member.uid()))
        .count();
    if waiting > 0 {
        let total = expected.restarting.len();
        status.summary = format!(
            "restarting pods: {}/{total} replaced",
            total.saturating_sub(waiting)
        );
        let message = format!(
            "{waiting} pods still run the earlier settings; operators before Pravega's 0.5.4 and BookKeeper's 0.1.9 may \
             leave them until the next upgrade"
        );
        status
            .findings
            .push(Finding::info(general::NOT_PICKED_UP, message));
        return Next::Wait(status.into());
    }
    match status.phase {
        Phase::Ready if expected.unseen.is_empty() => {
            Next::Done(Ending::new(Outcome::Succeeded, status.findings))
        }
        Phase::Ready => {
            let message = format!(
                "the cluster is ready, but nothing shows the effect of {}",
                expected.unseen.join(", ")
            );
            Next::Done(Ending::new(
                Outcome::Submitted,
                [Finding::warning(codes::UNCONFIRMED, message)],
            ))
        }
        // What held the upgrade back is still there, and is not this write's to mend.
        _ if expected.cancels && expected.fields.is_empty() => {
            Next::Done(Ending::new(Outcome::Submitted, status.findings))
        }
        _ => Next::Wait(status.into()),
    }
}
