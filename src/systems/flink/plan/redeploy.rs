//! Starting a job from a path: by the redeploy nonce where that works, otherwise by deleting and recreating it.

use serde_json::Value;

use super::fresh_nonce;
use crate::model::{Finding, Next, Plan, RestorePoint, StateSource, Step, Target, json};
use crate::systems::flink::config::HaKind;
use crate::systems::flink::job::{GUARDS, Job, RolloutState, Shape};
use crate::systems::flink::notes::{Expected, FlinkNotes, Run};
use crate::systems::flink::predict::Way;
use crate::systems::flink::situation::Situation;
use crate::systems::flink::spec::Spec;
use crate::systems::flink::{codes, recreate, validate};
use crate::systems::{Planning, evidence};

/// Why the nonce would not work here.
fn against_nonce(job: &Job) -> Option<&'static str> {
    match () {
        () if job.object.is_deleting() => Some("it is already being deleted"),
        () if job.reconciled.is_none() => Some("it has never been deployed"),
        // Only an operator of 1.8 or later writes this field, and only a CRD of that age keeps it.
        () if job.status.observed_generation.is_none() => {
            Some("the operator or its CRD is older than 1.8")
        }
        () if job.rollout_is(RolloutState::RollingBack) => {
            Some("the operator ignores the nonce while it rolls back")
        }
        () if job
            .error
            .as_ref()
            .is_some_and(|error| error.blocks_redeploy()) =>
        {
            Some("the operator fails before it looks at the spec")
        }
        () if job.shape == Shape::SessionJob && job.id().is_none() => {
            Some("the operator cannot redeploy a session job that has no job ID")
        }
        () => None,
    }
}

pub fn plan(
    situation: &Situation,
    planning: &Planning,
    mut wanted: Value,
    point: RestorePoint,
) -> Plan {
    let job = situation.job;
    let target = Target::of(job.object);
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
        expects: Some(Expected {
            path: Some(path),
            least_checkpoint: point.checkpoint_id,
        }),
        ..FlinkNotes::before(job)
    };
    let recreating = |first: Option<Step>, later: &[String], effect: &str| Plan {
        spec: Some(wanted.clone()),
        first,
        later: later.to_vec(),
        effect: effect.to_owned(),
        recreates: true,
        ..Plan::default()
    };
    let create = [format!("create {target}")];
    let mut plan = match against_nonce(job) {
        _ if !planning.past.exists => {
            let effect =
                "the deleted resource is created again from its record, and starts from the path";
            match recreate::leftover(job.object, situation.facts) {
                None => recreating(
                    Some(recreate::creation(job.object, wanted.clone())),
                    &[],
                    effect,
                ),
                Some(Next::Step(clear)) => recreating(Some(clear), &create, effect),
                Some(Next::Wait(progress)) => Plan {
                    deferred: Some(progress.summary),
                    ..recreating(None, &create, effect)
                },
                Some(Next::Done(ending)) => Plan::refused(ending.findings),
            }
        }
        Some(why) => {
            let effect = "the operator cancels the job and deletes its HA metadata; the new resource starts from the path";
            let message = format!(
                "the redeploy nonce cannot be used ({why}), so the resource is deleted and created again; if this is cut short, the same command finishes it"
            );
            let mut findings = vec![Finding::warning(codes::RECREATES_RESOURCE, message)];
            if let Some(spec) = Spec::of(&wanted) {
                findings.extend(validate::rejections_of_new(
                    &Situation::new(job, &spec, situation.facts),
                    &wanted,
                ));
            }
            Plan {
                findings,
                recreation: Some(recreate::creation(job.object, wanted.clone()).action),
                ..recreating(
                    Some(Step::delete(format!("delete {target}"), job.object)),
                    &create,
                    effect,
                )
            }
        }
        None => {
            let mut wanted = wanted.clone();
            json::set(
                &mut wanted,
                &["job", "savepointRedeployNonce"],
                fresh_nonce(job, planning.past.timeline, Spec::redeploy_nonce).into(),
            );
            notes.replaces = Some(Run::of(job));
            let findings = Spec::of(&wanted).map(|spec| {
                validate::rejections(&Situation::new(job, &spec, situation.facts), &wanted)
            });
            let plan = Plan::writing(
                job.object,
                wanted,
                &GUARDS,
                "set initialSavepointPath and a new savepointRedeployNonce",
            );
            Plan {
                effect: Way::Redeploy.effect(false),
                findings: findings.unwrap_or_default(),
                ..plan
            }
        }
    };
    let ha_backup = situation.ha_backup();
    plan.discards
        .push("whatever the job has done since that state was written".to_owned());
    plan.discards.push(match ha_backup.as_ref().map(Vec::len) {
        Ok(0) => "any HA metadata (no HA ConfigMaps were found)".to_owned(),
        Ok(count) => {
            format!("its HA metadata ({count} ConfigMaps, which the record keeps a copy of)")
        }
        Err(_) => "any HA metadata, unseen and with no copy kept".to_owned(),
    });
    if let Some(why) = ha_backup
        .as_ref()
        .err()
        .filter(|_| situation.deployed_config().ha() != HaKind::Off)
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
        description: format!("source {}, verified {}", point.source, point.verified),
        point: Some(point),
    });
    Plan {
        notes: notes.sealed(),
        ..plan
    }
}
