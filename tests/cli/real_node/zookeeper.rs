//! Flink's HA in a real ZooKeeper: the server that Flink bundles, as a pod.

use streamops_lab::node::counter_image;
use streamops_lab::real_flink::Release;
use zookeeper_client::Client;

use super::job::{Job, NAME};
use super::stage::Stage;
use super::{finish, report, until};
use crate::support::*;

const SERVER: &str =
    "org.apache.flink.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain";

/// Returns the pod's own address, which the scenarios share a network with.
fn start_zookeeper(ns: &Namespace) -> String {
    let command = [
        "java",
        "-Dzookeeper.admin.enableServer=false",
        "-cp",
        "/opt/flink/lib/*",
        SERVER,
        "12181",
        "/tmp/zk",
    ];
    let container = json!({
        "name": "zk", "image": counter_image("v1"), "command": command,
        "ports": [{"name": "client", "containerPort": 12181}],
        "readinessProbe": {"tcpSocket": {"port": 12181}, "periodSeconds": 1},
    });
    let metadata = json!({"name": "zk", "labels": {"role": "zk"}});
    let spec = json!({"containers": [container], "serviceAccountName": "flink"});
    ns.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    let spec =
        json!({"selector": {"role": "zk"}, "ports": [{"port": 2181, "targetPort": "client"}]});
    ns.apply(&json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}));
    let pod = ns.wait_until(kind::POD, "zk", |pod| {
        pod.condition("Ready")
            .is_some_and(|it| it["status"] == "True")
    });
    format!("{}:12181", pod.text("/status/podIP"))
}

/// Lets `user` read all that `check` does, but forward no port.
fn let_read(ns: &Namespace, user: &str) {
    let (version, group) = ("rbac.authorization.k8s.io/v1", "rbac.authorization.k8s.io");
    let rules = json!([
        {"verbs": ["get", "list"], "apiGroups": ["flink.apache.org", "apps"], "resources": ["*"]},
        {"verbs": ["get", "list"], "apiGroups": [""],
            "resources": ["configmaps", "pods", "services", "services/proxy"]},
    ]);
    let metadata = json!({"name": user});
    ns.apply(&json!({"apiVersion": version, "kind": "Role", "metadata": metadata, "rules": rules}));
    ns.apply(&json!({
        "apiVersion": version, "kind": "RoleBinding", "metadata": metadata,
        "roleRef": {"apiGroup": group, "kind": "Role", "name": user},
        "subjects": [{"apiGroup": group, "kind": "User", "name": user}],
    }));
}

fn with_client<T>(address: &str, act: impl AsyncFnOnce(Client) -> T) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async { act(Client::connect(address).await.unwrap()).await })
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn whole_damaged_and_emptied_metadata_is_told_apart() {
    let stage = Stage::new();
    let ns = &stage.ns;
    let address = start_zookeeper(ns);
    let settings = json!({
        "high-availability.type": "zookeeper",
        "high-availability.zookeeper.quorum": format!("zk.{}.svc.cluster.local:2181", ns.name()),
        "high-availability.zookeeper.client.session-timeout": "6000",
        "state.checkpoints.num-retained": "2",
    });
    let mut job = Job::running(
        &stage,
        json!({"job": {"upgradeMode": "last-state"}, "flinkConfiguration": settings}),
    );

    // Through a port-forward, again and again while the job replaces its checkpoints.
    for _ in 0..20 {
        job.run("check", "")
            .succeeds()
            .item_has("/verdict", "safe")
            .says("znode /flink/counter/jobs");
    }
    finish(ns.plugin("check --all -o json"))
        .succeeds()
        .item_has("/verdict", "safe");
    let_read(ns, "reader");
    job.run("check", "--as reader")
        .exits(6)
        .says("--zookeeper")
        .says("portforward");
    job.run("check", &format!("--as reader --zookeeper {address}"))
        .succeeds();
    job.upgrade("v2", "--require-proof").succeeds();
    job.carries_on(Release::V2);

    job.run("suspend", "--yes").succeeds();
    until("the pods to go", || job.pods("jobmanager").is_empty());
    let deep = format!("--deep --storage-map {}", stage.storage_map());
    let whole = job
        .run("check", &deep)
        .succeeds()
        .item_has("/restorePoint/verified", "files")
        .item();
    let newest = whole["restorePoint"]["checkpointId"].as_u64().unwrap();
    let dump = finish(ns.plugin(&format!("dump {NAME}"))).succeeds().stdout;
    finish(Plugin::offline(&format!("check {NAME} --from-dump - -o json")).stdin(dump))
        .succeeds()
        .item_has("/restorePoint/checkpointId", newest);

    // Flink falls back from a pointer that it cannot read, as the plan says.
    let jobs = format!("/flink/{NAME}/jobs");
    let checkpoints = |job: &Job| {
        format!(
            "{jobs}/{}/checkpoints",
            job.resource().text("/status/jobStatus/jobId")
        )
    };
    let pointer = format!("{}/{newest:019}", checkpoints(&job));
    with_client(&address, async |client| {
        let (data, _) = client.get_data(&pointer).await.unwrap();
        client
            .set_data(&pointer, &data[..data.len() / 2], None)
            .await
            .unwrap();
    });
    job.run("resume", "--yes --require-proof")
        .succeeds()
        .finds("ha-falls-back")
        .item_has("/restorePoint/checkpointId", newest - 1);

    // With no pointer left, the operator still takes the metadata for whole.
    job.run("suspend", "--yes").succeeds();
    until("the pods to go", || job.pods("jobmanager").is_empty());
    let parent = checkpoints(&job);
    with_client(&address, async |client| {
        let mut paths = vec![parent.clone()];
        let mut next = 0;
        while let Some(path) = paths.get(next).cloned() {
            let children = client.list_children(&path).await.unwrap();
            paths.extend(children.iter().map(|name| format!("{path}/{name}")));
            next += 1;
        }
        for path in paths[1..].iter().rev() {
            client.delete(path, None).await.unwrap();
        }
    });
    job.run("check", "").exits(3).finds("ha-no-checkpoint");
    job.run("resume", "--yes")
        .exits(3)
        .finds("ha-no-checkpoint");
    let restore = format!(
        "--from latest --yes --require-proof --storage-map {}",
        stage.storage_map()
    );
    job.run("restore", &restore).succeeds();
    report(&format!(
        "zookeeper: whole at {newest}; damaged, it fell back as planned; emptied, exit 3 and restored"
    ));
}
