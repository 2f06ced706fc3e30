//! What speaks against a change of the spec, beyond where its state would come from.

use super::parallelism;
use crate::model::{Finding, codes as general};
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::{Config, HaKind};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::old_plan;
use crate::systems::flink::operator::predict::JobUpgrade;
use crate::systems::flink::operator::recovery;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec::{self, ParsedSpec, Spec};
use crate::systems::flink::resource::status::{JobState, ReconciliationState};

const DISPOSES: &str = "savepoint.dispose-on-delete";

/// What the new spec could cost, now or at a later restart.
pub fn of_spec(
    context: &ResourceContext,
    wanted: &ParsedSpec,
    upgrade: &JobUpgrade,
) -> Vec<Finding> {
    let job = context.job;
    let (live, new) = (&job.live.spec, &wanted.spec);
    let mut findings = Vec::new();
    if live.is_stateful() && !new.is_stateful() {
        let when = if upgrade.deploys() {
            "the job would start empty"
        } else {
            "the next restart would start the job empty"
        };
        findings.push(Finding::acceptable_blocker(
            codes::MODE_WEAKENED,
            format!(
                "the upgrade mode goes from {} to stateless, so {when}",
                live.upgrade_mode()
            ),
        ));
    }
    if let Some(path) = live.initial_path()
        && job.reconciled.is_none()
        && new.initial_path().is_none()
    {
        let message = format!(
            "the job has yet to start from {path}; without that initialSavepointPath it starts \
             empty"
        );
        findings.push(Finding::acceptable_blocker(codes::STATE_DISCARDED, message));
    }
    if *upgrade == JobUpgrade::HaState {
        findings.extend(of_changing_ha(context));
        let deployed = job.deployed().map(|it| spec::canonical(&it.parsed.raw));
        if deployed.is_some_and(|deployed| deployed != spec::canonical(&wanted.raw)) {
            findings.extend(old_plan::blocker(context));
        }
    }
    if job.reconciliation_is(ReconciliationState::RolledBack)
        && upgrade.deploys()
        && spec::canonical(&wanted.raw) == spec::canonical(&job.live.raw)
    {
        let message = "the live spec is the one that the operator rolled back from, and this \
                       would deploy it again";
        findings.push(
            Finding::acceptable_blocker(codes::OPERATOR_ROLLED_BACK, message)
                .next(job.suggest("rollback")),
        );
    }
    findings.extend(of_unclaimed_state(context, wanted, upgrade));
    findings.extend(of_flink_version(job, new));
    findings.extend(parallelism::findings(context, upgrade));
    let starts_from_path = match upgrade {
        JobUpgrade::Savepoint | JobUpgrade::Path(Some(_)) | JobUpgrade::Redeploy => true,
        JobUpgrade::First => new.initial_path().is_some(),
        _ => false,
    };
    if starts_from_path && !new.is_suspended() {
        findings.extend(of_claiming(context));
    }
    if *upgrade == JobUpgrade::Savepoint && context.config.option(DISPOSES, false) {
        let message = format!(
            "kubernetes.operator.{DISPOSES} is on, so the savepoint of this stop is deleted with its \
             FlinkStateSnapshot; take one that stays"
        );
        findings.push(
            Finding::warning(codes::SNAPSHOT_DISPOSED, message).next(job.suggest("savepoint")),
        );
    }
    let key = "kubernetes.operator.job.restart.failed";
    if !upgrade.deploys() && live.settings.get(key) != new.settings.get(key) {
        findings.extend(recovery::restart_failed_hazard(job, context));
    }
    findings
}

/// What speaks against giving the state to another Flink than wrote it.
fn of_flink_version(job: &Job, new: &Spec) -> Option<Finding> {
    // A release whose job was never submitted has written nothing.
    let has_run = job.is_stable() || job.started() >= job.reconciled_at();
    let writer = if has_run {
        job.deployed()
    } else {
        job.stable.as_ref().or(job.deployed())
    };
    let (old, next) = (writer?.parsed.spec.flink_version()?, new.flink_version()?);
    if !new.is_stateful() {
        None
    } else if next < old {
        let message = format!("Flink {next} may be unable to read what Flink {old} wrote");
        Some(Finding::acceptable_blocker(
            codes::LOWER_FLINK_VERSION,
            message,
        ))
    } else if next.0 > old.0 {
        let message = format!(
            "Flink does not promise that {next} reads what {old} wrote, and state that Kryo \
             serialized does not carry over; keep a savepoint to go back to"
        );
        Some(Finding::warning(codes::MAJOR_FLINK_VERSION, message).next(job.suggest("savepoint")))
    } else {
        None
    }
}

