//! Finds, reads and merges kubeconfig files by client-go's rules.
//!
//! The entries are kube's types, but the loader is ours: kube's stops at an absent file, takes `""`
//! for a value, and quotes the file, tokens included, in its errors.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use kube::config::{AuthInfo, Cluster};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{ConnectError, Context, Overrides};
use crate::manifest;

const SERVICE_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
/// The one extension that is read: a cluster's settings for its credential plugin.
pub const EXEC_EXTENSION: &str = "client.authentication.k8s.io/exec";

/// The entries of all files, by name.
#[derive(Default)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Context>,
    pub clusters: BTreeMap<String, Cluster>,
    pub users: BTreeMap<String, AuthInfo>,
    /// Where we looked, for the message that says nothing was found.
    pub searched: Vec<PathBuf>,
}

/// The merged kubeconfig, or a pod's own credentials when nothing else names a cluster.
pub fn load(overrides: &Overrides) -> Result<Kubeconfig, ConnectError> {
    if let Some(path) = &overrides.kubeconfig {
        return Ok(Kubeconfig {
            searched: vec![path.clone()],
            ..read(path)?
        });
    }
    let listed = env::var_os("KUBECONFIG").unwrap_or_default();
    if !listed.is_empty() {
        // The list counts even if none of its files exists: a mistyped path must not aim a rollback
        // at the cluster that runs the pod.
        let paths = env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
        return merge(paths.collect());
    }
    let config = merge(Vec::from_iter(default_path()))?;
    let is_empty = config.clusters.is_empty()
        && config.contexts.is_empty()
        && config.current_context.is_none();
    if is_empty && overrides.cluster.server.is_none() {
        Ok(in_cluster().unwrap_or(config))
    } else {
        Ok(config)
    }
}

/// On Windows, kubectl takes the first of three home folders that holds a kubeconfig.
fn default_path() -> Option<PathBuf> {
    let mut homes = Vec::new();
    if cfg!(windows) {
        let on_drive = env::var_os("HOMEDRIVE").zip(env::var_os("HOMEPATH"));
        homes.extend(env::var_os("HOME"));
        homes.extend(on_drive.map(|(drive, path)| [drive, path].into_iter().collect()));
    }
    let within = |home: PathBuf| home.join(".kube").join("config");
    let mut paths = homes.into_iter().map(PathBuf::from).map(within);
    paths
        .find(|path| path.exists())
        .or(env::home_dir().map(within))
}

/// Absent files are skipped, and the first definition of a name wins whole.
fn merge(paths: Vec<PathBuf>) -> Result<Kubeconfig, ConnectError> {
    let mut merged = Kubeconfig::default();
    for path in paths
        .iter()
        .rev()
        .filter(|path| path.try_exists().unwrap_or(true))
    {
        let earlier = read(path)?;
        merged.current_context = earlier.current_context.or(merged.current_context);
        merged.contexts.extend(earlier.contexts);
        merged.clusters.extend(earlier.clusters);
        merged.users.extend(earlier.users);
    }
    Ok(Kubeconfig {
        searched: paths,
        ..merged
    })
}

fn read(path: &Path) -> Result<Kubeconfig, ConnectError> {
    let name = path.display().to_string();
    let file =
        fs::File::open(path).map_err(|cause| manifest::ManifestError::unreadable(&name, cause))?;
    let Some(document) = manifest::parse(&name, file)?.into_iter().next() else {
        return Ok(Kubeconfig::default());
    };
    let mut config = decode(document.value).map_err(|problem| ConnectError::Malformed {
        path: path.to_owned(),
        problem,
    })?;
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    config.resolve_paths(absolute.parent().unwrap_or(&absolute));
    Ok(config)
}

