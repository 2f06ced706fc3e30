//! `record --watch` over a fleet: its memory, its requests at rest, and both as changes go by.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::fleet::{JOBS_PER_NAMESPACE, Template, WRITERS};
use super::measure::Programs;
use crate::process::{Scratch, Supervised};
use crate::{Crds, Lab, Object, kind};

const JOBS: usize = 1000;
/// Each history is full after these rounds. Until then a look at a job has more to read each time.
const FILLING: usize = 3;
const ROUNDS: usize = FILLING + 10;
const REST: Duration = Duration::from_secs(30);
const PATIENCE: Duration = Duration::from_secs(600);

pub fn measure(programs: &Programs) -> Result<()> {
    let lab = Lab::try_start(Crds::NEWEST)?;
    Template::deploy(&lab)
        .aged()
        .copy(&lab, 0..JOBS, JOBS_PER_NAMESPACE)?;
    let (scratch, user) = (Scratch::new()?, lab.admin());
    let log = scratch.path().join("log");
    let mut command = programs
        .plugin(
            user,
            &format!("record --all -A --watch --yes --history-max {FILLING}"),
        )
        .supervised_command();
    let recorder = Supervised::spawn(
        command
            .stdout(File::create(&log)?)
            .stderr(File::create(scratch.path().join("errors"))?),
    )?;

    println!("\n### record --watch of {JOBS} jobs\n");
    println!("| Changes | Seconds | Requests | MiB now | Peak MiB |\n|--:|--:|--:|--:|--:|");
    for round in 0..=ROUNDS {
        let (mark, began) = (lab.request_mark(), Instant::now());
        if round > 0 {
            deploy_to_all(&lab, &format!("registry.example.com/orders:2.{round}"))?;
        }
        wait_for_outcomes(&log, round + 1)?;
        let requests = lab.requests(&user.name, mark..lab.request_mark()).len();
        let [now, peak] = ["VmRSS:", "VmHWM:"].map(|field| mebibytes(recorder.id(), field));
        let (changes, seconds) = (round * JOBS, began.elapsed().as_secs());
        println!(
            "| {changes} | {seconds} | {requests} | {:.1} | {:.1} |",
            now?, peak?
        );
    }
    std::thread::sleep(Duration::from_secs(3));
    let mark = lab.request_mark();
    std::thread::sleep(REST);
    let requests = lab.requests(&user.name, mark..lab.request_mark());
    let watches = requests
        .iter()
        .filter(|request| request.verb == "watch")
        .count();
    println!(
        "\nRequests in {REST:?} at rest: {}, and {watches} watches renewed",
        requests.len() - watches
    );
    Ok(())
}

/// Changes each job's image, and writes the status of an operator that has deployed it at once.
fn deploy_to_all(lab: &Lab, image: &str) -> Result<()> {
    let deploy = |number: usize| -> Result<()> {
        let api = lab
            .api()
            .within(&format!("team-{}", number / JOBS_PER_NAMESPACE));
        let name = format!("job-{number:05}");
        let job = api.patch(
            kind::FLINK_DEPLOYMENT,
            &name,
            &json!({"spec": {"image": image}}),
        )?;
        let mut recorded: Value =
            serde_json::from_str(job.text("/status/reconciliationStatus/lastReconciledSpec"))?;
        recorded["spec"]["image"] = image.into();
        let specs = json!({"lastReconciledSpec": recorded.to_string(), "lastStableSpec": recorded.to_string()});
        let status = json!({"observedGeneration": job.generation(), "reconciliationStatus": specs});
        api.patch_status(kind::FLINK_DEPLOYMENT, &name, &json!({"status": status}))
            .map(drop)
    };
    std::thread::scope(|scope| {
        let write =
            |writer| scope.spawn(move || (writer..JOBS).step_by(WRITERS).try_for_each(deploy));
        let writers: Vec<_> = (0..WRITERS).map(write).collect();
        writers
            .into_iter()
            .try_for_each(|writer| writer.join().expect("a writer that does not panic"))
    })
}

/// Waits until the recorder has said of every job that this revision runs.
fn wait_for_outcomes(log: &Path, revision: usize) -> Result<()> {
    let (began, revision) = (Instant::now(), format!(": revision {revision} ("));
    loop {
        let text = fs::read_to_string(log)?;
        let is_outcome = |line: &&str| line.contains(&revision) && line.contains("is rolled out");
        let count = text.lines().filter(is_outcome).count();
        if count >= JOBS {
            return Ok(());
        }
        ensure!(
            began.elapsed() < PATIENCE,
            "only {count} outcomes; the last line is {:?}",
            text.lines().last()
        );
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn mebibytes(process: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field));
    let kibibytes: f64 = line
        .context("the recorder has ended")?
        .trim_end_matches("kB")
        .trim()
        .parse()?;
    Ok(kibibytes / 1024.0)
}
