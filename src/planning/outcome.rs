//! Builds the result that a write reports.

use super::options::WriteOptions;
use super::proposal::Proposal;
use crate::history::Record;
use crate::model::{Finding, Outcome, ResultItem, RolloutResult, StateProof, codes};

/// Takes how a rollout ended into the result.
pub fn report(result: &mut ResultItem, rollout: RolloutResult) {
    result.outcome = rollout.outcome;
    (result.proof, result.state) = (rollout.proof, rollout.state);
    result.restore_point = rollout.restore_point.or(result.restore_point.take());
    let news: Vec<_> = rollout
        .findings
        .into_iter()
        .filter(|finding| !result.findings.contains(finding))
        .collect();
    result.findings.extend(news);
}

/// A success to which this run added no write is reported as `unchanged`.
pub fn count_as_unchanged(result: &mut ResultItem) {
    if !result.changed && matches!(result.outcome, Outcome::Succeeded | Outcome::Submitted) {
        result.outcome = Outcome::Unchanged;
    }
}

/// Reports again how a recorded write ended.
pub fn repeat(result: &mut ResultItem, record: &Record) {
    let Some(write) = &record.write else { return };
    let rollout = RolloutResult::new(write.outcome.unwrap_or(Outcome::Failed), []);
    result.revision = Some(record.revision);
    report(
        result,
        RolloutResult {
            proof: write.proof,
            restore_point: write.result.clone(),
            ..rollout
        },
    );
    count_as_unchanged(result);
}

/// With no write of its own to follow, a run has only the proof that a record kept.
pub fn recall_proof(result: &mut ResultItem, proposal: &Proposal, options: &WriteOptions) {
    if !options.require_proof || result.proof.is_some() || !result.went_well() {
        return;
    }
    match proposal
        .history
        .last_change()
        .and_then(|record| record.write.as_ref())
    {
        Some(write) if write.outcome == Some(Outcome::Succeeded) => result.proof = write.proof,
        _ if proposal.system.restores_state(proposal.live.spec()) => {
            let message = "no recorded write brought in the live spec, so the job's state cannot \
                           be vouched for";
            result
                .findings
                .push(Finding::warning(codes::NO_PROOF, message));
            result.proof = Some(StateProof::NotVerified);
        }
        _ => {}
    }
}
