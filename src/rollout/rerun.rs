//! Recognises a request that has been made before, so that it is carried on and not repeated. Pure.

use super::propose::{Course, Intent, Proposal};
use super::{Wish, WriteOptions};
use crate::history::{self, Record, Write};
use crate::model::{
    Finding, Outcome, RollbackOptions, StateProof, Suggestion, Verb, codes, json, time,
};
use std::time::Duration;

/// For how long the same words count as a rerun, where they could also ask for the thing anew.
const RERUN_WINDOW: Duration = Duration::from_secs(3600);

pub fn earlier_run(intent: &Intent, proposal: &Proposal) -> Option<(Course, Finding)> {
    let Proposal {
        history,
        live,
        system,
        ..
    } = proposal;
    let (wish, options) = (intent.wish, intent.options);
    let arguments = wish.arguments();
    let asks_the_same = |record: &Record| {
        record
            .write
            .as_ref()
            .is_some_and(|write| wish.is_that_of(write))
    };
    let applied = |record: &Record| {
        history
            .timeline
            .iter()
            .any(|r| r.number == record.revision && r.is_in_line())
    };
    let carry_on = |record: &Record| {
        let message = format!(
            "revision {} is this same request, made earlier; following it",
            record.revision
        );
        let generation = if record.has_landed_on(live, *system) {
            Some(live.meta.generation)
        } else {
            record.generation
        };
        Some((
            Course::CarryOn(Box::new(Record {
                generation,
                ..record.clone()
            })),
            Finding::info(codes::CARRIED_ON, message),
        ))
    };
    let repeat = |record: &Record| {
        let message = format!(
            "this request was carried out as revision {}",
            record.revision
        );
        Some((
            Course::Repeat(Box::new(record.clone())),
            Finding::info(codes::ALREADY_DONE, message),
        ))
    };

    let newest = history.records().rfind(|record| applied(record));
    let is_live = newest.is_some_and(|record| record.generation == Some(live.meta.generation));
    let standing = history.last_change().filter(|_| is_live);

    let has_our_id = |record: &&Record| {
        record
            .write
            .as_ref()
            .is_some_and(|w| w.request_id.is_some() && w.request_id == options.request_id)
    };
    if let Some(record) = history
        .records()
        .rfind(|record| has_our_id(record) && applied(record))
    {
        return match record.write.as_ref()?.outcome {
            _ if !asks_the_same(record) => {
                let message = format!(
                    "this request id belongs to revision {}, which was a different request",
                    record.revision
                );
                Some((
                    Course::Plan,
                    Finding::refusal(codes::REQUEST_ID_REUSED, message),
                ))
            }
            None | Some(Outcome::Submitted) => carry_on(record),
            // Closed for a rollback that was not made.
            Some(Outcome::TimedOut)
                if standing.is_some_and(|it| it.revision == record.revision) =>
            {
                carry_on(record)
            }
            Some(_) => repeat(record),
        };
    }

    if let Some((record, write)) = newest
        .filter(|record| record.is_open())
        .and_then(|record| Some((record, record.write.as_ref()?)))
    {
        let still_wanted =
            !write.changes_spec || write.recreates || record.has_landed_on(live, *system);
        let repeatable = matches!(write.verb, Verb::Savepoint | Verb::Restart);
        let is_another_request = repeatable && options.request_id.is_some();
        if asks_the_same(record)
            && still_wanted
            && !has_lapsed(record, options)
            && !is_another_request
        {
            return carry_on(record);
        }
        // Our automatic rollback was cut short: report the failed upgrade again, which goes on to finish it.
        if matches!(wish, Wish::Upgrade(changes) if changes.rollback_on_failure)
            && write.arguments.get("afterFailureOf") == Some(&arguments)
            && still_wanted
        {
            return repeat(history.records().rfind(|record| asks_the_same(record))?);
        }
    }

    // A retried pipeline must not turn lost or unchecked state into a success.
    let bare = matches!(wish, Wish::Rollback { to: None, options } if *options == RollbackOptions::default());
    let standing = standing.filter(|record| asks_the_same(record));
    if let Some((record, write)) =
        standing.and_then(|record| Some((record, record.write.as_ref()?)))
    {
        let unchecked = write.outcome == Some(Outcome::Submitted)
            || (options.require_proof && write.proof == Some(StateProof::NotVerified));
        // What failed may have come up since, and only its record knows what to ask of it then.
        let may_have_recovered = write.changes_spec
            && !record.relapsed
            && matches!(write.outcome, Some(Outcome::Failed | Outcome::TimedOut));
        match write.verb {
            Verb::Savepoint | Verb::Restart | Verb::Restore => {}
            _ if write.proof == Some(StateProof::Lost) => return repeat(record),
            _ if may_have_recovered && options.wait && bare => {
                return carry_on(record)
                    .map(|(course, _)| (course, already_rolled_back(record, intent)));
            }
            _ if (unchecked || may_have_recovered) && options.wait => return carry_on(record),
            _ => {}
        }
    }

    let rollback = history::last_rollback(history, live, *system).filter(|_| bare)?;
    if rollback.is_open() && rollback.has_landed_on(live, *system) {
        return carry_on(rollback);
    }
    Some((Course::AwaitHealth, already_rolled_back(rollback, intent)))
}

fn already_rolled_back(rollback: &Record, intent: &Intent) -> Finding {
    let message = format!(
        "the live spec is that of the rollback in revision {}; to go further, name a revision with --to-revision",
        rollback.revision
    );
    Finding::info(codes::ALREADY_ROLLED_BACK, message)
        .next(Suggestion::plugin("history", intent.target))
}

/// An old savepoint must not pass for a new one, nor the `latest` of weeks ago for today's.
fn has_lapsed(record: &Record, options: &WriteOptions) -> bool {
    let of_its_time =
        |write: &Write| matches!(write.verb, Verb::Savepoint | Verb::Restart | Verb::Restore);
    let is_recent = |began| time::since(began, options.began) < RERUN_WINDOW.max(options.timeout);
    record.write.as_ref().is_some_and(of_its_time) && !record.time.is_some_and(is_recent)
}

/// The record that this request would join: made for it by an earlier or a racing run, and not applied yet.
pub fn waiting_record<'p>(intent: &Intent, proposal: &'p Proposal) -> Option<&'p Record> {
    let newest = proposal
        .history
        .timeline
        .last()
        .filter(|newest| newest.stored && !newest.applied)?;
    proposal
        .history
        .records()
        .find(|record| record.revision == newest.number)
        .filter(|record| {
            record.write.as_ref().is_some_and(|write| {
                write.outcome.is_none()
                    && intent.wish.is_that_of(write)
                    && write.request_id == intent.options.request_id
                    && (write.request_id.is_some() || !has_lapsed(record, intent.options))
                    && (&write.base_uid, write.base_generation)
                        == (&proposal.live.meta.uid, proposal.live.meta.generation)
            })
        })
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
