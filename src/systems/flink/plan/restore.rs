//! `restore`: the manual recovery that the operator asks for.

use super::{parallelism, redeploy, risks};
use crate::model::{
    Facts, Finding, Plan, RestorePoint, RestoreSource, Severity, StartingState, json, standing_loss,
};
use crate::systems::Planning;
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::checkpoints::stored::{self, PathCheck};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::status::ReconciliationState;
use crate::systems::flink::restore_points::candidates::{self, Candidate};
use crate::systems::flink::restore_points::objections;

/// Plans to start the job from the path `from`, or else from its newest restore point that can be
/// trusted.
pub fn plan(
    job: &Job,
    planning: &Planning,
    from: Option<&str>,
    allow_non_restored_state: bool,
    facts: &Facts,
) -> Plan {
    let context = ResourceContext::live(job, facts);
    let timeline = planning.past.timeline;
    // After a loss, only storage tells whether a path is the latest from before it.
    let searches_storage = from.is_none() || standing_loss(timeline).is_some();
    let known = candidates::gather(&context, timeline, searches_storage);
    let is_latest = |path| {
        known
            .newest_trusted()
            .is_some_and(|it| paths::is_at(it, path))
    };
    let state = if from.is_none_or(is_latest) {
        StartingState::Carried
    } else {
        StartingState::Rewound
    };
    let (point, mut findings) = if let Some(path) = from {
        (described(path, known.candidates), Vec::new())
    } else if let Some(latest) = known.newest_trusted().cloned() {
        let doubts = known
            .findings
            .into_iter()
            .filter(|finding| finding.severity != Severity::Info);
        (latest, doubts.map(doubt_about_latest).collect())
    } else {
        return no_restore_point(job, known.findings);
    };
    findings.extend(objections::of_path(&context, timeline, &point));
    if findings
        .iter()
        .any(|finding| finding.code == codes::BAD_RESTORE_PATH)
    {
        return Plan::refused(findings);
    }
    let point = validated(&context, point, &mut findings);
    // The HA metadata of a run that lacks its state points to nothing worth keeping.
    if standing_loss(timeline).is_none() {
        findings.extend(objections::against_ha(&context, &point));
    }
    if from.is_none() {
        findings.extend(objections::against_latest(&context, timeline));
    }

    let mut wanted = job.live.raw.clone();
    if allow_non_restored_state {
        json::set(&mut wanted, &["job", "allowNonRestoredState"], true.into());
    }
    if allow_non_restored_state || context.config.drops_unclaimed_state() {
        findings.push(risks::drops_unclaimed_state());
    }
    if job.reconciliation_is(ReconciliationState::RolledBack) {
        let message = "the live spec is the one that the operator rolled back from, and a restore \
                       would deploy it again";
        let with_old_program = job.suggest("rollback").args([
            "--with-state",
            "--from",
            point.path.as_deref().unwrap_or_default(),
        ]);
        findings.push(
            Finding::acceptable_blocker(codes::OPERATOR_ROLLED_BACK, message)
                .next(with_old_program),
        );
    }
    let mut plan = redeploy::plan(&context, planning, wanted, point, state);
    plan.findings.extend(findings);
    plan
}

/// The path that the user named, with all that is known about it.
fn described(path: &str, known: Vec<Candidate>) -> RestorePoint {
    let known = known
        .into_iter()
        .map(|known| known.point)
        .find(|point| paths::is_at(point, path));
    RestorePoint {
        path: Some(path.to_owned()),
        ..known.unwrap_or(RestorePoint::new(RestoreSource::User))
    }
}

fn no_restore_point(job: &Job, findings: Vec<Finding>) -> Plan {
    let message = "no restore point of this job is known; find one in its storage, \
                   and name it with --from PATH";
    let refusal =
        Finding::hard_blocker(codes::NO_RESTORE_POINT, message).next(job.suggest_storage_search());
    let warnings = findings
        .into_iter()
        .map(|finding| finding.softened(Severity::Warning));
    Plan::refused(warnings.chain([refusal]))
}

fn doubt_about_latest(finding: Finding) -> Finding {
    Finding {
        message: format!(
            "a newer restore point than the one chosen may exist: {}",
            finding.message
        ),
        ..finding.softened(Severity::Warning)
    }
}

/// Checks the point's files in storage. Returns it with what they tell, and adds to `findings` what
/// is wrong with them.
fn validated(
    context: &ResourceContext,
    point: RestorePoint,
    findings: &mut Vec<Finding>,
) -> RestorePoint {
    match stored::validate(point.path.as_deref().unwrap_or_default(), context.facts) {
        PathCheck::Whole {
            point: whole,
            max_parallelism,
        } => {
            let parallelism = parallelism::of(context.wanted, &context.config);
            if let (Some(wanted), Some(most)) = (parallelism, max_parallelism)
                && wanted > i64::from(most)
            {
                let message = format!(
                    "the job's parallelism is {wanted}, but the state was written with a maximum \
                     of {most}"
                );
                findings.push(Finding::acceptable_blocker(
                    codes::PARALLELISM_TOO_HIGH,
                    message,
                ));
            }
            return RestorePoint {
                source: point.source,
                time: point.time.or(whole.time),
                ..whole
            };
        }
        PathCheck::Damaged(damage) => findings.extend(damage),
        PathCheck::Unverified(why) => {
            findings.push(Finding::warning(
                codes::PATH_NOT_VERIFIED,
                format!("the path is not verified, and the operator will not check it: {why}"),
            ));
        }
    }
    point
}
