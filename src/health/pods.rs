//! The symptoms of a resource's pods and workloads: which pod, what cause, and whether it can pass.

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::DeploymentStatus;

use super::pod::Exit;
use super::{Course, Pod, STALL, Symptom, Trouble, events, log};
use crate::model::{Facts, Finding, LogRequest, Object, Severity, Suggestion, codes, time};

/// A container that exits again after this many restarts keeps exiting.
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

/// Pods that have the same trouble, with the one that has had it longest in front.
struct Group<'p, 'o> {
    pod: &'p Pod<'o>,
    trouble: Trouble,
    course: Course,
    others: usize,
}

impl Group<'_, '_> {
    fn has(&self, trouble: &Trouble) -> bool {
        self.trouble.reason == trouble.reason && self.trouble.image == trouble.image
    }
}

/// One symptom for each kind of trouble among `pods`. `restarts` is the system's number for [`RESTARTS`].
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
        let seen = match pod.trouble_with(&events) {
            Some(trouble) => Some((course(&trouble, restarts, facts), trouble)),
            None => keeps_restarting(pod, restarts, facts)
                .map(|trouble| (Course::Inconclusive, trouble)),
        };
        if let Some((mut course, trouble)) = seen {
            // Its events might excuse it, so it goes by the pods like it whose events were read.
            if !are_events_read
                && course != Course::Final
                && groups.iter().any(|group| group.has(&trouble))
            {
                course = Course::Inconclusive;
            }
            add(
                &mut groups,
                Group {
                    pod,
                    trouble,
                    course,
                    others: 0,
                },
            );
        }
    }
    groups.sort_by_key(|group| (group.trouble.is_expected, urgency(group.course)));
    let symptom = |(place, group): (usize, &Group)| {
        let summary = format!(
            "pod {} {}",
            group.pod.object.name(),
            in_words(&group.trouble)
        );
        let log = if place < MOST_LOGS {
            log_of(group.pod, &group.trouble)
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
        if let Some(trouble) = pod.trouble() {
            add(
                &mut groups,
                Group {
                    pod,
                    trouble,
                    course: Course::Inconclusive,
                    others: 0,
                },
            );
        }
    }
    groups.iter().map(finding).collect()
}

