//! How a run of the plugin ended. Every assertion prints the whole run when it fails.

use std::fmt;
use std::ops::Range;

use serde_json::Value;
use streamops_lab::{Lab, Object, Request};

pub struct Outcome {
    pub command: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub(super) trace: Option<Trace>,
}

/// Where in a lab's request log a run lies.
pub(super) struct Trace {
    pub lab: Lab,
    pub user: String,
    pub marks: Range<u64>,
}

impl Trace {
    pub fn requests(&self) -> Vec<Request> {
        self.lab.requests(&self.user, self.marks.clone())
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code}\n{self}");
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// On either output.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "expected {text:?}\n{self}"
        );
        self
    }

    /// On neither output.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "did not expect {text:?}\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "expected {text:?} on stdout\n{self}"
        );
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "expected {text:?} on stderr\n{self}"
        );
        self
    }

    /// The value at a JSON pointer into the only item.
    #[track_caller]
    pub fn item_has(self, pointer: &str, expected: impl Into<Value>) -> Self {
        let expected = expected.into();
        assert!(
            self.item().pointer(pointer) == Some(&expected),
            "expected {expected} at {pointer}\n{self}"
        );
        self
    }

    /// Some item has a finding with this code.
    #[track_caller]
    pub fn finds(self, code: &str) -> Self {
        assert!(
            self.finding_codes().iter().any(|found| found == code),
            "expected the finding {code}\n{self}"
        );
        self
    }

    /// It sent the API server no request that could change anything.
    #[track_caller]
    pub fn writes_nothing(self) -> Self {
        let writes = self.writes();
        assert!(
            writes.is_empty(),
            "expected no write, but saw {writes:#?}\n{self}"
        );
        self
    }

    /// Every run is held to the schema, whether or not its test reads what it printed.
    pub(super) fn assert_documents_fit_the_schema(&self) {
        let documents = serde_json::Deserializer::from_str(&self.stdout).into_iter();
        for document in documents.map_while(Result::ok) {
            if let Err(fault) = super::schema::check(&document) {
                panic!("stdout breaks docs/schema.json: {fault}\n{self}");
            }
        }
    }

    /// Stdout as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(document) => document,
            Err(error) => panic!("stdout is not one JSON document: {error}\n{self}"),
        }
    }

    #[track_caller]
    pub fn items(&self) -> Vec<Value> {
        self.json().items("/items").to_vec()
    }

    /// The only item.
    #[track_caller]
    pub fn item(&self) -> Value {
        let mut items = self.items();
        assert!(items.len() == 1, "expected one item\n{self}");
        items.remove(0)
    }

    #[track_caller]
    pub fn finding_codes(&self) -> Vec<String> {
        let items = self.items();
        items
            .iter()
            .flat_map(|item| item.items("/findings"))
            .map(|finding| finding.text("/code").into())
            .collect()
    }

    /// What its user asked of the API server while it ran.
    #[track_caller]
    pub fn requests(&self) -> Vec<Request> {
        self.trace.as_ref().expect("a run in a lab").requests()
    }

    #[track_caller]
    pub fn writes(&self) -> Vec<Request> {
        self.requests()
            .into_iter()
            .filter(Request::is_write)
            .collect()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = self
            .code
            .map_or("killed".into(), |code| format!("exit {code}"));
        let Self {
            command,
            stdout,
            stderr,
            ..
        } = self;
        write!(
            formatter,
            "$ kubectl streamops {command}\n--- stdout\n{stdout}--- stderr\n{stderr}--- {end}"
        )
    }
}
