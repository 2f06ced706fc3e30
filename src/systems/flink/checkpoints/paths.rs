//! What the path of a checkpoint or savepoint tells.

use crate::model::{RestorePoint, StoragePath};

/// The job ID that a path's own name gives away: whole for a checkpoint, its first six digits for a
/// savepoint.
pub fn writer_of(path: &str) -> Option<&str> {
    let mut segments = path
        .rsplit('/')
        .filter(|segment| !segment.is_empty() && *segment != "_metadata");
    let name = segments.next()?;
    match name.strip_prefix("savepoint-") {
        Some(rest) => rest.split('-').next().filter(|digits| is_hex(digits, 6)),
        None => segments
            .next()
            .filter(|id| name.starts_with("chk-") && is_job_id(id)),
    }
}

/// The N of a `chk-N` directory.
pub fn checkpoint_number(path: &str) -> Option<u64> {
    path.trim_end_matches("_metadata")
        .trim_end_matches('/')
        .rsplit('/')
        .next()?
        .strip_prefix("chk-")?
        .parse()
        .ok()
}

/// The directory of a job that holds this checkpoint.
pub fn job_directory(checkpoint: &str) -> Option<&str> {
    checkpoint_number(checkpoint)?;
    Some(checkpoint.rsplit_once("/chk-")?.0)
}

/// Whether two spellings name the same checkpoint or savepoint, with or without `_metadata`.
pub fn same_path(a: &str, b: &str) -> bool {
    let parse = |path: &str| StoragePath::parse(path.trim_end_matches("_metadata"));
    a == b
        || parse(a)
            .zip(parse(b))
            .is_some_and(|(a, b)| a.is_same_as(&b))
}

/// Whether `point` has this path, in any spelling.
pub fn is_at(point: &RestorePoint, path: &str) -> bool {
    point
        .path
        .as_deref()
        .is_some_and(|own| same_path(own, path))
}

pub fn is_job_id(text: &str) -> bool {
    is_hex(text, 32)
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
