//! Finds credentials in specs and in free text, and hides them.
//!
//! A value is taken for a secret by the name of its key, variable or flag, or by its place in a
//! URL. What is found in a spec is also hidden wherever a message quotes it bare.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use serde_json::Value;

pub use super::in_text::{QUOTES, quote, scrub, scrub_values, without_quotations};
use super::in_text::{cover, is_flag, places_in_message, places_in_value, takes_user};
use super::names::is_secret_name;
pub use crate::model::MASK;
use crate::model::{Object, Target};

/// Each level of JSON within a string doubles its backslashes when written again, so deeper ones
/// are masked whole.
const DEEPEST_EMBEDDED: usize = 4;
/// Shorter secrets are masked in their place, but not searched for in messages, where they would
/// match plain words.
pub(super) const SHORTEST_SEARCHED: usize = 6;

/// Fields that tell objects apart or say how they are. Kubernetes shows them to all who may list.
pub(super) const IDENTITY: [&str; 13] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "uid",
    "labels",
    "matchLabels",
    "selector",
    "ownerReferences",
    "involvedObject",
    "image",
    "reason",
    "phase",
];

/// A secret that is a plain word is searched for only in what others wrote: `vault.auth: kubernetes` must not
/// blank out `high-availability.type: kubernetes`.
pub(super) fn is_plain_word(secret: &str) -> bool {
    secret.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The first words of `secret`, where `text` ends with them.
fn beginning_of(secret: &str, text: &str) -> Option<Range<usize>> {
    let mut breaks = secret
        .rmatch_indices(|c: char| c.is_whitespace() || c == '"')
        .map(|(at, _)| at);
    let length = breaks.find(|at| *at > 0 && text.ends_with(&secret[..*at]))?;
    Some(text.len() - length..text.len())
}

/// The secrets met so far.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    known: BTreeSet<String>,
    /// Finds all of them in one pass. It is built when it is first needed.
    searcher: OnceCell<Option<AhoCorasick>>,
    /// How many strings of JSON the value being masked lies within.
    depth: usize,
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// A copy of `value` with its secrets masked, which are then known.
    pub fn masked(&mut self, value: &Value) -> Value {
        let mut value = value.clone();
        self.mask(&mut value, "");
        value
    }

    /// As `masked`, and without any known secret that another string in `value` quotes bare.
    pub fn concealed(&mut self, value: &Value) -> Value {
        let mut masked = self.masked(value);
        self.mask_known(&mut masked);
        masked
    }

    /// Masks the known secrets in every string, except in the fields that identify an object.
    fn mask_known(&self, value: &mut Value) {
        match value {
            Value::Object(map) => {
                let others = map
                    .iter_mut()
                    .filter(|(key, _)| !IDENTITY.contains(&key.as_str()));
                others.for_each(|(_, member)| self.mask_known(member));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_known(item)),
            Value::String(text) => *text = self.without_known(text),
            _ => {}
        }
    }

    /// Masks the known secrets in text that is no prose, such as a setting or a command's word.
    pub fn without_known(&self, text: &str) -> String {
        let places = self
            .known_places(text)
            .filter(|place| !is_plain_word(&text[place.clone()]));
        cover(text, places.collect()).into_owned()
    }

    /// Where `text` quotes a known secret. A message may quote only some lines of a secret, or be
    /// cut short in the middle of one.
    fn known_places(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        if self.known.is_empty() {
            return Vec::new().into_iter();
        }
        let searcher = self
            .searcher
            .get_or_init(|| AhoCorasick::new(self.searched()).ok());
        let mut places: Vec<_> = match searcher {
            Some(searcher) => searcher
                .find_overlapping_iter(text)
                .map(|it| it.range())
                .collect(),
            // There are too many to search for, so nothing can be vouched for.
            None => std::iter::once(0..text.len()).collect(),
        };
        for (cut, _) in text.match_indices(" …") {
            places.extend(
                self.searched()
                    .filter_map(|secret| beginning_of(secret, &text[..cut])),
            );
        }
        places.into_iter()
    }

    /// Each secret, and each line of one, that is long enough to search for.
    fn searched(&self) -> impl Iterator<Item = &str> {
        let lines = self
            .known
            .iter()
            .filter(|secret| secret.contains('\n'))
            .flat_map(|secret| secret.lines());
        let all = self
            .known
            .iter()
            .map(String::as_str)
            .chain(lines.map(str::trim));
        all.filter(|secret| secret.len() >= SHORTEST_SEARCHED)
    }

    fn note(&mut self, secret: String) {
        if secret.contains(QUOTES) {
            // This is how a quotation spells it.
            self.note(secret.replace(QUOTES, "\""));
        }
        if self.known.insert(secret) {
            self.searcher.take();
        }
    }

    /// Notes the secrets in `value`, but for any that is part of its owner's name: a password of
    /// `postgres` must not blank out `postgres-sink` in every message.
    pub fn learn(&mut self, owner: &Object, value: &Value) {
        let mut found = Self::default();
        found.masked(value);
        let name = format!("{} {}", owner.namespace(), Target::of(owner).qualified());
        for secret in found.known.into_iter().filter(|it| !name.contains(it)) {
            self.note(secret);
        }
    }

    /// Masks the known secrets in a message of ours. One that is a plain word may be our word too, so
    /// it counts only in what the message [quotes](quote).
    pub fn scrub(&self, text: &str) -> String {
        let marks: Vec<_> = text.match_indices(QUOTES).collect();
        let is_quoted = |place: &Range<usize>| {
            let before = marks.partition_point(|(at, _)| *at < place.start);
            marks[..before]
                .last()
                .is_some_and(|(_, mark)| mark.starts_with(QUOTES[0]))
        };
        let known = self
            .known_places(text)
            .filter(|place| !is_plain_word(&text[place.clone()]) || is_quoted(place));
        cover(text, known.chain(places_in_message(text)).collect()).into_owned()
    }

    /// Masks the known secrets in text that others wrote, and any that its form gives away.
    pub fn scrub_foreign(&self, text: &str) -> String {
        scrub(&cover(text, self.known_places(text).collect())).into_owned()
    }

    /// Masks `value` in place, and notes its secrets. `name` is the dotted path of keys since the
    /// nearest list, as nested configuration is spelt when flat.
    fn mask(&mut self, value: &mut Value, name: &str) {
        match value {
            Value::Object(map) => {
                // The `value` of an environment variable goes by the `name` beside it.
                let variable = map.get("name").and_then(Value::as_str).map(str::to_owned);
                for (key, member) in map {
                    match &variable {
                        Some(variable) if key == "value" => self.mask(member, variable),
                        _ => self.mask(member, &format!("{name}.{key}")),
                    }
                }
            }
            Value::Array(items) => {
                // In a list of arguments, the word after `--password` goes by that flag.
                let mut flag: Option<String> = None;
                for item in items {
                    let next_flag = item
                        .as_str()
                        .filter(|word| is_flag(word))
                        .map(str::to_owned);
                    let has_password = item.as_str().is_some_and(|word| word.contains(':'));
                    match flag.take() {
                        // Even a word that looks like a flag may be the password.
                        Some(flag) if is_secret_name(&flag) => self.mask(item, &flag),
                        Some(flag) if takes_user(&flag) && has_password => {
                            self.mask(item, "password")
                        }
                        _ => self.mask(item, if item.is_object() { "" } else { name }),
                    }
                    flag = next_flag;
                }
            }
            Value::String(text) if text.is_empty() || text == "true" || text == "false" => {}
            Value::String(_) | Value::Number(_) if is_secret_name(name) => {
                self.note(
                    value
                        .as_str()
                        .map_or_else(|| value.to_string(), str::to_owned),
                );
                *value = MASK.into();
            }
            Value::String(text) => self.mask_text(text),
            _ => {}
        }
    }

    fn mask_text(&mut self, text: &mut String) {
        let depth = self.depth;
        let is_json = edit_embedded(text, depth, |inner| {
            self.depth += 1;
            self.mask(inner, "");
            self.depth -= 1;
        });
        if is_json {
            return;
        }
        let places = places_in_value(text);
        for secret in places.iter().filter_map(|place| text.get(place.clone())) {
            self.note(secret.to_owned());
        }
        if let Cow::Owned(masked) = cover(text, places) {
            *text = masked;
        }
    }
}

