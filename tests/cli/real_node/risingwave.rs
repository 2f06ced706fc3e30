//! RisingWave under its real operator and webhooks, which go from v0.2.4 to v0.2.5 on the way.
//!
//! A script stands in for the database. Each meta takes a lock on a folder of the node, and writes
//! into a journal there whether it got it. That is the witness of two metas, and it owes nothing to
//! the API server or the plugin.

use std::time::Instant;

use streamops_lab::node::stand_ins::{self, CRASH_MESSAGE, repository};
use streamops_lab::node::{self, GoOperator};
use streamops_lab::object::merged;
use streamops_lab::risingwave::{PAUSE, Release, old_cluster};

use super::site::{Site, side_by_side};
use super::{report, until};
use crate::support::*;

const OLD: &str = "v0.1.15";
const NEW: &str = "v0.1.16";
const CRASHING: &str = "v0.1.16-crash";
const ABSENT: &str = "v0.1.17";
/// The new meta of the cluster `failing`, which crashes on the image that serves the old one well.
const FAILING_POD: &str = "failing-meta-0";

#[test]
#[ignore = "needs a real node and the real RisingWave operators: cargo lab node risingwave"]
fn meta_is_migrated_then_upgraded() {
    stand_ins::load_risingwave(&[OLD, NEW, CRASHING]).unwrap();
    let operator = GoOperator::old_risingwave(&node::cluster()).unwrap();
    let [prepared, killed, failing, unprepared] =
        ["prepared", "killed", "failing", "unprepared"].map(install);
    for site in [&prepared, &killed, &failing, &unprepared] {
        site.run("wait", "--timeout 4m").succeeds();
        assert_runs(site, OLD);
    }
    prepared
        .run("migrate meta", "--yes -o json")
        .exits(3)
        .finds("operator-too-old");
    for site in [&prepared, &killed, &failing] {
        site.run("migrate meta", "--prepare --yes").succeeds();
    }

    operator.deploy_risingwave(Release::V0_2_5).unwrap();
    operator.wait_for_webhook().unwrap();
    side_by_side(&[
        ("prepared", &|| {
            a_prepared_cluster_never_has_two_metas(&prepared);
            an_absent_image_is_rolled_back(&prepared);
        }),
        ("killed", &|| {
            a_migration_that_was_killed_carries_on(&killed);
            a_crashing_meta_is_rolled_back_only_by_consent(&killed);
        }),
        ("failing", &|| {
            a_new_meta_that_fails_gives_way_to_the_old(&failing)
        }),
        ("unprepared", &|| {
            an_unprepared_cluster_gets_two_metas_and_is_left_with_one(&unprepared);
            a_good_upgrade_succeeds(&unprepared);
        }),
    ]);
}

fn a_prepared_cluster_never_has_two_metas(site: &Site) {
    let old_meta = site.list(kind::POD, "risingwave/component=meta").remove(0);
    let start = Instant::now();
    site.run("migrate meta", "--yes")
        .succeeds()
        .says("the outage lasted");
    assert_migrated(site);
    assert_eq!(
        journal(site),
        [
            format!("alone {}", old_meta.name()),
            "alone prepared-meta-0".into()
        ]
    );
    report(&format!(
        "RisingWave: migrate meta took {} s, with never two metas",
        start.elapsed().as_secs()
    ));
}

/// The second run starts while the old meta's pod is terminating, and its container still holds the
/// lock.
fn a_migration_that_was_killed_carries_on(site: &Site) {
    let old_meta = site.list(kind::POD, "risingwave/component=meta").remove(0);
    let first_run = site.plugin("migrate meta rw/killed --yes").spawn();
    site.wait_until(kind::POD, old_meta.name(), Object::is_deleting);
    assert_eq!(first_run.kill().code, None);
    site.run("migrate meta", "--yes").succeeds();
    assert_migrated(site);
    assert_eq!(
        journal(site),
        [
            format!("alone {}", old_meta.name()),
            "alone killed-meta-0".into()
        ]
    );
    report("RisingWave: a migration that was killed carried on, with never two metas");
}

fn a_new_meta_that_fails_gives_way_to_the_old(site: &Site) {
    let start = Instant::now();
    let failed = site.run("migrate meta", "--yes").exits(4);
    let restored = site.list(kind::POD, "risingwave/component=meta");
    site.assert_pods_run("risingwave/component=meta", 1, OLD);
    assert_ne!(restored[0].name(), FAILING_POD);
    let journal = journal(site);
    assert!(
        journal.iter().all(|line| line.starts_with("alone ")),
        "{journal:?}"
    );
    assert!(
        journal.contains(&format!("alone {FAILING_POD}")),
        "{journal:?}"
    );
    assert_eq!(
        journal.last().unwrap(),
        &format!("alone {}", restored[0].name())
    );
    failed.says(FAILING_POD).says(CRASH_MESSAGE);
    let seconds = start.elapsed().as_secs();
    report(&format!(
        "RisingWave: a new meta that crashed gave way to the old in {seconds} s, with never two \
         metas"
    ));
}

/// This is also the proof that the witness can fire.
fn an_unprepared_cluster_gets_two_metas_and_is_left_with_one(site: &Site) {
    until("the witness to see two metas", || {
        journal(site).contains(&"overlap unprepared-meta-0".into())
    });
    // By the time anyone looks, the new meta is deep in a crash loop. That is no reason to give the
    // migration up.
    let restarts = || {
        site.get(kind::POD, "unprepared-meta-0")["status"]["containerStatuses"][0]["restartCount"]
            .as_u64()
    };
    until("the new meta's third restart", || restarts() >= Some(3));
    site.run("status", "-o json")
        .succeeds()
        .item_has("/phase", "Stuck")
        .finds("two-metas");
    site.run("migrate meta", "--yes").succeeds();
    assert_migrated(site);
    assert_eq!(journal(site).last().unwrap(), "alone unprepared-meta-0");
    report("RisingWave: with no --prepare the witness saw two metas, and migrate meta left one");
}

