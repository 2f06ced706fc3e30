//! What is refused with nothing written, whether or not a webhook would have caught it.

use super::*;

impl Site {
    #[track_caller]
    fn refuses(&self, verb: &str, words: &str, code: &str) -> Outcome {
        self.write(verb, words)
            .exits(3)
            .item_has("/outcome", "refused")
            .finds(code)
            .writes_nothing()
    }
}

#[test]
fn a_rollback_needs_a_failed_upgrade_and_goes_only_to_the_last_version() {
    let site = Site::new(kind::PRAVEGA);
    site.edit(json!({"version": "0.9.1"}));
    site.read("wait").succeeds();
    site.refuses("rollback", "", "no-failed-upgrade");
    site.refuses("rollback", "--to-revision 1", "no-failed-upgrade");
    site.refuses("upgrade", "--to-version 0.9.0", "cluster-downgrade");
    site.refuses(
        "upgrade",
        "--to-version 0.9.0 --accept cluster-downgrade",
        "cluster-downgrade",
    );

    site.fail_upgrade_to(BAD);
    site.refuses("rollback", "--to-revision 1", "one-rollback-target")
        .says("only to 0.9.1");
    site.refuses("rollback", "--to-revision 9", "unknown-revision");
    site.refuses("rollback", "--with-state", "unsupported");
    site.refuses("upgrade", "--to-version 0.10.1", "cluster-upgrade-failed");

    site.doom("pravega-segmentstore", "0.9.1", Fate::Pending);
    site.write("rollback", "--to-revision 2 --wait=false")
        .succeeds()
        .item_has("/outcome", "submitted");
    site.wait_until(|cluster| holds(cluster, "RollbackInProgress"));
    site.read("status").item_has("/phase", "RollingBack");
    site.refuses("upgrade", "--to-version 0.10.1", "rollout-under-way");
    site.refuses(
        "upgrade",
        "--set spec.pravega.debugLogging=true",
        "rollout-under-way",
    );
    site.kubelet.clear_fates();
    site.write("rollback", "").succeeds();
    site.assert_runs("0.9.1");
}

#[test]
fn an_upgrade_under_way_can_be_neither_changed_nor_rolled_back() {
    let site = Site::new(kind::BOOKKEEPER);
    site.edit(json!({"version": "0.10.0-slow"}));
    site.wait_until(|cluster| holds(cluster, "Upgrading"));
    site.refuses("upgrade", "--to-version 0.11.0", "rollout-under-way");
    site.refuses("upgrade", "--to-version 0.9.0", "rollout-under-way");
    site.refuses("rollback", "", "rollout-under-way");
    site.read("check").exits(3);
    site.plugin("check", "--for restart").run().exits(6);
}

#[test]
fn pravega_settings_that_the_webhook_rejects_or_that_lose_data_are_refused() {
    let site = Site::new(kind::PRAVEGA);
    for version in ["latest", "0.10", "0.10.0@x"] {
        site.refuses("upgrade", &format!("--to-version {version}"), "bad-version");
    }
    let refuses = |change: Value, code: &str| {
        let manifest = streamops_lab::object::merged(
            pravega::cluster(site.kind, NAME, OLD),
            json!({"spec": change}),
        );
        site.ns
            .plugin("upgrade -f - --yes -o json")
            .stdin(manifest.to_string())
            .run()
            .exits(3)
            .finds(code)
            .writes_nothing()
    };
    let option = |name: &str, value: Value| json!({"pravega": {"options": {name: value}}});
    refuses(
        option("pravegaservice.container.count", Value::Null),
        "fixed-option",
    );
    refuses(json!({"zookeeperUri": "127.0.0.1:2182"}), "storage-moved");
    for (change, code) in [
        (
            option("pravegaservice.container.count", json!("8")),
            "fixed-option",
        ),
        (
            option("bookkeeper.ensemble.size", json!("2")),
            "invalid-settings",
        ),
        (
            option("pravegaservice.cache.size.max", json!("3221225472")),
            "invalid-settings",
        ),
        (
            json!({"pravega": {"segmentStoreJVMOptions": ["-Xmx2g", "-XX:MaxDirectMemorySize=2g"]}}),
            "invalid-settings",
        ),
        (
            json!({"authentication": {"enabled": true}}),
            "invalid-settings",
        ),
    ] {
        // These rules are the webhook's, so the real one must agree.
        let trial = format!("{NAME}?dryRun=All");
        let is_admitted = site
            .ns
            .api()
            .patch(site.kind, &trial, &json!({"spec": change}))
            .is_ok();
        assert_eq!(is_admitted, !pravega::has_webhook(site.kind), "{change}");
        refuses(change, code);
    }
    site.plugin("upgrade", "--image pravega/pravega@sha256:abc --yes")
        .run()
        .says("no digest")
        .writes_nothing();
    site.refuses("savepoint", "", "unsupported");
}

