//! What the commands answer. One value feeds the table and every `-o`; the JSON keys are public.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::display::display_as_serialized;
use super::{
    Check, Finding, Health, Outcome, RestorePoint, Revision, Source, StartingState, StateProof,
    Status, Target, Verb,
};

/// One resource in the answer of `status`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StatusItem {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub status: Status,
}

/// One resource in the answer of `check`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CheckItem {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub check: Check,
    /// Only for `check -f`.
    #[serde(flatten)]
    pub deploy: Option<Box<Deploy>>,
}

/// What deploying a release would do to one resource.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Deploy {
    pub action: DeployAction,
    /// `None` where only `effect` tells.
    pub restarts: Option<bool>,
    pub effect: String,
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DeployAction {
    Create,
    Update,
    Delete,
    None,
    Unknown,
}

display_as_serialized!(DeployAction);

/// One resource in the answer of `export`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExportItem {
    #[serde(flatten)]
    pub target: Target,
    /// `None` if the export is refused.
    pub manifest: Option<Value>,
    pub restore_point: Option<RestorePoint>,
    pub findings: Vec<Finding>,
}

/// One row of `restore-points`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RestorePointItem {
    #[serde(flatten)]
    pub target: Target,
    #[serde(flatten)]
    pub point: RestorePoint,
}

/// One row of `history`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RevisionItem {
    #[serde(flatten)]
    pub target: Target,
    pub revision: u32,
    pub id: String,
    pub stored: bool,
    pub version: Option<String>,
    pub health: Health,
    pub state: StartingState,
    pub source: Source,
    pub current: bool,
    pub time: Option<Timestamp>,
    pub user: Option<String>,
    pub cause: Option<String>,
    pub applied: bool,
    pub earlier_life: bool,
    /// The resource does not exist any more.
    pub deleted: bool,
    pub verb: Option<Verb>,
    pub outcome: Option<Outcome>,
    pub accepted: Vec<String>,
    pub job_id: Option<String>,
    pub restore_points: Vec<RestorePoint>,
    /// Masked, and only with `--revision`.
    pub spec: Option<Value>,
}

impl RevisionItem {
    pub fn new(target: &Target, revision: &Revision, state: StartingState) -> Self {
        let seen = &revision.seen;
        Self {
            target: target.clone(),
            revision: revision.number,
            id: revision.id.clone(),
            stored: revision.stored,
            version: revision.version.clone(),
            health: seen.health,
            state,
            source: seen.source,
            current: revision.current,
            time: seen.time,
            user: seen.user.clone(),
            cause: seen.cause.clone(),
            applied: revision.applied,
            earlier_life: revision.earlier_life,
            deleted: false,
            verb: revision.verb,
            outcome: revision.outcome,
            accepted: revision.accepted.clone(),
            job_id: seen.job_id.clone(),
            restore_points: seen.restore_points.clone(),
            spec: None,
        }
    }
}

/// A field that differs, with its values masked. A side that lacks the field is null.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub path: String,
    pub from: Value,
    pub to: Value,
}

/// One resource in the answer of `diff`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DiffItem {
    #[serde(flatten)]
    pub target: Target,
    pub from_revision: Option<u32>,
    pub to_revision: Option<u32>,
    pub changes: Vec<Change>,
    pub effect: String,
    pub findings: Vec<Finding>,
}

/// What a write did to one resource.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResultItem {
    #[serde(flatten)]
    pub target: Target,
    pub outcome: Outcome,
    /// This run wrote to the resource or its workloads. Records do not count.
    pub changed: bool,
    pub revision: Option<u32>,
    /// The steps taken, or in a dry run those that would be.
    pub steps: Vec<String>,
    pub findings: Vec<Finding>,
    pub version: Option<String>,
    pub changes: Vec<Change>,
    pub effect: Option<String>,
    pub restore_point: Option<RestorePoint>,
    pub proof: Option<StateProof>,
    pub state: Option<StartingState>,
}

impl ResultItem {
    pub fn new(target: Target, outcome: Outcome) -> Self {
        Self {
            target,
            outcome,
            changed: false,
            revision: None,
            steps: Vec::new(),
            findings: Vec::new(),
            version: None,
            changes: Vec::new(),
            effect: None,
            restore_point: None,
            proof: None,
            state: None,
        }
    }

    /// Whether the outcome is a good one, and no request failed on the way.
    pub fn went_well(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Succeeded | Outcome::Unchanged | Outcome::Submitted | Outcome::Planned
        ) && !self.met_error()
    }

    /// Whether a request failed.
    pub fn met_error(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == super::codes::ERROR)
    }

    /// Whether a wait could not see what it was to watch.
    pub fn went_unobserved(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == super::codes::NOT_OBSERVED)
    }

    /// Whether all that blocks it is that `--rehearse` could not tell.
    pub fn lacks_only_a_rehearsal(&self) -> bool {
        let mut blockers = self.findings.iter().filter(|it| it.blocks()).peekable();
        blockers.peek().is_some() && blockers.all(|it| it.code == super::codes::NOT_REHEARSED)
    }

    /// Whether the job had state to restore, and that could not be confirmed.
    pub fn lacks_proof(&self) -> bool {
        self.proof == Some(StateProof::NotVerified)
    }
}

/// Something that could not be looked at.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Skipped {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub reason: String,
}

impl Skipped {
    /// One resource that was left out.
    pub fn of(target: &Target, reason: impl Into<String>) -> Self {
        Self {
            kind: target.resource.kind.to_owned(),
            namespace: Some(target.namespace.clone()),
            name: Some(target.name.clone()),
            reason: reason.into(),
        }
    }
}
