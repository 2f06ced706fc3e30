//! Checkpoints and savepoints as they lie in storage: finding them, and whether a job could start
//! from one.

use std::cmp::Reverse;

use super::files::{Damage, StorageCheck};
use super::paths::{checkpoint_number, is_job_id};
use crate::model::{Facts, Finding, RestorePoint, RestoreSource, StoragePath, Verified};
use crate::systems::flink::codes::METADATA_DAMAGED;
use crate::systems::flink::formats::Metadata;

const METADATA: &str = "_metadata";
/// How many restore points one command validates. Each takes a download of its `_metadata`.
pub const MAX_VALIDATED: usize = 20;

/// Whether a job could start from a path.
#[derive(Clone, Debug, PartialEq)]
pub enum PathCheck {
    Whole {
        point: RestorePoint,
        /// The lowest among the operators that have state and can run in parallel.
        max_parallelism: Option<u32>,
    },
    /// With a blocker for each kind of damage.
    Damaged(Vec<Finding>),
    /// We cannot tell, for this reason.
    Unverified(String),
}

/// Whether Flink could start a job from `path`: a checkpoint's or savepoint's directory, or its
/// `_metadata`.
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
        StorageCheck::new(facts),
    )
}

fn check(directory: &StoragePath, point: RestorePoint, mut storage: StorageCheck) -> PathCheck {
    let file = directory.join(METADATA);
    let (name, place) = (file.to_string(), directory.to_string());
    let modified = storage
        .listing(directory)
        .and_then(|listing| listing.get(&file)?.modified);
    let refuse = |damage: Damage| {
        let message = format!(
            "{place} is not a checkpoint or savepoint that Flink can start from: {METADATA} \
             {damage}"
        );
        PathCheck::Damaged(vec![Finding::acceptable_blocker(METADATA_DAMAGED, message)])
    };
    let bytes = match storage.file(&name) {
        Some(Some(bytes)) => bytes,
        Some(None) => return refuse(Damage::Missing),
        None => return not_whole(storage),
    };
    let metadata = match Metadata::parse(bytes, &place) {
        Ok(metadata) => metadata,
        Err(error) if error.is_damage() => return refuse(Damage::Corrupt(error)),
        Err(error) => {
            storage.unknown_format(&name, error);
            return not_whole(storage);
        }
    };
    if !storage.state_files(&place, &metadata.state) {
        return not_whole(storage);
    }
    PathCheck::Whole {
        point: RestorePoint {
            checkpoint_id: Some(metadata.checkpoint_id),
            time: modified,
            verified: Verified::Files,
            job_id: job_id_in(directory).map(str::to_owned),
            size_bytes: Some(metadata.state.total_bytes()),
            ..point
        },
        max_parallelism: metadata.state.max_parallelism(),
    }
}

/// The damage that a pass has found, or else its doubts.
fn not_whole(storage: StorageCheck) -> PathCheck {
    if storage.damage.is_empty() {
        let doubts: Vec<_> = storage
            .doubts
            .into_iter()
            .map(|doubt| doubt.message)
            .collect();
        PathCheck::Unverified(doubts.join("; "))
    } else {
        PathCheck::Damaged(
            storage
                .damage
                .into_iter()
                .map(|(_, finding)| finding)
                .collect(),
        )
    }
}

/// Every directory below `directories` that holds a `_metadata`, the newest first; and what could
/// not be listed.
///
/// The newest few are validated: `verified` is `files` for a whole one and `none` for a damaged
/// one. For the others it is `pointer`: `_metadata` is there.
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
    // Object stores keep times to the second only, so the checkpoint id breaks ties.
    found.sort_by_key(|(directory, modified)| Reverse((*modified, checkpoint_id_in(directory))));

    let describe = |(rank, (directory, time)): (usize, (StoragePath, _))| {
        let point = RestorePoint {
            checkpoint_id: checkpoint_id_in(&directory),
            time,
            verified: Verified::Pointer,
            job_id: job_id_in(&directory).map(str::to_owned),
            ..RestorePoint::at(RestoreSource::Storage, &directory.to_string())
        };
        if rank >= MAX_VALIDATED {
            return point;
        }
        match check(
            &directory,
            point.clone(),
            StorageCheck::below(&roots, facts),
        ) {
            PathCheck::Whole { point, .. } => point,
            PathCheck::Damaged(_) => RestorePoint {
                verified: Verified::None,
                ..point
            },
            PathCheck::Unverified(_) => point,
        }
    };
    (
        found.into_iter().enumerate().map(describe).collect(),
        unlisted,
    )
}

/// The job ID in `<job id>/chk-<n>`. A savepoint's name has only the first six digits of one.
fn job_id_in(directory: &StoragePath) -> Option<&str> {
    match directory.segments.as_slice() {
        [.., job, name] if is_job_id(job) && name.starts_with("chk-") => Some(job),
        _ => None,
    }
}

fn checkpoint_id_in(directory: &StoragePath) -> Option<u64> {
    checkpoint_number(directory.name())
}
