//! `check`: would the job's state come back?

pub mod deletion;
mod drain;
mod files;
mod operator_upgrade;
pub mod spec;

use super::codes;
use super::observe::context::ResourceContext;
use super::observe::workloads;
use super::operator::old_plan;
use super::operator::predict::{self, JobUpgrade};
use super::operator::recovery::{self, StateRecovery};
use super::operator::state;
use super::resource::job::{Job, ResourceType};
use super::resource::status::JobManagerState;
use super::status::phase::assess;
use super::status::{self, progress, symptoms};
use crate::health;
use crate::model::{
    Check, CheckOptions, Facts, Finding, Object, Phase, Purpose, RecreatedFrom, Severity, Verdict,
    codes as general,
};
use crate::systems::evidence;

/// The verdict on a FlinkDeployment or FlinkSessionJob: the worse of those on a restart and on an
/// upgrade.
pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let job = &match Job::read(live) {
        Ok(job) => job,
        Err(why) => {
            return Check {
                findings: status::unreadable(live, &why).findings,
                ..Check::default()
            };
        }
    };
    let context = &ResourceContext::live(job, facts);
    let mut check = Check {
        verdict: Verdict::Safe,
        ..Check::default()
    };

    if job.reconciled.is_none()
        && job.live.spec.is_suspended()
        && job.object.value().get("status").is_some()
    {
        // It was created as suspended, and has no state but what it may be given.
        add(&mut check, state::after(context, &JobUpgrade::First));
    } else if job.reconciled.is_none() && job.id().is_none() {
        check.verdict = Verdict::Unknown;
        check.findings.push(Finding::warning(
            general::STATUS_EMPTY,
            "the operator has not deployed it, so it has no state to check",
        ));
    } else {
        add_recoveries(&mut check, context, options);
    }
    if job.object.is_deleting() {
        add(
            &mut check,
            StateRecovery::of(Verdict::Unsafe, [evidence::being_deleted(job.object)]),
        );
    }
    if let Some(release) = options.operator_version {
        add(
            &mut check,
            operator_upgrade::operator_upgrade(context, release),
        );
    }
    check.findings.extend(hazards(context));
    if job.resource_type != ResourceType::SessionCluster {
        check.recreated_from = Some(
            job.live
                .spec
                .initial_path()
                .map_or(RecreatedFrom::Empty, |path| {
                    RecreatedFrom::Path(path.to_owned())
                }),
        );
    }
    if !context.facts.in_set && job.resource_type != ResourceType::SessionJob {
        check.findings.extend(health::pods::warnings(
            workloads::pods(job, context.facts)
                .present()
                .unwrap_or_default(),
        ));
    }
    check
}

/// Adds what a restart and an upgrade would do to the state, as far as `options` ask about each.
fn add_recoveries(check: &mut Check, context: &ResourceContext, options: &CheckOptions) {
    let job = context.job;
    let mut predictions = Vec::new();
    if options.covers(Purpose::Restart) {
        let node = options.node.as_deref();
        let failover = node.and_then(|node| drain::task_failover(context, node));
        let prediction = failover.unwrap_or_else(|| after_restart(context));
        predictions.push((Purpose::Restart, prediction));
    }
    if options.covers(Purpose::Upgrade) {
        predictions.push((Purpose::Upgrade, after_upgrade(context)));
    }
    for (purpose, (upgrade, mut recovery)) in predictions {
        if options.deep {
            files::verify(context, &upgrade, purpose, &mut recovery);
        } else {
            for pointer in recovery
                .findings
                .iter_mut()
                .filter(|finding| finding.code == codes::HA_POINTER)
            {
                pointer.message = format!("its files were not checked: {}", pointer.message);
                pointer.next = Some(job.suggest("check").args(["--deep"]));
            }
        }
        add(check, unless_starting(context, recovery));
        if purpose == Purpose::Upgrade && upgrade == JobUpgrade::HaState {
            // The state would come back, so the verdict stands.
            let blocker = old_plan::blocker(context);
            check
                .findings
                .extend(blocker.map(|it| it.softened(Severity::Warning)));
        }
    }
    if check.verdict != Verdict::Stateless && !job.is_stopped() {
        check
            .findings
            .extend(progress::overdue(context).and_then(|symptom| symptom.finding));
    }
}

/// Folds one recovery into the check, which keeps the worst verdict and the first restore point.
fn add(check: &mut Check, recovery: StateRecovery) {
    check.verdict = check.verdict.min(recovery.verdict);
    check.restore_point = check
        .restore_point
        .take()
        .or(recovery.source.and_then(|source| source.point));
    for finding in recovery.findings {
        // In a check nothing is blocked by a doubt, and a stateless job is no cause for alarm.
        let finding = match recovery.verdict {
            Verdict::Unknown => finding.softened(Severity::Warning),
            Verdict::Stateless => finding.softened(Severity::Info),
            _ => finding,
        };
        if !check
            .findings
            .iter()
            .any(|known| known.message == finding.message)
        {
            check.findings.push(finding);
        }
    }
}

