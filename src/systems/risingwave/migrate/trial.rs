//! Whether the operator's webhook would let a write through.

use crate::model::{Admission, Fact, Facts, Step};

/// What a dry run of a write to the resource showed, with the reason. While the operator is down,
/// its webhook rejects every write.
pub enum Trial {
    Passes,
    Fails(String),
    /// The API server did not answer, which says nothing about the operator.
    Unanswered(String),
}

impl Trial {
    pub fn of(step: &Step, facts: &Facts) -> Self {
        match facts.dry_run(&step.action) {
            Fact::Present(Admission::Rejected(why) | Admission::WebhookDown(why)) => {
                Self::Fails(why.clone())
            }
            Fact::Forbidden => Self::Fails("forbidden".to_owned()),
            other => other.known().err().map_or(Self::Passes, Self::Unanswered),
        }
    }
}
