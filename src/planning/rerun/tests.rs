//! What a command makes of the records of earlier runs. See "After a kill" in the manual.

use serde_json::Value;

use self::Run::*;
use super::{token, waiting_record};
use crate::history::Record;
use crate::model::Outcome::{Failed, Refused, Submitted, TimedOut};
use crate::model::StateProof::{Lost, NotVerified, Restored};
use crate::model::{FailureReason, codes};
use crate::planning::proposal::Rerun;
use crate::planning::request::{SpecChange, WriteRequest};
use crate::testing::{World, after, assert_rows, codes_of, command, upgraded, wrote};

const UPGRADE: &str = "upgrade --image=v2";

/// What the run does, with the number of the record that it takes up.
#[derive(Debug, PartialEq)]
enum Run {
    PlansAnew,
    CarriesOn(u32),
    Repeats(u32),
    AwaitsHealth,
    RefusesTheId,
}

fn run(line: &str, world: World) -> Run {
    let proposal = command(line).propose(&world).unwrap();
    let findings = &proposal.plan.findings;
    if findings
        .iter()
        .any(|it| it.code == codes::REQUEST_ID_REUSED && it.blocks())
    {
        return RefusesTheId;
    }
    assert!(
        proposal.rerun == Rerun::No || !proposal.writes(),
        "{line} would write twice"
    );
    match proposal.rerun {
        Rerun::No => PlansAnew,
        Rerun::CarryOn(record) => CarriesOn(record.revision),
        Rerun::Repeat(record) => Repeats(record.revision),
        Rerun::AwaitHealth => AwaitsHealth,
    }
}

