//! Keeps what a real operator did, one JSON line for each entry, so that it can be replayed without
//! a JVM.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use streamops_lab::object::{difference, merged};
use streamops_lab::{Context, Kind, StandIn};

use super::manifests::NAME;
use super::stage::Stage;
use crate::support::*;

const FOLDER: &str = "flink-runs";
/// Kept at each moment, beside the job's own resource.
pub const SAVED_KINDS: [Kind; 5] = [
    kind::FLINK_DEPLOYMENT,
    kind::FLINK_SNAPSHOT,
    kind::DEPLOYMENT,
    kind::POD,
    kind::CONFIG_MAP,
];

/// What a scenario does behind the operator's back.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    LoseJobManager,
    /// The JobManager, and the job's HA ConfigMap.
    LoseCluster,
    LoseCheckpointKeys,
    Cancel,
    Fail,
    /// From now on a Deployment is marked unavailable a second after its creation.
    LateController,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    /// The resource changed, by this merge patch. `up` is the image of the JobManager that was
    /// ready then.
    Seen {
        patch: Value,
        up: Option<String>,
    },
    Fault(Fault),
    /// What the plugin answered, as the scenario went on to confirm. `patch` updates the other
    /// objects.
    Moment {
        phase: String,
        verdict: String,
        patch: Value,
    },
}

pub struct Recorder {
    kind: Kind,
    entries: Vec<Entry>,
    resource: Value,
    /// By `Kind/name`.
    others: Value,
}

impl Recorder {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            entries: Vec::new(),
            resource: json!({}),
            others: json!({}),
        }
    }

    pub fn note_fault(&mut self, fault: Fault) {
        self.entries.push(Entry::Fault(fault));
    }

    pub fn note_moment(&mut self, ns: &Namespace, phase: &str, verdict: &str) {
        let objects = SAVED_KINDS
            .into_iter()
            .flat_map(|kind| ns.api().list(kind, "").unwrap_or_default());
        let others: BTreeMap<String, Value> = objects
            .filter(|object| object.name() != NAME || object["kind"] != self.kind.kind)
            .map(|object| {
                (
                    format!("{}/{}", object.text("/kind"), object.name()),
                    trimmed(&object),
                )
            })
            .collect();
        let patch = difference(
            &std::mem::replace(&mut self.others, json!(others)),
            &self.others,
        );
        self.entries.push(Entry::Moment {
            phase: phase.into(),
            verdict: verdict.into(),
            patch,
        });
    }

    /// Only when `STREAMOPS_RECORD` is set, and only of a real operator.
    pub fn save(&self, stage: &Stage, scenario: &str) {
        if std::env::var_os("STREAMOPS_RECORD").is_none() {
            return;
        }
        let Some(release) = &stage.release else {
            return;
        };
        let folder = fixture(FOLDER).join(format!("{release}-{}-{}", stage.mode, stage.flink));
        let lines: String = self
            .entries
            .iter()
            .map(|entry| format!("{}\n", json!(entry)))
            .collect();
        let lines = lines.replace(&stage.ns.folder().display().to_string(), "/lab");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{scenario}.jsonl")), lines).unwrap();
    }
}

impl StandIn for Recorder {
    fn watches(&self) -> Vec<Kind> {
        vec![self.kind, kind::POD]
    }

    fn reconcile(&mut self, cx: &Context) -> anyhow::Result<()> {
        let resource = cx
            .get(self.kind, NAME)
            .map_or_else(|| json!({}), |resource| trimmed(&resource));
        if resource != self.resource {
            let mut pods = cx.select(kind::POD, &[("component", "jobmanager")]);
            pods.retain(|pod| {
                pod.condition("Ready")
                    .is_some_and(|ready| ready["status"] == "True")
            });
            let up = pods
                .first()
                .map(|pod| pod.text("/spec/containers/0/image").into());
            self.entries.push(Entry::Seen {
                patch: difference(&self.resource, &resource),
                up,
            });
            self.resource = resource;
        }
        Ok(())
    }
}

pub struct Run {
    /// `<operator release>-<mode>-<Flink version>/<scenario>`.
    pub name: String,
    pub entries: Vec<Entry>,
}

pub fn runs() -> Vec<Run> {
    let children = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let read = |file: PathBuf| {
        let name = file
            .strip_prefix(fixture(FOLDER))
            .unwrap()
            .with_extension("")
            .display()
            .to_string();
        let text = std::fs::read_to_string(&file).unwrap();
        Run {
            name,
            entries: text
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
        }
    };
    children(fixture(FOLDER))
        .flat_map(children)
        .map(read)
        .collect()
}

/// Without the bulk that no decision reads.
fn trimmed(object: &Value) -> Value {
    let mut object = merged(
        object.clone(),
        json!({"metadata": {"managedFields": null, "resourceVersion": null}}),
    );
    for pointer in ["/spec/template/spec", "/spec"] {
        if let Some(pod) = object
            .pointer_mut(pointer)
            .filter(|pod| pod["containers"].is_array())
        {
            let container = &pod["containers"][0];
            *pod =
                json!({"containers": [{"name": container["name"], "image": container["image"]}]});
        }
    }
    object
}
