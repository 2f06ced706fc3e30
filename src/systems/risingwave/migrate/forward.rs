//! The next step toward the new meta, decided from the cluster alone.

use std::time::Duration;

use super::migration::{ASK_AGAIN, CREATION_TIMEOUT, Migration, done};
use super::trial::Trial;
use super::{blockers, metas, steps};
use crate::model::{Finding, Next, Outcome, Progress, Step, StepId, time};
use crate::systems::risingwave::note::{Note, Stage};
use crate::systems::risingwave::operator::{Operator, STATEFUL_META};
use crate::systems::risingwave::{codes, failure};

/// How long the new meta gets to become ready. It is a Deployment's default; a StatefulSet has no
/// deadline.
const START_TIMEOUT: Duration = Duration::from_secs(600);

impl Migration<'_> {
    /// The next step of the migration. Once an attempt has failed, that is the way back.
    pub fn forward(&self, note: &Note) -> Next {
        let cluster = self.cluster;
        let old = cluster.old_metas();
        if let Some(recreated) = old.iter().find(|old| !note.covers(old)) {
            let message = format!(
                "{recreated} was made anew, so an operator from before v0.2.5 is still running"
            );
            return done(
                Outcome::Failed,
                [Finding::hard_blocker(codes::MIGRATION_FAILED, message)],
            );
        }
        if note.stage == Stage::PuttingBack || self.time_of(StepId::RestoreOldMeta).is_some() {
            return self
                .put_back(note)
                .unwrap_or_else(|| done(Outcome::Failed, [self.gave_up(note)]));
        }
        let lacks_set = metas::lacks_stateful_set(cluster);
        if lacks_set && !cluster.is_paused() && old.iter().any(|old| !old.is_stopped()) {
            let reason = "since the old meta still runs";
            return Next::Step(steps::pause_again(
                cluster,
                &note.at(Stage::Prepared),
                reason,
            ));
        }
        if let Some(old) = old.iter().find(|old| old.replicas() > 0) {
            return Next::Step(steps::stop_old(old));
        }
        if let Some(old) = old.iter().find(|old| !old.is_stopped()) {
            return self.wait(format!("waiting for the pods of {old} to end"), None);
        }
        if cluster.is_paused() && (lacks_set || !note.was_paused) {
            return Next::Step(self.lift_pause_or_restore(note));
        }
        if lacks_set {
            return self.wait_for_stateful_set(note);
        }
        self.start_new(note).unwrap_or_else(|| self.finish(note))
    }

    /// Stops a resumed migration before its outage, if no new meta could be started. A run that
    /// carries on from a record has made no plan, and the operator may have changed since there was
    /// one.
    pub fn recheck_operator(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        let is_resumed = self
            .operation
            .is_some_and(|operation| operation.taken.is_empty());
        if !is_resumed || note.stage == Stage::PuttingBack || metas::has_begun(cluster) {
            return None;
        }
        let why = match Operator::find(self.facts) {
            Operator::Old(_) | Operator::Changing => {
                format!("an operator from before v{STATEFUL_META} is running")
            }
            _ => match Trial::of(&steps::lift_pause(cluster, note), self.facts) {
                Trial::Passes => return None,
                Trial::Fails(why) => why,
                Trial::Unanswered(why) => {
                    return Some(Next::Wait(Progress {
                        until: Some(time::after(self.facts.now, ASK_AGAIN)),
                        critical: false,
                        ..self.progress(format!("cannot try lifting the pause: {why}"))
                    }));
                }
            },
        };
        let message =
            format!("the old meta was left running, since no new one could be started: {why}");
        let finding = Finding::hard_blocker(codes::MIGRATION_FAILED, message)
            .next(cluster.suggest("migrate meta"));
        Some(done(Outcome::Failed, [finding]))
    }

    /// Where the pause cannot be lifted and there is no StatefulSet, the old meta comes back. That
    /// needs no write to the resource, and so no webhook.
    fn lift_pause_or_restore(&self, note: &Note) -> Step {
        let lift = steps::lift_pause(self.cluster, note);
        if self.cluster.new_metas().is_empty()
            && let Some(restore) = steps::restore_old(self.cluster)
            && matches!(Trial::of(&lift, self.facts), Trial::Fails(_))
        {
            return restore;
        }
        lift
    }

    fn wait_for_stateful_set(&self, note: &Note) -> Next {
        let summary = "waiting for the operator to create the meta StatefulSet";
        let lifted = self.time_of(StepId::LiftPause).unwrap_or(self.since());
        let deadline = time::after(lifted, CREATION_TIMEOUT);
        if self.facts.now < deadline {
            self.wait(summary, Some(deadline))
        } else if self.cluster.old_metas().is_empty() {
            // There is no old meta to go back to.
            self.wait(summary, None)
        } else {
            self.turn_back(note, "as no StatefulSet appeared")
        }
    }

    /// `None` once the new meta is ready.
    fn start_new(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        let new = cluster.new_metas();
        // The operator takes a StatefulSet that an earlier attempt left at 0 for up to date.
        for set in &new {
            let wanted = metas::replicas_in_spec(set, cluster);
            if set.replicas() == 0 && wanted > 0 {
                return Some(Next::Step(steps::start_new(set, wanted)));
            }
        }
        for pod in new.iter().flat_map(|set| set.staying_pods()) {
            if self.notes.rivals.contains(&pod.object.meta.uid) && pod.failure().is_some() {
                let description = format!("delete pod/{}, to end its back-off", pod.object.name());
                return Some(Next::Step(Step::delete(description, pod.object)));
            }
        }
        let starting = new.iter().find(|set| !set.is_rolled_out())?;
        let last_step = self.operation.and_then(|operation| operation.taken.last());
        let deadline = time::after(
            last_step.map_or(self.since(), |step| step.at),
            START_TIMEOUT,
        );
        let mut failures: Vec<_> = new
            .iter()
            .flat_map(|set| failure::of(set, cluster, self.facts))
            .collect();
        if self.facts.now >= deadline {
            let message = format!(
                "{starting} was not ready within {}",
                time::brief(START_TIMEOUT)
            );
            failures.push(Finding::acceptable_blocker(
                codes::PROGRESS_DEADLINE,
                message,
            ));
        }
        Some(match failures.first() {
            None => self.wait(
                format!("waiting for {starting} to be ready"),
                Some(deadline),
            ),
            Some(first) => {
                self.after_failed_start(note, &format!("as {}", first.message), failures)
            }
        })
    }

    /// Turns back to the old meta, unless that is gone or may no longer fit the meta store.
    fn after_failed_start(&self, note: &Note, reason: &str, mut failures: Vec<Finding>) -> Next {
        let cluster = self.cluster;
        if cluster.old_metas().len() < note.workloads.len() {
            return done(Outcome::Failed, failures);
        }
        if let Some(why) = blockers::outdated_old_meta(cluster, self.facts) {
            let message = format!(
                "no meta is ready, and the old one was not put back: {}",
                why.message
            );
            failures.push(Finding { message, ..why }.next(cluster.suggest("status")));
            return done(Outcome::Failed, failures);
        }
        let mut next = self.turn_back(note, reason);
        if let Next::Step(step) = &mut next {
            // The failed pod goes, and its log with it, so the commands that would show them are
            // dropped.
            for failure in &mut failures {
                failure.next = None;
            }
            step.evidence = failures;
        }
        next
    }

    /// Deletes the old meta and then the note, once every pod is ready.
    fn finish(&self, note: &Note) -> Next {
        let cluster = self.cluster;
        let wait = |summary: &str| {
            Next::Wait(Progress {
                critical: false,
                ..self.progress(summary)
            })
        };
        if let Some(group) = cluster
            .groups
            .iter()
            .find(|group| !cluster.is_rolled_out(group))
        {
            return wait(&format!(
                "the new meta is ready; waiting for {} to recover",
                group.id
            ));
        }
        if !cluster.is_paused() && !cluster.report.is_settled(cluster.live) {
            return wait("the new meta is ready; waiting for the operator to confirm it");
        }
        Next::Step(match cluster.old_metas().first() {
            Some(old) => steps::delete_old(old),
            None => steps::remove_note(cluster, note, "remove the migration's annotation"),
        })
    }
}
