//! The pair's past. The parent remembers no earlier spec, but the serving side still has one.

use serde_json::Value;

use super::pair::{Pair, has_program_of, of_templates, with_template};
use crate::model::{
    Continuity, Facts, Finding, Health, KnownSpec, Object, ObservedRevision, RestorePoint, Run,
    Source, StartingState, codes, json,
};
use crate::systems::flink::{restore_points, runs};
use crate::systems::{Past, Predecessors};

/// What the serving side runs, and then the live spec if that is another.
pub fn observed_revisions(live: &Object, facts: &Facts) -> Vec<ObservedRevision> {
    let Ok(pair) = Pair::read(live, facts) else {
        return Vec::new();
    };
    let observed = |spec, health, cause: &str| ObservedRevision {
        cause: Some(cause.to_owned()),
        ..ObservedRevision::new(Source::Operator, KnownSpec::Whole(spec), health)
    };
    let side = &pair.serving;
    let has_run = side
        .stable
        .as_ref()
        .is_some_and(|it| has_program_of(&it.parsed.raw, &side.live.raw));
    let health = if has_run {
        Health::Good
    } else {
        Health::Unknown
    };
    let mut revisions = vec![ObservedRevision {
        last_good: has_run,
        time: side.reconciled_at(),
        job_id: side.id().map(str::to_owned),
        ..observed(
            with_template(live.spec(), as_template(&pair)),
            health,
            "the side that serves",
        )
    }];
    if !has_program_of(&side.live.raw, &pair.template.raw) && pair.status.operator_error().is_some()
    {
        revisions.push(observed(
            live.spec().clone(),
            Health::Failed,
            "the operator gave up on it",
        ));
    }
    revisions
}

/// The serving side's spec, without what the operator gave it for being a side.
fn as_template(pair: &Pair) -> Value {
    let mut spec = pair.serving.live.raw.clone();
    json::copy(
        &pair.template.raw,
        &mut spec,
        &["job", "initialSavepointPath"],
    );
    let ingress = spec["ingress"]["template"].as_str();
    if let Some((_colour, template)) = ingress.and_then(|it| it.split_once('-')) {
        let template = template.into();
        json::set(&mut spec, &["ingress", "template"], template);
    }
    spec
}

/// The pair, if its serving side runs the template alone.
fn settled<'f>(live: &'f Object, facts: &'f Facts) -> Option<Pair<'f>> {
    let pair = Pair::read(live, facts).ok()?;
    let runs_template = has_program_of(&pair.serving.live.raw, &pair.template.raw);
    (pair.state.is_active() && runs_template).then_some(pair)
}

/// The run of the serving side.
pub fn run(live: &Object, facts: &Facts) -> Option<Run> {
    let pair = settled(live, facts)?;
    runs::observe(&pair.serving, facts)
}

pub fn judge_run(run: Run, live: &Object, before: &Predecessors, facts: &Facts) -> Option<Run> {
    let pair = settled(live, facts)?;
    let before = Predecessors {
        timeline: &of_templates(before.timeline),
        first_seen: None,
    };
    let mut run = runs::judge(run, &pair.serving, &before, facts)?;
    // The old side goes on past the savepoint that it hands over, so every transition starts from
    // state that is older than the latest.
    let is_handed_over = pair.serving.live.spec.initial_path() != pair.template.spec.initial_path();
    let mut recorded = before.timeline.iter().filter_map(|it| it.run.as_ref());
    let is_sides_first = !recorded.any(|earlier| {
        earlier.job_id == run.job_id || (run.restored.is_some() && earlier.restored == run.restored)
    });
    if is_handed_over && is_sides_first && run.state == StartingState::Rewound {
        (run.state, run.continuity) = (StartingState::Carried, Continuity::Kept);
    }
    Some(run)
}

/// Those of the serving side, and those in the parent's records.
pub fn restore_points(past: &Past, deep: bool, facts: &Facts) -> (Vec<RestorePoint>, Vec<Finding>) {
    let pair = match Pair::read(past.live, facts) {
        Ok(pair) => pair,
        Err(why) => return (Vec::new(), vec![Finding::warning(codes::NOT_READABLE, why)]),
    };
    let of_side = Past {
        live: pair.serving.object,
        exists: true,
        timeline: &of_templates(past.timeline),
    };
    let (points, mut findings) = restore_points::list(&of_side, deep, facts);
    pair.redirect(&mut findings);
    (points, findings)
}
