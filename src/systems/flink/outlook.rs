//! What becomes of the job's state on a given way. Plans and `check` both read this.

use super::config::{CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY};
use super::job::{Job, JobState, RolloutState};
use super::paths;
use super::predict::Way;
use super::situation::{Ha, Situation};
use super::{codes, ha, jobmanager, pod_disk, session};
use crate::model::{Finding, RestorePoint, RestoreSource, Severity, StateSource, Verdict};

#[derive(Debug, Default)]
pub struct Outlook {
    pub verdict: Verdict,
    /// `None` when nothing is restored.
    pub source: Option<StateSource>,
    pub discards: Option<String>,
    /// With a blocker whenever the verdict is `unsafe` or `unknown`.
    pub findings: Vec<Finding>,
}

impl Outlook {
    fn safe(description: &str, point: Option<RestorePoint>) -> Self {
        Self {
            verdict: Verdict::Safe,
            source: Some(StateSource {
                description: description.to_owned(),
                point,
            }),
            ..Self::default()
        }
    }

    pub fn of(verdict: Verdict, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            verdict,
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    fn empty(verdict: Verdict, finding: Finding) -> Self {
        Self {
            discards: Some("all of the job's state".to_owned()),
            ..Self::of(verdict, [finding])
        }
    }

    pub fn unknown(finding: Finding) -> Self {
        Self {
            source: Some(StateSource {
                description: "unknown".to_owned(),
                point: None,
            }),
            ..Self::of(Verdict::Unknown, [finding])
        }
    }

    pub fn with(mut self, verdict: Verdict, finding: Finding) -> Self {
        self.verdict = self.verdict.min(verdict);
        self.findings.push(finding);
        self
    }
}

pub fn outlook(situation: &Situation, way: &Way) -> Outlook {
    unless_on_pod_disk(situation, way, if_storage_lasts(situation, way))
}

/// Every pointer to state can be in order while the files behind it go with the pods.
pub fn unless_on_pod_disk(situation: &Situation, way: &Way, outlook: Outlook) -> Outlook {
    if outlook.verdict == Verdict::Stateless {
        return outlook;
    }
    let under = |what, uri: Option<&str>| pod_disk::lost_with_pods(situation, what, uri?);
    let deployed = |keys| situation.deployed_config().get(keys).ok().flatten();
    let checkpoints = || under("checkpoints", deployed(&CHECKPOINT_DIRECTORY));
    let lost = match way {
        Way::Savepoint => under(
            "savepoints",
            situation.config.get(&SAVEPOINT_DIRECTORY).ok().flatten(),
        ),
        Way::Ha | Way::SessionRestart => {
            checkpoints().or_else(|| under("HA files", deployed(&["high-availability.storageDir"])))
        }
        Way::Cancel => checkpoints(),
        // A path from the spec is left alone: the image or an init container may bring it.
        Way::Path(Some(point)) if point.path.as_deref() != situation.wanted.initial_path() => {
            under("state files", point.path.as_deref())
        }
        _ => None,
    };
    match lost {
        Some(finding) => Outlook {
            discards: Some("all of the job's state".to_owned()),
            ..outlook
        }
        .with(Verdict::Unsafe, finding),
        None => outlook,
    }
}

fn if_storage_lasts(situation: &Situation, way: &Way) -> Outlook {
    let job = situation.job;
    match way {
        Way::Nothing | Way::OnResume | Way::InPlace => Outlook::of(Verdict::Safe, []),
        Way::First => match situation.wanted.initial_path() {
            Some(path) => Outlook::safe(
                "initialSavepointPath",
                Some(RestorePoint::at(RestoreSource::Spec, path)),
            ),
            None => Outlook::of(Verdict::Stateless, []),
        },
        Way::Redeploy => {
            let path = situation.wanted.initial_path().unwrap_or_default();
            let message = format!(
                "savepointRedeployNonce differs from the one last deployed, so the job would drop its state and start from {path}"
            );
            let outlook = Outlook::safe(
                "initialSavepointPath",
                Some(RestorePoint::at(RestoreSource::Spec, path)),
            );
            Outlook {
                discards: Some("the running state and its HA metadata".to_owned()),
                ..outlook
            }
            .with(
                Verdict::Unsafe,
                Finding::blocker(codes::REDEPLOY_NONCE, message),
            )
        }
        Way::SessionRestart => session::outlook(situation),
        Way::Empty => stateless(situation),
        Way::ResumeEmpty => {
            let message = "the operator recorded the job as stopped in stateless mode, and would resume it empty whatever the live mode says";
            Outlook::empty(
                Verdict::Unsafe,
                Finding::blocker(codes::SUSPENDED_STATELESS, message)
                    .next(job.suggest("restore-points")),
            )
        }
        Way::Savepoint => Outlook::safe("a new savepoint, taken as the job stops", None),
        Way::Ha => through_ha(situation),
        Way::Cancel => cancelled(situation),
        Way::Path(point) => from_path(job, point.as_ref()),
        Way::Waits(why) => {
            let finding = Finding::blocker(
                codes::OPERATOR_WOULD_WAIT,
                format!("the operator would wait without limit: {why}"),
            );
            Outlook::unknown(finding.next(job.suggest("status")))
        }
        Way::Stuck(why) => Outlook::of(Verdict::Unsafe, [manual_restore(job, why)]),
        Way::Unknown(why) => Outlook::unknown(Finding::blocker(
            codes::STATE_UNKNOWN,
            format!("cannot tell where the state would come from: {why}"),
        )),
    }
}

/// For a job that only a restore brings back: the command that does it from `path`.
pub fn way_to_restore(situation: &Situation, path: &str) -> Option<Finding> {
    let job = situation.job;
    let findings = super::assess::assess(situation, None).findings;
    let has_given_up = findings
        .iter()
        .any(|finding| finding.code == codes::MANUAL_RESTORE_REQUIRED);
    // The operator says nothing about an ended job until somebody changes the spec.
    let would_give_up = || {
        job.state().is_terminal()
            && !job.is_stopped()
            && matches!(super::predict::upgrade(situation), Way::Stuck(_))
    };
    if !has_given_up && !would_give_up() {
        return None;
    }
    let command = if is_bad_release(job) {
        job.suggest("rollback").args(["--with-state"])
    } else {
        job.suggest("restore")
    };
    let message = "the job must be restored by hand, and this is the newest state that is known to be its own";
    Some(
        Finding::warning(codes::MANUAL_RESTORE_REQUIRED, message)
            .next(command.args(["--from", path])),
    )
}

/// `restore` alone would start the failing release again.
fn is_bad_release(job: &Job) -> bool {
    let program = super::spec::program;
    !job.is_stable()
        && job
            .stable
            .as_ref()
            .is_some_and(|stable| program(&stable.written.raw) != program(&job.live.raw))
}

pub fn manual_restore(job: &Job, why: &str) -> Finding {
    let bad_release = is_bad_release(job);
    let find_one = job.suggest("restore-points").args(["--deep"]);
    let (how, next) = match job.real_status_path() {
        Some(_) if bad_release => ("", job.suggest("rollback").args(["--with-state"])),
        None if bad_release => (
            ", with the old program by `rollback --with-state --from PATH`",
            find_one,
        ),
        _ => ("", find_one),
    };
    Finding::refusal(
        codes::MANUAL_RESTORE_REQUIRED,
        format!("{why}; it must be restored from a savepoint or a retained checkpoint{how}"),
    )
    .next(next)
}

fn stateless(situation: &Situation) -> Outlook {
    if situation.wanted.stated_mode().is_none() && situation.config.checkpoints() {
        let message = "the job checkpoints, but upgradeMode is left out and so is stateless: any change starts it empty";
        let keep_state = situation
            .job
            .suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=savepoint"]);
        return Outlook::empty(
            Verdict::Unsafe,
            Finding::blocker(codes::STATE_DISCARDED, message).next(keep_state),
        );
    }
    Outlook::empty(
        Verdict::Stateless,
        Finding::warning(
            codes::STATE_DISCARDED,
            "the upgrade mode is stateless, so the job starts empty",
        ),
    )
}

/// A restart that relies on HA metadata, whether the operator causes it or a lost pod does.
pub fn through_ha(situation: &Situation) -> Outlook {
    let job = situation.job;
    let asked = jobmanager::checkpoint_in_ha(job, situation.facts);
    match situation.ha() {
        Ha::Off => Outlook::of(
            Verdict::Unsafe,
            [Finding::blocker(
                codes::NO_HA,
                "HA is off, so nothing would point a new JobManager to the latest checkpoint",
            )],
        ),
        Ha::Unseen(why) => match asked {
            // The job's own word that it checkpoints is enough to write on, though not to call it verified.
            Some(point) => Outlook::safe(
                "HA metadata that cannot be seen from here; the JobManager reports",
                Some(point),
            )
            .with(Verdict::Unknown, why.clone().softened(Severity::Warning)),
            None => Outlook::unknown(why.clone()),
        },
        Ha::Seen(metadata) => {
            // Only the JobManager knows the checkpoint's path and age, and the job may have moved on between two reads.
            let point = metadata.checkpoint.clone().map(|known| match asked {
                Some(asked) if asked.checkpoint_id == known.checkpoint_id => RestorePoint {
                    source: known.source,
                    job_id: known.job_id,
                    ..asked
                },
                _ => known,
            });
            let findings =
                metadata
                    .findings
                    .iter()
                    .cloned()
                    .map(|finding| match finding.severity {
                        Severity::Blocker => {
                            finding.next(job.suggest("restore-points").args(["--deep"]))
                        }
                        _ => finding,
                    });
            let outlook = Outlook {
                verdict: metadata.verdict,
                findings: findings.collect(),
                ..Outlook::safe("HA metadata", point)
            };
            match metadata.verdict {
                Verdict::Unknown => outlook.with(
                    Verdict::Unknown,
                    Finding::blocker(codes::STATE_UNKNOWN, "the HA metadata cannot be judged"),
                ),
                Verdict::Unsafe if metadata.checkpoint.is_none() => Outlook {
                    source: None,
                    ..outlook
                },
                _ => outlook,
            }
        }
    }
}

fn cancelled(situation: &Situation) -> Outlook {
    const SOURCE: &str = "the job's latest checkpoint when it is cancelled, now";
    let job = situation.job;
    if let Some(retention) = situation.deployed_config().drops_checkpoints_on_cancel() {
        let message = format!(
            "the job would be cancelled for its latest checkpoint, which Flink then deletes: its retention is {retention}"
        );
        let via_savepoint = job
            .suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=savepoint"]);
        return Outlook::empty(
            Verdict::Unsafe,
            Finding::blocker(codes::CHECKPOINTS_NOT_RETAINED, message).next(via_savepoint),
        );
    }
    let pointed_to = || {
        if let Ha::Seen(metadata) = situation.ha() {
            metadata.checkpoint.clone()
        } else {
            None
        }
    };
    match jobmanager::checkpoints(job, situation.facts)
        .map(|seen| seen.newest().map(|newest| newest.point(job)))
    {
        Ok(Some(point)) if point.path.is_some() => Outlook::safe(SOURCE, Some(point)),
        Ok(Some(_)) => {
            let message = "the job's checkpoints have no path in storage, so the operator would cancel it and then give up";
            Outlook::empty(
                Verdict::Unsafe,
                Finding::blocker(codes::NO_RESTORE_PATH, message),
            )
        }
        Ok(None) if job.state() != JobState::Running && job.real_status_path().is_some() => {
            from_path(job, job.real_status_path().as_ref())
        }
        Ok(None) if job.stable.is_none() => from_path(job, None),
        Ok(None) => {
            let message = "the job has completed no checkpoint, so it would start empty or from an old savepoint";
            Outlook::empty(
                Verdict::Unsafe,
                Finding::blocker(codes::NO_RESTORE_PATH, message).next(job.suggest("savepoint")),
            )
        }
        Err(why) => match pointed_to() {
            Some(point) => Outlook::safe(SOURCE, Some(point)),
            None => Outlook::unknown(Finding::blocker(
                codes::STATE_UNKNOWN,
                format!(
                    "the job would be cancelled for its latest checkpoint, and none can be confirmed: {why}"
                ),
            )),
        },
    }
}

fn from_path(job: &Job, point: Option<&RestorePoint>) -> Outlook {
    let Some(point) = point else {
        return match () {
            () if job.stable.is_none() => Outlook::of(
                Verdict::Stateless,
                [Finding::info(
                    codes::NO_RESTORE_PATH,
                    "the job has never run, so it starts empty",
                )],
            ),
            () if job.state() == JobState::Finished && !job.is_stopped() => Outlook::of(
                Verdict::Stateless,
                [Finding::warning(
                    codes::NO_RESTORE_PATH,
                    "the job finished and left no checkpoint, so it would run again from the start",
                )],
            ),
            () => {
                let finding = Finding::blocker(
                    codes::NO_RESTORE_PATH,
                    "the job is stopped and its status names no checkpoint or savepoint, so it would start empty",
                );
                Outlook::empty(
                    Verdict::Unsafe,
                    finding.next(job.suggest("restore-points").args(["--deep"])),
                )
            }
        };
    };
    let outlook = Outlook::safe("the path in the status", Some(point.clone()));
    let path = point.path.as_deref().unwrap_or_default();
    if let Some(stop) = job.passed_over_savepoint() {
        let message = format!(
            "the job was stopped at {}, but the status points to the earlier {path}; the operator usually corrects that on its next pass",
            stop.location
        );
        let from_the_stop = job.suggest("restore").args(["--from", &stop.location]);
        return outlook.with(
            Verdict::Unsafe,
            Finding::blocker(codes::STATE_REWOUND, message).next(from_the_stop),
        );
    }
    let from_before_the_run = match point.time.zip(job.started()) {
        Some((taken, started)) => taken < started,
        None => job
            .id()
            .is_some_and(|id| paths::writer_of(path).is_some_and(|writer| !id.starts_with(writer))),
    };
    let spec_has_run = job.is_stable() || job.rollout_is(RolloutState::RolledBack);
    // Each deployment resets the state, so an ended job is this one's. The time also moves with a snapshot nonce.
    let this_deployment_ran =
        job.is_stopped() || job.state().is_terminal() || job.started() >= job.reconciled_at();
    if from_before_the_run && spec_has_run && this_deployment_ran {
        let message =
            format!("{path} is from before the job's last run, whose progress would be lost");
        return outlook.with(
            Verdict::Unsafe,
            Finding::blocker(codes::STATE_REWOUND, message)
                .next(job.suggest("restore-points").args(["--deep"])),
        );
    }
    outlook
}

/// The findings that matter only when a JobManager pod comes back by itself: a deployment replaces the job graph.
pub fn is_for_pod_restart(finding: &Finding) -> bool {
    [
        ha::codes::HA_STALE_JOB_GRAPH,
        ha::codes::HA_JOB_GRAPH_DAMAGED,
        ha::codes::HA_JOB_RESULT,
    ]
    .contains(&finding.code)
}
