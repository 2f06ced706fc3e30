//! The probe itself, in real pods. `downtime` holds its verdicts against real restores.

use streamops_lab::node::counter_image;
use streamops_lab::node::flink_images::SQL;
use streamops_lab::real_flink::{Continuity, Release};

use super::job::{Job, NAME, changing};
use super::stage::{Stage, VOLUME};
use super::{finish, report, until};
use crate::support::*;

fn fate_of(run: &Outcome, name: &str) -> String {
    let item = run.item();
    let mut operators = item.items("/operators").iter();
    let operator = operators.find(|it| it["name"] == name);
    operator
        .unwrap_or_else(|| panic!("no {name}\n{run}"))
        .text("/fate")
        .to_owned()
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn each_fault_is_named_and_the_job_is_not_touched() {
    let stage = Stage::new();
    let mut job = Job::orders(&stage, "savepoint", json!({}));
    let rehearse = |flags: &str| job.run("rehearse", &format!("{flags} --yes"));
    let setting = |key: &str, value: &str| format!("--set spec.flinkConfiguration.{key}={value}");
    let allowing = format!(
        "{} --set spec.job.allowNonRestoredState=true",
        changing(&["uid-changed"])
    );
    for (flags, code, words) in [
        (
            changing(&["main-exits"]),
            "release-cannot-start",
            "System.exit",
        ),
        (
            setting("state.backend.type", "rockdb"),
            "settings-rejected",
            "rockdb",
        ),
        (
            setting("heartbeat.timeout", "soon"),
            "settings-rejected",
            "heartbeat.timeout",
        ),
        (
            setting("state.savepoints.dir", "oss://bucket/a"),
            "settings-rejected",
            "oss",
        ),
        (
            "--set spec.flinkVersion=v1_19".to_owned(),
            "flink-version-mismatch",
            "1.19",
        ),
        (allowing, "state-dropped", "count"),
        (
            changing(&["stateless-removed"]) + " --set spec.job.upgradeMode=last-state",
            "state-rejected",
            "tidy",
        ),
    ] {
        let run = rehearse(&flags).exits(3).finds(code).says(words);
        report(&format!(
            "rehearse {flags}: {}",
            run.findings_of(code)[0].text("/message")
        ));
    }
    let fits = rehearse(&changing(&["stateful-added", "stateless-removed"])).succeeds();
    let fates = ["count", "extra", "tidy"].map(|name| fate_of(&fits, name));
    assert_eq!(fates, ["restored", "new", "dropped"]);
    let table = format!("rehearse {NAME} {} --yes", changing(&["uid-changed"]));
    report(&finish(stage.ns.plugin(&table)).exits(3).stdout);
    assert_eq!(job.continuity(), Continuity::Undisturbed);

    // A savepoint of the old program, with the new one and with a rollback.
    let savepoint = job.run("savepoint", "--yes").succeeds().item();
    let from = format!("--from {}", savepoint.text("/restorePoint/path"));
    rehearse(&format!("{from} {}", changing(&["uid-changed"])))
        .exits(3)
        .finds("state-rejected");
    rehearse(&format!("{from} --set spec.job.parallelism=0")).exits(3);
    rehearse(&format!("--from file://{VOLUME}/nothing")).exits(6);
    job.run(
        "upgrade",
        &format!("{} --yes", changing(&["stateful-added"])),
    )
    .succeeds();
    job.carries_on(Release::V1);
    job.run("rollback", "--rehearse --yes")
        .exits(3)
        .finds("state-rejected")
        .says("extra");
    job.run("rollback", "--rehearse --with-state --yes")
        .succeeds()
        .finds("rehearsed");
    job.run(
        "restore",
        &format!("{from} --rehearse --yes --accept older-than-ha,already-restored"),
    )
    .succeeds()
    .finds("rehearsed");
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn the_cluster_removes_the_probes_of_a_killed_run() {
    let stage = Stage::new();
    let job = Job::running(&stage, json!({}));
    let mut running = job
        .plugin("rehearse", "--set spec.job.parallelism=2 --yes")
        .spawn();
    running.wait_for_output("waiting for the probe's answer");
    running.kill();
    assert!(!stage.ns.list(kind::JOB, "").is_empty());
    until("the probes to go", || {
        [kind::JOB, kind::POD]
            .iter()
            .all(|kind| stage.ns.list(*kind, "streamops/probe").is_empty())
    });
}

#[test]
#[ignore = "needs a real node: cargo lab node --all"]
fn a_sql_job_fits_itself_and_not_a_query_with_another_plan() {
    let stage = Stage::new();
    let spec = json!({"image": counter_image(SQL), "job": {"entryClass": "Orders", "args": ["sql", NAME]}});
    stage.ns.apply(&stage.manifest(NAME, spec));
    let run = |words: String| finish(stage.ns.plugin(&format!("{words} -o json")));
    run(format!("wait {NAME} --for checkpoint")).succeeds();
    run(format!(
        "rehearse {NAME} --set spec.job.parallelism=2 --yes"
    ))
    .succeeds();
    let refused = run(format!(
        "rehearse {NAME} {} --yes",
        changing(&["sql", "filter-added"])
    ));
    refused
        .exits(3)
        .finds("state-rejected")
        .says("GroupAggregate");
}
