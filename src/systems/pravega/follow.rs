//! Following a write to its end. No status names a generation, so this goes by what the status and
//! the pods say.

use serde_json::Value;

use super::cluster::{Cluster, State};
use super::members::{Member, Members};
use super::notes::ChangeNotes;
use super::{codes, edits, phase, spec, status, workloads};
use crate::model::{
    Facts, Finding, Next, Outcome, Phase, Progress, RolloutResult, Status, Step, codes as general,
    json,
};

/// What to do next about the write of the spec `written`.
pub fn follow(cluster: &Cluster, written: &Value, notes: &ChangeNotes, facts: &Facts) -> Next {
    if is_overwritten(cluster, written, notes) {
        return Next::Done(RolloutResult::superseded());
    }
    let status = status::status(cluster, facts);
    let members = Members::read(cluster, facts);
    if status.phase.has_failed() {
        return Next::Done(RolloutResult::new(Outcome::Failed, status.findings));
    }
    if cluster.state == State::Idle {
        return confirm_by_pods(cluster, notes, &members, status, facts);
    }
    if notes.replaces_pods
        && let Some(member) = workloads::left_behind(cluster, &members, facts)
    {
        let description = format!("delete pod/{}", member.name());
        return Next::Step(Step::delete(description, member.pod.object));
    }
    let until = phase::move_deadline(cluster, &members).map(|(_, deadline)| deadline);
    Next::Wait(Progress {
        until,
        ..status.into()
    })
}

/// The operator rewrites the spec too, adding defaults and dropping empty values, so only what we
/// set is compared.
fn is_overwritten(cluster: &Cluster, ours: &Value, notes: &ChangeNotes) -> bool {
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
    (!is_defaulted && program(ours) != program(cluster.spec())) || notes.fields.iter().any(is_lost)
}

/// The operator fills in the maps of a list, so such a list cannot be compared with what we wrote.
fn takes_defaults(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().any(Value::is_object))
}

/// Checks the pods once the operator is done. The operator can be done too early, since it takes a
/// controller Deployment's stale status for a finished rollout.
fn confirm_by_pods(
    cluster: &Cluster,
    notes: &ChangeNotes,
    members: &Members,
    mut status: Status,
    facts: &Facts,
) -> Next {
    let is_among = |uids: &[String], member: &Member| uids.iter().any(|uid| uid == member.uid());
    let is_new = |member: &Member| {
        !is_among(&notes.earlier_pods, member) && member.version == Some(cluster.wanted)
    };
    let failed = members
        .all
        .iter()
        .find(|member| is_new(member) && member.has_failed(facts));
    if let Some(member) = failed {
        let message = format!(
            "pod {} is failing, but the operator counts {} as rolled out and offers no rollback; \
             fix the cause, and the pod recovers",
            member.name(),
            cluster.wanted
        );
        status
            .findings
            .insert(0, Finding::hard_blocker(codes::UNNOTICED_FAILURE, message));
        return Next::Done(RolloutResult::new(Outcome::Failed, status.findings));
    }
    let waiting = members
        .all
        .iter()
        .filter(|member| is_among(&notes.restarting, member))
        .count();
    if waiting > 0 {
        let total = notes.restarting.len();
        status.summary = format!(
            "restarting pods: {}/{total} replaced",
            total.saturating_sub(waiting)
        );
        let message = format!(
            "{waiting} pods still run the earlier settings; operators before Pravega's 0.5.4 and \
             BookKeeper's 0.1.9 may leave them until the next upgrade"
        );
        status
            .findings
            .push(Finding::info(general::NOT_PICKED_UP, message));
        return Next::Wait(status.into());
    }
    if status.phase != Phase::Ready {
        // The unready pods that held a cancelled upgrade back are not this write's to mend.
        let only_cancels = notes.cancels && notes.fields.is_empty();
        if only_cancels {
            return Next::Done(RolloutResult::new(Outcome::Submitted, status.findings));
        }
        return Next::Wait(status.into());
    }
    if notes.unseen.is_empty() {
        return Next::Done(RolloutResult::new(Outcome::Succeeded, status.findings));
    }
    let message = format!(
        "the cluster is ready, but nothing shows the effect of {}",
        notes.unseen.join(", ")
    );
    let unconfirmed = Finding::warning(codes::UNCONFIRMED, message);
    Next::Done(RolloutResult::new(Outcome::Submitted, [unconfirmed]))
}
