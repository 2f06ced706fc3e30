//! Every restore point that is known of a job, from wherever it is written down.

use jiff::Timestamp;

use super::loss::is_from_before_loss;
use super::other_jobs::OtherJobs;
use crate::model::{
    Facts, Finding, Health, Outcome, RestorePoint, RestoreSource, Revision, Severity, Verb,
    Verified, standing_loss,
};
use crate::systems::evidence;
use crate::systems::flink::checkpoints::paths::{checkpoint_number, is_at, same_path, writer_of};
use crate::systems::flink::checkpoints::stored::{self, PathCheck};
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::{CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY};
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::observe::jobmanager;
use crate::systems::flink::resource::job::{Job, PLACEHOLDER};
use crate::systems::flink::resource::snapshot;

/// A restore point, with what decides whether it is the latest.
pub struct Candidate {
    pub point: RestorePoint,
    /// Its time, or where that is not known the latest that it can have.
    rank: Option<Timestamp>,
    /// It is certainly this resource's, and not known to be damaged: `--from latest` may pick it.
    pub trusted: bool,
}

/// A job's restore points, and what could not be read in the search for them.
pub struct Candidates {
    /// Newest first.
    pub candidates: Vec<Candidate>,
    pub findings: Vec<Finding>,
}

/// Every job ID that the resource is known to have had, the newest first.
pub fn job_ids<'j>(job: &'j Job, timeline: &'j [Revision]) -> Vec<&'j str> {
    // If the resource lost its state by being created again, the earlier one had that state.
    let spans_lives = standing_loss(timeline).is_some();
    let recorded = timeline
        .iter()
        .rev()
        .filter(|revision| spans_lives || !revision.earlier_life)
        .flat_map(|revision| {
            // A restore may have started the job from another job's state.
            let started_from = match revision.verb {
                Some(Verb::Restore) => None,
                _ => revision.started_from.as_ref(),
            };
            [
                revision.seen.job_id.as_deref(),
                started_from.and_then(|point| point.job_id.as_deref()),
            ]
        });
    let mut ids = Vec::new();
    for id in job.id().into_iter().chain(recorded.flatten()) {
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    ids
}

/// The job's checkpoint and savepoint directories, as far as they are known.
pub fn directories(context: &ResourceContext) -> Vec<String> {
    [CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY]
        .iter()
        .filter_map(|keys| context.config.directory(keys))
        .collect()
}

/// Collects the job's restore points from its HA metadata, JobManager, snapshots, status, records
/// and spec. With `deep`, storage is searched too.
pub fn gather(context: &ResourceContext, timeline: &[Revision], deep: bool) -> Candidates {
    let (job, facts) = (context.job, context.facts);
    let mut points = Candidates {
        candidates: Vec::new(),
        findings: Vec::new(),
    };
    // A resource that we recreated began its life before its present object did.
    let first_record = timeline
        .iter()
        .filter(|revision| revision.is_in_line() && revision.stored)
        .filter_map(|revision| revision.seen.time)
        .min();
    let born = [job.object.meta.creation_timestamp, first_record]
        .into_iter()
        .flatten()
        .min();
    let loss = standing_loss(timeline);
    let of_this_life =
        |point: &RestorePoint| loss.is_some() || point.time.is_none() || point.time >= born;

    points.add_ha(context, deep);
    if let Some(point) =
        jobmanager::newest_snapshot(job, facts).filter(|point| point.time.is_some())
    {
        points.add(point, None, true);
    }
    points.add_snapshots(context, &of_this_life);
    points.add_status(job);
    for revision in timeline.iter().rev().filter(|revision| revision.stored) {
        points.add_record(revision, loss.is_some() || !revision.earlier_life);
    }
    if let Some(path) = job.live.spec.initial_path() {
        points.add(RestorePoint::at(RestoreSource::Spec, path), None, true);
    }
    if deep {
        points.add_stored(context, timeline, &of_this_life);
    }
    points.findings.extend(earlier_ids(context, timeline));
    points.distrust_failed_restores(timeline);
    if let Some(loss) = loss {
        for candidate in &mut points.candidates {
            candidate.trusted &= is_from_before_loss(&candidate.point, loss, timeline, job);
        }
    }
    points.mark_claimed(context, timeline);
    points.rank_by_checkpoint_id();
    points.candidates.sort_by_key(|candidate| {
        std::cmp::Reverse((candidate.rank, candidate.point.checkpoint_id))
    });
    points
}

/// The finding that says where to search by hand. Only a listing can tell which `chk-N` is there.
fn earlier_ids(context: &ResourceContext, timeline: &[Revision]) -> Option<Finding> {
    let directory = context.config.directory(&CHECKPOINT_DIRECTORY)?;
    let directory = directory.trim_end_matches('/');
    let places: Vec<_> = job_ids(context.job, timeline)
        .iter()
        .map(|id| format!("{directory}/{id}/"))
        .collect();
    let message = format!(
        "checkpoints that it kept may be in storage; look, in this order, under {}",
        places.join(", ")
    );
    (!places.is_empty()).then(|| Finding::info(codes::CHECKPOINT_DIRECTORIES, message))
}

impl Candidates {
    /// The point that `--from latest` means.
    pub fn newest_trusted(&self) -> Option<&RestorePoint> {
        let trusted = self.candidates.iter().filter(|known| known.trusted);
        trusted
            .map(|known| &known.point)
            .find(|point| point.path.is_some())
    }

    /// `--from latest` never picks a path whose last restore failed, wherever else it is written down.
    fn distrust_failed_restores(&mut self, timeline: &[Revision]) {
        let restores = || {
            timeline
                .iter()
                .filter(|revision| revision.applied && revision.verb == Some(Verb::Restore))
        };
        for candidate in &mut self.candidates {
            let tried_it = |revision: &&Revision| {
                let path = revision
                    .started_from
                    .as_ref()
                    .and_then(|point| point.path.as_deref());
                path.is_some_and(|path| is_at(&candidate.point, path))
            };
            if restores()
                .rfind(tried_it)
                .is_some_and(|last| last.seen.health == Health::Failed)
            {
                candidate.trusted = false;
            }
        }
    }

    /// In `CLAIM` mode, Flink disposes of every snapshot that the job has started from.
    fn mark_claimed(&mut self, context: &ResourceContext, timeline: &[Revision]) {
        let job = context.job;
        if context.deployed_config().claims_snapshots().is_none() {
            return;
        }
        let starts = timeline
            .iter()
            .filter(|revision| !matches!(revision.verb, Some(Verb::Savepoint | Verb::Suspend)));
        let recorded = starts.flat_map(|revision| {
            revision
                .started_from
                .iter()
                .chain(&revision.seen.restore_points)
        });
        let present = if job.is_stopped() {
            None
        } else {
            job.real_status_path()
        };
        let claimed: Vec<&str> = recorded
            .chain(&present)
            .filter_map(|point| point.path.as_deref())
            .chain(job.live.spec.initial_path())
            .collect();
        for candidate in &mut self.candidates {
            candidate.point.may_be_deleted |=
                claimed.iter().any(|path| is_at(&candidate.point, path));
        }
    }

    /// Among one job's checkpoints, ranks a higher id no lower than those before it. Times alone
    /// could mislead, since copying a file renews its time.
    fn rank_by_checkpoint_id(&mut self) {
        let is_numbered =
            |point: &RestorePoint| point.job_id.is_some() && point.checkpoint_id.is_some();
        let mut numbered: Vec<_> = self
            .candidates
            .iter_mut()
            .filter(|known| is_numbered(&known.point))
            .collect();
        numbered.sort_by_key(|known| (known.point.job_id.clone(), known.point.checkpoint_id));
        for of_one_job in numbered.chunk_by_mut(|a, b| a.point.job_id == b.point.job_id) {
            let mut latest = None;
            for candidate in of_one_job {
                latest = latest.max(candidate.rank);
                candidate.rank = latest;
            }
        }
    }

    /// Adds a point, or fills in what was not known about the same one. `latest_possible` ranks a
    /// point that has no time.
    fn add(&mut self, mut point: RestorePoint, latest_possible: Option<Timestamp>, trusted: bool) {
        if point
            .path
            .as_deref()
            .is_some_and(|path| path.is_empty() || path.ends_with(PLACEHOLDER))
        {
            return;
        }
        let path = point.path.as_deref().unwrap_or_default();
        point.checkpoint_id = point.checkpoint_id.or(checkpoint_number(path));
        point.job_id = point.job_id.or(writer_of(path)
            .filter(|id| id.len() == 32)
            .map(str::to_owned));
        let is_same = |known: &RestorePoint| match known.path.as_deref() {
            Some(known) => same_path(known, path),
            None => known.checkpoint_id == point.checkpoint_id && known.job_id == point.job_id,
        };
        let Some(known) = self
            .candidates
            .iter_mut()
            .find(|known| is_same(&known.point))
        else {
            return self.candidates.push(Candidate {
                rank: point.time.or(latest_possible),
                point,
                trusted,
            });
        };
        let was = known.point.clone();
        known.point = RestorePoint {
            checkpoint_id: was.checkpoint_id.or(point.checkpoint_id),
            path: was.path.or(point.path),
            time: was.time.or(point.time),
            verified: was.verified.max(point.verified),
            job_id: was.job_id.or(point.job_id),
            size_bytes: was.size_bytes.or(point.size_bytes),
            may_be_deleted: was.may_be_deleted && point.verified == Verified::None,
            source: was.source,
        };
        known.rank = known.point.time.or(known.rank).or(latest_possible);
        known.trusted |= trusted;
    }

    fn add_ha(&mut self, context: &ResourceContext, deep: bool) {
        match context.ha() {
            HaState::Seen(metadata) => {
                let verified = deep.then(|| context.verify(metadata).point).flatten();
                if let Some(point) = verified.or(metadata.checkpoint.clone()) {
                    self.add(point, Some(context.facts.now), true);
                }
            }
            HaState::Unseen(why) => self.findings.push(why.clone().softened(Severity::Warning)),
            HaState::Off => {}
        }
    }

    fn add_snapshots(
        &mut self,
        context: &ResourceContext,
        of_this_life: &impl Fn(&RestorePoint) -> bool,
    ) {
        match snapshot::of_job(context.job, context.facts).known() {
            Ok(found) => {
                for point in found.into_iter().flatten().filter_map(snapshot::point) {
                    let trusted = of_this_life(&point);
                    self.add(point, None, trusted);
                }
            }
            Err(why) if context.job.is_modern() => self.findings.push(
                evidence::unreadable("its FlinkStateSnapshots", &why).softened(Severity::Warning),
            ),
            Err(_) => {}
        }
    }

    fn add_status(&mut self, job: &Job) {
        // The status also holds the path that the user gave. Its time there is not that of the
        // state, and it may be the very path that a restore failed on.
        let was_given = |point: &RestorePoint| {
            job.live
                .spec
                .initial_path()
                .is_some_and(|given| is_at(point, given))
        };
        let info = &job.status.job.savepoint_info;
        for savepoint in info.last_savepoint.iter().chain(&info.savepoint_history) {
            let mut point = savepoint.point();
            if was_given(&point) {
                point.time = None;
            }
            self.add(point, None, true);
        }
        if let Some(point) = job.status_path().filter(|point| !was_given(point)) {
            // An ended job's path is its last checkpoint; any other's is where it started.
            let latest_possible = if job.is_stopped() || job.state().is_terminal() {
                job.state_changed().max(job.started())
            } else {
                job.reconciled_at().or(job.started())
            };
            self.add(point, latest_possible, true);
        }
    }

    fn add_record(&mut self, revision: &Revision, is_own: bool) {
        let mut points = revision.seen.restore_points.clone();
        if revision.applied
            && let Some(planned) = &revision.started_from
        {
            points.push(RestorePoint {
                may_be_deleted: true,
                ..planned.clone()
            });
        }
        // A path that a restore failed on gains neither trust nor rank from having been tried.
        let tried_in_vain =
            revision.verb == Some(Verb::Restore) && revision.outcome != Some(Outcome::Succeeded);
        let latest_possible = if tried_in_vain {
            None
        } else {
            revision.seen.time
        };
        for point in points.into_iter().filter(|point| point.path.is_some()) {
            let point = RestorePoint {
                source: RestoreSource::Record,
                verified: Verified::None,
                ..point
            };
            self.add(point, latest_possible, is_own && !tried_in_vain);
        }
    }

    fn add_stored(
        &mut self,
        context: &ResourceContext,
        timeline: &[Revision],
        of_this_life: &impl Fn(&RestorePoint) -> bool,
    ) {
        let directories = directories(context);
        let (found, unlisted) = stored::discover(&directories, context.facts);
        self.findings.extend(unlisted.into_iter().map(|why| {
            Finding::acceptable_blocker(codes::STORAGE_UNREADABLE, format!("cannot list {why}"))
        }));
        let ids = job_ids(context.job, timeline);
        let other_jobs = OtherJobs::around(context, &ids, &directories);
        for point in found {
            let path = point.path.clone().unwrap_or_default();
            let by_known_id =
                writer_of(&path).is_some_and(|writer| ids.iter().any(|id| id.starts_with(writer)));
            if by_known_id || other_jobs.owner_of(&path).is_none() {
                let trusted =
                    by_known_id || (other_jobs.is_exclusive(&path) && of_this_life(&point));
                self.add(point, None, trusted);
            }
        }
        self.validate_unconfirmed(context.facts);
    }

    /// A point that the search of storage did not confirm has been deleted or damaged, or lies
    /// somewhere else. This finds out which.
    fn validate_unconfirmed(&mut self, facts: &Facts) {
        let unconfirmed = self
            .candidates
            .iter_mut()
            .filter(|candidate| candidate.point.verified != Verified::Files);
        for candidate in unconfirmed.take(stored::MAX_VALIDATED) {
            let Some(path) = &candidate.point.path else {
                continue;
            };
            match stored::validate(path, facts) {
                PathCheck::Whole { point, .. } => {
                    candidate.point = RestorePoint {
                        source: candidate.point.source,
                        time: candidate.point.time.or(point.time),
                        ..point
                    };
                    candidate.rank = candidate.point.time.or(candidate.rank);
                }
                PathCheck::Damaged(findings) => {
                    (candidate.trusted, candidate.point.verified) = (false, Verified::None);
                    self.findings.extend(
                        findings
                            .into_iter()
                            .map(|finding| finding.softened(Severity::Warning)),
                    );
                }
                PathCheck::Unverified(_) => {}
            }
        }
    }
}
