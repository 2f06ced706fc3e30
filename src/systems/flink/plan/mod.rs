//! Plans for every write on a Flink resource.

mod change;
mod earlier_spec;
mod earlier_state;
pub mod nonce;
pub mod parallelism;
mod redeploy;
mod restore;
pub mod risks;
mod rollback;
mod savepoint;

use serde_json::Value;

use self::change::change;
use self::nonce::fresh_nonce;
use super::codes;
use super::observe::context::ResourceContext;
use super::resource::job::{Job, ResourceType};
use super::resource::kinds::BLUE_GREEN;
use super::resource::spec::Spec;
use super::resource::status::JobState;
use super::restore_points::first_start;
use crate::model::{Facts, Finding, FirstStep, Object, Plan, Request, codes as general, json};
use crate::systems::Planning;

/// The plan for a request, with every blocker that Flink's operator gives cause for.
pub fn plan(planning: &Planning, facts: &Facts) -> Plan {
    let live = planning.past.live;
    if let Some(refusal) = of_blue_green_side(live) {
        return Plan::refused([refusal]);
    }
    let job = match Job::read(live) {
        Ok(job) => job,
        Err(why) => {
            return Plan::refused([Finding::hard_blocker(
                general::STATUS_UNREADABLE,
                format!("cannot tell what the operator would do: {why}"),
            )]);
        }
    };
    let mut plan = of_request(&job, planning, facts);
    if matches!(plan.first, FirstStep::Write(_))
        && let Some(wanted) = plan.spec.as_ref().and_then(Spec::of)
    {
        let context = ResourceContext::new(&job, &wanted, facts);
        plan.findings.extend(first_start::leaves_state_behind(
            &context,
            planning.past.timeline,
        ));
    }
    plan
}

/// The same, for a job that has been read and may be written to.
pub fn of_request(job: &Job, planning: &Planning, facts: &Facts) -> Plan {
    match planning.request {
        Request::Rollback(options) => rollback::plan(job, planning, options, facts),
        Request::Upgrade { wanted } => change(job, wanted.clone(), "update the spec", facts),
        Request::Restart => restart(job, planning, facts),
        Request::MigrateMeta(_) => planning.unsupported(),
        _ if job.resource_type == ResourceType::SessionCluster => {
            Plan::refused([Finding::hard_blocker(
                general::UNSUPPORTED,
                format!(
                    "a session cluster has no job of its own to {}; name its session jobs",
                    planning.request.verb()
                ),
            )])
        }
        Request::Restore {
            from,
            allow_non_restored_state,
        } => restore::plan(
            job,
            planning,
            from.as_deref(),
            *allow_non_restored_state,
            facts,
        ),
        Request::Savepoint => savepoint::plan(job, planning, facts),
        Request::Suspend => suspend(job, facts),
        Request::Resume => resume(job, facts),
    }
}

fn restart(job: &Job, planning: &Planning, facts: &Facts) -> Plan {
    if job.live.spec.is_suspended() {
        let message = "it is suspended, so there is nothing to restart";
        return Plan::refused([
            Finding::hard_blocker(codes::JOB_NOT_RUNNING, message).next(job.suggest("resume"))
        ]);
    }
    let nonce = fresh_nonce(job, planning.past.timeline, |spec| spec.restart_nonce);
    let wanted = live_spec_with(job, &["restartNonce"], nonce.into());
    change(
        job,
        wanted,
        "ask the operator for a restart (restartNonce)",
        facts,
    )
}

fn suspend(job: &Job, facts: &Facts) -> Plan {
    if job.state() == JobState::Finished && !job.is_stopped() && !job.live.spec.is_suspended() {
        return Plan::nothing(Finding::info(
            codes::JOB_FINISHED,
            "the job has finished; resuming it later would run it again, so it is left as it \
             is",
        ));
    }
    let wanted = live_spec_with(job, &["job", "state"], "suspended".into());
    let plan = change(job, wanted, "set job.state to suspended", facts);
    let ha_backup = ResourceContext::live(job, facts)
        .ha_backup()
        .unwrap_or_default();
    Plan {
        saves: std::iter::once(job.object.backup())
            .chain(ha_backup)
            .collect(),
        ..plan
    }
}

fn resume(job: &Job, facts: &Facts) -> Plan {
    let wanted = if job.live.spec.is_suspended() {
        live_spec_with(job, &["job", "state"], "running".into())
    } else {
        // Nothing is written, but a start that is under way is still followed.
        job.live.raw.clone()
    };
    change(job, wanted, "set job.state to running", facts)
}

fn live_spec_with(job: &Job, path: &[&str], value: Value) -> Value {
    let mut wanted = job.live.raw.clone();
    json::set(&mut wanted, path, value);
    wanted
}

/// The refusal to write to one side of a FlinkBlueGreenDeployment.
fn of_blue_green_side(live: &Object) -> Option<Finding> {
    let mut owners = live.meta.owner_references.iter();
    let parent = owners.find(|owner| owner.kind == BLUE_GREEN.kind);
    if parent.is_none() && live.label("flink/blue-green-deployment-type").is_none() {
        return None;
    }
    let name = parent.map(|it| format!(" {}", it.name)).unwrap_or_default();
    let message = format!(
        "it belongs to the FlinkBlueGreenDeployment{name}, which would overwrite any change; name \
         that instead"
    );
    Some(Finding::hard_blocker(general::UNSUPPORTED, message))
}

#[cfg(test)]
mod tests;
