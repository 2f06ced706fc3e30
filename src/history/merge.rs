//! Merges our records with the revisions that other sources show, into one numbered timeline.

use super::compare::{revision_id, same_program, same_revision};
use super::record::Record;
use super::store::Stored;
use super::weave::weave;
use crate::model::{Health, KnownSpec, Object, ObservedRevision, Revision, Source, Verb};
use crate::systems::SpecRules;

/// The revisions of a resource, oldest first. `observed` is what its operator and workloads
/// remember, and `released` what Helm does. `live` is `None` for a resource that does not exist.
pub fn timeline(
    stored: &[Stored],
    observed: Vec<ObservedRevision>,
    mut released: Vec<ObservedRevision>,
    live: Option<&Object>,
    system: &dyn SpecRules,
) -> Vec<Revision> {
    let records: Vec<&Record> = stored
        .iter()
        .filter_map(|stored| stored.record.as_ref().ok())
        .collect();
    let mut timeline = recorded(&records, live, system);
    if let Some(live) = live {
        let highest = stored.last().map_or(0, |stored| stored.number);
        // What Helm deployed before the last record either has a record, or can no longer be given
        // a number in its place.
        let recorded_until = records.iter().filter_map(|record| record.time).max();
        released.retain(|release| release.time > recorded_until);
        let observed = weave(released, ending_in_live(observed, live, system), system);
        let unrecorded = align(&mut timeline, &records, observed, system);
        append(&mut timeline, unrecorded, highest, live, system);
    }
    mark_rolled_back(&mut timeline, system);
    timeline
}

/// The revisions that have records.
fn recorded(records: &[&Record], live: Option<&Object>, system: &dyn SpecRules) -> Vec<Revision> {
    // The UIDs that count as this resource's. One that we recreated ourselves is the same resource
    // under a new UID.
    let mut uids: Vec<&str> = match live {
        Some(live) => vec![&live.meta.uid],
        None => Vec::from_iter(records.last().map(|record| record.uid.as_str())),
    };
    let mut timeline = Vec::new();
    for (age, record) in records.iter().rev().enumerate() {
        let mut revision = record.to_revision(system);
        // The newest write may have landed although its command was killed before it could note
        // that.
        let landed = age == 0
            && record.is_open()
            && live.map_or(record.recreates(), |live| {
                record.has_landed_on(live, system)
            });
        revision.applied |= landed;
        revision.earlier_life = !landed && !uids.contains(&record.uid.as_str());
        if let Some(write) = &record.write
            && write.recreates
            && revision.is_in_line()
        {
            uids.push(&write.base_uid);
        }
        timeline.push(revision);
    }
    timeline.reverse();
    timeline
}

/// Makes the list end in the live spec, as the user wrote it.
fn ending_in_live(
    mut observed: Vec<ObservedRevision>,
    live: &Object,
    system: &dyn SpecRules,
) -> Vec<ObservedRevision> {
    let spec = KnownSpec::Whole(live.spec().clone());
    let mut last = observed
        .pop_if(|last| same_revision(&last.spec, &spec, system))
        .unwrap_or_else(|| ObservedRevision::new(Source::Live, spec.clone(), Health::Unknown));
    let writer = live.spec_writers().pop();
    last.time = last.time.or(writer.as_ref().and_then(|writer| writer.time));
    last.user = last.user.or(writer.map(|writer| writer.manager.to_owned()));
    last.cause = live
        .annotation("kubernetes.io/change-cause")
        .map(str::to_owned)
        .or(last.cause);
    observed.push(ObservedRevision {
        spec,
        generation: Some(live.meta.generation),
        ..last
    });
    observed
}

/// Updates the recorded revisions with what has been observed about them, and returns the observed
/// revisions that came after the records.
fn align(
    timeline: &mut [Revision],
    records: &[&Record],
    mut observed: Vec<ObservedRevision>,
    system: &dyn SpecRules,
) -> Vec<ObservedRevision> {
    let mut line: Vec<&mut Revision> = timeline
        .iter_mut()
        .filter(|revision| revision.is_in_line())
        .collect();
    let live = observed.last().cloned();
    let mut unrecorded = match overlap(&line, &observed, system) {
        Some((anchor, first_new)) => {
            let unrecorded = observed.split_off(first_new);
            update_matching(&mut line[..=anchor], records, &observed, system);
            unrecorded
        }
        None => {
            // With no revision in common, only the times tell what came after the records.
            let last_recorded = line.last().and_then(|revision| revision.seen.time);
            observed.retain(|seen| seen.time.is_none() || seen.time >= last_recorded);
            observed
        }
    };
    // Whatever was matched or dropped, the timeline must end in the live spec.
    let last = unrecorded
        .last()
        .or(line.last().map(|revision| &revision.seen));
    if let Some(live) = live
        && last.is_none_or(|last| !same_revision(&last.spec, &live.spec, system))
    {
        unrecorded.push(live);
    }
    unrecorded
}

