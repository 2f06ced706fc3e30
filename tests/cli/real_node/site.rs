//! A namespace for one cluster of Pravega, BookKeeper or RisingWave, and a way to run several of
//! them at once.

use std::ops::Deref;
use std::path::Path;

use streamops_lab::{Kind, node};

use super::finish;
use crate::support::*;

/// Dropping it removes the namespace and its volumes. A scenario that failed first leaves its
/// objects in a file.
pub struct Site {
    ns: Namespace,
    pub kind: Kind,
    pub name: &'static str,
}

const VOLUME: Kind = Kind {
    api_version: "v1",
    kind: "PersistentVolume",
    plural: "persistentvolumes",
    namespaced: false,
};

impl Deref for Site {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.ns
    }
}

impl Site {
    pub fn new(kind: Kind, name: &'static str) -> Self {
        Self {
            ns: node::cluster().namespace(),
            kind,
            name,
        }
    }

    /// Runs `verb` on the cluster to its end, with more words after it.
    #[track_caller]
    pub fn run(&self, verb: &str, words: &str) -> Outcome {
        let outcome = finish(self.plugin(&format!(
            "{verb} {}/{} {words}",
            self.kind.kind.to_lowercase(),
            self.name
        )));
        let transcript = self.evidence("txt");
        let before = std::fs::read_to_string(&transcript).unwrap_or_default();
        std::fs::write(transcript, format!("{before}{outcome}\n\n")).unwrap();
        outcome
    }

    pub fn cluster(&self) -> Value {
        self.get(self.kind, self.name)
    }

    /// Each revision as `tag health`, oldest first.
    pub fn history(&self) -> Vec<String> {
        let line = |it: &Value| {
            format!(
                "{} {}",
                it.text("/version").rsplit(':').next().unwrap(),
                it.text("/health")
            )
        };
        self.run("history", "-o json")
            .succeeds()
            .items()
            .iter()
            .map(line)
            .collect()
    }

    /// Checked at once, with no waiting: the plugin has said that it is so. The images are the
    /// kubelet's word.
    #[track_caller]
    pub fn assert_pods_run(&self, selector: &str, count: usize, tag: &str) {
        let pods: Vec<_> = self
            .list(kind::POD, selector)
            .into_iter()
            .filter(|pod| !pod.is_deleting())
            .collect();
        assert_eq!(
            pods.len(),
            count,
            "{:?}",
            pods.iter().map(Object::name).collect::<Vec<_>>()
        );
        for pod in &pods {
            let container = &pod["status"]["containerStatuses"][0];
            let runs = container["ready"] == true
                && container.text("/image").ends_with(&format!(":{tag}"));
            assert!(runs, "{} is not ready on {tag}: {container:#}", pod.name());
        }
    }

    /// A folder on the node that belongs to this site.
    pub fn host_path(&self, folder: &str) -> Value {
        json!({"path": format!("/var/lib/streamops/{}/{folder}", self.ns.name()), "type": "DirectoryOrCreate"})
    }

    /// Makes volumes on the node, and returns the spec of a claim for one of them.
    pub fn provide_volumes(&self, count: usize) -> Value {
        let (class, size, modes) = (
            self.ns.name(),
            json!({"storage": "1Mi"}),
            json!(["ReadWriteOnce"]),
        );
        for number in 0..count {
            let name = format!("{class}-{number}");
            self.apply(&json!({
                "apiVersion": "v1", "kind": VOLUME.kind, "metadata": {"name": name, "labels": {"site": class}},
                "spec": {"storageClassName": class, "capacity": size, "accessModes": modes, "hostPath": self.host_path(&name)},
            }));
        }
        json!({"storageClassName": class, "accessModes": modes, "resources": {"requests": size}})
    }

    fn evidence(&self, extension: &str) -> std::path::PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("node-sites");
        std::fs::create_dir_all(&folder).unwrap();
        folder.join(format!("{}-{}.{extension}", self.name, self.ns.name()))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let api = self.api();
        if std::thread::panicking() {
            let kinds = [
                self.kind,
                kind::DEPLOYMENT,
                kind::REPLICA_SET,
                kind::STATEFUL_SET,
                kind::POD,
                kind::EVENT,
            ];
            let objects: Vec<_> = kinds
                .into_iter()
                .flat_map(|kind| api.list(kind, "").unwrap_or_default())
                .collect();
            let path = self.evidence("json");
            let _ = std::fs::write(
                &path,
                format!(
                    "{:#}",
                    json!({"apiVersion": "v1", "kind": "List", "items": objects})
                ),
            );
            eprintln!("The objects of {} are in {}", self.name, path.display());
        }
        let _ = api.delete(kind::NAMESPACE, self.ns.name());
        for volume in api
            .list(VOLUME, &format!("site={}", self.ns.name()))
            .unwrap_or_default()
        {
            let _ = api.delete(VOLUME, volume.name());
        }
    }
}

/// Runs each to its end on a thread of its name, and fails if any did. They mostly wait, so this
/// saves minutes.
pub fn side_by_side(scenarios: &[(&str, &(dyn Fn() + Sync))]) {
    std::thread::scope(|scope| {
        for (name, scenario) in scenarios {
            std::thread::Builder::new()
                .name(name.to_string())
                .spawn_scoped(scope, scenario)
                .unwrap();
        }
    });
}
