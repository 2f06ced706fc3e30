//! How a write under way is judged. It upgraded the job from `v1` to `v2`, and made generation 2.

use serde_json::{Value, json};

use super::{Following, needs_fresh_reads};
use crate::model::{
    Fact, Facts, Next, Notes, Outcome, Progress, Query, RolloutResult, StateProof, Step, resources,
};
use crate::testing::{
    World, after, assert_rows, flink, merged, now, running, spec, target, upgraded, with_codes,
};

const US: &str = "kubectl-streamops";
const SAVEPOINT: &str = "s3://state/savepoints/savepoint-1a2b3c-0123456789ab";

/// The write, as a rerun finds it in a stored record with these notes.
fn following(notes: Value) -> Following {
    let record = upgraded(2, "v2")
        .open()
        .with_write(|write| write.notes = Notes::of(&notes));
    let history = after([record]).resource().history;
    Following {
        system: flink(),
        operation: history
            .record(2)
            .unwrap()
            .operation(&target(), now())
            .unwrap(),
        before: Some(spec("v1")),
        live: None,
    }
}

/// A cluster where only the operator's word tells how the job is.
fn job_on(image: &str, generation: i64) -> World {
    World {
        forbidden: vec![resources::PODS],
        ..World::of([running(&spec(image), generation)])
    }
}

fn with_metadata(metadata: Value) -> World {
    job_on("v2", 2).with_job_patched(json!({"metadata": metadata}))
}

/// One look, as the driver takes it.
fn look(mut following: Following, world: &World) -> Result<Next, String> {
    let judged = world.decide(|facts| following.judge(facts));
    let (next, live) = judged.map_err(|failure| failure.message)?;
    following.live = live;
    Ok(match next {
        Next::Done(result) => Next::Done(following.name_overwriter(result, US)),
        next => next,
    })
}

#[test]
#[rustfmt::skip]
fn success_is_seen_only_in_a_status_about_our_own_write() {
    let sees = |world: World| match look(following(Value::Null), &world) {
        Ok(Next::Done(result)) => with_codes(result.outcome, &result.findings),
        Ok(Next::Wait(_)) => "waiting".into(),
        Ok(Next::Step(step)) => step.description,
        Err(_) => "error".into(),
    };
    let nonce = merged(spec("v2"), json!({"job": {"savepointTriggerNonce": 1}}));
    let forbidden = World { forbidden: vec![target().resource], ..job_on("v2", 2) };
    let overwritten = "superseded: overwritten";
    assert_rows([
        ("our spec runs", sees(job_on("v2", 2)), "succeeded"),
        ("the read is older than our write", sees(job_on("v1", 1)), "waiting"),
        ("the status is older", sees(job_on("v1", 1).now_asking_for("v2", 2)), "waiting"),
        ("somebody's savepoint leaves it standing",
            sees(job_on("v2", 2).with_job(running(&nonce, 3))), "succeeded"),
        ("another spec runs", sees(job_on("v3", 3)), overwritten),
        ("the spec from before runs", sees(job_on("v1", 3)), "superseded: reverted"),
        ("it was deleted", sees(World::default()), overwritten),
        ("it is being deleted",
            sees(with_metadata(json!({"deletionTimestamp": now()}))), overwritten),
        ("another resource runs our spec",
            sees(with_metadata(json!({"uid": "uid-2"}))), overwritten),
        ("it may no longer be read", sees(forbidden), "error"),
    ]);
}

#[test]
fn a_failed_read_is_waited_out_with_the_resource_as_last_seen() {
    let last_seen = Some(running(&spec("v2"), 2));
    let following = Following {
        live: last_seen.clone(),
        ..following(Value::Null)
    };
    let mut facts = Facts::new(now());
    facts.learn(
        Query::Objects(target().selection()),
        Fact::Unknown("connection reset".into()),
    );
    let (next, live) = following.judge(&facts).unwrap();
    assert!(matches!(next, Next::Wait(_)), "{next:?}");
    assert_eq!(live, last_seen);
}

