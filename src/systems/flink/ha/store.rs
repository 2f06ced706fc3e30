//! One look at everything in storage that a restarted JobManager would open.

use super::super::formats::{CompletedCheckpoint, FormatError, JobGraph, JobResult, StateFile};
use super::super::stored::files::{Damage, Look};
use super::super::version::FlinkVersion;
use super::codes::*;
use super::{HaMetadata, HaSubject, RestorableJob, StoredJobGraph};
use crate::model::{Finding, RestorePoint, StoragePath, Verified, time};

/// Older `completedCheckpoint` files are decoded within these bounds, and beyond them checked by length.
const MAX_OLDER_DECODED: usize = 10;
const MAX_OLDER_DECODED_BYTES: u64 = 1 << 20;

/// The restore point of each job that has one. What is wrong goes into `look`.
pub fn examine(subject: &HaSubject, metadata: &HaMetadata, look: &mut Look) -> Vec<RestorePoint> {
    let ended = job_results(subject, metadata, look);
    // Flink does not load the graph of a job that has ended.
    for graph in metadata
        .job_graphs
        .iter()
        .filter(|graph| !ended.contains(&graph.job_id))
    {
        job_graph(graph, look);
    }
    metadata
        .jobs
        .iter()
        .filter_map(|job| checkpoints(job, look))
        .collect()
}

/// `<storageDir>/<cluster id>`, where the keys' files lie.
fn ha_directory(subject: &HaSubject, metadata: &HaMetadata) -> Option<StoragePath> {
    let checkpoints = metadata
        .jobs
        .iter()
        .flat_map(|job| &job.checkpoints)
        .map(|(_, file)| file);
    match checkpoints
        .chain(metadata.job_graphs.iter().map(|graph| &graph.file))
        .next()
    {
        Some(file) => StoragePath::parse(&file.path).map(|path| path.parent()),
        None => Some(
            StoragePath::parse(subject.storage_dir?)?
                .join(subject.ha_cluster_id.unwrap_or("default")),
        ),
    }
}

/// The jobs that have a dirty entry.
fn job_results(subject: &HaSubject, metadata: &HaMetadata, look: &mut Look) -> Vec<String> {
    let has_store = subject
        .reader()
        .is_none_or(|version| version >= FlinkVersion(1, 15));
    let default = || {
        ha_directory(subject, metadata)
            .map(|ha| ha.parent().join("job-result-store").join(ha.name()))
    };
    let store = subject
        .job_result_store
        .and_then(StoragePath::parse)
        .or_else(default);
    let Some(store) = store.filter(|_| has_store) else {
        return Vec::new();
    };
    let Some(listing) = look.listing(&store) else {
        return Vec::new();
    };

    let mut ended = Vec::new();
    for path in listing.files.keys() {
        let Some(entry) = StoragePath::parse(path).filter(|entry| entry.parent() == store) else {
            continue;
        };
        let Some(stem) = entry.name().strip_suffix(".json") else {
            continue;
        };
        let (job_id, dirty) = stem
            .strip_suffix("_DIRTY")
            .map_or((stem, false), |id| (id, true));
        let is_judged =
            subject.job_id == Some(job_id) || metadata.jobs.iter().any(|job| job.id == job_id);
        // A JobManager reads every dirty entry when it starts, whichever job it is about.
        if !dirty && !is_judged {
            continue;
        }
        let Some(bytes) = look.file(path).flatten() else {
            continue;
        };
        let result = JobResult::parse(bytes);
        let message = match (&result, subject.reader()) {
            (Err(error), _) if dirty => {
                format!("the JobManager would exit on the job result {path}: {error}")
            }
            (result, reader) => {
                let how = result.as_ref().map_or("ended", |result| &result.status);
                let effect = match (dirty, reader) {
                    (false, _) => "would not run it again",
                    (true, Some(FlinkVersion(1, _))) if !subject.session_job => {
                        "would delete its HA metadata and may then start it empty"
                    }
                    (true, _) => "would delete its HA metadata and not restore it",
                };
                format!("{path} records job {job_id} as {how}, so a restarted JobManager {effect}")
            }
        };
        if is_judged || result.is_err() {
            look.damaged(path, Finding::blocker(HA_JOB_RESULT, message));
        }
        ended.extend(dirty.then(|| job_id.to_owned()));
    }
    ended
}

/// The bytes of a file that a key points to, or how it is damaged. `None` if we cannot tell.
fn read<'f>(file: &StateFile, look: &mut Look<'f>) -> Option<Result<&'f [u8], Damage>> {
    let bytes = look.file(&file.path)?;
    Some(
        match Damage::of(file.length, bytes.map(|bytes| bytes.len() as u64)) {
            Some(damage) => Err(damage),
            None => bytes.ok_or(Damage::Missing),
        },
    )
}

