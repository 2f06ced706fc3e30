//! Calls a decision until it has every fact that it asks for.

use std::rc::Rc;

use futures::{StreamExt, stream};

use super::Driver;
use crate::cluster::ApiError;
use crate::model::{Admission, Answer, Fact, Facts, Failure, FailureReason, Object, Query, Target};

/// A network policy can make the API server's proxy hang, and what a Service says only adds to an answer.
const SERVICE_PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);
const CONCURRENT_READS: usize = 16;
/// Pointers in HA metadata are a few reads deep. A decision that goes on asking is told that the rest is unknown.
const MOST_ROUNDS: usize = 24;

/// The decision's result, and the queries that it rests on.
pub(super) async fn settle<T>(
    driver: &Driver<'_>,
    facts: &mut Facts,
    read: impl AsyncFn(&Query) -> Fact<Answer>,
    decide: impl Fn(&Facts) -> T,
) -> (T, Vec<Query>) {
    facts.tolerance = driver.tolerance;
    let mut round = 0;
    loop {
        facts.now = driver.cluster.now();
        facts.take_alarm();
        let result = decide(facts);
        let consulted = facts.take_consulted();
        let missing: Vec<Query> = consulted
            .iter()
            .filter(|query| !facts.knows(query))
            .cloned()
            .collect();
        if missing.is_empty() {
            return (result, consulted);
        }
        round += 1;
        let answer = async |query: Query| {
            let fact = if round > MOST_ROUNDS {
                Fact::Unknown("too many reads".to_owned())
            } else {
                read(&query).await
            };
            (query, fact)
        };
        let answers: Vec<_> = stream::iter(missing)
            .map(answer)
            .buffer_unordered(CONCURRENT_READS)
            .collect()
            .await;
        answers
            .into_iter()
            .for_each(|(query, fact)| facts.learn(query, fact));
    }
}

/// A reply that the API server has to fetch from a Service or a kubelet.
async fn relayed(request: impl Future<Output = Result<bytes::Bytes, ApiError>>) -> Fact<Answer> {
    match tokio::time::timeout(SERVICE_PATIENCE, request).await {
        Ok(Ok(body)) => Fact::Present(Answer::Bytes((*body).into())),
        Ok(Err(error)) => error.into_fact(),
        Err(_) => Fact::Unknown("no answer in time".to_owned()),
    }
}

pub(super) fn objects_fact(read: Result<Vec<Object>, ApiError>) -> Fact<Answer> {
    read.map_or_else(ApiError::into_fact, |objects| {
        Fact::Present(Answer::Objects(objects.into()))
    })
}

/// Facts that begin with an object already read.
pub(super) fn facts_with(object: &Object) -> Facts {
    let mut facts = Facts::default();
    facts.learn_objects(Target::of(object).selection(), vec![object.clone()]);
    facts
}

/// The target, or `None` when it is known not to exist.
pub(super) fn read_target<'f>(
    target: &Target,
    facts: &'f Facts,
) -> Result<Option<&'f Object>, Failure> {
    let read = facts.get(&target.selection());
    let reason = if read == Fact::Forbidden {
        FailureReason::Forbidden
    } else {
        FailureReason::Connection
    };
    read.known().map_err(|why| {
        Failure::new(
            reason,
            format!(
                "cannot read {target} in namespace {}: {why}",
                target.namespace
            ),
        )
    })
}

pub(super) fn not_found(target: &Target) -> Failure {
    Failure::new(
        FailureReason::NotFound,
        format!("{target} not found in namespace {}", target.namespace),
    )
}

impl Driver<'_> {
    /// Decides once, on fresh reads.
    pub(super) async fn decide<T>(&self, mut facts: Facts, decide: impl Fn(&Facts) -> T) -> T {
        settle(
            self,
            &mut facts,
            async |query| self.read(query).await,
            decide,
        )
        .await
        .0
    }

    pub(super) async fn read(&self, query: &Query) -> Fact<Answer> {
        let bytes = |bytes: &[u8]| Answer::Bytes(bytes.into());
        match (query, self.cluster.api()) {
            (Query::Objects(selection) | Query::Again(selection), _) => {
                objects_fact(self.cluster.objects(selection).await)
            }
            (Query::Served(resource), _) if self.cluster.serves(*resource).await => {
                objects_fact(Ok(Vec::new()))
            }
            (Query::Served(_), _) => Fact::Absent,
            (Query::File(path), _) => self.storage.file(path).await.map(|file| bytes(&file)),
            (Query::Listing(prefix), _) => {
                let tracker = self.ui.tracker(format!("listing {prefix}"));
                let progress = |files: u64| tracker.show_at_terminal(&format!("{files} files"));
                self.storage
                    .listing(prefix, &progress)
                    .await
                    .map(|listing| Answer::Listing(Rc::new(listing)))
            }
            (Query::Service(call), None) => self
                .cluster
                .saved_reply(call)
                .map(|body| bytes(body.as_bytes())),
            (Query::DryRun(_) | Query::Log(_), None) => {
                Fact::Unknown("saved objects cannot be asked".to_owned())
            }
            (Query::Service(call), Some(api)) => relayed(api.call_service(call)).await,
            (Query::Log(request), Some(api)) => relayed(api.log(request)).await,
            (Query::DryRun(action), Some(api)) => match api.act(action, true).await {
                Ok(object) => Fact::Present(Admission::Admitted(object.map(Rc::new))),
                // The server looks for the name last, after everything that could turn the object down.
                Err(ApiError::AlreadyExists) => Fact::Present(Admission::Admitted(None)),
                Err(ApiError::Rejected(reason)) => Fact::Present(Admission::Rejected(reason)),
                Err(ApiError::UnknownFields(fields)) => {
                    Fact::Present(Admission::UnknownFields(fields))
                }
                Err(error) if error.is_webhook_down() => {
                    Fact::Present(Admission::WebhookDown(error.to_string()))
                }
                Err(other) => other.into_fact(),
            }
            .map(Answer::Admission),
        }
    }
}
