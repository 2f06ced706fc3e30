//! Where a rollback goes back to.

use serde_json::Value;

use super::{History, Record};
use crate::model::{
    Finding, Health, Object, Revision, RevisionRef, Suggestion, Target, Verb, codes,
};
use crate::systems::{Choice, System};

/// The named revision, or else the previous good one.
pub fn choose<'h>(
    history: &'h History,
    named: Option<&RevisionRef>,
    live: &Object,
    system: &dyn System,
) -> Choice<'h> {
    let target = Target::of(live);
    let see_history = Suggestion::plugin("history", &target);
    if let Some(named) = named {
        let revision = history.find(named);
        let findings = match revision {
            Some(revision) => doubts_about(revision),
            None => vec![
                Finding::refusal(
                    codes::UNKNOWN_REVISION,
                    format!("history has no revision {named}"),
                )
                .next(see_history),
            ],
        };
        return Choice {
            revision,
            explicit: true,
            findings,
        };
    }
    // Flags such as --with-state try the last rollback again in another way; they do not go further back.
    if let Some(rollback) = last_rollback(history, live, system) {
        let revision = history
            .timeline
            .iter()
            .find(|revision| revision.number == rollback.revision);
        let toward = rollback
            .write
            .as_ref()
            .and_then(|write| write.toward)
            .map(RevisionRef::Number);
        return Choice {
            revision: toward.and_then(|to| history.find(&to)).or(revision),
            ..Choice::default()
        };
    }
    let Some(revision) = previous_good(&history.timeline, live.spec(), system) else {
        return Choice {
            findings: vec![no_target(history, live, system)],
            ..Choice::default()
        };
    };
    let gap = history
        .timeline
        .iter()
        .any(|later| later.number > revision.number && later.follows_gap);
    let mut unopened = history
        .stored
        .iter()
        .filter(|stored| stored.record.is_err())
        .chain(&history.shadowed);
    let unopened = unopened.any(|stored| stored.number > revision.number);
    let name_it = Suggestion::plugin("rollback", &target).args(["--to-revision", &revision.id]);
    let gap = ((gap || unopened) && !revision.seen.last_good).then(|| {
        let message = format!(
            "revision {} is the last good one that history knows, but the spec has changed since in ways that it never saw",
            revision.number
        );
        Finding::blocker(codes::HISTORY_GAP, message).next(name_it.clone())
    });
    let returned = returned_to(history, revision, live, system).map(|earlier| {
        let message = format!(
            "the live spec already went back from revision {} to the program of revision {}, and this would undo that",
            revision.number, earlier.number
        );
        Finding::blocker(codes::ALREADY_WENT_BACK, message).next(name_it)
    });
    Choice {
        revision: Some(revision),
        explicit: false,
        findings: gap.into_iter().chain(returned).collect(),
    }
}

/// The good revision before `left` that the live spec is a return to: a revert in Git, or a rollback with no record.
fn returned_to<'h>(
    history: &'h History,
    left: &Revision,
    live: &Object,
    system: &dyn System,
) -> Option<&'h Revision> {
    let program = system.program(live.spec());
    let runs = history
        .timeline
        .iter()
        .filter(|it| it.is_in_line() && system.program(it.spec()) == program);
    let (before, since): (Vec<_>, Vec<_>) = runs.partition(|run| run.number < left.number);
    let is_upgrade = since
        .first()
        .is_some_and(|first| first.verb == Some(Verb::Upgrade));
    before
        .into_iter()
        .rfind(|run| run.seen.health == Health::Good && !is_upgrade)
}

pub(super) fn previous_good<'t>(
    timeline: &'t [Revision],
    live: &Value,
    system: &dyn System,
) -> Option<&'t Revision> {
    let program = system.program(live);
    timeline.iter().rfind(|revision| {
        revision.is_in_line()
            && revision.seen.health == Health::Good
            && system.program(revision.spec()) != program
    })
}

/// Our last rollback, if the program has not changed since.
pub fn last_rollback<'h>(
    history: &'h History,
    live: &Object,
    system: &dyn System,
) -> Option<&'h Record> {
    let program = system.program(live.spec());
    let line = history
        .timeline
        .iter()
        .rev()
        .filter(|revision| revision.is_in_line());
    let mut unchanged = line.take_while(|revision| system.program(revision.spec()) == program);
    let rollback = unchanged.find(|revision| revision.verb == Some(Verb::Rollback))?;
    history
        .records()
        .find(|record| record.revision == rollback.number)
}

/// The revision with the program of `wanted`, if it was rolled back from when it last ran.
pub fn rolled_back_from<'h>(
    history: &'h History,
    wanted: &Value,
    system: &dyn System,
) -> Option<&'h Revision> {
    let program = system.program(wanted);
    let last_run = history
        .timeline
        .iter()
        .rfind(|revision| revision.is_in_line() && system.program(revision.spec()) == program);
    last_run.filter(|revision| revision.seen.health == Health::RolledBack && !revision.current)
}

fn doubts_about(revision: &Revision) -> Vec<Finding> {
    let number = revision.number;
    let unproven = matches!(revision.seen.health, Health::Unknown | Health::Failed).then(|| {
        let message = format!(
            "nobody saw revision {number} run healthily (its health is {})",
            revision.seen.health
        );
        Finding::warning(codes::UNPROVEN_REVISION, message)
    });
    let earlier = revision.earlier_life.then(|| {
        Finding::warning(
            codes::EARLIER_LIFE,
            format!("revision {number} is from an earlier resource of this name"),
        )
    });
    unproven.into_iter().chain(earlier).collect()
}

fn no_target(history: &History, live: &Object, system: &dyn System) -> Finding {
    let target = Target::of(live);
    let program = system.program(live.spec());
    let other = history.timeline.iter().rfind(|revision| {
        revision.applied
            && revision.seen.health == Health::Unknown
            && system.program(revision.spec()) != program
    });
    let unread = if history.skipped(&target).is_empty() {
        ""
    } else {
        " (and some records could not be read)"
    };
    let way_out = Suggestion::plugin("upgrade", &target).args(["--image", "IMAGE"]);
    match other {
        Some(other) => {
            let message = format!(
                "history knows no earlier version that was seen to run{unread}; revision {} ({}) is unproven. Name it, or an image that you trust: {way_out}",
                other.number,
                other.version.as_deref().unwrap_or("no version"),
            );
            Finding::refusal(codes::NO_ROLLBACK_TARGET, message)
                .next(Suggestion::plugin("rollback", &target).args(["--to-revision", &other.id]))
        }
        None => {
            let message = format!(
                "history knows no earlier version that ran: the operator keeps none, and none was recorded{unread}. Name an image that you trust: {way_out}"
            );
            Finding::refusal(codes::NO_ROLLBACK_TARGET, message)
        }
    }
}
