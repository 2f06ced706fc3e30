//! `-f`: the supported resources in the user's files, and their live counterparts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::context::Context;
use super::input;
use crate::driver::{Driver, Scope};
use crate::manifest::{Document, Held, Origin};
use crate::model::{Failure, FailureReason, Kind, Object, Skipped, Target, json};
use crate::systems;

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const TOP_LEVEL: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
/// A misspelt `namespace` would otherwise aim the write at the namesake in another one.
const METADATA: [&str; 15] = [
    "name",
    "namespace",
    "labels",
    "annotations",
    "finalizers",
    "ownerReferences",
    "generateName",
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
];

/// The objects in the files given to `-f`.
pub struct Manifests {
    supported: Vec<(&'static Kind, Arc<Document>)>,
    /// Objects of other kinds, which are left alone.
    pub skipped: Vec<Skipped>,
    /// Those of them that are jobs of an operator which is not supported.
    pub foreign: Vec<Skipped>,
}

fn text<'d>(document: &'d Document, path: &[&str]) -> Option<&'d str> {
    json::get(&document.value, path).and_then(Value::as_str)
}

fn fault(document: &Document, path: &[&str], message: impl std::fmt::Display) -> Failure {
    let line = document.line_of(path).unwrap_or(document.origin.line);
    input::bad(format!("{}:{line}: {message}", document.origin.file))
}

/// Reads the files and folders. It is an error if they hold no supported resource.
pub async fn read(paths: &[PathBuf]) -> Result<Manifests, Failure> {
    let manifests = read_any(paths).await?;
    if manifests.supported.is_empty() {
        let files: Vec<_> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        return Err(input::bad(format!(
            "{}: no resource of a supported kind",
            files.join(", ")
        )));
    }
    Ok(manifests)
}

/// The same, whatever they hold.
pub async fn read_any(paths: &[PathBuf]) -> Result<Manifests, Failure> {
    let files = paths.iter().map(|path| files(path));
    let files = files.collect::<Result<Vec<_>, _>>()?.concat();
    input::aside(move || sort_out(&files)).await
}

fn sort_out(files: &[PathBuf]) -> Result<Manifests, Failure> {
    let mut manifests = Manifests {
        supported: Vec::new(),
        skipped: Vec::new(),
        foreign: Vec::new(),
    };
    let (mut kinds, mut held) = (Vec::new(), Held::default());
    for path in files {
        for document in input::read(path).map_err(input::bad)? {
            let mut document = document.map_err(input::bad)?;
            if let Some(derived) = systems::derived_from(&document.value) {
                document.value = derived;
            }
            if let Some(kind) = kind_of(&document)? {
                kinds.push(kind);
                held.push(document).map_err(input::bad)?;
                continue;
            }
            let skipped = Skipped {
                kind: text(&document, &["kind"]).unwrap_or_default().to_owned(),
                namespace: text(&document, &["metadata", "namespace"]).map(str::to_owned),
                name: text(&document, &["metadata", "name"]).map(str::to_owned),
                reason: format!(
                    "not a supported kind ({}); apply it with kubectl",
                    document.origin
                ),
            };
            let mut foreign = systems::SYSTEMS
                .iter()
                .flat_map(|system| system.foreign_resources());
            if foreign.any(|resource| resource.kind == skipped.kind) {
                manifests.foreign.push(skipped.clone());
            }
            manifests.skipped.push(skipped);
        }
    }
    let documents = held.documents.into_iter().map(Arc::new);
    manifests.supported.extend(kinds.into_iter().zip(documents));
    Ok(manifests)
}

