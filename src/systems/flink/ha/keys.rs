//! The names of HA ConfigMaps, and the keys in them.

use serde_json::Value;

use super::super::formats::{FormatError, HaKey};
use super::super::paths::is_job_id;
use crate::model::Object;

/// Flink 1.15 and later; and before that.
const JOB_SUFFIXES: [&str; 2] = ["-config-map", "-jobmanager-leader"];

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

pub fn has_type_label(map: &Object) -> bool {
    map.label("configmap-type") == Some("high-availability")
}

/// The operator's test of a name. It does not look for a job ID in it.
pub fn is_named_for_a_job(map: &Object) -> bool {
    JOB_SUFFIXES
        .iter()
        .any(|suffix| map.name().ends_with(suffix))
        && !map.name().ends_with("-cluster-config-map")
}

pub fn job_of<'o>(map: &'o Object, cluster: &str) -> Option<&'o str> {
    let rest = map.name().strip_prefix(cluster)?.strip_prefix('-')?;
    JOB_SUFFIXES
        .iter()
        .find_map(|suffix| rest.strip_suffix(suffix))
        .filter(|id| is_job_id(id))
}

pub struct Key<'o> {
    pub config_map: &'o str,
    pub name: &'o str,
    /// What follows the prefix: a checkpoint's number or a job's ID.
    pub subject: &'o str,
    pub value: Result<HaKey, FormatError>,
}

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

/// The newest first.
pub fn checkpoints(map: &Object) -> Vec<(u64, Key<'_>)> {
    let keys =
        with_prefix(map, "checkpointID-").filter_map(|key| Some((key.subject.parse().ok()?, key)));
    let mut keys: Vec<_> = keys.collect();
    keys.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
    keys
}

/// Flink 2 calls a job graph an execution plan.
pub fn job_graphs(map: &Object) -> impl Iterator<Item = Key<'_>> {
    with_prefix(map, "jobGraph-").chain(with_prefix(map, "executionPlan-"))
}
