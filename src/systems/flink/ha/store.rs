//! Checks everything in storage that a restarted JobManager would open.

use super::metadata::{HaMetadata, HaSubject, RestorableJob, StoredJobGraph};
use crate::model::{Finding, RestorePoint, StoragePath, Verified, time};
use crate::systems::flink::checkpoints::files::{Damage, StorageCheck};
use crate::systems::flink::codes::*;
use crate::systems::flink::formats::{
    CompletedCheckpoint, FormatError, JobGraph, JobResult, StateFile,
};
use crate::systems::flink::resource::version::FlinkVersion;

/// Older `completedCheckpoint` files are decoded within these bounds, and beyond them checked by
/// length.
const MAX_OLDER_DECODED: usize = 10;
const MAX_OLDER_DECODED_BYTES: u64 = 1 << 20;

/// The restore point of each job that has one. What is wrong is recorded in `storage`.
pub fn examine(
    subject: &HaSubject,
    metadata: &HaMetadata,
    storage: &mut StorageCheck,
) -> Vec<RestorePoint> {
    application_results(subject, metadata, storage);
    let ended = job_results(subject, metadata, storage);
    // Flink does not load the graph of a job that has ended.
    for graph in metadata
        .job_graphs
        .iter()
        .filter(|graph| !ended.contains(&graph.job_id))
    {
        job_graph(graph, storage);
    }
    metadata
        .jobs
        .iter()
        .filter_map(|job| checkpoints(job, storage))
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

/// The directory of the job result store, which Flink has from 1.15.
fn job_result_store(subject: &HaSubject, metadata: &HaMetadata) -> Option<StoragePath> {
    if subject
        .reader()
        .is_some_and(|version| version < FlinkVersion(1, 15))
    {
        return None;
    }
    subject
        .job_result_store
        .and_then(StoragePath::parse)
        .or_else(|| {
            ha_directory(subject, metadata)
                .map(|ha| ha.parent().join("job-result-store").join(ha.name()))
        })
}

/// Checks the application result store of Flink 2.3 and later. Unlike the job result store, it keeps
/// its path from one deployment to the next.
fn application_results(subject: &HaSubject, metadata: &HaMetadata, storage: &mut StorageCheck) {
    if subject.reader() < Some(FlinkVersion(2, 3)) {
        return;
    }
    let store = subject
        .application_result_store
        .and_then(StoragePath::parse)
        .or_else(|| {
            let ha = ha_directory(subject, metadata)?;
            Some(ha.parent().join("application-result-store").join(ha.name()))
        });
    let Some(listing) = store.and_then(|store| storage.listing(&store)) else {
        return;
    };
    for path in listing
        .files
        .keys()
        .filter(|path| path.ends_with("_DIRTY.json"))
    {
        let message =
            format!("{path} records an application as ended, so a new JobManager may run no job");
        storage.damaged(
            path,
            Finding::acceptable_blocker(HA_APPLICATION_RESULT, message),
        );
    }
}

/// Checks the job result store, and returns the jobs that have a dirty entry there: they have
/// ended, and Flink has yet to clean up after them.
fn job_results(
    subject: &HaSubject,
    metadata: &HaMetadata,
    storage: &mut StorageCheck,
) -> Vec<String> {
    let Some(store) = job_result_store(subject, metadata) else {
        return Vec::new();
    };
    let Some(listing) = storage.listing(&store) else {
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
        let Some(bytes) = storage.file(path).flatten() else {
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
            storage.damaged(path, Finding::acceptable_blocker(HA_JOB_RESULT, message));
        }
        if dirty {
            ended.push(job_id.to_owned());
        }
    }
    ended
}

/// The bytes of a file that a key points to, or how it is damaged. `None` if we cannot tell.
fn read<'f>(file: &StateFile, storage: &mut StorageCheck<'f>) -> Option<Result<&'f [u8], Damage>> {
    let bytes = storage.file(&file.path)?;
    Some(
        match Damage::of(file.length, bytes.map(|bytes| bytes.len() as u64)) {
            Some(damage) => Err(damage),
            None => bytes.ok_or(Damage::Missing),
        },
    )
}

