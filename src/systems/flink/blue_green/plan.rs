//! Plans a write to the parent: the serving side's own plan gives the new template, and the pair's
//! state says what the operator does with that.

use serde_json::Value;

use super::abort::{left_by_abort, side_left_over};
use super::pair::{Pair, as_deployment, has_program_of, of_templates, with_template};
use crate::model::{
    Facts, Finding, FirstStep, Plan, Request, RestorePoint, RestoreSource, StateSource, Suggestion,
    Target, Verb, codes as general, json,
};
use crate::systems::flink::codes;
use crate::systems::flink::continuity::ExpectedState;
use crate::systems::flink::follow::notes::FlinkNotes;
use crate::systems::flink::observe::config::SAVEPOINT_DIRECTORY;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::operator::{deployment, state};
use crate::systems::flink::plan::{self, nonce::fresh_nonce, risks};
use crate::systems::flink::resource::diff::DiffType;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec::{self, ParsedSpec, Spec};
use crate::systems::flink::resource::status::JobState;
use crate::systems::{Choice, Past, Planning};

/// The status fields that decide what the operator does with a change.
const GUARDS: [&str; 2] = ["/status/blueGreenState", "/status/lastReconciledSpec"];

/// What the operator does with a new template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Edit {
    /// The template stays the same.
    Outside,
    InPlace,
    /// The other side starts, from a new savepoint unless the template is stateless.
    Transition,
    /// The other side starts from the template's path.
    Redeploy,
}

pub fn plan(planning: &Planning, facts: &Facts) -> Plan {
    let parent = planning.past.live;
    if matches!(
        planning.request,
        Request::Savepoint | Request::MigrateMeta(_)
    ) || !planning.past.exists
    {
        return planning.unsupported();
    }
    let planned = Pair::read(parent, facts).and_then(|pair| {
        let mut plan = of_pair(&pair, planning, facts)?;
        pair.redirect(&mut plan.findings);
        Ok(plan)
    });
    planned.unwrap_or_else(|why| {
        let message = format!("cannot tell what the operator would do: {why}");
        Plan::refused([Finding::hard_blocker(general::STATUS_UNREADABLE, message)])
    })
}

fn of_pair(pair: &Pair, planning: &Planning, facts: &Facts) -> Result<Plan, String> {
    let timeline = of_templates(planning.past.timeline);
    let side = as_deployment(pair.serving.object, &pair.template.raw)?;
    let job = Job::read(&side)?;
    let (request, mut parent_spec) = match planning.request {
        Request::Upgrade { wanted } => {
            let template = spec::of_template(wanted).clone();
            (Request::Upgrade { wanted: template }, wanted.clone())
        }
        request => (request.clone(), pair.parent.spec().clone()),
    };
    let number = planning.choice.revision.map(|revision| revision.number);
    let of_side = Planning {
        past: Past {
            live: &side,
            exists: true,
            timeline: &timeline,
        },
        request: &request,
        choice: Choice {
            revision: timeline.iter().find(|it| Some(it.number) == number),
            explicit: planning.choice.explicit,
            findings: planning.choice.findings.clone(),
        },
        is_automatic: false,
        token: planning.token,
    };
    let mut plan = plan::of_request(&job, &of_side, facts);
    if plan.spec.is_none() && (plan.is_blocked() || plan.first == FirstStep::Nothing) {
        return Ok(plan);
    }
    let mut template = plan.spec.take().unwrap_or(pair.template.raw.clone());
    let mut notes: FlinkNotes = plan.notes.read().map_err(|error| error.to_string())?;
    notes.error = pair.status.error.clone().unwrap_or_default();
    notes.checkpoint_directory = None;

    let incoming = if pair.state.is_transitioning() {
        pair.other_in_use()
    } else {
        None
    };
    let turns_back =
        incoming.is_some() && request.verb() == Verb::Rollback && template != pair.template.raw;
    if turns_back && let Some(path) = incoming.and_then(|it| it.live.spec.initial_path()) {
        redeploy_incoming(&mut template, path, &job, &of_side);
    }
    let wanted = ParsedSpec::of(template).ok_or("the template has a field of the wrong type")?;
    parent_spec = with_template(&parent_spec, wanted.raw.clone());
    let step = plan
        .step()
        .map_or("update the spec".to_owned(), |it| it.description.clone());
    let is_recreation = matches!(plan.first, FirstStep::Recreate { .. });
    let writing = Plan::writing(pair.parent, parent_spec, &GUARDS, step);
    (plan.first, plan.spec) = (writing.first, writing.spec);
    (plan.saves, plan.later, plan.settles_at) = (Vec::new(), Vec::new(), None);
    if plan.spec.is_none() {
        plan.notes = notes.sealed();
        return Ok(plan);
    }

    let edit = classify(pair, &wanted);
    let context = ResourceContext::new(&job, &wanted.spec, facts);
    match edit {
        Edit::Outside => plan.effect = "no restart: the template stays the same".to_owned(),
        Edit::InPlace => {
            plan.effect = format!("a patch of {} in place; {}", side.name(), plan.effect);
        }
        Edit::Transition | Edit::Redeploy => {
            notes = transition(&mut plan, edit, &context, &wanted, notes);
        }
    }
    if turns_back && let Some(incoming) = incoming {
        plan.effect = format!(
            "the transition goes on, with the earlier program on {}; {} serves until that is ready",
            incoming.object.name(),
            side.name()
        );
    } else if let Some(reason) = busy_with(pair) {
        plan.first = FirstStep::Defer {
            reason: reason.to_owned(),
            then: plan.step().cloned(),
        };
    } else {
        plan.findings.extend(objections(pair, edit, &wanted));
    }
    if is_recreation {
        let message = format!(
            "the operator would not act on a redeploy nonce for {}",
            side.name()
        );
        plan.findings
            .push(Finding::hard_blocker(codes::SIDE_NOT_READY, message));
    }
    plan.notes = notes.sealed();
    Ok(plan)
}

