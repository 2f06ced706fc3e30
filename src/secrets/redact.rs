//! Masks whole objects so that decisions can still be made on them.
//!
//! Each secret becomes `<masked>#N`, with one N wherever it appears: copies of a spec stay equal,
//! and a changed password stays a change. Names, labels, images and states are left alone.
//! Arguments and environment values are free-form, so each of them is taken for a secret.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::free_form::{FreeValues, is_free_form, says_nothing};
use super::in_text;
use super::mask::{self, IDENTITY, MASK, Secrets};
use super::names::is_secret_name;

/// Fields of free text, in which even a secret that is a plain word is searched for.
const PROSE: [&str; 6] = ["message", "error", "note", "cause", "description", "body"];
/// A serialized Java object in base64, as Flink's HA keys are.
const JAVA_OBJECT: &str = "rO0AB";

/// The kind of field that a string is in, which decides the known secrets that it is searched for.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Searched for all but plain words.
    Value,
    /// Searched for all.
    Prose,
    /// Not searched.
    Identity,
    /// Left out, whatever it holds.
    FreeForm,
    /// Left out, but for the phrases that decisions look for.
    Log,
}

/// What decisions read of the free-form fields, and a dump therefore keeps.
#[derive(Default)]
pub struct Kept {
    /// Environment variables. Their values lose only what looks secret.
    pub variables: Vec<&'static str>,
    /// What is looked for in a container's last words.
    pub phrases: Vec<&'static str>,
}

/// Stretches of a text that its structure marks.
#[derive(Default)]
struct Places {
    secrets: Vec<Range<usize>>,
    free: Vec<Range<usize>>,
}

/// Masks the objects of one dump.
#[derive(Default)]
pub struct Redactor {
    /// The N of each secret.
    numbers: HashMap<String, usize>,
    /// The secrets that are long enough to search for.
    searched: HashSet<String>,
    /// Finds those. `None` while they are being learnt.
    searcher: Option<AhoCorasick>,
    free_values: FreeValues,
    kept: Kept,
    /// How many strings of JSON the value being masked lies within.
    depth: usize,
}

impl Redactor {
    /// Notes the secrets of all `objects`: one that is found in one of them is then also hidden
    /// where another quotes it bare.
    pub fn learning(objects: impl IntoIterator<Item = Value>, kept: Kept) -> Result<Self, String> {
        let mut redactor = Self {
            kept,
            ..Self::default()
        };
        for object in objects {
            let masked = redactor.redacted(object);
            redactor.note_shown(&masked);
        }
        let too_many = |_| "there are too many secrets to mask";
        redactor.searcher = Some(AhoCorasick::new(&redactor.searched).map_err(too_many)?);
        redactor.free_values.prepare().map_err(too_many)?;
        Ok(redactor)
    }

    pub fn redacted(&mut self, mut object: Value) -> Value {
        self.object(&mut object);
        object
    }

    fn note_shown(&mut self, masked: &Value) {
        match masked {
            Value::Object(map) => {
                let fields = map.iter().filter(|(key, _)| !PROSE.contains(&key.as_str()));
                fields.for_each(|(_, member)| self.note_shown(member));
            }
            Value::Array(items) => items.iter().for_each(|item| self.note_shown(item)),
            Value::String(text) => self.free_values.note_shown(text),
            _ => {}
        }
    }

    fn object(&mut self, object: &mut Value) {
        let files = if object["kind"] == "ConfigMap" {
            object.as_object_mut().and_then(|map| map.remove("data"))
        } else {
            None
        };
        self.whole(object, Place::Value);
        if let Some(Value::Object(mut files)) = files {
            files
                .iter_mut()
                .for_each(|(name, content)| self.config_entry(name, content));
            object["data"] = files.into();
        }
    }

    /// Masks a value that has no masked copy yet.
    fn whole(&mut self, value: &mut Value, place: Place) {
        let masked = Secrets::default().masked(value);
        self.walk(value, &masked, place);
    }

