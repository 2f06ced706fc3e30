//! What must hold before each stage of a migration, and its first step.

use super::note::{Note, Stage, mark};
use super::steps::{self, APPEARANCE, MigrationNotes, Run};
use super::trial::Trial;
use super::undo;
use crate::health::Pod;
use crate::model::{self, Facts, Finding, MigrationStage, Next, Notes, Plan, StateSource, Step};
use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::codes;
use crate::systems::risingwave::operator::{CAN_PAUSE, Operator, STATEFUL_META};
use crate::systems::risingwave::spec::Role;
use crate::systems::risingwave::stores::Store;
use crate::systems::risingwave::workload::{Workload, group_of};

const OPERATOR_CHANGING: &str = "pods of both the old and the new operator exist";

pub fn plan(stage: MigrationStage, cluster: &Cluster, facts: &Facts) -> Plan {
    if cluster.note.is_none() && (stage == MigrationStage::Abort || cluster.old_metas().is_empty())
    {
        return nothing(match stage {
            MigrationStage::Abort => "no migration has begun, or it is finished",
            _ => {
                "this RisingWave owns no meta Deployment or CloneSet, so there is nothing to migrate"
            }
        });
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
    if cluster.note.is_some() && cluster.is_paused() && undo::is_put_back(cluster) {
        return Plan::nothing(steps::prepared(cluster));
    }
    let is_released = cluster
        .note
        .as_ref()
        .is_some_and(|note| note.stage != Stage::Prepared);
    let is_started = is_released || is_running(&cluster.new_metas());
    if is_started || steps::has_begun(cluster) {
        let why = if is_started {
            "the new meta has been started"
        } else {
            "the old meta has been stopped"
        };
        let message = format!("it is too late to prepare: {why}");
        return Plan::refused([
            Finding::refusal(codes::MIGRATION_OPEN, message).next(cluster.suggest("migrate meta"))
        ]);
    }
    let mut findings = preconditions(cluster);
    if let Operator::Old(release) = Operator::find(facts)
        && release < CAN_PAUSE
    {
        let message = format!("operator v{release} cannot be paused: upgrade it to v0.2.4 first");
        findings.push(Finding::refusal(codes::OPERATOR_TOO_OLD, message));
    }
    Plan {
        first: Some(record(cluster, Stage::Prepared)),
        effect:
            "no restart; the operator leaves this cluster alone until the migration is finished"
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
        .filter(|pod| pod.restarts() > 0 || is_running(&old));
    let notes = MigrationNotes {
        rivals: rivals.map(|pod| pod.object.meta.uid.clone()).collect(),
        hand_back: false,
    };
    let mut plan = Plan {
        notes: Notes::of(&notes),
        later: later(cluster, facts),
        ..Plan::default()
    };
    plan.effect =
        "meta is down from when the old pod stops until the new one has recovered".to_owned();
    if Store::Meta.volatility(cluster.spec).is_none() {
        let description = format!(
            "the meta store ({}), as it is",
            Store::Meta.backend(cluster.spec)
        );
        plan.state = Some(StateSource {
            description,
            point: None,
        });
    }

    // Once the outage has begun nothing may refuse: each way on leads to one running meta.
    let note = cluster
        .note
        .as_ref()
        .filter(|note| old.iter().all(|old| note.covers(old)));
    if let Some(note) = note {
        let has_begun = match note.stage {
            Stage::PuttingBack => !undo::is_put_back(cluster),
            _ => steps::has_begun(cluster),
        };
        if has_begun {
            if note.stage == Stage::PuttingBack {
                plan.later = vec!["finish putting the old meta back".to_owned()];
            }
            let run = Run {
                cluster,
                facts,
                notes: &notes,
                operation: None,
            };
            return Plan {
                first: step_of(run.forward(note)),
                ..plan
            };
        }
    }

    plan.findings = preconditions(cluster);
    plan.discards.extend(
        Store::Meta
            .volatility(cluster.spec)
            .map(|_| "everything in the meta store".to_owned()),
    );
    let outage = "the database is down for one stop and start of meta, the expiry of its lease, and recovery";
    plan.findings
        .push(Finding::warning(codes::META_OUTAGE, outage));
    match Operator::find(facts) {
        Operator::Changing => plan.deferred = Some(OPERATOR_CHANGING.to_owned()),
        operator => plan.findings.extend(unfit_operator(operator, cluster)),
    }
    plan.findings.extend(unstartable(&new));
    let stage = if steps::missing(cluster).is_empty() && !cluster.is_paused() {
        Stage::Released
    } else {
        Stage::Prepared
    };
    plan.first = match note
        .filter(|note| note.stage == stage && (cluster.is_paused() || stage == Stage::Released))
    {
        Some(note) => {
            if let Trial::Fails(why) | Trial::Unanswered(why) =
                Trial::of(&steps::release(cluster, note), facts)
            {
                let message =
                    format!("the pause could not be lifted after stopping the old meta: {why}");
                plan.findings
                    .push(Finding::refusal(codes::OPERATOR_DOWN, message));
            }
            let first = step_of(
                Run {
                    cluster,
                    facts,
                    notes: &notes,
                    operation: None,
                }
                .forward(note),
            );
            plan.later.retain(|later| {
                first
                    .as_ref()
                    .is_none_or(|first| first.description != *later)
            });
            first
        }
        None => Some(record(cluster, stage)),
    };
    plan
}

fn abort(cluster: &Cluster, facts: &Facts) -> Plan {
    let note = cluster.note.clone().unwrap_or_default();
    let old = cluster.old_metas();
    if old.is_empty() || old.len() < note.workloads.len() {
        let finding = Finding::refusal(
            codes::MIGRATION_IRREVERSIBLE,
            "the old meta has already been deleted",
        );
        return Plan::refused([finding.next(cluster.suggest("migrate meta"))]);
    }
    let mut plan = Plan {
        effect: "no restart".to_owned(),
        ..Plan::default()
    };
    let is_back = undo::is_put_back(cluster) && cluster.is_paused();
    if !is_back {
        plan.effect = "meta is down until the old one has recovered".to_owned();
        plan.later.push(
            "stop the new meta, wait until its pods are gone, and put the old meta back".to_owned(),
        );
        let serving = cluster
            .new_metas()
            .iter()
            .any(|new| new.pods.iter().any(Pod::is_ready));
        plan.findings
            .extend(Store::Meta.volatility(cluster.spec).filter(|_| serving));
        plan.findings.extend(undo::outdated(cluster, facts));
    }
    let hand_back = match Operator::find(facts) {
        Operator::Old(_) => true,
        Operator::Unknown(why) if is_back => {
            let message = format!(
                "cannot tell which operator runs ({why}); once the pause is lifted, v{STATEFUL_META} or later would \
                 start a second meta"
            );
            plan.findings
                .push(Finding::blocker(codes::OPERATOR_UNKNOWN, message));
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
    let first = step_of(
        Run {
            cluster,
            facts,
            notes: &notes,
            operation: None,
        }
        .abort(&note),
    );
    Plan {
        first,
        notes: Notes::of(&notes),
        ..plan
    }
}

fn record(cluster: &Cluster, stage: Stage) -> Step {
    let pauses = stage == Stage::Prepared;
    let description = if pauses {
        "pause the operator, and note the old meta"
    } else {
        "note the old meta"
    };
    mark(
        cluster,
        Some(&Note::taken(cluster, stage)),
        pauses,
        description,
    )
}

fn later(cluster: &Cluster, facts: &Facts) -> Vec<String> {
    let old = cluster.old_metas();
    let running = old.iter().filter(|old| old.replicas() > 0);
    let mut later: Vec<_> = running.map(|old| steps::stop(old).description).collect();
    if !steps::missing(cluster).is_empty() {
        later.push(
            "once its pods are gone, lift the pause, so that the operator creates the StatefulSet"
                .to_owned(),
        );
        later.push(format!(
            "put the old meta back if none appears within {}s",
            APPEARANCE.as_secs()
        ));
    }
    let way_back = match undo::outdated(cluster, facts) {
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

/// What speaks against stopping meta at all.
fn preconditions(cluster: &Cluster) -> Vec<Finding> {
    let mut findings = Vec::from_iter(Store::Meta.volatility(cluster.spec));
    if findings.is_empty() {
        let message = "take a backup of the meta store first; the migration does not write to it";
        findings.push(Finding::info(codes::META_BACKUP, message));
    }
    // Compute nodes may exit while meta is away.
    findings.extend(Store::State.volatility(cluster.spec));
    if !cluster
        .groups
        .iter()
        .any(|group| group.id.role == Role::Meta && group.replicas > 0)
    {
        let message = "the spec asks for no meta, so the operator would start none; a CRD from v0.5.0 on hides the old \
                       spec's groups";
        findings.push(Finding::refusal(codes::NO_META, message));
    }
    let mut others = cluster
        .groups
        .iter()
        .filter(|group| group.id.role != Role::Meta);
    if !cluster.report.has_picked_up(cluster.live) || cluster.report.is_upgrading() {
        let message =
            "a change of the spec has not been rolled out, and would be mixed into the migration";
        findings.push(
            Finding::blocker(model::codes::ROLLOUT_UNDER_WAY, message)
                .next(cluster.suggest("status")),
        );
    } else if let Some(group) = others.find(|group| !cluster.is_rolled_out(group)) {
        let message = format!(
            "{} is not ready, and the old meta is deleted only once all pods are",
            group.id
        );
        // Two metas may well be the cause.
        let finding = if cluster.new_metas().is_empty() {
            Finding::blocker
        } else {
            Finding::warning
        };
        findings.push(finding(model::codes::NOT_READY, message).next(cluster.suggest("status")));
    }
    let is_ours = |uid: &str| {
        cluster
            .workloads
            .iter()
            .flat_map(|it| &it.pods)
            .any(|pod| pod.object.meta.uid == uid)
    };
    let pods = cluster.pods.iter().copied().flatten();
    let mut metas = pods.filter(|pod| group_of(pod).is_some_and(|group| group.role == Role::Meta));
    if let Some(pod) = metas.find(|pod| !is_ours(&pod.meta.uid) && Pod::of(pod).is_ready()) {
        let message = format!(
            "pod {} has meta's labels but is not this RisingWave's, and is left alone",
            pod.name()
        );
        findings.push(Finding::warning(codes::TWO_METAS, message));
    }
    findings
}

fn unfit_operator(operator: Operator, cluster: &Cluster) -> Option<Finding> {
    // Only a new operator makes a StatefulSet. One that is scaled to 0 may be from before a downgrade.
    let has_shown_itself = is_running(&cluster.new_metas());
    match operator {
        Operator::Old(release) => {
            let message = format!(
                "operator v{release} makes no meta StatefulSet, so stopping meta would be an outage for nothing: prepare \
                 every RisingWave, upgrade the operator to v{STATEFUL_META}, and then run this again"
            );
            let finding = Finding::refusal(codes::OPERATOR_TOO_OLD, message);
            let prepare = cluster.suggest("migrate meta").args(["--prepare"]);
            Some(if cluster.note.is_some() {
                finding
            } else {
                finding.next(prepare)
            })
        }
        Operator::New {
            release,
            ready: false,
        } => Some(Finding::blocker(
            codes::OPERATOR_DOWN,
            format!("operator v{release} has no ready pod"),
        )),
        Operator::New { release, .. } if release > STATEFUL_META && !has_shown_itself => {
            let image = cluster.spec.version().unwrap_or("the image");
            let message = format!(
                "operator v{release} gives meta other arguments than v0.2.4, which {image} may not know"
            );
            Some(Finding::blocker(codes::OPERATOR_TOO_NEW, message))
        }
        Operator::Unknown(why) if !has_shown_itself => {
            let message = format!(
                "cannot tell which operator runs ({why}); unless it is v{STATEFUL_META} or later, meta is down for {}s \
                 and then put back",
                APPEARANCE.as_secs()
            );
            Some(Finding::blocker(codes::OPERATOR_UNKNOWN, message))
        }
        _ => None,
    }
}

/// A new meta may crash because the old one holds the lease. Any other trouble will outlast the old meta.
fn unstartable(new: &[&Workload]) -> Option<Finding> {
    new.iter()
        .flat_map(|set| set.staying_pods())
        .find_map(|pod| {
            let reason = pod
                .trouble()
                .filter(|trouble| trouble.restarts == 0 && trouble.exit.is_none())?
                .reason;
            let message = format!(
                "the new meta's pod {} is in {reason}, and could not take over",
                pod.object.name()
            );
            Some(Finding::blocker(model::codes::POD_FAILING, message))
        })
}

fn is_running(metas: &[&Workload]) -> bool {
    metas.iter().any(|meta| meta.replicas() > 0)
}

fn step_of(next: Next) -> Option<Step> {
    match next {
        Next::Step(step) => Some(step),
        _ => None,
    }
}

fn nothing(why: &str) -> Plan {
    Plan::nothing(Finding::info(model::codes::NOTHING_TO_DO, why))
}
