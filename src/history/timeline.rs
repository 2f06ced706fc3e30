//! Loads a resource's history, and answers questions about it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::record::Record;
use super::store::{Store, Stored};
use super::{helm, merge, runs};
use crate::model::{
    Facts, KnownSpec, Object, Revision, RevisionRef, Run, Skipped, Target, Verb, json,
};
use crate::systems::{Predecessors, System};

/// Our records of one resource, and the timeline that they make with what others remember.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// By number.
    pub stored: Vec<Stored>,
    /// Oldest first.
    pub timeline: Vec<Revision>,
    /// The job's present run, where it could be told. The current revision has it too.
    pub run: Option<Run>,
    /// The stores that could not be listed, and why.
    pub unlisted: Vec<(Store, String)>,
    /// Records that share their number with one in the other store, because their writer could not
    /// list that store.
    pub(super) shadowed: Vec<Stored>,
    /// What could not be read of the Helm release.
    pub unread_releases: Vec<Skipped>,
}

impl History {
    /// Whether the records could not be listed where they usually are.
    pub fn lacks_default_store(&self) -> bool {
        self.unlisted
            .iter()
            .any(|(store, _)| *store == Store::default())
    }

    /// Reads the records and the other sources, and merges them. `live` is `None` for a resource
    /// that does not exist. The history is empty while any read is pending.
    pub fn load(
        target: &Target,
        live: Option<&Object>,
        system: &dyn System,
        facts: &Facts,
    ) -> Self {
        let releases = live.and_then(|live| helm::Releases::list(live, facts));
        let run = live.and_then(|live| system.run(live, facts));
        let mut history = Self::without_run(target, live, releases, system, facts);
        if let Some((live, run)) = live.zip(run) {
            history.add_run(run, live, None, system, facts);
        }
        history
    }

    /// As much history as it takes to judge `run`. Helm knows nothing of runs, and is left out.
    /// `first_seen` is the resource as this command first saw it.
    pub fn of_run(
        run: Run,
        live: &Object,
        first_seen: Option<&Object>,
        system: &dyn System,
        facts: &Facts,
    ) -> Self {
        let mut history = Self::without_run(&Target::of(live), Some(live), None, system, facts);
        history.add_run(run, live, first_seen, system, facts);
        history
    }

    fn add_run(
        &mut self,
        run: Run,
        live: &Object,
        first_seen: Option<&Object>,
        system: &dyn System,
        facts: &Facts,
    ) {
        if facts.is_incomplete() {
            return;
        }
        let before = Predecessors {
            timeline: &self.timeline,
            first_seen,
        };
        self.run = system.judge_run(run, live, &before, facts);
        if let Some(run) = self.run.clone() {
            let number = self.next_number();
            runs::place(&mut self.timeline, run, live, number);
            runs::mark_losses(&mut self.timeline);
        }
    }

    fn without_run(
        target: &Target,
        live: Option<&Object>,
        releases: Option<helm::Releases>,
        system: &dyn System,
        facts: &Facts,
    ) -> Self {
        let lists = Store::ALL.map(|store| (store, facts.list(&store.selection(target))));
        let observed = live
            .map(|live| system.observed_revisions(live, facts))
            .unwrap_or_default();
        let mut history = Self::default();
        if facts.is_incomplete() {
            return history;
        }
        let mut by_number = BTreeMap::new();
        for (store, listed) in lists {
            let objects = match listed.known() {
                Ok(objects) => objects.unwrap_or_default(),
                Err(reason) => {
                    history.unlisted.push((store, reason));
                    continue;
                }
            };
            for stored in objects.iter().filter_map(|object| store.open(object)) {
                match by_number.entry(stored.number) {
                    Entry::Vacant(place) => drop(place.insert(stored)),
                    Entry::Occupied(_) => history.shadowed.push(stored),
                }
            }
        }
        history.stored = by_number.into_values().collect();
        let (released, unread) = releases
            .map(|releases| releases.observed_revisions(system))
            .unwrap_or_default();
        history.unread_releases = unread;
        history.timeline = merge::timeline(&history.stored, observed, released, live, system);
        runs::mark_losses(&mut history.timeline);
        history
    }

