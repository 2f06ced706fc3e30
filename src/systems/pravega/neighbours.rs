//! The BookKeeper and ZooKeeper clusters that one depends on. It knows them only as addresses, and its operator neither
//! checks nor waits for them.

use serde_json::Value;

use super::cluster::{Cluster, Flag, Reported};
use super::codes;
use super::product::{BOOKKEEPER_CLUSTERS, Product};
use crate::model::{Facts, Finding, Object, Resource, Selection, Suggestion, Target};

const ZOOKEEPER_CLUSTERS: Resource = Resource::new(
    "zookeeper.pravega.io",
    "v1beta1",
    "zookeeperclusters",
    "ZookeeperCluster",
);

/// A finding for each: a warning where it is seen to be unwell.
pub fn health(cluster: &Cluster, facts: &Facts) -> Vec<Finding> {
    let bookkeeper = (cluster.product == Product::Pravega).then_some((
        "BookKeeper",
        "bookkeeperUri",
        BOOKKEEPER_CLUSTERS,
    ));
    let used = bookkeeper
        .into_iter()
        .chain([("ZooKeeper", "zookeeperUri", ZOOKEEPER_CLUSTERS)]);
    let finding = |(name, field, resource): (&str, &str, Resource)| {
        let address = cluster.spec().get(field).and_then(Value::as_str)?;
        let unknown = |why: &str| {
            Finding::info(
                codes::NEIGHBOUR,
                format!("{name} at {address}: health unknown, {why}"),
            )
        };
        Some(match find(cluster, resource, address, facts) {
            Ok(Some(neighbour)) => judge(name, neighbour),
            Ok(None) => unknown(&format!("no {} has that address", resource.kind)),
            Err(reason) => unknown(&format!("{} could not be read: {reason}", resource.plural)),
        })
    };
    used.filter_map(finding).collect()
}

/// By the first host of `address`, which is `[pod.]service[.namespace[.svc…]]`.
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

/// All three operators report in one shape.
fn judge(name: &str, neighbour: &Object) -> Finding {
    let target = Target::of(neighbour);
    let Ok(reported) = neighbour.view::<Reported>("/status") else {
        return Finding::info(
            codes::NEIGHBOUR,
            format!("{name} {target}: health unknown, its status cannot be read"),
        );
    };
    let trouble = match reported.raised(Flag::Error) {
        Some(error) => Some(format!("in error ({})", error.reason)),
        None if reported.is(Flag::Upgrading) => Some("upgrading".to_owned()),
        None => (!reported.is(Flag::PodsReady)).then(|| "not ready".to_owned()),
    };
    let pods = format!(
        "{} of {} pods ready",
        reported.ready_replicas, reported.replicas
    );
    let Some(trouble) = trouble else {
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
        format!("{name} {target} is {trouble}: {pods}"),
    )
    .next(look)
}
