//! What `check -f` says of a release. See "Before a deploy" in the manual.

use serde_json::{Value, json};

use super::{of_manifest, of_removal};
use crate::manifest;
use crate::model::{Admission, CheckItem, MASK, Object, Severity};
use crate::planning::options::WriteOptions;
use crate::testing::{
    NAME, NAMESPACE, World, after, assert_rows, merged, now, running, spec, target, with_codes,
};

const PATH: &str = "s3://state/savepoints/savepoint-1a2b3c-111111111111";

/// A spec with nothing to complain of.
fn sound(patch: Value) -> Value {
    let settings = json!({
        "high-availability.type": "kubernetes",
        "high-availability.storageDir": "s3://state/ha",
        "execution.checkpointing.interval": "1 h",
    });
    merged(
        merged(spec("v1"), json!({"flinkConfiguration": settings})),
        patch,
    )
}

fn setting(key: &str, value: impl Into<Value>) -> Value {
    json!({"flinkConfiguration": {key: value.into()}})
}

fn object(name: &str, spec: Value) -> Object {
    let value = json!({"metadata": {"name": name, "namespace": NAMESPACE}, "spec": spec});
    Object::new(target().resource, value).unwrap()
}

fn in_short(mut item: CheckItem) -> String {
    item.check
        .findings
        .retain(|finding| finding.severity != Severity::Info);
    let deploy = item.deploy.unwrap();
    let restarts = if deploy.restarts == Some(true) {
        " restarts"
    } else {
        ""
    };
    let verdict = format!("{}{restarts} {}", deploy.action, item.check.verdict);
    with_codes(verdict, &item.check.findings)
}

fn accepting(codes: &[&str], world: &World, spec: Value) -> String {
    let wanted = object(NAME, spec);
    let text = wanted.value().to_string();
    let document = manifest::parse("job.json", text.as_bytes())
        .unwrap()
        .remove(0);
    let options = WriteOptions {
        accept: codes.iter().map(|code| code.to_string()).collect(),
        ..WriteOptions::preview(now())
    };
    in_short(
        world
            .decide(|facts| of_manifest(&wanted, &document, &options, facts))
            .unwrap(),
    )
}

