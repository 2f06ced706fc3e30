//! From a wish and the facts to what should be done: a new plan, or the rest of an earlier run.

use super::gather::{not_found, read_target};
use super::rerun::{earlier_run, token, waiting_record};
use super::{Wish, WriteOptions, guards, system_of};
use crate::history::{self, History, Record, Write};
use crate::model::{
    Admission, Fact, Facts, Failure, Finding, Object, Outcome, Plan, Request, ResultItem,
    RollbackOptions, Suggestion, Target, Verb, codes,
};
use crate::output::{Ui, diff};
use crate::systems::{Choice, Past, Planning, System};

#[derive(Clone, Copy)]
pub struct Intent<'i> {
    pub target: &'i Target,
    pub wish: &'i Wish,
    pub options: &'i WriteOptions,
    /// A person will be asked, so it is worth a request to learn first whether the server would refuse.
    pub interactive: bool,
}

pub struct Proposal {
    pub system: &'static dyn System,
    /// For a deleted resource, the last copy that a record holds.
    pub live: Object,
    pub exists: bool,
    pub history: History,
    pub plan: Plan,
    pub course: Course,
    /// The codes of the blockers that `--accept` lifted.
    pub accepted: Vec<String>,
}

pub enum Course {
    /// Carry out the plan.
    Plan,
    /// The write was made; follow it.
    CarryOn(Box<Record>),
    /// It ended; say again how.
    Repeat(Box<Record>),
    /// Nothing to write, and no write to follow: see whether it is healthy.
    AwaitHealth,
}

impl Proposal {
    pub fn writes(&self) -> bool {
        self.plan.first.is_some() || self.plan.deferred.is_some()
    }

    /// Another run's write landed between our reads of the resource and of its records.
    pub fn is_behind_its_records(&self) -> bool {
        let live = &self.live.meta;
        self.exists
            && self
                .history
                .records()
                .any(|record| record.uid == live.uid && record.generation > Some(live.generation))
    }

    pub fn carries_on(&self) -> bool {
        matches!(self.course, Course::CarryOn(_))
    }

    /// The record of this same wish, if that is what the live spec comes from.
    pub fn standing(&self, wish: &Wish) -> Option<(&Record, &Write)> {
        let record = match &self.course {
            Course::CarryOn(record) | Course::Repeat(record) => record,
            _ => self.history.records().find(|record| {
                self.history
                    .current()
                    .is_some_and(|it| it.number == record.revision)
            })?,
        };
        record
            .write
            .as_ref()
            .filter(|write| wish.is_that_of(write))
            .map(|write| (record, write))
    }

    /// It already has what the wish asks for, so how it fares says how the others would.
    pub fn went_ahead(&self, wish: &Wish) -> bool {
        !self.writes() && (wish.verb() == Verb::Upgrade || self.standing(wish).is_some())
    }

    pub fn wanted_spec(&self) -> &serde_json::Value {
        match &self.course {
            Course::CarryOn(record) | Course::Repeat(record) => record.spec.value(),
            _ => self.plan.spec.as_ref().unwrap_or(self.live.spec()),
        }
    }

    /// The result that a dry run reports.
    pub fn preview(&self, ui: &Ui) -> ResultItem {
        let plan = &self.plan;
        ui.learn(&self.live, self.wanted_spec());
        // Following can take steps, such as stopping a meta, so it is asked about like any write.
        let unfinished = match &self.course {
            Course::CarryOn(record) if record.is_open() => Some(format!(
                "follow revision {} to its end, and take any of its steps that remain",
                record.revision
            )),
            _ => None,
        };
        let outcome = match () {
            () if plan
                .findings
                .iter()
                .any(|finding| finding.code == codes::ERROR) =>
            {
                Outcome::NotAttempted
            }
            () if plan.is_blocked() => Outcome::Refused,
            () if self.writes() || !plan.later.is_empty() || unfinished.is_some() => {
                Outcome::Planned
            }
            () => Outcome::Unchanged,
        };
        let waiting = plan.deferred.iter().map(|reason| format!("wait: {reason}"));
        let first = plan.first.iter().map(|step| step.description.clone());
        ResultItem {
            steps: waiting
                .chain(first)
                .chain(plan.later.iter().cloned())
                .chain(unfinished)
                .collect(),
            findings: plan.findings.clone(),
            version: self.system.version(self.wanted_spec()),
            changes: plan
                .spec
                .as_ref()
                .map(|spec| diff::changes(self.live.spec(), spec))
                .unwrap_or_default(),
            effect: Some(plan.effect.clone()).filter(|effect| !effect.is_empty()),
            restore_point: plan.state.as_ref().and_then(|state| state.point.clone()),
            ..ResultItem::new(Target::of(&self.live), outcome)
        }
    }
}

