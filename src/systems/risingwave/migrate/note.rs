//! The annotation that marks an open migration. It is on the resource so that any run, by anyone, can carry on.

use serde::{Deserialize, Serialize};

use crate::model::{Edit, Object, Step, json};
use crate::systems::risingwave::cluster::{Cluster, PAUSE};
use crate::systems::risingwave::workload::Workload;

const ANNOTATION: &str = "streamops/meta-migration";

/// Stored in the cluster: add to it, never rename.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Note {
    pub stage: Stage,
    /// Somebody else had paused the operator, so the migration leaves it paused.
    pub was_paused: bool,
    pub workloads: Vec<Saved>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// The operator is to stay paused.
    #[default]
    Prepared,
    /// The operator is free to run the StatefulSet.
    Released,
    /// The old meta is being put back, or is back.
    PuttingBack,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub name: String,
    pub uid: String,
    pub replicas: u32,
}

impl Note {
    /// A damaged note still marks an open migration, and is written anew.
    pub fn on(live: &Object) -> Option<Self> {
        live.annotation(ANNOTATION)
            .map(|text| serde_json::from_str(text).unwrap_or_default())
    }

    /// For the old metas as they are now, keeping what an earlier note knew.
    pub fn taken(cluster: &Cluster, stage: Stage) -> Self {
        let saved = |old: &Workload| Saved {
            name: old.object.name().to_owned(),
            uid: old.object.meta.uid.clone(),
            replicas: replicas_of(old, cluster),
        };
        let was_paused = cluster
            .note
            .as_ref()
            .map_or(cluster.is_paused(), |note| note.was_paused);
        Self {
            stage,
            was_paused,
            workloads: cluster.old_metas().into_iter().map(saved).collect(),
        }
    }

    pub fn covers(&self, old: &Workload) -> bool {
        self.workloads
            .iter()
            .any(|saved| saved.uid == old.object.meta.uid)
    }

    pub fn at(&self, stage: Stage) -> Self {
        Self {
            stage,
            ..self.clone()
        }
    }
}

/// How many pods an old meta has when it runs.
pub fn replicas_of(old: &Workload, cluster: &Cluster) -> u32 {
    let saved = cluster
        .note
        .iter()
        .flat_map(|note| &note.workloads)
        .find(|saved| saved.uid == old.object.meta.uid);
    let in_spec = cluster
        .groups
        .iter()
        .find(|group| group.id == old.group)
        .map(|group| group.replicas);
    saved
        .map(|saved| saved.replicas)
        .or(Some(old.replicas()).filter(|count| *count > 0))
        .or(in_spec)
        .unwrap_or(0)
}

/// Writes or removes the note and the pause in one patch, provided that both still are as they were read.
pub fn mark(cluster: &Cluster, note: Option<&Note>, paused: bool, description: &str) -> Step {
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
    let edit = match (paused, cluster.is_paused()) {
        (true, false) => edit.set(&pause_path, "true".into()),
        (false, true) => edit.remove(&pause_path),
        _ => edit,
    };
    edit.step(description)
}
