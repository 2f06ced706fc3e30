//! An ordinary change of the spec, which is what an upgrade, a rollback, a restart, a suspend and a resume all are.

use serde_json::Value;

use crate::model::{Facts, Finding, Plan, RestorePoint, Severity, Verdict, codes as general};
use crate::systems::flink::config::HaKind;
use crate::systems::flink::job::{GUARDS, Job, JobState, RolloutState};
use crate::systems::flink::notes::{Expected, FlinkNotes, Run};
use crate::systems::flink::outlook::{self, Outlook, is_for_pod_restart};
use crate::systems::flink::predict::{self, Way};
use crate::systems::flink::situation::Situation;
use crate::systems::flink::spec::{self, Written};
use crate::systems::flink::{check, codes, jobmanager, snapshot, validate};

pub fn change(job: &Job, wanted: Value, step: &str, facts: &Facts) -> Plan {
    let Some(wanted) = Written::of(wanted) else {
        return Plan::refused([Finding::refusal(
            codes::INVALID_SPEC,
            "the spec has a field of the wrong type, or an unknown upgradeMode",
        )]);
    };
    let mut plan = Plan::writing(job.object, wanted.raw.clone(), &GUARDS, step);
    let mut notes = FlinkNotes::before(job);
    if plan.first.is_none() {
        plan.effect = "no write: the spec is already as wanted".to_owned();
        notes.joins_rollout = is_restarting_with_state(job, facts);
        return Plan {
            notes: notes.sealed(),
            ..plan
        };
    }
    let situation = Situation::new(job, &wanted.spec, facts);
    let way = predict::way(&situation, &wanted);
    let Outlook {
        verdict,
        mut source,
        discards,
        mut findings,
    } = outlook::outlook(&situation, &way);
    if way == Way::Ha {
        findings.retain(|finding| !is_for_pod_restart(finding));
    }
    if let Some(point) = source
        .as_mut()
        .and_then(|source| source.point.as_mut())
        .filter(|point| point.time.is_none() && point.path.is_some())
    {
        // The status gives a path without its age; the snapshot that the operator made for it has that.
        let snapshots = snapshot::of_job(job, facts).present().unwrap_or_default();
        point.time = snapshots
            .into_iter()
            .filter_map(snapshot::point)
            .find(|known| known.path == point.path)
            .and_then(|known| known.time);
    }
    if source.is_some() && verdict != Verdict::Stateless && wanted.spec.job.is_some() {
        notes.expects = Some(expected(
            job,
            &way,
            source.as_ref().and_then(|source| source.point.as_ref()),
            facts,
        ));
    }
    if way == Way::InPlace {
        // When rescaling fails, the operator makes an ordinary upgrade of it.
        let otherwise = outlook::outlook(&situation, &predict::upgrade(&situation));
        if otherwise.verdict != Verdict::Stateless {
            notes.expects = Some(expected(job, &way, None, facts));
        }
        let risks = otherwise
            .findings
            .into_iter()
            .filter(|found| found.blocks() && !is_for_pod_restart(found));
        findings.extend(risks.map(|risk| {
            let message = format!(
                "should rescaling fail, the operator restarts the job, and {}",
                risk.message
            );
            Finding { message, ..risk }.softened(Severity::Warning)
        }));
    }
    if way == Way::SessionRestart {
        let jobs = situation.session_jobs(true).unwrap_or_default();
        notes.session_jobs = jobs.iter().map(|job| job.name().to_owned()).collect();
    }
    // An operator that is still busy with an earlier change shows the old job, healthy, until it gets to ours.
    let busy = !job.has_picked_up() && job.error.is_none();
    if (way != Way::Nothing || busy) && !wanted.spec.is_suspended() {
        notes.needs_acknowledging = Some(Run::of(job));
    }
    plan.findings = validate::rejections(&situation, &wanted.raw);
    plan.findings.extend(findings);
    plan.findings.extend(risks(&situation, &wanted, &way));
    plan.findings.extend(bad_timing(job, &situation, &way));
    // The operator takes an ended job's path from the JobManager once more as it picks the change up. Just after the
    // end, that answer names an earlier checkpoint, and the job would start from there.
    let asks_again = matches!(way, Way::Path(_)) && job.state().is_terminal();
    let ended = job
        .state_changed()
        .max(job.reconciled_at())
        .filter(|_| asks_again);
    Plan {
        settles_at: jobmanager::stale_until(ended, facts.now),
        effect: way.effect(wanted.spec.is_suspended()),
        state: source,
        discards: Vec::from_iter(discards),
        notes: notes.sealed(),
        ..plan
    }
}

fn expected(job: &Job, way: &Way, point: Option<&RestorePoint>, facts: &Facts) -> Expected {
    // A stop with a savepoint that fails falls back to HA metadata, so no earlier savepoint is a lower bound.
    let asked = || jobmanager::checkpoint_in_ha(job, facts)?.checkpoint_id;
    match way {
        Way::Path(_) | Way::First | Way::Redeploy => Expected {
            path: point.and_then(|point| point.path.clone()),
            least_checkpoint: None,
        },
        _ => Expected {
            path: None,
            least_checkpoint: point.and_then(|point| point.checkpoint_id).or_else(asked),
        },
    }
}

