//! When a probe has ended, and whether that says anything of the release.

use serde_json::{Value, json};

use super::{LABEL, end_of};
use crate::model::{Object, ProbeEnd, resources};
use crate::testing::{NAMESPACE, World, assert_rows, seconds_ago};

/// What is made of a pod of this age with this status. No log may be read.
fn end(age: i64, status: Value) -> String {
    let metadata = json!({
        "name": "probe", "namespace": NAMESPACE, "labels": {LABEL: "probe"}, "creationTimestamp": seconds_ago(age),
    });
    let spec = json!({"containers": [{"name": "main", "image": "app:2"}]});
    let job = Object::new(resources::JOBS, json!({"metadata": metadata})).unwrap();
    let pod = Object::new(
        resources::PODS,
        json!({"metadata": metadata, "spec": spec, "status": status}),
    );
    match World::of([pod.unwrap()]).decide(|facts| end_of(&job, facts)) {
        Err(_) => "waits".to_owned(),
        Ok(ProbeEnd::CannotStart { is_the_image, .. }) => {
            format!("cannot start, image {is_the_image}")
        }
        Ok(ProbeEnd::NotTried(why)) if why.contains("pods/log") => "reads its log".to_owned(),
        Ok(ProbeEnd::NotTried(_) | ProbeEnd::Exited { .. }) => "not tried".to_owned(),
    }
}

fn containers(name: &str, state: Value) -> Value {
    json!([{"name": name, "image": "app:2", "imageID": "", "ready": false, "restartCount": 0, "state": state}])
}

#[test]
#[rustfmt::skip]
fn only_what_would_stop_the_real_pod_too_counts_against_the_release() {
    let main = |phase: &str, state| json!({"phase": phase, "containerStatuses": containers("main", state)});
    let waiting = |reason: &str, message: &str| main("Pending", json!({"waiting": {"reason": reason, "message": message}}));
    let exit = |code: i32, reason: &str| json!({"terminated": {"exitCode": code, "reason": reason}});
    let no_room = || json!({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]});
    assert_rows([
        ("it runs", end(5, main("Running", json!({"running": {}}))), "waits"),
        ("it has ended", end(5, main("Succeeded", exit(0, "Completed"))), "reads its log"),
        ("with an error", end(5, main("Failed", exit(1, "Error"))), "reads its log"),
        ("out of memory", end(5, main("Failed", exit(137, "OOMKilled"))), "not tried"),
        ("no entry point", end(5, main("Failed", exit(128, "StartError"))), "cannot start, image false"),
        ("an init container fails",
            end(5, json!({"phase": "Failed", "initContainerStatuses": containers("fetch", exit(1, "Error"))})),
            "cannot start, image false"),
        ("no such image", end(5, waiting("ErrImagePull", "image app:2: not found")), "cannot start, image true"),
        ("the registry is down", end(5, waiting("ErrImagePull", "timeout")), "waits"),
        ("for long", end(200, waiting("ErrImagePull", "timeout")), "cannot start, image true"),
        ("no Secret for long", end(200, waiting("CreateContainerConfigError", "no secret")), "cannot start, image false"),
        ("no room", end(5, no_room()), "waits"),
        ("no room for long", end(200, no_room()), "not tried"),
        ("evicted", end(5, json!({"phase": "Failed", "reason": "Evicted"})), "not tried"),
    ]);
}
