//! Upgrades under the newest operator.

use super::rig::*;
use crate::support::*;

#[test]
fn an_upgrade_moves_groups_that_are_pinned_to_the_default_and_names_those_left_behind() {
    let rig = Rig::newest();
    let groups = [
        group("", 1, Some("v2.3.0")),
        group("big", 1, Some("v2.3.0-big")),
    ];
    rig.install(
        cluster("db", "v2.3.0"),
        json!({"components": {"compute": {"nodeGroups": groups}}}),
    );
    let upgrade = "upgrade rw/db --to-version 2.3.1 --yes -o json";
    let set = format!(
        "--set spec.components.compute.nodeGroups[1].template.spec.image={}",
        image("v2.3.1")
    );
    rig.streamops(upgrade)
        .exits(3)
        .finds("group-left-behind")
        .finds("meta-backup-needed")
        .says(&set)
        .writes_nothing();

    rig.streamops(&format!("{upgrade} {set}"))
        .succeeds()
        .item_has("/outcome", "succeeded");
    assert_eq!(rig.tags(), ["v2.3.1"]);
    assert_eq!(history(&rig), ["v2.3.0 good", "v2.3.1 good"]);
    rig.streamops(upgrade).succeeds().writes_nothing();
}

#[test]
fn a_failed_upgrade_goes_back_by_itself_only_where_that_is_safe() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    let upgrade = |tag: &str| {
        rig.streamops(&format!(
            "upgrade rw/db --to-version {tag} --rollback-on-failure --yes -o json"
        ))
    };
    upgrade("v2.4.0-missing")
        .exits(4)
        .item_has("/outcome", "rolled-back")
        .says("ImagePullBackOff");
    assert_eq!(rig.tags(), ["v2.3.0"]);
    rig.mark("went back", "Ready");

    upgrade("v2.4.0-crash")
        .exits(4)
        .item_has("/outcome", "failed")
        .says("may have started on");
    assert_eq!(rig.db()["spec"]["image"], image("v2.4.0-crash"));
    rig.mark("stayed", "UpgradeFailed");
    rig.conclude("upgrade-with-rollback");
}

#[test]
fn a_failed_change_of_settings_is_not_answered_with_an_older_image() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    rig.streamops("upgrade rw/db --to-version v2.3.1 --yes")
        .succeeds();
    rig.kubelet.set_fate_where(
        |pod| pod.text("/spec/containers/0/resources/limits/memory") == "1Mi",
        Fate::OutOfMemory,
    );
    let limit = "upgrade rw/db --yes -o json --set \
                 spec.components.frontend.nodeGroups[0].template.spec.resources.limits.memory";

    rig.streamops(&format!("{limit}=1Mi --rollback-on-failure"))
        .exits(4)
        .says("OOMKilled");
    assert_eq!(rig.db()["spec"]["image"], image("v2.3.1"));
    rig.streamops("rollback rw/db --yes -o json")
        .exits(3)
        .finds("not-an-image-change");
    // The pod that still crashes is not the new one's.
    rig.streamops(&format!("{limit}=1Gi")).succeeds();
}

#[test]
fn skipped_minors_etcd_and_a_chart_install_each_stop_an_upgrade() {
    let rig = Rig::newest();
    rig.install(
        cluster("db", "v2.0.5"),
        json!({"metaStore": {"postgresql": null, "etcd": {"endpoint": "etcd:2388"}}}),
    );
    let refused = rig
        .streamops("upgrade rw/db --to-version v2.4.0 --yes -o json")
        .exits(3)
        .writes_nothing();
    refused
        .finds("skipped-minor-versions")
        .says("2.1, 2.2, 2.3")
        .finds("etcd-unsupported")
        .finds("meta-backup-needed");
}

#[test]
fn what_the_webhook_would_reject_or_a_pause_would_swallow_is_refused() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    let upgrade = |flags: &str| rig.streamops(&format!("upgrade rw/db --yes -o json {flags}"));
    upgrade("--set spec.stateStore.s3.bucket=other")
        .exits(3)
        .finds("store-immutable")
        .writes_nothing();

    rig.patch(
        kind::RISINGWAVE,
        "db",
        json!({"metadata": {"annotations": {PAUSE: "false"}}}),
    );
    upgrade("--to-version v2.3.1")
        .exits(3)
        .finds("reconcile-paused")
        .says("kubectl annotate")
        .writes_nothing();
    let lock = json!({"name": "spot", "uid": "1", "component": "compute", "generation": 1, "groupLocks": [{"name": "", "replicas": 1}]});
    rig.patch_status(kind::RISINGWAVE, "db", json!({"scaleViews": [lock]}));
    upgrade("--set spec.components.compute.nodeGroups[0].replicas=3")
        .exits(3)
        .finds("replicas-locked");
}

