//! Writes to many jobs at once.

use super::*;

fn fleet(site: &Site, count: usize) -> Vec<String> {
    let names: Vec<_> = (0..count).map(|index| format!("job-{index:03}")).collect();
    for name in &names {
        site.ns.apply(&merged(
            application(name, "app:1", "savepoint"),
            json!({"metadata": {"labels": {"team": "pay"}}}),
        ));
    }
    for name in &names {
        site.flink.settled(name);
    }
    names
}

fn outcomes(run: &Outcome) -> Vec<String> {
    run.items()
        .iter()
        .map(|item| item.text("/outcome").to_owned())
        .collect()
}

fn upgrade_killed_midway(count: usize) {
    let site = Site::new();
    let names = fleet(&site, count);
    let upgrade = format!(
        "upgrade -l team=pay --to-version 2 --max-in-flight {} --yes -o json",
        (count / 10).max(2)
    );
    let mut first = site.ns.plugin(&upgrade).spawn();
    for done in 1..=count / 2 {
        eventually("another job to be upgraded", || {
            first.stderr().matches(": succeeded").count() >= done || !first.is_running()
        });
    }
    site.flink.pause();
    assert_eq!(
        first.kill().code,
        None,
        "it ended before it could be killed"
    );
    site.flink.resume();
    site.ns.streamops(&upgrade).succeeds();
    for name in &names {
        let ledger = site.flink.ledger(name);
        assert!(
            ledger.carried_on() && ledger.deployments == 2 && ledger.savepoints.len() == 1,
            "{name}: {ledger:#?}"
        );
        assert_eq!(site.ns.get(kind::FLINK_DEPLOYMENT, name).generation(), 2);
    }
    assert_eq!(
        site.ns.list(kind::SECRET, "streamops/stage=closed").len(),
        2 * count
    );
    assert_eq!(site.ns.list(kind::SECRET, "").len(), 2 * count);
}

#[test]
fn a_fleet_upgrade_killed_midway_changes_each_job_exactly_once() {
    upgrade_killed_midway(12);
}

#[test]
#[ignore = "takes minutes; run it by name with --ignored"]
fn two_hundred_jobs_killed_midway_change_exactly_once() {
    upgrade_killed_midway(200);
}

#[test]
fn a_failed_canary_stops_the_set_and_so_does_max_failures() {
    let site = Site::new();
    fleet(&site, 5);
    let run = site
        .write("upgrade flink --all --to-version 2-missing --rollback-on-failure --max-failures 9")
        .exits(4);
    assert_eq!(
        outcomes(&run),
        [
            "rolled-back",
            "not-attempted",
            "not-attempted",
            "not-attempted",
            "not-attempted"
        ]
    );
    for name in ["job-001", "job-002"] {
        site.flink.lose_state_at_next_start(name);
    }
    let run = site
        .write("restart --all --max-in-flight 1 --max-failures 2")
        .exits(7);
    assert_eq!(
        outcomes(&run),
        [
            "succeeded",
            "failed",
            "failed",
            "not-attempted",
            "not-attempted"
        ]
    );
}

#[test]
fn one_blocker_refuses_the_whole_set() {
    let site = Site::new();
    fleet(&site, 2);
    site.job_with(
        "left-out",
        "savepoint",
        json!({"job": {"upgradeMode": null}}),
    );
    let run = site.refuses("restart flink --all", "state-discarded");
    assert_eq!(
        outcomes(&run),
        ["not-attempted", "not-attempted", "refused"]
    );
    site.write("restart -l team=nobody").exits(1);
    site.write("restart -l ''").exits(2);
    site.write("restart").exits(2);
    site.write("restart flink")
        .exits(1)
        .says("not found")
        .writes_nothing();
}

#[test]
fn a_set_is_suspended_and_resumed_without_starting_what_others_stopped() {
    let site = Site::new();
    let names = fleet(&site, 4);
    site.flink.deploy(&session_cluster("session", "flink:1"));
    site.flink
        .change("job-003", json!({"job": {"state": "suspended"}}));
    site.flink.settled("job-003");
    let suspended = site.write("suspend --all --max-in-flight 2").succeeds();
    assert_eq!(
        outcomes(&suspended),
        ["succeeded", "succeeded", "succeeded", "unchanged"]
    );
    assert_eq!(suspended.json()["skipped"][0]["name"], "session");
    site.write("suspend --all").succeeds().writes_nothing();
    let paths = site.read("resume --all --dry-run").succeeds().items();
    for (index, name) in names.iter().enumerate().take(3) {
        let path = site.flink.ledger(name).savepoints[0].path.clone();
        assert_eq!(paths[index]["restorePoint"]["path"], *path);
        site.read(&format!("history {name} --revision 2"))
            .item_has("/restorePoints/0/path", path);
    }
    let resumed = site
        .write("resume --all")
        .succeeds()
        .finds("not-suspended-by-us");
    assert_eq!(
        outcomes(&resumed),
        ["succeeded", "succeeded", "succeeded", "unchanged"]
    );
    assert_eq!(site.spec("job-003")["job"]["state"], "suspended");
    site.write("resume --all --include-foreign").succeeds();
    names.iter().for_each(|name| site.assert_carried_on(name));
}

