//! What comes next for a write. Unless a row says otherwise, it upgrades `v1` at generation 1 to
//! `v2`.

use serde_json::json;

use super::{ApprovedPlan, LastWrite, SentWrite, is_abandoned, next_action};
use crate::history::Store;
use crate::model::{Finding, FirstStep, codes};
use crate::planning::ledger::Entry;
use crate::planning::proposal::{Proposal, Rerun};
use crate::testing::{
    World, after, assert_rows, command, merged, now, patched, rescaled, running, spec, upgraded,
    variant_of, writing,
};

const UPGRADE: &str = "upgrade --image=v2";

/// The upgrade, as it is planned while the job has this image.
fn planned_on(image: &str, generation: i64) -> Proposal {
    writing(running(&spec(image), generation), spec("v2"))
}

fn planned() -> Proposal {
    planned_on("v1", 1)
}

fn beginning(first: FirstStep) -> Proposal {
    let mut proposal = planned();
    proposal.plan.first = first;
    proposal
}

fn deferred() -> Proposal {
    beginning(FirstStep::Defer {
        reason: "an upgrade is under way".into(),
        then: None,
    })
}

fn blocked(mut proposal: Proposal) -> Proposal {
    proposal
        .plan
        .findings
        .push(Finding::hard_blocker(codes::REJECTED, "no"));
    proposal
}

fn on_another_resource(proposal: Proposal) -> Proposal {
    let live = patched(&proposal.live, json!({"metadata": {"uid": "uid-2"}}));
    Proposal { live, ..proposal }
}

fn entry() -> Entry {
    Entry {
        store: Store::Secret,
        record: upgraded(2, "v2").intended(),
    }
}

#[test]
#[rustfmt::skip]
fn with_no_write_in_doubt_the_proposal_alone_decides() {
    let rerun = |rerun| Proposal { rerun, ..planned_on("v2", 2) };
    let record = || Box::new(upgraded(2, "v2"));
    for last in [LastWrite::NotSent, LastWrite::Conflict(Box::new(entry()))] {
        let next = |now: Proposal| variant_of(next_action(&last, &now, None));
        assert_rows([
            ("a write", next(planned()), "Send"),
            ("a blocked write", next(blocked(planned())), "ReportBlocked"),
            ("the spec is as wanted", next(planned_on("v2", 2)), "FollowLiveSpec"),
            ("nothing to do", next(beginning(FirstStep::Nothing)), "ReportNothingToDo"),
            ("no plan yet", next(deferred()), "WaitFor"),
            ("waiting lifts no blocker", next(blocked(deferred())), "ReportBlocked"),
            ("an open run", next(rerun(Rerun::CarryOn(record()))), "CarryOn"),
            ("a finished run", next(rerun(Rerun::Repeat(record()))), "Repeat"),
            ("a second bare rollback", next(rerun(Rerun::AwaitHealth)), "AwaitHealth"),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn after_a_lost_reply_no_write_is_sent_twice_blind() {
    let unrecorded = SentWrite {
        step: planned().plan.step().unwrap().clone(),
        operation: planned().operation(&command(UPGRADE).intent(), now()),
        changes_spec: true,
        is_recorded: false,
    };
    let recorded = SentWrite { is_recorded: true, ..unrecorded.clone() };
    let snapshot = SentWrite { changes_spec: false, ..recorded.clone() };
    let next = |sent: &SentWrite, now: Proposal| {
        variant_of(next_action(&LastWrite::ReplyLost(Box::new(sent.clone())), &now, None))
    };
    let rerun = Rerun::CarryOn(Box::new(upgraded(2, "v2").open()));
    let landed = Proposal { rerun, ..planned_on("v2", 2) };
    let refused = blocked(planned_on("v2", 3));
    assert_rows([
        ("it did not land", next(&recorded, planned()), "Send"),
        ("it did not land, with no record", next(&unrecorded, planned()), "Send"),
        ("it landed", next(&recorded, landed), "CarryOn"),
        ("it landed, with no record", next(&unrecorded, planned_on("v2", 2)), "FollowLanded"),
        ("another spec is live", next(&recorded, planned_on("v3", 2)), "ReportOverwritten"),
        ("it may have been reverted", next(&unrecorded, planned_on("v1", 3)), "ReportOverwritten"),
        ("a refusal would claim no change", next(&recorded, refused), "ReportOverwritten"),
        ("it was recreated", next(&recorded, on_another_resource(planned())), "ReportOverwritten"),
        ("a snapshot overwrites no spec", next(&snapshot, planned_on("v3", 2)), "Send"),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_the_plan_that_was_approved_is_sent() {
    let next = |flags: &str, shown: Proposal, now: Proposal| {
        let approved = ApprovedPlan::of(&shown, &command(&format!("{UPGRADE} {flags}")).intent());
        variant_of(next_action(&LastWrite::NotSent, &now, Some(&approved)))
    };
    let wanting = |wanted| writing(running(&spec("v1"), 1), wanted);
    let new_nonce = || wanting(merged(spec("v2"), json!({"job": {"savepointTriggerNonce": 1}})));
    let new_effect = || {
        let mut proposal = planned();
        proposal.plan.effect = "the job restarts empty".into();
        proposal
    };
    let (sent, refused) = ("Send", "ReportPlanChanged");
    assert_rows([
        ("nothing has changed", next("", planned(), planned()), sent),
        ("only the generation has", next("", planned(), planned_on("v1", 2)), sent),
        ("a hotfix came between", next("", planned(), planned_on("v3", 2)), refused),
        ("--yes overwrites no hotfix", next("--yes", planned(), planned_on("v3", 2)), refused),
        ("it is another resource", next("", planned(), on_another_resource(planned())), refused),
        ("another spec would be written", next("", planned(), new_nonce()), refused),
        ("our own savepoint moved a nonce", next("--savepoint", planned(), new_nonce()), sent),
        ("another effect than was shown", next("", planned(), new_effect()), refused),
        ("nobody read the effect", next("--yes", planned(), new_effect()), sent),
        ("no write was shown", next("", beginning(FirstStep::Follow), planned()), refused),
        ("a deferred plan, same program", next("", deferred(), wanting(rescaled("v2"))), sent),
        ("a deferred plan, other program", next("", deferred(), wanting(spec("v3"))), refused),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_record_of_a_stale_write_is_abandoned_unless_the_new_plan_uses_it() {
    let command = command(UPGRADE);
    let abandoned = |world: World| {
        is_abandoned(&entry(), &command.intent(), &command.propose(&world).unwrap())
    };
    let world = || after([entry().record]);
    assert_rows([
        ("only the status had moved", abandoned(world()), false),
        ("a racing run made the write", abandoned(world().now_running("v2", 2)), false),
        ("somebody changed the spec", abandoned(world().now_running("v3", 2)), true),
    ]);
}
