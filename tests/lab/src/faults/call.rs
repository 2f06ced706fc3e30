//! A request, named so that the same one can be found in another run and another namespace.

use std::fmt;

use http::{Method, header, request::Parts};

/// Hexadecimal runs this long are job ids, hashes and tokens, which differ from run to run.
const RANDOM_RUN: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// Such as `PATCH flinkdeployments/job`, `WATCH pods` or `TRY risingwaves/db` for a dry run.
    pub label: String,
    /// How many calls with this label came before. Concurrent reads have no order, so a plain
    /// position would not do.
    pub occurrence: usize,
    /// Whether it could change something.
    pub is_write: bool,
    pub token: String,
}

impl Call {
    pub(super) fn of(head: &Parts, earlier: &[Call]) -> Self {
        let (path, query) = (head.uri.path(), head.uri.query().unwrap_or_default());
        let parameter = |name: &str| {
            query
                .split('&')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let verb = if parameter("watch").is_some() {
            "WATCH"
        } else if parameter("dryRun").is_some() {
            "TRY"
        } else {
            head.method.as_str()
        };
        let within_namespace = path
            .split_once("/namespaces/")
            .and_then(|(_, rest)| rest.split_once('/'));
        let mut label = format!("{verb} {}", within_namespace.map_or(path, |(_, rest)| rest));
        for selector in ["labelSelector", "fieldSelector"]
            .into_iter()
            .filter_map(parameter)
        {
            label = format!(
                "{label}?{}",
                selector
                    .replace("%3D", "=")
                    .replace("%2F", "/")
                    .replace("%2C", ",")
            );
        }
        let label = without_random_runs(&label);
        let credential = head
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok());
        Self {
            occurrence: earlier.iter().filter(|call| call.label == label).count(),
            is_write: head.method != Method::GET && verb != "TRY" && !path.contains("/selfsubject"),
            token: credential
                .unwrap_or_default()
                .trim_start_matches("Bearer ")
                .to_owned(),
            label,
        }
    }

    pub fn is_watch(&self) -> bool {
        self.label.starts_with("WATCH")
    }
}

impl fmt::Display for Call {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} #{}", self.label, self.occurrence + 1)
    }
}

fn without_random_runs(text: &str) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let masked = text.split_inclusive(is_separator).map(|piece| {
        let word = piece.trim_end_matches(is_separator);
        let is_random = word.len() >= RANDOM_RUN && word.chars().all(|c| c.is_ascii_hexdigit());
        if is_random {
            piece.replacen(word, "*", 1)
        } else {
            piece.to_owned()
        }
    });
    masked.collect()
}
