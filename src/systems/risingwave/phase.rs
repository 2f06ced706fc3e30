//! The phase of a cluster by its workloads alone, before its pods' health and its streaming are
//! judged.

use super::cluster::Cluster;
use super::resource::is_charted;
use super::spec::Group;
use super::workload::Workload;
use super::{codes, failure};
use crate::model::{self, Component, Facts, Finding, Phase, Suggestion};
use crate::systems::diagnosis::Diagnosis;
use crate::systems::evidence;

pub fn diagnose(cluster: &Cluster, components: &[Component], facts: &Facts) -> Diagnosis {
    let (live, report) = (cluster.live, &cluster.report);
    if live.is_deleting() {
        return Diagnosis::new(
            Phase::Deleting,
            "being deleted",
            [evidence::being_deleted(live)],
        );
    }
    let held = cluster.held();
    if let Some(finding) = no_meta(cluster) {
        return Diagnosis::new(
            Phase::Stuck,
            "no meta is running",
            [finding].into_iter().chain(held),
        );
    }
    if let Some(held) = held {
        let (phase, summary) = if held.code == codes::TWO_METAS {
            (Phase::Stuck, "two metas are running")
        } else if !cluster.is_paused() {
            (Phase::Degraded, "the meta migration is not finished")
        } else if !report.has_picked_up(live) {
            (Phase::Stuck, "paused, with a change that is not applied")
        } else if cluster.note.is_some() {
            (Phase::Degraded, "paused for the meta migration")
        } else {
            (Phase::Degraded, "paused")
        };
        return Diagnosis::new(phase, summary, [held]);
    }
    if report.is_empty() {
        let finding = Finding::warning(
            model::codes::STATUS_EMPTY,
            "the operator has written no status",
        );
        return Diagnosis::new(Phase::Pending, "waiting for the operator", [finding]);
    }
    if !report.has_picked_up(live) {
        let message = format!(
            "the operator has not acted on the latest spec, generation {}",
            live.meta.generation
        );
        let finding = Finding::warning(model::codes::NOT_PICKED_UP, message);
        return Diagnosis::new(Phase::Pending, "waiting for the operator", [finding]);
    }
    if let Some(finding) = cluster
        .groups
        .iter()
        .find_map(|group| drift(group, cluster))
    {
        return Diagnosis::new(Phase::Stuck, "a workload was changed by hand", [finding]);
    }
    let lagging = lagging(cluster, components);
    if !report.is_settled(live) {
        return rollout(cluster, lagging, facts);
    }
    if let Some(lagging) = lagging {
        let finding = Finding::warning(
            model::codes::NOT_READY,
            format!("not all pods are ready: {lagging}"),
        );
        return Diagnosis::new(Phase::Degraded, lagging, [finding]);
    }
    let is_behind = |group: &&Group| group.image != cluster.spec.version();
    if is_charted(live)
        && let Some(group) = cluster.groups.iter().find(is_behind)
    {
        let message = format!(
            "{} runs {}, which is not meta's image, though the chart gives them the same",
            group.id,
            group.image.unwrap_or_default()
        );
        let finding = Finding::warning(codes::MIXED_IMAGES, message);
        return Diagnosis::new(
            Phase::Degraded,
            "only some workloads are upgraded",
            [finding],
        );
    }
    if cluster.groups.iter().all(|group| group.replicas == 0) {
        return Diagnosis::new(Phase::Suspended, "the spec asks for no pods", []);
    }
    Diagnosis::new(Phase::Ready, "all components are ready", [])
}

/// The diagnosis while the operator is at work on the live spec.
fn rollout(cluster: &Cluster, lagging: Option<String>, facts: &Facts) -> Diagnosis {
    let workloads = || {
        cluster
            .groups
            .iter()
            .filter_map(|group| cluster.workload(group))
    };
    let written = || workloads().filter(|workload| workload.is_written_for(cluster.live));
    let summary =
        lagging.unwrap_or_else(|| "waiting for the operator to confirm the rollout".to_owned());

    let mut failures = written().map(|workload| (workload, failure::of(workload, cluster, facts)));
    if let Some((workload, mut findings)) = failures.find(|(_, findings)| !findings.is_empty()) {
        if !cluster.report.is_upgrading() {
            return Diagnosis::new(
                Phase::Stuck,
                format!("{} does not start", workload.group),
                findings,
            );
        }
        let message = format!("the change does not come up: {summary}");
        findings.push(
            Finding::warning(model::codes::NOT_READY, message).next(cluster.suggest("rollback")),
        );
        return Diagnosis::new(
            Phase::UpgradeFailed,
            format!("{} does not start", workload.group),
            findings,
        );
    }
    let mut blocked = written().filter_map(|workload| Some((workload, workload.blocking_pod()?)));
    if let Some((workload, pod)) = blocked.find(|(_, pod)| pod.failure().is_some()) {
        let pod = pod.object;
        let message = format!(
            "{workload} will not replace the outdated pod {} while it is not ready",
            pod.name()
        );
        let delete = Suggestion::kubectl(pod.namespace(), ["delete", "pod", pod.name()]);
        return Diagnosis::new(
            Phase::Stuck,
            summary,
            [Finding::hard_blocker(codes::ROLLOUT_BLOCKED, message).next(delete)],
        );
    }
    let is_written = |group: &Group| {
        cluster
            .workload(group)
            .is_some_and(|workload| workload.is_written_for(cluster.live))
    };
    let unwritten = cluster
        .groups
        .iter()
        .find(|group| !is_written(group))
        .map(|group| {
            let name = group.id.workload_name(cluster.live.name());
            let message = format!(
                "the operator has not written the spec to {name}; if this lasts, see the \
                 operator's log"
            );
            Finding::warning(codes::NOT_APPLIED, message)
        });
    match failure::stalled(cluster, facts) {
        Some(stalled) => Diagnosis::new(
            Phase::Stuck,
            summary,
            [stalled].into_iter().chain(unwritten),
        ),
        None => Diagnosis::new(Phase::Progressing, summary, unwritten),
    }
}

