//! The names of HA ConfigMaps, and the keys in them.

use serde_json::Value;

use crate::model::{Fact, Facts, Object, Selection, resources};
use crate::systems::flink::checkpoints::paths::is_job_id;
use crate::systems::flink::formats::{FormatError, HaKey};

/// How the name of a job's ConfigMap ends: from Flink 1.15, and before that.
const JOB_SUFFIXES: [&str; 2] = ["-config-map", "-jobmanager-leader"];

/// The operator's selector. Flink sets this `type` in standalone mode too.
pub fn selection(namespace: &str, cluster: &str) -> Selection {
    Selection::within(resources::CONFIG_MAPS, namespace)
        .label("type", "flink-native-kubernetes")
        .keyed("app", cluster)
}

/// A cluster's HA ConfigMaps, without its configuration and pod template, which carry the same
/// labels.
pub fn config_maps<'f>(namespace: &str, cluster: &str, facts: &'f Facts) -> Fact<Vec<&'f Object>> {
    facts
        .list(&selection(namespace, cluster))
        .map(ha_config_maps)
}

/// Those of the listed ConfigMaps that hold HA metadata.
pub fn ha_config_maps(listed: &[Object]) -> Vec<&Object> {
    let is_ha = |map: &&Object| {
        let own_name = map
            .label("app")
            .is_some_and(|cluster| map.name().starts_with(cluster));
        let named = own_name
            && ["-config-map", "-leader"]
                .iter()
                .any(|suffix| map.name().ends_with(suffix));
        (named || has_type_label(map)) && map.label("component") != Some("autoscaler")
    };
    listed.iter().filter(is_ha).collect()
}

/// Whether the ConfigMap has the label that operators up to 1.10 select on.
pub fn has_type_label(map: &Object) -> bool {
    map.label("configmap-type") == Some("high-availability")
}

/// Whether the operator takes this for a job's ConfigMap. It does not look for a job ID in the
/// name.
pub fn is_named_for_a_job(map: &Object) -> bool {
    JOB_SUFFIXES
        .iter()
        .any(|suffix| map.name().ends_with(suffix))
        && !map.name().ends_with("-cluster-config-map")
}

/// The job ID in the name of a job's ConfigMap.
pub fn job_of<'o>(map: &'o Object, cluster: &str) -> Option<&'o str> {
    let rest = map.name().strip_prefix(cluster)?.strip_prefix('-')?;
    JOB_SUFFIXES
        .iter()
        .find_map(|suffix| rest.strip_suffix(suffix))
        .filter(|id| is_job_id(id))
}

/// An entry of an HA ConfigMap that points to a file.
pub struct Key<'o> {
    pub config_map: &'o str,
    pub name: &'o str,
    /// What follows the prefix: a checkpoint's number or a job's ID.
    pub subject: &'o str,
    pub value: Result<HaKey, FormatError>,
}

/// The keys whose names begin with `prefix`, decoded.
pub fn with_prefix<'o>(map: &'o Object, prefix: &'static str) -> impl Iterator<Item = Key<'o>> {
    let data = map
        .value()
        .get("data")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    data.filter_map(move |(name, value)| {
        let subject = name.strip_prefix(prefix)?;
        Some(Key {
            config_map: map.name(),
            name,
            subject,
            value: HaKey::decode(value.as_str().unwrap_or_default()),
        })
    })
}

/// The checkpoint keys with their ids, the newest first.
pub fn checkpoints(map: &Object) -> Vec<(u64, Key<'_>)> {
    let keys =
        with_prefix(map, "checkpointID-").filter_map(|key| Some((key.subject.parse().ok()?, key)));
    let mut keys: Vec<_> = keys.collect();
    keys.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
    keys
}

/// The job graph keys. Flink 2 calls a job graph an execution plan.
pub fn job_graphs(map: &Object) -> impl Iterator<Item = Key<'_>> {
    with_prefix(map, "jobGraph-").chain(with_prefix(map, "executionPlan-"))
}
