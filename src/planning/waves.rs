//! The order in which a set is changed, and when to stop.

use super::options::{DryRun, WriteOptions};
use super::proposal::{Proposal, Rerun};
use super::request::WriteRequest;
use crate::model::{Finding, Outcome, ResultItem, Skipped, Verb, codes};

/// How far one target of a set has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// An earlier run changed it, and did not see the end.
    Unfinished,
    /// It has what the request asks for, so how it fares says how the others would.
    Changed,
    ToChange,
    /// There is nothing to do to it, and nothing to learn from it.
    Unaffected,
}

impl Standing {
    /// `preview` is the outcome of its dry run.
    pub fn of(proposal: &Proposal, request: &WriteRequest, preview: Outcome) -> Self {
        let has_it = !proposal.writes()
            && (request.verb() == Verb::Upgrade || proposal.standing(request).is_some());
        match (has_it, &proposal.rerun, preview) {
            (true, Rerun::CarryOn(_), _) => Standing::Unfinished,
            (true, _, _) => Standing::Changed,
            (false, _, Outcome::Planned) => Standing::ToChange,
            (false, _, _) => Standing::Unaffected,
        }
    }
}

/// Targets that may be changed at the same time.
#[derive(Debug, PartialEq)]
pub struct Wave<T> {
    pub targets: Vec<T>,
    /// If all of them fail, no later wave begins.
    pub is_trial: bool,
}

/// Those that an earlier run changed come first, or each retry would try a bad change on one more.
/// Then comes one canary, and then the rest.
pub fn in_waves<T>(targets: Vec<T>, standing: impl Fn(&T) -> Standing) -> [Wave<T>; 3] {
    let is_ahead =
        |target: &T| matches!(standing(target), Standing::Unfinished | Standing::Changed);
    let (mut ahead, mut rest): (Vec<_>, Vec<_>) = targets.into_iter().partition(is_ahead);
    ahead.sort_by_key(|target| standing(target) != Standing::Unfinished);
    let canary = rest
        .iter()
        .position(|target| standing(target) == Standing::ToChange)
        .map(|at| rest.remove(at));
    [
        Wave {
            targets: ahead,
            is_trial: true,
        },
        Wave {
            targets: Vec::from_iter(canary),
            is_trial: true,
        },
        Wave {
            targets: rest,
            is_trial: false,
        },
    ]
}

/// Why no more targets are begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    CanaryFailed,
    MaxFailures(usize),
}

impl Stop {
    /// The finding for a target that was left alone.
    pub fn finding(self) -> Finding {
        let why = match self {
            Stop::CanaryFailed => "the canary, which is changed first and alone, failed".to_owned(),
            Stop::MaxFailures(most) => format!("--max-failures ({most}) was reached"),
        };
        Finding::info(codes::STOPPED_EARLY, why)
    }
}

/// Counts how the targets have fared.
#[derive(Debug, Default)]
pub struct Tally {
    failures: usize,
    wave_has_success: bool,
    wave_has_failure: bool,
    pub stop: Option<Stop>,
}

impl Tally {
    pub fn add(&mut self, result: &ResultItem, options: &WriteOptions) {
        if options.skip_blocked && result.outcome == Outcome::Refused && !result.changed {
            return;
        }
        let is_in_doubt =
            result.went_unobserved() || (options.require_proof && result.lacks_proof());
        if result.went_well() && !is_in_doubt {
            self.wave_has_success = true;
        } else {
            self.wave_has_failure = true;
            self.failures += 1;
        }
        if self.failures >= options.max_failures {
            self.stop = Some(Stop::MaxFailures(options.max_failures));
        }
    }

    pub fn end_wave(&mut self, is_trial: bool) {
        if is_trial && self.wave_has_failure && !self.wave_has_success {
            self.stop = Some(Stop::CanaryFailed);
        }
        (self.wave_has_success, self.wave_has_failure) = (false, false);
    }
}

/// A target's result where nothing is written: in a dry run, or since one of the set is blocked.
pub fn held_back(preview: ResultItem, is_set_blocked: bool, dry_run: DryRun) -> ResultItem {
    match preview.outcome {
        Outcome::Planned if is_set_blocked => {
            let why = Finding::info(
                codes::STOPPED_EARLY,
                "another target of the set was refused",
            );
            left_alone(preview, Outcome::NotAttempted, why)
        }
        Outcome::Refused if dry_run == DryRun::None => ResultItem {
            steps: Vec::new(),
            ..preview
        },
        _ => preview,
    }
}

/// Names a target that `--skip-blocked` left out, with its blockers.
pub fn skipped(preview: &ResultItem) -> Skipped {
    let blockers = preview.findings.iter().filter(|finding| finding.blocks());
    let codes: Vec<_> = blockers.map(|blocker| blocker.code.name).collect();
    Skipped::of(
        &preview.target,
        format!("it is blocked by {}", codes.join(", ")),
    )
}

/// The result of a target whose plan is not carried out.
pub fn left_alone(mut preview: ResultItem, outcome: Outcome, why: Finding) -> ResultItem {
    preview.findings.push(why);
    ResultItem {
        outcome,
        steps: Vec::new(),
        ..preview
    }
}

/// Whether nothing at all may be written, given each target's plan.
pub fn is_blocked<'p>(
    mut previews: impl Iterator<Item = &'p ResultItem>,
    options: &WriteOptions,
) -> bool {
    if options.skip_blocked {
        previews.all(|preview| !preview.went_well())
    } else {
        previews.any(|preview| !preview.went_well())
    }
}

#[cfg(test)]
mod tests;
