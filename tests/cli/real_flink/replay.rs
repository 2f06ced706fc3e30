//! Holds the plugin's decisions, and the operator's stand-in, to the recorded runs of real
//! operators.

use std::time::{Duration, Instant};

use streamops_lab::flink::{
    FlinkOperator, JobState, Release, manifests, recorded_spec, stable_spec,
};
use streamops_lab::object::merged;
use streamops_lab::real_flink::POD_HOME;
use streamops_lab::{Kind, Running};

use super::manifests::NAME;
use super::recording::{Entry, Fault, Run, SAVED_KINDS, runs};
use crate::support::*;

fn from_dump(words: &str, objects: &[Value]) -> Outcome {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    Plugin::offline(&format!("{words} --from-dump - -o json"))
        .stdin(list.to_string())
        .run()
}

#[test]
fn status_and_check_say_what_the_real_runs_bore_out() {
    let mut moments = 0;
    for run in runs() {
        let (mut resource, mut others) = (json!({}), json!({}));
        for (line, entry) in run.entries.iter().enumerate() {
            match entry {
                Entry::Seen { patch, .. } => resource = merged(resource, patch.clone()),
                Entry::Fault(_) => {}
                Entry::Moment {
                    phase,
                    verdict,
                    patch,
                } => {
                    others = merged(others, patch.clone());
                    // In a dump, a kind that does not appear is unknown. These were listed, so each
                    // must appear; by this name, the ConfigMaps count as listed whole.
                    let metadata = json!({"name": "kube-root-ca.crt", "namespace": resource["metadata"]["namespace"]});
                    let unrelated = |it: Kind| json!({"apiVersion": it.api_version, "kind": it.kind, "metadata": metadata});
                    let mut objects = Vec::from(SAVED_KINDS.map(unrelated));
                    objects.extend(
                        others
                            .as_object()
                            .unwrap()
                            .values()
                            .chain([&resource])
                            .cloned(),
                    );
                    println!("{} line {}", run.name, line + 1);
                    from_dump(
                        &format!("status {}/{NAME}", resource.text("/kind")),
                        &objects,
                    )
                    .item_has("/phase", phase.as_str());
                    from_dump(
                        &format!("check {}/{NAME}", resource.text("/kind")),
                        &objects,
                    )
                    .item_has("/verdict", verdict.as_str());
                    moments += 1;
                }
            }
        }
    }
    assert!(moments > 0);
}

#[test]
fn no_version_of_a_resource_is_ready_before_the_wanted_image_is_up() {
    let mut early = Vec::new();
    for run in runs() {
        let mut resource = json!({});
        for (line, entry) in run.entries.iter().enumerate() {
            let Entry::Seen { patch, up } = entry else {
                continue;
            };
            resource = merged(resource, patch.clone());
            // The operator notices a lost JobManager late, so only another image that is up proves
            // it wrong.
            let wanted = resource["spec"]["image"].as_str();
            let is_false_claim = wanted.is_some_and(|wanted| {
                wanted.contains("missing") || up.as_ref().is_some_and(|up| up != wanted)
            });
            if is_false_claim {
                let name = format!("{}-line-{}", run.name.replace('/', "-"), line + 1);
                early.push(merged(
                    resource.clone(),
                    json!({"metadata": {"name": name}}),
                ));
            }
        }
    }
    let answers = from_dump("status flinkdeployment -A", &early)
        .succeeds()
        .items();
    assert!(answers.len() == early.len() && !early.is_empty());
    let ready: Vec<_> = answers
        .iter()
        .filter(|item| item["phase"] == "Ready")
        .map(|item| &item["name"])
        .collect();
    assert!(ready.is_empty(), "{ready:?}");
}

#[test]
fn the_stand_in_ends_up_where_the_real_operator_did() {
    let runs = runs();
    assert!(!runs.is_empty());
    for some in runs.chunks(8) {
        std::thread::scope(|scope| {
            some.iter()
                .for_each(|run| drop(scope.spawn(|| Rehearsal::of(run).perform())))
        });
    }
}

/// A real run's writes and faults, done to the stand-in.
struct Rehearsal<'r> {
    run: &'r Run,
    flink: Running<FlinkOperator>,
    _kubelet: Running<Kubelet>,
}

impl<'r> Rehearsal<'r> {
    fn of(run: &'r Run) -> Self {
        let release = if run.name.starts_with("1.6.") {
            Release::V1_6
        } else {
            Release::V1_15
        };
        let ns = Lab::shared_with(release.crds()).namespace();
        Self {
            run,
            _kubelet: ns.kubelet(),
            flink: ns.run(FlinkOperator::new(release)),
        }
    }

    fn perform(&self) {
        let mut real = json!({});
        let mut last_line = 0;
        for (line, entry) in self.run.entries.iter().enumerate() {
            match entry {
                Entry::Seen { patch, .. } => {
                    let next = merged(real.clone(), patch.clone());
                    if next["spec"] != real["spec"] || next.is_deleting() != real.is_deleting() {
                        self.catch_up(&real, line);
                        if stand_in_departs(&real, &next) {
                            return;
                        }
                        self.write(&next);
                    }
                    real = next;
                }
                // These are faults of the cluster around the operator, which the simulation lacks.
                Entry::Fault(Fault::LateController) => return self.catch_up(&real, line),
                Entry::Fault(Fault::LoseCheckpointKeys) => return,
                Entry::Fault(fault) => {
                    self.catch_up(&real, line);
                    self.suffer(*fault);
                    // A job may recover to the very state that it was in, so the fault must be seen
                    // first.
                    self.flink.wait_for_pass();
                }
                Entry::Moment { .. } => self.catch_up(&real, line),
            }
            last_line = line + 1;
        }
        self.catch_up(&real, last_line);
    }

