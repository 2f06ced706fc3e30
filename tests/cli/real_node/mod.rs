//! The plugin on a real node, with real pods. Only `cargo lab node` runs these; see
//! `docs/development/real-node.md`.

mod bad_releases;
mod blue_green;
mod deploys;
mod downtime;
mod essentials;
mod good_upgrades;
mod job;
mod lost_state;
mod pods;
mod pravega;
mod predictions;
pub mod recording;
mod rehearsals;
mod risingwave;
mod site;
mod stage;
mod zookeeper;

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::support::*;

/// Real pods back off for minutes, and JVMs on a busy machine start slowly.
const PATIENCE: Duration = Duration::from_secs(240);

/// Runs the plugin to its end, which may take two whole rollouts.
#[track_caller]
fn finish(plugin: Plugin) -> Outcome {
    let (mut running, start) = (plugin.spawn(), Instant::now());
    while running.is_running() {
        assert!(
            start.elapsed() < 2 * PATIENCE,
            "the plugin hangs\n{}",
            running.kill()
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    running.finish()
}

#[track_caller]
fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(500));
    }
}

/// Prints one result, and adds it to `target/tmp/node-results.txt`.
fn report(line: &str) {
    println!("\n  {line}");
    let results = Path::new(env!("CARGO_TARGET_TMPDIR")).join("node-results.txt");
    let mut file = std::fs::File::options()
        .create(true)
        .append(true)
        .open(results)
        .unwrap();
    writeln!(file, "{} {line}", streamops_lab::object::now()).unwrap();
}
