//! `check -f`: whether a spec is set up to keep state, and how a new job would start from it.

use serde_json::Value;

use crate::model::{
    Check, Facts, Finding, RestorePoint, RestoreSource, Revision, Severity, Verdict,
};
use crate::systems::Past;
use crate::systems::flink::observe::config::{
    CHECKPOINT_DIRECTORY, CHECKPOINT_INTERVAL, HA_DIRECTORY, HaKind, SAVEPOINT_DIRECTORY,
};
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::{deployment, pod_disk, validate};
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::restore_points::first_start;
use crate::systems::flink::{codes, runs};

/// The verdict is that on a spec with no blocker.
pub fn check(past: &Past, wanted: &Value, facts: &Facts) -> Check {
    let (Ok(job), Some(spec)) = (Job::read(past.live), Spec::of(wanted)) else {
        let message = "the spec has a field of the wrong type, or an unknown upgradeMode";
        return Check {
            findings: vec![Finding::hard_blocker(codes::INVALID_SPEC, message)],
            ..Check::default()
        };
    };
    let context = ResourceContext::new(&job, &spec, facts);
    let mut check = Check {
        verdict: Verdict::Stateless,
        ..Check::default()
    };
    if spec.job.is_some() && !context.config.is_stateless() {
        check.verdict = Verdict::Safe;
        check.findings = of_settings(&context);
    }
    if !past.exists {
        let findings = &mut check.findings;
        findings.extend(validate::rejections_of_new(&context, wanted));
        findings.extend(deployment::failures(&context));
        findings.extend(of_first_start(&context, past.timeline));
        let path = spec.initial_path();
        check.restore_point = path.map(|path| RestorePoint::at(RestoreSource::Spec, path));
    }
    check
}

/// What a job that is meant to keep state lacks for that.
fn of_settings(context: &ResourceContext) -> Vec<Finding> {
    let config = &context.config;
    let mut findings = Vec::new();
    // Defaults that cannot be seen may hold what the spec leaves out.
    let lack = |code, is_certain: bool, message: &str| {
        if is_certain {
            Finding::acceptable_blocker(code, message)
        } else {
            Finding::warning(
                code,
                format!("unless the operator's defaults say otherwise, {message}"),
            )
        }
    };
    if context.wanted.stated_mode().is_none() {
        let places = [&[CHECKPOINT_INTERVAL], &CHECKPOINT_DIRECTORY[..]].concat();
        if config.text(&places).is_none() {
            return findings;
        }
        let message = "the job checkpoints, but upgradeMode is left out and so is stateless: every \
                       change will start it empty";
        findings.push(Finding::acceptable_blocker(codes::STATE_DISCARDED, message));
    }
    if let kind @ (HaKind::Off | HaKind::Unknown(_)) = config.ha() {
        let message = "HA is off, so nothing would point a new JobManager to the latest checkpoint";
        findings.push(lack(codes::NO_HA, kind == HaKind::Off, message));
    }
    if config.text(&[CHECKPOINT_INTERVAL]).is_none() {
        let message = format!(
            "{CHECKPOINT_INTERVAL} is not set, so unless the program sets it, a failure takes the \
             job back to where it started"
        );
        findings.push(Finding::warning(codes::NO_CHECKPOINTS, message));
    }
    let directories = [
        ("checkpoints", CHECKPOINT_DIRECTORY),
        ("savepoints", SAVEPOINT_DIRECTORY),
        ("HA files", HA_DIRECTORY),
    ];
    let on_pod_disk = |(what, keys): (&str, [&str; 3])| {
        pod_disk::lost_with_pods(context, what, config.text(&keys)?)
    };
    findings.extend(directories.into_iter().find_map(on_pod_disk));
    findings
}

/// What speaks against the state that a new job would start from.
fn of_first_start(context: &ResourceContext, timeline: &[Revision]) -> Option<Finding> {
    let Some(path) = context.wanted.initial_path() else {
        return first_start::leaves_state_behind(context, timeline);
    };
    if let Some(earlier) = timeline.iter().rfind(|it| runs::has_run_from(it, path)) {
        let message = format!(
            "it would start from {path}, which an earlier job of this name has gone on from \
             (revision {})",
            earlier.number
        );
        let finding = Finding::acceptable_blocker(codes::STALE_RESTORE_PATH, message);
        return Some(finding.next(context.job.suggest_storage_search()));
    }
    let message = format!(
        "it starts from {path}, and will again whenever it is created anew, however old that is by \
         then; take initialSavepointPath out once it runs"
    );
    let later_state = first_start::leaves_state_behind(context, timeline);
    let finding = later_state.unwrap_or(Finding::warning(codes::STALE_RESTORE_PATH, message));
    Some(finding.softened(Severity::Warning))
}
