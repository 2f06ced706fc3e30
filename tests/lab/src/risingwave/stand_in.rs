//! A stand-in for risingwave-operator, held to recorded runs of the real one by the tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::{PAUSE, Release};
use crate::object::{merged, now, without_nulls};
use crate::{Context, Kind, Object, StandIn, kind};

const COMPONENTS: [&str; 4] = ["meta", "frontend", "compute", "compactor"];
const WORKLOADS: [Kind; 4] = [
    kind::DEPLOYMENT,
    kind::STATEFUL_SET,
    kind::CLONE_SET,
    kind::KRUISE_STATEFUL_SET,
];
const GENERATION: &str = "risingwave/generation";

pub struct OperatorStandIn {
    release: Release,
}

struct Group {
    component: &'static str,
    name: String,
    replicas: u64,
    container: Value,
}

impl StandIn for OperatorStandIn {
    fn watches(&self) -> Vec<Kind> {
        [kind::RISINGWAVE, kind::SERVICE, kind::POD]
            .into_iter()
            .chain(WORKLOADS)
            .collect()
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        if self.release == Release::Newest {
            delete_outdated_compute_pods(cx)?;
        }
        let clusters = cx.list(kind::RISINGWAVE);
        let active = clusters
            .iter()
            .filter(|cluster| cluster.annotation(PAUSE).is_none() && !cluster.is_deleting());
        active
            .map(|cluster| self.tend(cx, cluster))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }
}

impl OperatorStandIn {
    pub fn new(release: Release) -> Self {
        Self { release }
    }

    /// Every decision rests on the conditions as they were read, so each change of them takes a
    /// pass.
    fn tend(&self, cx: &Context, cluster: &Value) -> Result<()> {
        let is = |condition: &str, status: &str| {
            cluster
                .condition(condition)
                .is_some_and(|it| it["status"] == status)
        };
        let mut status = cluster["status"].clone();
        if cluster.items("/status/conditions").is_empty() {
            status = json!({"conditions": []});
            set_condition(&mut status, "Initializing", Some(true));
            set_condition(&mut status, "Running", Some(false));
        }
        let groups = self.groups(&cluster["spec"]);
        let existing: Vec<_> = groups
            .iter()
            .map(|group| self.existing(cx, cluster, group))
            .collect();

        if is("Initializing", "True") || is("Running", "False") || is("Upgrading", "True") {
            status["observedGeneration"] = cluster.generation().into();
            self.write_children(cx, cluster, &groups)?;
            let is_done = |it: &Option<Arc<Value>>| {
                it.as_ref()
                    .is_some_and(|it| is_current(it, cluster) && is_rolled_out(it))
            };
            if existing.iter().all(is_done) {
                set_condition(&mut status, "Initializing", None);
                set_condition(&mut status, "Running", Some(true));
                if is("Upgrading", "True") {
                    set_condition(&mut status, "Upgrading", Some(false));
                }
            }
        }
        if is("Running", "True") && cluster["status"]["observedGeneration"] != cluster.generation()
        {
            set_condition(&mut status, "Upgrading", Some(true));
        }
        if existing.iter().any(Option::is_none) {
            set_condition(&mut status, "Running", Some(false));
        }
        status["componentReplicas"] = replica_counts(self.release, &groups, &existing);
        self.echo_spec(&cluster["spec"], &mut status);
        cx.set_status(cluster, &status)
    }

