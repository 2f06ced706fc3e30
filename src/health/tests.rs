//! Tables for the rules. Every time is in seconds before now.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::progress::{Cadence, Failures};
use super::quota::Demand;
use super::*;
use crate::model::{Facts, Finding, Object, Selection, codes, resources};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

fn ago(seconds: i64) -> Timestamp {
    NOW - SignedDuration::from_secs(seconds)
}

#[derive(Debug, PartialEq)]
enum Is {
    Well,
    Ailing,
    Failed,
    Stalled,
}

fn verdict(sample: Sample, facts: &Facts) -> Is {
    match judge(sample, facts).verdict {
        Verdict::Well => Is::Well,
        Verdict::Ailing(_) => Is::Ailing,
        Verdict::Failed(_) => Is::Failed,
        Verdict::Stalled => Is::Stalled,
    }
}

/// A pod that was made ten minutes ago, with these events, each as reason, message and age.
fn of_pod(status: Value, events: &[(&str, &str, i64)]) -> (Is, String) {
    let metadata = json!({"name": "pod-1", "namespace": "ns", "creationTimestamp": ago(600)});
    let pod = Object::new(
        resources::PODS,
        json!({"metadata": metadata, "status": status}),
    )
    .unwrap();
    let event = |(reason, message, age): &(&str, &str, i64)| {
        let event = json!({"metadata": {"name": "e"}, "reason": reason, "message": message, "firstTimestamp": ago(*age), "lastTimestamp": NOW});
        Object::new(resources::EVENTS, event).unwrap()
    };
    let mut facts = Facts::new(NOW);
    facts.learn_objects(
        Selection::events_about(&pod),
        events.iter().map(event).collect(),
    );
    let symptoms = pods::symptoms([&Pod::of(&pod)], pods::RESTARTS, &facts);
    let said = symptoms
        .iter()
        .filter_map(|symptom| symptom.finding.as_ref())
        .map(|found| found.message.as_str())
        .collect();
    (
        verdict(
            Sample {
                symptoms,
                ..Sample::default()
            },
            &facts,
        ),
        said,
    )
}

fn container(state: Value, restarts: i32, last_state: Value) -> Value {
    let ready = !state["running"].is_null();
    json!([{"name": "main", "image": "app:2", "imageID": "", "ready": ready, "restartCount": restarts, "state": state, "lastState": last_state}])
}

fn waiting(reason: &str, message: &str, since: i64) -> Value {
    json!({
        "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": ago(since)}],
        "containerStatuses": container(json!({"waiting": {"reason": reason, "message": message}}), 0, json!({})),
    })
}

fn exit(code: i32, started: i64, finished: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": "Error", "startedAt": ago(started), "finishedAt": ago(finished)}})
}

#[test]
fn an_error_fails_once_it_has_lasted_or_when_it_cannot_pass() {
    let (absent, down) = (
        "rpc error: code = NotFound desc = app:2: not found",
        "dial tcp: no such host",
    );
    let creating = || waiting("ContainerCreating", "", 600);
    let unschedulable = || json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]});
    let old_kubelets = format!("Failed to pull image \"app:2\": {absent}");
    for (case, status, events, expected) in [
        (
            "an absent image",
            waiting("ErrImagePull", absent, 1),
            vec![],
            Is::Failed,
        ),
        (
            "absent by an event",
            waiting("ImagePullBackOff", "Back-off", 1),
            vec![("Failed", &*old_kubelets, 1)],
            Is::Failed,
        ),
        (
            "a registry that is down",
            waiting("ErrImagePull", down, 119),
            vec![],
            Is::Ailing,
        ),
        (
            "and stays down",
            waiting("ErrImagePull", down, 120),
            vec![],
            Is::Failed,
        ),
        (
            "a long pull that has just failed",
            waiting("ErrImagePull", down, 500),
            vec![("Failed", "Error", 5)],
            Is::Ailing,
        ),
        (
            "a late Secret",
            waiting(
                "CreateContainerConfigError",
                "secret \"image\": not found",
                5,
            ),
            vec![],
            Is::Ailing,
        ),
        ("a slow start", creating(), vec![], Is::Well),
        (
            "a late ConfigMap",
            creating(),
            vec![("FailedMount", "no", 5)],
            Is::Ailing,
        ),
        (
            "a ConfigMap that never comes",
            creating(),
            vec![("FailedMount", "no", 200)],
            Is::Failed,
        ),
        (
            "a long pull after a failed mount",
            creating(),
            vec![("FailedMount", "no", 200), ("Pulling", "", 199)],
            Is::Well,
        ),
        ("no node", unschedulable(), vec![], Is::Failed),
        (
            "a node on its way",
            unschedulable(),
            vec![("TriggeredScaleUp", "", 500)],
            Is::Ailing,
        ),
    ] {
        assert_eq!(of_pod(status, &events).0, expected, "{case}");
    }
}

