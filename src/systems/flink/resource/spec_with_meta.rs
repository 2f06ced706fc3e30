//! The specs that the operator keeps as JSON in a string, in any of the four formats that it has
//! used.

use serde::Deserialize;
use serde_json::Value;

use super::spec::{self, ParsedSpec};
use crate::model::json;

/// `lastReconciledSpec` or `lastStableSpec`, parsed.
#[derive(Clone, Debug)]
pub struct SpecWithMeta {
    /// Without the nulls and defaults that the operator adds.
    pub parsed: ParsedSpec,
    /// Recorded by operators 1.1 to 1.9.
    pub generation: Option<i64>,
    /// The operator took the resource for new. Recorded by 1.2 and later.
    pub is_first_deployment: Option<bool>,
    /// The oldest release that writes this format, as the minor number of 1.x.
    pub since_release: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ResourceMetadata {
    metadata: Option<Generation>,
    first_deployment: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Generation {
    generation: Option<i64>,
}

impl SpecWithMeta {
    /// `None` for text that holds no spec.
    pub fn parse(text: &str) -> Option<Self> {
        let mut document: Value = serde_json::from_str(text).ok()?;
        let metadata = json::remove(&mut document, &["resource_metadata"])
            .map(serde_json::from_value::<ResourceMetadata>)
            .transpose()
            .ok()?;
        let mut raw = if metadata.is_some() {
            json::remove(&mut document, &["spec"])?
        } else {
            json::remove(&mut document, &["apiVersion"]);
            document
        };
        json::strip_nulls(&mut raw);
        if raw.as_object().is_none_or(serde_json::Map::is_empty) {
            return None;
        }
        spec::remove_defaults(&mut raw);
        let generation = metadata
            .as_ref()
            .and_then(|outer| outer.metadata.as_ref()?.generation);
        let first_deployment = metadata.as_ref().and_then(|outer| outer.first_deployment);
        let since_release = match (&metadata, generation, first_deployment) {
            (None, _, _) => 0,
            (_, Some(_), None) => 1,
            (_, Some(_), Some(_)) => 2,
            (_, None, _) => 10,
        };
        Some(Self {
            parsed: ParsedSpec::of(raw)?,
            generation,
            is_first_deployment: first_deployment,
            since_release,
        })
    }
}
