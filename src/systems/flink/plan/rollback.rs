//! A rollback: an ordinary change to an earlier program, or with `--with-state` a redeploy of it.

use crate::systems::flink::paths;
use serde_json::Value;

use super::change::change;
use super::rebuild::rebuild;
use super::{fresh_nonce, redeploy};
use crate::model::{
    Facts, Finding, Plan, RestorePoint, RestoreSource, Revision, RollbackOptions, Severity, Source,
    UpgradeMode, Verb, codes as general, json,
};
use crate::systems::Planning;
use crate::systems::flink::job::{Job, JobState, RolloutState, Shape};
use crate::systems::flink::situation::Situation;
use crate::systems::flink::spec::{self, Spec};
use crate::systems::flink::{codes, pods, points, restore_checks, sightings};

pub fn plan(job: &Job, planning: &Planning, options: &RollbackOptions, facts: &Facts) -> Plan {
    let choice = &planning.choice;
    let Some(revision) = choice.revision else {
        return Plan::refused(choice.findings.clone());
    };
    if job.shape == Shape::SessionCluster && *options != RollbackOptions::default() {
        return Plan::refused([Finding::refusal(
            general::UNSUPPORTED,
            "a session cluster has no state or upgrade mode of its own",
        )]);
    }
    let mut wanted = rebuild(
        revision.spec(),
        revision.seen.source == Source::Operator,
        job,
    );
    if let Some(mode) = options.upgrade_mode {
        json::set(
            &mut wanted,
            &["job", "upgradeMode"],
            mode.to_string().into(),
        );
    }
    if options.allow_non_restored_state {
        json::set(&mut wanted, &["job", "allowNonRestoredState"], true.into());
    }
    let stuck = job.error.as_ref().is_some_and(|error| error.is_fatal());
    let mut plan = match () {
        () if job.rollout_is(RolloutState::RollingBack) && !stuck => Plan {
            spec: Some(wanted),
            deferred: Some(
                "the operator is rolling back by itself; that must end first".to_owned(),
            ),
            effect: "once the operator has finished, the spec is brought into line with what runs"
                .to_owned(),
            ..Plan::default()
        },
        () if options.with_state => with_state(
            job,
            planning,
            revision,
            wanted,
            options.from.as_deref(),
            facts,
        ),
        () => {
            let plan = keeping_state(job, planning, revision, wanted.clone(), options, facts);
            if plan.is_blocked() && planning.is_automatic {
                from_rejected_savepoint(job, planning, revision, wanted, facts).unwrap_or(plan)
            } else {
                plan
            }
        }
    };
    plan.toward = Some(revision.number);
    plan.findings.extend(choice.findings.iter().cloned());
    if plan.first.is_some() {
        plan.findings
            .extend(left_by_the_bad_release(job, revision, options, facts));
    }
    plan
}

fn keeping_state(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    mut wanted: Value,
    options: &RollbackOptions,
    facts: &Facts,
) -> Plan {
    let same_program = spec::canonical(&wanted) == spec::canonical(&job.live.raw);
    // The operator takes no notice of these flags by themselves, so a second try at a failed rollback needs a push.
    if same_program
        && wanted != job.live.raw
        && job.state() != JobState::Running
        && !job.is_stopped()
        && job.shape != Shape::SessionCluster
    {
        json::set(
            &mut wanted,
            &["restartNonce"],
            fresh_nonce(job, planning.past.timeline, |spec| spec.restart_nonce).into(),
        );
    }
    let mut plan = change(
        job,
        wanted,
        &format!("set the spec to that of revision {}", revision.number),
        facts,
    );
    let through_ha = plan
        .state
        .as_ref()
        .and_then(|state| state.point.as_ref())
        .is_some_and(|point| point.source == RestoreSource::HaMetadata);
    for finding in &mut plan.findings {
        match finding.code {
            codes::JOB_FINISHED if !planning.choice.explicit => {
                *finding = Finding::blocker(
                    codes::JOB_FINISHED,
                    "the job has finished, which is healthy and no reason to roll back; this would run the old program",
                );
            }
            codes::MANUAL_RESTORE_REQUIRED | codes::OPERATOR_WOULD_WAIT
                if finding.blocks()
                    && job.real_status_path().is_some()
                    && job.shape == Shape::Application =>
            {
                finding.next = Some(job.suggest("rollback").args([
                    "--to-revision",
                    &revision.id,
                    "--with-state",
                ]));
            }
            _ => {}
        }
    }
    if through_ha
        && !same_program
        && job.is_stable()
        && job.state() == JobState::Running
        && !options.allow_non_restored_state
    {
        let message = "if the release being left added a stateful operator, the old program will reject its checkpoint, and Flink then deletes the HA metadata; going through a savepoint leaves a way back";
        let via_savepoint = job.suggest("rollback").args([
            "--to-revision",
            &revision.id,
            "--upgrade-mode",
            "savepoint",
        ]);
        plan.findings
            .push(Finding::warning(codes::HA_RESTORE_RISK, message).next(via_savepoint));
    }
    plan
}

