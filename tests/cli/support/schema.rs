//! The published JSON Schema, which every document that a test reads must satisfy.

use std::sync::LazyLock;

use serde_json::Value;

static SCHEMA: LazyLock<(boon::Schemas, boon::SchemaIndex)> = LazyLock::new(|| {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler
        .add_resource(
            "urn:streamops",
            serde_json::from_str(include_str!("../../../docs/schema.json")).unwrap(),
        )
        .unwrap();
    let index = compiler.compile("urn:streamops", &mut schemas).unwrap();
    (schemas, index)
});

/// Manifests and patches are in Kubernetes' schemas and not in ours, and pass.
pub fn check(document: &Value) -> Result<(), String> {
    if document["apiVersion"] == "streamops/v1" {
        SCHEMA
            .0
            .validate(document, SCHEMA.1)
            .map_err(|error| format!("{error:#}"))
    } else {
        Ok(())
    }
}

#[test]
fn the_schema_rejects_a_missing_key_and_an_unknown_value() {
    let mut document = super::Plugin::offline("status -o json")
        .run()
        .exits(1)
        .json();
    assert_eq!(check(&document), Ok(()));
    document["items"] = serde_json::json!([{"kind": "FlinkDeployment", "namespace": "a", "name": "b", "phase": "Splendid"}]);
    let fault = check(&document).unwrap_err();
    assert!(
        fault.contains("wantedVersion") && fault.contains("/items/0/phase"),
        "{fault}"
    );
}
