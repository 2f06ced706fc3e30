//! Versions of a resource: as some source saw them, and as numbered entries of its history.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::display::display_as_serialized;
use super::{Continuity, Outcome, RestorePoint, Run, StateProof, Verb};

/// How a revision fared when it ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Good,
    Failed,
    RolledBack,
    #[default]
    Unknown,
}

/// Who remembers a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Streamops,
    Operator,
    Workload,
    Helm,
    Live,
}
display_as_serialized!(Health, Source);

/// How much of a past spec a source gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KnownSpec {
    Whole(Value),
    /// It has the form of a spec, but only what `SpecRules::program` keeps of it can be trusted.
    Program(Value),
}

impl KnownSpec {
    pub fn value(&self) -> &Value {
        match self {
            KnownSpec::Whole(spec) | KnownSpec::Program(spec) => spec,
        }
    }
}

/// A version that some source remembers.
#[derive(Clone, Debug, PartialEq)]
pub struct ObservedRevision {
    pub source: Source,
    pub spec: KnownSpec,
    pub health: Health,
    pub time: Option<Timestamp>,
    pub user: Option<String>,
    pub cause: Option<String>,
    pub generation: Option<i64>,
    /// The latest revision of the Helm release that deployed it.
    pub helm_revision: Option<u32>,
    /// The operator holds it as the last version that ran, so no good version lies between it and
    /// the next one.
    pub last_good: bool,
    pub job_id: Option<String>,
    pub restore_points: Vec<RestorePoint>,
}

impl ObservedRevision {
    pub fn new(source: Source, spec: KnownSpec, health: Health) -> Self {
        Self {
            source,
            spec,
            health,
            time: None,
            user: None,
            cause: None,
            generation: None,
            helm_revision: None,
            last_good: false,
            job_id: None,
            restore_points: Vec::new(),
        }
    }
}

/// An entry of the merged timeline.
#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub number: u32,
    pub id: String,
    pub version: Option<String>,
    pub stored: bool,
    /// The live spec asks for it.
    pub current: bool,
    /// False for an intent of ours that never reached the resource.
    pub applied: bool,
    /// From an earlier resource of the same name.
    pub earlier_life: bool,
    /// What we did, for a revision that is a write of ours.
    pub verb: Option<Verb>,
    pub outcome: Option<Outcome>,
    pub proof: Option<StateProof>,
    /// The codes of the risks that the user accepted.
    pub accepted: Vec<String>,
    /// Versions that nobody saw may have run between the revision before and this one.
    pub follows_gap: bool,
    /// The restore point that this write of ours was to start the job from.
    pub started_from: Option<RestorePoint>,
    /// The job's latest run under this revision.
    pub run: Option<Run>,
    pub seen: ObservedRevision,
}

impl Revision {
    /// One that was only seen: it has no record, and no write of ours made it.
    pub fn observed(
        number: u32,
        id: String,
        version: Option<String>,
        seen: ObservedRevision,
    ) -> Self {
        Self {
            number,
            id,
            version,
            stored: false,
            current: false,
            applied: true,
            earlier_life: false,
            verb: None,
            outcome: None,
            proof: None,
            accepted: Vec::new(),
            follows_gap: false,
            started_from: None,
            run: None,
            seen,
        }
    }

    pub fn spec(&self) -> &Value {
        self.seen.spec.value()
    }

    /// Whether it was applied to the resource that has the name now.
    pub fn is_in_line(&self) -> bool {
        self.applied && !self.earlier_life
    }

    /// Whether its run is without the state that it should have had. Older records have no run, and
    /// say so only of a write of ours.
    pub fn lacks_state(&self) -> bool {
        match &self.run {
            Some(run) => run.is_lost(),
            None => self.proof == Some(StateProof::Lost),
        }
    }
}

/// The revision that lost the job's state, unless somebody has since restored it or done without.
pub fn standing_loss(timeline: &[Revision]) -> Option<&Revision> {
    let settles = |revision: &Revision| match &revision.run {
        Some(run) => run.continuity == Continuity::Chosen,
        None => {
            revision.verb == Some(Verb::Restore) && revision.outcome == Some(Outcome::Succeeded)
        }
    };
    let since_settled = timeline.rsplit(settles).next()?;
    since_settled.iter().find(|revision| revision.lacks_state())
}

/// A revision as the user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RevisionRef {
    Number(u32),
    Id(String),
}

impl RevisionRef {
    /// Ids are this long and begin with a letter, so that none reads as a number.
    pub const ID_LENGTH: usize = 8;

    /// Whether this is the revision's number or id.
    pub fn names(&self, revision: &Revision) -> bool {
        match self {
            RevisionRef::Number(number) => revision.number == *number,
            RevisionRef::Id(id) => revision.id == *id,
        }
    }
}

impl FromStr for RevisionRef {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(0) => Err("revisions count from 1".to_owned()),
            Ok(number) => Ok(Self::Number(number)),
            Err(_)
                if text.len() == Self::ID_LENGTH && text.chars().all(|c| c.is_ascii_hexdigit()) =>
            {
                Ok(Self::Id(text.to_ascii_lowercase()))
            }
            Err(_) => Err("expected a number or an id, as `history` shows them".to_owned()),
        }
    }
}

impl fmt::Display for RevisionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RevisionRef::Number(number) => number.fmt(f),
            RevisionRef::Id(id) => id.fmt(f),
        }
    }
}
