//! What a request has to rehearse, and what the result means for it.

use super::guards;
use super::options::WriteOptions;
use super::proposal::Proposal;
use crate::model::{Code, Finding, Outcome, Rehearsal, ResultItem, Severity, Trial, codes};

/// The step that a plan with `--rehearse` begins with.
pub const STEP: &str = "rehearse: run main() of the new program and of the old, each in a pod of \
                        its own, up to where it submits its job";

/// These stop a release, whatever state it is given.
const REJECTIONS: [Code; 3] = [codes::REJECTED, codes::UNKNOWN_FIELD, codes::INVALID_SPEC];

/// The release that `proposal` would deploy, with the state at `from` if that is given.
pub fn trial(proposal: &Proposal, from: Option<&str>) -> Trial {
    let planned = proposal
        .plan
        .state
        .as_ref()
        .and_then(|it| it.point.as_ref());
    // No difference between the specs tells that the resource is created again from a path.
    let from = match from {
        None if proposal.recreates() => planned.and_then(|point| point.path.as_deref()),
        from => from,
    };
    Trial {
        live: proposal.live.clone(),
        wanted: proposal.wanted_spec().clone(),
        from: from.map(str::to_owned),
    }
}

/// For `rehearse` alone: the answer, if the plan leaves no release to try.
pub fn refusal(proposal: &Proposal) -> Option<Rehearsal> {
    let plan = &proposal.plan;
    (plan.spec.is_none() && plan.is_blocked()).then(|| Rehearsal {
        findings: plan.findings.clone(),
        ..Rehearsal::default()
    })
}

/// For `rehearse` alone: adds what would stop the write, so that nothing is called safe which
/// `upgrade` refuses. State that the user has named is not the plan's, which then only warns.
pub fn add_plan(
    rehearsal: &mut Rehearsal,
    proposal: &Proposal,
    trial: &Trial,
    options: &WriteOptions,
) {
    let is_new = |blocker: &&Finding| rehearsal.findings.iter().all(|it| it.code != blocker.code);
    let blockers = proposal.plan.findings.iter().filter(|it| it.blocks());
    let blockers: Vec<_> = blockers.filter(is_new).cloned().collect();
    for blocker in blockers {
        let is_moot = trial.from.is_some() && !REJECTIONS.contains(&blocker.code);
        rehearsal.findings.push(if is_moot {
            blocker.softened(Severity::Warning)
        } else {
            blocker
        });
    }
    guards::accept(&mut rehearsal.findings, options);
}

/// Takes a rehearsal into the preview of its write. Returns the options with which that write is
/// planned from now on, so that its result and its record have these findings too.
pub fn add_to_write(
    preview: &mut ResultItem,
    rehearsal: Rehearsal,
    options: &WriteOptions,
) -> WriteOptions {
    let mut findings = rehearsal.findings.clone();
    guards::accept(&mut findings, options);
    if findings.iter().any(Finding::blocks) {
        preview.outcome = Outcome::Refused;
    }
    findings.retain(|finding| !preview.findings.contains(finding));
    preview.findings.extend(findings);
    WriteOptions {
        rehearsed: rehearsal.findings,
        ..options.clone()
    }
}
