//! A cluster to play with: every stand-in, and resources both well and unwell.

use std::path::Path;
use std::time::Duration;

use crate::flink::{self, FlinkOperator, manifests};
use crate::pravega::{self, PravegaStandIn};
use crate::{Crds, Kubelet, Lab, Namespace, Running, kind, risingwave, runtime};
use anyhow::Result;
use serde_json::json;

pub struct Scene {
    pub namespace: Namespace,
    pub flink: Running<FlinkOperator>,
    pub risingwave: risingwave::Operator,
    _pravega: [Running<PravegaStandIn>; 2],
    _kubelet: Running<Kubelet>,
}

impl Scene {
    /// `release` is that of RisingWave's operator.
    pub fn set(release: risingwave::Release) -> Result<Self> {
        eprintln!("Starting etcd, kube-apiserver and kube-controller-manager on loopback");
        let (crd, analytics) = match release {
            risingwave::Release::Newest => (
                Crds::RisingWave0_17,
                risingwave::cluster("analytics", "v2.4.0"),
            ),
            _ => (Crds::RisingWave0_2, risingwave::old_cluster("analytics")),
        };
        let lab = Lab::try_start(&[Crds::Flink1_15, Crds::Pravega, Crds::Bookkeeper, crd])?;
        let ns = lab.namespace_named("streaming");
        let kubelet = ns.kubelet();
        let flink = ns.run(
            FlinkOperator::new(flink::Release::V1_15).checkpointing_every(Duration::from_secs(60)),
        );
        let pravega =
            [kind::PRAVEGA, kind::BOOKKEEPER].map(|kind| ns.run(PravegaStandIn::new(kind)));
        let risingwave = risingwave::Operator::stand_in(std::slice::from_ref(&ns), release);

        ns.apply(&pravega::cluster(kind::PRAVEGA, "streams", "0.9.0"));
        ns.apply(&pravega::cluster(kind::BOOKKEEPER, "ledgers", "0.9.0"));
        ns.apply(&analytics);
        add_flink_jobs(&ns, &flink);
        ns.wait_until(kind::PRAVEGA, "streams", |cluster| {
            pravega::holds(cluster, "PodsReady")
        });
        ns.patch(
            kind::PRAVEGA,
            "streams",
            json!({"spec": {"version": "0.10.0-missing"}}),
        );
        ns.wait_until(kind::PRAVEGA, "streams", |cluster| {
            pravega::error_reason(cluster) == "UpgradeFailed"
        });
        ns.wait_until(kind::BOOKKEEPER, "ledgers", |cluster| {
            pravega::holds(cluster, "PodsReady")
        });
        risingwave::wait_until_rolled_out(&ns, "analytics");
        Ok(Self {
            namespace: ns,
            flink,
            risingwave,
            _pravega: pravega,
            _kubelet: kubelet,
        })
    }

    /// Says how to reach the cluster, and waits for Ctrl-C. `plugin` is the built binary, if there
    /// is one.
    pub fn keep(self, plugin: Option<&Path>) -> Result<()> {
        let kubectl = crate::tools::find_or_install("kubectl")?;
        let folders = plugin
            .into_iter()
            .chain([kubectl.as_path()])
            .filter_map(Path::parent);
        let run = if plugin.is_some() {
            "kubectl streamops"
        } else {
            "cargo run -q --"
        };
        println!("\nThe API server is real. The operators and the kubelet are stand-ins, and no");
        println!("container runs. In another terminal:\n");
        println!(
            "    export KUBECONFIG='{}'",
            self.namespace.kubeconfig().display()
        );
        println!(
            "    export PATH='{}':\"$PATH\"",
            std::env::join_paths(folders)?.display()
        );
        println!("    {run} status");
        println!("    {run} upgrade payments --image payments:2.0-crash\n");
        println!("docs/guides/tutorial.md mends the jobs that are broken here.");
        println!("An image fails if its tag holds `crash`, `missing` or `slow`.");
        println!("Ctrl-C stops the cluster and removes it.");
        Ok(runtime().block_on(tokio::signal::ctrl_c())?)
    }
}

fn add_flink_jobs(ns: &Namespace, flink: &Running<FlinkOperator>) {
    for (name, mode) in [
        ("payments", "last-state"),
        ("orders", "savepoint"),
        ("clicks", "last-state"),
    ] {
        flink.deploy(&manifests::application(name, &format!("{name}:1.0"), mode));
    }
    flink.deploy(&manifests::session_cluster("shared", "flink:1.18"));
    flink.deploy(&manifests::session_job(
        "report",
        "shared",
        "report-1.0.jar",
        "savepoint",
    ));
    flink.change("orders", json!({"image": "orders:1.1-crash"}));
    // Without a savepoint there would be nothing to restore `clicks` from.
    ns.apply(&manifests::savepoint(
        "clicks-nightly",
        kind::FLINK_DEPLOYMENT,
        "clicks",
    ));
    ns.wait_until(kind::FLINK_SNAPSHOT, "clicks-nightly", |snapshot| {
        snapshot["status"]["state"] == "COMPLETED"
    });
    flink.lose_cluster("clicks");
    flink.wait_for("orders", "/status/error", "CrashLoopBackOff");
    flink.wait_for("clicks", "/status/error", "to restore from last state");
}
