//! Where the catalog and the data live, and whether they outlive a pod.

use std::path::Path;

use serde_json::{Value, json};

use super::codes;
use super::spec::{Group, Role, Spec};
use crate::model::{Finding, json};

const MEMORY: &str = "memory";

/// The meta store holds the catalog, and the state store the data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    Meta,
    State,
}

impl Store {
    pub const BOTH: [Store; 2] = [Store::Meta, Store::State];

    pub fn name(self) -> &'static str {
        match self {
            Store::Meta => "meta store",
            Store::State => "state store",
        }
    }

    /// The backend in effect, such as `etcd` or `s3`. A variable of meta's wins over the spec.
    pub fn backend(self, spec: Spec<'_>) -> &str {
        let (variable, in_memory) = match self {
            Store::Meta => ("RW_BACKEND", "mem"),
            Store::State => ("RW_STATE_STORE", "hummock+memory"),
        };
        let stated = meta_variables(spec, variable)
            .into_iter()
            .find_map(|variable| variable["value"].as_str());
        match stated {
            Some(value) if value.starts_with(in_memory) => MEMORY,
            // The rest of a state store's URL can hold credentials.
            Some(value) => value
                .trim_start_matches("hummock+")
                .split(':')
                .next()
                .unwrap_or(value),
            None => self.declared(spec),
        }
    }

    /// The spec's name for the backend. The operator's default is memory.
    fn declared(self, spec: Spec<'_>) -> &str {
        self.settings(spec).map_or(MEMORY, |(backend, _)| backend)
    }

    /// Whether pods of this role hold the store, where it is in memory or in files.
    pub fn is_held_by(self, role: Role) -> bool {
        match self {
            Store::Meta => role.runs_meta(),
            Store::State => role.runs_compute(),
        }
    }

    /// A blocker when the store goes with its pod.
    pub fn volatility(self, spec: Spec) -> Option<Finding> {
        let place = match (self.backend(spec), self.local_path(spec)) {
            (MEMORY, _) => "in memory".to_owned(),
            (backend, Some(path)) if self.volumes(spec).contains(&None) => {
                format!("{backend} at {path}, which is on no lasting volume")
            }
            _ => return None,
        };
        let (code, loss) = match self {
            Store::Meta => (
                codes::VOLATILE_META_STORE,
                "meta loses every table, view, source and user",
            ),
            Store::State => (codes::VOLATILE_STATE_STORE, "compute loses all data"),
        };
        Some(Finding::acceptable_blocker(
            code,
            format!("the {} is {place}: a restart of {loss}", self.name()),
        ))
    }

    /// A blocker when a store of files keeps its path, but other files would be there.
    pub fn change_of_volume(self, live: Spec, wanted: Spec) -> Option<Finding> {
        // A volatile store and one that moves have blockers of their own.
        if self.volatility(live).is_some() || self.moves(live, wanted) {
            return None;
        }
        let path = self.local_path(wanted)?;
        let (before, after) = (self.volumes(live), self.volumes(wanted));
        let stays = before.iter().all(|volume| after.contains(volume)) && !after.contains(&None);
        let message = format!(
            "the {} at {path} would no longer be on the volume that holds its data",
            self.name()
        );
        (!stays).then(|| Finding::acceptable_blocker(codes::STORE_VOLUME_CHANGED, message))
    }

    /// Where a store of files is, inside its pod.
    fn local_path(self, spec: Spec<'_>) -> Option<&str> {
        let (_, settings) = self
            .settings(spec)
            .filter(|(backend, _)| ["sqlite", "localDisk"].contains(backend))?;
        Spec(settings)
            .text(&["path"])
            .or(Spec(settings).text(&["root"]))
    }

    /// The `lasting_volume` of each group that holds a store of files.
    fn volumes(self, spec: Spec) -> Vec<Option<Value>> {
        let Some(path) = self.local_path(spec) else {
            return Vec::new();
        };
        let groups = spec.groups();
        groups
            .iter()
            .filter(|group| self.is_held_by(group.id.role))
            .map(|group| lasting_volume(path, group))
            .collect()
    }

    /// Whether `wanted` names another place. What it leaves out may be a default that the server
    /// fills in.
    pub fn moves(self, live: Spec, wanted: Spec) -> bool {
        if self.declared(live) != self.declared(wanted) {
            return true;
        }
        match (self.block(live), self.block(wanted)) {
            (Some(before), Some(after)) => {
                self.declared(live) != MEMORY && contradicts(before, after)
            }
            _ => false,
        }
    }

    /// The part of the spec that configures the store.
    fn block(self, spec: Spec<'_>) -> Option<&Value> {
        let is_old_shape = spec.is_old_shape();
        spec.get(match self {
            Store::Meta if is_old_shape => &["storages", "meta"],
            Store::State if is_old_shape => &["storages", "object"],
            Store::Meta => &["metaStore"],
            Store::State => &["stateStore"],
        })
    }

    /// The backend's name and settings, or `None` for memory.
    fn settings(self, spec: Spec<'_>) -> Option<(&str, &Value)> {
        let block = self
            .block(spec)?
            .as_object()
            .filter(|block| block.get(MEMORY) != Some(&Value::Bool(true)))?;
        block
            .iter()
            .find(|(_, settings)| settings.is_object())
            .map(|(backend, settings)| (backend.as_str(), settings))
    }
}