/// A folder stands for the manifests directly in it, as with kubectl.
fn files(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if path == Path::new("-") || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let listed = path
        .read_dir()
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        listed.map_err(|error| input::bad(format!("cannot read {}: {error}", path.display())))?;
    let is_kustomization = |file: &PathBuf| KUSTOMIZATIONS.iter().any(|name| file.ends_with(name));
    let kustomization = files.iter().find(|file| is_kustomization(file)).cloned();
    files.retain(|file| {
        let is_manifest = file
            .extension()
            .is_some_and(|it| it == "yaml" || it == "yml" || it == "json");
        is_manifest && !file.is_dir() && !is_kustomization(file)
    });
    files.sort();
    if kustomization.is_some_and(|kustomization| !only_lists(&kustomization, &files)) {
        let message = format!(
            "{0} holds a kustomization, whose patches would be left out; render it, as in `kubectl kustomize {0} \
             | kubectl streamops upgrade -f -`, or the same with `diff` or `check`",
            path.display()
        );
        return Err(input::bad(message));
    }
    Ok(files)
}

/// Whether a kustomization does nothing but name these files, so that they read the same without it.
fn only_lists(kustomization: &Path, files: &[PathBuf]) -> bool {
    let documents: Vec<_> = input::read(kustomization)
        .into_iter()
        .flatten()
        .take(2)
        .collect();
    let [Ok(document)] = &documents[..] else {
        return false;
    };
    let mut fields = document
        .value
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys());
    let resources = document.value["resources"].as_array().into_iter().flatten();
    let mut listed: Vec<_> = resources
        .map(|name| kustomization.with_file_name(name.as_str().unwrap_or_default()))
        .collect();
    listed.sort();
    listed == files
        && fields.all(|field| ["apiVersion", "kind", "resources"].contains(&field.as_str()))
}

/// The supported kind of a manifest, or `None` for any other object. A manifest that is malformed,
/// or that misspells a supported kind, is an error.
fn kind_of(document: &Document) -> Result<Option<&'static Kind>, Failure> {
    let required = |field: &str| {
        text(document, &[field])
            .ok_or_else(|| fault(document, &[], format!("the object has no {field}")))
    };
    let (kind_name, api_version) = (required("kind")?, required("apiVersion")?);
    let group = api_version.split('/').next().unwrap_or_default();
    let namesakes = || systems::kinds().filter(|kind| kind.resource.kind == kind_name);
    let in_group = namesakes().find(|kind| kind.resource.group == group);
    let Some(kind) = in_group.or(namesakes().next()) else {
        let of_group = || {
            systems::kinds()
                .filter(|kind| kind.resource.group == group)
                .map(|kind| kind.resource.kind.to_owned())
        };
        let in_other_case = of_group().find(|kind| kind.eq_ignore_ascii_case(kind_name));
        return match in_other_case.or_else(|| crate::model::nearest(kind_name, of_group())) {
            Some(near) => Err(fault(
                document,
                &["kind"],
                format!("unknown kind {kind_name:?}; did you mean {near}?"),
            )),
            None => Ok(None),
        };
    };
    if !kind
        .versions()
        .any(|resource| resource.api_version() == api_version)
    {
        return Err(fault(
            document,
            &["apiVersion"],
            format!(
                "a {kind_name} has apiVersion {}",
                kind.resource.api_version()
            ),
        ));
    }
    let mut fields = document
        .value
        .as_object()
        .into_iter()
        .flat_map(serde_json::Map::keys);
    // Keys such as `x-defaults` only hold anchors.
    if let Some(unknown) =
        fields.find(|field| !TOP_LEVEL.contains(&field.as_str()) && !field.starts_with(['.', 'x']))
    {
        return Err(fault(
            document,
            &[unknown],
            format!("unknown field {unknown:?}"),
        ));
    }
    let mut fields = document.value["metadata"]
        .as_object()
        .into_iter()
        .flat_map(serde_json::Map::keys);
    if let Some(unknown) = fields.find(|field| !METADATA.contains(&field.as_str())) {
        return Err(fault(
            document,
            &["metadata", unknown],
            format!("unknown field \"metadata.{unknown}\""),
        ));
    }
    if text(document, &["metadata", "name"]).is_none() {
        return Err(fault(
            document,
            &["metadata"],
            "the object has no metadata.name",
        ));
    }
    if !document.value["spec"].is_object() {
        return Err(fault(document, &["spec"], "the object has no spec"));
    }
    Ok(Some(kind))
}

