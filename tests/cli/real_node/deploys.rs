//! Deploys that real Helm makes, with the recorder running as a pod.

use streamops_lab::node::{self, Files, Image};
use streamops_lab::real_flink::Release;
use streamops_lab::tools;

use super::job::{Job, NAME};
use super::stage::Stage;
use super::{finish, report, until};
use crate::helm::write_chart;
use crate::support::*;

const RECORDER: &str = "lab.invalid/streamops:1";

/// The image is laid out as its recipe says, with the libraries that a build for tests needs.
fn start_recorder(ns: &Namespace) {
    let mut files = Files::default();
    files
        .program(BINARY.as_ref(), "/usr/local/bin/kubectl-streamops")
        .unwrap();
    node::load(&[Image {
        name: RECORDER.to_owned(),
        layers: vec![files.into_layer().unwrap()],
        config: json!({"Env": ["PATH=/usr/local/bin"], "User": "65532", "Entrypoint": ["kubectl-streamops"]}),
    }])
    .unwrap();
    let manifest = include_str!("../../../deploy/recorder.yaml");
    ns.apply_yaml(&manifest.replace("YOUR_IMAGE", RECORDER));
}

fn recorder_log(stage: &Stage) -> String {
    let pods = stage
        .ns
        .list(kind::POD, "app.kubernetes.io/name=streamops-recorder");
    pods.iter().map(|pod| stage.log(pod, "recorder")).collect()
}

#[track_caller]
fn until_recorded(stage: &Stage, line: &str) {
    until(&format!("the recorder to say {line:?}"), || {
        recorder_log(stage).contains(line)
    });
}

fn helm(ns: &Namespace, words: &str) -> String {
    let words: Vec<_> = words.split(' ').chain(["-n", ns.name()]).collect();
    run_tool(ns, &tools::find_or_install("helm").unwrap(), &words)
}

/// Puts the job into the chart, and runs the gate on what Helm renders.
fn gate(stage: &Stage, spec: Value) -> Outcome {
    write_chart(&stage.ns, &stage.manifest(NAME, spec), "");
    let rendered = helm(&stage.ns, "template shop ./chart");
    finish(stage.ns.plugin("check -f - --all -o json").stdin(rendered))
}

fn install(stage: &Stage, spec: Value) -> Job<'_> {
    start_recorder(&stage.ns);
    gate(stage, spec).succeeds().item_has("/action", "create");
    helm(&stage.ns, "upgrade --install shop ./chart");
    let job = Job::once_running(stage);
    until_recorded(stage, "is rolled out; it started with no state");
    job
}

/// Each revision as `health state`.
fn states(job: &Job) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it.text("/health"), it.text("/state"));
    job.run("history", "")
        .succeeds()
        .items()
        .iter()
        .map(line)
        .collect()
}

/// The loss is exit 7, is recorded with an Event, and is mended by the `next:` lines alone.
fn mend(job: &Job) {
    let stage = job.stage;
    job.run("wait", "").exits(7).finds("state-lost");
    until_recorded(stage, "has failed; it started");
    assert!(
        stage
            .ns
            .events(NAME)
            .iter()
            .any(|event| event["reason"] == "StateLost")
    );
    assert_eq!(
        job.follow_advice("wait"),
        ["wait", "restore-points", "restore"]
    );
    job.run("wait", "").succeeds().never_says("state-lost");
}

