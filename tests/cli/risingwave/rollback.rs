//! History and rollback under the newest operator.

use super::rig::*;
use crate::support::*;

const ROLLBACK: &str = "rollback rw/db --yes -o json";

#[test]
fn a_failed_image_change_is_rolled_back_on_first_contact() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    rig.mark("installed", "Ready");
    rig.streamops(ROLLBACK)
        .exits(3)
        .finds("no-rollback-target")
        .writes_nothing();

    rig.change(
        json!({"image": image("v2.3.1-missing"), "components": {"compute": {"nodeGroups": [group("", 2, None)]}}}),
    );
    for pod in ["db-meta-0", "db-compute-0", "db-compute-1"] {
        rig.pod_waits_in(pod, "ImagePullBackOff");
    }
    let status = rig
        .reaches("UpgradeFailed")
        .finds("pod-failing")
        .says("db-meta-0")
        .says("streamops rollback");
    status
        .item_has("/version", image("v2.3.0"))
        .item_has("/wantedVersion", image("v2.3.1-missing"));
    rig.mark("failed", "UpgradeFailed");
    rig.streamops("wait rw/db").exits(4);
    assert_eq!(history(&rig), ["v2.3.0 good", "v2.3.1-missing unknown"]);
    let requests = rig.streamops("history risingwave/db").succeeds().requests();
    assert!(requests.len() <= 5, "{requests:#?}");
    rig.streamops("rollback rw/db --dry-run")
        .succeeds()
        .says("v2.3.0")
        .writes_nothing();

    rig.streamops(ROLLBACK)
        .succeeds()
        .item_has("/outcome", "succeeded");
    assert_eq!(rig.tags(), ["v2.3.0"]);
    assert_eq!(
        rig.db()["spec"]["components"]["compute"]["nodeGroups"][0]["replicas"],
        2
    );
    rig.mark("rolled back", "Ready");
    assert_eq!(
        history(&rig),
        ["v2.3.0 good", "v2.3.1-missing rolled-back", "v2.3.0 good"]
    );
    rig.streamops(ROLLBACK).succeeds().writes_nothing();
    rig.conclude("rollback");
}

#[test]
fn the_pod_that_an_ordered_stateful_set_waits_for_is_deleted() {
    let rig = Rig::newest();
    rig.install(
        cluster("db", "v2.3.0"),
        json!({"enableFrontendStatefulSet": true}),
    );
    let fail = |tag: &str| {
        rig.change(json!({"image": image(tag)}));
        rig.pod_waits_in("db-meta-0", "ImagePullBackOff");
        rig.pod_waits_in("db-frontend-0", "ImagePullBackOff");
    };
    fail("v2.3.1-missing");
    rig.streamops("rollback rw/db --dry-run")
        .succeeds()
        .says("delete pod/db-frontend-0");
    rig.streamops(ROLLBACK).succeeds();
    assert_eq!(rig.tags(), ["v2.3.0"]);
    rig.mark("rolled back", "Ready");

    // Without that deletion it hangs.
    fail("v2.3.2-missing");
    rig.change(json!({"image": image("v2.3.0")}));
    rig.reaches("Stuck")
        .finds("rollout-blocked")
        .says("kubectl delete pod db-frontend-0");
    rig.mark("reverted by hand", "Stuck");
    rig.delete(kind::POD, "db-frontend-0");
    rig.settle();

    fail("v2.3.3-missing");
    rig.streamops("rollback rw/db --yes --wait=false")
        .succeeds();
    rig.settle();
    assert_eq!(rig.tags(), ["v2.3.0"]);
    rig.conclude("rollback-ordered");
}

#[test]
fn an_older_image_is_refused_once_a_newer_meta_has_started() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    rig.streamops("upgrade rw/db --to-version v2.4.0 --yes")
        .succeeds();
    rig.streamops(ROLLBACK)
        .exits(3)
        .finds("meta-store-migrated")
        .says("meta backup")
        .writes_nothing();
    rig.streamops("upgrade rw/db --to-version v2.3.5 --yes -o json")
        .exits(3)
        .finds("meta-store-migrated");
    rig.streamops("rollback rw/db --yes --accept meta-store-migrated")
        .succeeds();
    assert_eq!(rig.tags(), ["v2.3.0"]);
}

#[test]
fn a_meta_that_crashed_or_was_replaced_may_have_migrated_the_store() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    rig.change(json!({"image": image("v2.4.0-crash")}));
    rig.pod_waits_in("db-meta-0", "CrashLoopBackOff");
    rig.streamops(ROLLBACK)
        .exits(3)
        .finds("meta-store-migrated")
        .says("pod db-meta-0 has run it");

    // The pod that is there now never started, but the one before it did.
    rig.change(json!({"image": image("v2.4.1-missing")}));
    rig.pod_waits_in("db-meta-0", "ImagePullBackOff");
    rig.streamops(ROLLBACK)
        .exits(3)
        .finds("meta-store-migrated")
        .says("v2.4.0-crash")
        .writes_nothing();
    rig.streamops("rollback rw/db --yes --accept meta-store-migrated")
        .succeeds();
    assert_eq!(rig.tags(), ["v2.3.0"]);
}

