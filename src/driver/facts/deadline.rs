//! How long a command goes on, and how it paces its retries.

use std::time::Duration;

use tokio::time::Instant;

use crate::cluster::Cluster;
use crate::driver::handle::Driver;
use crate::planning::options::WriteOptions;

/// However short `--timeout` is, one look at the cluster gets this long.
pub const SHORTEST_LOOK: Duration = Duration::from_secs(5);
/// How often a write is tried before its failure is reported.
pub const MOST_ATTEMPTS: u32 = 8;
/// This is as good as no limit, and cannot overflow when it is added to a time.
const FOR_EVER: Duration = Duration::from_secs(365 * 24 * 3600);

/// A moment at which to give up, by our own clock.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(pub(super) Instant);

impl Deadline {
    pub fn after(span: Duration) -> Self {
        Self(Instant::now() + span.min(FOR_EVER))
    }

    /// For a write, a `--timeout` of zero is no limit.
    pub fn of_write(options: &WriteOptions) -> Self {
        Self::after(if options.timeout.is_zero() {
            FOR_EVER
        } else {
            options.timeout
        })
    }

    pub fn later_by(self, span: Duration) -> Self {
        Self(self.0 + span.min(FOR_EVER))
    }

    pub fn has_passed(self) -> bool {
        Instant::now() >= self.0
    }

    /// `None` when the work outlasts the deadline.
    pub async fn limit<T>(self, work: impl Future<Output = T>) -> Option<T> {
        tokio::time::timeout_at(self.0.max(Instant::now() + SHORTEST_LOOK), work)
            .await
            .ok()
    }
}

/// Waits a little longer before each further attempt.
pub async fn back_off(attempt: u32) {
    tokio::time::sleep(Duration::from_millis(20 << attempt.min(6))).await;
}

impl Driver<'_> {
    /// Lets no single request outlast a command's `--timeout`, whatever `--request-timeout` allows.
    pub fn limit_requests(&mut self, timeout: Duration) {
        if let Cluster::Live(api) = &mut self.cluster {
            api.request_timeout = timeout.max(SHORTEST_LOOK);
        }
    }
}
