//! RisingWave as real Helm installs it: from a stand-in for its chart, or from the real one where
//! `STREAMOPS_RISINGWAVE_CHART` names that.

use std::net::SocketAddrV4;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use streamops_lab::{Running, tools};

use crate::support::*;

const META: &str = "db-risingwave-meta-0";

struct Charted {
    ns: Namespace,
    _kubelet: Running<Kubelet>,
}

impl Charted {
    fn at(tag: &str) -> Self {
        let ns = namespace();
        let values = json!({
            "metaStore": {"postgresql": {
                "enabled": true, "host": "pg", "database": "catalog",
                "authentication": {"username": "rw", "password": "hunter2-in-values"},
            }},
            "stateStore": {"s3": {
                "enabled": true, "bucket": "state", "region": "r",
                "authentication": {"useServiceAccount": true},
            }},
        });
        std::fs::write(ns.folder().join("values.json"), values.to_string()).unwrap();
        let charted = Self {
            _kubelet: ns.kubelet(),
            ns,
        };
        charted.deploy(tag);
        charted.ns.streamops("wait rw/db").succeeds();
        charted
    }

    fn helm(&self, command: &str, settings: &str) -> String {
        let chart = std::env::var("STREAMOPS_RISINGWAVE_CHART");
        let chart = chart.unwrap_or(fixture("risingwave-chart").display().to_string());
        let words = format!(
            "{command} db {chart} -n {} --no-hooks -f values.json --set {settings}",
            self.ns.name()
        );
        let words: Vec<_> = words.split(' ').collect();
        run_tool(&self.ns, &tools::find_or_install("helm").unwrap(), &words)
    }

    fn deploy(&self, tag: &str) {
        self.helm("upgrade --install", &format!("image.tag={tag}"));
    }

    fn gate(&self, settings: &str, flags: &str) -> Outcome {
        let rendered = self.helm("template", settings);
        let words = format!("check -f - -o json {flags}");
        self.ns.plugin(words.trim()).stdin(rendered).run()
    }

    /// Has meta's pod answer with these metrics, given how often it has been asked.
    fn serve_metrics(&self, metrics: impl Fn(u32) -> String + Send + Sync + 'static) {
        let pod = self.ns.get(kind::POD, META);
        let address = SocketAddrV4::new(pod.text("/status/podIP").parse().unwrap(), 1250);
        let asked = AtomicU32::new(0);
        let answer =
            move |_: &_, _: &str| (200, metrics(asked.fetch_add(1, Ordering::Relaxed)).into());
        self.ns.lab().network().serve(address, Arc::new(answer));
    }
}

#[test]
fn a_release_of_the_chart_is_read_like_a_resource() {
    let charted = Charted::at("v2.7.4");
    let ns = &charted.ns;
    charted.deploy("v2.8.5");
    ns.streamops("record rw/db --yes").succeeds();
    for words in ["status", "status db", "status rw/db", "status rw"] {
        ns.streamops(&format!("{words} -o json"))
            .succeeds()
            .item_has("/name", "db")
            .item_has("/kind", "RisingWave")
            .item_has("/phase", "Ready")
            .says("risingwave:v2.8.5");
    }
    assert_eq!(super::rig::history(ns), ["v2.7.4 unknown", "v2.8.5 good"]);
    ns.streamops("diff rw/db").succeeds().says("v2.7.4");
    ns.streamops("check --all").succeeds().says("risingwave/db");
    ns.streamops("status rw/other").exits(1).says("not found");

    let dump = ns.streamops("dump --all").succeeds().never_says("hunter2");
    let saved = run_tool(
        ns,
        &ns.lab().kubectl(),
        &["get", "statefulsets,deployments,pods", "-o", "yaml"],
    );
    for file in [dump.stdout, saved] {
        let offline = Plugin::offline(&format!(
            "status rw/db --from-dump - -o json -n {}",
            ns.name()
        ));
        offline.stdin(file).run().item_has("/phase", "Ready");
    }
}

