//! The operators' CRDs: minimal ones of our own, or the real ones when `STREAMOPS_UPSTREAM` says
//! where they are.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::wait::{PATIENCE, poll};
use crate::{Api, Object, kind, object};

mod minimal;

/// The CRDs that one release of an operator installs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Crds {
    Flink1_15,
    Flink1_6,
    Flink1_0,
    RisingWave0_17,
    RisingWave0_2,
    /// Serves v1beta1 and v1alpha1, with no conversion.
    Pravega,
    /// As under operator 0.4. Always our own: the v1alpha1 schema of later CRDs rejects what that
    /// operator wrote.
    PravegaV1alpha1,
    Bookkeeper,
    /// CloneSet and StatefulSet. Always our own.
    Kruise,
    /// Always our own.
    Zookeeper,
    /// Argo CD's and Flux's, and those of Spotify's and Lyft's Flink operators. Always our own.
    Neighbours,
}

impl Crds {
    pub const NEWEST: &[Crds] = &[
        Crds::Flink1_15,
        Crds::RisingWave0_17,
        Crds::Pravega,
        Crds::Bookkeeper,
    ];

    /// The CustomResourceDefinition objects.
    pub fn definitions(self) -> Result<Vec<Value>> {
        let mut definitions = match upstream().zip(self.upstream_path()) {
            Some((folder, path)) => read(&folder.join(path))?,
            None => minimal::definitions(self),
        };
        if self == Crds::PravegaV1alpha1 {
            for definition in &mut definitions {
                let old = definition
                    .items("/spec/versions")
                    .iter()
                    .find(|version| version["name"] == "v1alpha1");
                let old = object::merged(
                    old.context("no v1alpha1")?.clone(),
                    json!({"storage": true}),
                );
                definition["spec"]["versions"] = json!([old]);
            }
        }
        Ok(definitions)
    }

    fn upstream_path(self) -> Option<&'static str> {
        Some(match self {
            Crds::Flink1_15 => "flink/1.15.0/crds",
            Crds::Flink1_6 => "flink/1.6.1/crds",
            Crds::Flink1_0 => "flink/1.0.1/crds",
            Crds::RisingWave0_17 => "risingwave/v0.17.2/risingwaves.crd.yaml.gz",
            Crds::RisingWave0_2 => "risingwave/v0.2.4/risingwaves.crd.yaml",
            Crds::Pravega => "pravega/pravega.pravega.io_pravegaclusters.yaml",
            Crds::Bookkeeper => "pravega/bookkeeper.pravega.io_bookkeeperclusters.yaml",
            Crds::PravegaV1alpha1 | Crds::Kruise | Crds::Zookeeper | Crds::Neighbours => {
                return None;
            }
        })
    }
}

/// The folder with the operators' own CRDs and examples, if one was named.
pub fn upstream() -> Option<PathBuf> {
    std::env::var_os("STREAMOPS_UPSTREAM")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
}

/// The objects in a file, gzipped or not, or in all files of a folder.
fn read(path: &Path) -> Result<Vec<Value>> {
    if path.is_dir() {
        let files = path
            .read_dir()?
            .map(|entry| read(&entry?.path()))
            .collect::<Result<Vec<_>>>()?;
        return Ok(files.concat());
    }
    let mut file =
        std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut text = String::new();
    if path.extension().is_some_and(|extension| extension == "gz") {
        flate2::read::GzDecoder::new(file).read_to_string(&mut text)?;
    } else {
        file.read_to_string(&mut text)?;
    }
    object::parse(&text)
}

/// Returns once discovery shows every kind, and each can be listed.
pub(crate) fn install(api: &Api, sets: &[Crds]) -> Result<()> {
    let definitions = sets
        .iter()
        .map(|set| set.definitions())
        .collect::<Result<Vec<_>>>()?
        .concat();
    for definition in &definitions {
        let replace_spec =
            || json!([{"op": "replace", "path": "/spec", "value": definition["spec"]}]);
        match api.get(kind::CRD, definition.name())? {
            Some(_) => api.patch(kind::CRD, definition.name(), &replace_spec())?,
            None => api.create(definition)?,
        };
    }
    for definition in &definitions {
        let plural = definition.text("/spec/names/plural");
        for version in definition.items("/spec/versions") {
            let root = format!(
                "/apis/{}/{}",
                definition.text("/spec/group"),
                version.text("/name")
            );
            let served = || {
                api.get_path(&root)
                    .ok()?
                    .items("/resources")
                    .iter()
                    .find(|resource| resource["name"] == plural)?;
                api.get_path(&format!("{root}/{plural}?resourceVersion=0"))
                    .ok()
            };
            poll(PATIENCE, served).with_context(|| format!("{root}/{plural} is not served"))?;
        }
    }
    Ok(())
}
