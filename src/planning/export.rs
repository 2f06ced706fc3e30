//! The manifest that `export` prints, or why it prints none.

use serde_json::Value;

use super::resource::ResourceWithHistory;
use crate::model::{ExportItem, Facts, Failure, Finding, Suggestion, codes, json};
use crate::ownership;
use crate::secrets::mask::{self, Secrets};

/// The flags of `export`.
pub struct ExportOptions {
    pub deep: bool,
    pub show_secrets: bool,
    /// The command as typed.
    pub again: Suggestion,
}

pub fn export(
    resource: &ResourceWithHistory,
    options: &ExportOptions,
    facts: &Facts,
) -> Result<ExportItem, Failure> {
    let last = resource.last_known()?;
    let plan = resource
        .system
        .export(&resource.past(&last), options.deep, facts);
    let mut item = ExportItem {
        target: resource.target.clone(),
        manifest: None,
        restore_point: plan.state.and_then(|state| state.point),
        findings: plan.findings,
    };
    let Some(spec) = plan.spec else {
        return Ok(item);
    };
    let mut manifest = ownership::manifest_for_git(&last);
    json::remove(&mut manifest, &["metadata", "namespace"]);
    json::set(&mut manifest, &["spec"], spec);
    match against_printing(&manifest, options) {
        Some(blocker) => item.findings.push(blocker),
        None => item.manifest = Some(manifest),
    }
    Ok(item)
}

/// A manifest with a mask in it would be taken by the server, and fail only once the job runs.
fn against_printing(manifest: &Value, options: &ExportOptions) -> Option<Finding> {
    if let Some(path) = mask::find_mask(manifest) {
        let message = format!("{path} is masked in what was read; export it from the cluster");
        return Some(Finding::hard_blocker(codes::MASKED_VALUE, message));
    }
    if options.show_secrets {
        return None;
    }
    let path = mask::find_mask(&Secrets::default().masked(manifest))?;
    let message = format!(
        "{path} holds a credential, and the job would not run with that masked; move it to a \
         Secret, or ask for it to be printed"
    );
    let show = options.again.clone().args(["--show-secrets"]);
    Some(Finding::hard_blocker(codes::MASKED_VALUE, message).next(show))
}
