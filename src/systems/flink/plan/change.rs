//! An ordinary change of the spec, which is what an upgrade, a rollback, a restart, a suspend and a
//! resume all are.

use jiff::Timestamp;
use serde_json::Value;

use super::risks;
use crate::model::{Facts, Finding, Plan, RestorePoint, Severity, StartingState, Verdict};
use crate::systems::flink::codes;
use crate::systems::flink::continuity::ExpectedState;
use crate::systems::flink::follow::notes::{FlinkNotes, JobRun};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::operator::predict::{self, JobUpgrade};
use crate::systems::flink::operator::recovery::{StateRecovery, is_for_pod_restart};
use crate::systems::flink::operator::{deployment, session_jobs, state, validate};
use crate::systems::flink::resource::job::{GUARDS, Job, ResourceType};
use crate::systems::flink::resource::snapshot;
use crate::systems::flink::resource::spec::ParsedSpec;
use crate::systems::flink::resource::status::{JobManagerState, JobState};

/// Plans to replace the live spec with `wanted`. `step` describes that write.
pub fn change(job: &Job, wanted: Value, step: &str, facts: &Facts) -> Plan {
    let Some(wanted) = ParsedSpec::of(wanted) else {
        return Plan::refused([Finding::hard_blocker(
            codes::INVALID_SPEC,
            "the spec has a field of the wrong type, or an unknown upgradeMode",
        )]);
    };
    let mut plan = Plan::writing(job.object, wanted.raw.clone(), &GUARDS, step);
    let mut notes = FlinkNotes::before(job);
    if plan.step().is_none() {
        plan.effect = "no write: the spec is already as wanted".to_owned();
        notes.joins_rollout = is_restarting_with_state(job, facts);
        return Plan {
            notes: notes.sealed(),
            ..plan
        };
    }
    let context = ResourceContext::new(job, &wanted.spec, facts);
    let upgrade = predict::for_spec(&context, &wanted);
    let StateRecovery {
        verdict,
        mut source,
        discards,
        mut findings,
    } = state::after(&context, &upgrade);
    if upgrade == JobUpgrade::HaState {
        findings.retain(|finding| !is_for_pod_restart(finding));
        notes.checkpoint_directory = context.checkpoint_directory();
        if let Some(point) = source.as_mut().and_then(|source| source.point.as_mut())
            && point.path.is_none()
            && let Some(directory) = &notes.checkpoint_directory
            && let Some(noted) = context.checkpoint_to_note(directory)
        {
            *point = noted;
        }
    }
    if let Some(point) = source.as_mut().and_then(|source| source.point.as_mut())
        && point.time.is_none()
        && let Some(path) = &point.path
    {
        point.time = time_of_snapshot(job, path, facts);
    }
    if source.is_some() && verdict != Verdict::Stateless && wanted.spec.job.is_some() {
        notes.expects = Some(expected(
            job,
            &upgrade,
            source.as_ref().and_then(|source| source.point.as_ref()),
            facts,
        ));
    }
    let rewinds = [codes::STATE_REWOUND, codes::REDEPLOY_NONCE];
    if source.is_some() && findings.iter().any(|it| rewinds.contains(&it.code)) {
        notes.chosen = Some(StartingState::Rewound);
    } else if source.is_none() && discards.is_some() {
        notes.chosen = Some(StartingState::Empty);
    }
    // A job that is still starting is about to begin a new run, whatever this write does.
    let is_up =
        job.state() == JobState::Running || job.resource_type == ResourceType::SessionCluster;
    if is_up && matches!(upgrade, JobUpgrade::Nothing | JobUpgrade::InPlace) {
        findings.extend(prepare_for_restart(&context, &mut notes));
    }
    if upgrade == JobUpgrade::SessionRestart {
        notes.session_jobs = session_jobs::names(&context);
    }
    // An operator that is still busy with an earlier change shows the old job, healthy, until it
    // gets to ours.
    let busy = !job.has_picked_up() && job.error.is_none();
    if (upgrade != JobUpgrade::Nothing || busy) && !wanted.spec.is_suspended() {
        notes.needs_acknowledging = Some(JobRun::of(job));
    }
    plan.findings = validate::rejections(&context, &wanted.raw);
    plan.findings.extend(findings);
    if upgrade.deploys() {
        plan.findings.extend(deployment::failures(&context));
    }
    plan.findings
        .extend(risks::of_spec(&context, &wanted, &upgrade));
    plan.findings
        .extend(risks::of_timing(job, &context, &upgrade));
    // As the operator picks the change up, it asks the JobManager for an ended job's path once
    // more. Just after the end, the cached answer names an earlier checkpoint, and the job would
    // start from that.
    let asks_again = matches!(upgrade, JobUpgrade::Path(_))
        && job.state().is_terminal()
        && !job.job_manager_is(JobManagerState::Missing);
    let settles_at = if asks_again {
        jobmanager::stale_until(job.state_changed().max(job.reconciled_at()), facts.now)
    } else {
        None
    };
    Plan {
        settles_at,
        restarts: upgrade.restarts(),
        verdict: Some(verdict),
        effect: upgrade.effect(wanted.spec.is_suspended()),
        state: source,
        discards: Vec::from_iter(discards),
        notes: notes.sealed(),
        ..plan
    }
}

