//! What to do next about one target's write, given what became of the last attempt and how things
//! stand now.

use serde_json::Value;

use super::ledger::Entry;
use super::proposal::{Proposal, Rerun};
use super::request::Intent;
use super::rerun;
use crate::history::Record;
use crate::model::{FirstStep, Operation, Step};

/// What became of the last write that this run sent.
#[derive(Debug, Default)]
pub enum LastWrite {
    /// None was sent, or it certainly did not land and left nothing behind.
    #[default]
    NotSent,
    /// The server turned it down as stale, and its record is still open.
    Conflict(Box<Entry>),
    /// It may have landed.
    ReplyLost(Box<SentWrite>),
}

/// A write whose reply never came.
#[derive(Clone, Debug, PartialEq)]
pub struct SentWrite {
    pub step: Step,
    /// Its UID and generation are those that the write was to replace.
    pub operation: Operation,
    /// It replaces the spec of a resource that stays.
    pub changes_spec: bool,
    /// With a record, `rerun` finds out whether it landed.
    pub is_recorded: bool,
}

/// What the driver is to do with a proposal.
#[derive(Debug, PartialEq)]
pub enum NextAction<'p> {
    /// The unrecorded write whose reply was lost has landed, and is followed.
    FollowLanded(Box<SentWrite>),
    /// A reply was lost and the spec has changed since, so nobody can tell whether the write came
    /// first.
    ReportOverwritten,
    ReportBlocked,
    /// The plan is no longer the one that the user said yes to.
    ReportPlanChanged,
    ReportNothingToDo,
    /// No plan can be made until this ends.
    WaitFor(&'p str),
    Send(&'p Step),
    /// The spec is as wanted already, and what the operator does with it is followed.
    FollowLiveSpec,
    CarryOn(&'p Record),
    Repeat(&'p Record),
    AwaitHealth,
}

/// `approved` is `None` for a savepoint or a rollback that belongs to an approved upgrade.
pub fn next_action<'p>(
    last: &LastWrite,
    now: &'p Proposal,
    approved: Option<&ApprovedPlan>,
) -> NextAction<'p> {
    if let LastWrite::ReplyLost(sent) = last {
        let (live, base) = (&now.live.meta, &sent.operation);
        let has_landed = live.uid == base.uid
            && live.generation > base.generation
            && *now.live.spec() == base.spec;
        if has_landed && !sent.is_recorded {
            return NextAction::FollowLanded(sent.clone());
        }
        let has_moved_on = live.uid != base.uid || live.generation != base.generation;
        if sent.changes_spec && has_moved_on && (now.writes() || now.plan.is_blocked()) {
            return NextAction::ReportOverwritten;
        }
    }
    match &now.rerun {
        Rerun::CarryOn(record) => NextAction::CarryOn(record),
        Rerun::Repeat(record) => NextAction::Repeat(record),
        Rerun::AwaitHealth => NextAction::AwaitHealth,
        Rerun::No if now.plan.is_blocked() => NextAction::ReportBlocked,
        Rerun::No => match &now.plan.first {
            FirstStep::Defer { reason, .. } => NextAction::WaitFor(reason),
            FirstStep::Nothing => NextAction::ReportNothingToDo,
            FirstStep::Follow => NextAction::FollowLiveSpec,
            FirstStep::Write(step) | FirstStep::Recreate { step, .. } => {
                if approved.is_none_or(|approved| approved.covers(now)) {
                    NextAction::Send(step)
                } else {
                    NextAction::ReportPlanChanged
                }
            }
        },
    }
}

/// Whether the new proposal has no use for the record of a stale write. Left open, that would never
/// be pruned.
pub fn is_abandoned(entry: &Entry, intent: &Intent, now: &Proposal) -> bool {
    let in_use = now
        .earlier_record()
        .or_else(|| rerun::waiting_record(intent, now));
    in_use.is_none_or(|record| record.revision != entry.record.revision)
}

/// What the user said yes to.
pub struct ApprovedPlan {
    uid: String,
    /// What the diff was against, in canonical form.
    before: Value,
    spec: Value,
    /// `None` with `--yes`, where nobody has read it.
    effect: Option<String>,
    writes: bool,
    /// The plan could only say where it leads, not how.
    was_deferred: bool,
    /// Our own savepoint comes in between, and may move a nonce.
    takes_savepoint_first: bool,
}

impl ApprovedPlan {
    pub fn of(proposal: &Proposal, intent: &Intent) -> Self {
        Self {
            uid: proposal.live.meta.uid.clone(),
            before: proposal.system.canonical(proposal.live.spec()),
            spec: proposal.wanted_spec().clone(),
            effect: intent.interactive.then(|| proposal.plan.effect.clone()),
            writes: proposal.writes(),
            was_deferred: proposal.is_deferred(),
            takes_savepoint_first: intent.request.takes_savepoint_first(),
        }
    }

    /// Whether the write that is planned now is the one that was approved.
    fn covers(&self, now: &Proposal) -> bool {
        let (system, wanted) = (now.system, now.wanted_spec());
        if self.uid != now.live.meta.uid {
            return false;
        }
        if self.was_deferred {
            return system.program(&self.spec) == system.program(wanted);
        }
        let has_same_base = self.before == system.canonical(now.live.spec());
        let has_same_spec = self.spec == *wanted
            || (self.takes_savepoint_first
                && system.canonical(&self.spec) == system.canonical(wanted));
        let has_same_effect = self
            .effect
            .as_ref()
            .is_none_or(|effect| *effect == now.plan.effect);
        self.writes && has_same_base && has_same_spec && has_same_effect
    }
}

#[cfg(test)]
mod tests;
