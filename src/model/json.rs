//! Operations on specs, which stay untyped so that fields we do not know survive a write.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// The value at `path`. A null counts as absent, as it does for every operator.
pub fn get<'v>(value: &'v Value, path: &[&str]) -> Option<&'v Value> {
    path.iter()
        .try_fold(value, |value, key| value.get(key))
        .filter(|value| !value.is_null())
}

/// Sets the value at `path`, making the maps on the way.
pub fn set(value: &mut Value, path: &[&str], new: Value) {
    let Some((key, rest)) = path.split_first() else {
        *value = new;
        return;
    };
    if !value.is_object() {
        *value = Value::Object(Map::new());
    }
    if let Value::Object(map) = value {
        set(map.entry(*key).or_insert(Value::Null), rest, new);
    }
}

/// Takes the value at `path` out of its map.
pub fn remove(value: &mut Value, path: &[&str]) -> Option<Value> {
    let (last, parents) = path.split_last()?;
    parents
        .iter()
        .try_fold(value, |value, key| value.get_mut(key))?
        .as_object_mut()?
        .remove(*last)
}

/// Makes `to` hold at `path` what `from` holds there, or nothing.
pub fn copy(from: &Value, to: &mut Value, path: &[&str]) {
    match get(from, path) {
        Some(value) => set(to, path, value.clone()),
        None => drop(remove(to, path)),
    }
}

/// Removes null members of maps, at any depth. List items keep their places.
pub fn strip_nulls(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|_, member| !member.is_null());
            map.values_mut().for_each(strip_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(strip_nulls),
        _ => {}
    }
}

/// Removes what says nothing (nulls, empty maps and lists) and writes `1.0` as `1`. For comparing,
/// never for writing.
pub fn simplify(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.values_mut().for_each(simplify);
            map.retain(|_, member| match member {
                Value::Null => false,
                Value::Object(map) => !map.is_empty(),
                Value::Array(items) => !items.is_empty(),
                _ => true,
            });
        }
        Value::Array(items) => items.iter_mut().for_each(simplify),
        Value::Number(number) if number.is_f64() => {
            if let Some(float) = number.as_f64()
                && float.fract() == 0.0
                && float.abs() < 1e15
            {
                *value = Value::from(float as i64);
            }
        }
        _ => {}
    }
}

/// The first `digits` hex digits of the SHA-256 of `text`.
pub fn hash_text(text: &str, digits: usize) -> String {
    Sha256::digest(text)
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .take(digits)
        .map(|d| format!("{d:x}"))
        .collect()
}

/// A hash that does not depend on the order of keys.
pub fn hash(value: &Value, digits: usize) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    hash_text(&sorted.to_string(), digits)
}

/// `path` as a JSON pointer.
pub fn pointer(path: &[&str]) -> String {
    path.iter()
        .map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")))
        .collect()
}
