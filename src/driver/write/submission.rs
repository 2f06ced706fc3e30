//! The state of one write to one target, which `submit`, `send`, `follow` and `conclude` carry on
//! in turn.

use crate::driver::facts::deadline::Deadline;
use crate::driver::handle::Driver;
use crate::model::{Outcome, ResultItem};
use crate::output::Tracker;
use crate::planning::attempt::LastWrite;
use crate::planning::request::{Intent, SpecChange};

/// One write to one target, from its plan to its result.
pub(super) struct Submission<'s> {
    pub driver: &'s Driver<'s>,
    pub intent: Intent<'s>,
    pub deadline: Deadline,
    pub tracker: Tracker<'s>,
    pub result: ResultItem,
    /// What this run, or the earlier one that it carries on, did to the spec.
    pub change: Option<SpecChange>,
    pub last_write: LastWrite,
}

/// How one attempt at a write ended.
pub(super) enum Attempt {
    /// The result is complete.
    Ended,
    /// Decide again once something changes.
    Deferred,
    /// Read and decide again, for this reason.
    Again(String),
}

impl<'s> Submission<'s> {
    pub fn new(driver: &'s Driver<'s>, intent: Intent<'s>, tracker: Tracker<'s>) -> Self {
        Self {
            driver,
            intent,
            deadline: Deadline::of_write(intent.options),
            tracker,
            result: ResultItem::new(intent.target.clone(), Outcome::NotAttempted),
            change: None,
            last_write: LastWrite::NotSent,
        }
    }
}
