//! `status` of a job: its phase, with the evidence from pods, events and the JobManager.

use super::assess::{Assessment, assess, state_rejected};
use super::error::is_state_rejection;
use super::job::{Job, JobManagerState, JobState, Shape};
use super::situation::Situation;
use super::{codes, jobmanager, pods, progress, spec, symptoms};
use crate::health::events::{self, Event};
use crate::health::{Pod, log};
use crate::model::{Component, Finding, Object, Phase, Status, codes as general, json};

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

pub fn status(situation: &Situation) -> Status {
    let (job, facts) = (situation.job, situation.facts);
    let mut status = describe(
        situation,
        symptoms::judge(situation, assess(situation, None)),
    );
    if status.phase == Phase::Ready
        && (!facts.survey || facts.tolerance.max_checkpoint_age.is_some())
    {
        status.findings.extend(progress::not_looked_at(job, facts));
    }
    if facts.survey {
        return status;
    }
    status.details = details(job);
    status.checkpointing = progress::checkpointing(job, facts);
    status.marks.run = Some(format!("{:?} {:?}", job.id(), job.started()));
    if jobmanager::pods(job, facts).present().is_some() {
        let job_managers = pods::of(job, pods::JOB_MANAGER, facts);
        status.marks.pods = Some(
            job_managers
                .iter()
                .map(Pod::restarts)
                .sum::<i64>()
                .to_string(),
        );
    }
    if job.state() == JobState::Running
        && let Ok(checkpoints) = jobmanager::checkpoints(job, facts)
    {
        status.last_checkpoint = checkpoints.newest().map(|newest| newest.point(job));
        status.marks.failovers = Some(format!(
            "{} {:?}",
            checkpoints.counts.restored,
            checkpoints.restored_at()
        ));
    }
    status
}

/// The assessment, with the components and what events add to it.
pub fn describe(situation: &Situation, assessment: Assessment) -> Status {
    let (job, facts) = (situation.job, situation.facts);
    // Between an upgrade's stop and its start, the recorded spec is one that has not run.
    let running = if job.is_stopped() {
        None
    } else {
        job.deployed()
    };
    let mut status = Status {
        phase: assessment.phase,
        version: running.and_then(|recorded| spec::version(&recorded.written.raw)),
        wanted_version: spec::version(&job.live.raw),
        summary: assessment.summary,
        findings: assessment.findings,
        is_out_of_sight: assessment.is_out_of_sight,
        ..Status::default()
    };
    if facts.survey || status.phase == Phase::Suspended {
        return status;
    }
    if let Some(pods) = jobmanager::pods(job, facts)
        .present()
        .filter(|_| job.shape != Shape::SessionJob)
    {
        status.components = components(job, pods);
    }
    if status.phase.is_healthy() {
        return status;
    }
    let mut events = events::about(job.object, facts);
    // Events of an earlier trouble would only mislead.
    events.retain(|event| event.time().is_none() || event.time() >= job.reconciled_at());
    let is_failing = matches!(
        job.state(),
        JobState::Failed | JobState::Failing | JobState::Restarting
    ) && job.has_picked_up();
    let says_state_is_rejected = || {
        let messages = events
            .iter()
            .map(|event| &event.message)
            .chain(status.findings.iter().map(|found| &found.message));
        messages.into_iter().any(|text| is_state_rejection(text))
            || (is_failing && jobmanager::has_rejected_state(job, facts))
    };
    let is_known = status
        .findings
        .iter()
        .any(|finding| finding.code == codes::STATE_REJECTED);
    if !job.is_stable() && !is_known && says_state_is_rejected() {
        status.findings.push(state_rejected(job));
    }
    events.retain(|event| still_matters(event, job, &status.findings));
    status.findings.extend(events::warnings(&events));
    status
}

/// The operator also posts what it copies from a pod, which outlasts its cause, and what a finding has said already.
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
    let gist = log::gist(&event.message);
    let is_said = !gist.is_empty()
        && findings
            .iter()
            .any(|finding| finding.message.contains(&gist));
    !OF_PODS.contains(&event.reason.as_str()) && !has_gone && !is_said
}

fn components(job: &Job, pods: &[Object]) -> Vec<Component> {
    let stated = json::get(&job.live.raw, &["jobManager", "replicas"])
        .and_then(|replicas| replicas.as_u64()?.try_into().ok());
    // Pods carry nothing that ties them to a spec; but every pod is replaced before the new spec counts as deployed.
    let replaced = job.has_picked_up()
        && !job.is_stopped()
        && !job.rollout_is(super::job::RolloutState::RolledBack);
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
    if job.shape != Shape::SessionCluster {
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
    match job.shape {
        Shape::SessionJob => details.push(("Session", job.cluster().to_owned())),
        _ => details.push((
            "JobManager",
            job.status
                .job_manager
                .unwrap_or(JobManagerState::Missing)
                .to_string(),
        )),
    }
    details.extend(
        job.real_status_path()
            .and_then(|point| point.path)
            .filter(|_| job.is_stopped())
            .map(|path| ("Stopped at", path)),
    );
    details
}
