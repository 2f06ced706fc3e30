//! `check -f`: judges each manifest of a release, and each live resource that it leaves out.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use crate::driver::facts::fetch::{facts_with, fetch_facts, objects_fact};
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::{Found, sort_key};
use crate::driver::targets::scope::Scope;
use crate::manifest::Document;
use crate::model::{
    Answer, CheckItem, Fact, Facts, Failure, FailureReason, Object, Query, Selection, Target,
};
use crate::planning::options::WriteOptions;
use crate::planning::release;

const CONCURRENT_CHECKS: usize = 8;

impl Driver<'_> {
    /// `pruned` selects the live resources that the release stands for, if the user says which.
    pub async fn check_release(
        &self,
        manifests: &[(Object, Arc<Document>)],
        pruned: Option<&Scope>,
        options: &WriteOptions,
    ) -> Result<Found<CheckItem>, Failure> {
        let by_name: HashMap<Selection, &Object> = manifests
            .iter()
            .map(|(wanted, _)| (Target::of(wanted).selection(), wanted))
            .collect();
        let check = async |(wanted, document): &(Object, Arc<Document>)| {
            let own = Query::Objects(Target::of(wanted).selection());
            let live = self.read(&own).await;
            self.ui.learn(wanted, wanted.value());
            let mut is_new = true;
            if let Fact::Present(Answer::Objects(objects)) = &live {
                objects
                    .iter()
                    .for_each(|live| self.ui.learn(live, live.value()));
                is_new = objects.is_empty();
            }
            let mut facts = Facts::default();
            facts.learn(own, live);
            // A new session job takes its settings from a cluster that may come with it.
            let read = async |query: &Query| match query {
                Query::Objects(selection)
                    if is_new && let Some(&other) = by_name.get(selection) =>
                {
                    objects_fact(Ok(vec![other.clone()]))
                }
                _ => self.read(query).await,
            };
            let decide = |facts: &Facts| release::of_manifest(wanted, document, options, facts);
            fetch_facts(self, &mut facts, read, decide).await.0
        };
        let checks = stream::iter(manifests)
            .map(check)
            .buffered(CONCURRENT_CHECKS);
        let mut found = Found {
            items: checks.try_collect().await?,
            skipped: Vec::new(),
        };
        if let Some(scope) = pruned {
            let release: Vec<_> = manifests.iter().map(|(wanted, _)| wanted.clone()).collect();
            for scope in self.where_released(scope, &release) {
                self.add_removals(&scope, &release, options, &mut found)
                    .await?;
            }
        }
        found
            .items
            .sort_by_cached_key(|item| (item.check.verdict, sort_key(&item.target)));
        Ok(found)
    }

    /// The scope in each namespace that the release goes to.
    fn where_released(&self, scope: &Scope, release: &[Object]) -> Vec<Scope> {
        let namespaces: BTreeSet<_> = release.iter().map(Object::namespace).collect();
        if scope.all_namespaces || namespaces.is_empty() {
            return vec![scope.clone()];
        }
        let within = |namespace: &str| Scope {
            namespace: Some(namespace.to_owned()),
            ..scope.clone()
        };
        namespaces.into_iter().map(within).collect()
    }

    async fn add_removals(
        &self,
        scope: &Scope,
        release: &[Object],
        options: &WriteOptions,
        found: &mut Found<CheckItem>,
    ) -> Result<(), Failure> {
        // A kind may be served in another version than the manifest's.
        let identity = |object: &Object| sort_key(&Target::of(object));
        let held: BTreeSet<_> = release.iter().map(identity).collect();
        let visit = async |live: Object| {
            if !held.contains(&identity(&live)) {
                self.ui.learn(&live, live.value());
                let facts = facts_with(&Target::of(&live), Some(&live));
                let decide = |facts: &Facts| release::of_removal(&live, release, options, facts);
                found.items.extend(self.decide(facts, decide).await);
            }
        };
        match self.list_targets(&self.cluster, scope, visit).await {
            Ok(skipped) => found.skipped.extend(skipped),
            // The CRDs may come with this very release.
            Err(failure) if failure.reason == FailureReason::NotFound => {}
            Err(failure) => return Err(failure),
        }
        found.skipped.extend(self.not_saved(scope));
        Ok(())
    }
}
