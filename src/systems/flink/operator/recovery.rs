//! The verdict on whether a job's state comes back, and the two kinds of recovery that several
//! upgrades share: through HA metadata, and by hand.

use serde_json::Value;

use crate::model::{Finding, RestorePoint, Severity, StateSource, Suggestion, Verdict, json};
use crate::systems::flink::codes;
use crate::systems::flink::ha::HaMetadata;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::resource::error::is_state_rejection;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec;
use crate::systems::flink::resource::status::JobState;

/// What becomes of a job's state in one restart or upgrade.
#[derive(Debug, Default)]
pub struct StateRecovery {
    pub verdict: Verdict,
    /// `None` when nothing is restored.
    pub source: Option<StateSource>,
    /// What would be lost, in words.
    pub discards: Option<String>,
    /// They include a blocker whenever the verdict is `unsafe` or `unknown`.
    pub findings: Vec<Finding>,
}

impl StateRecovery {
    /// The state comes back, from the source that is described.
    pub fn safe(description: &str, point: Option<RestorePoint>) -> Self {
        Self {
            verdict: Verdict::Safe,
            source: Some(StateSource {
                description: description.to_owned(),
                point,
            }),
            ..Self::default()
        }
    }

    /// A verdict that names no source of state.
    pub fn of(verdict: Verdict, findings: impl IntoIterator<Item = Finding>) -> Self {
        Self {
            verdict,
            findings: findings.into_iter().collect(),
            ..Self::default()
        }
    }

    /// The job starts without its state.
    pub fn empty(verdict: Verdict, finding: Finding) -> Self {
        Self {
            discards: Some("all of the job's state".to_owned()),
            ..Self::of(verdict, [finding])
        }
    }

    /// We cannot tell where the state would come from, for the reason in `finding`.
    pub fn unknown(finding: Finding) -> Self {
        Self {
            source: Some(StateSource {
                description: "unknown".to_owned(),
                point: None,
            }),
            ..Self::of(Verdict::Unknown, [finding])
        }
    }

    /// Adds a finding, and lowers the verdict to `verdict` if that is worse.
    pub fn with(mut self, verdict: Verdict, finding: Finding) -> Self {
        self.verdict = self.verdict.min(verdict);
        self.findings.push(finding);
        self
    }
}

/// Whether the live spec has a new program that has never been stable. `restore` alone would start
/// that program again.
pub fn is_bad_release(job: &Job) -> bool {
    let program = spec::program;
    !job.is_stable()
        && job
            .stable
            .as_ref()
            .is_some_and(|stable| program(&stable.parsed.raw) != program(&job.live.raw))
}

/// The flags of `upgrade` that undo a change of scale which has not become stable. There are none for
/// any other change.
pub fn back_to_stable_scale(job: &Job) -> Vec<String> {
    let Some(stable) = job.stable.as_ref().map(|stable| &stable.parsed.raw) else {
        return Vec::new();
    };
    if spec::program(stable) != spec::program(&job.live.raw) {
        return Vec::new();
    }
    let [old, new] = [stable, &job.live.raw].map(spec::canonical);
    let mut flags = Vec::new();
    for path in spec::SCALE {
        let before = json::get(&old, &path);
        if before != json::get(&new, &path) {
            let value = before.unwrap_or(&Value::Null);
            flags.extend([
                "--set".to_owned(),
                format!("spec.{}={value}", path.join(".")),
            ]);
        }
    }
    flags
}

/// The command that undoes a change which failed. A bare `rollback` passes over changes of scale, to
/// the program before.
pub fn undo(job: &Job) -> Suggestion {
    let flags = back_to_stable_scale(job);
    if flags.is_empty() {
        job.suggest("rollback")
    } else {
        job.suggest("upgrade")
            .args(flags.iter().map(String::as_str))
    }
}

/// Whether the job could not read its `initialSavepointPath`. A restart would only try that again.
pub fn has_failed_on_its_path(job: &Job) -> bool {
    let (path, error) = (job.live.spec.initial_path(), job.status.error.as_deref());
    job.state() != JobState::Running
        && path
            .zip(error)
            .is_some_and(|(path, error)| error.contains(path) && !is_state_rejection(error))
}

