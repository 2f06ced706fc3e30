//! What speaks against starting a job from a given path.

use super::job::{Job, JobManagerState, JobState, PLACEHOLDER};
use super::paths::{checkpoint_number, same_path, writer_of};
use super::points;
use super::siblings::Siblings;
use super::situation::{Ha, Situation};
use super::spec::Spec;
use super::{codes, jobmanager};
use crate::model::{
    Finding, Health, Outcome, RestorePoint, Revision, Severity, StateProof, StoragePath, Verb,
    Verdict,
};
use crate::systems::evidence;

/// What can be told without reading storage.
pub fn of_path(situation: &Situation, timeline: &[Revision], point: &RestorePoint) -> Vec<Finding> {
    let job = situation.job;
    let path = point.path.as_deref().unwrap_or_default();
    if path.ends_with(PLACEHOLDER)
        || StoragePath::parse(path).is_none()
        || path.contains(char::is_control)
        || path.trim() != path
    {
        let message =
            format!("{path:?} is not the absolute path or URI of a checkpoint or savepoint");
        return vec![
            Finding::refusal(codes::BAD_RESTORE_PATH, message).next(job.suggest("restore-points")),
        ];
    }
    let mut findings = Vec::new();
    let (ids, directories) = (
        points::job_ids(job, timeline),
        points::directories(situation),
    );
    let siblings = Siblings::around(situation, &ids, &directories);
    if let Some((owner, sign)) = siblings.owner_of(path) {
        let message = format!(
            "{path} seems to belong to {owner} in namespace {}: {sign}",
            owner.namespace
        );
        findings.push(
            Finding::blocker(codes::FOREIGN_RESTORE_PATH, message)
                .next(job.suggest("restore-points").args(["--deep"])),
        );
    } else if let Some(why) = &siblings.unseen {
        findings.push(
            evidence::unreadable("the other jobs, whose path this might be,", why)
                .softened(Severity::Warning),
        );
    }
    if is_checkpointing(job) && checkpoint_number(path).is_some() && writer_of(path) == job.id() {
        let message = format!(
            "{path} is a checkpoint of the running job, and Flink deletes it as soon as newer ones are complete"
        );
        findings
            .push(Finding::blocker(codes::LIVE_CHECKPOINT, message).next(job.suggest("savepoint")));
    }
    let rewinds = |revision: &&Revision| {
        revision.is_in_line() && matches!(revision.verb, Some(Verb::Restore | Verb::Rollback))
    };
    let repeated = timeline.iter().rfind(rewinds).filter(|last| {
        let went_well = matches!(last.outcome, Some(Outcome::Succeeded | Outcome::Submitted))
            && last.seen.health != Health::Failed;
        // Its command may have given up before the job came up.
        let came_up = is_checkpointing(job)
            && job.has_picked_up()
            && last.proof != Some(StateProof::Lost)
            && (last.current || last.outcome.is_none());
        restored_from(last).is_some_and(|used| same_path(used, path)) && (went_well || came_up)
    });
    findings.extend(repeated.map(|last| {
        Finding::blocker(
            codes::ALREADY_RESTORED,
            format!(
                "revision {} already restored the job from this path; all that it has done since would be discarded",
                last.number
            ),
        )
    }));
    findings
}

fn is_checkpointing(job: &Job) -> bool {
    job.state() == JobState::Running
        && !job.is_stopped()
        && !job.job_manager_is(JobManagerState::Missing)
}

/// The path of a write that started the job from one which it named.
fn restored_from(revision: &Revision) -> Option<&str> {
    let planned = revision.started_from.as_ref()?.path.as_deref()?;
    let is_named = Spec::of(revision.spec())?
        .initial_path()
        .is_some_and(|stated| same_path(stated, planned));
    (is_named && matches!(revision.verb, Some(Verb::Restore | Verb::Rollback))).then_some(planned)
}

