//! Every restore point that is known of a job, from wherever it is written down.

use jiff::Timestamp;

use super::config::{CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY};
use super::job::{Job, PLACEHOLDER, Savepoint};
use super::paths::{checkpoint_number, same_path, writer_of};
use super::siblings::Siblings;
use super::situation::{Ha, Situation};
use super::stored::{self, PathCheck};
use super::{codes, ha, jobmanager, snapshot};
use crate::model::{
    Finding, Outcome, RestorePoint, RestoreSource, Revision, Severity, Verb, Verified,
};
use crate::systems::evidence;

pub struct Candidate {
    pub point: RestorePoint,
    /// Its time, or where that is not known the latest that it can have.
    rank: Option<Timestamp>,
    /// It is certainly this resource's, and not known to be damaged: `--from latest` may pick it.
    pub trusted: bool,
}

pub struct Points {
    /// Newest first.
    pub candidates: Vec<Candidate>,
    pub findings: Vec<Finding>,
}

/// Every job ID that the resource is known to have had, the newest first.
pub fn job_ids<'j>(job: &'j Job, timeline: &'j [Revision]) -> Vec<&'j str> {
    let recorded = timeline
        .iter()
        .rev()
        .filter(|revision| !revision.earlier_life)
        .flat_map(|revision| {
            [
                revision.seen.job_id.as_deref(),
                revision
                    .started_from
                    .as_ref()
                    .and_then(|point| point.job_id.as_deref())
                    .filter(|_| revision.verb != Some(Verb::Restore)),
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

pub fn directories(situation: &Situation) -> Vec<String> {
    [CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY]
        .iter()
        .filter_map(|keys| situation.config.get(keys).ok().flatten())
        .map(str::to_owned)
        .collect()
}

pub fn gather(situation: &Situation, timeline: &[Revision], deep: bool) -> Points {
    let (job, facts) = (situation.job, situation.facts);
    let mut points = Points {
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
    let of_this_life = |point: &RestorePoint| point.time.is_none() || point.time >= born;

    points.add_ha(situation, deep);
    if let Some(point) =
        jobmanager::newest_snapshot(job, facts).filter(|point| point.time.is_some())
    {
        points.add(point, None, true);
    }
    match snapshot::of_job(job, facts).known() {
        Ok(found) => {
            for point in found.into_iter().flatten().filter_map(snapshot::point) {
                let trusted = of_this_life(&point);
                points.add(point, None, trusted);
            }
        }
        Err(why) if job.is_modern() => points.findings.push(
            evidence::unreadable("its FlinkStateSnapshots", &why).softened(Severity::Warning),
        ),
        Err(_) => {}
    }
    // A path that the user gave says nothing of its age, and may be the very one that a restore failed on.
    let was_given = |point: &RestorePoint| {
        point
            .path
            .as_deref()
            .zip(job.live.spec.initial_path())
            .is_some_and(|(a, b)| same_path(a, b))
    };
    let legacy = &job.status.job.savepoint_info;
    for point in legacy
        .last_savepoint
        .iter()
        .chain(&legacy.savepoint_history)
        .map(Savepoint::point)
    {
        let point = RestorePoint {
            time: point.time.filter(|_| !was_given(&point)),
            ..point
        };
        points.add(point, None, true);
    }
    if let Some(point) = job.status_path().filter(|point| !was_given(point)) {
        // An ended job's path is its last checkpoint; any other's is where it started.
        let ended = job.is_stopped() || job.state().is_terminal();
        points.add(
            point,
            if ended {
                job.state_changed().max(job.started())
            } else {
                job.reconciled_at().or(job.started())
            },
            true,
        );
    }
    for revision in timeline.iter().rev().filter(|revision| revision.stored) {
        let planned = revision
            .started_from
            .iter()
            .filter(|_| revision.applied)
            .map(|point| RestorePoint {
                may_be_deleted: true,
                ..point.clone()
            });
        for point in revision
            .seen
            .restore_points
            .iter()
            .cloned()
            .chain(planned)
            .filter(|point| point.path.is_some())
        {
            // A path that a restore failed on is no better for having been tried.
            let tried_in_vain = revision.verb == Some(Verb::Restore)
                && revision.outcome != Some(Outcome::Succeeded);
            let point = RestorePoint {
                source: RestoreSource::Record,
                verified: Verified::None,
                ..point
            };
            points.add(
                point,
                revision.seen.time.filter(|_| !tried_in_vain),
                !revision.earlier_life && !tried_in_vain,
            );
        }
    }
    if let Some(path) = job.live.spec.initial_path() {
        points.add(RestorePoint::at(RestoreSource::Spec, path), None, true);
    }
    if deep {
        points.add_stored(situation, timeline, &of_this_life);
    }
    points.findings.extend(earlier_ids(situation, timeline));
    points.rank_by_checkpoint_id();
    points.candidates.sort_by_key(|candidate| {
        std::cmp::Reverse((candidate.rank, candidate.point.checkpoint_id))
    });
    points
}

/// Where to look by hand. Only a listing can tell which `chk-N` is there.
fn earlier_ids(situation: &Situation, timeline: &[Revision]) -> Option<Finding> {
    let directory = situation
        .config
        .get(&CHECKPOINT_DIRECTORY)
        .ok()
        .flatten()?
        .trim_end_matches('/');
    let places: Vec<_> = job_ids(situation.job, timeline)
        .iter()
        .map(|id| format!("{directory}/{id}/"))
        .collect();
    let message = format!(
        "retained checkpoints of its job IDs, the newest first, would be under {}",
        places.join(", ")
    );
    (!places.is_empty()).then(|| Finding::info(codes::CHECKPOINT_DIRECTORIES, message))
}

impl Points {
    /// A file's time is that of its last copying, so among one job's checkpoints the higher id is the newer.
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

    /// A path that is already known only gains what the new source adds.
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

    fn add_ha(&mut self, situation: &Situation, deep: bool) {
        match situation.ha() {
            Ha::Seen(metadata) => {
                let verified = deep.then(|| situation.verify(metadata).point).flatten();
                if let Some(point) = verified.or(metadata.checkpoint.clone()) {
                    self.add(point, Some(situation.facts.now), true);
                }
            }
            Ha::Unseen(why) => self.findings.push(why.clone().softened(Severity::Warning)),
            Ha::Off => {}
        }
    }

    fn add_stored(
        &mut self,
        situation: &Situation,
        timeline: &[Revision],
        of_this_life: &impl Fn(&RestorePoint) -> bool,
    ) {
        let directories = directories(situation);
        let (found, unlisted) = stored::discover(&directories, situation.facts);
        self.findings.extend(unlisted.into_iter().map(|why| {
            Finding::blocker(ha::codes::STORAGE_UNREADABLE, format!("cannot list {why}"))
        }));
        let ids = job_ids(situation.job, timeline);
        let siblings = Siblings::around(situation, &ids, &directories);
        for point in found {
            let path = point.path.clone().unwrap_or_default();
            let by_known_id =
                writer_of(&path).is_some_and(|writer| ids.iter().any(|id| id.starts_with(writer)));
            if by_known_id || siblings.owner_of(&path).is_none() {
                let trusted = by_known_id || (siblings.is_exclusive(&path) && of_this_life(&point));
                self.add(point, None, trusted);
            }
        }
        // What a listing did not confirm has been deleted or damaged, or lies somewhere else.
        for candidate in self
            .candidates
            .iter_mut()
            .filter(|candidate| candidate.point.verified != Verified::Files)
            .take(stored::MAX_VALIDATED)
        {
            match candidate
                .point
                .path
                .as_deref()
                .map(|path| stored::validate(path, situation.facts))
            {
                Some(PathCheck::Whole { point, .. }) => {
                    candidate.point = RestorePoint {
                        source: candidate.point.source,
                        time: candidate.point.time.or(point.time),
                        ..point
                    };
                    candidate.rank = candidate.point.time.or(candidate.rank);
                }
                Some(PathCheck::Damaged(findings)) => {
                    (candidate.trusted, candidate.point.verified) = (false, Verified::None);
                    self.findings.extend(
                        findings
                            .into_iter()
                            .map(|finding| finding.softened(Severity::Warning)),
                    );
                }
                _ => {}
            }
        }
    }
}
