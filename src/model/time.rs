//! Times as people read them.

use std::time::Duration;

use jiff::Timestamp;

/// Time passed since `then`; none when a clock runs ahead of ours.
pub fn since(then: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(then).try_into().unwrap_or_default()
}

/// `start` plus `span`, or the latest time there is if that overflows.
pub fn after(start: Timestamp, span: Duration) -> Timestamp {
    start.checked_add(span).unwrap_or(Timestamp::MAX)
}

/// In one unit, as kubectl's AGE column.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    brief(since(then, now))
}

/// A span in one unit, such as `90s` or `3h`.
pub fn brief(span: Duration) -> String {
    match span.as_secs() {
        seconds @ 0..120 => format!("{seconds}s"),
        seconds @ 120..7_200 => format!("{}m", seconds / 60),
        seconds @ 7_200..172_800 => format!("{}h", seconds / 3_600),
        seconds @ 172_800..63_072_000 => format!("{}d", seconds / 86_400),
        seconds => format!("{}y", seconds / 31_536_000),
    }
}

/// Epoch milliseconds. Operators write 0 for "not known".
pub fn from_millis(millis: i64) -> Option<Timestamp> {
    if millis > 0 {
        Timestamp::from_millisecond(millis).ok()
    } else {
        None
    }
}
