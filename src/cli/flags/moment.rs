//! A time on the command line: RFC 3339, or an age.

use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;

use super::duration::parse_duration;

#[derive(Clone, Debug)]
pub struct Moment {
    pub typed: String,
    when: When,
}

#[derive(Clone, Copy, Debug)]
enum When {
    At(Timestamp),
    Ago(Duration),
}

impl Moment {
    /// `now` is the API server's, since the result is compared with times from there.
    pub fn resolve(&self, now: Timestamp) -> Timestamp {
        match self.when {
            When::At(time) => time,
            When::Ago(age) => now.checked_sub(age).unwrap_or(Timestamp::MIN),
        }
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let days = text
            .strip_suffix('d')
            .and_then(|days| days.parse::<u16>().ok());
        let when = if let Ok(time) = text.parse() {
            When::At(time)
        } else if let Some(days) = days {
            When::Ago(Duration::from_secs(u64::from(days) * 24 * 3600))
        } else if let Ok(age) = parse_duration(text)
            // A bare number could as well be a year, or seconds since 1970.
            && text.ends_with(char::is_alphabetic)
        {
            When::Ago(age)
        } else {
            return Err("expected an age such as 2h or 3d, or a time such as 2026-03-01T02:30:00Z");
        };
        Ok(Self {
            typed: text.to_owned(),
            when,
        })
    }
}
