//! What speaks against starting a job from a given path.

use super::candidates;
use super::loss::is_from_before_loss;
use super::other_jobs::OtherJobs;
use crate::model::{
    Finding, Health, Outcome, RestorePoint, Revision, Severity, StateProof, StoragePath, Verb,
    Verdict, codes as general, standing_loss,
};
use crate::systems::evidence;
use crate::systems::flink::checkpoints::paths::{checkpoint_number, is_at, same_path, writer_of};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::operator::recovery::is_for_pod_restart;
use crate::systems::flink::resource::job::{Job, PLACEHOLDER};
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::{JobManagerState, JobState};

/// What speaks against the point's path, as far as can be told without reading storage.
pub fn of_path(
    context: &ResourceContext,
    timeline: &[Revision],
    point: &RestorePoint,
) -> Vec<Finding> {
    let job = context.job;
    let path = point.path.as_deref().unwrap_or_default();
    if path.ends_with(PLACEHOLDER)
        || StoragePath::parse(path).is_none()
        || path.contains(char::is_control)
        || path.trim() != path
    {
        let message =
            format!("{path:?} is not the absolute path or URI of a checkpoint or savepoint");
        return vec![
            Finding::hard_blocker(codes::BAD_RESTORE_PATH, message)
                .next(job.suggest("restore-points")),
        ];
    }
    let mut findings = Vec::new();
    let (ids, directories) = (
        candidates::job_ids(job, timeline),
        candidates::directories(context),
    );
    let other_jobs = OtherJobs::around(context, &ids, &directories);
    if let Some((owner, sign)) = other_jobs.owner_of(path) {
        let message = format!(
            "{path} seems to belong to {owner} in namespace {}: {sign}",
            owner.namespace
        );
        findings.push(
            Finding::acceptable_blocker(codes::FOREIGN_RESTORE_PATH, message)
                .next(job.suggest_storage_search()),
        );
    } else if let Some(why) = &other_jobs.unseen {
        findings.push(
            evidence::unreadable("the other jobs, whose path this might be,", why)
                .softened(Severity::Warning),
        );
    }
    if is_checkpointing(job) && checkpoint_number(path).is_some() && writer_of(path) == job.id() {
        findings.push(under_running_job(job, timeline, point));
    }
    findings.extend(already_restored(job, timeline, path));
    findings
}

/// The finding for a checkpoint in the directory that the running job writes to.
fn under_running_job(job: &Job, timeline: &[Revision], point: &RestorePoint) -> Finding {
    let path = point.path.as_deref().unwrap_or_default();
    // A JobManager that lost its HA metadata keeps the job's ID, and counts its checkpoints anew.
    if standing_loss(timeline).is_some_and(|loss| is_from_before_loss(point, loss, timeline, job)) {
        let message = format!(
            "the running job writes to the same directory, and may destroy {path} when its own \
             checkpoints reach that number"
        );
        return Finding::warning(codes::LIVE_CHECKPOINT, message);
    }
    let message = format!(
        "{path} is a checkpoint of the running job, and Flink deletes it as soon as newer ones are \
         complete"
    );
    Finding::acceptable_blocker(codes::LIVE_CHECKPOINT, message).next(job.suggest("savepoint"))
}

/// The blocker for a path that the last restore or rollback has already started the job from.
fn already_restored(job: &Job, timeline: &[Revision], path: &str) -> Option<Finding> {
    let last = timeline.iter().rfind(|revision| {
        revision.is_in_line() && matches!(revision.verb, Some(Verb::Restore | Verb::Rollback))
    })?;
    let was_made = last.outcome == Some(Outcome::Succeeded)
        || (last.outcome == Some(Outcome::Submitted) && job.has_picked_up());
    let went_well = was_made && last.seen.health != Health::Failed;
    // The command that made that write may have given up before the job came up.
    let came_up = is_checkpointing(job)
        && job.has_picked_up()
        && last.proof != Some(StateProof::Lost)
        && (last.current || last.outcome.is_none());
    let is_undone = standing_loss(timeline).is_some();
    if !same_path(restored_from(last)?, path) || !(went_well || came_up) || is_undone {
        return None;
    }
    let message = format!(
        "revision {} already restored the job from this path; all that it has done since \
         would be discarded",
        last.number
    );
    Some(Finding::acceptable_blocker(
        codes::ALREADY_RESTORED,
        message,
    ))
}