/// The status gives a path without its age, but the FlinkStateSnapshot that the operator made for
/// it has that.
fn time_of_snapshot(job: &Job, path: &str, facts: &Facts) -> Option<Timestamp> {
    snapshot::of_job(job, facts)
        .present()?
        .into_iter()
        .filter_map(snapshot::point)
        .find(|point| point.path.as_deref() == Some(path))?
        .time
}

/// A job can restart although the plan says that it will not: rescaling can fail, and our model of
/// the operator can be wrong. This notes the state that it must then restore, and warns of what
/// would block such a restart.
fn prepare_for_restart(context: &ResourceContext, notes: &mut FlinkNotes) -> Vec<Finding> {
    let job = context.job;
    let restart = predict::for_running_job(context);
    let recovery = state::after(context, &restart);
    notes.keeps = Some(JobRun::of(job));
    if recovery.verdict != Verdict::Stateless && context.wanted.job.is_some() {
        notes.expects = Some(expected(job, &JobUpgrade::Nothing, None, context.facts));
    }
    let mut risks = recovery.findings;
    risks.retain(|risk| risk.blocks() && !is_for_pod_restart(risk));
    let as_warning = |risk: Finding| Finding {
        message: format!(
            "no restart is expected, but if there is one: {}",
            risk.message
        ),
        ..risk.softened(Severity::Warning)
    };
    risks.into_iter().map(as_warning).collect()
}

/// The state that the job must restore after `upgrade`, for which the plan names `point`.
fn expected(
    job: &Job,
    upgrade: &JobUpgrade,
    point: Option<&RestorePoint>,
    facts: &Facts,
) -> ExpectedState {
    // When a stop with a savepoint fails, the operator falls back on HA metadata. So the lower
    // bound is the checkpoint there, even if the job has a later savepoint.
    let asked = || jobmanager::checkpoint_in_ha(job, facts)?.checkpoint_id;
    match upgrade {
        JobUpgrade::Path(_) | JobUpgrade::First | JobUpgrade::Redeploy => ExpectedState {
            path: point.and_then(|point| point.path.clone()),
            least_checkpoint: None,
        },
        _ => ExpectedState {
            path: None,
            least_checkpoint: point.and_then(|point| point.checkpoint_id).or_else(asked),
        },
    }
}

/// Whether a job that has had state is on its way to a new start.
fn is_restarting_with_state(job: &Job, facts: &Facts) -> bool {
    let (live, has_run) = (&job.live, job.stable.is_some());
    let is_due = || {
        !job.has_picked_up()
            && predict::for_spec(&ResourceContext::live(job, facts), live).deploys()
    };
    has_run
        && live.spec.is_stateful()
        && !live.spec.is_suspended()
        && (job.is_stopped() || !job.is_stable() || is_due())
}
