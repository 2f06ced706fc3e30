//! Flink configuration as a flat map, whichever way it was written.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use crate::model::StoragePath;

/// Values by their dotted keys.
pub type Settings = BTreeMap<String, String>;

pub const PARALLELISM_OVERRIDES: &str = "pipeline.jobvertex-parallelism-overrides";

/// Flattens `flinkConfiguration` as the operator does: keys joined with dots, list items with
/// semicolons, and scalars as text.
pub fn flatten(configuration: &Value) -> Settings {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(";"),
            other => other.to_string(),
        }
    }
    fn walk(prefix: &str, value: &Value, settings: &mut Settings) {
        for (key, member) in value.as_object().into_iter().flatten() {
            match member {
                Value::Null => {}
                Value::Object(_) => walk(&format!("{prefix}{key}."), member, settings),
                _ => drop(settings.insert(format!("{prefix}{key}"), text(member))),
            }
        }
    }
    let mut settings = Settings::new();
    walk("", configuration, &mut settings);
    settings
}

/// Removes settings in whatever spelling they have, and the maps that this leaves empty.
pub fn remove(configuration: &mut Value, unwanted: &impl Fn(&str) -> bool) {
    fn walk(prefix: &str, value: &mut Value, unwanted: &impl Fn(&str) -> bool) {
        let Value::Object(map) = value else { return };
        map.retain(|key, member| {
            walk(&format!("{prefix}{key}."), member, unwanted);
            match member {
                Value::Object(inner) => !inner.is_empty(),
                _ => !unwanted(&format!("{prefix}{key}")),
            }
        });
    }
    walk("", configuration, unwanted);
}

/// The settings in a ConfigMap that holds Flink's configuration file, under either of its names.
pub fn of_config_map(data: &Value) -> Settings {
    let nested = data["config.yaml"]
        .as_str()
        .and_then(|text| serde_yaml::from_str(text).ok());
    let mut settings = nested.as_ref().map(flatten).unwrap_or_default();
    // The older file only looks like YAML: it is one `key: value` a line.
    let lines = data["flink-conf.yaml"].as_str().unwrap_or_default().lines();
    let pairs = lines.filter_map(|line| line.split('#').next()?.split_once(": "));
    settings.extend(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())));
    settings
}

/// A duration as Flink spells it: `60000`, `60s` or `1 min`.
pub fn duration(text: &str) -> Option<Duration> {
    let (number, unit) = number_and_unit(text)?;
    let millis: u64 = match unit.as_str() {
        "" | "ms" | "milli" | "millis" | "millisecond" | "milliseconds" => 1,
        "s" | "sec" | "secs" | "second" | "seconds" => 1_000,
        "m" | "min" | "minute" | "minutes" => 60_000,
        "h" | "hour" | "hours" => 3_600_000,
        "d" | "day" | "days" => 86_400_000,
        _ => return None,
    };
    Some(Duration::from_millis(number.saturating_mul(millis)))
}

/// A memory size in bytes. Flink's `2048m` is in mebibytes, and the operator takes Kubernetes'
/// `2Gi` too.
pub fn memory_size(text: &str) -> Option<f64> {
    let Some((number, unit)) = number_and_unit(text) else {
        return crate::health::quota::quantity(text);
    };
    let power = ["b", "k", "m", "g", "t"]
        .iter()
        .position(|prefix| unit.starts_with(prefix))
        .unwrap_or(0);
    Some(number as f64 * 1024_f64.powf(power as f64))
}

fn number_and_unit(text: &str) -> Option<(u64, String)> {
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    Some((
        number.trim().parse().ok()?,
        text[number.len()..].to_ascii_lowercase(),
    ))
}

/// Flink replaces the entropy `marker` in the paths of state files, and leaves it out of the path of
/// `_metadata`.
pub fn without_entropy(directory: &str, marker: Option<&str>) -> String {
    let Some(marker) = marker else {
        return directory.to_owned();
    };
    let plain = directory.replace(marker, "");
    StoragePath::parse(&plain).map_or(plain, |path| path.to_string())
}

/// The parallelism of single vertices, by their IDs. The setting reads `VERTEX:PARALLELISM,…`.
pub fn parallelism_overrides(settings: &Settings) -> BTreeMap<&str, i64> {
    const AROUND: [char; 5] = [' ', '{', '}', '\'', '"'];
    let list = settings
        .get(PARALLELISM_OVERRIDES)
        .map_or("", String::as_str);
    list.split(',')
        .filter_map(|entry| {
            let (vertex, parallelism) = entry.split_once(':')?;
            Some((
                vertex.trim_matches(AROUND),
                parallelism.trim_matches(AROUND).parse().ok()?,
            ))
        })
        .collect()
}

/// Whether the operator takes a change of this setting without a deployment. Its recorded specs
/// hold stale values of such settings.
pub fn is_ignored(key: &str) -> bool {
    [
        "kubernetes.operator",
        "job.autoscaler",
        "parallelism.default",
    ]
    .iter()
    .any(|prefix| key.starts_with(prefix))
}

/// Whether the autoscaler's memory tuning writes this setting.
pub fn is_tuned(key: &str) -> bool {
    key.starts_with("taskmanager.memory.") || key == "taskmanager.heap.size"
}

/// The names of one of the autoscaler's settings: the present one, and the older.
pub fn autoscaler_keys(name: &str) -> [String; 2] {
    ["", "kubernetes.operator."].map(|prefix| format!("{prefix}job.autoscaler.{name}"))
}

fn autoscaler_has(settings: &Settings, switch: &str) -> bool {
    let mut values = autoscaler_keys(switch)
        .into_iter()
        .filter_map(|key| settings.get(&key));
    values.any(|value| value.eq_ignore_ascii_case("true"))
}

/// Whether the settings turn the autoscaler on.
pub fn autoscales(settings: &Settings) -> bool {
    autoscaler_has(settings, "enabled")
}

/// Whether the settings turn the autoscaler's memory tuning on.
pub fn tunes_memory(settings: &Settings) -> bool {
    autoscaler_has(settings, "memory.tuning.enabled")
}

/// The value of the first of `keys` that is there, unless that is empty.
pub fn first<'s>(settings: &'s Settings, keys: &[&str]) -> Option<&'s str> {
    let found = keys.iter().find_map(|key| settings.get(*key));
    found
        .map(|value| value.trim())
        .filter(|value| !value.is_empty())
}
