//! `history` of a set: one timeline of all its revisions, or the resources that have been deleted.

use std::collections::{BTreeMap, HashSet};

use crate::driver::facts::fetch::facts_with;
use crate::driver::facts::shared::SharedReads;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::{Found, sort_key};
use crate::driver::targets::scope::Scope;
use crate::history::{RESOURCE_LABEL, Store, resource_hash};
use crate::model::{Facts, Failure, Object, RevisionItem, Selector, Skipped, Target, resources};
use crate::output::Item;
use crate::planning::resource::ResourceWithHistory;
use crate::secrets::mask::Secrets;

impl Driver<'_> {
    /// The revisions of each resource that `is_wanted` accepts, oldest first.
    pub async fn timeline(
        &self,
        scope: &Scope,
        is_wanted: impl Fn(&RevisionItem) -> bool,
    ) -> Result<Found<RevisionItem>, Failure> {
        let shared = SharedReads::new(self, scope.all_namespaces);
        let (mut items, mut unread) = (Vec::new(), Vec::new());
        let visit = async |live: Object| {
            let target = Target::of(&live);
            let load = |facts: &Facts| ResourceWithHistory::load(&target, facts);
            match shared.look(facts_with(&target, Some(&live)), load).await {
                Ok(resource) => {
                    items.extend(masked_revisions(&resource, &live).filter(&is_wanted));
                    unread.extend(resource.skipped());
                }
                Err(failure) => unread.push(Skipped::of(&target, failure.message)),
            }
        };
        let mut skipped = self.each_target(scope, visit).await?;
        // A store that cannot be listed is the same news for each resource of a namespace.
        unread.dedup();
        skipped.append(&mut unread);
        Ok(oldest_first(items, skipped))
    }

    /// The last revision of each resource that has records, and no longer exists.
    pub async fn deleted(&self, scope: &Scope) -> Result<Found<RevisionItem>, Failure> {
        // A resource whose labels have changed is not gone.
        let everything = Scope {
            labels: Selector::default(),
            name: None,
            members: Vec::new(),
            excluded: Vec::new(),
            ..scope.clone()
        };
        let mut alive = HashSet::new();
        let note = async |live: Object| {
            alive.insert((
                live.namespace().to_owned(),
                resource_hash(&Target::of(&live)),
            ));
        };
        let mut skipped = self.list_targets(&self.cluster, &everything, note).await?;

        let mut orphans = BTreeMap::new();
        for store in Store::ALL {
            let records = store.all_records(self.selection(scope, resources::SECRETS).namespace);
            let note = async |object: Object| {
                let hash = object.label(RESOURCE_LABEL).unwrap_or_default();
                let key = (object.namespace().to_owned(), hash.to_owned());
                if !alive.contains(&key)
                    && !orphans.contains_key(&key)
                    && let Some(target) = target_of(&object, store, scope)
                {
                    orphans.insert(key, target);
                }
            };
            if let Err(error) = self.cluster.each(&records, note).await {
                let reason = format!("records kept there could not be read ({error})");
                skipped.push(self.skip(scope, store.resource(), &reason));
            }
        }

        let mut items = Vec::new();
        for target in orphans.into_values() {
            // This reads the resource too, which a list that was refused would not have shown.
            let load = |facts: &Facts| ResourceWithHistory::load(&target, facts);
            let Ok(resource) = self.decide(Facts::default(), load).await else {
                continue;
            };
            if resource.live.is_none()
                && let Ok(last) = resource.last_known()
                && scope.admits(&last)
                && scope.labels.matches(&last.meta.labels)
                && scope.name.as_ref().is_none_or(|name| name == last.name())
            {
                items.extend(
                    masked_revisions(&resource, &last)
                        .filter(|it| it.applied)
                        .last(),
                );
            }
        }
        Ok(oldest_first(items, skipped))
    }
}

/// The resource that a record is about, if it is of one of the scope's kinds.
fn target_of(object: &Object, store: Store, scope: &Scope) -> Option<Target> {
    let record = store.open(object)?.record.ok()?;
    let mut versions = scope.kinds.iter().flat_map(|kind| kind.versions());
    Some(Target {
        resource: versions
            .find(|it| it.kind == record.kind && it.api_version() == record.api_version)?,
        namespace: object.namespace().to_owned(),
        name: record.metadata["name"].as_str()?.to_owned(),
    })
}

/// A cause may quote a password of any of the specs, and a fleet has too many to remember them all.
fn masked_revisions(
    resource: &ResourceWithHistory,
    last: &Object,
) -> impl Iterator<Item = RevisionItem> {
    let mut secrets = Secrets::default();
    for revision in &resource.history.timeline {
        secrets.learn(last, revision.spec());
    }
    let revisions = resource.history.timeline.iter();
    revisions.map(move |revision| {
        let mut item = resource.item(revision);
        item.scrub(&secrets);
        item
    })
}

fn oldest_first(mut items: Vec<RevisionItem>, skipped: Vec<Skipped>) -> Found<RevisionItem> {
    items.sort_by_cached_key(|item| (item.time, sort_key(&item.target), item.revision));
    Found { items, skipped }
}
