//! The phase of a cluster by the operator's state and the pods' versions, before the pods' health is
//! judged.

use super::cluster::{Cluster, ConditionType, State};
use super::members::{Member, Members};
use super::product::Part;
use super::workloads::{Workload, left_behind, unapplied_option, workloads};
use super::{codes, failure, spec};
use crate::model::{Component, Facts, Finding, Phase, Severity, codes as general, time};
use crate::systems::diagnosis::Diagnosis;
use crate::systems::evidence;
use jiff::Timestamp;
use std::time::Duration;

/// How long past its own deadline the operator may stay silent: several of its passes, and some
/// clock skew.
const GRACE: Duration = Duration::from_secs(180);

/// The diagnosis that follows from the operator's state.
pub fn diagnose(
    cluster: &Cluster,
    members: &Members,
    components: &[Component],
    facts: &Facts,
) -> Diagnosis {
    if cluster.live.is_deleting() {
        return Diagnosis::new(
            Phase::Deleting,
            "being deleted",
            [evidence::being_deleted(cluster.live)],
        );
    }
    let wanted = cluster.wanted;
    let stopped = |phase, summary: String, more: Vec<Finding>| {
        Diagnosis::new(
            phase,
            summary,
            failure::cause(cluster).into_iter().chain(more),
        )
    };
    let at = position(cluster, members, components);
    match cluster.state {
        State::New => {
            let message = "the operator has not reported a version yet; is it running?";
            Diagnosis::new(
                Phase::Pending,
                "waiting for the operator",
                [Finding::warning(general::STATUS_EMPTY, message)],
            )
        }
        State::Idle => idle(cluster, members, facts),
        State::UpgradeRequested => upgrade_requested(cluster, members),
        State::Upgrading if cluster.current() == wanted => Diagnosis::new(
            Phase::Progressing,
            format!("finishing the upgrade to {wanted}"),
            [],
        ),
        State::Upgrading => under_way(
            cluster,
            members,
            Phase::Progressing,
            format!("upgrading to {wanted}{at}"),
            facts,
        ),
        State::RollingBack => under_way(
            cluster,
            members,
            Phase::RollingBack,
            format!("rolling back to {wanted}{at}"),
            facts,
        ),
        State::RollbackRequested => {
            let waiting = Finding::info(
                general::NOT_PICKED_UP,
                "the operator has not begun the rollback",
            );
            Diagnosis::new(
                Phase::RollingBack,
                format!("rollback to {wanted} requested"),
                [waiting],
            )
        }
        State::UpgradeFailed => {
            let harmless = failure::harmless_cause(cluster, members);
            stopped(
                Phase::UpgradeFailed,
                format!("upgrade to {wanted} failed{at}"),
                harmless.into_iter().collect(),
            )
        }
        State::RollbackFailed => {
            let ways_out = failure::ways_out_of_failed_rollback(cluster, members);
            stopped(
                Phase::RollbackFailed,
                format!("rollback to {wanted} failed{at}"),
                ways_out,
            )
        }
        State::UpgradeWedged => stopped(
            Phase::Stuck,
            "version changed in mid-upgrade".to_owned(),
            Vec::new(),
        ),
        State::RollbackWedged => stopped(
            Phase::Stuck,
            "version changed in mid-rollback".to_owned(),
            Vec::new(),
        ),
        State::OtherError => stopped(
            Phase::Stuck,
            "the operator reports an error".to_owned(),
            Vec::new(),
        ),
    }
}

/// `: segmentstore 1/3 updated`, or nothing between parts.
fn position(cluster: &Cluster, members: &Members, components: &[Component]) -> String {
    let of = |part: Part| components.iter().find(|one| one.name == part.name());
    let order = match cluster.state {
        State::Upgrading => cluster.parts().to_vec(),
        State::RollingBack => cluster.rollback_order(),
        _ => Vec::new(),
    };
    // The pods are asked before the status. The operator reports that it has reached the
    // controllers in a single write, which it does not repeat if that is lost.
    let has_pods_to_go = |part: &Part| {
        members
            .of(*part)
            .any(|one| one.version != Some(cluster.wanted) || !one.pod.is_ready())
    };
    let is_short =
        |part: &Part| of(*part).is_some_and(|one| one.ready.is_some() && one.updated < one.total);
    let unfinished = order
        .into_iter()
        .find(|part| has_pods_to_go(part) || is_short(part));
    match unfinished.or(cluster.active_part()).and_then(of) {
        Some(Component {
            name,
            updated: Some(updated),
            total: Some(total),
            ..
        }) => {
            format!(": {name} {updated}/{total} updated")
        }
        Some(Component { name, .. }) => format!(": {name}"),
        None => String::new(),
    }
}

