//! Compares what a write sent with what the server stored. A webhook can change a field, and an old
//! server drops one that its CRD lacks, both without an error.

use serde_json::Value;

use crate::health::quota::quantity;
use crate::model::{Action, Finding, Object, codes};

/// What became of a field that was sent.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Departure {
    /// It has the value that the write was to replace.
    Kept,
    Dropped,
    /// It has a third value.
    Rewritten,
}

/// The findings about a write that came back as `stored`. `before` is the object that it was sent
/// to, where that is at hand.
pub fn of_write(action: &Action, before: Option<&Object>, stored: &Object) -> Vec<Finding> {
    let sent: Vec<(&str, &Value)> = match action {
        Action::Patch { operations, .. } => operations
            .iter()
            .filter(|operation| operation["op"] == "add")
            .filter_map(|operation| Some((operation["path"].as_str()?, &operation["value"])))
            .collect(),
        Action::Create { body, .. } => vec![("/spec", &body["spec"])],
        Action::Delete { .. } => Vec::new(),
    };
    let mut departures = Vec::new();
    for (pointer, value) in sent {
        let [before, stored] = [before, Some(stored)].map(|object| {
            object
                .and_then(|object| object.value().pointer(pointer))
                .unwrap_or(&Value::Null)
        });
        let path = pointer
            .trim_start_matches('/')
            .replace('/', ".")
            .replace("~1", "/");
        compare(before, value, stored, &path, &mut departures);
    }
    [Departure::Kept, Departure::Dropped, Departure::Rewritten]
        .into_iter()
        .filter_map(|kind| finding(kind, &departures))
        .collect()
}

/// Names the fields and never their values, which may be secrets.
fn finding(kind: Departure, departures: &[(Departure, String)]) -> Option<Finding> {
    let of_kind = departures
        .iter()
        .filter(|(departure, _)| *departure == kind);
    let fields: Vec<_> = of_kind.map(|(_, path)| path.as_str()).collect();
    if fields.is_empty() {
        return None;
    }
    let fields = fields.join(", ");
    Some(match kind {
        Departure::Kept => Finding::acceptable_blocker(
            codes::NOT_STORED,
            format!(
                "the server keeps {fields} as it was: an admission webhook or policy undoes the change"
            ),
        ),
        Departure::Dropped => Finding::acceptable_blocker(
            codes::NOT_STORED,
            format!(
                "the server drops {fields}: it is misspelt, the installed CRD is too old for it, \
                 or a webhook removes it"
            ),
        ),
        Departure::Rewritten => Finding::warning(
            codes::STORED_DIFFERENTLY,
            format!("the server stores another value for {fields} than was sent"),
        ),
    })
}

/// Only what was sent is looked for, since whatever the server adds is a default.
fn compare(
    before: &Value,
    sent: &Value,
    stored: &Value,
    path: &str,
    found: &mut Vec<(Departure, String)>,
) {
    match sent {
        _ if sent == stored => {}
        Value::Object(fields) => {
            for (name, field) in fields {
                compare(
                    &before[name],
                    field,
                    &stored[name],
                    &format!("{path}.{name}"),
                    found,
                );
            }
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            for (index, item) in items.iter().enumerate() {
                if !is_among(item, index, stored) {
                    let [before, stored] =
                        [before, stored].map(|list| counterpart(item, index, list));
                    compare(before, item, stored, &format!("{path}[{index}]"), found);
                }
            }
        }
        _ if means_the_same(sent, stored) => {}
        // With the old value still there, this cannot be told from a change that was undone.
        _ if is_amended(sent, stored, path) && stored == before => {
            found.push((Departure::Rewritten, path.to_owned()));
        }
        _ if is_amended(sent, stored, path) => {}
        _ if stored.is_null() => found.push((Departure::Dropped, path.to_owned())),
        _ if stored == before => found.push((Departure::Kept, path.to_owned())),
        _ => found.push((Departure::Rewritten, path.to_owned())),
    }
}

/// Whether the item is anywhere in the stored list. A webhook may put its own in front of it.
fn is_among(item: &Value, index: usize, stored: &Value) -> bool {
    let mut candidates =
        std::iter::once(&stored[index]).chain(stored.as_array().into_iter().flatten());
    candidates.any(|candidate| {
        let mut found = Vec::new();
        compare(&Value::Null, item, candidate, "", &mut found);
        found.is_empty()
    })
}

/// The item of `list` with the same name, or for an item that has none, in the same place.
fn counterpart<'v>(item: &Value, index: usize, list: &'v Value) -> &'v Value {
    let name = &item["name"];
    if is_empty(name) || list[index]["name"] == *name {
        return &list[index];
    }
    let mut items = list.as_array().into_iter().flatten();
    items
        .find(|other| other["name"] == *name)
        .unwrap_or(&Value::Null)
}

/// Whether a webhook has only added to a list, or pointed an image at a mirror or at its digest.
fn is_amended(sent: &Value, stored: &Value, path: &str) -> bool {
    fn name_and_tag(image: &str) -> Option<&str> {
        image.split('@').next()?.rsplit('/').next()
    }
    match (sent, stored) {
        (Value::Array(sent), Value::Array(stored)) => sent.iter().all(|item| stored.contains(item)),
        (Value::String(sent), Value::String(stored)) => {
            let keeps_digest = sent
                .split_once('@')
                .is_none_or(|(_, digest)| stored.ends_with(digest));
            path.ends_with(".image") && keeps_digest && name_and_tag(sent) == name_and_tag(stored)
        }
        _ => false,
    }
}

/// Whether `stored` is only another spelling: webhooks leave out empty values, and rewrite quantities.
fn means_the_same(sent: &Value, stored: &Value) -> bool {
    if sent.is_null() || stored.is_null() {
        return is_empty(sent);
    }
    let [sent, stored] = [sent, stored].map(|value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    });
    // Two versions such as 1.1 and 1.10 are one number, and no two spellings of one quantity.
    let are_versions =
        sent.contains('.') && stored.contains('.') && !stored.ends_with(char::is_alphabetic);
    sent == stored
        || (!are_versions && quantity(&sent).is_some_and(|sent| Some(sent) == quantity(&stored)))
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || *value == ""
        || *value == false
        || *value == 0
        || value.as_array().is_some_and(Vec::is_empty)
}

#[cfg(test)]
mod tests;
