//! Failed upgrades, and the way back.

use super::*;

#[test]
fn a_failure_in_the_segment_stores_is_rolled_back() {
    let site = Site::new(kind::PRAVEGA);
    let failed = site
        .write("upgrade", &format!("--to-version {BAD}"))
        .exits(4)
        .item_has("/outcome", "failed");
    failed
        .finds("cluster-upgrade-failed")
        .says("pod demo-pravega-segment-store-0 is in ImagePullBackOff");

    let status = site
        .read("status")
        .succeeds()
        .item_has("/phase", "UpgradeFailed")
        .item_has("/version", OLD);
    let status = status
        .item_has("/wantedVersion", BAD)
        .says("segmentstore 1/2 updated");
    let next = format!(
        "kubectl streamops rollback pravegacluster/demo -n {}",
        site.ns.name()
    );
    assert_eq!(findings(&status, "cluster-upgrade-failed")[0]["next"], next);
    site.read("check").exits(3).item_has("/verdict", "unsafe");
    site.read("wait").exits(4);

    site.write("rollback", "--dry-run")
        .succeeds()
        .item_has("/outcome", "planned")
        .writes_nothing();
    site.write("rollback", "")
        .succeeds()
        .item_has("/outcome", "succeeded");
    site.assert_runs(OLD);
    assert_eq!(
        site.history(),
        ["0.9.0 good", "0.10.0-missing rolled-back", "0.9.0 good"]
    );
    site.write("rollback", "")
        .succeeds()
        .item_has("/changed", false)
        .writes_nothing();
    site.went_as_recorded("segment-store-fails");
}

#[test]
fn a_failure_in_the_controller_is_rolled_back() {
    let site = Site::new(kind::PRAVEGA);
    site.doom("pravega-controller", NEW, Fate::CrashLoopBackOff);
    site.write("upgrade", &format!("--to-version {NEW}"))
        .exits(4)
        .says("failed to sync controller version");
    site.read("status").item_has(
        "/components/0",
        json!({"name": "segmentstore", "updated": 2, "ready": 2, "total": 2}),
    );
    site.write("rollback", "").succeeds();
    site.assert_runs(OLD);
    site.went_as_recorded("controller-fails");
}

#[test]
fn a_failure_in_the_second_bookie_is_rolled_back() {
    let site = Site::new(kind::BOOKKEEPER);
    site.kubelet.set_fate_where(
        |pod| pod.name() == "demo-bookie-1" && version_of(pod) == NEW,
        Fate::OutOfMemory,
    );
    site.write("upgrade", &format!("--to-version {NEW}"))
        .exits(4)
        .says("demo-bookie-1")
        .says("OOMKilled");
    // The real operator sometimes takes the third bookie down while the second is being recreated.
    eventually("three bookies", || site.pods().len() == 3);
    let updated = site
        .pods()
        .iter()
        .filter(|pod| version_of(pod) == NEW)
        .count();
    site.plugin("status", "")
        .run()
        .succeeds()
        .says(&format!("bookie {updated}/3 updated"));
    site.plugin("rollback", "--yes")
        .run()
        .succeeds()
        .says("rolling back to 0.9.0: bookie");
    site.assert_runs(OLD);
    site.went_as_recorded("bookie-fails");
}

#[test]
fn rollback_on_failure_goes_back_and_still_fails_the_pipeline() {
    for kind in [kind::PRAVEGA, kind::BOOKKEEPER] {
        let site = Site::new(kind);
        let words = format!("--to-version {BAD} --rollback-on-failure");
        site.write("upgrade", &words)
            .exits(4)
            .item_has("/outcome", "rolled-back");
        site.assert_runs(OLD);
        site.write("upgrade", &words)
            .exits(3)
            .finds("rolled-back-before")
            .writes_nothing();
    }
}

/// Fails an upgrade, then the rollback too, with a restored pod that crashes.
fn fail_a_rollback(site: &Site, component: &'static str, pod: &str) -> Outcome {
    site.fail_upgrade_to(BAD);
    site.doom(component, OLD, Fate::CrashLoopBackOff);
    let failed = site
        .write("rollback", "")
        .exits(4)
        .item_has("/outcome", "failed")
        .finds("cluster-rollback-failed");
    failed.says(&format!("pod {pod} is in CrashLoopBackOff"))
}

/// The suggested command that has this word in it.
fn way_out(outcome: &Outcome, word: &str) -> String {
    let ways = findings(outcome, "manual-way-out");
    ways.iter()
        .map(|way| way.text("/next"))
        .find(|command| command.contains(word))
        .expect("a way out")
        .to_owned()
}

