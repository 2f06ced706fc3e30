//! The writes that one wish comes to: a savepoint first, the change itself, and a rollback if that fails.

use super::execute::Run;
use super::propose::{Intent, Proposal, propose};
use super::{Driver, Wish};
use crate::model::{
    Facts, Failure, Finding, Outcome, Request, ResultItem, StateProof, Suggestion, codes,
};

impl Driver<'_> {
    pub(super) async fn propose(
        &self,
        intent: &Intent<'_>,
        facts: Facts,
    ) -> Result<Proposal, Failure> {
        let proposal = self.decide(facts, |facts| propose(intent, facts)).await?;
        if self.has_waited_to_settle(&proposal).await || proposal.is_behind_its_records() {
            return self
                .decide(Facts::default(), |facts| propose(intent, facts))
                .await;
        }
        Ok(proposal)
    }

    pub(super) async fn has_waited_to_settle(&self, proposal: &Proposal) -> bool {
        let Some(moment) = proposal.plan.settles_at else {
            return false;
        };
        tokio::time::sleep(crate::model::time::since(self.cluster.now(), moment)).await;
        true
    }

    /// Carries out what the user agreed to. `aged` says that time has passed since `agreed` was decided.
    pub(super) async fn execute(
        &self,
        intent: Intent<'_>,
        agreed: Proposal,
        aged: bool,
        label: &str,
        compact: bool,
    ) -> ResultItem {
        let run = async |intent: Intent<'_>, agreed: Option<Proposal>, aged| {
            let mut tracker = self.ui.tracker(label.to_owned());
            tracker.compact = compact;
            let mut run = Run::new(self, intent, tracker);
            if let Err(failure) = run.carry_out(agreed, aged).await {
                run.result.findings.push(failure.into_finding());
            }
            (run.result, run.change)
        };
        let Wish::Upgrade(changes) = intent.wish else {
            return run(intent, Some(agreed), aged).await.0;
        };

        let earlier = agreed
            .standing(intent.wish)
            .map(|(_, write)| write.accepted.clone());
        let spent = earlier.unwrap_or_else(|| agreed.accepted.clone());
        let mut savepoint = None;
        if changes.savepoint_first && agreed.writes() {
            let options = intent.options.for_part("savepoint");
            let (taken, _) = run(
                Intent {
                    wish: &Wish::Plain(Request::Savepoint),
                    options: &options,
                    ..intent
                },
                None,
                true,
            )
            .await;
            if !taken.went_well() {
                return taken;
            }
            savepoint = Some(taken);
        }
        // The savepoint's own record is the current revision now.
        let options = super::WriteOptions {
            if_current: intent
                .options
                .if_current
                .clone()
                .filter(|_| savepoint.is_none()),
            ..intent.options.clone()
        };
        let (mut result, change) = run(
            Intent {
                options: &options,
                ..intent
            },
            Some(agreed),
            aged || savepoint.is_some(),
        )
        .await;
        if let Some(savepoint) = savepoint {
            result.changed |= savepoint.changed;
            result.steps.splice(..0, savepoint.steps);
            result.findings.extend(savepoint.findings);
        }
        if changes.rollback_on_failure
            && matches!(
                result.outcome,
                Outcome::Failed | Outcome::RolledBack | Outcome::TimedOut
            )
        {
            match change.filter(|_| result.proof != Some(StateProof::Lost)) {
                Some((failed, before)) => {
                    let wish = Wish::Undo {
                        upgrade: intent.wish.arguments(),
                        failed,
                        before,
                    };
                    let mut options = intent.options.for_part("rollback");
                    options
                        .accept
                        .retain(|code| !spent.contains(code) || holds_for_any_write(code));
                    add_rollback(
                        &mut result,
                        run(
                            Intent {
                                wish: &wish,
                                options: &options,
                                ..intent
                            },
                            None,
                            true,
                        )
                        .await
                        .0,
                    );
                }
                None if result.proof == Some(StateProof::Lost) => result.findings.push(
                    not_rolled_back("a rollback would not bring the lost state back"),
                ),
                None => result.findings.push(not_rolled_back(
                    "this command did not make the change that failed",
                )),
            }
        }
        result
    }
}

/// Any other risk was accepted for the job as the plan showed it, and not for what the failure has left of it.
fn holds_for_any_write(code: &str) -> bool {
    crate::ownership::codes::ALL
        .iter()
        .chain([&codes::SECRETS_IN_CONFIG_MAP])
        .any(|known| known.name == code)
}

fn not_rolled_back(why: &str) -> Finding {
    Finding::warning(codes::AUTOMATIC_ROLLBACK, format!("not rolled back: {why}"))
}

fn add_rollback(upgrade: &mut ResultItem, rollback: ResultItem) {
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
            Finding::refusal(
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
