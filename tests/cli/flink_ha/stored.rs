//! `restore-points --deep`, and how `restore` validates a path.

use std::fs;

use super::JOB;
use super::capture::{Capture, files_below};
use crate::support::*;

fn with_path<'p>(points: &'p [Value], end: &str) -> Vec<&'p Value> {
    points
        .iter()
        .filter(|point| {
            point["path"]
                .as_str()
                .is_some_and(|path| path.ends_with(end))
        })
        .collect()
}

#[test]
fn only_directories_that_hold_metadata_are_offered() {
    let capture = Capture::load("1.20/cancelled");
    let job = format!("/tmp/flink-data/cancel-120/checkpoints/{JOB}");
    capture.write(
        &format!("{job}/chk-3/unfinished"),
        b"state without _metadata",
    );
    capture.remove(&format!("{job}/chk-1/8a57320b-2b28-4a37-94ec-f892f59a7cc9"));

    capture
        .ns
        .streamops("restore-points cancel-120 -o json")
        .never_says("chk-");
    let run = capture
        .plugin("restore-points cancel-120 --deep -o json")
        .run()
        .succeeds()
        .never_says("chk-3");
    let points = run.writes_nothing().items();
    assert_eq!(points.len(), 2, "{points:#?}");
    let (whole, damaged) = (
        with_path(&points, "chk-2")[0],
        with_path(&points, "chk-1")[0],
    );
    assert_eq!(
        whole["path"],
        capture.truth["jobs"][0]["latest_completed"]["external_path"]
    );
    assert_eq!(
        [&whole["source"], &whole["verified"], &damaged["verified"]],
        ["storage", "files", "none"]
    );
}

#[test]
fn a_savepoint_is_found_and_verified_in_every_format_version() {
    for version in ["1.14", "1.20", "2.3"] {
        let capture = Capture::load(&format!("{version}/stopped-with-savepoint"));
        let run = capture
            .plugin(&format!("restore-points {} --deep -o json", capture.name()))
            .run()
            .succeeds();
        let savepoint = &capture.truth["savepoint"];
        run.item_has("/path", savepoint["location"].clone())
            .item_has("/checkpointId", savepoint["checkpoint_id"].clone())
            .item_has("/verified", "files");
    }
}

/// The files are copies, so their times say nothing about their order.
#[test]
fn each_checkpoint_is_listed_once_and_the_highest_id_first() {
    let capture = Capture::load("1.20/running-killed");
    let points = capture
        .plugin("restore-points orders-120 --deep -o json")
        .run()
        .succeeds()
        .items();
    let ids: Vec<_> = points
        .iter()
        .map(|point| point["checkpointId"].as_u64().unwrap())
        .collect();
    assert_eq!(ids, [5, 4, 3], "{points:#?}");
}

#[test]
fn a_directory_that_cannot_be_listed_is_named() {
    let capture = Capture::load("1.20/cancelled");
    let run = capture
        .ns
        .streamops("restore-points cancel-120 --deep -o json")
        .exits(6)
        .says("--storage-map");
    assert!(
        run.says("cannot list file:/tmp/flink-data/cancel-120/checkpoints")
            .items()
            .is_empty()
    );
}

fn restore(capture: &Capture, path: &str) -> Outcome {
    capture
        .plugin(&format!(
            "restore {} --dry-run -o json --from {path}",
            capture.target()
        ))
        .run()
        .writes_nothing()
}

#[test]
fn restore_refuses_a_path_that_flink_could_not_start_from() {
    let capture = Capture::load("2.3/stopped-with-savepoint");
    let path = capture.truth.text("/savepoint/location");
    let metadata = format!("{path}/_metadata");
    for spelling in [
        path,
        &metadata,
        &format!("{}/", path.replace("file:", "file://")),
    ] {
        restore(&capture, spelling)
            .succeeds()
            .item_has("/outcome", "planned")
            .never_says("storage-unreadable");
    }
    restore(&capture, &format!("{path}x"))
        .exits(3)
        .finds("metadata-damaged")
        .says("_metadata is missing");

    let state = files_below(&capture.local(path))
        .into_iter()
        .find(|file| !file.ends_with("_metadata"))
        .unwrap();
    fs::write(&state, b"cut").unwrap();
    restore(&capture, path)
        .exits(3)
        .finds("state-files-damaged")
        .says("has 3 bytes");
    capture.truncate(&metadata, 100);
    restore(&capture, path)
        .exits(3)
        .finds("metadata-damaged")
        .says("ends too early");
}

#[test]
fn restore_refuses_a_parallelism_that_the_state_does_not_admit() {
    let capture = Capture::load("1.20/stopped-with-savepoint");
    let path = capture.truth.text("/savepoint/location");
    let scale = |to: u32| {
        capture.ns.patch(
            kind::FLINK_DEPLOYMENT,
            capture.name(),
            json!({"spec": {"job": {"parallelism": to}}}),
        )
    };
    scale(12);
    restore(&capture, path).succeeds();
    scale(13);
    restore(&capture, path).exits(3).says("parallelism");
}

#[test]
fn restore_says_when_it_could_not_validate() {
    let capture = Capture::load("1.20/stopped-with-savepoint");
    let run = restore(
        &capture,
        "hdfs://namenode/savepoints/savepoint-000000-0123456789ab",
    );
    run.says("cannot read hdfs: paths")
        .never_says("metadata-damaged");
}
