//! The promise in one run: short enough for CI.

use streamops_lab::real_flink::{Continuity, Release};

use super::job::Job;
use super::recording::Fault;

#[test]
#[ignore = "runs real Flink: cargo lab flink"]
fn a_job_keeps_its_count_through_rollbacks_and_a_restore() {
    let mut job = Job::running("savepoint");
    job.is("Ready", "safe");
    job.run("check", "--deep")
        .succeeds()
        .item_has("/restorePoint/verified", "files");

    // The operator recorded the first deployment as stateless. Copying that back would lose the
    // count.
    job.change(crate::support::json!({"image": "counter:missing"}));
    job.run("wait", "").exits(4).says("ImagePullBackOff");
    job.is("UpgradeFailed", "safe");
    job.keeps_state("rollback", "", Release::V1)
        .says("restored from");

    // Once v2 is stable the operator has forgotten v1, and only our record knows it.
    job.keeps_state(
        "upgrade",
        "--image counter:v2 --set spec.job.upgradeMode=last-state",
        Release::V2,
    );
    job.keeps_state("rollback", "", Release::V1)
        .says("restored from checkpoint");
    job.run("rollback", "")
        .succeeds()
        .item_has("/changed", false);

    job.suffer(Fault::LoseCluster);
    job.shows("/status/error", "to restore from last state");
    job.is("Stuck", "unsafe");
    job.run("wait", "").exits(4);
    job.run("restart", "").exits(3).writes_nothing();
    job.assert_state(Continuity::Undisturbed);
    job.keeps_state("restore", "--from latest", Release::V1);
    job.is("Ready", "safe");
    job.finish("essentials");
}
