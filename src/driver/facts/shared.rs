//! Reads that are made once, however many targets of a set ask.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use tokio::sync::OnceCell;

use super::fetch::{fetch_facts, objects_fact};
use crate::cluster::{ApiError, SharedList};
use crate::driver::handle::Driver;
use crate::model::{Answer, Fact, Facts, Key, Object, Query, Selection, Severity, Target};
use crate::output::Item;
use crate::secrets::mask::Secrets;
use crate::systems::{self, System};

/// A fault of the operator can make every job look suspect at once.
const MOST_CALLS: usize = 16;

pub struct SharedReads<'d> {
    driver: &'d Driver<'d>,
    all_namespaces: bool,
    lists: Memo<Result<SharedList, ApiError>>,
    /// The answers that are the same for many targets.
    common: Memo<Fact<Answer>>,
    /// The target before, and what its decision rested on.
    previous: RefCell<Option<(Target, Vec<Query>)>>,
    /// The calls made to Services so far.
    calls: Cell<usize>,
    /// The earliest time at which some target's answer may change by itself.
    pub alarm: Cell<Option<jiff::Timestamp>>,
}

type Memo<T> = RefCell<HashMap<Selection, Rc<OnceCell<T>>>>;

fn slot<T>(memo: &Memo<T>, selection: &Selection) -> Rc<OnceCell<T>> {
    Rc::clone(memo.borrow_mut().entry(selection.clone()).or_default())
}

impl<'d> SharedReads<'d> {
    pub fn new(driver: &'d Driver<'d>, all_namespaces: bool) -> Self {
        let (lists, common, previous, calls, alarm) = Default::default();
        Self {
            driver,
            all_namespaces,
            lists,
            common,
            previous,
            calls,
            alarm,
        }
    }

    pub async fn read(&self, query: &Query) -> Fact<Answer> {
        match query {
            Query::Objects(selection)
                if selection.namespace.is_none() || selection.key.is_none() =>
            {
                slot(&self.common, selection)
                    .get_or_init(|| self.listed(selection))
                    .await
                    .clone()
            }
            Query::Objects(selection) => self.listed(selection).await,
            // Whoever gives a checkpoint age wants every job held to it.
            Query::Service(_) if self.driver.tolerance.max_checkpoint_age.is_some() => {
                self.driver.read(query).await
            }
            Query::Service(call) if call.on_suspicion && self.calls.get() < MOST_CALLS => {
                self.calls.update(|calls| calls + 1);
                self.driver.read(query).await
            }
            Query::Service(_) => Fact::Unknown("not asked for each of a set".to_owned()),
            _ => self.driver.read(query).await,
        }
    }

    async fn listed(&self, selection: &Selection) -> Fact<Answer> {
        if systems::view_of(selection.resource).is_some() {
            return objects_fact(self.driver.cluster.objects(selection).await);
        }
        // Someone who may list a type only in some namespaces is still answered for those.
        let widths = self
            .all_namespaces
            .then_some(None)
            .into_iter()
            .chain([selection.namespace.as_deref()]);
        for (shape, api) in widths.filter_map(|namespace| {
            SharedList::shape(selection, namespace).zip(self.driver.cluster.api())
        }) {
            match slot(&self.lists, &shape)
                .get_or_init(|| SharedList::fill(api, &shape))
                .await
            {
                Ok(list) => return objects_fact(list.objects(selection)),
                Err(ApiError::Forbidden(_)) if shape.namespace.is_none() => {}
                Err(error) => return error.clone().into_fact(),
            }
        }
        objects_fact(self.driver.cluster.objects(selection).await)
    }

    /// Any decision about one target of the set. `facts` holds what has been read already.
    pub async fn look<T>(&self, mut facts: Facts, decide: impl Fn(&Facts) -> T) -> T {
        facts.in_set = true;
        let read = async |query: &Query| self.read(query).await;
        fetch_facts(self.driver, &mut facts, read, decide).await.0
    }

    pub async fn decide<T: Item>(
        &self,
        object: &Object,
        decide: impl Fn(&dyn System, &Object, &Facts) -> T,
    ) -> Option<T> {
        let (system, target) = (systems::system_of(object.resource)?, Target::of(object));
        let mut facts = Facts::default();
        facts.in_set = true;
        // Most targets ask what the one before did, and so are decided at the first call.
        if let Some((before, asked)) = self
            .previous
            .take()
            .filter(|(before, _)| before.resource == target.resource)
        {
            for query in asked
                .into_iter()
                .filter_map(|query| transposed(query, &before, &target))
            {
                let fact = self.read(&query).await;
                facts.learn(query, fact);
            }
        }
        let (mut item, asked) = fetch_facts(
            self.driver,
            &mut facts,
            async |query| self.read(query).await,
            |facts| decide(system, object, facts),
        )
        .await;
        self.alarm
            .set(self.alarm.get().into_iter().chain(facts.take_alarm()).min());
        self.previous.replace(Some((target, asked)));
        if let Some(worst) = item.prose().0.iter().map(|finding| finding.severity).min() {
            let mut secrets = Secrets::default();
            // Only trouble quotes the operator, which may know a secret of an earlier spec.
            secrets.learn(
                object,
                if worst == Severity::Info {
                    object.spec()
                } else {
                    object.value()
                },
            );
            item.scrub(&secrets);
        }
        Some(item)
    }
}

/// What `to` would ask where `from` asked this. A wrong guess costs only the look-up.
fn transposed(query: Query, from: &Target, to: &Target) -> Option<Query> {
    let Query::Objects(mut selection) = query else {
        return None;
    };
    if let Some(namespace) = selection
        .namespace
        .as_mut()
        .filter(|namespace| **namespace == from.namespace)
    {
        namespace.clone_from(&to.namespace);
        if let Some(Key::Name(value) | Key::Label(_, value) | Key::About(_, value)) =
            &mut selection.key
            && *value == from.name
        {
            value.clone_from(&to.name);
        }
    }
    Some(Query::Objects(selection))
}
