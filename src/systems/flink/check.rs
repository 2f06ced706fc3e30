//! `check`: would the job's state come back?

use super::assess::assess;
use super::job::{Job, JobManagerState, Shape};
use super::outlook::{self, Outlook, is_for_pod_restart};
use super::predict::{self, Way};
use super::situation::{Ha, Situation};
use super::stored::{self, PathCheck};
use super::{codes, ha, jobmanager, preflight, progress, symptoms};
use crate::health;
use crate::model::{
    Check, CheckOptions, Finding, Phase, Purpose, RecreatedFrom, Severity, UpgradeMode, Verdict,
    codes as general,
};
use crate::systems::evidence;

pub fn check(situation: &Situation, options: &CheckOptions) -> Check {
    let job = situation.job;
    let mut check = Check {
        verdict: Verdict::Safe,
        ..Check::default()
    };
    if job.reconciled.is_none() && job.status.job_manager.is_none() && job.id().is_none() {
        check.verdict = Verdict::Unknown;
        check.findings.push(Finding::warning(
            general::STATUS_EMPTY,
            "the operator has not deployed it, so there is nothing to judge",
        ));
    } else {
        let restart = options
            .covers(Purpose::Restart)
            .then(|| after_restart(situation));
        let upgrade = options
            .covers(Purpose::Upgrade)
            .then(|| after_upgrade(situation));
        for (purpose, (way, mut outlook)) in
            [(Purpose::Restart, restart), (Purpose::Upgrade, upgrade)]
                .into_iter()
                .filter_map(|(purpose, seen)| Some((purpose, seen?)))
        {
            if options.deep {
                look_at_files(situation, &way, purpose, &mut outlook);
            }
            for pointer in outlook
                .findings
                .iter_mut()
                .filter(|finding| finding.code == ha::codes::HA_POINTER && !options.deep)
            {
                pointer.message =
                    format!("pointer present, files not verified: {}", pointer.message);
                pointer.next = Some(job.suggest("check").args(["--deep"]));
            }
            add(&mut check, unless_starting(situation, outlook));
        }
        if check.verdict != Verdict::Stateless && !job.is_stopped() {
            check
                .findings
                .extend(progress::overdue(situation).and_then(|symptom| symptom.finding));
        }
    }
    if job.object.is_deleting() {
        add(
            &mut check,
            Outlook::of(Verdict::Unsafe, [evidence::being_deleted(job.object)]),
        );
    }
    if let Some(release) = options.operator_version {
        add(&mut check, preflight::operator_upgrade(situation, release));
    }
    check.findings.extend(hazards(situation));
    if job.shape != Shape::SessionCluster {
        check.recreated_from = Some(
            job.live
                .spec
                .initial_path()
                .map_or(RecreatedFrom::Empty, |path| {
                    RecreatedFrom::Path(path.to_owned())
                }),
        );
    }
    if !situation.facts.survey && job.shape != Shape::SessionJob {
        check.findings.extend(health::pods::warnings(
            jobmanager::pods(job, situation.facts)
                .present()
                .unwrap_or_default(),
        ));
    }
    check
}

fn add(check: &mut Check, outlook: Outlook) {
    check.verdict = check.verdict.min(outlook.verdict);
    check.restore_point = check
        .restore_point
        .take()
        .or(outlook.source.and_then(|source| source.point));
    for finding in outlook.findings {
        // In a check nothing is blocked by a doubt, and a stateless job is no cause for alarm.
        let finding = match outlook.verdict {
            Verdict::Unknown => finding.softened(Severity::Warning),
            Verdict::Stateless => finding.softened(Severity::Info),
            _ => finding,
        };
        if !check
            .findings
            .iter()
            .any(|known| known.message == finding.message)
        {
            check.findings.push(finding);
        }
    }
}

fn after_upgrade(situation: &Situation) -> (Way, Outlook) {
    let way = if situation.job.is_stopped() {
        predict::resume(situation)
    } else {
        predict::upgrade(situation)
    };
    let outlook = outlook::outlook(situation, &way);
    (way, outlook)
}

