//! Changes that go through, and those that only seem to.

use super::*;

#[test]
fn an_upgrade_is_followed_through_each_component() {
    let site = Site::new(kind::PRAVEGA);
    site.read("check").succeeds().item_has("/verdict", "safe");
    site.doom("pravega-segmentstore", NEW, Fate::Pending);
    site.doom("pravega-controller", NEW, Fate::Pending);
    let mut upgrade = site
        .plugin("upgrade", &format!("--to-version {NEW} --yes"))
        .spawn();
    upgrade.wait_for_output("segmentstore 1/2 updated");
    site.read("status")
        .item_has("/phase", "Progressing")
        .item_has("/version", OLD)
        .item_has("/wantedVersion", NEW);
    site.kubelet.set_fate("demo-pravega-segment", Fate::Ready);
    upgrade.wait_for_output("controller 1/1 updated");
    site.kubelet.clear_fates();
    upgrade.finish().succeeds();

    site.assert_runs(NEW);
    assert_eq!(site.history(), ["0.9.0 good", "0.10.0 good"]);
    site.write("upgrade", &format!("--to-version {NEW}"))
        .succeeds()
        .item_has("/changed", false)
        .writes_nothing();
    site.read("diff").succeeds().item_has(
        "/changes",
        json!([{"path": "spec.version", "from": OLD, "to": NEW}]),
    );
    site.write("record", "").succeeds().writes_nothing();
    assert_eq!(site.cluster().text("/spec/bookkeeperUri"), "127.0.0.1:3181");
    site.went_as_recorded("upgrade");
}

#[test]
fn a_manifest_changes_only_what_it_says() {
    let site = Site::new(kind::BOOKKEEPER);
    let apply = |version: &str| {
        let manifest = pravega::cluster(kind::BOOKKEEPER, NAME, version);
        site.ns
            .plugin("upgrade -f - --yes -o json")
            .stdin(manifest.to_string())
            .run()
    };
    apply(OLD)
        .succeeds()
        .item_has("/changed", false)
        .writes_nothing();
    let diff = site
        .ns
        .plugin("diff -f - -o json")
        .stdin(pravega::cluster(kind::BOOKKEEPER, NAME, NEW).to_string())
        .run();
    assert_eq!(
        diff.says("rolling upgrade").item().items("/changes").len(),
        1
    );
    apply(NEW).succeeds();
    site.assert_runs(NEW);
    assert_eq!(site.cluster()["spec"]["upgradeTimeout"], 10);
    site.went_as_recorded("bookie-upgrade");
}

#[test]
fn a_changed_option_succeeds_only_once_every_pod_has_restarted() {
    for (kind, options) in [
        (kind::PRAVEGA, "spec.pravega.options"),
        (kind::BOOKKEEPER, "spec.options"),
    ] {
        let site = Site::new(kind);
        let before = site.pods();
        let changed = site
            .write("upgrade", &format!("--set {options}.level=DEBUG"))
            .succeeds();
        changed
            .item_has("/outcome", "succeeded")
            .finds("unguarded-restart");
        site.assert_runs(OLD);
        assert!(
            site.pods()
                .iter()
                .all(|pod| before.iter().all(|old| old.uid() != pod.uid()))
        );
    }
}

#[test]
fn scaling_restarts_nothing_and_an_invisible_change_is_not_called_a_success() {
    let site = Site::new(kind::BOOKKEEPER);
    let before = site.pods();
    site.write("upgrade", "--set spec.replicas=4")
        .succeeds()
        .item_has("/outcome", "succeeded");
    let after = site.pods();
    assert!(
        after.len() == 4
            && before
                .iter()
                .zip(&after)
                .all(|(old, new)| old.uid() == new.uid())
    );
    let invisible = site
        .write("upgrade", "--set spec.maxUnavailableBookkeeperReplicas=2")
        .exits(6);
    invisible
        .item_has("/outcome", "submitted")
        .finds("change-not-confirmed");
}

#[test]
fn a_stopped_operator_is_never_taken_for_success() {
    let site = Site::on_stand_in(kind::PRAVEGA);
    site.stand_in().pause();
    let stale = |spec: Value, undo: Value| {
        site.edit(spec.clone());
        assert_ne!(site.read("status").item()["phase"], "Ready", "after {spec}");
        site.edit(undo);
        site.read("status").item_has("/phase", "Ready");
    };
    stale(json!({"version": NEW}), json!({"version": OLD}));
    for (field, value, was) in [
        ("options", json!({"level": "DEBUG"}), json!({"level": null})),
        (
            "image",
            json!({"repository": "other/pravega"}),
            json!({"repository": "pravega/pravega"}),
        ),
        (
            "segmentStoreResources",
            json!({"limits": {"memory": "5Gi"}}),
            json!({"limits": {"memory": "4096Mi"}}),
        ),
        ("segmentStoreReplicas", json!(3), json!(2)),
    ] {
        stale(
            json!({"pravega": {field: value}}),
            json!({"pravega": {field: was}}),
        );
    }
    site.kubelet
        .set_fate("demo-pravega-segment-store-1", Fate::CrashLoopBackOff);
    site.ns
        .wait_until(kind::POD, "demo-pravega-segment-store-1", |pod| {
            !holds(pod, "Ready")
        });
    site.read("status")
        .item_has("/phase", "Degraded")
        .finds("pod-failing");
    site.write(
        "upgrade",
        "--set spec.pravega.debugLogging=true --timeout 1s",
    )
    .exits(5)
    .finds("not-picked-up");
}

