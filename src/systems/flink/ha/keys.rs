//! The names of HA ConfigMaps, and the keys in them.

use serde_json::Value;

use super::holder::{Holder, Key};
use crate::model::{Fact, Facts, Object, Selection, resources};
use crate::systems::flink::checkpoints::paths::is_job_id;
use crate::systems::flink::formats::HaKey;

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
fn has_type_label(map: &Object) -> bool {
    map.label("configmap-type") == Some("high-availability")
}

/// Whether the operator takes this for a job's ConfigMap. It does not look for a job ID in the
/// name.
fn is_named_for_a_job(map: &Object) -> bool {
    JOB_SUFFIXES
        .iter()
        .any(|suffix| map.name().ends_with(suffix))
        && !map.name().ends_with("-cluster-config-map")
}

/// The job ID in the name of a job's ConfigMap.
fn job_of<'o>(map: &'o Object, cluster: &str) -> Option<&'o str> {
    let rest = map.name().strip_prefix(cluster)?.strip_prefix('-')?;
    JOB_SUFFIXES
        .iter()
        .find_map(|suffix| rest.strip_suffix(suffix))
        .filter(|id| is_job_id(id))
}

/// The keys whose names begin with `prefix`, decoded.
fn with_prefix<'o>(map: &'o Object, prefix: &'static str) -> impl Iterator<Item = Key> + 'o {
    let data = map.value().get("data").and_then(Value::as_object);
    data.into_iter().flatten().filter_map(move |(name, value)| {
        Some(Key {
            subject: name.strip_prefix(prefix)?.to_owned(),
            name: name.clone(),
            value: HaKey::decode(value.as_str().unwrap_or_default()),
        })
    })
}

/// What one of the HA ConfigMaps of `cluster` holds.
pub fn holder(map: &Object, cluster: &str) -> Holder {
    Holder {
        name: map.name().to_owned(),
        job_id: job_of(map, cluster).map(str::to_owned),
        counts_for_operator: is_named_for_a_job(map),
        lacks_type_label: !has_type_label(map),
        is_deleting: map.is_deleting(),
        has_old_name: map.name().ends_with("-leader"),
        checkpoints: Holder::numbered(with_prefix(map, "checkpointID-")),
        // Flink 2 calls a job graph an execution plan.
        job_graphs: with_prefix(map, "jobGraph-")
            .chain(with_prefix(map, "executionPlan-"))
            .collect(),
    }
}
