//! HA metadata. With Kubernetes HA the ConfigMaps are the truth, so a test may delete or damage
//! them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Cluster, Flink, Job, Snapshot, Submission, as_flink_prints, random_hex};
use crate::flink::config::{Config, HighAvailability};
use crate::object::{merged, now};
use crate::{Context, Object, kind};

const CHECKPOINT_KEY: &str = "checkpointID-";
const TYPE: &str = "flink-native-kubernetes";

#[derive(Default)]
pub struct Store {
    /// What each value that we wrote to a ConfigMap points to, and the class version that it was
    /// written with.
    pointers: HashMap<String, (Snapshot, i64)>,
    /// By cluster and job id.
    zookeeper: HashMap<(String, String), Option<Snapshot>>,
}

impl Store {
    pub(super) fn add_job(
        &mut self,
        cx: &Context,
        name: &str,
        cluster: &Cluster,
        job: &Job,
    ) -> Result<()> {
        let id = &job.submission.id;
        match cluster.config.high_availability() {
            HighAvailability::Kubernetes => {
                let (key, file) = graph_key(cluster, id);
                write(
                    cx,
                    name,
                    cluster,
                    &cluster_map(name),
                    json!({"data": {key: handle(cluster, file)}}),
                )?;
                write(cx, name, cluster, &job_map(name, id), json!({}))?;
            }
            HighAvailability::ZooKeeper => {
                self.zookeeper.entry((name.into(), id.clone())).or_default();
            }
            HighAvailability::Off | HighAvailability::Custom => {}
        }
        // The savepoint that a job starts from becomes its first checkpoint.
        match &job.restored {
            Some(restored) if self.latest(cx, name, cluster, id).is_none() => {
                self.add_checkpoint(cx, name, cluster, &job.submission, restored)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_checkpoint(
        &mut self,
        cx: &Context,
        name: &str,
        cluster: &Cluster,
        job: &Submission,
        snapshot: &Snapshot,
    ) -> Result<()> {
        match cluster.config.high_availability() {
            HighAvailability::Kubernetes => {
                let value = handle(cluster, "completedCheckpoint");
                self.pointers
                    .insert(value.clone(), (snapshot.clone(), wrapper_version(cluster)));
                let map = job_map(name, &job.id);
                let older = cx
                    .get(kind::CONFIG_MAP, &map)
                    .map(|map| checkpoint_keys(&map))
                    .unwrap_or_default();
                let retired = older
                    .into_iter()
                    .rev()
                    .skip(job.config.retained_checkpoints().saturating_sub(1));
                let mut data: Value = retired.map(|(key, _)| (key, Value::Null)).collect();
                data[format!("{CHECKPOINT_KEY}{:019}", snapshot.id)] = value.into();
                data["counter"] = (snapshot.id + 1).to_string().into();
                write(cx, name, cluster, &map, json!({"data": data}))?;
            }
            HighAvailability::ZooKeeper => {
                self.zookeeper
                    .insert((name.into(), job.id.clone()), Some(snapshot.clone()));
            }
            HighAvailability::Off | HighAvailability::Custom => {}
        }
        Ok(())
    }

    /// The checkpoint that a restart would use. Like Flink, this passes over keys that it cannot
    /// read.
    pub(super) fn latest(
        &self,
        cx: &Context,
        name: &str,
        cluster: &Cluster,
        id: &str,
    ) -> Option<Snapshot> {
        match cluster.config.high_availability() {
            HighAvailability::Kubernetes => {
                let keys = checkpoint_keys(cx.get(kind::CONFIG_MAP, &job_map(name, id))?.as_ref());
                let mut known = keys
                    .iter()
                    .rev()
                    .filter_map(|(_, value)| self.pointers.get(value));
                known
                    .find(|(_, version)| *version == wrapper_version(cluster))
                    .map(|(snapshot, _)| snapshot.clone())
            }
            HighAvailability::ZooKeeper => self.zookeeper.get(&(name.into(), id.into()))?.clone(),
            HighAvailability::Off | HighAvailability::Custom => None,
        }
    }

    /// Whether a restarted session cluster would run this job again.
    pub(super) fn remembers(&self, cx: &Context, name: &str, cluster: &Cluster, id: &str) -> bool {
        let has_graph = |map: Arc<Value>| map["data"][graph_key(cluster, id).0].is_string();
        self.zookeeper.contains_key(&(name.into(), id.into()))
            || (cluster.config.has_ha()
                && cx
                    .get(kind::CONFIG_MAP, &cluster_map(name))
                    .is_some_and(has_graph))
    }

    pub(super) fn remove_job(&mut self, cx: &Context, name: &str, id: &str) -> Result<()> {
        self.zookeeper.remove(&(name.into(), id.into()));
        if cx.get(kind::CONFIG_MAP, &cluster_map(name)).is_some() {
            let data = json!({format!("jobGraph-{id}"): null, format!("executionPlan-{id}"): null});
            cx.patch(kind::CONFIG_MAP, &cluster_map(name), &json!({"data": data}))?;
        }
        cx.delete(kind::CONFIG_MAP, &job_map(name, id))
    }
}

impl Flink {
    /// The operator's own test, which looks at neither the data nor the job id.
    pub fn has_ha_metadata(&self, cx: &Context, name: &str, config: &Config) -> bool {
        match config.high_availability() {
            HighAvailability::Kubernetes => !job_maps(cx, name).is_empty(),
            HighAvailability::ZooKeeper => {
                self.ha.zookeeper.keys().any(|(cluster, _)| cluster == name)
            }
            HighAvailability::Off | HighAvailability::Custom => false,
        }
    }

    pub fn has_ha_checkpoint(cx: &Context, name: &str) -> bool {
        job_maps(cx, name)
            .iter()
            .any(|map| !checkpoint_keys(map).is_empty())
    }

    pub fn delete_ha_metadata(&mut self, cx: &Context, name: &str) -> Result<()> {
        self.ha.zookeeper.retain(|(cluster, _), _| cluster != name);
        maps(cx, name)
            .iter()
            .try_for_each(|map| cx.delete(kind::CONFIG_MAP, map.name()))
    }
}

pub(super) fn announce_leader(cx: &Context, name: &str, cluster: &Cluster) -> Result<()> {
    if cluster.config.high_availability() != HighAvailability::Kubernetes {
        return Ok(());
    }
    let holder = [8, 4, 4, 4, 12].map(random_hex).join("-");
    let lease = json!({
        "holderIdentity": holder, "leaseDuration": 15.0, "acquireTime": now(), "renewTime": now(),
        "leaderTransitions": 0,
    });
    let leader = json!({
        "metadata": {"annotations": {"control-plane.alpha.kubernetes.io/leader": lease.to_string()}},
        "data": {"org.apache.flink.k8s.leader.restserver": format!("{holder},http://{name}:{}", cluster.config.rest_port())},
    });
    write(cx, name, cluster, &cluster_map(name), leader)
}

fn cluster_map(name: &str) -> String {
    format!("{name}-cluster-config-map")
}

fn job_map(name: &str, id: &str) -> String {
    format!("{name}-{id}-config-map")
}

fn maps(cx: &Context, name: &str) -> Vec<Arc<Value>> {
    let mut maps = cx.prefixed(kind::CONFIG_MAP, &format!("{name}-"));
    maps.retain(|map| map.label("app") == Some(name) && map.label("type") == Some(TYPE));
    maps
}

fn job_maps(cx: &Context, name: &str) -> Vec<Arc<Value>> {
    let counts = |map: &str| {
        map.ends_with("-jobmanager-leader")
            || (map.ends_with("-config-map") && map != cluster_map(name))
    };
    maps(cx, name)
        .into_iter()
        .filter(|map| !map.is_deleting() && counts(map.name()))
        .collect()
}

/// Oldest first, with their values.
fn checkpoint_keys(map: &Value) -> Vec<(String, String)> {
    let entries = map["data"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| key.starts_with(CHECKPOINT_KEY));
    entries
        .map(|(key, value)| (key.clone(), value.text("").into()))
        .collect()
}

/// Merges `change` into the ConfigMap, which is created if need be.
fn write(cx: &Context, name: &str, cluster: &Cluster, map: &str, change: Value) -> Result<()> {
    if cx.get(kind::CONFIG_MAP, map).is_some() {
        return cx.patch(kind::CONFIG_MAP, map, &change).map(drop);
    }
    let labels = json!({"app": name, "type": TYPE, "configmap-type": (!is_flink_2(cluster)).then_some("high-availability")});
    let empty = merged(
        json!({"apiVersion": "v1", "kind": "ConfigMap"}),
        json!({"metadata": {"name": map, "labels": labels}}),
    );
    cx.create(&merged(empty, change)).map(drop)
}

fn is_flink_2(cluster: &Cluster) -> bool {
    cluster.spec.flink_version().starts_with("v2")
}

/// The key of a job's graph, and how its file's name starts.
fn graph_key(cluster: &Cluster, id: &str) -> (String, &'static str) {
    match is_flink_2(cluster) {
        true => (format!("executionPlan-{id}"), "submittedExecutionPlan"),
        false => (format!("jobGraph-{id}"), "submittedJobGraph"),
    }
}

/// The `serialVersionUID` of the class around each handle. It changed in Flink 1.19.
fn wrapper_version(cluster: &Cluster) -> i64 {
    if cluster.spec.flink_version() >= "v1_19" {
        1994325530560040316
    } else {
        -6953210432246692993
    }
}

/// A handle to a new file under the HA storage directory.
fn handle(cluster: &Cluster, file_prefix: &str) -> String {
    let folder = as_flink_prints(
        cluster
            .config
            .get("high-availability.storageDir")
            .unwrap_or_default(),
    );
    let path = format!(
        "{folder}/{}/{file_prefix}{}",
        cluster
            .config
            .get("kubernetes.cluster-id")
            .unwrap_or("default"),
        random_hex(12)
    );
    BASE64_STANDARD.encode(serialize(wrapper_version(cluster), &path, 31_342))
}

/// The Java serialization of a handle: five objects, each the last field of the one before.
fn serialize(wrapper_version: i64, path: &str, size: i64) -> Vec<u8> {
    let utf = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let object = |class: &str,
                  version: i64,
                  flags: u8,
                  primitive: Option<(u8, &str)>,
                  (field, of_type): (&str, &str)| {
        let field_count = 1 + u8::from(primitive.is_some());
        let primitive = primitive
            .map(|(code, name)| [vec![code], utf(name)].concat())
            .unwrap_or_default();
        let reference = [
            b"L",
            &utf(field)[..],
            b"t",
            &utf(&format!("L{};", of_type.replace('.', "/"))),
        ]
        .concat();
        [
            b"sr",
            &utf(class)[..],
            &version.to_be_bytes(),
            &[flags, 0, field_count],
            &primitive,
            &reference,
            b"xp",
        ]
        .concat()
    };
    let flink = |class: &str| format!("org.apache.flink.{class}");
    let state = |class: &str| flink(&format!("runtime.state.{class}"));
    let wrapper =
        flink("kubernetes.highavailability.KubernetesStateHandleStore$StateHandleWithDeleteMarker");
    let (path_class, file_class) = (flink("core.fs.Path"), state("filesystem.FileStateHandle"));
    let wrapped = ("wrappedStreamStateHandle", &*state("StreamStateHandle"));
    [
        vec![0xac, 0xed, 0, 5],
        object(
            &wrapper,
            wrapper_version,
            2,
            Some((b'Z', "markedForDeletion")),
            ("inner", &state("RetrievableStateHandle")),
        ),
        vec![0],
        object(
            &state("RetrievableStreamStateHandle"),
            0x0001_1e18_f155_972b,
            2,
            None,
            wrapped,
        ),
        object(
            &file_class,
            0x04dc_75d8_62bd_1bb3,
            2,
            Some((b'J', "stateSize")),
            ("filePath", &path_class),
        ),
        size.to_be_bytes().into(),
        object(&path_class, 1, 2, None, ("uri", "java.net.URI")),
        object(
            "java.net.URI",
            -6052424284110960213,
            3,
            None,
            ("string", "java.lang.String"),
        ),
        [b"t", &utf(path)[..], b"x"].concat(),
    ]
    .concat()
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    #[test]
    fn a_handle_has_the_bytes_that_flink_1_20_wrote() {
        let path = "file:/tmp/flink-data/rocks-120/ha/default/completedCheckpoint231f84147795";
        let digest = Sha256::digest(super::serialize(1994325530560040316, path, 0x7a6e));
        assert_eq!(
            format!("{digest:x}"),
            "2c7aea28fe74abbda415c76b30dc4df54407434cb14bcd8c4dbaba2785d5d54b"
        );
    }
}
