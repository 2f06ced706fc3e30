//! The one loop that waits for a condition: behind `wait`, `record` and `--stable-for`.

use std::cell::OnceCell;
use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::Value;

use super::facts::deadline::Deadline;
use super::facts::observer::Observer;
use super::handle::Driver;
use crate::model::{
    Facts, Failure, FailureReason, Finding, Object, Outcome, Progress, ResultItem, RolloutResult,
    Target, codes,
};
use crate::output::Tracker;
use crate::planning::outcome;
use crate::planning::resource::{read_target, supported_system};
use crate::planning::status::status;
use crate::planning::wait::{Goal, WaitCondition, WaitStep, Waiting, needs_soak};

const CONCURRENT_WAITS: usize = 100;

/// How a wait ended, and the resource as it was last seen.
pub(super) type Waited = (RolloutResult, Option<Object>);

impl Driver<'_> {
    /// `wait`: the results are in the order of `objects`, and one failure ends them all.
    pub async fn wait(
        &self,
        objects: &[Object],
        condition: WaitCondition<'_>,
        timeout: Duration,
    ) -> Vec<ResultItem> {
        let deadline = Deadline::after(timeout);
        let wait_for = async |(place, object): (usize, &Object)| {
            // Those that have to queue lose the time for which the ones before them are watched.
            let turns = u32::try_from(place / CONCURRENT_WAITS).unwrap_or(u32::MAX);
            let deadline = deadline.later_by(condition.stable_for.saturating_mul(turns));
            let mut result = ResultItem::new(Target::of(object), Outcome::NotAttempted);
            let mut tracker = self.ui.tracker(result.target.to_string());
            tracker.compact = objects.len() > 1;
            match self
                .wait_until(&result.target, condition, deadline, &mut tracker)
                .await
            {
                Ok((rollout, live)) => {
                    outcome::report(&mut result, rollout);
                    result.version = live.and_then(|live| {
                        supported_system(live.resource).ok()?.version(live.spec())
                    });
                }
                Err(failure) => result.findings.push(failure.into()),
            }
            (place, result)
        };
        let stopped = Finding::info(
            codes::STOPPED_EARLY,
            "not waited for any longer, since another target failed",
        );
        let not_waited_for = |object| ResultItem {
            findings: vec![stopped.clone()],
            ..ResultItem::new(Target::of(object), Outcome::NotAttempted)
        };
        let mut results: Vec<_> = objects.iter().map(not_waited_for).collect();
        let mut waits = stream::iter(objects)
            .enumerate()
            .map(wait_for)
            .buffer_unordered(CONCURRENT_WAITS);
        while let Some((place, result)) = waits.next().await {
            let has_failed = matches!(
                result.outcome,
                Outcome::Failed | Outcome::RolledBack | Outcome::Superseded
            );
            results[place] = result;
            if has_failed {
                break;
            }
        }
        results
    }

    /// Waits for what the live spec asks for, whoever wrote it, and then soaks it.
    pub(super) async fn wait_as_specified(
        &self,
        target: &Target,
        stable_for: Duration,
        deadline: Deadline,
        tracker: &mut Tracker<'_>,
    ) -> Result<Waited, Failure> {
        let start = WaitCondition {
            goal: Goal::AsSpecified,
            stable_for: Duration::ZERO,
            started: None,
        };
        match self.wait_until(target, start, deadline, tracker).await? {
            (result, Some(live)) if needs_soak(&result, stable_for) => {
                let (mut soaked, live) = self
                    .soak(
                        target,
                        live.spec(),
                        start.goal,
                        stable_for,
                        deadline,
                        tracker,
                    )
                    .await?;
                (soaked.proof, soaked.state) = (result.proof, result.state);
                let mut of_start = result.findings;
                of_start.retain(|finding| !soaked.findings.contains(finding));
                soaked.findings.extend(of_start);
                Ok((soaked, live))
            }
            waited => Ok(waited),
        }
    }

    /// `--stable-for`: any relapse of a spec that has `started` is its failure. The time comes on
    /// top of the deadline.
    pub(super) async fn soak(
        &self,
        target: &Target,
        started: &Value,
        goal: Goal,
        stable_for: Duration,
        deadline: Deadline,
        tracker: &mut Tracker<'_>,
    ) -> Result<Waited, Failure> {
        let condition = WaitCondition {
            goal,
            stable_for,
            started: Some(started),
        };
        self.wait_until(target, condition, deadline.later_by(stable_for), tracker)
            .await
    }

    async fn wait_until(
        &self,
        target: &Target,
        condition: WaitCondition<'_>,
        deadline: Deadline,
        tracker: &mut Tracker<'_>,
    ) -> Result<Waited, Failure> {
        let system = supported_system(target.resource)?;
        let first_seen = OnceCell::new();
        let look = |facts: &Facts| -> Result<_, Failure> {
            let Some(live) = read_target(target, facts)? else {
                return Ok(None);
            };
            let status = match condition.started {
                // A soak is of a start that has been judged already.
                Some(_) => system.status(live, facts),
                None => status(
                    system,
                    live,
                    Some(first_seen.get_or_init(|| live.clone())),
                    facts,
                ),
            };
            Ok(Some((live.clone(), status)))
        };
        // Saved objects never change, so there is nothing to wait for after the first look.
        let is_offline = self.cluster.api().is_none();
        let mut observer = Observer::new(self, Facts::default());
        let mut waiting = Waiting::new(condition, system);
        let mut last = Progress::new("no answer from the API server");
        let mut is_fresh = true;
        loop {
            let (live, status) = match deadline.limit(observer.look(look)).await {
                Some(Ok(Some(seen))) => seen,
                Some(Ok(None)) => return Ok((waiting.deleted(), None)),
                Some(Err(failure)) if failure.reason == FailureReason::Forbidden || is_offline => {
                    return Err(failure);
                }
                Some(Err(failure)) if !deadline.has_passed() => {
                    last = Progress::new(failure.message);
                    tracker.update(&last);
                    observer.changed(None, deadline).await?;
                    continue;
                }
                Some(Err(_)) | None => return Ok((RolloutResult::timed_out(last), None)),
            };
            self.ui.learn(&live, live.spec());
            match waiting.step(&live, status, self.cluster.now(), is_fresh) {
                WaitStep::Done(result) => return Ok((result, Some(live))),
                WaitStep::ReadAgain => {
                    observer.refresh();
                    is_fresh = true;
                }
                WaitStep::Continue(progress) => {
                    last = progress;
                    tracker.update(&last);
                    if deadline.has_passed() || is_offline {
                        return Ok((RolloutResult::timed_out(last), Some(live)));
                    }
                    observer.changed(last.until, deadline).await?;
                    is_fresh = false;
                }
            }
        }
    }
}
