//! The next step of a migration, from the cluster alone.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note::{Note, Stage, mark, replicas_of};
use super::trial::Trial;
use super::undo::outdated;
use crate::health;
use crate::model::{
    Ending, Facts, Finding, Next, Object, Operation, Outcome, Progress, Step, Verb, time,
};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::operator::{Operator, STATEFUL_META};
use crate::systems::risingwave::spec::{Group, Role};
use crate::systems::risingwave::workload::Workload;
use crate::systems::risingwave::{codes, failure, status};

/// How long the operator gets to make the StatefulSet. One that can does so within a second.
pub const APPEARANCE: Duration = Duration::from_secs(20);
/// How long the new meta gets to become ready. It is a Deployment's default; a StatefulSet has no deadline.
const START: Duration = Duration::from_secs(600);
pub(super) const ASK_AGAIN: Duration = Duration::from_secs(2);

// Steps are recognised by how their descriptions begin.
const STOP_OLD: &str = "stop the old meta";
pub(super) const RESTORE_OLD: &str = "put the old meta back";
const DELETE_OLD: &str = "delete the old meta";
const RELEASE: &str = "lift the pause";
pub(super) const PAUSE_AGAIN: &str = "pause the operator again";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MigrationNotes {
    /// The UIDs of new meta pods that ran beside the old meta, whose crashes prove nothing.
    pub rivals: Vec<String>,
    /// An abort goes on to hand the cluster back to the old operator.
    pub hand_back: bool,
}

/// A migration as one process sees it.
pub struct Run<'r> {
    pub cluster: &'r Cluster<'r>,
    pub facts: &'r Facts,
    pub notes: &'r MigrationNotes,
    /// `None` while it is only being planned.
    pub operation: Option<&'r Operation>,
}

pub fn follow(operation: &Operation, live: &Object, facts: &Facts) -> Next {
    // No step is safe on a partial view: a pod that cannot be seen may be a meta.
    let cluster = Cluster::read(live, facts)
        .and_then(|it| it.pods_unreadable().map_or(Ok(it), |why| Err(why.into())));
    let cluster = match cluster {
        Ok(cluster) => cluster,
        Err(unreadable) => {
            let until = Some(time::after(facts.now, ASK_AGAIN));
            return Next::Wait(Progress {
                until,
                critical: true,
                ..status::unknown(live, *unreadable).into()
            });
        }
    };
    let run = Run {
        cluster: &cluster,
        facts,
        notes: &operation.notes.read(),
        operation: Some(operation),
    };
    match (operation.verb, &cluster.note) {
        (Verb::MigratePrepare, Some(_)) if cluster.is_paused() => {
            done(Outcome::Succeeded, [prepared(&cluster)])
        }
        (Verb::MigrateAbort, Some(note)) => run.abort(note),
        (Verb::MigrateAbort, None) if !cluster.old_metas().is_empty() => {
            done(Outcome::Succeeded, [])
        }
        (Verb::Migrate, Some(note)) => run
            .second_thoughts(note)
            .unwrap_or_else(|| run.forward(note)),
        (Verb::Migrate, None) if cluster.old_metas().is_empty() => {
            Next::Done(Ending::new(Outcome::Succeeded, run.report()))
        }
        _ => Next::Done(Ending::superseded()),
    }
}

pub fn prepared(cluster: &Cluster) -> Finding {
    let message = "the operator is paused for this cluster, and the old meta keeps serving. Once every RisingWave is \
                   prepared, upgrade the CRDs and the operator to v0.2.5, then finish the migration";
    Finding::info(codes::MIGRATION_OPEN, message).next(cluster.suggest("migrate meta"))
}

pub fn stop(old: &Workload) -> Step {
    old.scale(0, format!("{STOP_OLD}: scale {old} to 0"))
}

pub fn release(cluster: &Cluster, note: &Note) -> Step {
    let description = format!("{RELEASE}, so that the operator starts the new meta");
    mark(
        cluster,
        Some(&note.at(Stage::Released)),
        false,
        &description,
    )
}

/// The meta groups that have no StatefulSet yet.
pub fn missing<'c>(cluster: &'c Cluster) -> Vec<&'c Group<'c>> {
    let new = cluster.new_metas();
    let metas = cluster
        .groups
        .iter()
        .filter(|group| group.id.role == Role::Meta);
    metas
        .filter(|group| new.iter().all(|set| set.group != group.id))
        .collect()
}

/// An old meta has been stopped.
pub fn has_begun(cluster: &Cluster) -> bool {
    let old = cluster.old_metas();
    old.is_empty()
        || old
            .iter()
            .any(|old| old.replicas() < replicas_of(old, cluster))
}