fn job_graph(stored: &StoredJobGraph, look: &mut Look) {
    let StoredJobGraph {
        job_id,
        config_map,
        key,
        file,
    } = stored;
    let fatal = |what: &str, path: &str, damage: Damage| {
        let message = format!(
            "the JobManager would exit: {what} {path} {damage} (key {key} of {config_map})"
        );
        Finding::blocker(HA_JOB_GRAPH_DAMAGED, message)
    };
    let graph =
        match read(file, look).map(|bytes| bytes.map(|bytes| (bytes, JobGraph::parse(bytes)))) {
            None => return,
            Some(Err(damage)) => {
                return look.damaged(&file.path, fatal("the job graph", &file.path, damage));
            }
            Some(Ok((_, Ok(graph)))) => graph,
            // A job graph can hold the user's classes, and those may write themselves in a way that only they can read.
            Some(Ok(([0xac, 0xed, ..], Err(error)))) => {
                return look.unknown_format(&file.path, error);
            }
            Some(Ok((_, Err(error)))) => {
                return look.damaged(
                    &file.path,
                    fatal("the job graph", &file.path, Damage::Corrupt(error)),
                );
            }
        };
    let Some(blobs) = StoragePath::parse(&file.path).map(|path| path.parent().join("blob")) else {
        return;
    };
    for name in &graph.jar_blobs {
        let Some(listing) = look.listing(&blobs) else {
            return;
        };
        // From Flink 2.3 a jar can also be filed under its application.
        if !listing
            .files
            .iter()
            .any(|(path, file)| path.ends_with(name) && file.size > 0)
        {
            let path = format!("{blobs}/job_{job_id}/{name}");
            look.damaged(&path, fatal("the job's jar", &path, Damage::Missing));
        }
    }
}

fn checkpoints(job: &RestorableJob, look: &mut Look) -> Option<RestorePoint> {
    let mut newest = None;
    for (age, (id, file)) in job.checkpoints.iter().enumerate() {
        let damage = if age == 0
            || (age <= MAX_OLDER_DECODED && file.length.bytes() <= MAX_OLDER_DECODED_BYTES)
        {
            match read(file, look).map(|bytes| bytes.map(CompletedCheckpoint::parse)) {
                None => None,
                Some(Err(damage)) => Some(damage),
                Some(Ok(Err(error))) if error.is_damage() => Some(Damage::Corrupt(error)),
                Some(Ok(Err(error))) => {
                    look.unknown_format(&file.path, error);
                    None
                }
                Some(Ok(Ok(checkpoint))) => {
                    newest = newest.or((age == 0).then_some(checkpoint));
                    None
                }
            }
        } else {
            look.damage_by_length(&file.path, file.length)
        };
        if let Some(damage) = damage {
            let which = if age == 0 {
                "checkpoint"
            } else {
                "the older checkpoint"
            };
            let message = format!(
                "the JobManager would exit: {}, which describes {which} {id}, {damage}",
                file.path
            );
            look.damaged(
                &file.path,
                Finding::blocker(HA_CHECKPOINT_FILE_DAMAGED, message),
            );
        }
    }
    let pointer = job.restore_point()?;
    Some(match newest {
        Some(checkpoint) => state_files(&checkpoint, pointer, look),
        None => pointer,
    })
}

fn state_files(
    checkpoint: &CompletedCheckpoint,
    pointer: RestorePoint,
    look: &mut Look,
) -> RestorePoint {
    let CompletedCheckpoint {
        id,
        external_pointer: path,
        state,
        unknown_handles,
        ..
    } = checkpoint;
    let mut whole = look.state_files(&format!("checkpoint {id}"), state);
    if !unknown_handles.is_empty() {
        let types = unknown_handles
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        look.unknown_format(
            path,
            FormatError::Unsupported(format!("the handle type {types}")),
        );
        whole = false;
    }
    if look.is_known_missing(&format!("{path}/_metadata")) && whole {
        let message = format!(
            "{path} has no _metadata: a restart does not need it, but `restore` from that path would"
        );
        look.notes.push(Finding::info(METADATA_DAMAGED, message));
    }
    RestorePoint {
        path: Some(path.clone()),
        time: checkpoint.triggered_at.and_then(time::from_millis),
        size_bytes: Some(state.total_bytes()),
        verified: if whole {
            Verified::Files
        } else {
            Verified::Pointer
        },
        ..pointer
    }
}
