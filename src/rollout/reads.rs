//! `status`, `check`, `history` and `restore-points`.

use super::gather::{facts_with, not_found};
use super::survey::sort_key;
use super::{Driver, Scope, Survey, system_of};
use crate::cluster::ApiError;
use crate::history::History;
use crate::model::{
    CheckItem, CheckOptions, Facts, Failure, FailureReason, Finding, Object, RestorePointItem,
    Revision, RevisionItem, RevisionRef, Skipped, StatusItem, Suggestion, Target,
};

use crate::systems::{Past, SYSTEMS, System};

pub(super) fn status_item(system: &dyn System, object: &Object, facts: &Facts) -> StatusItem {
    StatusItem {
        target: Target::of(object),
        status: system.status(object, facts),
    }
}

pub(super) fn worst_first(items: &mut [StatusItem]) {
    items.sort_by_cached_key(|item| (item.status.phase, sort_key(&item.target)));
}

pub(super) fn revision<'h>(
    history: &'h History,
    wanted: &RevisionRef,
    target: &Target,
) -> Result<&'h Revision, Failure> {
    history.find(wanted).ok_or_else(|| {
        Failure::new(
            FailureReason::NotFound,
            format!("{target} has no revision {wanted}"),
        )
        .next(Suggestion::plugin("history", target))
    })
}

impl Driver<'_> {
    /// One target in detail, or each of a set.
    async fn read_scope<T: crate::output::Item>(
        &self,
        scope: &Scope,
        decide: impl Fn(&dyn System, &Object, &Facts) -> T,
    ) -> Result<Survey<T>, Failure> {
        if scope.name.is_none() {
            return self.survey(scope, decide).await;
        }
        let object = self.find(scope).await?;
        let system = system_of(object.resource)?;
        let item = self
            .decide(facts_with(&object), |facts| decide(system, &object, facts))
            .await;
        Ok(Survey {
            items: vec![item],
            skipped: Vec::new(),
        })
    }

    pub async fn status(&self, scope: &Scope) -> Result<Survey<StatusItem>, Failure> {
        let mut survey = self.read_scope(scope, status_item).await?;
        worst_first(&mut survey.items);
        Ok(survey)
    }

    pub async fn check(
        &self,
        scope: &Scope,
        options: &CheckOptions,
    ) -> Result<Survey<CheckItem>, Failure> {
        let check = |system: &dyn System, object: &Object, facts: &Facts| CheckItem {
            target: Target::of(object),
            check: system.check(object, options, facts),
        };
        let mut survey = self.read_scope(scope, check).await?;
        survey
            .items
            .sort_by_cached_key(|item| (item.check.verdict, sort_key(&item.target)));
        if scope.name.is_none() {
            survey.skipped.extend(self.foreign(scope).await);
            survey.skipped.extend(self.not_saved(scope));
        }
        Ok(survey)
    }

    /// The kinds of a set about which saved objects leave a doubt: a check of the rest is no all-clear.
    fn not_saved(&self, scope: &Scope) -> Vec<Skipped> {
        let Some(saved) = self.cluster.saved() else {
            return Vec::new();
        };
        let is_covered = |resource| saved.covers(&self.selection(scope, resource));
        let ours = scope
            .kinds
            .iter()
            .filter(|kind| !kind.versions().any(is_covered))
            .map(|kind| kind.resource);
        let reason = "the saved objects do not tell which there are";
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

    /// Decides on one resource's history, whether or not the resource still exists.
    pub(super) async fn with_history<T>(
        &self,
        scope: &Scope,
        decide: impl Fn(&Target, &dyn System, Option<&Object>, &History, &Facts) -> Result<T, Failure>,
    ) -> Result<(T, Vec<Skipped>), Failure> {
        let (target, live) = self.find_even_deleted(scope).await?;
        let system = system_of(target.resource)?;
        let decide = |facts: &Facts| {
            let history = History::load(&target, live.as_ref(), system, facts);
            // A cause or an operator's error may quote a password that the spec has since lost.
            if let Some(live) = live.as_ref().filter(|_| !facts.is_incomplete()) {
                history
                    .timeline
                    .iter()
                    .for_each(|revision| self.ui.learn(live, revision.spec()));
            }
            let mut skipped = history.skipped(&target);
            skipped.extend(live.is_none().then(|| Skipped {
                kind: target.resource.kind.to_owned(),
                namespace: Some(target.namespace.clone()),
                name: Some(target.name.clone()),
                reason: "it does not exist any more; this is what its records say".to_owned(),
            }));
            Ok((
                decide(&target, system, live.as_ref(), &history, facts)?,
                skipped,
            ))
        };
        self.decide(Facts::default(), decide).await
    }

    pub async fn history(
        &self,
        scope: &Scope,
        only: Option<&RevisionRef>,
    ) -> Result<Survey<RevisionItem>, Failure> {
        let list =
            |target: &Target, _: &dyn System, _: Option<&Object>, history: &History, _: &Facts| {
                match only {
                    None => Ok(history
                        .timeline
                        .iter()
                        .map(|revision| RevisionItem::new(target, revision))
                        .collect()),
                    Some(wanted) => revision(history, wanted, target).map(|revision| {
                        let spec = Some(self.ui.concealed(revision.spec()));
                        vec![RevisionItem {
                            spec,
                            ..RevisionItem::new(target, revision)
                        }]
                    }),
                }
            };
        self.with_history(scope, list)
            .await
            .map(|(items, skipped)| Survey { items, skipped })
    }

    pub async fn restore_points(
        &self,
        scope: &Scope,
        deep: bool,
    ) -> Result<(Survey<RestorePointItem>, Vec<Finding>), Failure> {
        let list = |target: &Target,
                    system: &dyn System,
                    live: Option<&Object>,
                    history: &History,
                    facts: &Facts| {
            let last = live
                .cloned()
                .or_else(|| history.last_copy(target))
                .ok_or_else(|| not_found(target))?;
            let past = Past {
                live: &last,
                exists: live.is_some(),
                timeline: &history.timeline,
            };
            let (points, findings) =
                system.restore_points(&past, deep, facts).ok_or_else(|| {
                    Failure::new(
                        FailureReason::Other,
                        format!(
                            "a {} has no restore points: its state is not in snapshots",
                            target.resource.kind
                        ),
                    )
                })?;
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
            .map(|((items, findings), skipped)| (Survey { items, skipped }, findings))
    }
}
