//! The operator can leave the execution plan of Flink 2 in the HA metadata, where it wins over the
//! new one. The job then looks healthy, and runs the old program.

use crate::model::Finding;
use crate::model::image::Version;
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::{HaKind, ZOOKEEPER_JOB_GRAPHS, ZOOKEEPER_PLANS};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::version::FlinkVersion;

/// The blocker for a change of the program through HA metadata, if this would befall it.
pub fn blocker(context: &ResourceContext) -> Option<Finding> {
    let (job, config) = (context.job, &context.config);
    if config.flink_version() < Some(FlinkVersion(2, 0)) {
        return None;
    }
    let message = if config.ha() == HaKind::ZooKeeper {
        let deleted = config.text(&[ZOOKEEPER_JOB_GRAPHS]).unwrap_or("/jobgraphs");
        let stored = config.text(&[ZOOKEEPER_PLANS, ZOOKEEPER_JOB_GRAPHS]);
        if stored.unwrap_or("/execution-plans").trim_matches('/') == deleted.trim_matches('/') {
            return None;
        }
        format!(
            "the operator leaves Flink 2's old plan in ZooKeeper, so the job would look healthy \
             and run without the change; go through a savepoint, or set {ZOOKEEPER_JOB_GRAPHS} to \
             {}",
            stored.unwrap_or("/jobgraphs")
        )
    } else if matches!(config.operator_version(), Some(Version(1, 11, _))) {
        "operator 1.11 leaves Flink 2's old plan in the HA metadata, so the job would run without \
         the change; go through a savepoint"
            .to_owned()
    } else {
        return None;
    };
    Some(
        Finding::acceptable_blocker(codes::OLD_PLAN_KEPT, message)
            .next(job.suggest_savepoint_mode()),
    )
}
