//! A migration as one process sees it. `forward` and `undo` decide its steps.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::health;
use crate::model::{Facts, Finding, Next, Operation, Outcome, Progress, RolloutResult, StepId};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::codes;
use crate::systems::risingwave::phase;

/// How long the operator gets to make the StatefulSet. One that can does so within a second.
pub const CREATION_TIMEOUT: Duration = Duration::from_secs(20);
/// How soon to repeat a request whose answer no watch would bring.
pub const ASK_AGAIN: Duration = Duration::from_secs(2);

/// What a plan stores in the record for following it. Add to it, never rename a field.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MigrationNotes {
    /// The UIDs of new meta pods that ran beside the old meta, whose crashes prove nothing.
    pub rivals: Vec<String>,
    /// An abort goes on to hand the cluster back to the old operator.
    pub hand_back: bool,
}

/// All that the next step is decided from.
pub struct Migration<'m> {
    pub cluster: &'m Cluster<'m>,
    pub facts: &'m Facts,
    pub notes: &'m MigrationNotes,
    /// `None` while the migration is only being planned.
    pub operation: Option<&'m Operation>,
}

impl<'m> Migration<'m> {
    /// A migration in which this process has taken no step yet.
    pub fn planned(cluster: &'m Cluster<'m>, notes: &'m MigrationNotes, facts: &'m Facts) -> Self {
        Self {
            cluster,
            facts,
            notes,
            operation: None,
        }
    }

    pub fn wait(&self, summary: impl Into<String>, until: Option<Timestamp>) -> Next {
        Next::Wait(Progress {
            until,
            ..self.progress(summary)
        })
    }

    /// The progress of a migration that must not be left as it is.
    pub fn progress(&self, summary: impl Into<String>) -> Progress {
        let pods = self
            .cluster
            .workloads
            .iter()
            .flat_map(|workload| &workload.pods);
        let mut findings = health::pods::warnings(pods.map(|pod| pod.object));
        let message =
            "the migration is not finished: run it again, or put the old meta back with --abort";
        findings.push(
            Finding::warning(codes::MIGRATION_OPEN, message)
                .next(self.cluster.suggest("migrate meta")),
        );
        Progress {
            components: phase::components(self.cluster),
            findings,
            critical: true,
            ..Progress::new(summary)
        }
    }

    /// When this process last took that step.
    pub fn time_of(&self, id: StepId) -> Option<Timestamp> {
        self.operation?.time_of(id)
    }

    /// When this process began to follow the migration.
    pub fn since(&self) -> Timestamp {
        self.operation
            .map_or(self.facts.now, |operation| operation.since)
    }
}

pub fn done(outcome: Outcome, findings: impl IntoIterator<Item = Finding>) -> Next {
    // How a migration ends says nothing about the spec, which it does not change.
    Next::Done(RolloutResult {
        tried_spec: false,
        ..RolloutResult::new(outcome, findings)
    })
}

/// What to do next with a cluster that has been prepared.
pub fn prepared(cluster: &Cluster) -> Finding {
    let message = "the operator is paused for this cluster, and the old meta keeps serving. Once \
                   every RisingWave is prepared, upgrade the CRDs and the operator to v0.2.5, \
                   then finish the migration";
    Finding::info(codes::MIGRATION_OPEN, message).next(cluster.suggest("migrate meta"))
}
