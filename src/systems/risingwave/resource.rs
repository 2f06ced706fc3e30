//! The operator's custom resource, and the kind that stands for a release of the Helm chart.

use crate::model::{Object, Resource};

/// Every operator release serves this one version, in which the spec has had two shapes.
pub const RISINGWAVES: Resource = Resource::new(
    "risingwave.risingwavelabs.com",
    "v1alpha1",
    "risingwaves",
    "RisingWave",
);

/// No server has this type. `chart/` derives it.
pub const CHART_RELEASES: Resource =
    Resource::new("helm.streamops", "v1", "risingwaves", "RisingWave");
/// The chart puts these on its workloads and pods.
pub const RELEASE_LABEL: &str = "app.kubernetes.io/instance";
pub const CHART_COMPONENT_LABEL: &str = "risingwave.risingwavelabs.com/component";

/// Whether the Helm chart installed it, and not the operator.
pub fn is_charted(live: &Object) -> bool {
    live.resource == CHART_RELEASES
}
