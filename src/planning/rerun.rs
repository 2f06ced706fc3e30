//! Recognises a request that has been made before, so that it is carried on and not repeated. Pure.

use std::time::Duration;

use super::options::WriteOptions;
use super::proposal::{Proposal, Rerun};
use super::request::Intent;
use crate::history::{self, History, Record};
use crate::model::{Finding, Outcome, StateProof, Suggestion, Verb, codes, json, time};

/// For how long the same words count as a rerun, where they could also ask for the thing anew.
const RERUN_WINDOW: Duration = Duration::from_secs(3600);

/// What is left of an earlier run of this request, with the finding that says so. The first rule
/// that applies wins.
pub fn earlier_run(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    by_request_id(intent, proposal)
        .or_else(|| cut_short(intent, proposal))
        .or_else(|| restore_under_way(intent, proposal))
        .or_else(|| ended_in_doubt(intent, proposal))
        .or_else(|| rolled_back_already(intent, proposal))
}

/// A request id names one write for ever, whatever has happened since.
fn by_request_id(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    let id = intent.options.request_id.as_ref()?;
    let has_our_id = |record: &Record| {
        record
            .write
            .as_ref()
            .is_some_and(|write| write.request_id.as_ref() == Some(id))
    };
    let record = applied_records(&proposal.history).rfind(|record| has_our_id(record))?;
    let write = record.write.as_ref()?;
    if !intent.request.is_that_of(write) {
        let message = format!(
            "this request id belongs to revision {}, which was a different request",
            record.revision
        );
        return Some((
            Rerun::No,
            Finding::hard_blocker(codes::REQUEST_ID_REUSED, message),
        ));
    }
    let still_stands = live_change(proposal).is_some_and(|live| live.revision == record.revision);
    Some(match write.outcome {
        None | Some(Outcome::Submitted) => carry_on(record, proposal),
        // Its record was closed for an automatic rollback, which then was not made.
        Some(Outcome::TimedOut) if still_stands => carry_on(record, proposal),
        Some(_) => repeat(record),
    })
}

/// The newest record is still open: its run was killed, or timed out.
fn cut_short(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    let (request, options) = (intent.request, intent.options);
    let record = applied_records(&proposal.history)
        .next_back()
        .filter(|newest| newest.is_open())?;
    let write = record.write.as_ref()?;
    let is_overwritten = write.changes_spec
        && !write.recreates
        && !record.has_landed_on(&proposal.live, proposal.system);
    if is_overwritten {
        return None;
    }
    // A new request id asks for one more savepoint or restart.
    let asks_for_another =
        matches!(write.verb, Verb::Savepoint | Verb::Restart) && options.request_id.is_some();
    if request.is_that_of(write) && !has_lapsed(record, options) && !asks_for_another {
        return Some(carry_on(record, proposal));
    }
    // Our automatic rollback was cut short. Reporting the failed upgrade again goes on to finish
    // it.
    if request.rolls_back_on_failure()
        && write.arguments.get("afterFailureOf") == Some(&request.arguments())
    {
        let is_the_upgrade = |record: &&Record| {
            record
                .write
                .as_ref()
                .is_some_and(|write| request.is_that_of(write))
        };
        return proposal.history.records().rfind(is_the_upgrade).map(repeat);
    }
    None
}

/// A restore that was only submitted has not been seen to end, so the same words follow it.
fn restore_under_way(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    let record = live_change(proposal)?;
    let write = record.write.as_ref()?;
    let is_under_way = write.verb == Verb::Restore && write.outcome == Some(Outcome::Submitted);
    (is_under_way && intent.request.is_that_of(write) && !has_lapsed(record, intent.options))
        .then(|| carry_on(record, proposal))
}

/// The live spec comes from this request, which did not end well. A retried pipeline must not turn
/// lost or unchecked state into a success.
fn ended_in_doubt(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    let record = live_change(proposal)?;
    let write = record.write.as_ref()?;
    if !intent.request.is_that_of(write) || acts_anew(write.verb) {
        return None;
    }
    if write.proof == Some(StateProof::Lost) {
        return Some(repeat(record));
    }
    let is_unchecked = write.outcome == Some(Outcome::Submitted)
        || (intent.options.require_proof && write.proof == Some(StateProof::NotVerified));
    // What failed may have come up since, and only its record knows what to ask of it then.
    let may_have_recovered = write.changes_spec
        && !record.relapsed
        && matches!(write.outcome, Some(Outcome::Failed | Outcome::TimedOut));
    if !intent.options.wait || !(is_unchecked || may_have_recovered) {
        return None;
    }
    let (rerun, finding) = carry_on(record, proposal);
    if may_have_recovered && intent.request.is_bare_rollback() {
        return Some((rerun, already_rolled_back(record, intent)));
    }
    Some((rerun, finding))
}

