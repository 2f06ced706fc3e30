//! Calls a decision until it has every fact that it asks for.

use std::rc::Rc;
use std::time::Duration;

use futures::{StreamExt, stream};

use crate::cluster::{ApiError, dump};
use crate::driver::handle::Driver;
use crate::model::{Admission, Answer, Fact, Facts, Object, Query, Target};

/// A network policy can make the API server's proxy hang, and what a Service says only adds to an
/// answer.
const RELAY_TIMEOUT: Duration = Duration::from_secs(5);
const CONCURRENT_READS: usize = 16;
/// Pointers in HA metadata are a few reads deep. A decision that goes on asking is told that the
/// rest is unknown.
const MOST_ROUNDS: usize = 24;

/// The decision's result, and the queries that it rests on.
pub async fn fetch_facts<T>(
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
    match tokio::time::timeout(RELAY_TIMEOUT, request).await {
        Ok(Ok(body)) => Fact::Present(Answer::Bytes((*body).into())),
        Ok(Err(error)) => error.into_fact(),
        Err(_) => Fact::Unknown("no answer in time".to_owned()),
    }
}

pub fn objects_fact(read: Result<Vec<Object>, ApiError>) -> Fact<Answer> {
    read.map_or_else(ApiError::into_fact, |objects| {
        Fact::Present(Answer::Objects(objects.into()))
    })
}

/// Facts that begin with the target as it was read already: `None` for one that does not exist.
pub fn facts_with(target: &Target, live: Option<&Object>) -> Facts {
    let mut facts = Facts::default();
    facts.learn_objects(target.selection(), Vec::from_iter(live.cloned()));
    facts
}

impl Driver<'_> {
    /// Decides once, on fresh reads.
    pub async fn decide<T>(&self, mut facts: Facts, decide: impl Fn(&Facts) -> T) -> T {
        fetch_facts(
            self,
            &mut facts,
            async |query| self.read(query).await,
            decide,
        )
        .await
        .0
    }

    pub async fn read(&self, query: &Query) -> Fact<Answer> {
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
                .saved_reply(&dump::describe_call(call))
                .map(|body| bytes(body.as_bytes())),
            (Query::Znodes(request), None) => {
                let saved = self.cluster.saved_reply(&dump::describe_znodes(request));
                saved.and_then(|body| match serde_json::from_str::<Vec<_>>(body) {
                    Ok(znodes) => Fact::Present(Answer::Znodes(znodes.into())),
                    Err(_) => Fact::Unknown("the dump's copy is damaged".to_owned()),
                })
            }
            (Query::Znodes(request), Some(api)) => {
                let znodes = self.zookeeper.read(api, request).await;
                znodes.map(|znodes| Answer::Znodes(znodes.into()))
            }
            (Query::DryRun(_) | Query::Log(_), None) => {
                Fact::Unknown("with --from-dump there is no cluster to ask".to_owned())
            }
            (Query::Service(call), Some(api)) => {
                tokio::time::sleep(call.after).await;
                relayed(api.call_service(call)).await
            }
            (Query::Log(request), Some(api)) => relayed(api.log(request)).await,
            (Query::DryRun(action), Some(api)) => match api.act(action, true).await {
                Ok(object) => Fact::Present(Admission::Admitted(object.map(Rc::new))),
                // The server looks for the name last, after everything that could turn the object
                // down.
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
