//! The writes that keep the records in step with the timeline, and few.

use super::choice::previous_good;
use super::{History, Record, Store, Write};
use crate::model::{Action, KnownSpec, Object, Outcome, Revision, Target, Verb};
use crate::systems::System;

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
            let was = self
                .records()
                .find(|record| record.revision == revision.number)?;
            let seen = &revision.seen;
            let mut record = Record {
                health: seen.health,
                generation: seen.generation,
                job_id: seen.job_id.clone(),
                ..was.clone()
            };
            if let Some(write) = &mut record.write {
                write.applied = revision.applied;
            }
            if revision.current {
                record.uid.clone_from(&live.meta.uid);
            }
            // Some changes, such as of an upgrade mode, make no new revision, but a deleted resource must come back with them.
            let is_over = |write: &Write| {
                (write.verb, write.outcome) == (Verb::Upgrade, Some(Outcome::Succeeded))
            };
            if revision.current
                && was.write.as_ref().is_none_or(is_over)
                && matches!(was.spec, KnownSpec::Whole(_))
            {
                record.spec = KnownSpec::Whole(live.spec().clone());
            }
            let store = self.store_of(revision.number).filter(|_| record != *was)?;
            Some(store.update(&Target::of(live), &record, Some(was)))
        };
        self.timeline.iter().filter_map(update).collect()
    }

    /// Deletes records beyond `keep`: first those that only repeat the program before them, such as savepoints and
    /// restarts, then the oldest.
    pub fn surplus(&self, live: &Object, keep: usize, system: &dyn System) -> Vec<Action> {
        let excess = self.stored.len().saturating_sub(keep);
        if excess == 0 {
            return Vec::new();
        }
        let line: Vec<&Revision> = self
            .timeline
            .iter()
            .filter(|revision| revision.is_in_line())
            .collect();
        let fallback =
            previous_good(&self.timeline, live.spec(), system).map(|revision| revision.number);
        let mut needed: Vec<u32> = self
            .stored
            .last()
            .map(|stored| stored.number)
            .into_iter()
            .chain(fallback)
            .collect();
        needed.extend(self.current().map(|current| current.number));
        // The write that left the rollback target names the savepoint that `--with-state` goes back to.
        needed.extend(
            line.iter()
                .map(|revision| revision.number)
                .find(|&number| fallback.is_some_and(|to| number > to)),
        );
        needed.extend(
            self.records()
                .rfind(|record| !record.restore_points.is_empty())
                .map(|record| record.revision),
        );
        needed.extend(super::last_rollback(self, live, system).map(|record| record.revision));

        // Without these, the rollback target would count as an earlier resource's.
        let links = self
            .records()
            .filter(|record| record.recreates() && fallback.is_some_and(|to| record.revision > to));
        needed.extend(links.map(|record| record.revision));

        // These keep a retry from acting twice, so they go only with age.
        let guards_a_retry = |number| {
            let write = self
                .records()
                .find(|record| record.revision == number)
                .and_then(|record| record.write.as_ref());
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
            (
                !repeats(stored.number) || guards_a_retry(stored.number),
                stored.number,
            )
        });
        let spare = spare.into_iter().take(excess);
        spare
            .map(|stored| Action::Delete {
                object: stored.address.clone(),
                uid: stored.uid.clone(),
            })
            .collect()
    }
}
