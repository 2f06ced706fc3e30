//! `migrate meta`, with operator v0.2.4 replaced by v0.2.5 on the way.

use std::time::Duration;

use streamops_lab::Kind;
use streamops_lab::faults::{Call, Proxy, Treatment};

use super::rig::*;
use crate::support::*;

const MIGRATE: &str = "migrate meta rw/db --yes -o json";

/// A cluster that is paused and noted, under the old operator.
fn prepared(spec: Value) -> Rig {
    let rig = Rig::old();
    rig.install(old_cluster("db"), spec);
    rig.streamops("migrate meta rw/db --prepare --yes")
        .succeeds();
    rig
}

#[track_caller]
fn assert_migrated(namespace: &Namespace, name: &str, (old, new): (Kind, Kind)) {
    let metas = format!("risingwave/name={name},risingwave/component=meta");
    let cluster = namespace.get(kind::RISINGWAVE, name);
    assert!(
        !namespace
            .list(old, &metas)
            .iter()
            .any(|old| old.is_owned_by(&cluster)),
        "an old meta is left"
    );
    let sets = namespace.list(new, &metas);
    assert!(
        !sets.is_empty() && sets.iter().all(|set| set["status"]["readyReplicas"] == 1),
        "{sets:#?}"
    );
    assert_eq!(
        (cluster.annotation(PAUSE), cluster.annotation(NOTE)),
        (None, None)
    );
}

const NATIVE: (Kind, Kind) = (kind::DEPLOYMENT, kind::STATEFUL_SET);

#[track_caller]
fn assert_old_meta_serves(rig: &Rig) {
    assert_eq!(
        rig.get(kind::DEPLOYMENT, "db-meta")["status"]["readyReplicas"],
        1
    );
    assert!(rig.find(kind::POD, "db-meta-0").is_none());
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
}

#[test]
fn prepared_then_upgraded_then_finished_never_has_two_metas() {
    let mut rig = Rig::old();
    rig.install(old_cluster("db"), json!({}));
    rig.mark("installed", "Ready");
    let others = |rig: &Rig| -> Vec<String> {
        let pods = rig.list(
            kind::POD,
            "risingwave/component in (frontend,compute,compactor)",
        );
        pods.iter().map(|pod| pod.uid().to_owned()).collect()
    };
    let untouched = others(&rig);
    let preflight = "check rw/db --operator-version v0.2.5 -o json";
    rig.streamops(preflight)
        .exits(3)
        .finds("meta-migration-needed")
        .says("--prepare");
    rig.streamops(MIGRATE)
        .exits(3)
        .finds("operator-too-old")
        .says("--prepare")
        .writes_nothing();
    rig.streamops("migrate meta rw/db --prepare --dry-run")
        .succeeds()
        .writes_nothing();

    rig.streamops("migrate meta rw/db --prepare --yes")
        .succeeds();
    rig.mark("prepared", "Degraded");
    rig.streamops("migrate meta rw/db --prepare --yes")
        .succeeds()
        .writes_nothing();
    rig.streamops("status rw/db -o json")
        .succeeds()
        .finds("meta-migration-open")
        .says("paused");
    rig.streamops(preflight).succeeds();
    rig.streamops("upgrade rw/db --to-version v0.1.16 --yes -o json")
        .exits(3)
        .finds("meta-migration-open")
        .writes_nothing();
    rig.streamops(MIGRATE)
        .exits(3)
        .finds("operator-too-old")
        .writes_nothing();

    rig.operator.replace(Release::V0_2_5);
    rig.streamops("migrate meta rw/db --dry-run")
        .succeeds()
        .says("deployment/db-meta")
        .writes_nothing();
    rig.streamops(MIGRATE)
        .succeeds()
        .item_has("/outcome", "succeeded")
        .says("the outage lasted");
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
    assert_eq!(others(&rig), untouched);
    rig.mark("migrated", "Ready");
    rig.streamops(MIGRATE)
        .succeeds()
        .item_has("/outcome", "unchanged")
        .writes_nothing();
    rig.streamops("check rw/db --operator-version v0.2.6 -o json")
        .exits(3)
        .says("immutable fields");
    rig.conclude("migration-prepared");
}

