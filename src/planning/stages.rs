//! The writes that come with an upgrade: a savepoint before it, and a rollback after its failure.

use super::options::WriteOptions;
use super::proposal::Proposal;
use super::request::{Intent, SpecChange, WriteRequest};
use crate::model::{Finding, Outcome, Plan, ResultItem, StateProof, Suggestion, codes};
use crate::ownership;

/// What speaks against the savepoint speaks against the upgrade that is to follow it.
pub fn add_savepoint_blockers(upgrade: &mut Plan, savepoint: Plan) {
    let mut blockers = savepoint.findings;
    blockers.retain(|finding| finding.blocks() && !upgrade.findings.contains(finding));
    // The upgrade itself does apply, so a set must not pass over this target.
    for blocker in blockers
        .iter_mut()
        .filter(|blocker| blocker.code == codes::UNSUPPORTED)
    {
        blocker.code = codes::CHANGE_DOES_NOT_FIT;
    }
    upgrade.findings.extend(blockers);
}

/// Takes the result of the savepoint into that of the upgrade.
pub fn add_savepoint(upgrade: &mut ResultItem, savepoint: ResultItem) {
    upgrade.changed |= savepoint.changed;
    upgrade.steps.splice(..0, savepoint.steps);
    upgrade.findings.extend(savepoint.findings);
}

/// What `--rollback-on-failure` makes of an upgrade's result.
pub enum AfterUpgrade {
    /// It did not fail, or no rollback was asked for.
    Keep,
    RollBack(WriteRequest),
    /// It failed, and this says why it is left as it is.
    Leave(Finding),
}

/// `change` is what this run, or the earlier one that it carried on, did to the spec.
pub fn after_upgrade(
    request: &WriteRequest,
    result: &ResultItem,
    change: Option<SpecChange>,
) -> AfterUpgrade {
    let has_failed = matches!(
        result.outcome,
        Outcome::Failed | Outcome::RolledBack | Outcome::TimedOut
    );
    if !has_failed || !request.rolls_back_on_failure() {
        return AfterUpgrade::Keep;
    }
    if result.proof == Some(StateProof::Lost) {
        return AfterUpgrade::Leave(not_rolled_back(
            "a rollback would not bring the lost state back",
        ));
    }
    match change {
        Some(failed) => AfterUpgrade::RollBack(WriteRequest::Undo {
            upgrade: request.arguments(),
            failed,
        }),
        None => AfterUpgrade::Leave(not_rolled_back(
            "this command did not make the change that failed",
        )),
    }
}

/// The options of the automatic rollback, without the acceptances that the upgrade has used up.
pub fn rollback_options(intent: &Intent, upgrade: &Proposal) -> WriteOptions {
    let spent = upgrade
        .standing(intent.request)
        .map_or(&upgrade.accepted, |(_, earlier)| &earlier.accepted);
    let mut options = intent.options.for_part("rollback");
    options
        .accept
        .retain(|code| !spent.contains(code) || holds_for_any_write(code));
    options
}

/// Any other risk was accepted for the job as the plan showed it, and not for what the failure has
/// left of it.
fn holds_for_any_write(code: &str) -> bool {
    ownership::codes::ALL
        .iter()
        .chain([&codes::SECRETS_IN_CONFIG_MAP])
        .any(|known| known.name == code)
}

fn not_rolled_back(why: &str) -> Finding {
    Finding::warning(codes::AUTOMATIC_ROLLBACK, format!("not rolled back: {why}"))
}

/// Takes the result of the automatic rollback into that of the upgrade, which stays a failure.
pub fn add_rollback(upgrade: &mut ResultItem, rollback: ResultItem) {
    let version = rollback
        .version
        .as_deref()
        .unwrap_or("the previous version");
    let (outcome, finding) = match rollback.outcome {
        _ if rollback.went_well() => (
            Outcome::RolledBack,
            Finding::info(
                codes::AUTOMATIC_ROLLBACK,
                format!("rolled back to {version}"),
            ),
        ),
        Outcome::Refused | Outcome::NotAttempted => (
            upgrade.outcome,
            not_rolled_back("see the blockers")
                .next(Suggestion::plugin("rollback", &upgrade.target).args(["--dry-run"])),
        ),
        other => (
            Outcome::Failed,
            Finding::hard_blocker(
                codes::AUTOMATIC_ROLLBACK,
                format!("the rollback to {version} ended as {other}"),
            ),
        ),
    };
    if outcome == Outcome::RolledBack {
        // They advised a rollback, or a look at pods that are now gone.
        upgrade
            .findings
            .iter_mut()
            .for_each(|finding| finding.next = None);
    }
    upgrade.outcome = outcome;
    upgrade.findings.push(finding);
    for finding in rollback.findings {
        if !upgrade
            .findings
            .iter()
            .any(|known| known.code == finding.code && known.message == finding.message)
        {
            upgrade.findings.push(finding);
        }
    }
    upgrade.steps.extend(rollback.steps);
    upgrade.changed |= rollback.changed;
    if rollback.revision.is_some() || rollback.changed {
        (upgrade.revision, upgrade.version) = (rollback.revision, rollback.version);
        (upgrade.proof, upgrade.restore_point) = (rollback.proof, rollback.restore_point);
    }
}

#[cfg(test)]
mod tests;
