//! A JobManager that the operator calls missing, and whether the job can be recovered.

use super::operator_error::{operator_error, stuck};
use crate::model::{Finding, Phase};
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::HaKind;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::workloads;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::status::assessment::Assessment;

pub fn job_manager_missing(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let deployment = workloads::deployment(job, context.facts)
        .present()
        .filter(|found| !found.is_deleting());
    let is_orphan = deployment.is_some_and(|found| found.meta.owner_references.is_empty());
    if is_orphan && (job.resource_type == ResourceType::SessionCluster || job.release() >= 4) {
        let message = format!(
            "the status says MISSING, but deployment/{} exists with no owner reference: the \
             operator cannot see it and keeps making it anew. No state is lost",
            job.cluster()
        );
        return Assessment::new(
            Phase::Degraded,
            "the operator and the cluster disagree about the JobManager",
            [Finding::warning(codes::JOBMANAGER_LOOP, message).next(job.suggest("restart"))],
        );
    }
    if deployment.is_some() {
        // A new Deployment can be absent from the operator's cache for a moment.
        let phase = if job.is_stable() {
            Phase::Degraded
        } else {
            Phase::Progressing
        };
        return Assessment::new(
            phase,
            "waiting for the operator to see the JobManager's Deployment",
            [],
        );
    }
    deployment_missing(context)
}

/// The JobManager's Deployment is really gone, so the phase depends on whether the operator can
/// recover the job.
fn deployment_missing(context: &ResourceContext) -> Assessment {
    let job = context.job;
    let missing = |detail: &str| {
        Finding::warning(
            codes::JOBMANAGER_MISSING,
            format!("the JobManager's Deployment is missing; {detail}"),
        )
    };
    let recovers = || {
        context
            .config
            .option("jm-deployment-recovery.enabled", true)
    };
    let finding = match context.ha() {
        _ if !job.live.spec.is_stateful() && context.deployed_config().ha() == HaKind::Off => {
            if !recovers() {
                let finding = missing("automatic recovery is off, so it takes a restart");
                let finding = finding.next(job.suggest("restart"));
                return Assessment::new(Phase::Stuck, "the JobManager is missing", [finding]);
            }
            missing("the operator will start it again, empty")
        }
        _ if job.resource_type == ResourceType::SessionCluster => {
            missing("the operator will start it again")
        }
        HaState::Unseen(why) => missing(&format!(
            "whether it can be recovered is not known: {}",
            why.message
        )),
        HaState::Seen(metadata) if metadata.operator_sees && recovers() => {
            missing("HA metadata is there, so the operator can recover it")
                .next(job.suggest("check"))
        }
        HaState::Seen(metadata) if metadata.operator_sees => {
            let finding = missing(
                "HA metadata is there, but automatic recovery is off, so it takes a restart",
            )
            .next(job.suggest("restart"));
            return Assessment::new(Phase::Stuck, "the JobManager is missing", [finding]);
        }
        _ => {
            return stuck(
                context,
                "the JobManager is missing, and there is no HA metadata",
            );
        }
    };
    Assessment::new(
        Phase::Degraded,
        "the JobManager is missing",
        std::iter::once(finding).chain(operator_error(job)),
    )
}