/// The warning for a job that will delete the snapshot that it starts from.
pub fn of_claiming(context: &ResourceContext) -> Option<Finding> {
    let key = context.config.claims_snapshots()?;
    let message = format!(
        "{key} is CLAIM, so Flink deletes the snapshot that the job starts from once newer ones \
         replace it, and it is no way back"
    );
    Some(Finding::warning(codes::SNAPSHOT_CLAIMED, message))
}

/// The blocker for a restart through HA metadata that the new spec would not find.
fn of_changing_ha(context: &ResourceContext) -> Option<Finding> {
    let finding = if context.config.ha() == HaKind::Off {
        let message = "the new spec has no HA, so the operator would stop the job and then find \
                       no metadata to restore it from; go through a savepoint";
        Finding::hard_blocker(codes::NO_HA, message)
    } else if context.changes_ha_kind() {
        let message = "the new spec has another kind of HA, or another ZooKeeper or root, where the \
                       job's metadata is not; go through a savepoint";
        Finding::acceptable_blocker(codes::NO_HA, message)
    } else {
        return None;
    };
    Some(finding.next(context.job.suggest_savepoint_mode()))
}

/// The warnings for `allowNonRestoredState`, when it is turned on or meets a new program.
fn of_unclaimed_state(
    context: &ResourceContext,
    wanted: &ParsedSpec,
    upgrade: &JobUpgrade,
) -> Vec<Finding> {
    let (job, new) = (context.job, &wanted.spec);
    let was_on = || Config::new(job, &job.live.spec, context.facts).drops_unclaimed_state();
    let restores = new.is_stateful() && upgrade.deploys() && !new.is_suspended();
    let is_new_program = || {
        job.deployed().is_some_and(|deployed| {
            spec::program(&deployed.parsed.raw) != spec::program(&wanted.raw)
        })
    };
    let mut findings = Vec::new();
    if context.config.drops_unclaimed_state() && (!was_on() || (restores && is_new_program())) {
        findings.push(drops_unclaimed_state());
        if *upgrade == JobUpgrade::HaState && restores {
            let message = "many Flink versions ignore allowNonRestoredState on a restore from HA \
                           metadata, and then fail and delete it; savepoint mode honours the flag";
            findings.push(
                Finding::warning(codes::HA_RESTORE_RISK, message)
                    .next(job.suggest_savepoint_mode()),
            );
        }
    }
    findings
}

/// Why now is the wrong moment for a change.
pub fn of_timing(job: &Job, context: &ResourceContext, upgrade: &JobUpgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    if job.reconciliation_is(ReconciliationState::RollingBack) {
        let message = "the operator is rolling back, and a change now would cut that short";
        findings.push(
            Finding::acceptable_blocker(general::ROLLOUT_UNDER_WAY, message)
                .next(job.suggest("status").args(["-w"])),
        );
    }
    if context.wanted.is_suspended()
        && job.is_stopped()
        && !job.live.spec.is_suspended()
        && job.error.is_none()
    {
        let message = "the operator is about to start the job, and until it has, a suspend cannot \
                       be told from that stop";
        findings.push(
            Finding::acceptable_blocker(general::ROLLOUT_UNDER_WAY, message)
                .next(job.suggest("wait")),
        );
    }
    if job.object.value().get("status").is_none() {
        let message = "it has no status, so the operator may not be running, and nothing is known \
                       of what it deployed";
        findings.push(Finding::warning(general::STATUS_EMPTY, message));
    }
    let saving = job
        .status
        .job
        .savepoint_info
        .trigger_id
        .as_deref()
        .is_some_and(|id| !id.is_empty());
    if saving
        && !context
            .config
            .option("job.upgrade.ignore-pending-savepoint", false)
    {
        findings.push(Finding::warning(
            codes::OPERATOR_WOULD_WAIT,
            "a savepoint is being taken, and the operator holds every change back until it ends",
        ));
    }
    if upgrade.deploys() && job.state() == JobState::Finished && !job.is_stopped() {
        findings.push(Finding::warning(
            codes::JOB_FINISHED,
            "the job has finished, and this runs it again",
        ));
    }
    findings
}

/// The warning for a spec that has `allowNonRestoredState`.
pub fn drops_unclaimed_state() -> Finding {
    let message = "allowNonRestoredState (or ignore-unclaimed-state) drops the state of any \
                   operator that the program lacks, and stays on for later upgrades";
    Finding::warning(codes::NON_RESTORED_STATE, message)
}