/// The entries for this variable in the `env` of meta's groups, where they replace the operator's own.
fn meta_variables<'s>(spec: Spec<'s>, name: &str) -> Vec<&'s Value> {
    let metas = spec
        .groups()
        .into_iter()
        .filter(|group| group.id.role == Role::Meta);
    let lists = metas.filter_map(|group| {
        Spec(group.entry?.1)
            .get(&["template", "spec", "env"])?
            .as_array()
    });
    let mut variables: Vec<_> = lists
        .flatten()
        .filter(|variable| variable["name"] == name)
        .collect();
    variables.dedup();
    variables
}

/// The variables that `wanted` changes among those that lead meta to its catalog, and unlock the
/// secrets in it.
pub fn changed_variables(live: Spec, wanted: Spec) -> Vec<&'static str> {
    const VARIABLES: [&str; 5] = [
        "RW_BACKEND",
        "RW_SQL_ENDPOINT",
        "RW_SQL_DATABASE",
        "RW_ETCD_ENDPOINTS",
        "RW_SECRET_STORE_PRIVATE_KEY_HEX",
    ];
    VARIABLES
        .into_iter()
        .filter(|name| meta_variables(live, name) != meta_variables(wanted, name))
        .collect()
}

/// Whether `wanted` has another key for the secret store than the one that is set.
pub fn changes_private_key(live: Spec, wanted: Spec) -> bool {
    let key = |spec: Spec| {
        let mut key = spec.get(&["secretStore", "privateKey"])?.clone();
        json::simplify(&mut key);
        Some(key).filter(|key| *key != json!({}))
    };
    key(live).is_some() && key(live) != key(wanted)
}

/// Whether `wanted` sets some field to another value than `live` has.
fn contradicts(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| contradicts(live.get(key).unwrap_or(&Value::Null), member)),
        Value::Null => false,
        _ => live != wanted,
    }
}

/// A value that identifies the files which a group has at `path`, or `None` when they go with the
/// pod.
fn lasting_volume(path: &str, group: &Group) -> Option<Value> {
    let list = |key| {
        let list = group
            .entry
            .as_ref()
            .and_then(|(_, entry)| Spec(entry).get(&["template", "spec", key]));
        list.and_then(Value::as_array)
            .into_iter()
            .flatten()
            .map(Spec)
    };
    let mount = list("volumeMounts")
        .filter(|mount| {
            mount
                .text(&["mountPath"])
                .is_some_and(|folder| Path::new(path).starts_with(folder))
        })
        .max_by_key(|mount| mount.text(&["mountPath"]).map(str::len))?;
    let source =
        match list("volumes").find(|volume| volume.text(&["name"]) == mount.text(&["name"])) {
            Some(volume)
                if volume.get(&["emptyDir"]).is_some() || volume.get(&["ephemeral"]).is_some() =>
            {
                return None;
            }
            Some(volume) => {
                let mut source = volume.0.clone();
                json::remove(&mut source, &["name"]);
                source
            }
            // The mount names a claim template, whose claims are named after it and the workload.
            None => json!([mount.text(&["name"]), group.id.to_string()]),
        };
    Some(json!([
        source,
        mount.text(&["mountPath"]),
        mount.text(&["subPath"])
    ]))
}