/// A release that rejected its savepoint has never run, so going back to that savepoint rewinds nothing. It takes a
/// redeploy, since Flink deletes the HA metadata of such a job, and the operator then waits for ever.
fn from_rejected_savepoint(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    wanted: Value,
    facts: &Facts,
) -> Option<Plan> {
    let given = sightings::started_from(job)?.path?;
    if job.is_stable() || !pods::has_logged_rejection_of(&given, job, facts) {
        return None;
    }
    let mut plan = with_state(job, planning, revision, wanted, None, facts);
    let planned = plan.state.as_ref()?.point.as_ref()?.path.as_deref()?;
    if !paths::same_path(planned, &given) {
        return None;
    }
    // Flink has just read it.
    plan.findings
        .retain(|finding| finding.code != codes::PATH_NOT_VERIFIED);
    Some(plan)
}

/// A rollback keeps the live steering, so it must say when that came with the bad release.
fn left_by_the_bad_release(
    job: &Job,
    revision: &Revision,
    options: &RollbackOptions,
    facts: &Facts,
) -> Vec<Finding> {
    let (live, earlier) = (
        &job.live.spec,
        Spec::of(revision.spec()).unwrap_or_default(),
    );
    let mut findings = Vec::new();
    // The operator records a first deployment as stateless whatever the user chose, so its word proves nothing.
    let may_have_kept_state = revision.seen.source == Source::Operator
        && Situation::new(job, &earlier, facts).config.checkpoints();
    if live.stated_mode() == Some(UpgradeMode::Stateless)
        && options.upgrade_mode.is_none()
        && (earlier.is_stateful() || may_have_kept_state)
        || (live.stated_mode().is_none() && earlier.is_stateful() && options.upgrade_mode.is_none())
    {
        let was = if earlier.is_stateful() {
            format!("was {}", earlier.upgrade_mode())
        } else {
            "may have kept its state".to_owned()
        };
        let mode = if earlier.is_stateful() {
            earlier.upgrade_mode()
        } else {
            UpgradeMode::Savepoint
        };
        let message = format!(
            "the live upgrade mode is stateless, and a rollback keeps it, but revision {} {was}",
            revision.number
        );
        let finding =
            Finding::blocker(codes::MODE_WEAKENED, message).next(job.suggest("rollback").args([
                "--to-revision",
                &revision.id,
                "--upgrade-mode",
                &mode.to_string(),
            ]));
        findings.push(if options.with_state {
            finding.softened(Severity::Warning)
        } else {
            finding
        });
    }
    if live.drops_unclaimed_state()
        && !earlier.drops_unclaimed_state()
        && !options.allow_non_restored_state
    {
        let message = format!(
            "allowNonRestoredState was turned on after revision {}, and a rollback keeps it: state that the old program lacks would be dropped without a word",
            revision.number
        );
        findings.push(
            Finding::blocker(codes::NON_RESTORED_STATE, message).next(
                job.suggest("upgrade")
                    .args(["--set", "spec.job.allowNonRestoredState=false"]),
            ),
        );
    }
    findings
}