pub fn propose(intent: &Intent, facts: &Facts) -> Result<Proposal, Failure> {
    let target = intent.target;
    let system = system_of(target.resource)?;
    let present = read_target(target, facts)?;
    let history = History::load(target, present, system, facts);
    let live = match present {
        Some(live) => live.clone(),
        None => history
            .last_copy(target)
            .filter(|_| matches!(intent.wish.verb(), Verb::Restore | Verb::Rollback))
            .ok_or_else(|| not_found(target))?,
    };
    let mut proposal = Proposal {
        system,
        live,
        exists: present.is_some(),
        history,
        plan: Plan::default(),
        course: Course::Plan,
        accepted: Vec::new(),
    };
    if facts.is_incomplete() {
        return Ok(proposal);
    }
    let earlier = earlier_run(intent, &proposal);
    // A rollback may finish its own recreation of the resource, but only `restore` begins one.
    let recreating = matches!(&earlier, Some((Course::CarryOn(record), _)) if record.recreates());
    if !proposal.exists && !recreating && intent.wish.verb() != Verb::Restore {
        return Err(not_found(target).next(Suggestion::plugin("restore-points", target)));
    }
    match earlier {
        Some((course, finding)) => {
            (proposal.course, proposal.plan) = (
                course,
                Plan {
                    findings: vec![finding],
                    ..Plan::default()
                },
            );
        }
        None => {
            proposal.plan = plan(intent, &proposal, facts);
            let findings = guards::findings(intent, &proposal, facts);
            proposal.plan.findings.extend(findings);
            proposal.accepted = guards::accept(&mut proposal.plan.findings, intent.options);
            // A write that leaves the generation alone shows only in that the plan no longer needs it.
            let landed = !proposal.writes() && !proposal.plan.is_blocked();
            if let Some(record) = waiting_record(intent, &proposal).filter(|_| landed) {
                proposal.course = Course::CarryOn(Box::new(record.clone()));
            }
        }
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
    let mut findings = Vec::new();
    let (request, choice) = match intent.wish {
        Wish::Rollback { to, options } => (
            Request::Rollback(options.clone()),
            history::choose(history, to.as_ref(), live, *system),
        ),
        Wish::Undo { failed, before, .. } => {
            let why_not = match system.program(failed) {
                program if program != system.program(live.spec()) => {
                    "somebody else has changed the spec since the upgrade"
                }
                program if program == system.program(before) => {
                    "the upgrade changed nothing that a rollback goes back on"
                }
                _ => "",
            };
            if !why_not.is_empty() {
                return Plan::refused([Finding::refusal(codes::AUTOMATIC_ROLLBACK, why_not)]);
            }
            (
                Request::Rollback(RollbackOptions::default()),
                history::choose(history, None, live, *system),
            )
        }
        Wish::Upgrade(changes) => match changes.apply(live.spec(), *system) {
            Ok(wanted) => (
                Request::Upgrade {
                    wanted: as_stored(intent, live, wanted, facts, &mut findings),
                },
                Choice::default(),
            ),
            Err(why) => return Plan::refused([Finding::refusal(codes::CHANGE_DOES_NOT_FIT, why)]),
        },
        Wish::ResumeOurs => (Request::Resume, Choice::default()),
        Wish::Plain(request) => (request.clone(), Choice::default()),
    };
    let past = Past {
        live,
        exists: proposal.exists,
        timeline: &history.timeline,
    };
    let (is_automatic, token) = (
        matches!(intent.wish, Wish::Undo { .. }),
        token(intent, proposal),
    );
    let mut plan = system.plan(
        &Planning {
            past,
            request: &request,
            choice,
            is_automatic,
            token: &token,
        },
        facts,
    );
    if matches!(intent.wish, Wish::ResumeOurs)
        && plan.first.is_some()
        && !suspended_by_us(history, live)
    {
        let message =
            "left suspended: `suspend` did not stop it, or its spec has been changed since";
        return Plan::nothing(
            Finding::warning(codes::NOT_SUSPENDED_BY_US, message)
                .next(Suggestion::plugin("resume", intent.target)),
        );
    }
    plan.findings.extend(findings);
    plan
}

/// The wanted spec with the server's defaults, so that the diff shows only real changes; and what the server says to it.
fn as_stored(
    intent: &Intent,
    live: &Object,
    wanted: serde_json::Value,
    facts: &Facts,
    findings: &mut Vec<Finding>,
) -> serde_json::Value {
    let Some(probe) = Plan::writing(live, wanted.clone(), &[""; 0], "").first else {
        return wanted;
    };
    match facts.dry_run(&probe.action) {
        Fact::Present(Admission::Admitted(Some(stored))) => stored.spec().clone(),
        answer => {
            findings.extend(guards::admission(intent, answer));
            wanted
        }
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
    let untouched = history
        .records()
        .next_back()
        .is_some_and(|record| record.generation == Some(live.meta.generation));
    let landed_unheard = line()
        .next_back()
        .is_some_and(|newest| newest.verb == Some(Verb::Suspend) && newest.outcome.is_none());
    last == Some(Verb::Suspend) && (untouched || landed_unheard)
}
