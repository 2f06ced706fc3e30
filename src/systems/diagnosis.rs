//! The part of a status that says what is the matter.

use crate::model::{Finding, Phase};

/// A phase with its summary and its evidence, from which a system makes a `Status`.
pub struct Diagnosis {
    pub phase: Phase,
    pub summary: String,
    pub findings: Vec<Finding>,
}

impl Diagnosis {
    pub fn new(
        phase: Phase,
        summary: impl Into<String>,
        findings: impl IntoIterator<Item = Finding>,
    ) -> Self {
        Self {
            phase,
            summary: summary.into(),
            findings: findings.into_iter().collect(),
        }
    }
}
