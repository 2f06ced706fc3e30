//! `restore` and `restore-points`.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

/// A job that took a savepoint and then lost its JobManager and HA metadata. Gives the savepoint's
/// path.
fn stuck(site: &Site, name: &str) -> String {
    site.job(name, "last-state");
    site.write(&format!("restart {name}")).succeeds();
    site.write(&format!("savepoint {name}")).succeeds();
    site.flink.lose_cluster(name);
    site.flink.wait_for(name, JOB_MANAGER, "MISSING");
    site.flink.ledger(name).savepoints[0].path.clone()
}

#[test]
fn a_job_that_flink_cleaned_up_after_is_restored_from_its_latest_known_point() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        let path = stuck(&site, "job");
        let uid = site.ns.get(kind::FLINK_DEPLOYMENT, "job").uid().to_owned();
        let points = site
            .read("restore-points job")
            .succeeds()
            .never_says("KUBERNETES_OPERATOR_LAST_STATE")
            .items();
        assert!(
            points[0]["path"] == *path && points[0]["time"].is_string(),
            "{points:#?}"
        );
        site.write("restore job").exits(2).says("--from");
        site.refuses(
            "restore job --from KUBERNETES_OPERATOR_LAST_STATE",
            "bad-restore-path",
        );
        if release == Release::V1_6 {
            site.refuses("restore job --from latest --no-record", "record-required");
        }
        site.write("restore job --from latest")
            .succeeds()
            .says("HA metadata")
            .finds("path-not-verified")
            .item_has("/proof", "restored");
        let job = site.ns.get(kind::FLINK_DEPLOYMENT, "job");
        assert_eq!(job["spec"]["job"]["initialSavepointPath"], *path);
        assert_eq!(
            (
                job.uid() == uid,
                job["spec"]["job"]["savepointRedeployNonce"].is_number()
            ),
            (release == Release::V1_15, release == Release::V1_15)
        );
        assert_eq!(site.flink.ledger("job").restored().unwrap().path, path);
        site.refuses(&format!("restore job --from {path}"), "already-restored");
        assert!(
            site.read("history job")
                .items()
                .iter()
                .all(|revision| revision["earlierLife"] == false)
        );
    }
}

#[test]
fn a_restore_from_another_jobs_checkpoint_is_refused() {
    let site = Site::new();
    stuck(&site, "job");
    let id = site
        .job("twin", "last-state")
        .text("/status/jobStatus/jobId")
        .to_owned();
    let theirs = site.flink.checkpoint("twin").path;
    for path in [
        theirs.clone(),
        format!("s3://shared/{id}/chk-4"),
        format!("s3://shared/savepoint-{}-0123456789ab", &id[..6]),
    ] {
        site.refuses(
            &format!("restore job --from {path}"),
            "foreign-restore-path",
        )
        .says("flinkdeployment/twin");
    }
    site.write(&format!(
        "restore job --from {theirs} --accept foreign-restore-path"
    ))
    .succeeds();
}

#[test]
fn after_a_failed_restore_the_earlier_points_are_still_offered() {
    let site = Site::new();
    let path = stuck(&site, "job");
    let first_id = site
        .ns
        .get(kind::FLINK_DEPLOYMENT, "job")
        .text("/status/jobStatus/jobId")
        .to_owned();
    site.write("restore job --from file:/flink-data/job/savepoints/typo")
        .exits(4);
    assert_ne!(
        site.ns
            .get(kind::FLINK_DEPLOYMENT, "job")
            .text("/status/jobStatus/jobId"),
        first_id
    );
    site.read("history job --revision 4")
        .item_has("/health", "failed");
    let points = site
        .read("restore-points job")
        .says(&format!("/flink-data/job/checkpoints/{first_id}/"));
    let ledger = site.flink.ledger("job");
    for offered in points
        .items()
        .iter()
        .map(|point| point.text("/path"))
        .filter(|offered| offered.contains("chk-"))
    {
        assert!(
            ledger.checkpoints.iter().any(|taken| taken.path == offered),
            "{offered} is invented"
        );
    }
    site.write("restore job --from latest")
        .succeeds()
        .item_has("/restorePoint/path", path);
}

