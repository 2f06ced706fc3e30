//! The symptoms of a resource's pods and workloads: which pod, what cause, and whether it can pass.

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::DeploymentStatus;

use super::failure::{Exit, PodFailure};
use super::pod::Pod;
use super::verdict::{Course, STALL, Symptom};
use super::{events, log};
use crate::model::{
    Facts, Finding, LogRequest, Object, PodMark, Severity, Suggestion, codes, time,
};

/// A container that exits again after this many restarts counts as failing for good.
pub const RESTARTS: i32 = 3;
/// Each pod's events and each log cost a request, and pods that fail together mostly fail alike.
const MOST_EVENT_READS: usize = 4;
const MOST_LOGS: usize = 2;
/// How registries say that there is no such image. Any other failure of a pull can pass.
const NO_SUCH_IMAGE: [&str; 4] = [
    "code = NotFound",
    ": not found",
    "manifest unknown",
    "InvalidImageName",
];

/// Pods that fail in the same way. `pod` is the one that has failed longest, and stands for the
/// others.
struct Group<'p, 'o> {
    pod: &'p Pod<'o>,
    failure: PodFailure,
    course: Course,
    others: usize,
}

impl<'p, 'o> Group<'p, 'o> {
    fn new(pod: &'p Pod<'o>, failure: PodFailure, course: Course) -> Self {
        Self {
            pod,
            failure,
            course,
            others: 0,
        }
    }

    /// Whether `failure` is of the same kind as this group's.
    fn has(&self, failure: &PodFailure) -> bool {
        self.failure.reason == failure.reason && self.failure.image == failure.image
    }
}

/// One symptom for each kind of failure among `pods`. `restarts` is the system's own value for
/// [`RESTARTS`].
pub fn symptoms<'p, 'o: 'p>(
    pods: impl IntoIterator<Item = &'p Pod<'o>>,
    restarts: i32,
    facts: &Facts,
) -> Vec<Symptom> {
    let mut staying: Vec<&Pod> = pods.into_iter().filter(|pod| !pod.is_leaving()).collect();
    staying.sort_by_key(|pod| (pod.object.meta.creation_timestamp, pod.object.name()));
    let mut groups: Vec<Group> = Vec::new();
    let mut event_reads = 0;
    for pod in staying {
        let are_events_read = !pod.is_ready() && event_reads < MOST_EVENT_READS;
        event_reads += usize::from(are_events_read);
        let events = if are_events_read {
            events::about(pod.object, facts)
        } else {
            Vec::new()
        };
        let (mut course, failure) = if let Some(failure) = pod.failure_with(&events) {
            (course(&failure, restarts, facts), failure)
        } else if let Some(failure) = keeps_restarting(pod, restarts, facts) {
            (Course::Inconclusive, failure)
        } else {
            continue;
        };
        // The events that were not read might excuse this pod, so the pods like it decide.
        let has_peers = groups.iter().any(|group| group.has(&failure));
        if !are_events_read && has_peers && course != Course::Final {
            course = Course::Inconclusive;
        }
        add(&mut groups, Group::new(pod, failure, course));
    }
    groups.sort_by_key(|group| (group.failure.is_expected, urgency(group.course)));
    let symptom = |(place, group): (usize, &Group)| {
        let summary = format!(
            "pod {} {}",
            group.pod.object.name(),
            in_words(&group.failure)
        );
        let log = if place < MOST_LOGS {
            log_of(group.pod, &group.failure)
        } else {
            None
        };
        Symptom {
            summary,
            course: group.course,
            finding: Some(finding(group)),
            log,
        }
    };
    groups.iter().enumerate().map(symptom).collect()
}

/// What the pods' status alone shows, as warnings. It costs no further request.
pub fn warnings<'o>(pods: impl IntoIterator<Item = &'o Object>) -> Vec<Finding> {
    let pods: Vec<Pod> = pods
        .into_iter()
        .filter(|pod| !pod.is_deleting())
        .map(Pod::of)
        .collect();
    let mut groups = Vec::new();
    for pod in pods.iter().filter(|pod| !pod.has_ended()) {
        if let Some(failure) = pod.failure() {
            add(&mut groups, Group::new(pod, failure, Course::Inconclusive));
        }
    }
    groups.iter().map(finding).collect()
}

/// The log of the run that `failure` is about, if a run ended.
pub fn log_of(pod: &Pod, failure: &PodFailure) -> Option<LogRequest> {
    Some(LogRequest {
        namespace: pod.object.namespace().to_owned(),
        pod: pod.object.name().to_owned(),
        container: failure.container.clone()?,
        previous: failure.exit? == Exit::Previous,
    })
}

/// A pod that is going away while it is needed.
pub fn being_deleted(pod: &Pod) -> Symptom {
    let summary = format!("pod {} is being deleted", pod.object.name());
    let why = pod
        .disruption()
        .map(|why| format!(": {why}"))
        .unwrap_or_default();
    Symptom::new(
        summary.clone(),
        Course::Inconclusive,
        Finding::warning(codes::POD_FAILING, format!("{summary}{why}")),
    )
}

