//! The writes that keep the records in step with the timeline, and within their limit.

use super::choice::{last_rollback, previous_good};
use super::record::Record;
use super::store::Store;
use super::timeline::History;
use crate::model::{Action, KnownSpec, Object, Outcome, Revision, Target, Verb, standing_loss};
use crate::systems::SpecRules;

impl History {
    /// Creates a record for each revision that has none, under the number that `history` showed.
    pub fn unstored(&self, live: &Object, store: Store) -> Vec<Action> {
        let unstored = self.timeline.iter().filter(|revision| !revision.stored);
        unstored
            .map(|revision| store.create(&Target::of(live), &Record::of_revision(live, revision)))
            .collect()
    }

    /// Saves what the timeline has learnt about stored revisions, before the operator forgets it.
    pub fn outdated(&self, live: &Object) -> Vec<Action> {
        let update = |revision: &Revision| {
            let was = self.record(revision.number)?;
            let store = self.store_of(revision.number)?;
            let record = brought_up_to_date(was, revision, live);
            (record != *was).then(|| store.update(&Target::of(live), &record, Some(was)))
        };
        self.timeline.iter().filter_map(update).collect()
    }

    /// Whether the timeline has a revision, an outcome or a run that the records lack.
    pub fn has_news(&self) -> bool {
        let is_news = |revision: &Revision| {
            let Some(was) = self.record(revision.number) else {
                return true;
            };
            let has_same_run = match (&was.run, &revision.run) {
                (Some(was), Some(run)) => was.is_same_as(run) && was.continuity == run.continuity,
                (was, run) => was.is_none() && run.is_none(),
            };
            !has_same_run || was.health != revision.seen.health
        };
        self.timeline.iter().any(is_news)
    }

    /// Deletes records beyond `keep`: first those that only repeat the program before them, such as
    /// savepoints and restarts, then the oldest.
    pub fn surplus(&self, live: &Object, keep: usize, system: &dyn SpecRules) -> Vec<Action> {
        let excess = self.stored.len().saturating_sub(keep);
        if excess == 0 {
            return Vec::new();
        }
        let line: Vec<&Revision> = self
            .timeline
            .iter()
            .filter(|revision| revision.is_in_line())
            .collect();
        let needed = self.needed_numbers(&line, live, system);
        // These records keep a retry from acting twice, so they are deleted only for their age.
        let guards_a_retry = |number| {
            let write = self.record(number).and_then(|record| record.write.as_ref());
            write.is_some_and(|write| {
                write.request_id.is_some() || write.verb == Verb::Restore || write.recreates
            })
        };
        let repeats = |number| {
            line.windows(2).any(|pair| {
                pair[1].number == number
                    && !pair[1].follows_gap
                    && pair[0].seen.health == pair[1].seen.health
                    && system.program(pair[0].spec()) == system.program(pair[1].spec())
            })
        };
        let mut spare: Vec<_> = self
            .stored
            .iter()
            .filter(|stored| {
                stored.record.as_ref().is_ok_and(|record| !record.is_open())
                    && !needed.contains(&stored.number)
            })
            .collect();
        spare.sort_by_cached_key(|stored| {
            let goes_by_age = !repeats(stored.number) || guards_a_retry(stored.number);
            (goes_by_age, stored.number)
        });
        spare
            .into_iter()
            .take(excess)
            .map(|stored| Action::Delete {
                object: stored.address.clone(),
                uid: stored.uid.clone(),
            })
            .collect()
    }

    /// The numbers of the records that stay whatever the limit, because a rollback or a restore
    /// needs them.
    fn needed_numbers(
        &self,
        line: &[&Revision],
        live: &Object,
        system: &dyn SpecRules,
    ) -> Vec<u32> {
        let with_restore_point = self
            .records()
            .rfind(|record| !record.restore_points.is_empty());
        let mut needed: Vec<u32> = [
            self.stored.last().map(|newest| newest.number),
            self.current().map(|current| current.number),
            with_restore_point.map(|record| record.revision),
            last_rollback(self, live, system).map(|record| record.revision),
        ]
        .into_iter()
        .flatten()
        .collect();
        if let Some(loss) = standing_loss(&self.timeline) {
            // The revision before the loss has the job ID under which the lost state is stored.
            let mut earlier = self.timeline.iter().filter(|it| it.number < loss.number);
            let before = earlier.rfind(|it| it.seen.job_id.is_some());
            needed.extend(before.into_iter().chain([loss]).map(|it| it.number));
        }
        if let Some(target) = previous_good(&self.timeline, live.spec(), system) {
            needed.push(target.number);
            // The write that left the rollback target names the savepoint that `--with-state` goes
            // back to.
            let successor = line.iter().find(|revision| revision.number > target.number);
            needed.extend(successor.map(|revision| revision.number));
            // Without the recreations since, the rollback target would count as an earlier
            // resource's.
            let recreations = self
                .records()
                .filter(|record| record.recreates() && record.revision > target.number);
            needed.extend(recreations.map(|record| record.revision));
        }
        needed
    }
}

/// The record `was`, with what the timeline now knows of its revision.
fn brought_up_to_date(was: &Record, revision: &Revision, live: &Object) -> Record {
    let mut record = Record {
        health: revision.seen.health,
        generation: revision.seen.generation,
        job_id: revision.seen.job_id.clone(),
        run: revision.run.clone(),
        ..was.clone()
    };
    if let Some(write) = &mut record.write {
        write.applied = revision.applied;
    }
    if revision.current {
        record.uid.clone_from(&live.meta.uid);
        // Some changes, such as that of an upgrade mode, make no new revision, but a deleted
        // resource must come back with them. The spec of any write but a finished upgrade stays as
        // it was written.
        let may_follow_live = was.write.as_ref().is_none_or(|write| {
            write.verb == Verb::Upgrade && write.outcome == Some(Outcome::Succeeded)
        });
        if may_follow_live && matches!(was.spec, KnownSpec::Whole(_)) {
            record.spec = KnownSpec::Whole(live.spec().clone());
        }
    }
    record
}
