//! History from the release Secrets of real Helm.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use streamops_lab::flink::manifests::application;
use streamops_lab::flink::{FlinkOperator, Release};
use streamops_lab::object::merged;
use streamops_lab::pravega::{self, PravegaStandIn};
use streamops_lab::{Running, tools};

use crate::support::*;

/// `helm upgrade --install` of a chart with this manifest, a Secret and a ConfigMap that holds
/// `note`.
pub fn install(ns: &Namespace, manifest: &Value, note: &str) {
    write_chart(ns, manifest, note);
    helm(ns, "upgrade --install shop ./chart");
}

pub fn write_chart(ns: &Namespace, manifest: &Value, note: &str) {
    let chart = ns.folder().join("chart");
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    let write = |file: &str, text: &str| std::fs::write(chart.join(file), text).unwrap();
    write("Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.2.3\n");
    write("templates/resource.yaml", "{{ toYaml .Values.resource }}");
    write(
        "templates/others.yaml",
        &format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: note}}\ndata: {{note: 'a \
             FlinkDeployment {note}'}}\n---\napiVersion: v1\nkind: Secret\nmetadata: {{name: \
             login}}\nstringData: {{login: only-in-the-chart}}\n"
        ),
    );
    write("values.yaml", &json!({"resource": manifest}).to_string());
}

/// Whether Helm succeeds with this manifest in the chart. `flags` choose how it applies.
fn tries(ns: &Namespace, manifest: &Value, flags: &str) -> bool {
    write_chart(ns, manifest, "");
    let mut helm = std::process::Command::new(tools::find_or_install("helm").unwrap());
    helm.args(["upgrade", "--install", "shop", "./chart"])
        .args(flags.split(' '))
        .env_clear()
        .env("HOME", ns.folder())
        .env("KUBECONFIG", ns.kubeconfig())
        .current_dir(ns.folder());
    helm.output().unwrap().status.success()
}

/// Client-side, as Helm 3 does.
fn helm(ns: &Namespace, words: &str) {
    let helm = tools::find_or_install("helm").unwrap();
    let is_helm_3 = run_tool(ns, &helm, &["version", "--short"]).starts_with("v3");
    let words: Vec<_> = words
        .split(' ')
        .chain((!is_helm_3).then_some("--server-side=false"))
        .collect();
    run_tool(ns, &helm, &words);
}

fn release(flink: &Running<FlinkOperator>, image: &str) {
    install(
        flink.namespace(),
        &application("job", image, "savepoint"),
        "",
    );
    flink.settled("job");
}

fn timeline(outcome: &Outcome) -> Vec<String> {
    outcome
        .items()
        .iter()
        .map(|it| {
            format!(
                "{} {} {}",
                it["revision"],
                it.text("/version"),
                it.text("/source")
            )
        })
        .collect()
}

#[test]
fn a_job_goes_back_to_a_version_that_only_helm_remembers() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    release(&flink, "app:1");
    install(
        &ns,
        &application("job", "app:1", "savepoint"),
        "that did not change",
    );
    release(&flink, "app:2");
    release(&flink, "app:3");

    let history = ns
        .streamops("history flinkdeployment/job -o json")
        .succeeds()
        .says("Helm revision 3 (shop-1.2.3)");
    assert_eq!(
        timeline(&history),
        ["1 app:1 helm", "2 app:2 helm", "3 app:3 operator"]
    );
    assert_eq!(history.json()["skipped"], json!([]));
    assert!(history.requests().len() <= 5, "{:#?}", history.requests());

    // Helm does not know whether a version ran, so only a named revision reaches it.
    ns.streamops("rollback job --yes")
        .exits(3)
        .says("--to-revision")
        .writes_nothing();
    let back = ns
        .streamops("rollback job --to-revision 1 --yes -o json")
        .succeeds()
        .item_has("/version", "app:1");
    back.finds("helm-owned").finds("unproven-revision");
    assert!(flink.ledger("job").carried_on());
    let stored = [
        "1 app:1 helm",
        "2 app:2 helm",
        "3 app:3 operator",
        "4 app:1 streamops",
    ];
    assert_eq!(timeline(&ns.streamops("history job -o json")), stored);

    // What Helm does afterwards follows the records, even a return to a recorded spec.
    release(&flink, "app:4");
    helm(&ns, "rollback shop 1");
    flink.settled("job");
    let history = ns.streamops("history job -o json").says("Rollback to 1");
    assert_eq!(
        timeline(&history),
        [&stored[..], &["5 app:4 helm", "6 app:1 operator"]].concat()
    );
}

#[test]
fn a_change_by_hand_comes_after_the_releases() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    release(&flink, "app:1");
    release(&flink, "app:2");
    flink.change("job", json!({"image": "app:1"}));
    flink.settled("job");
    assert_eq!(
        timeline(&ns.streamops("history job -o json")),
        ["1 app:1 helm", "2 app:2 helm", "3 app:1 operator"]
    );
}

