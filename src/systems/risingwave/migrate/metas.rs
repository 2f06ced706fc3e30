//! How the old and the new meta workloads stand.

use crate::systems::risingwave::cluster::Cluster;
use crate::systems::risingwave::spec::{Group, Role};
use crate::systems::risingwave::workload::Workload;

/// How many pods an old meta has when it runs.
pub fn replicas_of(old: &Workload, cluster: &Cluster) -> u32 {
    let mut noted = cluster.note.iter().flat_map(|note| &note.workloads);
    if let Some(saved) = noted.find(|saved| saved.uid == old.object.meta.uid) {
        saved.replicas
    } else if old.replicas() > 0 {
        old.replicas()
    } else {
        replicas_in_spec(old, cluster)
    }
}

/// How many pods the spec asks for in the group of `workload`.
pub fn replicas_in_spec(workload: &Workload, cluster: &Cluster) -> u32 {
    let group = cluster
        .groups
        .iter()
        .find(|group| group.id == workload.group);
    group.map_or(0, |group| group.replicas)
}

/// Whether some meta group has no StatefulSet yet.
pub fn lacks_stateful_set(cluster: &Cluster) -> bool {
    let new = cluster.new_metas();
    let lacks_one = |group: &Group| new.iter().all(|set| set.group != group.id);
    cluster
        .groups
        .iter()
        .any(|group| group.id.role == Role::Meta && lacks_one(group))
}

/// Whether the outage has begun: an old meta has been stopped or deleted.
pub fn has_begun(cluster: &Cluster) -> bool {
    let old = cluster.old_metas();
    old.is_empty()
        || old
            .iter()
            .any(|old| old.replicas() < replicas_of(old, cluster))
}

/// Whether the old meta runs as it did, and no other does.
pub fn is_put_back(cluster: &Cluster) -> bool {
    cluster.new_metas().iter().all(|new| new.is_stopped())
        && cluster
            .old_metas()
            .iter()
            .all(|old| old.replicas() >= replicas_of(old, cluster) && old.is_rolled_out())
}

/// Whether any of these workloads is asked to run a pod.
pub fn is_running(metas: &[&Workload]) -> bool {
    metas.iter().any(|meta| meta.replicas() > 0)
}
