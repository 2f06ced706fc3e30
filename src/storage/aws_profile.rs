//! A profile in the AWS CLI's `credentials` and `config` files.

use std::collections::BTreeMap;
use std::path::Path;

/// The text of a file, if it can be read and is text.
pub fn read(path: &Path) -> Option<String> {
    let bytes = std::fs::read(path).ok()?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    (!is_malformed).then(|| text.into_owned())
}

/// The settings of the section called `section`. Nested settings, which are indented below an empty
/// one, are left out.
pub fn section(file: &str, section: &str) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    let (mut inside, mut nested) = (false, false);
    for line in file.lines() {
        let trimmed = line.trim();
        if trimmed.starts_with(['#', ';']) || (nested && line.starts_with([' ', '\t'])) {
            continue;
        }
        if let Some((header, _)) = trimmed
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'))
        {
            inside = header.split_whitespace().eq(section.split_whitespace());
            nested = false;
        } else if let Some((key, value)) = trimmed.split_once('=') {
            nested = value.is_empty();
            if inside && !nested {
                settings.insert(key.trim().to_ascii_lowercase(), value.trim().to_owned());
            }
        }
    }
    settings
}