/// Whether a job that has had state is on its way to a new start.
fn is_restarting_with_state(job: &Job, facts: &Facts) -> bool {
    let (live, has_run) = (&job.live, job.stable.is_some());
    let is_due =
        || !job.has_picked_up() && predict::way(&Situation::live(job, facts), live).deploys();
    has_run
        && live.spec.is_stateful()
        && !live.spec.is_suspended()
        && (job.is_stopped() || !job.is_stable() || is_due())
}

/// What the new spec could cost, now or at a later restart.
fn risks(situation: &Situation, wanted: &Written, way: &Way) -> Vec<Finding> {
    let job = situation.job;
    let (live, new) = (&job.live.spec, &wanted.spec);
    let mut findings = Vec::new();
    if live.is_stateful() && !new.is_stateful() {
        let when = if way.deploys() {
            "the job would start empty"
        } else {
            "the next restart would start the job empty"
        };
        findings.push(Finding::blocker(
            codes::MODE_WEAKENED,
            format!(
                "the upgrade mode goes from {} to stateless, so {when}",
                live.upgrade_mode()
            ),
        ));
    }
    if let Some(path) = live
        .initial_path()
        .filter(|_| job.reconciled.is_none() && new.initial_path().is_none())
    {
        let message = format!(
            "the job has yet to start from {path}; without that initialSavepointPath it starts empty"
        );
        findings.push(Finding::blocker(codes::STATE_DISCARDED, message));
    }
    if *way == Way::Ha && situation.config.ha() == HaKind::Off {
        let message = "the new spec has no HA, so the operator would stop the job and then find no metadata to restore it from; go through a savepoint";
        let via_savepoint = job
            .suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=savepoint"]);
        findings.push(Finding::refusal(codes::NO_HA, message).next(via_savepoint));
    }
    if *way == Way::Ha && situation.changes_ha_kind() {
        let message = "the new spec has another kind of HA, in which the job's metadata is not; go through a savepoint";
        let via_savepoint = job
            .suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=savepoint"]);
        findings.push(Finding::blocker(codes::NO_HA, message).next(via_savepoint));
    }
    if job.rollout_is(RolloutState::RolledBack)
        && way.deploys()
        && spec::canonical(&wanted.raw) == spec::canonical(&job.live.raw)
    {
        let message = "the live spec is the one that the operator rolled back from, and this would deploy it again";
        findings.push(
            Finding::blocker(codes::OPERATOR_ROLLED_BACK, message).next(job.suggest("rollback")),
        );
    }
    let restores = new.is_stateful() && way.deploys() && !new.is_suspended();
    let new_program = || {
        job.deployed().is_some_and(|deployed| {
            spec::program(&deployed.written.raw) != spec::program(&wanted.raw)
        })
    };
    if new.drops_unclaimed_state() && (!live.drops_unclaimed_state() || (restores && new_program()))
    {
        findings.push(super::drops_unclaimed_state());
        if *way == Way::Ha && restores {
            let message = "many Flink versions ignore allowNonRestoredState on a restore from HA metadata, and then fail and delete it; savepoint mode honours the flag";
            findings.push(
                Finding::warning(codes::HA_RESTORE_RISK, message).next(
                    job.suggest("upgrade")
                        .args(["--set", "spec.job.upgradeMode=savepoint"]),
                ),
            );
        }
    }
    let written_by = job
        .deployed()
        .and_then(|deployed| deployed.written.spec.flink_version());
    if let Some((old, lower)) = written_by
        .zip(new.flink_version())
        .filter(|(old, lower)| lower < old && new.is_stateful())
    {
        findings.push(Finding::blocker(
            codes::LOWER_FLINK_VERSION,
            format!("Flink {lower} may be unable to read what Flink {old} wrote"),
        ));
    }
    let key = "kubernetes.operator.job.restart.failed";
    if !way.deploys() && live.settings.get(key) != new.settings.get(key) {
        findings.extend(check::restart_failed_hazard(job, situation));
    }
    findings
}

fn bad_timing(job: &Job, situation: &Situation, way: &Way) -> Vec<Finding> {
    let mut findings = Vec::new();
    if job.rollout_is(RolloutState::RollingBack) {
        let message = "the operator is rolling back, and a change now would cut that short";
        findings.push(
            Finding::blocker(general::ROLLOUT_UNDER_WAY, message)
                .next(job.suggest("status").args(["-w"])),
        );
    }
    if situation.wanted.is_suspended()
        && job.is_stopped()
        && !job.live.spec.is_suspended()
        && job.error.is_none()
    {
        let message = "the operator is about to start the job, and until it has, a suspend cannot be told from that stop";
        findings
            .push(Finding::blocker(general::ROLLOUT_UNDER_WAY, message).next(job.suggest("wait")));
    }
    if job.object.value().get("status").is_none() {
        let message = "it has no status, so the operator may not be running, and nothing is known of what it deployed";
        findings.push(Finding::blocker(general::STATUS_EMPTY, message).softened(Severity::Warning));
    }
    let saving = job
        .status
        .job
        .savepoint_info
        .trigger_id
        .as_deref()
        .is_some_and(|id| !id.is_empty());
    if saving
        && !situation
            .config
            .option("job.upgrade.ignore-pending-savepoint", false)
    {
        findings.push(Finding::warning(
            codes::OPERATOR_WOULD_WAIT,
            "a savepoint is being taken, and the operator holds every change back until it ends",
        ));
    }
    if way.deploys() && job.state() == JobState::Finished && !job.is_stopped() {
        findings.push(Finding::warning(
            codes::JOB_FINISHED,
            "the job has finished, and this runs it again",
        ));
    }
    findings
}
