//! Reads manifests as people keep them and as kubectl understands them, and writes YAML that
//! kubectl reads back.
//!
//! No other module parses manifests, and this one opens no files: its callers do.

mod compressed;
mod document;
mod documents;
mod emit;
mod encoding;
mod error;
mod held;
mod json;
mod limits;
mod parsed;
mod scalars;
mod yaml;

use std::io::Read;

use serde_json::Value;

pub use self::compressed::Compressed;
pub use self::document::Document;
pub use self::documents::Documents;
pub use self::emit::to_yaml;
use self::error::Fault;
pub use self::error::{ManifestError, Origin, Problem};
pub use self::held::Held;
pub use self::limits::{MAX_BYTES, MAX_DEPTH, MAX_HELD_WEIGHT, weight};
use self::parsed::Parsed;

/// Reads every object in YAML or JSON. Empty documents are skipped and Lists are replaced by their
/// items. `name` stands for the file in errors.
pub fn parse(name: &str, source: impl Read) -> Result<Vec<Document>, ManifestError> {
    let mut held = Held::default();
    for document in one_by_one(name, source)? {
        held.push(document?)?;
    }
    Ok(held.documents)
}

/// Like [`parse`], for a file that may be large. It reads no more than the size limit allows.
pub fn one_by_one(name: &str, source: impl Read) -> Result<Documents, ManifestError> {
    let mut bytes = Vec::new();
    source
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| ManifestError::unreadable(name, cause))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(ManifestError::TooLarge {
            file: name.to_owned(),
        });
    }
    let invalid = |Fault(line, problem)| ManifestError::Invalid {
        origin: Origin {
            file: name.to_owned(),
            line,
        },
        problem,
    };
    let text = encoding::decode(bytes).map_err(invalid)?;
    let parsed = load(&text).map_err(invalid)?;
    Ok(Documents::new(name, text, parsed))
}

/// Reads the text as JSON if it begins as JSON does, and as YAML otherwise.
fn load(text: &str) -> Result<Vec<Parsed>, Fault> {
    let Some(rest) = text.trim_start().strip_prefix('{') else {
        return yaml::load(text);
    };
    match json::load(text) {
        // A brace may also open YAML's flow style, or JSON that has comments or `---` lines in it.
        Err(as_json @ Fault(_, Problem::Syntax(_))) => yaml::load(text).map_err(|as_yaml| {
            if rest.trim_start().starts_with('"') {
                as_json
            } else {
                as_yaml
            }
        }),
        loaded => loaded,
    }
}

/// Reads the VALUE of `--set PATH=VALUE` as it would be read after `PATH:` in a manifest.
///
/// Only quotes and brackets are syntax here, so `a: b`, `#1` and `*` are the strings that they look
/// like.
pub fn scalar(text: &str) -> Result<Value, ManifestError> {
    if text.is_empty() {
        return Ok(Value::from(""));
    }
    if !text.starts_with(['"', '\'', '[', '{']) {
        return scalars::plain(text).map_err(ManifestError::Value);
    }
    let documents = yaml::load(text).map_err(|Fault(_, problem)| ManifestError::Value(problem))?;
    match documents.as_slice() {
        [only] => Ok(only.whole()),
        _ => Err(ManifestError::Value(Problem::Syntax(
            "expected one value".into(),
        ))),
    }
}

#[cfg(test)]
mod tests;
