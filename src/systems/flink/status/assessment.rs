//! A job's phase with its evidence, before it becomes a `Status`.

use crate::model::{Finding, Phase};
use crate::systems::flink::codes;

/// `phase::assess` makes one from the operator's status, and `symptoms::judge` corrects it.
#[derive(Default)]
pub struct Assessment {
    pub phase: Phase,
    pub summary: String,
    pub findings: Vec<Finding>,
    /// The spec last deployed cannot start. The phase alone does not show this when the operator
    /// calls that spec stable.
    pub cannot_start: bool,
    /// The operator has deployed the live spec, or has rolled back from it, so the pods do not
    /// belong to an earlier spec.
    pub is_deployed: bool,
    /// The operator's error came after our own write.
    pub error_is_new: bool,
    /// The operator has lost sight of the job, and nothing shows that the job is unwell.
    pub is_out_of_sight: bool,
}

impl Assessment {
    pub fn new(
        phase: Phase,
        summary: impl Into<String>,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        Self {
            phase,
            summary: summary.into(),
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Whether the operator is going to roll back by itself.
    pub fn will_roll_back(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.code == codes::OPERATOR_WILL_ROLL_BACK)
    }
}
