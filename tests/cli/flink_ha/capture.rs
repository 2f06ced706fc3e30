//! What real Flink left behind, put into a namespace under a FlinkDeployment that claims to run it.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use crate::support::*;

/// Where the pods saw their storage.
pub const POD_ROOT: &str = "/tmp/flink-data";

pub fn truth(case: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(&format!("flink-ha/{case}/truth.json"))).unwrap())
        .unwrap()
}

pub fn files_below(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_below(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[derive(Clone)]
pub struct Capture {
    pub ns: Namespace,
    pub truth: Value,
    /// A copy of the capture's storage.
    pub data: PathBuf,
}

impl Capture {
    /// `case` is such as `1.20/running-killed`.
    pub fn load(case: &str) -> Self {
        let ns = namespace();
        let capture = Self {
            data: ns.folder().join("flink-data"),
            truth: truth(case),
            ns,
        };
        capture.add_storage(case);
        let saved = fs::read(fixture(&format!("flink-ha/{case}/configmaps.yaml"))).unwrap();
        for map in serde_yaml::from_slice::<Value>(&saved)
            .unwrap()
            .items("/items")
        {
            let mut map = map.clone();
            map["metadata"]["namespace"] = capture.ns.name().into();
            capture.ns.load(&map);
        }
        capture.redeploy_as(capture.truth.text("/flink_version"));
        capture
    }

    pub fn add_storage(&self, case: &str) {
        fs::create_dir_all(&self.data).unwrap();
        for line in fs::read_to_string(fixture(&format!("flink-ha/{case}/files.txt")))
            .unwrap()
            .lines()
        {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [_, "empty-dir"] => {}
                [path, size, "not-copied"] => self.write(path, &vec![0; size.parse().unwrap()]),
                [path, _] => {
                    let saved = fixture(&format!(
                        "flink-ha/{case}/flink-data{}",
                        &path[POD_ROOT.len()..]
                    ));
                    self.write(path, &fs::read(saved).unwrap());
                }
                _ => panic!("unexpected line {line:?}"),
            }
        }
    }

    pub fn name(&self) -> &str {
        self.truth.text("/cluster_id")
    }

    pub fn job_id(&self) -> &str {
        self.truth.text("/jobs/0/job_id")
    }

    fn is_session(&self) -> bool {
        self.truth["mode"] == "session"
    }

    /// The resource of the capture's first job.
    pub fn target(&self) -> String {
        if self.is_session() {
            "sessionjob/job-0".into()
        } else {
            format!("flinkdep/{}", self.name())
        }
    }

    /// Makes the spec, and the status, say that this version of Flink is deployed.
    pub fn redeploy_as(&self, version: &str) {
        let mut config = self.truth["config"].as_object().unwrap().clone();
        config.retain(|key, _| {
            !["kubernetes.cluster-id", "kubernetes.namespace"].contains(&key.as_str())
        });
        config
            .values_mut()
            .filter(|value| !value.is_string())
            .for_each(|value| *value = value.to_string().into());
        // The newest CRD has no name for Flink 2.3, which therefore runs as 2.2.
        let declared = version
            .replace("2.3.", "2.2.")
            .split('.')
            .take(2)
            .collect::<Vec<_>>()
            .join("_");
        let resource = json!({"resource": {"cpu": 1, "memory": "1024m"}});
        let mut spec = json!({
            "image": "orders:1", "flinkVersion": format!("v{declared}"), "serviceAccount": "flink",
            "flinkConfiguration": config, "jobManager": resource, "taskManager": resource,
            "podTemplate": streamops_lab::flink::manifests::shared_volume(POD_ROOT),
        });
        let job = json!({"jarURI": "local:///orders.jar", "parallelism": 2, "upgradeMode": "last-state", "state": "running"});
        let running = |id: &str| json!({"state": "RUNNING", "jobId": id});
        let mut status = json!({"jobManagerDeploymentStatus": "READY", "clusterInfo": {"flink-version": version}});
        if self.is_session() {
            for (index, ran) in self.truth.items("/jobs").iter().enumerate() {
                let spec = json!({"deploymentName": self.name(), "job": job});
                let status = json!({"jobStatus": running(ran.text("/job_id"))});
                self.create("FlinkSessionJob", &format!("job-{index}"), spec, status);
            }
        } else {
            spec["job"] = job;
            status["jobStatus"] = running(self.job_id());
        }
        self.create("FlinkDeployment", self.name(), spec, status);
    }

    fn create(&self, kind: &str, name: &str, spec: Value, mut status: Value) {
        let api = "flink.apache.org/v1beta1";
        let recorded =
            json!({"spec": spec, "resource_metadata": {"apiVersion": api, "firstDeployment": false}}).to_string();
        status["lifecycleState"] = "STABLE".into();
        status["reconciliationStatus"] = json!({"state": "DEPLOYED", "lastReconciledSpec": recorded, "lastStableSpec": recorded});
        let created = self.ns.apply(
            &json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}),
        );
        status["observedGeneration"] = created["metadata"]["generation"].clone();
        self.ns
            .set_status(kind::Kind::of(&created).unwrap(), name, status);
    }

    /// Our copy of a path that the pods saw, with or without `file:`.
    pub fn local(&self, path: &str) -> PathBuf {
        self.data
            .join(path.split_once(POD_ROOT).unwrap().1.trim_start_matches('/'))
    }

    pub fn write(&self, path: &str, bytes: &[u8]) {
        fs::create_dir_all(self.local(path).parent().unwrap()).unwrap();
        fs::write(self.local(path), bytes).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.local(path)).unwrap();
    }

    pub fn truncate(&self, path: &str, length: u64) {
        fs::File::options()
            .write(true)
            .open(self.local(path))
            .unwrap()
            .set_len(length)
            .unwrap();
    }

    pub fn config_map_with(&self, key: &str) -> Value {
        let maps = self
            .ns
            .list(kind::CONFIG_MAP, &format!("app={}", self.name()));
        maps.into_iter()
            .find(|map| map["data"].get(key).is_some())
            .unwrap()
    }

    pub fn remove_key(&self, key: &str) {
        self.ns.patch(
            kind::CONFIG_MAP,
            self.config_map_with(key).name(),
            json!({"data": {key: null}}),
        );
    }

    pub fn edit_key(&self, key: &str, edit: impl FnOnce(&mut Vec<u8>)) {
        let map = self.config_map_with(key);
        let mut bytes = BASE64.decode(map["data"][key].as_str().unwrap()).unwrap();
        edit(&mut bytes);
        self.ns.patch(
            kind::CONFIG_MAP,
            map.name(),
            json!({"data": {key: BASE64.encode(bytes)}}),
        );
    }

    /// The plugin, with the copy of storage mapped.
    pub fn plugin(&self, words: &str) -> Plugin {
        self.ns.plugin(words).arg(format!(
            "--storage-map=file://{POD_ROOT}={}",
            self.data.display()
        ))
    }

    pub fn check(&self) -> Outcome {
        self.ns
            .streamops(&format!("check {} --for restart -o json", self.target()))
    }

    pub fn deep_words(&self) -> String {
        format!("check {} --for restart --deep -o json", self.target())
    }

    pub fn check_deep(&self) -> Outcome {
        self.plugin(&self.deep_words()).run()
    }
}

pub fn checkpoint_key(id: u64) -> String {
    format!("checkpointID-{id:019}")
}
