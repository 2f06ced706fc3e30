//! `--deep` against a real S3 server, with keys that can only read.

use std::fs;

use super::capture::{Capture, POD_ROOT, checkpoint_key};
use super::seaweed::{Bucket, SECRET, Seaweed};
use super::synthetic;
use crate::support::*;

#[derive(Clone)]
struct InS3 {
    capture: Capture,
    bucket: Bucket,
}

impl InS3 {
    fn load(case: &str) -> Self {
        let capture = Capture::load(case);
        let bucket = Seaweed::shared().bucket(&format!("state-{}", capture.ns.name()));
        bucket.upload(&capture.data);
        Self { capture, bucket }
    }

    /// The capture's own paths lead into the bucket.
    fn without_credentials(&self, words: &str) -> Plugin {
        let map = format!("--storage-map=file://{POD_ROOT}=s3://{}", self.bucket.name);
        self.capture
            .ns
            .plugin(words)
            .arg(map)
            .env("AWS_ENDPOINT_URL", self.bucket.endpoint())
    }

    fn check(&self) -> Plugin {
        self.bucket
            .reader(self.without_credentials(&self.capture.deep_words()))
    }

    /// Does what a job that retains one checkpoint does on completing another, with `s3p:` paths as
    /// Flink's Presto client has them. `gone` are the state files that it then deletes.
    fn complete(&self, id: u64, files: &[String], gone: &[&str]) {
        let directory = format!("my state/{}", self.capture.job_id());
        let root = format!("s3p://{}", self.bucket.name);
        let description =
            synthetic::completed_checkpoint(id, &format!("{root}/{directory}"), files);
        let (size, file) = (description.len(), |id| {
            format!("ha/orders/completedCheckpoint{id}")
        });
        self.bucket.put([
            (file(id), description),
            (format!("{directory}/chk-{id}/_metadata"), vec![0]),
        ]);

        let map = self.capture.config_map_with("counter");
        let old = map["data"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| key.starts_with("checkpointID-"));
        let mut data: serde_json::Map<_, _> = old
            .clone()
            .map(|(key, _)| (key.clone(), Value::Null))
            .collect();
        data.insert(
            checkpoint_key(id),
            old.map(|(_, value)| value.clone()).next().unwrap(),
        );
        self.capture
            .ns
            .patch(kind::CONFIG_MAP, map.name(), json!({"data": data}));
        self.capture.edit_key(&checkpoint_key(id), |key| {
            synthetic::redirect(key, &format!("{root}/{}", file(id)), size)
        });

        self.bucket.delete(&file(id - 1));
        gone.iter()
            .for_each(|name| self.bucket.delete(&format!("{directory}/shared/{name}")));
    }

    fn write_state(&self, files: &[String]) {
        let key = |name| format!("my state/{}/shared/{name}", self.capture.job_id());
        self.bucket
            .put(files.iter().map(|name| (key(name), vec![1])));
    }

    /// When the plugin makes such a request, the job first completes a checkpoint whose newest file
    /// is its last.
    fn complete_before(
        &self,
        request: &str,
        id: u64,
        files: &[&str],
        gone: &'static [&'static str],
    ) {
        let (job, files) = (self.clone(), names(files));
        self.bucket.before(request, move || {
            job.write_state(&files[files.len() - 1..]);
            job.complete(id, &files, gone);
        });
    }
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

/// Every request reads, and none downloads state.
#[track_caller]
fn assert_only_descriptions_are_read(requests: &[String]) {
    for request in requests {
        let wanted = [
            "list-type=2",
            "/completedCheckpoint",
            "/submittedJobGraph",
            "/_metadata",
        ];
        assert!(
            request.starts_with("GET ") && wanted.iter().any(|text| request.contains(text)),
            "{request}"
        );
    }
    assert!(!requests.is_empty());
}

#[test]
fn a_rocksdb_checkpoint_is_verified_by_listing() {
    let job = InS3::load("1.20/rocksdb-incremental-killed");
    job.check()
        .run()
        .succeeds()
        .item_has("/restorePoint/verified", "files")
        .item_has("/restorePoint/checkpointId", 5);
    assert_only_descriptions_are_read(&job.bucket.take_requests());

    let file = format!(
        "rocks-120/checkpoints/{}/shared/11fbe0a2-4a56-4898-971c-f10ad9e8dade",
        job.capture.job_id()
    );
    job.bucket.put([(file.clone(), vec![0; 10])]);
    job.check()
        .run()
        .exits(3)
        .finds("state-files-damaged")
        .says("has 10 bytes instead of 21338");
    job.bucket.delete(&file);
    job.check()
        .run()
        .exits(3)
        .finds("state-files-damaged")
        .says("e8dade is missing");
}

