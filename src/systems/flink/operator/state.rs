//! What becomes of a job's state in each kind of upgrade. Plans and `check` both read this.

use super::predict::JobUpgrade;
use super::recovery::{self, StateRecovery};
use super::{pod_disk, session_jobs};
use crate::model::{Finding, RestorePoint, RestoreSource, Verdict};
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::{
    CHECKPOINT_DIRECTORY, HA_DIRECTORY, SAVEPOINT_DIRECTORY,
};
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::status::{JobState, ReconciliationState};

/// What becomes of the state when the operator does `upgrade`.
pub fn after(context: &ResourceContext, upgrade: &JobUpgrade) -> StateRecovery {
    unless_on_pod_disk(context, upgrade, if_storage_lasts(context, upgrade))
}

/// Makes `recovery` unsafe if the files that it relies on go with the pods. Every pointer to them
/// can be in order all the same.
pub fn unless_on_pod_disk(
    context: &ResourceContext,
    upgrade: &JobUpgrade,
    recovery: StateRecovery,
) -> StateRecovery {
    if recovery.verdict == Verdict::Stateless {
        return recovery;
    }
    let under = |what, uri: Option<&str>| pod_disk::lost_with_pods(context, what, uri?);
    let deployed = |keys| context.deployed_config().text(keys);
    let checkpoints = || under("checkpoints", deployed(&CHECKPOINT_DIRECTORY));
    let lost = match upgrade {
        JobUpgrade::Savepoint => under("savepoints", context.config.text(&SAVEPOINT_DIRECTORY)),
        JobUpgrade::HaState | JobUpgrade::SessionRestart => {
            checkpoints().or_else(|| under("HA files", deployed(&HA_DIRECTORY)))
        }
        JobUpgrade::Cancel => checkpoints(),
        // A path from the spec is left alone: the image or an init container may bring it.
        JobUpgrade::Path(Some(point)) if point.path.as_deref() != context.wanted.initial_path() => {
            under("state files", point.path.as_deref())
        }
        _ => None,
    };
    match lost {
        Some(finding) => StateRecovery {
            discards: Some("all of the job's state".to_owned()),
            ..recovery
        }
        .with(Verdict::Unsafe, finding),
        None => recovery,
    }
}

/// What becomes of the state, provided that its files outlive the pods.
fn if_storage_lasts(context: &ResourceContext, upgrade: &JobUpgrade) -> StateRecovery {
    let job = context.job;
    match upgrade {
        JobUpgrade::Nothing | JobUpgrade::OnResume | JobUpgrade::InPlace => {
            StateRecovery::of(Verdict::Safe, [])
        }
        JobUpgrade::First => match context.wanted.initial_path() {
            Some(path) => StateRecovery::safe(
                "initialSavepointPath",
                Some(RestorePoint::at(RestoreSource::Spec, path)),
            ),
            None => StateRecovery::of(Verdict::Stateless, []),
        },
        // Only for a FlinkDeployment does the operator insist on a path.
        JobUpgrade::Redeploy if context.wanted.initial_path().is_none() => {
            let message = "savepointRedeployNonce differs from the one last deployed, and with no \
                           initialSavepointPath the job would start empty";
            StateRecovery::empty(
                Verdict::Unsafe,
                Finding::acceptable_blocker(codes::REDEPLOY_NONCE, message),
            )
        }
        JobUpgrade::Redeploy => {
            let path = context.wanted.initial_path().unwrap_or_default();
            let message = format!(
                "savepointRedeployNonce differs from the one last deployed, so the job would drop \
                 its state and start from {path}"
            );
            let recovery = StateRecovery::safe(
                "initialSavepointPath",
                Some(RestorePoint::at(RestoreSource::Spec, path)),
            );
            StateRecovery {
                discards: Some("the running state and its HA metadata".to_owned()),
                ..recovery
            }
            .with(
                Verdict::Unsafe,
                Finding::acceptable_blocker(codes::REDEPLOY_NONCE, message),
            )
        }
        JobUpgrade::SessionRestart => session_jobs::after_restart(context),
        JobUpgrade::Empty => stateless(context),
        JobUpgrade::ResumeEmpty => {
            let message = "the operator recorded the job as stopped in stateless mode, and would \
                           resume it empty whatever upgradeMode says now";
            StateRecovery::empty(
                Verdict::Unsafe,
                Finding::acceptable_blocker(codes::SUSPENDED_STATELESS, message)
                    .next(job.suggest("restore-points")),
            )
        }
        JobUpgrade::Savepoint => stopped_with_savepoint(context),
        JobUpgrade::HaState => recovery::through_ha(context),
        JobUpgrade::Cancel => cancelled(context),
        JobUpgrade::Path(point) => from_path(job, point.as_ref()),
        JobUpgrade::Waits(why) => {
            let finding = Finding::acceptable_blocker(
                codes::OPERATOR_WOULD_WAIT,
                format!("the operator would wait without limit: {why}"),
            );
            StateRecovery::unknown(finding.next(job.suggest("status")))
        }
        JobUpgrade::Stuck(why) => {
            StateRecovery::of(Verdict::Unsafe, [recovery::way_out(context, why)])
        }
        JobUpgrade::Unknown(why) => StateRecovery::unknown(Finding::acceptable_blocker(
            codes::STATE_UNKNOWN,
            format!("cannot tell where the state would come from: {why}"),
        )),
    }
}

