//! When two specs are the same revision, and when the same program.

use serde_json::Value;

use crate::model::{KnownSpec, RevisionRef, json};
use crate::systems::SpecRules;

/// A short hash of the canonical spec. It begins with a letter, so that it never reads as a
/// revision's number.
pub fn revision_id(spec: &Value, system: &dyn SpecRules) -> String {
    let hash = json::hash(&system.canonical(spec), 64);
    hash.trim_start_matches(|c: char| c.is_ascii_digit())
        .chars()
        .take(RevisionRef::ID_LENGTH)
        .collect()
}

/// Two whole specs are one revision if they say the same; otherwise only the program can be
/// compared.
pub fn same_revision(a: &KnownSpec, b: &KnownSpec, system: &dyn SpecRules) -> bool {
    match (a, b) {
        (KnownSpec::Whole(a), KnownSpec::Whole(b)) => system.canonical(a) == system.canonical(b),
        _ => same_program(a, b, system),
    }
}

/// Whether a rollback from one to the other would have nothing to go back on.
pub fn same_program(a: &KnownSpec, b: &KnownSpec, system: &dyn SpecRules) -> bool {
    system.program(a.value()) == system.program(b.value())
}
