//! Checkpoints and savepoints as they lie in storage: finding them, and whether a job could start from one.

pub(super) mod files;

use std::cmp::Reverse;

use self::files::{Damage, Look};
use super::formats::Metadata;
use super::ha::codes::METADATA_DAMAGED;
use super::paths::{checkpoint_number, is_job_id};
use crate::model::{Facts, Finding, RestorePoint, RestoreSource, StoragePath, Verified};

const METADATA: &str = "_metadata";
/// Each takes a download of its `_metadata`.
pub const MAX_VALIDATED: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub enum PathCheck {
    Whole {
        point: RestorePoint,
        /// The lowest among the operators that have state and can run in parallel.
        max_parallelism: Option<u32>,
    },
    /// Blockers.
    Damaged(Vec<Finding>),
    /// With the reason.
    Unverified(String),
}

/// Whether Flink could start a job from `path`: a checkpoint's or savepoint's directory, or its `_metadata`.
pub fn validate(path: &str, facts: &Facts) -> PathCheck {
    let Some(parsed) = StoragePath::parse(path) else {
        return PathCheck::Unverified(format!("{path} is neither an absolute path nor a URI"));
    };
    let directory = if parsed.name() == METADATA {
        parsed.parent()
    } else {
        parsed
    };
    check(
        &directory,
        RestorePoint::at(RestoreSource::User, path),
        Look::new(facts),
    )
}

fn check(directory: &StoragePath, point: RestorePoint, mut look: Look) -> PathCheck {
    let file = directory.join(METADATA);
    let (name, place) = (file.to_string(), directory.to_string());
    let modified = look
        .listing(directory)
        .and_then(|listing| listing.get(&file)?.modified);
    let refuse = |damage: Damage| {
        let message = format!(
            "{place} is not a checkpoint or savepoint that Flink can start from: {METADATA} {damage}"
        );
        PathCheck::Damaged(vec![Finding::blocker(METADATA_DAMAGED, message)])
    };
    match look
        .file(&name)
        .map(|bytes| bytes.map(|bytes| Metadata::parse(bytes, &place)))
    {
        None => {}
        Some(None) => return refuse(Damage::Missing),
        Some(Some(Err(error))) if error.is_damage() => return refuse(Damage::Corrupt(error)),
        Some(Some(Err(error))) => look.unknown_format(&name, error),
        Some(Some(Ok(Metadata {
            checkpoint_id,
            state,
            ..
        }))) => {
            let whole = look.state_files(&place, &state);
            if whole {
                let point = RestorePoint {
                    checkpoint_id: Some(checkpoint_id),
                    time: modified,
                    verified: Verified::Files,
                    job_id: job_id_in(directory).map(str::to_owned),
                    size_bytes: Some(state.total_bytes()),
                    ..point
                };
                return PathCheck::Whole {
                    point,
                    max_parallelism: state.max_parallelism(),
                };
            }
        }
    }
    if look.damage.is_empty() {
        PathCheck::Unverified(
            look.doubts
                .into_iter()
                .map(|doubt| doubt.message)
                .collect::<Vec<_>>()
                .join("; "),
        )
    } else {
        PathCheck::Damaged(
            look.damage
                .into_iter()
                .map(|(_, finding)| finding)
                .collect(),
        )
    }
}

/// Every directory below `directories` that holds a `_metadata`, the newest first; and what could not be listed.
///
/// The newest few are validated: `verified` is `files` for a whole one and `none` for a damaged one. For the others
/// it is `pointer`: `_metadata` is there.
pub fn discover(directories: &[String], facts: &Facts) -> (Vec<RestorePoint>, Vec<String>) {
    let mut unlisted = Vec::new();
    let mut roots = Vec::new();
    for directory in directories {
        match StoragePath::parse(directory) {
            Some(root) => roots.push(root),
            None => unlisted.push(format!(
                "{directory}: it is neither an absolute path nor a URI"
            )),
        }
    }
    // Sorted, a directory comes just before those inside it.
    roots.sort();
    roots.dedup_by(|inner, outer| inner.below(outer).is_some());

    let mut found = Vec::new();
    for root in &roots {
        match facts.listing(&root.to_string()).known() {
            Ok(listing) => {
                let files = listing.into_iter().flat_map(|listing| &listing.files);
                let written =
                    files.filter(|(path, file)| path.ends_with("/_metadata") && file.size > 0);
                found.extend(written.filter_map(|(path, file)| {
                    Some((StoragePath::parse(path)?.parent(), file.modified))
                }));
            }
            Err(reason) => unlisted.push(format!("{root}: {reason}")),
        }
    }
    // Object stores keep times to the second only.
    found.sort_by_key(|(directory, modified)| Reverse((*modified, checkpoint_id_in(directory))));

    let describe = |(rank, (directory, time)): (usize, (StoragePath, _))| {
        let point = RestorePoint {
            checkpoint_id: checkpoint_id_in(&directory),
            time,
            verified: Verified::Pointer,
            job_id: job_id_in(&directory).map(str::to_owned),
            ..RestorePoint::at(RestoreSource::Storage, &directory.to_string())
        };
        match (rank < MAX_VALIDATED)
            .then(|| check(&directory, point.clone(), Look::below(&roots, facts)))
        {
            Some(PathCheck::Whole { point, .. }) => point,
            Some(PathCheck::Damaged(_)) => RestorePoint {
                verified: Verified::None,
                ..point
            },
            Some(PathCheck::Unverified(_)) | None => point,
        }
    };
    (
        found.into_iter().enumerate().map(describe).collect(),
        unlisted,
    )
}

/// From `<job id>/chk-<n>`. A savepoint's name has only the first six digits.
fn job_id_in(directory: &StoragePath) -> Option<&str> {
    match directory.segments.as_slice() {
        [.., job, name] if is_job_id(job) && name.starts_with("chk-") => Some(job),
        _ => None,
    }
}

fn checkpoint_id_in(directory: &StoragePath) -> Option<u64> {
    checkpoint_number(directory.name())
}