    fn write(&self, real: &Value) {
        let (ns, Some(kind)) = (self.flink.namespace(), Kind::of(real)) else {
            return;
        };
        if real.is_deleting() {
            ns.delete(kind, NAME);
            return ns.wait_until_gone(kind, NAME);
        }
        if let Some(cluster) = real["spec"]["deploymentName"].as_str()
            && ns.find(kind, NAME).is_none()
        {
            self.flink
                .deploy(&manifests::session_cluster(cluster, "counter:v1"));
        }
        if let Some(path) = real["spec"]["job"]["initialSavepointPath"].as_str() {
            self.flink.add_savepoint(path, 1, 1);
        }
        let spec = in_stand_in_words(&real["spec"]);
        ns.apply(&json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": NAME}, "spec": spec}));
    }

    fn suffer(&self, fault: Fault) {
        match fault {
            Fault::LoseJobManager => self.flink.namespace().delete(kind::DEPLOYMENT, NAME),
            Fault::LoseCluster => self.flink.lose_cluster(NAME),
            Fault::Cancel => self.flink.set_job_state(NAME, JobState::Canceled),
            Fault::Fail => self.flink.set_job_state(NAME, JobState::Failed),
            Fault::LateController | Fault::LoseCheckpointKeys => unreachable!(),
        }
    }

    /// The class of the error, if the last change before this line did nothing but clear it.
    fn error_just_cleared(&self, line: usize) -> Option<Value> {
        let patches = self.run.entries[..line]
            .iter()
            .filter_map(|entry| match entry {
                Entry::Seen { patch, .. } => Some(patch.clone()),
                _ => None,
            });
        let mut patches: Vec<_> = patches.collect();
        patches
            .pop()
            .filter(|last| *last == json!({"status": {"error": null}}))?;
        Some(gist(&patches.into_iter().fold(json!({}), merged))["error"].take())
    }

    /// Waits until the stand-in's resource says what the real one said.
    fn catch_up(&self, real: &Value, line: usize) {
        // Before its first status, operator 1.6 writes its defaults into the spec.
        if real.is_deleting() || !real["status"].is_object() {
            return;
        }
        let Some(kind) = Kind::of(real) else {
            return;
        };
        let (expected, start) = (in_stand_in_words(&gist(real)), Instant::now());
        // The real operator clears a lasting error for a moment on each pass, and the run may have
        // gone on just then.
        let lasting = self
            .error_just_cleared(line)
            .map(|error| merged(expected.clone(), json!({"error": error})));
        loop {
            let actual = gist(&self.flink.namespace().get(kind, NAME));
            if actual == expected || lasting.as_ref() == Some(&actual) {
                return;
            }
            let place = format!("{} line {line}", self.run.name);
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "{place}\n    real: {expected}\nstand-in: {actual}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

/// The changes on which the stand-in is known to differ: it shows a failed job. The real operator
/// shows "Job Not Found" after a rejected savepoint, and stays `UPGRADING` when a session job's
/// main method throws. Operator 1.6 keeps the error of the JobManager's crash after any rejected
/// state; the simulated JobManager does not crash.
fn stand_in_departs(before: &Value, after: &Value) -> bool {
    let drops_an_operator =
        before["spec"]["image"] == "counter:wider" && after["spec"]["image"] != "counter:wider";
    (drops_an_operator
        && (after["spec"]["job"]["upgradeMode"] == "savepoint"
            || after["status"]["observedGeneration"].is_null()))
        || after.text("/spec/job/jarURI").contains("broken")
}

/// The stand-in picks a job's behaviour by another word than the counter does, and takes jars only
/// over https.
fn in_stand_in_words(value: &Value) -> Value {
    let text = value.to_string().replace("wider", "extra");
    serde_json::from_str(
        &text.replace(&format!("file://{POD_HOME}/jars/"), &manifests::jar_uri("")),
    )
    .unwrap()
}

/// What the plugin's decisions rest on, without ids, times and wording.
fn gist(resource: &Value) -> Value {
    let status = &resource["status"];
    let version = |spec: &Value| spec.get("image").unwrap_or(&spec["job"]["jarURI"]).clone();
    let recorded = recorded_spec(resource);
    let error = resource.text("/status/error");
    let class = serde_json::from_str::<Value>(error)
        .map_or(error.into(), |error| error.text("/type").to_owned());
    // After recording a savepoint nonce, operator 1.6 takes one more pass to call the same running
    // spec stable again.
    let runs_stable = status["jobStatus"]["state"] == "RUNNING"
        && version(&recorded) == version(&stable_spec(resource));
    let lifecycle = match resource.text("/status/lifecycleState") {
        "DEPLOYED" if runs_stable => "STABLE",
        lifecycle => lifecycle,
    };
    let path = match resource.text("/status/jobStatus/upgradeSavepointPath") {
        // The simulation's short job is over before its first checkpoint.
        _ if resource["spec"]["image"] == "counter:short" => "",
        "" => resource.text("/status/jobStatus/savepointInfo/lastSavepoint/location"),
        path => path,
    };
    json!({
        "lifecycle": lifecycle, "state": status["reconciliationStatus"]["state"],
        "job": status["jobStatus"]["state"], "jobManager": status["jobManagerDeploymentStatus"],
        "behind": status["observedGeneration"].as_i64().map(|observed| observed < resource.generation()),
        "recorded": [version(&recorded), recorded["job"]["upgradeMode"], recorded["job"]["state"]],
        "stable": version(&stable_spec(resource)), "error": class.rsplit('.').next(),
        "path": (["savepoint-", "chk-", "LAST_STATE"].into_iter().find(|mark| path.contains(mark))),
    })
}
