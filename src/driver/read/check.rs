//! `check`, and what it must own up to not having checked.

use crate::cluster::ApiError;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::{Found, sort_key};
use crate::driver::targets::scope::Scope;
use crate::model::{CheckItem, CheckOptions, Facts, Failure, Object, Skipped, Target};
use crate::systems::{SYSTEMS, System};

impl Driver<'_> {
    pub async fn check(
        &self,
        scope: &Scope,
        options: &CheckOptions,
    ) -> Result<Found<CheckItem>, Failure> {
        let check = |system: &dyn System, object: &Object, facts: &Facts| CheckItem {
            target: Target::of(object),
            check: system.check(object, options, facts),
            deploy: None,
        };
        let mut found = match &options.node {
            Some(node) => self.inspect_node(scope, node, check).await?,
            None => self.inspect_each(scope, check).await?,
        };
        found
            .items
            .sort_by_cached_key(|item| (item.check.verdict, sort_key(&item.target)));
        if scope.is_selection() {
            found.skipped.extend(self.foreign(scope).await);
            found.skipped.extend(self.not_saved(scope));
        }
        Ok(found)
    }

    /// The kinds of a set about which saved objects leave a doubt: a check of the rest is no
    /// all-clear.
    pub(super) fn not_saved(&self, scope: &Scope) -> Vec<Skipped> {
        let Some(saved) = self.cluster.saved() else {
            return Vec::new();
        };
        let is_covered = |resource| saved.covers(&self.selection(scope, resource));
        let ours = scope
            .custom_kinds()
            .filter(|kind| !kind.versions().any(is_covered))
            .map(|kind| kind.resource);
        let reason = "the --from-dump files do not tell which there are";
        ours.map(|resource| self.skip(scope, resource, reason))
            .collect()
    }

    /// Resources of other operators for the systems in scope: nobody should take them for checked.
    async fn foreign(&self, scope: &Scope) -> Vec<Skipped> {
        let whole = |system: &&&dyn System| {
            system
                .kinds()
                .iter()
                .all(|kind| scope.kinds.contains(&kind))
        };
        let mut skipped = Vec::new();
        for resource in SYSTEMS
            .iter()
            .filter(whole)
            .flat_map(|system| system.foreign_resources())
        {
            let reason = format!(
                "{} belongs to an operator that is not supported",
                resource.group
            );
            let skip = self.skip(scope, *resource, &reason);
            match self
                .cluster
                .objects(&self.selection(scope, *resource))
                .await
            {
                Ok(objects) => skipped.extend(objects.iter().map(|object| Skipped {
                    namespace: Some(object.namespace().to_owned()),
                    name: Some(object.name().to_owned()),
                    ..skip.clone()
                })),
                Err(ApiError::NotServed | ApiError::NotSaved) => {}
                Err(_) if !self.cluster.serves(*resource).await => {}
                Err(error) => skipped.push(Skipped {
                    reason: format!("{reason}, and they cannot be listed: {error}"),
                    ..skip
                }),
            }
        }
        skipped
    }
}