fn decode(mut file: Value) -> Result<Kubeconfig, String> {
    drop_unset(&mut file);
    if file.get("kind").is_some_and(|kind| kind != "Config") {
        return Err("its kind is not Config".into());
    }
    Ok(Kubeconfig {
        current_context: field(&file, "current-context")?,
        contexts: named(&file, "contexts", "context")?,
        clusters: named(&file, "clusters", "cluster")?,
        users: named(&file, "users", "user")?,
        searched: Vec::new(),
    })
}

/// To Go, a field that is null or `""` is not set.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && field != "");
            for (key, field) in fields {
                match field {
                    // An extension is passed on as it is, and kube's type requires it to be there.
                    Value::Array(extensions) if key == "extensions" => {
                        extensions.retain(|named| {
                            named["name"] == EXEC_EXTENSION && !named["extension"].is_null()
                        });
                    }
                    _ => drop_unset(field),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

fn named<T: DeserializeOwned + Default>(
    file: &Value,
    list: &str,
    key: &str,
) -> Result<BTreeMap<String, T>, String> {
    let mut entries = BTreeMap::new();
    for entry in field::<Vec<Value>>(file, list)? {
        let name: String = field(&entry, "name")?;
        let value = field(&entry, key).map_err(|problem| format!("{name:?}: {problem}"))?;
        if entries.insert(name.clone(), value).is_some() {
            return Err(format!("{key} {name:?} is defined twice"));
        }
    }
    Ok(entries)
}

fn field<T: DeserializeOwned + Default>(parent: &Value, key: &str) -> Result<T, String> {
    let Some(value) = parent.get(key) else {
        return Ok(T::default());
    };
    // serde's message begins by quoting the value, which may be a token; its end says what belongs
    // there.
    T::deserialize(value).map_err(|error| match error.to_string().rsplit_once(", expected ") {
        Some((_, expected)) => format!("a value in `{key}` should be {expected}"),
        None => format!("`{key}` lacks a required field"),
    })
}

impl Kubeconfig {
    /// Relative paths start at the file that holds them.
    fn resolve_paths(&mut self, folder: &Path) {
        let authorities = self
            .clusters
            .values_mut()
            .map(|cluster| cluster.certificate_authority.as_mut());
        let credentials = self.users.values_mut().flat_map(|user| {
            // A bare command is looked up on PATH instead.
            let command = user.exec.as_mut().and_then(|exec| exec.command.as_mut());
            let command = command.filter(|command| Path::new(command).components().count() > 1);
            [
                user.client_certificate.as_mut(),
                user.client_key.as_mut(),
                user.token_file.as_mut(),
                command,
            ]
        });
        for path in authorities.chain(credentials).flatten() {
            *path = folder.join(&*path).display().to_string();
        }
    }
}

/// What a pod is given, as a kubeconfig, so that flags apply to it in the same way.
fn in_cluster() -> Option<Kubeconfig> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let (host, port) = (
        variable("KUBERNETES_SERVICE_HOST")?,
        variable("KUBERNETES_SERVICE_PORT")?,
    );
    let host = if host.contains(':') {
        format!("[{host}]")
    } else {
        host
    };
    let file = |name: &str| format!("{SERVICE_ACCOUNT}/{name}");
    if !Path::new(&file("token")).is_file() {
        return None;
    }
    let namespace = variable("POD_NAMESPACE")
        .or_else(|| Some(fs::read_to_string(file("namespace")).ok()?.trim().into()));

    let (name, user_name) = ("in-cluster".to_owned(), "service-account".to_owned());
    let context = Context {
        cluster: Some(name.clone()),
        user: Some(user_name.clone()),
        namespace,
    };
    let cluster = Cluster {
        server: Some(format!("https://{host}:{port}")),
        certificate_authority: Some(file("ca.crt")),
        ..Cluster::default()
    };
    let user = AuthInfo {
        token_file: Some(file("token")),
        ..AuthInfo::default()
    };
    Some(Kubeconfig {
        current_context: Some(name.clone()),
        contexts: [(name.clone(), context)].into(),
        clusters: [(name, cluster)].into(),
        users: [(user_name, user)].into(),
        searched: Vec::new(),
    })
}
