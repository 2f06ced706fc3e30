//! The annotation that marks an open migration. It is on the resource so that any run, by anyone,
//! can carry on.

use serde::{Deserialize, Serialize};

use super::workload::Workload;
use crate::model::Object;

/// The annotation that holds a [`Note`] as JSON.
pub const ANNOTATION: &str = "streamops/meta-migration";

/// How far a migration has come, and what it must be able to restore. It is stored in the cluster:
/// add to it, never rename.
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

/// An old meta workload as it was before the migration.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saved {
    pub name: String,
    pub uid: String,
    pub replicas: u32,
}

impl Note {
    /// The note on `live`. A damaged one still marks an open migration, and is written anew.
    pub fn on(live: &Object) -> Option<Self> {
        live.annotation(ANNOTATION)
            .map(|text| serde_json::from_str(text).unwrap_or_default())
    }

    /// Whether `old` is one of the workloads that were noted.
    pub fn covers(&self, old: &Workload) -> bool {
        self.workloads
            .iter()
            .any(|saved| saved.uid == old.object.meta.uid)
    }

    /// The same note at another stage.
    pub fn at(&self, stage: Stage) -> Self {
        Self {
            stage,
            ..self.clone()
        }
    }
}
