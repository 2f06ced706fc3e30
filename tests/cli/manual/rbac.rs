//! The commands, under exactly the published roles.

use streamops_lab::{User, pravega};

use crate::flink::{Release, Site, application, session_cluster, session_job};
use crate::risingwave::rig::{self, Rig};
use crate::support::*;

fn user_with(ns: &Namespace, roles: &[&str]) -> User {
    let user = ns.user(&[]);
    ns.apply_yaml(include_str!("../../../docs/rbac/roles.yaml"));
    for role in roles {
        let binding = if *role == "cluster-reader" {
            kind::CLUSTER_ROLE_BINDING
        } else {
            kind::ROLE_BINDING
        };
        ns.apply(&json!({
            "apiVersion": binding.api_version, "kind": binding.kind, "metadata": {"name": format!("{}-{role}", user.name)},
            "roleRef": {"kind": "ClusterRole", "name": format!("streamops-{role}")}, "subjects": [{"kind": "User", "name": user.name}],
        }));
    }
    // Bindings take effect in the order in which they were made, so the last one's right shows them
    // all.
    let right = match roles.last() {
        Some(&"cluster-reader") => "get customresourcedefinitions",
        _ => "list pods",
    };
    let may = || {
        let mut kubectl = std::process::Command::new(ns.lab().kubectl());
        kubectl.env_clear();
        kubectl
            .arg("--kubeconfig")
            .arg(&user.kubeconfig)
            .arg("--cache-dir")
            .arg(ns.folder())
            .args(["auth", "can-i"])
            .args(right.split(' '));
        kubectl.output().unwrap().status.success()
    };
    eventually("the roles to take effect", may);
    user
}

/// Gives a way to run a command that must succeed with nothing hidden from it.
fn as_operator(ns: &Namespace) -> impl Fn(&str) -> Outcome + use<> {
    let (ns, user) = (
        ns.clone(),
        user_with(ns, &["reader", "operator", "cluster-reader"]),
    );
    move |words| {
        ns.plugin(&format!("{words} -o json"))
            .user(&user)
            .run()
            .succeeds()
            .never_says("forbidden")
            .never_says("you may not")
    }
}

fn assert_a_reader_reads_and_no_more(ns: &Namespace, name: &str) {
    let reader = user_with(ns, &["reader"]);
    let run = |words: String| ns.plugin(&words).user(&reader).run();
    for verb in ["status", "check", "wait"] {
        run(format!("{verb} {name}"))
            .succeeds()
            .never_says("forbidden");
    }
    for verb in ["history", "diff", "dump"] {
        run(format!("{verb} {name}")).succeeds();
    }
    run(format!("record {name} --yes"))
        .exits(1)
        .says("forbidden");
}

#[test]
fn the_roles_suffice_for_a_flink_application() {
    for release in [Release::V1_15, Release::V1_6] {
        let site = Site::of(release);
        site.job("job", "last-state");
        let run = as_operator(&site.ns);
        run("record job --yes");
        for words in [
            "upgrade job --image app:2",
            "rollback job",
            "suspend job",
            "resume job",
            "restart job --history-max 2",
            "savepoint job",
        ] {
            run(&format!("{words} --yes --require-proof"));
        }
        run("restore-points job");
        let manifest = site.ns.folder().join("job.json");
        std::fs::write(
            &manifest,
            application("job", "app:9", "last-state").to_string(),
        )
        .unwrap();
        run(&format!("diff -f {}", manifest.display()));
        run("check flink --operator-version 1.6");
        run(
            "restore job --from latest --accept older-than-ha,live-checkpoint --yes \
             --require-proof",
        );
        assert_a_reader_reads_and_no_more(&site.ns, "job");
    }
}

#[test]
fn the_roles_suffice_for_a_flink_session_job() {
    let site = Site::new();
    site.flink.deploy(&session_cluster("session", "flink:1.18"));
    site.flink
        .deploy(&session_job("job", "session", "app-1.jar", "savepoint"));
    let run = as_operator(&site.ns);
    for words in [
        "upgrade job --image https://repo.example.com/app-2.jar",
        "rollback job",
        "savepoint job",
    ] {
        run(&format!("{words} --yes --require-proof"));
    }
}

#[test]
fn the_roles_suffice_for_pravega_and_bookkeeper() {
    for kind in [kind::PRAVEGA, kind::BOOKKEEPER] {
        let ns = namespace();
        let (_kubelet, _operator) = (ns.kubelet(), ns.run(pravega::PravegaStandIn::new(kind)));
        ns.apply(&pravega::cluster(kind, "it", "0.9.0"));
        let run = as_operator(&ns);
        run("wait it");
        run("upgrade it --to-version 0.10.0 --yes");
        ns.patch(kind, "it", json!({"spec": {"version": "0.11.0-missing"}}));
        ns.wait_until(kind, "it", |cluster| {
            pravega::error_reason(cluster) == "UpgradeFailed"
        });
        run("rollback it --yes");
        assert_a_reader_reads_and_no_more(&ns, "it");
    }
}

#[test]
fn the_roles_suffice_for_risingwave() {
    let rig = Rig::newest();
    rig.install(rig::cluster("db", "v2.4.0"), json!({}));
    let run = as_operator(&rig);
    rig.change(json!({"image": "risingwave:v2.4.1-missing"}));
    rig.streamops("wait db").exits(4);
    rig.wait_until(kind::POD, "db-meta-0", |meta| {
        meta["status"].to_string().contains("ImagePullBackOff")
    });
    run("rollback db --yes");
    run("upgrade db --to-version v2.4.2 --yes");
    assert_a_reader_reads_and_no_more(&rig, "db");
    drop(rig);

    let mut rig = Rig::old();
    rig.install(rig::old_cluster("db"), json!({}));
    let run = as_operator(&rig);
    run("migrate meta db --prepare --yes");
    run("migrate meta db --abort --yes");
    run("migrate meta db --prepare --yes");
    rig.operator.replace(rig::Release::V0_2_5);
    run("migrate meta db --yes");
}

#[test]
fn only_the_rehearser_may_start_a_probe() {
    let site = Site::new();
    site.job("job", "savepoint");
    let rehearse = |roles: &[&str]| {
        let plugin = site
            .ns
            .plugin("rehearse job --image app:2 --yes --timeout 1s");
        plugin.user(&user_with(&site.ns, roles)).run().exits(6)
    };
    rehearse(&["operator", "reader"]).says("forbidden");
    // This API server runs no pod.
    rehearse(&["rehearser", "reader"])
        .says("its time ran out")
        .never_says("forbidden");
    assert!(site.ns.list(kind::JOB, "").is_empty());
}
