//! Writes YAML that means the same to kubectl as to us.
//!
//! serde_yaml does the writing, but the quoting is our own code: serde_yaml follows YAML 1.2 and
//! cannot be asked to quote, so it leaves `on` and `1_000` bare, which kubectl's YAML 1.1 reads as
//! true and 1000. Such strings go through it as placeholders, which their quoted forms then
//! replace.

use serde_json::Value;

use super::scalars::{Word, classify};

/// One YAML document that kubectl reads back as `value`.
pub fn to_yaml(value: &Value) -> String {
    let json = value.to_string();
    let marker = (0_u64..)
        .map(|n| format!("Q{n}q"))
        .find(|marker| !json.contains(marker))
        .unwrap_or_default();
    let mut placeholders = Placeholders {
        marker,
        quoted: Vec::new(),
    };
    match serde_yaml::to_string(&placeholders.insert(value)) {
        Ok(yaml) => placeholders.replace(&yaml),
        // JSON is YAML too.
        Err(_) => json + "\n",
    }
}

/// The strings that need quotes, and what stands in for them meanwhile.
struct Placeholders {
    /// Occurs nowhere in the document. A placeholder is an index between two of these.
    marker: String,
    quoted: Vec<String>,
}

impl Placeholders {
    /// A copy of `value` with a placeholder for each string that needs quotes.
    fn insert(&mut self, value: &Value) -> serde_yaml::Value {
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                serde_yaml::Value::Sequence(items.iter().map(|item| self.insert(item)).collect())
            }
            Value::Object(fields) => serde_yaml::Value::Mapping(
                fields
                    .iter()
                    .map(|(key, field)| (self.string(key), self.insert(field)))
                    .collect(),
            ),
            other => serde_yaml::to_value(other).unwrap_or_default(),
        }
    }

    fn string(&mut self, text: &str) -> serde_yaml::Value {
        if !needs_quotes(text) {
            return text.into();
        }
        let placeholder = format!("{0}{1}{0}", self.marker, self.quoted.len());
        self.quoted.push(quote(text));
        placeholder.into()
    }

    /// Puts the quoted strings in place of their placeholders.
    fn replace(&self, yaml: &str) -> String {
        let quoted = |index: &str| {
            self.quoted
                .get(index.parse::<usize>().ok()?)
                .map(String::as_str)
        };
        let pieces = yaml.split(&self.marker).enumerate();
        pieces
            .map(|(position, piece)| {
                if position % 2 == 1 {
                    quoted(piece).unwrap_or(piece)
                } else {
                    piece
                }
            })
            .collect()
    }
}

fn needs_quotes(text: &str) -> bool {
    // kubectl keeps `12:30` and `2024-01-31` as strings, but other YAML 1.1 readers of the same
    // file do not.
    let is_time = text.starts_with(|c: char| c.is_ascii_digit())
        && text.contains([':', '-'])
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || ":-+._ TtZ".contains(c));
    classify(text) != Word::Text
        || is_time
        || matches!(text, "<<" | "=")
        || text.contains(is_invisible)
}

/// Characters that YAML versions disagree on, or that a terminal would act on.
fn is_invisible(character: char) -> bool {
    (character.is_control() && character != '\n')
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn quote(text: &str) -> String {
    let escape = |c: char| {
        if is_invisible(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    Value::from(text).to_string().chars().map(escape).collect()
}
