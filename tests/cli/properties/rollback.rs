//! Whatever the two specs and the status, a Flink rollback takes back the program and nothing else.

use kubectl_streamops::history::{self, History};
use kubectl_streamops::model::{self, Fact, Facts, Request, RollbackOptions, Target};
use kubectl_streamops::systems::{self, Past, Planning};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{decide, for_all};
use crate::flink::*;

const OVERRIDES: &str = "pipeline.jobvertex-parallelism-overrides";

fn spec(image: &'static str) -> impl Strategy<Value = Value> {
    let mode = option::of(select(vec!["stateless", "savepoint", "last-state"]));
    let nonces = prop::array::uniform5(option::of(prop_oneof![
        0..4i64,
        Just(i64::MAX),
        Just(i64::MIN)
    ]));
    let steering = (
        option::of("s3://b/[a-c]"),
        option::of(any::<bool>()),
        option::of(select(vec!["running", "suspended"])),
    );
    let configuration = (
        any::<bool>(),
        option::of("[ab]:[1-3]"),
        option::of("[1-3]"),
        option::of("[a-c]"),
    );
    (mode, nonces, steering, configuration).prop_map(
        move |(mode, nonces, (path, dropping, state), (nested, overrides, count, name))| {
            let configuration = if nested {
                json!({
                    "job": {"autoscaler": {"enabled": true}},
                    "pipeline": {"jobvertex-parallelism-overrides": overrides, "name": name},
                    "kubernetes.operator": {"count": count},
                })
            } else {
                json!({
                    "job.autoscaler.enabled": "true",
                    OVERRIDES: overrides,
                    "pipeline.name": name,
                    "kubernetes.operator.count": count,
                })
            };
            let job = json!({
                "upgradeMode": mode, "state": state,
                "initialSavepointPath": path, "allowNonRestoredState": dropping,
                "savepointRedeployNonce": nonces[0], "savepointTriggerNonce": nonces[1],
                "checkpointTriggerNonce": nonces[2], "autoscalerResetNonce": nonces[3],
            });
            merged(
                application("job", image, "savepoint")["spec"].clone(),
                json!({"restartNonce": nonces[4], "job": job, "flinkConfiguration": configuration}),
            )
        },
    )
}

/// Every value that a setting has, in either spelling.
fn values_of(spec: &Value, key: &str) -> Vec<Value> {
    let configuration = &spec["flinkConfiguration"];
    let nested = key
        .match_indices('.')
        .map(|(dot, _)| &configuration[&key[..dot]][&key[dot + 1..]]);
    nested
        .chain([&configuration[key]])
        .filter(|value| !value.is_null())
        .cloned()
        .collect()
}

#[test]
fn it_never_weakens_the_mode_or_moves_a_nonce_and_keeps_unknown_fields() {
    let status = (
        select(vec!["DEPLOYED", "UPGRADING", "ROLLING_BACK", "ROLLED_BACK"]),
        select(vec![
            "RUNNING",
            "FAILED",
            "FINISHED",
            "CANCELED",
            "RECONCILING",
            "RESTARTING",
        ]),
        select(vec!["READY", "ERROR", "MISSING", "DEPLOYING"]),
        option::of(1..3i64),
    );
    for_all(
        400,
        (spec("app:1"), spec("app:2"), status),
        |(stable, live, (rollout, job, manager, observed))| {
            let recorded = |spec: &Value| {
                json!({"spec": spec, "resource_metadata": {"firstDeployment": true}}).to_string()
            };
            let status = json!({
                "observedGeneration": observed, "jobManagerDeploymentStatus": manager, "jobStatus": {"state": job},
                "reconciliationStatus": {"state": rollout, "lastStableSpec": recorded(&stable), "lastReconciledSpec": recorded(&live)},
            });
            let live = merged(
                live,
                json!({"future": {"a": 1}, "job": {"future": [1]}, "taskManager": {"future": "x"}}),
            );
            let kind = systems::kinds()
                .find(|kind| kind.answers_to("flinkdep"))
                .unwrap();
            let object = json!({"metadata": {"name": "job", "namespace": "shop", "uid": "1", "generation": 2}, "spec": live, "status": status});
            let (object, system) = (
                model::Object::new(kind.resource, object).unwrap(),
                systems::system_of(kind.resource).unwrap(),
            );
            let plan = decide(
                &[],
                &Fact::Forbidden,
                &mut Facts::new(jiff::Timestamp::now()),
                |facts| {
                    let history = History::load(&Target::of(&object), Some(&object), system, facts);
                    let past = Past {
                        live: &object,
                        exists: true,
                        timeline: &history.timeline,
                    };
                    let choice =
                        history::choose(&history, Some(&"1".parse().unwrap()), &object, system);
                    system.plan(
                        &Planning {
                            past,
                            request: &Request::Rollback(RollbackOptions::default()),
                            choice,
                            is_automatic: false,
                            token: "",
                        },
                        facts,
                    )
                },
            );
            let wanted = plan.spec.unwrap();
            let mut expected = merged(live.clone(), json!({"image": "app:1"}));
            expected["flinkConfiguration"] = wanted["flinkConfiguration"].clone();
            prop_assert_eq!(&wanted, &expected);
            for (key, source) in [
                (OVERRIDES, &live),
                ("kubernetes.operator.count", &live),
                ("pipeline.name", &stable),
            ] {
                prop_assert_eq!(values_of(&wanted, key), values_of(source, key), "{}", key);
            }
            Ok(())
        },
    );
}
