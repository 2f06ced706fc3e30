//! `--set spec.PATH=VALUE`.

use std::str::FromStr;

use serde_json::{Map, Value};

use crate::secrets::mask::Secrets;
use crate::systems::SYSTEMS;

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// As typed, without the value, which may be a secret.
    pub path: String,
    steps: Vec<PathStep>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
enum PathStep {
    Key(String),
    Index(usize),
    /// `[name=x]`: the item of a list with that name.
    Named(String),
}

impl FromStr for Assignment {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        const FORM: &str = "expected spec.PATH=VALUE, as in spec.job.parallelism=4";
        let mut rest = typed.strip_prefix("spec").ok_or(FORM)?;
        let mut steps = Vec::new();
        while !rest.starts_with('=') {
            let (step, after) = match rest.split_at_checked(1).ok_or(FORM)? {
                (".", after) => key(
                    after,
                    matches!(steps.last(), Some(PathStep::Key(map)) if is_text_map(map)),
                ),
                ("[", after) => after
                    .split_once(']')
                    .and_then(|(inside, after)| Some((bracketed(inside)?, after))),
                _ => None,
            }
            .ok_or(FORM)?;
            steps.push(step);
            rest = after;
        }
        if steps.is_empty() || steps.len() > 32 {
            return Err(FORM.to_owned());
        }
        Ok(Self {
            path: typed[..typed.len() - rest.len()].to_owned(),
            steps,
            text: rest[1..].to_owned(),
        })
    }
}

/// A map whose keys have dots of their own, and whose values are text.
fn is_text_map(name: &str) -> bool {
    ["annotations", "labels", "nodeSelector"].contains(&name)
        || SYSTEMS
            .iter()
            .any(|system| system.text_maps().contains(&name))
}

/// Up to the next separator that no backslash hides. With `dotted`, dots are part of the key.
fn key(text: &str, dotted: bool) -> Option<(PathStep, &str)> {
    let ends = |&(at, c): &(usize, char)| {
        (c == '=' || c == '[' || (c == '.' && !dotted)) && !text[..at].ends_with('\\')
    };
    let (end, _) = text.char_indices().find(ends).filter(|(end, _)| *end > 0)?;
    Some((PathStep::Key(text[..end].replace('\\', "")), &text[end..]))
}

fn bracketed(inside: &str) -> Option<PathStep> {
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| inside.strip_prefix(quote)?.strip_suffix(quote));
    let named = || {
        inside
            .strip_prefix("name=")
            .map(|name| PathStep::Named(name.to_owned()))
    };
    quoted
        .map(|key| PathStep::Key(key.to_owned()))
        .or_else(named)
        .or_else(|| inside.parse().ok().map(PathStep::Index))
}

impl Assignment {
    /// Whether the value is, or holds, a secret: by the name that it is given, or by its own form.
    pub fn holds_secret(&self) -> bool {
        let name = match self.steps.as_slice() {
            [.., PathStep::Named(variable), PathStep::Key(field)] if field == "value" => variable,
            _ => &self.path,
        };
        let value =
            crate::manifest::scalar(&self.text).unwrap_or_else(|_| self.text.as_str().into());
        let mut secrets = Secrets::default();
        secrets.masked(&serde_json::json!({name: value}));
        !secrets.is_empty()
    }

    /// `null` removes the field.
    pub fn apply(&self, spec: &mut Value) -> Result<(), String> {
        let fault = |why: &str| format!("cannot set {}: {why}", self.path);
        let Some((last, parents)) = self.steps.split_last() else {
            return Ok(());
        };
        if self.text == "null" && parents.iter().try_fold(&*spec, existing).is_none() {
            return Ok(());
        }
        let parent = parents.iter().try_fold(spec, descend).map_err(fault)?;
        if let PathStep::Key(key) = last {
            remove_nested_spelling(parent, key);
        }
        if self.text == "null" {
            match (parent, last) {
                (Value::Object(map), PathStep::Key(key)) => drop(map.remove(key)),
                (Value::Array(items), PathStep::Index(index)) if *index < items.len() => {
                    drop(items.remove(*index))
                }
                (Value::Array(items), PathStep::Named(name)) => {
                    items.retain(|item| item["name"] != **name)
                }
                _ => {}
            }
            return Ok(());
        }
        let place = descend(parent, last).map_err(fault)?;
        let in_text_map = matches!(parents.last(), Some(PathStep::Key(map)) if is_text_map(map));
        // `version=1.10` must not become the number 1.1.
        let is_text =
            in_text_map || place.is_string() || *last == PathStep::Key("value".to_owned());
        *place = if is_text && !self.text.starts_with(['"', '\'']) {
            self.text.as_str().into()
        } else {
            crate::manifest::scalar(&self.text).map_err(|error| fault(&error.to_string()))?
        };
        Ok(())
    }
}

