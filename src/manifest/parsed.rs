//! What the JSON reader and the YAML reader both make of a file.

use serde_json::Value;

/// A top-level document, before Lists are flattened.
pub struct Parsed {
    pub value: Value,
    pub root: Root,
    pub line: usize,
    /// The line of each entry of a top-level `items`.
    pub item_lines: Vec<usize>,
}

/// Where in its file a top-level document is.
#[derive(Clone, Copy)]
pub enum Root {
    Json { offset: usize },
    Yaml { index: usize },
}
