//! What `record` stores about a version that something else deployed, and what it reports.

use super::guards;
use super::options::{DryRun, WriteOptions};
use super::resource::ResourceWithHistory;
use crate::history::{Record, continuity};
use crate::model::{
    Failure, Finding, Health, Outcome, ResultItem, RolloutResult, StateProof, codes,
};

/// Fills in what would be stored and what speaks against it. Returns whether to go on and store it.
pub fn plan(
    resource: &mut ResourceWithHistory,
    options: &WriteOptions,
    result: &mut ResultItem,
) -> Result<bool, Failure> {
    if accepts_loss(options) {
        continuity::accept_losses(&mut resource.history);
    }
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

/// Whether the user has said to do without state that was lost.
pub fn accepts_loss(options: &WriteOptions) -> bool {
    options
        .accept
        .iter()
        .any(|code| code == codes::STATE_LOST.name)
}

/// Reports a loss that history knows of already, for a `record` that does not wait.
pub fn report_loss(resource: &ResourceWithHistory, result: &mut ResultItem) {
    if let Some(run) = resource.history.run.as_ref().filter(|run| run.is_lost()) {
        result.outcome = Outcome::Failed;
        (result.proof, result.state) = (Some(StateProof::Lost), Some(run.state));
        result
            .findings
            .push(continuity::loss(run, &resource.target));
    }
}

/// With `--require-proof`, a job that keeps state must say that it restored some.
pub fn require_proof(resource: &ResourceWithHistory, result: &mut ResultItem) {
    let live = resource.live.as_ref();
    let keeps_state = live.is_some_and(|live| resource.system.restores_state(live.spec()));
    if keeps_state && result.went_well() && result.proof.is_none() {
        let message = "the job does not confirm that it restored any state";
        result
            .findings
            .push(Finding::warning(codes::NO_PROOF, message));
        result.proof = Some(StateProof::NotVerified);
    }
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
    (result.proof, result.state) = (rollout.proof, rollout.state);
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
        // History tells of a loss by the run, which may be a restart of a good revision.
        _ if rollout.proof == Some(StateProof::Lost) => None,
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