/// Has the incoming side start anew from the savepoint that it was given. An ordinary change would
/// wait for ever on a side that has failed.
fn redeploy_incoming(template: &mut Value, path: &str, job: &Job, planning: &Planning) {
    let is_new_nonce =
        Spec::of(template).and_then(|it| it.redeploy_nonce()) != job.live.spec.redeploy_nonce();
    if !is_new_nonce {
        let nonce = fresh_nonce(job, planning.past.timeline, Spec::redeploy_nonce);
        json::set(template, &["job", "initialSavepointPath"], path.into());
        json::set(template, &["job", "savepointRedeployNonce"], nonce.into());
    }
}

fn classify(pair: &Pair, wanted: &ParsedSpec) -> Edit {
    let live = &pair.template;
    let is_suspended = pair.serving.live.spec.is_suspended();
    match live.edit_to(wanted) {
        _ if live.raw == wanted.raw => Edit::Outside,
        _ if is_suspended || live.spec.is_suspended() != wanted.spec.is_suspended() => {
            Edit::InPlace
        }
        DiffType::Ignore => Edit::InPlace,
        DiffType::Scale | DiffType::Upgrade => Edit::Transition,
        DiffType::Redeploy => Edit::Redeploy,
    }
}

/// Why the operator would not take a change up as a new one yet.
fn busy_with(pair: &Pair) -> Option<&'static str> {
    if pair.state.is_savepointing() || pair.state.is_transitioning() {
        Some("the operator is in the middle of a transition, which must end first")
    } else if pair.status.has_taken_up(&pair.template) == Some(false)
        && pair.status.operator_error().is_none()
    {
        Some("the operator has yet to take up the last change")
    } else {
        None
    }
}