#[test]
fn scaling_by_others_does_not_end_an_upgrade_but_another_image_does() {
    let rig = Rig::newest();
    rig.install(cluster("db", "v2.3.0"), json!({}));
    let held_upgrade = |tag: &'static str| {
        rig.kubelet.set_fate_where(
            move |pod| pod.text("/spec/containers/0/image") == image(tag),
            Fate::Pending,
        );
        let mut run = rig
            .plugin(&format!("upgrade rw/db --to-version {tag} --yes"))
            .spawn();
        run.wait_for_output("meta 1/1 updated, 0 ready");
        run
    };
    let run = held_upgrade("v2.3.1");
    rig.change(json!({"components": {"compute": {"nodeGroups": [group("", 2, None)]}}}));
    rig.kubelet.clear_fates();
    run.finish().succeeds();

    let run = held_upgrade("v2.3.2");
    rig.change(json!({"image": image("v2.3.3")}));
    run.finish().exits(4).says("superseded");
}

#[test]
fn a_manifest_in_the_old_shape_keeps_the_ports_that_were_filled_in_on_creation() {
    let rig = Rig::old();
    rig.install(
        old_cluster("db"),
        json!({"components": {"frontend": {"ports": {"service": 4567, "metrics": 8080}}}}),
    );
    let mut manifest = old_cluster("db");
    manifest["spec"]["global"]["image"] = image("v0.1.16").into();
    rig.plugin("upgrade -f - --yes")
        .stdin(manifest.to_string())
        .run()
        .succeeds();
    assert_eq!(
        rig.db()["spec"]["components"]["frontend"]["ports"]["service"],
        4567
    );
    assert_eq!(rig.tags(), ["v0.1.16"]);
}

#[test]
fn a_version_that_no_pod_has_run_is_not_recorded_as_good() {
    let rig = Rig::newest();
    let none = json!({"nodeGroups": [group("", 0, None)]});
    rig.install(
        cluster("db", "v2.3.0"),
        json!({"components": {"meta": none, "frontend": none, "compute": none, "compactor": none}}),
    );
    rig.streamops("upgrade rw/db --to-version 2.3.1 --yes")
        .succeeds();
    assert_eq!(history(&rig).last().unwrap(), "v2.3.1 unknown");
}

#[test]
fn a_store_of_files_stays_on_its_volume() {
    let namespace = namespace();
    let pod = json!({
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "catalog"}}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    });
    let spec = json!({
        "metaStore": {"postgresql": null, "sqlite": {"path": "/data/meta.db"}},
        "components": {"meta": {"nodeGroups": [{"name": "", "replicas": 1, "template": {"spec": pod}}]}},
    });
    namespace.apply(&streamops_lab::object::merged(
        cluster("db", "v2.3.0"),
        json!({"spec": spec}),
    ));
    let group = "spec.components.meta.nodeGroups[0]";
    for (change, moves) in [
        (
            format!("{group}.template.spec.volumes[0].persistentVolumeClaim.claimName=other"),
            true,
        ),
        (
            format!("{group}.template.spec.volumeMounts[0].mountPath=/elsewhere"),
            true,
        ),
        (
            format!("{group}.template.spec.volumeMounts[0].subPath=new"),
            true,
        ),
        ("spec.enableStandaloneMode=true".to_owned(), true),
        (format!("{group}.name=renamed"), false),
        (format!("spec.image={}", image("v2.3.1")), false),
    ] {
        let plan = namespace.streamops(&format!("upgrade rw/db --set {change} --dry-run -o json"));
        assert_eq!(
            plan.finding_codes()
                .contains(&"store-volume-changed".into()),
            moves,
            "{plan}"
        );
    }
}

#[test]
fn a_store_is_judged_by_what_meta_would_really_be_given() {
    let rig = Rig::newest();
    let key =
        json!({"secretStore": {"privateKey": {"secretRef": {"name": "keys", "key": "first"}}}});
    rig.install(cluster("db", "v2.3.0"), key);
    let upgrade = |flags: &str| rig.streamops(&format!("upgrade rw/db --dry-run -o json {flags}"));
    let variable = |name: &str| {
        let first = "--set spec.components.meta.nodeGroups[0].template.spec.env[0]";
        upgrade(&format!("{first}.name={name} {first}.value=other"))
    };
    variable("RW_SQL_DATABASE")
        .exits(3)
        .finds("store-immutable")
        .says("RW_SQL_DATABASE");
    variable("RUST_LOG").succeeds();
    upgrade("--set spec.secretStore.privateKey.secretRef.key=second")
        .exits(3)
        .finds("store-immutable");
}