/// The blocker for a cluster in which no workload is asked to run a meta, unless the operator is
/// about to change that.
fn no_meta(cluster: &Cluster) -> Option<Finding> {
    let wanted = || cluster.meta_groups().filter(|group| group.replicas > 0);
    let is_wanted = wanted().next().is_some();
    let has_meta = cluster
        .workloads
        .iter()
        .any(|workload| workload.group.role.runs_meta() && workload.replicas() > 0);
    let is_suspended = cluster.groups.iter().all(|group| group.replicas == 0);
    let operator_will_act = is_wanted
        && !cluster.is_paused()
        && !cluster.report.is_settled(cluster.live)
        && cluster.note.is_none();
    if has_meta || is_suspended || operator_will_act {
        return None;
    }
    let finding =
        |cause: &str| Finding::hard_blocker(codes::NO_META, format!("no meta is running: {cause}"));
    if cluster.note.is_some() {
        let cause =
            "the migration stopped the old one; finish it, or put the old one back with --abort";
        return Some(finding(cause).next(cluster.suggest("migrate meta")));
    }
    let stopped = wanted().find_map(|group| Some((group, cluster.workload(group)?)));
    Some(match stopped {
        Some((group, workload)) => {
            finding(&format!("{workload} is scaled to 0")).next(scale_up(workload, group))
        }
        None if is_wanted => finding("it has no workload, and the operator has not made one"),
        None => finding("the spec asks for none"),
    })
}

/// The blocker for a workload that was changed by hand. The operator compares labels and never
/// contents, so it takes such a workload for up to date.
fn drift(group: &Group, cluster: &Cluster) -> Option<Finding> {
    let workload = cluster
        .workload(group)
        .filter(|workload| workload.is_written_for(cluster.live))?;
    if workload.replicas() == 0 && group.replicas > 0 {
        let message = format!(
            "{workload} is scaled to 0, but the spec asks for {}",
            group.replicas
        );
        return Some(
            Finding::hard_blocker(codes::WORKLOAD_DRIFTED, message).next(scale_up(workload, group)),
        );
    }
    let (has, wanted) = workload
        .image()
        .zip(group.image)
        .filter(|(has, wanted)| has != wanted)?;
    let message = format!("{workload} has the image {has}, but the spec asks for {wanted}");
    let words = [
        "set",
        "image",
        &workload.to_string(),
        &format!("{}={wanted}", group.id.role.name()),
    ];
    Some(
        Finding::hard_blocker(codes::WORKLOAD_DRIFTED, message)
            .next(Suggestion::kubectl(cluster.live.namespace(), words)),
    )
}

fn scale_up(workload: &Workload, group: &Group) -> Suggestion {
    let words = [
        "scale",
        &workload.to_string(),
        &format!("--replicas={}", group.replicas),
    ];
    Suggestion::kubectl(workload.object.namespace(), words)
}

/// One for each group, in the order of `cluster.groups`.
pub fn components(cluster: &Cluster) -> Vec<Component> {
    let component = |group: &Group| {
        let (mut updated, mut ready, mut total) = (0, 0, group.replicas);
        if let Some(workload) = cluster.workload(group) {
            ready = workload.status.ready_replicas;
            let is_written =
                workload.is_written_for(cluster.live) && workload.image() == group.image;
            if is_written && workload.is_observed() {
                updated = workload.status.updated_replicas;
            }
            if is_written && workload.replicas() > 0 {
                total = workload.replicas();
            }
        }
        Component {
            name: group.id.to_string(),
            updated: Some(updated),
            ready: Some(ready),
            total: Some(total),
        }
    };
    cluster.groups.iter().map(component).collect()
}

/// The first group that is not rolled out, in words.
fn lagging(cluster: &Cluster, components: &[Component]) -> Option<String> {
    let mut behind = cluster
        .groups
        .iter()
        .zip(components)
        .filter(|(group, _)| !cluster.is_rolled_out(group));
    let (_, first) = behind.next()?;
    let name = &first.name;
    let [updated, ready, total] =
        [first.updated, first.ready, first.total].map(|count| count.unwrap_or(0));
    let others = match behind.count() {
        0 => String::new(),
        count => format!(" (and {count} more)"),
    };
    Some(format!(
        "{name} {updated}/{total} updated, {ready} ready{others}"
    ))
}
