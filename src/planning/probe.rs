//! Runs a probe's pod as a Job, so that the cluster ends and removes it even if we are killed, and
//! tells when it has ended.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::batch::v1::{Job, JobSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::options::WriteOptions;
use crate::health::log::gist;
use crate::health::{Pod, events, pods};
use crate::model::{
    Fact, Facts, LogRequest, Object, Probe, ProbeEnd, Progress, Selection, Step, Target, codes,
    json, resources, time,
};

const LABEL: &str = "streamops/probe";
/// Long enough to pull a large image.
const LONGEST_LIFE: Duration = Duration::from_secs(600);
/// How long the Job stays once it has ended, if we do not delete it. Its log is read in that time.
const KEPT_SECONDS: i32 = 30;
/// A Job's name goes into a label, which holds 63 characters.
const LONGEST_PREFIX: usize = 36;
const LOG_RETRY: Duration = Duration::from_secs(1);

/// How long a probe may take.
pub fn lifetime(options: &WriteOptions) -> Duration {
    if options.timeout.is_zero() {
        LONGEST_LIFE
    } else {
        options.timeout.min(LONGEST_LIFE)
    }
}

/// The creation of the Job that runs `probe`.
pub fn creation(probe: Probe, target: &Target, options: &WriteOptions) -> Step {
    let prefix = target.name.replace('.', "-");
    let prefix = prefix.get(..LONGEST_PREFIX).unwrap_or(&prefix);
    let token = json::hash_text(&format!("{target} {}", options.began), 8);
    let name = format!("{prefix}-probe-{}-{token}", probe.role);
    let labels = Some(BTreeMap::from([(LABEL.to_owned(), name.clone())]));
    let seconds = i64::try_from(lifetime(options).as_secs().max(1)).ok();
    let mut template = probe.pod;
    template.metadata.get_or_insert_default().labels = labels.clone();
    template
        .spec
        .get_or_insert_default()
        .active_deadline_seconds = seconds;
    let job = Job {
        metadata: ObjectMeta {
            name: Some(name.clone()),
            namespace: Some(target.namespace.clone()),
            labels,
            ..ObjectMeta::default()
        },
        spec: Some(JobSpec {
            template,
            backoff_limit: Some(0),
            active_deadline_seconds: seconds,
            ttl_seconds_after_finished: Some(KEPT_SECONDS),
            ..JobSpec::default()
        }),
        status: None,
    };
    let body = serde_json::to_value(job).unwrap_or_default();
    Step::create(format!("create job/{name}"), resources::JOBS, body)
}

/// How the pod of `job` has ended, or what it is waiting for.
pub fn end_of(job: &Object, facts: &Facts) -> Result<ProbeEnd, Progress> {
    let selection = Selection::within(resources::PODS, job.namespace()).keyed(LABEL, job.name());
    let pod = match facts.list(&selection) {
        Fact::Present([pod, ..]) => Pod::of(pod),
        Fact::Forbidden => return Ok(not_tried("you may not list pods")),
        _ => {
            let mut events = events::about(job, facts).into_iter();
            return match events.rfind(|event| event.reason == "FailedCreate") {
                Some(refusal) => Ok(not_tried(&gist(&refusal.message))),
                None => Err(Progress::new("waiting for the probe's pod")),
            };
        }
    };
    if let Some(why) = pod.disruption().or(pod.status.reason.as_deref()) {
        return Ok(not_tried(&format!("its pod was ended: {}", gist(why))));
    }
    let name = &pod.object.spec()["containers"][0]["name"];
    let mut containers = pod.status.container_statuses.iter().flatten();
    let main = containers.find(|container| *name == container.name);
    if let Some(main) = main
        && let Some(exit) = main.state.as_ref().and_then(|it| it.terminated.as_ref())
        && exit.reason.as_deref() != Some("StartError")
    {
        return match exit.reason.as_deref() {
            Some("Completed" | "Error") | None => read_log(&pod, &main.name, exit.exit_code, facts),
            Some(reason) => Ok(not_tried(&format!("its container ended as {reason}"))),
        };
    }
    // Nothing restarts in this pod, so the first exit of an init container is final.
    let Some(symptom) = pods::symptoms([&pod], 0, facts).pop() else {
        return Err(Progress::new("waiting for the probe's answer"));
    };
    if !symptom.is_failure(facts) {
        return Err(Progress::new(symptom.summary));
    }
    let reason = pod
        .failure()
        .map(|failure| failure.reason)
        .unwrap_or_default();
    let evidence = symptom
        .into_findings(facts)
        .into_iter()
        .map(|it| it.message);
    let why = evidence.collect::<Vec<_>>().join("; ");
    // The release would have the room that the old job leaves.
    Ok(if reason == "Unschedulable" {
        not_tried(&why)
    } else {
        ProbeEnd::CannotStart {
            why,
            is_the_image: reason.contains("Image"),
        }
    })
}

fn read_log(pod: &Pod, container: &str, code: i32, facts: &Facts) -> Result<ProbeEnd, Progress> {
    let request = LogRequest {
        namespace: pod.object.namespace().to_owned(),
        pod: pod.object.name().to_owned(),
        container: container.to_owned(),
        previous: false,
    };
    match facts.log(request) {
        Fact::Present(log) => Ok(ProbeEnd::Exited {
            code,
            log: String::from_utf8_lossy(log).into_owned(),
        }),
        Fact::Forbidden => Ok(not_tried("you may not get pods/log")),
        Fact::Unknown(why) if facts.has_passed(gives_up_at(pod, facts)) => {
            Ok(not_tried(&format!("its log cannot be read: {why}")))
        }
        Fact::Unknown(_) | Fact::Absent | Fact::Pending => {
            facts.look_again_in(LOG_RETRY);
            Err(Progress::new("reading the probe's answer"))
        }
    }
}

/// The log goes with the Job, so there is no use in asking for it for longer.
fn gives_up_at(pod: &Pod, facts: &Facts) -> jiff::Timestamp {
    let first = facts.first_seen(codes::NOT_REHEARSED, pod.object.name());
    time::after(first, LOG_RETRY * 10)
}

/// The end of a probe that says nothing of the release.
pub fn not_tried(why: &str) -> ProbeEnd {
    ProbeEnd::NotTried(format!("the probe gave no answer: {why}"))
}

#[cfg(test)]
mod tests;
