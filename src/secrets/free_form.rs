//! Arguments and environment values, of which nobody can tell whether they are secret. A dump leaves
//! them out, also where a message quotes one.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

use super::mask::{SHORTEST_SEARCHED, is_plain_word};

/// No message quotes a longer value whole.
const LONGEST_SEARCHED: usize = 200;

/// Whether all that a key holds is arguments, environment values or a stack trace, in Kubernetes'
/// fields or in the settings that Flink makes of them.
pub fn is_free_form(key: &str) -> bool {
    ["args", "command", "stackTrace"].contains(&key)
        || key.starts_with("containerized")
        || key.ends_with("program-args")
        || key.ends_with(".args")
}

/// Whether a free-form value is empty, or only the name of a flag, as `--input-topic` is.
pub fn says_nothing(text: &str) -> bool {
    let is_of_name = |byte: u8| byte.is_ascii_lowercase() || b"-._".contains(&byte);
    text.is_empty() || (text.starts_with("--") && text.bytes().all(is_of_name))
}

/// The values to look for in messages. Most free-form values are harmless, and a decision may look
/// for the same text in a message, so those that can be told to be no secret are not among them.
#[derive(Default)]
pub struct FreeValues {
    values: HashSet<String>,
    /// Those that the dump shows anyway, as a name or a setting.
    shown: HashSet<String>,
    searcher: Option<AhoCorasick>,
}

impl FreeValues {
    pub fn note(&mut self, text: &str) {
        let assigned = text.split_once('=').map(|(_, value)| value);
        for value in assigned.into_iter().chain([text]) {
            if (SHORTEST_SEARCHED..=LONGEST_SEARCHED).contains(&value.len()) && !is_harmless(value)
            {
                self.values.insert(value.to_owned());
            }
        }
    }

    pub fn note_shown(&mut self, text: &str) {
        if self.values.contains(text) {
            self.shown.insert(text.to_owned());
        }
    }

    /// Ends the noting.
    pub fn prepare(&mut self) -> Result<(), BuildError> {
        self.searcher = Some(AhoCorasick::new(self.values.difference(&self.shown))?);
        Ok(())
    }

    /// Where `message` has one of the values, other than as part of a longer word.
    pub fn places(&self, message: &str) -> Vec<Range<usize>> {
        let found = self
            .searcher
            .iter()
            .flat_map(|it| it.find_overlapping_iter(message));
        let stands_alone = |place: &Range<usize>| {
            !message[..place.start].ends_with(char::is_alphanumeric)
                && !message[place.end..].starts_with(char::is_alphanumeric)
        };
        found.map(|it| it.range()).filter(stands_alone).collect()
    }
}

/// A word, a path, a version or a job's ID. The credentials in a URL are found by their place.
fn is_harmless(value: &str) -> bool {
    let is_version =
        value.contains('.') && value.bytes().all(|it| it.is_ascii_digit() || it == b'.');
    let is_job_id = value.len() == 32 && value.bytes().all(|it| it.is_ascii_hexdigit());
    is_plain_word(value)
        || value.starts_with('/')
        || value.contains("://")
        || is_version
        || is_job_id
}
