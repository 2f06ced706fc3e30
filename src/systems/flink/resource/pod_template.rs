//! Pod templates: how the operator merges them, and the parts that say where files end up.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

/// The container in which Flink itself runs.
pub const MAIN_CONTAINER: &str = "flink-main-container";

/// A pod or a pod template, as far as its volumes go.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodTemplate {
    pub spec: Option<PodSpec>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PodSpec {
    pub containers: Option<Vec<Container>>,
    pub volumes: Option<Vec<Volume>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: Option<String>,
    pub volume_mounts: Option<Vec<Mount>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mount {
    pub name: String,
    pub mount_path: String,
}

/// A volume, with the two kinds that do not outlive their pod.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    pub empty_dir: Option<IgnoredAny>,
    pub ephemeral: Option<IgnoredAny>,
}

/// The common template of a spec with the JobManager's own over it. The operator merges lists by
/// position, unless it is told to go `by_name`.
pub fn of_job_manager(spec: &Value, by_name: bool) -> Value {
    let mut merged = json!({});
    for template in [&spec["podTemplate"], &spec["jobManager"]["podTemplate"]] {
        merge(&mut merged, template, by_name);
    }
    merged
}

fn merge(base: &mut Value, over: &Value, by_name: bool) {
    let are_named = |items: &[Value]| items.iter().all(|item| item.get("name").is_some());
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(over)) => {
            for (key, member) in over {
                merge(base.entry(key).or_insert(Value::Null), member, by_name);
            }
        }
        (Value::Array(base), Value::Array(over)) => {
            let goes_by_name = by_name && are_named(base) && are_named(over);
            for (place, item) in over.iter().enumerate() {
                let counterpart = if goes_by_name {
                    base.iter_mut().find(|other| other["name"] == item["name"])
                } else {
                    base.get_mut(place)
                };
                match counterpart {
                    Some(counterpart) if item.is_object() => merge(counterpart, item, by_name),
                    Some(_) => {}
                    None => base.push(item.clone()),
                }
            }
        }
        (base, over) => *base = over.clone(),
    }
}
