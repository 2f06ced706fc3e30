//! What becomes of a session cluster's jobs when it restarts.

use super::recovery::{StateRecovery, through_ha};
use crate::model::{Finding, Object, Verdict};
use crate::systems::evidence;
use crate::systems::flink::observe::config::HaKind;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::{codes, ha};

/// What becomes of the state of a session cluster's running jobs when the cluster is created again.
pub fn after_restart(context: &ResourceContext) -> StateRecovery {
    let jobs = match context.session_jobs(true) {
        Ok(jobs) => jobs,
        Err(why) => return StateRecovery::unknown(evidence::unreadable("its session jobs", &why)),
    };
    let names: Vec<_> = jobs.iter().map(|job| job.name()).collect();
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
        HaState::Off if names.is_empty() => StateRecovery::of(Verdict::Stateless, []),
        HaState::Off => stopped("there is no HA to bring them back; suspend them first"),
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
            "no HA ConfigMap, and would not go on from a checkpoint",
        )
    } else {
        return None;
    };
    Some(
        Finding::acceptable_blocker(code, format!("session job {name} has {lack}"))
            .next(job.suggest("suspend")),
    )
}
