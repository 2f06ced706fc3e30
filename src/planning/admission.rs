//! What the API server's answer to a tried write means for the plan.

use serde_json::Value;

use super::options::{DryRun, WriteOptions};
use super::request::{Intent, WriteRequest};
use super::stored;
use crate::model::{Action, Admission, Edit, Fact, Facts, Finding, Object, Target, codes};
use crate::systems;

/// The wanted spec with the server's defaults, so that the diff shows only real changes; and the
/// server's objections.
pub fn as_stored(
    intent: &Intent,
    live: &Object,
    wanted: Value,
    facts: &Facts,
) -> (Value, Vec<Finding>) {
    if wanted == *live.spec() || systems::view_of(live.resource).is_some() {
        return (wanted, Vec::new());
    }
    let trial = Edit::of(live)
        .set(&["spec"], wanted.clone())
        .step("try the spec");
    let findings = of_write(intent, &trial.action, live, facts);
    match facts.dry_run(&trial.action) {
        Fact::Present(Admission::Admitted(Some(stored))) => (stored.spec().clone(), findings),
        _ => (wanted, findings),
    }
}

/// What speaks against a write, by the server's answer to a trial of it.
pub fn of_write(intent: &Intent, action: &Action, live: &Object, facts: &Facts) -> Vec<Finding> {
    match facts.dry_run(action) {
        Fact::Present(Admission::Admitted(Some(stored))) => {
            let before = (*action.object() == Target::of(live)).then_some(live);
            stored::of_write(action, before, stored)
        }
        answer => Vec::from_iter(refusal(intent, answer)),
    }
}

/// A server that could not be asked is an objection only where the user wanted it asked.
fn refusal(intent: &Intent, answer: Fact<&Admission>) -> Option<Finding> {
    match answer {
        Fact::Present(Admission::Rejected(reason)) => Some(rejected(reason)),
        Fact::Present(Admission::UnknownFields(fields)) => {
            Some(unknown_fields(intent.request, fields))
        }
        Fact::Forbidden => Some(may_not_write(intent)),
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

/// The finding for a user who may not even try the write.
pub fn may_not_write(intent: &Intent) -> Finding {
    let message = format!(
        "you may not make this write to {} (forbidden)",
        intent.target
    );
    error_unless_dry_run(intent.options, message)
}

/// The blocker can be accepted, since a quota that is full now has room once the resource is gone.
pub fn of_recreation(creation: &Action, live: &Object, facts: &Facts) -> Vec<Finding> {
    let why = match facts.dry_run(creation).known() {
        Ok(Some(Admission::Admitted(Some(stored)))) => {
            return stored::of_write(creation, Some(live), stored);
        }
        Ok(Some(Admission::Admitted(None))) => return Vec::new(),
        Ok(Some(Admission::Rejected(reason) | Admission::WebhookDown(reason))) => reason.clone(),
        Ok(Some(Admission::UnknownFields(fields))) => {
            format!("unknown field {}", fields.join(", "))
        }
        Ok(None) => "not found".to_owned(),
        Err(why) => why,
    };
    let message = format!("it would be deleted, and a trial of creating it again failed: {why}");
    vec![Finding::acceptable_blocker(codes::CANNOT_RECREATE, message)]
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
