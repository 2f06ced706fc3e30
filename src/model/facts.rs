//! What is known about the world, and what a decision would like to know.
//!
//! A decision is a plain function of [`Facts`]. What has not been read yet answers
//! [`Fact::Pending`]; the driver reads all of that in one batch, throws the answer away and calls
//! the function again. So a decision never sees `Pending` on the call that counts, and the reads
//! that it made are the ones to watch for a change.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use super::{Action, Code, Listing, Object, Resource, Selection, Znode, ZnodeRequest, time};

/// The result of one read.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact<T> {
    Present(T),
    /// It does not exist. For a list: its type is not served.
    Absent,
    Forbidden,
    /// The read failed, or cannot be made from here; with the reason.
    Unknown(String),
    Pending,
}

impl<T> Fact<T> {
    pub fn present(self) -> Option<T> {
        match self {
            Fact::Present(value) => Some(value),
            _ => None,
        }
    }

    pub fn and_then<U>(self, next: impl FnOnce(T) -> Fact<U>) -> Fact<U> {
        match self {
            Fact::Present(value) => next(value),
            Fact::Absent => Fact::Absent,
            Fact::Forbidden => Fact::Forbidden,
            Fact::Unknown(reason) => Fact::Unknown(reason),
            Fact::Pending => Fact::Pending,
        }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Fact<U> {
        self.and_then(|value| Fact::Present(convert(value)))
    }

    pub fn as_ref(&self) -> Fact<&T> {
        match self {
            Fact::Present(value) => Fact::Present(value),
            Fact::Absent => Fact::Absent,
            Fact::Forbidden => Fact::Forbidden,
            Fact::Unknown(reason) => Fact::Unknown(reason.clone()),
            Fact::Pending => Fact::Pending,
        }
    }

    /// `Ok(None)` when it is known not to exist; otherwise the reason why we cannot tell.
    pub fn known(self) -> Result<Option<T>, String> {
        match self {
            Fact::Present(value) => Ok(Some(value)),
            Fact::Absent => Ok(None),
            Fact::Forbidden => Err("forbidden".to_owned()),
            Fact::Unknown(reason) => Err(reason),
            Fact::Pending => Err("not read yet".to_owned()),
        }
    }
}

/// A read that a decision can ask for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    Objects(Selection),
    /// The same objects once more, later than the first read.
    Again(Selection),
    /// Whether the server has this type at all.
    Served(Resource),
    Service(ServiceCall),
    Log(LogRequest),
    DryRun(Action),
    File(String),
    Listing(String),
    Znodes(ZnodeRequest),
}

/// An HTTP GET on a Service or a pod, through the API server's proxy.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServiceCall {
    /// Services or pods.
    pub resource: Resource,
    pub namespace: String,
    pub service: String,
    pub port: String,
    pub path: Vec<String>,
    /// The pause before the call, for one that is to be compared with an earlier one.
    pub after: Duration,
    /// If not empty, the reply can hold anything, so a dump keeps only which of these it has.
    pub searched_for: &'static [&'static str],
    /// Something points to trouble, so the call is made even for one target of a set.
    pub on_suspicion: bool,
}

/// The end of a container's log. It can hold anything, so no dump keeps it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LogRequest {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    /// The run before the present one.
    pub previous: bool,
}

impl LogRequest {
    /// Enough to reach back over a JVM's shutdown messages to the stack trace that caused them.
    pub const LINES: u16 = 400;
}

/// How much the user puts up with before something counts as unhealthy.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// How long an error that can pass may stand.
    pub error_grace: Duration,
    /// `None` to go by the job's own interval.
    pub max_checkpoint_age: Option<Duration>,
}

impl Default for Tolerance {
    fn default() -> Self {
        Self {
            error_grace: Duration::from_secs(120),
            max_checkpoint_age: None,
        }
    }
}

/// What the API server and its webhooks say to a write that is only tried.
#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    /// With the object as it would be stored, where the server sends it.
    Admitted(Option<Rc<Object>>),
    /// With the server's reason, cleared of any echo of the object.
    Rejected(String),
    /// The schema lacks these fields (dotted paths).
    UnknownFields(Vec<String>),
    /// A webhook that must be asked does not answer.
    WebhookDown(String),
}

/// What a query that succeeded has read.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Objects(Rc<[Object]>),
    Bytes(Rc<[u8]>),
    Listing(Rc<Listing>),
    Admission(Admission),
    Znodes(Rc<[Znode]>),
}

