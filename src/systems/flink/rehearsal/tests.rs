//! What a rehearsal makes of its probes' answers. The captures hold real answers and real
//! `_metadata`, each with the outcome of a real restore.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::fit::{self, OldGraph, Restore};
use super::probe::GraphOperator;
use super::{judge, probes, source};
use crate::model::{ProbeEnd, Trial, resources};
use crate::systems::flink::formats::Metadata;
use crate::systems::flink::resource::settings::{self, Settings};
use crate::systems::flink::testing::*;
use crate::testing::{merged, with_codes};

fn captures(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/state-fit")
        .join(version)
}

/// `None` for a variant whose program builds no graph.
fn captured_graph(version: &str, variant: &str) -> Option<Vec<GraphOperator>> {
    let line = fs::read_to_string(captures(version).join(format!("probe/{variant}.txt"))).unwrap();
    let answer: Value = serde_json::from_str(line.trim().strip_prefix("PROBE ").unwrap()).unwrap();
    serde_json::from_value(answer["operators"].clone()).unwrap()
}

#[test]
fn a_release_is_refused_exactly_if_flink_fails_on_it_outside_the_blind_spots() {
    let mut disagreements = Vec::new();
    let mut restores = 0;
    for version in ["1.20", "2.3"] {
        let truth = fs::read(captures(version).join("truth.json")).unwrap();
        let truth: serde_json::Map<_, _> = serde_json::from_slice(&truth).unwrap();
        for (variant, case) in &truth {
            let Some(graph) = captured_graph(version, case["probe"].as_str().unwrap_or(variant))
            else {
                continue;
            };
            let old = captured_graph(version, case["oldProbe"].as_str().unwrap()).unwrap();
            let settings: Settings = settings::flatten(&case["settings"]);
            for real in case["restores"].as_array().unwrap() {
                let through_ha = real["mode"] == "last-state";
                let kind = if through_ha {
                    "checkpoint"
                } else {
                    "savepoint"
                };
                let file = format!("state/{}-{kind}/_metadata", case["state"].as_str().unwrap());
                let bytes = fs::read(captures(version).join(file)).unwrap();
                let state = source::of_metadata(Metadata::parse(&bytes, "/").unwrap(), "/");
                let restore = Restore {
                    through_ha,
                    drops_unclaimed: real["allowNonRestoredState"] == true,
                    overrides: settings::parallelism_overrides(&settings),
                    may_ignore_overrides: version == "2.3",
                    ..Restore::default()
                };
                let old = OldGraph {
                    operators: &old,
                    wrote_the_state: true,
                };
                let (_, findings) = fit::compare(&graph, &state.operators, old, &restore);
                let is_refused = findings.iter().any(|it| it.code.name != "not-rehearsed");
                let drops_state = findings.iter().any(|it| it.code.name == "state-dropped");
                let runs = real["outcome"] == "runs";
                restores += 1;
                if runs == (is_refused && !drops_state) {
                    disagreements.push(format!("{version} {variant} {kind}"));
                }
            }
        }
    }
    assert!(restores > 100, "{restores}");
    let blind = |version| {
        let spots = [
            "sql-aggregate-added savepoint",
            "state-type-changed savepoint",
            "state-type-changed checkpoint",
        ];
        spots.map(|spot| format!("{version} {spot}"))
    };
    assert_eq!(disagreements, [blind("1.20"), blind("2.3")].concat());
}

fn operator(id: &str, more: Value) -> Value {
    let usual = json!({"id": id, "name": id, "vertex": id, "parallelism": 1, "maxParallelism": -1});
    merged(usual, more)
}

fn counter() -> Value {
    operator("count", json!({"keySerializer": "a.LongSerializer"}))
}

/// The answer of a probe that built a counter and a stateless map, and read their state.
fn answer(patch: Value) -> ProbeEnd {
    let entry = |id: &str, bytes: u64| json!({"id": id, "maxParallelism": 128, "bytes": bytes, "hasState": bytes > 0, "hasSubtasks": bytes > 0});
    let usual = json!({
        "flink": "1.20.5",
        "operators": [counter(), operator("map", json!({}))],
        "state": {"path": OWN_PATH, "checkpointId": 7, "operators": [entry("count", 100), entry("map", 0)]},
    });
    exited(
        0,
        &format!(
            "STREAMOPS-PROBE-STARTED\n\nSTREAMOPS-PROBE {}\n",
            merged(usual, patch)
        ),
    )
}