#[test]
fn bookies_keep_their_directories_and_their_volumes() {
    let mut cluster = pravega::cluster(kind::BOOKKEEPER, NAME, OLD);
    cluster["spec"]["replicas"] = json!(4);
    let site = Site::of(cluster);
    site.refuses(
        "upgrade",
        "--set spec.options.journalDirectories=/other",
        "fixed-option",
    );
    // With one directory of a kind, there are no subfolders to name.
    site.plugin(
        "upgrade",
        "--set spec.options.ledgerSubPath=other --dry-run",
    )
    .run()
    .succeeds();
    site.refuses("upgrade", "--set spec.replicas=3", "bookies-removed")
        .says("1 of the 4 bookies");
    site.write("upgrade", "--set spec.replicas=3 --accept bookies-removed")
        .succeeds();
    assert_eq!(site.pods().len(), 3);
}

#[test]
fn bookies_with_several_directories_keep_their_subfolders() {
    let mut cluster = pravega::cluster(kind::BOOKKEEPER, NAME, OLD);
    cluster["spec"]["options"]["ledgerDirectories"] = json!("/bk/ledgers/l0,/bk/ledgers/l1");
    let site = Site::of(cluster);
    site.refuses(
        "upgrade",
        "--set spec.options.ledgerSubPath=other",
        "fixed-option",
    );
    site.plugin(
        "upgrade",
        "--set spec.options.ledgerSubPath=ledger --dry-run",
    )
    .run()
    .succeeds();
}

#[test]
fn the_move_to_0_7_needs_memory_settings_and_data_in_memory_is_unsafe() {
    let ns = namespace();
    let mut cluster = pravega::cluster(kind::PRAVEGA, NAME, "0.6.1");
    cluster["spec"]["pravega"]["options"] =
        json!({"pravegaservice.storageImplementation": "INMEMORY"});
    cluster["status"] = json!({"currentVersion": "0.6.1", "versionHistory": ["0.6.1"]});
    ns.load(&cluster);
    let refused = ns
        .streamops("upgrade pk/demo --to-version 0.7.0 --yes -o json")
        .exits(3)
        .writes_nothing();
    refused
        .finds("segment-store-memory")
        .says("no pravegaservice.cache.size.max")
        .finds("data-in-memory");
    ns.streamops("check pk/demo --for restart -o json")
        .exits(3)
        .finds("data-in-memory")
        .never_says("--deep");
    ns.streamops("check pk/demo --deep -o json")
        .says("nothing of the stored data");
}

#[test]
fn an_empty_or_garbled_status_is_explained_and_nothing_is_rolled_back() {
    let ns = namespace();
    ns.apply(&pravega::cluster(kind::BOOKKEEPER, NAME, OLD));
    let error = json!([{"type": "Error", "status": "True", "reason": "UpgradeFailed"}]);
    for status in [
        json!({}),
        json!({"conditions": error}),
        json!({"currentVersion": OLD, "versionHistory": []}),
    ] {
        ns.set_status(kind::BOOKKEEPER, NAME, status);
        ns.streamops("status bk/demo -o json")
            .succeeds()
            .item_has("/phase", "Pending")
            .finds("status-empty");
        ns.streamops("history bk/demo -o json")
            .succeeds()
            .item_has("/version", OLD)
            .item_has("/health", "unknown");
        ns.streamops("check bk/demo -o json").exits(6);
        ns.streamops("rollback bk/demo --yes -o json")
            .exits(3)
            .finds("status-empty")
            .writes_nothing();
    }
    let mut garbled = ns.get(kind::BOOKKEEPER, NAME);
    garbled["status"] = json!({"conditions": "broken", "versionHistory": 7});
    let status = Plugin::offline(&format!(
        "status bk/demo --from-dump - -o json -n {}",
        ns.name()
    ));
    status
        .stdin(garbled.to_string())
        .run()
        .succeeds()
        .item_has("/phase", "Unknown")
        .finds("status-unreadable");
}

#[test]
fn a_revision_with_the_live_version_from_another_repository_is_not_the_live_one() {
    let site = Site::new(kind::BOOKKEEPER);
    site.write("upgrade", &format!("--image other/bookkeeper:{OLD}"))
        .succeeds();
    site.refuses("rollback", "--to-revision 1", "no-failed-upgrade");
    site.write("rollback", "--to-revision 2")
        .succeeds()
        .item_has("/outcome", "unchanged");
}

#[test]
fn a_rollback_does_not_restart_pods_that_hold_the_data_in_memory() {
    let mut cluster = pravega::cluster(kind::PRAVEGA, NAME, OLD);
    cluster["spec"]["pravega"]["options"]["pravegaservice.storageImplementation"] =
        json!("INMEMORY");
    let site = Site::of(cluster);
    site.fail_upgrade_to(BAD);
    site.refuses("rollback", "", "data-in-memory");
}