/// The answers that have been read so far, and the queries that a decision has made of them.
#[derive(Debug, Default)]
pub struct Facts {
    answers: HashMap<Query, Fact<Answer>>,
    consulted: RefCell<Vec<Query>>,
    /// The earliest moment at which the decision may come out otherwise, even if nothing changes.
    alarm: Cell<Option<Timestamp>>,
    /// When each error that has no date of its own was first seen.
    first_seen: RefCell<HashMap<(&'static str, String), Timestamp>>,
    /// By the API server's clock. Set before each call of a decision.
    pub now: Timestamp,
    pub tolerance: Tolerance,
    /// The target is one of a set, so a decision leaves out the reads that only add detail.
    pub in_set: bool,
}

impl Facts {
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            ..Self::default()
        }
    }

    /// The objects that a selection matches.
    pub fn list(&self, selection: &Selection) -> Fact<&[Object]> {
        self.objects(Query::Objects(selection.clone()))
    }

    /// The object that a named selection names.
    pub fn get(&self, selection: &Selection) -> Fact<&Object> {
        self.list(selection)
            .and_then(|objects| objects.first().map_or(Fact::Absent, Fact::Present))
    }

    /// A second read. Ask for it only once the reads that it should come after are no longer
    /// pending.
    pub fn reread(&self, selection: &Selection) -> Fact<&[Object]> {
        self.objects(Query::Again(selection.clone()))
    }

    /// `Absent` for a type that the server lacks, which a forbidden read does not tell.
    pub fn serves(&self, resource: Resource) -> Fact<()> {
        self.objects(Query::Served(resource)).map(|_| ())
    }

    /// The body of the reply. A 404 from the service itself is `Absent`.
    pub fn call(&self, call: ServiceCall) -> Fact<&[u8]> {
        self.bytes(Query::Service(call))
    }

    pub fn log(&self, request: LogRequest) -> Fact<&[u8]> {
        self.bytes(Query::Log(request))
    }

    /// The root and all below it. `Absent` if there is no such root.
    pub fn znodes(&self, request: ZnodeRequest) -> Fact<&[Znode]> {
        self.consult(Query::Znodes(request), |answer| match answer {
            Answer::Znodes(znodes) => Some(&**znodes),
            _ => None,
        })
    }

    /// Whether `moment` has passed. Time is watched like any other fact: if it has not, the
    /// decision is made again then.
    pub fn has_passed(&self, moment: Timestamp) -> bool {
        if moment > self.now {
            let earliest = self.alarm.get().map_or(moment, |alarm| alarm.min(moment));
            self.alarm.set(Some(earliest));
        }
        moment <= self.now
    }

    /// Has the decision made again after `pause`, for one that waits on something which no watch
    /// reports.
    pub fn look_again_in(&self, pause: Duration) {
        self.has_passed(time::after(self.now, pause));
    }

    /// When this command first saw an error that has no date of its own. The time is kept while the
    /// error is absent, since operators clear theirs for a moment on each pass. `instance` tells
    /// the errors of one code apart, such as by their generation or their workload.
    pub fn first_seen(&self, code: Code, instance: impl ToString) -> Timestamp {
        let key = (code.name, instance.to_string());
        if self.is_incomplete() {
            return self
                .first_seen
                .borrow()
                .get(&key)
                .copied()
                .unwrap_or(self.now);
        }
        *self.first_seen.borrow_mut().entry(key).or_insert(self.now)
    }

    /// To be called when the resource is seen healthy, so that an error which comes back counts as
    /// new.
    pub fn forget_errors(&self) {
        if !self.is_incomplete() {
            self.first_seen.borrow_mut().clear();
        }
    }

    /// When the last decision wants to be made again, even if nothing changes.
    pub fn take_alarm(&mut self) -> Option<Timestamp> {
        self.alarm.take()
    }

    /// What the server says to a write that is only tried. `Unknown` when the server or a webhook
    /// could not be asked.
    pub fn dry_run(&self, action: &Action) -> Fact<&Admission> {
        self.consult(Query::DryRun(action.clone()), |answer| match answer {
            Answer::Admission(admission) => Some(admission),
            _ => None,
        })
    }

    /// A file in checkpoint storage.
    pub fn file(&self, path: &str) -> Fact<&[u8]> {
        self.bytes(Query::File(path.to_owned()))
    }

    /// The files below a prefix in checkpoint storage.
    pub fn listing(&self, prefix: &str) -> Fact<&Listing> {
        self.consult(Query::Listing(prefix.to_owned()), |answer| match answer {
            Answer::Listing(listing) => Some(&**listing),
            _ => None,
        })
    }

    /// Whether this call has met a pending fact. Its result will be thrown away, so it may as well
    /// return early, and so avoid reads that it will turn out not to need.
    pub fn is_incomplete(&self) -> bool {
        self.consulted
            .borrow()
            .iter()
            .any(|query| !self.knows(query))
    }

    /// Whether the query has been read, with whatever result.
    pub fn knows(&self, query: &Query) -> bool {
        self.answers.contains_key(query)
    }

    /// The result of a query, without counting it as consulted.
    pub fn answer(&self, query: &Query) -> Option<&Fact<Answer>> {
        self.answers.get(query)
    }

    /// Stores the result of a read.
    pub fn learn(&mut self, query: Query, fact: Fact<Answer>) {
        self.answers.insert(query, fact);
    }

    pub fn learn_objects(&mut self, selection: Selection, objects: Vec<Object>) {
        self.learn(
            Query::Objects(selection),
            Fact::Present(Answer::Objects(objects.into())),
        );
    }

    /// Forgets the results that `keep` rejects, so that they are read again.
    pub fn retain(&mut self, mut keep: impl FnMut(&Query) -> bool) {
        self.answers.retain(|query, _| keep(query));
    }

    /// The queries made since the last call, answered or not.
    pub fn take_consulted(&mut self) -> Vec<Query> {
        self.consulted.take()
    }

    fn objects(&self, query: Query) -> Fact<&[Object]> {
        self.consult(query, |answer| match answer {
            Answer::Objects(objects) => Some(&**objects),
            _ => None,
        })
    }

    fn bytes(&self, query: Query) -> Fact<&[u8]> {
        self.consult(query, |answer| match answer {
            Answer::Bytes(bytes) => Some(&**bytes),
            _ => None,
        })
    }

    fn consult<'f, T>(
        &'f self,
        query: Query,
        pick: impl FnOnce(&'f Answer) -> Option<T>,
    ) -> Fact<T> {
        let fact = self.answers.get(&query).map_or(Fact::Pending, Fact::as_ref);
        let mut consulted = self.consulted.borrow_mut();
        if !consulted.contains(&query) {
            consulted.push(query);
        }
        fact.and_then(|answer| {
            pick(answer).map_or_else(|| Fact::Unknown("unexpected answer".into()), Fact::Present)
        })
    }
}
