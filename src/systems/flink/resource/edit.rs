//! Makes the user's changes in a spec.

use serde_json::Value;

use super::spec::TEMPLATE;
use crate::model::image::Image;
use crate::model::{VersionChange, json};

/// Nonces are set by us or by hand, and are rarely in Git. If a manifest dropped one, the operator
/// would take its later return for a change.
pub const NONCES: [&[&str]; 5] = [
    &["restartNonce"],
    &["job", "savepointRedeployNonce"],
    &["job", "savepointTriggerNonce"],
    &["job", "checkpointTriggerNonce"],
    &["job", "autoscalerResetNonce"],
];

/// Makes `--image` or `--to-version` in `spec`, or says why it cannot.
pub fn set_version(spec: &mut Value, change: &VersionChange) -> Result<(), String> {
    if let Some(template) = spec.pointer_mut(&json::pointer(&TEMPLATE)) {
        return set_version(template, change);
    }
    let session_job = spec.get("deploymentName").is_some();
    let (path, version): (&[&str], _) = match change {
        VersionChange::Image(jar) if session_job => (&["job", "jarURI"], jar.clone()),
        VersionChange::Image(image) => (&["image"], image.clone()),
        VersionChange::Version(_) if session_job => {
            return Err(
                "a session job's version is its jar's URI; give that with --image".to_owned(),
            );
        }
        VersionChange::Version(tag) if tag.contains([':', '/', '@']) => {
            return Err(format!(
                "{tag:?} is not a tag; give a whole image with --image"
            ));
        }
        VersionChange::Version(tag) => {
            let image = spec["image"]
                .as_str()
                .ok_or("the spec names no image whose tag could be changed; use --image")?;
            (&["image"], Image::parse(image).with_tag(tag))
        }
    };
    json::set(spec, path, version.into());
    Ok(())
}

/// The manifest's spec, with the live nonces and restore path where it has none of its own.
pub fn apply_manifest(live: &Value, manifest: &Value) -> Value {
    let mut wanted = manifest.clone();
    json::strip_nulls(&mut wanted);
    if let Some((live, manifest)) = json::get(live, &TEMPLATE).zip(json::get(manifest, &TEMPLATE)) {
        json::set(&mut wanted, &TEMPLATE, apply_manifest(live, manifest));
        return wanted;
    }
    for path in NONCES {
        let parent_exists = path.len() == 1 || manifest.get("job").is_some();
        if parent_exists && json::get(manifest, path).is_none() {
            json::copy(live, &mut wanted, path);
        }
    }
    let path = ["job", "initialSavepointPath"];
    if json::get(&wanted, &["job", "savepointRedeployNonce"]).is_some()
        && json::get(manifest, &path).is_none()
    {
        json::copy(live, &mut wanted, &path);
    }
    wanted
}
