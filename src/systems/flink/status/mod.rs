//! `status` of a job: its phase, with the evidence from pods, events and the JobManager.

pub mod assessment;
pub mod phase;
pub mod pods;
pub mod progress;
pub mod symptoms;

use self::assessment::Assessment;
use self::phase::assess;
use self::phase::failure::state_rejected;

use super::observe::context::ResourceContext;
use super::observe::{jobmanager, workloads};
use super::resource::error::is_state_rejection;
use super::resource::job::{Job, ResourceType};
use super::resource::spec;
use super::resource::status::{JobManagerState, JobState, ReconciliationState};
use super::{codes, runs};
use crate::health::events::{self, Event};
use crate::health::{Pod, log};
use crate::model::{
    Component, Facts, Finding, JobStart, Object, Phase, PodMark, Restores, Status,
    codes as general, json,
};
use crate::secrets::mask::QUOTES;

/// The status of a resource that cannot be parsed, for the reason `why`.
pub fn unreadable(live: &Object, why: &str) -> Status {
    Status {
        phase: if live.is_deleting() {
            Phase::Deleting
        } else {
            Phase::Unknown
        },
        wanted_version: spec::version(live.spec()),
        summary: "the status cannot be understood".to_owned(),
        findings: vec![Finding::warning(general::STATUS_UNREADABLE, why)],
        ..Status::default()
    }
}

/// The status of a FlinkDeployment or FlinkSessionJob.
pub fn status(live: &Object, facts: &Facts) -> Status {
    let job = &match Job::read(live) {
        Ok(job) => job,
        Err(why) => return unreadable(live, &why),
    };
    let context = &ResourceContext::live(job, facts);
    let mut status = describe(context, symptoms::judge(context, assess(context, None)));
    if status.phase == Phase::Ready
        && (!facts.in_set || facts.tolerance.max_checkpoint_age.is_some())
    {
        status.findings.extend(progress::not_looked_at(job, facts));
    }
    status.since = phase_began(status.phase, job);
    status.run = runs::observe(job, facts).map(Box::new);
    if facts.in_set {
        return status;
    }
    status.details = details(job);
    status.checkpointing = progress::checkpointing(job, facts);
    status.marks.job = Some(JobStart {
        job_id: job.id().map(str::to_owned),
        time: job.started(),
    });
    if workloads::pods(job, facts).present().is_some() {
        let job_managers = pods::of(job, pods::JOB_MANAGER, facts);
        status.marks.pods = Some(PodMark::Restarts(
            job_managers.iter().map(Pod::restarts).sum(),
        ));
    }
    if job.state() == JobState::Running {
        match jobmanager::checkpoints(job, facts) {
            Ok(checkpoints) => {
                status.last_checkpoint = checkpoints.newest().map(|newest| newest.point(job));
                status.marks.restores = Some(Restores {
                    count: checkpoints.counts.restored,
                    last: checkpoints.restored_at(),
                });
            }
            Err(why @ jobmanager::RestError::Unreachable(_)) if job.live.spec.is_stateful() => {
                status.unanswered = Some(why.to_string());
            }
            Err(_) => {}
        }
    }
    status
}

/// When the job came into `phase`. A failed upgrade counts from its deployment.
fn phase_began(phase: Phase, job: &Job) -> Option<jiff::Timestamp> {
    let is_running = job.state() == JobState::Running;
    match phase {
        Phase::Ready if is_running => job.state_changed(),
        // The status does not date what ails a job that runs.
        Phase::Degraded if is_running => None,
        Phase::Progressing | Phase::UpgradeFailed if !job.has_picked_up() => {
            job.object.last_written()
        }
        Phase::Progressing | Phase::UpgradeFailed | Phase::RollingBack => job.reconciled_at(),
        Phase::Pending | Phase::Deleting | Phase::Unknown => None,
        _ => job.state_changed().max(job.reconciled_at()),
    }
}

/// The assessment, with the components and what events add to it.
pub fn describe(context: &ResourceContext, assessment: Assessment) -> Status {
    let (job, facts) = (context.job, context.facts);
    // Between an upgrade's stop and its start, the recorded spec is one that has not run.
    let running = if job.is_stopped() {
        None
    } else {
        job.deployed()
    };
    let mut status = Status {
        phase: assessment.phase,
        version: running.and_then(|recorded| spec::version(&recorded.parsed.raw)),
        wanted_version: spec::version(&job.live.raw),
        summary: assessment.summary,
        findings: assessment.findings,
        is_out_of_sight: assessment.is_out_of_sight,
        ..Status::default()
    };
    if facts.in_set || status.phase == Phase::Suspended {
        return status;
    }
    if let Some(pods) = workloads::pods(job, facts).present()
        && job.resource_type != ResourceType::SessionJob
    {
        status.components = components(job, pods);
    }
    if !status.phase.is_healthy() {
        add_events(&mut status.findings, job, facts);
    }
    status
}

