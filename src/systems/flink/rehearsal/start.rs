//! Whether a release would get as far as a graph. The old program's probe is the control: what
//! fails for a program that is known to run is the probe's doing, and not the release's.

use super::fit::doubt;
use super::probe::{Outcome, Report};
use crate::health::log;
use crate::model::{Finding, Severity};
use crate::systems::flink::codes;
use crate::systems::flink::resource::version::FlinkVersion;

/// One probe's outcome, with the version of Flink that its spec names.
#[derive(Clone, Copy)]
pub struct Tried<'t> {
    pub outcome: &'t Outcome,
    pub stated_version: Option<FlinkVersion>,
}

/// What speaks against the `new` program. `old` is the same outcome if the program is the same.
pub fn findings(new: Tried, old: Option<Tried>) -> Vec<Finding> {
    let control = old.map(|old| old.outcome);
    let of_control = control.and_then(Outcome::report);
    let blame = |is_shared: bool, code, message: String| {
        if is_shared {
            doubt(format!(
                "{message}; the program that is known to run fails in the probe's pod too, so that \
                 may lack something which a JobManager has"
            ))
        } else {
            Finding::acceptable_blocker(code, message)
        }
    };
    let report = match new.outcome {
        Outcome::Reported(report) => report,
        Outcome::NotTried(why) => return vec![doubt(why)],
        Outcome::CannotStart { why, is_the_image } => {
            let is_shared = matches!(
                control,
                Some(Outcome::CannotStart {
                    is_the_image: false,
                    ..
                })
            );
            let message = format!("its pod cannot start: {why}");
            return vec![blame(
                is_shared && !is_the_image,
                codes::RELEASE_CANNOT_START,
                message,
            )];
        }
    };
    let mut findings = Vec::new();
    if let Some(error) = &report.settings_error {
        let finding = Finding::acceptable_blocker(
            codes::SETTINGS_REJECTED,
            format!("Flink rejects the configuration: {}", log::gist(error)),
        );
        // The old job runs with this very fault, so Flink never reads that setting.
        if of_control.is_none_or(|old| old.settings_error != report.settings_error) {
            findings.push(finding);
        }
    }
    if let Some(error) = &report.program_error {
        let is_shared = of_control.is_some_and(|old| old.program_error.is_some());
        let message = format!("the program builds no job: {}", log::gist(error));
        findings.push(blame(is_shared, codes::RELEASE_CANNOT_START, message));
    } else if report.operators.is_none() && findings.is_empty() {
        findings.push(doubt(new.outcome.obstacle()));
    }
    if let Some((found, stated)) = mismatch(report, new.stated_version) {
        let message = format!(
            "the image has Flink {found}, but spec.flinkVersion says {stated}, which is what the \
             operator goes by"
        );
        let finding = Finding::acceptable_blocker(codes::FLINK_VERSION_MISMATCH, message);
        let before = old.and_then(|old| mismatch(of_control?, old.stated_version));
        findings.push(if before == Some((found, stated)) {
            finding.softened(Severity::Warning)
        } else {
            finding
        });
    }
    findings
}

/// The version in the image and the one in the spec, if they differ.
fn mismatch(report: &Report, stated: Option<FlinkVersion>) -> Option<(FlinkVersion, FlinkVersion)> {
    let (found, stated) = (FlinkVersion::parse(&report.flink)?, stated?);
    (found != stated).then_some((found, stated))
}
