//! Asks the JobManager whether a job gets work done. The operator sees neither failovers nor
//! checkpoints.

use std::time::Duration;

use jiff::Timestamp;

use super::assessment::Assessment;
use crate::health::progress::{Cadence, Failures, SETTLING};
use crate::health::{Course, STALL, Symptom, log};
use crate::model::{Checkpointing, Facts, Finding, Phase, Severity, codes as general, time};
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::CHECKPOINT_INTERVAL;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::jobmanager::{self, Checkpoints, RestError};
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::status::{JobManagerState, JobState};

const DEFAULT_CHECKPOINT_TIMEOUT: Duration = Duration::from_secs(600);
/// No watch reports what a JobManager knows, so it is asked this often while the outcome depends on
/// its answer.
const POLL: Duration = Duration::from_secs(3);
/// Flink keeps this many of a job's exceptions, unless it is told otherwise.
const EXCEPTION_HISTORY: u64 = 16;
/// A restart loop that begins this soon after the job's start is blamed on the deployment.
const TRIAL: Duration = Duration::from_secs(300);

/// The job's failovers and overdue checkpoints. While there are any, the JobManager is polled.
pub fn symptoms(context: &ResourceContext) -> Vec<Symptom> {
    let symptoms: Vec<_> = restarting(context)
        .into_iter()
        .chain(overdue(context))
        .collect();
    if !symptoms.is_empty() && !context.facts.in_set {
        context.facts.look_again_in(POLL);
    }
    symptoms
}

fn restarting(context: &ResourceContext) -> Option<Symptom> {
    let (job, facts) = (context.job, context.facts);
    let failures = failures(job, facts);
    let course = match job.state() {
        JobState::Restarting | JobState::Failing => {
            // A rescale restarts the job too, so a failure that the job has outlived says nothing
            // of this restart.
            let in_loop = failures
                .filter(|failures| failures.is_loop() && !facts.has_passed(failures.outlived_at()));
            let known = in_loop.map(|failures| failures.first);
            let first_seen = first_seen_restarting(job, facts);
            Course::Since(
                known
                    .or(job.state_changed())
                    .map_or(first_seen, |known| known.min(first_seen)),
            )
        }
        _ => failures?.course(facts)?,
    };
    let (summary, message) = match failures.filter(Failures::is_loop) {
        Some(Failures { count, first, .. }) => (
            "the job keeps restarting",
            format!("the job has failed over at least {count} times since {first:.0}"),
        ),
        None => (
            "it has restarted after a failure",
            "the job is failing over".to_owned(),
        ),
    };
    Some(Symptom::new(
        summary,
        course,
        Finding::warning(codes::JOB_RESTARTING, message),
    ))
}

/// When this command first saw the job restart under the live spec.
fn first_seen_restarting(job: &Job, facts: &Facts) -> Timestamp {
    facts.first_seen(codes::JOB_RESTARTING, job.object.meta.generation)
}

/// The latest run of failovers. The exceptions are not asked for if the job last restored long ago,
/// and has checkpointed since.
fn failures(job: &Job, facts: &Facts) -> Option<Failures> {
    if job.state().is_terminal() || !is_askable(job) {
        return None;
    }
    let statistics = statistics_if_running(job, facts);
    if let Some(statistics) = &statistics {
        let is_recent = |restored: Timestamp| time::since(restored, facts.now) < STALL * 2;
        let may_loop =
            statistics.counts.restored > 1 && statistics.restored_at().is_some_and(is_recent);
        if statistics.has_completed_since_restore() && !may_loop {
            return None;
        }
    }
    if facts.is_incomplete() {
        return None;
    }
    let by_restores = statistics.as_ref().and_then(|statistics| {
        Failures::spread(
            statistics.counts.restored.checked_sub(1)?,
            job.started()?,
            statistics.restored_at()?,
        )
    });
    let Some(exceptions) = jobmanager::exceptions(job, facts) else {
        return by_restores;
    };
    let by_exceptions = Failures::latest(
        exceptions
            .iter()
            .filter_map(|exception| exception.time())
            .collect(),
    );
    // Rescaling in place restores too, but only after a checkpoint. Without one, every restore was
    // a failover.
    let has_checkpointed = statistics.is_some_and(|statistics| statistics.counts.completed > 0);
    let by_restores = if has_checkpointed { None } else { by_restores };
    let mut failures = by_restores
        .into_iter()
        .chain(by_exceptions)
        .max_by_key(|failures| failures.count)?;
    if failures.count >= EXCEPTION_HISTORY {
        // The loop began before the oldest exception that Flink has kept.
        let first_seen = first_seen_restarting(job, facts);
        let began = match job.started() {
            Some(started) if !has_checkpointed && !job.is_stable() => started,
            _ => first_seen,
        };
        failures.first = failures.first.min(began);
    }
    Some(failures)
}