#[test]
fn an_operator_that_was_upgraded_first_is_left_with_one_meta() {
    let mut rig = Rig::old();
    rig.install(old_cluster("db"), json!({}));
    // The old meta holds the lease.
    rig.kubelet.set_fate("db-meta-0", Fate::CrashLoopBackOff);
    rig.operator.replace(Release::V0_2_5);
    let rival = rig
        .pod_waits_in("db-meta-0", "CrashLoopBackOff")
        .uid()
        .to_owned();
    rig.kubelet
        .set_fate_where(move |pod| pod.uid() != rival, Fate::Ready);
    rig.wait_until(kind::RISINGWAVE, "db", |db| {
        db.condition("Running").unwrap()["status"] == "False"
    });
    rig.mark("two metas", "Stuck");
    rig.streamops("status rw/db -o json")
        .finds("two-metas")
        .says("migrate meta");
    rig.streamops("check rw/db -o json")
        .exits(3)
        .finds("two-metas");
    rig.streamops("migrate meta rw/db --prepare --yes")
        .exits(3)
        .writes_nothing();
    let before = rig.recorder.changes().len();

    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
    let changes = rig.recorder.changes();
    let is_meta_pod =
        |object: &Value| object["kind"] == "Pod" && object.name().starts_with("db-meta");
    let first_gone = changes
        .iter()
        .position(|it| it.deleted && is_meta_pod(&it.object))
        .unwrap();
    assert!(first_gone >= before && changes[first_gone].object.name() != "db-meta-0");
    assert_eq!(rig.recorder.most_metas_at_once("db", first_gone), 1);
    rig.mark("migrated", "Ready");
    rig.conclude("migration-operator-first");
}

#[test]
fn an_abort_after_preparing_hands_the_cluster_back() {
    let rig = prepared(json!({}));
    let pods = rig.list(kind::POD, "risingwave/component=meta");
    rig.streamops("migrate meta rw/db --abort --yes").succeeds();
    assert_eq!(
        (rig.db().annotation(PAUSE), rig.db().annotation(NOTE)),
        (None, None)
    );
    assert_eq!(
        rig.list(kind::POD, "risingwave/component=meta")[0].uid(),
        pods[0].uid()
    );
    rig.streamops("migrate meta rw/db --abort --yes")
        .succeeds()
        .writes_nothing();
    rig.reaches("Ready");
}

#[test]
fn an_abort_during_the_outage_puts_the_old_meta_back_and_can_be_followed_by_either_end() {
    let mut rig = prepared(json!({}));
    rig.operator.replace(Release::V0_2_5);
    let interrupted = |rig: &Rig| {
        rig.kubelet.set_fate("db-meta-0", Fate::Pending);
        let run = rig.plugin(MIGRATE).spawn();
        rig.pod_waits_in("db-meta-0", "ContainerCreating");
        run.interrupt().exits(130);
        rig.streamops("migrate meta rw/db --abort --yes -o json")
            .succeeds()
            .finds("meta-migration-open");
        assert_old_meta_serves(rig);
        assert!(
            rig.db().annotation(PAUSE).is_some(),
            "the new operator must stay paused"
        );
        rig.kubelet.clear_fates();
    };
    interrupted(&rig);

    rig.operator.replace(Release::V0_2_4);
    rig.streamops("migrate meta rw/db --abort --yes").succeeds();
    assert!(rig.find(kind::STATEFUL_SET, "db-meta").is_none());
    rig.reaches("Ready");

    rig.streamops("migrate meta rw/db --prepare --yes")
        .succeeds();
    rig.operator.replace(Release::V0_2_5);
    interrupted(&rig);
    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
}

