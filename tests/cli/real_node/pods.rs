//! Real pods fail in every way, and `status` names the pod and the cause.

use std::time::{Duration, Instant};

use streamops_lab::node::flink_images::{CRASH, CRASH_MESSAGE};
use streamops_lab::node::{self, box_image, counter_image, flink_operator};
use streamops_lab::real_flink::Release;

use super::job::{Job, NAME};
use super::recording::{Expected, Moment};
use super::stage::{MAIN_CONTAINER, Stage};
use super::{finish, report, until};
use crate::support::*;

const NOT_READY: &[&str] = &["Progressing", "UpgradeFailed", "Degraded", "Stuck"];
const FAILED: &[&str] = &["UpgradeFailed", "Degraded", "Stuck"];
/// How long the kubelet may take to show a failure, its third restart included.
const SHOWS_WITHIN: Duration = Duration::from_secs(120);

/// None of these gets as far as starting Java, so they run side by side.
#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn that_never_start() {
    let stage = Stage::new();
    let with_pod =
        |name: &str, pod: Value| stage.manifest(name, json!({"podTemplate": {"spec": pod}}));
    let mut no_config_map = stage.manifest("no-config-map", json!({}));
    mount(
        &mut no_config_map,
        "/rules",
        json!({"configMap": {"name": "rules"}}),
    );
    let mut no_secret = stage.manifest("no-secret", json!({}));
    read_secret(&mut no_secret);
    let init = shell("fetch-jars", "echo 'no jar at that address'; exit 3");
    let crash = json!({"image": counter_image(CRASH)});
    let mut behind_sidecar = stage.manifest("behind-sidecar", crash.clone());
    add_sidecar(&mut behind_sidecar, "echo 'shipping logs'; exec sleep 9999");

    let cases: [(Value, &[&str], &[&str]); 8] = [
        (
            stage.manifest("absent-image", json!({"image": counter_image("missing")})),
            FAILED,
            &["not found"],
        ),
        (
            stage.manifest("no-registry", json!({"image": "gone.invalid/counter:v1"})),
            NOT_READY,
            &["gone.invalid"],
        ),
        (no_config_map, NOT_READY, &["FailedMount", "rules"]),
        (
            no_secret,
            NOT_READY,
            &["CreateContainerConfigError", "password"],
        ),
        (
            with_pod("unschedulable", json!({"nodeSelector": {"disk": "tape"}})),
            NOT_READY,
            &["node affinity/selector"],
        ),
        (
            with_pod("init-fails", json!({"initContainers": [init]})),
            FAILED,
            &["fetch-jars", "no jar at that address"],
        ),
        (stage.manifest("exits", crash), FAILED, &[CRASH_MESSAGE]),
        (behind_sidecar, FAILED, &[MAIN_CONTAINER, CRASH_MESSAGE]),
    ];
    for (manifest, _, _) in &cases {
        stage.ns.apply(manifest);
    }
    let mut witness = Witness::of(&stage);
    for (manifest, phases, cause) in &cases {
        witness.sees(
            manifest.name(),
            manifest.name(),
            Some("jobmanager"),
            phases,
            cause,
        );
    }
    // What could have passed is a failure once it has outlasted the grace.
    for (name, cause) in [
        ("no-config-map", "FailedMount"),
        ("no-secret", "password"),
        ("no-registry", "gone.invalid"),
    ] {
        finish(stage.ns.plugin(&format!("wait {name} --error-grace 5s")))
            .exits(4)
            .says(cause);
    }
    witness.finish();
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn held_up_by_a_quota_a_config_map_and_a_secret_that_all_come_right() {
    let stage = Stage::new();
    let (ns, mut witness) = (&stage.ns, Witness::of(&stage));
    let named = |kind: &str, name: &str| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
    let mut quota = named("ResourceQuota", "small");
    quota["spec"] = json!({"hard": {"pods": "1"}});
    ns.apply(&quota);
    ns.wait_until(kind::RESOURCE_QUOTA, "small", |quota| {
        quota["status"]["used"]["pods"] == "1"
    });
    let mut manifest = stage.manifest(NAME, json!({}));
    mount(
        &mut manifest,
        "/rules",
        json!({"configMap": {"name": "rules"}}),
    );
    read_secret(&mut manifest);
    add_sidecar(&mut manifest, "trap exit TERM; sleep 9999 & wait");
    ns.apply(&manifest);
    let waiting = ns.plugin(&format!("wait {NAME}")).spawn();

    witness.sees("quota", NAME, None, &["Progressing"], &["exceeded quota"]);
    ns.delete(kind::RESOURCE_QUOTA, "small");
    witness.sees(
        "late-config-map",
        NAME,
        Some("jobmanager"),
        &["Progressing"],
        &["FailedMount", "rules"],
    );
    ns.apply(&named("ConfigMap", "rules"));
    witness.sees(
        "late-secret",
        NAME,
        Some("jobmanager"),
        &["Progressing"],
        &["password"],
    );
    let mut secret = named("Secret", "password");
    secret["stringData"] = json!({"value": "correct-horse"});
    ns.apply(&secret);

    let job = Job::once_running(&stage);
    waiting.finish().succeeds();
    witness.sees("all-arrived", NAME, None, &["Ready"], &[]);
    assert_eq!(
        job.pods("jobmanager")[0]["spec"]["containers"][0]["name"],
        "sidecar"
    );
    let status = job
        .run("status", "")
        .item_has("/version", counter_image(Release::V1.tag()));
    status
        .never_says("FailedMount")
        .never_says("quota")
        .never_says("password");
    witness.finish();
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn with_a_failing_probe() {
    let stage = Stage::new();
    let probe = json!({"httpGet": {"path": "/healthz", "port": 9999}, "periodSeconds": 2});
    let mut manifest = stage.manifest(NAME, json!({}));
    main_container(&mut manifest)["readinessProbe"] = probe;
    stage.ns.apply(&manifest);
    let mut witness = Witness::of(&stage);
    witness.sees(
        "failing-probe",
        NAME,
        Some("jobmanager"),
        NOT_READY,
        &["Readiness probe failed"],
    );
    witness.finish();
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn that_are_deleted_or_evicted() {
    let stage = Stage::new();
    let (ns, mut witness) = (&stage.ns, Witness::of(&stage));
    let mut manifest = stage.manifest(NAME, json!({}));
    mount(
        &mut manifest,
        "/scratch",
        json!({"emptyDir": {"sizeLimit": "1Mi"}}),
    );
    let mut job = Job::deploy(&stage, &manifest);

    ns.delete(kind::POD, job.pods("jobmanager")[0].name());
    witness.sees(
        "deleted",
        NAME,
        Some("jobmanager"),
        &["Progressing", "Degraded"],
        &[],
    );
    job.carries_on(Release::V1);
    witness.sees("back-after-deletion", NAME, None, &["Ready"], &[]);

    // The kubelet itself evicts a pod whose emptyDir outgrows its limit, and leaves it lying.
    let pod = job
        .pods("jobmanager")
        .into_iter()
        .find(|pod| !pod.is_deleting())
        .unwrap();
    exec(ns, pod.name(), "head -c 4000000 /dev/zero >/scratch/full");
    until("the eviction", || {
        ns.get(kind::POD, pod.name())["status"]["reason"] == "Evicted"
    });
    witness.sees(
        "evicted",
        NAME,
        None,
        &["Progressing", "Degraded"],
        &[pod.name(), "Evicted"],
    );
    job.carries_on(Release::V1);
    witness.sees("back-after-eviction", NAME, None, &["Ready"], &[]);
    witness.finish();
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn of_a_task_manager_that_dies() {
    let stage = Stage::new();
    // Flink deletes a dead TaskManager's pod at once. The finalizer keeps it, as a JobManager that
    // misses its end does.
    let task_manager = json!({"podTemplate": {"metadata": {"finalizers": ["lab.invalid/keep"]}}});
    let settings = json!({"env.java.opts.taskmanager": "-javaagent:/opt/absent-agent.jar"});
    stage.ns.apply(&stage.manifest(
        NAME,
        json!({"flinkConfiguration": settings, "taskManager": task_manager}),
    ));
    let mut witness = Witness::of(&stage);
    witness.sees(
        "dead-task-manager",
        NAME,
        Some("taskmanager"),
        NOT_READY,
        &["absent-agent.jar"],
    );
    stage.ns.delete(kind::FLINK_DEPLOYMENT, NAME);
    until("the pods to go", || {
        let pods = stage.ns.list(kind::POD, &format!("app={NAME}"));
        for pod in &pods {
            let _ = stage.ns.api().patch(
                kind::POD,
                pod.name(),
                &json!({"metadata": {"finalizers": null}}),
            );
        }
        pods.is_empty()
    });
    witness.finish();
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn of_the_operator_restarting_in_the_middle_of_an_upgrade() {
    let stage = Stage::new();
    let mut job = Job::running(&stage, json!({}));
    let (start, old_pod) = (Instant::now(), job.pods("jobmanager").remove(0));
    let flags = format!(
        "--image {} --rollback-on-failure --yes",
        counter_image(Release::V2.tag())
    );
    let upgrade = job.plugin("upgrade", &flags);
    let outcome = std::thread::scope(|scope| {
        let upgrade = scope.spawn(|| finish(upgrade));
        eventually("the old job to be stopped", || {
            job.resource()["status"]["reconciliationStatus"]["state"] == "UPGRADING"
                || stage.ns.find(kind::POD, old_pod.name()).is_none()
        });
        for pod in flink_operator::pods(&node::cluster()).unwrap() {
            let api = stage.ns.api().within(pod.text("/metadata/namespace"));
            api.delete_with(kind::POD, pod.name(), &json!({"gracePeriodSeconds": 0}))
                .unwrap();
        }
        upgrade.join().unwrap()
    });
    outcome.succeeds().item_has("/outcome", "succeeded");
    let count = job.carries_on(Release::V2);
    assert_eq!(job.history(), ["v1 good", "v2 good"]);
    report(&format!(
        "pods: operator restarted midway: exit 0, carried on from {count}, {:.0?}",
        start.elapsed()
    ));
}

/// Asks `status`, and records the moments. A run takes minutes, so a wrong answer fails it only at
/// its end.
struct Witness<'s> {
    ns: &'s Namespace,
    wrong_answers: Vec<String>,
}

impl<'s> Witness<'s> {
    fn of(stage: &'s Stage) -> Self {
        Self {
            ns: &stage.ns,
            wrong_answers: Vec::new(),
        }
    }

    /// Waits until `status` gives one of the phases and the cause, and names a pod of the component
    /// if there is one.
    fn sees(
        &mut self,
        moment_name: &str,
        job: &str,
        component: Option<&str>,
        phases: &[&str],
        cause: &[&str],
    ) {
        let strings = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        let start = Instant::now();
        loop {
            let status = self
                .ns
                .streamops(&format!("status {job} -o json"))
                .succeeds();
            let mut expected = Expected {
                job: job.into(),
                phases: strings(phases),
                says: strings(cause),
            };
            if let Some(component) = component {
                let pods = self
                    .ns
                    .list(kind::POD, &format!("app={job},component={component}"));
                let named = pods
                    .iter()
                    .find(|pod| status.stdout.contains(pod.name()))
                    .or(pods.first());
                expected
                    .says
                    .push(named.map_or("a pod's name", |pod| pod.name()).into());
            }
            if expected.is_met_by(&status) {
                // The pod may have moved on since, and then the dump is of no use.
                let moment = Moment::take(self.ns, expected.without_logs(&status));
                if moment.expected.is_met_by(&moment.status()) {
                    moment.save(moment_name);
                    let item = status.item();
                    return report(&format!(
                        "pods: {moment_name}: {}, {:.200}",
                        item["phase"],
                        item.text("/summary")
                    ));
                }
            }
            if start.elapsed() > SHOWS_WITHIN {
                return self.wrong_answers.push(format!(
                    "{moment_name}: expected {expected:?}, also of a dump\n{status}"
                ));
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    #[track_caller]
    fn finish(self) {
        assert!(
            self.wrong_answers.is_empty(),
            "{}",
            self.wrong_answers.join("\n")
        );
    }
}

/// Mounts one more volume in the main container. `source` is, for instance, `{"emptyDir": {}}`.
pub fn mount(manifest: &mut Value, path: &str, mut source: Value) {
    let name = path.trim_start_matches('/');
    source["name"] = name.into();
    manifest["spec"]["podTemplate"]["spec"]["volumes"]
        .as_array_mut()
        .unwrap()
        .push(source);
    main_container(manifest)["volumeMounts"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": name, "mountPath": path}));
}

fn read_secret(manifest: &mut Value) {
    let source = json!({"secretKeyRef": {"name": "password", "key": "value"}});
    main_container(manifest)["env"] = json!([{"name": "DATABASE", "valueFrom": source}]);
}

/// Flink puts its own container after all others.
fn add_sidecar(manifest: &mut Value, script: &str) {
    containers(manifest).push(shell("sidecar", script));
}

fn main_container(manifest: &mut Value) -> &mut Value {
    &mut containers(manifest)[0]
}

fn containers(manifest: &mut Value) -> &mut Vec<Value> {
    manifest["spec"]["podTemplate"]["spec"]["containers"]
        .as_array_mut()
        .unwrap()
}

fn shell(name: &str, script: &str) -> Value {
    json!({"name": name, "image": box_image(), "command": ["sh", "-c", script]})
}

fn exec(ns: &Namespace, pod: &str, script: &str) {
    run_tool(
        ns,
        &ns.lab().kubectl(),
        &["exec", "-n", ns.name(), pod, "--", "sh", "-c", script],
    );
}
