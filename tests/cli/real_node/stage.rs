//! A namespace in which Flink's pods really run, with a volume that outlives them.

use std::path::PathBuf;
use std::sync::LazyLock;

use streamops_lab::flink::{self, FlinkOperator};
use streamops_lab::node::{self, flink_images, flink_operator};
use streamops_lab::object::merged;
use streamops_lab::process::Scratch;
use streamops_lab::real_flink::{Journal, RealOperator, Release};
use streamops_lab::{ApiError, Running};

use super::report;
use crate::support::*;

/// Where every pod has the volume. The counter writes its journal there.
pub const VOLUME: &str = "/opt/flink/flink-data";
pub const MAIN_CONTAINER: &str = "flink-main-container";
/// The pod that serves the volume's files, so that they are read through the API server alone.
const READER: &str = "reader";

/// Whether the cluster has a real operator. The first use installs what the lab's own node lacks.
static HAS_REAL_OPERATOR: LazyLock<bool> = LazyLock::new(|| {
    let lab = node::cluster();
    if node::is_own() {
        node::load(&flink_images::counters().unwrap()).unwrap();
        if let Some(operator) = RealOperator::from_environment().unwrap() {
            flink_operator::install(&lab, &operator).unwrap();
        }
    }
    match flink_operator::pods(&lab).unwrap().first() {
        Some(pod) => {
            let containers: Vec<_> = pod
                .items("/spec/containers")
                .iter()
                .map(|it| it.text("/name"))
                .collect();
            report(&format!(
                "operator: {}, with containers {containers:?}",
                pod.text("/spec/containers/0/image")
            ));
            true
        }
        None => {
            lab.install(&[Crds::Flink1_15]);
            report("operator: the stand-in, in standalone mode");
            false
        }
    }
});

pub struct Stage {
    pub ns: Namespace,
    stand_in: Option<Running<FlinkOperator>>,
    copies: Scratch,
    /// The folder of the node that is the volume.
    storage: String,
}

impl Stage {
    /// Under the real operator if there is one, and else under its stand-in.
    pub fn under_any_operator() -> Self {
        Self::with_storage(None)
    }

    /// Another namespace, whose pods reach the same storage.
    pub fn neighbour(&self) -> Self {
        Self::with_storage(Some(self.storage.clone()))
    }

    fn with_storage(storage: Option<String>) -> Self {
        let is_real = *HAS_REAL_OPERATOR;
        let ns = node::cluster().namespace();
        let stand_in =
            (!is_real).then(|| ns.run(FlinkOperator::new(flink::Release::V1_15).with_real_pods()));
        let stage = Self {
            storage: storage.unwrap_or(format!("/var/lib/streamops-lab/{}", ns.name())),
            ns,
            stand_in,
            copies: Scratch::new().unwrap(),
        };
        stage.create_account();
        stage.create_reader();
        stage
    }

    #[track_caller]
    pub fn new() -> Self {
        assert!(
            *HAS_REAL_OPERATOR,
            "this scenario needs the real operator: set STREAMOPS_FLINK_OPERATOR"
        );
        Self::under_any_operator()
    }

    /// Release v1 of the counter, with HA, and with `spec` merged over it.
    pub fn manifest(&self, name: &str, spec: Value) -> Value {
        let pod = json!({"resource": {"memory": "1024m", "cpu": 0.05}});
        let usual = json!({
            "image": node::counter_image(Release::V1.tag()), "flinkVersion": flink_images::FLINK.in_spec(),
            "mode": if self.stand_in.is_some() { "standalone" } else { "native" },
            "serviceAccount": "flink", "jobManager": pod, "taskManager": pod,
            "podTemplate": {"spec": {
                "containers": [{"name": MAIN_CONTAINER, "volumeMounts": [{"name": "data", "mountPath": VOLUME}]}],
                "volumes": [self.volume()],
            }},
            "job": {
                "jarURI": "local:///opt/flink/usrlib/counter.jar", "entryClass": "Counter", "args": [name],
                "parallelism": 1, "upgradeMode": "savepoint",
            },
            "flinkConfiguration": {
                "high-availability.type": "kubernetes",
                "high-availability.storageDir": format!("file://{VOLUME}/{name}/ha"),
                "high-availability.kubernetes.leader-election.lease-duration": "10 s",
                "high-availability.kubernetes.leader-election.renew-deadline": "9 s",
                "high-availability.kubernetes.leader-election.retry-period": "1 s",
                "state.checkpoints.dir": format!("file://{VOLUME}/{name}/checkpoints"),
                "state.savepoints.dir": format!("file://{VOLUME}/{name}/savepoints"),
                "execution.checkpointing.interval": "2 s",
                "taskmanager.memory.process.size": "1024m",
                "taskmanager.memory.network.min": "8m",
                "taskmanager.memory.network.max": "8m",
                "cluster.registration.error-delay": "500",
            },
        });
        let (api_version, spec) = (kind::FLINK_DEPLOYMENT.api_version, merged(usual, spec));
        json!({"apiVersion": api_version, "kind": "FlinkDeployment", "metadata": {"name": name}, "spec": spec})
    }

