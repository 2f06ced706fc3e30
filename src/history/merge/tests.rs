//! How records, the operator's memory and the live spec make one timeline.
//!
//! A revision is written as its number, image and health. A star marks the current one.

use serde_json::{Value, json};

use super::timeline;
use crate::history::{Record, Store, Stored};
use crate::model::Health::{self, Failed, Good, RolledBack, Unknown};
use crate::model::{KnownSpec, Object, ObservedRevision, Outcome, Revision, Source};
use crate::testing::{
    assert_rows, flink, good, merged, rescaled, running, seconds_ago, spec, upgraded, wrote,
};

fn stored(records: &[Record]) -> Vec<Stored> {
    let open = |record: &Record| Store::Secret.open(&record.to_secret()).unwrap();
    records.iter().map(open).collect()
}

/// A spec that the operator has deployed.
fn deployed(image: &str, health: Health) -> ObservedRevision {
    ObservedRevision::new(Source::Operator, KnownSpec::Whole(spec(image)), health)
}

/// The spec that the operator holds as its last good one.
fn stable(image: &str) -> ObservedRevision {
    ObservedRevision {
        last_good: true,
        ..deployed(image, Good)
    }
}

fn live(image: &str, generation: i64) -> Option<Object> {
    Some(running(&spec(image), generation))
}

fn describe(timeline: &[Revision]) -> String {
    let describe = |revision: &Revision| {
        let version = revision.version.as_deref().unwrap();
        let mut text = format!("{} {version} {}", revision.number, revision.seen.health);
        for (applies, mark) in [
            (revision.current, "*"),
            (!revision.applied, " (not applied)"),
            (revision.earlier_life, " (earlier life)"),
            (revision.follows_gap, " (after a gap)"),
        ] {
            if applies {
                text.push_str(mark);
            }
        }
        text
    };
    timeline.iter().map(describe).collect::<Vec<_>>().join(", ")
}

fn merge(records: &[Record], observed: &[ObservedRevision], live: Option<Object>) -> String {
    describe(&timeline(
        &stored(records),
        observed.to_vec(),
        Vec::new(),
        live.as_ref(),
        flink(),
    ))
}

#[test]
#[rustfmt::skip]
fn revisions_count_from_one_and_a_stored_number_is_never_used_again() {
    assert_rows([
        ("only the live spec is known",
            merge(&[], &[], live("v1", 1)),
            "1 v1 unknown*"),
        ("the operator remembers two",
            merge(&[], &[stable("v1"), deployed("v2", Failed)], live("v2", 2)),
            "1 v1 good, 2 v2 failed*"),
        ("the operator has not seen the live spec",
            merge(&[], &[stable("v1")], live("v2", 2)),
            "1 v1 good, 2 v2 unknown*"),
        ("pruning moves no number",
            merge(&[good(4, "v1"), good(7, "v2")], &[stable("v2")], live("v3", 8)),
            "4 v1 good, 7 v2 good, 8 v3 unknown*"),
        ("a write that never landed keeps its number",
            merge(&[good(1, "v1"), upgraded(2, "v2").intended()], &[stable("v1")], live("v3", 2)),
            "1 v1 good, 2 v2 unknown (not applied), 3 v3 unknown*"),
    ]);
}

#[test]
fn a_damaged_record_keeps_its_number() {
    let mut records = stored(&[good(1, "v1"), good(2, "v2")]);
    records[1].record = Err("it is damaged".into());
    let live = live("v3", 3);
    let merged = timeline(
        &records,
        vec![stable("v1")],
        Vec::new(),
        live.as_ref(),
        flink(),
    );
    assert_eq!(describe(&merged), "1 v1 good, 3 v3 unknown*");
}

