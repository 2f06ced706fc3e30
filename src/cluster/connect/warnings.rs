//! The server's `Warning` headers, each shown once as kubectl shows them. kube drops them.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use http::{HeaderMap, header::WARNING};

/// Receives lines meant for stderr: the server's warnings, and the request log of `-v`.
pub type Notice = Arc<dyn Fn(&str) + Send + Sync>;

/// The warnings seen so far; clones share them.
#[derive(Clone)]
pub struct Warnings {
    seen: Arc<Mutex<HashSet<String>>>,
    notice: Notice,
}

impl Warnings {
    pub(super) fn new(notice: Notice) -> Self {
        Self {
            seen: Arc::default(),
            notice,
        }
    }

    /// How many distinct warnings the server has sent.
    pub fn count(&self) -> usize {
        self.seen().len()
    }

    pub(super) fn report(&self, headers: &HeaderMap) {
        for text in headers
            .get_all(WARNING)
            .iter()
            .flat_map(|value| texts(&String::from_utf8_lossy(value.as_bytes())))
        {
            if self.seen().insert(text.clone()) {
                (self.notice)(&format!("Warning: {text}"));
            }
        }
    }

    fn seen(&self) -> MutexGuard<'_, HashSet<String>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The texts in `299 - "one", 299 - "two"`. Other codes come from caches, not from Kubernetes.
fn texts(mut header: &str) -> Vec<String> {
    let mut texts = Vec::new();
    while let Some((before, quoted)) = header.split_once('"') {
        let (mut text, mut characters) = (String::new(), quoted.chars());
        while let Some(character) = characters.next().filter(|&character| character != '"') {
            let character = if character == '\\' {
                characters.next().unwrap_or(character)
            } else {
                character
            };
            text.push(if character.is_control() {
                ' '
            } else {
                character
            });
        }
        if before.trim_start_matches([',', ' ']).starts_with("299 ") && !text.is_empty() {
            texts.push(text);
        }
        header = characters.as_str();
    }
    texts
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_escapes_lists_and_dates() {
        let header = r#"299 - "field \"a\", old" "Sat, 25 Aug 2012 23:34:45 GMT", 110 cache "stale", 299 - "b""#;
        assert_eq!(super::texts(header), [r#"field "a", old"#, "b"]);
    }
}
