//! Puts the versions that Helm remembers among those that the operator does.

use super::merge::same_program;
use crate::model::{Health, Sighting, Source};
use crate::systems::System;

/// One line of versions from Helm's and the others, which end in the live spec. A version that both saw is there once.
///
/// They are matched by program, since servers and operators add defaults that a chart leaves out.
pub fn weave(
    mut helm: Vec<Sighting>,
    mut others: Vec<Sighting>,
    system: &dyn System,
) -> Vec<Sighting> {
    let mut woven = Vec::new();
    // A failed upgrade may never have reached the resource.
    let live_is_helms = others.last().and_then(|live| {
        let unsure = helm
            .iter()
            .rev()
            .take_while(|release| release.health == Health::Failed)
            .count();
        let at = helm
            .iter()
            .rposition(|release| same_program(&release.spec, &live.spec, system))?;
        (at + 1 + unsure >= helm.len()).then_some(at)
    });
    let mut next = others.pop().map(|other| (other, live_is_helms));
    // From the present backwards.
    while let Some((mut other, at)) = next {
        let is_live = woven.is_empty();
        let is_later =
            |release: &mut Sighting| other.time.is_some_and(|time| release.time > Some(time));
        match at {
            Some(at) => {
                let mut since = helm.drain(at..);
                since
                    .next()
                    .into_iter()
                    .for_each(|release| add_release(&mut other, release));
                woven.extend(since.rev().filter(|_| !is_live));
            }
            None if is_live => {}
            None => woven.extend(std::iter::from_fn(|| helm.pop_if(is_later))),
        }
        woven.push(other);
        next = others.pop().map(|other| {
            let at = helm
                .iter()
                .rposition(|release| same_program(&release.spec, &other.spec, system));
            // Reaching far back must not pass over what an earlier sighting is the better match for.
            let is_claimed = |release: &Sighting| {
                others
                    .iter()
                    .any(|it| same_program(&it.spec, &release.spec, system))
            };
            let at = at.filter(|at| !helm.iter().skip(at + 1).any(is_claimed));
            (other, at)
        });
    }
    helm.extend(woven.into_iter().rev());
    helm
}

fn add_release(seen: &mut Sighting, release: Sighting) {
    // No earlier than Helm's, so that a record of this sighting is known to cover the release.
    seen.time = seen.time.max(release.time);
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