#[test]
fn the_old_meta_comes_back_when_no_stateful_set_appears() {
    let rig = prepared(json!({}));
    rig.operator.show_as("latest");
    rig.streamops(MIGRATE)
        .exits(3)
        .finds("operator-unknown")
        .writes_nothing();

    let run = rig.plugin(MIGRATE).arg("--accept=operator-unknown").spawn();
    rig.wait_until(kind::RISINGWAVE, "db", |db| db.annotation(PAUSE).is_none());
    rig.streamops("status rw/db -o json")
        .item_has("/phase", "Stuck")
        .finds("no-meta");
    run.finish()
        .exits(4)
        .finds("meta-migration-failed")
        .says("no meta StatefulSet appeared");
    assert_old_meta_serves(&rig);

    let changes = rig.recorder.changes();
    let last = |holds: &dyn Fn(&Value) -> bool| {
        changes
            .iter()
            .rposition(|change| holds(&change.object))
            .unwrap()
    };
    let unpaused = last(&|it| it["kind"] == "RisingWave" && it.annotation(PAUSE).is_none());
    let paused_again = changes
        .iter()
        .skip(unpaused + 1)
        .position(|it| it.object["kind"] == "RisingWave")
        .unwrap();
    let old_meta = |it: &Value| it["kind"] == "Deployment" && it.name() == "db-meta";
    let mut before_the_pause = changes[unpaused..=unpaused + 1 + paused_again]
        .iter()
        .map(|it| &it.object);
    assert!(before_the_pause.all(|it| !old_meta(it) || it["spec"]["replicas"] == 0));

    rig.streamops("migrate meta rw/db --abort --yes -o json")
        .exits(3)
        .finds("operator-unknown");
    rig.streamops("migrate meta rw/db --abort --yes --accept operator-unknown")
        .succeeds();
    rig.reaches("Ready");
}

#[test]
fn the_old_meta_comes_back_when_the_new_one_does_not_start() {
    let mut rig = prepared(json!({}));
    rig.operator.replace(Release::V0_2_5);
    rig.kubelet.set_fate("db-meta-0", Fate::CrashLoopBackOff);
    rig.streamops(MIGRATE)
        .exits(4)
        .finds("meta-migration-failed")
        .says("CrashLoopBackOff");
    assert_old_meta_serves(&rig);

    rig.kubelet.clear_fates();
    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
}

#[test]
fn an_operator_that_is_down_costs_no_meta() {
    let mut rig = prepared(json!({}));
    rig.operator.replace(Release::V0_2_5);
    rig.operator.crash();
    rig.streamops(MIGRATE)
        .exits(3)
        .finds("operator-down")
        .writes_nothing();

    rig.operator.replace(Release::V0_2_5);
    rig.kubelet.set_termination(Duration::from_secs(3600));
    let run = rig.plugin(MIGRATE).spawn();
    rig.wait_until(kind::DEPLOYMENT, "db-meta", |old| {
        old["spec"]["replicas"] == 0
    });
    rig.operator.crash();
    rig.kubelet.set_termination(Duration::ZERO);
    run.finish().exits(4).finds("meta-migration-failed");
    assert_old_meta_serves(&rig);

    rig.operator.replace(Release::V0_2_5);
    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
}

#[test]
fn server_errors_during_the_outage_are_not_taken_for_an_operator_that_is_down() {
    let mut rig = prepared(json!({}));
    rig.operator.replace(Release::V0_2_5);
    let rule = |call: &Call| match call.label.as_str() {
        "TRY risingwaves/db" if call.occurrence > 1 => Treatment::Answer(500),
        _ => Treatment::Pass,
    };
    let proxy = Proxy::start(rig.lab(), rig.admin(), rule);
    rig.plugin(MIGRATE).user(proxy.user()).run().succeeds();
    assert!(!proxy.struck().is_empty());
    assert_migrated(&rig, "db", NATIVE);
}

#[test]
fn several_groups_move_together_and_a_foreign_deployment_is_untouched() {
    let groups = json!([{"name": "a", "replicas": 1}, {"name": "b", "replicas": 1}]);
    let mut rig = prepared(json!({"components": {"meta": {"groups": groups}}}));
    let labels = json!({"risingwave/name": "db", "risingwave/component": "meta", "risingwave/group": "mine"});
    let foreign = rig.apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "db-meta-mine", "labels": labels},
        "spec": {
            "replicas": 1, "selector": {"matchLabels": {"app": "mine"}},
            "template": {"metadata": {"labels": {"app": "mine"}}, "spec": {"containers": [{"name": "c", "image": "c"}]}},
        },
    }));
    rig.operator.replace(Release::V0_2_5);
    rig.streamops(MIGRATE).succeeds().never_says("db-meta-mine");
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(
        rig.list(kind::STATEFUL_SET, "risingwave/component=meta")
            .len(),
        3
    );
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
    assert_eq!(
        rig.get(kind::DEPLOYMENT, "db-meta-mine").generation(),
        foreign.generation()
    );
}

