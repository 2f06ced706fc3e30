//! The savepoint before an upgrade and the rollback after it. See "Going back on failure" in the
//! manual.

use super::{
    AfterUpgrade, add_rollback, add_savepoint, add_savepoint_blockers, after_upgrade,
    rollback_options,
};
use crate::model::Outcome::{self, Failed, Refused, RolledBack, Succeeded, TimedOut};
use crate::model::{Finding, Plan, ResultItem, StateProof, Suggestion, codes};
use crate::planning::proposal::Proposal;
use crate::planning::request::{SpecChange, WriteRequest};
use crate::testing::{
    World, after, assert_rows, codes_of, command, rescaled, running, spec, target, upgraded,
    writing,
};

const UPGRADE: &str = "upgrade --image=v2 --rollback-on-failure";

fn result(outcome: Outcome) -> ResultItem {
    ResultItem::new(target(), outcome)
}

/// The result of a write that was made, as this revision.
fn written(outcome: Outcome, revision: u32, version: &str) -> ResultItem {
    ResultItem {
        changed: true,
        revision: Some(revision),
        version: Some(version.into()),
        steps: vec![format!("write {version}")],
        ..result(outcome)
    }
}

#[test]
#[rustfmt::skip]
fn an_upgrade_goes_back_only_from_a_failure_of_its_own_change() {
    let ours = || Some(SpecChange { before: spec("v1"), after: spec("v2") });
    let then = |line, result: ResultItem, change| {
        match after_upgrade(&command(line).request, &result, change) {
            AfterUpgrade::Keep => "keep",
            AfterUpgrade::RollBack(_) => "roll back",
            AfterUpgrade::Leave(_) => "say why not",
        }
    };
    let lost = ResultItem { proof: Some(StateProof::Lost), ..result(Failed) };
    assert_rows([
        ("it succeeded", then(UPGRADE, result(Succeeded), ours()), "keep"),
        ("it failed", then(UPGRADE, result(Failed), ours()), "roll back"),
        ("it timed out", then(UPGRADE, result(TimedOut), ours()), "roll back"),
        ("the operator went back, the spec did not",
            then(UPGRADE, result(RolledBack), ours()), "roll back"),
        ("no rollback was asked for", then("upgrade --image=v2", result(Failed), ours()), "keep"),
        ("it was refused", then(UPGRADE, result(Refused), None), "keep"),
        ("it was overwritten", then(UPGRADE, result(Outcome::Superseded), ours()), "keep"),
        ("somebody else made the change", then(UPGRADE, result(Failed), None), "say why not"),
        ("the state is lost", then(UPGRADE, lost, ours()), "say why not"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_automatic_rollback_undoes_no_more_than_the_upgrade_did() {
    let is_refused = |before, world: World| {
        let mut command = command("rollback --yes");
        command.request = WriteRequest::Undo {
            upgrade: command.request.arguments(),
            failed: SpecChange { before, after: spec("v2") },
        };
        let findings = command.propose(&world).unwrap().plan.findings;
        findings.iter().any(|finding| finding.code == codes::AUTOMATIC_ROLLBACK && finding.blocks())
    };
    let failed = || after([upgraded(2, "v2").ended(Failed)]);
    assert_rows([
        ("the failed program is live", is_refused(spec("v1"), failed()), false),
        ("a hotfix is live", is_refused(spec("v1"), failed().now_running("v3", 3)), true),
        ("the upgrade only rescaled", is_refused(rescaled("v2"), failed()), true),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_risk_that_let_the_upgrade_begin_is_not_accepted_for_its_rollback() {
    let is_kept = |code: &str, upgrade: &Proposal| {
        let command = command(&format!("{UPGRADE} --accept={code}"));
        rollback_options(&command.intent(), upgrade).accept == [code]
    };
    let used = ["rollout-under-way", "gitops-will-revert", "secrets-in-configmap"];
    let accepted = used.map(String::from).to_vec();
    let record = upgraded(2, "v2").open().with_write(|write| write.accepted = accepted.clone());
    let rerun = command(UPGRADE).propose(&after([record])).unwrap();
    let first = Proposal { accepted, ..writing(running(&spec("v1"), 1), spec("v2")) };
    assert_rows([
        ("the upgrade used it", is_kept("rollout-under-way", &first), false),
        ("an earlier run of it did", is_kept("rollout-under-way", &rerun), false),
        ("the upgrade had no use for it", is_kept("history-gap", &first), true),
        ("it concerns an owner", is_kept("gitops-will-revert", &first), true),
        ("it concerns the record store", is_kept("secrets-in-configmap", &first), true),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_failed_upgrade_stays_a_failure_however_its_rollback_ends() {
    // The outcome, and the revision that the job is left on.
    let ends = |upgrade, rollback| {
        let mut result = written(upgrade, 2, "v2");
        add_rollback(&mut result, rollback);
        assert_eq!(codes_of(&result.findings), "automatic-rollback");
        (result.outcome, result.revision.unwrap())
    };
    let back = |outcome| written(outcome, 3, "v1");
    assert_rows([
        ("it went back", ends(Failed, back(Succeeded)), (RolledBack, 3)),
        ("it went back after a timeout", ends(TimedOut, back(Succeeded)), (RolledBack, 3)),
        ("the rollback failed", ends(TimedOut, back(Failed)), (Failed, 3)),
        ("the rollback timed out", ends(Failed, back(TimedOut)), (Failed, 3)),
        ("the rollback was blocked", ends(Failed, result(Refused)), (Failed, 2)),
        ("a mere timeout then stays one", ends(TimedOut, result(Refused)), (TimedOut, 2)),
    ]);
}

#[test]
fn a_rollback_adds_its_steps_and_proof_and_withdraws_advice_only_if_it_went_well() {
    let advice = Suggestion::plugin("rollback", &target());
    let cause = Finding::hard_blocker(codes::POD_FAILING, "it crashes").next(advice);
    for (outcome, keeps_advice) in [(Succeeded, false), (Failed, true)] {
        let mut result = ResultItem {
            findings: vec![cause.clone()],
            ..written(Failed, 2, "v2")
        };
        let rollback = ResultItem {
            findings: vec![cause.clone()],
            proof: Some(StateProof::Restored),
            ..written(outcome, 3, "v1")
        };
        add_rollback(&mut result, rollback);
        assert_eq!(
            codes_of(&result.findings),
            "pod-failing, automatic-rollback"
        );
        assert_eq!(result.findings[0].next.is_some(), keeps_advice, "{outcome}");
        assert_eq!(result.steps, ["write v2", "write v1"]);
        assert_eq!(result.proof, Some(StateProof::Restored));
    }
}

#[test]
#[rustfmt::skip]
fn what_blocks_the_savepoint_blocks_the_upgrade() {
    let blocker = |code| Finding::hard_blocker(code, "no");
    let gains = |own: &[Finding], of_savepoint| {
        let mut upgrade = Plan::refused(own.to_vec());
        add_savepoint_blockers(&mut upgrade, Plan::refused([of_savepoint]));
        codes_of(&upgrade.findings)
    };
    let rejected = || blocker(codes::REJECTED);
    assert_rows([
        ("a blocker", gains(&[], rejected()), "rejected"),
        ("a warning", gains(&[], Finding::warning(codes::NOT_READY, "no")), ""),
        ("a blocker of both", gains(&[rejected()], rejected()), "rejected"),
        ("a kind with no savepoints",
            gains(&[], blocker(codes::UNSUPPORTED)), "change-does-not-fit"),
    ]);
}

#[test]
fn a_savepoint_comes_first_in_the_result_and_counts_as_a_change() {
    let mut upgrade = ResultItem {
        steps: vec!["upgrade".into()],
        ..result(Refused)
    };
    add_savepoint(&mut upgrade, written(Succeeded, 2, "v1"));
    assert_eq!(upgrade.steps, ["write v1", "upgrade"]);
    assert_eq!((upgrade.outcome, upgrade.changed), (Refused, true));
}
