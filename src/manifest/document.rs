//! One object of a file, which can tell on which line each of its fields stands.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::compressed::Compressed;
use super::error::{ManifestError, Origin, Problem};
use super::parsed::{Bulk, Root};
use super::{json, yaml};

/// One object of a file: a document, or an item of a List.
#[derive(Clone)]
pub struct Document {
    /// Its long lists are empty here. See [`Self::take_bulk`].
    pub value: Value,
    pub(super) bulk: Bulk,
    pub origin: Origin,
    /// The whole file. A field's line is rarely asked for, so it is looked up here and not stored.
    pub(super) text: Arc<String>,
    pub(super) root: Root,
    /// Its index in each List that it is within, the outermost first.
    pub(super) within: Vec<usize>,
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
    /// back by [`Held`](super::Held).
    pub fn take_bulk(&mut self, key: &str) -> impl Iterator<Item = Compressed> + use<> {
        let entries = self.bulk.remove(key).unwrap_or_default();
        entries.into_iter().map(|(_, entry)| entry)
    }

    pub(super) fn invalid(&self, problem: Problem) -> ManifestError {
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
