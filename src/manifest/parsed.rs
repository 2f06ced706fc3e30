//! What the JSON reader and the YAML reader both make of a file.

use std::collections::BTreeMap;

use serde_json::Value;

use super::compressed::Compressed;

/// The top-level keys under which a List and a dump hold the bulk of their content.
pub const BULK: [&str; 4] = ["items", "objects", "queries", "replies"];

/// The entries of a document's lists under [`BULK`] keys, each with its line.
pub type Bulk = BTreeMap<&'static str, Vec<(usize, Compressed)>>;

/// A top-level document, before Lists are flattened.
pub struct Parsed {
    /// The document, in which the lists that are in `bulk` are empty.
    pub head: Compressed,
    pub bulk: Bulk,
    pub root: Root,
    pub line: usize,
}

impl Parsed {
    /// The document with its bulk, for a text that is known to be short.
    pub fn whole(&self) -> Value {
        let mut value = self.head.value();
        for (key, entries) in &self.bulk {
            value[key] = entries.iter().map(|(_, entry)| entry.value()).collect();
        }
        value
    }
}

/// Where in its file a top-level document is.
#[derive(Clone, Copy)]
pub enum Root {
    Json { offset: usize },
    Yaml { index: usize },
}
