//! The status that commands go by: the system's own, with what history says of the job's state.

use jiff::Timestamp;
use serde::Deserialize;

use crate::history::{History, continuity};
use crate::model::{Continuity, Facts, Finding, Object, Phase, Run, StartingState, Status, Target};
use crate::systems::System;

/// `first_seen` is the resource as this command first saw it, if it has looked before.
pub fn status(
    system: &dyn System,
    live: &Object,
    first_seen: Option<&Object>,
    facts: &Facts,
) -> Status {
    let (mut status, target) = (system.status(live, facts), Target::of(live));
    status.since = status.since.or_else(|| phase_began(status.phase, live));
    let Some(run) = status.run.take() else {
        return status;
    };
    if facts.in_set || run.first_checkpoint.is_none() {
        let lost = continuity::recorded_loss(&target, &run, facts);
        let finding = lost.as_ref().map(|lost| continuity::loss(lost, &target));
        add_run(&mut status, lost.as_ref(), finding);
    } else {
        let history = History::of_run(*run, live, first_seen, system, facts);
        add_history(&mut status, &history, &target);
    }
    status
}

/// Adds to a system's own status what `history` says of the present run.
pub fn add_history(status: &mut Status, history: &History, target: &Target) {
    add_run(
        status,
        history.run.as_ref(),
        continuity::finding(history, target),
    );
}

fn add_run(status: &mut Status, run: Option<&Run>, finding: Option<Finding>) {
    let Some(run) = run else { return };
    status.state = Some(run.state);
    let start = match (run.state, run.continuity) {
        (StartingState::Carried, _) => Some("from saved state"),
        (StartingState::Rewound, _) => Some("from older state than it had reached"),
        (StartingState::Empty, Continuity::Kept) => Some("with no state, as a new job does"),
        (StartingState::Empty, _) => Some("with no state"),
        (StartingState::Unknown, _) => None,
    };
    status
        .details
        .extend(start.map(|words| ("Started", words.to_owned())));
    status.findings.extend(finding);
    if run.is_lost() && matches!(status.phase, Phase::Ready | Phase::Progressing) {
        status.phase = Phase::Degraded;
        status.since = run.started;
        "it runs without its state".clone_into(&mut status.summary);
    }
}

/// When a phase began, by the conventions that all resources share.
fn phase_began(phase: Phase, live: &Object) -> Option<Timestamp> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Condition {
        last_transition_time: Option<String>,
    }
    match phase {
        Phase::Deleting => live.meta.deletion_timestamp,
        Phase::Pending => live.last_written(),
        // No condition need have changed for these.
        Phase::Degraded | Phase::Unknown => None,
        _ => {
            let conditions: Vec<Condition> = live.view("/status/conditions").ok()?;
            let times = conditions
                .into_iter()
                .filter_map(|it| it.last_transition_time);
            times.filter_map(|time| time.parse().ok()).max()
        }
    }
}
