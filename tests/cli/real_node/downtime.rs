//! The benchmark of what a bad release costs, in three ways of deploying it. The job's own journal
//! says how long it did no work.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use streamops_lab::node::counter_image;
use streamops_lab::node::flink_images::CRASH;
use streamops_lab::real_flink::{Continuity, Event, Journal, Release};

use super::job::{Job, changing};
use super::report;
use super::stage::Stage;
use crate::support::*;

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
/// The operator's own timeout is five minutes. A job that is not back by this time stays down.
const LONGEST_WAIT: Duration = Duration::from_secs(420);
/// Jobs that start together starve each other.
const STAGGER: Duration = Duration::from_secs(15);

struct BadRelease {
    name: &'static str,
    mode: &'static str,
    flags: String,
}

/// The last two are blind spots of the probe.
fn bad_releases() -> Vec<BadRelease> {
    let release = |name, flags| BadRelease {
        name,
        mode: "savepoint",
        flags,
    };
    let variant = |name| release(name, changing(&[name]));
    vec![
        release(
            "absent-image",
            format!("--image {}", counter_image("missing")),
        ),
        release(
            "entry-point-exits",
            format!("--image {}", counter_image(CRASH)),
        ),
        release(
            "jar-missing",
            "--set spec.job.jarURI=local:///opt/flink/usrlib/other.jar".to_owned(),
        ),
        release(
            "class-missing",
            "--set spec.job.entryClass=Other".to_owned(),
        ),
        variant("main-throws"),
        variant("uid-changed"),
        BadRelease {
            mode: "last-state",
            ..variant("stateless-removed")
        },
        variant("maximum-changed"),
        variant("above-maximum"),
        variant("key-type-changed"),
        variant("state-type-changed"),
        variant("descriptor-renamed"),
    ]
}

/// Each is made on top of those before it, in that upgrade mode.
const GOOD_RELEASES: [(&str, &str); 12] = [
    ("stateful-added", "last-state"),
    ("filter-added", "savepoint"),
    ("scaled-up", "last-state"),
    ("renamed", "savepoint"),
    ("sink-added", "last-state"),
    ("state-added", "savepoint"),
    ("reordered", "last-state"),
    ("chaining-off", "savepoint"),
    ("maximum-unset", "last-state"),
    ("stateless-removed", "savepoint"),
    ("scaled-down", "last-state"),
    ("uid-hashed", "savepoint"),
];

/// Deploys each bad release to a job of its own, `at_once` at a time, and returns the downtimes in
/// order. `deploy` returns how it went, in words. `None` is a job that did not come back.
fn measure(
    way: &str,
    at_once: u32,
    settings: Value,
    deploy: impl Fn(&Job, &str) -> String + Sync,
) -> Vec<Option<Duration>> {
    let one = |release: BadRelease| {
        let stage = Stage::new();
        let job = Job::orders(&stage, release.mode, settings.clone());
        let (before, began) = (job.journal(), Instant::now());
        let how = deploy(&job, &release.flags);
        let mut deployed = job.journal();
        // The old job goes on for a moment after a write that is not followed.
        if how == "submitted" {
            std::thread::sleep(STAGGER);
            deployed = job.journal();
        }
        while !works_since(&job.journal(), &deployed) && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(CHECKPOINT_INTERVAL);
        }
        let journal = job.journal();
        let is_back = works_since(&journal, &deployed);
        let downtime = is_back.then(|| journal.downtime_since(&before, CHECKPOINT_INTERVAL));
        let continuity = job.continuity();
        report(&format!(
            "| {way} | {} | {how} | {downtime:.0?} | {continuity:?} |",
            release.name
        ));
        assert!(continuity <= Continuity::CarriedOn);
        downtime
    };
    let waiting = Mutex::new(bad_releases().into_iter().enumerate());
    let results = Mutex::new(Vec::new());
    let work = |worker: u32| {
        std::thread::sleep(STAGGER * worker);
        let next = || waiting.lock().unwrap().next();
        while let Some((place, release)) = next() {
            let downtime = one(release);
            results.lock().unwrap().push((place, downtime));
        }
    };
    std::thread::scope(|scope| {
        for worker in 0..at_once {
            scope.spawn(move || work(worker));
        }
    });
    let mut results = results.into_inner().unwrap();
    results.sort();
    let downtimes: Vec<_> = results.into_iter().map(|(_, downtime)| downtime).collect();
    let mut sorted: Vec<_> = downtimes
        .iter()
        .map(|it| it.unwrap_or(LONGEST_WAIT))
        .collect();
    sorted.sort();
    report(&format!(
        "| {way} | median | | {:.0?} | |",
        (sorted[5] + sorted[6]) / 2
    ));
    downtimes
}

