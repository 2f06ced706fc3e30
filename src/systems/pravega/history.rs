//! Past versions. `versionHistory` has those that rolled out; one that failed is left only in an
//! event, for about an hour, and in the StatefulSets' revisions.

use jiff::Timestamp;
use serde_json::Value;

use super::cluster::{Cluster, ConditionType, State};
use super::product::OLD_PRAVEGA_CLUSTERS;
use super::spec;
use super::templates::{self, PastTemplate};
use crate::health::events::{self, Event};
use crate::model::{Facts, Health, KnownSpec, ObservedRevision, Source, json};

/// An upgrade that did not roll out.
struct Attempt<'a> {
    /// The entry of `versionHistory` that it started from.
    after: usize,
    version: &'a str,
    source: Source,
    time: Option<Timestamp>,
    cause: Option<&'a str>,
}

/// What is known about past versions, apart from events.
struct Sources<'a> {
    cluster: &'a Cluster<'a>,
    templates: Vec<PastTemplate<'a>>,
}

pub fn observed_revisions(cluster: &Cluster, facts: &Facts) -> Vec<ObservedRevision> {
    if cluster.state == State::New {
        return Vec::new();
    }
    let sources = Sources {
        cluster,
        templates: templates::past_templates(cluster, facts),
    };
    // Falling back to v1alpha1 has cost one request already, so such a cluster's events are read
    // only if it has no templates.
    let can_do_without = cluster.live.resource == OLD_PRAVEGA_CLUSTERS
        && (facts.is_incomplete() || !sources.templates.is_empty());
    let events = if can_do_without {
        Vec::new()
    } else {
        events::about(cluster.live, facts)
    };
    let attempts = sources.attempts(&events);
    let mut revisions = Vec::new();
    for (index, version) in cluster.reported.version_history.iter().enumerate() {
        let rolled_out = ObservedRevision::new(
            Source::Operator,
            sources.program(version, None),
            Health::Good,
        );
        let time = if index == 0 {
            cluster.live.meta.creation_timestamp
        } else {
            sources.first_used(version)
        };
        revisions.push(ObservedRevision {
            time,
            ..rolled_out.clone()
        });
        for attempt in attempts.iter().filter(|attempt| attempt.after == index) {
            let program = sources.program(attempt.version, attempt.time);
            let cause = attempt.cause.map(str::to_owned);
            revisions.push(ObservedRevision {
                time: attempt.time,
                cause,
                ..ObservedRevision::new(attempt.source, program, Health::RolledBack)
            });
            revisions.push(ObservedRevision {
                cause: Some(format!("rollback from {}", attempt.version)),
                ..rolled_out.clone()
            });
        }
    }
    bring_up_to_date(cluster, &mut revisions, &attempts);
    revisions
}

/// Corrects the end of `revisions` by the operator's present state. Until then it assumes that
/// every attempt was rolled back with success.
fn bring_up_to_date(
    cluster: &Cluster,
    revisions: &mut Vec<ObservedRevision>,
    attempts: &[Attempt],
) {
    let reported = &cluster.reported;
    let latest = attempts
        .last()
        .filter(|attempt| attempt.after + 1 == reported.version_history.len());
    let live = |health| {
        ObservedRevision::new(
            Source::Operator,
            KnownSpec::Whole(cluster.spec().clone()),
            health,
        )
    };
    let error = || Some(cluster.error().to_owned()).filter(|error| !error.is_empty());
    let unfinished = match cluster.state {
        State::UpgradeFailed => {
            if latest.is_some_and(|attempt| attempt.version == cluster.wanted) {
                revisions.truncate(revisions.len().saturating_sub(2));
            }
            let time = reported
                .condition(ConditionType::Error)
                .and_then(|error| error.changed());
            Some(ObservedRevision {
                cause: error(),
                time,
                ..live(Health::Failed)
            })
        }
        State::RollbackRequested | State::RollingBack | State::RollbackFailed => {
            // The live spec takes the place of the rollback that was assumed to have succeeded.
            let assumed = if latest.is_some() {
                revisions.pop()
            } else {
                None
            };
            let (cause, health) = if cluster.state == State::RollbackFailed {
                (error(), Health::Failed)
            } else {
                (assumed.and_then(|rollback| rollback.cause), Health::Unknown)
            };
            Some(ObservedRevision {
                cause,
                ..live(health)
            })
        }
        State::Upgrading if cluster.wanted != cluster.current() => {
            let time = cluster.progress().and_then(|progress| progress.changed());
            Some(ObservedRevision {
                time,
                ..live(Health::Unknown)
            })
        }
        _ => None,
    };
    if unfinished.is_none()
        && let Some(last) = revisions.last_mut()
    {
        // The operator writes the first entry of `versionHistory` before any pod is ready. It
        // begins and ends an upgrade only with ready pods.
        let is_proven = reported.is(ConditionType::PodsReady)
            || reported.version_history.len() > 1
            || cluster.progress().is_some();
        last.health = if is_proven || latest.is_some() {
            Health::Good
        } else {
            Health::Unknown
        };
        if latest.is_some()
            && let Some(rollback) = reported.condition(ConditionType::RollbackInProgress)
        {
            last.time = last.time.or(rollback.changed());
        }
        if cluster.state == State::Idle {
            last.spec = KnownSpec::Whole(cluster.spec().clone());
        }
    }
    if let Some(good) = revisions
        .iter_mut()
        .rev()
        .find(|observed| observed.health == Health::Good)
    {
        good.last_good = true;
    }
    revisions.extend(unfinished);
}