#[test]
fn versions_that_the_operator_also_remembers_are_listed_once() {
    let ns = namespace();
    let _running = (ns.kubelet(), ns.run(PravegaStandIn::new(kind::PRAVEGA)));
    for version in ["0.9.0", "0.10.0"] {
        install(&ns, &pravega::cluster(kind::PRAVEGA, "store", version), "");
        ns.streamops("wait pravegacluster/store --timeout 100s")
            .succeeds();
    }
    let history = ns
        .streamops("history store -o json")
        .succeeds()
        .says("Helm revision 1")
        .says("Helm revision 2");
    assert_eq!(
        timeline(&history),
        ["1 0.9.0 operator", "2 0.10.0 operator"]
    );
}

#[test]
fn releases_that_cannot_be_read_are_skipped() {
    let ns = namespace();
    let job = |image| application("job", image, "savepoint");
    install(&ns, &job("app:1"), "");
    install(&ns, &job("app:2"), "");
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![b' '; 1 << 20]).unwrap();
    let small = packer.finish().unwrap();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(&vec![b' '; 33 << 20]).unwrap();
    let damaged = [
        (3, b"text".to_vec()),
        (4, small[..small.len() / 2].to_vec()),
        (5, small),
        (6, packer.finish().unwrap()),
    ];
    for (number, bytes) in damaged {
        ns.apply(&json!({
            "apiVersion": "v1", "kind": "Secret",
            "metadata": {"name": format!("shop.v{number}"), "labels": {"owner": "helm", "name": "shop", "version": number.to_string()}},
            "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(bytes))},
        }));
    }
    let history = ns
        .streamops("history job -o json")
        .succeeds()
        .says("more than 32 MiB")
        .says("cut short");
    assert_eq!(timeline(&history), ["1 app:1 helm", "2 app:2 helm"]);
    assert_eq!(history.json().items("/skipped").len(), 4, "{history}");

    let reader = ns.user(&[("get list", "configmaps *.flink.apache.org")]);
    let history = ns
        .plugin("history job -o json")
        .user(&reader)
        .run()
        .succeeds();
    assert_eq!(
        timeline(&history.says("Helm release shop: its Secrets could not be read (forbidden)")),
        ["1 app:2 live"]
    );

    ns.apply(&merged(
        job("app:1"),
        json!({"metadata": {"name": "plain"}}),
    ));
    let requests = ns
        .streamops("history flinkdeployment/plain")
        .succeeds()
        .requests();
    assert!(
        !requests.iter().any(|request| request.uri.contains("helm")),
        "{requests:#?}"
    );
}

#[test]
fn what_is_said_of_helms_next_upgrade_is_what_helm_does() {
    let job = |image| application("job", image, "savepoint");
    let changed_by_us = |flags| {
        let ns = namespace();
        let running = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
        assert!(tries(&ns, &job("app:1"), flags), "this test needs Helm 4");
        running.1.settled("job");
        let run = ns
            .streamops("upgrade job --image app:2 --yes -o json")
            .succeeds();
        (ns, run)
    };
    let image = |ns: &Namespace| ns.get(kind::FLINK_DEPLOYMENT, "job")["spec"]["image"].take();

    let (ns, run) = changed_by_us("--server-side=false");
    run.says("stays until the chart changes");
    assert!(tries(&ns, &job("app:1"), "--server-side=false"));
    helm(&ns, "rollback shop 1");
    assert_eq!(image(&ns), "app:2");

    let (ns, run) = changed_by_us("--server-side=true");
    run.says("--force-conflicts");
    assert!(!tries(&ns, &job("app:1"), "--server-side=true"));
    assert!(tries(&ns, &job("app:2"), "--server-side=true"));
    assert!(!tries(&ns, &job("app:3"), "--server-side=true"));
    ns.streamops("history job").succeeds().never_says("app:3");
    assert!(tries(
        &ns,
        &job("app:3"),
        "--server-side=true --force-conflicts"
    ));
    assert_eq!(image(&ns), "app:3");
}

#[test]
fn a_revision_that_the_server_turned_down_is_not_history() {
    for flags in ["--server-side=false", "--server-side=true"] {
        let ns = namespace();
        let job = |image| application("job", image, "savepoint");
        let rejected = merged(
            job("app:2"),
            json!({"spec": {"job": {"upgradeMode": "sideways"}}}),
        );
        assert!(tries(&ns, &job("app:1"), flags));
        assert!(!tries(&ns, &rejected, flags));
        assert!(tries(&ns, &job("app:3"), flags));
        let history = ns.streamops("history job -o json");
        assert_eq!(
            timeline(&history),
            ["1 app:1 helm", "2 app:3 helm"],
            "{flags}"
        );
    }
}
