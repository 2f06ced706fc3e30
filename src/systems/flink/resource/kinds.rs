//! The operator's custom resource types.

use crate::model::{Kind, Resource};

const fn flink(plural: &'static str, kind: &'static str) -> Resource {
    Resource::new("flink.apache.org", "v1beta1", plural, kind)
}

pub const DEPLOYMENTS: Resource = flink("flinkdeployments", "FlinkDeployment");
pub const SESSION_JOBS: Resource = flink("flinksessionjobs", "FlinkSessionJob");
pub const BLUE_GREEN: Resource = flink("flinkbluegreendeployments", "FlinkBlueGreenDeployment");
pub const SNAPSHOTS: Resource = flink("flinkstatesnapshots", "FlinkStateSnapshot");

/// The kinds that commands take as targets.
pub const KINDS: &[Kind] = &[
    Kind {
        resource: DEPLOYMENTS,
        fallback: None,
        aliases: &["flinkdep", "flink"],
    },
    Kind {
        resource: SESSION_JOBS,
        fallback: None,
        aliases: &["sessionjob", "flink"],
    },
    Kind {
        resource: BLUE_GREEN,
        fallback: None,
        aliases: &["flinkbgdep", "flink"],
    },
];

/// The resources of Spotify's and Lyft's Flink operators, which we do not support.
pub const FOREIGN: &[Resource] = &[
    Resource::new(
        "flinkoperator.k8s.io",
        "v1beta1",
        "flinkclusters",
        "FlinkCluster",
    ),
    Resource::new(
        "flink.k8s.io",
        "v1beta1",
        "flinkapplications",
        "FlinkApplication",
    ),
];