impl<'a> Sources<'a> {
    /// The upgrades that did not roll out, oldest first.
    fn attempts(&self, events: &'a [Event]) -> Vec<Attempt<'a>> {
        let history = &self.cluster.reported.version_history;
        let from_event = |event: &'a Event| {
            let (from, rest) = event
                .message
                .strip_prefix("Error Upgrading from version ")?
                .split_once(" to ")?;
            let (version, cause) = rest.split_once(". ")?;
            let after = history.iter().rposition(|entry| entry == from)?;
            Some(Attempt {
                after,
                version,
                source: Source::Operator,
                time: event.time(),
                cause: Some(cause),
            })
        };
        let mut attempts: Vec<Attempt> = events.iter().filter_map(from_event).collect();
        // The operator publishes again when it fails to store the error.
        attempts.dedup_by(|next, first| (next.after, next.version) == (first.after, first.version));
        for past in &self.templates {
            let Some(version) = past.template.version else {
                continue;
            };
            let is_known = history.iter().any(|entry| entry == version)
                || attempts.iter().any(|attempt| attempt.version == version)
                || (self.cluster.reported.is(ConditionType::Upgrading)
                    && self.cluster.reported.target_version == version);
            if !is_known {
                let start = (past.first_used, spec::release(version));
                // Times are whole seconds. In a full tie, the build that failed came before the one
                // that mended it.
                let after = history
                    .iter()
                    .rposition(|entry| (self.first_used(entry), spec::release(entry)) < start);
                let (source, time) = (Source::Workload, past.first_used);
                attempts.push(Attempt {
                    after: after.unwrap_or(0),
                    version,
                    source,
                    time,
                    cause: None,
                });
            }
        }
        attempts.sort_by_key(|attempt| (attempt.after, attempt.time));
        attempts
    }

    fn of_version(&self, version: &str) -> impl DoubleEndedIterator<Item = &PastTemplate<'a>> {
        self.templates
            .iter()
            .filter(move |past| past.template.version == Some(version))
    }

    fn first_used(&self, version: &str) -> Option<Timestamp> {
        self.of_version(version)
            .filter_map(|past| past.first_used)
            .min()
    }

    /// The program of `version`, with the repositories that it last had up to `time`. Where no
    /// template tells, it has the present ones.
    fn program(&self, version: &str, time: Option<Timestamp>) -> KnownSpec {
        let (product, live) = (self.cluster.product, self.cluster.spec());
        let mut program: Value = spec::program(product, live);
        json::set(&mut program, &["version"], version.into());
        for past in self
            .of_version(version)
            .filter(|past| time.is_none() || past.first_used <= time)
        {
            if let Some(repository) = past.template.repository() {
                spec::set_repository_like(
                    product,
                    past.template.part,
                    live,
                    &mut program,
                    repository,
                );
            }
        }
        KnownSpec::Program(program)
    }
}