fn a_good_upgrade_succeeds(site: &Site) {
    let (start, before) = (Instant::now(), journal(site).len());
    site.run(
        "upgrade",
        &format!("--to-version {NEW} --rollback-on-failure --yes"),
    )
    .succeeds();
    assert_runs(site, NEW);
    assert_eq!(
        journal(site)[before..],
        [format!("alone {}-meta-0", site.name)]
    );
    assert_eq!(site.history().last().unwrap(), &format!("{NEW} good"));
    report(&format!(
        "RisingWave: a good upgrade succeeded in {} s",
        start.elapsed().as_secs()
    ));
}

fn an_absent_image_is_rolled_back(site: &Site) {
    let (start, before) = (Instant::now(), journal(site).len());
    let failed = site.run(
        "upgrade",
        &format!("--to-version {ABSENT} --rollback-on-failure --yes -o json"),
    );
    let failed = failed.exits(4).item_has("/outcome", "rolled-back");
    assert_runs(site, OLD);
    assert_eq!(
        journal(site)[before..],
        [format!("alone {}-meta-0", site.name)]
    );
    let history = site.history();
    assert!(
        history.ends_with(&[format!("{ABSENT} rolled-back"), format!("{OLD} good")]),
        "{history:?}"
    );

    // Every component gets the image at once, so any of them can be the first to fail.
    let names_a_pod = |event: &Value| {
        let is_failed_pull = event["reason"] == "Failed" && event.text("/message").contains(ABSENT);
        is_failed_pull && failed.stdout.contains(event.text("/involvedObject/name"))
    };
    assert!(
        site.list(kind::EVENT, "").iter().any(names_a_pod),
        "expected a pod that failed to pull\n{failed}"
    );
    failed.stdout_has("not found");
    report(&format!(
        "RisingWave: an absent image was rolled back in {} s",
        start.elapsed().as_secs()
    ));
}

/// The new meta has run, so it may have changed the meta store.
fn a_crashing_meta_is_rolled_back_only_by_consent(site: &Site) {
    let start = Instant::now();
    let failed = site.run(
        "upgrade",
        &format!("--to-version {CRASHING} --rollback-on-failure --yes -o json"),
    );
    let failed = failed
        .exits(4)
        .item_has("/outcome", "failed")
        .finds("meta-store-migrated");
    site.run("rollback", "--accept meta-store-migrated --yes")
        .succeeds();
    assert_runs(site, OLD);
    assert!(
        journal(site).iter().all(|line| line.starts_with("alone ")),
        "{:?}",
        journal(site)
    );
    failed
        .stdout_has(&format!("{}-meta-0", site.name))
        .stdout_has(CRASH_MESSAGE);
    report(&format!(
        "RisingWave: a crashing meta was named, and rolled back in {} s",
        start.elapsed().as_secs()
    ));
}

/// One pod for each component, and one that serves the witness's journal.
fn install(name: &'static str) -> Site {
    let site = Site::new(kind::RISINGWAVE, name);
    let volumes = json!([{"name": "witness", "hostPath": site.host_path("witness")}]);
    let mounts = json!([{"name": "witness", "mountPath": "/witness"}]);
    let reader = json!({
        "name": "witness", "image": node::box_image(), "volumeMounts": mounts,
        "command": ["httpd", "-f", "-p", "8080", "-h", "/witness"],
    });
    site.apply(&json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "witness"},
        "spec": {"containers": [reader], "volumes": volumes, "terminationGracePeriodSeconds": 1},
    }));
    let node = json!({"name": "node", "volumeMounts": mounts, "env": [{"name": "CRASH_IN_POD", "value": FAILING_POD}]});
    site.apply(&json!({
        "apiVersion": kind::RISINGWAVE.api_version, "kind": "RisingWavePodTemplate", "metadata": {"name": "witnessed"},
        "template": {"spec": {"containers": [node], "volumes": volumes}},
    }));
    site.apply(&json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s3"},
        "stringData": {"AccessKeyID": "unused", "SecretAccessKey": "unused", "Region": "unused"},
    }));
    let global =
        json!({"image": format!("{}:{OLD}", repository("risingwave")), "podTemplate": "witnessed"});
    site.api()
        .create(&merged(
            old_cluster(name),
            json!({"spec": {"global": global}}),
        ))
        .unwrap();
    site
}

/// A line for each start of a meta container: `alone POD`, or `overlap POD` if another was still
/// running.
fn journal(site: &Site) -> Vec<String> {
    let path = format!(
        "{}/proxy/journal",
        site.api().path(kind::POD, "witness:8080")
    );
    site.api()
        .get_path(&path)
        .unwrap()
        .text("")
        .lines()
        .map(str::to_owned)
        .collect()
}

#[track_caller]
fn assert_runs(site: &Site, tag: &str) {
    site.assert_pods_run("risingwave/component", 4, tag);
}

#[track_caller]
fn assert_migrated(site: &Site) {
    assert_runs(site, OLD);
    assert!(
        site.list(kind::DEPLOYMENT, "risingwave/component=meta")
            .iter()
            .all(Object::is_deleting)
    );
    assert_eq!(
        site.get(kind::STATEFUL_SET, &format!("{}-meta", site.name))["status"]["readyReplicas"],
        1
    );
    assert_eq!(site.cluster().annotation(PAUSE), None);
}