/// What a change of the spec would do now.
fn after_upgrade(context: &ResourceContext) -> (JobUpgrade, StateRecovery) {
    let upgrade = if context.job.is_stopped() {
        predict::for_stopped_job(context)
    } else {
        predict::for_running_job(context)
    };
    let recovery = state::after(context, &upgrade);
    (upgrade, recovery)
}

/// What the loss of the job's pods would do now.
fn after_restart(context: &ResourceContext) -> (JobUpgrade, StateRecovery) {
    let job = context.job;
    // With no job running, only the operator can bring it back, as it would in an upgrade.
    if job.resource_type == ResourceType::SessionCluster
        || job.is_stopped()
        || job.state().is_terminal()
    {
        return after_upgrade(context);
    }
    // A JobManager that never ran has left no metadata, and its next pod is given the same path.
    if job.job_manager_is(JobManagerState::Error) && context.has_metadata() == Some(false) {
        let (upgrade, recovery) = after_upgrade(context);
        if matches!(upgrade, JobUpgrade::Path(Some(_))) {
            return (upgrade, recovery);
        }
    }
    let mut recovery = recovery::through_ha(context);
    if context.config.is_stateless() && recovery.verdict != Verdict::Safe {
        return (JobUpgrade::Empty, StateRecovery::of(Verdict::Stateless, []));
    }
    if job.job_manager_is(JobManagerState::Missing) {
        recovery.findings.push(match context.has_metadata() {
            Some(false) => recovery::way_out(
                context,
                "the JobManager is missing, and there is no HA metadata",
            ),
            Some(true) => Finding::warning(
                codes::JOBMANAGER_MISSING,
                "the JobManager is missing; the operator finds HA metadata, and will recover it",
            ),
            None => Finding::warning(codes::JOBMANAGER_MISSING, "the JobManager is missing"),
        });
        if context.has_metadata() == Some(false) {
            recovery.verdict = Verdict::Unsafe;
        }
    }
    (
        JobUpgrade::HaState,
        state::unless_on_pod_disk(context, &JobUpgrade::HaState, recovery),
    )
}

/// Turns the blockers of a job that is still starting into a warning. Such a job has written no HA
/// metadata yet, which is no danger while it has no state at all, or while the path that it starts
/// from is still known.
fn unless_starting(context: &ResourceContext, mut recovery: StateRecovery) -> StateRecovery {
    let job = context.job;
    let not_yet = [
        codes::HA_METADATA_MISSING,
        codes::HA_NO_CHECKPOINT,
        codes::NO_RESTORE_PATH,
        codes::MANUAL_RESTORE_REQUIRED,
    ];
    let has_nothing_to_lose =
        job.stable.is_none() || (!job.is_stopped() && job.real_status_path().is_some());
    let is_premature = |finding: &Finding| finding.blocks() && not_yet.contains(&finding.code);
    if job.is_stable() || !has_nothing_to_lose || !recovery.findings.iter().any(is_premature) {
        return recovery;
    }
    if symptoms::judge(context, assess(context, None)).phase != Phase::Progressing {
        return recovery;
    }
    recovery.findings.retain(|finding| !is_premature(finding));
    if !recovery.findings.iter().any(Finding::blocks) {
        recovery.verdict = Verdict::Unknown;
    }
    let message =
        "the job is still starting, and has yet to take the checkpoint that a restart would use";
    let wait = job.suggest("wait").args(["--for", "checkpoint"]);
    recovery
        .findings
        .push(Finding::warning(general::ROLLOUT_UNDER_WAY, message).next(wait));
    recovery
}

/// How the job could lose its state later, though nothing is wrong now.
fn hazards(context: &ResourceContext) -> Vec<Finding> {
    let job = context.job;
    let spec = &job.live.spec;
    if !spec.is_stateful() || job.reconciled.is_none() {
        return Vec::new();
    }
    let recreated = match spec.initial_path() {
        Some(path) => Finding::warning(
            codes::STALE_RESTORE_PATH,
            format!("if recreated from this spec, it would start from the old state at {path}"),
        ),
        None => Finding::detail(
            codes::RECREATED_EMPTY,
            "if recreated from this spec, it would start empty",
        ),
    };
    let mut findings = vec![recreated];
    let is_recorded_as_stateless = job
        .recorded_spec()
        .is_some_and(|recorded| !recorded.is_stateful());
    if is_recorded_as_stateless && job.is_modern() && !job.is_stopped() {
        findings.push(Finding::detail(
            codes::NEVER_UPGRADED,
            "if somebody cancels the job outside the operator, it is started again without its \
             state; one upgrade or restart ends that risk",
        ));
    }

    if context.config.drops_unclaimed_state() {
        findings.push(Finding::warning(
            codes::NON_RESTORED_STATE,
            "allowNonRestoredState (or ignore-unclaimed-state) is on, so a new program may silently \
             drop state",
        ));
    }
    findings.extend(
        recovery::restart_failed_hazard(job, context)
            .map(|finding| finding.softened(Severity::Warning)),
    );
    findings
}
