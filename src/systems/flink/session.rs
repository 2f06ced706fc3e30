//! What becomes of a session cluster's jobs when it restarts.

use super::job::Job;
use super::outlook::{Outlook, through_ha};
use super::situation::{Ha, Situation};
use super::{codes, ha};
use crate::model::{Finding, Object, Verdict};

pub fn outlook(situation: &Situation) -> Outlook {
    let jobs = match situation.session_jobs(true) {
        Ok(jobs) => jobs,
        Err(why) => {
            return Outlook::unknown(crate::systems::evidence::unreadable(
                "its session jobs",
                &why,
            ));
        }
    };
    let names: Vec<_> = jobs.iter().map(|job| job.name()).collect();
    let listed = format!(
        "its session jobs ({})",
        if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        }
    );
    match situation.ha() {
        Ha::Seen(metadata) if names.is_empty() && metadata.job_ids.is_empty() => {
            Outlook::of(Verdict::Stateless, [])
        }
        Ha::Off if names.is_empty() => Outlook::of(Verdict::Stateless, []),
        Ha::Off => Outlook::of(
            Verdict::Unsafe,
            [Finding::blocker(
                codes::SESSION_JOBS,
                format!(
                    "{listed} would be stopped, and there is no HA to bring them back; suspend them first"
                ),
            )],
        ),
        _ if situation.config.ha() == super::config::HaKind::Off => Outlook::of(
            Verdict::Unsafe,
            [Finding::blocker(
                codes::SESSION_JOBS,
                format!("{listed} would be stopped, and the new spec has no HA to bring them back"),
            )],
        ),
        _ if situation.changes_ha_kind() => Outlook::of(
            Verdict::Unsafe,
            [Finding::blocker(
                codes::SESSION_JOBS,
                format!(
                    "{listed} would be stopped, and their metadata is not in the new spec's kind of HA"
                ),
            )],
        ),
        ha => {
            let restart = Finding::info(
                codes::SESSION_JOBS,
                format!("{listed} restart with it, from HA metadata"),
            );
            let outlook = through_ha(situation).with(Verdict::Safe, restart);
            let Ha::Seen(metadata) = ha else {
                return outlook;
            };
            let forgotten = jobs.iter().filter_map(|job| forgotten_job(job, metadata));
            forgotten.fold(outlook, |outlook, finding| {
                outlook.with(Verdict::Unsafe, finding)
            })
        }
    }
}

/// The metadata alone cannot tell of a job that it has nothing of.
fn forgotten_job(object: &Object, metadata: &ha::HaMetadata) -> Option<Finding> {
    let job = Job::read(object).ok()?;
    let (name, id) = (object.name(), job.id()?);
    let (code, lack) = match () {
        () if !metadata.has_job_graph(id) => (
            ha::codes::HA_JOB_GRAPH_MISSING,
            "no usable job graph key, and would not come back",
        ),
        () if job.live.spec.is_stateful() && !metadata.job_ids.iter().any(|known| known == id) => (
            ha::codes::HA_METADATA_MISSING,
            "no HA ConfigMap, and would not go on from a checkpoint",
        ),
        () => return None,
    };
    Some(
        Finding::blocker(code, format!("session job {name} has {lack}"))
            .next(job.suggest("suspend")),
    )
}
