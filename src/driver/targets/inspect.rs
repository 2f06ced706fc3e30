//! One decision for every resource of a set, from a few shared lists and no request for any one of
//! them.

use super::scope::Scope;
use crate::driver::facts::fetch::facts_with;
use crate::driver::facts::shared::SharedReads;
use crate::driver::handle::Driver;
use crate::model::{Facts, Failure, FailureReason, Object, Skipped, Target};
use crate::output::Item;
use crate::planning::resource::supported_system;
use crate::systems::System;

/// What a read found, and what it could not look at.
pub struct Found<T> {
    pub items: Vec<T>,
    pub skipped: Vec<Skipped>,
}

impl Driver<'_> {
    /// Decides on one target in detail, or on each of a set.
    pub async fn inspect_each<T: Item>(
        &self,
        scope: &Scope,
        decide: impl Fn(&dyn System, &Object, &Facts) -> T,
    ) -> Result<Found<T>, Failure> {
        if scope.name.is_some() {
            let live = self.find(scope).await?;
            let system = supported_system(live.resource)?;
            let facts = facts_with(&Target::of(&live), Some(&live));
            let item = self
                .decide(facts, |facts| decide(system, &live, facts))
                .await;
            return Ok(Found {
                items: vec![item],
                skipped: Vec::new(),
            });
        }
        let shared = SharedReads::new(self, scope.all_namespaces);
        let mut items = Vec::new();
        let skipped = self
            .list_targets(&self.cluster, scope, async |object| {
                items.extend(shared.decide(&object, &decide).await)
            })
            .await?;
        Ok(Found { items, skipped })
    }

    /// The resources that a write or a wait is for. An empty set is an error.
    pub async fn targets(&self, scope: &Scope) -> Result<Found<Object>, Failure> {
        if scope.name.is_some() {
            return Ok(Found {
                items: vec![self.find(scope).await?],
                skipped: Vec::new(),
            });
        }
        let whole = Scope {
            excluded: Vec::new(),
            ..scope.clone()
        };
        let mut items = Vec::new();
        let skipped = self
            .list_targets(&self.cluster, &whole, async |object| items.push(object))
            .await?;
        // With a slip of the pen, the very resource that was to be spared would be changed.
        let is_unknown = |name: &&Scope| !items.iter().any(|object| name.names(object));
        if let Some(name) = scope
            .excluded
            .iter()
            .find(is_unknown)
            .and_then(|it| it.name.as_ref())
        {
            let message = format!("--exclude names {name:?}, which is not in the set");
            return Err(Failure::new(FailureReason::NotFound, message));
        }
        items.retain(|object| scope.admits(object));
        if items.is_empty() {
            return Err(self.empty_set(scope));
        }
        items
            .iter()
            .for_each(|object| self.ui.learn(object, object.value()));
        items.sort_by_cached_key(|object| sort_key(&Target::of(object)));
        Ok(Found { items, skipped })
    }

    /// Visits the one resource that the scope names, or each of its set. Returns what was skipped.
    pub async fn each_target(
        &self,
        scope: &Scope,
        mut visit: impl AsyncFnMut(Object),
    ) -> Result<Vec<Skipped>, Failure> {
        if scope.name.is_none() {
            return self.list_targets(&self.cluster, scope, visit).await;
        }
        visit(self.find(scope).await?).await;
        Ok(Vec::new())
    }

    pub fn empty_set(&self, scope: &Scope) -> Failure {
        let matching = if scope.labels.is_empty() {
            String::new()
        } else {
            format!(" matching {}", scope.labels)
        };
        Failure::new(
            FailureReason::NotFound,
            format!("no resources{matching} found {}", self.place(scope)),
        )
    }
}

pub fn sort_key(target: &Target) -> (String, String, &'static str) {
    (
        target.namespace.clone(),
        target.name.clone(),
        target.resource.kind,
    )
}
