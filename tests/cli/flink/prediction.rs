//! Holds what `diff -f` predicts to the real operator's own diff and validation, for an edit of every
//! field of its CRDs. The operator's answers are recorded, so the comparison needs no operator.

mod edits;

use std::collections::BTreeMap;
use std::path::PathBuf;

use streamops_lab::process::Scratch;
use streamops_lab::real_flink::RealOperator;

use super::*;
use edits::{Base, Edit};

fn answers_file() -> PathBuf {
    fixture("flink-operator/1.15.0.tsv")
}

#[test]
#[ignore = "needs the real operator and its CRDs; it rewrites the recorded answers"]
fn record_the_real_operators_answers() {
    let operator = RealOperator::from_environment().unwrap();
    let operator = operator.expect("set STREAMOPS_FLINK_OPERATOR");
    assert_eq!(operator.release, "1.15.0");
    assert!(
        streamops_lab::upstream().is_some(),
        "set STREAMOPS_UPSTREAM"
    );
    let edits = edits::all(&operator.crds.definitions().unwrap());
    let questions: Vec<_> = edits
        .iter()
        .map(|edit| {
            let (before, after) = edit.sides();
            json!({"before": before, "after": after, "session": Base::Session.spec()})
        })
        .collect();
    let answers = operator.judge(&questions).unwrap();
    assert_eq!(answers.len(), edits.len());
    let lines: Vec<_> = std::iter::zip(edits, answers)
        .map(|(edit, answer)| format!("{edit}\t{answer}\n"))
        .collect();
    std::fs::write(answers_file(), lines.concat()).unwrap();
}

/// A resource that runs this spec and is stable.
fn running(kind: &str, name: &str, spec: &Value) -> Value {
    let metadata = json!({"apiVersion": "flink.apache.org/v1beta1", "firstDeployment": false});
    let recorded = json!({"spec": spec, "resource_metadata": metadata}).to_string();
    let status = json!({
        "observedGeneration": 2,
        "conditions": [{"type": "Running", "status": "True"}],
        "jobManagerDeploymentStatus": "READY",
        "jobStatus": {"state": "RUNNING", "jobId": "38a2da3ca8285e048357360874ed0cb5"},
        "reconciliationStatus": {"state": "DEPLOYED", "lastReconciledSpec": recorded, "lastStableSpec": recorded},
    });
    let more = json!({"metadata": {"generation": 2, "uid": name}, "status": status});
    merged(manifest(kind, name, spec), more)
}

fn manifest(kind: &str, name: &str, spec: &Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop"});
    json!({"apiVersion": "flink.apache.org/v1beta1", "kind": kind, "metadata": metadata, "spec": spec})
}

/// What `diff -f` says of each edit, in order.
fn predictions(edits: &[Edit]) -> Vec<Value> {
    let defaults = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "data": {"flink-conf.yaml": ""},
        "metadata": {"name": "flink-operator-config", "namespace": "operator", "labels": {"app.kubernetes.io/version": "1.15.0"}},
    });
    let session = running("FlinkDeployment", "session", &Base::Session.spec());
    let (mut cluster, mut manifests) = (vec![defaults, session], Vec::new());
    for (number, edit) in edits.iter().enumerate() {
        let (name, (before, after)) = (format!("job-{number}"), edit.sides());
        cluster.push(running(edit.base.kind(), &name, &before));
        manifests.push(manifest(edit.base.kind(), &name, &after));
    }
    let scratch = Scratch::new().unwrap();
    let save = |name: &str, items: Vec<Value>| {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        std::fs::write(scratch.path().join(name), list.to_string()).unwrap();
        scratch.path().join(name)
    };
    let run = Plugin::offline("diff -o json -n shop -f")
        .arg(save("manifests.json", manifests))
        .arg("--from-dump")
        .arg(save("cluster.json", cluster))
        .run()
        .succeeds();
    let items = run.items().into_iter();
    let mut by_name: BTreeMap<_, _> = items
        .map(|item| (item.text("/name").to_owned(), item))
        .collect();
    (0..edits.len())
        .map(|number| by_name.remove(&format!("job-{number}")).unwrap())
        .collect()
}

/// Whether a prediction agrees with the operator's answer.
fn agrees(base: Base, predicted: &Value, answer: &str) -> bool {
    let can_rescale = matches!(base, Base::Native | Base::Reactive);
    let has = |code: &str| {
        let mut findings = predicted.items("/findings").iter();
        findings.any(|finding| finding["code"] == code)
    };
    let is_refused = has("invalid-spec") || has("memory-does-not-fit");
    let (effect, _) = predicted.text("/effect").split_once(':').unwrap();
    match answer.split_once(' ').unwrap() {
        (_, "refused" | "throws") => is_refused,
        ("IGNORE", _) => !is_refused && ["no restart", "no write"].contains(&effect),
        ("SCALE", _) if can_rescale => !is_refused && effect == "scale",
        ("UPGRADE" | "SCALE", _) => !is_refused && ["upgrade", "suspend"].contains(&effect),
        ("SAVEPOINT_REDEPLOY", _) => !is_refused && effect == "savepoint redeploy",
        _ => panic!("not an answer: {answer}"),
    }
}

#[test]
fn every_edit_is_predicted_as_the_real_operator_judged_it() {
    let recorded = std::fs::read_to_string(answers_file()).unwrap();
    let lines: Vec<_> = recorded.lines().collect();
    assert!(lines.len() > 4000, "the recording is cut short");
    let mut wrong = Vec::new();
    for lines in lines.chunks(250) {
        let (edits, answers): (Vec<_>, Vec<_>) = lines
            .iter()
            .map(|line| line.rsplit_once('\t').unwrap())
            .map(|(edit, answer)| (Edit::parse(edit), answer))
            .unzip();
        for ((edit, answer), predicted) in std::iter::zip(&edits, answers).zip(predictions(&edits))
        {
            if !agrees(edit.base, &predicted, answer) {
                let findings = predicted.items("/findings").iter();
                let codes: Vec<_> = findings.map(|finding| finding.text("/code")).collect();
                wrong.push(format!(
                    "{edit} {answer}: {} {codes:?}",
                    predicted["effect"]
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
