//! What `record` stores about a version that something else deployed, and what it reports.

use super::guards;
use super::options::{DryRun, WriteOptions};
use super::resource::ResourceWithHistory;
use crate::history::Record;
use crate::model::{Failure, Finding, Health, Outcome, ResultItem, RolloutResult, codes};

/// Fills in what would be stored and what speaks against it. Returns whether to go on and store it.
pub fn plan(
    resource: &mut ResourceWithHistory,
    options: &WriteOptions,
    result: &mut ResultItem,
) -> Result<bool, Failure> {
    let live = resource.existing()?;
    let unstored = resource
        .history
        .timeline
        .iter()
        .filter(|revision| !revision.stored);
    result.steps = unstored
        .map(|revision| format!("store revision {}", revision.number))
        .collect();
    result.revision = resource.history.current_number();
    result.version = resource.system.version(live.spec());
    result.findings = guards::for_record(&resource.target, live, &resource.history, options);
    if let Some(current) = resource
        .history
        .timeline
        .iter_mut()
        .find(|revision| revision.current && !revision.stored)
    {
        current.seen.cause = options.message.clone().or(current.seen.cause.take());
    }
    if result.findings.iter().any(Finding::blocks) {
        result.outcome = if result.met_error() {
            Outcome::NotAttempted
        } else {
            Outcome::Refused
        };
        return Ok(false);
    }
    if options.dry_run != DryRun::None {
        result.outcome = if result.steps.is_empty() {
            Outcome::Unchanged
        } else {
            Outcome::Planned
        };
        return Ok(false);
    }
    Ok(true)
}

/// Takes the end of the wait into the result. Returns the health that it shows of the recorded
/// spec, which is none unless that spec `is_still_live`.
pub fn conclude(
    result: &mut ResultItem,
    rollout: RolloutResult,
    is_still_live: bool,
) -> Option<Health> {
    result.outcome = match rollout.outcome {
        Outcome::Succeeded if !is_still_live => Outcome::Superseded,
        Outcome::Succeeded if !result.changed => Outcome::Unchanged,
        outcome => outcome,
    };
    result.findings.extend(rollout.findings);
    if result.outcome == Outcome::Superseded {
        let message = "the spec was changed again before its outcome was seen";
        result
            .findings
            .push(Finding::hard_blocker(codes::OVERWRITTEN, message));
    }
    if !is_still_live {
        return None;
    }
    match rollout.outcome {
        Outcome::Succeeded if rollout.tried_spec => Some(Health::Good),
        Outcome::Failed => Some(Health::Failed),
        Outcome::RolledBack => Some(Health::RolledBack),
        _ => None,
    }
}

/// Whether a record takes on the health that was just seen. A version that once ran stays one to go
/// back to, whatever ails it today, unless it has `failed_its_trial`: it relapsed under the same
/// command that first recorded it.
pub fn takes_health(record: &Record, health: Health, failed_its_trial: bool) -> bool {
    record.health != health
        && (failed_its_trial || (record.health != Health::Good && !record.relapsed))
}

#[cfg(test)]
mod tests;