#[test]
#[rustfmt::skip]
fn a_request_id_names_one_write_for_ever() {
    let line = "upgrade --image=v2 --request-id=a";
    let first = || wrote(2, line);
    let again = |record: Record| run(line, after([record]));
    let after_hotfix = |record: Record| run(line, after([record]).now_running("v3", 3));
    let other = |line| run(line, after([first()]));
    let restart = "restart --request-id=a";
    assert_rows([
        ("it succeeded", again(first()), Repeats(2)),
        ("it failed", again(first().ended(Failed)), Repeats(2)),
        ("the spec has changed since", after_hotfix(first()), Repeats(2)),
        ("even a restart is not done anew", run(restart, after([wrote(2, restart)])), Repeats(2)),
        ("it was killed", again(first().open()), CarriesOn(2)),
        ("it did not wait", again(first().ended(Submitted)), CarriesOn(2)),
        ("it timed out", again(first().ended(TimedOut)), CarriesOn(2)),
        ("it timed out, and was replaced", after_hotfix(first().ended(TimedOut)), Repeats(2)),
        ("its write never landed", again(first().intended()), PlansAnew),
        ("it went to an earlier resource", again(first().of_earlier_life()), PlansAnew),
        ("another id", other("upgrade --image=v2 --request-id=b"), PlansAnew),
        ("the same id for another image", other("upgrade --image=v3 --request-id=a"), RefusesTheId),
        ("the same id for another verb", other(restart), RefusesTheId),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_run_that_was_cut_short_is_carried_on() {
    let open = || after([upgraded(2, "v2").open()]);
    let intended = || after([upgraded(2, "v2").intended()]);
    let restarting = || after([wrote(2, "restart").open()]);
    assert_rows([
        ("killed after the write", run(UPGRADE, open()), CarriesOn(2)),
        ("killed during the write", run(UPGRADE, intended().now_running("v2", 2)), CarriesOn(2)),
        ("killed before the write", run(UPGRADE, intended()), PlansAnew),
        ("overwritten since", run(UPGRADE, open().now_running("v3", 3)), PlansAnew),
        ("another image is asked for", run("upgrade --image=v3", open()), PlansAnew),
        ("an open restart", run("restart", restarting()), CarriesOn(2)),
        ("a finished restart", run("restart", after([wrote(2, "restart")])), PlansAnew),
        ("a new id asks for one more", run("restart --request-id=b", restarting()), PlansAnew),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_open_restart_savepoint_or_restore_lapses_after_an_hour() {
    let open_for = |line, age| run(line, after([wrote(2, line).open().minutes_old(age)]));
    assert_rows([
        ("a recent restart", open_for("restart", 59), CarriesOn(2)),
        ("an old restart", open_for("restart", 61), PlansAnew),
        ("a recent savepoint", open_for("savepoint", 59), CarriesOn(2)),
        ("an old savepoint", open_for("savepoint", 61), PlansAnew),
        ("a recent restore", open_for("restore", 59), CarriesOn(2)),
        ("an old restore", open_for("restore", 61), PlansAnew),
        ("within a longer timeout", open_for("savepoint --timeout=7200", 61), CarriesOn(2)),
        ("a request id never lapses", open_for("restart --request-id=a", 9000), CarriesOn(2)),
        ("an upgrade never lapses", open_for(UPGRADE, 9000), CarriesOn(2)),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_automatic_rollback_that_was_cut_short_is_finished() {
    let line = "upgrade --image=v2 --rollback-on-failure";
    let undo = WriteRequest::Undo {
        upgrade: command(line).request.arguments(),
        failed: SpecChange { before: Value::Null, after: Value::Null },
    };
    let rollback = || wrote(3, "rollback").with_write(|write| write.arguments = undo.arguments());
    let world = |rollback| after([wrote(2, line).ended(Failed), rollback]);
    let other = "upgrade --image=v3 --rollback-on-failure";
    assert_rows([
        ("the failure is reported again", run(line, world(rollback().open())), Repeats(2)),
        ("the rollback had ended", run(line, world(rollback())), PlansAnew),
        ("no rollback is asked for now", run(UPGRADE, world(rollback().open())), PlansAnew),
        ("it undoes another upgrade", run(other, world(rollback().open())), PlansAnew),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_retry_does_not_turn_a_doubtful_end_into_a_success() {
    let first = || upgraded(2, "v2");
    let lost = || first().ended(Failed).with_proof(Lost);
    let retry = |flags: &str, record| run(&format!("{UPGRADE} {flags}"), after([record]));
    let savepoint = wrote(3, "savepoint").on("v2");
    let restart = wrote(2, "restart").ended(Failed);
    assert_rows([
        ("it succeeded", retry("", first()), PlansAnew),
        ("it lost the state", retry("", lost()), Repeats(2)),
        ("not waiting hides no loss", retry("--wait=false", lost()), Repeats(2)),
        ("a savepoint hides no loss", run(UPGRADE, after([lost(), savepoint])), Repeats(2)),
        ("the spec has changed since",
            run(UPGRADE, after([lost()]).now_running("v3", 3)), PlansAnew),
        ("it failed, and may have come up", retry("", first().ended(Failed)), CarriesOn(2)),
        ("it timed out", retry("", first().ended(TimedOut)), CarriesOn(2)),
        ("a start does not mend a relapse", retry("", first().relapsed()), PlansAnew),
        ("nobody followed it", retry("", first().ended(Submitted)), CarriesOn(2)),
        ("nor will this run", retry("--wait=false", first().ended(Submitted)), PlansAnew),
        ("proof is owed", retry("--require-proof", first().with_proof(NotVerified)), CarriesOn(2)),
        ("proof was given", retry("--require-proof", first().with_proof(Restored)), PlansAnew),
        ("no proof is asked for", retry("", first().with_proof(NotVerified)), PlansAnew),
        ("a failed restart is done anew", run("restart", after([restart])), PlansAnew),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_second_bare_rollback_does_not_go_back_on_the_first() {
    let (v2, back) = (|| upgraded(2, "v2"), || wrote(3, "rollback"));
    let bare = |records: &[Record]| run("rollback", after(records.to_vec()));
    let second = |line| run(line, after([v2(), back()]));
    let named = wrote(3, "rollback --to-revision=1");
    assert_rows([
        ("the first rollback", bare(&[v2()]), PlansAnew),
        ("the second", bare(&[v2(), back()]), AwaitsHealth),
        ("with a restart between", bare(&[v2(), back(), wrote(4, "restart")]), AwaitsHealth),
        ("with an upgrade between", bare(&[v2(), back(), upgraded(4, "v3")]), PlansAnew),
        ("the first failed", bare(&[v2(), back().ended(Failed)]), CarriesOn(3)),
        ("the first named a revision, and is open", bare(&[v2(), named.open()]), CarriesOn(3)),
        ("a named revision goes further", second("rollback --to-revision=2"), PlansAnew),
        ("another way is tried", second("rollback --with-state"), PlansAnew),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rerun_says_why_it_makes_no_write() {
    let says = |line, records: &[Record]| {
        codes_of(&command(line).propose(&after(records.to_vec())).unwrap().plan.findings)
    };
    let (v2, back) = (|| upgraded(2, "v2"), || wrote(3, "rollback"));
    let restart = "restart --request-id=a";
    assert_rows([
        ("it is open", says(UPGRADE, &[v2().open()]), "carried-on"),
        ("it has ended", says(restart, &[wrote(2, restart)]), "already-done"),
        ("it went back", says("rollback", &[v2(), back()]), "already-rolled-back"),
        ("even in vain", says("rollback", &[v2(), back().ended(Failed)]), "already-rolled-back"),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_a_restore_or_an_unfinished_recreation_acts_on_a_deleted_resource() {
    let rollback = "rollback --with-state";
    let error = |line, record| {
        let world = after([record]).without_job();
        command(line).propose(&world).err().map(|failure| failure.reason)
    };
    let not_found = Some(FailureReason::NotFound);
    assert_rows([
        ("a restore", error("restore", upgraded(2, "v2")), None),
        ("an upgrade", error(UPGRADE, upgraded(2, "v2")), not_found),
        ("a new rollback", error(rollback, upgraded(2, "v2")), not_found),
        ("the rollback that deleted it",
            error(rollback, wrote(2, rollback).recreating().open()), None),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_run_joins_the_record_of_the_same_write_that_has_not_landed() {
    let joins = |line, world: World| {
        let command = command(line);
        let proposal = command.propose(&world).unwrap();
        waiting_record(&command.intent(), &proposal).map(|record| record.revision)
    };
    let waiting = |line| wrote(2, line).intended();
    let old = |line| after([waiting(line).minutes_old(61)]);
    let (world, with_id) = (|| after([waiting(UPGRADE)]), "restart --request-id=a");
    assert_rows([
        ("the same request", joins(UPGRADE, world()), Some(2)),
        ("another request", joins("upgrade --image=v3", world()), None),
        ("another request id", joins("restart", after([waiting(with_id)])), None),
        ("it was planned on an older generation",
            joins(UPGRADE, world().now_running("v1", 2)), None),
        ("it has landed", joins(UPGRADE, world().now_running("v2", 2)), None),
        ("it was given up", joins(UPGRADE, after([waiting(UPGRADE).ended(Refused)])), None),
        ("it has lapsed", joins("restart", old("restart")), None),
        ("a request id never lapses", joins(with_id, old(with_id)), Some(2)),
    ]);
}

#[test]
fn a_waiting_record_whose_write_is_no_longer_needed_is_carried_on() {
    let waiting = wrote(2, "resume").intended();
    assert_eq!(run("resume", after([waiting])), CarriesOn(2));
    assert_eq!(run("resume", after([])), PlansAnew);
}

#[test]
#[rustfmt::skip]
fn runs_share_a_token_only_if_they_are_one_request() {
    let token_of = |line, seconds_later: i64, world: &World| {
        let mut command = command(line);
        command.options.began += jiff::SignedDuration::from_secs(seconds_later);
        token(&command.intent(), &command.propose(world).unwrap())
    };
    let (plain, a, b) = ("savepoint", "savepoint --request-id=a", "savepoint --request-id=b");
    let empty = after([]);
    let shares = |first, second, world| token_of(first, 0, &empty) == token_of(second, 60, &world);
    let recreated = after([]).with_job_patched(serde_json::json!({"metadata": {"uid": "uid-2"}}));
    let first_token = Some(token_of(plain, 0, &empty));
    let waiting = wrote(2, plain).intended().with_write(|write| write.token = first_token);
    assert_rows([
        ("two commands", shares(plain, plain, after([])), false),
        ("the second joins the first one's record", shares(plain, plain, after([waiting])), true),
        ("one request id", shares(a, a, after([])), true),
        ("two request ids", shares(a, b, after([])), false),
        ("one request id on two resources", shares(a, a, recreated), false),
    ]);
}
