//! Going back from a bad release.

use streamops_lab::real_flink::{Continuity, Release};

use super::job::Job;
use super::recording::Fault;
use crate::support::*;

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn bad_releases_in_last_state_mode() {
    let mut job = Job::running("last-state");
    job.run("upgrade", "--image counter:missing")
        .exits(4)
        .says("ImagePullBackOff");
    job.is("UpgradeFailed", "safe");
    job.keeps_state("rollback", "", Release::V1);

    job.keeps_state("upgrade", "--image counter:v2", Release::V2);
    job.run(
        "upgrade",
        "--image counter:missing-too --rollback-on-failure",
    )
    .exits(4)
    .item_has("/outcome", "rolled-back");
    job.counts(Release::V2, Continuity::CarriedOn);
    job.is("Ready", "safe");
    job.finish("last-state");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn bad_releases_in_savepoint_mode() {
    let mut job = Job::running("savepoint");
    job.keeps_state("upgrade", "--image counter:v2", Release::V2);
    job.run("upgrade", "--image counter:missing --rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back");
    job.counts(Release::V2, Continuity::CarriedOn);

    job.run("upgrade", "--image counter:broken")
        .exits(4)
        .says("this release cannot start");
    job.is("UpgradeFailed", "safe");
    job.keeps_state("rollback", "", Release::V2);

    // Now the operator cannot tell that the JobManager never ran, and would refuse to use the
    // savepoint.
    job.suffer(Fault::LateController);
    job.run("upgrade", "--image counter:missing-too").exits(4);
    job.run("rollback", "")
        .exits(3)
        .writes_nothing()
        .says("--with-state");
    job.keeps_state("rollback", "--with-state", Release::V2);
    job.finish("savepoint");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn the_operator_rolls_back_by_itself() {
    let settings = json!({
        "kubernetes.operator.deployment.rollback.enabled": "true",
        "kubernetes.operator.deployment.readiness.timeout": "10 min",
    });
    let mut job = Job::running_with("last-state", json!({"flinkConfiguration": settings}));
    // Straight after a first deployment, 1.6 would roll back to an empty start.
    job.change(json!({"image": "counter:v2"}));
    job.counts(Release::V2, Continuity::CarriedOn);

    let impatient = json!({"kubernetes.operator.deployment.readiness.timeout": "5 s"});
    job.change(json!({"image": "counter:missing", "flinkConfiguration": impatient}));
    job.counts(Release::V2, Continuity::CarriedOn);
    job.is("RolledBack", "safe");
    job.run("status", "")
        .item_has("/version", "counter:v2")
        .item_has("/wantedVersion", "counter:missing");
    job.run("wait", "")
        .exits(4)
        .item_has("/outcome", "rolled-back");

    // A rollback keeps the operator's own settings, and any difference from the stable spec costs a
    // restart.
    job.run("rollback", "--dry-run")
        .succeeds()
        .never_says("no restart");
    job.change(json!({"flinkConfiguration": settings}));
    job.run("rollback", "").succeeds().says("no restart");
    job.assert_state(Continuity::Undisturbed);
    assert_eq!(job.resource()["spec"]["image"], "counter:v2");
    job.is("Ready", "safe");
    job.finish("automatic-rollback");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn the_old_program_rejects_the_state_of_an_added_operator() {
    let mut job = Job::running("savepoint");
    job.keeps_state("upgrade", "--image counter:wider", Release::Wider);
    job.run("rollback", "").exits(4);
    job.wait_until("the cause to show", |job| {
        job.run("status", "")
            .finding_codes()
            .contains(&"state-rejected".into())
    });
    job.assert_state(Continuity::Undisturbed);

    job.run("rollback", "--to-revision 1 --with-state --require-proof")
        .succeeds();
    job.counts(Release::V1, Continuity::Rewound);
    job.is("Ready", "safe");
    job.finish("added-operator");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn a_program_that_cannot_start_takes_the_ha_metadata_with_it() {
    let mut job = Job::running("last-state");
    job.keeps_state("upgrade", "--image counter:wider", Release::Wider);
    job.run("rollback", "").exits(4);
    job.wait_until("the JobManager to be back", |job| {
        job.run("status", "").item()["phase"] == "Stuck"
    });
    job.is("Stuck", "unsafe");
    job.keeps_state(
        "restore",
        "--from latest --allow-non-restored-state",
        Release::V1,
    );

    job.run("upgrade", "--image counter:broken")
        .exits(4)
        .says("this release cannot start");
    if job.stage.has_old_operator() {
        // Under this operator and Flink, a main method that throws leaves the checkpoint's pointer
        // in place.
        job.keeps_state("rollback", "", Release::V1);
    } else {
        job.run("rollback", "")
            .exits(3)
            .writes_nothing()
            .says("--with-state");
        let newest = job
            .run("restore-points", "--deep")
            .succeeds()
            .items()
            .remove(0);
        job.keeps_state(
            "rollback",
            &format!("--with-state --from {}", newest.text("/path")),
            Release::V1,
        );
    }
    job.finish("failed-start-in-last-state");
}
