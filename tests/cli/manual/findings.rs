//! The finding codes, and their page in the manual.

use std::collections::HashMap;
use std::path::Path;

use kubectl_streamops::cli::finding_codes;

use crate::generated::assert_current;

#[test]
fn the_generated_page_of_finding_codes_is_current() {
    let mut page = "# Finding codes

<!-- Generated from the codes in the source: see tests/cli/manual/findings.rs. -->

A finding's code is stable. Its severity depends on the command: what blocks a write may only be a \
                    warning in `status`.
`--accept CODE` lifts a [blocker](../concepts/writes.md#blockers), unless the operator would \
                    reject the write anyway.

| Code | Meaning |
|---|---|
"
    .to_owned();
    page.extend(
        finding_codes()
            .iter()
            .map(|code| format!("| `{}` | {} |\n", code.name, code.meaning)),
    );
    assert_current("docs/reference/findings.md", &page);
}

#[test]
fn codes_are_unique_kebab_case_and_in_use() {
    let codes = finding_codes();
    for pair in codes.windows(2) {
        assert_ne!(pair[0].name, pair[1].name);
    }
    let sources = super::sources(Path::new("src"));
    let mut mentions = HashMap::<&str, usize>::new();
    for (_, text) in &sources {
        for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
            *mentions.entry(word).or_default() += 1;
        }
    }
    for code in codes {
        assert!(code.name.split('-').all(|word| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        }));
        let declared = format!(" = \"{}\":", code.name);
        let constant = sources
            .iter()
            .find_map(|(_, text)| text.split_once(&declared)?.0.rsplit(' ').next())
            .unwrap();
        assert!(mentions[constant] > 1, "nothing reports {}", code.name);
    }
}