/// Checks a stored job graph and its jars.
fn job_graph(stored: &StoredJobGraph, storage: &mut StorageCheck) {
    let StoredJobGraph {
        job_id,
        holder,
        key,
        file,
    } = stored;
    let fatal = |what: &str, path: &str, damage: Damage| {
        let message =
            format!("the JobManager would exit: {what} {path} {damage} (key {key} of {holder})");
        Finding::acceptable_blocker(HA_JOB_GRAPH_DAMAGED, message)
    };
    let bytes = match read(file, storage) {
        Some(Ok(bytes)) => bytes,
        Some(Err(damage)) => {
            return storage.damaged(&file.path, fatal("the job graph", &file.path, damage));
        }
        None => return,
    };
    let graph = match JobGraph::parse(bytes) {
        Ok(graph) => graph,
        // A job graph can hold the user's classes, and those may write themselves in a form that
        // only they can read. So a file that begins as a Java stream is not called damaged.
        Err(error) if bytes.starts_with(&[0xac, 0xed]) => {
            return storage.unknown_format(&file.path, error);
        }
        Err(error) => {
            return storage.damaged(
                &file.path,
                fatal("the job graph", &file.path, Damage::Corrupt(error)),
            );
        }
    };
    let Some(blobs) = StoragePath::parse(&file.path).map(|path| path.parent().join("blob")) else {
        return;
    };
    for name in &graph.jar_blobs {
        let Some(listing) = storage.listing(&blobs) else {
            return;
        };
        // From Flink 2.3 a jar can also be filed under its application.
        if !listing
            .files
            .iter()
            .any(|(path, file)| path.ends_with(name) && file.size > 0)
        {
            let path = format!("{blobs}/job_{job_id}/{name}");
            storage.damaged(&path, fatal("the job's jar", &path, Damage::Missing));
        }
    }
}

/// Checks every `completedCheckpoint` file of a job, since the JobManager reads them all, and then
/// the state of the newest.
fn checkpoints(job: &RestorableJob, storage: &mut StorageCheck) -> Option<RestorePoint> {
    let mut newest = None;
    for (age, (id, file)) in job.checkpoints.iter().enumerate() {
        let is_decoded = age == 0
            || (age <= MAX_OLDER_DECODED && file.length.bytes() <= MAX_OLDER_DECODED_BYTES);
        let damage = if is_decoded {
            match completed_checkpoint(file, storage) {
                Ok(checkpoint) if age == 0 => {
                    newest = checkpoint;
                    None
                }
                decoded => decoded.err(),
            }
        } else {
            storage.damage_by_length(&file.path, file.length)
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
            storage.damaged(
                &file.path,
                Finding::acceptable_blocker(HA_CHECKPOINT_FILE_DAMAGED, message),
            );
        }
    }
    let pointer = job.restore_point()?;
    Some(match newest {
        Some(checkpoint) => state_files(&checkpoint, pointer, storage),
        None => pointer,
    })
}

/// Reads a `completedCheckpoint` file. `Ok(None)` if we cannot tell whether it is whole.
fn completed_checkpoint(
    file: &StateFile,
    storage: &mut StorageCheck,
) -> Result<Option<CompletedCheckpoint>, Damage> {
    let Some(bytes) = read(file, storage).transpose()? else {
        return Ok(None);
    };
    match CompletedCheckpoint::parse(bytes) {
        Ok(checkpoint) => Ok(Some(checkpoint)),
        Err(error) if error.is_damage() => Err(Damage::Corrupt(error)),
        Err(error) => {
            storage.unknown_format(&file.path, error);
            Ok(None)
        }
    }
}

/// Checks the files that a checkpoint names, and returns `pointer` with what they tell.
fn state_files(
    checkpoint: &CompletedCheckpoint,
    pointer: RestorePoint,
    storage: &mut StorageCheck,
) -> RestorePoint {
    let CompletedCheckpoint {
        id,
        external_pointer: path,
        state,
        unknown_handles,
        ..
    } = checkpoint;
    let mut whole = storage.state_files(&format!("checkpoint {id}"), state);
    if !unknown_handles.is_empty() {
        let types = unknown_handles
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        storage.unknown_format(
            path,
            FormatError::Unsupported(format!("the handle type {types}")),
        );
        whole = false;
    }
    if storage.is_known_missing(&format!("{path}/_metadata")) && whole {
        let message = format!(
            "{path} has no _metadata: a restart does not need it, but `restore` from that path \
             would"
        );
        storage.notes.push(Finding::info(METADATA_DAMAGED, message));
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
