//! The krew manifest of one release: `krew-manifest.yaml` with the platforms that were packed.

use std::path::Path;

use anyhow::{Context, Result};
use kubectl_streamops::manifest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ROOT, archive};

const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Deserialize, Serialize)]
pub struct Platform {
    pub selector: Value,
    pub uri: String,
    pub sha256: String,
    pub bin: String,
}

pub struct Manifest {
    template: Value,
    supported: Vec<Platform>,
    packed: Vec<Platform>,
}

/// The documents of a YAML file in the project.
fn read(name: &str) -> Result<Vec<manifest::Document>> {
    let bytes = std::fs::read(Path::new(ROOT).join(name)).context(name.to_owned())?;
    Ok(manifest::parse(name, bytes.as_slice())?)
}

impl Manifest {
    pub fn from_template() -> Result<Self> {
        let documents = read("krew-manifest.yaml")?;
        let template = documents
            .into_iter()
            .next()
            .context("krew-manifest.yaml is empty")?
            .value;
        Ok(Self {
            supported: Vec::deserialize(&template["spec"]["platforms"])?,
            template,
            packed: Vec::new(),
        })
    }

    pub fn platform(&self, target: &str) -> Result<Platform> {
        let name = format!("/{}", archive::name(target));
        let platform = self
            .supported
            .iter()
            .find(|platform| platform.uri.ends_with(&name));
        platform
            .cloned()
            .with_context(|| format!("krew-manifest.yaml has no platform for the target {target}"))
    }

    pub fn add(&mut self, platform: Platform) {
        self.packed.push(platform);
    }

    pub fn into_yaml(mut self) -> Result<String> {
        self.template["spec"]["version"] = VERSION.into();
        self.template["spec"]["platforms"] = serde_json::to_value(self.packed)?;
        Ok(manifest::to_yaml(&self.template))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_template_has_our_version_and_the_targets_that_the_release_workflow_builds() {
        let krew = Manifest::from_template().unwrap();
        assert_eq!(krew.template["spec"]["version"], VERSION);
        let workflow = read(".github/workflows/release.yml").unwrap();
        let builds = workflow[0].value["jobs"]["build"]["strategy"]["matrix"]["include"]
            .as_array()
            .unwrap();
        assert_eq!(builds.len(), krew.supported.len());
        for build in builds {
            krew.platform(build["target"].as_str().unwrap()).unwrap();
        }
    }
}
