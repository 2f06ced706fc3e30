//! Each kind of bad release fails with its true cause, and is rolled back with the count intact.

use std::time::Instant;

use streamops_lab::node::counter_image;
use streamops_lab::node::flink_images::{CRASH, CRASH_MESSAGE};
use streamops_lab::real_flink::Release;

use super::job::Job;
use super::report;
use super::stage::Stage;
use crate::support::*;

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn an_absent_image() {
    is_rolled_back("savepoint", Release::V1, "missing", "not found");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_crash_at_the_start() {
    is_rolled_back("savepoint", Release::V1, CRASH, CRASH_MESSAGE);
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_main_method_that_throws() {
    is_rolled_back(
        "savepoint",
        Release::V1,
        Release::Broken.tag(),
        "this release cannot start",
    );
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_program_that_rejects_the_state() {
    is_rolled_back(
        "savepoint",
        Release::Wider,
        Release::V2.tag(),
        "Cannot map checkpoint/savepoint state",
    );
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_restart_loop() {
    is_rolled_back(
        "savepoint",
        Release::V1,
        Release::Restarts.tag(),
        "this release cannot read its input",
    );
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn last_state_and_an_absent_image() {
    is_rolled_back("last-state", Release::V1, "missing", "not found");
}

/// Flink ends such a job as failed, and the operator then ignores its HA metadata.
#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn last_state_and_a_main_method_that_throws() {
    is_rolled_back(
        "last-state",
        Release::V1,
        Release::Broken.tag(),
        "this release cannot start",
    );
}

/// Flink deletes the HA metadata, so only our record has the checkpoint's path.
#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn last_state_and_a_program_that_rejects_the_state() {
    is_rolled_back(
        "last-state",
        Release::Wider,
        Release::V2.tag(),
        "no operator for the state",
    );
}

fn is_rolled_back(mode: &str, good: Release, bad: &str, cause: &str) {
    let stage = Stage::new();
    let mut job = Job::running(
        &stage,
        json!({"image": counter_image(good.tag()), "job": {"upgradeMode": mode}}),
    );
    let start = Instant::now();
    job.upgrade(bad, "--rollback-on-failure")
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .says(cause);
    let took = start.elapsed();
    let count = job.carries_on(good);
    let ran = format!("{} good", good.tag());
    assert_eq!(
        job.history(),
        [ran.clone(), format!("{bad} rolled-back"), ran]
    );
    job.run("status", "")
        .item_has("/phase", "Ready")
        .never_says(cause);
    report(&format!(
        "bad release: {mode}, {bad}: exit 4 with {cause:?}, rolled back in {took:.0?}, carried on \
         from {count}"
    ));
}