#[test]
#[rustfmt::skip]
fn a_superseded_write_says_what_happened_and_who_did_it() {
    let says = |world: World| match look(following(Value::Null), &world) {
        Ok(Next::Done(result)) => result.findings[0].message.split(':').next().unwrap().to_owned(),
        other => format!("{other:?}"),
    };
    // The field managers of the spec, the latest last.
    let by = |image, managers: &[&str]| {
        let entry = |manager| json!({"manager": manager, "fieldsV1": {"f:spec": {}}});
        let entries: Vec<_> = managers.iter().map(entry).collect();
        job_on(image, 3).with_job_patched(json!({"metadata": {"managedFields": entries}}))
    };
    assert_rows([
        ("a revert", says(by("v1", &[US, "argocd"])), "reverted by argocd"),
        ("the latest writer", says(by("v3", &["helm", US, "kubectl"])), "overwritten by kubectl"),
        ("never ourselves", says(by("v3", &["helm", US])), "overwritten by helm"),
        ("nobody is known", says(by("v3", &[US])), "overwritten by somebody else"),
        ("it is gone", says(World::default()), "it was deleted"),
        ("it is going",
            says(with_metadata(json!({"deletionTimestamp": now()}))), "it is being deleted"),
        ("it is another",
            says(with_metadata(json!({"uid": "uid-2"}))), "it was deleted and created again"),
    ]);
}

#[test]
#[rustfmt::skip]
fn damaged_notes_never_turn_lost_state_into_a_success() {
    let job_that_restored = |restored: Value| {
        let counts = json!({"restored": u8::from(!restored.is_null()), "total": 1});
        let statistics = json!({"counts": counts, "latest": {"restored": restored}});
        World { replies: vec![("checkpoints", statistics)], ..job_on("v2", 2) }
    };
    let kept = job_that_restored(json!({"id": 7, "external_path": SAVEPOINT}));
    let empty = job_that_restored(Value::Null);
    let ends = |notes, world| match look(following(notes), world) {
        Ok(Next::Done(result)) => with_codes(result.outcome, &result.findings),
        Err(message) if message.contains("notes in its record are damaged") => "error".into(),
        other => format!("{other:?}"),
    };
    let with_error = |error: Value| json!({"error": error, "expects": {"path": SAVEPOINT}});
    assert_rows([
        ("whole notes, state kept",
            ends(with_error(json!("")), &kept), "succeeded: state-restored"),
        ("whole notes, state lost", ends(with_error(json!("")), &empty), "failed: state-lost"),
        ("a null member, state kept",
            ends(with_error(Value::Null), &kept), "succeeded: state-restored"),
        ("a null member, state lost", ends(with_error(Value::Null), &empty), "failed: state-lost"),
        ("a mistyped member", ends(with_error(json!(5)), &empty), "error"),
        ("a mistyped expectation", ends(json!({"expects": {"path": 5}}), &empty), "error"),
        ("notes that are no map", ends(json!("text"), &empty), "error"),
        ("a member from a later release",
            ends(json!({"new": 1, "expects": {}}), &empty), "failed: state-lost"),
        ("no state was expected", ends(Value::Null, &empty), "succeeded"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_step_or_a_failure_is_decided_again_on_fresh_reads() {
    let done = |outcome, proof| {
        Next::Done(RolloutResult { proof, ..RolloutResult::new(outcome, []) })
    };
    let step = Next::Step(Step::delete("delete it", &running(&spec("v2"), 2)));
    assert_rows([
        ("a step", needs_fresh_reads(&step), true),
        ("a failure", needs_fresh_reads(&done(Outcome::Failed, None)), true),
        ("lost state", needs_fresh_reads(&done(Outcome::Failed, Some(StateProof::Lost))), false),
        ("a success", needs_fresh_reads(&done(Outcome::Succeeded, None)), false),
        ("a wait", needs_fresh_reads(&Next::Wait(Progress::default())), false),
    ]);
}