#[test]
fn a_failed_rollback_names_pod_cause_and_ways_out_that_work() {
    let site = Site::new(kind::PRAVEGA);
    let failed = fail_a_rollback(
        &site,
        "pravega-segmentstore",
        "demo-pravega-segment-store-0",
    )
    .says("webhook rejects");
    site.read("status")
        .item_has("/phase", "RollbackFailed")
        .finds("manual-way-out");
    site.write("rollback", "").exits(4).finds("manual-way-out");
    site.write("upgrade", &format!("--to-version {NEW}"))
        .exits(3)
        .finds("cluster-rollback-failed")
        .writes_nothing();

    site.doom("pravega-segmentstore", OLD, Fate::Ready);
    site.paste(&way_out(&failed, "delete pod"));
    site.wait_until(|cluster| holds(cluster, "PodsReady"));
    site.read("status").item_has("/phase", "RollbackFailed");
    site.paste(&way_out(&failed, "UpgradeFailed"));
    site.read("wait").succeeds();
    site.assert_runs(OLD);
    site.went_as_recorded("rollback-fails-and-is-retried");
}

#[test]
fn a_failed_rollback_of_bookies_can_be_cleared_by_hand() {
    let site = Site::new(kind::BOOKKEEPER);
    let failed = fail_a_rollback(&site, "bookie", "demo-bookie-0");
    site.kubelet.clear_fates();
    site.wait_until(|cluster| holds(cluster, "PodsReady"));
    site.paste(&way_out(&failed, "False"));
    site.read("wait").succeeds();
    site.assert_runs(OLD);
    site.went_as_recorded("bookie-rollback-fails-and-is-cleared");
}

#[test]
fn a_new_version_leaves_a_failed_rollback_only_where_the_webhook_is_off() {
    let site = Site::new(kind::BOOKKEEPER);
    fail_a_rollback(&site, "bookie", "demo-bookie-0");
    let forward = site.write(
        "upgrade",
        &format!("--to-version {NEW} --accept cluster-rollback-failed"),
    );
    if pravega::has_webhook(site.kind) {
        forward
            .exits(3)
            .finds("rejected")
            .says("cluster is in error state")
            .writes_nothing();
    } else {
        forward.succeeds();
        site.assert_runs(NEW);
    }
}

#[test]
fn the_repository_that_an_upgrade_changed_is_restored_with_no_record_to_tell_it() {
    for (kind, repository) in [
        (kind::PRAVEGA, "/spec/pravega/image"),
        (kind::BOOKKEEPER, "/spec/image/imageSpec"),
    ] {
        let mut cluster = pravega::cluster(kind, NAME, OLD);
        cluster.pointer_mut(repository).unwrap()["repository"] = json!("mirror.test:5000/streams");
        let site = Site::of(cluster);
        site.kubelet.set_fate_where(
            |pod| pod.text("/spec/containers/0/image").starts_with("typo/"),
            Fate::ImagePullBackOff,
        );
        site.write(
            "upgrade",
            &format!("--image typo/streams:{NEW} --no-record"),
        )
        .exits(4);

        site.write("rollback", "")
            .succeeds()
            .finds("repository-restored");
        site.assert_runs(OLD);
        assert!(site.pods().iter().all(|pod| pod.text("/spec/containers/0/image") == "mirror.test:5000/streams:0.9.0"));
        // It was the repository that failed, not the version.
        site.write("upgrade", &format!("--to-version {NEW} --dry-run"))
            .succeeds();
    }
}

#[test]
fn our_record_tells_the_repository_where_workloads_cannot_be_read() {
    let site = Site::new(kind::BOOKKEEPER);
    site.write("upgrade", &format!("--image other/bookkeeper:{BAD}"))
        .exits(4);
    let user = site
        .ns
        .user(&[("*", "bookkeeperclusters.bookkeeper.pravega.io secrets")]);
    site.plugin("rollback", "--yes -o json")
        .user(&user)
        .run()
        .succeeds()
        .finds("not-readable");
    assert_eq!(
        site.cluster().text("/spec/image/imageSpec/repository"),
        "pravega/bookkeeper"
    );
}

