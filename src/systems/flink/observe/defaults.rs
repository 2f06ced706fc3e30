//! The operator's default configuration, from the ConfigMap that its Helm chart installs.

use crate::model::image::Version;
use crate::model::{Fact, Facts, Key, Selection, resources};
use crate::systems::flink::resource::settings::{self, Settings};
use crate::systems::flink::resource::version::FlinkVersion;

const DEFAULTS: &str = "kubernetes.operator.default-configuration.";

/// The defaults of the operator that watches `namespace`. Telling the `flink` version can cost a
/// request, so that is done only once there are defaults to choose among.
pub fn read(
    namespace: &str,
    flink: impl Fn() -> Option<FlinkVersion>,
    facts: &Facts,
) -> Fact<Settings> {
    facts.list(&operator_config()).and_then(|maps| {
        let mut files: Vec<_> = maps
            .iter()
            .map(|map| settings::of_config_map(&map.value()["data"]))
            .filter(|file| watches(file, namespace))
            .collect();
        files.dedup();
        match files.pop() {
            None => Fact::Absent,
            Some(file) if files.is_empty() => Fact::Present(defaults_for(file, namespace, flink())),
            Some(_) => {
                Fact::Unknown("several operators are installed, with different defaults".to_owned())
            }
        }
    })
}

/// The operator's release, if there is only one operator.
pub fn operator_version(facts: &Facts) -> Option<Version> {
    let [map] = facts.list(&operator_config()).present()? else {
        return None;
    };
    map.label("app.kubernetes.io/version")?.parse().ok()
}

fn operator_config() -> Selection {
    Selection {
        key: Some(Key::Name("flink-operator-config".to_owned())),
        ..Selection::everywhere(resources::CONFIG_MAPS)
    }
}

/// Lays the defaults for this namespace and Flink version over the general ones, the most specific
/// last.
fn defaults_for(mut file: Settings, namespace: &str, flink: Option<FlinkVersion>) -> Settings {
    let mut layered: Vec<_> = file
        .iter()
        .filter_map(|(key, value)| {
            let (scope, rest) = key.strip_prefix(DEFAULTS)?.split_once('.')?;
            let (name, key) = rest.split_once('.')?;
            let version = FlinkVersion::parse(name.trim_end_matches('+'));
            let strength = match scope {
                "namespace" if name == namespace => (0, None),
                "flink-version" if name.ends_with('+') && version.is_some() && version <= flink => {
                    (1, version)
                }
                "flink-version"
                    if !name.ends_with('+') && version.is_some() && version == flink =>
                {
                    (2, None)
                }
                _ => return None,
            };
            Some((strength, key.to_owned(), value.clone()))
        })
        .collect();
    layered.sort();
    file.extend(layered.into_iter().map(|(_, key, value)| (key, value)));
    file
}

/// Whether the operator with this configuration watches `namespace`.
fn watches(file: &Settings, namespace: &str) -> bool {
    file.get("kubernetes.operator.watched.namespaces")
        .is_none_or(|list| {
            list.split(',')
                .any(|watched| [namespace, "JOSDK_ALL_NAMESPACES", ""].contains(&watched.trim()))
        })
}
