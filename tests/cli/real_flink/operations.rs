//! Day-to-day commands, and the other kinds of job.

use streamops_lab::real_flink::{Continuity, Release};

use super::job::Job;
use super::manifests::{self, NAME, session_jar};
use super::recording::Fault;
use super::stage::Stage;
use crate::support::*;

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn savepoint_suspend_resume_restart_and_restore() {
    let mut job = Job::running("savepoint");
    let savepoint = job
        .run("savepoint", "")
        .succeeds()
        .item()
        .text("/restorePoint/path")
        .to_owned();
    let on_disk = job
        .stage
        .site
        .volume()
        .join(savepoint.split_once("flink-data/").unwrap().1);
    assert!(on_disk.join("_metadata").exists(), "{savepoint}");
    job.assert_state(Continuity::Undisturbed);

    job.run("suspend", "").succeeds();
    // At once, while the JobManager's cached statistics still name the savepoint before.
    job.keeps_state("resume", "", Release::V1);
    job.keeps_state("restart", "", Release::V1);

    job.run("restore-points", "--deep")
        .succeeds()
        .says(&savepoint);
    job.run("restore", &format!("--from {savepoint}-typo"))
        .exits(3)
        .writes_nothing();
    job.run("restore", &format!("--from {savepoint}"))
        .exits(3)
        .writes_nothing()
        .finds("older-than-ha");
    job.run(
        "restore",
        &format!("--from {savepoint} --accept older-than-ha --require-proof"),
    )
    .succeeds();
    job.counts(Release::V1, Continuity::Rewound);

    // A resource that somebody deleted comes back from our records and its retained checkpoint.
    job.stage.ns.delete(kind::FLINK_DEPLOYMENT, NAME);
    job.wait_until("the resource to go", |job| job.resource().is_null());
    job.keeps_state("restore", "--from latest", Release::V1);
    job.finish("operations");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn a_job_that_others_deploy_is_recorded_and_a_loss_of_state_is_seen() {
    let mut job = Job::running("last-state");
    job.run("history", "")
        .succeeds()
        .item_has("/version", "counter:v1")
        .item_has("/health", "good");
    job.run("record", "").succeeds().item_has("/revision", 1);
    job.change(json!({"image": "counter:v2"}));
    job.run("record", "").succeeds().item_has("/revision", 2);
    job.counts(Release::V2, Continuity::CarriedOn);
    job.run("record", "").succeeds().item_has("/changed", false);
    let changes = json!([{"path": "spec.image", "from": "counter:v1", "to": "counter:v2"}]);
    job.run("diff", "").succeeds().item_has("/changes", changes);

    let dump = job
        .stage
        .ns
        .streamops(&format!("dump {NAME}"))
        .succeeds()
        .stdout;
    let offline = |verb| {
        Plugin::offline(&format!("{verb} {NAME} --from-dump - -o json"))
            .stdin(dump.clone())
            .run()
    };
    offline("status").item_has("/phase", "Ready");
    offline("check").succeeds().item_has("/verdict", "safe");
    assert_eq!(offline("history").items(), job.run("history", "").items());

    // The checkpoints go after the plan has seen them, and before the JobManager is up to read
    // them.
    job.run("suspend", "").succeeds();
    job.is("Suspended", "safe");
    job.run("resume", "--wait=false").succeeds();
    job.suffer(Fault::LoseCheckpointKeys);
    job.run("resume", "").exits(7).item_has("/proof", "lost");
    job.counts(Release::V2, Continuity::StartedEmpty);
    job.finish("recorded-and-lost");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn a_job_that_finishes_is_healthy() {
    let mut job = Job::running_with("savepoint", json!({"image": Release::Short.image()}));
    job.shows("/status/jobStatus/state", "FINISHED");
    job.run("status", "")
        .succeeds()
        .item_has("/phase", "Finished");
    job.run("wait", "").succeeds();
    job.run("rollback", "").exits(3).writes_nothing();
    job.assert_state(Continuity::Undisturbed);
    job.finish("short-job");
}

#[test]
#[ignore = "needs the real operator: cargo lab flink --all"]
fn a_session_job_is_upgraded_and_rolled_back() {
    let stage = Stage::new();
    assert!(
        stage.release.is_some(),
        "the stand-in cannot submit jobs to a real session cluster"
    );
    stage
        .ns
        .apply(&manifests::session_cluster(&stage, "shared"));
    let mut job = Job::deploy(stage, &manifests::session_job("shared"));
    job.stage.ns.streamops("wait shared").succeeds();
    job.is("Ready", "safe");

    job.keeps_state(
        "upgrade",
        &format!("--image {}", session_jar(Release::V2)),
        Release::V2,
    );
    job.run("savepoint", "").succeeds();
    job.run(
        "upgrade",
        &format!("--image {}", session_jar(Release::Broken)),
    )
    .exits(4);
    job.keeps_state("rollback", "", Release::V2);

    job.run("suspend", "").succeeds();

    job.outlast_stale_statistics();
    job.is("Suspended", "safe");
    job.keeps_state("resume", "", Release::V2);
    job.finish("session-job");
}
