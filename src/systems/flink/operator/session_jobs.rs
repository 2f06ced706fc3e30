//! What becomes of a session cluster's jobs when it restarts.

use super::recovery::{StateRecovery, through_ha};
use crate::model::{Finding, Object, Verdict};
use crate::systems::evidence;
use crate::systems::flink::observe::config::HaKind;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::jobmanager::{self, JobSummary, RestError};
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::status::JobManagerState;
use crate::systems::flink::{codes, ha};

/// The names of the jobs that a session cluster's restart stops, as far as they can be seen.
pub fn names(context: &ResourceContext) -> Vec<String> {
    let managed = context.session_jobs(true).unwrap_or_default();
    let direct = submitted_directly(context).unwrap_or_default();
    let direct = direct
        .into_iter()
        .map(|job| format!("{} with the ID {}", job.name, job.jid));
    managed
        .iter()
        .map(|job| job.name().to_owned())
        .chain(direct)
        .collect()
}

/// The running jobs that came through the REST API or an SQL client. No resource stands for them,
/// and the operator does not look for them.
fn submitted_directly(context: &ResourceContext) -> Result<Vec<JobSummary>, RestError> {
    let cluster = context.job;
    if cluster.job_manager_is(JobManagerState::Missing) {
        return Ok(Vec::new());
    }
    let managed = context.session_jobs(false).unwrap_or_default();
    let managed: Vec<_> = managed
        .into_iter()
        .filter_map(|object| Job::read(object).ok())
        .collect();
    let is_up = cluster.job_manager_is(JobManagerState::Ready)
        || cluster.job_manager_is(JobManagerState::DeployedNotReady);
    let mut jobs = match jobmanager::overview(cluster, context.facts) {
        // The operator's ERROR can outlast its cause, but silence bears it out.
        Err(_) if !is_up => Vec::new(),
        answer => answer?,
    };
    jobs.retain(|job| {
        !job.state.is_terminal() && managed.iter().all(|known| known.id() != Some(&job.jid))
    });
    Ok(jobs)
}

/// What becomes of the state of a session cluster's running jobs when the cluster is created again.
pub fn after_restart(context: &ResourceContext) -> StateRecovery {
    let jobs = match context.session_jobs(true) {
        Ok(jobs) => jobs,
        Err(why) => return StateRecovery::unknown(evidence::unreadable("its session jobs", &why)),
    };
    let names = names(context);
    let listed = if names.is_empty() {
        "its session jobs (none)".to_owned()
    } else {
        format!("its session jobs ({})", names.join(", "))
    };
    let stopped = |why: &str| {
        let message = format!("{listed} would be stopped, and {why}");
        StateRecovery::of(
            Verdict::Unsafe,
            [Finding::acceptable_blocker(codes::SESSION_JOBS, message)],
        )
    };
    match context.ha() {
        HaState::Seen(metadata) if names.is_empty() && metadata.job_ids.is_empty() => {
            StateRecovery::of(Verdict::Stateless, [])
        }
        HaState::Off if names.is_empty() => match submitted_directly(context) {
            Ok(_) => StateRecovery::of(Verdict::Stateless, []),
            Err(why) => StateRecovery::unknown(Finding::acceptable_blocker(
                codes::STATE_UNKNOWN,
                format!(
                    "there is no HA, and jobs from the REST API or an SQL client may run on it: {why}"
                ),
            )),
        },
        HaState::Off => {
            stopped("there is no HA to bring them back; stop each with a savepoint first")
        }
        _ if context.config.ha() == HaKind::Off => {
            stopped("the new spec has no HA to bring them back")
        }
        _ if context.changes_ha_kind() => {
            stopped("their metadata is not in the new spec's kind of HA")
        }
        ha => {
            let restart = Finding::info(
                codes::SESSION_JOBS,
                format!("{listed} restart with it, from HA metadata"),
            );
            let mut recovery = through_ha(context).with(Verdict::Safe, restart);
            if let HaState::Seen(metadata) = ha {
                for finding in jobs.iter().filter_map(|job| forgotten_job(job, metadata)) {
                    recovery = recovery.with(Verdict::Unsafe, finding);
                }
            }
            recovery
        }
    }
}

/// The blocker for a session job that the HA metadata lacks. Judging the metadata alone cannot find
/// such a job.
fn forgotten_job(object: &Object, metadata: &ha::HaMetadata) -> Option<Finding> {
    let job = Job::read(object).ok()?;
    let (name, id) = (object.name(), job.id()?);
    let (code, lack) = if !metadata.has_job_graph(id) {
        (
            codes::HA_JOB_GRAPH_MISSING,
            "no usable job graph key, and would not come back",
        )
    } else if job.live.spec.is_stateful() && !metadata.job_ids.iter().any(|known| known == id) {
        (
            codes::HA_METADATA_MISSING,
            "no HA metadata, and would not go on from a checkpoint",
        )
    } else {
        return None;
    };
    Some(
        Finding::acceptable_blocker(code, format!("session job {name} has {lack}"))
            .next(job.suggest("suspend")),
    )
}