/// Puts a start of the other side in place of the side's own restart. Returns the notes for it.
fn transition(
    plan: &mut Plan,
    edit: Edit,
    context: &ResourceContext,
    wanted: &ParsedSpec,
    of_side: FlinkNotes,
) -> FlinkNotes {
    let own_restart = predict::for_spec(context, wanted);
    let mut passed_over = state::after(context, &own_restart).findings;
    passed_over.extend(risks::of_spec(context, wanted, &own_restart));
    let is_stateful = wanted.spec.is_stateful();
    let upgrade = match edit {
        Edit::Redeploy => JobUpgrade::Redeploy,
        _ if is_stateful => JobUpgrade::Savepoint,
        _ => JobUpgrade::Empty,
    };
    let is_planned =
        plan.state.as_ref().is_some_and(|it| it.point.is_some()) && of_side.replaces.is_some();
    let path = match upgrade {
        JobUpgrade::Savepoint => None,
        _ => wanted.spec.initial_path(),
    };
    // A restore has judged its own path, and an upgrade that names one is told what it gives up.
    let is_asked_for = is_planned || plan.toward.is_some();
    let mut recovery = state::after(context, &upgrade);
    recovery.findings.retain(|it| {
        it.code != codes::JOB_DRAINED && !(is_asked_for && it.code == codes::REDEPLOY_NONCE)
    });
    plan.findings
        .retain(|it| !passed_over.contains(it) && it.code != codes::HA_RESTORE_RISK);
    let risks = risks::of_spec(context, wanted, &upgrade)
        .into_iter()
        .chain(deployment::failures(context));
    for finding in recovery.findings.into_iter().chain(risks) {
        if !plan.findings.contains(&finding) {
            plan.findings.push(finding);
        }
    }
    if upgrade == JobUpgrade::Savepoint
        && context.deployed_config().surely_lacks(&SAVEPOINT_DIRECTORY)
    {
        let message = "a transition takes a savepoint in every mode, and the side that serves has \
                       no savepoint directory (state.savepoints.dir)";
        plan.findings
            .push(Finding::hard_blocker(codes::INVALID_SPEC, message));
    }
    let (start, description) = match path {
        Some(_) => ("from initialSavepointPath", "initialSavepointPath"),
        None if upgrade == JobUpgrade::Savepoint => {
            ("from a new savepoint", "a savepoint of the serving side")
        }
        None => ("empty", ""),
    };
    if !is_planned {
        plan.state = (!description.is_empty()).then(|| StateSource {
            description: description.to_owned(),
            point: path.map(|path| RestorePoint::at(RestoreSource::Spec, path)),
        });
        plan.discards.clear();
    }
    if !is_asked_for {
        plan.discards.extend(recovery.discards);
        plan.verdict = Some(recovery.verdict);
    }
    plan.restarts = Some(true);
    plan.effect = format!(
        "a transition: the other side starts {start}, and {} is deleted once that is ready; until \
         then both process the same input",
        context.job.object.name()
    );
    FlinkNotes {
        error: of_side.error,
        chosen: of_side.chosen,
        expects: plan.state.as_ref().map(|_| ExpectedState {
            path: path.map(str::to_owned),
            least_checkpoint: None,
        }),
        ..FlinkNotes::default()
    }
}

/// Where the operator would do something else than the plan says.
fn objections(pair: &Pair, edit: Edit, wanted: &ParsedSpec) -> Vec<Finding> {
    let (serving, parent) = (&pair.serving, Target::of(pair.parent));
    let name = serving.object.name();
    let mut findings = Vec::new();
    if edit == Edit::Outside {
        return findings;
    }
    let suspends = wanted.spec.is_suspended() || serving.live.spec.is_suspended();
    let is_ready = serving.is_stable() && serving.state() == JobState::Running;
    if !is_ready && !suspends {
        let message = format!(
            "{name} is not ready, so the operator would note the change and deploy nothing; it \
             takes one once the job is suspended"
        );
        findings.push(
            Finding::hard_blocker(codes::SIDE_NOT_READY, message)
                .next(Suggestion::plugin("suspend", &parent)),
        );
    }
    let is_left_over = !has_program_of(&serving.live.raw, &pair.template.raw)
        && has_program_of(&wanted.raw, &pair.template.raw);
    if edit == Edit::InPlace && is_left_over {
        let message = format!(
            "the template is the one that the operator gave up on, and this would put it on {name}"
        );
        findings.push(
            Finding::acceptable_blocker(codes::OPERATOR_ROLLED_BACK, message)
                .next(Suggestion::plugin("rollback", &parent)),
        );
    }
    let names_state = pair.template.nonce_change(&wanted.spec) == DiffType::Redeploy;
    if wanted.spec.is_stateful() && !names_state {
        findings.extend(left_by_abort(pair, edit == Edit::Transition));
    }
    if let Some(kept) = &pair.other
        && edit == Edit::InPlace
        && names_state
    {
        let why =
            "for which the operator would put the serving side's old path in place of this one";
        findings.push(Finding {
            acceptable: false,
            ..side_left_over(kept, why)
        });
    }
    findings
}