    /// `masked` shows which values are secrets by their names.
    fn walk(&mut self, value: &mut Value, masked: &Value, place: Place) {
        match value {
            Value::Object(map) => {
                let variable = map.get("name").and_then(Value::as_str);
                let has_free_value = variable.is_some_and(|it| !self.kept.variables.contains(&it));
                // The message of a container's exit is the end of its log.
                let has_log = map.contains_key("exitCode")
                    && map
                        .get("reason")
                        .is_none_or(|reason| reason != "StartError");
                for (key, member) in map {
                    let place = match key.as_str() {
                        key if place == Place::FreeForm || is_free_form(key) => Place::FreeForm,
                        "value" if has_free_value => Place::FreeForm,
                        "message" if has_log => Place::Log,
                        key if IDENTITY.contains(&key) => Place::Identity,
                        key if PROSE.contains(&key) => Place::Prose,
                        _ => place,
                    };
                    self.walk(member, &masked[key], place);
                }
            }
            Value::Array(items) => {
                items
                    .iter_mut()
                    .enumerate()
                    .for_each(|(index, item)| self.walk(item, &masked[index], place));
            }
            _ if masked == MASK => {
                let secret = value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned);
                self.note(&secret);
                *value = self.label(&secret).into();
            }
            Value::String(text) if place == Place::Log && !text.is_empty() => {
                let phrases = self.kept.phrases.iter().filter(|it| text.contains(**it));
                *text = phrases.fold(MASK.to_owned(), |kept, phrase| kept + " " + phrase);
            }
            Value::String(text) if place == Place::FreeForm && !says_nothing(text) => {
                self.note_free(text);
                *text = self.label(text);
            }
            Value::String(text) => self.text(text, Places::default(), place),
            _ => {}
        }
    }

    /// Masks the `known` places in `text`, and any other secret that it holds.
    fn text(&mut self, text: &mut String, known: Places, place: Place) {
        let depth = self.depth;
        let is_json = mask::edit_embedded(text, depth, |inner| {
            self.depth += 1;
            self.whole(inner, place);
            self.depth -= 1;
        });
        if is_json {
            return;
        }
        let Places {
            secrets: mut places,
            mut free,
        } = known;
        places.extend(places_by_option(text));
        if place != Place::Identity
            && let Some(searcher) = &self.searcher
        {
            let found = searcher
                .find_overlapping_iter(text.as_str())
                .map(|found| found.range());
            places.extend(found.filter(|found| {
                place == Place::Prose || !mask::is_plain_word(&text[found.clone()])
            }));
        }
        for secret in &places {
            self.note(&text[secret.clone()]);
        }
        for value in &free {
            self.note_free(&text[value.clone()]);
        }
        if place == Place::Prose {
            free.extend(self.free_values.places(text));
        }
        places.extend(free);
        *text = in_text::replace(text, places, |secret| self.label(secret)).into_owned();
    }

    fn note(&mut self, secret: &str) {
        if secret.len() >= mask::SHORTEST_SEARCHED && self.searcher.is_none() {
            self.searched.insert(secret.to_owned());
        }
    }

    fn note_free(&mut self, text: &str) {
        for secret in in_text::places_in_value(text) {
            self.note(&text[secret]);
        }
        self.free_values.note(text);
    }

    /// Masks one entry of a ConfigMap, which may be a whole file.
    fn config_entry(&mut self, name: &str, content: &mut Value) {
        let Value::String(text) = content else { return };
        if text.starts_with(JAVA_OBJECT) && BASE64_STANDARD.decode(&*text).is_ok() {
            if packs_a_secret(text) {
                *text = MASK.to_owned();
            }
        } else if name.ends_with(".yaml") || name.ends_with(".yml") {
            self.text(text, yaml_places(text), Place::Value);
        } else if text.trim_end().contains('\n') || text.starts_with('<') {
            // A file of a form that we do not know, such as Hadoop's XML. No decision reads it.
            *text = MASK.to_owned();
        } else {
            let mut entry = serde_json::json!({name: content.take()});
            self.whole(&mut entry, Place::Value);
            *content = entry[name].take();
        }
    }

    fn label(&mut self, secret: &str) -> String {
        let next = self.numbers.len() + 1;
        format!(
            "{MASK}#{}",
            self.numbers.entry(secret.to_owned()).or_insert(next)
        )
    }
}