#[test]
fn the_operator_is_known_by_its_pods() {
    let mut rig = Rig::old();
    rig.install(old_cluster("db"), json!({}));
    rig.operator.show_as("v0.2.0");
    rig.streamops("migrate meta rw/db --prepare --yes")
        .exits(3)
        .says("cannot be paused")
        .writes_nothing();
    rig.operator.show_as("v0.2.4");
    rig.streamops("migrate meta rw/db --prepare --yes")
        .succeeds();
    rig.operator.replace(Release::V0_2_5);
    rig.operator.show_as("v0.3.0");
    rig.streamops(MIGRATE)
        .exits(3)
        .finds("operator-too-new")
        .writes_nothing();
    rig.operator.show_as("v0.2.5");
    let local = rig.user(&[(
        "*",
        "*.risingwave.risingwavelabs.com *.apps pods secrets configmaps",
    )]);
    rig.plugin(MIGRATE)
        .user(&local)
        .run()
        .exits(3)
        .finds("operator-unknown")
        .says("forbidden")
        .writes_nothing();

    rig.apply(&json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "outgoing", "labels": {"app.kubernetes.io/name": "risingwave-operator"}},
        "spec": {"containers": [{"name": "manager", "image": "mirror.example/risingwave-operator:v0.2.4"}]},
    }));
    let mut run = rig.plugin(MIGRATE).spawn();
    run.wait_for_request("watch", "pods");
    let stopped_early = rig.get(kind::DEPLOYMENT, "db-meta").generation() > 1;
    rig.delete(kind::POD, "outgoing");
    run.finish()
        .succeeds()
        .says("both the old and the new operator");
    assert!(!stopped_early);
    assert_migrated(&rig, "db", NATIVE);
}

#[test]
fn the_fate_of_volume_claims_is_reported() {
    let mut rig = prepared(json!({}));
    // Operator v0.2.5 makes no claims, but leaves alone a StatefulSet that looks like its own.
    let old = rig.get(kind::DEPLOYMENT, "db-meta");
    let claim =
        json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    rig.apply(&json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"name": "db-meta", "labels": old["metadata"]["labels"], "ownerReferences": [rig.db().owner_reference()]},
        "spec": {
            "replicas": 0, "selector": old["spec"]["selector"], "template": old["spec"]["template"],
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
            "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"},
        },
    }));
    rig.operator.replace(Release::V0_2_5);
    rig.streamops(MIGRATE)
        .succeeds()
        .finds("claim-retention")
        .says("whenDeleted: Delete and whenScaled: Retain");
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
}

#[test]
fn a_meta_deployment_that_outlived_every_later_operator_is_removed() {
    let rig = Rig::newest();
    let db = rig.install(cluster("db", "v2.3.0"), json!({}));
    let set = rig.get(kind::STATEFUL_SET, "db-meta");
    rig.apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "db-meta", "labels": set["metadata"]["labels"], "ownerReferences": [db.owner_reference()]},
        "spec": {"replicas": 1, "selector": set["spec"]["selector"], "template": set["spec"]["template"]},
    }));
    rig.wait_until(kind::DEPLOYMENT, "db-meta", |old| {
        old["status"]["readyReplicas"] == 1
    });
    rig.streamops("upgrade rw/db --to-version v2.3.1 --yes -o json")
        .exits(3)
        .finds("two-metas");
    let serving = rig.get(kind::POD, "db-meta-0");

    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(rig.get(kind::POD, "db-meta-0").uid(), serving.uid());
    rig.streamops("migrate meta rw/db --abort --yes")
        .succeeds()
        .writes_nothing();
}

#[test]
fn a_meta_of_an_earlier_release_is_not_put_back_on_the_store() {
    let rig = Rig::newest();
    let db = rig.install(cluster("db", "v2.3.0"), json!({}));
    let set = rig.get(kind::STATEFUL_SET, "db-meta");
    let mut template = set["spec"]["template"].clone();
    template["spec"]["containers"][0]["image"] = image("v0.1.15").into();
    rig.apply(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "db-meta", "labels": set["metadata"]["labels"], "ownerReferences": [db.owner_reference()]},
        "spec": {"replicas": 1, "selector": set["spec"]["selector"], "template": template},
    }));
    rig.wait_until(kind::DEPLOYMENT, "db-meta", |old| {
        old["status"]["readyReplicas"] == 1
    });
    rig.kubelet.set_fate("db-meta-0", Fate::CrashLoopBackOff);
    rig.pod_waits_in("db-meta-0", "CrashLoopBackOff");

    rig.streamops(MIGRATE)
        .exits(4)
        .finds("meta-store-migrated")
        .says("not put back");
    rig.streamops("migrate meta rw/db --abort --yes -o json")
        .exits(3)
        .finds("meta-store-migrated")
        .writes_nothing();
    assert_eq!(rig.get(kind::DEPLOYMENT, "db-meta")["spec"]["replicas"], 0);
    rig.kubelet.clear_fates();
    rig.wait_until(kind::STATEFUL_SET, "db-meta", |set| {
        set["status"]["readyReplicas"] == 1
    });
    rig.streamops(MIGRATE).succeeds();
    assert_migrated(&rig, "db", NATIVE);
}

