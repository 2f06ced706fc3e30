//! Puts the versions that Helm remembers among those that the operator does.

use super::compare::same_program;
use crate::model::{Health, ObservedRevision, Source};
use crate::systems::SpecRules;

/// Merges Helm's versions with the others, which end in the live spec. Both lists and the result
/// are oldest first, and a version that is in both comes out once.
///
/// They are matched by program, since servers and operators add defaults that a chart leaves out.
pub fn weave(
    mut helm: Vec<ObservedRevision>,
    mut others: Vec<ObservedRevision>,
    system: &dyn SpecRules,
) -> Vec<ObservedRevision> {
    let mut newest_first = Vec::new();
    while let Some(mut other) = others.pop() {
        let is_live = newest_first.is_empty();
        if let Some(at) = matching_release(&helm, &other, &others, is_live, system) {
            let later = helm.split_off(at + 1);
            add_release(&mut other, helm.remove(at));
            // Any releases after the live one failed, and did not reach the resource.
            if !is_live {
                newest_first.extend(later.into_iter().rev());
            }
        } else if !is_live && other.time.is_some() {
            while let Some(later) = helm.pop_if(|release| release.time > other.time) {
                newest_first.push(later);
            }
        }
        newest_first.push(other);
    }
    helm.extend(newest_first.into_iter().rev());
    helm
}

/// The index of the release that deployed `version`. `earlier` are the versions before it, which
/// have yet to be matched.
fn matching_release(
    helm: &[ObservedRevision],
    version: &ObservedRevision,
    earlier: &[ObservedRevision],
    is_live: bool,
    system: &dyn SpecRules,
) -> Option<usize> {
    let at = helm
        .iter()
        .rposition(|release| same_program(&release.spec, &version.spec, system))?;
    let mut later = helm.iter().skip(at + 1);
    let fits = if is_live {
        // The live spec is Helm's latest, apart from failed upgrades, which may never have reached
        // the resource.
        later.all(|release| release.health == Health::Failed)
    } else {
        // Reaching far back must not pass over a release that an earlier version matches.
        !later.any(|release| {
            earlier
                .iter()
                .any(|other| same_program(&other.spec, &release.spec, system))
        })
    };
    fits.then_some(at)
}

/// Adds what Helm knows about a version to what another source knows.
fn add_release(seen: &mut ObservedRevision, release: ObservedRevision) {
    // The time is made no earlier than Helm's, so that a record of this version is known to cover
    // the release.
    seen.time = seen.time.max(release.time);
    seen.helm_revision = release.helm_revision;
    seen.user = seen.user.take().or(release.user);
    seen.cause = Some(
        release
            .cause
            .into_iter()
            .chain(seen.cause.take())
            .collect::<Vec<_>>()
            .join("; "),
    );
    if seen.source == Source::Live {
        seen.source = Source::Helm;
    }
}
