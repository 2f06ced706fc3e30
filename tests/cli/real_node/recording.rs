//! Moments of real pods, saved with `dump`, together with what `status` has to say of them.

use serde::{Deserialize, Serialize};
use streamops_lab::object::merged;

use crate::support::*;

pub const FOLDER: &str = "node-runs";

/// What a scenario knows to be true of a job, because it caused it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expected {
    pub job: String,
    /// Any one of these.
    pub phases: Vec<String>,
    /// All of these: the pod's name, and the cause.
    pub says: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Moment {
    pub expected: Expected,
    pub dump: Value,
}

impl Expected {
    /// Whether the output of `status -o json` says so. A pod that is merely listed under
    /// `components` is not blamed.
    pub fn is_met_by(&self, status: &Outcome) -> bool {
        let item = status.item();
        let said = json!([item["summary"], item["findings"]]).to_string();
        self.phases.iter().any(|phase| item["phase"] == **phase)
            && self.says.iter().all(|text| said.contains(text))
    }

    /// A dump holds no logs, so it cannot say what `status` found only in one.
    pub fn without_logs(&self, status: &Outcome) -> Self {
        let item = status.item();
        let others: Vec<_> = item
            .items("/findings")
            .iter()
            .filter(|it| it["code"] != "container-log")
            .collect();
        let said = json!([item["summary"], others]).to_string();
        Self {
            says: self
                .says
                .iter()
                .filter(|text| said.contains(*text))
                .cloned()
                .collect(),
            ..self.clone()
        }
    }
}

impl Moment {
    pub fn take(ns: &Namespace, expected: Expected) -> Self {
        let dump = ns
            .streamops(&format!("dump {} -o json", expected.job))
            .succeeds();
        let mut dump: Value = serde_json::from_str(&dump.stdout).unwrap();
        for object in dump["objects"].as_array_mut().unwrap() {
            *object = merged(object.take(), json!({"metadata": {"managedFields": null}}));
        }
        Self { expected, dump }
    }

    pub fn load(name: &str) -> Self {
        serde_json::from_slice(
            &std::fs::read(fixture(FOLDER).join(format!("{name}.json"))).unwrap(),
        )
        .unwrap()
    }

    pub fn status(&self) -> Outcome {
        let words = format!(
            "status {} -n {} --from-dump - -o json",
            self.expected.job,
            self.dump.text("/namespace")
        );
        Plugin::offline(&words).stdin(self.dump.to_string()).run()
    }

    /// Only when `STREAMOPS_RECORD` is set.
    pub fn save(&self, name: &str) {
        if std::env::var_os("STREAMOPS_RECORD").is_some() {
            std::fs::create_dir_all(fixture(FOLDER)).unwrap();
            std::fs::write(
                fixture(FOLDER).join(format!("{name}.json")),
                format!("{}\n", json!(self)),
            )
            .unwrap();
        }
    }
}
