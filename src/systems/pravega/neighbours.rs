//! The BookKeeper and ZooKeeper clusters that a cluster depends on. Its spec has only their
//! addresses, and its operator neither checks them nor waits for them.

use serde_json::Value;

use super::cluster::{Cluster, ConditionType, Reported};
use super::codes;
use super::product::{BOOKKEEPER_CLUSTERS, Product};
use crate::model::{Facts, Finding, Object, Resource, Selection, Severity, Suggestion, Target};

const ZOOKEEPER_CLUSTERS: Resource = Resource::new(
    "zookeeper.pravega.io",
    "v1beta1",
    "zookeeperclusters",
    "ZookeeperCluster",
);

/// One finding for each cluster that this one uses: a warning where it is seen to be unwell.
pub fn health(cluster: &Cluster, facts: &Facts) -> Vec<Finding> {
    let mut used = Vec::new();
    if cluster.product == Product::Pravega {
        used.push(("BookKeeper", "bookkeeperUri", BOOKKEEPER_CLUSTERS));
    }
    used.push(("ZooKeeper", "zookeeperUri", ZOOKEEPER_CLUSTERS));
    let mut findings = Vec::new();
    for (name, field, resource) in used {
        let Some(address) = cluster.spec().get(field).and_then(Value::as_str) else {
            continue;
        };
        let unknown = |why: String| {
            Finding::info(
                codes::NEIGHBOUR,
                format!("{name} at {address}: health unknown, {why}"),
            )
        };
        findings.push(match find(cluster, resource, address, facts) {
            Ok(Some(neighbour)) => judge(name, neighbour),
            Ok(None) => unknown(format!("no {} has that address", resource.kind)),
            Err(reason) => unknown(format!("{} could not be read: {reason}", resource.plural)),
        });
    }
    findings
}

/// The findings of [`health`] for the clusters that are seen to be unwell.
pub fn warnings(cluster: &Cluster, facts: &Facts) -> Vec<Finding> {
    let mut findings = health(cluster, facts);
    findings.retain(|finding| finding.severity < Severity::Info);
    findings
}

/// The cluster behind the first host of `address`, which is `[pod.]service[.namespace[.svc…]]`.
fn find<'f>(
    cluster: &Cluster,
    kind: Resource,
    address: &str,
    facts: &'f Facts,
) -> Result<Option<&'f Object>, String> {
    let labels: Vec<&str> = address
        .split([',', ':'])
        .next()
        .unwrap_or_default()
        .split('.')
        .collect();
    let before_svc = labels
        .iter()
        .zip(labels.iter().skip(1))
        .find(|(_, next)| **next == "svc");
    let is_name = |text: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let namespace = match labels.as_slice() {
        [_, second] if !second.ends_with("-headless") => Some(*second),
        _ => before_svc.map(|(namespace, _)| *namespace),
    };
    let namespace = namespace
        .filter(|namespace| is_name(namespace))
        .unwrap_or(cluster.live.namespace());
    let candidates = facts
        .list(&Selection::within(kind, namespace))
        .known()?
        .unwrap_or_default();
    let serves = |candidate: &&Object| {
        let own = candidate
            .spec()
            .get("headlessSvcNameSuffix")
            .and_then(Value::as_str);
        let mut suffixes = ["client", "headless", "bookie-headless"]
            .into_iter()
            .chain(own);
        suffixes.any(|suffix| labels.contains(&format!("{}-{suffix}", candidate.name()).as_str()))
    };
    Ok(candidates.iter().find(serves))
}

/// The operators of ZooKeeper, BookKeeper and Pravega all give their status the same shape.
fn judge(name: &str, neighbour: &Object) -> Finding {
    let target = Target::of(neighbour);
    let Ok(reported) = neighbour.view::<Reported>("/status") else {
        return Finding::info(
            codes::NEIGHBOUR,
            format!("{name} {target}: health unknown, its status cannot be read"),
        );
    };
    let pods = format!(
        "{} of {} pods ready",
        reported.ready_replicas, reported.replicas
    );
    let problem = if let Some(error) = reported.raised(ConditionType::Error) {
        format!("in error ({})", error.reason)
    } else if reported.is(ConditionType::Upgrading) {
        "upgrading".to_owned()
    } else if !reported.is(ConditionType::PodsReady) {
        "not ready".to_owned()
    } else {
        return Finding::info(
            codes::NEIGHBOUR,
            format!("{name} {target} is healthy: {pods}"),
        );
    };
    let look = if neighbour.resource == BOOKKEEPER_CLUSTERS {
        Suggestion::plugin("status", &target)
    } else {
        Suggestion::kubectl(
            neighbour.namespace(),
            ["describe".to_owned(), target.qualified()],
        )
    };
    Finding::warning(
        codes::NEIGHBOUR,
        format!("{name} {target} is {problem}: {pods}"),
    )
    .next(look)
}
