//! What the API server's answer to a tried write means for the plan.

use serde_json::Value;

use super::options::{DryRun, WriteOptions};
use super::request::{Intent, WriteRequest};
use crate::model::{Admission, Edit, Fact, Facts, Finding, Object, codes};

/// The wanted spec with the server's defaults, so that the diff shows only real changes; and the
/// server's objection.
pub fn as_stored(
    intent: &Intent,
    live: &Object,
    wanted: Value,
    facts: &Facts,
) -> (Value, Option<Finding>) {
    if wanted == *live.spec() {
        return (wanted, None);
    }
    let trial = Edit::of(live)
        .set(&["spec"], wanted.clone())
        .step("try the spec");
    match facts.dry_run(&trial.action) {
        Fact::Present(Admission::Admitted(Some(stored))) => (stored.spec().clone(), None),
        answer => (wanted, of_write(intent, answer)),
    }
}

/// A server that could not be asked is an objection only where the user wanted it asked.
pub fn of_write(intent: &Intent, answer: Fact<&Admission>) -> Option<Finding> {
    match answer {
        Fact::Present(Admission::Rejected(reason)) => Some(rejected(reason)),
        Fact::Present(Admission::UnknownFields(fields)) => {
            Some(unknown_fields(intent.request, fields))
        }
        Fact::Forbidden => {
            let message = format!(
                "you may not make this write to {} (forbidden)",
                intent.target
            );
            Some(error_unless_dry_run(intent.options, message))
        }
        Fact::Unknown(ref reason) | Fact::Present(&Admission::WebhookDown(ref reason))
            if intent.options.dry_run == DryRun::Server =>
        {
            Some(Finding::hard_blocker(
                codes::ERROR,
                format!("the server could not try the write: {reason}"),
            ))
        }
        _ => None,
    }
}

/// The blocker can be accepted, since a quota that is full now has room once the resource is gone.
pub fn of_recreation(answer: Fact<&Admission>) -> Option<Finding> {
    let why = match answer.known() {
        Ok(Some(Admission::Admitted(_))) => return None,
        Ok(Some(Admission::Rejected(reason) | Admission::WebhookDown(reason))) => reason.clone(),
        Ok(Some(Admission::UnknownFields(fields))) => {
            format!("unknown field {}", fields.join(", "))
        }
        Ok(None) => "not found".to_owned(),
        Err(why) => why,
    };
    let message = format!("it would be deleted, and a trial of creating it again failed: {why}");
    Some(Finding::acceptable_blocker(codes::CANNOT_RECREATE, message))
}

/// An error that stops a write, and that a client-side dry run only warns of.
pub fn error_unless_dry_run(options: &WriteOptions, message: String) -> Finding {
    match options.dry_run {
        DryRun::Client => Finding::warning(codes::NOT_READABLE, message),
        DryRun::None | DryRun::Server => Finding::hard_blocker(codes::ERROR, message),
    }
}

pub fn rejected(reason: &str) -> Finding {
    Finding::hard_blocker(codes::REJECTED, format!("the server rejects it: {reason}"))
}

/// Names the line of each field, where the spec came from a manifest.
pub fn unknown_fields(request: &WriteRequest, fields: &[String]) -> Finding {
    let manifest = if let WriteRequest::Upgrade(changes) = request {
        changes.manifest.as_ref()
    } else {
        None
    };
    let located = fields.iter().map(|field| {
        let path: Vec<_> = field
            .split(['.', '[', ']'])
            .filter(|step| !step.is_empty())
            .collect();
        let place = manifest.and_then(|document| {
            Some(format!(
                "{}:{}: ",
                document.origin.file,
                document.line_of(&path)?
            ))
        });
        format!("{}unknown field {field}", place.unwrap_or_default())
    });
    let message = format!(
        "{}: it is misspelt, or the installed CRD is too old for it",
        located.collect::<Vec<_>>().join("; ")
    );
    Finding::hard_blocker(codes::UNKNOWN_FIELD, message)
}
