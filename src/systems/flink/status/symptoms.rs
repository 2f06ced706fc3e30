//! Corrects the phase that the operator's status gives, by what the pods, the JobManager and the
//! passing of time show.

use super::assessment::Assessment;
use super::phase::failure::failed;
use super::{pods, progress};
use crate::health::{self, Course, Sample, Symptom, Verdict, events};
use crate::model::{Finding, Phase, codes as general};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::status::{JobManagerState, JobState};

/// The assessment that `status`, `wait` and the following of a write go by.
pub fn judge(context: &ResourceContext, mut assessment: Assessment) -> Assessment {
    let (job, facts) = (context.job, context.facts);
    let seems_well = assessment.phase.is_healthy() || assessment.phase == Phase::Suspended;
    let is_worth_requests =
        job.is_suspect(facts.now) || facts.tolerance.max_checkpoint_age.is_some();
    if facts.in_set && seems_well && !is_worth_requests {
        return assessment;
    }
    if assessment.phase == Phase::Suspended {
        return progress::runs_while_suspended(job, facts).unwrap_or(assessment);
    }
    let mut report = pods::look(context, &assessment);
    let mut sample = Sample {
        symptoms: report.symptoms,
        ..Sample::default()
    };
    if assessment.is_deployed {
        sample.symptoms.extend(progress::symptoms(context));
    } else {
        sample
            .symptoms
            .extend(failing_deployment(context, &assessment));
    }
    if assessment.phase == Phase::Progressing {
        let changes = [
            job.reconciled_at(),
            job.state_changed(),
            context.written_at(),
            report.last_change,
        ];
        sample.last_change = changes.into_iter().max().flatten();
        let timeout = context
            .config
            .option_text("deployment.readiness.timeout")
            .and_then(settings::duration);
        // The operator has to notice its own timeout before it rolls back.
        sample.deadline = timeout.map_or(sample.deadline, |timeout| {
            timeout.saturating_add(health::STALL / 2)
        });
    }
    let judgement = health::judge(sample, facts);
    let mut findings = judgement.findings;
    findings.append(&mut report.asides);
    let is_undecided = matches!(
        assessment.phase,
        Phase::Ready | Phase::Degraded | Phase::Progressing | Phase::Pending
    );
    if is_undecided && !assessment.cannot_start && !assessment.will_roll_back() {
        assessment = apply(context, assessment, judgement.verdict);
    }
    if assessment.phase != Phase::Ready && assessment.is_deployed {
        findings.extend(progress::last_exception(job, facts));
    }
    findings.retain(|finding| {
        !assessment
            .findings
            .iter()
            .any(|known| known.message == finding.message)
    });
    assessment.findings.extend(findings);
    assessment
}

/// Changes the phase and the summary to agree with the verdict on the symptoms.
fn apply(context: &ResourceContext, assessment: Assessment, verdict: Verdict) -> Assessment {
    let job = context.job;
    let (phase, summary) = match (verdict, assessment.phase) {
        (Verdict::Failed(cause), _) => return failure(context, assessment, &cause),
        (Verdict::Stalled, _) => (
            Phase::Stuck,
            format!("{}, and nothing moves", assessment.summary),
        ),
        (Verdict::Ailing(cause), Phase::Ready) => (Phase::Degraded, cause),
        (Verdict::Ailing(cause), Phase::Pending) => (Phase::Progressing, cause),
        (Verdict::Ailing(cause), phase) => (phase, format!("{}; {cause}", assessment.summary)),
        (Verdict::Well, Phase::Ready) if progress::is_settling(context) => (
            Phase::Progressing,
            "the job runs; waiting to see it get work done".to_owned(),
        ),
        (Verdict::Well, phase) => {
            if phase == Phase::Ready {
                context.facts.forget_errors();
            }
            return Assessment {
                is_out_of_sight: is_out_of_sight(job, &assessment),
                ..assessment
            };
        }
    };
    Assessment {
        phase,
        summary,
        ..assessment
    }
}

fn failure(context: &ResourceContext, before: Assessment, cause: &str) -> Assessment {
    let job = context.job;
    let mut failed = Assessment {
        is_deployed: before.is_deployed,
        ..failed(context, cause)
    };
    // The operator calls a spec stable once it has seen the job run, however briefly.
    if failed.phase == Phase::Degraded && progress::has_looped_from_the_start(context) {
        let message = "it started, but has kept failing since it was deployed, though the \
                       operator calls it stable";
        failed.phase = Phase::UpgradeFailed;
        failed.findings =
            vec![Finding::hard_blocker(general::UNSTABLE, message).next(job.suggest("rollback"))];
    }
    failed.findings.extend(
        before
            .findings
            .into_iter()
            .filter(|finding| finding.code != codes::OPERATOR_ERROR),
    );
    failed
}

/// One failed call to the JobManager makes the operator write `RECONCILING`, and its next call
/// takes that back.
fn is_out_of_sight(job: &Job, assessment: &Assessment) -> bool {
    let is_up = !job.job_manager_is(JobManagerState::Missing)
        && !job.job_manager_is(JobManagerState::Error);
    let is_unsure = job.state() == JobState::Reconciling && assessment.phase != Phase::Ready;
    assessment.is_deployed && job.is_stable() && is_up && is_unsure && job.current_error().is_none()
}

/// An error with which the operator fails to deploy the live spec, and tries again.
fn failing_deployment(context: &ResourceContext, assessment: &Assessment) -> Option<Symptom> {
    let (job, facts) = (context.job, context.facts);
    let error = job
        .current_error()
        .filter(|error| !error.is_fatal() && !error.is_observation())?;
    let is_wanted = matches!(assessment.phase, Phase::Pending | Phase::Progressing)
        && !job.live.spec.is_suspended();
    // An error while stopping leaves the old job running, and an upgrade can afford to wait for it
    // to pass.
    let is_down = job.reconciled.is_none()
        || job.job_manager_is(JobManagerState::Missing)
        || (job.is_stopped() && !matches!(job.state(), JobState::Running | JobState::Cancelling));
    let holds_it_up =
        error.is_unresolved_host() || (is_down && error.is_validation() != Some(true));
    if !is_wanted || !holds_it_up || context.session_unavailable().is_some() {
        return None;
    }
    // Each attempt renews the status, so only the event tells how long this has gone on.
    let written = context.written_at();
    let events = events::about(job.object, facts);
    let complaint = events.iter().rfind(|event| {
        ["Error", "ValidationError"].contains(&event.reason.as_str()) && event.time() > written
    });
    // Recording a spec clears the error, so one that is there after that is about this spec.
    let is_recorded = job.is_deploying() || job.object.meta.generation == 1;
    if !is_recorded && !assessment.error_is_new && complaint.is_none() {
        return None;
    }
    let course = if is_recorded && error.is_hopeless() {
        Course::Final
    } else {
        let first_seen = facts.first_seen(codes::OPERATOR_ERROR, job.object.meta.generation);
        let by_event = complaint.and_then(|event| event.first_time().max(written));
        Course::Since(by_event.map_or(first_seen, |first| first.min(first_seen)))
    };
    let summary = match job.resource_type {
        ResourceType::SessionJob => "the job cannot be submitted",
        _ => "the operator cannot deploy the spec",
    };
    // The assessment has the error's text already.
    Some(Symptom {
        summary: summary.to_owned(),
        course,
        finding: None,
        log: None,
    })
}
