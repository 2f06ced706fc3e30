//! The writes that a migration is made of.

use super::metas::replicas_of;
use crate::model::{Edit, Step, StepId, json};
use crate::systems::risingwave::cluster::{Cluster, PAUSE};
use crate::systems::risingwave::note::{ANNOTATION, Note, Saved, Stage};
use crate::systems::risingwave::workload::Workload;

/// Notes the old metas as they are now, keeping what an earlier note knew.
pub fn note_old(cluster: &Cluster, stage: Stage) -> Step {
    let saved = |old: &Workload| Saved {
        name: old.object.name().to_owned(),
        uid: old.object.meta.uid.clone(),
        replicas: replicas_of(old, cluster),
    };
    let note = Note {
        stage,
        was_paused: cluster
            .note
            .as_ref()
            .map_or(cluster.is_paused(), |note| note.was_paused),
        workloads: cluster.old_metas().into_iter().map(saved).collect(),
    };
    let pauses = stage == Stage::Prepared;
    let description = if pauses {
        "pause the operator, and save how the old meta runs in an annotation"
    } else {
        "save how the old meta runs in an annotation"
    };
    annotate(cluster, Some(&note), pauses)
        .step(description)
        .with_id(StepId::NoteOldMeta)
}

pub fn stop_old(old: &Workload) -> Step {
    scale(old, 0)
        .step(format!("stop the old meta: scale {old} to 0"))
        .with_id(StepId::StopOldMeta)
}

pub fn lift_pause(cluster: &Cluster, note: &Note) -> Step {
    annotate(cluster, Some(&note.at(Stage::Released)), false)
        .step("lift the pause, so that the operator starts the new meta")
        .with_id(StepId::LiftPause)
}

pub fn start_new(set: &Workload, replicas: u32) -> Step {
    scale(set, replicas)
        .step(format!("scale {set} to {replicas}"))
        .with_id(StepId::StartNewMeta)
}

pub fn delete_old(old: &Workload) -> Step {
    Step::delete(format!("delete the old meta: {old}"), old.object).with_id(StepId::DeleteOldMeta)
}

/// Removes the note, and the pause unless somebody else had set it.
pub fn remove_note(cluster: &Cluster, note: &Note, description: &str) -> Step {
    annotate(cluster, None, note.was_paused)
        .step(description)
        .with_id(StepId::RemoveNote)
}

/// Pauses the operator, and stores `note`.
pub fn pause_again(cluster: &Cluster, note: &Note, reason: &str) -> Step {
    annotate(cluster, Some(note), true)
        .step(format!("pause the operator again, {reason}"))
        .with_id(StepId::PauseAgain)
}

pub fn stop_new(set: &Workload) -> Step {
    scale(set, 0)
        .step(format!("stop the new meta: scale {set} to 0"))
        .with_id(StepId::StopNewMeta)
}

/// Scales up the first old meta that has fewer replicas than it had, if there is one.
pub fn restore_old(cluster: &Cluster) -> Option<Step> {
    let old = cluster
        .old_metas()
        .into_iter()
        .find(|old| old.replicas() < replicas_of(old, cluster))?;
    let replicas = replicas_of(old, cluster);
    let step =
        scale(old, replicas).step(format!("put the old meta back: scale {old} to {replicas}"));
    Some(step.with_id(StepId::RestoreOldMeta))
}

fn scale<'o>(workload: &Workload<'o>, replicas: u32) -> Edit<'o> {
    Edit::of(workload.object).set(&["spec", "replicas"], replicas.into())
}

/// Writes or removes the note and the pause in one patch, provided that both still are as they were
/// read.
fn annotate<'o>(cluster: &Cluster<'o>, note: Option<&Note>, paused: bool) -> Edit<'o> {
    let [note_path, pause_path] = [ANNOTATION, PAUSE].map(|key| ["metadata", "annotations", key]);
    let edit = Edit::of(cluster.live)
        .guard(&json::pointer(&note_path))
        .guard(&json::pointer(&pause_path));
    let edit = match note {
        Some(note) => edit.set(
            &note_path,
            serde_json::to_string(note).unwrap_or_default().into(),
        ),
        None => edit.remove(&note_path),
    };
    if paused == cluster.is_paused() {
        edit
    } else if paused {
        edit.set(&pause_path, "true".into())
    } else {
        edit.remove(&pause_path)
    }
}