/// Where the records and the observed revisions meet: the index of the newest record that was also
/// observed, and the index of the first observed revision that is newer than it.
fn overlap(
    line: &[&mut Revision],
    observed: &[ObservedRevision],
    system: &dyn SpecRules,
) -> Option<(usize, usize)> {
    // Do not match records older than the last good one: that spec, seen again, is a new revision.
    let oldest = line
        .iter()
        .rposition(|revision| revision.seen.health == Health::Good)
        .unwrap_or(0);
    // Helm's revisions here are newer than every record, and so is all that follows one. The live
    // spec may have Helm as its source too, but it alone has a generation.
    let candidates = observed
        .split(|seen| seen.source == Source::Helm && seen.generation.is_none())
        .next()?;
    for (anchor, revision) in line.iter().enumerate().skip(oldest).rev() {
        let spec = &revision.seen.spec;
        if let Some(at) = candidates
            .iter()
            .rposition(|seen| same_revision(&seen.spec, spec, system))
        {
            return Some((anchor, at + 1));
        }
        // The same program at another scale places the record too. It is itself a new revision,
        // unless it is the one from before the record, which the operator still holds.
        if let Some(at) = candidates
            .iter()
            .rposition(|seen| same_program(&seen.spec, spec, system))
        {
            let mut earlier = line[oldest..anchor].iter();
            let is_known =
                earlier.any(|known| same_revision(&known.seen.spec, &candidates[at].spec, system));
            return Some((anchor, at + usize::from(is_known)));
        }
    }
    None
}

/// Pairs observed revisions with recorded ones from the newest backwards, keeping their order, and
/// updates each recorded one that has a partner.
fn update_matching(
    line: &mut [&mut Revision],
    records: &[&Record],
    observed: &[ObservedRevision],
    system: &dyn SpecRules,
) {
    let mut unmatched = line.len();
    for seen in observed.iter().rev() {
        let matching = line[..unmatched]
            .iter()
            .rposition(|revision| same_revision(&revision.seen.spec, &seen.spec, system));
        if let Some(index) = matching {
            let relapsed = records
                .iter()
                .any(|record| record.revision == line[index].number && record.relapsed);
            update(&mut line[index].seen, seen, relapsed);
            unmatched = index;
        }
    }
}

fn update(known: &mut ObservedRevision, observed: &ObservedRevision, relapsed: bool) {
    known.health = match (known.health, observed.health) {
        (Health::Unknown, news) | (_, news @ Health::RolledBack) => news,
        // A failure can pass, as when an image could not be pulled at first. A relapse does not,
        // since the operator called that spec stable all along.
        (Health::Failed, Health::Good) if !relapsed => Health::Good,
        (health, _) => health,
    };
    known.last_good = observed.last_good;
    known.generation = known.generation.max(observed.generation);
    known.job_id = known.job_id.take().or_else(|| observed.job_id.clone());
}

/// Numbers the unrecorded revisions on from `highest`, adds them, and marks the current revision.
fn append(
    timeline: &mut Vec<Revision>,
    observed: Vec<ObservedRevision>,
    highest: u32,
    live: &Object,
    system: &dyn SpecRules,
) {
    let last_generation = match timeline.iter().rfind(|revision| revision.is_in_line()) {
        Some(last) => last.seen.generation,
        None => Some(0),
    };
    let changes =
        last_generation.map_or(i64::MAX, |last| live.meta.generation.saturating_sub(last));
    let unseen_changes = !system.sees_every_change() && changes > observed.len() as i64;
    for (seen, step) in observed.into_iter().zip(1..) {
        // The operator vouches that no good version came after the one that it calls its last good.
        let vouched_for = timeline.iter().any(|revision| revision.seen.last_good);
        let spec = seen.spec.value();
        let (id, version) = (revision_id(spec, system), system.version(spec));
        timeline.push(Revision {
            follows_gap: unseen_changes && !vouched_for,
            ..Revision::observed(highest.saturating_add(step), id, version, seen)
        });
    }
    if let Some(current) = timeline.iter_mut().rfind(|revision| revision.is_in_line()) {
        current.current = true;
        current.seen.generation = Some(live.meta.generation);
    }
}

/// Marks the program that a rollback left as rolled back, in every earlier revision that ran it.
fn mark_rolled_back(timeline: &mut [Revision], system: &dyn SpecRules) {
    if !timeline
        .iter()
        .any(|revision| revision.verb == Some(Verb::Rollback))
    {
        return;
    }
    let mut line: Vec<_> = timeline
        .iter_mut()
        .filter(|r| r.is_in_line())
        .map(|r| (system.program(r.spec()), r))
        .collect();
    for index in 1..line.len() {
        let left = line[index - 1].0.clone();
        if line[index].1.verb == Some(Verb::Rollback) && line[index].0 != left {
            for (_, revision) in line[..index]
                .iter_mut()
                .filter(|(program, _)| *program == left)
            {
                revision.seen.health = Health::RolledBack;
            }
        }
    }
}

#[cfg(test)]
mod tests;