#[test]
fn a_container_fails_when_it_exits_after_its_third_restart() {
    let backing_off = || json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let running = |since| json!({"running": {"startedAt": ago(since)}});
    for (case, state, restarts, last_state, expected) in [
        ("a first exit", exit(1, 9, 1), 0, json!({}), Is::Ailing),
        (
            "a second restart",
            backing_off(),
            2,
            exit(1, 9, 1),
            Is::Ailing,
        ),
        ("a third", backing_off(), 3, exit(1, 9, 1), Is::Failed),
        (
            "seen before its back-off",
            exit(1, 9, 1),
            3,
            exit(1, 50, 41),
            Is::Failed,
        ),
        (
            "it exits without an error",
            exit(0, 9, 1),
            3,
            exit(0, 50, 41),
            Is::Failed,
        ),
        (
            "it runs again, not yet for long",
            running(10),
            3,
            exit(1, 50, 41),
            Is::Ailing,
        ),
        (
            "and now for twice as long as before",
            running(18),
            3,
            exit(1, 50, 41),
            Is::Well,
        ),
        (
            "it dies every six minutes",
            running(300),
            41,
            exit(137, 680, 320),
            Is::Ailing,
        ),
        (
            "it dies once a month",
            running(5),
            9,
            exit(137, 2_600_000, 6),
            Is::Well,
        ),
        ("one restart", running(1), 1, exit(137, 60, 2), Is::Well),
    ] {
        let status = json!({"containerStatuses": container(state, restarts, last_state)});
        assert_eq!(of_pod(status, &[]).0, expected, "{case}");
    }
}

#[test]
fn only_a_startup_probe_may_fail_for_as_long_as_it_likes() {
    let mut unready = container(json!({"running": {"startedAt": ago(300)}}), 0, json!({}));
    unready[0]["ready"] = false.into();
    for (message, age, expected) in [
        ("Startup probe failed", 299, Is::Ailing),
        ("Readiness probe failed", 10, Is::Ailing),
        ("Readiness probe failed", 299, Is::Failed),
    ] {
        let (is, said) = of_pod(
            json!({"containerStatuses": unready}),
            &[("Unhealthy", message, age)],
        );
        assert_eq!(
            (is, said.contains(message)),
            (expected, true),
            "{message} {age}"
        );
    }
}

#[test]
fn the_pod_the_container_and_the_cause_are_named() {
    let evicted = json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"});
    assert_eq!(
        of_pod(evicted, &[]).1,
        "pod pod-1 has been stopped by its node (Evicted): “low on memory”"
    );
    let init = json!({"initContainerStatuses": container(exit(22, 9, 1), 1, json!({}))});
    let said = "pod pod-1 has exited with image app:2 in container main (restarts: 1): last exit \
                code 22 (Error)";
    assert_eq!(of_pod(init, &[]).1, said);
    assert_eq!(
        of_pod(
            json!({"initContainerStatuses": container(exit(0, 9, 1), 0, json!({}))}),
            &[]
        )
        .0,
        Is::Well
    );
    let completed =
        json!({"phase": "Succeeded", "containerStatuses": container(exit(0, 9, 1), 0, json!({}))});
    assert_eq!(of_pod(completed, &[]).0, Is::Well);
}

#[test]
fn a_rollout_stalls_after_the_longest_of_ten_minutes_the_operators_deadline_and_the_grace() {
    for (silence, deadline, grace, expected) in [
        (599, 0, 120, Is::Well),
        (600, 0, 120, Is::Stalled),
        (600, 1800, 120, Is::Well),
        (600, 0, 1800, Is::Well),
        (1800, 1800, 120, Is::Stalled),
    ] {
        let mut facts = Facts::new(NOW);
        facts.tolerance.error_grace = Duration::from_secs(grace);
        let sample = Sample {
            last_change: Some(ago(silence)),
            deadline: Duration::from_secs(deadline),
            symptoms: vec![],
        };
        assert_eq!(
            verdict(sample, &facts),
            expected,
            "{silence} {deadline} {grace}"
        );
    }
}

