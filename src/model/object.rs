//! One object from the cluster: typed metadata, and the whole JSON for typed views of the rest.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{Resource, json};

/// An object of any kind, as the API server sent it.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub resource: Resource,
    pub meta: Meta,
    value: Value,
}

/// The parts of `metadata` that we use.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub generation: i64,
    pub resource_version: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    pub owner_references: Vec<Owner>,
    pub finalizers: Vec<String>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
}

/// An entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub kind: String,
    pub name: String,
    pub uid: String,
    pub controller: bool,
}

/// An entry of `metadata.managedFields`.
#[derive(Deserialize)]
struct FieldOwner<'v> {
    manager: &'v str,
    operation: Option<&'v str>,
    time: Option<Timestamp>,
}

/// Who wrote fields of the spec.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecWriter<'v> {
    pub manager: &'v str,
    pub server_side_apply: bool,
    pub time: Option<Timestamp>,
}

impl Object {
    /// Nulls outside `spec` are dropped, so that typed views need only `#[serde(default)]`. The
    /// spec stays as it came.
    pub fn new(resource: Resource, mut value: Value) -> Result<Self, String> {
        let map = value
            .as_object_mut()
            .ok_or_else(|| format!("a {} is not a JSON object", resource.kind))?;
        map.retain(|_, member| !member.is_null());
        map.iter_mut()
            .filter(|(key, _)| *key != "spec")
            .for_each(|(_, member)| json::strip_nulls(member));
        // The items of a list of built-in objects come without these.
        map.entry("apiVersion")
            .or_insert_with(|| resource.api_version().into());
        map.entry("kind").or_insert_with(|| resource.kind.into());
        let meta = map
            .get("metadata")
            .and_then(|meta| Meta::deserialize(meta).ok());
        let meta =
            meta.ok_or_else(|| format!("the metadata of a {} cannot be read", resource.kind))?;
        Ok(Self {
            resource,
            meta,
            value,
        })
    }

    pub fn name(&self) -> &str {
        &self.meta.name
    }

    pub fn namespace(&self) -> &str {
        &self.meta.namespace
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.meta.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.meta.annotations.get(key).map(String::as_str)
    }

    pub fn is_deleting(&self) -> bool {
        self.meta.deletion_timestamp.is_some()
    }

    /// Whether this is a pod that has been placed on `node`, and has not ended.
    pub fn runs_on(&self, node: &str) -> bool {
        let phase = self.value["status"]["phase"].as_str();
        self.spec()["nodeName"] == node && !matches!(phase, Some("Succeeded" | "Failed"))
    }

    pub fn is_controlled_by(&self, owner: &Object) -> bool {
        self.meta
            .owner_references
            .iter()
            .any(|reference| reference.controller && reference.uid == owner.meta.uid)
    }

    /// The whole object as JSON.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Null when there is none.
    pub fn spec(&self) -> &Value {
        self.value.get("spec").unwrap_or(&Value::Null)
    }

    /// A typed view of the part at a JSON pointer; the default when that part is absent.
    ///
    /// The error does not quote the value, which could be a secret.
    pub fn view<'v, T: Deserialize<'v> + Default>(&'v self, pointer: &str) -> Result<T, String> {
        match self.value.pointer(pointer) {
            None | Some(Value::Null) => Ok(T::default()),
            Some(part) => T::deserialize(part).map_err(|error| {
                let error = error.to_string();
                let expected = error
                    .rsplit_once(", expected ")
                    .map(|(_, what)| format!(" (expected {what})"));
                format!(
                    "{} holds a value of the wrong type{}",
                    pointer.replace('/', "."),
                    expected.unwrap_or_default()
                )
            }),
        }
    }

    /// When its spec was last written, or else when it was made, by the server's clock.
    pub fn last_written(&self) -> Option<Timestamp> {
        self.spec_writers()
            .pop()
            .and_then(|writer| writer.time)
            .or(self.meta.creation_timestamp)
    }

    /// The field managers that own part of the spec, the latest last.
    pub fn spec_writers(&self) -> Vec<SpecWriter<'_>> {
        let entries =
            json::get(&self.value, &["metadata", "managedFields"]).and_then(Value::as_array);
        let mut writers: Vec<_> = entries
            .into_iter()
            .flatten()
            .filter(|entry| json::get(entry, &["fieldsV1", "f:spec"]).is_some())
            .filter_map(|entry| FieldOwner::deserialize(entry).ok())
            .map(|owner| SpecWriter {
                manager: owner.manager,
                server_side_apply: owner.operation == Some("Apply"),
                time: owner.time,
            })
            .collect();
        writers.sort_by_key(|writer| writer.time);
        writers
    }

    /// The field managers that own the label or annotation of this name.
    pub fn managers_of(&self, key: &str) -> Vec<&str> {
        let entries =
            json::get(&self.value, &["metadata", "managedFields"]).and_then(Value::as_array);
        let field = format!("f:{key}");
        let owns = |entry: &&Value| {
            ["f:labels", "f:annotations"]
                .iter()
                .any(|map| json::get(entry, &["fieldsV1", "f:metadata", map, &field]).is_some())
        };
        entries
            .into_iter()
            .flatten()
            .filter(owns)
            .filter_map(|entry| entry["manager"].as_str())
            .collect()
    }

    /// The object as it could be created again: without status, or the metadata that servers and
    /// operators set.
    pub fn manifest(&self) -> Value {
        let mut manifest = self.value.clone();
        json::remove(&mut manifest, &["status"]);
        if let Some(meta) = manifest.get_mut("metadata").and_then(Value::as_object_mut) {
            meta.retain(|key, _| {
                [
                    "name",
                    "namespace",
                    "labels",
                    "annotations",
                    "ownerReferences",
                ]
                .contains(&&**key)
            });
        }
        manifest
    }

    /// The metadata of [`Self::manifest`].
    pub fn manifest_metadata(&self) -> Value {
        json::remove(&mut self.manifest(), &["metadata"]).unwrap_or_default()
    }

    /// The whole object, status included, without the bulk of `managedFields`.
    pub fn backup(&self) -> Value {
        let mut backup = self.value.clone();
        json::remove(&mut backup, &["metadata", "managedFields"]);
        backup
    }
}