    /// A job that has not written yet has an empty journal.
    pub fn journal(&self, name: &str) -> Journal {
        let reader = self.ns.api().path(kind::POD, &format!("{READER}:8080"));
        match self
            .ns
            .api()
            .get_path(&format!("{reader}/proxy/{name}.journal"))
        {
            Ok(text) => Journal::parse(text.text("")).unwrap(),
            Err(error) if ApiError::code_of(&error) == Some(404) => Journal::default(),
            Err(error) => panic!("cannot read the journal: {error:#}"),
        }
    }

    /// A `--storage-map` to a copy of the volume as it is now, for a job that no longer writes to
    /// it.
    pub fn storage_map(&self) -> String {
        let copy: PathBuf = tempfile::tempdir_in(self.copies.path()).unwrap().keep();
        let script = r#""$0" exec -n "$1" "$2" -- tar -C /data -cf - . | tar -C "$3" -xf -"#;
        let (kubectl, to) = (
            self.ns.lab().kubectl().display().to_string(),
            copy.display().to_string(),
        );
        run_tool(
            &self.ns,
            "/bin/sh".as_ref(),
            &["-c", script, &kubectl, self.ns.name(), READER, &to],
        );
        format!("file://{VOLUME}={to}")
    }

    /// The log of a pod's container, after that of its run before.
    pub fn log(&self, pod: &Value, container: &str) -> String {
        let pod = self
            .ns
            .api()
            .within(pod.text("/metadata/namespace"))
            .path(kind::POD, pod.name());
        let read = |previous| {
            self.ns.api().get_path(&format!(
                "{pod}/log?container={container}&previous={previous}"
            ))
        };
        [true, false]
            .into_iter()
            .flat_map(read)
            .map(|log| log.text("").to_owned())
            .collect()
    }

    fn volume(&self) -> Value {
        json!({"name": "data", "hostPath": {"path": self.storage, "type": "DirectoryOrCreate"}})
    }

    /// With the rights that the operator's Helm chart gives to jobs.
    fn create_account(&self) {
        let (api_version, metadata) = (kind::ROLE.api_version, json!({"name": "flink"}));
        let rule = json!({"apiGroups": ["", "apps"], "resources": ["pods", "configmaps", "deployments"], "verbs": ["*"]});
        self.ns
            .apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        self.ns.apply(&json!({"apiVersion": api_version, "kind": "Role", "metadata": metadata, "rules": [rule]}));
        self.ns.apply(&json!({
            "apiVersion": api_version, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"kind": "Role", "name": "flink"}, "subjects": [{"kind": "ServiceAccount", "name": "flink"}],
        }));
    }

    fn create_reader(&self) {
        // Flink's official image does not run as root.
        let command = [
            "sh",
            "-c",
            "chmod 777 /data && exec httpd -f -p 8080 -h /data",
        ];
        let container = json!({
            "name": READER, "image": node::box_image(), "command": command,
            "volumeMounts": [{"name": "data", "mountPath": "/data"}],
            "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
        });
        let spec = json!({
            "containers": [container], "volumes": [self.volume()], "serviceAccountName": "flink",
            "terminationGracePeriodSeconds": 0,
        });
        self.ns.apply(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": READER}, "spec": spec}),
        );
        self.ns.wait_until(kind::POD, READER, |pod| {
            pod.condition("Ready")
                .is_some_and(|it| it["status"] == "True")
        });
    }

    /// The cluster goes with the run, so a failed scenario shows what it held.
    fn describe(&self) {
        let list = |kind| self.ns.api().list(kind, "").unwrap_or_default();
        for resource in list(kind::FLINK_DEPLOYMENT) {
            let status = merged(
                resource["status"].clone(),
                json!({"reconciliationStatus": null, "clusterInfo": null}),
            );
            eprintln!("--- {}: {:.1500}", resource.name(), status.to_string());
        }
        for event in list(kind::EVENT)
            .iter()
            .filter(|event| event["type"] == "Warning")
        {
            eprintln!(
                "{} {}: {:.300}",
                event.text("/involvedObject/name"),
                event["reason"],
                event.text("/message")
            );
        }
        for pod in list(kind::POD).iter().filter(|pod| pod.name() != READER) {
            let log = self.log(pod, MAIN_CONTAINER);
            let lines: Vec<_> = log.lines().filter(|line| !line.starts_with('\t')).collect();
            eprintln!("--- {}: {}", pod.name(), pod["status"]["phase"]);
            lines[lines.len().saturating_sub(8)..]
                .iter()
                .for_each(|line| eprintln!("{line:.300}"));
        }
    }
}

impl Drop for Stage {
    /// Frees the cores for the next scenario, without waiting for the operator to stop each job in
    /// good order.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.describe();
        }
        self.stand_in = None;
        let api = self.ns.api();
        for resource in api.list(kind::FLINK_DEPLOYMENT, "").unwrap_or_default() {
            let _ = api.delete(kind::FLINK_DEPLOYMENT, resource.name());
            let _ = api.patch(
                kind::FLINK_DEPLOYMENT,
                resource.name(),
                &json!({"metadata": {"finalizers": null}}),
            );
        }
        let _ = api.delete(kind::NAMESPACE, self.ns.name());
    }
}