#[test]
fn state_that_a_running_job_has_is_not_thrown_away_unasked() {
    let site = Site::new();
    site.job("job", "last-state");
    let savepoint = site
        .write("savepoint job")
        .item()
        .text("/restorePoint/path")
        .to_owned();
    let checkpoint = site.flink.checkpoint("job").path;
    site.refuses(&format!("restore job --from {savepoint}"), "older-than-ha");
    let refused = site.refuses(
        &format!("restore job --from {checkpoint}"),
        "live-checkpoint",
    );
    assert!(next_of(&refused, "live-checkpoint").starts_with("savepoint "));
    site.write(&format!(
        "restore job --from {savepoint} --accept older-than-ha"
    ))
    .succeeds();
    assert_eq!(site.flink.ledger("job").restored().unwrap().path, savepoint);
}

#[test]
fn ha_metadata_of_an_unknown_format_is_not_thrown_away_unasked() {
    let site = Site::new();
    let id = site
        .job("job", "last-state")
        .text("/status/jobStatus/jobId")
        .to_owned();
    let savepoint = site
        .write("savepoint job")
        .item()
        .text("/restorePoint/path")
        .to_owned();
    let map = site
        .ns
        .get(kind::CONFIG_MAP, &format!("job-{id}-config-map"));
    let (key, value) = map["data"]
        .as_object()
        .unwrap()
        .iter()
        .find(|(key, _)| key.starts_with("checkpointID"))
        .unwrap();
    let mut handle = BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap();
    let class = handle
        .windows(16)
        .position(|window| window == b".FileStateHandle")
        .unwrap();
    handle[class + 1] = b'X';
    site.ns.patch(
        kind::CONFIG_MAP,
        map.name(),
        json!({"data": {key: BASE64_STANDARD.encode(handle)}}),
    );
    site.refuses(&format!("restore job --from {savepoint}"), "state-unknown");
}

#[test]
fn a_deleted_resource_comes_back_from_history() {
    let site = Site::new();
    site.flink.deploy(&merged(
        application("job", "app:1", "savepoint"),
        json!({"metadata": {"labels": {"team": "pay"}}}),
    ));
    site.write("savepoint job").succeeds();
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    site.write("restore job --from latest")
        .succeeds()
        .item_has("/proof", "restored");
    assert_eq!(
        site.ns.get(kind::FLINK_DEPLOYMENT, "job").label("team"),
        Some("pay")
    );
    site.assert_carried_on("job");
}

/// Kills a restore on an old operator between its delete and its create, and lets the deletion end.
fn kill_halfway(site: &Site, name: &str) {
    stuck(site, name);
    site.flink.pause();
    let mut restore = site
        .ns
        .plugin(&format!("restore {name} --from latest --yes"))
        .spawn();
    restore.wait_for_output("finish deleting");
    restore.kill();
    site.flink.resume();
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, name);
}

#[test]
fn killed_between_delete_and_create_a_rerun_recreates_and_a_strangers_replacement_is_a_failure() {
    let site = Site::of(Release::V1_6);
    kill_halfway(&site, "ours");
    site.write("restore ours --from latest")
        .succeeds()
        .finds("carried-on")
        .item_has("/revision", 4);
    site.assert_carried_on("ours");

    kill_halfway(&site, "theirs");
    site.job("theirs", "last-state");
    site.write("restore theirs --from latest")
        .exits(4)
        .item_has("/outcome", "superseded");
}

#[test]
fn a_new_crd_over_an_old_operator_is_not_taken_for_a_working_nonce() {
    let site = Site::new();
    site.flink.become_release(Release::V1_6);
    stuck(&site, "job");
    site.write("restore job --from latest")
        .succeeds()
        .finds("recreates-resource");
    site.assert_carried_on("job");
}

