//! FlinkBlueGreenDeployment, which we only read. Its status and its check are those of its active
//! child.

use serde::Deserialize;

use super::resource::error::OperatorError;
use super::resource::kinds::DEPLOYMENTS;
use super::resource::spec;
use super::{check, codes, status};
use crate::model::{
    Check, CheckOptions, Facts, Finding, Object, Phase, Selection, Status, codes as general,
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BlueGreenStatus {
    blue_green_state: Option<String>,
    error: Option<String>,
}

/// The child that serves, and whether no transition to the other child is under way.
fn active<'f>(live: &Object, state: &str, facts: &'f Facts) -> Result<(&'f Object, bool), String> {
    let colour = match state {
        "ACTIVE_BLUE" | "SAVEPOINTING_BLUE" | "TRANSITIONING_TO_GREEN" | "INITIALIZING_BLUE" => {
            "blue"
        }
        "ACTIVE_GREEN" | "SAVEPOINTING_GREEN" | "TRANSITIONING_TO_BLUE" => "green",
        _ => return Err("the operator has not deployed it".to_owned()),
    };
    let name = format!("{}-{colour}", live.name());
    let child = facts
        .get(&Selection::named(DEPLOYMENTS, live.namespace(), &name))
        .known();
    let child = child.map_err(|why| format!("flinkdeployment/{name} could not be read ({why})"))?;
    Ok((
        child.ok_or(format!("flinkdeployment/{name} does not exist"))?,
        state.starts_with("ACTIVE_"),
    ))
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
    let mut status = match active(live, &state, facts) {
        Ok((child, at_rest)) => {
            let status = status::status(child, facts);
            let current = spec::core(child.spec()) == spec::core(&live.spec()["template"]["spec"]);
            let phase = if !at_rest {
                Phase::Progressing
            } else if current {
                status.phase
            } else if error.is_some() {
                Phase::UpgradeFailed
            } else {
                Phase::Pending
            };
            Status {
                phase,
                summary: format!("{state}; {}: {}", child.name(), status.summary),
                ..status
            }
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

/// The active child's check.
pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let state = live
        .view::<BlueGreenStatus>("/status")
        .unwrap_or_default()
        .blue_green_state
        .unwrap_or_default();
    match active(live, &state, facts) {
        Ok((child, _)) => check::check(child, options, facts),
        Err(why) => Check {
            findings: vec![Finding::warning(general::NOT_READABLE, why)],
            ..Check::default()
        },
    }
}
