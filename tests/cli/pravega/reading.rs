//! History, dumps and the operators' own examples.

use super::*;

#[test]
fn history_shows_a_version_that_failed_long_after_someone_else_rolled_it_back() {
    let site = Site::new(kind::BOOKKEEPER);
    site.fail_upgrade_to(BAD);
    assert_eq!(site.history(), ["0.9.0 good", "0.10.0-missing failed"]);
    site.edit(json!({"version": OLD}));
    site.read("wait").succeeds();
    site.edit(json!({"version": NEW}));
    site.read("wait").succeeds();

    let expected = [
        "0.9.0 good",
        "0.10.0-missing rolled-back",
        "0.9.0 good",
        "0.10.0 good",
    ];
    assert_eq!(site.history(), expected);
    let history = site
        .read("history")
        .says("update failed because of ImagePullBackOff")
        .writes_nothing();
    assert!(history.requests().len() <= 5, "{:#?}", history.requests());

    // Events last an hour.
    site.ns
        .events(NAME)
        .iter()
        .for_each(|event| site.ns.delete(kind::EVENT, event.name()));
    assert_eq!(site.history(), expected);
    assert_eq!(site.read("history").items()[1]["source"], "workload");

    // Once recorded, they outlast the workloads' memory too.
    site.write("record", "").succeeds();
    let user = site.ns.user(&[(
        "get list",
        "bookkeeperclusters.bookkeeper.pravega.io secrets configmaps",
    )]);
    let recorded = site
        .plugin("history", "-o json")
        .user(&user)
        .run()
        .succeeds()
        .items();
    assert_eq!(
        recorded
            .iter()
            .map(|one| one.text("/version"))
            .collect::<Vec<_>>(),
        [OLD, BAD, OLD, NEW]
    );
}

#[test]
fn history_takes_at_most_five_requests_with_either_api_version() {
    for kind in [kind::PRAVEGA, kind::PRAVEGA_V1ALPHA1] {
        let site = Site::on_stand_in(kind);
        site.fail_upgrade_to(BAD);
        let history = site.read("history").succeeds();
        assert_eq!(history.items().len(), 2);
        assert!(history.requests().len() <= 5, "{:#?}", history.requests());
    }
}

#[test]
fn masked_objects_give_the_same_status() {
    let mut cluster = pravega::cluster(kind::PRAVEGA, NAME, OLD);
    cluster["spec"]["pravega"]["options"]["metrics.influxDB.connect.credentials.pwd"] =
        json!("hunter2-hunter2");
    cluster["spec"]["pravega"]["options"]["controller.security.auth.delegationToken.enable"] =
        json!("true");
    let site = Site::of(cluster);
    site.read("wait").succeeds();
    let kinds = [
        site.kind,
        kind::POD,
        kind::STATEFUL_SET,
        kind::DEPLOYMENT,
        kind::CONFIG_MAP,
    ];
    let saved = json!({"apiVersion": "v1", "kind": "List", "items": kinds.map(|kind| site.ns.list(kind, "")).concat()});
    let masked = kubectl_streamops::secrets::mask::Secrets::default()
        .masked(&saved)
        .to_string();
    assert!(!masked.contains("hunter2"));
    let status = Plugin::offline(&format!(
        "status pk/demo --from-dump - -o json -n {}",
        site.ns.name()
    ));
    status
        .stdin(masked)
        .run()
        .succeeds()
        .item_has("/phase", "Ready")
        .item_has("/findings", json!([]));
}

#[test]
fn without_the_right_to_read_pods_the_operators_word_is_taken_and_marked() {
    let site = Site::new(kind::BOOKKEEPER);
    let user = site
        .ns
        .user(&[("get list watch", "bookkeeperclusters.bookkeeper.pravega.io")]);
    let status = site
        .plugin("status", "-o json")
        .user(&user)
        .run()
        .succeeds()
        .item_has("/phase", "Ready");
    status
        .finds("not-readable")
        .item_has("/components/0/ready", Value::Null);
    site.plugin("wait", "-o json")
        .user(&user)
        .run()
        .succeeds()
        .finds("not-readable");
}

#[test]
fn an_operator_release_that_was_not_checked_is_no_all_clear() {
    let site = Site::new(kind::BOOKKEEPER);
    site.read("check").succeeds();
    site.plugin("check", "--operator-version 0.1.9 -o json")
        .run()
        .exits(6)
        .finds("unsupported");
}

fn read_examples(examples: Vec<Value>) {
    assert!(!examples.is_empty());
    for example in examples {
        let ns = namespace();
        let kind = Kind::of(&example).unwrap();
        ns.apply(&example);
        let run = |verb: &str| {
            ns.streamops(&format!(
                "{verb} {} {} -o json",
                kind.plural,
                example.name()
            ))
        };
        run("status").succeeds().item_has("/phase", "Pending");
        run("check").exits(6);

        let _running = (ns.kubelet(), ns.run(PravegaStandIn::new(kind)));
        run("wait").succeeds();
        run("status")
            .succeeds()
            .item_has("/phase", "Ready")
            .item_has("/version", example.text("/spec/version"));
        run("history")
            .succeeds()
            .item_has("/health", "good")
            .item_has("/current", true);
        run("check").succeeds().item_has("/verdict", "safe");
    }
}

#[test]
#[ignore = "needs the operators' own examples: set STREAMOPS_UPSTREAM"]
fn the_operators_own_examples_can_be_read() {
    let folder = streamops_lab::upstream()
        .expect("STREAMOPS_UPSTREAM")
        .join("pravega");
    let files = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let manifests = files.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "yaml")
    });
    let objects = manifests.flat_map(|path| {
        streamops_lab::object::parse(&std::fs::read_to_string(path).unwrap()).unwrap()
    });
    read_examples(
        objects
            .filter(|object| object.text("/kind").ends_with("Cluster"))
            .collect(),
    );
}