/// Whether the job's restart loop began soon after this deployment, so that its spec has never
/// really worked.
pub fn has_looped_from_the_start(context: &ResourceContext) -> bool {
    let job = context.job;
    let began = failures(job, context.facts)
        .filter(Failures::is_loop)
        .map(|failures| failures.first);
    let is_first_run = job.started() >= job.reconciled_at();
    is_first_run
        && began
            .zip(job.started())
            .is_some_and(|(began, started)| time::since(started, began) < TRIAL)
}

/// Checkpoints that are overdue by the job's own interval, or by `--max-checkpoint-age`.
pub fn overdue(context: &ResourceContext) -> Option<Symptom> {
    let (job, facts) = (context.job, context.facts);
    let statistics = statistics_if_running(job, facts)?;
    let last = statistics.completed_at();
    let since = last.or(job.started().max(job.state_changed()))?;
    let limit = match facts.tolerance.max_checkpoint_age {
        Some(limit) => limit,
        None => longest_gap(context, &statistics, since)?,
    };
    if !facts.has_passed(time::after(since, limit)) {
        return None;
    }
    let mut message = match last {
        Some(last) => {
            let age = time::brief(
                time::since(last, facts.now).saturating_add(statistics.last_duration()),
            );
            format!("the last checkpoint completed at {last:.0}, so a restart goes back {age}")
        }
        None => format!("no checkpoint has completed since the job started to run at {since:.0}"),
    };
    message.push_str(&format!(
        "; one is due every {} at the latest",
        time::brief(limit)
    ));
    let restores = statistics.counts.restored;
    if restores > 1 && !statistics.has_completed_since_restore() {
        message.push_str(&format!(
            "; the job has failed over {} times ({restores} restores)",
            restores - 1
        ));
    }
    if let Some(why) = statistics.failure_since_completed() {
        message.push_str(&format!(
            "; the latest of {} failed ones says: {}",
            statistics.counts.failed,
            log::gist(why)
        ));
    }
    let finding = Finding::warning(codes::CHECKPOINTS_OVERDUE, message);
    Some(Symptom::new(
        "its checkpoints are overdue",
        Course::Inconclusive,
        finding,
    ))
}

/// How long after `since` the next checkpoint may take. `None` if it is too early for any to be
/// overdue, or if the job is not known to checkpoint at an interval.
fn longest_gap(
    context: &ResourceContext,
    statistics: &Checkpoints,
    since: Timestamp,
) -> Option<Duration> {
    let (job, facts) = (context.job, context.facts);
    let setting = |key| {
        context
            .deployed_config()
            .text(&[key])
            .and_then(settings::duration)
    };
    let gap = |interval: Duration, timeout: Duration| {
        let is_under_way =
            statistics.counts.in_progress > 0 && statistics.failure_since_completed().is_none();
        let last_duration = statistics.last_duration();
        Cadence {
            interval,
            last_duration,
            in_progress: is_under_way.then_some(timeout),
        }
        .longest_gap()
    };
    // Nothing is overdue this soon, so a job that has just checkpointed costs no further request.
    if !facts.has_passed(time::after(since, gap(Duration::ZERO, Duration::ZERO))) {
        return None;
    }
    // The program can set these in its code, so what the JobManager reports comes before the
    // configuration.
    let (interval, timeout) = match jobmanager::checkpoint_config(job, facts) {
        Some(config) => (
            Duration::from_millis(config.interval.max(config.min_pause)),
            Duration::from_millis(config.timeout),
        ),
        None => (
            setting(CHECKPOINT_INTERVAL)?
                .max(setting("execution.checkpointing.min-pause").unwrap_or_default()),
            setting("execution.checkpointing.timeout").unwrap_or(DEFAULT_CHECKPOINT_TIMEOUT),
        ),
    };
    match setting("execution.checkpointing.interval-during-backlog") {
        // With this setting the job takes no checkpoints while it works off a backlog, and nothing
        // shows whether it is doing that.
        Some(Duration::ZERO) if statistics.failure_since_completed().is_none() => None,
        backlog => Some(gap(interval.max(backlog.unwrap_or_default()), timeout)),
    }
}

/// Whether the job has only just begun to run, with too little to show for it. A release that
/// fails on its first records is `RUNNING` for a moment too, and can complete a checkpoint in it.
pub fn is_settling(context: &ResourceContext) -> bool {
    let (job, facts) = (context.job, context.facts);
    let Some(statistics) = statistics_if_running(job, facts) else {
        return false;
    };
    let has_checkpointed = statistics.has_completed_since_restore();
    let has_kept_going = statistics.counts.completed > 1 && statistics.counts.restored <= 1;
    // A write is about to say that its release is good, and so asks for more than a look does.
    if has_checkpointed && (has_kept_going || context.our_write.is_none()) {
        return false;
    }
    let after_start = job
        .state_changed()
        .map(|changed| time::after(changed, SETTLING));
    let after_failure = if has_checkpointed {
        None
    } else {
        failures(job, facts).map(|failures| failures.outlived_at())
    };
    let is_settling = after_start
        .max(after_failure)
        .is_some_and(|settled| !facts.has_passed(settled));
    if is_settling {
        facts.look_again_in(POLL / 3);
    }
    is_settling
}

