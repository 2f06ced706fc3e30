//! The same command once more, as a pipeline or a person sends it: after a kill, a failure, or
//! weeks.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use streamops_lab::faults::{Call, Proxy, Treatment};

use super::*;

/// Makes a record seem to be from long ago.
fn age(site: &Site, revision: u32) {
    edit_record(site, revision, json!({"time": "2020-01-01T00:00:00Z"}));
}

fn edit_record(site: &Site, revision: u32, patch: Value) {
    let secret = site
        .ns
        .list(kind::SECRET, &format!("streamops/revision={revision}"))
        .remove(0);
    let packed = BASE64_STANDARD.decode(secret.text("/data/record")).unwrap();
    let record: Value = serde_json::from_reader(flate2::read::GzDecoder::new(&packed[..])).unwrap();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(packer, "{}", merged(record, patch)).unwrap();
    let record = BASE64_STANDARD.encode(packer.finish().unwrap());
    site.ns.patch(
        kind::SECRET,
        secret.name(),
        json!({"data": {"record": record}}),
    );
}

fn delete(site: &Site) {
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
}

#[test]
fn a_rollback_killed_between_delete_and_create_is_finished_and_its_dry_run_says_so() {
    let site = Site::of(Release::V1_6);
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.flink.pause();
    let mut rollback = site.ns.plugin("rollback job --with-state --yes").spawn();
    rollback.wait_for_output("finish deleting");
    rollback.kill();
    site.flink.resume();
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    site.write("rollback job --to-revision 2")
        .exits(1)
        .says("not found")
        .writes_nothing();
    site.read("rollback job --with-state --dry-run")
        .succeeds()
        .item_has("/outcome", "planned")
        .writes_nothing();
    site.write("rollback job --with-state")
        .succeeds()
        .finds("carried-on")
        .item_has("/proof", "restored");
    assert_eq!(site.spec("job")["image"], "app:1");
}

#[test]
fn a_retry_of_a_set_whose_canary_failed_harms_no_further_job() {
    for recording in ["", "--no-record"] {
        let site = Site::new();
        for name in ["a", "b"] {
            site.job(name, "savepoint");
        }
        for _ in 0..2 {
            site.write(&format!(
                "upgrade flink --all --image app:2-missing --max-failures 5 {recording}"
            ))
            .exits(4);
        }
        assert_eq!(site.spec("b")["image"], "app:1");
    }
}

#[test]
fn a_savepoint_left_open_long_ago_does_not_pass_for_a_new_one() {
    let site = Site::new();
    site.job("job", "savepoint");
    let user = site.ns.user(&[
        ("*", "*.flink.apache.org pods configmaps services/proxy"),
        ("list create", "secrets"),
    ]);
    let take = || {
        site.ns
            .plugin("savepoint job --yes -o json")
            .user(&user)
            .run()
            .succeeds()
            .item()
    };
    let first = take();
    age(&site, 2);
    assert_ne!(
        take()["restorePoint"]["path"],
        first["restorePoint"]["path"]
    );
}

#[test]
fn a_restore_left_open_long_ago_is_planned_anew() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("savepoint job").succeeds();
    delete(&site);
    site.flink.pause();
    let restore = site.ns.plugin("restore job --from latest --yes").spawn();
    let applied = "streamops/revision=3,streamops/stage=applied";
    eventually("the write to be recorded", || {
        !site.ns.list(kind::SECRET, applied).is_empty()
    });
    restore.kill();
    site.flink.resume();
    site.flink.settled("job");
    age(&site, 3);
    delete(&site);
    let anew = site
        .write("restore job --from latest")
        .succeeds()
        .item_has("/revision", 4);
    assert!(
        !anew.finding_codes().contains(&"carried-on".into()),
        "{anew}"
    );
}

#[test]
fn a_restore_that_was_not_waited_for_keeps_its_history_and_its_request_id() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("savepoint job").succeeds();
    delete(&site);
    let restore = "restore job --from latest --request-id once";
    site.write(&format!("{restore} --wait=false")).succeeds();
    site.flink.settled("job");
    assert!(
        site.read("history job")
            .items()
            .iter()
            .all(|revision| revision["earlierLife"] == false)
    );
    site.write(restore).succeeds().item_has("/changed", false);
    assert_eq!(site.flink.ledger("job").deployments, 2);
}

#[test]
fn a_second_rollback_without_a_record_does_not_bring_the_bad_release_back() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("upgrade job --image app:2").succeeds();
    site.write("rollback job --no-record --request-id x")
        .succeeds()
        .finds("request-id-not-kept");
    site.refuses("rollback job --no-record", "already-went-back");
}

#[test]
fn an_upgrade_that_succeeded_is_not_undone_by_a_later_run_that_finds_the_job_unwell() {
    let site = Site::new();
    site.job("job", "last-state");
    let upgrade = "upgrade job --image app:2 --rollback-on-failure";
    site.write(upgrade).succeeds();
    site.flink.set_job_state("job", JobState::Restarting);
    site.flink.wait_for("job", JOB_STATE, "RESTARTING");
    site.write(&format!("{upgrade} --timeout 1s"))
        .exits(5)
        .says("not rolled back")
        .writes_nothing();
}

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_again_over_somebody_elses() {
    let site = Site::new();
    site.job("job", "savepoint");
    let mut has_written = false;
    let rule = move |call: &Call| {
        if has_written {
            Treatment::Hold
        } else if call.label == "PATCH flinkdeployments/job" {
            has_written = true;
            Treatment::LandThenAnswer(504)
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), rule);
    let run = site
        .ns
        .plugin("upgrade job --image app:2 --yes -o json")
        .user(proxy.user())
        .spawn();
    eventually("the write", || !proxy.struck().is_empty());
    site.flink.change("job", json!({"image": "app:1"}));
    site.flink.settled("job");
    proxy.release();
    run.finish().exits(4).item_has("/outcome", "superseded");
    assert_eq!(site.spec("job")["image"], "app:1");
}

