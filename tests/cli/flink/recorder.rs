//! `record --watch`.

use std::time::Duration;

use streamops_lab::faults::{Proxy, Treatment};

use super::*;

fn recorder(ns: &Namespace, flags: &str) -> Spawned {
    let mut recorder = ns
        .plugin(&format!("record --all --watch --yes {flags}"))
        .spawn();
    recorder.wait_for_output("Recording changes");
    recorder
}

fn events(ns: &Namespace) -> Vec<String> {
    let mut events = ns.events("job");
    events.retain(|event| event["source"]["component"] == "kubectl-streamops");
    events
        .iter()
        .map(|event| event.text("/reason").to_owned())
        .collect()
}

#[track_caller]
fn until_stored(site: &Site, states: &[&str]) {
    eventually(&format!("history to be {states:?}"), || {
        let records = site.ns.list(kind::SECRET, "streamops/resource");
        let has_them = records.len() == states.len() && site.states("job") == states;
        // What `history` shows is stored once `record` has nothing to add.
        has_them && site.write("record job --wait=false --dry-run").item()["steps"] == json!([])
    });
}

#[test]
fn each_deploy_is_recorded_with_its_outcome_and_two_copies_store_it_once() {
    let site = Site::new();
    site.job("job", "savepoint");
    let (mut lines, json) = (recorder(&site.ns, ""), recorder(&site.ns, "-o json"));
    until_stored(&site, &["app:1 good empty"]);
    site.flink.change("job", json!({"image": "app:2"}));
    until_stored(&site, &["app:1 good empty", "app:2 good carried"]);
    assert!(events(&site.ns).is_empty());

    site.flink.change("job", json!({"image": "app:3-missing"}));
    lines.wait_for_output("revision 3 (app:3-missing) has failed");
    site.write("rollback job")
        .succeeds()
        .item_has("/version", "app:2");
    site.flink.lose_state_at_next_start("job");
    site.flink.change("job", json!({"image": "app:5"}));
    lines.wait_for_output("revision 5 (app:5) has failed; it started with no state");
    eventually("the other copy to see it", || {
        json.stdout().contains("\"lost\"")
    });
    let mut posted = events(&site.ns);
    posted.sort();
    assert_eq!(posted, ["RolloutFailed", "StateLost"]);
    assert_eq!(site.ns.list(kind::SECRET, "streamops/resource").len(), 5);

    site.prune("job");
    lines.wait_for_output("[deleted]");
    for line in json.interrupt().exits(130).stdout.lines() {
        schema::check(&serde_json::from_str(line).unwrap()).unwrap();
    }
}

#[test]
fn at_rest_it_makes_no_request_and_after_its_restart_it_catches_up() {
    let site = Site::new();
    site.job("job", "savepoint");
    let mut first = recorder(&site.ns, "");
    first.wait_for_output("revision 1 (app:1) is rolled out");
    let (lab, user) = (site.ns.lab(), &site.ns.admin().name);
    let mark = lab.request_mark();
    site.ns.patch(
        kind::FLINK_DEPLOYMENT,
        "job",
        json!({"metadata": {"labels": {"a": "b"}}}),
    );
    std::thread::sleep(Duration::from_secs(4));
    let mut requests = lab.requests(user, mark..lab.request_mark());
    // The watches of the other kinds may only just have opened.
    requests.retain(|request| request.resource.contains("secrets") || request.verb == "get");
    assert!(requests.is_empty(), "{requests:#?}");
    first.kill();

    site.flink.lose_state_at_next_start("job");
    site.flink.change(
        "job",
        json!({"image": "app:2", "job": {"upgradeMode": null}}),
    );
    site.flink.settled("job");
    recorder(&site.ns, "")
        .wait_for_output("revision 2 (app:2) has failed; it started with no state");
    assert_eq!(events(&site.ns), ["StateLost"]);
}

#[test]
fn it_outlives_a_restart_of_the_api_server() {
    let ns = Lab::start(Crds::NEWEST).namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    let mut running = recorder(&ns, "");
    running.wait_for_output("revision 1 (app:1) is rolled out");
    ns.lab().stop_api_server();
    running.wait_for_output("cannot watch");
    ns.lab().start_api_server();
    flink.change("job", json!({"image": "app:2"}));
    running.wait_for_output("revision 2 (app:2) is rolled out; it started from saved state");
    running.interrupt().never_says("deleted");
}

#[test]
fn a_store_that_keeps_failing_is_reported_once_and_caught_up_with() {
    let site = Site::new();
    site.job("job", "savepoint");
    let proxy = Proxy::start(site.ns.lab(), site.ns.admin(), |call| {
        if call.label == "POST secrets" && call.occurrence < 8 {
            Treatment::Answer(500)
        } else {
            Treatment::Pass
        }
    });
    let watch = site.ns.plugin("record --all --watch --yes");
    let mut running = watch.user(proxy.user()).spawn();
    running.wait_for_output("revision 1 (app:1) is rolled out");
    assert_eq!(
        running.stdout().matches("[error]").count(),
        1,
        "{}",
        running.stdout()
    );
    assert_eq!(site.ns.list(kind::SECRET, "streamops/resource").len(), 1);
}

#[test]
fn the_shipped_role_is_enough_and_less_is_an_error_at_the_start() {
    let site = Site::new();
    site.job("job", "savepoint");
    let user = site.ns.user(&[("get list watch", "*.flink.apache.org")]);
    let watch = || {
        site.ns
            .plugin("record flink --all --watch --yes")
            .user(&user)
    };
    watch().run().exits(1).says("secrets");

    let manifest = include_str!("../../../deploy/recorder.yaml");
    let role = manifest
        .split("---\n")
        .find(|it| it.contains("\nkind: Role\n"))
        .unwrap();
    let name = site.ns.apply_yaml(role)[0].name().to_owned();
    site.ns.apply(&json!({
        "apiVersion": kind::ROLE.api_version, "kind": "RoleBinding", "metadata": {"name": name},
        "roleRef": {"kind": "Role", "name": name}, "subjects": [{"kind": "User", "name": user.name}],
    }));
    let history = site.ns.plugin("history job").user(&user);
    eventually("the role to take effect", || {
        !history.clone().run().stderr.contains("skipped")
    });
    let as_shipped = site.ns.plugin("record --all --watch --yes --history-max=1");
    let mut running = as_shipped.user(&user).spawn();
    for (number, image) in (1..).zip(["app:1", "app:2", "app:3", "app:4"]) {
        site.flink.change("job", json!({"image": image}));
        running.wait_for_output(&format!("revision {number} ({image}) is rolled out"));
    }
    site.flink.change("job", json!({"image": "app:5-missing"}));
    running.wait_for_output("has failed");
    running.interrupt().never_says("forbidden");
    assert_eq!(events(&site.ns), ["RolloutFailed"]);
    assert!(
        site.ns
            .list(kind::SECRET, "streamops/revision=1")
            .is_empty()
    );
}