#[test]
fn nothing_is_deleted_that_could_not_be_read_or_created_again() {
    let site = Site::of(Release::V1_6);
    stuck(&site, "job");
    let restore = |rights: &[(&str, &str)]| {
        let user = site.ns.user(rights);
        site.ns
            .plugin("restore job --from latest --yes -o json")
            .user(&user)
            .run()
            .exits(3)
            .writes_nothing()
    };
    restore(&[("*", "*.flink.apache.org *.apps pods secrets")])
        .says("no copy kept")
        .finds("not-readable");
    restore(&[
        ("get list watch delete", "*.flink.apache.org"),
        ("*", "*.apps pods secrets configmaps"),
    ])
    .finds("cannot-recreate");
}

#[test]
fn a_deleted_resource_comes_back_with_the_mode_that_was_last_recorded() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("record job").succeeds().item_has("/revision", 1);
    let path = site.flink.checkpoint("job").path;
    site.flink
        .change("job", json!({"job": {"upgradeMode": "last-state"}}));
    site.write("record job").succeeds().item_has("/revision", 1);
    site.ns.delete(kind::FLINK_DEPLOYMENT, "job");
    site.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, "job");
    site.write(&format!("restore job --from {path} --wait=false"))
        .succeeds();
    assert_eq!(site.spec("job")["job"]["upgradeMode"], "last-state");
}

#[test]
fn latest_is_not_what_a_job_saved_after_it_had_lost_its_state() {
    let site = Site::new();
    site.flink
        .deploy(&application_without_ha("job", "app:1", "savepoint"));
    site.flink.lose_state_at_next_start("job");
    site.write("upgrade job --image app:2").exits(7);
    let before_the_loss = site.flink.ledger("job").savepoints[0].path.clone();
    site.write("suspend job").succeeds();
    site.refuses("restore job --from latest", "state-lost")
        .says("revision 2")
        .item_has("/restorePoint/path", &*before_the_loss);

    site.write("restore job --from latest --accept state-lost")
        .succeeds()
        .item_has("/proof", "restored");
    site.write("suspend job").succeeds();
    site.write("restore job --from latest").succeeds();
}

#[test]
fn latest_does_not_rewind_a_running_job_that_cannot_be_asked() {
    let site = Site::new();
    site.flink
        .deploy(&application_without_ha("job", "app:1", "savepoint"));
    site.write("savepoint job").succeeds();
    site.flink.checkpoint("job");
    let user = site.ns.user(&[(
        "*",
        "*.flink.apache.org configmaps secrets pods events deployments.apps",
    )]);
    let restore = site
        .ns
        .plugin("restore job --from latest --yes -o json")
        .user(&user);
    restore
        .run()
        .exits(3)
        .finds("state-unknown")
        .says("services/proxy")
        .writes_nothing();
}

#[test]
fn a_restore_that_was_only_submitted_is_neither_repeated_nor_refused() {
    let site = Site::new();
    let path = stuck(&site, "job");
    site.flink.pause();
    let restore = format!("restore job --from {path} --wait=false");
    site.write(&restore).succeeds();
    let generation = site.ns.get(kind::FLINK_DEPLOYMENT, "job").generation();
    site.write(&restore)
        .succeeds()
        .never_says("already restored");
    assert_eq!(
        site.ns.get(kind::FLINK_DEPLOYMENT, "job").generation(),
        generation
    );
}

#[test]
fn latest_is_never_a_path_whose_restore_failed() {
    let site = Site::new();
    site.job("job", "last-state");
    site.flink.lose_cluster("job");
    site.flink.wait_for("job", JOB_MANAGER, "MISSING");
    site.write("restore job --from file:/flink-data/job/savepoints/typo")
        .exits(4);
    site.write("restore job --from latest")
        .exits(3)
        .writes_nothing();
}

#[test]
fn checkpoints_are_looked_for_where_entropy_injection_puts_their_metadata() {
    let site = Site::new();
    let entropy =
        json!({"state.checkpoints.dir": "s3://b/_entropy_/c", "s3.entropy.key": "_entropy_"});
    let id =
        site.job_with("job", "savepoint", settings(entropy))["status"]["jobStatus"]["jobId"].take();
    site.read("restore-points job")
        .says(&format!("s3://b/c/{}/", id.as_str().unwrap()));
}
