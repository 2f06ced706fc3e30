//! FlinkBlueGreenDeployment, which we only read. Its status and its check are those of its
//! children.

use serde::Deserialize;

use super::resource::error::OperatorError;
use super::resource::job::Job;
use super::resource::kinds::DEPLOYMENTS;
use super::resource::spec;
use super::resource::status::JobState;
use super::{check, codes, status};
use crate::model::{
    Check, CheckOptions, Facts, Finding, Object, Phase, Selection, Severity, Status,
    codes as general,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BlueGreenStatus {
    blue_green_state: Option<String>,
    error: Option<String>,
}

/// The children that exist.
struct Pair<'f> {
    /// The one that serves, or the only one.
    active: &'f Object,
    /// The incoming one during a transition, or the outgoing one just after it.
    other: Option<&'f Object>,
}

/// The state's name does not tell which children exist: a first deployment and a patch in place
/// count as transitions too.
fn children<'f>(live: &Object, state: &str, facts: &'f Facts) -> Result<Pair<'f>, String> {
    let colours = match state {
        "ACTIVE_BLUE" | "SAVEPOINTING_BLUE" | "TRANSITIONING_TO_GREEN" | "INITIALIZING_BLUE" => {
            ["blue", "green"]
        }
        "ACTIVE_GREEN" | "SAVEPOINTING_GREEN" | "TRANSITIONING_TO_BLUE" => ["green", "blue"],
        _ => return Err("the operator has not deployed it".to_owned()),
    };
    let [first, second] = colours.map(|colour| {
        let name = format!("{}-{colour}", live.name());
        let child = facts.get(&Selection::named(DEPLOYMENTS, live.namespace(), &name));
        child
            .known()
            .map_err(|why| format!("flinkdeployment/{name} could not be read ({why})"))
    });
    // The operator suspends the child of an aborted transition, and leaves it until the next one.
    let is_in_use =
        |other: &&Object| Job::read(other).is_ok_and(|job| !job.live.spec.is_suspended());
    // A dump may hold the serving child alone.
    match (first?, second) {
        (Some(active), other) => Ok(Pair {
            active,
            other: other.unwrap_or_default().filter(is_in_use),
        }),
        (None, only) => Ok(Pair {
            active: only?.ok_or("neither of its FlinkDeployments exists")?,
            other: None,
        }),
    }
}

/// What is wrong with the child that does not serve, in words that name it.
fn about_other(other: &Object, findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    let trouble = findings
        .into_iter()
        .filter(|finding| finding.severity != Severity::Info);
    trouble.map(|finding| Finding {
        message: format!("{}: {}", other.name(), finding.message),
        // Writes to a child are refused, so its advice would lead nowhere.
        next: None,
        ..finding
    })
}

/// The active child's status, with a phase that also tells whether that child runs the template.
pub fn status(live: &Object, facts: &Facts) -> Status {
    let own: BlueGreenStatus = match live.view("/status") {
        Ok(own) => own,
        Err(why) => return status::unreadable(live, &why),
    };
    let state = own.blue_green_state.unwrap_or_default();
    let error = own
        .error
        .filter(|error| !error.is_empty())
        .map(|error| Finding::warning(codes::OPERATOR_ERROR, OperatorError::parse(&error).text()));
    let mut status = match children(live, &state, facts) {
        Ok(Pair { active, other }) => {
            let mut status = status::status(active, facts);
            let incoming = other.map(|other| (other, status::status(other, facts)));
            let current = spec::core(active.spec()) == spec::core(&live.spec()["template"]["spec"]);
            let is_at_rest = state.starts_with("ACTIVE_");
            status.phase = if !is_at_rest {
                let awaited = incoming
                    .as_ref()
                    .map_or(status.phase, |(_, incoming)| incoming.phase);
                if awaited.has_failed() {
                    Phase::UpgradeFailed
                } else {
                    Phase::Progressing
                }
            } else if current {
                status.phase
            } else if error.is_some() {
                Phase::UpgradeFailed
            } else {
                Phase::Pending
            };
            status.summary = format!("{state}; {}: {}", active.name(), status.summary);
            if let Some((other, incoming)) = incoming {
                status
                    .summary
                    .push_str(&format!("; {}: {}", other.name(), incoming.summary));
                status
                    .findings
                    .extend(about_other(other, incoming.findings));
            }
            status
        }
        Err(why) => Status {
            phase: if state.is_empty() {
                Phase::Pending
            } else {
                Phase::Unknown
            },
            summary: why,
            ..Status::default()
        },
    };
    status.wanted_version = spec::version(live.spec());
    status.findings.extend(error);
    status
}

/// The active child's check. While the other child's job runs too, its state counts as well.
pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let state = live
        .view::<BlueGreenStatus>("/status")
        .unwrap_or_default()
        .blue_green_state
        .unwrap_or_default();
    match children(live, &state, facts) {
        Ok(Pair { active, other }) => {
            let mut check = check::check(active, options, facts);
            let runs = |other: &&Object| {
                Job::read(other).is_ok_and(|job| job.state() == JobState::Running)
            };
            if let Some(other) = other.filter(runs) {
                let of_other = check::check(other, options, facts);
                check.verdict = check.verdict.min(of_other.verdict);
                check.findings.extend(about_other(other, of_other.findings));
            }
            check
        }
        Err(why) => Check {
            findings: vec![Finding::warning(general::NOT_READABLE, why)],
            ..Check::default()
        },
    }
}
