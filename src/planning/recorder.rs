//! `record --watch`: which changes call for a look, what a look has to report, and when to look again.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::options::WriteOptions;
use super::record;
use super::resource::ResourceWithHistory;
use super::wait::{Goal, WaitCondition, WaitStep, Waiting};
use crate::model::{
    Action, Checkpointing, Finding, Health, Object, Outcome, ResultItem, RolloutResult, StateProof,
    Status, Step, codes, json, resources, time,
};
use crate::secrets::mask;
use crate::systems::System;

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// For how long after its start a job is asked for its first checkpoint. Without that, a later
/// return to the state that it started from would not show as a rewind.
const FIRST_CHECKPOINT: Duration = Duration::from_secs(2 * 3600);
/// For how long after its start a job is asked again whose JobManager did not answer.
const FIRST_ANSWER: Duration = Duration::from_secs(120);
/// The API server takes no longer message in an Event.
const LONGEST_EVENT: usize = 1000;

/// Differs whenever something about the resource has changed that is worth a look.
pub fn fingerprint(object: &Object, system: &dyn System) -> String {
    let mut status = object.value()["status"].clone();
    for gauge in system.gauges() {
        json::remove(&mut status, &[gauge]);
    }
    let meta = &object.meta;
    json::hash(
        &json!([meta.uid, meta.generation, object.is_deleting(), status]),
        16,
    )
}

/// How long to wait for the next look, at something that has been under way for `elapsed`.
pub fn pause_after(elapsed: Duration) -> Duration {
    (elapsed / 4).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}

/// One generation of a resource, until its outcome is known.
pub struct Rollout {
    uid: String,
    generation: i64,
    began: Timestamp,
    waiting: Waiting<'static>,
    /// Its revision was not stored before.
    is_new: bool,
    /// Something has been stored about it that has not been reported yet.
    has_news: bool,
}

/// What one look comes to.
#[derive(Debug, Default)]
pub struct Look {
    /// The outcome is known, or will not be waited for any longer.
    pub is_over: bool,
    /// The result is worth a line, even if it is no failure.
    pub is_news: bool,
    /// What the look says of the current revision, and whether that relapsed.
    pub health: Option<(Health, bool)>,
    pub again_in: Option<Duration>,
}

impl Rollout {
    /// The rollout that `live` is in: `known`, unless the spec has changed since.
    pub fn of(
        known: Option<Self>,
        live: &Object,
        system: &'static dyn System,
        is_new: bool,
        options: &WriteOptions,
        now: Timestamp,
    ) -> Self {
        let (uid, generation) = (live.meta.uid.clone(), live.meta.generation);
        if let Some(known) = known
            && (&known.uid, known.generation) == (&uid, generation)
        {
            return known;
        }
        let condition = WaitCondition {
            goal: Goal::AsSpecified,
            // A version that ran before we came is not on trial.
            stable_for: if is_new {
                options.stable_for
            } else {
                Duration::ZERO
            },
            started: None,
        };
        Self {
            uid,
            generation,
            began: now,
            waiting: Waiting::new(condition, system),
            is_new,
            has_news: false,
        }
    }

    /// Takes in one look, after `resource` has been stored. `result` has what `record::plan` put in.
    pub fn step(
        &mut self,
        resource: &ResourceWithHistory,
        status: Status,
        result: &mut ResultItem,
        timeout: Duration,
        now: Timestamp,
    ) -> Look {
        let Some(live) = &resource.live else {
            return Look::default();
        };
        let has_stored = !result.steps.is_empty();
        self.has_news |= resource.history.has_news();
        let again_in = for_evidence(resource, &status, now);
        let elapsed = time::since(self.began, now);
        let rollout = match self.waiting.step(live, status, now, true) {
            WaitStep::Done(rollout) => rollout,
            WaitStep::Continue(progress) if !timeout.is_zero() && elapsed >= timeout => {
                // What has ailed a job since before we came is no rollout, and so does not time out.
                if !self.is_new {
                    result.outcome = Outcome::Unchanged;
                    return Look {
                        is_over: true,
                        ..Look::default()
                    };
                }
                RolloutResult::timed_out(progress)
            }
            WaitStep::Continue(_) | WaitStep::ReadAgain => {
                (result.outcome, result.changed) = (Outcome::Submitted, has_stored);
                return Look {
                    is_news: has_stored,
                    again_in: Some(pause_after(elapsed)),
                    ..Look::default()
                };
            }
        };
        let relapsed = rollout.has_relapsed();
        result.changed = self.has_news;
        let health = record::conclude(result, rollout, true);
        // Only our own write knows what state it meant to start from, and it says so itself.
        let is_ours = resource
            .history
            .current()
            .is_some_and(|it| it.verb.is_some());
        if is_ours && result.proof != Some(StateProof::Lost) {
            result.state = None;
        }
        Look {
            is_over: true,
            is_news: self.has_news,
            health: health.map(|health| (health, relapsed && self.is_new)),
            again_in,
        }
    }
}

/// When to ask a young run again, whose record would be better evidence with more in it. The pauses
/// double, since each is as long as the run is old.
fn for_evidence(
    resource: &ResourceWithHistory,
    status: &Status,
    now: Timestamp,
) -> Option<Duration> {
    let age = time::since(status.run.as_ref()?.started?, now);
    let limit = match resource.history.run {
        _ if status.checkpointing != Checkpointing::NotYet => return None,
        Some(_) => FIRST_CHECKPOINT,
        None => FIRST_ANSWER,
    };
    (age < limit).then_some(age.max(SHORTEST_PAUSE))
}

/// Whether a result calls for an Event.
pub fn is_failure(result: &ResultItem) -> bool {
    matches!(
        result.outcome,
        Outcome::Failed | Outcome::RolledBack | Outcome::TimedOut
    )
}

/// The Event for a failure or a loss of state. Every copy of the recorder gives it the same name, so
/// only one of them posts it.
pub fn event(live: &Object, result: &ResultItem, now: Timestamp) -> Action {
    let reason = if result.proof == Some(StateProof::Lost) {
        "StateLost"
    } else {
        "RolloutFailed"
    };
    let revision = result.revision.unwrap_or_default();
    // A log's finding is all quotation, so it would say nothing once that is left out below.
    let cause = result
        .findings
        .iter()
        .filter(|finding| finding.code != codes::CONTAINER_LOG)
        .min_by_key(|finding| finding.severity);
    let cause = cause.map_or(result.outcome.to_string(), |cause: &Finding| {
        match &cause.next {
            Some(next) => format!("{}; next: {next}", cause.message),
            None => cause.message.clone(),
        }
    });
    // Events are passed on to people who may not read logs, and a log, a container's last words or
    // an exception can hold anything.
    let message = mask::without_quotations(&format!("revision {revision}: {cause}"));
    let meta = &live.meta;
    let key = json::hash(&json!([meta.uid, meta.generation, revision, reason]), 20);
    let time = format!("{now:.0}");
    let body = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": format!("streamops-{key}"), "namespace": meta.namespace},
        "involvedObject": {
            "apiVersion": live.resource.api_version(),
            "kind": live.resource.kind,
            "namespace": meta.namespace,
            "name": meta.name,
            "uid": meta.uid,
        },
        "type": "Warning",
        "reason": reason,
        "message": message[..message.floor_char_boundary(LONGEST_EVENT)],
        "source": {"component": "kubectl-streamops"},
        "firstTimestamp": time,
        "lastTimestamp": time,
        "count": 1,
    });
    Step::create("post an Event", resources::EVENTS, body).action
}

#[cfg(test)]
mod tests;
