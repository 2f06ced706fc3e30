//! What `diff` compares: two revisions, or the live spec and what a manifest would make of it.

use super::proposal::Proposal;
use super::request::Changes;
use super::resource::{ResourceWithHistory, not_found};
use crate::model::{
    DiffItem, Failure, FailureReason, KnownSpec, Revision, RevisionRef, Source, codes,
};
use crate::secrets::diff::changes;

/// The revisions that the user named.
#[derive(Clone, Debug, Default)]
pub struct DiffRange {
    pub from: Option<RevisionRef>,
    pub to: Option<RevisionRef>,
}

/// By default, the current revision against the last one that differs from it.
pub fn of_revisions(
    resource: &ResourceWithHistory,
    range: &DiffRange,
) -> Result<DiffItem, Failure> {
    let ResourceWithHistory {
        target,
        system,
        live,
        history,
    } = resource;
    let to = match &range.to {
        Some(wanted) => resource.revision(wanted)?,
        None => history
            .current()
            .or(history.timeline.last())
            .ok_or_else(|| not_found(target))?,
    };
    let is_earlier =
        |other: &&Revision| other.is_in_line() && other.number < to.number && other.id != to.id;
    let from = match &range.from {
        Some(wanted) => resource.revision(wanted)?,
        None => history.timeline.iter().rfind(is_earlier).unwrap_or(to),
    };
    // An operator rewrites the specs that it keeps, so only what is canonical can be trusted in
    // those.
    let as_written = |side: &Revision| match live {
        Some(live) if side.current => Some(live.spec().clone()),
        _ if side.seen.source == Source::Operator => None,
        _ => Some(side.spec().clone()),
    };
    let are_whole = [from, to]
        .iter()
        .all(|side| matches!(side.seen.spec, KnownSpec::Whole(_)));
    let [old, new] = match (as_written(from), as_written(to)) {
        _ if !are_whole => [from, to].map(|side| system.program(side.spec())),
        (Some(old), Some(new)) => [old, new],
        _ => [from, to].map(|side| system.canonical(side.spec())),
    };
    let effect = if from.number == to.number && range.from.is_none() {
        "none: history knows no earlier revision that differs".to_owned()
    } else {
        system.effect(from.spec(), to.spec())
    };
    Ok(DiffItem {
        target: target.clone(),
        from_revision: Some(from.number),
        to_revision: Some(to.number),
        changes: changes(&old, &new),
        effect,
        findings: Vec::new(),
    })
}

/// What `upgrade` would do with `edits`, for which `proposal` was made.
pub fn of_upgrade(proposal: &Proposal, edits: &Changes) -> Result<DiffItem, Failure> {
    let mut preview = proposal.preview();
    if let Some(typo) = preview
        .findings
        .iter()
        .find(|finding| finding.code == codes::UNKNOWN_FIELD)
    {
        return Err(Failure::new(FailureReason::Input, &typo.message));
    }
    // A plan that is refused outright has no spec, but the manifest still differs.
    let is_refused_outright = proposal.plan.spec.is_none() && proposal.plan.is_blocked();
    if is_refused_outright && let Ok(wanted) = edits.apply(proposal.live.spec(), proposal.system) {
        preview.changes = changes(proposal.live.spec(), &wanted);
    }
    Ok(DiffItem {
        target: preview.target,
        from_revision: proposal.history.current_number(),
        to_revision: None,
        changes: preview.changes,
        effect: preview.effect.unwrap_or_else(|| "none".to_owned()),
        findings: preview.findings,
    })
}
