//! The status and the events that each fate brings. A test holds them to what a real kubelet wrote.

use serde_json::{Value, json};

use super::Fate;
use crate::object::{merged, now};
use crate::{Context, Object};

/// How often a failing container has been tried by the time anyone looks.
pub const ATTEMPTS: u64 = 4;
const INIT_CONTAINER: &str = "fetch-jars";
const EVICTION: &str = "Usage of EmptyDir volume \"scratch\" exceeds the limit \"1Mi\". ";
const MISSING_SECRET: &str = "secret \"password\" not found";

pub fn pod_status(cx: &Context, pod: &Value, fates: &[(Fate, String)]) -> Value {
    let containers = pod.items("/spec/containers").iter().zip(fates);
    let statuses: Vec<Value> = containers
        .map(|(container, (fate, _))| container_status(pod, container, *fate))
        .collect();
    let any = |wanted: &[Fate]| fates.iter().any(|(fate, _)| wanted.contains(fate));
    let ready = fates.iter().all(|(fate, _)| *fate == Fate::Ready);
    let readiness = |kind: &str| {
        merged(
            condition(pod, kind, ready),
            json!({"reason": (!ready).then_some("ContainersNotReady")}),
        )
    };
    let has_ended = any(&[Fate::Exited, Fate::Evicted]);
    let has_no_sandbox = has_ended || any(&[Fate::Pending, Fate::FailedMount]);
    let phase = if has_ended {
        "Failed"
    } else if has_no_sandbox
        || any(&[
            Fate::ImagePullBackOff,
            Fate::RegistryDown,
            Fate::MissingSecret,
            Fate::InitFails,
        ])
    {
        "Pending"
    } else {
        "Running"
    };
    let ip = pod["status"]["podIP"].as_str().map(str::to_owned);
    let ip = ip.unwrap_or_else(|| cx.namespace().lab().network().new_pod_ip().to_string());
    let mut status = json!({
        "phase": phase,
        "conditions": [
            condition(pod, "PodReadyToStartContainers", !has_no_sandbox),
            condition(pod, "Initialized", !any(&[Fate::InitFails])), readiness("Ready"), readiness("ContainersReady"),
            condition(pod, "PodScheduled", true),
        ],
        "podIP": ip, "podIPs": [{"ip": ip}], "qosClass": pod["status"]["qosClass"],
        "startTime": pod["status"]["startTime"].as_str().map_or_else(now, str::to_owned),
        "containerStatuses": statuses,
    });
    if any(&[Fate::InitFails]) {
        let init = json!({"name": INIT_CONTAINER, "image": "fetcher:1"});
        status["initContainerStatuses"] =
            json!([container_status(pod, &init, Fate::CrashLoopBackOff)]);
    }
    if any(&[Fate::Evicted]) {
        status = merged(status, json!({"reason": "Evicted", "message": EVICTION}));
    }
    status
}

pub fn condition(pod: &Value, kind: &str, holds: bool) -> Value {
    let status = if holds { "True" } else { "False" };
    let unchanged = pod.condition(kind).filter(|old| old["status"] == status);
    let since = unchanged.map_or_else(now, |old| old.text("/lastTransitionTime").into());
    json!({"type": kind, "status": status, "lastTransitionTime": since})
}

fn container_status(pod: &Value, container: &Value, fate: Fate) -> Value {
    let (name, image) = (container.text("/name"), container.text("/image"));
    let old = pod
        .items("/status/containerStatuses")
        .iter()
        .find(|old| old["name"] == name)
        .unwrap_or(&Value::Null);
    let restarts = old["restartCount"].as_u64().unwrap_or_default();
    let waiting = |reason: &str, message: Option<String>| json!({"state": {"waiting": {"reason": reason, "message": message}}});
    let exit = |reason: &str, code: u8| {
        let now = now();
        json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": now, "finishedAt": now}})
    };
    let crash = |reason: &str, code: u8| {
        let message = format!(
            "back-off 1m20s restarting failed container={name} pod={}",
            full_name(pod)
        );
        let history = json!({"lastState": exit(reason, code), "restartCount": restarts + ATTEMPTS});
        merged(waiting("CrashLoopBackOff", Some(message)), history)
    };
    let particulars = match fate {
        Fate::Ready | Fate::NotReady => {
            let since = old["state"]["running"]["startedAt"]
                .as_str()
                .map_or_else(now, str::to_owned);
            json!({"state": {"running": {"startedAt": since}}, "started": true, "ready": fate == Fate::Ready})
        }
        Fate::ImagePullBackOff | Fate::RegistryDown => {
            let message = format!(
                "Back-off pulling image \"{image}\": ErrImagePull: {}",
                pull_error(image, fate)
            );
            waiting("ImagePullBackOff", Some(message))
        }
        Fate::MissingSecret => waiting("CreateContainerConfigError", Some(MISSING_SECRET.into())),
        Fate::CrashLoopBackOff => crash("Error", 1),
        Fate::OutOfMemory => crash("OOMKilled", 137),
        Fate::InitFails => waiting("PodInitializing", None),
        Fate::Exited => json!({"state": exit("Error", 1)}),
        Fate::Evicted => json!({"state": exit("Error", 143)}),
        Fate::Pending | Fate::FailedMount | Fate::Unschedulable | Fate::Untouched => {
            waiting("ContainerCreating", None)
        }
    };
    let usual = json!({
        "name": name, "image": image, "imageID": "", "ready": false, "started": false, "restartCount": restarts,
        "lastState": old["lastState"],
    });
    merged(usual, particulars)
}

pub fn warnings(pod: &Value, container: &Value, fate: Fate) -> Vec<(&'static str, String)> {
    let (name, image) = (container.text("/name"), container.text("/image"));
    let back_off = |name| {
        (
            "BackOff",
            format!(
                "Back-off restarting failed container {name} in pod {}",
                full_name(pod)
            ),
        )
    };
    match fate {
        Fate::ImagePullBackOff | Fate::RegistryDown => vec![
            (
                "Failed",
                format!(
                    "Failed to pull image \"{image}\": {}",
                    pull_error(image, fate)
                ),
            ),
            ("Failed", "Error: ImagePullBackOff".into()),
        ],
        Fate::FailedMount => {
            vec![(
                "FailedMount",
                "MountVolume.SetUp failed for volume \"rules\" : configmap \"rules\" not found"
                    .into(),
            )]
        }
        Fate::MissingSecret => vec![("Failed", format!("Error: {MISSING_SECRET}"))],
        Fate::CrashLoopBackOff | Fate::OutOfMemory => vec![back_off(name)],
        Fate::InitFails => vec![back_off(INIT_CONTAINER)],
        Fate::Evicted => vec![("Evicted", EVICTION.into())],
        Fate::NotReady => vec![(
            "Unhealthy",
            "Readiness probe failed: connection refused".into(),
        )],
        Fate::Ready | Fate::Exited | Fate::Pending | Fate::Unschedulable | Fate::Untouched => {
            Vec::new()
        }
    }
}

fn pull_error(image: &str, fate: Fate) -> String {
    match fate {
        Fate::RegistryDown => {
            "failed to do request: dial tcp: lookup gone.invalid: no such host".to_owned()
        }
        _ => format!("rpc error: code = NotFound desc = {image}: not found"),
    }
}

fn full_name(pod: &Value) -> String {
    format!(
        "{}_{}({})",
        pod.name(),
        pod.text("/metadata/namespace"),
        pod.uid()
    )
}
