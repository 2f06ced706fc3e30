//! What the API server's errors mean, in words that are safe to show.
//!
//! A raw error body is never kept: a 422 can echo the whole object, credentials included.

use http::StatusCode;
use kube::core::Status;

use super::connect::TransportError;
use crate::model::{Fact, Failure, FailureReason};
use crate::secrets::mask;

const LONGEST_MESSAGE: usize = 800;
const WEBHOOK_DOWN: &str = "failed calling webhook";

/// Why a request failed, sorted by what the caller can do about it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ApiError {
    #[error("the server does not accept these credentials (Unauthorized)")]
    Unauthorized,
    #[error("{0}")]
    Forbidden(String),
    #[error("not found")]
    NotFound,
    #[error("the server does not have this resource type")]
    NotServed,
    #[error("the --from-dump files hold none")]
    NotSaved,
    #[error("it already exists")]
    AlreadyExists,
    /// A test of the patch failed, or a precondition did.
    #[error("it changed since it was read")]
    Stale,
    #[error("unknown field {}", .0.join(", "))]
    UnknownFields(Vec<String>),
    /// Validation or a webhook said no.
    #[error("{0}")]
    Rejected(String),
    /// Nothing was done, for a reason that may pass.
    #[error("{0}")]
    NotTaken(String),
    /// No certain answer: a write may have landed.
    #[error("{0}")]
    Unavailable(String),
}

impl ApiError {
    pub fn from_reply(code: StatusCode, body: &[u8]) -> Self {
        let status: Status = serde_json::from_slice(body).unwrap_or_default();
        Self::from_status(&Status {
            code: code.as_u16(),
            ..status
        })
    }

    pub fn from_status(status: &Status) -> Self {
        let names_object = status
            .details
            .as_ref()
            .is_some_and(|details| !details.name.is_empty());
        let said = || match without_values(&status.message) {
            said if said.is_empty() => format!("the server answered {}", status.code),
            said => said,
        };
        let message = || mask::scrub(&said()).into_owned();
        let from_webhook = status.message.starts_with("admission webhook");
        match status.code {
            400 if status.message.contains("does not support dry run") => {
                Self::Unavailable(message())
            }
            _ if from_webhook => Self::Rejected(mask::quote(&said())),
            401 => Self::Unauthorized,
            403 => Self::Forbidden(message()),
            404 if names_object => Self::NotFound,
            404 => Self::NotServed,
            409 if status.reason == "AlreadyExists" => Self::AlreadyExists,
            409 => Self::Stale,
            400 | 422 => match status.message.rsplit_once("strict decoding error:") {
                Some((_, faults)) => Self::UnknownFields(unknown_fields(faults)),
                // A failed JSON patch test is a 422 that names nothing.
                None if status.code == 422 && !names_object => Self::Stale,
                None => Self::Rejected(mask::quote(&said())),
            },
            405 | 413 | 415 => Self::Rejected(mask::quote(&said())),
            429 => Self::NotTaken(message()),
            500 if status.message.contains(WEBHOOK_DOWN) => Self::NotTaken(message()),
            _ => Self::Unavailable(message()),
        }
    }

    pub fn from_kube(error: &kube::Error) -> Self {
        match (error, TransportError::within(error)) {
            (kube::Error::Api(status), _) => Self::from_status(status),
            (kube::Error::SerdeError(_), _) => Self::garbled(),
            (_, Some(cause)) if cause.may_have_landed() => Self::Unavailable(cause.to_string()),
            (_, Some(cause)) => Self::NotTaken(cause.to_string()),
            (other, None) => Self::Unavailable(other.to_string()),
        }
    }

    /// Whether the same request might well succeed a moment later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::NotTaken(_) | Self::Unavailable(_))
    }

    pub fn is_webhook_down(&self) -> bool {
        matches!(self, Self::NotTaken(message) if message.contains(WEBHOOK_DOWN))
    }

    pub fn garbled() -> Self {
        Self::Unavailable("the server's reply is not what a Kubernetes API server sends".to_owned())
    }

    pub fn into_fact<T>(self) -> Fact<T> {
        match self {
            Self::Forbidden(_) => Fact::Forbidden,
            Self::NotFound | Self::NotServed => Fact::Absent,
            other => Fact::Unknown(other.to_string()),
        }
    }

    /// `doing` completes "cannot …".
    pub fn into_failure(self, doing: impl std::fmt::Display) -> Failure {
        let reason = match self {
            Self::Unauthorized | Self::Forbidden(_) => FailureReason::Forbidden,
            Self::NotFound | Self::NotServed | Self::NotSaved => FailureReason::NotFound,
            Self::NotTaken(_) | Self::Unavailable(_) => FailureReason::Connection,
            _ => FailureReason::Other,
        };
        Failure::new(reason, format!("cannot {doing}: {self}"))
    }
}

fn unknown_fields(faults: &str) -> Vec<String> {
    faults
        .split("unknown field \"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .map(str::to_owned)
        .collect()
}

/// Cuts the echoed value out of each `Invalid value: VALUE: reason`.
fn without_values(message: &str) -> String {
    let mut parts = message.split("Invalid value: ");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let mut quoted = serde_json::Deserializer::from_str(part).into_iter::<String>();
        let value_end = match quoted.next() {
            Some(Ok(_)) => quoted.byte_offset(),
            _ => end_of_go_value(part),
        };
        kept.push_str("Invalid value");
        kept.push_str(part.get(value_end..).unwrap_or_default());
    }
    kept.chars().take(LONGEST_MESSAGE).collect()
}

/// Where Go's rendering of a value ends: of a map, a struct, a number, or a string with escapes
/// that JSON lacks. If the end cannot be told, all of `text` counts as the value.
fn end_of_go_value(text: &str) -> usize {
    let closings = ["}: ", "]: ", "\": "]
        .into_iter()
        .filter_map(|end| text.rfind(end));
    match closings.max() {
        Some(at) => at + 1,
        None if text.contains(['{', '[', '"']) => text.len(),
        None => text.find(": ").unwrap_or(text.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn echoed_values_are_cut_out() {
        for (message, expected) in [
            (
                r#"x: Invalid value: "a\": hunter2": must be short"#,
                "x: Invalid value: must be short",
            ),
            (
                r#"x: Invalid value: v1.Store{Password:"hunter2"}: is immutable"#,
                "x: Invalid value: is immutable",
            ),
            (
                "x: Invalid value: map[password:hunter2]: no",
                "x: Invalid value: no",
            ),
            (
                "x: Invalid value: 123456: too big",
                "x: Invalid value: too big",
            ),
            (
                r#"x: Invalid value: "{\"password\":\"hunter2"#,
                "x: Invalid value",
            ),
        ] {
            assert_eq!(without_values(message), expected);
        }
    }
}