/// The root cause of the job's latest failure, while that may be why it does not run.
pub fn last_exception(job: &Job, facts: &Facts) -> Option<Finding> {
    let is_recent = |failures: Failures| time::since(failures.last, facts.now) < STALL;
    if !is_askable(job)
        || !(job.state().is_failing() || failures(job, facts).is_some_and(is_recent))
    {
        return None;
    }
    let latest = jobmanager::exceptions(job, facts)?
        .into_iter()
        .max_by_key(|exception| exception.time())?;
    let task = latest
        .task_name
        .map(|task| format!(" in task {}", log::gist(&task)))
        .unwrap_or_default();
    Some(Finding::warning(
        codes::JOB_EXCEPTION,
        format!(
            "the job last failed{task} with {}",
            log::gist(&latest.stacktrace)
        ),
    ))
}

/// The assessment of a suspended job that runs all the same. The operator keeps the JobManager
/// after a suspend, and without HA it runs the job anew when its container restarts.
pub fn runs_while_suspended(job: &Job, facts: &Facts) -> Option<Assessment> {
    if job.resource_type != ResourceType::Application || !job.job_manager_is(JobManagerState::Ready)
    {
        return None;
    }
    // A job that started before the stop is only the JobManager's cached answer.
    let stopped = job.state_changed().max(job.reconciled_at());
    let mut jobs = jobmanager::overview(job, facts).ok()?.into_iter();
    let running = jobs.find(|found| {
        !found.state.is_terminal() && time::from_millis(found.start_time) > stopped
    })?;
    let message = format!(
        "the JobManager has restarted and runs job {} again, without the state that it was \
         suspended with; a resume replaces that run",
        running.jid
    );
    let finding =
        Finding::warning(codes::RUNS_WHILE_SUSPENDED, message).next(job.suggest("resume"));
    Some(Assessment::new(
        Phase::Degraded,
        "suspended, but the job runs",
        [finding],
    ))
}

/// What `wait --for checkpoint` goes by.
pub fn checkpointing(job: &Job, facts: &Facts) -> Checkpointing {
    if job.resource_type == ResourceType::SessionCluster {
        return Checkpointing::Never;
    }
    if job.state() != JobState::Running {
        return Checkpointing::NotYet;
    }
    match jobmanager::checkpoints(job, facts) {
        Ok(statistics) if statistics.has_completed_since_restore() => Checkpointing::Completed,
        Ok(_)
            if jobmanager::checkpoint_config(job, facts).is_some_and(|config| config.is_off()) =>
        {
            Checkpointing::Never
        }
        Err(why @ RestError::Forbidden) => Checkpointing::Forbidden(why.to_string()),
        // Flink also answers 404 for a job that it does not know, so a second call has to show that
        // it knows this one.
        Err(RestError::NotFound) if jobmanager::exceptions(job, facts).is_some() => {
            Checkpointing::Never
        }
        _ => Checkpointing::NotYet,
    }
}

/// The finding for a running job whose JobManager could not be asked, so that it is called ready on
/// the operator's status alone.
pub fn not_looked_at(job: &Job, facts: &Facts) -> Option<Finding> {
    if job.resource_type == ResourceType::SessionCluster || job.state() != JobState::Running {
        return None;
    }
    let why = jobmanager::checkpoints(job, facts)
        .err()
        .filter(|why| *why != RestError::NotFound)?;
    let severity = if facts.tolerance.max_checkpoint_age.is_some() {
        Severity::Warning
    } else {
        Severity::Info
    };
    let message = format!("its checkpoints and failovers were not looked at: {why}");
    Some(Finding::warning(general::NOT_READABLE, message).softened(severity))
}

/// Whether the status says that there is a JobManager which knows the job.
fn is_askable(job: &Job) -> bool {
    let is_up =
        job.resource_type == ResourceType::SessionJob || job.job_manager_is(JobManagerState::Ready);
    is_up
        && job.resource_type != ResourceType::SessionCluster
        && job.state() != JobState::Reconciling
}

fn statistics_if_running(job: &Job, facts: &Facts) -> Option<Checkpoints> {
    if job.resource_type == ResourceType::SessionCluster || job.state() != JobState::Running {
        return None;
    }
    jobmanager::checkpoints(job, facts).ok()
}