/// Adds the warning events about an unhealthy job, and a finding if its program rejects its state.
fn add_events(findings: &mut Vec<Finding>, job: &Job, facts: &Facts) {
    let mut events = events::about(job.object, facts);
    // Events from before this spec was recorded would only mislead.
    events.retain(|event| event.time().is_none() || event.time() >= job.reconciled_at());
    let is_failing = job.state().is_failing() && job.has_picked_up();
    let rejects_state = || {
        events
            .iter()
            .any(|event| is_state_rejection(&event.message))
            || findings
                .iter()
                .any(|finding| is_state_rejection(&finding.message))
            || (is_failing && jobmanager::has_rejected_state(job, facts))
    };
    let is_reported = findings
        .iter()
        .any(|finding| finding.code == codes::STATE_REJECTED);
    if !job.is_stable() && !is_reported && rejects_state() {
        findings.push(state_rejected(job));
    }
    events.retain(|event| still_matters(event, job, findings));
    findings.extend(events::warnings(&events));
}

/// Whether an event adds anything. Those that the operator copies from a pod outlast their cause,
/// and others repeat a finding.
fn still_matters(event: &Event, job: &Job, findings: &[Finding]) -> bool {
    const OF_PODS: [&str; 9] = [
        "FailedMount",
        "FailedCreate",
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
        "CreateContainerConfigError",
        "RunContainerError",
        "CrashLoopBackOff",
        "OOMKilled",
    ];
    let has_gone = event.reason == "Missing" && job.current_error().is_none();
    let quoted = log::gist(&event.message);
    let gist = quoted.trim_matches(QUOTES);
    let is_said = !gist.is_empty()
        && findings
            .iter()
            .any(|finding| finding.message.contains(gist));
    !OF_PODS.contains(&event.reason.as_str()) && !has_gone && !is_said
}

fn components(job: &Job, pods: &[Object]) -> Vec<Component> {
    let stated = json::get(&job.live.raw, &["jobManager", "replicas"])
        .and_then(|replicas| replicas.as_u64()?.try_into().ok());
    // Nothing on a pod says which spec it came from, but the operator replaces every pod before it
    // calls a new spec deployed.
    let replaced = job.has_picked_up()
        && !job.is_stopped()
        && !job.reconciliation_is(ReconciliationState::RolledBack);
    let component = |name: &str, total: Option<u32>| {
        let own = || {
            pods.iter()
                .filter(|pod| pod.label("component") == Some(name) && !pod.is_deleting())
                .map(Pod::of)
        };
        let on_image = |pod: &Pod| {
            job.live.spec.image.as_deref().is_none_or(|image| {
                pod.object.spec()["containers"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|c| c["image"] == image)
            })
        };
        let count = |count: usize| u32::try_from(count).ok();
        Component {
            name: name.to_owned(),
            updated: count(own().filter(|pod| replaced && on_image(pod)).count()),
            ready: count(own().filter(Pod::is_ready).count()),
            total: total.filter(|total| *total > 0).or(count(own().count())),
        }
    };
    vec![
        component("jobmanager", stated.or(Some(1))),
        component("taskmanager", job.status.task_manager.replicas),
    ]
}

fn details(job: &Job) -> Vec<(&'static str, String)> {
    let mut details = Vec::new();
    if job.resource_type != ResourceType::SessionCluster {
        details.push((
            "Job",
            format!("{} {}", job.state(), job.id().unwrap_or("(no ID)")),
        ));
        let stated = if job.live.spec.stated_mode().is_none() {
            " (left out)"
        } else {
            ""
        };
        details.push(("Mode", format!("{}{stated}", job.live.spec.upgrade_mode())));
    }
    match job.resource_type {
        ResourceType::SessionJob => details.push(("Session", job.cluster().to_owned())),
        _ => details.push((
            "JobManager",
            job.status
                .job_manager
                .unwrap_or(JobManagerState::Missing)
                .to_string(),
        )),
    }
    if job.is_stopped()
        && let Some(path) = job.real_status_path().and_then(|point| point.path)
    {
        details.push(("Stopped at", path));
    }
    details
}