/// A second bare `rollback` must not go back on the first.
fn rolled_back_already(intent: &Intent, proposal: &Proposal) -> Option<(Rerun, Finding)> {
    let Proposal {
        history,
        live,
        system,
        ..
    } = proposal;
    if !intent.request.is_bare_rollback() {
        return None;
    }
    let rollback = history::last_rollback(history, live, *system)?;
    if rollback.is_open() && rollback.has_landed_on(live, *system) {
        return Some(carry_on(rollback, proposal));
    }
    Some((Rerun::AwaitHealth, already_rolled_back(rollback, intent)))
}

/// The records of the writes that reached this resource, the oldest first.
fn applied_records(history: &History) -> impl DoubleEndedIterator<Item = &Record> {
    let line = history
        .timeline
        .iter()
        .filter(|revision| revision.is_in_line());
    line.filter_map(|revision| history.record(revision.number))
}

/// The record of the write that brought in what runs, if nobody has touched the spec since our last
/// write.
fn live_change(proposal: &Proposal) -> Option<&Record> {
    let newest = applied_records(&proposal.history).next_back()?;
    if newest.generation == Some(proposal.live.meta.generation) {
        proposal.history.last_change()
    } else {
        None
    }
}

/// The same words ask for these verbs once more, where for the others they ask for a state that is
/// already there.
fn acts_anew(verb: Verb) -> bool {
    matches!(verb, Verb::Savepoint | Verb::Restart | Verb::Restore)
}

fn carry_on(record: &Record, proposal: &Proposal) -> (Rerun, Finding) {
    let message = format!(
        "revision {} came from this same command; following that, with no second write",
        record.revision
    );
    let mut record = record.clone();
    if record.has_landed_on(&proposal.live, proposal.system) {
        record.generation = Some(proposal.live.meta.generation);
    }
    (
        Rerun::CarryOn(Box::new(record)),
        Finding::info(codes::CARRIED_ON, message),
    )
}

fn repeat(record: &Record) -> (Rerun, Finding) {
    let message = format!(
        "this request was carried out as revision {}",
        record.revision
    );
    (
        Rerun::Repeat(Box::new(record.clone())),
        Finding::info(codes::ALREADY_DONE, message),
    )
}

fn already_rolled_back(rollback: &Record, intent: &Intent) -> Finding {
    let message = format!(
        "the live spec is that of the rollback in revision {}; to go further, name a revision \
         with --to-revision",
        rollback.revision
    );
    Finding::info(codes::ALREADY_ROLLED_BACK, message)
        .next(Suggestion::plugin("history", intent.target))
}

/// An old savepoint must not pass for a new one, nor the `latest` of weeks ago for today's.
fn has_lapsed(record: &Record, options: &WriteOptions) -> bool {
    let is_recent = |began| time::since(began, options.began) < RERUN_WINDOW.max(options.timeout);
    record
        .write
        .as_ref()
        .is_some_and(|write| acts_anew(write.verb))
        && !record.time.is_some_and(is_recent)
}

/// The record that this request would join: made for it by an earlier or a racing run, and not
/// applied yet.
pub fn waiting_record<'p>(intent: &Intent, proposal: &'p Proposal) -> Option<&'p Record> {
    let newest = proposal
        .history
        .timeline
        .last()
        .filter(|newest| newest.stored && !newest.applied)?;
    let record = proposal.history.record(newest.number)?;
    let write = record.write.as_ref()?;
    let live = &proposal.live.meta;
    let is_ours = write.outcome.is_none()
        && intent.request.is_that_of(write)
        && write.request_id == intent.options.request_id
        && (write.request_id.is_some() || !has_lapsed(record, intent.options))
        && (&write.base_uid, write.base_generation) == (&live.uid, live.generation);
    is_ours.then_some(record)
}

/// Names what a write creates. Every run of one request has the same, and no other request has.
pub fn token(intent: &Intent, proposal: &Proposal) -> String {
    let joined =
        waiting_record(intent, proposal).and_then(|record| record.write.as_ref()?.token.clone());
    let request = intent
        .options
        .request_id
        .as_ref()
        .map_or(intent.options.began.to_string(), |id| format!("id {id}"));
    joined.unwrap_or_else(|| json::hash_text(&format!("{} {request}", proposal.live.meta.uid), 10))
}

#[cfg(test)]
mod tests;
