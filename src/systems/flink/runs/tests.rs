//! Where a run's state came from. See "State continuity" in the manual.

use serde_json::{Value, json};

use crate::model::{Continuity, Health, KnownSpec, Run, Severity, StartingState, resources};
use crate::systems::flink::resource::kinds::SNAPSHOTS;
use crate::systems::flink::testing::*;
use crate::testing::{JOB_ID, NAME, Record, World, good, merged, seconds_ago, spec, wrote};

const OTHER_ID: &str = "0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a";

/// A job that restored checkpoint `restored` once, or nothing, and has taken two more since.
fn since(restored: Option<u64>) -> Value {
    let last = restored.unwrap_or(0) + 2;
    let taken = |id| json!({"id": id, "trigger_timestamp": seconds_ago(5).as_millisecond()});
    let from = restored.map(|id| json!({"id": id, "external_path": OLD_PATH}));
    json!({
        "counts": {"restored": u8::from(restored.is_some()), "total": 2, "completed": 2},
        "latest": {"completed": taken(last), "restored": from},
        "history": [taken(last), taken(last - 1)],
    })
}

/// The same job after a failover to the first checkpoint that it took itself.
fn failed_over(restored: Option<u64>) -> Value {
    let own = json!({"id": restored.unwrap_or(0) + 1, "external_path": OWN_PATH});
    let count = 1 + u8::from(restored.is_some());
    merged(
        since(restored),
        json!({"counts": {"restored": count}, "latest": {"restored": own}}),
    )
}

fn empty(job: Fixture) -> Fixture {
    job.with_statistics(since(None))
}

fn restored(job: Fixture, id: u64) -> Fixture {
    job.with_statistics(since(Some(id)))
}

/// The record of a run of yesterday, which had got to checkpoint 50.
fn ran(job_id: &str) -> Record {
    let run = Run {
        job_id: Some(job_id.to_owned()),
        started: Some(seconds_ago(86_400)),
        state: StartingState::Empty,
        first_checkpoint: Some(0),
        last_checkpoint: Some(50),
        last_checkpoint_time: Some(seconds_ago(86_000)),
        ..Run::default()
    };
    Record {
        run: Some(run),
        job_id: Some(job_id.to_owned()),
        ..good(1, "app:1")
    }
}

fn with_run(mut record: Record, change: impl FnOnce(&mut Run)) -> Record {
    change(record.run.as_mut().unwrap());
    record
}

fn after(job: Fixture, records: impl IntoIterator<Item = Record>) -> World {
    let mut world = job.world();
    world
        .objects
        .extend(records.into_iter().map(|record| record.to_secret()));
    world
}

fn told_after(world: &World, first_seen: Option<&World>) -> String {
    let mut status = world.status_after(first_seen);
    status
        .findings
        .retain(|finding| finding.severity != Severity::Info);
    in_short(status.state.unwrap_or_default(), &status.findings)
}

fn told(job: Fixture, records: impl IntoIterator<Item = Record>) -> String {
    told_after(&after(job, records), None)
}

fn mode_left_out() -> Fixture {
    job("savepoint")
        .with_spec(job_field("upgradeMode", Value::Null))
        .with_spec(setting("execution.checkpointing.interval", "1 h"))
}

const LOST: &str = "empty, blocker state-lost";
const REWOUND: &str = "rewound, blocker state-lost";

