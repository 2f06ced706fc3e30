//! Runs of the real operators, kept in `tests/fixtures/risingwave-runs`: every change of every
//! object, in order.
//!
//! A scenario marks its resting points, and at its end whatever operator it ran against is held to
//! the recording. With `STREAMOPS_RECORD` set, a run against the real operators replaces the
//! recording instead.

use std::collections::BTreeMap;
use std::time::Duration;

use kubectl_streamops::model::{
    self, Facts, Next, Operation, Query, Resource, Step, StepId, Target, Verb, json as path,
    resources,
};
use kubectl_streamops::systems::risingwave::{RISINGWAVES, RisingWave};
use kubectl_streamops::systems::{Inspector, Planner, SpecRules};
use serde::{Deserialize, Serialize};
use streamops_lab::Change;
use streamops_lab::object::{difference, merged};
use streamops_lab::risingwave::uses_real_operators;

use super::rig::{NOTE, PAUSE, Rig};
use crate::support::*;

const RESOURCES: [Resource; 6] = [
    RISINGWAVES,
    resources::DEPLOYMENTS,
    resources::STATEFUL_SETS,
    resources::REPLICA_SETS,
    resources::CONTROLLER_REVISIONS,
    resources::PODS,
];

/// One line of a recording.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line {
    /// `KIND/NAME`, and a merge patch on its last state.
    Put(String, Value),
    Delete(String),
    /// A name, and the phase that the cluster was in.
    Mark(String, String),
}

pub struct Mark {
    after: usize,
    name: &'static str,
    phase: &'static str,
}

/// By `KIND/NAME`.
pub type World = BTreeMap<String, Value>;

impl Rig {
    #[track_caller]
    pub fn mark(&self, name: &'static str, phase: &'static str) {
        let after = wait_for(&format!("the phase {phase} at the mark {name:?}"), || {
            let changes = self.recorder.changes();
            let (_, world) = replay(&lines(&changes, &[])).pop()?;
            (phase_in(&world)? == phase).then_some(changes.len())
        });
        self.marks.borrow_mut().push(Mark { after, name, phase });
    }

    #[track_caller]
    pub fn conclude(&self, run: &str) {
        let ours = lines(&self.recorder.changes(), &self.marks.borrow());
        let file = fixture(&format!("risingwave-runs/{run}.jsonl"));
        if uses_real_operators() && std::env::var_os("STREAMOPS_RECORD").is_some() {
            let end = ours
                .iter()
                .rposition(|line| matches!(line, Line::Mark(..)))
                .unwrap();
            let text: String = ours[..=end]
                .iter()
                .map(|line| serde_json::to_string(line).unwrap() + "\n")
                .collect();
            std::fs::write(&file, text).unwrap();
        }
        assert_eq!(
            conduct(&ours),
            conduct(&read(&file)),
            "left: this run; right: the real operator's"
        );
    }
}

