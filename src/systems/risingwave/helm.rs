//! RisingWave's Helm chart runs it with no operator and no resource of ours to find.

use super::codes;
use crate::model::{Facts, Finding, Selection, Suggestion, resources};

const CHART_LABEL: &str = "risingwave.risingwavelabs.com/component";

/// The finding for a `name` that is a release of the chart, or the name that one gave its
/// workloads.
pub fn installed_by_chart(namespace: &str, name: &str, facts: &Facts) -> Option<Finding> {
    let sets = facts
        .list(&Selection::within(resources::STATEFUL_SETS, namespace).having_label(CHART_LABEL))
        .present()?;
    let release = sets
        .iter()
        .filter(|set| set.meta.owner_references.is_empty())
        .find_map(|set| {
            let release = set.label("app.kubernetes.io/instance")?;
            let full_name = set
                .name()
                .strip_suffix(set.label(CHART_LABEL)?)
                .and_then(|name| name.strip_suffix('-'));
            (release == name || full_name == Some(name)).then_some(release)
        })?;
    let message = format!(
        "{name} is a RisingWave of the Helm release {release}, with no operator and no RisingWave \
         resource: its history, upgrades and rollbacks are Helm's"
    );
    Some(
        Finding::info(codes::HELM_CHART, message).next(Suggestion::program(
            "helm",
            ["history", release, "-n", namespace],
        )),
    )
}
