//! One look of `record --watch` at one resource: store what is new, and report how it stands.

use std::time::Duration;

use jiff::Timestamp;

use crate::cluster::ApiError;
use crate::driver::facts::fetch::fetch_facts;
use crate::driver::handle::Driver;
use crate::history::Store;
use crate::model::{
    Facts, Failure, FailureReason, Finding, Outcome, ResultItem, Status, Suggestion, Target, codes,
    time,
};
use crate::output::Item;
use crate::planning::options::WriteOptions;
use crate::planning::recorder::{self, Rollout};
use crate::planning::resource::ResourceWithHistory;
use crate::planning::{record, status};
use crate::secrets::mask::Secrets;

/// After a race with another writer, whose work the next look will find.
const AFTER_RACE: Duration = Duration::from_millis(500);
/// A write that fails more often than this in a row is no race.
const MOST_RACES: u8 = 5;

/// What is kept about a resource from one visit to the next.
#[derive(Default)]
pub struct Memory {
    /// With the facts, which keep only the time at which each error was first seen.
    rollout: Option<Box<(Rollout, Facts)>>,
    /// The revision and the outcome that were last reported as a failure.
    failure: Option<(Option<u32>, Outcome)>,
    /// Since when every visit has met an error.
    in_error_since: Option<Timestamp>,
    was_read_too_early: bool,
    /// How many visits in a row have not got their records stored.
    failed_stores: u8,
}

#[derive(Default)]
pub struct Visit {
    pub news: Option<ResultItem>,
    pub again_in: Option<Duration>,
}

impl Driver<'_> {
    /// `is_gone` says that the watch no longer has the resource. An error is reported once, and the
    /// visit is repeated until it passes.
    pub(super) async fn visit(
        &self,
        target: &Target,
        memory: &mut Memory,
        is_gone: bool,
        options: &WriteOptions,
        store: Store,
    ) -> Visit {
        let mut result = ResultItem::new(target.clone(), Outcome::NotAttempted);
        let visit = if is_gone {
            self.see_off(&mut result).await
        } else {
            self.look(memory, options, store, &mut result).await
        };
        match visit {
            Ok(visit) if !result.met_error() => {
                memory.in_error_since = None;
                return visit;
            }
            Ok(_) => {}
            Err(failure) => result.findings.push(failure.into()),
        }
        let (now, is_first) = (self.cluster.now(), memory.in_error_since.is_none());
        let since = *memory.in_error_since.get_or_insert(now);
        Visit {
            news: is_first.then_some(result),
            again_in: Some(recorder::pause_after(time::since(since, now))),
        }
    }

    /// Reports a deletion. A resource that has only left the selection is let go in silence.
    async fn see_off(&self, result: &mut ResultItem) -> Result<Visit, Failure> {
        let target = &result.target;
        let load = |facts: &Facts| ResourceWithHistory::load(target, facts);
        let resource = self.decide(Facts::default(), load).await?;
        if resource.live.is_some() {
            return Ok(Visit::default());
        }
        let finding = Finding::warning(codes::DELETED, "it was deleted; its records stay")
            .next(Suggestion::plugin("history", target));
        result.findings.push(finding);
        result.outcome = Outcome::Superseded;
        result.revision = resource.history.timeline.last().map(|last| last.number);
        Ok(Visit {
            news: Some(result.clone()),
            again_in: None,
        })
    }

    async fn look(
        &self,
        memory: &mut Memory,
        options: &WriteOptions,
        store: Store,
        result: &mut ResultItem,
    ) -> Result<Visit, Failure> {
        let target = result.target.clone();
        let again_in = |pause| Visit {
            news: None,
            again_in: Some(pause),
        };
        let mut no_memory = Facts::default();
        let facts = memory
            .rollout
            .as_mut()
            .map_or(&mut no_memory, |rollout| &mut rollout.1);
        let read = async |query: &_| self.read(query).await;
        let (observed, _) = fetch_facts(self, facts, read, |facts| observe(&target, facts)).await;
        facts.retain(|_| false);
        let (mut resource, mut status) = observed?;
        // The watch is about to say so, unless the API server is only just starting.
        let Some(live) = resource.live.clone() else {
            return Ok(again_in(recorder::pause_after(Duration::ZERO)));
        };
        let is_too_early = resource.history.is_ahead_of(&live);
        if is_too_early && !std::mem::replace(&mut memory.was_read_too_early, true) {
            return Ok(again_in(AFTER_RACE));
        }
        memory.was_read_too_early = is_too_early;

        let now = self.cluster.now();
        let mut look = recorder::Look::default();
        if record::plan(&mut resource, options, result)? {
            if !self.store_history(&resource, store, options).await? {
                memory.failed_stores = memory.failed_stores.saturating_add(1);
                if memory.failed_stores > MOST_RACES {
                    let message =
                        "its records cannot be stored: the server keeps failing the write";
                    return Err(Failure::new(FailureReason::Other, message));
                }
                return Ok(again_in(AFTER_RACE));
            }
            memory.failed_stores = 0;
            let is_new = !result.steps.is_empty();
            if is_new && resource.history.timeline.len() > options.history_max {
                self.prune(&target, options.history_max).await;
            }
            let (known, facts) = memory.rollout.take().map(|known| *known).unzip();
            let mut rollout = Rollout::of(known, &live, resource.system, is_new, options, now);
            status::add_history(&mut status, &resource.history, &target);
            look = rollout.step(&resource, status, result, options.timeout, now);
            if !look.is_over {
                memory.rollout = Some(Box::new((rollout, facts.unwrap_or(no_memory))));
            }
        }
        if let Some((health, relapsed)) = look.health
            && resource
                .history
                .current()
                .is_some_and(|it| it.seen.health != health)
        {
            self.store_health(&target, health, relapsed, result).await?;
        }

        let mut secrets = Secrets::default();
        secrets.learn(&live, live.value());
        result.scrub(&secrets);
        let is_bad = recorder::is_failure(result) || result.outcome == Outcome::Refused;
        let failure = is_bad.then_some((result.revision, result.outcome));
        // A failure is news once, and so is its end.
        let has_turned = (look.is_over || is_bad) && failure != memory.failure;
        if has_turned && recorder::is_failure(result) {
            match self
                .api()?
                .act(&recorder::event(&live, result, now), false)
                .await
            {
                Ok(_) | Err(ApiError::AlreadyExists) => {}
                Err(error) if error.may_pass() => return Err(error.into_failure("post an Event")),
                Err(error) => self
                    .ui
                    .note(&format!("warning: cannot post an Event: {error}")),
            }
        }
        if has_turned {
            memory.failure = failure;
        }
        Ok(Visit {
            news: (look.is_news || has_turned).then(|| result.clone()),
            again_in: look.again_in,
        })
    }
}

fn observe(target: &Target, facts: &Facts) -> Result<(ResourceWithHistory, Status), Failure> {
    let resource = ResourceWithHistory::load(target, facts)?;
    let live = resource.live.as_ref();
    let status = live.map(|live| resource.system.status(live, facts));
    Ok((resource, status.unwrap_or_default()))
}
