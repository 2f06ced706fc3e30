//! The proof of restore, for each answer that a JobManager can give.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::{ExpectedState, prove};
use crate::model::Next;
use crate::systems::flink::testing::*;
use crate::testing::seconds_ago;

const PLANNED: &str = "s3://state/savepoints/savepoint-0b0b0b-222222222222";

const RESTORED: &str = "succeeded, restored, info state-restored";
const NOT_VERIFIED: &str = "succeeded, not-verified, warning state-not-verified";
const LOST: &str = "failed, lost, blocker state-lost";
const ASKS_AGAIN: &str = "asks again";

fn expecting(path: Option<&str>, least_checkpoint: Option<u64>) -> ExpectedState {
    ExpectedState {
        path: path.map(str::to_owned),
        least_checkpoint,
    }
}

#[track_caller]
fn assert_proofs<const N: usize>(
    expected: &ExpectedState,
    rows: [(&'static str, Fixture, &str); N],
) {
    let proof =
        |job: Fixture| match job.decide(|context| prove(context.job, expected, context.facts)) {
            Next::Done(result) => {
                let ending = format!("{}, {}", result.outcome, result.proof.unwrap());
                in_short(ending, &result.findings)
            }
            Next::Wait(progress) if progress.until.is_some() => ASKS_AGAIN.to_owned(),
            other => format!("{other:?}"),
        };
    assert_rows(rows.map(|(about, job, wanted)| (about, proof(job), wanted)));
}

fn answering(statistics: Value) -> Fixture {
    job("savepoint").with_statistics(statistics)
}

/// A job that restored this, and has taken no checkpoint since.
fn restored(id: u64, path: &str) -> Fixture {
    let restored = json!({"id": id, "external_path": path});
    answering(json!({"counts": {"restored": 1}, "latest": {"restored": restored}}))
}

/// A job that took these checkpoints, and whose last of so many restores was of `id`. As in Flink,
/// the history has only the last ten.
fn failed_over(taken: RangeInclusive<u64>, restores: u64, id: u64) -> Fixture {
    let count = taken.clone().count();
    let history: Vec<_> = taken.rev().take(10).map(|id| json!({"id": id})).collect();
    answering(json!({
        "counts": {"restored": restores, "total": count, "completed": count},
        "latest": {"restored": {"id": id, "external_path": format!("s3://state/own/chk-{id}")}},
        "history": history,
    }))
}

#[test]
fn a_planned_path_must_be_the_one_that_was_restored() {
    let empty = answering(json!({"counts": {"total": 3, "completed": 3}, "latest": {}}));
    assert_proofs(
        &expecting(Some(PLANNED), Some(7)),
        [
            ("that path", restored(7, PLANNED), RESTORED),
            (
                "its _metadata",
                restored(7, &format!("{PLANNED}/_metadata")),
                RESTORED,
            ),
            (
                "under another scheme for S3",
                restored(7, &PLANNED.replace("s3:", "s3a:")),
                RESTORED,
            ),
            ("nothing", empty, LOST),
            ("an older one", restored(6, OLD_PATH), LOST),
            (
                "a later one from elsewhere",
                restored(9, OLD_PATH),
                NOT_VERIFIED,
            ),
        ],
    );
}

#[test]
fn a_path_that_the_stop_made_is_judged_by_its_checkpoint_id() {
    assert_proofs(
        &expecting(None, Some(7)),
        [
            ("the planned checkpoint", restored(7, OWN_PATH), RESTORED),
            ("a later one", restored(8, PLANNED), RESTORED),
            ("an earlier one", restored(6, OLD_PATH), LOST),
            (
                "even if the operator names it",
                restored(6, OLD_PATH).with_path(OLD_PATH),
                LOST,
            ),
        ],
    );
}

#[test]
fn with_neither_path_nor_id_the_operators_path_decides() {
    let stop = savepoint(PLANNED, "UPGRADE", 60);
    let earlier = savepoint(OLD_PATH, "MANUAL", 600);
    let history = [earlier.clone(), stop.clone()];
    assert_proofs(
        &expecting(None, None),
        [
            (
                "the path in the status",
                restored(7, PLANNED).with_path(PLANNED),
                RESTORED,
            ),
            (
                "another one",
                restored(7, OLD_PATH).with_path(PLANNED),
                NOT_VERIFIED,
            ),
            ("the status has none", restored(7, PLANNED), NOT_VERIFIED),
            (
                "the savepoint of the stop",
                restored(7, PLANNED).with_savepoints(stop, &history),
                RESTORED,
            ),
            (
                "one from before the stop",
                restored(6, OLD_PATH).with_savepoints(earlier, &history),
                LOST,
            ),
        ],
    );
}

#[test]
fn after_a_failover_the_ids_must_show_that_the_job_counted_on() {
    for path in [None, Some(PLANNED)] {
        assert_proofs(
            &expecting(path, Some(7)),
            [
                ("it counted on", failed_over(8..=10, 2, 9), RESTORED),
                (
                    "beyond its short history",
                    failed_over(8..=40, 2, 9),
                    RESTORED,
                ),
                (
                    "its only restore is of its own",
                    failed_over(1..=10, 1, 9),
                    LOST,
                ),
                (
                    "beyond its short history too",
                    failed_over(1..=40, 1, 9),
                    LOST,
                ),
                (
                    "it counted from 1, and is behind",
                    failed_over(1..=4, 2, 3),
                    LOST,
                ),
                (
                    "it counted from 1, and has caught up",
                    failed_over(1..=10, 2, 9),
                    NOT_VERIFIED,
                ),
            ],
        );
    }
}

#[test]
fn no_answer_is_never_a_loss_and_an_early_empty_one_is_asked_for_again() {
    let just_started = |job: Fixture| {
        let time = seconds_ago(1).as_millisecond().to_string();
        job.with_status(json!({"jobStatus": {"updateTime": time}}))
    };
    let blank = || answering(json!({"latest": {}}));
    let garbled = || answering(json!("Bad Gateway"));
    let no_id = restored(7, PLANNED).with_status(json!({"jobStatus": {"jobId": null}}));
    assert_proofs(
        &expecting(Some(PLANNED), None),
        [
            ("forbidden", job("savepoint"), NOT_VERIFIED),
            (
                "forbidden, at the start",
                just_started(job("savepoint")),
                NOT_VERIFIED,
            ),
            ("no job ID to ask for", no_id, NOT_VERIFIED),
            ("garbled", garbled(), NOT_VERIFIED),
            ("garbled, at the start", just_started(garbled()), ASKS_AGAIN),
            ("blank, long after the start", blank(), LOST),
            (
                "blank, and perhaps cached",
                just_started(blank()),
                ASKS_AGAIN,
            ),
            (
                "restored, at the start",
                just_started(restored(7, PLANNED)),
                RESTORED,
            ),
        ],
    );
}

#[test]
fn a_restored_path_that_the_operator_took_is_marked_as_possibly_deleted() {
    let expected = expecting(Some(PLANNED), None);
    let point = |job: Fixture| {
        let Next::Done(result) = job.decide(|context| prove(context.job, &expected, context.facts))
        else {
            return None;
        };
        let point = result.restore_point?;
        Some((point.checkpoint_id?, point.may_be_deleted))
    };
    assert_rows([
        (
            "the operator's",
            point(restored(7, PLANNED).with_path(PLANNED)),
            Some((7, true)),
        ),
        (
            "one that the user named",
            point(restored(7, PLANNED)),
            Some((7, false)),
        ),
    ]);
}
