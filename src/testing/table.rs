//! Checks a table, and writes results short enough for its rows.

use std::fmt::{Debug, Display};

use crate::model::Finding;

/// Takes each row as what it is about, what came out and what was expected. Fails with all the rows
/// that differ.
#[track_caller]
pub fn assert_rows<A, E>(rows: impl IntoIterator<Item = (&'static str, A, E)>)
where
    A: Debug + PartialEq<E>,
    E: Debug,
{
    let wrong: Vec<_> = rows
        .into_iter()
        .filter(|(_, actual, expected)| actual != expected)
        .map(|(about, actual, expected)| format!("{about}: {actual:?}, expected {expected:?}"))
        .collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// The codes in order, as in `history-gap, already-went-back`.
pub fn codes_of(findings: &[Finding]) -> String {
    let names: Vec<_> = findings.iter().map(|finding| finding.code.name).collect();
    names.join(", ")
}

/// A result with the codes of its findings, as in `failed: unstable`, or just `succeeded`.
pub fn with_codes(result: impl Display, findings: &[Finding]) -> String {
    if findings.is_empty() {
        result.to_string()
    } else {
        format!("{result}: {}", codes_of(findings))
    }
}

/// The name of an enum's variant, without what it holds.
pub fn variant_of(value: impl Debug) -> String {
    let text = format!("{value:?}");
    text.chars().take_while(char::is_ascii_alphabetic).collect()
}