fn exited(code: i32, log: &str) -> ProbeEnd {
    ProbeEnd::Exited {
        code,
        log: log.to_owned(),
    }
}

fn trial(fixture: &Fixture, change: Value) -> Trial {
    let live = fixture.decide(|context| context.job.object.clone());
    Trial {
        wanted: merged(live.spec().clone(), change),
        live,
        from: None,
    }
}

fn verdict(fixture: &Fixture, trial: &Trial, ends: &[ProbeEnd]) -> String {
    let mut rehearsal = fixture.world().decide(|facts| judge(trial, ends, facts));
    rehearsal
        .findings
        .retain(|finding| finding.code.name != "rehearsed");
    with_codes(rehearsal.verdict(), &rehearsal.findings)
}

#[test]
#[rustfmt::skip]
fn the_release_is_blamed_only_for_what_the_old_program_does_not_share() {
    let fixture = job("savepoint");
    let tried = |new, old| verdict(&fixture, &trial(&fixture, new_image()), &[new, old]);
    let well = || answer(json!({}));
    let throws = || answer(json!({"operators": null, "programError": "no topic"}));
    let bad_setting = || answer(json!({"settingsError": "Could not parse value"}));
    let other_flink = || answer(json!({"flink": "1.19.1"}));
    let no_start = |is_the_image| ProbeEnd::CannotStart { why: "no".to_owned(), is_the_image };
    assert_rows([
        ("both build", tried(well(), well()), "safe"),
        ("main() throws", tried(throws(), well()), "unsafe: release-cannot-start"),
        ("so does the old one", tried(throws(), throws()), "unknown: not-rehearsed"),
        ("only the old one does", tried(well(), throws()), "unknown: not-rehearsed"),
        ("and the new one has no keys",
            tried(answer(json!({"operators": [operator("count", json!({}))]})), throws()), "unknown: not-rehearsed"),
        ("no image", tried(no_start(true), well()), "unsafe: release-cannot-start"),
        ("nor an old one", tried(no_start(true), no_start(true)), "unsafe: release-cannot-start"),
        ("neither pod starts", tried(no_start(false), no_start(false)), "unknown: not-rehearsed"),
        ("the entry point exits", tried(exited(1, "no licence\n"), well()), "unsafe: release-cannot-start"),
        ("the JVM exits", tried(exited(1, "STREAMOPS-PROBE-STARTED\n"), well()), "unknown: not-rehearsed"),
        ("a long log without an answer", tried(exited(1, &"noise\n".repeat(400)), well()), "unknown: not-rehearsed"),
        ("a garbled answer", tried(exited(0, "STREAMOPS-PROBE {\"operators\": 1}\n"), well()), "unknown: not-rehearsed"),
        ("an empty answer", tried(exited(0, "STREAMOPS-PROBE {}\n"), well()), "unknown: not-rehearsed"),
        ("a bad setting", tried(bad_setting(), well()), "unsafe: settings-rejected"),
        ("which the job runs with", tried(bad_setting(), bad_setting()), "safe"),
        ("another Flink", tried(other_flink(), well()), "unsafe: flink-version-mismatch"),
        ("as before", tried(other_flink(), other_flink()), "safe: flink-version-mismatch"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_state_is_held_against_the_graph_as_the_operator_would_restore_it() {
    let tried = |fixture: Fixture, change: Value, graph: Value| {
        let trial = trial(&fixture, merged(new_image(), change));
        verdict(&fixture, &trial, &[answer(json!({"operators": graph})), answer(json!({}))])
    };
    let (none, map) = (|| json!({}), || operator("map", json!({})));
    let text_keys = || json!([operator("count", json!({"keySerializer": "a.StringSerializer"})), map()]);
    let overriding = |to: u32| setting("pipeline.jobvertex-parallelism-overrides", format!("count:{to},map:500"));
    assert_rows([
        ("a stateless operator goes", tried(job("savepoint"), none(), json!([counter()])), "safe"),
        ("the same through HA", tried(ha_job("last-state"), none(), json!([counter()])), "unsafe: state-rejected"),
        ("a stateful one goes", tried(job("savepoint"), none(), json!([map()])), "unsafe: state-rejected"),
        ("and that is allowed",
            tried(job("savepoint"), job_field("allowNonRestoredState", true), json!([map()])), "unsafe: state-dropped"),
        ("the job keeps no state", tried(job("stateless"), none(), json!([map()])), "stateless"),
        ("its uid hash is kept",
            tried(job("savepoint"), none(), json!([merged(counter(), json!({"id": "other", "uidHash": "count"}))])), "safe"),
        ("other keys", tried(job("savepoint"), none(), text_keys()), "unsafe: key-type-changed"),
        ("no keys", tried(job("savepoint"), none(), json!([operator("count", none())])), "unsafe: state-dropped"),
        ("other keys than an unknown writer's", tried(job("savepoint"), redeploy(1), text_keys()), "safe: key-type-changed"),
        ("an override within the maximum", tried(job("savepoint"), overriding(128), json!([counter(), map()])), "safe"),
        ("and above it", tried(job("savepoint"), overriding(129), json!([counter(), map()])), "unsafe: parallelism-too-high"),
    ]);
}

#[test]
#[rustfmt::skip]
fn without_the_files_the_old_graph_and_the_job_manager_tell_what_they_can() {
    let unread = || json!({"state": null, "stateError": "denied"});
    let tried = |fixture: Fixture, change, graph: Value| {
        let new = merged(unread(), json!({"operators": graph}));
        verdict(&fixture, &trial(&fixture, change), &[answer(new), answer(unread())])
    };
    let told = job("savepoint")
        .with_statistics(json!({"latest": {"completed": {"id": 7}}}))
        .with_reply("7", json!({"tasks": {"count": {"state_size": 100}, "map": {"state_size": 0}}}));
    let map = || operator("map", json!({}));
    let running = |vertex: &str| job("savepoint")
        .with_reply(crate::testing::JOB_ID, json!({"vertices": [{"id": vertex, "name": vertex, "parallelism": 1, "maxParallelism": 128}]}));
    let wider = json!([merged(counter(), json!({"parallelism": 200})), map()]);
    assert_rows([
        ("the same graph", tried(job("savepoint"), new_image(), json!([counter(), map()])), "safe: storage-unreadable"),
        ("which is what runs", tried(running("count"), new_image(), json!([counter(), map()])), "safe: storage-unreadable"),
        ("which is not", tried(running("earlier"), new_image(), json!([counter(), map()])), "unknown: not-rehearsed"),
        ("a keyed operator goes", tried(job("savepoint"), new_image(), json!([map()])), "unsafe: storage-unreadable, state-rejected"),
        ("another goes", tried(job("savepoint"), new_image(), json!([counter()])), "unknown: storage-unreadable, not-rehearsed"),
        ("of which the JobManager tells", tried(told.clone(), new_image(), json!([counter()])), "safe: storage-unreadable"),
        ("an unknown maximum", tried(told.clone(), new_image(), wider), "unknown: storage-unreadable, not-rehearsed"),
        ("a path of unknown origin", tried(told.clone(), redeploy(1), json!([counter(), map()])), "unknown: not-rehearsed"),
        ("only the new pod cannot read",
            verdict(&told, &trial(&told, new_image()), &[answer(unread()), answer(json!({}))]), "unknown: not-rehearsed"),
    ]);
}

/// The pod of each probe, as JSON.
fn pods(fixture: &Fixture, change: Value) -> Vec<Value> {
    let trial = trial(fixture, change);
    let probes = fixture
        .decide(|context| probes(&trial, context.facts))
        .unwrap();
    probes.iter().map(|probe| json!(probe.pod)).collect()
}

fn input(pod: &Value) -> Value {
    let mut env = pod["spec"]["containers"][0]["env"]
        .as_array()
        .unwrap()
        .iter();
    let input = env
        .find(|it| it["name"] == "STREAMOPS_PROBE_INPUT")
        .unwrap();
    let text = input["value"].as_str().unwrap();
    assert!(!text.contains('$') && text.is_ascii(), "{text}");
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_old_program_gets_a_probe_only_if_it_is_another() {
    let images = |change| -> Vec<Value> {
        let pods = pods(&job("savepoint"), change);
        pods.iter()
            .map(|pod| pod["spec"]["containers"][0]["image"].clone())
            .collect()
    };
    assert_eq!(images(new_image()), ["app:2", "app:1"]);
    assert_eq!(images(json!({"restartNonce": 1})), ["app:1"]);
}

#[test]
fn the_program_gets_its_settings_and_arguments_but_no_way_to_the_ha_store() {
    let fixture =
        ha_job("last-state").with_defaults("1.15.0", "pipeline.operator-chaining: false\n");
    let pod = &pods(&fixture, job_field("args", json!(["--topic", "$(HOME) ü"])))[0];
    let input = input(pod);
    assert_eq!(input["args"], json!(["--topic", "$(HOME) ü"]));
    assert_eq!(input["settings"]["pipeline.operator-chaining"], "false");
    assert!(!pod.to_string().contains("high-availability"), "{pod}");
    assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
}

#[test]
fn a_session_job_is_tried_in_the_image_of_its_cluster() {
    let pod = &pods(
        &session_job("savepoint", "READY"),
        job_field("jarURI", "https://jars/2.jar"),
    )[0];
    assert_eq!(pod["spec"]["containers"][0]["image"], "app:1");
    assert_eq!(input(pod)["jar"], "https://jars/2.jar");
}

#[test]
fn the_pod_is_the_job_managers_without_its_labels_sidecars_token_and_writable_volumes() {
    let claim = |name: &str, mode: &str| json!({"metadata": {"name": name}, "spec": {"accessModes": [mode]}});
    let fixture = job("savepoint")
        .with_object(
            resources::PERSISTENT_VOLUME_CLAIMS,
            claim("shared", "ReadWriteMany"),
        )
        .with_object(
            resources::PERSISTENT_VOLUME_CLAIMS,
            claim("own", "ReadWriteOnce"),
        );
    let mounts = ["shared", "own", "scratch"]
        .map(|name| json!({"name": name, "mountPath": format!("/{name}")}));
    let of_claim = |name: &str| json!({"name": name, "persistentVolumeClaim": {"claimName": name}});
    let tokens = json!([{"serviceAccountToken": {"path": "api"}}, {"serviceAccountToken": {"path": "s3", "audience": "sts"}}]);
    let common = json!({
        "metadata": {"labels": {"app": "orders"}, "annotations": {"role": "reader"}},
        "spec": {
            "containers": [
                {"name": "flink-main-container", "volumeMounts": mounts, "livenessProbe": {"tcpSocket": {"port": 1}}},
                {"name": "shipper", "image": "shipper:1"},
            ],
            "initContainers": [{"name": "fetch", "image": "fetch:1"}, {"name": "proxy", "restartPolicy": "Always"}],
            "volumes": [of_claim("shared"), of_claim("own"), {"name": "scratch", "emptyDir": {}},
                {"name": "tokens", "projected": {"sources": tokens}}],
        },
    });
    let own = json!({"spec": {"containers": [{"env": [{"name": "ROLE", "value": "leader"}]}]}});
    let change = json!({
        "podTemplate": common, "jobManager": {"podTemplate": own},
        "flinkConfiguration": {
            "containerized.master.env.ZONE": "a", "kubernetes.env.secretKeyRef": "env:LOGIN,secret:db,key:login",
            "kubernetes.container.image.pull-secrets": "one;two",
        },
    });
    let pod = &pods(&fixture, change)[0];
    let (spec, main) = (&pod["spec"], &pod["spec"]["containers"][0]);
    let column = |list: &Value, field: &str| {
        json!(
            list.as_array()
                .unwrap()
                .iter()
                .map(|it| &it[field])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(pod["metadata"]["labels"], Value::Null);
    assert_eq!(pod["metadata"]["annotations"]["role"], "reader");
    assert_eq!(
        column(&spec["containers"], "name"),
        json!(["flink-main-container"])
    );
    assert_eq!(column(&spec["initContainers"], "name"), json!(["fetch"]));
    assert_eq!(
        column(&spec["imagePullSecrets"], "name"),
        json!(["one", "two"])
    );
    assert_eq!(
        column(&main["env"], "name").as_array().unwrap()[..3],
        ["ROLE", "ZONE", "LOGIN"]
    );
    assert_eq!(
        column(&main["volumeMounts"], "readOnly"),
        json!([true, null, null, null])
    );
    assert_eq!(main["livenessProbe"], Value::Null);
    assert_eq!(spec["volumes"][1], json!({"name": "own", "emptyDir": {}}));
    assert_eq!(
        spec["volumes"][3]["projected"]["sources"],
        json!([tokens[1]])
    );
}
