//! A good release is never called bad, however slowly it starts.

use std::time::Instant;

use streamops_lab::process::{self, Supervised};
use streamops_lab::real_flink::Release;

use super::job::{Job, NAME};
use super::report;
use super::stage::Stage;
use crate::support::*;

const UPGRADES: usize = 5;

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn savepoint_idle() {
    upgrade_back_and_forth("savepoint", false);
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn savepoint_busy() {
    upgrade_back_and_forth("savepoint", true);
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn last_state_idle() {
    upgrade_back_and_forth("last-state", false);
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn last_state_busy() {
    upgrade_back_and_forth("last-state", true);
}

fn upgrade_back_and_forth(mode: &str, is_busy: bool) {
    let stage = Stage::new();
    let mut job = Job::running(&stage, json!({"job": {"upgradeMode": mode}}));
    let _load = is_busy.then(occupy_every_core);
    let mut expected = vec!["v1 good".to_owned()];
    for release in [Release::V2, Release::V1]
        .into_iter()
        .cycle()
        .take(UPGRADES)
    {
        let start = Instant::now();
        job.upgrade(release.tag(), "--rollback-on-failure")
            .succeeds()
            .item_has("/outcome", "succeeded");
        let took = start.elapsed();
        let count = job.carries_on(release);
        expected.push(format!("{} good", release.tag()));
        assert_eq!(job.history(), expected);

        let events = stage.ns.events(job.pods("jobmanager")[0].name());
        let has_failed_mount = events.iter().any(|event| event["reason"] == "FailedMount");
        report(&format!(
            "good upgrade: {mode}, {}: {NAME}:{} exit 0 in {took:.0?}, no rollback, carried on \
             from {count}{}",
            if is_busy { "busy" } else { "idle" },
            release.tag(),
            if has_failed_mount {
                ", past a FailedMount"
            } else {
                ""
            },
        ));
    }
}

fn occupy_every_core() -> Vec<Supervised> {
    let spin =
        |_| Supervised::spawn(process::command("sh").args(["-c", "while :; do :; done"])).unwrap();
    (0..std::thread::available_parallelism().unwrap().get())
        .map(spin)
        .collect()
}
