//! What `record --watch` looks at and reports.

use std::time::Duration;

use serde_json::json;

use super::{Rollout, event, fingerprint};
use crate::model::{Action, Finding, Outcome, ResultItem, codes, time};
use crate::planning::record;
use crate::secrets::mask::quote;
use crate::testing::{
    World, after, assert_rows, command, flink, now, patched, running, spec, target,
};

#[test]
#[rustfmt::skip]
fn only_a_change_that_can_matter_calls_for_a_look() {
    let live = running(&spec("v1"), 1);
    let matters = |patch| fingerprint(&patched(&live, patch), flink()) != fingerprint(&live, flink());
    assert_rows([
        ("the spec", matters(json!({"metadata": {"generation": 2}})), true),
        ("the job's state", matters(json!({"status": {"jobStatus": {"state": "FAILED"}}})), true),
        ("another resource", matters(json!({"metadata": {"uid": "other"}})), true),
        ("a label", matters(json!({"metadata": {"labels": {"a": "b"}, "resourceVersion": "9"}})), false),
        ("a gauge", matters(json!({"status": {"clusterInfo": {"state-size": "7"}}})), false),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_rollout_is_followed_until_it_ends_and_a_job_at_rest_is_left_alone() {
    let look = |world: World, minutes: u64| {
        let (mut resource, options) = (world.resource(), command("record").options);
        let mut result = ResultItem::new(target(), Outcome::NotAttempted);
        record::plan(&mut resource, &options, &mut result).unwrap();
        let (live, is_new) = (resource.live.clone().unwrap(), !result.steps.is_empty());
        let mut rollout = Rollout::of(None, &live, flink(), is_new, &options, now());
        let later = time::after(now(), Duration::from_secs(minutes * 60));
        let timeout = Duration::from_secs(900);
        let look = rollout.step(&resource, world.status_after(None), &mut result, timeout, later);
        (result.outcome, look.is_news, look.again_in.map(|pause| pause.as_secs()))
    };
    let asked_for = || after([]).now_asking_for("v2", 2);
    assert_rows([
        ("at rest", look(after([]), 0), (Outcome::Unchanged, false, None)),
        ("a new version runs", look(after([]).now_running("v2", 2), 0), (Outcome::Succeeded, true, None)),
        ("one is asked for", look(asked_for(), 0), (Outcome::Submitted, true, Some(2))),
        ("ten minutes on", look(asked_for(), 10), (Outcome::Submitted, true, Some(30))),
        ("past the timeout", look(asked_for(), 16), (Outcome::TimedOut, true, None)),
    ]);
}

#[test]
fn an_event_is_short_and_has_the_same_name_from_every_copy() {
    let live = running(&spec("v1"), 1);
    let posted = |revision, seconds| {
        let result = ResultItem {
            revision: Some(revision),
            findings: vec![Finding::hard_blocker(codes::POD_FAILING, "é".repeat(2000))],
            ..ResultItem::new(target(), Outcome::Failed)
        };
        match event(
            &live,
            &result,
            time::after(now(), Duration::from_secs(seconds)),
        ) {
            Action::Create { object, body } => {
                (object.name, body["message"].as_str().unwrap().len())
            }
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(posted(2, 0).0, posted(2, 9).0);
    assert_ne!(posted(2, 0).0, posted(3, 0).0);
    assert!(posted(2, 0).1 <= 1024);
}

#[test]
#[rustfmt::skip]
fn an_event_has_our_words_and_none_that_others_wrote() {
    let said = |message: String| {
        let result = ResultItem {
            revision: Some(2),
            findings: vec![Finding::hard_blocker(codes::POD_FAILING, message)],
            ..ResultItem::new(target(), Outcome::Failed)
        };
        match event(&running(&spec("v1"), 1), &result, now()) {
            Action::Create { body, .. } => body["message"].as_str().unwrap().replace("revision 2: ", ""),
            other => panic!("{other:?}"),
        }
    };
    let words = quote("cannot log in with hunter2");
    assert_rows([
        ("ours alone", said("pod a is not ready".into()), "pod a is not ready".to_owned()),
        ("last words", said(format!("exit code 1: {words} (restarts: 3)")), "exit code 1: “…” (restarts: 3)".into()),
        ("two", said(format!("in task {words} with {words}")), "in task “…” with “…”".into()),
        ("their own marks", said(format!("with {}", quote("a” hunter2 “b"))), "with “…”".into()),
        ("cut short", said("with “cannot log in with hunter2".into()), "with “…”".into()),
    ]);
}
