//! Makes the proposal for a request, from the facts.

use jiff::Timestamp;

use super::proposal::{Proposal, Rerun};
use super::request::{Intent, SpecChange, WriteRequest};
use super::resource::{ResourceWithHistory, not_found};
use super::{admission, guards, rerun};
use crate::history::{self, History};
use crate::model::{
    Facts, Failure, Finding, FirstStep, Object, Plan, Request, RollbackOptions, Suggestion, Verb,
    codes,
};
use crate::systems::{Choice, Past, Planning, SpecRules};

/// Recognises a rerun, or else has the system plan the request and adds what speaks against any
/// write.
pub fn propose(intent: &Intent, facts: &Facts) -> Result<Proposal, Failure> {
    let (target, verb) = (intent.target, intent.request.verb());
    let resource = ResourceWithHistory::load(target, facts)?;
    let live = match verb {
        Verb::Restore | Verb::Rollback => resource.last_known()?,
        _ => resource.existing()?.clone(),
    };
    let mut proposal = Proposal {
        system: resource.system,
        live,
        exists: resource.live.is_some(),
        history: resource.history,
        plan: Plan::default(),
        rerun: Rerun::No,
        accepted: Vec::new(),
    };
    if facts.is_incomplete() {
        return Ok(proposal);
    }
    let earlier = rerun::earlier_run(intent, &proposal);
    // A rollback may finish its own recreation of the resource, but only `restore` begins one.
    let is_recreating = matches!(&earlier, Some((Rerun::CarryOn(record), _)) if record.recreates());
    if !proposal.exists && !is_recreating && verb != Verb::Restore {
        return Err(not_found(target).next(Suggestion::plugin("restore-points", target)));
    }
    if let Some((rerun, finding)) = earlier {
        proposal.rerun = rerun;
        proposal.plan.findings.push(finding);
        return Ok(proposal);
    }
    proposal.plan = plan(intent, &proposal, facts);
    let objections = guards::findings(intent, &proposal, facts);
    proposal.plan.findings.extend(objections);
    for finding in &intent.options.rehearsed {
        if !proposal.plan.findings.contains(finding) {
            proposal.plan.findings.push(finding.clone());
        }
    }
    proposal.accepted = guards::accept(&mut proposal.plan.findings, intent.options);
    // A write that leaves the generation alone shows that it has landed only in that the plan no
    // longer needs it.
    let needs_no_write = !proposal.writes() && !proposal.plan.is_blocked();
    if needs_no_write && let Some(record) = rerun::waiting_record(intent, &proposal) {
        proposal.rerun = Rerun::CarryOn(Box::new(record.clone()));
    }
    Ok(proposal)
}

fn plan(intent: &Intent, proposal: &Proposal, facts: &Facts) -> Plan {
    let Proposal {
        history,
        live,
        system,
        ..
    } = proposal;
    let mut objections = Vec::new();
    let (request, choice) = match intent.request {
        WriteRequest::Rollback { to, options } => (
            Request::Rollback(options.clone()),
            history::choose(history, to.as_ref(), live, *system),
        ),
        WriteRequest::RollbackToTime { time, options, .. } => {
            let choice = history::choose_at(history, *time, live, *system);
            if choice.revision.is_none() && choice.findings.is_empty() {
                return as_it_was(intent, proposal, *time);
            }
            if choice.revision.is_none() {
                return Plan::refused(choice.findings);
            }
            (Request::Rollback(options.clone()), choice)
        }
        WriteRequest::Undo { failed, .. } => {
            if let Some(why) = why_not_undo(failed, live, *system) {
                return Plan::refused([Finding::hard_blocker(codes::AUTOMATIC_ROLLBACK, why)]);
            }
            (
                Request::Rollback(RollbackOptions::default()),
                history::choose(history, None, live, *system),
            )
        }
        WriteRequest::Upgrade(changes) => match changes.apply(live.spec(), *system) {
            Ok(wanted) => {
                let (wanted, findings) = admission::as_stored(intent, live, wanted, facts);
                objections = findings;
                (Request::Upgrade { wanted }, Choice::default())
            }
            Err(why) => {
                return Plan::refused([Finding::hard_blocker(codes::CHANGE_DOES_NOT_FIT, why)]);
            }
        },
        WriteRequest::ResumeOurs => (Request::Resume, Choice::default()),
        WriteRequest::Plain(request) => (request.clone(), Choice::default()),
    };
    let planning = Planning {
        past: Past {
            live,
            exists: proposal.exists,
            timeline: &history.timeline,
        },
        request: &request,
        choice,
        is_automatic: matches!(intent.request, WriteRequest::Undo { .. }),
        token: &rerun::token(intent, proposal),
    };
    let mut plan = system.plan(&planning, facts);
    if matches!(intent.request, WriteRequest::ResumeOurs)
        && plan.step().is_some()
        && !suspended_by_us(history, live)
    {
        let message =
            "left suspended: `suspend` did not stop it, or its spec has been changed since";
        let resume = Suggestion::plugin("resume", intent.target);
        return Plan::nothing(Finding::warning(codes::NOT_SUSPENDED_BY_US, message).next(resume));
    }
    if plan.step().is_none() && objections.iter().any(Finding::blocks) {
        // The spec is not as the user wants it, only as the server would leave it.
        plan.effect.clear();
    }
    plan.findings.extend(objections);
    plan
}

/// The plan for a resource that runs what it ran at `time`. If this same request brought that about,
/// how it fares is seen again, or a retry would take a failed rollback for nothing to do.
fn as_it_was(intent: &Intent, proposal: &Proposal, time: Timestamp) -> Plan {
    let message = format!("its spec has the program that it had at {time:.0}");
    let mut plan = Plan::nothing(Finding::info(codes::NOTHING_TO_DO, message));
    if proposal.standing(intent.request).is_some() {
        plan.first = FirstStep::Follow;
    }
    plan
}

fn why_not_undo(
    failed: &SpecChange,
    live: &Object,
    system: &dyn SpecRules,
) -> Option<&'static str> {
    let program = system.program(&failed.after);
    if program != system.program(live.spec()) {
        Some("somebody else has changed the spec since the upgrade")
    } else if program == system.program(&failed.before) {
        Some("not rolled back: the upgrade changed only fields that a rollback keeps")
    } else {
        None
    }
}

fn suspended_by_us(history: &History, live: &Object) -> bool {
    let line = || {
        history
            .timeline
            .iter()
            .filter(|revision| revision.is_in_line())
    };
    let last = line()
        .filter_map(|revision| revision.verb)
        .rfind(|verb| matches!(verb, Verb::Suspend | Verb::Resume));
    let is_untouched = history
        .records()
        .next_back()
        .is_some_and(|record| record.generation == Some(live.meta.generation));
    // A suspend that was killed after its write left its record without the new generation.
    let was_cut_short = line()
        .next_back()
        .is_some_and(|newest| newest.verb == Some(Verb::Suspend) && newest.outcome.is_none());
    last == Some(Verb::Suspend) && (is_untouched || was_cut_short)
}
