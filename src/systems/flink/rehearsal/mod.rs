//! Rehearses a release: a pod from its image builds the job's graph without running it, and that
//! graph is held against the state.

mod fit;
mod pod;
mod probe;
mod program;
mod source;
mod start;

use self::fit::{OldGraph, Restore, doubt};
use self::probe::{Outcome, Report, StoredState};
use self::source::StateLocation;
use self::start::Tried;
use super::codes;
use super::observe::config::Config;
use super::observe::context::ResourceContext;
use super::operator::deployment;
use super::resource::job::{Job, ResourceType};
use super::resource::settings;
use super::resource::spec::ParsedSpec;
use super::resource::version::FlinkVersion;
use crate::health::log;
use crate::model::{
    Facts, Finding, Probe, ProbeEnd, ProbeRole, Rehearsal, RestorePoint, RestoreSource, Trial,
    Verified,
};

/// The pods to run, the release's first. The error says why the release cannot be tried.
pub fn probes(trial: &Trial, facts: &Facts) -> Result<Vec<Probe>, String> {
    let (job, wanted) = read(trial)?;
    let context = ResourceContext::new(&job, &wanted.spec, facts);
    let state = source::locate(&context, &wanted, trial.from.as_deref());
    let old = program::old_program(&job, &wanted).map(|old| (ProbeRole::Old, old));
    std::iter::once((ProbeRole::New, &wanted))
        .chain(old)
        .map(|(role, program)| program::probe(role, &job, program, state.as_ref(), facts))
        .collect()
}

fn read<'t>(trial: &'t Trial) -> Result<(Job<'t>, ParsedSpec), String> {
    let job = Job::read(&trial.live)?;
    if job.resource_type == ResourceType::SessionCluster {
        return Err("a session cluster has no job of its own to rehearse".to_owned());
    }
    let wanted = ParsedSpec::of(trial.wanted.clone());
    Ok((job, wanted.ok_or("the spec has a field of the wrong type")?))
}

/// What the probes have shown. `ends` is in the order of [`probes`].
pub fn judge(trial: &Trial, ends: &[ProbeEnd], facts: &Facts) -> Rehearsal {
    let outcomes: Vec<_> = ends.iter().map(Outcome::of).collect();
    let (Ok((job, wanted)), Some(new)) = (read(trial), outcomes.first()) else {
        return Rehearsal::not_tried("no probe has run");
    };
    let context = ResourceContext::new(&job, &wanted.spec, facts);
    let old = job.stable.as_ref().map(|stable| Tried {
        // A program that stays the same is its own control.
        outcome: outcomes.get(1).unwrap_or(new),
        stated_version: Config::new(&job, &stable.parsed.spec, facts).flink_version(),
    });
    let tried = Tried {
        outcome: new,
        stated_version: context.config.flink_version(),
    };
    let mut rehearsal = Rehearsal {
        findings: start::findings(tried, old),
        ..Rehearsal::default()
    };
    rehearsal.findings.extend(deployment::failures(&context));
    if new.graph().is_some() {
        match source::locate(&context, &wanted, trial.from.as_deref()) {
            Some(location) => {
                let old = old.map(|old| old.outcome);
                add_fit(&mut rehearsal, &context, &location, new, old);
            }
            None => {
                let (graph, restore) = (new.graph().unwrap_or_default(), Restore::default());
                (rehearsal.operators, _) = fit::compare(graph, &[], OldGraph::default(), &restore);
                rehearsal.is_stateless = true;
            }
        }
    }
    if !rehearsal.findings.iter().any(Finding::blocks) {
        let message = if rehearsal.is_stateless {
            "the program builds its job, which would start with no state"
        } else {
            "no mismatch found; a graph cannot show a changed state type, a renamed state \
             descriptor or a SQL aggregate's columns"
        };
        rehearsal
            .findings
            .push(Finding::info(codes::REHEARSED, message));
    }
    rehearsal
}

