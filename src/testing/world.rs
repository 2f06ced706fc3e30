//! A cluster in memory, with a clock that stands still.

use jiff::Timestamp;
use serde_json::Value;

use crate::model::{Admission, Answer, Fact, Facts, Object, Query, Resource, Znode};

/// A cluster, as far as a decision can ask about it.
#[derive(Clone, Default)]
pub struct World {
    pub objects: Vec<Object>,
    /// The types that may not be read.
    pub forbidden: Vec<Resource>,
    /// What a Service replies, by the last segment of the path. Any other call is forbidden.
    pub replies: Vec<(&'static str, Value)>,
    /// The server's answer to every tried write. By default it admits them.
    pub admission: Option<Admission>,
    /// What ZooKeeper holds. Without it, none can be reached.
    pub znodes: Option<Vec<Znode>>,
}

impl World {
    pub fn of(objects: impl IntoIterator<Item = Object>) -> Self {
        Self {
            objects: objects.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Answers what the decision asks, as the driver does, until it asks nothing new. The time is
    /// `now()`.
    pub fn decide<T>(&self, decision: impl Fn(&Facts) -> T) -> T {
        let mut facts = Facts::new(now());
        loop {
            let result = decision(&facts);
            let mut missing = facts.take_consulted();
            missing.retain(|query| !facts.knows(query));
            if missing.is_empty() {
                return result;
            }
            for query in missing {
                let answer = self.answer(&query);
                facts.learn(query, answer);
            }
        }
    }

    fn answer(&self, query: &Query) -> Fact<Answer> {
        match query {
            Query::Objects(selection) | Query::Again(selection) => {
                if self.forbidden.contains(&selection.resource) {
                    return Fact::Forbidden;
                }
                let matching = self
                    .objects
                    .iter()
                    .filter(|object| selection.matches(object));
                Fact::Present(Answer::Objects(matching.cloned().collect()))
            }
            Query::Served(_) => Fact::Present(Answer::Objects([].into())),
            Query::Service(call) => {
                let last = call.path.last().map(String::as_str);
                match self
                    .replies
                    .iter()
                    .find(|(segment, _)| Some(*segment) == last)
                {
                    Some((_, body)) => {
                        Fact::Present(Answer::Bytes(body.to_string().as_bytes().into()))
                    }
                    None => Fact::Forbidden,
                }
            }
            Query::DryRun(_) => Fact::Present(Answer::Admission(
                self.admission.clone().unwrap_or(Admission::Admitted(None)),
            )),
            Query::Znodes(request) => match &self.znodes {
                Some(znodes) if znodes.iter().any(|znode| znode.path == request.root) => {
                    Fact::Present(Answer::Znodes(znodes.clone().into()))
                }
                Some(_) => Fact::Absent,
                None => Fact::Unknown("no route".to_owned()),
            },
            Query::Log(_) | Query::File(_) | Query::Listing(_) => Fact::Forbidden,
        }
    }
}

pub fn now() -> Timestamp {
    "2026-01-01T12:00:00Z".parse().unwrap()
}

pub fn seconds_ago(seconds: i64) -> Timestamp {
    now() - jiff::SignedDuration::from_secs(seconds)
}

/// `base` after a JSON merge patch, in which a null removes a member.
pub fn merged(mut base: Value, patch: Value) -> Value {
    json_patch::merge(&mut base, &patch);
    base
}

/// The object after a JSON merge patch.
pub fn patched(object: &Object, patch: Value) -> Object {
    Object::new(object.resource, merged(object.value().clone(), patch)).unwrap()
}