#[test]
fn a_manifest_does_not_overwrite_a_hotfix_that_its_plan_did_not_show() {
    let site = Site::new();
    site.job("job", "savepoint");
    let rule = |call: &Call| {
        if call.label == "PATCH flinkdeployments/job" {
            Treatment::Hold
        } else {
            Treatment::Pass
        }
    };
    let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), rule);
    let manifest = application("job", "app:2", "savepoint").to_string();
    let run = site
        .ns
        .plugin("upgrade -f - --yes -o json")
        .stdin(manifest)
        .user(proxy.user())
        .spawn();
    eventually("the write", || !proxy.struck().is_empty());
    site.flink.change("job", json!({"image": "app:hotfix"}));
    site.flink.settled("job");
    proxy.release();
    run.finish().exits(3).finds("plan-changed");
    assert_eq!(site.spec("job")["image"], "app:hotfix");
}

#[test]
fn required_proof_is_recalled_from_a_record_and_otherwise_missing() {
    let site = Site::new();
    site.job("job", "savepoint");
    for _ in 0..2 {
        site.write("upgrade job --image app:2 --require-proof")
            .succeeds()
            .item_has("/proof", "restored");
    }
    site.flink.change("job", json!({"image": "app:3"}));
    site.write("upgrade job --image app:3 --require-proof")
        .exits(6)
        .finds("no-proof");
    site.write("record job --require-proof")
        .succeeds()
        .item_has("/proof", "restored");
    site.job("new", "savepoint");
    site.write("record new --require-proof")
        .exits(6)
        .finds("no-proof");
}

#[test]
fn pruning_takes_a_request_id_only_with_age() {
    let site = Site::new();
    site.job("job", "last-state");
    for words in ["restart job --request-id a", "restart job", "restart job"] {
        site.write(&format!("{words} --history-max 3")).succeeds();
    }
    site.write("restart job --request-id a")
        .succeeds()
        .item_has("/outcome", "unchanged");
}

#[test]
fn a_savepoint_in_between_does_not_turn_lost_state_into_a_success() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        site.job("job", "savepoint");
        site.flink.lose_state_at_next_start("job");
        site.write("upgrade job --image app:2").exits(7);
        site.write("savepoint job").succeeds();
        site.write("upgrade job --image app:2")
            .exits(7)
            .writes_nothing();
    }
}

#[test]
fn a_write_that_failed_and_came_up_later_is_asked_for_its_proof() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.kubelet.set_fate("job", Fate::ImagePullBackOff);
    site.flink.lose_state_at_next_start("job");
    site.write("upgrade job --image app:2").exits(4);
    site.kubelet.clear_fates();
    site.flink.wait_for("job", JOB_STATE, "RUNNING");
    site.flink.settled("job");
    site.write("upgrade job --image app:2").exits(7);
}

#[test]
fn a_suspend_that_left_no_state_fails_every_time() {
    let site = Site::of(Release::V1_6);
    site.job("job", "last-state");
    site.write("suspend job --wait=false").succeeds();
    site.flink.settled("job");
    site.flink.lose_ha_metadata("job");
    for _ in 0..2 {
        site.write("suspend job").exits(4);
    }
}

#[test]
fn a_restore_that_came_up_after_its_command_gave_up_is_not_repeated() {
    let site = Site::new();
    site.flink
        .deploy(&application_without_ha("job", "app:1", "savepoint"));
    let saved = site.write("savepoint job").succeeds().item();
    let restore = format!("restore job --from {}", saved.text("/restorePoint/path"));
    site.flink.pause();
    site.write(&format!("{restore} --timeout 1s")).exits(5);
    site.flink.resume();
    site.flink.settled("job");
    age(&site, 3);
    site.refuses(&restore, "already-restored");
}

#[test]
fn a_revision_number_that_comes_round_again_does_not_bring_its_savepoint_back() {
    let site = Site::new();
    site.job("job", "savepoint");
    let first = site.write("savepoint job").succeeds().item();
    for record in site.ns.list(kind::SECRET, "streamops/revision") {
        site.ns.delete(kind::SECRET, record.name());
    }
    let second = site
        .write("savepoint job")
        .succeeds()
        .item_has("/revision", first["revision"].clone())
        .item();
    assert_ne!(
        second["restorePoint"]["path"],
        first["restorePoint"]["path"]
    );
}

#[test]
fn damaged_notes_fail_a_rerun_and_leave_the_record_open_for_when_they_are_mended() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause();
    let words = "upgrade job --image app:2 --require-proof";
    let upgrade = site.ns.plugin(&format!("{words} --yes")).spawn();
    let applied = || {
        site.ns
            .list(kind::SECRET, "streamops/revision=2,streamops/stage=applied")
    };
    eventually("the write to be recorded", || !applied().is_empty());
    upgrade.kill();
    site.flink.resume();
    site.flink.settled("job");

    edit_record(&site, 2, json!({"write": {"notes": {"error": 5}}}));
    site.write(words)
        .exits(1)
        .says("notes in its record are damaged");
    assert_eq!(applied().len(), 1);
    edit_record(&site, 2, json!({"write": {"notes": {"error": ""}}}));
    site.write(words).succeeds().item_has("/proof", "restored");
}
