//! FlinkBlueGreenDeployment, which is only read: its active child speaks for it.

use serde::Deserialize;

use super::{DEPLOYMENTS, Flink, codes, error::OperatorError, spec};
use crate::model::{
    Check, CheckOptions, Facts, Finding, Object, Phase, Selection, Status, codes as general,
};
use crate::systems::System;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BlueGreenStatus {
    blue_green_state: Option<String>,
    error: Option<String>,
}

/// The child that serves, and whether the parent is at rest.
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

pub fn status(live: &Object, facts: &Facts) -> Status {
    let own: BlueGreenStatus = match live.view("/status") {
        Ok(own) => own,
        Err(why) => return super::status::unreadable(live, &why),
    };
    let state = own.blue_green_state.unwrap_or_default();
    let error = own
        .error
        .filter(|error| !error.is_empty())
        .map(|error| Finding::warning(codes::OPERATOR_ERROR, OperatorError::parse(&error).text()));
    let mut status = match active(live, &state, facts) {
        Ok((child, at_rest)) => {
            let status = Flink.status(child, facts);
            let current = spec::core(child.spec()) == spec::core(&live.spec()["template"]["spec"]);
            let phase = match () {
                () if !at_rest => Phase::Progressing,
                () if !current && error.is_some() => Phase::UpgradeFailed,
                () if !current => Phase::Pending,
                () => status.phase,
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

pub fn check(live: &Object, options: &CheckOptions, facts: &Facts) -> Check {
    let state = live
        .view::<BlueGreenStatus>("/status")
        .unwrap_or_default()
        .blue_green_state
        .unwrap_or_default();
    match active(live, &state, facts) {
        Ok((child, _)) => Flink.check(child, options, facts),
        Err(why) => Check {
            findings: vec![Finding::warning(general::NOT_READABLE, why)],
            ..Check::default()
        },
    }
}
