//! Masks whole objects so that decisions can still be made on them.
//!
//! Each secret becomes `<masked>#N`, with one N wherever it appears: copies of a spec stay equal,
//! and a changed password stays a change. Names, labels, images and states are left alone.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::in_text;
use super::mask::{self, IDENTITY, MASK, Secrets};
use super::names::is_secret_name;

/// Fields of free text, in which even a secret that is a plain word is searched for.
const PROSE: [&str; 7] = [
    "message",
    "error",
    "note",
    "cause",
    "description",
    "stackTrace",
    "body",
];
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
}

/// Masks the objects of one dump.
#[derive(Default)]
pub struct Redactor {
    /// The N of each secret.
    numbers: HashMap<String, usize>,
    /// Finds the secrets that are long enough to search for. `None` while they are being learnt.
    searcher: Option<AhoCorasick>,
    /// How many strings of JSON the value being masked lies within.
    depth: usize,
}

impl Redactor {
    /// Masks all of `values`: a secret found in one is also hidden where another quotes it bare.
    pub fn redact(values: &mut [Value]) -> Result<(), String> {
        let mut redactor = Self::default();
        // A first pass, over copies, only learns the secrets.
        for value in values.iter() {
            redactor.object(&mut value.clone());
        }
        let searched = redactor
            .numbers
            .keys()
            .filter(|secret| secret.len() >= mask::SHORTEST_SEARCHED);
        redactor.searcher =
            Some(AhoCorasick::new(searched).map_err(|_| "there are too many secrets to mask")?);
        values.iter_mut().for_each(|value| redactor.object(value));
        Ok(())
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
                for (key, member) in map {
                    let place = match key.as_str() {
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
                *value = self.label(&secret).into();
            }
            Value::String(text) => self.text(text, Vec::new(), place),
            _ => {}
        }
    }

    /// Masks `places` in `text`, and any other secret that it holds.
    fn text(&mut self, text: &mut String, mut places: Vec<Range<usize>>, place: Place) {
        let depth = self.depth;
        let is_json = mask::edit_embedded(text, depth, |inner| {
            self.depth += 1;
            self.whole(inner, place);
            self.depth -= 1;
        });
        if is_json {
            return;
        }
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
        *text = in_text::replace(text, places, |secret| self.label(secret)).into_owned();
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

/// The values of secret keys in YAML, flat or nested. It goes by lines, since Flink's older form is
/// not valid YAML.
fn yaml_places(text: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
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
        if is_secret_name(&path.join("."))
            && !["true", "false", "|", "|-", ">", ">-"].contains(&value)
        {
            let quoted = value.len() > 1
                && ['"', '\'']
                    .iter()
                    .any(|q| value.starts_with(*q) && value.ends_with(*q));
            places.push(end - value.len() + usize::from(quoted)..end - usize::from(quoted));
        } else if value.starts_with(['{', '[']) && Secrets::default().masked(&value.into()) != value
        {
            // JSON, whose escapes can hide a secret's name from a search of the text.
            places.push(end - value.len()..end);
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redacted<const N: usize>(mut values: [Value; N]) -> [Value; N] {
        Redactor::redact(&mut values).unwrap();
        values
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
        assert!(
            kept.contains("endpoint: e\n") && kept.contains("value: d\n"),
            "{kept}"
        );
        assert_eq!(map["data"]["core-site.xml"], MASK);
    }
}
