//! `status`, `check` and `history` on clusters that are not being changed by us.

use streamops_lab::object::{merged, parse};
use streamops_lab::risingwave::{Operator, OperatorStandIn, wait_until_rolled_out};

use super::rig::*;
use crate::support::*;

#[test]
fn a_status_that_says_running_is_not_believed() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    rig.streamops("status db")
        .succeeds()
        .says("Ready")
        .says("compactor")
        .says("postgresql")
        .writes_nothing();
    rig.streamops("check rw/db -o json")
        .succeeds()
        .item_has("/verdict", "safe");
    rig.streamops("wait rw/db").succeeds();

    rig.kubelet.set_fate("db-compute-0", Fate::OutOfMemory);
    rig.reaches("Degraded")
        .finds("pod-failing")
        .says("OOMKilled")
        .says("kubectl logs --previous db-compute-0");
    rig.mark("crashing", "Degraded");
    rig.streamops("check rw/db --for upgrade -o json")
        .exits(3)
        .finds("not-ready");
    rig.streamops("check rw/db --for restart").succeeds();
    rig.kubelet.clear_fates();

    rig.patch(
        kind::STATEFUL_SET,
        "db-meta",
        json!({"spec": {"replicas": 0}}),
    );
    rig.reaches("Stuck")
        .finds("no-meta")
        .says("kubectl scale statefulset/db-meta --replicas=1");
    rig.mark("no meta", "Stuck");
    rig.patch(
        kind::STATEFUL_SET,
        "db-meta",
        json!({"spec": {"replicas": 1}}),
    );

    let undo = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": image("v2.2.0")}]);
    rig.patch(kind::DEPLOYMENT, "db-frontend", undo);
    rig.reaches("Stuck")
        .finds("workload-drifted")
        .says("kubectl set image deployment/db-frontend");
    rig.mark("edited by hand", "Stuck");
    rig.conclude("unwell");
}

#[test]
fn a_change_that_no_operator_has_seen_is_not_ready() {
    let namespace = namespace();
    let _kubelet = namespace.kubelet();
    namespace.apply(&cluster("db", "v2.3.0"));
    namespace
        .streamops("status rw/db -o json")
        .succeeds()
        .item_has("/phase", "Pending")
        .finds("status-empty");
    namespace
        .streamops("check rw/db -o json")
        .exits(6)
        .item_has("/verdict", "unknown");

    let operator = Operator::stand_in(std::slice::from_ref(&namespace), Release::Newest);
    namespace.streamops("wait rw/db").succeeds();
    let reader = namespace.user(&[("get list watch", "*.risingwave.risingwavelabs.com")]);
    let as_reader = |words| namespace.plugin(words).user(&reader).run();
    as_reader("status rw/db -o json")
        .succeeds()
        .item_has("/phase", "Unknown")
        .finds("not-readable");
    as_reader("check rw/db").exits(6);

    drop(operator);
    namespace.patch(
        kind::RISINGWAVE,
        "db",
        json!({"spec": {"image": image("v2.3.1")}}),
    );
    let status = namespace
        .streamops("status rw/db -o json")
        .item_has("/phase", "Pending")
        .finds("not-picked-up");
    status.item_has("/version", image("v2.3.0"));
    namespace.streamops("wait rw/db --timeout 1s").exits(5);
    // Nothing has started on the new image, so the way back is open.
    namespace
        .streamops("rollback rw/db --dry-run")
        .succeeds()
        .says("v2.3.0");
}

#[test]
fn a_store_on_the_pods_own_disk_is_as_unsafe_as_memory() {
    let namespace = namespace();
    for (volume, is_volatile) in [
        (json!({"emptyDir": {}}), true),
        (json!({"persistentVolumeClaim": {"claimName": "c"}}), false),
    ] {
        let pod = json!({"volumes": [merged(volume, json!({"name": "data"}))], "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
        let spec = json!({
            "metaStore": {"postgresql": null, "sqlite": {"path": "/data/meta.db"}},
            "components": {"meta": {"nodeGroups": [{"name": "", "replicas": 1, "template": {"spec": pod}}]}},
        });
        namespace.apply(&merged(cluster("db", "v2.3.0"), json!({"spec": spec})));
        let codes = namespace.streamops("check rw/db -o json").finding_codes();
        assert_eq!(
            codes.contains(&"memory-meta-store".to_owned()),
            is_volatile,
            "{codes:?}"
        );
    }
}

#[test]
fn the_operators_breaking_steps_are_named() {
    let rig = Rig::old();
    rig.install(old_cluster("db"), json!({}));
    let check =
        |release: &str| rig.streamops(&format!("check rw/db --operator-version {release} -o json"));
    check("v0.2.4").succeeds();
    check("v0.3.5")
        .exits(3)
        .says("does not convert")
        .finds("crd-outdated");
    check("v0.4.1")
        .exits(3)
        .says("service/db-meta")
        .says("hangs")
        .never_says("v0.4.1 first");
    check("v0.17.2")
        .exits(3)
        .finds("meta-migration-needed")
        .says("v0.4.1 first")
        .says("deletes and recreates");
    check("1.15").exits(6).finds("operator-unknown");
}

/// The operator's own examples where `STREAMOPS_UPSTREAM` names them, and otherwise ours.
fn examples(release: Release) -> Vec<Value> {
    let Some(upstream) = streamops_lab::upstream() else {
        return vec![if release == Release::Newest {
            cluster("db", "v2.3.0")
        } else {
            old_cluster("db")
        }];
    };
    let files = upstream
        .join("risingwave")
        .join(release.tag())
        .join("examples")
        .read_dir()
        .unwrap();
    let objects = files
        .flat_map(|file| parse(&std::fs::read_to_string(file.unwrap().path()).unwrap()).unwrap());
    objects
        .filter(|object| object["kind"] == "RisingWave")
        .collect()
}

#[test]
fn every_example_can_be_applied_and_read() {
    for (release, crds) in [(Release::V0_2_4, OLD_CRDS), (Release::Newest, Crds::NEWEST)] {
        let examples = examples(release);
        assert!(!examples.is_empty());
        for example in examples {
            let namespace = Lab::shared_with(crds).namespace();
            let _running = (
                namespace.kubelet(),
                namespace.run(OperatorStandIn::new(release)),
            );
            let spec = namespace.apply(&example)["spec"].take();
            let run =
                |verb: &str| namespace.streamops(&format!("{verb} rw/{} -o json", example.name()));
            // A StatefulSet labels its pods with its own name and a hash, and a label holds 63
            // characters.
            if format!("{}-compute-0123456789", example.name()).len() > 63 {
                eventually("status to give the cause", || {
                    run("status").succeeds().stdout.contains("FailedCreate")
                });
                run("history").succeeds().item_has("/health", "unknown");
                run("check").exits(3);
                continue;
            }
            wait_until_rolled_out(&namespace, example.name());
            run("status").succeeds().item_has("/phase", "Ready");
            run("history").succeeds().item_has("/health", "good");
            let stores = [
                "/metaStore",
                "/stateStore",
                "/storages/meta",
                "/storages/object",
            ];
            let in_memory = stores
                .iter()
                .any(|store| spec.pointer(store).is_some_and(|it| it["memory"] == true));
            run("check").exits(if in_memory { 3 } else { 0 });
        }
    }
}