#[test]
fn a_controller_that_fails_after_the_operator_has_declared_success_fails_the_upgrade() {
    let site = Site::on_stand_in(kind::PRAVEGA);
    site.stand_in().pause_when(|cx| {
        cx.get(kind::PRAVEGA, NAME)
            .is_some_and(|one| one["status"]["currentVersion"] == NEW)
    });
    let upgrade = site
        .plugin(
            "upgrade",
            &format!("--to-version {NEW} --rollback-on-failure --yes -o json"),
        )
        .spawn();
    site.stand_in().wait_until_paused();
    site.kubelet
        .set_fate("demo-pravega-controller", Fate::CrashLoopBackOff);
    eventually("the controller to crash", || {
        site.pods().iter().any(|pod| !holds(pod, "Ready"))
    });
    site.stand_in().resume();
    upgrade
        .finish()
        .exits(4)
        .item_has("/outcome", "failed")
        .finds("unnoticed-failure");
    assert_eq!(site.cluster().text("/spec/version"), NEW);
}

#[test]
fn an_upgrade_of_an_unready_cluster_waits_and_can_be_withdrawn() {
    let site = Site::new(kind::BOOKKEEPER);
    site.kubelet.set_fate("demo-bookie-2", Fate::NotReady);
    site.wait_until(|cluster| !holds(cluster, "PodsReady"));
    site.read("check").exits(3).finds("not-ready");
    let words = format!("--to-version {NEW}");
    site.write("upgrade", &words)
        .exits(3)
        .finds("not-ready")
        .says("demo-bookie-2")
        .writes_nothing();
    site.write(
        "upgrade",
        &format!("{words} --accept not-ready --timeout 1s"),
    )
    .exits(5)
    .says("waits without limit");
    site.read("status").item_has("/phase", "Pending");
    site.write("rollback", "")
        .exits(3)
        .says("--to-version 0.9.0")
        .writes_nothing();

    site.write("upgrade", &format!("--to-version {OLD}"))
        .exits(6)
        .item_has("/outcome", "submitted");
    site.kubelet.clear_fates();
    site.read("wait").succeeds();
    site.assert_runs(OLD);
}

#[test]
fn a_version_changed_in_mid_upgrade_is_stuck_until_it_is_put_back() {
    let site = Site::without_webhook(kind::PRAVEGA);
    site.doom("pravega-segmentstore", NEW, Fate::Pending);
    let mut upgrade = site
        .plugin(
            "upgrade",
            &format!("--to-version {NEW} --rollback-on-failure --yes"),
        )
        .spawn();
    upgrade.wait_for_output("segmentstore 1/2 updated");
    site.edit(json!({"version": OLD}));
    upgrade.finish().exits(4);

    site.read("status")
        .item_has("/phase", "Stuck")
        .finds("version-changed-midway")
        .says("--to-version 0.10.0");
    site.write("rollback", "").exits(3).writes_nothing();
    site.write("upgrade", &format!("--to-version {NEW} --wait=false"))
        .succeeds();
    site.kubelet.clear_fates();
    site.read("wait").succeeds();
    site.assert_runs(NEW);
}

