//! Loads a resource with its history. Every command that needs both gets them here.

use crate::history::{History, starting_state};
use crate::model::{
    Fact, Facts, Failure, FailureReason, Object, Resource, Revision, RevisionItem, RevisionRef,
    Skipped, Suggestion, Target,
};
use crate::systems::{self, Past, System};

/// A resource that may have been deleted, with all that history knows about it.
pub struct ResourceWithHistory {
    pub target: Target,
    pub system: &'static dyn System,
    /// `None` when it is known not to exist.
    pub live: Option<Object>,
    pub history: History,
}

impl ResourceWithHistory {
    pub fn load(target: &Target, facts: &Facts) -> Result<Self, Failure> {
        let system = supported_system(target.resource)?;
        let live = read_target(target, facts)?;
        let history = History::load(target, live, system, facts);
        Ok(Self {
            target: target.clone(),
            system,
            live: live.cloned(),
            history,
        })
    }

    /// The live object, for a command that has no use for a deleted one.
    pub fn existing(&self) -> Result<&Object, Failure> {
        self.live.as_ref().ok_or_else(|| not_found(&self.target))
    }

    /// The live object, or else the last copy that a record holds.
    pub fn last_known(&self) -> Result<Object, Failure> {
        self.live
            .clone()
            .or_else(|| self.history.last_copy(&self.target))
            .ok_or_else(|| not_found(&self.target))
    }

    /// `last` is the result of `last_known`.
    pub fn past<'p>(&'p self, last: &'p Object) -> Past<'p> {
        Past {
            live: last,
            exists: self.live.is_some(),
            timeline: &self.history.timeline,
        }
    }

    /// The revision that the user named.
    pub fn revision(&self, wanted: &RevisionRef) -> Result<&Revision, Failure> {
        self.history.find(wanted).ok_or_else(|| {
            Failure::new(
                FailureReason::NotFound,
                format!("{} has no revision {wanted}", self.target),
            )
            .next(Suggestion::plugin("history", &self.target))
        })
    }

    /// One of its revisions as `history` shows it.
    pub fn item(&self, revision: &Revision) -> RevisionItem {
        let state = starting_state(&self.history.timeline, revision);
        RevisionItem {
            deleted: self.live.is_none(),
            ..RevisionItem::new(&self.target, revision, state)
        }
    }

    /// What an answer that rests on this history may lack.
    pub fn skipped(&self) -> Vec<Skipped> {
        let mut skipped = self.history.skipped(&self.target);
        if self.live.is_none() {
            skipped.push(Skipped::of(
                &self.target,
                "it does not exist any more; this is what its records say",
            ));
        }
        skipped
    }
}

/// The target, or `None` when it is known not to exist.
pub fn read_target<'f>(target: &Target, facts: &'f Facts) -> Result<Option<&'f Object>, Failure> {
    let read = facts.get(&target.selection());
    let reason = if read == Fact::Forbidden {
        FailureReason::Forbidden
    } else {
        FailureReason::Connection
    };
    read.known().map_err(|why| {
        Failure::new(
            reason,
            format!(
                "cannot read {target} in namespace {}: {why}",
                target.namespace
            ),
        )
    })
}

pub fn not_found(target: &Target) -> Failure {
    Failure::new(
        FailureReason::NotFound,
        format!("{target} not found in namespace {}", target.namespace),
    )
}

pub fn supported_system(resource: Resource) -> Result<&'static dyn System, Failure> {
    systems::system_of(resource).ok_or_else(|| {
        Failure::new(
            FailureReason::Other,
            format!("{} is not supported", resource.kind),
        )
    })
}