/// A Deployment or StatefulSet whose pods the API server turns down, as it does over a quota.
pub fn not_created(workload: &Object, facts: &Facts) -> Option<Symptom> {
    // The fields read here are the same in a StatefulSet's status.
    let status: DeploymentStatus = workload.view("/status").ok()?;
    let wanted = workload.spec()["replicas"].as_i64().unwrap_or(1);
    let mut conditions = status.conditions.iter().flatten();
    let refusal = conditions
        .find(|condition| condition.type_ == "ReplicaFailure" && condition.status == "True");
    let lacks_pods = i64::from(status.replicas.unwrap_or(0)) < wanted;
    let (message, since) = if let Some(refusal) = refusal {
        let since = refusal.last_transition_time.as_ref().map(|time| time.0);
        (refusal.message.clone()?, since)
    } else if workload.resource.kind == "StatefulSet" && lacks_pods {
        // A StatefulSet has no condition for this, only events.
        let latest = events::about(workload, facts)
            .pop()
            .filter(|event| event.reason == "FailedCreate")?;
        (latest.message.clone(), latest.first_time())
    } else {
        return None;
    };
    let name = format!(
        "{}/{}",
        workload.resource.kind.to_ascii_lowercase(),
        workload.name()
    );
    let summary = format!("{name} cannot create its pods");
    let finding = Finding::warning(
        codes::POD_NOT_CREATED,
        format!("{summary}: {}", log::gist(&message)),
    )
    .next(Suggestion::kubectl(
        workload.namespace(),
        ["describe", &name],
    ));
    let since = since.unwrap_or_else(|| facts.first_seen(codes::POD_NOT_CREATED, &name));
    Some(Symptom::new(summary, Course::Since(since), finding))
}

/// A value for `RestartMarks::pods` that changes when one of `pods` is replaced or restarts a
/// container.
pub fn restart_mark<'o>(pods: impl IntoIterator<Item = &'o Object>) -> PodMark {
    let live = pods.into_iter().filter(|pod| !pod.is_deleting());
    PodMark::RestartsByPod(
        live.map(|pod| (pod.meta.uid.clone(), Pod::of(pod).restarts()))
            .collect(),
    )
}

/// Whether `text` is a registry's or the kubelet's word that an image does not exist.
pub fn is_absent_image(text: &str) -> bool {
    (text.contains("image") || text.contains("Image"))
        && NO_SUCH_IMAGE.iter().any(|words| text.contains(words))
}

fn course(failure: &PodFailure, restarts: i32, facts: &Facts) -> Course {
    let said = format!(
        "{}: {}",
        failure.reason,
        failure.detail.as_deref().unwrap_or_default()
    );
    let cannot_pass = match failure.exit {
        Some(_) => failure.restarts >= restarts,
        None => failure.reason.contains("Image") && is_absent_image(&said),
    };
    if cannot_pass {
        Course::Final
    } else if failure.is_expected {
        Course::Inconclusive
    } else {
        let first_seen = || facts.first_seen(codes::POD_FAILING, &failure.reason);
        Course::Since(failure.since.unwrap_or_else(first_seen))
    }
}

/// The failure of a container that runs now but has exited often. It is trusted again once it has
/// run twice as long as it last did. That forgets a few quick exits at the start within seconds,
/// while a container that dies every few minutes never passes for healthy.
fn keeps_restarting(pod: &Pod, restarts: i32, facts: &Facts) -> Option<PodFailure> {
    let container = pod.restarted_container()?;
    let exits_often = container.failure.restarts >= restarts && container.last_run < STALL;
    if !exits_often || facts.has_passed(time::after(container.started, container.last_run * 2)) {
        return None;
    }
    Some(PodFailure {
        reason: "a restart loop".to_owned(),
        ..container.failure
    })
}

/// Adds a pod to the group with its kind of failure, or begins a new group with it.
fn add<'p, 'o>(groups: &mut Vec<Group<'p, 'o>>, new: Group<'p, 'o>) {
    match groups.iter_mut().find(|group| group.has(&new.failure)) {
        Some(group) if urgency(new.course) < urgency(group.course) => {
            *group = Group {
                others: group.others + 1,
                ..new
            }
        }
        Some(group) => group.others += 1,
        None => groups.push(new),
    }
}

/// A sort key that puts first what is a failure soonest.
fn urgency(course: Course) -> Timestamp {
    match course {
        Course::Final => Timestamp::MIN,
        Course::Since(since) => since,
        Course::Inconclusive => Timestamp::MAX,
    }
}

fn in_words(failure: &PodFailure) -> String {
    match failure.reason.as_str() {
        "Unhealthy" if failure.is_expected => "has yet to pass its startup probe".to_owned(),
        "Unhealthy" => "fails a probe".to_owned(),
        "Unschedulable" => "fits on no node (Unschedulable)".to_owned(),
        "Evicted" => "has been stopped by its node (Evicted)".to_owned(),
        "FailedMount" => "cannot mount a volume (FailedMount)".to_owned(),
        "Error" => "has exited".to_owned(),
        reason => format!("is in {reason}"),
    }
}

fn finding(group: &Group) -> Finding {
    let Group {
        pod,
        failure,
        others,
        ..
    } = group;
    let name = pod.object.name();
    let mut message = format!("pod {name}");
    if *others > 0 {
        message.push_str(&format!(" (and {others} more)"));
    }
    message.push_str(&format!(" {}", in_words(failure)));
    if let Some(image) = &failure.image {
        message.push_str(&format!(" with image {image}"));
    }
    if let Some(container) = &failure.container {
        message.push_str(&format!(" in container {container}"));
    }
    if failure.restarts > 0 {
        message.push_str(&format!(" (restarts: {})", failure.restarts));
    }
    if let Some(detail) = &failure.detail {
        message.push_str(&format!(": {detail}"));
    }
    let look = match (failure.exit, failure.container.as_deref()) {
        (Some(Exit::Previous), Some(container)) => {
            vec!["logs", "--previous", name, "-c", container]
        }
        (Some(Exit::Current), Some(container)) => vec!["logs", name, "-c", container],
        _ => vec!["describe", "pod", name],
    };
    let severity = if failure.is_expected {
        Severity::Info
    } else {
        Severity::Warning
    };
    Finding::warning(codes::POD_FAILING, message)
        .softened(severity)
        .next(Suggestion::kubectl(pod.object.namespace(), look))
}