fn with_state(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    wanted: Value,
    from: Option<&str>,
    facts: &Facts,
) -> Plan {
    let situation = Situation::live(job, facts);
    let timeline = planning.past.timeline;
    let point = from
        .map(|path| RestorePoint::at(RestoreSource::User, path))
        .or_else(|| state_before_leaving(&situation, timeline, revision));
    let Some(point) = point else {
        let message = format!(
            "no savepoint from before the release that followed revision {} is known; find one, and name it with --from",
            revision.number
        );
        return Plan::refused([Finding::refusal(codes::NO_RESTORE_POINT, message)
            .next(job.suggest("restore-points").args(["--deep"]))]);
    };
    let mut findings = restore_checks::of_path(&situation, timeline, &point);
    if point.may_be_deleted || from.is_some() {
        let message =
            "the path is not looked at, here or by the operator; make sure that it still exists";
        findings.push(
            Finding::warning(codes::PATH_NOT_VERIFIED, message)
                .next(job.suggest("restore-points").args(["--deep"])),
        );
    }
    let mut plan = redeploy::plan(&situation, planning, wanted, point);
    plan.findings.extend(findings);
    plan
}

/// The newest state that the program of `revision` wrote before another took its place.
fn state_before_leaving(
    situation: &Situation,
    timeline: &[Revision],
    revision: &Revision,
) -> Option<RestorePoint> {
    let program = spec::program(revision.spec());
    let leaving = timeline.iter().find(|later| {
        later.number > revision.number && later.applied && spec::program(later.spec()) != program
    })?;
    let rewound = matches!(leaving.verb, Some(Verb::Restore | Verb::Rollback))
        && leaving.started_from.is_some()
        && leaving.seen.restore_points.is_empty();
    let started_from = leaving.seen.restore_points.first().or(leaving
        .started_from
        .as_ref()
        .filter(|point| point.source == RestoreSource::Status));
    let now_deployed = || {
        let deployed = situation.job.reconciled.as_ref().filter(|deployed| {
            spec::program(&deployed.written.raw) == spec::program(leaving.spec())
        });
        deployed
            .filter(|_| revision.seen.last_good || leaving.current)
            .and_then(|_| sightings::started_from(situation.job))
    };
    let known = points::gather(situation, timeline, false).candidates;
    // A release that something else deployed may have been restarted since, from a savepoint of its own.
    let earlier = || {
        timeline.iter().filter(|earlier| {
            earlier.number < leaving.number && spec::program(earlier.spec()) == program
        })
    };
    let is_from_before = |point: &RestorePoint| {
        let wrote = |revision: &Revision| {
            let writer = point.path.as_deref().and_then(paths::writer_of);
            revision
                .seen
                .job_id
                .as_deref()
                .zip(writer)
                .is_some_and(|(id, writer)| id.starts_with(writer))
        };
        let recorded_then = earlier()
            .flat_map(|earlier| &earlier.seen.restore_points)
            .any(|then| then.path == point.path);
        let successor_never_ran = revision.seen.last_good;
        (leaving.verb.is_some() && !leaving.follows_gap)
            || successor_never_ran
            || recorded_then
            || (earlier().any(wrote) && !wrote(leaving))
    };
    if let Some(point) = started_from
        .cloned()
        .or_else(now_deployed)
        .filter(|point| !rewound && is_from_before(point))
    {
        let described = known.into_iter().map(|known| known.point).find(|known| {
            known
                .path
                .as_ref()
                .zip(point.path.as_ref())
                .is_some_and(|(a, b)| paths::same_path(a, b))
        });
        return described.or(Some(point));
    }
    // A checkpoint from then is long gone; a savepoint is not.
    let is_savepoint = |point: &RestorePoint| {
        point
            .path
            .as_deref()
            .is_some_and(|path| paths::checkpoint_number(path).is_none())
    };
    let in_time = |point: &RestorePoint| {
        point
            .time
            .zip(leaving.seen.time)
            .is_some_and(|(taken, left)| taken <= left)
    };
    known
        .into_iter()
        .filter(|known| known.trusted)
        .map(|known| known.point)
        .find(|point| is_savepoint(point) && in_time(point) && is_from_before(point))
}