#[test]
fn preparing_again_does_not_pass_while_no_meta_runs() {
    let rig = prepared(json!({}));
    rig.patch(
        kind::DEPLOYMENT,
        "db-meta",
        json!({"spec": {"replicas": 0}}),
    );
    rig.streamops("migrate meta rw/db --prepare --yes -o json")
        .exits(3)
        .says("has been stopped")
        .writes_nothing();
}

#[test]
fn an_abort_that_is_carried_on_under_the_new_operator_leaves_it_paused() {
    let mut rig = prepared(json!({}));
    rig.patch(
        kind::DEPLOYMENT,
        "db-meta",
        json!({"spec": {"replicas": 0}}),
    );
    rig.kubelet.set_fate("db-meta", Fate::Pending);
    eventually("the old meta to end", || {
        rig.list(kind::POD, "risingwave/component=meta").is_empty()
    });
    let abort = "migrate meta rw/db --abort --yes -o json";
    let mut run = rig.plugin(abort).spawn();
    run.wait_for_output("to be ready");
    run.kill();

    rig.operator.replace(Release::V0_2_5);
    rig.kubelet.clear_fates();
    rig.streamops(abort).succeeds().finds("meta-migration-open");
    assert!(rig.db().annotation(PAUSE).is_some());
    assert_old_meta_serves(&rig);
}

/// Decided on the lab's objects without the binary, since that would take the ten minutes.
#[test]
fn a_new_meta_that_neither_starts_nor_fails_is_given_up_in_the_end() {
    let mut rig = prepared(json!({}));
    rig.operator.replace(Release::V0_2_5);
    rig.kubelet.set_fate("db-meta-0", Fate::Pending);
    let run = rig.plugin(MIGRATE).spawn();
    rig.pod_waits_in("db-meta-0", "ContainerCreating");
    run.kill();

    let kinds = [
        kind::RISINGWAVE,
        kind::DEPLOYMENT,
        kind::STATEFUL_SET,
        kind::POD,
    ];
    let keyed = |kind: Kind| {
        rig.list(kind, "")
            .into_iter()
            .map(move |it| (format!("{}/{}", kind.kind, it.name()), it))
    };
    let world = kinds.into_iter().flat_map(keyed).collect();
    let step_after =
        |minutes: u64| super::runs::migration_step(&world, Duration::from_secs(60 * minutes));
    assert!(step_after(9).is_none());
    assert!(
        step_after(11)
            .unwrap()
            .description
            .starts_with("pause the operator again")
    );
}

#[test]
fn clone_sets_are_migrated_too() {
    let mut rig = prepared(json!({"enableOpenKruise": true}));
    assert!(rig.find(kind::CLONE_SET, "db-meta").is_some());
    rig.operator.replace(Release::V0_2_5);
    rig.streamops(MIGRATE).succeeds().says("cloneset/db-meta");
    assert_migrated(&rig, "db", (kind::CLONE_SET, kind::KRUISE_STATEFUL_SET));
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
    rig.reaches("Ready");
}

#[test]
fn a_pause_that_was_there_before_is_there_afterwards() {
    let mut rig = Rig::old();
    rig.install(old_cluster("db"), json!({}));
    rig.patch(
        kind::RISINGWAVE,
        "db",
        json!({"metadata": {"annotations": {PAUSE: "false"}}}),
    );
    rig.operator.replace(Release::V0_2_5);
    rig.streamops(MIGRATE).succeeds();
    assert!(rig.find(kind::DEPLOYMENT, "db-meta").is_none());
    assert!(rig.db().annotation(PAUSE).is_some() && rig.db().annotation(NOTE).is_none());
    assert_eq!(rig.recorder.most_metas_at_once("db", 0), 1);
}

