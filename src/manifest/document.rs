//! One object of a file, which can tell on which line each of its fields stands.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::error::{Fault, Origin, Problem};
use super::parsed::{Parsed, Root};
use super::{json, yaml};

/// One object of a file: a document, or an item of a List.
#[derive(Clone)]
pub struct Document {
    pub value: Value,
    pub origin: Origin,
    /// The whole file. A field's line is rarely asked for, so it is looked up here and not stored.
    text: Arc<String>,
    root: Root,
    /// The path from the root to this object, through Lists.
    prefix: Vec<String>,
}

/// The objects in a file's documents. Empty documents are skipped, and Lists give their items.
pub fn objects_in(file: &str, text: String, parsed: Vec<Parsed>) -> Result<Vec<Document>, Fault> {
    let text = Arc::new(text);
    let mut objects = Vec::new();
    for parsed in parsed.into_iter().filter(|parsed| !parsed.value.is_null()) {
        let document = Document {
            value: parsed.value,
            origin: Origin {
                file: file.to_owned(),
                line: parsed.line,
            },
            text: text.clone(),
            root: parsed.root,
            prefix: Vec::new(),
        };
        document.flatten(&parsed.item_lines, &mut objects)?;
    }
    Ok(objects)
}

impl Document {
    /// The line of a field, if the object has it. A list's entries are named `"0"`, `"1"` and so
    /// on. For a field that comes from an alias or a `<<`, this is the line of the nearest field
    /// around it.
    pub fn line_of(&self, path: &[&str]) -> Option<usize> {
        // A field that the object does not have is on no line.
        path.iter()
            .try_fold(&self.value, |value, &step| match value {
                Value::Array(items) => items.get(step.parse::<usize>().ok()?),
                value => value.get(step),
            })?;
        let path: Vec<&str> = self
            .prefix
            .iter()
            .map(String::as_str)
            .chain(path.iter().copied())
            .collect();
        let line = match self.root {
            Root::Json { offset } => json::line_of(&self.text, offset, &path),
            Root::Yaml { index } => yaml::line_of(&self.text, index, &path),
        };
        line.or(Some(self.origin.line))
    }

    /// Adds this object to `into`, or its items if it is a List.
    fn flatten(mut self, item_lines: &[usize], into: &mut Vec<Document>) -> Result<(), Fault> {
        let Value::Object(fields) = &mut self.value else {
            return Err(Fault(self.origin.line, Problem::NotAnObject));
        };
        let item_kind = fields
            .get("kind")
            .and_then(Value::as_str)
            .and_then(|kind| kind.strip_suffix("List"));
        let (Some(item_kind), Some(Value::Array(_) | Value::Null)) =
            (item_kind.map(str::to_owned), fields.get("items"))
        else {
            into.push(self);
            return Ok(());
        };
        let Some(Value::Array(items)) = fields.remove("items") else {
            return Ok(());
        };
        for (index, mut value) in items.into_iter().enumerate() {
            // The server leaves the type out of the items of a typed list.
            if let Some(item) = value.as_object_mut()
                && !item_kind.is_empty()
                && !item.contains_key("kind")
            {
                item.insert("kind".into(), item_kind.as_str().into());
                if let Some(version) = fields.get("apiVersion") {
                    item.entry("apiVersion").or_insert_with(|| version.clone());
                }
            }
            let origin = Origin {
                line: item_lines.get(index).copied().unwrap_or(self.origin.line),
                ..self.origin.clone()
            };
            let prefix = [
                self.prefix.as_slice(),
                &["items".to_owned(), index.to_string()],
            ]
            .concat();
            Document {
                value,
                origin,
                text: self.text.clone(),
                root: self.root,
                prefix,
            }
            .flatten(&[], into)?;
        }
        Ok(())
    }
}

/// Leaves the content out: it may be a Secret.
impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Document({})", self.origin)
    }
}
