//! `check` against what real Flink left behind, held to what real Flink then did on a restart.

mod capture;
mod s3;
mod seaweed;
mod stored;
mod synthetic;

use std::fs;

use self::capture::{Capture, checkpoint_key, truth};
use crate::support::*;

const JOB: &str = "000000006e6b13320000000000000000";

fn cases(version: &str) -> Vec<String> {
    let entries = fs::read_dir(fixture(&format!("flink-ha/{version}"))).unwrap();
    let mut cases: Vec<_> = entries
        .map(|entry| format!("{version}/{}", entry.unwrap().file_name().display()))
        .collect();
    cases.sort();
    cases
}

#[track_caller]
fn is_unsafe(run: Outcome, code: &str) -> Outcome {
    run.exits(3)
        .item_has("/verdict", "unsafe")
        .finds(code)
        .writes_nothing()
}

/// Both checks name the checkpoint that Flink's REST API did; the deep one its path too.
#[track_caller]
fn restores(capture: &Capture, expected: &Value) -> Outcome {
    let names_it = |run: Outcome, verified: &str| {
        let run = run
            .succeeds()
            .item_has("/verdict", "safe")
            .item_has("/restorePoint/verified", verified);
        run.item_has("/restorePoint/checkpointId", expected["id"].clone())
            .writes_nothing()
    };
    names_it(capture.check(), "pointer");
    names_it(capture.check_deep(), "files")
        .item_has("/restorePoint/path", expected["external_path"].clone())
}

fn judge_as_captured(case: &str) {
    let capture = Capture::load(case);
    let job = &capture.truth["jobs"][0];
    let code = match case.split_once('/').unwrap().1 {
        "running-killed" | "rocksdb-incremental-killed" | "session-two-jobs" => {
            let latest = &job["latest_completed"];
            let time =
                jiff::Timestamp::from_millisecond(latest["trigger_timestamp"].as_i64().unwrap())
                    .unwrap();
            // Flink's figure leaves out the 16 bytes of the source's coordinator.
            let size = latest["state_size"].as_u64().unwrap() + 16;
            let run = restores(&capture, latest).item_has("/restorePoint/sizeBytes", size);
            assert_eq!(
                run.item()
                    .text("/restorePoint/time")
                    .parse::<jiff::Timestamp>()
                    .unwrap(),
                time
            );
            return;
        }
        "from-savepoint-no-checkpoint-yet" => return drop(restores(&capture, &job["restored"])),
        "dirty-job-result" => {
            return drop(is_unsafe(capture.check_deep(), "ha-job-result").says("CANCELED"));
        }
        "no-checkpoint-yet" => "ha-no-checkpoint",
        "cancelled" | "stopped-with-savepoint" | "stopped-jobmanager-kept" => "ha-metadata-missing",
        other => panic!("no expectation for {other}"),
    };
    is_unsafe(capture.check(), code);
    is_unsafe(capture.check_deep(), code);
}

/// Does to the capture what was done to the real cluster before it was restarted.
fn apply(capture: &Capture, change: &Value) {
    let number = |name: &str| change[name].as_u64().unwrap();
    let patch_spec = |spec: Value| {
        capture.ns.patch(
            kind::FLINK_DEPLOYMENT,
            capture.name(),
            json!({"spec": spec}),
        )
    };
    for (what, value) in change.as_object().unwrap() {
        let text = value.as_str().unwrap_or_default();
        let list: Vec<_> = value
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| item.as_str().unwrap())
            .collect();
        match (what.as_str(), list.as_slice()) {
            ("deleted_files", paths) => paths.iter().for_each(|path| capture.remove(path)),
            ("deleted_configmaps", names) => names
                .iter()
                .for_each(|name| capture.ns.delete(kind::CONFIG_MAP, name)),
            ("truncated_file", _) => capture.truncate(text, number("to_bytes")),
            ("removed_key", _) => capture.remove_key(text),
            ("decoded_value_truncated_to", _) => capture.edit_key(change.text("/key"), |key| {
                key.truncate(number(what) as usize)
            }),
            ("set_byte_at_offset", _) => capture.edit_key(change.text("/key"), |key| {
                key[number(what) as usize] = number("to") as u8
            }),
            ("extra_arguments", ["--job-id", id]) => {
                capture.ns.patch_status(
                    kind::FLINK_DEPLOYMENT,
                    capture.name(),
                    json!({"jobStatus": {"jobId": id}}),
                );
            }
            ("extra_arguments", ["--fromSavepoint", path]) => {
                capture.add_storage("1.20/stopped-with-savepoint");
                patch_spec(json!({"job": {"initialSavepointPath": path}}));
            }
            ("restarted_with_flink", _) => capture.redeploy_as(text),
            // Parameters of the above; and a restart strategy, which changes only how a failure
            // ends.
            ("key" | "to" | "to_bytes" | "written_by_flink" | "extra_config", _) => {}
            _ => panic!("cannot apply {what}"),
        }
    }
}