fn stateless(context: &ResourceContext) -> StateRecovery {
    if context.wanted.stated_mode().is_none() && context.config.checkpoints() {
        let message = "the job checkpoints, but upgradeMode is left out and so is stateless: any \
                       change starts it empty";
        let keep_state = context.job.suggest_savepoint_mode();
        return StateRecovery::empty(
            Verdict::Unsafe,
            Finding::acceptable_blocker(codes::STATE_DISCARDED, message).next(keep_state),
        );
    }
    StateRecovery::empty(
        Verdict::Stateless,
        Finding::warning(
            codes::STATE_DISCARDED,
            "the upgrade mode is stateless, so the job starts empty",
        ),
    )
}

fn stopped_with_savepoint(context: &ResourceContext) -> StateRecovery {
    const OPTION: &str = "job.drain-on-savepoint-deletion";
    let recovery = StateRecovery::safe("a new savepoint, taken as the job stops", None);
    if !context.config.option(OPTION, false) {
        return recovery;
    }
    let message = format!(
        "kubernetes.operator.{OPTION} drains the job at every stop with a savepoint: all \
         event-time timers fire, and the job that carries on can give wrong results"
    );
    let turn_off = context.job.suggest("upgrade").args([
        "--set",
        &format!("spec.flinkConfiguration.kubernetes.operator.{OPTION}=false"),
    ]);
    recovery.with(
        Verdict::Unsafe,
        Finding::acceptable_blocker(codes::JOB_DRAINED, message).next(turn_off),
    )
}

