//! Merges records with sightings into one numbered timeline.

use serde_json::Value;

use super::{Record, Stored, weave};
use crate::model::{
    Health, KnownSpec, Object, Revision, RevisionRef, Sighting, Source, Verb, json,
};
use crate::systems::System;

pub fn revision_id(spec: &Value, system: &dyn System) -> String {
    let hash = json::hash(&system.canonical(spec), 64);
    hash.trim_start_matches(|c: char| c.is_ascii_digit())
        .chars()
        .take(RevisionRef::ID_LENGTH)
        .collect()
}

pub fn timeline(
    stored: &[Stored],
    sightings: Vec<Sighting>,
    mut released: Vec<Sighting>,
    live: Option<&Object>,
    system: &dyn System,
) -> Vec<Revision> {
    let records: Vec<&Record> = stored
        .iter()
        .filter_map(|stored| stored.record.as_ref().ok())
        .collect();
    let mut timeline = recorded(&records, live, system);
    if let Some(live) = live {
        let highest = stored.last().map_or(0, |stored| stored.number);
        // The records already have, or can no longer make room for, what Helm deployed before the last of them.
        let recorded_until = records.iter().filter_map(|record| record.time).max();
        released.retain(|release| release.time > recorded_until);
        let sightings = weave::weave(released, ending_in_live(sightings, live, system), system);
        let unrecorded = align(&mut timeline, &records, sightings, system);
        append(&mut timeline, unrecorded, highest, live, system);
    }
    mark_rolled_back(&mut timeline, system);
    timeline
}

fn recorded(records: &[&Record], live: Option<&Object>, system: &dyn System) -> Vec<Revision> {
    // A resource that we recreated ourselves carries on the life of the one before.
    let mut life: Vec<&str> = match live {
        Some(live) => vec![&live.meta.uid],
        None => Vec::from_iter(records.last().map(|record| record.uid.as_str())),
    };
    let mut timeline = Vec::new();
    for (age, record) in records.iter().rev().enumerate() {
        let mut revision = record.to_revision(system);
        let landed = age == 0
            && record.is_open()
            && live.map_or(record.recreates(), |live| {
                record.has_landed_on(live, system)
            });
        revision.applied |= landed;
        revision.earlier_life = !landed && !life.contains(&record.uid.as_str());
        if let Some(write) = record
            .write
            .as_ref()
            .filter(|write| write.recreates && revision.is_in_line())
        {
            life.push(&write.base_uid);
        }
        timeline.push(revision);
    }
    timeline.reverse();
    timeline
}

/// Two whole specs are one revision if they say the same; otherwise only the program can be compared.
fn same_revision(a: &KnownSpec, b: &KnownSpec, system: &dyn System) -> bool {
    match (a, b) {
        (KnownSpec::Whole(a), KnownSpec::Whole(b)) => system.canonical(a) == system.canonical(b),
        _ => same_program(a, b, system),
    }
}

pub(super) fn same_program(a: &KnownSpec, b: &KnownSpec, system: &dyn System) -> bool {
    system.program(a.value()) == system.program(b.value())
}

/// Makes the last sighting the live spec, as the user wrote it.
fn ending_in_live(
    mut sightings: Vec<Sighting>,
    live: &Object,
    system: &dyn System,
) -> Vec<Sighting> {
    let spec = KnownSpec::Whole(live.spec().clone());
    let mut last = sightings
        .pop_if(|last| same_revision(&last.spec, &spec, system))
        .unwrap_or_else(|| Sighting::new(Source::Live, spec.clone(), Health::Unknown));
    let writer = live.spec_writers().pop();
    last.time = last.time.or(writer.as_ref().and_then(|writer| writer.time));
    last.user = last.user.or(writer.map(|writer| writer.manager.to_owned()));
    last.cause = live
        .annotation("kubernetes.io/change-cause")
        .map(str::to_owned)
        .or(last.cause);
    sightings.push(Sighting {
        spec,
        generation: Some(live.meta.generation),
        ..last
    });
    sightings
}

