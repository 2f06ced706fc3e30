//! `dump`: makes every decision that the reads make, and keeps what they asked with the answers,
//! masked.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::json;

use crate::cluster::dump::{self, Answered, Asked, Dump, Question, Replied};
use crate::cluster::{ApiError, Cluster};
use crate::driver::facts::fetch::{facts_with, fetch_facts, objects_fact};
use crate::driver::facts::shared::SharedReads;
use crate::driver::handle::Driver;
use crate::driver::targets::list::Lister;
use crate::driver::targets::scope::Scope;
use crate::history::{self, Plain};
use crate::manifest::Compressed;
use crate::model::{
    Answer, Fact, Failure, FailureReason, Object, Query, Resource, Selection, Target, resources,
};
use crate::planning::dump::{decide_all, kept, worth_keeping};
use crate::secrets::mask;
use crate::secrets::redact::{self, Redactor};
use crate::systems::SYSTEMS;

const CONCURRENT_TARGETS: usize = 8;

/// What has been read so far.
#[derive(Default)]
struct Notebook {
    objects: BTreeMap<(String, &'static str, String, String), Compressed>,
    queries: BTreeMap<Question, Answered>,
    replies: BTreeMap<String, (Answered, String)>,
}

impl Notebook {
    fn keep(&mut self, object: &Object) {
        let Target {
            resource,
            namespace,
            name,
        } = Target::of(object);
        let address = (resource.api_version(), resource.kind, namespace, name);
        self.objects
            .entry(address)
            .or_insert_with(|| Compressed::of(&worth_keeping(object)));
    }

    fn note(&mut self, query: &Query, fact: &Fact<Answer>) {
        match (query, fact) {
            (Query::Objects(selection) | Query::Again(selection), _) => {
                self.queries
                    .insert(Question::of(selection), Answered::of(fact));
                if let Fact::Present(Answer::Objects(objects)) = fact {
                    objects.iter().for_each(|object| self.keep(object));
                }
            }
            (Query::Service(call), _) => {
                let body = if let Fact::Present(Answer::Bytes(body)) = fact {
                    &**body
                } else {
                    &[]
                };
                let body = String::from_utf8_lossy(body);
                let found: Vec<_> = call
                    .searched_for
                    .iter()
                    .copied()
                    .filter(|text| body.contains(text))
                    .collect();
                let kept = if call.searched_for.is_empty() {
                    body.into_owned()
                } else {
                    found.join("\n")
                };
                self.replies
                    .insert(dump::describe_call(call), (Answered::of(fact), kept));
            }
            (Query::Znodes(request), _) => {
                let mut znodes = match fact {
                    Fact::Present(Answer::Znodes(znodes)) => znodes.to_vec(),
                    _ => Vec::new(),
                };
                for znode in znodes
                    .iter_mut()
                    .filter(|it| redact::packs_a_secret(&it.data))
                {
                    znode.data = mask::MASK.to_owned();
                }
                let reply = (Answered::of(fact), json!(znodes).to_string());
                self.replies.insert(dump::describe_znodes(request), reply);
            }
            _ => {}
        }
    }

    /// Masks all that it holds.
    fn into_dump(
        self,
        context: String,
        namespace: String,
        time: Timestamp,
    ) -> Result<Dump, String> {
        let scrubbed = |answered| match answered {
            Answered::Unknown(why) => Answered::Unknown(mask::scrub(&why).into_owned()),
            other => other,
        };
        let (schemas, objects): (Vec<_>, Vec<_>) = self
            .objects
            .into_iter()
            .partition(|((_, kind, ..), _)| *kind == resources::CRDS.kind);
        let bodies = self.replies.values().map(|(_, body)| json!({"body": body}));
        let everything = objects
            .iter()
            .map(|(_, object)| object.value())
            .chain(bodies);
        let mut redactor = Redactor::learning(everything, kept())?;
        let masked = objects.into_iter().map(|(_, object)| {
            let mut object = redactor.redacted(object.value());
            if let Some(content) = object
                .get_mut(Plain::FIELD)
                .and_then(|it| it.get_mut("content"))
            {
                history::renew_id(content);
            }
            Compressed::of(&object)
        });
        let objects: Vec<_> = masked
            .chain(schemas.into_iter().map(|(_, it)| it))
            .collect();
        let replies = self.replies.into_iter().map(|(call, (result, body))| {
            let masked = redactor.redacted(json!({"body": body}));
            Replied {
                call,
                result: scrubbed(result),
                body: masked["body"].as_str().unwrap_or_default().to_owned(),
            }
        });
        let replies = replies.collect();
        let queries = self.queries.into_iter().map(|(question, result)| Asked {
            question,
            result: scrubbed(result),
        });
        Ok(Dump {
            api_version: dump::API_VERSION.to_owned(),
            kind: dump::KIND.to_owned(),
            format: dump::FORMAT,
            context,
            namespace,
            total_objects: objects.len(),
            objects,
            queries: queries.collect(),
            replies,
            time,
        })
    }
}

/// A cluster whose lists go into the notebook.
struct Noting<'n> {
    cluster: &'n Cluster,
    notebook: &'n RefCell<Notebook>,
}