fn new_image() -> Value {
    json!({"image": node::counter_image(Release::V2.tag())})
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_chart_change_that_loses_state_is_stopped_and_if_forced_is_seen_and_mended() {
    let stage = Stage::new();
    let mut job = install(&stage, json!({}));
    gate(&stage, new_image())
        .succeeds()
        .item_has("/restarts", true);
    helm(&stage.ns, "upgrade shop ./chart");
    job.run("wait", "").succeeds().item_has("/state", "carried");
    job.carries_on(Release::V2);
    until_recorded(&stage, "it started from saved state");

    gate(&stage, json!({"job": {"upgradeMode": null}}))
        .exits(3)
        .finds("state-discarded");
    helm(&stage.ns, "upgrade shop ./chart");
    let count = job.loses_and_regains(mend);
    assert_eq!(
        states(&job),
        ["good empty", "good carried", "failed empty", "good carried"]
    );
    report(&format!(
        "upgradeMode dropped from the chart: gate exit 3, wait exit 7, restored count {count}\n{}",
        recorder_log(&stage)
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_job_that_is_installed_again_is_led_back_to_its_state() {
    let stage = Stage::new();
    let mut job = install(&stage, json!({}));
    helm(&stage.ns, "uninstall shop --wait");
    until_recorded(&stage, "[deleted]");
    finish(stage.ns.plugin("history --deleted -o json")).item_has("/name", NAME);
    gate(&stage, json!({})).exits(3).finds("earlier-state");
    helm(&stage.ns, "upgrade --install shop ./chart");
    let count = job.loses_and_regains(mend);
    report(&format!(
        "uninstalled and installed again: gate exit 3, wait exit 7, restored count {count}"
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_job_manager_restart_is_a_loss_only_without_its_ha_metadata() {
    let stage = Stage::new();
    let ns = &stage.ns;
    let mut job = install(&stage, json!({}));
    job.run("restart", "--yes").succeeds();
    job.carries_on(Release::V1);
    ns.delete(kind::POD, job.pods("jobmanager")[0].name());
    job.carries_on(Release::V1);
    job.run("wait", "").succeeds().item_has("/state", "carried");
    assert!(!recorder_log(&stage).contains("state-lost"));

    // With no pod, nothing writes the metadata again.
    let scale = |replicas: u8| {
        ns.patch(
            kind::DEPLOYMENT,
            NAME,
            json!({"spec": {"replicas": replicas}}),
        )
    };
    scale(0);
    until("the JobManager to go", || job.pods("jobmanager").is_empty());
    for map in ns.list(kind::CONFIG_MAP, "configmap-type=high-availability") {
        ns.delete(kind::CONFIG_MAP, map.name());
    }
    scale(1);
    let count = job.loses_and_regains(mend);
    assert!(states(&job).contains(&"failed rewound".to_owned()));
    report(&format!(
        "JobManager restarted: carried; without HA metadata: exit 7, restored count {count}"
    ));
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn an_exported_job_carries_on_in_another_namespace() {
    let (old, last_state) = (Stage::new(), json!({"job": {"upgradeMode": "last-state"}}));
    let new = old.neighbour();
    let job = Job::running(&old, last_state);
    job.run("export", "").exits(3).finds("not-suspended");
    let node = job.pods("jobmanager")[0].text("/spec/nodeName").to_owned();
    finish(old.ns.plugin(&format!("check --node {node} -o json")))
        .succeeds()
        .item_has("/verdict", "safe");

    job.run("suspend", "--yes").succeeds();
    until("the pods to go", || job.pods("jobmanager").is_empty());
    job.run("export", "").exits(3).finds("no-restore-path");
    let export = format!("export {NAME} --deep --storage-map {}", old.storage_map());
    new.ns
        .apply_yaml(&finish(old.ns.plugin(&export)).succeeds().stdout);
    let mut job = job.moved_to(&new);
    job.run("record", "--yes --require-proof")
        .succeeds()
        .item_has("/state", "carried");
    let from_checkpoint = job.carries_on(Release::V1);

    // And back, by way of a savepoint, with the advice that the refusal gives.
    old.ns.delete(kind::FLINK_DEPLOYMENT, NAME);
    let refusal = job.run("export", "").exits(3).findings_of("not-suspended");
    finish(pasted_plugin(&new.ns, &refusal[0]).arg("--yes")).succeeds();
    old.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, NAME);
    old.ns.apply_yaml(
        &finish(new.ns.plugin(&format!("export {NAME}")))
            .succeeds()
            .stdout,
    );
    let mut job = job.moved_to(&old);
    job.run("record", "--yes --require-proof").succeeds();
    let from_savepoint = job.carries_on(Release::V1);
    report(&format!(
        "moved: carried on from {from_checkpoint}, and back from {from_savepoint}"
    ));
}
