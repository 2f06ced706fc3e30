//! Reading and changing a spec.

use serde_json::{Value, json};

use super::product::{Part, Product};
use crate::model::image::{Image, Version};
use crate::model::{VersionChange, json};

/// From this release on, segment stores live in a StatefulSet of another name.
const FIRST_WITHOUT_CACHE_VOLUMES: Version = Version(0, 7, 0);
/// The Pravega operator adds this option when it next writes the object, which may be long after it
/// was created.
const LATE_DEFAULT: (&str, &str) = ("pravegaservice.service.listener.port", "12345");
const QUORUM_DEFAULTS: [&str; 3] = [
    "bookkeeper.ensemble.size",
    "bookkeeper.write.quorum.size",
    "bookkeeper.ack.quorum.size",
];

/// `spec.version`, unless it is empty.
pub fn version(spec: &Value) -> Option<&str> {
    spec.get("version")?
        .as_str()
        .filter(|version| !version.is_empty())
}

/// The release number as the webhooks read it: all of `x.y.z`, and whatever follows is ignored.
pub fn release(version: &str) -> Option<Version> {
    let digits = version.strip_prefix('v').unwrap_or(version);
    let mut numbers = digits
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?
        .split('.');
    let mut next = || numbers.next()?.parse().ok();
    Some(Version(next()?, next()?, next()?))
}

