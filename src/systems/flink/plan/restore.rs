//! `restore`: the manual recovery that the operator asks for.

use super::redeploy;
use crate::model::{Facts, Finding, Plan, RestorePoint, RestoreSource, Severity, json};
use crate::systems::Planning;
use crate::systems::flink::job::{Job, RolloutState};
use crate::systems::flink::paths;
use crate::systems::flink::situation::Situation;
use crate::systems::flink::stored::{self, PathCheck};
use crate::systems::flink::{codes, points, restore_checks};

pub fn plan(
    job: &Job,
    planning: &Planning,
    from: Option<&str>,
    allow_non_restored_state: bool,
    facts: &Facts,
) -> Plan {
    let situation = Situation::live(job, facts);
    let timeline = planning.past.timeline;
    let known = points::gather(&situation, timeline, from.is_none());
    let mut with_paths = known
        .candidates
        .into_iter()
        .filter(|known| known.point.path.is_some());
    let (point, mut findings) = match from {
        Some(path) => {
            let described = with_paths.find(|known| {
                known
                    .point
                    .path
                    .as_deref()
                    .is_some_and(|known| paths::same_path(known, path))
            });
            (
                RestorePoint {
                    path: Some(path.to_owned()),
                    ..described.map_or(RestorePoint::new(RestoreSource::User), |known| known.point)
                },
                Vec::new(),
            )
        }
        None => match with_paths.find(|known| known.trusted) {
            Some(latest) => (
                latest.point,
                known
                    .findings
                    .into_iter()
                    .filter(|f| f.severity != Severity::Info)
                    .map(doubt_about_latest)
                    .collect(),
            ),
            None => {
                let message = "no restore point of this job is known; find one in its storage, and name it with --from PATH";
                let nothing = Finding::refusal(codes::NO_RESTORE_POINT, message)
                    .next(job.suggest("restore-points").args(["--deep"]));
                return Plan::refused(
                    known
                        .findings
                        .into_iter()
                        .map(|finding| finding.softened(Severity::Warning))
                        .chain([nothing]),
                );
            }
        },
    };
    findings.extend(restore_checks::of_path(&situation, timeline, &point));
    if findings
        .iter()
        .any(|finding| finding.code == codes::BAD_RESTORE_PATH)
    {
        return Plan::refused(findings);
    }
    let point = validated(job, point, &mut findings, facts);
    findings.extend(restore_checks::against_ha(&situation, &point));
    if from.is_none() {
        findings.extend(restore_checks::against_latest(&situation, timeline, &point));
    }

    let mut wanted = job.live.raw.clone();
    if allow_non_restored_state {
        json::set(&mut wanted, &["job", "allowNonRestoredState"], true.into());
    }
    if allow_non_restored_state || job.live.spec.drops_unclaimed_state() {
        findings.push(super::drops_unclaimed_state());
    }
    if job.rollout_is(RolloutState::RolledBack) {
        let message = "the live spec is the one that the operator rolled back from, and a restore would deploy it again";
        let with_old_program = job.suggest("rollback").args([
            "--with-state",
            "--from",
            point.path.as_deref().unwrap_or_default(),
        ]);
        findings
            .push(Finding::blocker(codes::OPERATOR_ROLLED_BACK, message).next(with_old_program));
    }
    let mut plan = redeploy::plan(&situation, planning, wanted, point);
    plan.findings.extend(findings);
    plan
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

fn validated(
    job: &Job,
    point: RestorePoint,
    findings: &mut Vec<Finding>,
    facts: &Facts,
) -> RestorePoint {
    match stored::validate(point.path.as_deref().unwrap_or_default(), facts) {
        PathCheck::Whole {
            point: whole,
            max_parallelism,
        } => {
            let parallelism = job.live.spec.job.as_ref().and_then(|job| job.parallelism);
            if let Some((wanted, most)) = parallelism
                .zip(max_parallelism)
                .filter(|(wanted, most)| *wanted > i64::from(*most))
            {
                let message = format!(
                    "the job's parallelism is {wanted}, but the state was written with a maximum of {most}"
                );
                findings.push(Finding::blocker(codes::PARALLELISM_TOO_HIGH, message));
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
