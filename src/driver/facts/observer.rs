//! Makes a decision again whenever something that it read changes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::task::Poll;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::LocalBoxStream;
use jiff::Timestamp;

use super::deadline::Deadline;
use super::fetch::{fetch_facts, objects_fact};
use crate::cluster::ApiError;
use crate::driver::handle::Driver;
use crate::model::{Answer, Fact, Facts, Failure, Object, Query, Selection, time};

/// A webhook cannot be watched.
const DRY_RUN_INTERVAL: Duration = Duration::from_secs(1);
/// An API server that is starting answers 403 and 404 until it has read its roles and CRDs.
const DOUBT: Duration = Duration::from_secs(20);

type Snapshot = Result<Vec<Object>, ApiError>;

/// Keeps the facts of a decision up to date, by watching what it read.
pub struct Observer<'d> {
    driver: &'d Driver<'d>,
    facts: Facts,
    used: Vec<Query>,
    watches: HashMap<Selection, LocalBoxStream<'static, Snapshot>>,
    /// What could be read before, and until when a denial of it is doubted.
    readable: RefCell<HashMap<Selection, Option<Deadline>>>,
}

impl<'d> Observer<'d> {
    /// `facts` holds what has been read already.
    pub fn new(driver: &'d Driver<'d>, facts: Facts) -> Self {
        Self {
            driver,
            facts,
            used: Vec::new(),
            watches: HashMap::new(),
            readable: RefCell::default(),
        }
    }

    /// Says that a denial of this selection is to be doubted, since it was read before this
    /// observer began.
    pub fn expect_readable(&mut self, selection: Selection) {
        self.readable.get_mut().insert(selection, None);
    }

    /// Makes the decision, reading only what is not known from a watch.
    pub async fn look<T>(&mut self, decide: impl Fn(&Facts) -> T) -> T {
        let (driver, readable) = (self.driver, &self.readable);
        let read = async |query: &Query| match query {
            Query::Objects(selection) => {
                let fact = driver.read(query).await;
                doubting_denials(fact, selection, &mut readable.borrow_mut())
            }
            _ => driver.read(query).await,
        };
        let (result, used) = fetch_facts(driver, &mut self.facts, read, decide).await;
        self.used = used;
        result
    }

    /// Forgets everything, watches too: they may still hold events from before a write.
    pub fn refresh(&mut self) {
        self.facts.retain(|_| false);
        self.watches.clear();
    }

    /// Waits until something that the last look read has changed, or until a time that it asked
    /// about, `wake` or the deadline.
    pub async fn changed(
        &mut self,
        wake: Option<Timestamp>,
        deadline: Deadline,
    ) -> Result<(), Failure> {
        let api = self.driver.api()?;
        let used = &self.used;
        let is_watched = |query: &Query| matches!(query, Query::Objects(_)) && used.contains(query);
        // What is not watched would go stale.
        self.facts.retain(is_watched);
        // A watch on a type that is not served, or may not be read, would only poll.
        let can_change = |query: &Query| {
            !matches!(
                self.facts.answer(query),
                Some(Fact::Absent | Fact::Forbidden)
            )
        };
        self.watches.retain(|selection, _| {
            let query = Query::Objects(selection.clone());
            is_watched(&query) && can_change(&query)
        });
        for query in used.iter().filter(|query| can_change(query)) {
            if let Query::Objects(selection) = query {
                self.watches
                    .entry(selection.clone())
                    .or_insert_with(|| api.watch(selection));
            }
        }
        let polled = used
            .iter()
            .any(|query| matches!(query, Query::DryRun(_)))
            .then_some(DRY_RUN_INTERVAL);
        let wakes = wake.into_iter().chain(self.facts.take_alarm());
        let pauses =
            wakes.map(|wake| time::since(api.clock.now(), wake) + Duration::from_millis(1));
        let pause = pauses.chain(polled).min();
        let alarm = pause.map_or(deadline.0, |pause| Deadline::after(pause).0.min(deadline.0));
        match tokio::time::timeout_at(alarm, self.next_change()).await {
            Ok(changed) => changed,
            Err(_) => {
                // Silence may be a dead watch, so a decision that time alone brings about is made
                // on fresh reads.
                self.facts.retain(|_| false);
                Ok(())
            }
        }
    }

    async fn next_change(&mut self) -> Result<(), Failure> {
        std::future::poll_fn(|context| {
            let mut changed = false;
            for (selection, watch) in &mut self.watches {
                while let Poll::Ready(Some(snapshot)) = watch.poll_next_unpin(context) {
                    let query = Query::Objects(selection.clone());
                    match snapshot {
                        Err(error @ ApiError::Unauthorized) => {
                            return Poll::Ready(Err(
                                error.into_failure(format!("watch {selection}"))
                            ));
                        }
                        // A plain read will tell what is the matter, and may well be allowed where
                        // a list is not.
                        Err(_) => {
                            self.facts.retain(|known| *known != query);
                            changed = true;
                        }
                        Ok(objects) if !holds(self.facts.answer(&query), &objects) => {
                            self.facts.learn(query, objects_fact(Ok(objects)));
                            changed = true;
                        }
                        Ok(_) => {}
                    }
                }
            }
            if changed {
                Poll::Ready(Ok(()))
            } else {
                Poll::Pending
            }
        })
        .await
    }
}

fn doubting_denials(
    fact: Fact<Answer>,
    selection: &Selection,
    readable: &mut HashMap<Selection, Option<Deadline>>,
) -> Fact<Answer> {
    let denial = match fact {
        Fact::Forbidden => "forbidden",
        Fact::Absent => "its type is not served",
        Fact::Present(_) => {
            readable.insert(selection.clone(), None);
            return fact;
        }
        _ => return fact,
    };
    match readable
        .get_mut(selection)
        .map(|doubted| *doubted.get_or_insert(Deadline::after(DOUBT)))
    {
        Some(doubted) if !doubted.has_passed() => {
            Fact::Unknown(format!("{denial}, unlike a moment ago"))
        }
        _ => fact,
    }
}

fn holds(known: Option<&Fact<Answer>>, objects: &[Object]) -> bool {
    let versions = |objects: &[Object]| {
        let mut versions: Vec<_> = objects
            .iter()
            .map(|object| object.meta.resource_version.clone())
            .collect();
        versions.sort();
        versions
    };
    match known {
        Some(Fact::Present(Answer::Objects(known))) => versions(known) == versions(objects),
        _ => false,
    }
}
