//! Exit codes, which are public.

use crate::model::{
    CheckItem, Failure, FailureReason, Outcome, ResultItem, Skipped, StateProof, Verdict,
};
use crate::planning::options::WriteOptions;

/// The variants are in order of precedence, so `min` picks the exit code of a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Interrupted,
    Usage,
    StateLost,
    Failed,
    TimedOut,
    Refused,
    Error,
    Unknown,
    Done,
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Error => 1,
            Exit::Usage => 2,
            Exit::Refused => 3,
            Exit::Failed => 4,
            Exit::TimedOut => 5,
            Exit::Unknown => 6,
            Exit::StateLost => 7,
            Exit::Interrupted => 130,
        })
    }
}

impl Exit {
    pub fn of_failure(failure: &Failure) -> Self {
        match failure.reason {
            FailureReason::Usage => Exit::Usage,
            FailureReason::Interrupted => Exit::Interrupted,
            _ => Exit::Error,
        }
    }

    pub fn of_checks(items: &[CheckItem], skipped: &[Skipped]) -> Self {
        Self::of_verdicts(items.iter().map(|item| item.check.verdict), skipped)
    }

    pub fn of_verdicts(verdicts: impl Iterator<Item = Verdict>, skipped: &[Skipped]) -> Self {
        match verdicts.min() {
            Some(Verdict::Unsafe) => Exit::Refused,
            Some(Verdict::Unknown) => Exit::Unknown,
            _ => Self::of_skipped(skipped),
        }
    }

    /// A set that could not be listed whole is no all-clear.
    pub fn of_skipped(skipped: &[Skipped]) -> Self {
        if skipped.is_empty() {
            Exit::Done
        } else {
            Exit::Unknown
        }
    }

    /// `write` is `None` for `wait`.
    pub fn of_results(items: &[ResultItem], write: Option<&WriteOptions>) -> Self {
        let of_one = |item: &ResultItem| match item.outcome {
            _ if item.proof == Some(StateProof::Lost) => Exit::StateLost,
            Outcome::Failed | Outcome::RolledBack | Outcome::Superseded => Exit::Failed,
            Outcome::TimedOut => Exit::TimedOut,
            // Exit 3 promises that nothing was changed.
            Outcome::Refused if item.changed => Exit::Failed,
            Outcome::Refused if item.lacks_only_a_rehearsal() => Exit::Unknown,
            Outcome::Refused => Exit::Refused,
            _ if item.met_error() => Exit::Error,
            _ if item.went_unobserved() => Exit::Unknown,
            _ if item.lacks_proof() && write.is_some_and(|write| write.require_proof) => {
                Exit::Unknown
            }
            // The write was followed, and nothing showed whether it took effect.
            Outcome::Submitted if write.is_some_and(|write| write.wait) => Exit::Unknown,
            _ => Exit::Done,
        };
        let left_out =
            |item: &ResultItem| matches!(item.outcome, Outcome::Refused | Outcome::NotAttempted);
        let in_part =
            items.len() > 1 && items.iter().any(|item| item.changed) && items.iter().any(left_out);
        items
            .iter()
            .map(of_one)
            .chain(in_part.then_some(Exit::Failed))
            .min()
            .unwrap_or(Exit::Done)
    }
}
