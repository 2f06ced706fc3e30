//! When a release hits the whole fleet.

use super::*;

fn column(run: &Outcome, keys: &[&str]) -> Vec<String> {
    let row = |item: &Value| Vec::from_iter(keys.iter().map(|key| item.text(key))).join(" ");
    run.items().iter().map(row).collect()
}

/// A time that is later than all that has happened, and earlier than all that follows. The API server
/// dates writes in whole seconds.
fn pause() -> String {
    std::thread::sleep(std::time::Duration::from_millis(1100));
    let time = streamops_lab::object::now().to_string();
    std::thread::sleep(std::time::Duration::from_millis(1100));
    time
}

#[test]
fn a_fleet_goes_back_to_what_ran_at_a_time() {
    let site = Site::new();
    for name in ["a", "b", "c"] {
        site.job(name, "savepoint");
    }
    site.write("upgrade c --image app:2").succeeds();
    site.write("record --all").succeeds();
    let time = pause();
    for image in ["app:3", "app:4"] {
        for name in ["a", "b"] {
            site.flink.change(name, json!({"image": image}));
            site.write(&format!("record {name}")).succeeds();
        }
        // Changes of one second are listed by name, so each release needs a second of its own.
        pause();
    }
    let since = site.read(&format!("history --since {time}")).succeeds();
    assert_eq!(
        column(&since, &["/name", "/version"]),
        ["a app:3", "b app:3", "a app:4", "b app:4"]
    );
    assert_eq!(site.read("history flink --since 1d").items().len(), 8);
    site.ns
        .streamops("history --since 2h")
        .succeeds()
        .stdout_has("STATE");

    let rollback = format!("rollback flink --all --to-time {time}");
    let outcomes = |run: Outcome| column(&run.succeeds(), &["/name", "/outcome", "/version"]);
    let done = outcomes(site.write(&rollback));
    assert_eq!(
        done,
        [
            "a succeeded app:1",
            "b succeeded app:1",
            "c unchanged app:2"
        ]
    );
    site.write(&rollback).succeeds().writes_nothing();
    site.assert_carried_on("a");
    site.refuses(
        "rollback --all --to-time 2020-01-01T00:00:00Z",
        "no-rollback-target",
    );
    site.write("rollback --all --to-time 2020").exits(2);
    site.write("rollback --all --to-revision 1").exits(2);
}

#[test]
fn a_rollback_of_a_set_stops_at_its_canary() {
    let site = Site::new();
    site.job("a", "savepoint");
    site.job("b", "savepoint");
    site.write("upgrade --all --image app:2-extra").succeeds();
    let run = site.write("rollback --all --max-failures 5").exits(4);
    assert_eq!(column(&run, &["/outcome"]), ["failed", "not-attempted"]);
}

#[test]
fn a_set_takes_several_names_and_leaves_some_out() {
    let site = Site::new();
    for name in ["a", "b", "flink"] {
        site.job(name, "savepoint");
    }
    let names = |words: &str| column(&site.read(words).succeeds(), &["/name"]);
    assert_eq!(names("status flinkdep/a flinkdeployment/b"), ["a", "b"]);
    assert_eq!(names("check flink a flink"), ["a", "flink"]);
    assert_eq!(names("wait --all --exclude a,flinkdep/flink"), ["b"]);
    assert_eq!(names("history flink"), ["flink"]);
    site.write("savepoint flinkdep/a flinkdep/typo")
        .exits(1)
        .says("typo")
        .writes_nothing();
    site.write("savepoint --all --exclude typo")
        .exits(1)
        .says("typo")
        .writes_nothing();
    site.write("savepoint a --exclude b").exits(2);
    site.write("savepoint --all --exclude flink").succeeds();
    assert!(site.flink.ledger("flink").savepoints.is_empty());

    let table = site.ns.streamops("status --all").succeeds().stdout;
    let since = table
        .lines()
        .map(|line| line.split_whitespace().nth(2).unwrap());
    assert!(
        since.skip(1).all(|age| age.ends_with('s')) && table.contains("SINCE"),
        "{table}"
    );
}

#[test]
fn one_broken_job_does_not_stop_the_savepoints_of_the_others() {
    let site = Site::new();
    for name in ["a", "b", "c"] {
        site.job(name, "savepoint");
    }
    site.break_image("a");
    site.write("savepoint --all").exits(3).writes_nothing();
    site.write("savepoint --all --skip-blocked --dry-run")
        .exits(3)
        .says("planned");
    let run = site.write("savepoint --all --skip-blocked").exits(4);
    assert_eq!(
        column(&run, &["/name", "/outcome"]),
        ["b succeeded", "c succeeded", "a refused"]
    );
    assert_eq!(run.json()["skipped"][0]["name"], "a");
    site.write("savepoint --all --skip-blocked --exclude a")
        .succeeds();
    site.write("savepoint a --skip-blocked").exits(3);
}

#[test]
fn a_drain_is_checked_for_the_pods_on_its_node() {
    let site = Site::new();
    site.job("with-ha", "last-state");
    site.flink
        .deploy(&application_without_ha("without", "app:1", "savepoint"));
    let node = |name: &str| {
        let name = format!("{}-{name}", site.ns.name());
        site.ns
            .lab()
            .api()
            .apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}))
            .unwrap();
        name
    };
    let place = |job: &str, component: &str, node: &str| {
        let labels = json!({"app": job, "type": "flink-native-kubernetes", "component": component});
        let spec = json!({"nodeName": node, "containers": [{"name": "main", "image": "app:1"}]});
        let metadata = json!({"name": format!("{job}-placed-{component}"), "labels": labels});
        site.ns
            .apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    };
    let (idle, workers, masters) = (node("idle"), node("workers"), node("masters"));
    place("without", "taskmanager", &workers);

    assert!(
        site.read(&format!("check --node {idle}"))
            .succeeds()
            .items()
            .is_empty()
    );
    // A TaskManager fails over to the JobManager's checkpoint, and needs no HA.
    site.read(&format!("check --node {workers}"))
        .succeeds()
        .item_has("/name", "without");
    // These come last, since the Service may send a request to one, where nothing answers.
    place("without", "jobmanager", &masters);
    place("with-ha", "jobmanager", &masters);
    let run = site.read(&format!("check --node {masters}")).exits(3);
    assert_eq!(
        column(&run, &["/name", "/verdict"]),
        ["without unsafe", "with-ha safe"]
    );
    site.read("check --node typo").exits(1);
    let user = site.ns.user(&[("get list", "*.flink.apache.org pods")]);
    site.ns
        .plugin("check flink --node typo")
        .user(&user)
        .run()
        .exits(6)
        .says("whether it exists");
}
