//! The way back to the old meta, after a failure or for an abort.

use std::time::Duration;

use super::migration::{ASK_AGAIN, Migration, done};
use super::trial::Trial;
use super::{metas, steps};
use crate::model::{Finding, Next, Outcome, Progress, Step, StepId, time};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::note::{Note, Stage};
use crate::systems::risingwave::operator::Operator;
use crate::systems::risingwave::{codes, failure};

/// Nothing acknowledges a pause, so a reconcile that is in flight gets this long to end.
const IN_FLIGHT: Duration = Duration::from_secs(2);

/// The finding for an abort that cannot hand the cluster back to the operator.
pub fn left_paused(cluster: &Cluster) -> Finding {
    let message = "the old meta serves, and the operator stays paused for this cluster, since \
                   v0.2.5 or later would start a second meta. Finish the migration, or go back to \
                   the old operator and abort again";
    Finding::warning(codes::MIGRATION_OPEN, message).next(cluster.suggest("migrate meta"))
}

impl Migration<'_> {
    /// The next step of `--abort`.
    pub fn abort(&self, note: &Note) -> Next {
        let cluster = self.cluster;
        if let Some(next) = self.put_back(note) {
            return next;
        }
        // The operator may have been upgraded since the plan was made.
        if !self.notes.hand_back
            || matches!(
                Operator::find(self.facts),
                Operator::New { .. } | Operator::Changing
            )
        {
            return done(Outcome::Succeeded, [left_paused(cluster)]);
        }
        let new = cluster.new_metas();
        Next::Step(match new.iter().find(|set| !set.object.is_deleting()) {
            Some(set) => Step::delete(format!("delete {set}"), set.object),
            None => steps::remove_note(
                cluster,
                note,
                "remove the migration's annotation, and the pause if the migration set it",
            ),
        })
    }

    /// The next step toward the old meta, or `None` once that is ready and no other runs.
    pub fn put_back(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        if !cluster.is_paused() {
            return Some(self.turn_back(note, "before the old meta comes back"));
        }
        let new = cluster.new_metas();
        if let Some(set) = new.iter().find(|set| set.replicas() > 0) {
            return Some(Next::Step(steps::stop_new(set)));
        }
        if let Some(set) = new.iter().find(|set| !set.is_stopped()) {
            return Some(self.wait(format!("waiting for the pods of {set} to end"), None));
        }
        if let Some(restore) = steps::restore_old(cluster) {
            let paused = self.time_of(StepId::PauseAgain).unwrap_or(self.since());
            let settled = time::after(paused, IN_FLIGHT);
            if note.stage != Stage::Prepared
                && metas::lacks_stateful_set(cluster)
                && self.facts.now < settled
            {
                return Some(self.wait("waiting for the pause to take hold", Some(settled)));
            }
            return Some(Next::Step(restore));
        }
        let old = cluster
            .old_metas()
            .into_iter()
            .find(|old| !old.is_rolled_out())?;
        let failures = failure::of(old, cluster, self.facts);
        Some(if failures.is_empty() {
            self.wait(format!("waiting for {old} to be ready"), None)
        } else {
            done(Outcome::Failed, failures)
        })
    }

    /// Pauses the operator, and notes that the old meta is to come back. Until that write can land
    /// the old meta stays down, since an operator that came back would add a second.
    pub fn turn_back(&self, note: &Note, reason: &str) -> Next {
        let step = steps::pause_again(self.cluster, &note.at(Stage::PuttingBack), reason);
        let Trial::Fails(why) = Trial::of(&step, self.facts) else {
            return Next::Step(step);
        };
        let mut progress =
            self.progress("waiting for the operator's webhook, to pause the operator again");
        let message = format!(
            "the old meta cannot come back until the operator is paused, which fails: {why}"
        );
        progress
            .findings
            .push(Finding::hard_blocker(codes::OPERATOR_DOWN, message));
        Next::Wait(Progress {
            until: Some(time::after(self.facts.now, ASK_AGAIN)),
            ..progress
        })
    }

    /// The finding for a migration that ended with the old meta back in place.
    pub fn gave_up(&self, note: &Note) -> Finding {
        let cause = if note.stage != Stage::PuttingBack {
            "the pause could not be lifted, so the operator is probably down"
        } else if !metas::lacks_stateful_set(self.cluster) {
            "the new meta did not start"
        } else {
            "no meta StatefulSet appeared, so the operator is down or older than v0.2.5"
        };
        let message = format!(
            "{cause}. The old meta is back and ready, and the operator stays paused for this \
             cluster"
        );
        Finding::hard_blocker(codes::MIGRATION_FAILED, message)
            .next(self.cluster.suggest("migrate meta").args(["--abort"]))
    }
}
