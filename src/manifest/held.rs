//! Limits the memory of the objects that a command holds parsed at once.

use super::document::Document;
use super::error::{ManifestError, Problem};
use super::limits::{self, MAX_HELD_WEIGHT};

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