#[test]
fn a_rollback_keeps_settings_and_replaces_the_pods_that_the_operator_would_leave() {
    let site = Site::new(kind::PRAVEGA);
    let settings = "--set spec.pravega.segmentStoreResources.limits.memory=5Gi --set \
                    spec.pravega.options.level=DEBUG";
    site.write("upgrade", &format!("--to-version {BAD} {settings}"))
        .exits(4)
        .finds("settings-kept");
    site.write("rollback", "")
        .succeeds()
        .finds("settings-kept")
        .says("delete pod/demo-pravega-segment-store-1");
    site.assert_runs(OLD);
    assert_eq!(site.cluster().text("/spec/pravega/options/level"), "DEBUG");
    site.went_as_recorded("rollback-after-changed-template");
}

#[test]
fn someone_elses_rollback_is_followed_and_told_about_pods_left_behind() {
    let site = Site::new(kind::PRAVEGA);
    site.edit(json!({"version": BAD, "pravega": {"segmentStoreResources": {"limits": {"memory": "5Gi"}}}}));
    site.wait_until(|cluster| error_reason(cluster) == "UpgradeFailed");
    site.edit(json!({"version": OLD}));
    let advice = wait_for("the rollback to stall", || {
        findings(&site.read("status"), "pods-left-behind").pop()
    });

    site.write("rollback", "--timeout 2s")
        .exits(5)
        .finds("pods-left-behind")
        .writes_nothing();
    site.paste(advice.text("/next"));
    site.write("rollback", "--to-revision 1").succeeds();
    site.assert_runs(OLD);
}

#[test]
fn a_failed_move_to_0_7_is_rolled_back_and_a_good_one_goes_through() {
    let site = Site::of(pravega::cluster(kind::PRAVEGA, NAME, "0.6.1"));
    site.write("upgrade", "--to-version 0.7.0-missing")
        .exits(4)
        .finds("segment-store-move");
    site.write("rollback", "").succeeds();
    site.assert_runs("0.6.1");
    site.plugin("upgrade", "--to-version 0.7.1 --yes")
        .run()
        .succeeds()
        .says("cache volumes");
    site.assert_runs("0.7.1");
    assert!(
        site.pods()
            .iter()
            .any(|pod| pod.name() == "demo-pravega-segment-store-1")
    );
    site.went_as_recorded("move-to-0.7");
}

#[test]
fn where_only_v1alpha1_is_served_its_bookies_are_rolled_back_too() {
    let site = Site::of(pravega::cluster(kind::PRAVEGA_V1ALPHA1, NAME, "0.5.0"));
    site.doom("pravega-segmentstore", "0.6.0", Fate::ImagePullBackOff);
    site.write(
        "upgrade",
        "--to-version 0.6.0 --set spec.bookkeeper.image.repository=other/bookkeeper",
    )
    .exits(4);
    site.read("status").item_has(
        "/components/0",
        json!({"name": "bookie", "updated": 1, "ready": 1, "total": 1}),
    );
    site.write("rollback", "")
        .succeeds()
        .finds("repository-restored");
    site.assert_runs("0.5.0");
    assert_eq!(
        site.cluster().text("/spec/bookkeeper/image/repository"),
        "pravega/bookkeeper"
    );
}

#[test]
fn a_rollback_that_was_killed_is_carried_on_with_no_second_write() {
    let site = Site::on_stand_in(kind::BOOKKEEPER);
    site.fail_upgrade_to(BAD);
    site.stand_in().pause();
    let mut first = site.plugin("rollback", "--yes").spawn();
    first.wait_for_output("rollback to 0.9.0 requested");
    first.kill();

    // The error of the upgrade is still in the status, and is not this rollback's.
    site.write("rollback", "--timeout 1s").exits(5);
    let generation = site.cluster().generation();
    site.stand_in().resume();
    site.write("rollback", "").succeeds();
    site.assert_runs(OLD);
    assert_eq!(site.cluster().generation(), generation);
    assert_eq!(
        site.history(),
        ["0.9.0 good", "0.10.0-missing rolled-back", "0.9.0 good"]
    );
}

#[test]
fn a_version_changed_in_mid_rollback_is_stuck_until_rollback_puts_it_back() {
    let site = Site::without_webhook(kind::BOOKKEEPER);
    site.fail_upgrade_to(BAD);
    site.doom("bookie", OLD, Fate::Pending);
    site.edit(json!({"version": OLD}));
    eventually("a restored bookie", || {
        site.pods()
            .iter()
            .filter(|pod| version_of(pod) == OLD)
            .count()
            == 3
    });
    site.edit(json!({"version": NEW}));
    site.kubelet.clear_fates();
    site.read("status")
        .item_has("/phase", "Stuck")
        .finds("version-changed-midway");
    site.write("rollback", "").succeeds();
    site.assert_runs(OLD);
}
