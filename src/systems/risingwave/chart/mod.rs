//! RisingWave as its Helm chart installs it, with no operator and no custom resource.
//!
//! A release is seen as a resource whose spec is derived from meta's StatefulSet, in the shape that
//! the operator's has. So the rules for stores, versions and pods are the same for both.

mod plan;
mod spec;

use crate::model::{Facts, Finding, Object, Selection, Suggestion, View, resources};

use super::codes;
use super::resource::{CHART_COMPONENT_LABEL, CHART_RELEASES, RELEASE_LABEL};

pub use plan::plan;
pub use spec::VARIABLES;

pub const VIEW: View = View {
    resource: CHART_RELEASES,
    source: resources::STATEFUL_SETS,
    label: CHART_COMPONENT_LABEL,
    name_label: RELEASE_LABEL,
    spec: spec::derive,
};

/// The warning for a release whose last Helm command has failed or has not ended. It is no more than
/// that, since a hook of that very command may be asking.
pub fn unfinished_release(live: &Object, facts: &Facts) -> Option<Finding> {
    let (namespace, name) = (live.namespace(), live.name());
    let secrets = Selection::helm_release(namespace, name);
    let revisions = facts.list(&secrets).present()?.iter().filter_map(|secret| {
        let number: u32 = secret.label("version")?.parse().ok()?;
        Some((number, secret.label("status")?))
    });
    let (number, status) = revisions.max()?;
    if status != "failed" && !status.starts_with("pending") {
        return None;
    }
    let message = format!(
        "Helm's revision {number} is {status}, so only some of the workloads may have its values"
    );
    let history = Suggestion::program("helm", ["history", name, "-n", namespace]);
    Some(Finding::warning(codes::RELEASE_UNFINISHED, message).next(history))
}

#[cfg(test)]
mod tests;
