//! The operator's custom resource.

use crate::model::Resource;

/// Every operator release serves this one version, in which the spec has had two shapes.
pub const RISINGWAVES: Resource = Resource::new(
    "risingwave.risingwavelabs.com",
    "v1alpha1",
    "risingwaves",
    "RisingWave",
);
