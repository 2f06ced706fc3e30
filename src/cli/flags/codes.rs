//! Finding codes as the user types them.

use crate::model::{Code, codes, nearest};
use crate::ownership;
use crate::systems::SYSTEMS;

/// Every finding code, by name.
pub fn finding_codes() -> Vec<Code> {
    let of_systems = SYSTEMS.iter().flat_map(|system| system.codes());
    let mut codes: Vec<_> = codes::ALL
        .iter()
        .chain(ownership::codes::ALL)
        .chain(of_systems)
        .copied()
        .collect();
    codes.sort_by_key(|code| code.name);
    // Pravega and BookKeeper share theirs.
    codes.dedup();
    codes
}

/// Parses the value of `--accept`.
pub fn finding_code(typed: &str) -> Result<String, String> {
    let names: Vec<_> = finding_codes()
        .iter()
        .map(|code| code.name.to_owned())
        .collect();
    if names.iter().any(|name| name == typed) {
        return Ok(typed.to_owned());
    }
    let hint = nearest(typed, names.into_iter()).map(|near| format!("; did you mean {near}?"));
    Err(format!(
        "no finding has this code{}",
        hint.unwrap_or_default()
    ))
}