#[test]
fn meta_migration_touches_one_cluster_and_a_set_does_the_rest() {
    let mut rig = Rig::old_with_others(1);
    let elsewhere = rig.others[0].clone();
    let of_this_test = |mut cluster: Value| {
        cluster["metadata"]["labels"] = json!({"test": elsewhere.name()});
        cluster
    };
    let set = format!("migrate meta -A -l test={} --yes -o json", elsewhere.name());
    let run_on_set = |rig: &Rig, flags: &str| {
        rig.plugin(&format!("{set} {flags}"))
            .without_namespace_flag()
            .run()
    };
    rig.install(of_this_test(old_cluster("db")), json!({}));
    rig.install(
        of_this_test(old_cluster("scratch")),
        json!({"storages": {"meta": {"etcd": null, "memory": true}}}),
    );
    install(&elsewhere, of_this_test(old_cluster("db")));

    run_on_set(&rig, "--prepare")
        .exits(3)
        .finds("memory-meta-store")
        .writes_nothing();
    run_on_set(&rig, "--prepare --accept memory-meta-store").succeeds();
    rig.streamops(MIGRATE).exits(3).finds("operator-too-old");
    rig.operator.replace(Release::V0_2_5);
    rig.streamops("migrate meta rw/scratch --yes -o json")
        .exits(3)
        .finds("memory-meta-store")
        .writes_nothing();

    rig.streamops("migrate meta rw/db --dry-run")
        .succeeds()
        .says("the database is down for");
    rig.streamops(MIGRATE).succeeds().finds("meta-outage");
    assert_migrated(&rig, "db", NATIVE);
    assert_eq!(elsewhere.get(kind::DEPLOYMENT, "db-meta").generation(), 1);
    assert_eq!(rig.get(kind::DEPLOYMENT, "scratch-meta").generation(), 1);
    rig.streamops(MIGRATE).succeeds().writes_nothing();

    run_on_set(&rig, "--accept memory-meta-store").succeeds();
    assert_migrated(&rig, "scratch", NATIVE);
    assert_migrated(&elsewhere, "db", NATIVE);
    assert_eq!(rig.recorder.most_metas_at_once("scratch", 0), 1);
}

/// The kill comes as soon as the server has logged the write, so just before or just after it
/// lands.
#[test]
fn killed_at_each_write_it_finishes_on_a_rerun() {
    // With a record, the rerun follows that; without one, it plans anew on what is half done.
    let cases: Vec<_> = (1..=7)
        .map(|n| (n, ""))
        .chain((1..=4).map(|n| (n, "--no-record")))
        .collect();
    let name = |index: usize| format!("cluster{index}");
    let mut rig = Rig::old();
    for index in 0..cases.len() {
        let meta_only =
            json!({"global": {"replicas": {"frontend": 0, "compute": 0, "compactor": 0}}});
        rig.install(old_cluster(&name(index)), meta_only);
    }
    rig.streamops("migrate meta rw --all --prepare --yes")
        .succeeds();
    rig.operator.replace(Release::V0_2_5);

    let mut killed = 0;
    for (index, (writes, flag)) in cases.into_iter().enumerate() {
        let (lab, name) = (rig.lab(), name(index));
        let migrate = format!("migrate meta rw/{name} --yes {flag}");
        let start = lab.request_mark();
        let written = || {
            lab.requests(&rig.admin().name, start..lab.request_mark())
                .iter()
                .filter(|it| it.is_write())
                .count()
        };
        let mut run = rig.plugin(&migrate).spawn();
        while run.is_running() && written() < writes {
            std::thread::sleep(Duration::from_millis(1));
        }
        killed += usize::from(run.kill().code.is_none());

        rig.streamops(&migrate).succeeds();
        assert_migrated(&rig, &name, NATIVE);
        assert_eq!(
            rig.recorder.most_metas_at_once(&name, 0),
            1,
            "killed at write {writes} {flag}"
        );
        let changes = rig.recorder.changes();
        let metas = changes.iter().filter(|it| {
            it.object["kind"] == "Pod" && it.object.label("risingwave/name") == Some(&name)
        });
        let metas: std::collections::BTreeSet<_> = metas.map(|it| it.object.uid()).collect();
        assert_eq!(
            metas.len(),
            2,
            "meta restarted more than once when killed at write {writes} {flag}"
        );
    }
    assert!(killed >= 4, "only {killed} runs were cut short");
}
