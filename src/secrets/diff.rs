//! The fields in which two specs differ, masked.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::mask::Secrets;
use crate::model::{Change, json};

/// A value, and the same with its secrets masked: they are compared raw, and shown masked.
#[derive(Clone, Copy)]
struct Side<'v> {
    raw: &'v Value,
    shown: &'v Value,
}

impl<'v> Side<'v> {
    const ABSENT: Side<'static> = Side {
        raw: &Value::Null,
        shown: &Value::Null,
    };

    fn at<I: serde_json::value::Index + Copy>(self, index: I) -> Side<'v> {
        self.raw
            .get(index)
            .zip(self.shown.get(index))
            .map_or(Side::ABSENT, |(raw, shown)| Side { raw, shown })
    }

    /// The items' names, for a list such as `env` or `containers` in which each has its own.
    fn names(self) -> Option<Vec<&'v str>> {
        let names: Vec<_> = self
            .raw
            .as_array()?
            .iter()
            .map(|item| item.get("name")?.as_str())
            .collect::<Option<_>>()?;
        (names.iter().collect::<BTreeSet<_>>().len() == names.len()).then_some(names)
    }
}

/// Each field that differs between two specs.
pub fn changes(from: &Value, to: &Value) -> Vec<Change> {
    // Either side may quote a secret that only the other names.
    let mut secrets = Secrets::default();
    secrets.masked(to);
    let specs = [from, to].map(|spec| {
        let mut raw = spec.clone();
        json::simplify(&mut raw);
        (secrets.concealed(&raw), raw)
    });
    let [from, to] = specs.each_ref().map(|(shown, raw)| Side { raw, shown });
    let mut changes = Vec::new();
    compare("spec".to_owned(), from, to, &mut changes);
    changes
}

/// Adds the changes below `path`, or one for `path` itself where they cannot be told apart.
fn compare(path: String, from: Side, to: Side, changes: &mut Vec<Change>) {
    if from.raw == to.raw {
        return;
    }
    let map_or_absent = |side: Side| side.raw.is_object() || side.raw.is_null();
    let before = changes.len();
    if map_or_absent(from) && map_or_absent(to) {
        let keys: BTreeSet<&String> = [from, to]
            .iter()
            .filter_map(|side| side.raw.as_object())
            .flat_map(Map::keys)
            .collect();
        for key in keys {
            let step = if key.contains(['.', '[', ' ']) {
                format!("[{key:?}]")
            } else {
                format!(".{key}")
            };
            compare(format!("{path}{step}"), from.at(key), to.at(key), changes);
        }
    } else if let Some((from_names, to_names)) = from.names().zip(to.names()) {
        let added = to_names.iter().filter(|name| !from_names.contains(name));
        for name in from_names.iter().chain(added) {
            let [from, to] = [(from, &from_names), (to, &to_names)].map(|(side, names)| {
                names
                    .iter()
                    .position(|other| other == name)
                    .map_or(Side::ABSENT, |index| side.at(index))
            });
            compare(format!("{path}[name={name}]"), from, to, changes);
        }
    } else if let Some((old, new)) = from.raw.as_array().zip(to.raw.as_array())
        && old.len() == new.len()
        && old.iter().all(Value::is_object)
    {
        for index in 0..old.len() {
            compare(
                format!("{path}[{index}]"),
                from.at(index),
                to.at(index),
                changes,
            );
        }
    }
    if changes.len() == before {
        changes.push(Change {
            path,
            from: from.shown.clone(),
            to: to.shown.clone(),
        });
    }
}

/// The JSON merge patch (RFC 7386) that turns one manifest into another, with the name that
/// kustomize needs. `shown` is `to` with its secrets masked.
pub fn object_patch(from: &Value, to: &Value, shown: &Value) -> Value {
    let mut patch = merge_patch(from, to, shown);
    for path in [
        &["apiVersion"][..],
        &["kind"],
        &["metadata", "name"],
        &["metadata", "namespace"],
    ] {
        json::copy(to, &mut patch, path);
    }
    patch
}

fn merge_patch(from: &Value, to: &Value, shown: &Value) -> Value {
    let (Value::Object(old), Value::Object(new)) = (from, to) else {
        return shown.clone();
    };
    let removed = old
        .keys()
        .filter(|key| !new.contains_key(*key))
        .map(|key| (key.clone(), Value::Null));
    let changed = new
        .iter()
        .filter(|(key, member)| old.get(*key) != Some(member));
    Value::Object(
        changed
            .map(|(key, member)| (key.clone(), merge_patch(&from[key], member, &shown[key])))
            .chain(removed)
            .collect(),
    )
}
