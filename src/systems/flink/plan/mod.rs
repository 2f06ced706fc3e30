//! Plans for every write on a Flink resource.

mod change;
mod rebuild;
mod redeploy;
mod restore;
mod rollback;
mod savepoint;

use serde_json::Value;

use self::change::change;
use super::job::{Job, JobState, Shape};
use super::situation::Situation;
use super::spec::Spec;
use super::{BLUE_GREEN, codes};
use crate::model::{Facts, Finding, Object, Plan, Request, Revision, codes as general, json};
use crate::systems::Planning;

pub fn plan(planning: &Planning, facts: &Facts) -> Plan {
    let live = planning.past.live;
    if let Some(refusal) = blue_green(live) {
        return Plan::refused([refusal]);
    }
    let job = match Job::read(live) {
        Ok(job) => job,
        Err(why) => {
            return Plan::refused([Finding::refusal(
                general::STATUS_UNREADABLE,
                format!("cannot tell what the operator would do: {why}"),
            )]);
        }
    };
    let with = |path: &[&str], value: Value| {
        let mut wanted = job.live.raw.clone();
        json::set(&mut wanted, path, value);
        wanted
    };
    match planning.request {
        Request::Rollback(options) => rollback::plan(&job, planning, options, facts),
        Request::Upgrade { wanted } => change(&job, wanted.clone(), "update the spec", facts),
        Request::Restart if job.live.spec.is_suspended() => Plan::refused([Finding::refusal(
            codes::JOB_NOT_RUNNING,
            "it is suspended, so there is nothing to restart",
        )
        .next(job.suggest("resume"))]),
        Request::Restart => {
            let nonce = fresh_nonce(&job, planning.past.timeline, |spec| spec.restart_nonce);
            change(
                &job,
                with(&["restartNonce"], nonce.into()),
                "change restartNonce",
                facts,
            )
        }
        Request::MigrateMeta(_) => planning.unsupported(),
        _ if job.shape == Shape::SessionCluster => Plan::refused([Finding::refusal(
            general::UNSUPPORTED,
            format!(
                "a session cluster has no job of its own to {}; name its session jobs",
                planning.request.verb()
            ),
        )]),
        Request::Restore {
            from,
            allow_non_restored_state,
        } => restore::plan(
            &job,
            planning,
            from.as_deref(),
            *allow_non_restored_state,
            facts,
        ),
        Request::Savepoint => savepoint::plan(&job, planning, facts),
        Request::Suspend
            if job.state() == JobState::Finished
                && !job.is_stopped()
                && !job.live.spec.is_suspended() =>
        {
            Plan::nothing(Finding::info(
                codes::JOB_FINISHED,
                "the job has finished; resuming it later would run it again, so it is left as it is",
            ))
        }
        Request::Suspend => {
            let mut plan = change(
                &job,
                with(&["job", "state"], "suspended".into()),
                "set job.state to suspended",
                facts,
            );
            plan.saves = std::iter::once(live.backup())
                .chain(Situation::live(&job, facts).ha_backup().unwrap_or_default())
                .collect();
            plan
        }
        Request::Resume if job.live.spec.is_suspended() => change(
            &job,
            with(&["job", "state"], "running".into()),
            "set job.state to running",
            facts,
        ),
        Request::Resume => change(&job, job.live.raw.clone(), "", facts),
    }
}

fn drops_unclaimed_state() -> Finding {
    let message = "allowNonRestoredState drops the state of any operator that the program lacks, and stays on for later upgrades";
    Finding::warning(codes::NON_RESTORED_STATE, message)
}

fn blue_green(live: &Object) -> Option<Finding> {
    let parent = live
        .meta
        .owner_references
        .iter()
        .find(|owner| owner.kind == BLUE_GREEN.kind)
        .map(|owner| owner.name.as_str());
    let message = match parent {
        _ if live.resource == BLUE_GREEN => {
            "a FlinkBlueGreenDeployment can only be read; change its template with kubectl"
                .to_owned()
        }
        Some(parent) => {
            format!(
                "it belongs to the FlinkBlueGreenDeployment {parent}, which would overwrite any change"
            )
        }
        None => live.label("flink/blue-green-deployment-type").map(|_| {
            "it belongs to a FlinkBlueGreenDeployment, which would overwrite any change".to_owned()
        })?,
    };
    Some(Finding::refusal(general::UNSUPPORTED, message))
}

/// A value that this nonce has never had. It is the same on a rerun, so that two runs make one write.
fn fresh_nonce(job: &Job, timeline: &[Revision], nonce: impl Fn(&Spec) -> Option<i64>) -> i64 {
    let recorded = job
        .reconciled
        .iter()
        .chain(&job.stable)
        .map(|recorded| &recorded.written.spec);
    let mut used: Vec<i64> = recorded
        .chain([&job.live.spec])
        .filter_map(&nonce)
        .collect();
    used.extend(
        timeline
            .iter()
            .filter(|revision| revision.applied)
            .filter_map(|revision| nonce(&Spec::of(revision.spec())?)),
    );
    let above = used
        .iter()
        .max()
        .map_or(Some(1), |highest| highest.checked_add(1));
    above
        .or_else(|| (1..).find(|candidate| !used.contains(candidate)))
        .unwrap_or(1)
}
