//! Durations as kubectl's flags spell them.

use std::time::Duration;

use kube::core::duration::ParseError;

/// Go's own limit, about 292 years. It also keeps `Instant + Duration` from overflowing.
const LONGEST: Duration = Duration::from_nanos(i64::MAX as u64);
const MALFORMED: &str = "expected a duration such as 30s, 5m or 1h30m (units: ns, us, ms, s, m, h)";

/// Reads a Go duration (`90s`, `1h30m`, `1.5h`) or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    if text.starts_with('-') {
        return Err("a duration cannot be negative");
    }
    let mut text = text.strip_prefix('+').unwrap_or(text).to_owned();
    // Empty text becomes a unit alone, which is an error. kube would read it as 0: no limit.
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        text.push('s');
    }
    // kube skips a second sign, and a final 0 that has no unit. Go refuses both.
    if text.starts_with(['+', '-']) || text.ends_with('0') {
        return Err(MALFORMED);
    }
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if duration <= LONGEST => Ok(duration.into()),
        Ok(_) | Err(ParseError::Overflow) => Err("that duration is too long"),
        Err(_) => Err(MALFORMED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_go_durations_and_bare_seconds() {
        for (text, millis) in [
            ("0", 0),
            ("45", 45_000),
            ("1h30m", 5_400_000),
            ("1.5s", 1500),
            (".5m", 30_000),
            ("+2m250ms", 120_250),
        ] {
            assert_eq!(
                parse_duration(text),
                Ok(Duration::from_millis(millis)),
                "{text}"
            );
        }
    }

    #[test]
    fn refuses_malformed_negative_and_overlong_durations() {
        for text in [
            "",
            "s",
            "1.5",
            "1d",
            "5 m",
            "1m30",
            "1m0",
            "+",
            "++",
            "+-1s",
            "3000000h",
            "-1s",
            "1..2s",
            "1e3s",
            "infs",
            "99999999999999999999h",
        ] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