fn existing<'v>(value: &'v Value, step: &PathStep) -> Option<&'v Value> {
    match step {
        PathStep::Key(key) => value.get(key),
        PathStep::Index(index) => value.get(index),
        PathStep::Named(name) => value.as_array()?.iter().find(|item| item["name"] == **name),
    }
}

fn descend<'v>(value: &'v mut Value, step: &PathStep) -> Result<&'v mut Value, &'static str> {
    if value.is_null() {
        *value = if matches!(step, PathStep::Key(_)) {
            Value::Object(Map::new())
        } else {
            Value::Array(Vec::new())
        };
    }
    let (items, index, new) = match (value, step) {
        (Value::Object(map), PathStep::Key(key)) => {
            return Ok(map.entry(key).or_insert(Value::Null));
        }
        (Value::Array(items), PathStep::Index(index)) => (items, Some(*index), Value::Null),
        (Value::Array(items), PathStep::Named(name)) => {
            let index = items.iter().position(|item| item["name"] == **name);
            (items, index, serde_json::json!({"name": name}))
        }
        (Value::Array(_), _) => {
            return Err("a list is on the way; pick an item with [0] or [name=x]");
        }
        _ => return Err("a field on the way holds a plain value, or a list without that entry"),
    };
    let index = index.unwrap_or(items.len());
    if index == items.len() {
        items.push(new);
    }
    items.get_mut(index).ok_or("the list is not that long")
}

/// `a.b: 1` and `a: {b: 1}` are one setting, and which would win is not defined.
fn remove_nested_spelling(map: &mut Value, key: &str) {
    for (dot, _) in key.match_indices('.') {
        if let Some(inner) = map.get_mut(&key[..dot]).filter(|inner| inner.is_object()) {
            crate::model::json::remove(inner, &[&key[dot + 1..]]);
            remove_nested_spelling(inner, &key[dot + 1..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn assignments_reach_keys_items_and_dotted_settings() {
        let mut spec = json!({"version": "1.9", "job": {"args": ["a"], "old": 1}, "flinkConfiguration": {"state": {"backend": "heap"}}});
        for typed in [
            "spec.version=1.10",
            "spec.job.parallelism=4",
            "spec.job.args[1]=--x=y",
            "spec.job.old=null",
            "spec.absent.too=null",
            "spec.flinkConfiguration.state.backend=rocksdb",
            r"spec.flinkConfiguration.a\.b=2",
            "spec.env[name=A].value=1",
        ] {
            typed
                .parse::<Assignment>()
                .unwrap()
                .apply(&mut spec)
                .unwrap();
        }
        let expected = json!({
            "version": "1.10",
            "job": {"args": ["a", "--x=y"], "parallelism": 4},
            "flinkConfiguration": {"state": {}, "state.backend": "rocksdb", "a.b": "2"},
            "env": [{"name": "A", "value": "1"}],
        });
        assert_eq!(spec, expected);
    }

    #[test]
    fn a_broken_assignment_is_an_error() {
        for typed in [
            "job.parallelism=4",
            "spec=1",
            "spec.a",
            "spec..a=1",
            "spec.a[=1",
            "spec.a[x]=1",
            "specé",
        ] {
            assert!(typed.parse::<Assignment>().is_err(), "{typed}");
        }
        assert!(
            "spec.a[5]=1"
                .parse::<Assignment>()
                .unwrap()
                .apply(&mut json!({"a": []}))
                .is_err()
        );
    }
}