/// Which pods are not ready, by the pods themselves where they can be read and the operator's word
/// otherwise.
pub fn unready(cluster: &Cluster, members: &Members) -> Option<String> {
    let reported = &cluster.reported;
    let replicas = |part: &Part| {
        cluster
            .product
            .replicas(*part, cluster.spec())
            .map(u64::from)
    };
    let in_spec: Option<u64> = cluster.parts().iter().map(replicas).sum();
    let total = in_spec.unwrap_or(reported.replicas.into());
    let (ready, names): (u64, Vec<&str>) = if members.are_known() {
        if members.are_ready(cluster) {
            return None;
        }
        let (ready, unready): (Vec<_>, Vec<_>) =
            members.all.iter().partition(|member| member.pod.is_ready());
        (
            ready.len() as u64,
            unready.into_iter().map(Member::name).collect(),
        )
    } else {
        let ready = u64::from(reported.ready_replicas);
        if reported.is(ConditionType::PodsReady) && ready == total {
            return None;
        }
        let names = reported.members.unready.iter().map(String::as_str);
        (ready, names.collect())
    };
    let names = if names.is_empty() {
        String::new()
    } else {
        format!(" (not ready: {})", names.join(", "))
    };
    Some(format!("{ready}/{total} pods ready{names}"))
}

fn upgrade_requested(cluster: &Cluster, members: &Members) -> Diagnosis {
    let wanted = cluster.wanted;
    let is_held = !cluster.reported.is(ConditionType::PodsReady)
        && !cluster.reported.is(ConditionType::Error);
    if is_held && let Some(pods) = unready(cluster, members) {
        let message = format!(
            "{pods}; the operator waits without limit, and starts the upgrade by itself once they \
             are; asking for {} again cancels it",
            cluster.current()
        );
        let held = Finding::warning(general::NOT_READY, message)
            .next(cluster.upgrade_to(cluster.current()));
        let summary = format!("upgrade to {wanted} waits for unready pods");
        return Diagnosis::new(Phase::Pending, summary, [held]);
    }
    let waiting = Finding::info(
        general::NOT_PICKED_UP,
        "the operator has not begun the upgrade",
    );
    Diagnosis::new(
        Phase::Pending,
        format!("upgrade to {wanted} requested"),
        [waiting],
    )
}

/// Whether the operator is moving the segment stores to the StatefulSet of Pravega 0.7.
pub fn is_moving(cluster: &Cluster) -> bool {
    cluster.state == State::Upgrading
        && cluster.active_part() != Some(Part::Controller)
        && spec::moves_segment_stores(
            cluster.product,
            cluster.spec(),
            cluster.current(),
            cluster.wanted,
        )
}

/// The segment store that the move to 0.7 waits for, and when its time is up. The operator has no
/// deadline for the move, so we apply the one of a normal upgrade.
pub fn move_deadline<'m>(cluster: &Cluster, members: &'m Members) -> Option<(&'m str, Timestamp)> {
    if !is_moving(cluster) {
        return None;
    }
    let waiting = members
        .of(Part::SegmentStore)
        .find(|member| member.version == Some(cluster.wanted) && !member.pod.is_ready())?;
    let span = cluster
        .product
        .deadline(Part::SegmentStore, cluster.spec())
        .span();
    Some((
        waiting.name(),
        time::after(waiting.pod.object.meta.creation_timestamp?, span),
    ))
}

/// An upgrade or a rollback that is under way has `phase`, unless it has come to a halt.
fn under_way(
    cluster: &Cluster,
    members: &Members,
    phase: Phase,
    summary: String,
    facts: &Facts,
) -> Diagnosis {
    if let Some((pod, deadline)) = move_deadline(cluster, members)
        && deadline <= facts.now
    {
        let message = format!(
            "pod {pod} has not become ready, and in the move to 0.7 the operator waits for ever \
             and takes no rollback; the upgrade carries on once the pod can start"
        );
        return Diagnosis::new(
            Phase::Stuck,
            summary,
            [Finding::hard_blocker(codes::MOVE_STALLED, message)],
        );
    }
    let left_behind = left_behind(cluster, members, facts).map(|member| {
        let message = format!(
            "pod {} runs {} from an earlier pod template; the operator waits for it to be \
             replaced, but does not replace it",
            member.name(),
            cluster.wanted
        );
        Finding::warning(codes::PODS_LEFT_BEHIND, message).next(failure::delete_pod(member))
    });
    let silence = silence(cluster, facts);
    let phase = if silence.is_some() {
        Phase::Stuck
    } else {
        phase
    };
    Diagnosis::new(phase, summary, left_behind.into_iter().chain(silence))
}