fn after_restart(situation: &Situation) -> (Way, Outlook) {
    let job = situation.job;
    // With no job running, only the operator can bring it back, as it would in an upgrade.
    if job.shape == Shape::SessionCluster || job.is_stopped() || job.state().is_terminal() {
        return after_upgrade(situation);
    }
    // A JobManager that never ran has left no metadata, and its next pod is given the same path.
    if job.job_manager_is(JobManagerState::Error) && situation.has_metadata() == Some(false) {
        let (way, outlook) = after_upgrade(situation);
        if matches!(way, Way::Path(Some(_))) {
            return (way, outlook);
        }
    }
    let mut outlook = outlook::through_ha(situation);
    let keeps_none = job.live.spec.stated_mode() == Some(UpgradeMode::Stateless)
        || !(job.live.spec.is_stateful() || situation.config.checkpoints());
    if keeps_none && outlook.verdict != Verdict::Safe {
        return (Way::Empty, Outlook::of(Verdict::Stateless, []));
    }
    if job.job_manager_is(JobManagerState::Missing) {
        outlook.findings.push(match situation.has_metadata() {
            Some(false) => outlook::manual_restore(
                job,
                "the JobManager is missing, and there is no HA metadata",
            ),
            Some(true) => Finding::warning(
                codes::JOBMANAGER_MISSING,
                "the JobManager is missing; the operator finds HA metadata, and will recover it",
            ),
            None => Finding::warning(codes::JOBMANAGER_MISSING, "the JobManager is missing"),
        });
        if situation.has_metadata() == Some(false) {
            outlook.verdict = Verdict::Unsafe;
        }
    }
    (
        Way::Ha,
        outlook::unless_on_pod_disk(situation, &Way::Ha, outlook),
    )
}

/// A job that is still starting has written no HA metadata yet. That is no danger while it has no state at all, or
/// while the path that it starts from is still known.
fn unless_starting(situation: &Situation, mut outlook: Outlook) -> Outlook {
    let job = situation.job;
    let not_yet = [
        ha::codes::HA_METADATA_MISSING,
        ha::codes::HA_NO_CHECKPOINT,
        codes::NO_RESTORE_PATH,
        codes::MANUAL_RESTORE_REQUIRED,
    ];
    let has_nothing_to_lose =
        job.stable.is_none() || (!job.is_stopped() && job.real_status_path().is_some());
    let is_premature = |finding: &Finding| finding.blocks() && not_yet.contains(&finding.code);
    if job.is_stable() || !has_nothing_to_lose || !outlook.findings.iter().any(is_premature) {
        return outlook;
    }
    if symptoms::judge(situation, assess(situation, None)).phase != Phase::Progressing {
        return outlook;
    }
    outlook.findings.retain(|finding| !is_premature(finding));
    if !outlook.findings.iter().any(Finding::blocks) {
        outlook.verdict = Verdict::Unknown;
    }
    let message =
        "the job is still starting, and has yet to take the checkpoint that a restart would use";
    let wait = job.suggest("wait").args(["--for", "checkpoint"]);
    outlook
        .findings
        .push(Finding::warning(general::ROLLOUT_UNDER_WAY, message).next(wait));
    outlook
}

