//! What can be wrong with a manifest, and where. No message quotes the file, which may hold
//! credentials.

use std::{fmt, io};

use super::limits::{
    MAX_ALIAS_WEIGHT, MAX_BYTES, MAX_DEPTH, MAX_HELD_WEIGHT, MAX_OBJECT_WEIGHT, MAX_OBJECTS,
    MAX_VALUES,
};

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

/// Why a file, or the value of a `--set`, cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file} is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge { file: String },
    #[error("{origin}: {problem}")]
    Invalid { origin: Origin, problem: Problem },
    #[error("the value is not valid YAML: {0}")]
    Value(Problem),
}

impl ManifestError {
    pub fn unreadable(file: &str, cause: io::Error) -> Self {
        Self::Read {
            file: file.to_owned(),
            cause,
        }
    }
}

/// What is wrong with a text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error("not UTF-8 or UTF-16 text (UTF-16 must begin with a byte order mark)")]
    Encoding,
    #[error("{0}")]
    Syntax(String),
    #[error("expected an object, with fields such as apiVersion and kind")]
    NotAnObject,
    #[error("a second object begins without a `---` line before it")]
    MissingSeparator,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("more values than the limit of {MAX_VALUES}")]
    TooManyValues,
    #[error("more objects than the limit of {MAX_OBJECTS}")]
    TooManyObjects,
    #[error("this one object would take more memory than the limit of {} MiB", MAX_OBJECT_WEIGHT >> 20)]
    TooHeavy,
    #[error("the objects would take more memory together than the limit of {} MiB; give fewer at a time", MAX_HELD_WEIGHT >> 20)]
    TooHeavyTogether,
    #[error("anchors and aliases expand past the limit of {} MiB", MAX_ALIAS_WEIGHT >> 20)]
    TooManyAliases,
}

/// A problem and its line, before the file's name is added.
pub struct Fault(pub usize, pub Problem);