/// The finding for an operator that has let its own deadline pass without giving up.
fn silence(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    let part = cluster.active_part()?;
    // A controller rollout counts as one step however long it takes, and the move has no deadline.
    if part == Part::Controller || is_moving(cluster) {
        return None;
    }
    let deadline = cluster.product.deadline(part, cluster.spec());
    let since = cluster.progress()?.updated()?;
    if !facts.has_passed(time::after(since, deadline.span().saturating_add(GRACE))) {
        return None;
    }
    let message = format!(
        "no progress since {since}, though the operator gives up after {deadline}; is it running?"
    );
    Some(Finding::warning(codes::OPERATOR_SILENT, message))
}

/// The operator has nothing to do for `spec.version`, so only workloads and pods can show whether
/// the spec runs.
fn idle(cluster: &Cluster, members: &Members, facts: &Facts) -> Diagnosis {
    let (workloads, mut unreadable) = workloads(cluster, facts);
    let unapplied = unapplied(cluster, &workloads, facts).unwrap_or_else(|finding| {
        unreadable.push(finding);
        None
    });
    let wanted = cluster.wanted;
    let is_rolling = workloads
        .iter()
        .any(|workload| !workload.is_rolled_out() || workload.outdated(members).next().is_some());
    let has_failing_pod = members
        .all
        .iter()
        .any(|member| !member.pod.is_ready() && member.pod.failure().is_some());
    let stray = members
        .not_on(wanted)
        .find(|member| member.part != Part::Controller);
    let mut diagnosis = if let Some(pods) = unready(cluster, members) {
        // `PodsReady` gets its first timestamp when it first changes.
        let has_never_run = !cluster.reported.is(ConditionType::PodsReady)
            && cluster
                .reported
                .condition(ConditionType::PodsReady)
                .is_none_or(|ready| ready.changed().is_none());
        // A first start often waits for its volumes, so `health` judges its pods' failures.
        let (phase, what) = if has_never_run {
            (Phase::Progressing, "starting")
        } else if is_rolling && !has_failing_pod {
            (Phase::Progressing, "replacing pods")
        } else {
            (Phase::Degraded, "not ready")
        };
        let severity = if phase == Phase::Degraded {
            Severity::Warning
        } else {
            Severity::Info
        };
        Diagnosis::new(
            phase,
            format!("{what}: {pods}"),
            [Finding::warning(general::NOT_READY, pods).softened(severity)],
        )
    } else if let Some(what) = unapplied {
        let waiting = Finding::info(
            general::NOT_PICKED_UP,
            format!("the operator has not applied {what}"),
        );
        Diagnosis::new(
            Phase::Pending,
            "waiting for the operator to apply the spec",
            [waiting],
        )
    } else if let Some(stray) = stray {
        let message = format!(
            "pod {} does not run {wanted}, and the operator is not replacing it",
            stray.name()
        );
        let finding =
            Finding::warning(codes::PODS_LEFT_BEHIND, message).next(failure::delete_pod(stray));
        Diagnosis::new(
            Phase::Degraded,
            format!("not every pod runs {wanted}"),
            [finding],
        )
    } else if is_rolling || members.not_on(wanted).next().is_some() {
        Diagnosis::new(Phase::Progressing, "replacing pods", [])
    } else if !cluster.reported.is(ConditionType::PodsReady) {
        // The operator starts no upgrade until it has seen the pods ready.
        Diagnosis::new(
            Phase::Progressing,
            "pods are ready; waiting for the operator to notice",
            [],
        )
    } else {
        Diagnosis::new(Phase::Ready, format!("running {wanted}"), [])
    };
    diagnosis.findings.append(&mut unreadable);
    diagnosis
}

/// Something in the spec that has not reached the workloads.
fn unapplied(
    cluster: &Cluster,
    workloads: &[Workload],
    facts: &Facts,
) -> Result<Option<String>, Finding> {
    // Operator 0.4 applies nothing but replica counts until the next upgrade.
    if cluster.product.is_old_shape(cluster.spec()) {
        return Ok(None);
    }
    let option = unapplied_option(cluster, facts);
    for Workload {
        template, object, ..
    } in workloads
    {
        let repository = cluster.product.repository(template.part, cluster.spec());
        let image = format!("{repository}:{}", cluster.wanted);
        if template.image != Some(&image) {
            return Ok(Some(format!("the image {image} to {}", object.name())));
        }
        if let Some(wanted) = cluster.product.resources(template.part, cluster.spec())
            && let Some(applied) = template.resources
            && spec::canonical(wanted) != spec::canonical(applied)
        {
            return Ok(Some(format!("the resources to {}", object.name())));
        }
    }
    Ok(option?.map(|name| format!("the option {name}")))
}
