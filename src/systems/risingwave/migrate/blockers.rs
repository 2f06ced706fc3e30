//! What speaks against stopping the old meta, or against putting it back.

use super::metas::is_running;
use super::migration::CREATION_TIMEOUT;
use crate::health::Pod;
use crate::model::{self, Facts, Finding};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::codes;
use crate::systems::risingwave::operator::{Operator, STATEFUL_META};
use crate::systems::risingwave::schema::{self, Direction};
use crate::systems::risingwave::spec::Role;
use crate::systems::risingwave::stores::Store;
use crate::systems::risingwave::workload::{Workload, group_of};

/// What speaks against stopping meta at all.
pub fn preconditions(cluster: &Cluster) -> Vec<Finding> {
    let mut findings = Vec::from_iter(Store::Meta.volatility(cluster.spec));
    if findings.is_empty() {
        let message = "take a backup of the meta store first; the migration does not write to it";
        findings.push(Finding::info(codes::META_BACKUP, message));
    }
    // Compute nodes may exit while meta is away.
    findings.extend(Store::State.volatility(cluster.spec));
    if !cluster
        .groups
        .iter()
        .any(|group| group.id.role == Role::Meta && group.replicas > 0)
    {
        let message = "the spec asks for no meta, so the operator would start none; a CRD from \
                       v0.5.0 on hides the old spec's groups";
        findings.push(Finding::hard_blocker(codes::NO_META, message));
    }
    let mut others = cluster
        .groups
        .iter()
        .filter(|group| group.id.role != Role::Meta);
    if !cluster.report.has_picked_up(cluster.live) || cluster.report.is_upgrading() {
        let message =
            "a change of the spec has not been rolled out, and would be mixed into the migration";
        findings.push(
            Finding::acceptable_blocker(model::codes::ROLLOUT_UNDER_WAY, message)
                .next(cluster.suggest("status")),
        );
    } else if let Some(group) = others.find(|group| !cluster.is_rolled_out(group)) {
        let message = format!(
            "{} is not ready, and the old meta is deleted only once all pods are",
            group.id
        );
        // Beside a new meta this is only a warning, since having two metas may well be the cause.
        let finding = if cluster.new_metas().is_empty() {
            Finding::acceptable_blocker
        } else {
            Finding::warning
        };
        findings.push(finding(model::codes::NOT_READY, message).next(cluster.suggest("status")));
    }
    let is_ours = |uid: &str| {
        cluster
            .workloads
            .iter()
            .flat_map(|workload| &workload.pods)
            .any(|pod| pod.object.meta.uid == uid)
    };
    let pods = cluster.pods.iter().copied().flatten();
    let mut metas = pods.filter(|pod| group_of(pod).is_some_and(|group| group.role == Role::Meta));
    if let Some(pod) = metas.find(|pod| !is_ours(&pod.meta.uid) && Pod::of(pod).is_ready()) {
        let message = format!(
            "pod {} has meta's labels but is not this RisingWave's, and is left alone",
            pod.name()
        );
        findings.push(Finding::warning(codes::TWO_METAS, message));
    }
    findings
}

/// Why the running operator might not start a new meta.
pub fn unfit_operator(operator: Operator, cluster: &Cluster) -> Option<Finding> {
    // Only a new operator makes a StatefulSet. One that is scaled to 0 may be from before a
    // downgrade.
    let has_started_a_meta = is_running(&cluster.new_metas());
    match operator {
        Operator::Old(release) => {
            let message = format!(
                "operator v{release} makes no meta StatefulSet, so stopping meta would be an \
                 outage for nothing: prepare every RisingWave, upgrade the operator to \
                 v{STATEFUL_META}, and then run this again"
            );
            let finding = Finding::hard_blocker(codes::OPERATOR_TOO_OLD, message);
            let prepare = cluster.suggest("migrate meta").args(["--prepare"]);
            Some(if cluster.note.is_some() {
                finding
            } else {
                finding.next(prepare)
            })
        }
        Operator::New {
            release,
            ready: false,
        } => Some(Finding::acceptable_blocker(
            codes::OPERATOR_DOWN,
            format!("operator v{release} has no ready pod"),
        )),
        Operator::New { release, .. } if release > STATEFUL_META && !has_started_a_meta => {
            let image = cluster.spec.version().unwrap_or("the image");
            let message = format!(
                "operator v{release} gives meta other arguments than v0.2.4, which {image} may \
                 not know"
            );
            Some(Finding::acceptable_blocker(
                codes::OPERATOR_TOO_NEW,
                message,
            ))
        }
        Operator::Unknown(why) if !has_started_a_meta => {
            let message = format!(
                "cannot tell which operator runs ({why}); unless it is v{STATEFUL_META} or later, \
                 meta is down for {}s and then put back",
                CREATION_TIMEOUT.as_secs()
            );
            Some(Finding::acceptable_blocker(
                codes::OPERATOR_UNKNOWN,
                message,
            ))
        }
        _ => None,
    }
}

/// The blocker for a new meta that could not take over. One that crashes may only be waiting for
/// the old meta's lease, but any other failure will outlast the old meta.
pub fn unstartable(new: &[&Workload]) -> Option<Finding> {
    for pod in new.iter().flat_map(|set| set.staying_pods()) {
        if let Some(failure) = pod.failure()
            && failure.restarts == 0
            && failure.exit.is_none()
        {
            let message = format!(
                "the new meta's pod {} is in {}, and could not take over",
                pod.object.name(),
                failure.reason
            );
            return Some(Finding::acceptable_blocker(
                model::codes::POD_FAILING,
                message,
            ));
        }
    }
    None
}

/// The blocker for an old meta whose image may be too old for the meta store. Later operators
/// ignore the Deployment, so it keeps the image of its day.
pub fn outdated_old_meta(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    if Store::Meta.volatility(cluster.spec).is_some() {
        return None;
    }
    let new = cluster.new_metas();
    cluster.old_metas().iter().find_map(|old| {
        let image = old.image()?;
        let successor = new
            .iter()
            .find(|set| set.group == old.group)
            .or(new.first())?;
        if successor.image() == Some(image) {
            return None;
        }
        let group = cluster
            .groups
            .iter()
            .find(|group| group.id == successor.group)?;
        schema::going_back(group, image, Direction::Back, cluster, facts)
    })
}
