//! Eight plugins on one resource, all past their plans before any of them writes.

use streamops_lab::faults::{Proxy, Treatment};
use streamops_lab::flink::Release;

use super::stage::{NAME, Stage};
use crate::support::*;

const RACERS: usize = 8;

fn race(stage: &Stage, words: impl Fn(usize) -> String) -> Vec<Outcome> {
    let hold_writes = |call: &streamops_lab::faults::Call| {
        if call.is_write {
            Treatment::Hold
        } else {
            Treatment::Pass
        }
    };
    let gates =
        [(); RACERS].map(|()| Proxy::start(stage.namespace.lab(), &stage.user, hold_writes));
    let start = |(racer, gate): (usize, &Proxy)| {
        stage
            .plugin(&words(racer))
            .arg("--yes")
            .user(gate.user())
            .spawn()
    };
    let mut runs: Vec<_> = gates.iter().enumerate().map(start).collect();
    for (gate, run) in gates.iter().zip(&mut runs) {
        eventually("a racer's first write", || {
            !gate.struck().is_empty() || !run.is_running()
        });
    }
    gates.iter().for_each(Proxy::release);
    runs.into_iter().map(Spawned::finish).collect()
}

fn job() -> Stage {
    Stage::application(&Lab::shared(), Release::V1_15, "savepoint")
}

fn applied_writes(stage: &Stage) -> Vec<Value> {
    let records = stage.records().into_iter();
    records
        .filter(|record| record[2] == true)
        .map(|record| json!([record[1], record[3]]))
        .collect()
}

#[test]
fn eight_rollbacks_go_back_one_revision() {
    let stage = job().after("upgrade {} --image app:2", 0);
    race(&stage, |_| "rollback {}".into())
        .into_iter()
        .for_each(|run| drop(run.succeeds()));
    assert_eq!(
        (stage.live().generation(), stage.live().text("/spec/image")),
        (3, "app:1")
    );
    assert_eq!(
        applied_writes(&stage),
        [
            json!(["upgrade", "succeeded"]),
            json!(["rollback", "succeeded"])
        ]
    );
    assert_eq!(stage.records().len(), 3);
    assert_eq!(stage.flink().ledger(NAME).starts.len(), 3);
}

#[test]
fn a_rollback_that_lands_between_two_reads_of_another_is_not_taken_for_a_new_version() {
    let stage = job().after("upgrade {} --image app:2", 0);
    let hold_records = |call: &streamops_lab::faults::Call| {
        if call.label.contains(" secrets") {
            Treatment::Hold
        } else {
            Treatment::Pass
        }
    };
    let gate = Proxy::start(stage.namespace.lab(), &stage.user, hold_records);
    let late = stage.plugin("rollback {} --yes").user(gate.user()).spawn();
    eventually("its read of the records", || !gate.struck().is_empty());
    stage.plugin("rollback {} --yes").run().succeeds();
    gate.release();
    late.finish().succeeds().item_has("/changed", false);
    assert_eq!(stage.records().len(), 3);
}

#[test]
fn eight_runs_of_one_request_restart_or_save_once() {
    for (verb, starts) in [("restart", 2), ("savepoint", 1)] {
        let stage = job();
        race(&stage, |_| format!("{verb} {{}} --request-id once"))
            .into_iter()
            .for_each(|run| drop(run.succeeds()));
        let ledger = stage.flink().ledger(NAME);
        assert_eq!(
            (ledger.starts.len(), ledger.savepoints.len()),
            (starts, 1),
            "{verb}"
        );
        assert_eq!(stage.records()[1..], [json!([2, verb, true, "succeeded"])]);
    }
}

#[test]
fn of_eight_different_upgrades_from_one_revision_one_wins() {
    let stage = Stage::risingwave(&Lab::shared());
    let runs = race(&stage, |racer| {
        format!(
            "upgrade {{}} --to-version v2.0.{} --if-current 1",
            racer + 1
        )
    });
    let (won, lost): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.code == Some(0));
    assert_eq!(won.len(), 1);
    lost.into_iter()
        .for_each(|run| drop(run.exits(3).item_has("/changed", false)));
    assert_eq!(
        (stage.live().generation(), &stage.live()["spec"]["image"]),
        (2, &won[0].item()["version"])
    );
    assert_eq!(applied_writes(&stage), [json!(["upgrade", "succeeded"])]);
    let is_open = |record: &Value| record[1].is_string() && record[3].is_null();
    assert!(
        !stage.records().iter().any(is_open),
        "{:?}",
        stage.records()
    );
}
