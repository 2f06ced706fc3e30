//! No decision panics, whatever the cluster holds.

use kubectl_streamops::history::{self, History};
use kubectl_streamops::model::{
    self, Answer, CheckOptions, Fact, Facts, FirstStep, MigrationStage, Operation, Request,
    RollbackOptions, Target,
};
use kubectl_streamops::secrets::{diff, mask::Secrets};
use kubectl_streamops::systems::{self, Past, Planning};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use streamops_lab::{pravega, risingwave};

use super::{decide, for_all};
use crate::flink::*;

/// Everything in the namespace, the resource of `kind` first.
fn world(ns: &Namespace, kind: streamops_lab::Kind) -> Vec<Value> {
    let kinds = [
        kind,
        kind::POD,
        kind::CONFIG_MAP,
        kind::EVENT,
        kind::SECRET,
        kind::DEPLOYMENT,
        kind::STATEFUL_SET,
        kind::REPLICA_SET,
        kind::CONTROLLER_REVISION,
    ];
    let typed = |kind: streamops_lab::Kind| {
        let head = json!({"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"managedFields": null}});
        ns.list(kind, "")
            .into_iter()
            .map(move |object| merged(object, head.clone()))
    };
    kinds.into_iter().flat_map(typed).collect()
}

/// Adds the JSON pointer of every value in `value` to `all`.
fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Object(map) => map.iter().for_each(|(key, member)| {
            pointers(member, format!("{at}{}", model::json::pointer(&[key])), all)
        }),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| pointers(item, format!("{at}/{index}"), all)),
        _ => {}
    }
    all.push(at);
}

fn junk() -> impl Strategy<Value = Value> {
    let words = [
        "",
        "é\u{1b}[2J",
        "RUNNING",
        "FAILED",
        "ROLLING_BACK",
        "True",
        "9223372036854775807",
        "-1",
        "{\"spec\":{\"job\":7}}",
        "v99999999999.1.1",
        "a:/",
        "9999-12-31T23:59:59Z",
    ];
    let others = [
        json!(null),
        json!(true),
        json!(0),
        json!(-1),
        json!(i64::MAX),
        json!(i64::MIN),
        json!(i32::MAX),
        json!(u32::MAX),
        json!(1e300),
        json!([]),
        json!({}),
        json!([null, {}]),
    ];
    prop_oneof![
        select(words.to_vec()).prop_map(Value::from),
        select(others.to_vec())
    ]
}

/// Runs every decision on a resource, and counts the findings.
fn decide_everything(live: &model::Object, facts: &Facts) -> usize {
    let (system, target) = (systems::system_of(live.resource).unwrap(), Target::of(live));
    let mut findings = system.status(live, facts).findings.len();
    let options = CheckOptions {
        node: None,
        purpose: None,
        deep: true,
        operator_version: Some("1.15".parse().unwrap()),
    };
    findings += system.check(live, &options, facts).findings.len();
    let history = History::load(&target, Some(live), system, facts);
    let past = || Past {
        live,
        exists: true,
        timeline: &history.timeline,
    };
    system.restore_points(&past(), true, facts);
    history.surplus(live, 1, system);
    Secrets::default().masked(live.value());
    let mut wanted = live.spec().clone();
    let _ = system.set_version(&mut wanted, &model::VersionChange::Version("9.9.9".into()));
    system.effect(live.spec(), &system.apply_manifest(live.spec(), &wanted));
    diff::changes(live.spec(), &wanted);
    let mut requests = vec![
        Request::Rollback(RollbackOptions::default()),
        Request::Rollback(RollbackOptions {
            with_state: true,
            ..RollbackOptions::default()
        }),
        Request::Upgrade { wanted },
        Request::Restore {
            from: None,
            allow_non_restored_state: false,
        },
    ];
    requests.extend([
        Request::Savepoint,
        Request::Suspend,
        Request::Resume,
        Request::Restart,
    ]);
    requests.extend(
        [
            MigrationStage::Prepare,
            MigrationStage::Finish,
            MigrationStage::Abort,
        ]
        .map(Request::MigrateMeta),
    );
    for request in &requests {
        let choice = history::choose(&history, None, live, system);
        let plan = system.plan(
            &Planning {
                past: past(),
                request,
                choice,
                is_automatic: true,
                token: "token",
            },
            facts,
        );
        findings += plan.findings.len();
        let operation = Operation {
            target: target.clone(),
            verb: request.verb(),
            uid: live.meta.uid.clone(),
            generation: live.meta.generation,
            spec: plan.spec.unwrap_or_else(|| live.spec().clone()),
            recreates: matches!(plan.first, FirstStep::Recreate { .. }),
            saved: plan.saves,
            notes: plan.notes,
            since: facts.now,
            taken: Vec::new(),
        };
        let next = system.follow(&operation, live, facts);
        assert!(
            next.is_ok(),
            "a system cannot read the notes of its own plan"
        );
    }
    findings
}