fn read(file: &std::path::Path) -> Vec<Line> {
    std::fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn lines(changes: &[Change], marks: &[Mark]) -> Vec<Line> {
    let (mut world, mut lines) = (World::new(), Vec::new());
    for (
        index,
        Change {
            object, deleted, ..
        },
    ) in changes.iter().enumerate()
    {
        let key = format!("{}/{}", object.text("/kind"), object.name());
        if object.name().starts_with("db") && *deleted {
            world.remove(&key);
            lines.push(Line::Delete(key));
        } else if object.name().starts_with("db") {
            let now = essentials(object);
            let before = world.insert(key.clone(), now.clone()).unwrap_or_default();
            lines.extend((before != now).then(|| Line::Put(key, difference(&before, &now))));
        }
        let due = marks.iter().filter(|mark| mark.after == index + 1);
        lines.extend(due.map(|mark| Line::Mark(mark.name.into(), mark.phase.into())));
    }
    lines
}

/// What decisions read. Of a pod's spec that is only the main container's name and image.
fn essentials(object: &Value) -> Value {
    let mut kept = json!({});
    let fields = "metadata.uid metadata.generation metadata.labels metadata.creationTimestamp \
                  metadata.deletionTimestamp spec.replicas spec.serviceName \
                  spec.podManagementPolicy spec.updateStrategy.type revision status";
    for field in fields.split_whitespace() {
        path::copy(object, &mut kept, &field.split('.').collect::<Vec<_>>());
    }
    for annotation in [PAUSE, NOTE, "deployment.kubernetes.io/revision"] {
        path::copy(object, &mut kept, &["metadata", "annotations", annotation]);
    }
    let pick = |list: &str, keys: &[&str]| -> Value {
        let slim = |item: &Value| {
            keys.iter()
                .map(|key| (*key, item[key].clone()))
                .collect::<Value>()
        };
        object.items(list).iter().map(slim).collect()
    };
    kept["metadata"]["ownerReferences"] = pick(
        "/metadata/ownerReferences",
        &["kind", "name", "uid", "controller"],
    );
    for pod in [
        &["spec"][..],
        &["spec", "template", "spec"],
        &["data", "spec", "template", "spec"],
    ] {
        let containers = [pod, &["containers"]].concat();
        path::set(
            &mut kept,
            &containers,
            pick(&path::pointer(&containers), &["name", "image"]),
        );
    }
    if object["kind"] == "RisingWave" {
        kept["spec"] = object["spec"].clone();
    } else {
        let mut conditions = pick(
            "/status/conditions",
            &["type", "status", "reason", "lastTransitionTime"],
        );
        conditions
            .as_array_mut()
            .unwrap()
            .retain(|it| it["type"] == "Ready" || it["type"] == "Progressing");
        let noise = json!({"conditions": conditions, "podIP": null, "podIPs": null, "qosClass": null, "startTime": null});
        kept["status"] = merged(kept["status"].take(), noise);
    }
    path::strip_nulls(&mut kept);
    let status = kept["status"].take();
    path::simplify(&mut kept);
    streamops_lab::object::without_nulls(&merged(kept, json!({"status": status})))
}

/// The world after each line.
fn replay(lines: &[Line]) -> Vec<(Option<(String, String)>, World)> {
    let mut world = World::new();
    let step = |line: &Line| {
        match line {
            Line::Put(key, patch) => {
                json_patch::merge(world.entry(key.clone()).or_default(), patch)
            }
            Line::Delete(key) => drop(world.remove(key)),
            Line::Mark(name, phase) => return (Some((name.clone(), phase.clone())), world.clone()),
        }
        (None, world.clone())
    };
    lines.iter().map(step).collect()
}

/// What the operator had made of the cluster at each mark.
fn conduct(lines: &[Line]) -> Vec<String> {
    let mut seen = Vec::new();
    for (mark, world) in replay(lines) {
        let Some((name, phase)) = mark else { continue };
        let db = &world["RisingWave/db"];
        let condition = |kind| db.condition(kind).map_or("absent", |it| it.text("/status"));
        let conditions = ["Initializing", "Running", "Upgrading"].map(condition);
        seen.push(format!(
            "{name}: {phase}, {conditions:?}, generation {} of {}",
            db["status"]["observedGeneration"],
            db.generation()
        ));
        for (key, workload) in world
            .iter()
            .filter(|(key, _)| key.starts_with("Deployment/") || key.starts_with("StatefulSet/"))
        {
            let labels = ["component", "group", "generation"]
                .map(|label| workload.label(&format!("risingwave/{label}")));
            let spec = [
                "/serviceName",
                "/podManagementPolicy",
                "/template/spec/containers/0/image",
            ]
            .map(|it| workload["spec"].text(it));
            seen.push(format!(
                "{name}: {key} {labels:?} {spec:?} x{}",
                workload["spec"]["replicas"]
            ));
        }
    }
    seen
}

/// Runs a decision on a world, answering its reads as the driver would.
fn decide<T>(world: &World, decision: impl Fn(&model::Object, &Facts) -> T) -> Option<T> {
    let object = |(key, value): (&String, &Value)| {
        let (kind, name) = key.split_once('/').unwrap();
        let resource = RESOURCES
            .into_iter()
            .find(|resource| resource.kind == kind)
            .unwrap();
        model::Object::new(
            resource,
            merged(
                value.clone(),
                json!({"metadata": {"name": name, "namespace": "ns"}}),
            ),
        )
        .unwrap()
    };
    let objects: Vec<_> = world.iter().map(object).collect();
    let live = objects
        .iter()
        .find(|object| object.resource == RISINGWAVES)?;
    // A recording has no clock, so each moment is judged from after the run's end, and no error
    // gets a grace.
    let mut facts = Facts::new(live.meta.creation_timestamp.unwrap() + Duration::from_secs(300));
    facts.tolerance.error_grace = Duration::ZERO;
    let answer = |query: &Query| match query {
        Query::Objects(selection) => matching(selection, objects.iter().cloned()),
        _ => model::Fact::Present(model::Answer::Admission(model::Admission::Admitted(None))),
    };
    Some(decide_with(&mut facts, answer, |facts| {
        decision(live, facts)
    }))
}

/// What a migration that has been followed for this long does next.
pub fn migration_step(world: &World, followed_for: Duration) -> Option<Step> {
    let next = decide(world, |live, facts| {
        let operation = Operation {
            target: Target::of(live),
            verb: Verb::Migrate,
            uid: live.meta.uid.clone(),
            generation: live.meta.generation,
            spec: live.spec().clone(),
            recreates: false,
            saved: Vec::new(),
            notes: model::Notes::default(),
            since: facts.now - followed_for,
            taken: Vec::new(),
        };
        RisingWave.follow(&operation, live, facts).unwrap()
    });
    if let Some(Next::Step(step)) = next {
        Some(step)
    } else {
        None
    }
}

fn phase_in(world: &World) -> Option<String> {
    decide(world, |live, facts| {
        RisingWave.status(live, facts).phase.to_string()
    })
}

fn recordings(prefix: &str) -> Vec<(String, Vec<Line>)> {
    let files = fixture("risingwave-runs")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap());
    let named = files.map(|file| (file.file_name().into_string().unwrap(), file.path()));
    let found: Vec<_> = named
        .filter(|(name, _)| name.starts_with(prefix))
        .map(|(name, file)| (name, read(&file)))
        .collect();
    assert!(found.len() >= 2);
    found
}

