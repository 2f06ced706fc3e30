//! The log of `record --watch`.

use crate::model::{Outcome, ResultItem, StartingState};
use crate::output::progress::timestamp;
use crate::output::{Stream, Ui};

/// A timestamped line for each result, with its findings beneath.
pub fn record_log(ui: &Ui, items: &[ResultItem]) -> Vec<String> {
    let mut lines = Vec::new();
    for item in items {
        let target = &item.target;
        let mut line = format!(
            "{} {target} in {}:",
            timestamp(Stream::Out),
            target.namespace
        );
        line.extend(item.revision.map(|number| format!(" revision {number}")));
        line.extend(item.version.as_ref().map(|version| format!(" ({version})")));
        line.push_str(match item.outcome {
            Outcome::Submitted => " is recorded, and being followed",
            Outcome::Succeeded | Outcome::Unchanged => " is rolled out",
            Outcome::Superseded => " was the last",
            Outcome::Failed => " has failed",
            Outcome::RolledBack => " was rolled back by the operator",
            Outcome::TimedOut => " has not come up in time",
            Outcome::Refused | Outcome::NotAttempted | Outcome::Planned => " cannot be recorded",
        });
        line.push_str(match item.state {
            Some(StartingState::Carried) => "; it started from saved state",
            Some(StartingState::Rewound) => "; it started from older state",
            Some(StartingState::Empty) => "; it started with no state",
            Some(StartingState::Unknown) | None => "",
        });
        lines.push(Ui::plain(&line));
        lines.extend(ui.finding_lines(Stream::Out, &item.findings));
    }
    lines
}
