//! Where a rollback goes. See "The previous good version" in the manual.
//!
//! A result is the chosen revision's number, with what speaks against it. Revision 1 ran `v1`.

use super::choose;
use crate::model::Outcome::{Failed, RolledBack, Submitted};
use crate::testing::{
    World, after, assert_rows, flink, good, rescaled, running, seconds_ago, upgraded, with_codes,
    wrote,
};

fn choice(named: Option<&str>, world: World) -> String {
    let resource = world.resource();
    let named = named.map(|revision| revision.parse().unwrap());
    let choice = choose(
        &resource.history,
        named.as_ref(),
        &resource.live.unwrap(),
        flink(),
    );
    assert_eq!(choice.explicit, named.is_some());
    let number = choice
        .revision
        .map_or("none".into(), |revision| revision.number.to_string());
    with_codes(number, &choice.findings)
}

fn bare(world: World) -> String {
    choice(None, world)
}

/// The job runs `v2`, and only an earlier resource of its name ran `v1`.
fn created_again() -> World {
    World::of([good(1, "v1").of_earlier_life().to_secret()]).now_running("v2", 1)
}

#[test]
#[rustfmt::skip]
fn a_bare_rollback_goes_to_the_newest_good_revision_of_another_program() {
    let (v2, v3) = (|| upgraded(2, "v2"), || upgraded(3, "v3"));
    let unrecorded = World::default().now_running("v1", 1).now_asking_for("v2", 2);
    assert_rows([
        ("the one before", bare(after([v2(), v3()])), "2"),
        ("past a failed one", bare(after([v2().ended(Failed), v3()])), "1"),
        ("past one that nobody saw run", bare(after([v2().ended(Submitted), v3()])), "1"),
        ("past one that was rolled back", bare(after([v2().ended(RolledBack), v3()])), "1"),
        ("past a restart", bare(after([v2(), wrote(3, "restart").on("v2")])), "1"),
        ("past a rescale", bare(after([v2()]).with_job(running(&rescaled("v2"), 3))), "1"),
        ("the operator's last stable spec", bare(unrecorded), "1"),
        ("there is no other program", bare(after([])), "none: no-rollback-target"),
        ("never into an earlier life", bare(created_again()), "none: no-rollback-target"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_newer_good_version_that_may_be_hidden_is_a_blocker() {
    let three = || after([upgraded(2, "v2"), upgraded(3, "v3")]);
    assert_rows([
        ("every change was seen", bare(after([]).now_running("v2", 2)), "1"),
        ("one was not", bare(after([]).now_running("v3", 3)), "1: history-gap"),
        ("the operator vouches for the target", bare(after([]).now_asking_for("v3", 3)), "1"),
        ("a later record is damaged", bare(three().with_damaged_record(2)), "1: history-gap"),
        ("an earlier one is", bare(three().with_damaged_record(1)), "2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rollback_does_not_return_to_what_was_being_escaped() {
    let v2 = || upgraded(2, "v2");
    let rollback = wrote(3, "rollback").with_write(|write| write.toward = Some(1));
    assert_rows([
        ("a revert in Git", bare(after([v2()]).now_running("v1", 3)), "2: already-went-back"),
        ("an upgrade to the old image", bare(after([v2(), upgraded(3, "v1")])), "2"),
        ("our own rollback is tried again", bare(after([v2(), rollback])), "1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn any_revision_can_be_named_with_a_warning_if_it_is_doubtful() {
    let to = |revision: &str, world| choice(Some(revision), world);
    let second = |record| after([record, upgraded(3, "v3")]);
    let v2 = || upgraded(2, "v2");
    assert_rows([
        ("by number", to("1", second(v2())), "1"),
        ("by id", to(&v2().id, second(v2())), "2"),
        ("an id names its newest run", to(&v2().id, after([v2(), upgraded(3, "v2")])), "3"),
        ("there is no such revision", to("9", second(v2())), "none: unknown-revision"),
        ("it failed", to("2", second(v2().ended(Failed))), "2: unproven-revision"),
        ("nobody saw it run", to("2", second(v2().ended(Submitted))), "2: unproven-revision"),
        ("it is from an earlier life", to("1", created_again()), "1: earlier-life"),
        ("naming it settles a gap", to("1", after([]).now_running("v3", 3)), "1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_time_means_what_ran_then() {
    let at = |minutes: i64, world: &World| {
        let resource = world.resource();
        let live = resource.live.as_ref().unwrap();
        let choice = super::choose_at(&resource.history, seconds_ago(minutes * 60), live, flink());
        let number = choice.revision.map_or("stay".to_owned(), |it| it.number.to_string());
        with_codes(number, &choice.findings)
    };
    let past = [
        good(1, "v1").minutes_old(300),
        good(2, "v2").minutes_old(200),
        good(3, "v3").minutes_old(100).with_health(crate::model::Health::Failed),
        good(4, "v4").minutes_old(50),
    ];
    let world = World::of(past.iter().map(|record| record.to_secret())).now_running("v4", 4);
    let young = world.clone().with_job_patched(
        serde_json::json!({"metadata": {"creationTimestamp": seconds_ago(18_000)}}),
    );
    assert_rows([
        ("since the last change", at(10, &world), "stay"),
        ("while a good one ran", at(150, &world), "2"),
        ("while a bad one did", at(60, &world), "2"),
        ("two good ones back", at(250, &world), "1"),
        ("before it existed", at(400, &young), "stay: no-rollback-target"),
    ]);
}
