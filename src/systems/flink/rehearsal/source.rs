//! The state that a release would be given: where it is, and what it holds.

use std::collections::{HashMap, HashSet};

use super::probe::{GraphOperator, StoredOperator, StoredState};
use crate::model::Facts;
use crate::systems::flink::formats::{Metadata, Operator};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec::ParsedSpec;

/// Where the state is.
#[derive(Debug, Default)]
pub struct StateLocation {
    /// The directory of a job that is still writing checkpoints.
    pub latest_in: Option<String>,
    pub path: Option<String>,
    pub through_ha: bool,
    /// It is the job's present state, so the last stable spec wrote it.
    pub is_present_state: bool,
}

/// The state that `wanted` would start from, or that at `from`. `None` if it would start empty.
pub fn locate(
    context: &ResourceContext,
    wanted: &ParsedSpec,
    from: Option<&str>,
) -> Option<StateLocation> {
    let job = context.job;
    let at = |path: &str, is_present_state| StateLocation {
        path: Some(path.to_owned()),
        is_present_state,
        ..StateLocation::default()
    };
    if let Some(path) = from {
        return Some(at(path, false));
    }
    // A change that restarts nothing is tried for the restart that will come one day.
    let upgrade = match predict::for_spec(context, wanted) {
        JobUpgrade::OnResume => predict::for_stopped_job(context),
        JobUpgrade::Nothing | JobUpgrade::InPlace => predict::for_running_job(context),
        upgrade => upgrade,
    };
    match upgrade {
        JobUpgrade::First | JobUpgrade::Redeploy => Some(at(wanted.spec.initial_path()?, false)),
        JobUpgrade::Empty | JobUpgrade::ResumeEmpty => None,
        JobUpgrade::Path(point) => Some(at(point?.path.as_deref()?, true)),
        upgrade => {
            // The savepoint has yet to be taken. A checkpoint of the same run has the same
            // operators, but one that the job only restored may not.
            let newest = jobmanager::newest_snapshot(job, context.facts)
                .filter(|point| point.time.is_some() || upgrade != JobUpgrade::Savepoint);
            Some(StateLocation {
                latest_in: context.checkpoint_directory(),
                path: newest.and_then(|point| point.path),
                through_ha: upgrade == JobUpgrade::HaState,
                is_present_state: true,
            })
        }
    }
}

/// The state at `path`, read with the user's own credentials.
pub fn from_storage(path: &str, facts: &Facts) -> Option<StoredState> {
    let directory = path.trim_end_matches("_metadata").trim_end_matches('/');
    let bytes = facts.file(&format!("{directory}/_metadata")).present()?;
    Some(of_metadata(Metadata::parse(bytes, directory).ok()?, path))
}

pub fn of_metadata(metadata: Metadata, path: &str) -> StoredState {
    let entry = |operator: Operator| StoredOperator {
        id: operator.id,
        name: operator.name,
        max_parallelism: Some(operator.max_parallelism.into()),
        bytes: Some(operator.state_bytes),
        has_state: Some(operator.has_state),
        has_subtasks: operator.has_subtasks,
    };
    StoredState {
        path: Some(path.to_owned()),
        checkpoint_id: Some(metadata.checkpoint_id),
        operators: metadata.state.operators.into_iter().map(entry).collect(),
    }
}

/// Whether `graph` has every vertex that the JobManager lists. A vertex has the ID of its chain's
/// first operator.
pub fn is_what_runs(graph: &[GraphOperator], job: &Job, facts: &Facts) -> bool {
    let ids: HashSet<_> = graph.iter().map(|operator| &operator.id).collect();
    jobmanager::vertices(job, facts)
        .iter()
        .all(|vertex| ids.contains(&vertex.id))
}

/// What the old job's graph and its JobManager tell of a state whose files nobody could read. The
/// JobManager knows only whole chains.
pub fn from_old_graph(graph: &[GraphOperator], job: &Job, facts: &Facts) -> StoredState {
    let vertices = jobmanager::vertices(job, facts);
    let maxima: HashMap<_, _> = vertices
        .iter()
        .map(|it| (&it.id, it.max_parallelism))
        .collect();
    let sizes = jobmanager::state_sizes(job, facts);
    let mut lengths: HashMap<&str, usize> = HashMap::new();
    for operator in graph {
        *lengths.entry(&operator.vertex).or_default() += 1;
    }
    let entry = |operator: &GraphOperator| {
        let of_chain = sizes.get(&operator.vertex).copied();
        let is_alone = lengths.get(operator.vertex.as_str()) == Some(&1);
        let bytes = of_chain.filter(|bytes| is_alone || *bytes == 0);
        // A source's coordinator has state that the JobManager does not count.
        let is_source = operator
            .name
            .as_ref()
            .is_some_and(|it| it.starts_with("Source: "));
        let has_state = if operator.key_serializer.is_some() || is_source {
            Some(true)
        } else {
            bytes.map(|bytes| bytes > 0)
        };
        StoredOperator {
            id: operator.id.clone(),
            name: operator.name.clone(),
            max_parallelism: maxima
                .get(&operator.vertex)
                .copied()
                .or(operator.fixed_maximum()),
            bytes,
            has_state,
            has_subtasks: of_chain != Some(0),
        }
    };
    StoredState {
        operators: graph.iter().map(entry).collect(),
        ..StoredState::default()
    }
}
