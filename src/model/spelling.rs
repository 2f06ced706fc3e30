//! What a typed name may look like, and what it may have meant.

/// The candidate that `typed` is a slip of the finger away from.
pub fn nearest(typed: &str, candidates: impl Iterator<Item = String>) -> Option<String> {
    let scored =
        candidates.map(|candidate| (strsim::damerau_levenshtein(typed, &candidate), candidate));
    scored
        .filter(|(distance, _)| *distance <= (typed.len() / 3).clamp(1, 3))
        .min()
        .map(|(_, candidate)| candidate)
}

pub fn is_namespace_name(name: &str) -> bool {
    (1..=63).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}