/// Whether the job has completed three checkpoints in a row since `earlier` was read.
fn works_since(journal: &Journal, earlier: &Journal) -> bool {
    let latest = journal.entries()[earlier.entries().len()..].iter().rev();
    let of_this_run = latest.take_while(|entry| entry.event != Event::Started);
    of_this_run
        .filter(|entry| entry.event == Event::Completed)
        .count()
        >= 3
}

fn upgrade(job: &Job, flags: &str) -> String {
    let run = job.run("upgrade", &format!("{flags} --yes"));
    let item = run.item();
    let mut findings = item.items("/findings").iter();
    let blocker = findings.find(|finding| finding["severity"] == "blocker");
    let cause = blocker.map(|it| format!(": {} {:.200}", it["code"], it.text("/message")));
    format!("{}{}", item.text("/outcome"), cause.unwrap_or_default())
}

#[test]
#[ignore = "needs a real node: cargo lab node downtime"]
fn by_the_operators_own_rollback() {
    let settings = json!({"kubernetes.operator.deployment.rollback.enabled": "true"});
    // These jobs mostly wait, so all can do so at once.
    let downtimes = measure("operator", 12, settings, |job, flags| {
        upgrade(job, &format!("{flags} --wait=false"))
    });
    assert!(downtimes.iter().all(|it| *it != Some(Duration::ZERO)));
}

#[test]
#[ignore = "needs a real node: cargo lab node downtime"]
fn with_rollback_on_failure() {
    let downtimes = measure("rollback-on-failure", 3, json!({}), |job, flags| {
        upgrade(job, &format!("{flags} --rollback-on-failure"))
    });
    assert!(downtimes.iter().all(Option::is_some), "{downtimes:?}");
}

#[test]
#[ignore = "needs a real node: cargo lab node downtime"]
fn with_a_rehearsal() {
    let downtimes = measure("rehearse", 2, json!({}), |job, flags| {
        upgrade(job, &format!("{flags} --rollback-on-failure --rehearse"))
    });
    assert_eq!(downtimes[..10], [Some(Duration::ZERO); 10]);
    assert!(downtimes.iter().all(Option::is_some), "{downtimes:?}");
}

#[test]
#[ignore = "needs a real node: cargo lab node downtime"]
fn no_good_release_is_refused() {
    let stage = Stage::new();
    let mut job = Job::orders(&stage, "savepoint", json!({}));
    let mut changes = Vec::new();
    for (change, mode) in GOOD_RELEASES {
        changes.push(change);
        let flags = format!(
            "{} --set spec.job.upgradeMode={mode} --yes",
            changing(&changes)
        );
        let (before, began) = (job.journal(), Instant::now());
        job.run("rehearse", &flags)
            .succeeds()
            .item_has("/verdict", "safe");
        let took = began.elapsed();
        job.run("upgrade", &format!("{flags} --require-proof"))
            .succeeds();
        job.carries_on(Release::V1);
        let downtime = job.journal().downtime_since(&before, CHECKPOINT_INTERVAL);
        report(&format!(
            "| good | {change}, {mode} | rehearsed in {took:.1?} | {downtime:.0?} | |"
        ));
    }
}