#[test]
#[rustfmt::skip]
fn only_what_came_after_the_records_is_a_new_revision() {
    let (v1, v2) = (|| good(1, "v1"), || upgraded(2, "v2"));
    let failed = || v2().ended(Outcome::Failed);
    let runs = |spec: Value| {
        let seen = ObservedRevision { spec: KnownSpec::Whole(spec.clone()), ..stable("v1") };
        merge(&[v1()], &[seen], Some(running(&spec, 2)))
    };
    let old = ObservedRevision { time: Some(seconds_ago(7200)), ..deployed("v0", Unknown) };
    assert_rows([
        ("both know the same two",
            merge(&[v1(), failed()], &[stable("v1"), deployed("v2", Failed)], live("v2", 2)),
            "1 v1 good, 2 v2 failed*"),
        ("the operator has forgotten the failed one",
            merge(&[v1(), failed()], &[stable("v1"), deployed("v3", Unknown)], live("v3", 3)),
            "1 v1 good, 2 v2 failed, 3 v3 unknown*"),
        ("a revert of a good version",
            merge(&[v1(), v2()], &[stable("v1")], live("v1", 3)),
            "1 v1 good, 2 v2 good, 3 v1 good*"),
        ("a revert of a failed version",
            merge(&[v1(), failed()], &[stable("v1")], live("v1", 3)),
            "1 v1 good, 2 v2 failed, 3 v1 good*"),
        ("a version from before the records",
            merge(&[v1()], &[old], live("v2", 2)),
            "1 v1 good, 2 v2 unknown*"),
        ("a nonce makes no revision",
            runs(merged(spec("v1"), json!({"restartNonce": 1}))),
            "1 v1 good*"),
        ("a new scale does",
            runs(rescaled("v1")),
            "1 v1 good, 2 v1 good*"),
    ]);
}

