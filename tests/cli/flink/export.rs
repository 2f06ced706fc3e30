//! `export`, for moving or rebuilding a job.

use super::*;

#[test]
fn a_job_is_exported_only_once_it_has_stopped_and_then_carries_on() {
    for mode in ["savepoint", "last-state"] {
        let site = Site::new();
        site.job("job", mode);
        site.write("restart job").succeeds();
        let refused = site.ns.streamops("export job").exits(3);
        assert_eq!(refused.stdout, "");
        site.write(&next_of(&site.read("export job").exits(3), "not-suspended"))
            .succeeds();

        let exported = site.ns.streamops("export job").succeeds().writes_nothing();
        let manifest = site.read("export job").succeeds().item()["manifest"].take();
        assert_eq!(manifest["metadata"], json!({"name": "job"}));
        assert_eq!(manifest["spec"]["restartNonce"], Value::Null);
        site.prune("job");
        site.ns.apply_yaml(&exported.stdout);
        site.read("wait job")
            .succeeds()
            .item_has("/state", "carried");
        site.assert_carried_on("job");
    }
}

#[test]
fn a_deleted_job_is_exported_only_from_where_suspend_stopped_it() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.job("other", "savepoint");
    let stop = site.write("suspend job").succeeds().item();
    site.write("savepoint other").succeeds();
    site.prune("job");
    site.prune("other");
    let path = stop.text("/restorePoint/path");
    site.read("export job")
        .succeeds()
        .item_has("/manifest/spec/job/initialSavepointPath", path);
    site.read("export other").exits(3).finds("no-restore-point");
}

#[test]
fn a_checkpoint_that_only_ha_metadata_names_is_not_guessed() {
    let site = Site::new();
    site.job("job", "last-state");
    site.write("suspend job").succeeds();
    let refused = site.read("export job").exits(3);
    assert!(next_of(&refused, "no-restore-path").contains("--deep"));
}

#[test]
fn credentials_are_printed_whole_or_not_at_all() {
    let site = Site::new();
    let url = "jdbc:postgresql://app:hunter2hunter2@db/orders";
    site.job_with("job", "savepoint", json!({"job": {"args": [url]}}));
    site.job("plain", "savepoint");
    site.write("suspend --all").succeeds();
    site.ns
        .streamops("export plain")
        .succeeds()
        .stdout_has("initialSavepointPath");
    assert_eq!(
        site.ns
            .streamops("export --all")
            .exits(3)
            .never_says("hunter2")
            .stdout,
        ""
    );
    let refused = site.read("export job").exits(3).never_says("hunter2");
    let shown = site
        .ns
        .plugin(&next_of(&refused, "masked-value"))
        .run()
        .succeeds();
    shown.item_has("/manifest/spec/job/args/0", url);

    let dump = site.ns.streamops("dump job").succeeds().stdout;
    let offline = Plugin::offline("export job --show-secrets --from-dump - -o json").stdin(dump);
    offline.run().exits(3).finds("masked-value");
}
