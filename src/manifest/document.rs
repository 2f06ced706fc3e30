//! The objects of a file, each of which can tell on which line each of its fields stands.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::compressed::Compressed;
use super::error::{ManifestError, Origin, Problem};
use super::limits::{self, MAX_HELD_WEIGHT, MAX_OBJECTS};
use super::parsed::{Bulk, Parsed, Root};
use super::{json, yaml};

/// One object of a file: a document, or an item of a List.
#[derive(Clone)]
pub struct Document {
    /// Its long lists are empty here. See [`Self::take_bulk`].
    pub value: Value,
    bulk: Bulk,
    pub origin: Origin,
    /// The whole file. A field's line is rarely asked for, so it is looked up here and not stored.
    text: Arc<String>,
    root: Root,
    /// Its index in each List that it is within, the outermost first.
    within: Vec<usize>,
}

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

/// Documents that are parsed at the same time, and so are limited together.
#[derive(Default)]
pub struct Held {
    pub documents: Vec<Document>,
    weight: usize,
}

impl Held {
    /// Keeps a document, with its bulk put back into its value.
    pub fn push(&mut self, mut document: Document) -> Result<(), ManifestError> {
        self.gain(limits::weight(&document.value), &document)?;
        for (key, entries) in std::mem::take(&mut document.bulk) {
            let mut list = Vec::new();
            for (_, entry) in entries {
                let entry = entry.value();
                self.gain(limits::weight(&entry), &document)?;
                list.push(entry);
            }
            document.value[key] = list.into();
        }
        self.documents.push(document);
        Ok(())
    }

    fn gain(&mut self, weight: usize, document: &Document) -> Result<(), ManifestError> {
        self.weight += weight;
        if self.weight > MAX_HELD_WEIGHT {
            return Err(document.invalid(Problem::TooHeavyTogether));
        }
        Ok(())
    }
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
        let indexes: Vec<_> = self.within.iter().map(usize::to_string).collect();
        let path: Vec<&str> = indexes
            .iter()
            .flat_map(|index| ["items", index])
            .chain(path.iter().copied())
            .collect();
        let line = match self.root {
            Root::Json { offset } => json::line_of(&self.text, offset, &path),
            Root::Yaml { index } => yaml::line_of(&self.text, index, &path),
        };
        line.or(Some(self.origin.line))
    }

    /// The entries of a top-level list that a dump has. They are parsed one by one, or else all put
    /// back by [`Held`].
    pub fn take_bulk(&mut self, key: &str) -> impl Iterator<Item = Compressed> + use<> {
        let entries = self.bulk.remove(key).unwrap_or_default();
        entries.into_iter().map(|(_, entry)| entry)
    }

    fn invalid(&self, problem: Problem) -> ManifestError {
        ManifestError::Invalid {
            origin: self.origin.clone(),
            problem,
        }
    }
}

/// Leaves the content out: it may be a Secret.
impl fmt::Debug for Document {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Document({})", self.origin)
    }
}
