//! The assessments that rest on the operator's error: it is still at work, or it has given up.

use crate::model::{Finding, Phase};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::recovery;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::status::assessment::Assessment;

pub fn operator_error(job: &Job) -> Option<Finding> {
    job.current_error().map(|error| {
        Finding::warning(
            codes::OPERATOR_ERROR,
            format!("the operator reports: {}", error.text()),
        )
    })
}

/// The operator is at work, and its current error, if it has one, is the only finding.
pub fn progressing(job: &Job, summary: &str) -> Assessment {
    Assessment::new(Phase::Progressing, summary, operator_error(job))
}

pub fn given_up(context: &ResourceContext) -> Assessment {
    stuck(context, "the operator has given up")
}

pub fn stuck(context: &ResourceContext, why: &str) -> Assessment {
    let way_out = recovery::way_out(context, why);
    let summary = if way_out.code == codes::RESTART_REQUIRED {
        format!("restart required: {why}")
    } else {
        format!("manual restore required: {why}")
    };
    Assessment::new(
        Phase::Stuck,
        summary,
        std::iter::once(way_out).chain(operator_error(context.job)),
    )
}
