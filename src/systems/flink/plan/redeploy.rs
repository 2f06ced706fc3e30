//! Starting a job from a path: by the redeploy nonce where that works, otherwise by deleting and
//! recreating it.

use serde_json::Value;

use super::nonce::fresh_nonce;
use super::risks;
use crate::model::{
    Finding, FirstStep, Next, Plan, RestorePoint, StartingState, StateSource, Step, Target, json,
};
use crate::systems::flink::codes;
use crate::systems::flink::continuity::ExpectedState;
use crate::systems::flink::follow::notes::{FlinkNotes, JobRun};
use crate::systems::flink::follow::recreate;
use crate::systems::flink::observe::config::HaKind;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::predict::JobUpgrade;
use crate::systems::flink::operator::{deployment, validate};
use crate::systems::flink::resource::job::{GUARDS, Job, ResourceType};
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::ReconciliationState;
use crate::systems::{Planning, evidence};

/// Why the redeploy nonce would not work for this job.
fn against_nonce(job: &Job) -> Option<&'static str> {
    if job.object.is_deleting() {
        Some("it is already being deleted")
    } else if job.reconciled.is_none() {
        Some("it has never been deployed")
    } else if job.status.observed_generation.is_none() {
        // Only an operator of 1.8 or later writes this field, and only a CRD of that age keeps it.
        Some("the operator or its CRD is older than 1.8")
    } else if job.reconciliation_is(ReconciliationState::RollingBack) {
        Some("the operator ignores the nonce while it rolls back")
    } else if job.error_blocks_redeploy() {
        Some("the operator fails before it looks at the spec")
    } else if job.resource_type == ResourceType::SessionJob && job.id().is_none() {
        Some("the operator cannot redeploy a session job that has no job ID")
    } else {
        None
    }
}

/// Plans to run the `wanted` spec from `point`, in place of whatever state the job has. `state` says
/// whether that point is the job's latest.
pub fn plan(
    context: &ResourceContext,
    planning: &Planning,
    mut wanted: Value,
    point: RestorePoint,
    state: StartingState,
) -> Plan {
    let job = context.job;

    let path = point.path.clone().unwrap_or_default();
    json::set(
        &mut wanted,
        &["job", "initialSavepointPath"],
        path.as_str().into(),
    );
    if job.live.spec.is_suspended() {
        json::set(&mut wanted, &["job", "state"], "running".into());
    }
    let mut notes = FlinkNotes {
        expects: Some(ExpectedState {
            path: Some(path),
            least_checkpoint: point.checkpoint_id,
        }),
        chosen: Some(state),
        ..FlinkNotes::before(job)
    };
    let wanted_spec = Spec::of(&wanted).unwrap_or_default();
    let mut plan = if !planning.past.exists {
        create_again(context, wanted)
    } else if let Some(why) = against_nonce(job) {
        delete_and_create(context, wanted, why)
    } else {
        notes.replaces = Some(JobRun::of(job));
        by_nonce(context, planning, wanted)
    };
    let afterwards = ResourceContext::new(job, &wanted_spec, context.facts);
    plan.findings.extend(deployment::failures(&afterwards));
    plan.findings.extend(risks::of_claiming(&afterwards));
    let ha_backup = context.ha_backup();
    plan.discards
        .push("whatever the job has done since that state was written".to_owned());
    plan.discards.push(match ha_backup.as_ref().map(Vec::len) {
        _ if context.deployed_config().ha() == HaKind::ZooKeeper => {
            "any HA metadata in ZooKeeper, with no copy kept".to_owned()
        }
        Ok(0) => "any HA metadata (no HA ConfigMaps were found)".to_owned(),
        Ok(count) => {
            format!("its HA metadata (ConfigMaps: {count}; the record keeps a copy)")
        }
        Err(_) => "any HA metadata, unseen and with no copy kept".to_owned(),
    });
    if let Err(why) = &ha_backup
        && context.deployed_config().ha() != HaKind::Off
    {
        plan.findings.push(evidence::unreadable(
            "the HA ConfigMaps, which may point to newer state and would be deleted,",
            why,
        ));
    }
    plan.saves = std::iter::once(job.object.backup())
        .chain(ha_backup.unwrap_or_default())
        .collect();
    plan.state = Some(StateSource {
        description: format!("a path {}", point.evidence()),
        point: Some(point),
    });
    Plan {
        notes: notes.sealed(),
        ..plan
    }
}

fn by_nonce(context: &ResourceContext, planning: &Planning, mut wanted: Value) -> Plan {
    let job = context.job;
    let nonce = fresh_nonce(job, planning.past.timeline, Spec::redeploy_nonce);
    json::set(
        &mut wanted,
        &["job", "savepointRedeployNonce"],
        nonce.into(),
    );
    let findings = Spec::of(&wanted).map(|spec| {
        validate::rejections(&ResourceContext::new(job, &spec, context.facts), &wanted)
    });
    let step = "set initialSavepointPath and a new savepointRedeployNonce";
    Plan {
        effect: JobUpgrade::Redeploy.effect(false),
        findings: findings.unwrap_or_default(),
        ..Plan::writing(job.object, wanted, &GUARDS, step)
    }
}

/// For a resource on which the nonce cannot be used, for the reason `why`.
fn delete_and_create(context: &ResourceContext, wanted: Value, why: &str) -> Plan {
    let job = context.job;
    let target = Target::of(job.object);
    let message = format!(
        "the operator cannot restore the job in place ({why}), so the resource is deleted and \
         created again; if this is cut short, the same command finishes it"
    );
    let mut findings = vec![Finding::warning(codes::RECREATES_RESOURCE, message)];
    if let Some(spec) = Spec::of(&wanted) {
        findings.extend(validate::rejections_of_new(
            &ResourceContext::new(job, &spec, context.facts),
            &wanted,
        ));
    }
    Plan {
        first: FirstStep::Recreate {
            step: Step::delete(format!("delete {target}"), job.object),
            creation: Some(recreate::creation(job.object, wanted.clone()).action),
        },
        later: vec![format!("create {target}")],
        spec: Some(wanted),
        effect: "the operator cancels the job and deletes its HA metadata; the new \
                 resource starts from the path"
            .to_owned(),
        findings,
        ..Plan::default()
    }
}

/// For a resource that is already gone. What is left of its cluster has to go first.
fn create_again(context: &ResourceContext, wanted: Value) -> Plan {
    let deleted = context.job.object;
    let creation = recreate::creation(deleted, wanted.clone());
    let write = |step| FirstStep::Recreate {
        step,
        creation: None,
    };
    let (first, later) = match recreate::leftover(deleted, context.facts) {
        None => (write(creation), Vec::new()),
        Some(Next::Step(clean_up)) => (write(clean_up), vec![creation.description]),
        Some(Next::Wait(progress)) => (
            FirstStep::Defer {
                reason: progress.summary,
                then: None,
            },
            vec![creation.description],
        ),
        Some(Next::Done(result)) => return Plan::refused(result.findings),
    };
    Plan {
        spec: Some(wanted),
        first,
        later,
        effect: "the deleted resource is created again from its record, and starts from the path"
            .to_owned(),
        ..Plan::default()
    }
}