#[test]
fn a_change_that_does_not_fit_one_target_refuses_the_set() {
    let site = Site::new();
    fleet(&site, 1);
    site.flink.deploy(&session_cluster("session", "flink:1"));
    site.refuses(
        "upgrade --all --image app:2 --savepoint",
        "change-does-not-fit",
    );
    site.refuses(
        "upgrade --all --set spec.image.tag=2",
        "change-does-not-fit",
    );
}

#[test]
fn a_canary_without_the_required_proof_stops_the_set() {
    let site = Site::new();
    fleet(&site, 2);
    let user = site
        .ns
        .user(&[("*", "*.flink.apache.org pods configmaps secrets")]);
    let run = site
        .ns
        .plugin("restart --all --require-proof --yes -o json")
        .user(&user)
        .run()
        .exits(4);
    assert_eq!(outcomes(&run), ["succeeded", "not-attempted"]);
}

#[test]
fn record_goes_on_past_a_failure_unless_told_otherwise() {
    let site = Site::new();
    fleet(&site, 2);
    site.break_image("job-000");
    let stopped = site
        .write("record --all --max-in-flight 1 --max-failures 1")
        .exits(4);
    assert_eq!(outcomes(&stopped), ["failed", "not-attempted"]);
    assert_eq!(
        outcomes(&site.write("record --all --max-in-flight 1").exits(4)),
        ["failed", "succeeded"]
    );
}

#[test]
fn a_set_that_is_not_followed_is_told_that_it_has_no_canary() {
    let site = Site::new();
    fleet(&site, 2);
    site.read("restart --all --dry-run --wait=false")
        .succeeds()
        .stderr_has("no canary");
    site.read("restart --all --dry-run")
        .succeeds()
        .never_says("no canary");
}

#[test]
fn a_patch_for_a_part_of_a_set_names_the_rest() {
    let site = Site::new();
    fleet(&site, 1);
    site.flink.deploy(&session_cluster("session", "flink:1"));
    site.ns
        .streamops("suspend --all --dry-run -o patch")
        .stdout_has("suspended")
        .stderr_has("skipped FlinkDeployment session");
}

#[test]
fn flags_that_could_do_nothing_are_refused() {
    for words in [
        "upgrade -f jobs.yaml -A --yes",
        "diff -f jobs.yaml -A",
        "record job --dry-run -o patch",
    ] {
        Plugin::offline(words).run().exits(2);
    }
}

/// The API server allows 100 streams on a connection, and each watch holds one.
#[test]
fn more_jobs_are_watched_than_one_connection_can_carry() {
    let site = Site::new();
    let status = site.job("model", "savepoint")["status"].take();
    site.flink.pause();
    for name in (0..120).map(|index| format!("copy-{index}")) {
        site.ns.apply(&merged(
            application("model", "app:1", "savepoint"),
            json!({"metadata": {"name": name}}),
        ));
        site.ns
            .set_status(kind::FLINK_DEPLOYMENT, &name, status.clone());
    }
    assert_eq!(
        outcomes(
            &site
                .read("wait flink --stable-for 3s --timeout 100s")
                .succeeds()
        ),
        ["succeeded"; 121]
    );

    // A table is laid out in parts too, and they line up.
    let table = site.ns.streamops("status flink --no-headers").stdout;
    let columns: Vec<_> = table.lines().map(|line| line.find("Ready")).collect();
    assert_eq!(
        columns,
        [Some("flinkdeployment/copy-119   ".len()); 121],
        "{table}"
    );
}

#[test]
fn record_reads_each_target_of_a_set_at_its_turn() {
    let site = Site::new();
    site.job("a", "savepoint");
    site.job("b", "savepoint");
    site.flink.set_job_state("a", JobState::Created);
    site.flink.wait_for("a", JOB_STATE, "CREATED");
    let mut record = site
        .ns
        .plugin("record flink --all --max-in-flight 1 --yes")
        .spawn();
    record.wait_for_request("create", "secrets");
    site.flink.change("b", json!({"image": "app:2"}));
    site.flink.settled("b");
    site.flink.set_job_state("a", JobState::Running);
    record.finish().succeeds();
    assert_eq!(site.history("b"), ["1* app:2 good"]);
}

#[test]
fn the_operators_own_health_probe_is_no_target() {
    let site = Site::new();
    site.job("job", "savepoint");
    site.flink.pause();
    let metadata = json!({"name": "probe", "labels": {"flink.apache.org/canary": "true"}});
    site.ns.apply(&json!({"apiVersion": "flink.apache.org/v1beta1", "kind": "FlinkDeployment", "metadata": metadata}));
    for words in [
        "status flink",
        "check flink --all",
        "wait flink --all",
        "restart flink --all --dry-run",
    ] {
        site.read(words).succeeds().item_has("/name", "job");
    }
    site.read("status probe").succeeds().says("health");
}
