//! What `record` stores and reports. See "Record what a pipeline deploys" in the manual.

use super::{conclude, plan, takes_health};
use crate::model::Outcome::{self, Failed, RolledBack, Succeeded, TimedOut};
use crate::model::{FailureReason, Health, ResultItem, RolloutResult, resources};
use crate::testing::{World, after, assert_rows, command, good, target, upgraded, with_codes};

fn result() -> ResultItem {
    ResultItem::new(target(), Outcome::Submitted)
}

/// A pipeline has deployed `v2` since the last record.
fn deployed() -> World {
    after([]).now_running("v2", 2)
}

#[test]
#[rustfmt::skip]
fn record_stores_what_history_lacks_unless_something_speaks_against_it() {
    let does = |line, world: World| {
        let mut result = result();
        if plan(&mut world.resource(), &command(line).options, &mut result).unwrap() {
            format!("{:?}", result.steps)
        } else {
            with_codes(result.outcome, &result.findings)
        }
    };
    let unrecorded = World::default().now_running("v1", 1).now_asking_for("v2", 2);
    let forbidden = World { forbidden: vec![resources::SECRETS], ..deployed() };
    assert_rows([
        ("a new version", does("record", deployed()), r#"["store revision 2"]"#),
        ("the operator's too",
            does("record", unrecorded), r#"["store revision 1", "store revision 2"]"#),
        ("nothing has changed", does("record", after([])), "[]"),
        ("a dry run", does("record --dry-run", deployed()), "planned"),
        ("a dry run with nothing new", does("record --dry-run", after([])), "unchanged"),
        ("the expected revision",
            does("record --if-current=2", deployed()), r#"["store revision 2"]"#),
        ("another revision", does("record --if-current=1", deployed()), "refused: not-current"),
        ("records cannot be listed", does("record", forbidden), "not-attempted: error"),
    ]);
}

#[test]
fn a_message_goes_only_to_a_version_that_is_not_stored_yet() {
    let options = command("record --message=abc123").options;
    let takes_message = |world: World| {
        let mut resource = world.resource();
        plan(&mut resource, &options, &mut result()).unwrap();
        resource.history.current().unwrap().seen.cause == options.message
    };
    assert!(takes_message(deployed()));
    assert!(!takes_message(after([])));
}

#[test]
fn a_deleted_resource_has_nothing_to_record() {
    let mut resource = after([]).without_job().resource();
    let failure = plan(&mut resource, &command("record").options, &mut result()).unwrap_err();
    assert_eq!(failure.reason, FailureReason::NotFound);
}

#[test]
#[rustfmt::skip]
fn the_end_of_the_wait_tells_the_health_only_of_a_spec_that_is_still_live() {
    let ended = |outcome| RolloutResult::new(outcome, []);
    let suspended = RolloutResult { tried_spec: false, ..ended(Succeeded) };
    let (new, known, live, replaced) = (true, false, true, false);
    let rows = [
        ("it runs", new, ended(Succeeded), live, "succeeded", Some(Health::Good)),
        ("it was stored before", known, ended(Succeeded), live, "unchanged", Some(Health::Good)),
        ("it is suspended, and so untried", new, suspended, live, "succeeded", None),
        ("it failed", new, ended(Failed), live, "failed", Some(Health::Failed)),
        ("the operator left it",
            new, ended(RolledBack), live, "rolled-back", Some(Health::RolledBack)),
        ("it may still finish", new, ended(TimedOut), live, "timed-out", None),
        ("a later spec runs", new, ended(Succeeded), replaced, "superseded: overwritten", None),
        ("a later spec failed", new, ended(Failed), replaced, "failed", None),
    ];
    for (about, changed, rollout, is_still_live, reported, health) in rows {
        let mut result = ResultItem { changed, ..result() };
        assert_eq!(conclude(&mut result, rollout, is_still_live), health, "{about}");
        assert_eq!(with_codes(result.outcome, &result.findings), reported, "{about}");
    }
}

#[test]
#[rustfmt::skip]
fn a_version_that_once_ran_stays_good_unless_it_failed_its_trial() {
    let stored_as = |health| good(1, "v1").with_health(health);
    let takes = |record, health| takes_health(&record, health, false);
    assert_rows([
        ("an unknown one runs", takes(stored_as(Health::Unknown), Health::Good), true),
        ("an unknown one fails", takes(stored_as(Health::Unknown), Health::Failed), true),
        ("a failed one comes up", takes(stored_as(Health::Failed), Health::Good), true),
        ("a relapsed one comes up", takes(upgraded(1, "v1").relapsed(), Health::Good), false),
        ("a good one still runs", takes(stored_as(Health::Good), Health::Good), false),
        ("a good one fails later", takes(stored_as(Health::Good), Health::Failed), false),
        ("it fails its trial", takes_health(&stored_as(Health::Good), Health::Failed, true), true),
    ]);
}
