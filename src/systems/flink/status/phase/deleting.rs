//! A resource that is being deleted, and what its deletion waits for.

use super::operator_error::operator_error;
use crate::model::{Finding, Object, Phase};
use crate::systems::evidence;
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::status::JobState;
use crate::systems::flink::status::assessment::Assessment;

pub fn deleting(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let findings = [
        Some(evidence::being_deleted(job.object)),
        waits_for_session_jobs(context),
        waits_for_savepoint(context),
        operator_error(job),
    ];
    Assessment::new(
        Phase::Deleting,
        "it is being deleted",
        findings.into_iter().flatten(),
    )
}

fn waits_for_session_jobs(context: &ResourceContext) -> Option<Finding> {
    if context.job.resource_type != ResourceType::SessionCluster {
        return None;
    }
    let names: Vec<_> = context
        .session_jobs(false)
        .ok()?
        .into_iter()
        .map(Object::name)
        .collect();
    if names.is_empty() {
        return None;
    }
    let message = format!(
        "the deletion waits for its session jobs: {}; delete those, and leave the finalizer \
         alone",
        names.join(", ")
    );
    Some(Finding::warning(codes::SESSION_JOBS, message))
}

fn waits_for_savepoint(context: &ResourceContext) -> Option<Finding> {
    const OPTION: &str = "job.savepoint-on-deletion";
    let job = context.job;
    let is_unwell = job.resource_type != ResourceType::SessionCluster
        && job.state() != JobState::Running
        && !job.state().is_terminal();
    if !is_unwell || job.is_stopped() || !context.config.option(OPTION, false) {
        return None;
    }
    let message = format!(
        "the deletion waits for a savepoint (kubernetes.operator.{OPTION}), which needs a running \
         job, and this one is {}; note a restore point before you turn that option off",
        job.state()
    );
    Some(Finding::warning(codes::DELETION_WAITS, message).next(job.suggest("restore-points")))
}
