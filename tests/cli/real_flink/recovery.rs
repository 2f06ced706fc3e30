//! `check` predicts what the operator and Flink then do.

use streamops_lab::real_flink::{Continuity, Event, Release};

use super::job::Job;
use super::recording::Fault;
use crate::support::*;

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn a_lost_job_manager_comes_back_as_far_as_its_metadata_allows() {
    let mut job = Job::running("last-state");
    job.run("check", "--for restart")
        .succeeds()
        .item_has("/verdict", "safe");
    job.suffer(Fault::LoseJobManager);
    job.counts(Release::V1, Continuity::CarriedOn);

    job.run("suspend", "").succeeds();
    job.is("Suspended", "safe");
    let checkpoint =
        job.run("check", "--deep").succeeds().item()["restorePoint"]["checkpointId"].clone();
    assert!(
        checkpoint.as_u64()
            >= job
                .journal()
                .last(Event::Completed)
                .map(|entry| entry.checkpoint)
    );

    let folder = job
        .stage
        .site
        .volume()
        .join(format!("checkpoints/{}/chk-{checkpoint}", job.id()));
    let mut files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let state_file = files.find(|file| !file.ends_with("_metadata")).unwrap();
    let contents = std::fs::read(&state_file).unwrap();
    std::fs::remove_file(&state_file).unwrap();
    job.run("check", "--deep")
        .exits(3)
        .says(state_file.file_name().unwrap().to_str().unwrap());
    std::fs::write(&state_file, contents).unwrap();
    job.keeps_state("resume", "", Release::V1)
        .item_has("/restorePoint/checkpointId", checkpoint);

    // The operator's own test passes on a ConfigMap that holds no checkpoint.
    job.run("suspend", "").succeeds();
    job.suffer(Fault::LoseCheckpointKeys);
    job.is("Suspended", "unsafe");
    job.run("resume", "").exits(3).writes_nothing();
    job.change(json!({"job": {"state": "running"}}));
    job.wait_until("a start", |job| {
        job.journal()
            .entries()
            .last()
            .is_some_and(|it| it.count < 5)
    });
    job.assert_state(Continuity::StartedEmpty);
    job.finish("lost-job-manager");
}

#[test]
#[ignore = "runs real Flink: cargo lab flink --all"]
fn a_job_that_ended_behind_the_operators_back_takes_a_last_state_change() {
    // With cached statistics, the operator's own restart of a cancelled job can be from an earlier
    // checkpoint.
    let mut job = Job::running_with(
        "last-state",
        json!({"flinkConfiguration": {"web.refresh-interval": "1"}}),
    );
    job.suffer(Fault::Fail);
    job.shows("/status/jobStatus/state", "FAILED");
    job.run("wait", "").exits(4).says("asked to fail");
    job.keeps_state("upgrade", "--image counter:v2", Release::V2);

    job.suffer(Fault::Cancel);
    if job.stage.has_old_operator() {
        job.shows("/status/jobStatus/state", "CANCELED");

        job.keeps_state("upgrade", "--image counter:v1", Release::V1);
    } else {
        // A newer operator starts it again unasked.
        job.counts(Release::V2, Continuity::CarriedOn);
        job.keeps_state("upgrade", "--image counter:v1", Release::V1);
    }
    job.is("Ready", "safe");
    job.finish("ended-job");
}