#[test]
#[rustfmt::skip]
fn without_records_the_operator_tells_whether_there_was_state() {
    let upgraded = |mode| job(mode).with_path(OLD_PATH);
    let snapshot = json!({
        "metadata": {"name": "nightly"},
        "spec": {"jobReference": {"kind": "FlinkDeployment", "name": NAME}},
        "status": {"state": "COMPLETED", "path": OLD_PATH, "resultTimestamp": seconds_ago(9000)},
    });
    let periodic = savepoint(OWN_PATH, "PERIODIC", 60);
    assert_rows([
        ("given a savepoint, and restored", told(restored(upgraded("savepoint"), 7), []), "carried"),
        ("given a savepoint, and empty", told(empty(upgraded("savepoint")), []), LOST),
        ("given HA metadata, and empty", told(empty(job("last-state").with_path(NO_PATH)), []), LOST),
        ("empty, and then a failover",
            told(upgraded("savepoint").with_statistics(failed_over(None)), []), LOST),
        ("restored, and then a failover",
            told(upgraded("savepoint").with_statistics(failed_over(Some(7))), []), "carried"),
        ("a first deployment", told(empty(job("savepoint").first_deployment()), []), "empty"),
        ("a first deployment with a savepoint of its own",
            told(empty(job("savepoint").first_deployment().with_savepoints(periodic, &[])), []), "empty"),
        ("a first deployment, after a snapshot under its name",
            told(empty(job("savepoint").first_deployment().with_object(SNAPSHOTS, snapshot)), []), LOST),
        ("stateless, with a path left over", told(empty(upgraded("stateless")), []), "empty"),
        ("an upgrade of who knows what", told(empty(mode_left_out()), []), "empty, warning no-proof"),
        ("the JobManager may not be asked", told(upgraded("savepoint"), []), "unknown"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wait_remembers_the_run_that_the_operator_forgets() {
    let earlier = |job: Fixture| job.with_status(json!({"jobStatus": {"jobId": OTHER_ID}})).world();
    let now = empty(mode_left_out()).world();
    let told = |first_seen: &World| told_after(&now, Some(first_seen));
    assert_rows([
        ("a stable job was replaced", told(&earlier(job("savepoint"))), LOST),
        ("one that never became stable was", told(&earlier(job("savepoint").never_stable())), "empty"),
        ("one without state was", told(&earlier(job("stateless"))), "empty, warning no-proof"),
    ]);
}

#[test]
#[rustfmt::skip]
fn records_tell_how_far_the_run_before_had_got() {
    let new = || job("savepoint").first_deployment();
    let from_path = || new().with_spec(job_field("initialSavepointPath", OLD_PATH));
    let pruned = || ran(OTHER_ID).of_earlier_life();
    let not_yet = |record| with_run(record, |run| run.last_checkpoint = None);
    let from_the_same = with_run(pruned(), |run| {
        (run.restored, run.last_checkpoint) = (Some(OLD_PATH.to_owned()), Some(7));
    });
    let stateless = merged(spec("app:1"), job_field("upgradeMode", "stateless"));
    let was_stateless = Record { spec: KnownSpec::Whole(stateless), ..pruned() };
    let unasked = Record { run: None, ..pruned() };
    let snapshot = |job: Fixture, path: &str, seconds| job.with_object(SNAPSHOTS, json!({
        "metadata": {"name": format!("of-{seconds}")},
        "spec": {"jobReference": {"kind": "FlinkDeployment", "name": NAME}},
        "status": {"state": "COMPLETED", "path": path, "resultTimestamp": seconds_ago(seconds)},
    }));
    let never_ran = unasked.clone().with_health(Health::Failed);
    assert_rows([
        ("pruned, and created again", told(empty(new()), [pruned()]), LOST),
        ("the same, by a record without a run", told(empty(new()), [unasked]), LOST),
        ("the earlier one never ran", told(empty(new()), [never_ran]), "empty"),
        ("the earlier one was stateless", told(empty(new()), [was_stateless]), "empty"),
        ("created again from an old path", told(restored(from_path(), 7), [pruned()]), REWOUND),
        ("from the path that the earlier one began with",
            told(restored(from_path(), 7), [from_the_same]), REWOUND),
        ("from a path that a snapshot has passed since the last record",
            told(snapshot(snapshot(restored(from_path(), 51), OLD_PATH, 9000), OWN_PATH, 8000), [pruned()]), REWOUND),
        ("from the last snapshot",
            told(snapshot(snapshot(restored(from_path(), 51), OWN_PATH, 9000), OLD_PATH, 8000), [pruned()]), "carried"),
        ("from where the earlier one stopped", told(restored(from_path(), 51), [pruned()]), "carried"),
        ("its JobManager came back empty", told(empty(new()), [ran(JOB_ID)]), LOST),
        ("it did so before any checkpoint", told(empty(new()), [not_yet(ran(JOB_ID))]), "empty"),
        ("it came back from the last upgrade's savepoint",
            told(restored(job("savepoint").with_path(OLD_PATH), 7), [ran(JOB_ID)]), REWOUND),
        ("it came back from HA metadata", told(restored(new(), 50), [ran(JOB_ID)]), "carried"),
        ("the mode was left out", told(empty(mode_left_out()), [ran(OTHER_ID)]), LOST),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_the_spec_or_the_user_asked_for_is_no_loss() {
    let redeployed = |nonce| restored(job("savepoint").with_spec(redeploy(nonce)), 7);
    let with_nonce = |number, nonce| {
        Record { revision: number, ..with_run(ran(OTHER_ID), |run| run.redeploy_nonce = Some(nonce)) }
    };
    let blurred = merged(failed_over(None), json!({"counts": {"restored": 2, "total": 1}, "history": []}));
    let accepted = |code: &str| {
        let write = wrote(2, "restart").on("app:1");
        write.with_write(|write| write.accepted = vec![code.to_owned()])
    };
    assert_rows([
        ("stateless outright",
            told(empty(job("stateless")), [ran(OTHER_ID).on("app:0")]), "empty, warning state-given-up"),
        ("a new nonce", told(redeployed(2), [with_nonce(1, 1)]), "rewound, warning state-given-up"),
        ("a new nonce, and then a failover",
            told(redeployed(2).with_statistics(failed_over(Some(7))), [with_nonce(1, 1)]), "rewound, warning state-given-up"),
        ("an old nonce, and then a failover",
            told(redeployed(1).with_statistics(failed_over(Some(7))), [with_nonce(1, 1)]), REWOUND),
        ("stateless, and then failovers that hide the start",
            told(job("stateless").with_statistics(blurred), [ran(OTHER_ID).on("app:0")]), "unknown"),
        ("an old nonce that a sync put back",
            told(redeployed(1), [with_nonce(1, 1), with_nonce(2, 2)]), REWOUND),
        ("our write, with the loss accepted",
            told(empty(job("savepoint")), [ran(OTHER_ID), accepted("no-restore-path")]), "empty"),
        ("our write, with something else accepted",
            told(empty(job("savepoint")), [ran(OTHER_ID), accepted("history-gap")]), LOST),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_run_keeps_its_verdict_and_a_stale_look_raises_no_alarm() {
    let this_run = |continuity, last, seconds| with_run(ran(JOB_ID), |run| {
        (run.started, run.continuity) = (Some(seconds_ago(3590)), continuity);
        (run.last_checkpoint, run.last_checkpoint_time) = (Some(last), Some(seconds_ago(seconds)));
    });
    let job = || job("savepoint").with_status(json!({"jobStatus": {"startTime": seconds_ago(3590).as_millisecond().to_string()}}));
    let (kept, lost) = (Continuity::Kept, Continuity::Lost);
    let later_run = with_run(ran(OTHER_ID), |run| run.started = Some(seconds_ago(10)));
    let earlier_loss = with_run(ran(OTHER_ID), |run| run.continuity = lost);
    let nothing_yet = json!({"latest": {}});
    let starting = json!({"jobs": [{"jid": JOB_ID, "state": "INITIALIZING", "start-time": 1}]});
    let hidden = World { forbidden: vec![resources::SECRETS], ..after(empty(job().first_deployment()), []) };
    assert_rows([
        ("the same run", told(empty(job()), [this_run(kept, 1, 60)]), "empty"),
        ("another look saw a later checkpoint", told(empty(job()), [this_run(kept, 3, 1)]), "empty"),
        ("a new run that the operator has not noticed", told(empty(job()), [this_run(kept, 50, 60)]), LOST),
        ("a recorded loss", told(empty(job()), [this_run(lost, 1, 60)]), LOST),
        ("the same, and the JobManager may not be asked", told(job(), [this_run(lost, 1, 60)]), LOST),
        ("a run that carries on from a loss",
            told(restored(job(), 50), [earlier_loss]), "carried, warning state-lost"),
        ("the records are of a later run", told(empty(job()), [later_run]), "unknown"),
        ("a JobManager that has yet to recover the job",
            told(job().with_path(OLD_PATH).with_statistics(nothing_yet).with_reply("overview", starting), []),
            "unknown"),
        ("records cannot be read", told_after(&hidden, None), "empty"),
    ]);
}

#[test]
fn a_loss_under_the_same_spec_is_a_revision_of_its_own() {
    let timeline = |job| {
        let history = after(job, [ran(JOB_ID)]).resource().history;
        let revisions = history.timeline.iter();
        Vec::from_iter(revisions.map(|it| format!("{} {}", it.number, it.seen.health)))
    };
    assert_eq!(timeline(empty(job("savepoint"))), ["1 good", "2 failed"]);
    assert_eq!(timeline(restored(job("savepoint"), 50)), ["1 good"]);
}