    fn groups(&self, spec: &Value) -> Vec<Group> {
        let is_old = self.release != Release::Newest;
        let defaults = if is_old { &spec["global"] } else { spec };
        let group = |component, entry: &Value| {
            let own = if is_old {
                entry
            } else {
                &entry["template"]["spec"]
            };
            let image = [own, defaults]
                .into_iter()
                .map(|it| it.text("/image"))
                .find(|image| !image.is_empty());
            let container = json!({"name": component, "image": image, "resources": own["resources"], "env": own["env"]});
            let replicas = entry["replicas"].as_u64().unwrap_or_default();
            Group {
                component,
                name: entry.text("/name").into(),
                replicas,
                container,
            }
        };
        if spec["enableStandaloneMode"] == true {
            let entry = &spec["components"]["standalone"];
            return vec![Group {
                replicas: entry["replicas"].as_u64().unwrap_or(1),
                ..group("standalone", entry)
            }];
        }
        let of_component = |component: &'static str| {
            let unnamed = spec["global"]["replicas"][component]
                .as_u64()
                .filter(|count| is_old && *count > 0);
            let listed =
                spec["components"][component].items(if is_old { "/groups" } else { "/nodeGroups" });
            let entries = unnamed
                .map(|count| json!({"replicas": count}))
                .into_iter()
                .chain(listed.iter().cloned());
            entries.map(move |entry| group(component, &entry))
        };
        COMPONENTS.into_iter().flat_map(of_component).collect()
    }

    fn kind_for(&self, component: &str, spec: &Value) -> Kind {
        let is_stateful = match component {
            "meta" => self.release != Release::V0_2_4,
            "frontend" => spec["enableFrontendStatefulSet"] == true,
            other => other != "compactor",
        };
        match (is_stateful, spec["enableOpenKruise"] == true) {
            (false, false) => kind::DEPLOYMENT,
            (true, false) => kind::STATEFUL_SET,
            (false, true) => kind::CLONE_SET,
            (true, true) => kind::KRUISE_STATEFUL_SET,
        }
    }

    fn existing(&self, cx: &Context, cluster: &Value, group: &Group) -> Option<Arc<Value>> {
        let workload = cx.get(
            self.kind_for(group.component, &cluster["spec"]),
            &workload_name(cluster, group),
        );
        workload.filter(|workload| workload.is_owned_by(cluster))
    }

    fn write_children(&self, cx: &Context, cluster: &Value, groups: &[Group]) -> Result<()> {
        for group in groups {
            let service = format!("{}-{}", cluster.name(), group.component);
            if cx.get(kind::SERVICE, &service).is_none() {
                cx.create(&self.service(cluster, &service, group.component))?;
            }
            if self
                .existing(cx, cluster, group)
                .is_none_or(|workload| !is_current(&workload, cluster))
            {
                cx.apply(&self.workload(cluster, group))?;
            }
        }
        for kind in WORKLOADS {
            for workload in cx
                .list(kind)
                .iter()
                .filter(|workload| workload.is_owned_by(cluster))
            {
                let component = workload.label("risingwave/component").unwrap_or_default();
                let is_its_kind = kind == self.kind_for(component, &cluster["spec"]);
                let is_wanted = is_its_kind
                    && groups
                        .iter()
                        .any(|it| workload_name(cluster, it) == workload.name());
                // No release looks at the other kind of meta workload.
                if !is_wanted && (is_its_kind || component != "meta") {
                    cx.delete(kind, workload.name())?;
                }
            }
        }
        Ok(())
    }

    fn workload(&self, cluster: &Value, group: &Group) -> Value {
        let kind = self.kind_for(group.component, &cluster["spec"]);
        let labels = json!({
            "risingwave/name": cluster.name(), "risingwave/component": group.component, "risingwave/group": group.name,
        });
        let mut spec = json!({
            "replicas": group.replicas, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [group.container]}},
        });
        let is_first_meta_set = self.release == Release::V0_2_5
            && group.component == "meta"
            && kind == kind::STATEFUL_SET;
        if kind.kind == "StatefulSet" && !is_first_meta_set {
            let is_frontend = group.component == "frontend";
            let suffix = if is_frontend { "-headless" } else { "" };
            spec["serviceName"] = format!("{}-{}{suffix}", cluster.name(), group.component).into();
            spec["podManagementPolicy"] = if is_frontend {
                "OrderedReady"
            } else {
                "Parallel"
            }
            .into();
        }
        let metadata = metadata(cluster, &workload_name(cluster, group), labels);
        without_nulls(
            &json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": metadata, "spec": spec}),
        )
    }

    fn service(&self, cluster: &Value, name: &str, component: &str) -> Value {
        let labels = json!({"risingwave/name": cluster.name(), "risingwave/component": component});
        let is_headless = self.release == Release::Newest && component != "frontend";
        without_nulls(&json!({
            "apiVersion": "v1", "kind": "Service", "metadata": metadata(cluster, name, labels.clone()),
            "spec": {"selector": labels, "ports": [{"port": 5690}], "clusterIP": is_headless.then_some("None")},
        }))
    }

    /// Like the real one's, the version follows the spec at once and says nothing about the pods.
    fn echo_spec(&self, spec: &Value, status: &mut Value) {
        if self.release == Release::Newest {
            status["version"] = spec.text("/image").rsplit(':').next().into();
        } else {
            status["storages"] =
                json!({"meta": {"type": "Unknown"}, "object": {"type": "Unknown"}});
        }
    }
}

