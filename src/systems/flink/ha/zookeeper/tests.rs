//! Znodes that real Flink wrote, whole and as they were damaged for real restarts.

use serde_json::{Value, json};

use super::{pods_of, services_named};
use crate::model::{Znode, resources};
use crate::systems::flink::observe::context::HaState;
use crate::systems::flink::testing::*;
use crate::testing::{JOB_ID, NAME, NAMESPACE, with_codes};

/// The captured znodes, as those of the job of the fixtures.
fn captured(version: &str, case: &str) -> Vec<Znode> {
    let file = format!(
        "{}/tests/fixtures/zookeeper/{version}/{case}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    let znodes: Vec<Value> = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let renamed = |znode: &Value| {
        let mut segments: Vec<_> = znode["path"].as_str().unwrap().split('/').collect();
        for (depth, segment) in segments.iter_mut().enumerate() {
            if depth == 2 {
                *segment = NAME;
            } else if segment.len() == JOB_ID.len() {
                *segment = JOB_ID;
            }
        }
        Znode {
            path: segments.join("/"),
            data: znode["data"].as_str().unwrap_or_default().to_owned(),
        }
    };
    znodes.iter().map(renamed).collect()
}

fn job_on(version: &str) -> Fixture {
    job("last-state")
        .with_ha("zookeeper")
        .with_spec(setting("high-availability.zookeeper.quorum", "zk:2181"))
        .with_spec(json!({"flinkVersion": format!("v{}", version.replace('.', "_"))}))
        .with_status(json!({"clusterInfo": null}))
}

/// The verdict, the checkpoint, how many job graphs there are, and whether the operator sees any.
fn judged(fixture: Fixture) -> String {
    fixture.decide(|context| match context.ha() {
        HaState::Seen(it) => {
            let id = it.checkpoint.as_ref().and_then(|point| point.checkpoint_id);
            let (verdict, graphs) = (it.verdict, it.job_graphs.len());
            with_codes(
                format!("{verdict} {id:?} {graphs} {}", it.operator_sees),
                &it.findings,
            )
        }
        HaState::Unseen(why) => why.code.name.to_owned(),
        HaState::Off => "off".to_owned(),
    })
}

#[test]
#[rustfmt::skip]
fn the_znodes_tell_what_a_restart_would_restore() {
    for version in ["1.20", "2.3"] {
        let of = |case| judged(job_on(version).with_znodes(captured(version, case)));
        let damaged = |damage: &dyn Fn(&mut Vec<Znode>)| {
            let mut znodes = captured(version, "killed");
            damage(&mut znodes);
            judged(job_on(version).with_znodes(znodes))
        };
        let without = |part: &str| damaged(&|znodes| znodes.retain(|it| !it.path.contains(part)));
        let cut_short = |znodes: &mut Vec<Znode>| {
            znodes.iter_mut().find(|it| it.path.ends_with("0003")).unwrap().data.truncate(320);
        };
        assert_rows([
            ("killed", of("killed"), "safe Some(3) 1 true: ha-pointer"),
            ("before a checkpoint", of("no-checkpoint-yet"), "unsafe None 1 true: ha-no-checkpoint"),
            ("stopped", of("stopped-with-savepoint"), "unsafe None 0 false: ha-metadata-missing"),
            ("no checkpoints", without("/checkpoints"), "unsafe None 1 true: ha-no-checkpoint"),
            ("the newest has no locks", without("0003/locks"), "safe Some(2) 1 true: ha-falls-back, ha-pointer"),
            ("the newest is cut short", damaged(&cut_short), "safe Some(2) 1 true: ha-falls-back, ha-pointer"),
            ("no route", judged(job_on(version)), "zookeeper-ha"),
            ("no root, though the job runs", without(NAME), "zookeeper-ha"),
            ("no root, and no JobManager",
                judged(job_on(version).out_of_sight("MISSING").with_znodes(Vec::new())),
                "unsafe None 0 false: ha-metadata-missing"),
        ]);
    }
}

#[test]
fn a_host_means_the_services_that_the_clusters_dns_would_try() {
    let named = |host| format!("{:?}", services_named(host, "own"));
    assert_rows([
        ("a Service", named("zk"), r#"[("zk", "own")]"#),
        ("two labels", named("a.b"), r#"[("a", "b"), ("b", "own")]"#),
        (
            "in full",
            named("zk.infra.svc.cluster.local."),
            r#"[("zk", "infra")]"#,
        ),
        (
            "short of the domain",
            named("zk.infra.svc"),
            r#"[("zk", "infra")]"#,
        ),
        (
            "a pod",
            named("zk-0.zk-hs.infra.svc.cluster.local"),
            r#"[("zk-hs", "infra")]"#,
        ),
        ("an address", named("10.0.0.1"), "[]"),
        ("no name", named("../secrets"), "[]"),
    ]);
}

#[test]
fn a_service_leads_to_its_ready_pods_at_the_port_that_it_targets() {
    let pod = |name: &str, ready: &str| {
        let container =
            json!({"name": "zk", "ports": [{"name": "client", "containerPort": 12181}]});
        json!({
            "metadata": {"name": name, "labels": {"app": "zk"}}, "spec": {"containers": [container]},
            "status": {"conditions": [{"type": "Ready", "status": ready}]},
        })
    };
    let spec =
        json!({"selector": {"app": "zk"}, "ports": [{"port": 2181, "targetPort": "client"}]});
    let fixture = job_on("1.20")
        .with_object(
            resources::SERVICES,
            json!({"metadata": {"name": "zk"}, "spec": spec}),
        )
        .with_object(resources::PODS, pod("zk-0", "False"))
        .with_object(resources::PODS, pod("zk-1", "True"));
    let pods = |servers| {
        let pods = fixture.decide(|context| pods_of(servers, NAMESPACE, context.facts));
        pods.iter()
            .map(|it| format!("{}:{}", it.pod, it.port))
            .collect::<Vec<_>>()
    };
    assert_eq!(pods("gone:2181, zk"), ["zk-1:12181"]);
    assert!(pods("zk.example.com:2181").is_empty());
}