/// The blocker for a job that the operator will not bring back, with the command to begin with.
pub fn way_out(context: &ResourceContext, why: &str) -> Finding {
    let job = context.job;
    if context.config.is_stateless() {
        let message = format!("{why}; it keeps no state, so a restart brings it back");
        return Finding::hard_blocker(codes::RESTART_REQUIRED, message)
            .next(job.suggest("restart"));
    }
    if job.stable.is_none()
        && job.real_status_path().is_none()
        && job.live.spec.initial_path().is_none()
    {
        let message = format!(
            "{why}; it was never seen to run, so unless its storage holds a checkpoint, deploy it \
             once as stateless, and then set the mode back"
        );
        // The mode alone would deploy nothing.
        let nonce = job.live.spec.restart_nonce.unwrap_or(0).wrapping_add(1);
        let once = job
            .suggest("upgrade")
            .args(["--set", "spec.job.upgradeMode=stateless"])
            .args(["--set", &format!("spec.restartNonce={nonce}")]);
        return Finding::hard_blocker(codes::MANUAL_RESTORE_REQUIRED, message).next(once);
    }
    let bad_release = is_bad_release(job);
    let find_one = job.suggest_storage_search();
    let (how, next) = match job.real_status_path() {
        Some(_) if bad_release => ("", job.suggest("rollback").args(["--with-state"])),
        None if bad_release => (
            ", with the old program by `rollback --with-state --from PATH`",
            find_one,
        ),
        _ => ("", find_one),
    };
    Finding::hard_blocker(
        codes::MANUAL_RESTORE_REQUIRED,
        format!("{why}; it must be restored from a savepoint or a retained checkpoint{how}"),
    )
    .next(next)
}

/// The recovery in a restart that relies on HA metadata, whether the operator causes it or a lost
/// pod does.
pub fn through_ha(context: &ResourceContext) -> StateRecovery {
    let reported = jobmanager::checkpoint_in_ha(context.job, context.facts);
    match context.ha() {
        HaState::Off => StateRecovery::of(
            Verdict::Unsafe,
            [Finding::acceptable_blocker(
                codes::NO_HA,
                "HA is off, so nothing would point a new JobManager to the latest checkpoint",
            )],
        ),
        // A checkpoint that the JobManager reports is enough to let a write go ahead, though not to
        // call the job safe.
        HaState::Unseen(why) if reported.is_some() => StateRecovery::safe(
            "HA metadata that cannot be seen from here; the JobManager reports",
            reported,
        )
        .with(Verdict::Unknown, why.clone().softened(Severity::Warning)),
        HaState::Unseen(why) => StateRecovery::unknown(why.clone()),
        HaState::Seen(metadata) => from_metadata(context.job, metadata, reported),
    }
}

/// The recovery from HA metadata that we have read. `reported` is the JobManager's latest
/// checkpoint.
fn from_metadata(
    job: &Job,
    metadata: &HaMetadata,
    reported: Option<RestorePoint>,
) -> StateRecovery {
    // Only the JobManager knows the checkpoint's path and age. The ids are compared because the job
    // may have checkpointed between the two reads.
    let point = metadata.checkpoint.clone().map(|known| match reported {
        Some(reported) if reported.checkpoint_id == known.checkpoint_id => RestorePoint {
            source: known.source,
            job_id: known.job_id,
            ..reported
        },
        _ => known,
    });
    let findings = metadata.findings.iter().cloned();
    let recovery = StateRecovery {
        verdict: metadata.verdict,
        findings: findings
            .map(|finding| with_storage_search(finding, job))
            .collect(),
        ..StateRecovery::safe("HA metadata", point)
    };
    match metadata.verdict {
        Verdict::Unknown => recovery.with(
            Verdict::Unknown,
            Finding::acceptable_blocker(codes::STATE_UNKNOWN, "the HA metadata cannot be judged"),
        ),
        Verdict::Unsafe if metadata.checkpoint.is_none() => StateRecovery {
            source: None,
            ..recovery
        },
        _ => recovery,
    }
}

/// Has a blocker suggest the search for other restore points. Any other finding stays as it is.
pub fn with_storage_search(finding: Finding, job: &Job) -> Finding {
    if finding.blocks() {
        finding.next(job.suggest_storage_search())
    } else {
        finding
    }
}

/// Whether the finding matters only when a JobManager pod comes back by itself. A deployment by the
/// operator replaces the job graph and the job result store.
pub fn is_for_pod_restart(finding: &Finding) -> bool {
    [
        codes::HA_STALE_JOB_GRAPH,
        codes::HA_JOB_GRAPH_DAMAGED,
        codes::HA_JOB_RESULT,
    ]
    .contains(&finding.code)
}

/// The blocker for a job that `job.restart.failed` would restart empty. Operators up to 1.9 restart
/// a failed job in the recorded mode, which for a first deployment is `stateless`.
pub fn restart_failed_hazard(job: &Job, context: &ResourceContext) -> Option<Finding> {
    let exposed = !job.is_modern()
        && context.wanted.is_stateful()
        && job
            .recorded_spec()
            .is_some_and(|recorded| !recorded.is_stateful());
    (exposed && context.config.option("job.restart.failed", false)).then(|| {
        let message = "job.restart.failed is on, and this operator would restart the job empty, \
                       since it has never been upgraded; one restart mends that";
        Finding::acceptable_blocker(codes::RESTART_FAILED_STATELESS, message)
            .next(job.suggest("restart"))
    })
}
