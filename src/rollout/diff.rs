//! `diff`: between two revisions, or between the live spec and a manifest.

use super::gather::{facts_with, not_found};
use super::propose::{self, Intent};
use super::reads::revision;
use super::{Changes, Driver, Scope, Survey, Wish, WriteOptions, system_of};
use crate::history::History;
use crate::model::{
    DiffItem, Facts, Failure, FailureReason, KnownSpec, Object, Revision, RevisionRef, Source,
    Target,
};
use crate::output::diff;
use crate::systems::System;

#[derive(Clone, Debug, Default)]
pub struct DiffRange {
    pub from: Option<RevisionRef>,
    pub to: Option<RevisionRef>,
}

impl Driver<'_> {
    pub async fn diff_revisions(
        &self,
        scope: &Scope,
        range: &DiffRange,
    ) -> Result<Survey<DiffItem>, Failure> {
        let compare = |target: &Target,
                       system: &dyn System,
                       live: Option<&Object>,
                       history: &History,
                       _: &Facts| {
            let to = match &range.to {
                Some(wanted) => revision(history, wanted, target)?,
                None => history
                    .current()
                    .or(history.timeline.last())
                    .ok_or_else(|| not_found(target))?,
            };
            let earlier = |other: &&Revision| {
                other.is_in_line() && other.number < to.number && other.id != to.id
            };
            let from = match &range.from {
                Some(wanted) => revision(history, wanted, target)?,
                None => history.timeline.iter().rfind(earlier).unwrap_or(to),
            };
            let whole = [from, to]
                .iter()
                .all(|revision| matches!(revision.seen.spec, KnownSpec::Whole(_)));
            // An operator rewrites the specs that it keeps, so only what is canonical can be trusted in those.
            let as_written = |side: &Revision| match live.filter(|_| side.current) {
                Some(live) => Some(live.spec().clone()),
                None => (side.seen.source != Source::Operator).then(|| side.spec().clone()),
            };
            let [old, new] = match (as_written(from), as_written(to)) {
                _ if !whole => [from, to].map(|side| system.program(side.spec())),
                (Some(old), Some(new)) => [old, new],
                _ => [from, to].map(|side| system.canonical(side.spec())),
            };
            let effect = if from.number == to.number && range.from.is_none() {
                "none: history knows no earlier revision that differs".to_owned()
            } else {
                system.effect(from.spec(), to.spec())
            };
            let (from_revision, to_revision) = (Some(from.number), Some(to.number));
            Ok(DiffItem {
                target: target.clone(),
                from_revision,
                to_revision,
                changes: diff::changes(&old, &new),
                effect,
                findings: Vec::new(),
            })
        };
        self.with_history(scope, compare)
            .await
            .map(|(item, skipped)| Survey {
                items: vec![item],
                skipped,
            })
    }

    /// What `upgrade` would do with these changes.
    pub async fn diff_upgrade(&self, live: &Object, changes: Changes) -> Result<DiffItem, Failure> {
        let wanted = changes.apply(live.spec(), system_of(live.resource)?);
        let (target, wish, options) = (
            Target::of(live),
            Wish::Upgrade(changes),
            WriteOptions::preview(),
        );
        let intent = Intent {
            target: &target,
            wish: &wish,
            options: &options,
            interactive: false,
        };
        let proposal = self
            .decide(facts_with(live), |facts| propose::propose(&intent, facts))
            .await?;
        let mut preview = proposal.preview(self.ui);
        // A plan that is refused outright has no spec, but the manifest still differs.
        if let Some(wanted) = wanted
            .ok()
            .filter(|_| proposal.plan.spec.is_none() && proposal.plan.is_blocked())
        {
            preview.changes = diff::changes(live.spec(), &wanted);
        }
        if let Some(fault) = preview
            .findings
            .iter()
            .find(|finding| finding.code == crate::model::codes::UNKNOWN_FIELD)
        {
            return Err(Failure::new(FailureReason::Input, &fault.message));
        }
        Ok(DiffItem {
            from_revision: proposal.history.current().map(|current| current.number),
            to_revision: None,
            changes: preview.changes,
            effect: preview.effect.unwrap_or_else(|| "none".to_owned()),
            findings: preview.findings,
            target,
        })
    }
}
