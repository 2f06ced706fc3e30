//! Turns a parsed file into its objects, one at a time, with Lists replaced by their items.

use std::sync::Arc;

use serde_json::Value;

use super::compressed::Compressed;
use super::document::Document;
use super::error::{ManifestError, Origin, Problem};
use super::limits::MAX_OBJECTS;
use super::parsed::{Bulk, Parsed};

/// The objects of a file, each parsed at its turn. Empty documents are skipped, and Lists give their
/// items.
pub struct Documents {
    file: String,
    text: Arc<String>,
    /// The next one is last.
    waiting: Vec<Waiting>,
    count: usize,
}

struct Waiting {
    parsed: Parsed,
    within: Vec<usize>,
    /// The `kind` and `apiVersion` that its List implies, which the server leaves out of the items.
    implied: Option<Arc<(String, Option<Value>)>>,
}

impl Documents {
    pub(super) fn new(file: &str, text: String, parsed: Vec<Parsed>) -> Self {
        let waiting = parsed.into_iter().rev().map(|parsed| Waiting {
            parsed,
            within: Vec::new(),
            implied: None,
        });
        Self {
            file: file.to_owned(),
            text: Arc::new(text),
            waiting: waiting.collect(),
            count: 0,
        }
    }

    /// `None` for an empty document, and for a List, whose items come next.
    fn open(&mut self, waiting: Waiting) -> Result<Option<Document>, ManifestError> {
        let Waiting {
            parsed,
            within,
            implied,
        } = waiting;
        let mut document = Document {
            value: parsed.head.value(),
            bulk: parsed.bulk,
            origin: Origin {
                file: self.file.clone(),
                line: parsed.line,
            },
            text: self.text.clone(),
            root: parsed.root,
            within,
        };
        let fields = match &mut document.value {
            Value::Object(fields) => fields,
            Value::Null if document.within.is_empty() => return Ok(None),
            _ => return Err(document.invalid(Problem::NotAnObject)),
        };
        if let Some((kind, api_version)) = implied.as_deref()
            && !fields.contains_key("kind")
        {
            fields.insert("kind".into(), kind.as_str().into());
            if let Some(version) = api_version {
                fields
                    .entry("apiVersion")
                    .or_insert_with(|| version.clone());
            }
        }
        // A later key of the same name may have replaced a list.
        let is_emptied = |key| {
            fields
                .get(key)
                .and_then(Value::as_array)
                .is_some_and(Vec::is_empty)
        };
        document.bulk.retain(|key, _| is_emptied(*key));
        if self.expand(&mut document) {
            return Ok(None);
        }
        self.count += 1;
        if self.count > MAX_OBJECTS {
            return Err(document.invalid(Problem::TooManyObjects));
        }
        Ok(Some(document))
    }

    /// Queues the items of a List. Returns false for any other object.
    fn expand(&mut self, list: &mut Document) -> bool {
        let kind = list.value["kind"].as_str();
        let Some(item_kind) = kind.and_then(|kind| kind.strip_suffix("List")) else {
            return false;
        };
        let items = match (list.value.get("items"), list.bulk.remove("items")) {
            (_, Some(items)) => items,
            (Some(Value::Array(items)), None) => items
                .iter()
                .map(|item| (list.origin.line, Compressed::of(item)))
                .collect(),
            (Some(Value::Null), None) => Vec::new(),
            _ => return false,
        };
        let api_version = list.value.get("apiVersion").cloned();
        let implied =
            (!item_kind.is_empty()).then(|| Arc::new((item_kind.to_owned(), api_version)));
        for (index, (line, head)) in items.into_iter().enumerate().rev() {
            self.waiting.push(Waiting {
                parsed: Parsed {
                    head,
                    bulk: Bulk::new(),
                    root: list.root,
                    line,
                },
                within: [list.within.as_slice(), &[index]].concat(),
                implied: implied.clone(),
            });
        }
        true
    }
}

impl Iterator for Documents {
    type Item = Result<Document, ManifestError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let waiting = self.waiting.pop()?;
            if let Some(opened) = self.open(waiting).transpose() {
                return Some(opened);
            }
        }
    }
}
