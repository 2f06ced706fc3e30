//! Trying a release in a pod of its own, and what a checkpoint or savepoint holds.

use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde::Serialize;
use serde_json::Value;

use super::display::display_as_serialized;
use super::{Finding, Object, RestorePoint, Target, Verdict, codes};

/// A release to try.
#[derive(Clone, Debug)]
pub struct Trial {
    pub live: Object,
    pub wanted: Value,
    /// The state to try it with, in place of the one that the operator would give it.
    pub from: Option<String>,
}

/// A short-lived pod that runs a program only far enough to see what it would do.
#[derive(Clone, Debug)]
pub struct Probe {
    pub role: ProbeRole,
    /// Its first container is the one whose log has the answer.
    pub pod: PodTemplateSpec,
}

/// Whose program a probe runs: the release's, or that of the spec which it would replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProbeRole {
    New,
    Old,
}

/// How a probe's pod ended.
#[derive(Clone, Debug, PartialEq)]
pub enum ProbeEnd {
    Exited {
        code: i32,
        log: String,
    },
    /// For a cause that would stop the real pod too.
    CannotStart {
        why: String,
        is_the_image: bool,
    },
    /// For a cause that says nothing of the release.
    NotTried(String),
}

/// What a rehearsal has shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rehearsal {
    pub restore_point: Option<RestorePoint>,
    pub operators: Vec<OperatorFate>,
    pub findings: Vec<Finding>,
    /// The release would start with no state.
    #[serde(skip)]
    pub is_stateless: bool,
}

impl Rehearsal {
    pub fn not_tried(why: impl Into<String>) -> Self {
        Self {
            findings: vec![Finding::acceptable_blocker(codes::NOT_REHEARSED, why)],
            ..Self::default()
        }
    }

    /// What could not be tried stays unknown, even once that has been accepted.
    pub fn verdict(&self) -> Verdict {
        let is_doubt = |finding: &Finding| finding.code == codes::NOT_REHEARSED;
        if self.findings.iter().any(|it| it.blocks() && !is_doubt(it)) {
            Verdict::Unsafe
        } else if self.findings.iter().any(is_doubt) {
            Verdict::Unknown
        } else if self.is_stateless {
            Verdict::Stateless
        } else {
            Verdict::Safe
        }
    }
}

/// One operator of a job's dataflow, and what becomes of its state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OperatorFate {
    pub id: String,
    pub name: Option<String>,
    pub state_bytes: Option<u64>,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Restored,
    /// The state has nothing for it.
    New,
    /// The release has no place for it.
    Dropped,
    Incompatible,
}
display_as_serialized!(ProbeRole, Fate);

/// One resource in the answer of `rehearse`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RehearsalItem {
    #[serde(flatten)]
    pub target: Target,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub rehearsal: Rehearsal,
}

impl RehearsalItem {
    pub fn new(target: Target, rehearsal: Rehearsal) -> Self {
        Self {
            target,
            verdict: rehearsal.verdict(),
            rehearsal,
        }
    }
}

/// The answer of `inspect`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InspectionItem {
    pub path: String,
    pub checkpoint_id: u64,
    /// `None` in a format too old to say.
    pub savepoint: Option<bool>,
    pub state_bytes: u64,
    pub operators: Vec<InspectedOperator>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InspectedOperator {
    pub id: String,
    pub name: Option<String>,
    pub uid: Option<String>,
    pub parallelism: u32,
    pub max_parallelism: u32,
    pub state_bytes: u64,
}