fn survives_garbling(world: &[Value]) {
    let resource = systems::kinds()
        .find(|kind| world[0]["kind"] == kind.resource.kind)
        .unwrap()
        .resource;
    // Half of the damage goes to the resource itself.
    let damage = prop::collection::vec(
        (any::<bool>(), any::<Index>(), any::<Index>(), junk()),
        1..8,
    );
    let body = |text: &str| Fact::Present(Answer::Bytes(text.as_bytes().into()));
    let others = [
        Fact::Absent,
        Fact::Forbidden,
        Fact::Unknown("no".into()),
        body("{\"latest\":{\"restored\":{\"id\":1}}}"),
        body("\u{ac}í"),
    ];
    for_all(120, (damage, 0..others.len()), |(damage, other)| {
        let mut world = world.to_vec();
        for (on_resource, object, field, junk) in damage {
            let object = if on_resource {
                &mut world[0]
            } else {
                object.get_mut(&mut world)
            };
            let mut all = Vec::new();
            pointers(object, String::new(), &mut all);
            *object.pointer_mut(field.get::<String>(&all)).unwrap() = junk;
        }
        if let Ok(live) = model::Object::new(resource, world[0].clone()) {
            let findings = decide(
                &world,
                &others[other],
                &mut Facts::new(jiff::Timestamp::now()),
                |facts| decide_everything(&live, facts),
            );
            prop_assert!(
                findings > 0,
                "some of these requests fit no kind, and must be refused"
            );
        }
        Ok(())
    });
}

#[test]
fn no_flink_decision_panics_on_garbled_objects() {
    let site = Site::new();
    site.job("job", "last-state");
    site.write("upgrade job --image app:2").succeeds();
    survives_garbling(&world(&site.ns, kind::FLINK_DEPLOYMENT));
}

#[test]
fn no_pravega_or_bookkeeper_decision_panics_on_garbled_objects() {
    for kind in [kind::PRAVEGA, kind::BOOKKEEPER] {
        let ns = namespace();
        let running = (ns.kubelet(), ns.run(pravega::PravegaStandIn::new(kind)));
        ns.apply(&pravega::cluster(kind, "it", "0.9.0"));
        ns.streamops("wait it").succeeds();
        ns.streamops("upgrade it --to-version 0.10.0-missing --yes")
            .exits(4);
        drop(running);
        survives_garbling(&world(&ns, kind));
    }
}

#[test]
fn no_risingwave_decision_panics_on_garbled_objects() {
    let rig = crate::risingwave::rig::Rig::newest();
    rig.install(risingwave::cluster("db", "v2.4.0"), json!({}));
    rig.change(json!({"image": "risingwave:v2.4.1-missing"}));
    rig.streamops("wait db").exits(4);
    survives_garbling(&world(&rig, kind::RISINGWAVE));
}
