//! Whether a job that is said to run gets work done: it does not keep failing over, and its
//! checkpoints complete.

use std::time::Duration;

use jiff::Timestamp;

use super::verdict::{Course, STALL};
use crate::model::{Facts, time};

/// How long a run that has no checkpoints to show yet must hold before it counts as running.
pub const SETTLING: Duration = Duration::from_secs(15);
/// This many failures in a row make a loop.
const LOOP: u64 = 3;
/// So many intervals may go by without a completed checkpoint.
const INTERVALS: u32 = 3;
/// Below this, a pause of the garbage collector or one failover would be an alarm.
const LEAST_CHECKPOINT_AGE: Duration = Duration::from_secs(60);

/// A run of failures, each less than ten minutes after the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failures {
    pub count: u64,
    pub first: Timestamp,
    pub last: Timestamp,
    /// How long the job lived before the last of them.
    pub last_run: Duration,
}

impl Failures {
    /// The latest run of failures among these times.
    pub fn latest(mut times: Vec<Timestamp>) -> Option<Self> {
        times.sort();
        let last = times.pop()?;
        let last_run = times
            .last()
            .map(|before| time::since(*before, last))
            .filter(|run| *run < STALL);
        let mut failures = Self {
            count: 1,
            first: last,
            last,
            last_run: last_run.unwrap_or_default(),
        };
        while let Some(earlier) = times
            .pop()
            .filter(|earlier| time::since(*earlier, failures.first) < STALL)
        {
            failures.count += 1;
            failures.first = earlier;
        }
        Some(failures)
    }

    /// The latest run of failures where only their number and the last one's time are known. They
    /// are taken to be evenly spread since `started`.
    pub fn spread(count: u64, started: Timestamp, last: Timestamp) -> Option<Self> {
        let last_run =
            time::since(started, last).checked_div(u32::try_from(count).unwrap_or(u32::MAX))?;
        if count > 1 && last_run < STALL {
            return Some(Self {
                count,
                first: time::after(started, last_run),
                last,
                last_run,
            });
        }
        Some(Self {
            count: 1,
            first: last,
            last,
            last_run: Duration::ZERO,
        })
    }

    pub fn is_loop(&self) -> bool {
        self.count >= LOOP
    }

    /// When the job is trusted again. As with a container, that is once it has run twice as long as
    /// it last did.
    pub fn outlived_at(&self) -> Timestamp {
        time::after(self.last, SETTLING.max(self.last_run * 2))
    }

    /// What these failures make of a job that is not failing just now: `None` unless it is in a
    /// loop. Only a failure after the grace shows that the loop has lasted.
    pub fn course(&self, facts: &Facts) -> Option<Course> {
        if !self.is_loop() || facts.has_passed(self.outlived_at()) {
            return None;
        }
        let has_lasted = self.last >= time::after(self.first, facts.tolerance.error_grace);
        Some(if has_lasted {
            Course::Final
        } else {
            Course::Inconclusive
        })
    }
}

/// How a job is set to checkpoint, and how its checkpoints go.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cadence {
    /// The interval, or the pause between two checkpoints if that is longer.
    pub interval: Duration,
    /// How long the last completed one took.
    pub last_duration: Duration,
    /// The timeout of one that is under way, if none has failed since the last that completed.
    pub in_progress: Option<Duration>,
}

impl Cadence {
    /// How old the last checkpoint may be, where `--max-checkpoint-age` does not say.
    pub fn longest_gap(&self) -> Duration {
        let usual = self
            .interval
            .saturating_add(self.last_duration)
            .saturating_mul(INTERVALS);
        usual
            .max(LEAST_CHECKPOINT_AGE)
            .saturating_add(self.in_progress.unwrap_or_default())
    }
}
