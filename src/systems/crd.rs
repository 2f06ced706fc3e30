//! What an installed CRD lets a resource hold.

use crate::model::Object;

/// Whether the API server would keep the field at `path`.
pub fn keeps_field(crd: &Object, path: &[&str]) -> bool {
    let mut schema = crd
        .value()
        .pointer("/spec/versions/0/schema/openAPIV3Schema");
    for field in path {
        schema = schema.and_then(|schema| {
            // An empty schema is one that was cut short when it was saved.
            let keeps_any = schema["x-kubernetes-preserve-unknown-fields"] == true
                || schema.as_object().is_some_and(serde_json::Map::is_empty);
            schema["properties"]
                .get(field)
                .or(keeps_any.then_some(schema))
        });
    }
    schema.is_some()
}
