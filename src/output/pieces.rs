//! Writes a document with long lists as YAML or JSON, one entry at a time.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Format, text};
use crate::manifest;

/// Hands the text of one top-level map to `write`, field by field.
pub struct Pieces<W> {
    is_json: bool,
    has_begun: bool,
    write: W,
}

impl<W: FnMut(&str)> Pieces<W> {
    /// Any format but JSON gives YAML.
    pub fn new(format: &Format, write: W) -> Self {
        Self {
            is_json: *format == Format::Json,
            has_begun: false,
            write,
        }
    }

    pub fn field(&mut self, key: &str, value: impl Serialize) {
        if self.is_json {
            self.open_in_json(key);
            self.put(&json!(value).to_string());
        } else {
            self.put_yaml(&json!({key: value}));
        }
    }

    pub fn list<T: Serialize>(&mut self, key: &str, entries: &[T]) {
        if entries.is_empty() {
            self.field(key, entries);
        } else if self.is_json {
            self.open_in_json(key);
            for (index, entry) in entries.iter().enumerate() {
                self.put(if index == 0 { "[" } else { "," });
                self.put(&format!("\n{:#}", json!(entry)).replace('\n', "\n    "));
            }
            self.put("\n  ]");
        } else {
            self.put(&format!("{key}:\n"));
            for entry in entries {
                self.put_yaml(&json!([entry]));
            }
        }
    }

    pub fn end(mut self) {
        if self.is_json {
            self.put("\n}\n");
        }
    }

    fn open_in_json(&mut self, key: &str) {
        let before = if self.has_begun { ',' } else { '{' };
        self.has_begun = true;
        self.put(&format!("{before}\n  \"{key}\": "));
    }

    fn put_yaml(&mut self, value: &Value) {
        let yaml = manifest::to_yaml(value);
        // A document whose last text ends in empty lines is closed with dots, but ours goes on.
        let is_closed = yaml.ends_with("\n...\n");
        self.put(&yaml[..yaml.len() - if is_closed { "...\n".len() } else { 0 }]);
    }

    fn put(&mut self, piece: &str) {
        (self.write)(&text::escape_in_document(piece));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pieces_read_back_as_the_whole() {
        let entries = [json!({"a": "kept\n\n"}), json!({"b": ["on", {}]})];
        for format in [Format::Json, Format::Yaml] {
            let mut text = String::new();
            let mut pieces = Pieces::new(&format, |piece: &str| text.push_str(piece));
            pieces.field("kind", "no");
            pieces.list("objects", &entries);
            pieces.list("replies", &entries[..0]);
            pieces.field("total", 2);
            pieces.end();
            let read = manifest::parse("f", text.as_bytes()).unwrap();
            let whole = json!({"kind": "no", "objects": entries, "replies": [], "total": 2});
            assert_eq!((read.len(), &read[0].value), (1, &whole), "{text}");
        }
    }
}