fn pods(world: &World) -> impl Iterator<Item = &Value> {
    world
        .iter()
        .filter(|(key, _)| key.starts_with("Pod/"))
        .map(|(_, pod)| pod)
}

fn is_ready(pod: &Value) -> bool {
    !pod.is_deleting()
        && pod
            .condition("Ready")
            .is_some_and(|it| it["status"] == "True")
}

#[test]
fn no_moment_of_a_real_run_is_called_ready_or_failed_wrongly() {
    for (run, lines) in recordings("") {
        for (index, (mark, world)) in replay(&lines).iter().enumerate() {
            let at = format!("{run}, line {}", index + 1);
            let Some(phase) = phase_in(world) else {
                continue;
            };
            if let Some((_, marked)) = mark {
                assert_eq!(phase, *marked, "{at}");
            }
            let wanted = RisingWave.version(&world["RisingWave/db"]["spec"]).unwrap();
            let staying: Vec<_> = pods(world).filter(|pod| !pod.is_deleting()).collect();
            if phase == "Ready" {
                assert!(!staying.is_empty(), "{at}");
                assert!(
                    staying
                        .iter()
                        .all(|pod| is_ready(pod) && pod.text("/spec/containers/0/image") == wanted),
                    "{at}"
                );
            }
            if phase == "UpgradeFailed" {
                assert!(Fate::of_image(&wanted) != Fate::Ready, "{at}");
            }
        }
    }
}

#[test]
fn a_migration_that_is_picked_up_at_any_moment_of_a_real_run_takes_a_safe_step() {
    let mut taken = Vec::new();
    for (run, lines) in recordings("migration") {
        for (index, (_, world)) in replay(&lines).iter().enumerate() {
            let Some(step) = migration_step(world, Duration::ZERO) else {
                continue;
            };
            let at = format!("{run}, line {}: {}", index + 1, step.description);
            let metas: Vec<_> = pods(world)
                .filter(|pod| pod.label("risingwave/component") == Some("meta"))
                .collect();
            if step.id == Some(StepId::LiftPause) {
                assert!(metas.is_empty(), "{at}");
            }
            if step.id == Some(StepId::DeleteOldMeta) {
                assert!(
                    metas.len() == 1 && is_ready(metas[0]) && world.contains_key("Pod/db-meta-0"),
                    "{at}"
                );
            }
            taken.extend(step.id);
        }
    }
    for id in [
        StepId::StopOldMeta,
        StepId::LiftPause,
        StepId::DeleteOldMeta,
        StepId::RemoveNote,
    ] {
        assert!(taken.contains(&id), "no moment led to {id:?}");
    }
}
