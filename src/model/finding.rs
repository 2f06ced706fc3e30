//! Something worth telling the user, under a stable code.

use serde::Serialize;

use super::{FailureReason, Suggestion, display_as_serialized};

/// A finding's public name, with the manual's entry for it. Declared with [`crate::finding_codes!`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub meaning: &'static str,
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// Declares codes as constants, and `ALL`, from which the manual, `--accept` and completion are made.
#[macro_export]
macro_rules! finding_codes {
    ($($constant:ident = $name:literal: $meaning:literal;)+) => {
        $(pub const $constant: $crate::model::Code = $crate::model::Code { name: $name, meaning: $meaning };)+
        pub const ALL: &[$crate::model::Code] = &[$($constant),+];
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Blocker,
    Warning,
    Info,
}
display_as_serialized!(Severity);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    /// The cause with its evidence: lower case, no final full stop. Cluster text may go in raw; output masks it.
    pub message: String,
    pub next: Option<Suggestion>,
    /// Whether `--accept` lets a write go on in spite of this blocker.
    pub acceptable: bool,
    /// For a finding that is a failed request.
    #[serde(skip)]
    pub reason: Option<FailureReason>,
}

impl Finding {
    /// A risk that the user may accept by its code.
    pub fn blocker(code: Code, message: impl Into<String>) -> Self {
        Self {
            acceptable: true,
            ..Self::refusal(code, message)
        }
    }

    /// A blocker that accepting would not help with: the operator would reject the write, or it has already failed.
    pub fn refusal(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Blocker,
            message: message.into(),
            next: None,
            acceptable: false,
            reason: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::refusal(code, message).softened(Severity::Warning)
    }

    pub fn info(code: Code, message: impl Into<String>) -> Self {
        Self::refusal(code, message).softened(Severity::Info)
    }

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
