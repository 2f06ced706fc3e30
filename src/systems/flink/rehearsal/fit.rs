//! Whether a job's graph can take a checkpoint's state, by the tests that Flink makes as it restores.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::probe::{GraphOperator, StoredOperator};
use crate::model::{Fate, Finding, OperatorFate, codes as general};
use crate::systems::flink::codes;

/// A message names this many operators, and the table has the rest.
const MOST_NAMED: usize = 3;

/// How the state reaches the new job.
#[derive(Default)]
pub struct Restore<'r> {
    /// Through HA metadata, and not from a path.
    pub through_ha: bool,
    /// `allowNonRestoredState`.
    pub drops_unclaimed: bool,
    /// In reactive mode the job takes what it is given, up to its maximum.
    pub is_reactive: bool,
    /// The parallelism of single vertices, which the JobManager applies to the graph.
    pub overrides: BTreeMap<&'r str, i64>,
    /// Some releases of Flink 2 leave the overrides out.
    pub may_ignore_overrides: bool,
}

/// The graph of the job before.
#[derive(Clone, Copy, Default)]
pub struct OldGraph<'g> {
    pub operators: &'g [GraphOperator],
    /// If not, it is good only for names.
    pub wrote_the_state: bool,
}

/// Each operator's fate, and what speaks against the restore.
pub fn compare(
    graph: &[GraphOperator],
    state: &[StoredOperator],
    old: OldGraph,
    restore: &Restore,
) -> (Vec<OperatorFate>, Vec<Finding>) {
    let entries: HashMap<&str, &StoredOperator> = state.iter().map(|it| (&*it.id, it)).collect();
    let writers: HashMap<&str, &GraphOperator> =
        old.operators.iter().map(|it| (&*it.id, it)).collect();
    let entry_of = |operator: &GraphOperator| {
        let mut ids = operator.uid_hash.iter().chain([&operator.id]);
        ids.find_map(|id| entries.get(id.as_str()).copied())
    };
    let chains_with_subtasks: HashSet<&str> = graph
        .iter()
        .filter(|operator| entry_of(operator).is_some_and(|entry| entry.has_subtasks))
        .map(|operator| operator.vertex.as_str())
        .collect();

    let (mut fates, mut findings) = (Vec::new(), Vec::new());
    let (mut claimed, mut blamed_chains) = (HashSet::new(), HashSet::new());
    for operator in graph {
        let entry = entry_of(operator);
        claimed.extend(entry.map(|entry| entry.id.as_str()));
        let writer = entry.and_then(|entry| writers.get(entry.id.as_str()).copied());
        let pair = Pair {
            operator,
            entry,
            writer: if old.wrote_the_state { writer } else { None },
            chain_has_subtasks: chains_with_subtasks.contains(operator.vertex.as_str()),
        };
        let (of_scale, of_key) = (pair.scale(restore), pair.key());
        let is_refused = |finding: &Finding| finding.code != general::NOT_REHEARSED;
        let fate = if of_scale.iter().chain(&of_key).any(is_refused) {
            Fate::Incompatible
        } else if entry.is_some() {
            Fate::Restored
        } else {
            Fate::New
        };
        // A chain has one parallelism, so its first operator speaks for all.
        if of_scale.is_some() && blamed_chains.insert(&operator.vertex) {
            findings.extend(of_scale);
        }
        findings.extend(of_key);
        fates.push(OperatorFate {
            id: operator.id.clone(),
            name: operator.name.clone(),
            state_bytes: entry.map_or(Some(0), |entry| entry.bytes),
            fate,
        });
    }

    let left_over: Vec<StoredOperator> = state
        .iter()
        .filter(|entry| !claimed.contains(entry.id.as_str()))
        .map(|entry| {
            let by_writer = writers
                .get(entry.id.as_str())
                .and_then(|it| it.name.clone());
            StoredOperator {
                name: entry.name.clone().or(by_writer),
                ..entry.clone()
            }
        })
        .collect();
    findings.extend(of_left_over(&left_over, restore));
    fates.extend(left_over.into_iter().map(|entry| OperatorFate {
        id: entry.id,
        name: entry.name,
        state_bytes: entry.bytes,
        fate: Fate::Dropped,
    }));
    (fates, findings)
}

/// An operator of the new graph, with its entry in the state and the operator that wrote that.
struct Pair<'p> {
    operator: &'p GraphOperator,
    entry: Option<&'p StoredOperator>,
    writer: Option<&'p GraphOperator>,
    chain_has_subtasks: bool,
}