fn metadata(cluster: &Value, name: &str, labels: Value) -> Value {
    let labels = merged(
        labels,
        json!({GENERATION: cluster.generation().to_string()}),
    );
    json!({"name": name, "labels": labels, "ownerReferences": [cluster.owner_reference()]})
}

fn workload_name(cluster: &Value, group: &Group) -> String {
    format!("{}-{}-{}", cluster.name(), group.component, group.name)
        .trim_end_matches('-')
        .into()
}

/// Contents are never compared, so an edit by hand lasts until the next change of the spec.
fn is_current(workload: &Value, cluster: &Value) -> bool {
    workload
        .label(GENERATION)
        .and_then(|label| label.parse().ok())
        .is_some_and(|at: i64| at >= cluster.generation())
}

fn is_rolled_out(workload: &Value) -> bool {
    let count = |field: &str| workload["status"][field].as_i64().unwrap_or_default();
    count("observedGeneration") >= workload.generation()
        && Some(count("updatedReplicas")) >= workload["spec"]["replicas"].as_i64()
        && count("replicas") <= count("updatedReplicas")
        && count("availableReplicas") >= count("updatedReplicas")
}

/// `None` removes it.
fn set_condition(status: &mut Value, condition: &str, holds: Option<bool>) {
    let wanted = holds.map(|holds| if holds { "True" } else { "False" });
    let mut conditions = status.items("/conditions").to_vec();
    conditions.retain(|it| it["type"] != condition || it["status"].as_str() == wanted);
    if wanted.is_some() && conditions.iter().all(|it| it["type"] != condition) {
        conditions.push(json!({"type": condition, "status": wanted, "lastTransitionTime": now()}));
    }
    status["conditions"] = conditions.into();
}

fn replica_counts(release: Release, groups: &[Group], existing: &[Option<Arc<Value>>]) -> Value {
    let standalone = (release == Release::Newest).then_some("standalone");
    let mut counts: BTreeMap<_, _> = COMPONENTS
        .into_iter()
        .chain(standalone)
        .map(|it| (it, (0, 0)))
        .collect();
    for (group, workload) in groups.iter().zip(existing) {
        let (target, running) = counts.entry(group.component).or_default();
        *target += group.replicas;
        *running += workload
            .as_ref()
            .and_then(|it| it["status"]["readyReplicas"].as_u64())
            .unwrap_or_default();
    }
    counts
        .into_iter()
        .map(|(name, (target, running))| (name, json!({"target": target, "running": running})))
        .collect()
}

/// The newest operator does not wait for the StatefulSet to roll them one by one.
fn delete_outdated_compute_pods(cx: &Context) -> Result<()> {
    let compute = [("risingwave/component", "compute")];
    for set in cx.select(kind::STATEFUL_SET, &compute) {
        let status = &set["status"];
        if status["observedGeneration"] != set.generation()
            || status["updatedReplicas"] == status["replicas"]
        {
            continue;
        }
        for pod in cx
            .select(kind::POD, &compute)
            .iter()
            .filter(|pod| pod.is_owned_by(&set) && !pod.is_deleting())
        {
            if pod.label("controller-revision-hash") != status["updateRevision"].as_str() {
                cx.delete_with(
                    kind::POD,
                    pod.name(),
                    &json!({"preconditions": {"uid": pod.uid()}}),
                )?;
            }
        }
    }
    Ok(())
}