    /// The records that can be opened, oldest first.
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.stored
            .iter()
            .filter_map(|stored| stored.record.as_ref().ok())
    }

    /// The record with this number, if there is one that can be opened.
    pub fn record(&self, number: u32) -> Option<&Record> {
        self.records().find(|record| record.revision == number)
    }

    /// The record of the write that brought in what runs, if one of ours did. A savepoint deploys
    /// nothing.
    pub fn last_change(&self) -> Option<&Record> {
        let last = self
            .timeline
            .iter()
            .rfind(|revision| revision.is_in_line() && revision.verb != Some(Verb::Savepoint))?;
        self.record(last.number)
    }

    /// Whether a record is of a later generation than `live`, which was then read too early.
    pub fn is_ahead_of(&self, live: &Object) -> bool {
        self.records().any(|record| {
            record.uid == live.meta.uid && record.generation > Some(live.meta.generation)
        })
    }

    /// The resource as its newest record has it, for when it is gone.
    pub fn last_copy(&self, target: &Target) -> Option<Object> {
        let whole = |record: &&Record| matches!(record.spec, KnownSpec::Whole(_));
        let applied = |record: &&Record| {
            record
                .write
                .as_ref()
                .is_none_or(|write| write.applied || write.recreates)
        };
        let record = self.records().filter(whole).rfind(applied)?;
        let mut copy = record.manifest();
        json::set(&mut copy, &["metadata", "uid"], record.uid.as_str().into());
        // Records may have been copied here from another namespace, as a restored backup does.
        json::set(
            &mut copy,
            &["metadata", "namespace"],
            target.namespace.as_str().into(),
        );
        Object::new(target.resource, copy).ok()
    }

    /// The store that holds the record with this number.
    pub fn store_of(&self, number: u32) -> Option<Store> {
        self.stored
            .iter()
            .find(|stored| stored.number == number)
            .map(|stored| stored.store)
    }

    /// The revision that the live spec asks for.
    pub fn current(&self) -> Option<&Revision> {
        self.timeline.iter().rfind(|revision| revision.current)
    }

    pub fn current_number(&self) -> Option<u32> {
        self.current().map(|current| current.number)
    }

    /// The newest revision with this number or id.
    pub fn find(&self, wanted: &RevisionRef) -> Option<&Revision> {
        self.timeline
            .iter()
            .rfind(|revision| wanted.names(revision))
    }

    /// The number for a new record, which is above every one that is stored or shown.
    pub fn next_number(&self) -> u32 {
        let numbers = self
            .stored
            .iter()
            .map(|stored| stored.number)
            .chain(self.timeline.iter().map(|r| r.number));
        numbers.max().unwrap_or(0).saturating_add(1)
    }

    /// What could not be read, and so may be missing from the timeline.
    pub fn skipped(&self, target: &Target) -> Vec<Skipped> {
        let skipped = |store: Store, name, reason| Skipped {
            kind: store.resource().kind.to_owned(),
            namespace: Some(target.namespace.clone()),
            name,
            reason,
        };
        let unlisted = self.unlisted.iter().map(|(store, reason)| {
            skipped(
                *store,
                None,
                format!("records kept there could not be read ({reason})"),
            )
        });
        let unopened = self.stored.iter().filter_map(|stored| {
            let reason = format!(
                "revision {} cannot be opened: {}",
                stored.number,
                stored.record.as_ref().err()?
            );
            Some(skipped(
                stored.store,
                Some(stored.address.name.clone()),
                reason,
            ))
        });
        let shadowed = self.shadowed.iter().map(|stored| {
            let reason = format!(
                "another record has the number {} too, and is shown instead",
                stored.number
            );
            skipped(stored.store, Some(stored.address.name.clone()), reason)
        });
        unlisted
            .chain(unopened)
            .chain(shadowed)
            .chain(self.unread_releases.iter().cloned())
            .collect()
    }
}