impl Pair<'_> {
    fn name(&self) -> String {
        quoted(self.operator.name.as_deref(), &self.operator.id)
    }

    /// State is split into as many key groups as the maximum parallelism that it was written with.
    fn scale(&self, restore: &Restore) -> Option<Finding> {
        let (operator, name) = (self.operator, self.name());
        let stored = self.entry.and_then(|entry| entry.max_parallelism);
        let fixed = operator.fixed_maximum();
        // A restore from a path compares the maximum of stateless chains too.
        let compares_maximum = self.chain_has_subtasks || !restore.through_ha;
        if let (Some(fixed), Some(stored)) = (fixed, stored)
            && fixed != stored
            && compares_maximum
        {
            let message = format!(
                "{name} sets its maximum parallelism to {fixed}, but its state was written with \
                 {stored}"
            );
            return Some(Finding::acceptable_blocker(
                codes::MAX_PARALLELISM_CHANGED,
                message,
            ));
        }

        let overridden = restore.overrides.get(operator.vertex.as_str()).copied();
        let parallelism = overridden.unwrap_or(operator.parallelism);
        let of_state = if self.chain_has_subtasks {
            stored
        } else {
            None
        };
        if let Some(maximum) = fixed.or(of_state)
            && parallelism > maximum
            && !restore.is_reactive
        {
            let message = format!(
                "{name} would run with a parallelism of {parallelism}, above its maximum of \
                 {maximum}"
            );
            return Some(
                if restore.may_ignore_overrides && operator.parallelism <= maximum {
                    doubt(format!("{message}, if this Flink applies the override"))
                } else {
                    Finding::acceptable_blocker(codes::PARALLELISM_TOO_HIGH, message)
                },
            );
        }

        let may_not_fit = self
            .writer
            .is_some_and(|writer| fixed.is_some() || parallelism > writer.parallelism);
        (stored.is_none() && may_not_fit).then(|| {
            doubt(format!(
                "the maximum parallelism of the state of {name} is not known"
            ))
        })
    }

    /// Flink migrates the values in its state, but never the keys.
    fn key(&self) -> Option<Finding> {
        let before = self.writer?.key_serializer.as_deref()?;
        let after = self.operator.key_serializer.as_deref();
        if after == Some(before) || self.entry?.has_state == Some(false) {
            return None;
        }
        let short = |class: &str| class.rsplit('.').next().unwrap_or(class).to_owned();
        let (name, before) = (self.name(), short(before));
        Some(match after {
            Some(after) => Finding::acceptable_blocker(
                codes::KEY_TYPE_CHANGED,
                format!(
                    "the keys of {name} go from {before} to {}, so the job would fail at every \
                     restore",
                    short(after)
                ),
            ),
            None => Finding::acceptable_blocker(
                codes::STATE_DROPPED,
                format!("{name} is no longer keyed, so its keyed state would be dropped"),
            ),
        })
    }
}

/// What Flink does about the entries that no operator claims.
fn of_left_over(left_over: &[StoredOperator], restore: &Restore) -> Option<Finding> {
    let those = |has_state| names(left_over.iter().filter(|it| it.has_state == has_state));
    let rejected = |message| Finding::acceptable_blocker(codes::STATE_REJECTED, message);
    if restore.through_ha {
        let way_out = if those(Some(true)).is_some() {
            ""
        } else {
            "; a restore from a savepoint passes over operators that have no state"
        };
        return Some(rejected(format!(
            "the new program has no place for {}, so Flink would refuse the restore from HA \
             metadata, and delete that{way_out}",
            names(left_over.iter())?
        )));
    }
    match those(Some(true)) {
        Some(names) if restore.drops_unclaimed => Some(Finding::acceptable_blocker(
            codes::STATE_DROPPED,
            format!("allowNonRestoredState is on, so the state of {names} would be dropped"),
        )),
        Some(names) => Some(rejected(format!(
            "the new program has no place for the state of {names}, so Flink would refuse the \
             restore"
        ))),
        None => Some(doubt(format!(
            "the new program has no place for {}, and only the checkpoint's files tell whether \
             that has state",
            those(None)?
        ))),
    }
}

fn names<'e>(entries: impl Iterator<Item = &'e StoredOperator>) -> Option<String> {
    let mut names: Vec<_> = entries
        .map(|entry| quoted(entry.name.as_deref(), &entry.id))
        .collect();
    if names.len() > MOST_NAMED {
        let rest = names.split_off(MOST_NAMED).len();
        names.push(format!("{rest} more"));
    }
    (!names.is_empty()).then(|| names.join(", "))
}

fn quoted(name: Option<&str>, id: &str) -> String {
    name.map_or_else(|| format!("operator {id}"), |name| format!("\"{name}\""))
}

/// The blocker for what could not be tried.
pub fn doubt(message: impl Into<String>) -> Finding {
    Finding::acceptable_blocker(general::NOT_REHEARSED, message)
}
