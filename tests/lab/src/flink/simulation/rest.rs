//! The part of a JobManager's REST API that reads jobs.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Job, Snapshot};
use crate::flink::status::now_millis;
use crate::network::Handler;
use crate::process::lock;

pub(super) fn handler(jobs: Arc<Mutex<Vec<Job>>>, flink_version: String) -> Handler {
    Arc::new(move |method, path| {
        let jobs = lock(&jobs);
        let words: Vec<&str> = path
            .strip_prefix("/v1")
            .unwrap_or(path)
            .split('/')
            .filter(|word| !word.is_empty())
            .collect();
        let not_found = |what: String| (404, json!({"errors": [what]}));
        let about = |id: &str, view: fn(&Job) -> Value| match jobs
            .iter()
            .find(|job| job.submission.id == id)
        {
            Some(job) => (200, view(job)),
            None => not_found(format!(
                "org.apache.flink.runtime.rest.NotFoundException: Job {id} not found"
            )),
        };
        match (method.as_str(), &words[..]) {
            ("GET", ["config"]) => (200, json!({"flink-version": flink_version})),
            ("GET", ["jobs", "overview"]) => (
                200,
                json!({"jobs": jobs.iter().map(summary).collect::<Vec<_>>()}),
            ),
            ("GET", ["jobs", id]) => about(id, details),
            ("GET", ["jobs", id, "checkpoints"])
                if jobs
                    .iter()
                    .any(|it| it.submission.id == *id && !it.was_built()) =>
            {
                not_found("Checkpointing has not been enabled.".into())
            }
            ("GET", ["jobs", id, "checkpoints"]) => about(id, checkpoints),
            ("GET", ["jobs", id, "exceptions"]) => about(id, exceptions),
            _ => not_found(format!("Not found: {path}")),
        }
    })
}

fn summary(job: &Job) -> Value {
    json!({
        "jid": job.submission.id, "name": job.name(), "state": job.state, "start-time": job.start_time,
        "end-time": if job.state.is_terminal() { job.start_time } else { -1 }, "duration": now_millis() - job.start_time,
    })
}

fn details(job: &Job) -> Value {
    let vertex = json!({"id": "b71731f1c0df9c3076c4a455334d0ad6", "name": "count", "parallelism": job.submission.parallelism, "maxParallelism": 128});
    let more = json!({"now": now_millis(), "timestamps": {job.state.to_string(): job.start_time}, "vertices": [vertex]});
    crate::object::merged(summary(job), more)
}

fn checkpoints(job: &Job) -> Value {
    let completed = |snapshot: &Snapshot| {
        json!({
            "className": "completed", "id": snapshot.id, "status": "COMPLETED", "is_savepoint": snapshot.is_savepoint,
            "checkpoint_type": if snapshot.is_savepoint { "SAVEPOINT" } else { "CHECKPOINT" },
            "trigger_timestamp": snapshot.time, "latest_ack_timestamp": snapshot.time, "end_to_end_duration": 12,
            "state_size": 4096, "external_path": snapshot.path, "discarded": false,
        })
    };
    let latest = |is_savepoint: bool| {
        job.taken
            .iter()
            .rfind(|it| it.is_savepoint == is_savepoint)
            .map(completed)
    };
    let restored = job.restored.as_ref().map(|snapshot| {
        json!({
            "id": snapshot.id, "restore_timestamp": job.restore_time, "is_savepoint": snapshot.is_savepoint,
            "external_path": snapshot.path,
        })
    });
    let taken = job.taken.len();
    json!({
        "counts": {"restored": job.restores, "total": taken, "in_progress": 0, "completed": taken, "failed": 0},
        "latest": {"completed": latest(false), "savepoint": latest(true), "failed": null, "restored": restored},
        "history": job.taken.iter().rev().take(10).map(completed).collect::<Vec<_>>(),
    })
}

fn exceptions(job: &Job) -> Value {
    let entry = |exception: &str, time: i64| json!({"exceptionName": exception.split(':').next(), "stacktrace": exception, "timestamp": time});
    let failovers = job
        .failovers
        .iter()
        .rev()
        .map(|time| entry(super::jobs::JOB_ERROR, *time));
    let entries: Vec<_> = failovers
        .chain(
            job.exception
                .as_deref()
                .map(|text| entry(text, job.start_time)),
        )
        .collect();
    json!({
        "root-exception": job.exception, "timestamp": job.exception.as_ref().map(|_| job.start_time),
        "exceptionHistory": {"entries": entries, "truncated": false},
    })
}