#[test]
fn storage_that_cannot_be_read_is_neither_safe_nor_damaged() {
    let job = InS3::load("1.20/running-killed");
    let unknown = |plugin: Plugin| {
        plugin
            .run()
            .exits(6)
            .item_has("/verdict", "unknown")
            .finds("storage-unreadable")
            .never_says(SECRET)
    };
    unknown(job.check().env("AWS_SECRET_ACCESS_KEY", "wrong")).says("SignatureDoesNotMatch");
    unknown(job.check().env("AWS_ACCESS_KEY_ID", "no-list")).says("forbidden");
    unknown(job.check().arg(format!(
        "--storage-map=file://{POD_ROOT}/orders-120=s3://no-such-bucket"
    )))
    .says("no such bucket");
    let closed = format!("http://127.0.0.1:{}", streamops_lab::process::free_port());
    unknown(job.check().env("AWS_ENDPOINT_URL", closed)).says("refused");

    // The relay also stands where the metadata service would be, so it would see a search for
    // credentials.
    job.bucket.take_requests();
    let bare = job
        .without_credentials(&job.capture.deep_words())
        .env("AWS_METADATA_ENDPOINT", job.bucket.endpoint());
    unknown(bare.clone()).says("AWS_ACCESS_KEY_ID");
    assert_eq!(job.bucket.take_requests(), [""; 0]);
    unknown(bare.arg("--storage-instance-credentials"));
    assert!(job.bucket.take_requests()[0].contains("/latest/api/token"));
}

#[test]
fn an_aws_profile_gives_the_keys() {
    let job = InS3::load("2.3/running-killed");
    let file = job.capture.ns.folder().join("credentials");
    fs::write(
        &file,
        format!("[oncall]\naws_access_key_id = reader\naws_secret_access_key = {SECRET}\n"),
    )
    .unwrap();
    let plugin = job
        .without_credentials(&job.capture.deep_words())
        .env("AWS_SHARED_CREDENTIALS_FILE", file);
    plugin
        .env("AWS_PROFILE", "oncall")
        .run()
        .succeeds()
        .item_has("/restorePoint/verified", "files");
}

/// A job at checkpoint 10, which consists of the files `old` and `a`.
fn running_job() -> InS3 {
    let job = InS3::load("1.20/running-killed");
    job.write_state(&names(&["old", "a"]));
    job.complete(10, &names(&["old", "a"]), &[]);
    job
}

#[test]
fn a_checkpoint_that_is_retired_while_it_is_read_is_no_damage() {
    for request in ["/completedCheckpoint10", "/shared/"] {
        let job = running_job();
        job.complete_before(request, 11, &["old", "b"], &["a"]);
        job.check()
            .run()
            .succeeds()
            .item_has("/restorePoint/checkpointId", 11)
            .item_has("/restorePoint/verified", "files");
        job.bucket.take_requests();
    }
}

#[test]
fn a_lost_file_is_found_although_the_job_keeps_checkpointing() {
    let job = running_job();
    job.complete_before("/shared/", 11, &["old", "b"], &["a", "old"]);
    job.check()
        .run()
        .exits(3)
        .finds("state-files-damaged")
        .says("shared/old is missing")
        .never_says("shared/a is missing");
}

#[test]
fn a_job_that_outruns_the_check_gives_no_verdict() {
    let job = running_job();
    job.complete_before("/completedCheckpoint10", 11, &["old", "b"], &["a"]);
    job.complete_before("/completedCheckpoint11", 12, &["old", "c"], &["b"]);
    job.check()
        .run()
        .exits(6)
        .item_has("/verdict", "unknown")
        .finds("ha-checkpoint-retired");
}

#[test]
fn ten_thousand_files_take_few_requests_and_little_memory() {
    let job = InS3::load("1.20/running-killed");
    let files: Vec<_> = (0..10_000)
        .map(|number| format!("{number:08x}-4a56-4898-971c-f10ad9e8dade"))
        .collect();
    job.write_state(&files);
    job.complete(10, &files, &[]);

    let mut run = job.check().spawn();
    let mut peak_kib = 0;
    while run.is_running() {
        let status = fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap_or_default();
        let peak = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .split_whitespace()
                .next()?
                .parse()
                .ok()
        });
        peak_kib = peak.unwrap_or(peak_kib);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    run.finish()
        .succeeds()
        .item_has("/restorePoint/verified", "files")
        .item_has("/restorePoint/sizeBytes", 10_000);
    let requests = job.bucket.take_requests();
    println!("{} requests, {peak_kib} KiB", requests.len());
    assert_only_descriptions_are_read(&requests);
    assert!(requests.len() < 30, "{requests:#?}");
    if cfg!(target_os = "linux") {
        assert!((1..64 << 10).contains(&peak_kib), "{peak_kib} KiB");
    }
}
