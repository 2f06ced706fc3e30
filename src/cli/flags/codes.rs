//! Finding codes as the user types them.

use crate::model::{Code, Failure, codes, nearest};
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

/// The codes in `STREAMOPS_ACCEPT`, which count as if each call had them after `--accept`.
pub fn standing_acceptances() -> Result<Vec<String>, Failure> {
    let listed = std::env::var_os("STREAMOPS_ACCEPT").unwrap_or_default();
    let listed = listed.to_string_lossy();
    let codes = listed.split([',', ' ']).filter(|code| !code.is_empty());
    let parse = |code| {
        finding_code(code)
            .map_err(|why| Failure::usage(format!("STREAMOPS_ACCEPT holds {code:?}: {why}")))
    };
    codes.map(parse).collect()
}