#[test]
fn a_rendered_upgrade_is_judged_by_its_version_and_its_stores() {
    let charted = Charted::at("v2.7.4");
    for harmless in ["image.tag=v2.7.4", "image.tag=v2.8.5", "image.tag=v2.7.3"] {
        let gate = charted.gate(harmless, "--all").succeeds();
        gate.item_has("/verdict", "safe").writes_nothing();
    }
    for (settings, code) in [
        ("image.tag=v3.0.3", "skipped-minor-versions"),
        ("image.tag=v2.6.3", "meta-store-migrated"),
        (
            "image.tag=v2.7.4,stateStore.s3.bucket=other",
            "store-immutable",
        ),
        (
            "image.tag=v2.7.4,metaStore.postgresql.database=other",
            "store-immutable",
        ),
    ] {
        charted.gate(settings, "").exits(3).finds(code);
        charted
            .gate(settings, &format!("--accept {code}"))
            .succeeds();
    }
    let other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}";
    let removal = charted.ns.plugin("check -f - --all -o json").stdin(other);
    removal.run().exits(3).finds("would-be-deleted");
}

#[test]
fn a_write_is_left_to_helm_and_the_command_that_it_prints_mends_the_release() {
    let charted = Charted::at("v2.8.4");
    let ns = &charted.ns;
    ns.streamops("upgrade rw/db --to-version 2.8.5 --yes")
        .exits(3)
        .says("helm upgrade db CHART")
        .says("--reuse-values --set image.tag=v2.8.5")
        .says("kubectl streamops wait risingwave/db")
        .writes_nothing();
    ns.streamops("suspend rw/db --yes")
        .exits(3)
        .writes_nothing();
    ns.streamops("suspend --all --yes")
        .exits(1)
        .says("no resources");

    charted.deploy("v2.8.5-missing");
    ns.streamops("wait rw/db -o json")
        .exits(4)
        .finds("pod-failing");
    ns.streamops("status rw/db -o json")
        .item_has("/phase", "UpgradeFailed");
    // Another component may have failed first, while meta's pod could still start.
    ns.wait_until(kind::POD, "db-risingwave-meta-0", |pod| {
        pod.text("/status/containerStatuses/0/state/waiting/reason") == "ImagePullBackOff"
    });
    let command = format!("rollback db 1 -n {}", ns.name());
    ns.streamops("rollback rw/db --yes")
        .exits(3)
        .says(&format!("helm {command}"))
        .never_says("meta-store-migrated")
        .writes_nothing();
    let words: Vec<_> = command.split(' ').collect();
    run_tool(ns, &tools::find_or_install("helm").unwrap(), &words);
    ns.streamops("wait rw/db").succeeds();
}

#[test]
fn metas_metrics_tell_streaming_from_pods_that_are_merely_ready() {
    let charted = Charted::at("v2.8.5");
    let ns = &charted.ns;
    let status = |phase: &str| {
        ns.streamops("status rw/db -o json")
            .item_has("/phase", phase)
    };
    status("Ready").finds("no-proof");
    charted.serve_metrics(|asked| format!("recovery_failure_cnt {asked}\n"));
    status("Degraded").finds("recovery-failing");
    charted.serve_metrics(|_| "last_committed_barrier_time 0\n".to_owned());
    status("Progressing");
    charted.serve_metrics(|asked| {
        let time = asked.saturating_sub(2);
        format!("last_committed_barrier_time{{database_id=\"1\"}} {time}\n")
    });
    ns.streamops("wait rw/db")
        .succeeds()
        .says("waiting for streaming to recover")
        .never_says("no-proof");
}

#[test]
fn a_release_is_not_ready_while_a_workload_has_another_image() {
    let charted = Charted::at("v2.8.5");
    let ns = &charted.ns;
    let words = [
        "set",
        "image",
        "statefulset/db-risingwave-compute",
        "*=lab.invalid/risingwave:v2.8.4",
    ];
    run_tool(ns, &ns.lab().kubectl(), &words);
    ns.streamops("wait rw/db --timeout 5s -o json").exits(5);
    ns.streamops("status rw/db -o json")
        .item_has("/phase", "Degraded")
        .finds("mixed-images");
}