#[test]
#[rustfmt::skip]
fn helm_adds_the_versions_that_nothing_else_knows() {
    let release = |image, minutes_ago: i64| ObservedRevision {
        source: Source::Helm,
        time: Some(seconds_ago(minutes_ago * 60)),
        ..deployed(image, Unknown)
    };
    let with_helm = |records: &[Record]| {
        let (released, live) = (vec![release("v1", 30), release("v2", 20)], live("v2", 2));
        describe(&timeline(&stored(records), vec![stable("v2")], released, live.as_ref(), flink()))
    };
    assert_rows([
        ("no records", with_helm(&[]), "1 v1 unknown, 2 v2 good*"),
        ("a record from before", with_helm(&[good(1, "v0").minutes_old(40)]),
            "1 v0 good, 2 v1 unknown, 3 v2 good*"),
        ("a record from after leaves no room", with_helm(&[good(1, "v2")]), "1 v2 good*"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_record_learns_its_health_from_the_operator() {
    let hears = |record: Record, health| merge(&[record], &[deployed("v1", health)], live("v1", 1));
    let stored_as = |health| good(1, "v1").with_health(health);
    assert_rows([
        ("an unknown one runs", hears(stored_as(Unknown), Good), "1 v1 good*"),
        ("an unknown one fails", hears(stored_as(Unknown), Failed), "1 v1 failed*"),
        ("a failed one comes up", hears(stored_as(Failed), Good), "1 v1 good*"),
        ("a relapsed one is called stable",
            hears(upgraded(1, "v1").relapsed(), Good), "1 v1 failed*"),
        ("a good one fails later", hears(stored_as(Good), Failed), "1 v1 good*"),
        ("the operator goes back from it", hears(stored_as(Good), RolledBack), "1 v1 rolled-back*"),
    ]);
}

#[test]
#[rustfmt::skip]
fn generations_that_nobody_saw_are_a_gap() {
    assert_rows([
        ("each generation is known",
            merge(&[good(1, "v1")], &[stable("v2")], live("v2", 2)),
            "1 v1 good, 2 v2 good*"),
        ("one is not",
            merge(&[good(1, "v1")], &[stable("v3")], live("v3", 3)),
            "1 v1 good, 2 v3 good* (after a gap)"),
        ("the operator vouches that none of them ran",
            merge(&[good(1, "v1")], &[stable("v1")], live("v9", 9)),
            "1 v1 good, 2 v9 unknown*"),
        ("they lie before what the operator remembers",
            merge(&[], &[stable("v8"), deployed("v9", Failed)], live("v9", 9)),
            "1 v8 good (after a gap), 2 v9 failed*"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_earlier_resource_is_apart_unless_we_recreated_it() {
    let earlier = || good(1, "v1").of_earlier_life();
    let restore = || wrote(2, "restore").recreating();
    let killed = || restore().of_earlier_life().intended();
    assert_rows([
        ("somebody created it again",
            merge(&[earlier()], &[stable("v1")], live("v1", 1)),
            "1 v1 good (earlier life), 2 v1 good*"),
        ("our restore did",
            merge(&[earlier(), restore()], &[stable("v1")], live("v1", 1)),
            "1 v1 good, 2 v1 good*"),
        ("our restore was killed after the creation",
            merge(&[earlier(), killed()], &[], live("v1", 1)),
            "1 v1 good, 2 v1 unknown*"),
        ("our restore was killed after the deletion",
            merge(&[earlier(), killed()], &[], None),
            "1 v1 good, 2 v1 unknown"),
        ("both resources are gone",
            merge(&[earlier(), good(2, "v2")], &[], None),
            "1 v1 good (earlier life), 2 v2 good"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_open_record_counts_once_the_resource_shows_its_write() {
    let intended = || upgraded(2, "v2").intended();
    let meets = |record, live| merge(&[good(1, "v1"), record], &[stable("v1")], live);
    let with_default = merged(spec("v2"), json!({"jobManager": {"replicas": 1}}));
    assert_rows([
        ("it has not landed",
            meets(intended(), live("v1", 1)),
            "1 v1 good*, 2 v2 unknown (not applied)"),
        ("it has landed",
            meets(intended(), live("v2", 2)),
            "1 v1 good, 2 v2 unknown*"),
        ("the server has added a default",
            meets(intended(), Some(running(&with_default, 2))),
            "1 v1 good, 2 v2 unknown*"),
        ("it was given up, and somebody else made the change",
            meets(intended().ended(Outcome::Refused), live("v2", 2)),
            "1 v1 good, 2 v2 unknown (not applied), 3 v2 unknown*"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rollback_marks_every_earlier_run_of_the_program_that_it_left() {
    // Each row goes on from a good v1 and an upgrade to v2.
    let then = |later: &[Record], live| {
        merge(&[&[good(1, "v1"), upgraded(2, "v2")], later].concat(), &[], live)
    };
    let rollback = |number| wrote(number, "rollback");
    assert_rows([
        ("a rollback",
            then(&[rollback(3)], live("v1", 3)),
            "1 v1 good, 2 v2 rolled-back, 3 v1 good*"),
        ("an upgrade to the old image",
            then(&[upgraded(3, "v1")], live("v1", 3)),
            "1 v1 good, 2 v2 good, 3 v1 good*"),
        ("a rollback that never landed",
            then(&[rollback(3).intended()], live("v2", 2)),
            "1 v1 good, 2 v2 good*, 3 v1 unknown (not applied)"),
        ("a rollback that keeps the program",
            then(&[rollback(3).on("v2")], live("v2", 3)),
            "1 v1 good, 2 v2 good, 3 v2 good*"),
        ("it had been restarted",
            then(&[wrote(3, "restart").on("v2"), rollback(4)], live("v1", 4)),
            "1 v1 good, 2 v2 rolled-back, 3 v2 rolled-back, 4 v1 good*"),
        ("a later run is judged anew",
            then(&[rollback(3), upgraded(4, "v2")], live("v2", 4)),
            "1 v1 good, 2 v2 rolled-back, 3 v1 good, 4 v2 good*"),
    ]);
}