/// The namespace that a manifest goes to.
fn namespace_of<'d>(
    document: &'d Document,
    driver: &'d Driver<'_>,
    context: &Context,
) -> Result<&'d str, Failure> {
    let place = ["metadata", "namespace"];
    let stated = text(document, &place).filter(|namespace| !namespace.is_empty());
    let namespace = stated.unwrap_or(&driver.namespace);
    let flag = context.connection.namespace.as_deref();
    if flag.is_some_and(|flag| flag != namespace) || !crate::model::is_namespace_name(namespace) {
        let message = format!(
            "the namespace {namespace:?} does not match {:?}",
            driver.namespace
        );
        return Err(fault(document, &place, message));
    }
    Ok(namespace)
}

/// Where each resource stands in the files.
#[derive(Default)]
struct Seen<'d>(HashMap<Target, &'d Origin>);

impl<'d> Seen<'d> {
    /// Two manifests for one resource are an error, since nothing says which of them is meant.
    fn once(&mut self, object: &Object, document: &'d Document) -> Result<(), Failure> {
        let target = Target::of(object);
        match self.0.insert(target.clone(), &document.origin) {
            Some(first) => Err(fault(document, &[], format!("{target} is also at {first}"))),
            None => Ok(()),
        }
    }
}

impl Manifests {
    /// Each manifest as the object that it would be, whether or not that exists.
    pub fn objects(
        &self,
        driver: &Driver<'_>,
        context: &Context,
    ) -> Result<Vec<(Object, Arc<Document>)>, Failure> {
        let (mut objects, mut seen) = (Vec::new(), Seen::default());
        for (kind, document) in &self.supported {
            let api_version = text(document, &["apiVersion"]);
            let mut versions = kind.versions();
            let resource = versions.find(|it| api_version == Some(&it.api_version()));
            let mut value = document.value.clone();
            let namespace = namespace_of(document, driver, context)?;
            json::set(&mut value, &["metadata", "namespace"], namespace.into());
            // The server takes no status with a new object, and these keys only hold anchors.
            if let Some(fields) = value.as_object_mut() {
                fields.retain(|field, _| field != "status" && TOP_LEVEL.contains(&field.as_str()));
            }
            let object = Object::new(resource.unwrap_or(kind.resource), value)
                .map_err(|why| fault(document, &["metadata"], why))?;
            seen.once(&object, document)?;
            objects.push((object, Arc::clone(document)));
        }
        Ok(objects)
    }

    /// Pairs each manifest with the live resource that it describes.
    pub async fn find(
        &self,
        driver: &Driver<'_>,
        context: &Context,
    ) -> Result<Vec<(Object, Arc<Document>)>, Failure> {
        let (mut found, mut seen) = (Vec::new(), Seen::default());
        for (kind, document) in &self.supported {
            let namespace = namespace_of(document, driver, context)?;
            let name = text(document, &["metadata", "name"]).unwrap_or_default();
            let (name, namespace) = (Some(name.to_owned()), Some(namespace.to_owned()));
            let scope = Scope {
                kinds: vec![kind],
                kinds_named: true,
                name,
                namespace,
                ..Scope::default()
            };
            let live = driver
                .find(&scope)
                .await
                .map_err(|failure| match failure.reason {
                    FailureReason::NotFound => Failure {
                        message: format!(
                            "{}: {}; create it with kubectl",
                            document.origin, failure.message
                        ),
                        next: None,
                        ..failure
                    },
                    _ => failure,
                })?;
            // Another version has another schema, and writing through it can erase fields.
            if text(document, &["apiVersion"]) != Some(&live.resource.api_version()) {
                return Err(fault(
                    document,
                    &["apiVersion"],
                    format!("the cluster serves it as {}", live.resource.api_version()),
                ));
            }
            seen.once(&live, document)?;
            driver.ui.learn(&live, &document.value);
            found.push((live, Arc::clone(document)));
        }
        Ok(found)
    }
}