/// Why the newest known point may not be the one that `--from latest` means.
pub fn against_latest(
    situation: &Situation,
    timeline: &[Revision],
    point: &RestorePoint,
) -> Vec<Finding> {
    let job = situation.job;
    let choose = job.suggest("restore-points").args(["--deep"]);
    let mut findings = Vec::new();
    if let Some(why) = is_checkpointing(job)
        .then(|| jobmanager::checkpoints(job, situation.facts).err())
        .flatten()
    {
        let message = format!(
            "the job is running, and may have newer checkpoints than any that is known: {why}"
        );
        findings
            .push(Finding::blocker(codes::STATE_UNKNOWN, message).next(job.suggest("savepoint")));
    }
    let line: Vec<_> = timeline
        .iter()
        .filter(|revision| revision.is_in_line())
        .collect();
    let is_lost = |revision: &Revision| revision.proof == Some(StateProof::Lost);
    let repairs = |revision: &Revision| {
        revision.outcome == Some(Outcome::Succeeded) && restored_from(revision).is_some()
    };
    let unrepaired = line
        .rsplit(|revision| repairs(revision))
        .next()
        .unwrap_or_default();
    let since_loss: Vec<_> = unrepaired
        .iter()
        .skip_while(|revision| !is_lost(revision))
        .collect();
    if let Some(loss) = since_loss.first() {
        // The savepoint at which the old job stopped is of that time too, but has its job ID.
        let mut ids = since_loss
            .iter()
            .filter_map(|revision| revision.seen.job_id.as_deref())
            .chain(job.id());
        let writer = point.path.as_deref().and_then(writer_of);
        let by_empty_run = writer.is_none_or(|writer| ids.any(|id| id.starts_with(writer)));
        if by_empty_run && point.time.is_none_or(|time| Some(time) >= loss.seen.time) {
            let message = format!(
                "revision {} started without its state, and this point is from the run that followed",
                loss.number
            );
            findings.push(Finding::blocker(codes::STATE_LOST, message).next(choose));
        }
    }
    findings
}

/// A restore deletes the HA metadata, which may point to something better.
pub fn against_ha(situation: &Situation, point: &RestorePoint) -> Option<Finding> {
    let job = situation.job;
    let metadata = match situation.ha() {
        Ha::Off => return None,
        // The redeployment itself is blocked by that.
        Ha::Unseen(why) if why.code == crate::model::codes::NOT_READABLE => return None,
        Ha::Unseen(why) => {
            return Some(Finding {
                message: format!(
                    "{}; a restore discards it, and it may point to newer state",
                    why.message
                ),
                ..why.clone().softened(Severity::Warning)
            });
        }
        Ha::Seen(metadata) => metadata,
    };
    if metadata.verdict == Verdict::Unknown
        && metadata.checkpoint.is_none()
        && metadata.operator_sees
    {
        let message = "the HA metadata cannot be judged; a restore discards it, and it may point to newer state";
        return Some(Finding::blocker(codes::STATE_UNKNOWN, message).next(job.suggest("check")));
    }
    let newest = metadata.checkpoint.as_ref()?.checkpoint_id?;
    let path = point.path.as_deref().unwrap_or_default();
    // Ids can be compared only along one job's line.
    let same_line = writer_of(path)
        .zip(job.id())
        .is_some_and(|(writer, id)| id.starts_with(writer));
    let verified = situation.verify(metadata);
    let is_that_one = verified
        .point
        .as_ref()
        .and_then(|point| point.path.as_deref())
        .is_some_and(|pointed| same_path(pointed, path));
    let as_new = is_that_one
        || (same_line && point.checkpoint_id.or(checkpoint_number(path)) >= Some(newest));
    let usable = verified.verdict != Verdict::Unsafe
        || verified
            .findings
            .iter()
            .filter(|finding| finding.blocks())
            .all(super::outlook::is_for_pod_restart);
    (usable && !as_new).then(|| {
        let message = format!("the HA metadata points to checkpoint {newest}, which may be newer than this path, and would be discarded; a restart would use it");
        Finding::blocker(codes::OLDER_THAN_HA, message).next(job.suggest("check").args(["--deep"]))
    })
}