fn judge_restart(case: &str) {
    let truth = truth(case);
    let (version, name) = case.split_once("/restart-").unwrap();
    let capture = Capture::load(&format!("{version}/{}", truth.text("/starts_from_capture")));
    apply(&capture, &truth["change_before_restart"]);

    if ["restores-latest", "falls-back"].contains(&truth.text("/verdict")) {
        let run = restores(&capture, &truth["rest_jobs"][0]["restored"]);
        let warns = run.finding_codes().contains(&"ha-falls-back".into());
        return assert_eq!(warns, truth["verdict"] == "falls-back", "{run}");
    }
    let (code, shows_in_config_maps) = match name {
        "all-configmaps-deleted" | "job-configmap-deleted" => ("ha-metadata-missing", true),
        "other-job-id" => ("ha-other-job", true),
        "under-1.15" => ("ha-version-incompatible", true),
        "clean-job-result" | "dirty-job-result" => ("ha-job-result", name.starts_with("clean")),
        "blob-deleted" | "job-graph-file-deleted" => ("ha-job-graph-damaged", false),
        _ if name.contains("completed-checkpoint") => ("ha-checkpoint-file-damaged", false),
        _ if name.contains("state-file") => ("state-files-damaged", false),
        _ => panic!("no expectation for {case}"),
    };
    is_unsafe(capture.check_deep(), code);
    if shows_in_config_maps {
        capture.check().exits(3).item_has("/verdict", "unsafe");
    } else {
        capture
            .check()
            .succeeds()
            .item_has("/restorePoint/verified", "pointer");
    }
}

fn judge_every_case(version: &str, count: usize) {
    let cases = cases(version);
    assert_eq!(cases.len(), count);
    for case in cases {
        println!("{case}");
        if case.contains("/restart-") {
            judge_restart(&case)
        } else {
            judge_as_captured(&case)
        }
    }
}

#[test]
fn predicts_flink_1_14() {
    judge_every_case("1.14", 10);
}

#[test]
fn predicts_flink_1_20() {
    judge_every_case("1.20", 30);
}

#[test]
fn predicts_flink_2_3() {
    judge_every_case("2.3", 13);
}

#[test]
fn the_pointer_is_named_and_storage_is_left_alone_without_deep() {
    let capture = Capture::load("2.3/running-killed");
    fs::remove_dir_all(&capture.data).unwrap();
    let run = capture
        .check()
        .succeeds()
        .item_has("/restorePoint/path", Value::Null);
    run.says(&format!("orders-23-{JOB}-config-map"))
        .says(&format!("executionPlan-{JOB}"));
}

#[test]
fn saved_objects_give_the_same_verdict() {
    let capture = Capture::load("1.20/running-killed");
    let mut items = capture.ns.list(kind::CONFIG_MAP, "app=orders-120");
    items
        .iter_mut()
        .for_each(|map| (map["apiVersion"], map["kind"]) = ("v1".into(), "ConfigMap".into()));
    items.push(capture.ns.get(kind::FLINK_DEPLOYMENT, capture.name()));
    let dump = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    let map = format!("--storage-map=/tmp/flink-data={}", capture.data.display());
    let words = format!(
        "{} --from-dump - -n {}",
        capture.deep_words(),
        capture.ns.name()
    );
    let check = Plugin::offline(&words).arg(map).stdin(dump);
    check
        .clone()
        .run()
        .succeeds()
        .item_has("/restorePoint/checkpointId", 5)
        .item_has("/restorePoint/verified", "files");
    fs::remove_dir_all(capture.data.join("orders-120/checkpoints")).unwrap();
    check.run().exits(3).finds("state-files-damaged");
}

#[test]
fn a_path_on_the_pods_disk_is_read_only_through_a_map() {
    let capture = Capture::load("1.20/running-killed");
    let run = capture
        .ns
        .streamops(&capture.deep_words())
        .exits(6)
        .item_has("/verdict", "unknown");
    run.item_has("/restorePoint/verified", "pointer")
        .says("--storage-map");
    // A mistyped directory is not lost state.
    capture
        .ns
        .streamops(&format!(
            "{} --storage-map /tmp=./typo",
            capture.deep_words()
        ))
        .exits(6)
        .says("typo");
    capture
        .ns
        .streamops(&format!("{} --storage-map nonsense", capture.deep_words()))
        .exits(2)
        .says("FROM=TO");
}

