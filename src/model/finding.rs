//! Something worth telling the user, under a stable code.

use serde::Serialize;

use super::display::display_as_serialized;
use super::{Code, Failure, FailureReason, Suggestion, codes};

/// Ordered worst first. Only a blocker stops a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocker,
    Warning,
    Info,
}
display_as_serialized!(Severity);

/// One thing that a command found, with what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    /// The cause with its evidence: lower case, no final full stop. What others wrote goes in by
    /// `mask::quote`.
    pub message: String,
    pub next: Option<Suggestion>,
    /// Whether `--accept` lets a write go on in spite of this blocker.
    pub acceptable: bool,
    /// For a finding that is a failed request.
    #[serde(skip)]
    pub reason: Option<FailureReason>,
    /// It is true, but changes nothing for the reader. Only `-o wide` and documents have it.
    #[serde(skip)]
    pub is_detail: bool,
}

impl Finding {
    /// A risk that the user may accept by its code.
    pub fn acceptable_blocker(code: Code, message: impl Into<String>) -> Self {
        Self {
            acceptable: true,
            ..Self::hard_blocker(code, message)
        }
    }

    /// A blocker that accepting would not help with: the operator would reject the write, or it has
    /// already failed.
    pub fn hard_blocker(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Blocker,
            message: message.into(),
            next: None,
            acceptable: false,
            reason: None,
            is_detail: false,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::hard_blocker(code, message).softened(Severity::Warning)
    }

    /// An info that the default view leaves out.
    pub fn detail(code: Code, message: impl Into<String>) -> Self {
        Self {
            is_detail: true,
            ..Self::info(code, message)
        }
    }

    pub fn info(code: Code, message: impl Into<String>) -> Self {
        Self::hard_blocker(code, message).softened(Severity::Info)
    }

    /// Adds the command to try next.
    pub fn next(self, command: Suggestion) -> Self {
        Self {
            next: Some(command),
            ..self
        }
    }

    /// The same finding, no more severe than `limit`.
    pub fn softened(self, limit: Severity) -> Self {
        let severity = self.severity.max(limit);
        Self {
            severity,
            acceptable: self.acceptable && severity == Severity::Blocker,
            ..self
        }
    }

    pub fn blocks(&self) -> bool {
        self.severity == Severity::Blocker
    }
}

/// Makes one target's finding of a failure, where the other targets go on.
impl From<Failure> for Finding {
    fn from(failure: Failure) -> Self {
        Self {
            next: failure.next,
            reason: Some(failure.reason),
            ..Self::hard_blocker(codes::ERROR, failure.message)
        }
    }
}
