//! HA metadata in ZooKeeper: which pods a quorum's name leads to, and what the znodes hold.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{PodSpec, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::holder::{Holder, Key};
use super::metadata::{HaSubject, Quorum, znode_path};
use crate::health::Pod;
use crate::model::{
    Fact, Facts, Object, PodPort, Selection, Znode, ZnodeRequest, is_namespace_name, resources,
};
use crate::systems::flink::checkpoints::paths::is_job_id;
use crate::systems::flink::formats::HaKey;
use crate::systems::flink::resource::version::FlinkVersion;

const DEFAULT_PORT: u16 = 2181;
/// Each may take its time to fail.
const MOST_PODS: usize = 3;

/// The job's znodes as holders. `again` asks for a second, later read.
pub fn read(subject: &HaSubject, quorum: Quorum, again: bool, facts: &Facts) -> Fact<Vec<Holder>> {
    if subject
        .reader()
        .is_some_and(|version| version < FlinkVersion(1, 15))
    {
        return Fact::Unknown("Flink before 1.15 lays its znodes out in another way".to_owned());
    }
    let (servers, root) = quorum.servers_and_root();
    let root = znode_path(&[&root, subject.cluster]);
    let pods = pods_of(servers, subject.namespace, facts);
    if facts.is_incomplete() {
        return Fact::Pending;
    }
    let request = ZnodeRequest {
        namespace: subject.namespace.to_owned(),
        quorum: servers.to_owned(),
        pods,
        root: root.clone(),
        skipped: &["leader"],
        again,
    };
    match facts.znodes(request) {
        // A JobManager keeps its leadership there, so this is another ZooKeeper than the job's.
        Fact::Absent if subject.has_job_manager => Fact::Unknown(format!(
            "the one that was reached has no {root}, though a JobManager runs"
        )),
        Fact::Absent => Fact::Present(Vec::new()),
        read => read.map(|znodes| {
            let is_flink_2 = subject.reader() >= Some(FlinkVersion(2, 0));
            let usual = if is_flink_2 {
                "execution-plans"
            } else {
                "jobgraphs"
            };
            holders(znodes, &root, quorum.job_graphs.unwrap_or(usual))
        }),
    }
}

fn holders(znodes: &[Znode], root: &str, job_graphs: &str) -> Vec<Holder> {
    let tree: BTreeMap<&str, &str> = znodes.iter().map(|it| (&*it.path, &*it.data)).collect();
    let children = |parent: &str| -> Vec<String> {
        let prefix = format!("{parent}/");
        let below = tree
            .range(prefix.as_str()..)
            .map_while(|(path, _)| path.strip_prefix(&prefix));
        below
            .filter(|name| !name.contains('/'))
            .map(str::to_owned)
            .collect()
    };
    let keys = |parent: &str| -> Vec<Key> {
        let key = |name: String| {
            let path = format!("{parent}/{name}");
            let value = HaKey::decode(tree.get(path.as_str()).unwrap_or(&"")).map(|key| HaKey {
                // Flink marks a pointer for deletion by removing this child.
                marked_for_deletion: !tree.contains_key(format!("{path}/locks").as_str()),
                ..key
            });
            Key {
                subject: name.clone(),
                name,
                value,
            }
        };
        children(parent).into_iter().map(key).collect()
    };
    let of_job = |id: String| {
        let name = format!("{root}/jobs/{id}");
        Holder {
            checkpoints: Holder::numbered(keys(&format!("{name}/checkpoints")).into_iter()),
            job_id: is_job_id(&id).then_some(id),
            // The operator's whole test is that `jobs` has a child.
            counts_for_operator: true,
            name,
            ..Holder::default()
        }
    };
    let mut holders: Vec<_> = children(&format!("{root}/jobs"))
        .into_iter()
        .map(of_job)
        .collect();
    let name = znode_path(&[root, job_graphs]);
    let job_graphs = keys(&name);
    if !job_graphs.is_empty() {
        holders.push(Holder {
            name,
            job_graphs,
            ..Holder::default()
        });
    }
    holders
}

/// The ready pods behind the first of `servers` that is a Service of the cluster.
fn pods_of(servers: &str, namespace: &str, facts: &Facts) -> Vec<PodPort> {
    for server in servers.split(',').map(str::trim).take(MOST_PODS) {
        let (host, port) = server.rsplit_once(':').unwrap_or((server, ""));
        let port = port.parse().unwrap_or(DEFAULT_PORT);
        for (service, namespace) in services_named(host, namespace) {
            let service = facts.get(&Selection::named(resources::SERVICES, namespace, service));
            let pods = service
                .present()
                .and_then(|service| behind(service, port, facts));
            if let Some(pods) = pods.filter(|pods| !pods.is_empty()) {
                return pods;
            }
        }
        if facts.is_incomplete() {
            break;
        }
    }
    Vec::new()
}

/// Each Service, with its namespace, that the cluster's DNS could mean by `host`. A pod's own name
/// comes before that of its Service, and any server of a quorum has the same znodes.
fn services_named<'h>(host: &'h str, own: &'h str) -> Vec<(&'h str, &'h str)> {
    let labels: Vec<&str> = host.trim_end_matches('.').split('.').collect();
    let mut services = match labels[..] {
        [service, namespace, "svc", ..]
        | [_, service, namespace, "svc", ..]
        | [_, service, namespace] => {
            vec![(service, namespace)]
        }
        [first, second] => vec![(first, second), (second, own)],
        [service] => vec![(service, own)],
        _ => Vec::new(),
    };
    services
        .retain(|(service, namespace)| is_namespace_name(service) && is_namespace_name(namespace));
    services
}

fn behind(service: &Object, port: u16, facts: &Facts) -> Option<Vec<PodPort>> {
    let spec: ServiceSpec = service.view("/spec").ok()?;
    let selector = spec.selector.filter(|selector| !selector.is_empty())?;
    let within = Selection::within(resources::PODS, service.namespace());
    let selection = selector
        .iter()
        .fold(within, |it, (key, value)| it.label(key, value));
    // A headless Service's name leads straight to the pods, whatever ports it lists.
    let is_headless = spec.cluster_ip.as_deref() == Some("None");
    let listed = spec
        .ports?
        .into_iter()
        .find(|it| it.port == i32::from(port));
    let target = match listed.and_then(|it| it.target_port) {
        Some(target) if !is_headless => target,
        _ => IntOrString::Int(port.into()),
    };
    let at = |pod: &Object| {
        let number = match &target {
            IntOrString::Int(number) => *number,
            IntOrString::String(name) => {
                let containers = pod.view::<PodSpec>("/spec").ok()?.containers;
                let mut ports = containers.into_iter().filter_map(|it| it.ports).flatten();
                ports
                    .find(|it| it.name.as_ref() == Some(name))?
                    .container_port
            }
        };
        Some(PodPort {
            namespace: pod.namespace().to_owned(),
            pod: pod.name().to_owned(),
            port: number.try_into().ok()?,
        })
    };
    let pods = facts.list(&selection).present()?.iter();
    Some(
        pods.filter(|pod| Pod::of(pod).is_ready())
            .filter_map(at)
            .take(MOST_PODS)
            .collect(),
    )
}

#[cfg(test)]
mod tests;
