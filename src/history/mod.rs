//! A resource's history: our records, merged with what its operator, workloads and Helm remember.

mod choice;
mod helm;
mod merge;
mod record;
mod store;
mod upkeep;
mod weave;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub use choice::{choose, last_rollback, rolled_back_from};
pub use merge::revision_id;
pub use record::{Record, Write};
pub use store::{FORMAT, Plain, Store, Stored};

use crate::model::{
    Fact, Facts, KnownSpec, Object, Revision, RevisionRef, Skipped, Target, Verb, json,
};
use crate::systems::System;

#[derive(Clone, Debug, Default)]
pub struct History {
    /// By number.
    pub stored: Vec<Stored>,
    /// Oldest first.
    pub timeline: Vec<Revision>,
    /// The stores that could not be listed, and why.
    pub unlisted: Vec<(Store, String)>,
    /// Records whose number one in the other store has too: their writer could not list that store.
    shadowed: Vec<Stored>,
    /// What could not be read of the Helm release.
    pub unread_releases: Vec<Skipped>,
}

impl History {
    /// `live` is `None` for a resource that does not exist.
    pub fn load(
        target: &Target,
        live: Option<&Object>,
        system: &dyn System,
        facts: &Facts,
    ) -> Self {
        let lists = Store::ALL.map(|store| (store, facts.list(&store.selection(target))));
        let sightings = live
            .map(|live| system.sightings(live, facts))
            .unwrap_or_default();
        let releases = live.and_then(|live| helm::Releases::list(live, facts));
        let mut history = Self::default();
        if facts.is_incomplete() {
            return history;
        }
        let mut by_number = BTreeMap::new();
        for (store, listed) in lists {
            for stored in listed
                .clone()
                .present()
                .unwrap_or_default()
                .iter()
                .filter_map(|object| store.open(object))
            {
                match by_number.entry(stored.number) {
                    Entry::Vacant(place) => drop(place.insert(stored)),
                    Entry::Occupied(_) => history.shadowed.push(stored),
                }
            }
            history
                .unlisted
                .extend(Fact::known(listed).err().map(|reason| (store, reason)));
        }
        history.stored = by_number.into_values().collect();
        let (released, unread) = releases
            .map(|releases| releases.sightings(system))
            .unwrap_or_default();
        history.unread_releases = unread;
        history.timeline = merge::timeline(&history.stored, sightings, released, live, system);
        history
    }

    pub fn records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.stored
            .iter()
            .filter_map(|stored| stored.record.as_ref().ok())
    }

    /// The record of the write that brought in what runs, if one of ours did. A savepoint deploys nothing.
    pub fn last_change(&self) -> Option<&Record> {
        let last = self
            .timeline
            .iter()
            .rfind(|revision| revision.is_in_line() && revision.verb != Some(Verb::Savepoint))?;
        self.records().find(|record| record.revision == last.number)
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

    pub fn store_of(&self, number: u32) -> Option<Store> {
        self.stored
            .iter()
            .find(|stored| stored.number == number)
            .map(|stored| stored.store)
    }

    pub fn current(&self) -> Option<&Revision> {
        self.timeline.iter().rfind(|revision| revision.current)
    }

    /// The newest revision with this number or id.
    pub fn find(&self, wanted: &RevisionRef) -> Option<&Revision> {
        self.timeline
            .iter()
            .rfind(|revision| wanted.names(revision))
    }

    pub fn next_number(&self) -> u32 {
        let numbers = self
            .stored
            .iter()
            .map(|stored| stored.number)
            .chain(self.timeline.iter().map(|r| r.number));
        numbers.max().unwrap_or(0).saturating_add(1)
    }

    /// What history may lack.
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

/// What a record or a Helm release holds, unpacked so that a dump can mask it. `None` for any other object.
pub fn plain(object: &Object) -> Option<Plain> {
    let store = Store::ALL
        .into_iter()
        .find(|store| store.resource() == object.resource)?;
    helm::plain(object).or_else(|| {
        Some(Plain::of(
            store.open(object)?.record.map(Record::for_reading),
        ))
    })
}

/// Gives a masked record the id of its masked spec: the real one is a hash against which to try passwords.
pub fn renew_id(content: &mut serde_json::Value) {
    let Ok(record) = <Record as serde::Deserialize>::deserialize(&*content) else {
        return;
    };
    let kind = crate::systems::kinds().find(|kind| kind.resource.kind == record.kind);
    if let Some(system) = kind.and_then(|kind| crate::systems::system_of(kind.resource)) {
        json::set(
            content,
            &["id"],
            revision_id(record.spec.value(), system).into(),
        );
    }
}
