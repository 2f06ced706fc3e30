//! Plans each stage of a migration: `--prepare`, the migration itself, and `--abort`.

use super::migration::{CREATION_TIMEOUT, Migration, MigrationNotes, prepared};
use super::trial::Trial;
use super::{blockers, metas, steps, undo};
use crate::health::Pod;
use crate::model::{
    self, Facts, Finding, FirstStep, MigrationStage, Next, Notes, Plan, StateSource, Step,
};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::codes;
use crate::systems::risingwave::note::{Note, Stage};
use crate::systems::risingwave::operator::{CAN_PAUSE, Operator, STATEFUL_META};
use crate::systems::risingwave::stores::Store;

pub fn plan(stage: MigrationStage, cluster: &Cluster, facts: &Facts) -> Plan {
    if cluster.note.is_none() && stage == MigrationStage::Abort {
        return nothing("no migration has begun, or it is finished");
    }
    if cluster.note.is_none() && cluster.old_metas().is_empty() {
        return nothing(
            "this RisingWave owns no meta Deployment or CloneSet, so there is nothing to migrate",
        );
    }
    if let Some(unreadable) = cluster.pods_unreadable() {
        return Plan::refused([Finding {
            acceptable: false,
            ..unreadable
        }]);
    }
    let plan = match stage {
        MigrationStage::Prepare => prepare(cluster, facts),
        MigrationStage::Finish => finish(cluster, facts),
        MigrationStage::Abort => abort(cluster, facts),
    };
    Plan {
        saves: cluster
            .old_metas()
            .iter()
            .map(|old| old.object.backup())
            .collect(),
        ..plan
    }
}

fn prepare(cluster: &Cluster, facts: &Facts) -> Plan {
    if cluster.note.is_some() && cluster.is_paused() && metas::is_put_back(cluster) {
        return Plan::nothing(prepared(cluster));
    }
    let is_released = cluster
        .note
        .as_ref()
        .is_some_and(|note| note.stage != Stage::Prepared);
    let is_started = is_released || metas::is_running(&cluster.new_metas());
    if is_started || metas::has_begun(cluster) {
        let why = if is_started {
            "the new meta has been started"
        } else {
            "the old meta has been stopped"
        };
        let message = format!("it is too late to prepare: {why}");
        return Plan::refused([Finding::hard_blocker(codes::MIGRATION_OPEN, message)
            .next(cluster.suggest("migrate meta"))]);
    }
    let mut findings = blockers::preconditions(cluster);
    if let Operator::Old(release) = Operator::find(facts)
        && release < CAN_PAUSE
    {
        let message = format!("operator v{release} cannot be paused: upgrade it to v0.2.4 first");
        findings.push(Finding::hard_blocker(codes::OPERATOR_TOO_OLD, message));
    }
    Plan {
        first: FirstStep::Write(steps::note_old(cluster, Stage::Prepared)),
        effect: "no restart; the operator leaves this cluster alone until the migration is \
                 finished"
            .to_owned(),
        findings,
        ..Plan::default()
    }
}

fn finish(cluster: &Cluster, facts: &Facts) -> Plan {
    let (old, new) = (cluster.old_metas(), cluster.new_metas());
    let rivals = new
        .iter()
        .flat_map(|set| &set.pods)
        .filter(|pod| pod.restarts() > 0 || metas::is_running(&old));
    let notes = MigrationNotes {
        rivals: rivals.map(|pod| pod.object.meta.uid.clone()).collect(),
        hand_back: false,
    };
    let migration = Migration::planned(cluster, &notes, facts);
    let mut plan = Plan {
        effect: "meta is down from when the old pod stops until the new one has recovered"
            .to_owned(),
        notes: Notes::of(&notes),
        ..Plan::default()
    };
    let is_volatile = Store::Meta.volatility(cluster.spec).is_some();
    if !is_volatile {
        plan.state = Some(StateSource {
            description: format!(
                "the meta store ({}), as it is",
                Store::Meta.backend(cluster.spec)
            ),
            point: None,
        });
    }

    let note = cluster
        .note
        .as_ref()
        .filter(|note| old.iter().all(|old| note.covers(old)));
    // Once the outage has begun nothing may refuse: each way on leads to one running meta.
    if let Some(note) = note
        && is_under_way(note, cluster)
    {
        plan.first = first_step(migration.forward(note));
        plan.later = if note.stage == Stage::PuttingBack {
            vec!["finish putting the old meta back".to_owned()]
        } else {
            later(cluster, None, facts)
        };
        return plan;
    }

    plan.findings = blockers::preconditions(cluster);
    if is_volatile {
        plan.discards
            .push("everything in the meta store".to_owned());
    }
    let outage = "the database is down for one stop and start of meta, the expiry of its lease, \
                  and recovery";
    plan.findings
        .push(Finding::warning(codes::META_OUTAGE, outage));
    let operator = Operator::find(facts);
    let must_wait = operator == Operator::Changing;
    plan.findings
        .extend(blockers::unfit_operator(operator, cluster));
    plan.findings.extend(blockers::unstartable(&new));

    let stage = if metas::lacks_stateful_set(cluster) || cluster.is_paused() {
        Stage::Prepared
    } else {
        Stage::Released
    };
    let is_pause_in_place = cluster.is_paused() || stage == Stage::Released;
    plan.first = match note {
        Some(note) if note.stage == stage && is_pause_in_place => {
            plan.findings.extend(unliftable_pause(cluster, note, facts));
            first_step(migration.forward(note))
        }
        _ => FirstStep::Write(steps::note_old(cluster, stage)),
    };
    plan.later = later(cluster, plan.step(), facts);
    if must_wait {
        plan.first = FirstStep::Defer {
            reason: "pods of both the old and the new operator exist".to_owned(),
            then: plan.step().cloned(),
        };
    }
    plan
}