/// Applies `edit` to the JSON in `text`, as status and annotations hold whole specs in a string.
/// Returns false if the text is not JSON.
pub(super) fn edit_embedded(
    text: &mut String,
    depth: usize,
    edit: impl FnOnce(&mut Value),
) -> bool {
    if !text.starts_with(['{', '[']) {
        return false;
    }
    let Ok(inner) = serde_json::from_str::<Value>(text) else {
        return false;
    };
    if depth >= DEEPEST_EMBEDDED {
        *text = MASK.to_owned();
        return true;
    }
    let mut edited = inner.clone();
    edit(&mut edited);
    if edited != inner {
        *text = edited.to_string();
    }
    true
}

/// The path of a value in `value` that holds the mask.
pub fn find_mask(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => text.contains(MASK).then(String::new),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(at, item)| Some(format!("[{at}]{}", find_mask(item)?))),
        Value::Object(map) => map
            .iter()
            .find_map(|(key, member)| Some(format!(".{key}{}", find_mask(member)?))),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_spec_loses_its_secrets_and_keeps_its_references() {
        let spec = json!({
            "flinkConfiguration": {"fs": {"azure": {"account.key": {"acct": "one-one"}}}, "pwd": 222222, "taskmanager.slots": "2"},
            "env": [{"name": "DB_PASS", "value": "three-3"}, {"name": "A", "valueFrom": {"secretKeyRef": {"name": "n", "key": "k"}}}],
            "args": ["--apiKey", "four-44", "--topic", "t", "--password=five 55"],
            "tolerations": [{"key": "spot"}],
        });
        let mut secrets = Secrets::default();
        let expected = json!({
            "flinkConfiguration": {"fs": {"azure": {"account.key": {"acct": MASK}}}, "pwd": MASK, "taskmanager.slots": "2"},
            "env": [{"name": "DB_PASS", "value": MASK}, {"name": "A", "valueFrom": {"secretKeyRef": {"name": "n", "key": "k"}}}],
            "args": ["--apiKey", MASK, "--topic", "t", "--password=<masked>"],
            "tolerations": [{"key": "spot"}],
        });
        assert_eq!(secrets.masked(&spec), expected);
        assert_eq!(
            secrets.scrub("login three-3 or five 55 refused"),
            "login <masked> or <masked> refused"
        );
    }
}