#[test]
#[rustfmt::skip]
fn a_change_answers_only_for_what_it_brings() {
    let live = |spec: Value| World::of([running(&spec, 2)]);
    let world = live(sound(json!({})));
    let to = |patch| accepting(&[], &world, sound(patch));
    let drops_mode = || json!({"image": "v2", "job": {"upgradeMode": null}});
    let from_dump = live(sound(setting("s3.secret-key", MASK)));
    let jar = |password: &str, version: u8| setting("user.artifacts.artifact-list", format!("https://ci:{password}@repo/app-{version}.jar"));
    let in_url = live(sound(jar(&format!("{MASK}#1"), 1)));
    let on_pod_disk = |argument: &str| sound(merged(setting("state.savepoints.dir", "file:///tmp/a"), json!({"job": {"args": [argument]}})));
    let hidden = World { forbidden: vec![target().resource], ..world.clone() };
    let rejecting = World { admission: Some(Admission::Rejected("no".into())), ..world.clone() };
    assert_rows([
        ("nothing", to(json!({})), "none safe"),
        ("an image", to(json!({"image": "v2"})), "update restarts safe"),
        ("the mode alone", to(json!({"job": {"upgradeMode": "last-state"}})), "update safe: state-unknown"),
        ("an image, and no mode", to(drops_mode()), "update restarts unsafe: state-discarded, mode-weakened"),
        ("the same, accepted",
            accepting(&["state-discarded", "mode-weakened"], &world, sound(drops_mode())),
            "update restarts safe: state-discarded, mode-weakened"),
        ("HA goes", to(setting("high-availability.type", Value::Null)), "update restarts unsafe: no-ha"),
        ("there never was HA", accepting(&[], &live(spec("v1")), spec("v2")), "update restarts safe"),
        ("a nonce",
            to(json!({"job": {"savepointRedeployNonce": 1, "initialSavepointPath": PATH}})),
            "update restarts unsafe: redeploy-nonce"),
        ("what the operator rejects",
            to(json!({"job": {"parallelism": 0}})), "update restarts unsafe: invalid-spec"),
        ("what the server rejects",
            accepting(&[], &rejecting, sound(json!({"image": "v2"}))), "update restarts unsafe: rejected"),
        ("a secret that the dump has masked",
            accepting(&[], &from_dump, sound(setting("s3.secret-key", "hunter2"))), "none safe"),
        ("the same, where the restart that it may bring would lose state",
            accepting(&[], &live(on_pod_disk(MASK)), on_pod_disk("new")), "none unknown: masked-value"),
        ("the same, within a value", accepting(&[], &in_url, sound(jar("hunter2", 1))), "none safe"),
        ("a change beside that mask", accepting(&[], &in_url, sound(jar("hunter2", 2))), "update restarts safe"),
        ("it may not be read", accepting(&[], &hidden, sound(json!({}))), "unknown unknown: not-readable"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_new_job_must_be_set_up_to_keep_its_state() {
    let new = |patch| accepting(&[], &World::default(), sound(patch));
    let again = |patch| accepting(&[], &after([]).without_job(), sound(patch));
    let from_path = || json!({"job": {"initialSavepointPath": PATH}});
    let no_records = World { forbidden: vec![crate::model::resources::SECRETS], ..World::default() };
    assert_rows([
        ("its records may not be read", accepting(&[], &no_records, sound(json!({}))), "create safe: not-readable"),
        ("a sound one", new(json!({})), "create safe"),
        ("no HA", new(setting("high-availability.type", Value::Null)), "create unsafe: no-ha"),
        ("no checkpoints",
            new(setting("execution.checkpointing.interval", Value::Null)), "create safe: no-checkpoints"),
        ("the pod's disk",
            new(setting("state.checkpoints.dir", "file:///tmp/c")), "create unsafe: state-on-pod-disk"),
        ("no mode", new(json!({"job": {"upgradeMode": null}})), "create unsafe: state-discarded"),
        ("stateless outright",
            new(json!({"job": {"upgradeMode": "stateless"}, "flinkConfiguration": null})), "create stateless"),
        ("no service account", new(json!({"serviceAccount": null})), "create unsafe: invalid-spec"),
        ("a path", new(from_path()), "create safe: stale-restore-path"),
        ("an earlier one had state", again(json!({})), "create unsafe: earlier-state"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_job_that_the_release_leaves_out_is_about_to_be_deleted() {
    let fate = |patch: Value, status: Value, heir: Value| {
        let world = World::of([running(&sound(patch), 2)]).with_job_patched(status);
        let (live, release) = (world.resource().live.unwrap(), [object("renamed", sound(heir))]);
        let options = WriteOptions::preview(now());
        world.decide(|facts| of_removal(&live, &release, &options, facts)).map_or("stays".into(), in_short)
    };
    let none = || json!({});
    let suspended = || json!({"job": {"state": "suspended"}});
    let at_path = || json!({"status": {"jobStatus": {"state": "FINISHED", "upgradeSavepointPath": PATH}}});
    let metadata = |metadata: Value| fate(none(), json!({"metadata": metadata}), none());
    assert_rows([
        ("a rename", fate(none(), none(), none()), "delete unsafe: would-be-deleted"),
        ("a stateless job", fate(json!({"job": {"upgradeMode": "stateless"}}), none(), none()), "delete stateless"),
        ("a suspended one", fate(suspended(), at_path(), none()), "delete unsafe: would-be-deleted"),
        ("one whose savepoint is taken over",
            fate(suspended(), at_path(), json!({"job": {"initialSavepointPath": PATH}})), "delete safe"),
        ("Helm keeps it", metadata(json!({"annotations": {"helm.sh/resource-policy": "keep"}})), "stays"),
        ("it is a child", metadata(json!({"ownerReferences": [{"kind": "FlinkBlueGreenDeployment"}]})), "stays"),
    ]);
}