#[test]
fn a_judgement_asks_to_be_made_again_when_the_grace_ends() {
    let mut facts = Facts::new(NOW);
    let symptom = Symptom::new(
        "late",
        Course::Since(ago(100)),
        Finding::warning(codes::POD_FAILING, "late"),
    );
    assert_eq!(
        verdict(
            Sample {
                symptoms: vec![symptom],
                ..Sample::default()
            },
            &facts
        ),
        Is::Ailing
    );
    assert_eq!(facts.take_alarm(), Some(ago(-20)));
}

#[test]
fn three_failovers_in_a_row_are_a_loop_until_the_job_has_outlived_it() {
    for (ages, expected) in [
        (&[20, 10][..], None),
        (&[30, 20, 10], Some(Course::Inconclusive)),
        (&[40, 30, 20], None),
        (&[130, 70, 10], Some(Course::Final)),
        (&[90_000, 40_000, 10], None),
    ] {
        let failures = Failures::latest(ages.iter().map(|age| ago(*age)).collect()).unwrap();
        assert_eq!(failures.course(&Facts::new(NOW)), expected, "{ages:?}");
    }
    assert!(Failures::spread(30, ago(900), ago(5)).unwrap().is_loop());
    assert!(
        !Failures::spread(30, ago(2_600_000), ago(5))
            .unwrap()
            .is_loop()
    );
    assert_eq!(Failures::spread(0, ago(900), ago(5)), None);
}

#[test]
fn a_checkpoint_is_overdue_after_three_intervals_and_never_within_a_minute() {
    for (interval, last_duration, in_progress, expected) in [
        (2, 0, None, 60),
        (60, 0, None, 180),
        (60, 300, None, 1080),
        (60, 0, Some(600), 780),
    ] {
        let seconds = Duration::from_secs;
        let cadence = Cadence {
            interval: seconds(interval),
            last_duration: seconds(last_duration),
            in_progress: in_progress.map(seconds),
        };
        assert_eq!(cadence.longest_gap(), seconds(expected));
    }
}

#[test]
fn a_quota_is_blamed_only_when_the_pod_does_not_fit() {
    for (name, hard, used, is_exceeded) in [
        ("limits.cpu", "16", "15", true),
        ("requests.cpu", "16", "14500m", true),
        ("cpu", "16", "14", false),
        ("memory", "8Gi", "7Gi", true),
        ("limits.memory", "8Gi", "6Gi", false),
        ("pods", "3", "3", true),
        ("services", "3", "3", false),
    ] {
        let quota = json!({"metadata": {"name": "team"}, "status": {"hard": {name: hard}, "used": {name: used}}});
        let mut facts = Facts::new(NOW);
        let quotas = vec![Object::new(resources::RESOURCE_QUOTAS, quota).unwrap()];
        facts.learn_objects(Selection::within(resources::RESOURCE_QUOTAS, "ns"), quotas);
        let demand = Demand {
            cpus: 2.0,
            memory_bytes: 2_f64.powi(31),
        };
        assert_eq!(
            quota::exceeded("ns", "a pod", demand, &facts).is_some(),
            is_exceeded,
            "{name} {used}"
        );
    }
}

#[test]
fn a_log_is_cut_down_to_its_root_exception_and_its_last_lines() {
    let trace =
        "a.OuterException: no\n\tat a.B.c(B.java:1)\nCaused by: a.RootError: why\n\t... 9 more\n";
    assert_eq!(log::gist(trace), "“a.RootError: why”");
    assert_eq!(
        log::excerpt(&format!("{trace}1\n2\n3\n4\n5\n")).unwrap(),
        "has the exception “a.RootError: why” and ends with “1 | 2 | 3 | 4 | 5”"
    );
    assert_eq!(
        log::excerpt("one\r\n\r\ntwo\r\n").unwrap(),
        "ends with “one | two”"
    );
    assert_eq!(log::excerpt(" \n"), None);
    let compact = format!(r#"{{"error":"no-licence","id":"{}"}}"#, "x".repeat(400));
    assert!(log::excerpt(&compact).unwrap().contains("no-licence"));
    assert_eq!(
        log::excerpt(&format!("token {}", "é".repeat(9000))).unwrap(),
        "ends with “token …”"
    );
    assert!(
        log::excerpt(&format!("{}\n", "word ".repeat(9000)).repeat(400))
            .unwrap()
            .len()
            < 1600
    );
}
