//! A record store that is full, forbidden or damaged.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::stage::{RECORDS, Stage};
use crate::support::*;

const UPGRADE: &str = "upgrade {} --to-version v2.0.1 --yes";
const THE_CLUSTER: (&str, &str) = ("*", "*.risingwave.risingwavelabs.com *.apps pods events");

fn stage() -> Stage {
    Stage::risingwave(&Lab::shared())
}

#[test]
fn a_full_store_stops_the_write_and_names_the_way_round() {
    let stage = stage();
    let namespace = &stage.namespace;
    let hard = json!({"secrets": "1"});
    namespace.apply(
        &json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "few"}, "spec": {"hard": hard}}),
    );
    // The lab runs no quota controller, so the test does the counting.
    namespace.set_status(
        kind::RESOURCE_QUOTA,
        "few",
        json!({"hard": hard, "used": hard}),
    );
    let probe = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "probe"}});
    let path = format!("{}?dryRun=All", kind::SECRET.path(namespace.name()));
    let try_to_store = || {
        namespace.api().request(
            http::Method::POST,
            &path,
            Some(("application/json", &probe)),
        )
    };
    eventually("the quota to hold", || try_to_store().is_err());

    stage
        .plugin(UPGRADE)
        .run()
        .exits(1)
        .says("exceeded quota")
        .says("--no-record");
    assert_eq!(stage.live().generation(), 1);
    stage
        .plugin(UPGRADE)
        .arg("--no-record")
        .run()
        .succeeds()
        .item_has("/outcome", "succeeded");
}

#[test]
fn a_forbidden_store_stops_the_write_and_reads_show_the_rest() {
    let stage = stage();
    for rights in [vec![THE_CLUSTER], vec![THE_CLUSTER, ("list", "secrets")]] {
        let user = stage.namespace.user(&rights);
        stage
            .plugin(UPGRADE)
            .user(&user)
            .run()
            .exits(1)
            .says("forbidden")
            .says("--no-record");
        assert_eq!(stage.live().generation(), 1);
        let history = stage
            .plugin("history {}")
            .user(&user)
            .run()
            .succeeds()
            .item_has("/current", true);
        assert!(!history.json().items("/skipped").is_empty(), "{history}");
    }
    let user = stage.namespace.user(&[THE_CLUSTER, ("*", "configmaps")]);
    stage
        .plugin(UPGRADE)
        .arg("--history-store=configmap")
        .user(&user)
        .run()
        .succeeds();
    assert_eq!(stage.namespace.list(kind::CONFIG_MAP, RECORDS).len(), 2);
}

#[test]
fn an_outcome_that_cannot_be_stored_only_warns() {
    let stage = stage();
    let user = stage
        .namespace
        .user(&[THE_CLUSTER, ("list create", "secrets")]);
    stage
        .plugin(UPGRADE)
        .user(&user)
        .run()
        .succeeds()
        .item_has("/outcome", "succeeded")
        .finds("record-not-updated");
    let history = stage.plugin("history {}").run().succeeds().items();
    assert_eq!(
        Vec::from_iter(history.iter().map(|it| it["current"] == true)),
        [false, true]
    );
    assert_eq!(history[1]["health"], "good");
}

#[test]
fn a_record_that_cannot_be_opened_is_named_kept_and_never_reused() {
    for (damage, why) in [
        (
            json!({"data": {"record": BASE64_STANDARD.encode("not gzip")}}),
            "damaged",
        ),
        (json!({"data": {"record": null}}), "damaged"),
        (
            json!({"metadata": {"labels": {"streamops/format": "99"}}}),
            "later release",
        ),
    ] {
        let stage = stage().after("upgrade {} --to-version v2.0.1", 0);
        let second = stage
            .namespace
            .list(kind::SECRET, "streamops/revision=2")
            .remove(0);
        let second = stage.namespace.patch(kind::SECRET, second.name(), damage);

        stage
            .plugin("history {}")
            .run()
            .succeeds()
            .says(why)
            .says(second.name());
        let rollback = stage
            .plugin("rollback {} --yes --history-max 1 --accept history-gap,meta-store-migrated");
        let rollback = rollback.run().succeeds().finds("history-unreadable");
        assert!(rollback.item()["revision"].as_u64() > Some(2), "{rollback}");
        assert_eq!(
            stage.live()["spec"]["image"],
            "risingwavelabs/risingwave:v2.0.0"
        );
        assert_eq!(stage.namespace.get(kind::SECRET, second.name()), second);
    }
}