impl Lister for Noting<'_> {
    async fn list(
        &self,
        selection: &Selection,
        mut visit: impl AsyncFnMut(Object),
    ) -> Result<(), ApiError> {
        let keep_and_visit = async |object: Object| {
            self.notebook.borrow_mut().keep(&object);
            visit(object).await;
        };
        let listed = match self.cluster.each(selection, keep_and_visit).await {
            // A dump cannot be asked later what was served.
            Err(ApiError::Forbidden(_)) if !self.cluster.serves(selection.resource).await => {
                Err(ApiError::NotServed)
            }
            // Left out, it is as unknown in this dump as in its source.
            Err(ApiError::NotSaved) => return Err(ApiError::NotSaved),
            listed => listed,
        };
        self.notebook.borrow_mut().note(
            &Query::Objects(selection.clone()),
            &objects_fact(listed.clone().map(|()| Vec::new())),
        );
        listed
    }
}

impl Driver<'_> {
    pub async fn dump(&self, scope: &Scope) -> Result<Dump, Failure> {
        let notebook = RefCell::default();
        let targets = self.note_targets(scope, &notebook).await?;
        let shared = SharedReads::new(self, scope.all_namespaces);
        let read = async |query: &Query| {
            let fact = match query {
                Query::Objects(selection) | Query::Again(selection) if scope.name.is_none() => {
                    shared.read(&Query::Objects(selection.clone())).await
                }
                // A pod's metrics are large, and one reading of them says nothing.
                Query::Service(call) if call.resource == resources::PODS => {
                    Fact::Unknown("a dump holds no metrics".to_owned())
                }
                Query::Objects(_) | Query::Again(_) | Query::Service(_) | Query::Znodes(_) => {
                    self.read(query).await
                }
                _ => Fact::Unknown("a dump does not ask this".to_owned()),
            };
            notebook.borrow_mut().note(query, &fact);
            fact
        };
        let one = async |(target, live): &(Target, Option<Compressed>)| {
            // Nothing waits for a server when the source is a file, and a signal must be heard.
            tokio::task::yield_now().await;
            let live = live
                .as_ref()
                .and_then(|it| Object::new(target.resource, it.value()).ok());
            let mut facts = facts_with(target, live.as_ref());
            // Each way is decided by itself, since a pending fact makes the decisions after it
            // return early.
            for in_set in [false, true] {
                facts.in_set = in_set;
                fetch_facts(self, &mut facts, &read, |facts| decide_all(target, facts)).await;
            }
        };
        stream::iter(&targets)
            .for_each_concurrent(CONCURRENT_TARGETS, one)
            .await;
        let (context, namespace) = (self.context.clone(), self.namespace.clone());
        let (notebook, time) = (notebook.into_inner(), self.cluster.now());
        // Masking a fleet takes a while, and a signal must be heard meanwhile.
        tokio::task::spawn_blocking(move || notebook.into_dump(context, namespace, time))
            .await
            .unwrap_or_else(|error| Err(error.to_string()))
            .map_err(|why| Failure::new(FailureReason::Other, why))
    }

    /// Lists as the reads do, so that they meet the same answers. A deleted resource has no object.
    async fn note_targets(
        &self,
        scope: &Scope,
        notebook: &RefCell<Notebook>,
    ) -> Result<Vec<(Target, Option<Compressed>)>, Failure> {
        if scope.name.is_some() {
            let (target, live) = self.find_even_deleted(scope).await?;
            notebook.borrow_mut().note(
                &Query::Objects(target.selection()),
                &objects_fact(Ok(Vec::from_iter(live.clone()))),
            );
            return Ok(vec![(target, live.map(|it| Compressed::of(it.value())))]);
        }
        let lister = Noting {
            cluster: &self.cluster,
            notebook,
        };
        let mut found = Vec::new();
        let keep = async |object: Object| {
            found.push((Target::of(&object), Some(Compressed::of(object.value()))));
        };
        self.list_targets(&lister, scope, keep).await?;
        if found.is_empty() {
            return Err(self.empty_set(scope));
        }
        for resource in foreign_resources(scope) {
            // The notebook has the answer, whatever it was.
            let _ = lister
                .list(&self.selection(scope, resource), async |_| {})
                .await;
        }
        Ok(found)
    }
}

fn foreign_resources(scope: &Scope) -> impl Iterator<Item = Resource> {
    let in_scope = SYSTEMS.iter().filter(|system| {
        system
            .kinds()
            .iter()
            .any(|kind| scope.kinds.contains(&kind))
    });
    in_scope
        .flat_map(|system| system.foreign_resources())
        .copied()
}