/// The recovery when the operator cancels the job, and starts it from its latest checkpoint.
fn cancelled(context: &ResourceContext) -> StateRecovery {
    const SOURCE: &str = "the job's latest checkpoint when it is cancelled, now";
    let job = context.job;
    if let Some(retention) = context.deployed_config().drops_checkpoints_on_cancel() {
        let message = format!(
            "the job would be cancelled for its latest checkpoint, which Flink then deletes: its \
             retention is {retention}"
        );

        return StateRecovery::empty(
            Verdict::Unsafe,
            Finding::acceptable_blocker(codes::CHECKPOINTS_NOT_RETAINED, message)
                .next(job.suggest_savepoint_mode()),
        );
    }
    match jobmanager::checkpoints(job, context.facts)
        .map(|seen| seen.newest().map(|newest| newest.point(job)))
    {
        Ok(Some(point)) if point.path.is_some() => StateRecovery::safe(SOURCE, Some(point)),
        Ok(Some(_)) => {
            let message = "the job's checkpoints have no path in storage, so the operator would \
                           cancel it and then not start it again";
            StateRecovery::empty(
                Verdict::Unsafe,
                Finding::acceptable_blocker(codes::NO_RESTORE_PATH, message),
            )
        }
        Ok(None) if job.state() != JobState::Running && job.real_status_path().is_some() => {
            from_path(job, job.real_status_path().as_ref())
        }
        Ok(None) if job.stable.is_none() => without_path(job),
        Ok(None) => {
            let message = "the job has completed no checkpoint, so it would start empty or from \
                           an old savepoint";
            StateRecovery::empty(
                Verdict::Unsafe,
                Finding::acceptable_blocker(codes::NO_RESTORE_PATH, message)
                    .next(job.suggest("savepoint")),
            )
        }
        Err(why) => match context.ha() {
            HaState::Seen(metadata) if metadata.checkpoint.is_some() => {
                StateRecovery::safe(SOURCE, metadata.checkpoint.clone())
            }
            _ => StateRecovery::unknown(Finding::acceptable_blocker(
                codes::STATE_UNKNOWN,
                format!(
                    "the job would be cancelled for its latest checkpoint, and none can be \
                     confirmed: {why}"
                ),
            )),
        },
    }
}

/// The recovery of a stopped job whose status names no path.
fn without_path(job: &Job) -> StateRecovery {
    if job.stable.is_none() {
        let message = "the job has never run, so it starts empty";
        StateRecovery::of(
            Verdict::Stateless,
            [Finding::info(codes::NO_RESTORE_PATH, message)],
        )
    } else if job.state() == JobState::Finished && !job.is_stopped() {
        let message =
            "the job finished and left no checkpoint, so it would run again from the start";
        StateRecovery::of(
            Verdict::Stateless,
            [Finding::warning(codes::NO_RESTORE_PATH, message)],
        )
    } else {
        let finding = Finding::acceptable_blocker(
            codes::NO_RESTORE_PATH,
            "the job is stopped and its status names no checkpoint or savepoint, so it \
             would start empty",
        );
        StateRecovery::empty(Verdict::Unsafe, finding.next(job.suggest_storage_search()))
    }
}

/// The recovery from the path in the status, which is unsafe if the job has got further since.
fn from_path(job: &Job, point: Option<&RestorePoint>) -> StateRecovery {
    let Some(point) = point else {
        return without_path(job);
    };
    let recovery = StateRecovery::safe("the path in the status", Some(point.clone()));
    let path = point.path.as_deref().unwrap_or_default();
    if let Some(stop) = job.passed_over_savepoint() {
        let message = format!(
            "the job was stopped at {}, but the status points to the earlier {path}; the operator \
             usually corrects that on its next pass",
            stop.location
        );
        let from_the_stop = job.suggest("restore").args(["--from", &stop.location]);
        return recovery.with(
            Verdict::Unsafe,
            Finding::acceptable_blocker(codes::STATE_REWOUND, message).next(from_the_stop),
        );
    }
    let from_before_the_run = match point.time.zip(job.started()) {
        Some((taken, started)) => taken < started,
        None => job
            .id()
            .is_some_and(|id| paths::writer_of(path).is_some_and(|writer| !id.starts_with(writer))),
    };
    let spec_has_run = job.is_stable() || job.reconciliation_is(ReconciliationState::RolledBack);
    // Each deployment resets the job's state in the status, so a job that has ended belongs to this
    // deployment. The times alone would not do, since a snapshot nonce moves `reconciled_at` too.
    let this_deployment_ran =
        job.is_stopped() || job.state().is_terminal() || job.started() >= job.reconciled_at();
    if from_before_the_run && spec_has_run && this_deployment_ran {
        let message =
            format!("{path} is from before the job's last run, whose progress would be lost");
        return recovery.with(
            Verdict::Unsafe,
            Finding::acceptable_blocker(codes::STATE_REWOUND, message)
                .next(job.suggest_storage_search()),
        );
    }
    recovery
}

#[cfg(test)]
mod tests;
