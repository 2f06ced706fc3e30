//! Follows the `next:` lines from each broken state that the lab can make.

use super::*;

/// What the first finding with advice suggests, the gravest first.
fn advice(run: &Outcome) -> Option<String> {
    let document = run.json();
    let of_items = document
        .items("/items")
        .iter()
        .flat_map(|item| item.items("/findings"));
    let mut findings: Vec<_> = of_items.chain(document.items("/findings")).collect();
    findings.sort_by_key(|finding| finding["severity"] != "blocker");
    findings
        .iter()
        .find_map(|finding| finding["next"].as_str().map(str::to_owned))
}

/// Does as it is told, until the job is healthy or a person must decide. Gives the verbs that it ran.
fn follow(site: &Site) -> String {
    let mut trail: Vec<String> = Vec::new();
    let mut run = site.read("status job");
    let end = loop {
        let Some(next) = advice(&run) else {
            break "nothing more is advised";
        };
        let words = next.strip_prefix("kubectl streamops ");
        let Some(words) = words.filter(|words| !words.contains("--accept")) else {
            break "a person decides";
        };
        assert!(
            !trail.iter().any(|done| done == words),
            "the advice goes round: {trail:#?}\n{run}"
        );
        trail.push(words.to_owned());
        let verb = words.split(' ').next().unwrap();
        let only_reads = ["status", "check", "wait", "history", "restore-points"].contains(&verb);
        let flags = if only_reads {
            "-o json"
        } else {
            "--yes -o json"
        };
        run = site
            .ns
            .plugin(&format!("{words} {flags}"))
            .without_namespace_flag()
            .run();
        assert!(
            !matches!(run.code, Some(1 | 2)),
            "the advice is no command\n{run}"
        );
        // Shown only if the test fails.
        println!("{run}");
        if !only_reads && run.code == Some(0) {
            site.read("wait job").succeeds();
            break "healthy";
        }
    };
    let verbs = trail.iter().map(|words| words.split(' ').next().unwrap());
    verbs.chain([end]).collect::<Vec<_>>().join(", ")
}

/// Breaks a job in `mode` that has state and a savepoint, and follows the advice.
fn trail(operator: Release, mode: &str, damage: impl Fn(&Site)) -> String {
    let site = Site::of(operator);
    site.job("job", mode);
    site.write("restart job").succeeds();
    if mode != "stateless" {
        site.write("savepoint job").succeeds();
    }
    damage(&site);
    eventually("the job to be called unwell", || {
        let phase = site.read("status job").item()["phase"].take();
        phase == "Stuck" || phase == "UpgradeFailed" || phase == "Degraded"
    });
    let trail = follow(&site);
    if trail.ends_with("healthy") && mode != "stateless" {
        let restored = site.flink.ledger("job").restored().is_some();
        assert!(restored, "it came back empty: {trail}");
    }
    trail
}

/// `expected` has the trail under a new operator, and under an old one.
#[track_caller]
fn assert_leads_to(mode: &str, damage: impl Fn(&Site), expected: [&str; 2]) {
    let trails = [Release::V1_15, Release::V1_6].map(|operator| trail(operator, mode, &damage));
    assert_eq!(trails, expected, "{mode}");
}

fn release(image: &'static str) -> impl Fn(&Site) {
    move |site| drop(site.flink.change("job", json!({"image": image})))
}

fn losing_the_cluster(site: &Site) {
    site.flink.lose_cluster("job");
}

fn failing(site: &Site) {
    site.flink.checkpoint("job");
    site.flink.set_job_state("job", JobState::Failed);
}

const ROLLED_BACK: [&str; 2] = ["rollback, healthy"; 2];
const RESTARTED: [&str; 2] = ["restart, healthy"; 2];
const RESTORED: [&str; 2] = ["restore-points, restore, healthy"; 2];

#[test]
fn an_image_that_does_not_exist_is_rolled_back() {
    for mode in ["savepoint", "last-state", "stateless"] {
        assert_leads_to(mode, release("app:2-missing"), ROLLED_BACK);
    }
}