pub fn is_image_tag(text: &str) -> bool {
    text.len() <= 128
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

/// Whether going `from` one version `to` another makes the operator move the segment stores to a
/// new StatefulSet.
pub fn moves_segment_stores(product: Product, spec: &Value, from: &str, to: &str) -> bool {
    let is_early =
        |version| release(version).is_some_and(|release| release < FIRST_WITHOUT_CACHE_VOLUMES);
    product == Product::Pravega && !product.is_old_shape(spec) && is_early(from) && !is_early(to)
}

/// The version and the image repositories.
pub fn program(product: Product, spec: &Value) -> Value {
    let mut program = json!({"version": version(spec)});
    for part in product.parts(spec) {
        set_repository_like(
            product,
            *part,
            spec,
            &mut program,
            product.repository(*part, spec),
        );
    }
    program
}

/// Sets a repository in `target`, at the place where `shape` has it.
pub fn set_repository_like(
    product: Product,
    part: Part,
    shape: &Value,
    target: &mut Value,
    repository: &str,
) {
    json::set(
        target,
        product.repository_path(part, shape),
        repository.into(),
    );
}

/// Writes `--to-version` or `--image` into `spec`, or says why it cannot.
pub fn set_version(
    product: Product,
    spec: &mut Value,
    change: &VersionChange,
) -> Result<(), String> {
    let version = match change {
        VersionChange::Version(version) => version,
        VersionChange::Image(reference) => {
            let Image {
                repository,
                tag: Some(tag),
                digest: None,
            } = Image::parse(reference)
            else {
                let name = product.name();
                return Err(format!(
                    "{name} takes an image as REPOSITORY:VERSION, with no digest; got \
                     {reference:?}"
                ));
            };
            if repository.is_empty() || repository.contains(char::is_whitespace) {
                return Err(format!("{reference:?} does not name an image repository"));
            }
            let part = if product == Product::Pravega {
                Part::Controller
            } else {
                Part::Bookie
            };
            if product.repository(part, spec) != repository {
                json::set(spec, product.repository_path(part, spec), repository.into());
            }
            tag
        }
    };
    json::set(spec, &["version"], version.into());
    Ok(())
}

/// A form of `spec` that is the same before and after the operator has written it back.
pub fn canonical(spec: &Value) -> Value {
    let mut spec = spec.clone();
    if Product::Pravega.option(&spec, LATE_DEFAULT.0) == Some(LATE_DEFAULT.1) {
        json::remove(&mut spec, &["pravega", "options", LATE_DEFAULT.0]);
    }
    spell_out_quantities(&mut spec);
    json::simplify(&mut spec);
    spec
}

fn spell_out_quantities(value: &mut Value) {
    for (key, member) in value.as_object_mut().into_iter().flatten() {
        match resource_amount(key, member) {
            Some(amount) => *member = amount.into(),
            None => spell_out_quantities(member),
        }
    }
}

/// The number that a CPU, memory or storage field stands for. The operator respells these: `1000m`
/// comes back as `1`.
fn resource_amount(key: &str, value: &Value) -> Option<f64> {
    match key {
        "cpu" | "memory" | "storage" => quantity(value),
        _ => None,
    }
}

/// A Kubernetes quantity.
pub fn quantity(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else {
        return value.as_f64();
    };
    let (number, unit) = text.split_at(
        text.find(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(text.len()),
    );
    let number: f64 = number.parse().ok()?;
    match unit {
        "" => return Some(number),
        "m" => return Some(number / 1000.0),
        _ => {}
    }
    let (base, units) = if unit.ends_with('i') {
        (1024_f64, ["Ki", "Mi", "Gi", "Ti", "Pi"])
    } else {
        (1000_f64, ["k", "M", "G", "T", "P"])
    };
    let (_, power) = units
        .into_iter()
        .zip(1..)
        .find(|(known, _)| *known == unit)?;
    Some(number * base.powi(power))
}

/// A manifest's spec over the live one. The operator writes its defaults into the spec, so what the
/// manifest leaves out stays; a null removes.
pub fn merge(live: &Value, manifest: &Value) -> Value {
    let (Value::Object(live), Value::Object(manifest)) = (live, manifest) else {
        let mut new = manifest.clone();
        json::strip_nulls(&mut new);
        return new;
    };
    let mut merged = live.clone();
    for (key, new) in manifest {
        let old = live.get(key).unwrap_or(&Value::Null);
        let amount = resource_amount(key, new);
        let is_respelled = amount.is_some() && amount == resource_amount(key, old);
        if new == old || is_respelled {
            continue;
        }
        if new.is_null() {
            merged.remove(key);
            continue;
        }
        let value = match key.as_str() {
            // An option that a manifest has dropped must go, but not one that the operator would
            // only put back.
            "options" => merge(
                &with_keys(old, |key| {
                    key == LATE_DEFAULT.0 || QUORUM_DEFAULTS.contains(&key)
                }),
                new,
            ),
            // A cluster has one kind of long-term storage, so the manifest's replaces any other.
            "longtermStorage" | "tier2" => {
                merge(&with_keys(old, |key| new.get(key).is_some()), new)
            }
            _ => merge(old, new),
        };
        merged.insert(key.clone(), value);
    }
    Value::Object(merged)
}

fn with_keys(map: &Value, keep: impl Fn(&str) -> bool) -> Value {
    let members = map
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| keep(key));
    Value::Object(
        members
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_needs_all_three_numbers() {
        assert_eq!(release("v0.10.2-2750.abc"), Some(Version(0, 10, 2)));
        for text in ["", "latest", "0.10", "0.10.x", "0..1", "99999999999.0.0"] {
            assert_eq!(release(text), None, "{text}");
        }
    }

    #[test]
    fn a_manifest_keeps_defaults_but_drops_options_and_other_storage() {
        let live = json!({"version": "0.9.0", "tls": {"static": {}}, "pravega": {
            "controllerResources": {"limits": {"cpu": "1", "memory": "2Gi"}},
            "options": {"bookkeeper.ensemble.size": "3", "log.level": "DEBUG"},
            "longtermStorage": {"filesystem": {"persistentVolumeClaim": {"claimName": "a"}}}}});
        let manifest = json!({"version": "0.10.0", "pravega": {
            "controllerResources": {"limits": {"cpu": "1000m", "memory": "3Gi"}},
            "options": {"a": "b"},
            "longtermStorage": {"hdfs": {"uri": "hdfs://h"}}}});
        let merged = json!({"version": "0.10.0", "tls": {"static": {}}, "pravega": {
            "controllerResources": {"limits": {"cpu": "1", "memory": "3Gi"}},
            "options": {"bookkeeper.ensemble.size": "3", "a": "b"},
            "longtermStorage": {"hdfs": {"uri": "hdfs://h"}}}});
        assert_eq!(merge(&live, &manifest), merged);
    }

    #[test]
    fn the_operators_respelling_is_no_change() {
        let ours = json!({"pravega": {"controllerResources": {"limits": {"cpu": "2000m", "memory": "1024Mi"}}}});
        let theirs = json!({"pravega": {"controllerResources": {"limits": {"cpu": "2", "memory": "1Gi"}},
            "controllerPodLabels": {}, "options": {"pravegaservice.service.listener.port": "12345"}}});
        assert_eq!(canonical(&ours), canonical(&theirs));
    }
}