fn is_checkpointing(job: &Job) -> bool {
    job.state() == JobState::Running
        && !job.is_stopped()
        && !job.job_manager_is(JobManagerState::Missing)
}

/// The path that a restore or a rollback put in `initialSavepointPath`, to start the job from.
fn restored_from(revision: &Revision) -> Option<&str> {
    let planned = revision.started_from.as_ref()?.path.as_deref()?;
    let is_named = Spec::of(revision.spec())?
        .initial_path()
        .is_some_and(|stated| same_path(stated, planned));
    (is_named && matches!(revision.verb, Some(Verb::Restore | Verb::Rollback))).then_some(planned)
}

/// Why the newest known point may not be the one that `--from latest` means.
pub fn against_latest(context: &ResourceContext, timeline: &[Revision]) -> Option<Finding> {
    let job = context.job;
    if let Some(loss) = standing_loss(timeline) {
        let message = format!(
            "revision {} started without its state, so this is the latest state from before that; \
             all that the job has done since is discarded",
            loss.number
        );
        // Later runs have built on the loss, and may have done so for weeks.
        let is_fresh = timeline.iter().any(|it| it.current && it.lacks_state());
        return Some(if is_fresh {
            Finding::warning(general::STATE_LOST, message)
        } else {
            Finding::acceptable_blocker(general::STATE_LOST, message)
        });
    }
    if !is_checkpointing(job) {
        return None;
    }
    let why = jobmanager::checkpoints(job, context.facts).err()?;
    let message =
        format!("the job is running, and may have newer checkpoints than any that is known: {why}");
    Some(Finding::acceptable_blocker(codes::STATE_UNKNOWN, message).next(job.suggest("savepoint")))
}

/// The finding for HA metadata that may point to newer state than `point`. A restore deletes that
/// metadata.
pub fn against_ha(context: &ResourceContext, point: &RestorePoint) -> Option<Finding> {
    let job = context.job;
    let metadata = match context.ha() {
        HaState::Off => return None,
        // The plan of the redeployment already has a blocker for HA ConfigMaps that cannot be read.
        HaState::Unseen(why) if why.code == general::NOT_READABLE => return None,
        HaState::Unseen(why) => {
            return Some(Finding {
                message: format!(
                    "{}; a restore discards it, and it may point to newer state",
                    why.message
                ),
                ..why.clone().softened(Severity::Warning)
            });
        }
        HaState::Seen(metadata) => metadata,
    };
    if metadata.verdict == Verdict::Unknown
        && metadata.checkpoint.is_none()
        && metadata.operator_sees
    {
        let message = "the HA metadata cannot be read from here; a restore discards it, and it \
         may point \
                       to newer state";
        return Some(
            Finding::acceptable_blocker(codes::STATE_UNKNOWN, message).next(job.suggest("check")),
        );
    }
    let newest = metadata.checkpoint.as_ref()?.checkpoint_id?;
    let path = point.path.as_deref().unwrap_or_default();
    // Checkpoint ids can be compared only within one job ID.
    let same_line = writer_of(path)
        .zip(job.id())
        .is_some_and(|(writer, id)| id.starts_with(writer));
    let verified = context.verify(metadata);
    let is_that_one = verified
        .point
        .as_ref()
        .is_some_and(|pointed_to| is_at(pointed_to, path));
    let as_new = is_that_one
        || (same_line && point.checkpoint_id.or(checkpoint_number(path)) >= Some(newest));
    let usable = verified.verdict != Verdict::Unsafe
        || verified
            .findings
            .iter()
            .filter(|finding| finding.blocks())
            .all(is_for_pod_restart);
    (usable && !as_new).then(|| {
        let message = format!(
            "the HA metadata points to checkpoint {newest}, which may be newer than this path, \
             and would be discarded; a restart would use it"
        );
        Finding::acceptable_blocker(codes::OLDER_THAN_HA, message)
            .next(job.suggest("check").args(["--deep"]))
    })
}