#[test]
fn a_job_manager_that_crashes_is_rolled_back() {
    for mode in ["savepoint", "last-state"] {
        assert_leads_to(mode, release("app:2-crash"), ROLLED_BACK);
    }
}

#[test]
fn a_program_that_throws_is_rolled_back_from_its_savepoint() {
    assert_leads_to("savepoint", release("app:2-broken"), ROLLED_BACK);
}

#[test]
fn a_program_that_throws_is_rolled_back_from_its_last_state() {
    let expected = ["restore-points, rollback, healthy", "rollback, healthy"];
    assert_leads_to("last-state", release("app:2-broken"), expected);
}

#[test]
fn a_release_whose_job_fails_is_rolled_back() {
    for mode in ["savepoint", "last-state"] {
        assert_leads_to(mode, release("app:2-fails"), ROLLED_BACK);
    }
}

#[test]
fn a_spec_that_the_operator_rejects_is_rolled_back() {
    let invalid = |site: &Site| {
        site.flink.change(
            "job",
            json!({"image": "app:2", "jobManager": {"replicas": 0}}),
        );
    };
    assert_leads_to("savepoint", invalid, ROLLED_BACK);
}

#[test]
fn a_change_of_scale_is_undone_and_the_program_stays() {
    let invalid = |site: &Site| {
        drop(
            site.flink
                .change("job", json!({"jobManager": {"replicas": 0}})),
        )
    };
    assert_leads_to("savepoint", invalid, ["upgrade, healthy"; 2]);
}

#[test]
fn a_stable_job_that_failed_is_restarted() {
    for mode in ["savepoint", "last-state", "stateless"] {
        assert_leads_to(mode, failing, RESTARTED);
    }
}

#[test]
fn a_job_that_was_cancelled_from_outside_is_restarted() {
    let cancelling = |site: &Site| site.flink.set_job_state("job", JobState::Canceled);
    // A new operator starts it again by itself.
    assert_eq!(
        trail(Release::V1_6, "savepoint", cancelling),
        "restart, healthy"
    );
}

#[test]
fn a_lost_cluster_is_restored() {
    for mode in ["savepoint", "last-state"] {
        assert_leads_to(mode, losing_the_cluster, RESTORED);
    }
}

#[test]
fn a_lost_cluster_without_state_is_only_restarted() {
    assert_leads_to("stateless", losing_the_cluster, RESTARTED);
}

#[test]
fn a_bad_release_that_lost_its_cluster_goes_back_with_state() {
    let both = |site: &Site| {
        site.break_image("job");
        site.flink.lose_cluster("job");
        site.flink.wait_for("job", JOB_MANAGER, "MISSING");
    };
    assert_leads_to("savepoint", both, ROLLED_BACK);
}

#[test]
fn a_restore_from_a_wrong_path_is_made_again_from_the_right_one() {
    let mistyping = |site: &Site| {
        losing_the_cluster(site);
        site.flink.wait_for("job", JOB_MANAGER, "MISSING");
        site.write("restore job --from file:/flink-data/job/savepoints/typo")
            .exits(4);
    };
    assert_leads_to("savepoint", mistyping, RESTORED);
}

#[test]
fn a_first_deployment_that_never_worked_is_not_told_to_restore() {
    for image in ["app:1-missing", "app:1-broken"] {
        let site = Site::new();
        site.ns.apply(&application("job", image, "savepoint"));
        site.read("wait job")
            .exits(4)
            .never_says("must be restored");
        let trail = follow(&site);
        assert!(
            !trail.contains("restore") && !trail.contains("rollback"),
            "{trail}"
        );
    }
}

#[test]
fn a_job_that_was_created_as_suspended_has_nothing_to_restore() {
    let site = Site::new();
    let suspended = json!({"spec": {"job": {"state": "suspended"}}});
    site.ns
        .apply(&merged(application("job", "app:1", "savepoint"), suspended));
    site.ns.wait_until(kind::FLINK_DEPLOYMENT, "job", |job| {
        job["status"].is_object()
    });
    site.read("check job").succeeds().never_says("restored");
    site.write("resume job").succeeds();
}
