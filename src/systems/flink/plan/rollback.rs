//! A rollback: an ordinary change to an earlier program, or with `--with-state` a redeploy of it.

use serde_json::Value;

use super::change::change;
use super::earlier_spec::rebuild;
use super::nonce::fresh_nonce;
use super::{earlier_state, redeploy};
use crate::model::{
    Facts, Finding, FirstStep, Plan, RestorePoint, RestoreSource, Revision, RollbackOptions,
    Severity, Source, StartingState, UpgradeMode, codes as general, json,
};
use crate::systems::Planning;
use crate::systems::flink::checkpoints::paths;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::spec::{self, Spec};
use crate::systems::flink::resource::status::{JobState, ReconciliationState};
use crate::systems::flink::restore_points::objections;
use crate::systems::flink::status::pods;
use crate::systems::flink::{codes, history};

/// Plans to go back to the revision that history has chosen.
pub fn plan(job: &Job, planning: &Planning, options: &RollbackOptions, facts: &Facts) -> Plan {
    let choice = &planning.choice;
    let Some(revision) = choice.revision else {
        return Plan::refused(choice.findings.clone());
    };
    if job.resource_type == ResourceType::SessionCluster && *options != RollbackOptions::default() {
        return Plan::refused([Finding::hard_blocker(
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
    let operator_is_rolling_back =
        job.reconciliation_is(ReconciliationState::RollingBack) && !job.has_fatal_error();
    let mut plan = if operator_is_rolling_back {
        Plan {
            spec: Some(wanted),
            first: FirstStep::Defer {
                reason: "the operator is rolling back by itself; that must end first".to_owned(),
                then: None,
            },
            effect: "once the operator has finished, the spec is brought into line with what runs"
                .to_owned(),
            ..Plan::default()
        }
    } else if options.with_state {
        with_state(
            job,
            planning,
            revision,
            wanted,
            options.from.as_deref(),
            facts,
        )
    } else {
        let plan = keeping_state(job, planning, revision, wanted.clone(), options, facts);
        if planning.is_automatic && lacks_only_a_way_to_the_state(&plan) {
            from_unused_state(job, planning, revision, wanted, facts).unwrap_or(plan)
        } else {
            plan
        }
    };
    plan.toward = Some(revision.number);
    plan.findings.extend(choice.findings.iter().cloned());
    if plan.step().is_some() {
        // A rollback keeps the live steering fields, so it must say when those came with the bad
        // release.
        let earlier = Spec::of(revision.spec()).unwrap_or_default();
        plan.findings
            .extend(weakened_mode(job, revision, &earlier, options, facts));
        plan.findings
            .extend(newly_dropping_state(job, revision, &earlier, options));
    }
    plan
}

/// The ordinary rollback, in which the old program carries on from the present state.
fn keeping_state(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    mut wanted: Value,
    options: &RollbackOptions,
    facts: &Facts,
) -> Plan {
    let same_program = spec::canonical(&wanted) == spec::canonical(&job.live.raw);
    // A change of the upgrade mode or of allowNonRestoredState alone makes the operator do nothing,
    // so a second try at a failed rollback needs a restart nonce.
    if same_program
        && wanted != job.live.raw
        && job.state() != JobState::Running
        && !job.is_stopped()
        && job.resource_type != ResourceType::SessionCluster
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
                *finding = Finding::acceptable_blocker(
                    codes::JOB_FINISHED,
                    "the job has finished, which is healthy and no reason to roll back; this \
                     would run the old program",
                );
            }
            codes::MANUAL_RESTORE_REQUIRED | codes::OPERATOR_WOULD_WAIT
                if finding.blocks()
                    && (job.real_status_path().is_some()
                        || noted_checkpoint(job, planning, facts).is_some())
                    && job.resource_type == ResourceType::Application =>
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
        let message = "if the release being left added a stateful operator, the old program will \
                       reject its checkpoint, and Flink then deletes the HA metadata; going \
                       through a savepoint leaves a way back";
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

/// Whether `plan` is blocked, and by nothing but that the operator would not find the state. A
/// redeploy gets past that, and is no answer to any other blocker.
fn lacks_only_a_way_to_the_state(plan: &Plan) -> bool {
    let lifted = [codes::MANUAL_RESTORE_REQUIRED, codes::OPERATOR_WOULD_WAIT];
    let mut blockers = plan.findings.iter().filter(|finding| finding.blocks());
    plan.is_blocked() && blockers.all(|blocker| lifted.contains(&blocker.code))
}

/// The checkpoint that our record has noted for a release which failed as it restored from HA
/// metadata.
fn noted_checkpoint<'p>(
    job: &Job,
    planning: &Planning<'p>,
    facts: &Facts,
) -> Option<&'p RestorePoint> {
    let current = planning.past.timeline.iter().rfind(|it| it.current)?;
    let point = current.seen.restore_points.first()?;
    (point.source == RestoreSource::HaMetadata
        && history::ended_unproven(&ResourceContext::live(job, facts)))
    .then_some(point)
}

/// A release that rejected its state, or whose JobManager never started, has never run, so going
/// back to that state rewinds nothing. It takes a redeploy, since the operator finds no
/// HA metadata and would wait for ever.
fn from_unused_state(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    wanted: Value,
    facts: &Facts,
) -> Option<Plan> {
    let noted = noted_checkpoint(job, planning, facts);
    let given = noted.cloned().or(history::started_from(job))?.path?;
    let has_never_run = || {
        noted.is_some()
            || pods::has_never_started(job, facts)
            || pods::has_logged_rejection_of(&given, job, facts)
    };
    if job.is_stable() || !has_never_run() {
        return None;
    }
    let plan = with_state(job, planning, revision, wanted, None, facts);
    let planned = plan.state.as_ref()?.point.as_ref()?.path.as_deref()?;
    paths::same_path(planned, &given).then_some(plan)
}

/// The blocker for a live upgrade mode that is stateless, when that of the `earlier` spec may not
/// have been.
fn weakened_mode(
    job: &Job,
    revision: &Revision,
    earlier: &Spec,
    options: &RollbackOptions,
    facts: &Facts,
) -> Option<Finding> {
    let live = &job.live.spec;
    // The operator records a first deployment as stateless whatever the user chose, so the mode in
    // its copy proves nothing.
    let may_have_kept_state = revision.seen.source == Source::Operator
        && ResourceContext::new(job, earlier, facts)
            .config
            .checkpoints();
    if live.is_stateful() || options.upgrade_mode.is_some() {
        return None;
    }
    let (was, mode) = if earlier.is_stateful() {
        (
            format!("was {}", earlier.upgrade_mode()),
            earlier.upgrade_mode(),
        )
    } else if may_have_kept_state && live.stated_mode().is_some() {
        ("may have kept its state".to_owned(), UpgradeMode::Savepoint)
    } else {
        return None;
    };
    let message = format!(
        "the live upgrade mode is stateless, and a rollback keeps it, but revision {} {was}",
        revision.number
    );
    let finding = Finding::acceptable_blocker(codes::MODE_WEAKENED, message).next(
        job.suggest("rollback").args([
            "--to-revision",
            &revision.id,
            "--upgrade-mode",
            &mode.to_string(),
        ]),
    );
    Some(if options.with_state {
        finding.softened(Severity::Warning)
    } else {
        finding
    })
}

/// The blocker for an `allowNonRestoredState` that the `earlier` spec did not have.
fn newly_dropping_state(
    job: &Job,
    revision: &Revision,
    earlier: &Spec,
    options: &RollbackOptions,
) -> Option<Finding> {
    let was_turned_on =
        job.live.spec.allows_non_restored_state() && !earlier.allows_non_restored_state();
    if !was_turned_on || options.allow_non_restored_state {
        return None;
    }
    let message = format!(
        "allowNonRestoredState was turned on after revision {}, and a rollback keeps it: \
         state that the old program lacks would be dropped without a word",
        revision.number
    );
    let turn_off = job
        .suggest("upgrade")
        .args(["--set", "spec.job.allowNonRestoredState=false"]);
    Some(Finding::acceptable_blocker(codes::NON_RESTORED_STATE, message).next(turn_off))
}

/// `--with-state`: the old program starts from the path `from`, or else from the last state that it
/// wrote.
fn with_state(
    job: &Job,
    planning: &Planning,
    revision: &Revision,
    wanted: Value,
    from: Option<&str>,
    facts: &Facts,
) -> Plan {
    let context = ResourceContext::live(job, facts);
    let timeline = planning.past.timeline;
    let point = from
        .map(|path| RestorePoint::at(RestoreSource::User, path))
        .or_else(|| earlier_state::last_written_by(&context, timeline, revision));
    let Some(point) = point else {
        let message = format!(
            "no savepoint from before the release that followed revision {} is known; find one, \
             and name it with --from",
            revision.number
        );
        return Plan::refused([Finding::hard_blocker(codes::NO_RESTORE_POINT, message)
            .next(job.suggest_storage_search())]);
    };
    let mut findings = objections::of_path(&context, timeline, &point);
    if point.may_be_deleted || from.is_some() {
        let message =
            "neither this plugin nor the operator checks the path; make sure that it still exists";
        findings.push(
            Finding::warning(codes::PATH_NOT_VERIFIED, message).next(job.suggest_storage_search()),
        );
    }
    // A release that never became stable has done no work to discard.
    let state = if job.is_stable() {
        StartingState::Rewound
    } else {
        StartingState::Carried
    };
    let mut plan = redeploy::plan(&context, planning, wanted, point, state);
    plan.findings.extend(findings);
    plan
}
