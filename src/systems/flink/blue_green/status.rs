//! `status` and `check` of a pair, from those of its sides.

use super::abort::left_by_abort;
use super::pair::{Pair, ParentStatus, State, has_program_of};
use crate::health::{events, log};
use crate::model::{
    Check, CheckOptions, Facts, Finding, Object, Phase, Purpose, Severity, Status, Suggestion,
    Target, Verdict, codes as general,
};
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec;
use crate::systems::flink::resource::status::JobState;
use crate::systems::flink::{check, codes, status};

/// What is wrong with the side that does not serve, in words that name it.
fn about(other: &Job, findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    let trouble = findings
        .into_iter()
        .filter(|it| it.severity != Severity::Info);
    trouble.map(|finding| Finding {
        message: format!("{}: {}", other.object.name(), finding.message),
        ..finding
    })
}

/// The serving side's status, with a phase that also tells whether that side runs the template.
pub fn status(live: &Object, facts: &Facts) -> Status {
    let own: ParentStatus = match live.view("/status") {
        Ok(own) => own,
        Err(why) => return status::unreadable(live, &why),
    };
    let mut status = match Pair::read(live, facts) {
        Ok(pair) => of_pair(&pair, facts),
        Err(why) => Status {
            phase: match own.blue_green_state {
                None => Phase::Pending,
                Some(_) => Phase::Unknown,
            },
            summary: why,
            ..Status::default()
        },
    };
    status.wanted_version = spec::version(live.spec());
    status.findings.extend(own.operator_error());
    status
}

fn of_pair(pair: &Pair, facts: &Facts) -> Status {
    let serving = pair.serving.object;
    let mut status = status::status(serving, facts);
    let other = pair
        .other_in_use()
        .map(|it| (it, status::status(it.object, facts)));
    let has_error = pair.status.operator_error().is_some();
    let runs_template = has_program_of(serving.spec(), &pair.template.raw)
        && pair.status.has_taken_up(&pair.template) != Some(false);
    let awaited = other
        .as_ref()
        .map_or(status.phase, |(_, other)| other.phase);
    let is_at_rest = is_at_rest(pair);
    status.phase = if !is_at_rest && awaited.has_failed() {
        Phase::UpgradeFailed
    } else if !is_at_rest {
        Phase::Progressing
    } else if has_error && !(runs_template && status.phase.is_healthy() && pair.other.is_none()) {
        status.findings.push(failure(pair, facts));
        Phase::UpgradeFailed
    } else if runs_template {
        status.phase
    } else {
        Phase::Pending
    };
    let state = pair.parent.value()["status"]["blueGreenState"]
        .as_str()
        .unwrap_or_default();
    status.summary = format!("{state}; {}: {}", serving.name(), status.summary);
    status
        .details
        .insert(0, ("Serving", side_in_words(&pair.serving)));
    if let Some(other) = &pair.other {
        status
            .details
            .insert(1, ("Other side", side_in_words(other)));
    }
    if let Some((other, its)) = other {
        status
            .summary
            .push_str(&format!("; {}: {}", other.object.name(), its.summary));
        status.findings.extend(about(other, its.findings));
    }
    pair.redirect(&mut status.findings);
    status
}

/// Whether the operator does nothing until the next edit.
fn is_at_rest(pair: &Pair) -> bool {
    pair.state.is_active()
        || (pair.state == State::InitializingBlue && pair.status.operator_error().is_some())
}

fn side_in_words(side: &Job) -> String {
    let version = spec::version(&side.live.raw).unwrap_or_default();
    let state = if side.live.spec.is_suspended() {
        "suspended".to_owned()
    } else {
        side.state().to_string()
    };
    format!("{} ({version}, {state})", side.object.name())
}

/// The blocker for a change that the operator has given up on, with what the side that it suspended
/// still tells of the cause.
pub fn failure(pair: &Pair, facts: &Facts) -> Finding {
    let suspended = pair
        .other
        .iter()
        .chain([&pair.serving])
        .find(|it| it.live.spec.is_suspended());
    let mut message =
        "the operator has given up on the change, which the spec still asks for".to_owned();
    if let Some(side) = suspended {
        message.push_str(&format!("; {} did not become ready", side.object.name()));
        let events = events::about(side.object, facts).into_iter();
        let last_warning = events.rev().find(|event| event.severity == "Warning");
        let cause = side
            .error
            .as_ref()
            .map(|it| it.text())
            .or(last_warning.map(|it| log::gist(&it.message)));
        if let Some(cause) = cause {
            message.push_str(&format!(": {cause}"));
        }
    }
    Finding::hard_blocker(codes::TRANSITION_FAILED, message)
        .next(Suggestion::plugin("rollback", &Target::of(pair.parent)))
}

/// The serving side's check. While the other side's job runs too, its state counts as well.
pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let pair = match Pair::read(live, facts) {
        Ok(pair) => pair,
        Err(why) => {
            return Check {
                findings: vec![Finding::warning(general::NOT_READABLE, why)],
                ..Check::default()
            };
        }
    };
    let mut check = check::check(pair.serving.object, options, facts);
    if let Some(other) = pair
        .other_in_use()
        .filter(|it| it.state() == JobState::Running)
    {
        let of_other = check::check(other.object, options, facts);
        check.verdict = check.verdict.min(of_other.verdict);
        check.findings.extend(about(other, of_other.findings));
    }
    if options.covers(Purpose::Upgrade) && pair.template.spec.is_stateful() && is_at_rest(&pair) {
        let blockers = left_by_abort(&pair, !pair.serving.live.spec.is_suspended());
        if !blockers.is_empty() {
            check.verdict = Verdict::Unsafe;
        }
        check.findings.extend(blockers);
    }
    pair.redirect(&mut check.findings);
    check
}
