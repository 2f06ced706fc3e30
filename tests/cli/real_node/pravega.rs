//! Pravega and BookKeeper under their real operators and webhooks. Scripts stand in for the systems
//! themselves.
//!
//! Nothing hurries the operators, which look at pods only every 30 seconds.

use std::time::Instant;

use streamops_lab::Kind;
use streamops_lab::node::stand_ins::{self, CRASH_MESSAGE, repository};
use streamops_lab::node::{self, GoOperator};
use streamops_lab::object::merged;
use streamops_lab::pravega::{self, error_reason, holds};

use super::site::{Site, side_by_side};
use super::{report, until};
use crate::support::*;

const OLD: &str = "0.12.0";
const NEW: &str = "0.13.0";
const CRASHING: &str = "0.13.0-crash";
const ABSENT: &str = "0.13.0-absent";

#[test]
#[ignore = "needs a real node and the real Pravega and BookKeeper operators: cargo lab node pravega"]
fn good_and_bad_upgrades_of_both_kinds() {
    let lab = node::cluster();
    stand_ins::load_pravega(&[OLD, NEW, CRASHING]).unwrap();
    stand_ins::load_bookkeeper(&[OLD, NEW, CRASHING]).unwrap();
    let _operators = [
        GoOperator::pravega(&lab).unwrap(),
        GoOperator::bookkeeper(&lab).unwrap(),
    ];
    side_by_side(&[
        ("Pravega, good", &|| a_good_upgrade_succeeds(kind::PRAVEGA)),
        ("Pravega, absent image", &|| {
            an_absent_image_is_rolled_back_by_hand(kind::PRAVEGA)
        }),
        ("Pravega, crash", &|| {
            a_crash_is_rolled_back_on_failure(kind::PRAVEGA)
        }),
        ("BookKeeper, good", &|| {
            a_good_upgrade_succeeds(kind::BOOKKEEPER)
        }),
        ("BookKeeper, absent image", &|| {
            an_absent_image_is_rolled_back_by_hand(kind::BOOKKEEPER)
        }),
        ("BookKeeper, crash", &|| {
            a_crash_is_rolled_back_on_failure(kind::BOOKKEEPER)
        }),
    ]);
}

fn a_good_upgrade_succeeds(kind: Kind) {
    let site = install(kind, "good");
    site.run("check", "").succeeds();
    let start = Instant::now();
    site.run(
        "upgrade",
        &format!("--to-version {NEW} --rollback-on-failure --yes"),
    )
    .succeeds();
    assert_runs(&site, NEW);
    assert_eq!(
        site.history(),
        [format!("{OLD} good"), format!("{NEW} good")]
    );
    report(&format!(
        "{}: a good upgrade succeeded in {} s",
        kind.kind,
        start.elapsed().as_secs()
    ));
}

fn an_absent_image_is_rolled_back_by_hand(kind: Kind) {
    let site = install(kind, "absent");
    let (start, pod) = (Instant::now(), first_to_be_replaced(&site));
    site.run("upgrade", &format!("--to-version {ABSENT} --yes"))
        .exits(4)
        .says(&pod)
        .says("not found");
    let failed_after = start.elapsed().as_secs();
    site.run("status", "")
        .succeeds()
        .says("UpgradeFailed")
        .says(&pod)
        .says("not found");
    site.run("check", "").exits(3);

    site.run("rollback", "--yes").succeeds();
    assert_runs(&site, OLD);
    assert_eq!(
        site.history(),
        [
            format!("{OLD} good"),
            format!("{ABSENT} rolled-back"),
            format!("{OLD} good")
        ]
    );
    let total = start.elapsed().as_secs();
    report(&format!(
        "{}: an absent image failed in {failed_after} s, and was rolled back at {total} s",
        kind.kind
    ));
}

fn a_crash_is_rolled_back_on_failure(kind: Kind) {
    let site = install(kind, "crash");
    let (start, pod) = (Instant::now(), first_to_be_replaced(&site));
    let failed = site.run(
        "upgrade",
        &format!("--to-version {CRASHING} --rollback-on-failure --yes -o json"),
    );
    let failed = failed.exits(4).item_has("/outcome", "rolled-back");
    assert_runs(&site, OLD);
    assert_eq!(
        site.history(),
        [
            format!("{OLD} good"),
            format!("{CRASHING} rolled-back"),
            format!("{OLD} good")
        ]
    );
    failed.stdout_has(&pod).stdout_has(CRASH_MESSAGE);
    report(&format!(
        "{}: a crash at start was rolled back in {} s",
        kind.kind,
        start.elapsed().as_secs()
    ));
}

/// Two segment stores and a controller, or three bookies. The plugin follows the first start, and
/// must not cry wolf.
fn install(kind: Kind, name: &'static str) -> Site {
    let site = Site::new(kind, name);
    let spec = if kind == kind::PRAVEGA {
        pravega_spec(&site)
    } else {
        bookkeeper_spec(&site)
    };
    site.apply(&merged(
        pravega::cluster(kind, name, OLD),
        json!({"spec": spec}),
    ));
    site.run("wait", "--timeout 4m").succeeds();
    assert_runs(&site, OLD);
    until("the operator to see its pods ready", || {
        holds(&site.cluster(), "PodsReady")
    });
    site
}

fn pravega_spec(site: &Site) -> Value {
    let claim = site.provide_volumes(1);
    site.apply(&json!({"apiVersion": "v1", "kind": kind::PVC.kind, "metadata": {"name": "long-term"}, "spec": claim}));
    json!({"pravega": {
        "image": {"repository": repository("pravega")},
        "longtermStorage": {"filesystem": {"persistentVolumeClaim": {"claimName": "long-term"}}},
        "controllerResources": resources(), "segmentStoreResources": resources(),
        "controllerProbes": probes(), "segmentStoreProbes": probes(),
    }})
}

fn bookkeeper_spec(site: &Site) -> Value {
    let claim = site.provide_volumes(9);
    json!({
        "image": {"imageSpec": {"repository": repository("bookkeeper")}}, "resources": resources(), "probes": probes(),
        "storage": {
            "ledgerVolumeClaimTemplate": claim, "journalVolumeClaimTemplate": claim, "indexVolumeClaimTemplate": claim,
        },
    })
}

/// The webhook holds the JVM's options against the limit. The requests let all clusters share one
/// small node.
fn resources() -> Value {
    json!({"requests": {"cpu": "1m", "memory": "8Mi"}, "limits": {"cpu": "1", "memory": "4Gi"}})
}

/// The operators' own commands, started sooner than a JVM would need.
fn probes() -> Value {
    let every = |seconds: u32| {
        json!({
            "initialDelaySeconds": seconds, "periodSeconds": seconds, "timeoutSeconds": 10,
            "failureThreshold": 4, "successThreshold": 1,
        })
    };
    json!({"readinessProbe": every(4), "livenessProbe": every(20)})
}

fn first_to_be_replaced(site: &Site) -> String {
    let component = if site.kind == kind::PRAVEGA {
        "pravega-segment-store"
    } else {
        "bookie"
    };
    format!("{}-{component}-0", site.name)
}

#[track_caller]
fn assert_runs(site: &Site, version: &str) {
    site.assert_pods_run("component", 3, version);
    let cluster = site.cluster();
    assert_eq!(
        (
            cluster.text("/spec/version"),
            cluster.text("/status/currentVersion")
        ),
        (version, version)
    );
    assert_eq!(
        (error_reason(&cluster), holds(&cluster, "Upgrading")),
        ("", false)
    );
}
