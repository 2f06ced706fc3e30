//! The way back to the old meta, after a failure or for an abort.

use std::time::Duration;

use super::note::{Note, Stage, mark, replicas_of};
use super::steps::{ASK_AGAIN, PAUSE_AGAIN, RESTORE_OLD, Run, done, missing};
use super::trial::Trial;
use crate::model::{Facts, Finding, Next, Outcome, Progress, Step, time};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::operator::Operator;
use crate::systems::risingwave::schema::{self, Direction};
use crate::systems::risingwave::stores::Store;
use crate::systems::risingwave::{codes, failure};

/// Nothing acknowledges a pause, so a reconcile that is in flight gets this long to end.
const IN_FLIGHT: Duration = Duration::from_secs(2);

/// The old meta runs as it did, and no other does.
pub fn is_put_back(cluster: &Cluster) -> bool {
    cluster.new_metas().iter().all(|new| new.is_stopped())
        && cluster
            .old_metas()
            .iter()
            .all(|old| old.replicas() >= replicas_of(old, cluster) && old.is_rolled_out())
}

/// A Deployment that every later operator ignored still has the image of its day.
pub fn outdated(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    let new = cluster.new_metas();
    cluster
        .old_metas()
        .iter()
        .filter(|_| Store::Meta.volatility(cluster.spec).is_none())
        .find_map(|old| {
            let image = old.image()?;
            let successor = new
                .iter()
                .find(|set| set.group == old.group)
                .or(new.first())?;
            let group = cluster
                .groups
                .iter()
                .find(|group| group.id == successor.group)?;
            (successor.image() != Some(image))
                .then(|| schema::going_back(group, image, Direction::Back, cluster, facts))?
        })
}

pub fn left_paused(cluster: &Cluster) -> Finding {
    let message = "the old meta serves, and the operator stays paused for this cluster, since v0.2.5 or later would \
                   start a second meta. Finish the migration, or go back to the old operator and abort again";
    Finding::warning(codes::MIGRATION_OPEN, message).next(cluster.suggest("migrate meta"))
}

impl Run<'_> {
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
        Next::Step(
            match cluster
                .new_metas()
                .into_iter()
                .find(|new| !new.object.is_deleting())
            {
                Some(new) => Step::delete(format!("delete {new}"), new.object),
                None => mark(
                    cluster,
                    None,
                    note.was_paused,
                    "remove the note, and the pause if it was ours",
                ),
            },
        )
    }

    /// `None` once the old meta is ready and no other runs.
    pub(super) fn put_back(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        if !cluster.is_paused() {
            return Some(self.pause_again(note, "before the old meta comes back"));
        }
        let new = cluster.new_metas();
        if let Some(set) = new.iter().find(|set| set.replicas() > 0) {
            return Some(Next::Step(
                set.scale(0, format!("stop the new meta: scale {set} to 0")),
            ));
        }
        if let Some(set) = new.iter().find(|set| !set.is_stopped()) {
            return Some(self.wait(format!("waiting for the pods of {set} to end"), None));
        }
        if let Some(restore) = self.restore_old() {
            let settled = time::after(self.took(PAUSE_AGAIN).unwrap_or(self.since()), IN_FLIGHT);
            if note.stage != Stage::Prepared
                && !missing(cluster).is_empty()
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

    pub(super) fn restore_old(&self) -> Option<Step> {
        let mut old = self
            .cluster
            .old_metas()
            .into_iter()
            .map(|old| (old, replicas_of(old, self.cluster)));
        let (old, replicas) = old.find(|(old, replicas)| old.replicas() < *replicas)?;
        Some(old.scale(
            replicas,
            format!("{RESTORE_OLD}: scale {old} to {replicas}"),
        ))
    }

    /// Without the pause the old meta must stay down: an operator that comes back would add a second.
    pub(super) fn pause_again(&self, note: &Note, reason: &str) -> Next {
        let step = mark(
            self.cluster,
            Some(&note.at(Stage::PuttingBack)),
            true,
            &format!("{PAUSE_AGAIN}, {reason}"),
        );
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
            .push(Finding::refusal(codes::OPERATOR_DOWN, message));
        Next::Wait(Progress {
            until: Some(time::after(self.facts.now, ASK_AGAIN)),
            ..progress
        })
    }

    pub(super) fn gave_up(&self, note: &Note) -> Finding {
        let cause = if note.stage != Stage::PuttingBack {
            "the pause could not be lifted, so the operator is probably down"
        } else if missing(self.cluster).is_empty() {
            "the new meta did not start"
        } else {
            "no meta StatefulSet appeared, so the operator is down or older than v0.2.5"
        };
        let message = format!(
            "{cause}. The old meta is back and ready, and the operator stays paused for this cluster"
        );
        Finding::refusal(codes::MIGRATION_FAILED, message)
            .next(self.cluster.suggest("migrate meta").args(["--abort"]))
    }
}
