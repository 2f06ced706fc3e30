//! Where a rollback goes back to.

use jiff::Timestamp;
use serde_json::Value;

use super::record::Record;
use super::timeline::History;
use crate::model::{
    Finding, Health, Object, Revision, RevisionRef, Suggestion, Target, Verb, codes,
};
use crate::systems::{Choice, SpecRules};

/// The revision that a rollback goes back to: the named one, or else the previous good one.
pub fn choose<'h>(
    history: &'h History,
    named: Option<&RevisionRef>,
    live: &Object,
    system: &dyn SpecRules,
) -> Choice<'h> {
    if let Some(named) = named {
        return choose_named(history, named, live);
    }
    // A second rollback, perhaps with --with-state, tries the last one again. It does not go
    // further back.
    if let Some(rollback) = last_rollback(history, live, system) {
        let numbered = |number| history.find(&RevisionRef::Number(number));
        let toward = rollback.write.as_ref().and_then(|write| write.toward);
        return Choice {
            revision: toward.and_then(numbered).or(numbered(rollback.revision)),
            ..Choice::default()
        };
    }
    let Some(revision) = previous_good(&history.timeline, live.spec(), system) else {
        return Choice {
            findings: vec![no_target(history, live, system)],
            ..Choice::default()
        };
    };
    let name_it =
        Suggestion::plugin("rollback", &Target::of(live)).args(["--to-revision", &revision.id]);
    let mut findings = Vec::new();
    if may_miss_later(history, revision) {
        let message = format!(
            "revision {} is the last good one that history knows, but the spec has changed since \
             in ways that it never saw",
            revision.number
        );
        findings
            .push(Finding::acceptable_blocker(codes::HISTORY_GAP, message).next(name_it.clone()));
    }
    if let Some(earlier) = returned_to(history, revision, live, system) {
        let message = format!(
            "the live spec already went back from revision {} to the program of revision {}, and \
             this would undo that",
            revision.number, earlier.number
        );
        findings.push(Finding::acceptable_blocker(codes::ALREADY_WENT_BACK, message).next(name_it));
    }
    Choice {
        revision: Some(revision),
        explicit: false,
        findings,
    }
}

/// The revision that ran at `time`, or if that one failed, the last good one before it. There is none,
/// and no finding either, if the live spec has that program.
pub fn choose_at<'h>(
    history: &'h History,
    time: Timestamp,
    live: &Object,
    system: &dyn SpecRules,
) -> Choice<'h> {
    // A revision with no time of its own is known only to have come before the next.
    let line = history.timeline.iter().filter(|it| it.is_in_line());
    let until_then: Vec<_> = line.take_while(|it| it.seen.time <= Some(time)).collect();
    let has_failed = |it: &Revision| matches!(it.seen.health, Health::Failed | Health::RolledBack);
    let is_live = |it: &Revision| system.program(it.spec()) == system.program(live.spec());
    let revision = match until_then.last() {
        Some(last) if is_live(last) => return Choice::default(),
        Some(last) if !has_failed(last) => Some(*last),
        _ => until_then
            .into_iter()
            .rfind(|it| it.seen.health == Health::Good),
    };
    let Some(revision) = revision else {
        if live.last_written().is_some_and(|written| written <= time) {
            return Choice::default();
        }
        let message = format!("history knows no version that ran at {time:.0}");
        let finding = Finding::hard_blocker(codes::NO_ROLLBACK_TARGET, message);
        return Choice {
            findings: vec![finding.next(Suggestion::plugin("history", &Target::of(live)))],
            ..Choice::default()
        };
    };
    if is_live(revision) {
        return Choice::default();
    }
    let mut findings = doubts_about(revision);
    if may_miss_later(history, revision) {
        let message = format!(
            "revision {} is the last that history knows from before {time:.0}, but the spec has \
             changed since in ways that it never saw",
            revision.number
        );
        findings.push(Finding::acceptable_blocker(codes::HISTORY_GAP, message));
    }
    Choice {
        revision: Some(revision),
        explicit: true,
        findings,
    }
}

