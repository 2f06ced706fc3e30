//! The proof of restore, where it comes late or the plan is not what the operator did.

use super::*;

/// Upgrades without following, lets `meanwhile` happen to the new job, and then asks for the proof.
fn proved_after(site: &Site, meanwhile: impl Fn()) -> Outcome {
    site.write("upgrade job --image app:2 --wait=false")
        .succeeds();
    site.flink.settled("job");
    meanwhile();
    site.write("upgrade job --image app:2")
}

fn checkpoints(site: &Site, count: usize) {
    (0..count).for_each(|_| drop(site.flink.checkpoint("job")));
}

#[test]
fn a_failover_to_a_later_checkpoint_of_the_planned_state_is_proof() {
    let site = Site::new();
    site.job("job", "savepoint");
    let failover = || {
        checkpoints(&site, 2);
        site.flink.fail_over("job");
        checkpoints(&site, 12);
    };
    proved_after(&site, failover)
        .succeeds()
        .item_has("/proof", "restored");
}

#[test]
fn failovers_do_not_make_an_empty_start_pass_for_a_restore() {
    for (failovers, exit, proof) in [(1, 7, "lost"), (2, 0, "not-verified")] {
        let site = Site::new();
        site.job("job", "savepoint");
        site.flink.lose_state_at_next_start("job");
        let later = || {
            checkpoints(&site, 3);
            (0..failovers).for_each(|_| site.flink.fail_over("job"));
            checkpoints(&site, 12);
        };
        proved_after(&site, later)
            .exits(exit)
            .item_has("/proof", proof);
    }
}

#[test]
fn a_restart_from_unseen_ha_metadata_is_not_expected_to_restore_a_savepoint() {
    let site = Site::new();
    site.job_with(
        "job",
        "last-state",
        settings(json!({"high-availability.type": "zookeeper"})),
    );
    site.write("upgrade job --image app:2 --savepoint")
        .succeeds()
        .finds("state-restored");
    site.write("savepoint job").succeeds();
    let check = site
        .read("check job")
        .exits(6)
        .item_has("/restorePoint/source", "jobmanager");
    check.says("/chk-").never_says("savepoint-");
}

#[test]
fn a_stop_that_falls_back_to_ha_metadata_has_lost_nothing() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.write("savepoint job").succeeds();
    site.flink.pause();
    site.write("upgrade job --image app:2 --wait=false")
        .succeeds();
    site.flink.set_job_state("job", JobState::Restarting);
    site.flink.resume();
    site.write("upgrade job --image app:2")
        .succeeds()
        .item_has("/proof", "restored")
        .says("/chk-2");
}

#[test]
fn a_restart_that_somebody_else_began_is_followed_but_not_vouched_for() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause();
    site.flink.change("job", json!({"image": "app:2"}));
    let mut upgrade = site
        .ns
        .plugin("upgrade job --image app:2 --yes -o json")
        .spawn();
    upgrade.wait_for_request("watch", "flinkdeployments");
    site.flink.resume();
    upgrade
        .finish()
        .succeeds()
        .finds("no-proof")
        .item_has("/proof", "not-verified");
    site.write("upgrade job --image app:2")
        .succeeds()
        .item_has("/proof", Value::Null);
}