#[test]
fn images_of_groups_are_restored_and_todays_groups_are_kept() {
    let rig = Rig::newest();
    let compute = |groups: &[Value]| json!({"components": {"compute": {"nodeGroups": groups}}});
    rig.install(
        cluster("db", "v2.3.0"),
        compute(&[group("", 1, None), group("big", 1, Some("v2.3.0-big"))]),
    );
    rig.change(json!({"image": image("v2.3.1")}));
    rig.settle();
    // Different images that arrive within two seconds read as one change.
    let changed = std::time::Instant::now();
    eventually("the next change to be one of its own", || {
        changed.elapsed().as_secs() >= 3
    });
    rig.change(compute(&[
        group("", 1, None),
        group("big", 1, Some("v2.3.1-missing")),
        group("new", 1, None),
    ]));
    rig.pod_waits_in("db-compute-big-0", "ImagePullBackOff");
    assert_eq!(history(&rig).len(), 3);

    rig.streamops(ROLLBACK).succeeds();
    assert_eq!(rig.tags(), ["v2.3.0-big", "v2.3.1"]);
    assert!(rig.find(kind::POD, "db-compute-new-0").is_some());
}

#[test]
fn a_standalone_cluster_is_rolled_back() {
    let rig = Rig::newest();
    rig.install(
        cluster("db", "v2.3.0"),
        json!({"enableStandaloneMode": true}),
    );
    rig.change(json!({"image": image("v2.3.1")}));
    rig.settle();
    rig.change(json!({"image": image("v2.3.2-missing")}));
    rig.pod_waits_in("db-standalone-0", "ImagePullBackOff");
    assert_eq!(
        history(&rig),
        ["v2.3.0 unknown", "v2.3.1 good", "v2.3.2-missing unknown"]
    );
    rig.streamops(ROLLBACK).succeeds();
    assert_eq!(rig.tags(), ["v2.3.1"]);
    rig.mark("rolled back", "Ready");
    rig.conclude("rollback-standalone");
}

#[test]
fn the_old_shape_is_upgraded_and_rolled_back_in_its_own_fields() {
    for release in [Release::V0_2_4, Release::V0_2_5] {
        let mut rig = Rig::old();
        rig.operator.replace(release);
        rig.install(old_cluster("db"), json!({}));
        rig.streamops("upgrade rw/db --to-version v0.1.16 --yes")
            .succeeds();
        rig.streamops("upgrade rw/db --to-version v0.1.17-missing --yes")
            .exits(4);
        // Under v0.2.5 meta is an `OrderedReady` StatefulSet.
        let deletes_meta = rig
            .streamops(ROLLBACK)
            .succeeds()
            .stdout
            .contains("delete pod/db-meta-0");
        assert_eq!(deletes_meta, release == Release::V0_2_5);
        assert_eq!(rig.db()["spec"]["global"]["image"], image("v0.1.16"));
        assert_eq!(
            history(&rig),
            [
                "v0.1.15 good",
                "v0.1.16 good",
                "v0.1.17-missing rolled-back",
                "v0.1.16 good"
            ]
        );

        let upgrade =
            "upgrade rw/db --to-version v0.1.18-missing --rollback-on-failure --yes -o json";
        rig.streamops(upgrade)
            .exits(4)
            .item_has("/outcome", "rolled-back");
        rig.streamops("wait rw/db").succeeds();
        rig.streamops("check rw/db").succeeds();
        assert_eq!(rig.tags(), ["v0.1.16"]);
    }
}

#[test]
fn stores_in_memory_block_a_rollback() {
    let rig = Rig::newest();
    let memory = json!({"metaStore": {"postgresql": null, "memory": true}, "stateStore": {"s3": null, "memory": true}});
    rig.install(cluster("db", "v2.3.0"), memory);
    rig.change(json!({"image": image("v2.3.1-missing")}));
    rig.reaches("UpgradeFailed");
    rig.streamops(ROLLBACK)
        .exits(3)
        .finds("memory-meta-store")
        .finds("memory-state-store")
        .writes_nothing();
    rig.streamops("rollback rw/db --yes --accept memory-meta-store --accept memory-state-store")
        .succeeds();
}

#[test]
fn going_back_within_patches_of_the_same_migrations_is_only_warned_of() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.4.2"), json!({}));
    let back_to = |version| {
        rig.streamops(&format!(
            "upgrade rw/db --to-version {version} --dry-run -o json"
        ))
    };
    back_to("v2.4.1").succeeds().finds("meta-store-migrated");
    back_to("v2.4.0").exits(3).finds("meta-store-migrated");
}

#[test]
fn a_mesh_proxy_in_first_place_is_not_taken_for_meta() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    mutate(&rig, (kind::POD, "db-meta-0"), |request| {
        let proxy = json!({"name": "linkerd-proxy", "image": "proxy:2.11"});
        if request["operation"] == "CREATE" {
            json!([{"op": "add", "path": "/spec/containers/0", "value": proxy}])
        } else {
            json!([])
        }
    });
    rig.change(json!({"image": image("v2.4.0-missing")}));
    // Another component's pod may be the first to fail.
    wait_for("meta's failure", || {
        Some(rig.reaches("UpgradeFailed")).filter(|it| it.stdout.contains("db-meta-0"))
    });
    assert_eq!(
        rig.get(kind::POD, "db-meta-0")["spec"]["containers"][0]["name"],
        "linkerd-proxy"
    );
    rig.streamops(ROLLBACK).succeeds();
}