#[test]
fn a_missed_deadline_with_ready_pods_is_slow_not_broken() {
    let mut cluster = pravega::cluster(kind::PRAVEGA, NAME, OLD);
    cluster["spec"]["bookkeeperUri"] =
        json!("ledgers-bookie-0.ledgers-bookie-headless:3181,other:3181");
    cluster["spec"]["zookeeperUri"] = json!("zk-client:2181");
    cluster["spec"]["pravega"]["rollbacktimeout"] = json!(7);
    let site = Site::of(cluster);
    let health = |ready: u32| {
        let conditions =
            json!([{"type": "PodsReady", "status": if ready == 3 { "True" } else { "False" }}]);
        json!({"replicas": 3, "readyReplicas": ready, "conditions": conditions})
    };
    site.ns
        .apply(&pravega::cluster(kind::BOOKKEEPER, "ledgers", OLD));
    site.ns.set_status(kind::BOOKKEEPER, "ledgers", health(2));
    site.ns.lab().install(&[Crds::Zookeeper]);
    site.ns.apply(
        &json!({"apiVersion": kind::ZOOKEEPER.api_version, "kind": "ZookeeperCluster", "metadata": {"name": "zk"}}),
    );
    site.ns.set_status(kind::ZOOKEEPER, "zk", health(3));

    site.doom("pravega-segmentstore", NEW, Fate::NotReady);
    site.edit(json!({"version": NEW}));
    site.wait_until(|cluster| {
        cluster
            .condition("Upgrading")
            .is_some_and(|progress| progress["message"] == "1")
    });
    // In place of waiting for seven minutes.
    let backdate = json!([
        {"op": "test", "path": "/status/conditions/0/message", "value": "1"},
        {"op": "replace", "path": "/status/conditions/0/lastUpdateTime", "value": "2020-01-01T00:00:00Z"},
    ]);
    eventually("the deadline to pass", || {
        site.ns
            .api()
            .patch_status(site.kind, NAME, &backdate)
            .is_err()
    });
    site.kubelet.clear_fates();
    site.wait_until(|cluster| {
        holds(cluster, "PodsReady") && error_reason(cluster) == "UpgradeFailed"
    });

    site.read("status")
        .item_has("/phase", "UpgradeFailed")
        .finds("slow-not-broken");
    (site.plugin("status", "").run().succeeds())
        .says("every pod is ready")
        .says("7 min without progress (spec.pravega.rollbacktimeout)")
        .says("0.9.0: demo-pravega-segment-store-1, demo-pravega-controller-")
        .says("0.10.0: demo-pravega-segment-store-0")
        .says("BookKeeper bookkeepercluster/ledgers is not ready: 2 of 3")
        .says("ZooKeeper zookeepercluster/zk is healthy: 3 of 3");
    site.write("rollback", "").succeeds();
    site.assert_runs(OLD);
    site.went_as_recorded("deadline");
}

#[test]
fn a_move_to_0_7_whose_pod_never_starts_is_stuck_after_the_deadline() {
    let site = Site::of(pravega::cluster(kind::PRAVEGA, NAME, "0.6.1"));
    site.doom("pravega-segmentstore", "0.7.0", Fate::Unschedulable);
    site.edit(json!({"version": "0.7.0"}));
    let mut pod = site
        .ns
        .wait_until(kind::POD, "demo-pravega-segment-store-0", |pod| {
            pod.condition("PodScheduled").is_some()
        });
    let cluster = site.wait_until(|cluster| holds(cluster, "Upgrading"));
    site.read("status")
        .item_has("/phase", "Progressing")
        .says("Insufficient memory");

    // A pod's age cannot be changed in a cluster, but it can in a file.
    pod["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z");
    let later = Plugin::offline(&format!(
        "status pk/demo --from-dump - -o json -n {}",
        site.ns.name()
    ));
    let later = later
        .stdin(json!({"apiVersion": "v1", "kind": "List", "items": [cluster, pod]}).to_string())
        .run();
    later
        .succeeds()
        .item_has("/phase", "Stuck")
        .finds("move-stalled");
}

#[test]
fn a_change_of_settings_that_is_put_back_is_not_a_success() {
    let site = Site::on_stand_in(kind::PRAVEGA);
    site.edit(
        json!({"pravega": {"options": {"level": "DEBUG"}, "segmentStoreJVMOptions": ["-Xmx1g"]}}),
    );
    site.read("wait").succeeds();
    site.stand_in().pause();
    for (change, undo) in [
        ("options.level=null", json!({"options": {"level": "DEBUG"}})),
        (
            "segmentStoreJVMOptions[0]=-Xmx2g",
            json!({"segmentStoreJVMOptions": ["-Xmx1g"]}),
        ),
    ] {
        let before = site.cluster().generation();
        let run = site
            .plugin(
                "upgrade",
                &format!("--set spec.pravega.{change} --yes --timeout 60s -o json"),
            )
            .spawn();
        site.wait_until(|cluster| cluster.generation() > before);
        site.edit(json!({"pravega": undo}));
        run.finish()
            .exits(4)
            .item_has("/outcome", "superseded")
            .says("reverted by");
    }
}

#[test]
fn a_slow_upgrade_that_could_not_be_rolled_back_is_followed_on_under_its_request_id() {
    let site = Site::new(kind::BOOKKEEPER);
    let upgrade = format!("--to-version {NEW} --rollback-on-failure --request-id deploy-1");
    site.doom("bookie", NEW, Fate::Pending);
    site.write("upgrade", &format!("{upgrade} --timeout 3s"))
        .exits(5)
        .says("not rolled back");
    site.kubelet.clear_fates();
    site.write("upgrade", &upgrade)
        .succeeds()
        .finds("carried-on");
    site.assert_runs(NEW);
    assert_eq!(
        site.history(),
        [format!("{OLD} good"), format!("{NEW} good")]
    );
}
