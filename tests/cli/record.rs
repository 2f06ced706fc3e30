//! `record`, for versions that something else deploys.

use streamops_lab::flink::manifests::application;
use streamops_lab::flink::{FlinkOperator, JobState, Release};
use streamops_lab::pravega::{self, PravegaStandIn};

use crate::support::*;

fn timeline(ns: &Namespace) -> Vec<String> {
    let line = |it: &Value| {
        format!(
            "{} {} {} {}",
            it.text("/version"),
            it.text("/health"),
            it["stored"],
            it.text("/cause")
        )
    };
    ns.streamops("history job -o json")
        .succeeds()
        .items()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn a_pipeline_that_records_each_deploy_can_roll_back_past_what_the_operator_remembers() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    for (image, commit) in [("app:1", "c1"), ("app:2", "c2")] {
        ns.apply(&application("job", image, "savepoint"));
        let recorded = ns
            .streamops(&format!("record job --yes -m {commit} -o json"))
            .succeeds();
        let recorded = recorded
            .item_has("/outcome", "succeeded")
            .item_has("/version", image);
        assert!(
            recorded
                .writes()
                .iter()
                .all(|write| write.resource == "secrets"),
            "{:#?}",
            recorded.writes()
        );
    }
    ns.streamops("record job --yes -m again -o json")
        .succeeds()
        .item_has("/outcome", "unchanged")
        .writes_nothing();

    ns.apply(&application("job", "app:3", "savepoint"));
    ns.streamops("record job --yes -m c3").succeeds();
    assert_eq!(
        timeline(&ns),
        [
            "app:1 good true c1",
            "app:2 good true c2",
            "app:3 good true c3"
        ]
    );
    ns.streamops("rollback job --yes -o json")
        .succeeds()
        .item_has("/version", "app:2");
    assert!(flink.ledger("job").carried_on());
    ns.streamops("record job --yes -o json")
        .succeeds()
        .item_has("/outcome", "unchanged");
    assert_eq!(ns.list(kind::SECRET, "streamops/resource").len(), 4);
}

#[test]
fn a_deploy_that_fails_fails_the_step_and_is_recorded_so() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.change("job", json!({"image": "app:2-crash"}));
    ns.streamops("record job --yes -m bad -o json")
        .exits(4)
        .item_has("/outcome", "failed");
    let timeline = timeline(&ns);
    assert!(
        timeline[0].starts_with("app:1 good true")
            && timeline[1..] == ["app:2-crash failed true bad"],
        "{timeline:?}"
    );
    ns.streamops("record job --yes").exits(4).writes_nothing();
}

#[test]
fn a_version_that_is_replaced_before_it_ran_is_not_recorded_as_good() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.pause();
    flink.change("job", json!({"image": "app:2"}));
    ns.streamops("record job --dry-run -o json")
        .succeeds()
        .item_has("/outcome", "planned")
        .writes_nothing();
    let mut recording = ns.plugin("record job --yes -m two -o json").spawn();
    recording.wait_for_request("watch", "flinkdeployments");
    flink.change("job", json!({"image": "app:3"}));
    flink.resume();
    recording
        .finish()
        .exits(4)
        .item_has("/outcome", "superseded");
    assert_eq!(timeline(&ns)[1], "app:2 unknown true two");
}

#[test]
fn a_whole_cluster_gets_its_baseline_once() {
    let lab = Lab::start(&[Crds::Flink1_15, Crds::Pravega]);
    let (jobs, stores) = (lab.namespace(), lab.namespace());
    let (_kubelets, flink) = (
        [jobs.kubelet(), stores.kubelet()],
        jobs.run(FlinkOperator::new(Release::V1_15)),
    );
    let _pravega = stores.run(PravegaStandIn::new(kind::PRAVEGA));
    stores.apply(&pravega::cluster(kind::PRAVEGA, "store", "0.9.0"));
    flink.deploy(&application("job", "app:1", "savepoint"));
    flink.deploy(&application("paused", "app:1", "savepoint"));
    flink.change("paused", json!({"job": {"state": "suspended"}}));
    flink.settled("paused");

    let outcomes = |run: &Outcome| {
        run.items()
            .iter()
            .map(|item| item.text("/outcome").to_owned())
            .collect::<Vec<_>>()
    };
    let record = || {
        jobs.plugin("record --all -A --yes --timeout 100s -o json")
            .without_namespace_flag()
            .run()
            .succeeds()
    };
    assert_eq!(outcomes(&record()), ["succeeded"; 3]);
    assert_eq!(
        [&jobs, &stores].map(|ns| ns.list(kind::SECRET, "streamops/resource").len()),
        [2, 1]
    );
    assert_eq!(outcomes(&record().writes_nothing()), ["unchanged"; 3]);
}

#[test]
fn a_version_that_does_not_hold_is_no_version_to_go_back_to() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    flink.deploy(&application("job", "app:1", "savepoint"));
    ns.streamops("record job --yes -m one").succeeds();
    flink.deploy(&application("job", "app:2", "savepoint"));
    let mut recording = ns
        .plugin("record job --yes -m two --stable-for 5m -o json")
        .spawn();
    recording.wait_for_output("watching that it stays healthy");
    flink.set_job_state("job", JobState::Restarting);
    recording.finish().exits(4).finds("unstable");
    flink.set_job_state("job", JobState::Running);
    ns.streamops("record job --yes").succeeds();
    assert_eq!(
        timeline(&ns),
        ["app:1 good true one", "app:2 failed true two"]
    );
    ns.streamops("upgrade job --image app:3 --yes").succeeds();
    ns.streamops("rollback job --dry-run -o json")
        .item_has("/version", "app:1");
}

#[test]
fn a_target_that_never_starts_does_not_hold_up_the_others() {
    let ns = namespace();
    let (_kubelet, flink) = (ns.kubelet(), ns.run(FlinkOperator::new(Release::V1_15)));
    ["a", "b", "c", "d"]
        .iter()
        .for_each(|name| drop(flink.deploy(&application(name, "app:1", "savepoint"))));
    flink.pause();
    flink.change("a", json!({"image": "app:2"}));
    let recording = ns
        .plugin("record --all --max-in-flight 2 --yes -o json")
        .spawn();
    eventually("the records of all four", || {
        ns.list(kind::SECRET, "streamops/revision=1").len() == 4
    });
    flink.resume();
    let names: Vec<_> = recording
        .finish()
        .succeeds()
        .items()
        .iter()
        .map(|it| it.text("/name").to_owned())
        .collect();
    assert_eq!(names, ["a", "b", "c", "d"]);
}