/// Holds the graph of the `new` program against the state.
fn add_fit(
    rehearsal: &mut Rehearsal,
    context: &ResourceContext,
    location: &StateLocation,
    new: &Outcome,
    old: Option<&Outcome>,
) {
    let old_graph = OldGraph {
        operators: old.and_then(Outcome::graph).unwrap_or_default(),
        wrote_the_state: location.is_present_state,
    };
    let reports = [new.report(), old.and_then(Outcome::report)];
    let Some(state) = read_state(
        context,
        location,
        reports,
        old_graph,
        &mut rehearsal.findings,
    ) else {
        return;
    };
    let config = &context.config;
    let flink = new.report().and_then(|it| FlinkVersion::parse(&it.flink));
    let restore = Restore {
        through_ha: location.through_ha,
        drops_unclaimed: config.drops_unclaimed_state(),
        is_reactive: config.is(&["scheduler-mode"], "reactive"),
        overrides: settings::parallelism_overrides(&context.wanted.settings),
        may_ignore_overrides: flink >= Some(FlinkVersion(2, 0)),
    };
    let graph = new.graph().unwrap_or_default();
    let (operators, findings) = fit::compare(graph, &state.operators, old_graph, &restore);
    rehearsal.operators = operators;
    rehearsal.findings.extend(findings);
    let has_keys = graph.iter().any(|it| it.key_serializer.is_some());
    // Without the old graph, nothing tells whether state that is no longer keyed had keys.
    let may_have_had_keys = location.is_present_state
        && old.is_some()
        && state.operators.iter().any(|it| it.has_state != Some(false));
    if has_keys || may_have_had_keys {
        rehearsal.findings.extend(unchecked_keys(location, old));
    }
    rehearsal.restore_point = state.path.map(|path| RestorePoint {
        checkpoint_id: state.checkpoint_id,
        verified: Verified::Pointer,
        size_bytes: (state.operators.iter()).try_fold(0, |sum: u64, it| sum.checked_add(it.bytes?)),
        ..RestorePoint::at(RestoreSource::Storage, &path)
    });
}

/// The state, from the best source that has it: a probe, the user's own credentials, or the old
/// job's graph. `reports` are those of the new program and the old.
fn read_state(
    context: &ResourceContext,
    location: &StateLocation,
    reports: [Option<&Report>; 2],
    old_graph: OldGraph,
    findings: &mut Vec<Finding>,
) -> Option<StoredState> {
    let [by_new, by_old] = reports.map(|report| report?.state.clone());
    let error = reports[0].and_then(|report| report.state_error.as_deref());
    let why = error.map_or("the job has no checkpoint".to_owned(), log::gist);
    if error.is_some() && by_old.is_some() {
        findings.push(doubt(format!(
            "the old program's pod can read the state, and the new one's cannot: {why}"
        )));
    }
    let by_user = || source::from_storage(location.path.as_deref()?, context.facts);
    if let Some(state) = by_new.or(by_old).or_else(by_user) {
        return Some(state);
    }
    if !old_graph.wrote_the_state || old_graph.operators.is_empty() {
        findings.push(doubt(format!(
            "the state cannot be read, by the probe or with your credentials: {why}"
        )));
        return None;
    }
    if !source::is_what_runs(old_graph.operators, context.job, context.facts) {
        findings.push(doubt(format!(
            "the state cannot be read ({why}), and the old spec no longer builds the job that \
             runs; its image or its files may have been replaced"
        )));
        return None;
    }
    findings.push(Finding::info(
        codes::STORAGE_UNREADABLE,
        format!("the old program's graph stands in for the state, which was not read: {why}"),
    ));
    Some(source::from_old_graph(
        old_graph.operators,
        context.job,
        context.facts,
    ))
}

/// A checkpoint does not say what type its keys have. Only the program that wrote it does.
fn unchecked_keys(location: &StateLocation, old: Option<&Outcome>) -> Option<Finding> {
    match old {
        Some(old) if location.is_present_state && old.graph().is_some() => None,
        Some(old) if location.is_present_state => Some(doubt(format!(
            "the types of the keys were not compared, since the old program could not be tried: {}",
            old.obstacle()
        ))),
        _ => Some(Finding::warning(
            codes::KEY_TYPE_CHANGED,
            "the types of the keys were not compared, since the program that wrote this state is \
             not known",
        )),
    }
}

#[cfg(test)]
mod tests;
