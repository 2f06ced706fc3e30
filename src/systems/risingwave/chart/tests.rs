use serde_json::{Value, json};

use super::VIEW;
use crate::systems::risingwave::spec::Spec;
use crate::systems::risingwave::stores::Store;

fn set(component: &str, variables: &[(&str, &str)]) -> Value {
    let env: Vec<_> = variables
        .iter()
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    json!({
        "apiVersion": "apps/v1", "kind": "StatefulSet",
        "metadata": {"name": "db-risingwave-meta", "labels": {
            "app.kubernetes.io/instance": "db",
            "risingwave.risingwavelabs.com/component": component,
        }},
        "spec": {"template": {"spec": {"containers": [
            {"name": component, "image": "rw:v2.8.5", "env": env, "volumeMounts": null},
        ]}}},
    })
}

fn spec(set: &Value) -> Value {
    VIEW.derive(set).unwrap()["spec"].clone()
}

#[test]
fn only_the_statefulset_that_runs_meta_stands_for_a_release() {
    for (component, expected) in [("meta", true), ("standalone", true), ("compute", false)] {
        let derived = VIEW.derive(&set(component, &[]));
        assert_eq!(derived.is_some(), expected, "{component}");
        assert!(derived.is_none_or(|it| it["metadata"]["name"] == "db"));
    }
}

#[test]
fn a_store_moves_with_its_address_and_not_with_its_password() {
    let sql = |url| vec![("RW_BACKEND", "sql"), ("RW_SQL_ENDPOINT", url)];
    let postgres = |name| vec![("RW_BACKEND", "postgres"), ("RW_SQL_DATABASE", name)];
    let state = |url, folder| vec![("RW_STATE_STORE", url), ("RW_DATA_DIRECTORY", folder)];
    let at = |server| {
        vec![
            ("RW_STATE_STORE", "hummock+s3://a"),
            ("RW_S3_ENDPOINT", server),
        ]
    };
    for (before, after, moves) in [
        (postgres("a"), postgres("a"), false),
        (postgres("a"), postgres("b"), true),
        (sql("u:hunter@h/a"), sql("u:two@h/a"), false),
        (
            sql("postgres://h/a?user=u@x&password=hunter"),
            sql("postgres://h/a?user=u@x&password=two"),
            false,
        ),
        (at("http://minio"), at("http://minio"), false),
        (at("http://minio"), at("http://other"), true),
        (at("http://minio"), at(""), true),
        (
            sql("postgres://u:hunter@h/a"),
            sql("postgres://u:t?w@o@h/a"),
            false,
        ),
        (
            sql("postgres://u:hunter@h/a"),
            sql("postgres://u:hunter@h/b"),
            true,
        ),
        (
            state("hummock+s3://a", "x"),
            state("hummock+s3://b", "x"),
            true,
        ),
        (
            state("hummock+s3://a", "x"),
            state("hummock+s3://a", "y"),
            true,
        ),
        (
            state("hummock+s3://a", "x"),
            state("hummock+gcs://a", "x"),
            true,
        ),
    ] {
        let [live, wanted] = [&before, &after].map(|variables| spec(&set("meta", variables)));
        assert!(!live.to_string().contains("hunter"));
        let mut stores = Store::BOTH.iter();
        let has_moved = stores.any(|store| store.moves(Spec(&live), Spec(&wanted)));
        assert_eq!(has_moved, moves, "{before:?} to {after:?}");
    }
}

#[test]
fn a_store_of_files_lasts_only_on_a_volume() {
    let variables = [
        ("RW_BACKEND", "sqlite"),
        ("RW_SQL_ENDPOINT", "/data/meta.db"),
    ];
    for (mount, volume, lasts) in [
        (
            "/data",
            json!({"name": "d", "persistentVolumeClaim": {"claimName": "c"}}),
            true,
        ),
        ("/data", json!({"name": "other"}), true),
        ("/data", json!({"name": "d", "emptyDir": {}}), false),
        (
            "/config",
            json!({"name": "d", "hostPath": {"path": "/x"}}),
            false,
        ),
    ] {
        let mut set = set("standalone", &variables);
        let pod = &mut set["spec"]["template"]["spec"];
        pod["containers"][0]["volumeMounts"] = json!([{"name": "d", "mountPath": mount}]);
        pod["volumes"] = json!([volume]);
        let loss = Store::Meta.volatility(Spec(&spec(&set)));
        assert_eq!(loss.is_none(), lasts, "{mount} on {volume}");
    }
}