fn look_at_files(situation: &Situation, way: &Way, purpose: Purpose, outlook: &mut Outlook) {
    let path = outlook
        .source
        .as_ref()
        .and_then(|source| source.point.as_ref()?.path.clone());
    let (verdict, point, findings) = match (way, situation.ha(), path) {
        (Way::Ha | Way::SessionRestart, Ha::Seen(metadata), _)
            if outlook.verdict != Verdict::Stateless =>
        {
            let mut seen = situation.verify(metadata);
            if purpose == Purpose::Upgrade
                && situation.job.shape == Shape::Application
                && seen.findings.iter().any(is_for_pod_restart)
            {
                seen.findings.retain(|finding| !is_for_pod_restart(finding));
                if seen.verdict == Verdict::Unsafe && !seen.findings.iter().any(Finding::blocks) {
                    seen.verdict = if seen
                        .point
                        .as_ref()
                        .is_some_and(|point| point.verified == crate::model::Verified::Files)
                    {
                        Verdict::Safe
                    } else {
                        Verdict::Unknown
                    };
                }
            }
            // It says that the files were not looked at.
            outlook.findings.retain(|finding| {
                finding.code != ha::codes::HA_POINTER || seen.verdict != Verdict::Safe
            });
            (seen.verdict, seen.point, seen.findings)
        }
        (Way::Path(_) | Way::First | Way::Cancel | Way::Ha, _, Some(path)) => {
            match stored::validate(&path, situation.facts) {
                PathCheck::Whole { point, .. } => (Verdict::Safe, Some(point), Vec::new()),
                // A running job may have retired this checkpoint since it named it.
                PathCheck::Damaged(findings) if matches!(way, Way::Cancel | Way::Ha) => {
                    (Verdict::Unknown, None, findings)
                }
                PathCheck::Damaged(findings) => (Verdict::Unsafe, None, findings),
                PathCheck::Unverified(why) => (
                    Verdict::Unknown,
                    None,
                    vec![Finding::warning(codes::PATH_NOT_VERIFIED, why)],
                ),
            }
        }
        _ => return,
    };
    outlook.verdict = outlook.verdict.min(verdict);
    let elsewhere = situation.job.suggest("restore-points").args(["--deep"]);
    outlook.findings.extend(findings.into_iter().map(|found| {
        if found.blocks() {
            found.next(elsewhere.clone())
        } else {
            found
        }
    }));
    if let Some((source, point)) = outlook.source.as_mut().zip(point) {
        let found_by = source
            .point
            .as_ref()
            .map_or(point.source, |known| known.source);
        source.point = Some(crate::model::RestorePoint {
            source: found_by,
            ..point
        });
    }
}

/// Ways in which the job could lose its state later, though nothing is wrong now.
fn hazards(situation: &Situation) -> Vec<Finding> {
    let job = situation.job;
    let spec = &job.live.spec;
    if !spec.is_stateful() || job.reconciled.is_none() {
        return Vec::new();
    }
    let recreated = match spec.initial_path() {
        Some(path) => Finding::warning(
            codes::STALE_RESTORE_PATH,
            format!("if recreated from this spec, it would start from the old state at {path}"),
        ),
        None => Finding::info(
            codes::RECREATED_EMPTY,
            "if recreated from this spec, it would start empty",
        ),
    };
    let dropping = spec.drops_unclaimed_state().then(|| {
        Finding::warning(
            codes::NON_RESTORED_STATE,
            "allowNonRestoredState is on, so a new program may silently drop state",
        )
    });
    let first_run = job.is_modern()
        && !job.is_stopped()
        && job
            .recorded_spec()
            .is_some_and(|recorded| !recorded.is_stateful());
    let cancellable = first_run.then(|| {
        Finding::info(
            codes::NEVER_UPGRADED,
            "until its first upgrade or restart, a cancellation from outside would have the operator resume it empty",
        )
    });
    [recreated]
        .into_iter()
        .chain(cancellable)
        .chain(dropping)
        .chain(
            restart_failed_hazard(job, situation)
                .map(|finding| finding.softened(Severity::Warning)),
        )
        .collect()
}

/// Up to 1.9 a failed job is restarted in the recorded mode, which for a first deployment is `stateless`.
pub fn restart_failed_hazard(job: &Job, situation: &Situation) -> Option<Finding> {
    let exposed = !job.is_modern()
        && situation.wanted.is_stateful()
        && job
            .recorded_spec()
            .is_some_and(|recorded| !recorded.is_stateful());
    (exposed && situation.config.option("job.restart.failed", false)).then(|| {
        let message = "job.restart.failed is on, and this operator would restart the job empty, since it has never been upgraded; one restart mends that";
        Finding::blocker(codes::RESTART_FAILED_STATELESS, message).next(job.suggest("restart"))
    })
}