/// Whether base64 text holds a path with a password in it, as a pointer of Flink's can.
pub fn packs_a_secret(text: &str) -> bool {
    let bytes = BASE64_STANDARD.decode(text).unwrap_or_default();
    let inside = String::from_utf8_lossy(&bytes);
    inside.contains("://") && mask::scrub(&inside) != inside
}

/// Where the secrets in a value are. A line of JVM options is searched one option at a time, so
/// that those after a secret stay readable: decisions compare them with the spec.
fn places_by_option(text: &str) -> Vec<Range<usize>> {
    let options = if text.starts_with("-D") {
        text.split(" -D").collect()
    } else {
        vec![text]
    };
    let (mut places, mut start) = (Vec::new(), 0);
    for option in options {
        places.extend(
            in_text::places_in_value(option)
                .into_iter()
                .map(|place| start + place.start..start + place.end),
        );
        start += option.len() + " -D".len();
    }
    places
}

/// The values of secret and free-form keys in YAML, flat or nested. It goes by lines, since Flink's
/// older form is not valid YAML.
fn yaml_places(text: &str) -> Places {
    let mut places = Places::default();
    // The indent of the key under which all is free-form.
    let mut free_below = None;
    let mut parents: Vec<(usize, &str)> = Vec::new();
    let (mut variable, mut start) = ("", 0);
    for whole in text.split_inclusive('\n') {
        let line = whole.trim_end();
        let (end, content) = (start + line.len(), line.trim_start_matches([' ', '-']));
        start += whole.len();
        if content.is_empty() {
            continue;
        }
        let indent = line.len() - content.len();
        if free_below.is_some_and(|depth| depth < indent) {
            places.free.push(unquoted(content, end));
            continue;
        }
        parents.retain(|(depth, _)| *depth < indent);
        let entry = content
            .split_once(": ")
            .or_else(|| Some((content.strip_suffix(':')?, "")));
        let (key, value) = entry.map_or(("", content), |(key, value)| (key, value.trim_start()));
        parents.push((indent, if key == "value" { variable } else { key }));
        if key == "name" {
            variable = value;
        }
        let path: Vec<_> = parents.iter().map(|(_, key)| *key).collect();
        free_below = (key == "value" || is_free_form(key)).then_some(indent);
        if ["true", "false", "|", "|-", ">", ">-"].contains(&value) {
            continue;
        }
        if is_secret_name(&path.join(".")) {
            places.secrets.push(unquoted(value, end));
        } else if free_below.is_some() {
            places.free.push(unquoted(value, end));
        } else if value.starts_with(['{', '[']) && Secrets::default().masked(&value.into()) != value
        {
            // JSON, whose escapes can hide a secret's name from a search of the text.
            places.secrets.push(end - value.len()..end);
        }
    }
    places
}

