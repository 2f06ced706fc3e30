//! What an aborted transition leaves behind.

use super::pair::{Pair, State};
use crate::model::{Finding, Suggestion, Target};
use crate::systems::flink::codes;
use crate::systems::flink::resource::job::Job;

/// What an abort has left that would keep the job's state from its next deployment.
pub fn left_by_abort(pair: &Pair, is_transition: bool) -> Vec<Finding> {
    let name = pair.serving.object.name();
    let restore = || Suggestion::plugin("restore", &Target::of(pair.parent));
    let mut findings = Vec::new();
    if is_transition && let Some(kept) = &pair.other {
        let why = "which the operator would resume from its old savepoint and not from the new one";
        findings.push(side_left_over(kept, why));
    }
    let has_old_trigger = pair
        .status
        .savepoint_trigger_id
        .as_ref()
        .is_some_and(|id| !id.is_empty())
        && pair.status.operator_error().is_some();
    if is_transition && has_old_trigger {
        let message = "the operator has kept the savepoint of an aborted transition, as 1.14.0 does, \
                       and would use that in place of a new one";
        findings.push(Finding::acceptable_blocker(codes::STATE_REWOUND, message).next(restore()));
    }
    if pair.state == State::InitializingBlue && name.ends_with("-green") {
        let message = format!(
            "after an abort the operator begins anew with blue, and leaves the state of {name} behind"
        );
        findings.push(Finding::acceptable_blocker(codes::STATE_DISCARDED, message).next(restore()));
    }
    findings
}

pub fn side_left_over(kept: &Job, why: &str) -> Finding {
    let kept = Target::of(kept.object);
    let message = format!(
        "an aborted transition has left {}, {why}; delete it first",
        kept.name
    );
    let delete = Suggestion::kubectl(&kept.namespace, ["delete", &kept.to_string()]);
    Finding::acceptable_blocker(codes::SIDE_LEFT_OVER, message).next(delete)
}
