//! Derives a spec from the StatefulSet that runs meta. It holds only what reads the same in a
//! rendered manifest as on the server, which adds many defaults.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::json;
use crate::systems::risingwave::resource::CHART_COMPONENT_LABEL;
use crate::systems::risingwave::spec::Role;
use crate::systems::risingwave::workload::main_container;

/// The variables that a spec is derived from. Those after the first six say on which server a
/// bucket is.
pub const VARIABLES: [&str; 10] = [
    "RW_BACKEND",
    "RW_SQL_ENDPOINT",
    "RW_SQL_DATABASE",
    "RW_ETCD_ENDPOINTS",
    "RW_STATE_STORE",
    "RW_DATA_DIRECTORY",
    "RW_S3_ENDPOINT",
    "AZBLOB_ENDPOINT",
    "OSS_ENDPOINT",
    "OBS_ENDPOINT",
];
const ENDPOINTS: &[&str] = VARIABLES.split_at(6).1;

/// The chart renders an empty list as null.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Container {
    image: String,
    env: Option<Vec<Variable>>,
    volume_mounts: Option<Vec<Mount>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    value: Option<Value>,
    value_from: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mount {
    name: String,
    mount_path: String,
    sub_path: Option<String>,
}

impl Container {
    /// Of two entries for one variable, the later counts.
    fn variable(&self, name: &str) -> Option<&Variable> {
        self.env.iter().flatten().rfind(|it| it.name == name)
    }

    fn text(&self, name: &str) -> Option<&str> {
        let text = self.variable(name)?.value.as_ref()?.as_str()?;
        Some(text).filter(|text| !text.is_empty())
    }

    /// The path of a SQLite meta store.
    fn meta_path(&self) -> Option<&str> {
        let endpoint = self.text("RW_SQL_ENDPOINT")?;
        match self.text("RW_BACKEND")? {
            "sqlite" => Some(endpoint),
            _ => endpoint.strip_prefix("sqlite://")?.split('?').next(),
        }
    }

    /// The folder of a state store on local disk.
    fn state_path(&self) -> Option<&str> {
        self.text("RW_STATE_STORE")?.strip_prefix("hummock+fs://")
    }
}

/// `None` for a StatefulSet that is not the chart's meta or standalone node.
pub fn derive(set: &Value) -> Option<Value> {
    let role = Role::named(set["metadata"]["labels"][CHART_COMPONENT_LABEL].as_str()?)?;
    if !role.runs_meta() {
        return None;
    }
    let template = &set["spec"]["template"];
    let container = Container::deserialize(main_container(template)?).ok()?;
    let mut group = json!({
        "replicas": set["spec"]["replicas"].as_u64().unwrap_or(1),
        "template": store_volumes(&container, template),
    });
    let key = container.variable("RW_SECRET_STORE_PRIVATE_KEY_HEX");
    let key = key.and_then(|key| key.value_from.as_ref()?.get("secretKeyRef"));
    let mut spec = json!({
        "image": container.image,
        "metaStore": meta_store(&container),
        "stateStore": state_store(&container),
        "secretStore": key.map(|key| json!({"privateKey": {"secretRef": key}})),
    });
    if role == Role::Standalone {
        spec["enableStandaloneMode"] = true.into();
        spec["components"] = json!({"standalone": group});
    } else {
        group["name"] = "".into();
        spec["components"] = json!({"meta": {"nodeGroups": [group]}});
    }
    json::strip_nulls(&mut spec);
    Some(spec)
}

fn meta_store(container: &Container) -> Value {
    if let Some(path) = container.meta_path() {
        return json!({"sqlite": {"path": path}});
    }
    let endpoint = container
        .text("RW_SQL_ENDPOINT")
        .or(container.text("RW_ETCD_ENDPOINTS"));
    match container.text("RW_BACKEND").unwrap_or("unknown") {
        "mem" => json!({"memory": true}),
        backend => json!({backend: {
            "endpoint": endpoint.map(without_credentials),
            "database": container.text("RW_SQL_DATABASE"),
        }}),
    }
}

fn state_store(container: &Container) -> Value {
    let url = container.text("RW_STATE_STORE").unwrap_or("unknown");
    let url = url.trim_start_matches("hummock+");
    let backend = url.split(':').next().unwrap_or_default();
    let mut store = match container.state_path() {
        Some(root) => json!({"localDisk": {"root": root}}),
        None if backend.starts_with("memory") => json!({"memory": true}),
        None => {
            // An endpoint that goes is a move too, so none is an empty one.
            let endpoint = ENDPOINTS.iter().find_map(|name| container.text(name));
            json!({backend: {
                "url": without_credentials(url),
                "endpoint": without_credentials(endpoint.unwrap_or_default()),
            }})
        }
    };
    store["dataDirectory"] = container.text("RW_DATA_DIRECTORY").into();
    store
}

/// A new password moves no store, and has no place in history.
fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    // A password may hold `?` and `@`, and the query may hold one.
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let address = [authority, path.split('?').next().unwrap_or_default()].concat();
    let after_user = address.rsplit('@').next().unwrap_or_default();
    [
        scheme,
        after_user.split(['?', '&']).next().unwrap_or_default(),
    ]
    .concat()
}

/// A template with the mounts and volumes under the stores of files. `None` if there are none.
fn store_volumes(container: &Container, template: &Value) -> Option<Value> {
    let paths = [container.meta_path(), container.state_path()];
    let holds_a_store = |mount: &&Mount| {
        let mut paths = paths.iter().flatten();
        paths.any(|path| Path::new(path).starts_with(&mount.mount_path))
    };
    let mounts = container.volume_mounts.iter().flatten();
    let mounts: Vec<_> = mounts.filter(holds_a_store).collect();
    if mounts.is_empty() {
        return None;
    }
    let mut volumes = template["spec"]["volumes"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    volumes.retain(|volume| mounts.iter().any(|mount| volume["name"] == mount.name));
    for volume in &mut volumes {
        json::remove(volume, &["hostPath", "type"]);
    }
    let mounts: Vec<_> = mounts
        .iter()
        .map(|it| json!({"name": it.name, "mountPath": it.mount_path, "subPath": it.sub_path}))
        .collect();
    Some(json!({"spec": {"volumeMounts": mounts, "volumes": volumes}}))
}
