//! The API server's clock, from its `Date` headers. Ages are judged by it: a laptop's clock that
//! runs two minutes ahead would otherwise turn every passing error into a failure.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use http::{HeaderMap, header::DATE};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

/// The header has whole seconds and takes time to arrive, so a smaller difference says nothing.
const NOISE: SignedDuration = SignedDuration::from_secs(3);

/// Clones share what they have learnt.
#[derive(Clone, Default)]
pub struct ServerClock {
    millis_ahead: Arc<AtomicI64>,
}

impl ServerClock {
    pub fn now(&self) -> Timestamp {
        let (ours, ahead) = (Timestamp::now(), self.millis_ahead.load(Ordering::Relaxed));
        ours.checked_add(SignedDuration::from_millis(ahead))
            .unwrap_or(ours)
    }

    pub(super) fn set_from(&self, headers: &HeaderMap) {
        let Some(Ok(date)) = headers
            .get(DATE)
            .map(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()))
        else {
            return;
        };
        if self.now().duration_since(date).abs() > NOISE {
            self.millis_ahead.store(
                date.as_millisecond() - Timestamp::now().as_millisecond(),
                Ordering::Relaxed,
            );
        }
    }
}
