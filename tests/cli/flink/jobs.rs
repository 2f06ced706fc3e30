//! `savepoint`, `suspend`, `resume` and `restart`.

use streamops_lab::flink::Savepoints;

use super::*;

#[test]
fn savepoint_suspend_resume_and_restart_keep_the_state_on_every_release() {
    for release in RELEASES {
        let site = Site::of(release);
        for mode in ["savepoint", "last-state"] {
            site.job(mode, mode);
            let taken = site.write(&format!("savepoint {mode}")).succeeds();
            taken.item_has(
                "/restorePoint/path",
                site.flink.ledger(mode).savepoints[0].path.as_str(),
            );
            site.write(&format!("suspend {mode}")).succeeds();
            site.refuses(&format!("savepoint {mode}"), "job-not-running");
            site.write(&format!("suspend {mode}"))
                .succeeds()
                .item_has("/outcome", "unchanged")
                .writes_nothing();
            site.write(&format!("resume {mode}"))
                .succeeds()
                .item_has("/proof", "restored");
            site.write(&format!("restart {mode}"))
                .succeeds()
                .item_has("/proof", "restored");
            site.assert_carried_on(mode);
            assert_eq!(site.flink.ledger(mode).deployments, 3, "{release:?} {mode}");
        }
    }
}

#[test]
fn a_suspend_by_cancelling_ends_though_the_operator_never_says_so() {
    let site = Site::new();
    site.flink
        .deploy(&application_without_ha("job", "app:1", "last-state"));
    site.write("suspend job --timeout 60s").succeeds();
    site.read("status job").item_has("/phase", "Suspended");
    site.write("resume job").succeeds();
    site.assert_carried_on("job");
}

#[test]
fn a_failed_savepoint_is_exit_4_by_resource_and_by_nonce() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        site.job("job", "savepoint");
        site.flink.let_savepoints(Savepoints::Fail);
        site.write("savepoint job")
            .exits(4)
            .finds("savepoint-failed");
    }
}

#[test]
fn a_finished_request_is_done_anew_unless_its_id_is_named() {
    let site = Site::new();
    site.job("job", "last-state");
    for words in [
        "restart job --request-id a",
        "restart job",
        "savepoint job --request-id b",
        "savepoint job",
    ] {
        site.write(words)
            .succeeds()
            .item_has("/outcome", "succeeded");
    }
    site.write("restart job --request-id a")
        .succeeds()
        .item_has("/outcome", "unchanged")
        .writes_nothing();
    let ledger = site.flink.ledger("job");
    site.write("savepoint job --request-id b")
        .succeeds()
        .item_has("/restorePoint/path", ledger.savepoints[0].path.as_str())
        .writes_nothing();
    site.refuses("suspend job --request-id a", "request-id-reused");
    assert_eq!((ledger.deployments, ledger.savepoints.len()), (3, 2));
}

#[test]
fn a_savepoint_is_asked_for_in_the_jobs_own_directory_and_format() {
    let site = Site::new();
    site.flink.deploy(&session_cluster("session", "flink:1"));
    let own = json!({"state.savepoints.dir": "file:///flink-data/own", "kubernetes.operator.savepoint.format.type": "NATIVE"});
    let job = session_job("job", "session", "job-1.jar", "savepoint");
    site.flink
        .deploy(&merged(job, json!({"spec": settings(own)})));
    site.write("savepoint job").succeeds();
    let asked = site.ns.list(kind::FLINK_SNAPSHOT, "").remove(0)["spec"]["savepoint"].take();
    assert_eq!(
        (asked.text("/path"), asked.text("/formatType")),
        ("file:///flink-data/own", "NATIVE")
    );
}