impl Run<'_> {
    pub fn forward(&self, note: &Note) -> Next {
        let cluster = self.cluster;
        let old = cluster.old_metas();
        if let Some(stranger) = old.iter().find(|old| !note.covers(old)) {
            let message = format!(
                "{stranger} was made anew, so an operator from before v0.2.5 is still running"
            );
            return done(
                Outcome::Failed,
                [Finding::refusal(codes::MIGRATION_FAILED, message)],
            );
        }
        if note.stage == Stage::PuttingBack || self.took(RESTORE_OLD).is_some() {
            return self
                .put_back(note)
                .unwrap_or_else(|| done(Outcome::Failed, [self.gave_up(note)]));
        }
        let is_missing = !missing(cluster).is_empty();
        if is_missing && !cluster.is_paused() && old.iter().any(|old| !old.is_stopped()) {
            let description = format!("{PAUSE_AGAIN}, since the old meta still runs");
            return Next::Step(mark(
                cluster,
                Some(&note.at(Stage::Prepared)),
                true,
                &description,
            ));
        }
        if let Some(old) = old.iter().find(|old| old.replicas() > 0) {
            return Next::Step(stop(old));
        }
        if let Some(old) = old.iter().find(|old| !old.is_stopped()) {
            return self.wait(format!("waiting for the pods of {old} to end"), None);
        }
        if cluster.is_paused() && (is_missing || !note.was_paused) {
            let release = release(cluster, note);
            // Paused and with no StatefulSet, the old meta can come back without a write to the resource.
            let restore = self
                .restore_old()
                .filter(|_| cluster.new_metas().is_empty());
            let fails = || matches!(Trial::of(&release, self.facts), Trial::Fails(_));
            return Next::Step(restore.filter(|_| fails()).unwrap_or(release));
        }
        if is_missing {
            let deadline = time::after(self.took(RELEASE).unwrap_or(self.since()), APPEARANCE);
            if self.facts.now < deadline || old.is_empty() {
                let until = Some(deadline).filter(|deadline| self.facts.now < *deadline);
                return self.wait(
                    "waiting for the operator to create the meta StatefulSet",
                    until,
                );
            }
            return self.pause_again(note, "as no StatefulSet appeared");
        }
        self.start_new(note).unwrap_or_else(|| self.finish(note))
    }

    /// A run that carries on from a record has made no plan, and the operator may have changed since there was one.
    fn second_thoughts(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        let is_resumed = self
            .operation
            .is_some_and(|operation| operation.taken.is_empty());
        if !is_resumed || note.stage == Stage::PuttingBack || has_begun(cluster) {
            return None;
        }
        let why = match Operator::find(self.facts) {
            Operator::Old(_) | Operator::Changing => {
                format!("an operator from before v{STATEFUL_META} is running")
            }
            _ => match Trial::of(&release(cluster, note), self.facts) {
                Trial::Passes => return None,
                Trial::Fails(why) => why,
                Trial::Unanswered(why) => {
                    let until = Some(time::after(self.facts.now, ASK_AGAIN));
                    let progress = self.progress(format!("cannot try lifting the pause: {why}"));
                    return Some(Next::Wait(Progress {
                        until,
                        critical: false,
                        ..progress
                    }));
                }
            },
        };
        let message =
            format!("the old meta was left running, since no new one could be started: {why}");
        let finding = Finding::refusal(codes::MIGRATION_FAILED, message)
            .next(cluster.suggest("migrate meta"));
        Some(done(Outcome::Failed, [finding]))
    }

    /// `None` once the new meta is ready.
    fn start_new(&self, note: &Note) -> Option<Next> {
        let cluster = self.cluster;
        let new = cluster.new_metas();
        let wanted = |set: &Workload| {
            cluster
                .groups
                .iter()
                .find(|it| it.id == set.group)
                .map_or(0, |it| it.replicas)
        };
        // An earlier attempt left it at 0, which the operator takes for up to date.
        if let Some(set) = new
            .iter()
            .find(|set| set.replicas() == 0 && wanted(set) > 0)
        {
            return Some(Next::Step(
                set.scale(wanted(set), format!("scale {set} to {}", wanted(set))),
            ));
        }
        let pods = || new.iter().flat_map(|set| set.staying_pods());
        if let Some(pod) = pods()
            .find(|pod| self.notes.rivals.contains(&pod.object.meta.uid) && pod.trouble().is_some())
        {
            let description = format!("delete pod/{}, to end its back-off", pod.object.name());
            return Some(Next::Step(Step::delete(description, pod.object)));
        }
        let starting = new.iter().find(|set| !set.is_rolled_out())?;
        let last_step = self.operation.and_then(|operation| operation.taken.last());
        let deadline = time::after(last_step.map_or(self.since(), |step| step.at), START);
        let overdue = (self.facts.now >= deadline).then(|| {
            Finding::blocker(
                codes::PROGRESS_DEADLINE,
                format!("{starting} was not ready within {}", time::brief(START)),
            )
        });
        let mut failures: Vec<_> = new
            .iter()
            .flat_map(|set| failure::of(set, cluster, self.facts))
            .chain(overdue)
            .collect();
        let Some(cause) = failures.first().map(|first| first.message.clone()) else {
            return Some(self.wait(
                format!("waiting for {starting} to be ready"),
                Some(deadline),
            ));
        };
        if cluster.old_metas().len() < note.workloads.len() {
            return Some(done(Outcome::Failed, failures));
        }
        Some(match outdated(cluster, self.facts) {
            Some(why) => {
                let message = format!(
                    "no meta is ready, and the old one was not put back: {}",
                    why.message
                );
                failures.push(Finding { message, ..why }.next(cluster.suggest("status")));
                done(Outcome::Failed, failures)
            }
            None => {
                let mut next = self.pause_again(note, &format!("as {cause}"));
                if let Next::Step(step) = &mut next {
                    // The failed pod goes, and its log with it, so there will be nothing left to look at.
                    step.evidence = failures
                        .into_iter()
                        .map(|found| Finding {
                            next: None,
                            ..found
                        })
                        .collect();
                }
                next
            }
        })
    }

    fn finish(&self, note: &Note) -> Next {
        let cluster = self.cluster;
        let behind = cluster
            .groups
            .iter()
            .find(|group| !cluster.is_rolled_out(group));
        let summary = match behind {
            Some(group) => format!("the new meta is ready; waiting for {} to recover", group.id),
            None if cluster.is_paused() || cluster.report.is_settled(cluster.live) => {
                return Next::Step(match cluster.old_metas().first() {
                    Some(old) => Step::delete(format!("{DELETE_OLD}: {old}"), old.object),
                    None => mark(
                        cluster,
                        None,
                        note.was_paused,
                        "remove the note of the migration",
                    ),
                });
            }
            None => "the new meta is ready; waiting for the operator to confirm it".to_owned(),
        };
        Next::Wait(Progress {
            critical: false,
            ..self.progress(summary)
        })
    }

    fn report(&self) -> Vec<Finding> {
        let first = |prefix| {
            self.operation?
                .taken
                .iter()
                .find(|step| step.description.starts_with(prefix))
        };
        let outage = match first(STOP_OLD).zip(first(DELETE_OLD)) {
            Some((stop, end)) => format!(
                "the outage lasted {:.1}s, from stopping the old meta until the new one and all other pods were ready",
                time::since(stop.at, end.at).as_secs_f64()
            ),
            None => "the outage began before this run, and so was not measured".to_owned(),
        };
        let retention = self.cluster.new_metas().into_iter().filter_map(|set| {
            set.spec
                .volume_claim_templates
                .as_ref()
                .filter(|claims| !claims.is_empty())?;
            let policy = set
                .spec
                .persistent_volume_claim_retention_policy
                .clone()
                .unwrap_or_default();
            let [deleted, scaled] =
                [policy.when_deleted, policy.when_scaled].map(|it| it.unwrap_or("Retain".into()));
            let message = format!(
                "the volume claims of {set} have whenDeleted: {deleted} and whenScaled: {scaled}"
            );
            Some(Finding::info(codes::CLAIM_RETENTION, message))
        });
        [Finding::info(codes::META_OUTAGE, outage)]
            .into_iter()
            .chain(retention)
            .collect()
    }

    pub(super) fn wait(&self, summary: impl Into<String>, until: Option<Timestamp>) -> Next {
        Next::Wait(Progress {
            until,
            ..self.progress(summary)
        })
    }

    pub(super) fn progress(&self, summary: impl Into<String>) -> Progress {
        let pods = self
            .cluster
            .workloads
            .iter()
            .flat_map(|workload| &workload.pods);
        let mut findings = health::pods::warnings(pods.map(|pod| pod.object));
        let message =
            "the migration is not finished: run it again, or put the old meta back with --abort";
        findings.push(
            Finding::warning(codes::MIGRATION_OPEN, message)
                .next(self.cluster.suggest("migrate meta")),
        );
        Progress {
            components: status::components(self.cluster),
            findings,
            critical: true,
            ..Progress::new(summary)
        }
    }

    pub(super) fn took(&self, prefix: &str) -> Option<Timestamp> {
        self.operation?.took(prefix)
    }

    pub(super) fn since(&self) -> Timestamp {
        self.operation
            .map_or(self.facts.now, |operation| operation.since)
    }
}

pub(super) fn done(outcome: Outcome, findings: impl IntoIterator<Item = Finding>) -> Next {
    // How a migration ends says nothing about the spec, which it does not change.
    Next::Done(Ending {
        tried_spec: false,
        ..Ending::new(outcome, findings)
    })
}
