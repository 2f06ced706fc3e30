//! Waiting for a condition, with a limit generous enough for a loaded machine.

use std::time::{Duration, Instant};

pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

/// Asks until there is an answer or the limit has passed.
pub(crate) fn poll<T>(limit: Duration, mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return Some(answer);
        }
        if start.elapsed() > limit {
            return None;
        }
        std::thread::sleep(
            (start.elapsed() / 8).clamp(Duration::from_millis(15), Duration::from_millis(200)),
        );
    }
}

/// Asks until there is an answer. Panics if none comes.
#[track_caller]
pub fn wait_for<T>(what: &str, ask: impl FnMut() -> Option<T>) -> T {
    match poll(PATIENCE, ask) {
        Some(answer) => answer,
        None => panic!("timed out waiting for: {what}"),
    }
}

/// Waits until the condition holds. Panics if it never does.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