/// Tells the records what the sightings know about them, and returns the sightings that came after the records.
fn align(
    timeline: &mut [Revision],
    records: &[&Record],
    mut sightings: Vec<Sighting>,
    system: &dyn System,
) -> Vec<Sighting> {
    let mut line: Vec<&mut Revision> = timeline
        .iter_mut()
        .filter(|revision| revision.is_in_line())
        .collect();
    // The newest record that is also sighted. Behind a good record, the same spec would be a return to it.
    let oldest_anchor = line
        .iter()
        .rposition(|revision| revision.seen.health == Health::Good)
        .unwrap_or(0);
    // From the first of Helm's on, the sightings are newer than every record. Only the live one has a generation.
    let older = sightings
        .split(|sighting| sighting.source == Source::Helm && sighting.generation.is_none())
        .next()
        .unwrap_or_default();
    let anchor = line
        .iter()
        .enumerate()
        .skip(oldest_anchor)
        .rev()
        .find_map(|(index, revision)| {
            let spec = &revision.seen.spec;
            let exact = older
                .iter()
                .rposition(|sighting| same_revision(&sighting.spec, spec, system));
            let rescaled = || {
                older
                    .iter()
                    .rposition(|sighting| same_program(&sighting.spec, spec, system))
            };
            exact
                .map(|at| at + 1)
                .or_else(rescaled)
                .map(|first_new| (index, first_new))
        });
    let live = sightings.last().cloned();
    let (anchored, first_new) = anchor.map_or((0, 0), |(index, first_new)| (index + 1, first_new));
    let mut unrecorded = sightings.split_off(first_new);
    if let (None, Some(since)) = (anchor, line.last().and_then(|revision| revision.seen.time)) {
        unrecorded.retain(|sighting| sighting.time.is_none_or(|time| time >= since));
    }

    let mut unmatched = anchored;
    for sighting in sightings.iter().rev() {
        let matching = line[..unmatched]
            .iter()
            .rposition(|revision| same_revision(&revision.seen.spec, &sighting.spec, system));
        if let Some(index) = matching {
            let record = records
                .iter()
                .find(|record| record.revision == line[index].number);
            update(
                &mut line[index].seen,
                sighting,
                record.is_some_and(|record| record.relapsed),
            );
            unmatched = index;
        }
    }

    let last = unrecorded
        .last()
        .or(line.last().map(|revision| &revision.seen));
    let live =
        live.filter(|live| last.is_none_or(|last| !same_revision(&last.spec, &live.spec, system)));
    unrecorded.extend(live);
    unrecorded
}

fn update(known: &mut Sighting, sighting: &Sighting, relapsed: bool) {
    known.health = match (known.health, sighting.health) {
        (Health::Unknown, news) | (_, news @ Health::RolledBack) => news,
        // An image that could not be pulled at first, say.
        (Health::Failed, Health::Good) if !relapsed => Health::Good,
        (health, _) => health,
    };
    known.last_good = sighting.last_good;
    known.generation = known.generation.max(sighting.generation);
    known.job_id = known.job_id.take().or_else(|| sighting.job_id.clone());
}

fn append(
    timeline: &mut Vec<Revision>,
    sightings: Vec<Sighting>,
    highest: u32,
    live: &Object,
    system: &dyn System,
) {
    let last_generation = match timeline.iter().rfind(|revision| revision.is_in_line()) {
        Some(last) => last.seen.generation,
        None => Some(0),
    };
    let changes =
        last_generation.map_or(i64::MAX, |last| live.meta.generation.saturating_sub(last));
    let unseen_changes = !system.sees_every_change() && changes > sightings.len() as i64;
    for (seen, step) in sightings.into_iter().zip(1..) {
        let vouched_for = timeline.iter().any(|revision| revision.seen.last_good);
        timeline.push(Revision {
            number: highest.saturating_add(step),
            id: revision_id(seen.spec.value(), system),
            version: system.version(seen.spec.value()),
            stored: false,
            current: false,
            applied: true,
            earlier_life: false,
            verb: None,
            outcome: None,
            proof: None,
            accepted: Vec::new(),
            follows_gap: unseen_changes && !vouched_for,
            started_from: None,
            seen,
        });
    }
    if let Some(current) = timeline.iter_mut().rfind(|revision| revision.is_in_line()) {
        current.current = true;
        current.seen.generation = Some(live.meta.generation);
    }
}

/// A rollback condemns the program that it left, wherever that ran before.
fn mark_rolled_back(timeline: &mut [Revision], system: &dyn System) {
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
