//! One decision for every resource of a set, from a few shared lists and no request for any one of them.

use super::shared::SharedReads;
use super::{Driver, Scope};
use crate::model::{Facts, Failure, Object, Skipped, Target};
use crate::output::Item;
use crate::systems::System;

pub struct Survey<T> {
    pub items: Vec<T>,
    pub skipped: Vec<Skipped>,
}

impl Driver<'_> {
    pub(super) async fn survey<T: Item>(
        &self,
        scope: &Scope,
        decide: impl Fn(&dyn System, &Object, &Facts) -> T,
    ) -> Result<Survey<T>, Failure> {
        let shared = SharedReads::new(self, scope);
        let mut items = Vec::new();
        let skipped = self
            .walk(&self.cluster, scope, async |object| {
                items.extend(shared.decide(&object, &decide).await)
            })
            .await?;
        Ok(Survey { items, skipped })
    }

    /// The resources that a write or a wait is for. An empty set is an error.
    pub async fn targets(&self, scope: &Scope) -> Result<Survey<Object>, Failure> {
        if scope.name.is_some() {
            return Ok(Survey {
                items: vec![self.find(scope).await?],
                skipped: Vec::new(),
            });
        }
        let mut items = Vec::new();
        let skipped = self
            .walk(&self.cluster, scope, async |object| items.push(object))
            .await?;
        if items.is_empty() {
            return Err(self.empty_set(scope));
        }
        items
            .iter()
            .for_each(|object| self.ui.learn(object, object.value()));
        items.sort_by_cached_key(|object| sort_key(&Target::of(object)));
        Ok(Survey { items, skipped })
    }

    pub fn empty_set(&self, scope: &Scope) -> Failure {
        let matching = if scope.labels.is_empty() {
            String::new()
        } else {
            format!(" matching {}", scope.labels)
        };
        Failure::new(
            crate::model::FailureReason::NotFound,
            format!("no resources{matching} found {}", self.place(scope)),
        )
    }
}

pub(super) fn sort_key(target: &Target) -> (String, String, &'static str) {
    (
        target.namespace.clone(),
        target.name.clone(),
        target.resource.kind,
    )
}