/// Where `value`, which ends at `end`, is without its quotes.
fn unquoted(value: &str, end: usize) -> Range<usize> {
    let is_within = |quote: &char| value.starts_with(*quote) && value.ends_with(*quote);
    let quotes = usize::from(value.len() > 1 && ['"', '\''].iter().any(is_within));
    end - value.len() + quotes..end - quotes
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted<const N: usize>(values: [Value; N]) -> [Value; N] {
        let mut redactor = Redactor::learning(
            values.clone(),
            Kept {
                variables: vec!["READ"],
                phrases: vec!["Cannot map"],
            },
        )
        .unwrap();
        values.map(|value| redactor.redacted(value))
    }

    #[test]
    fn arguments_and_environment_values_are_left_out_with_their_copies() {
        let variables =
            json!([{"name": "A", "value": "Zq-env"}, {"name": "READ", "value": "s3://b/state"}]);
        let spec = json!({
            "job": {"args": ["Zq-arg", "s3://b/state", "--conn=Zq two+2==", "my-job"], "name": "my-job"},
            "env": variables,
            "settings": {"containerized.master.env.B": "Zq-flat", "containerized": {"master": {"env": {"C": "Zq"}}}},
        });
        let error = json!({"message": "no s3://b/state for my-job, 'Zq-arg', h/Zq two+2==.", "stackTrace": "at Zq"});
        let yaml = "$internal.application.program-args: Zq-arg;x\nkept: 1\nspec:\n  args:\n  - 'a: Zq'\n  \
                    env:\n  - name: D\n    value: |\n      Zq\n  image: app\n";
        let dumped = redacted([
            json!({"spec": spec, "status": {"last": spec.to_string(), "error": error.to_string()}}),
            json!({"kind": "ConfigMap", "data": {"config.yaml": yaml}}),
            json!({"terminated": {"exitCode": 1, "reason": "Error", "message": "Zq: Cannot map Zq"}}),
        ]);
        assert!(!json!(dumped).to_string().contains("Zq"), "{dumped:#?}");
        let [job, map, pod] = dumped;
        assert_eq!(pod["terminated"]["message"], "<masked> Cannot map");
        assert_eq!(job["status"]["last"], job["spec"].to_string());
        assert_eq!(job["spec"]["env"][1], variables[1]);
        assert!(
            job["status"]["error"]
                .as_str()
                .unwrap()
                .contains("no s3://b/state for my-job")
        );
        let kept = map["data"]["config.yaml"].as_str().unwrap();
        assert!(
            kept.contains("kept: 1\n")
                && kept.contains("name: D\n")
                && kept.ends_with("image: app\n"),
            "{kept}"
        );
    }

    #[test]
    fn equal_secrets_stay_equal_and_others_stay_different() {
        let copy = json!({"spec": {"password": "one two 3"}}).to_string();
        let [job, options, event] = redacted([
            json!({"spec": {"password": "one two 3", "token": "other"}, "status": {"last": copy}}),
            json!({"kind": "ConfigMap", "data": {"OPTS": "-Ddb.password=one two 3 -Dx=y"}}),
            json!({"message": "login as one two 3 refused"}),
        ]);
        assert_eq!(
            job["spec"],
            json!({"password": "<masked>#1", "token": "<masked>#2"})
        );
        assert_eq!(
            job["status"]["last"],
            r#"{"spec":{"password":"<masked>#1"}}"#
        );
        assert_eq!(options["data"]["OPTS"], "-Ddb.password=<masked>#1 -Dx=y");
        assert_eq!(event["message"], "login as <masked>#1 refused");
    }

    #[test]
    fn what_decisions_read_survives_a_secret_that_looks_like_it() {
        let key = "rO0ABXRva2Vutokenw==";
        let [job, map] = redacted([
            json!({"metadata": {"name": "shop-2"}, "spec": {"vault.auth": "kubernetes", "pw": "shop-2", "ha": "kubernetes"}}),
            json!({"kind": "ConfigMap", "data": {"checkpointID-1": key}}),
        ]);
        assert_eq!(
            (&job["metadata"]["name"], &job["spec"]["ha"]),
            (&json!("shop-2"), &json!("kubernetes"))
        );
        assert_eq!(map["data"]["checkpointID-1"], key);
    }

    #[test]
    fn files_in_config_maps_lose_their_secrets() {
        let yaml = "s3:\n  access:\n    key: 'a b'\n  endpoint: e\nenv:\n- name: DB_PASS\n  \
                    value: c\n- name: N\n  value: d\nssl.key: |\n  pem\n";
        let xml = "<name>fs.s3a.secret.key</name><value>f</value>";
        let [map] = redacted([
            json!({"kind": "ConfigMap", "data": {"config.yaml": yaml, "core-site.xml": xml}}),
        ]);
        let kept = map["data"]["config.yaml"].as_str().unwrap();
        for secret in ["a b", "value: c", "pem"] {
            assert!(!kept.contains(secret), "{kept}");
        }
        assert!(kept.contains("endpoint: e\n"), "{kept}");
        assert_eq!(map["data"]["core-site.xml"], MASK);
    }
}
