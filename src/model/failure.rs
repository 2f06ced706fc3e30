//! The error of a whole command.

use serde::Serialize;

use super::Suggestion;

/// Why a command could not answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    pub reason: FailureReason,
    pub message: String,
    pub next: Option<Suggestion>,
}

/// The kind of a failure, for scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureReason {
    Usage,
    Connection,
    Forbidden,
    NotFound,
    Input,
    Interrupted,
    Other,
}

impl Failure {
    pub fn new(reason: FailureReason, message: impl ToString) -> Self {
        Self {
            reason,
            message: message.to_string(),
            next: None,
        }
    }

    pub fn usage(message: impl ToString) -> Self {
        Self::new(FailureReason::Usage, message)
    }

    /// Adds the command to try next.
    pub fn next(self, command: Suggestion) -> Self {
        Self {
            next: Some(command),
            ..self
        }
    }
}
