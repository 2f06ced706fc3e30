//! A profile in the AWS CLI's `credentials` and `config` files.

use std::collections::BTreeMap;

/// The settings of the section called `section`. Nested settings, which are indented below an empty one, are left out.
pub fn section(file: &str, section: &str) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::new();
    let (mut inside, mut nested) = (false, false);
    for line in file.trim_start_matches('\u{feff}').lines() {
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
