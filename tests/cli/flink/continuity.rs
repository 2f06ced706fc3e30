//! Every run is asked where its state came from, whoever started it.

use super::*;

/// Follows `wait`'s advice to a restore, and returns the path that it led to.
#[track_caller]
fn follow_advice(site: &Site) -> String {
    let lost = site.read("wait job").exits(7);
    let search = site.read(&next_of(&lost, "state-lost")).json();
    let mut findings = search.items("/findings").iter();
    let advice = findings
        .find(|it| it["code"] == "manual-restore-required")
        .unwrap();
    let restore = advice
        .text("/next")
        .strip_prefix("kubectl streamops ")
        .unwrap();
    let restored = site
        .write(restore)
        .succeeds()
        .item_has("/proof", "restored");
    site.read("wait job").succeeds().never_says("state-lost");
    restored.item().text("/restorePoint/path").to_owned()
}

#[test]
fn a_job_that_came_back_empty_after_kubectl_fails_wait_and_record() {
    for (release, mode) in [
        (Release::V1_15, "savepoint"),
        (Release::V1_15, "last-state"),
        (Release::V1_6, "savepoint"),
        (Release::V1_6, "last-state"),
    ] {
        let site = Site::of(release);
        site.job("job", mode);
        site.read("wait job")
            .succeeds()
            .item_has("/state", "empty")
            .item_has("/findings", json!([]));
        site.flink.change("job", json!({"image": "app:2"}));
        site.read("wait job")
            .succeeds()
            .item_has("/state", "carried")
            .item_has("/proof", "restored");

        site.flink.lose_state_at_next_start("job");
        site.flink.change("job", json!({"image": "app:3"}));
        site.flink.settled("job");
        if (release, mode) == (Release::V1_6, "last-state") {
            // This operator leaves no sign that the HA metadata held a checkpoint.
            site.read("wait job").succeeds().finds("no-proof");
            continue;
        }
        site.read("wait job")
            .exits(7)
            .item_has("/proof", "lost")
            .finds("state-lost");
        site.read("status job")
            .succeeds()
            .item_has("/phase", "Degraded")
            .item_has("/state", "empty");
        site.write("record job").exits(7);
        site.write("record job --wait=false").exits(7);
        assert_eq!(site.states("job"), ["app:3 failed empty"]);
        // A set asks no JobManager, and has the record's word.
        site.read("status --all")
            .item_has("/phase", "Degraded")
            .finds("state-lost");
    }
}

#[test]
fn the_advice_leads_to_the_state_from_before_the_loss() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("record job").succeeds();
    site.flink.lose_state_at_next_start("job");
    site.flink.change("job", json!({"image": "app:2"}));
    site.flink.settled("job");
    site.flink.checkpoint("job");
    site.write("savepoint job").succeeds().finds("state-lost");
    let at_the_stop = site.flink.ledger("job").savepoints[0].path.clone();

    site.write("restore job --from latest --dry-run")
        .succeeds()
        .item_has("/restorePoint/path", &*at_the_stop);
    assert_eq!(follow_advice(&site), at_the_stop);
    let states = site.states("job");
    assert_eq!(states[..2], ["app:1 good empty", "app:2 failed empty"]);
    assert_eq!(states[3], "app:2 good carried");
}

#[test]
fn a_job_that_was_pruned_and_created_again_has_lost_its_state() {
    let site = Site::new();
    site.job("job", "savepoint");
    let saved = site.write("savepoint job").succeeds().item();
    site.prune("job");
    site.read("history --deleted")
        .succeeds()
        .item_has("/name", "job")
        .item_has("/deleted", true);
    site.job("job", "savepoint");
    assert!(site.read("history --deleted").items().is_empty());

    site.flink.checkpoint("job");
    assert_eq!(follow_advice(&site), saved.text("/restorePoint/path"));
}

#[test]
fn a_job_manager_that_comes_back_without_its_ha_metadata_stands_in_history() {
    let site = Site::new();
    site.job("job", "last-state");
    let restart = || {
        let starts = site.flink.ledger("job").starts.len();
        let started = site.flink.settled("job")["status"]["jobStatus"]["startTime"].clone();
        let pod = &site.ns.list(kind::POD, "app=job,component=jobmanager")[0];
        site.ns.delete(kind::POD, pod.name());
        eventually("the job to start again", || {
            site.flink.ledger("job").starts.len() > starts
        });
        site.ns.wait_until(kind::FLINK_DEPLOYMENT, "job", |job| {
            job["status"]["jobStatus"]["startTime"] != started
        });
    };
    site.write("record job").succeeds();
    restart();
    site.write("record job")
        .succeeds()
        .item_has("/state", "carried");

    site.flink.checkpoint("job");
    site.flink.lose_ha_metadata("job");
    restart();
    site.write("record job").exits(7).item_has("/revision", 2);
    assert_eq!(
        site.states("job"),
        ["app:1 good carried", "app:1 failed empty"]
    );

    site.write("record job --accept state-lost").succeeds();
    site.read("wait job").succeeds().finds("state-given-up");
    site.read("status --all").item_has("/phase", "Ready");
    assert_eq!(site.states("job")[1], "app:1 good empty");
}

#[test]
fn a_new_nonce_is_meant_and_an_old_one_that_a_sync_puts_back_is_not() {
    let site = Site::new();
    site.job("job", "savepoint");
    let savepoint = || {
        site.flink.checkpoint("job");
        let saved = site.write("savepoint job").succeeds().item();
        saved.text("/restorePoint/path").to_owned()
    };
    let in_git = json!({"job": {"initialSavepointPath": savepoint(), "savepointRedeployNonce": 1}});
    site.flink.checkpoint("job");
    site.flink.change("job", in_git.clone());
    site.write("record job")
        .succeeds()
        .item_has("/state", "rewound")
        .finds("state-given-up");

    let restore = format!("restore job --from {} --accept older-than-ha", savepoint());
    site.write(&restore).succeeds();
    let latest = savepoint();
    site.flink.change("job", in_git);
    site.write("record job")
        .exits(7)
        .item_has("/state", "rewound");
    assert_eq!(follow_advice(&site), latest);
}

#[test]
fn a_stateless_job_passes_and_one_whose_mode_was_dropped_does_not() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.job("other", "savepoint");
    site.flink.pause();
    site.flink.change(
        "job",
        json!({"image": "app:2", "job": {"upgradeMode": null}}),
    );
    site.flink.change(
        "other",
        json!({"image": "app:2", "job": {"upgradeMode": "stateless"}}),
    );
    let [mut dropped, mut stateless] =
        ["job", "other"].map(|name| site.ns.plugin(&format!("wait {name} -o json")).spawn());
    dropped.wait_for_output("waiting for the operator");
    stateless.wait_for_output("waiting for the operator");
    site.flink.resume();
    dropped.finish().exits(7);
    stateless.finish().succeeds().finds("state-given-up");
}
