//! Durations as kubectl's flags spell them.

use std::time::Duration;

/// Longer spellings first, so that `ms` is not taken for `m`.
const NANOS_PER_UNIT: [(&str, f64); 8] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("µs", 1e3),
    ("μs", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("m", 60e9),
    ("h", 3600e9),
];

/// Go's own limit, about 292 years. It also keeps `Instant + Duration` from overflowing.
const MAX_NANOS: f64 = i64::MAX as f64;

/// Reads a Go duration (`90s`, `1h30m`, `1.5h`) or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    if text.starts_with('-') {
        return Err("a duration cannot be negative".into());
    }
    let nanos = nanos(text.strip_prefix('+').unwrap_or(text))
        .ok_or("expected a duration such as 30s, 5m or 1h30m (units: ns, us, ms, s, m, h)")?;
    if nanos > MAX_NANOS {
        return Err("that duration is too long".into());
    }
    Ok(Duration::from_nanos(nanos.round() as u64))
}

fn nanos(mut text: &str) -> Option<f64> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.parse().ok().map(|seconds: f64| seconds * 1e9);
    }
    let mut total = 0.0;
    while !text.is_empty() {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (rest, scale) = NANOS_PER_UNIT
            .iter()
            .find_map(|(unit, scale)| Some((rest.strip_prefix(unit)?, scale)))?;
        total += number.parse::<f64>().ok()? * scale;
        text = rest;
    }
    Some(total)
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
    fn refuses_the_rest() {
        for text in [
            "",
            "s",
            "1.5",
            "1d",
            "5 m",
            "1m30",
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