/// The log of the run that `trouble` is about, if a run ended.
pub fn log_of(pod: &Pod, trouble: &Trouble) -> Option<LogRequest> {
    Some(LogRequest {
        namespace: pod.object.namespace().to_owned(),
        pod: pod.object.name().to_owned(),
        container: trouble.container.clone()?,
        previous: trouble.exit? == Exit::Previous,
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
    let (message, since) = match refusal {
        Some(refusal) => (
            refusal.message.clone()?,
            refusal.last_transition_time.as_ref().map(|time| time.0),
        ),
        None if workload.resource.kind == "StatefulSet"
            && i64::from(status.replicas.unwrap_or(0)) < wanted =>
        {
            let latest = events::about(workload, facts)
                .pop()
                .filter(|event| event.reason == "FailedCreate")?;
            (latest.message.clone(), latest.first_time())
        }
        None => return None,
    };
    let name = format!(
        "{}/{}",
        workload.resource.kind.to_ascii_lowercase(),
        workload.name()
    );
    let summary = format!("{name} cannot create its pods");
    let finding = Finding::warning(codes::POD_NOT_CREATED, format!("{summary}: {message}")).next(
        Suggestion::kubectl(workload.namespace(), ["describe", &name]),
    );
    let since = since.unwrap_or_else(|| facts.first_seen(&summary));
    Some(Symptom::new(summary, Course::Since(since), finding))
}

/// A value for `RestartMarks::pods` that changes when one of `pods` is replaced or restarts a container.
pub fn restart_mark<'o>(pods: impl IntoIterator<Item = &'o Object>) -> String {
    let live = pods.into_iter().filter(|pod| !pod.is_deleting());
    let mut marks: Vec<_> = live
        .map(|pod| format!("{}:{}", pod.meta.uid, Pod::of(pod).restarts()))
        .collect();
    marks.sort();
    marks.join(",")
}

/// Whether `text` is a registry's or the kubelet's word that an image does not exist.
pub fn is_absent_image(text: &str) -> bool {
    (text.contains("image") || text.contains("Image"))
        && NO_SUCH_IMAGE.iter().any(|words| text.contains(words))
}

fn course(trouble: &Trouble, restarts: i32, facts: &Facts) -> Course {
    let said = format!(
        "{}: {}",
        trouble.reason,
        trouble.detail.as_deref().unwrap_or_default()
    );
    let cannot_pass = match trouble.exit {
        Some(_) => trouble.restarts >= restarts,
        None => trouble.reason.contains("Image") && is_absent_image(&said),
    };
    if cannot_pass {
        Course::Final
    } else if trouble.is_expected {
        Course::Inconclusive
    } else {
        Course::Since(
            trouble
                .since
                .unwrap_or_else(|| facts.first_seen(&trouble.reason)),
        )
    }
}

/// A container that has exited often is trusted again once it has run twice as long as it last did. A few quick exits
/// at the start are so forgotten within seconds, while one that dies every few minutes never passes for healthy.
fn keeps_restarting(pod: &Pod, restarts: i32, facts: &Facts) -> Option<Trouble> {
    let rerun = pod
        .rerun()
        .filter(|rerun| rerun.trouble.restarts >= restarts && rerun.last_run < STALL)?;
    if facts.has_passed(time::after(rerun.started, rerun.last_run * 2)) {
        return None;
    }
    Some(Trouble {
        reason: "a restart loop".to_owned(),
        ..rerun.trouble
    })
}

fn add<'p, 'o>(groups: &mut Vec<Group<'p, 'o>>, new: Group<'p, 'o>) {
    match groups.iter_mut().find(|group| group.has(&new.trouble)) {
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

/// The lower, the sooner it is a failure.
fn urgency(course: Course) -> Timestamp {
    match course {
        Course::Final => Timestamp::MIN,
        Course::Since(since) => since,
        Course::Inconclusive => Timestamp::MAX,
    }
}

fn in_words(trouble: &Trouble) -> String {
    match trouble.reason.as_str() {
        "Unhealthy" if trouble.is_expected => "has yet to pass its startup probe".to_owned(),
        "Unhealthy" => "fails a probe".to_owned(),
        reason => format!("is in {reason}"),
    }
}

fn finding(
    Group {
        pod,
        trouble,
        others,
        ..
    }: &Group,
) -> Finding {
    let name = pod.object.name();
    let mut message = format!("pod {name}");
    if *others > 0 {
        message.push_str(&format!(" (and {others} more)"));
    }
    message.push_str(&format!(" {}", in_words(trouble)));
    if let Some(image) = &trouble.image {
        message.push_str(&format!(" with image {image}"));
    }
    if let Some(container) = &trouble.container {
        message.push_str(&format!(" in container {container}"));
    }
    if trouble.restarts > 0 {
        message.push_str(&format!(" (restarts: {})", trouble.restarts));
    }
    if let Some(detail) = &trouble.detail {
        message.push_str(&format!(": {}", log::gist(detail)));
    }
    let look = match (trouble.exit, trouble.container.as_deref()) {
        (Some(Exit::Previous), Some(container)) => {
            vec!["logs", "--previous", name, "-c", container]
        }
        (Some(Exit::Current), Some(container)) => vec!["logs", name, "-c", container],
        _ => vec!["describe", "pod", name],
    };
    let severity = if trouble.is_expected {
        Severity::Info
    } else {
        Severity::Warning
    };
    Finding::warning(codes::POD_FAILING, message)
        .softened(severity)
        .next(Suggestion::kubectl(pod.object.namespace(), look))
}