fn choose_named<'h>(history: &'h History, named: &RevisionRef, live: &Object) -> Choice<'h> {
    let revision = history.find(named);
    let findings = match revision {
        Some(revision) => doubts_about(revision),
        None => vec![
            Finding::hard_blocker(
                codes::UNKNOWN_REVISION,
                format!("history has no revision {named}"),
            )
            .next(Suggestion::plugin("history", &Target::of(live))),
        ],
    };
    Choice {
        revision,
        explicit: true,
        findings,
    }
}

/// Whether a good version that history does not show may have run after `revision`.
fn may_miss_later(history: &History, revision: &Revision) -> bool {
    let has_gap = history
        .timeline
        .iter()
        .any(|later| later.number > revision.number && later.follows_gap);
    let has_hidden_record = history
        .stored
        .iter()
        .filter(|stored| stored.record.is_err())
        .chain(&history.shadowed)
        .any(|stored| stored.number > revision.number);
    (has_gap || has_hidden_record) && !revision.seen.last_good
}

/// The good revision before `left` that the live spec is a return to: a revert in Git, or a
/// rollback with no record.
fn returned_to<'h>(
    history: &'h History,
    left: &Revision,
    live: &Object,
    system: &dyn SpecRules,
) -> Option<&'h Revision> {
    let program = system.program(live.spec());
    let runs = history
        .timeline
        .iter()
        .filter(|it| it.is_in_line() && system.program(it.spec()) == program);
    let (before, since): (Vec<_>, Vec<_>) = runs.partition(|run| run.number < left.number);
    // An upgrade of ours to an earlier program was meant as a step forward.
    if since
        .first()
        .is_some_and(|first| first.verb == Some(Verb::Upgrade))
    {
        return None;
    }
    before
        .into_iter()
        .rfind(|run| run.seen.health == Health::Good)
}

/// The newest good revision whose program is not the live one.
pub(super) fn previous_good<'t>(
    timeline: &'t [Revision],
    live: &Value,
    system: &dyn SpecRules,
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
    system: &dyn SpecRules,
) -> Option<&'h Record> {
    let program = system.program(live.spec());
    let line = history
        .timeline
        .iter()
        .rev()
        .filter(|revision| revision.is_in_line());
    let mut unchanged = line.take_while(|revision| system.program(revision.spec()) == program);
    let rollback = unchanged.find(|revision| revision.verb == Some(Verb::Rollback))?;
    history.record(rollback.number)
}

/// The revision with the program of `wanted`, if it was rolled back from when it last ran.
pub fn rolled_back_from<'h>(
    history: &'h History,
    wanted: &Value,
    system: &dyn SpecRules,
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
    let mut findings = Vec::new();
    if matches!(revision.seen.health, Health::Unknown | Health::Failed) {
        let message = format!(
            "nobody saw revision {number} run healthily (its health is {})",
            revision.seen.health
        );
        findings.push(Finding::warning(codes::UNPROVEN_REVISION, message));
    }
    if revision.earlier_life {
        let message = format!("revision {number} is from an earlier resource of this name");
        findings.push(Finding::warning(codes::EARLIER_LIFE, message));
    }
    findings
}

fn no_target(history: &History, live: &Object, system: &dyn SpecRules) -> Finding {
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
                "history knows no earlier version that was seen to run{unread}; revision {} ({}) \
                 may not have. Name it, or an image that you trust: {way_out}",
                other.number,
                other.version.as_deref().unwrap_or("no version"),
            );
            Finding::hard_blocker(codes::NO_ROLLBACK_TARGET, message)
                .next(Suggestion::plugin("rollback", &target).args(["--to-revision", &other.id]))
        }
        None => {
            let message = format!(
                "history knows no earlier version that ran: the operator keeps none, and none was \
                 recorded{unread}. Name an image that you trust: {way_out}"
            );
            Finding::hard_blocker(codes::NO_ROLLBACK_TARGET, message)
        }
    }
}

#[cfg(test)]
mod tests;
