//! What counts as a write that the server did not store.

use serde_json::{Value, json};

use super::of_write;
use crate::model::Edit;
use crate::testing::{assert_rows, codes_of, merged, patched, running, spec};

/// The findings for a write of `sent`, which the server stored with `by_server` laid over it.
fn stored(sent: Value, by_server: Value) -> String {
    let live = running(&spec("app:1"), 2);
    let wanted = merged(live.spec().clone(), sent.clone());
    let action = Edit::of(&live).set(&["spec"], wanted).step("update").action;
    let reply = patched(
        &patched(&live, json!({"spec": sent})),
        json!({"spec": by_server}),
    );
    codes_of(&of_write(&action, Some(&live), &reply))
}

#[test]
fn a_field_that_is_kept_or_dropped_was_not_stored() {
    let image = |image: &str| json!({"image": image});
    let misspelt = |value: Value| json!({"job": {"paralelism": value}});
    let env = |variables: Value| json!({"podTemplate": {"env": variables}});
    let (ours, theirs) = (
        json!({"name": "A", "value": "1"}),
        json!({"name": "B", "value": "2"}),
    );
    let memory = |size: &str| json!({"taskManager": {"resource": {"memory": size}}});
    assert_rows([
        ("as sent", stored(image("app:2"), json!({})), ""),
        (
            "the old image is kept",
            stored(image("app:2"), image("app:1")),
            "not-stored",
        ),
        (
            "a third image",
            stored(image("app:2"), image("app:3")),
            "stored-differently",
        ),
        (
            "a mirror",
            stored(image("app:2"), image("mirror.example/app:2")),
            "",
        ),
        (
            "a digest",
            stored(image("app:2"), image("app:2@sha256:abc")),
            "",
        ),
        (
            "a default is added",
            stored(image("app:2"), json!({"mode": "native"})),
            "",
        ),
        (
            "an unknown field",
            stored(misspelt(4.into()), misspelt(Value::Null)),
            "not-stored",
        ),
        (
            "an empty value is left out",
            stored(misspelt(false.into()), misspelt(Value::Null)),
            "",
        ),
        (
            "a quantity is respelt",
            stored(memory("2048Mi"), memory("2Gi")),
            "",
        ),
        (
            "an item is put in front",
            stored(env(json!([ours])), env(json!([theirs, ours]))),
            "",
        ),
        (
            "our item is replaced",
            stored(env(json!([ours])), env(json!([theirs]))),
            "not-stored",
        ),
        (
            "another registry",
            stored(
                image("ghcr.io/a/app:2"),
                image("mirror.example/a/app:2@sha256:abc"),
            ),
            "",
        ),
        (
            "only the registry was to change",
            stored(image("ghcr.io/app:1"), image("app:1")),
            "stored-differently",
        ),
        (
            "an argument is added",
            stored(json!({"args": ["a"]}), json!({"args": ["a", "b"]})),
            "",
        ),
        (
            "versions that are one number",
            stored(json!({"version": "1.10"}), json!({"version": "1.1"})),
            "stored-differently",
        ),
    ]);
}
