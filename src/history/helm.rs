//! The versions that Helm's release Secrets remember.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compare::same_revision;
use super::store::{Plain, read_plain};
use crate::manifest::{self, Document};
use crate::model::{
    Fact, Facts, Health, KnownSpec, Object, ObservedRevision, Selection, Skipped, Source, json,
    resources,
};
use crate::ownership;
use crate::systems::{self, SpecRules};

/// How many revisions of a release are read. Helm keeps 10 unless told otherwise.
const MOST_RELEASES: usize = 50;
/// The limit on an unpacked release. A Secret holds 1 MiB, and charts shrink to about a tenth.
const LARGEST_RELEASE: u64 = 32 << 20;

/// What history needs of one revision of a release: none of its values, and none of its other
/// objects.
#[derive(Serialize, Deserialize)]
struct Release {
    info: Info,
    chart: ChartName,
    /// Those of a supported kind.
    objects: Vec<Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Info {
    status: String,
    last_deployed: String,
    description: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct ChartName {
    name: String,
    version: String,
}

/// A release as Helm stores it.
#[derive(Deserialize)]
struct Payload {
    info: Info,
    #[serde(default)]
    chart: Chart,
    #[serde(default)]
    manifest: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chart {
    metadata: ChartName,
}

/// The Secrets of the release that deployed a resource.
pub struct Releases<'f> {
    live: &'f Object,
    namespace: &'f str,
    name: &'f str,
    listed: Fact<&'f [Object]>,
}

impl<'f> Releases<'f> {
    /// Asks for the Secrets. `None`, and no read, for a resource that Helm did not deploy.
    pub fn list(live: &'f Object, facts: &'f Facts) -> Option<Self> {
        let (namespace, name) = ownership::helm_release(live)?;
        let selection = Selection::helm_release(namespace, name);
        Some(Self {
            live,
            namespace,
            name,
            listed: facts.list(&selection),
        })
    }

    /// Each version of the resource, oldest first, and what could not be read.
    pub fn observed_revisions(
        self,
        system: &dyn SpecRules,
    ) -> (Vec<ObservedRevision>, Vec<Skipped>) {
        let skip = |name: Option<&str>, why: &str| Skipped {
            kind: resources::SECRETS.kind.to_owned(),
            namespace: Some(self.namespace.to_owned()),
            name: name.map(str::to_owned),
            reason: format!("Helm release {}: {why}", self.name),
        };
        let numbered = match self.numbered_secrets() {
            Ok(numbered) => numbered,
            Err(why) => return (Vec::new(), vec![skip(None, &why)]),
        };
        let mut skipped = Vec::new();
        let surplus = numbered.len().saturating_sub(MOST_RELEASES);
        if surplus > 0 {
            skipped.push(skip(
                None,
                &format!("only its last {MOST_RELEASES} revisions are read"),
            ));
        }
        let mut versions = Vec::new();
        for (number, secret) in numbered.into_iter().skip(surplus) {
            match open(secret) {
                Ok(release) => {
                    if let Some(version) = self.version_in(&release, number, secret) {
                        add_version(&mut versions, version, system);
                    }
                }
                Err(why) => skipped.push(skip(
                    Some(secret.name()),
                    &format!("revision {number} cannot be opened: {why}"),
                )),
            }
        }
        (versions, skipped)
    }

    /// The Secrets in the order of Helm's revision numbers, or why there are none.
    fn numbered_secrets(&self) -> Result<Vec<(u32, &'f Object)>, String> {
        let secrets = match self.listed.clone().known() {
            Ok(Some(secrets)) if !secrets.is_empty() => secrets,
            Ok(_) => return Err("it has no Secrets here; Helm may store it elsewhere".to_owned()),
            Err(why) => return Err(format!("its Secrets could not be read ({why})")),
        };
        let mut numbered: Vec<(u32, &Object)> = secrets
            .iter()
            .filter_map(|secret| Some((secret.label("version")?.parse().ok()?, secret)))
            .collect();
        numbered.sort_by_key(|(number, _)| *number);
        Ok(numbered)
    }

    /// The version of the resource that one revision of the release deployed, if it has the
    /// resource.
    fn version_in(
        &self,
        release: &Release,
        number: u32,
        secret: &Object,
    ) -> Option<ObservedRevision> {
        let live = self.live;
        let is_ours = |object: &&Value| {
            let text = |path: &[&str]| {
                json::get(object, path)
                    .and_then(Value::as_str)
                    .filter(|text| !text.is_empty())
            };
            // Another API version has another schema.
            text(&["apiVersion"]) == Some(&live.resource.api_version())
                && text(&["kind"]) == Some(live.resource.kind)
                && text(&["metadata", "name"]) == Some(live.name())
                && text(&["metadata", "namespace"])
                    .is_none_or(|namespace| namespace == live.namespace())
        };
        let spec = release
            .objects
            .iter()
            .find(is_ours)?
            .get("spec")
            .filter(|spec| spec.is_object())?;
        let Release { info, chart, .. } = release;
        // An upgrade that is still pending may not have reached the resource yet.
        if info.status.starts_with("pending") && !has_live_program(spec, live) {
            return None;
        }
        if info.status == "failed" && was_turned_down(&info.description, live) {
            return None;
        }
        // To Helm, "deployed" means that the API server took the object; it says nothing of the
        // job.
        let health = if info.status == "failed" {
            Health::Failed
        } else {
            Health::Unknown
        };
        let cause = format!(
            "Helm revision {number} ({}-{}): {}",
            chart.name, chart.version, info.description
        );
        Some(ObservedRevision {
            time: info
                .last_deployed
                .parse::<Timestamp>()
                .ok()
                .or(secret.meta.creation_timestamp),
            cause: Some(cause),
            helm_revision: Some(number),
            user: Some("helm".to_owned()),
            ..ObservedRevision::new(Source::Helm, KnownSpec::Whole(spec.clone()), health)
        })
    }
}

/// Whether a release failed because the server would not take this very resource, in the words of
/// Helm 3 or of Helm 4. Helm stores the revision all the same.
fn was_turned_down(description: &str, live: &Object) -> bool {
    let (name, kind) = (live.name(), live.resource.kind);
    let patched = format!("cannot patch {name:?} with kind {kind}");
    let applied = format!(
        "object {}/{name} {}, Kind={kind}",
        live.namespace(),
        live.resource.api_version()
    );
    description.contains(&patched) || description.contains(&applied)
}

fn has_live_program(spec: &Value, live: &Object) -> bool {
    systems::system_of(live.resource)
        .is_some_and(|system| system.program(spec) == system.program(live.spec()))
}

/// An upgrade that changed only other objects is no new version of this one, though it may be the
/// retry of one that failed.
fn add_version(
    versions: &mut Vec<ObservedRevision>,
    version: ObservedRevision,
    system: &dyn SpecRules,
) {
    match versions.last_mut() {
        Some(last) if same_revision(&last.spec, &version.spec, system) => {
            if last.health == Health::Failed {
                *last = version;
            } else if version.health != Health::Failed {
                last.helm_revision = version.helm_revision;
            }
        }
        _ => versions.push(version),
    }
}

/// For a dump, a release's Secret in the form that `open` also reads. `None` for any other object.
pub fn plain(secret: &Object) -> Option<Plain> {
    (secret.resource == resources::SECRETS && secret.label("owner") == Some("helm"))
        .then(|| Plain::of(open(secret)))
}

fn open(secret: &Object) -> Result<Release, String> {
    if let Some(release) = read_plain(secret) {
        return release;
    }
    let text = json::get(secret.value(), &["data", "release"]).and_then(Value::as_str);
    // Helm encodes it once, and the Secret again.
    let packed = text.and_then(|text| {
        BASE64_STANDARD
            .decode(BASE64_STANDARD.decode(text).ok()?)
            .ok()
    });
    let packed = packed.ok_or("it holds no release")?;
    let mut unpacked = Vec::new();
    let read = flate2::read::GzDecoder::new(packed.as_slice())
        .take(LARGEST_RELEASE + 1)
        .read_to_end(&mut unpacked);
    if read.map_err(|_| "it is not gzip, or is cut short")? as u64 > LARGEST_RELEASE {
        return Err(format!(
            "it unpacks to more than {} MiB",
            LARGEST_RELEASE >> 20
        ));
    }
    let payload: Payload =
        serde_json::from_slice(&unpacked).map_err(|_| "it is not a release of Helm 3 or 4")?;
    Ok(Release {
        objects: supported_objects(&payload.manifest)?,
        info: payload.info,
        chart: payload.chart.metadata,
    })
}

/// The objects of supported kinds in a release's manifest. Only the documents that may hold one are
/// parsed, so the size and the faults of the rest do not matter.
fn supported_objects(manifest: &str) -> Result<Vec<Value>, String> {
    let may_hold_one = |text: &&str| {
        systems::kinds().any(|kind| text.contains(kind.resource.kind))
            || systems::views().any(|view| text.contains(view.label))
    };
    let mut objects = Vec::new();
    for text in manifest.split("\n---\n").filter(may_hold_one) {
        let documents =
            manifest::parse("its manifest", text.as_bytes()).map_err(|error| error.to_string())?;
        for Document { value, .. } in documents {
            if systems::kinds().any(|kind| value["kind"] == kind.resource.kind) {
                objects.push(value);
            } else {
                objects.extend(systems::derived_from(&value));
            }
        }
    }
    Ok(objects)
}
