//! One good release and one bad: short enough for CI, and within what the operator's stand-in can
//! do.

use std::time::Instant;

use streamops_lab::node::flink_images::{CRASH, CRASH_MESSAGE};
use streamops_lab::real_flink::Release;

use super::job::Job;
use super::report;
use super::stage::Stage;
use crate::support::*;
use streamops_lab::node::counter_image;

#[test]
#[ignore = "needs a real node: cargo lab node"]
fn a_good_release_stays_and_a_bad_one_is_rolled_back() {
    let stage = Stage::under_any_operator();
    let mut job = Job::running(&stage, json!({"job": {"upgradeMode": "last-state"}}));

    let start = Instant::now();
    let other_job = format!(
        "--image {} --set spec.job.entryClass=Orders --yes",
        counter_image("v2")
    );
    job.run("rehearse", &other_job)
        .exits(3)
        .finds("state-rejected")
        .says("Sequence Source");
    report(&format!(
        "essentials: a release that does not fit, exit 3, {:.0?}",
        start.elapsed()
    ));

    let start = Instant::now();
    job.upgrade("v2", "--rehearse --rollback-on-failure --require-proof")
        .succeeds()
        .says("no mismatch found")
        .item_has("/outcome", "succeeded");
    let count = job.carries_on(Release::V2);
    report(&format!(
        "essentials: v2 exit 0, carried on from {count}, {:.0?}",
        start.elapsed()
    ));

    let start = Instant::now();
    job.upgrade(CRASH, "--rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .says(CRASH_MESSAGE);
    let count = job.carries_on(Release::V2);
    assert_eq!(
        job.history(),
        ["v1 good", "v2 good", "crash rolled-back", "v2 good"]
    );
    report(&format!(
        "essentials: crash exit 4, rolled back, carried on from {count}, {:.0?}",
        start.elapsed()
    ));
}