#[test]
fn the_version_that_runs_counts_and_not_the_one_that_the_spec_claims() {
    let capture = Capture::load("1.20/running-killed");
    capture.redeploy_as("1.18.1");
    is_unsafe(capture.check(), "ha-version-incompatible");
    let reported = json!({"clusterInfo": {"flink-version": "1.20.5"}});
    capture
        .ns
        .patch_status(kind::FLINK_DEPLOYMENT, capture.name(), reported);
    capture.check().succeeds();
}

#[test]
fn a_config_map_that_is_being_deleted_counts_as_gone() {
    let capture = Capture::load("1.20/running-killed");
    let map = capture.config_map_with("counter");
    capture.ns.patch(
        kind::CONFIG_MAP,
        map.name(),
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    capture.ns.delete(kind::CONFIG_MAP, map.name());
    is_unsafe(capture.check(), "ha-being-deleted");
}

#[test]
fn keys_that_are_all_unusable_are_no_checkpoint() {
    let capture = Capture::load("1.20/running-killed");
    capture.edit_key(&checkpoint_key(3), |key| key[206] = 1);
    capture.edit_key(&checkpoint_key(4), Vec::clear);
    let map = capture.config_map_with("counter");
    capture.ns.patch(
        kind::CONFIG_MAP,
        map.name(),
        json!({"data": {checkpoint_key(5): "not base64!"}}),
    );
    is_unsafe(capture.check(), "ha-no-checkpoint")
        .says("marked for deletion")
        .says("not base64");
}

#[test]
fn a_session_job_needs_its_job_graph_and_is_not_judged_by_its_neighbours_state() {
    let capture = Capture::load("1.20/session-two-jobs");
    let neighbour = capture.truth.text("/jobs/1/job_id");
    fs::remove_dir_all(capture.local(&format!(
        "/tmp/flink-data/session-120/checkpoints/{neighbour}"
    )))
    .unwrap();
    capture.check_deep().succeeds();
    is_unsafe(
        capture
            .plugin("check sessionjob/job-1 --for restart --deep -o json")
            .run(),
        "state-files-damaged",
    );

    capture.remove_key(&format!("jobGraph-{}", capture.job_id()));
    is_unsafe(capture.check(), "ha-job-graph-missing");
}

#[test]
fn a_description_of_the_right_length_is_still_decoded() {
    let newest = "/tmp/flink-data/orders-120/ha/default/completedCheckpoint907e291bee0f";
    let capture = Capture::load("1.20/running-killed");
    let mut bytes = fs::read(capture.local(newest)).unwrap();
    capture.write(newest, &vec![0; bytes.len()]);
    is_unsafe(capture.check_deep(), "ha-checkpoint-file-damaged").says("corrupt");

    let class = b"state.KeyGroupsStateHandle";
    let at = bytes
        .windows(class.len())
        .position(|window| window == class)
        .unwrap();
    bytes[at + 6] = b'X';
    capture.write(newest, &bytes);
    let run = capture
        .check_deep()
        .exits(6)
        .item_has("/verdict", "unknown")
        .finds("format-unknown");
    run.says("XeyGroupsStateHandle")
        .item_has("/restorePoint/verified", "pointer");
}

/// The operator gives each deployment a job result store of its own.
#[test]
fn only_the_job_results_of_the_present_deployment_count() {
    let capture = Capture::load("1.20/running-killed");
    let store = "file:///tmp/flink-data/orders-120/ha/job-result-store/default";
    let mut config: Vec<_> = capture.truth["config"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, value)| {
            format!(
                "{key}: {}",
                value.as_str().map_or(value.to_string(), str::to_owned)
            )
        })
        .collect();
    config.push(format!("job-result-store.storage-path: {store}/present"));
    capture.ns.apply(&json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "flink-config-orders-120", "labels": {"app": "orders-120", "type": "flink-native-kubernetes"}},
        "data": {"flink-conf.yaml": config.join("\n")},
    }));
    let result =
        json!({"result": {"id": JOB, "application-status": "FAILED"}, "version": 1}).to_string();

    capture.write(&format!("{store}/earlier/{JOB}.json"), result.as_bytes());
    capture.check_deep().succeeds();
    capture.write(&format!("{store}/present/{JOB}.json"), result.as_bytes());
    is_unsafe(capture.check_deep(), "ha-job-result").says("FAILED");
}

/// No such entry has been captured, so this one is made up.
#[test]
fn a_dirty_application_result_would_leave_flink_2_3_without_a_job() {
    let capture = Capture::load("2.3/running-killed");
    let storage = capture.truth["config"].text("/high-availability.storageDir");
    let store = format!("{storage}/application-result-store/default");
    capture.write(&format!("{store}/{JOB}.json"), b"{}");
    capture.check_deep().succeeds();
    capture.write(&format!("{store}/{JOB}_DIRTY.json"), b"{}");
    is_unsafe(capture.check_deep(), "ha-application-result");
}
