//! What a real kubelet and the real Flink operator wrote while pods failed. `cargo lab node pods`
//! records it.

use std::collections::BTreeSet;

use crate::real_node::recording::{FOLDER, Moment};
use crate::support::*;

#[test]
fn status_names_the_pod_and_the_cause_at_every_recorded_moment() {
    let files: Vec<_> = std::fs::read_dir(fixture(FOLDER))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(files.len() >= 18, "{files:?}");
    for file in files {
        let moment = Moment::load(file.file_stem().unwrap().to_str().unwrap());
        let status = moment.status().succeeds();
        assert!(
            moment.expected.is_met_by(&status),
            "{}: expected {:?}\n{status}",
            file.display(),
            moment.expected
        );
    }
}

#[test]
fn the_kubelet_stand_in_writes_what_the_real_one_did() {
    let ns = namespace();
    let kubelet = ns.kubelet();
    for (recording, fate) in [
        ("all-arrived", Fate::Ready),
        ("absent-image", Fate::ImagePullBackOff),
        ("no-registry", Fate::RegistryDown),
        ("no-config-map", Fate::FailedMount),
        ("no-secret", Fate::MissingSecret),
        ("exits", Fate::CrashLoopBackOff),
        ("init-fails", Fate::InitFails),
        ("failing-probe", Fate::NotReady),
        ("unschedulable", Fate::Unschedulable),
        ("dead-task-manager", Fate::Exited),
        ("evicted", Fate::Evicted),
    ] {
        kubelet.set_fate(recording, fate);
        let spec = json!({"containers": [{"name": "flink-main-container", "image": "app:1"}]});
        ns.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": recording}, "spec": spec}));
        let pod = ns.wait_until(kind::POD, recording, |pod| {
            !pod.items("/status/containerStatuses").is_empty()
                || pod.condition("PodScheduled").is_some_and(is_false)
        });
        let (real_pod, real_events) = recorded_pod(&Moment::load(recording));
        assert_eq!(outline(&pod), outline(&real_pod), "{recording}");
        let (ours, real) = (warnings(&ns.events(recording)), warnings(&real_events));
        assert!(
            ours.is_subset(&real),
            "{recording}: the stand-in warns of {ours:?}, and the kubelet of {real:?}"
        );
    }
}

/// The pod that the moment is about, or else the JobManager's, with its events.
fn recorded_pod(moment: &Moment) -> (Value, Vec<Value>) {
    let of_kind = |kind: &'static str| {
        moment
            .dump
            .items("/objects")
            .iter()
            .filter(move |it| it["kind"] == kind)
    };
    let named =
        of_kind("Pod").find(|pod| moment.expected.says.iter().any(|text| text == pod.name()));
    let pod = named
        .or(of_kind("Pod").find(|pod| pod.label("component") == Some("jobmanager")))
        .unwrap();
    let events = of_kind("Event").filter(|event| event.text("/involvedObject/name") == pod.name());
    (pod.clone(), events.cloned().collect())
}

/// The part of a pod's status that the plugin decides by.
fn outline(pod: &Value) -> Value {
    let conditions: BTreeSet<_> = pod
        .items("/status/conditions")
        .iter()
        .map(|it| (it.text("/type"), is_false(it)))
        .collect();
    let containers = |list: &str| -> Vec<_> {
        let own = pod
            .items(list)
            .iter()
            .filter(|container| container["name"] != "sidecar");
        own.map(|container| json!([state(container), container["ready"]]))
            .collect()
    };
    json!({
        "phase": pod["status"]["phase"], "reason": pod["status"]["reason"], "conditions": conditions,
        "init": containers("/status/initContainerStatuses"), "containers": containers("/status/containerStatuses"),
    })
}

/// A kubelet that backs off alternates between two states, and a recording has caught either.
fn state(container: &Value) -> &str {
    let has_restarted = container["restartCount"] != 0;
    match container.text("/state/waiting/reason") {
        "ErrImagePull" => "ImagePullBackOff",
        "" if container["state"]["running"].is_object() => "running",
        "" if has_restarted => "CrashLoopBackOff",
        "" => "terminated",
        reason => reason,
    }
}

fn warnings(events: &[Value]) -> BTreeSet<String> {
    events
        .iter()
        .filter(|event| event["type"] == "Warning")
        .map(|event| event.text("/reason").to_owned())
        .collect()
}

fn is_false(condition: &Value) -> bool {
    condition["status"] == "False"
}
