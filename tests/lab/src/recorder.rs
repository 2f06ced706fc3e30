//! Every change to some kinds of object in a namespace, with none skipped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;
use futures::TryStreamExt;
use kube::api::WatchEvent;
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::lab::must;
use crate::process::lock;
use crate::{Kind, Namespace, Object, eventually, runtime};

#[derive(Clone)]
pub struct Change {
    pub object: Value,
    pub deleted: bool,
    pub seen: Instant,
}

/// By resource version: the lab has one etcd, so that orders changes across kinds.
type Log = Arc<Mutex<BTreeMap<u64, Change>>>;

pub struct Recorder {
    namespace: Namespace,
    kinds: Vec<Kind>,
    log: Log,
    watches: Vec<JoinHandle<Result<()>>>,
}

impl Recorder {
    /// The objects that exist already are its first changes.
    pub fn start(namespace: &Namespace, kinds: &[Kind]) -> Self {
        let log = Log::default();
        let watch = |kind: &Kind| {
            let path = kind.path(namespace.name());
            let list = must(namespace.api().get_path(&path));
            for mut object in list.items("/items").iter().cloned() {
                object["kind"] = kind.kind.into();
                lock(&log).insert(
                    version(&object),
                    Change {
                        object,
                        deleted: false,
                        seen: Instant::now(),
                    },
                );
            }
            let path = format!(
                "{path}?watch=true&resourceVersion={}",
                list.text("/metadata/resourceVersion")
            );
            runtime().spawn(record(namespace.api().client(), path, log.clone()))
        };
        Self {
            watches: kinds.iter().map(watch).collect(),
            kinds: kinds.to_vec(),
            namespace: namespace.clone(),
            log,
        }
    }

    /// All changes up to now, oldest first.
    pub fn changes(&self) -> Vec<Change> {
        for &kind in &self.kinds {
            eventually("the recorder to catch up", || {
                let listed: BTreeSet<_> =
                    self.namespace.list(kind, "").iter().map(version).collect();
                let mut known = BTreeMap::new();
                for (version, change) in lock(&self.log)
                    .iter()
                    .filter(|(_, it)| it.object["kind"] == kind.kind)
                {
                    known.insert(
                        change.object.uid().to_owned(),
                        (!change.deleted).then_some(*version),
                    );
                }
                known.into_values().flatten().collect::<BTreeSet<_>>() == listed
            });
        }
        lock(&self.log).values().cloned().collect()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.watches.iter().for_each(JoinHandle::abort);
    }
}

fn version(object: &Value) -> u64 {
    object
        .text("/metadata/resourceVersion")
        .parse()
        .unwrap_or_default()
}

async fn record(client: kube::Client, path: String, log: Log) -> Result<()> {
    let events = client
        .request_events::<Value>(http::Request::get(path).body(Vec::new())?)
        .await?;
    let mut events = std::pin::pin!(events);
    while let Some(event) = events.try_next().await? {
        let deleted = matches!(event, WatchEvent::Deleted(_));
        if let WatchEvent::Added(object)
        | WatchEvent::Modified(object)
        | WatchEvent::Deleted(object) = event
        {
            lock(&log).insert(
                version(&object),
                Change {
                    object,
                    deleted,
                    seen: Instant::now(),
                },
            );
        }
    }
    Ok(())
}
