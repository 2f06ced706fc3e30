//! What happened to the RisingWaves of a namespace, their workloads and pods.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Change, Kind, Namespace, Object, Recorder, kind};

const KINDS: [Kind; 6] = [
    kind::RISINGWAVE,
    kind::DEPLOYMENT,
    kind::STATEFUL_SET,
    kind::REPLICA_SET,
    kind::CONTROLLER_REVISION,
    kind::POD,
];

pub fn recorder(namespace: &Namespace) -> Recorder {
    Recorder::start(namespace, &KINDS)
}

impl Recorder {
    /// The most workloads' worth of meta that one cluster had at once after the first `skip`
    /// changes: 2 when a pod of a StatefulSet existed beside one of a Deployment or CloneSet, even
    /// a terminating one.
    pub fn most_metas_at_once(&self, cluster: &str, skip: usize) -> usize {
        let mut owners = BTreeMap::new();
        let mut most = 0;
        for (
            index,
            Change {
                object, deleted, ..
            },
        ) in self.changes().iter().enumerate()
        {
            let is_meta = object.label("risingwave/component") == Some("meta");
            if object["kind"] == "Pod"
                && is_meta
                && object.label("risingwave/name") == Some(cluster)
            {
                let owner = object.text("/metadata/ownerReferences/0/kind").to_owned();
                owners.insert(object.uid().to_owned(), (!deleted).then_some(owner));
            }
            if index >= skip {
                most = most.max(owners.values().flatten().collect::<BTreeSet<_>>().len());
            }
        }
        most
    }
}
