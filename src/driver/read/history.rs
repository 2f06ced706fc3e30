//! `history` and `restore-points`, which also answer for a resource that has been deleted.

use crate::driver::facts::fetch::facts_with;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::Found;
use crate::driver::targets::scope::Scope;
use crate::model::{
    Facts, Failure, FailureReason, Finding, RestorePointItem, RevisionItem, RevisionRef, Skipped,
};
use crate::planning::resource::ResourceWithHistory;

impl Driver<'_> {
    /// Decides on one resource's history. Also returns what that history may lack.
    pub(super) async fn with_history<T>(
        &self,
        scope: &Scope,
        decide: impl Fn(&ResourceWithHistory, &Facts) -> Result<T, Failure>,
    ) -> Result<(T, Vec<Skipped>), Failure> {
        let (target, live) = self.find_even_deleted(scope).await?;
        let decide = |facts: &Facts| {
            let resource = ResourceWithHistory::load(&target, facts)?;
            // A cause or an operator's error may quote a password that the spec has since lost.
            if let Some(live) = &resource.live {
                resource
                    .history
                    .timeline
                    .iter()
                    .for_each(|revision| self.ui.learn(live, revision.spec()));
            }
            Ok((decide(&resource, facts)?, resource.skipped()))
        };
        self.decide(facts_with(&target, live.as_ref()), decide)
            .await
    }

    /// Every revision, or `only` one with its spec.
    pub async fn history(
        &self,
        scope: &Scope,
        only: Option<&RevisionRef>,
    ) -> Result<Found<RevisionItem>, Failure> {
        let list = |resource: &ResourceWithHistory, _: &Facts| {
            let item = |revision| resource.item(revision);
            let Some(wanted) = only else {
                return Ok(resource.history.timeline.iter().map(item).collect());
            };
            let revision = resource.revision(wanted)?;
            Ok(vec![RevisionItem {
                spec: Some(self.ui.concealed(revision.spec())),
                ..item(revision)
            }])
        };
        self.with_history(scope, list)
            .await
            .map(|(items, skipped)| Found { items, skipped })
    }

    pub async fn restore_points(
        &self,
        scope: &Scope,
        deep: bool,
    ) -> Result<(Found<RestorePointItem>, Vec<Finding>), Failure> {
        let list = |resource: &ResourceWithHistory, facts: &Facts| {
            let (target, last) = (&resource.target, resource.last_known()?);
            let Some((points, findings)) =
                resource
                    .system
                    .restore_points(&resource.past(&last), deep, facts)
            else {
                let message = format!(
                    "a {} has no restore points: its state is not in snapshots",
                    target.resource.kind
                );
                return Err(Failure::new(FailureReason::Other, message));
            };
            Ok((
                points
                    .into_iter()
                    .map(|point| RestorePointItem {
                        target: target.clone(),
                        point,
                    })
                    .collect(),
                findings,
            ))
        };
        self.with_history(scope, list)
            .await
            .map(|((items, findings), skipped)| (Found { items, skipped }, findings))
    }
}