/// Whether an earlier run left the migration between stopping one meta and starting another.
fn is_under_way(note: &Note, cluster: &Cluster) -> bool {
    match note.stage {
        Stage::PuttingBack => !metas::is_put_back(cluster),
        Stage::Prepared | Stage::Released => metas::has_begun(cluster),
    }
}

/// Tries the write that lifts the pause while the old meta still runs.
fn unliftable_pause(cluster: &Cluster, note: &Note, facts: &Facts) -> Option<Finding> {
    match Trial::of(&steps::lift_pause(cluster, note), facts) {
        Trial::Passes => None,
        Trial::Fails(why) | Trial::Unanswered(why) => {
            let message =
                format!("the pause could not be lifted after stopping the old meta: {why}");
            Some(Finding::hard_blocker(codes::OPERATOR_DOWN, message))
        }
    }
}

fn abort(cluster: &Cluster, facts: &Facts) -> Plan {
    let note = cluster.note.clone().unwrap_or_default();
    let old = cluster.old_metas();
    if old.is_empty() || old.len() < note.workloads.len() {
        let finding = Finding::hard_blocker(
            codes::MIGRATION_IRREVERSIBLE,
            "the old meta has already been deleted",
        );
        return Plan::refused([finding.next(cluster.suggest("migrate meta"))]);
    }
    let mut plan = Plan {
        effect: "no restart".to_owned(),
        ..Plan::default()
    };
    let is_back = metas::is_put_back(cluster) && cluster.is_paused();
    if !is_back {
        plan.effect = "meta is down until the old one has recovered".to_owned();
        plan.later.push(
            "stop the new meta, wait until its pods are gone, and put the old meta back".to_owned(),
        );
        let new = cluster.new_metas();
        if new.iter().flat_map(|set| &set.pods).any(Pod::is_ready) {
            plan.findings.extend(Store::Meta.volatility(cluster.spec));
        }
        plan.findings
            .extend(blockers::outdated_old_meta(cluster, facts));
    }
    let hand_back = match Operator::find(facts) {
        Operator::Old(_) => true,
        Operator::Unknown(why) if is_back => {
            let message = format!(
                "cannot tell which operator runs ({why}); once the pause is lifted, \
                 v{STATEFUL_META} or later would start a second meta"
            );
            plan.findings.push(Finding::acceptable_blocker(
                codes::OPERATOR_UNKNOWN,
                message,
            ));
            true
        }
        _ if is_back => return Plan::nothing(undo::left_paused(cluster)),
        _ => false,
    };
    if hand_back && !(is_back && cluster.new_metas().is_empty()) {
        plan.later.push(
            "delete any meta StatefulSet, and hand the cluster back to the old operator".to_owned(),
        );
    }
    let notes = MigrationNotes {
        hand_back,
        ..MigrationNotes::default()
    };
    Plan {
        first: first_step(Migration::planned(cluster, &notes, facts).abort(&note)),
        notes: Notes::of(&notes),
        ..plan
    }
}

/// The steps that remain after `first`, in words.
fn later(cluster: &Cluster, first: Option<&Step>, facts: &Facts) -> Vec<String> {
    let old = cluster.old_metas();
    let mut later = Vec::new();
    for running in old.iter().filter(|old| old.replicas() > 0) {
        let stop = steps::stop_old(running);
        if !first.is_some_and(|first| first.is_same_as(&stop)) {
            later.push(stop.description);
        }
    }
    if metas::lacks_stateful_set(cluster) {
        later.push(
            "once its pods are gone, lift the pause, so that the operator creates the StatefulSet"
                .to_owned(),
        );
        later.push(format!(
            "put the old meta back if none appears within {}s",
            CREATION_TIMEOUT.as_secs()
        ));
    }
    let way_back = match blockers::outdated_old_meta(cluster, facts) {
        Some(_) => "the old meta has an earlier image, and is not put back if it fails",
        None => "put the old meta back if it fails",
    };
    later.push(format!(
        "wait until the new meta and all other pods are ready; {way_back}"
    ));
    later.extend(
        old.iter()
            .map(|old| format!("delete {old}, after which --abort is no longer possible")),
    );
    later
}

fn first_step(next: Next) -> FirstStep {
    match next {
        Next::Step(step) => FirstStep::Write(step),
        Next::Wait(_) | Next::Done(_) => FirstStep::Follow,
    }
}

fn nothing(why: &str) -> Plan {
    Plan::nothing(Finding::info(model::codes::NOTHING_TO_DO, why))
}
