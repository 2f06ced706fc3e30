//! What the JobManager's REST API says, asked through the API server's proxy.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use crate::model::{
    Fact, Facts, RestorePoint, RestoreSource, ServiceCall, Verified, resources, time,
};
use crate::systems::flink::resource::error::{STATE_REJECTIONS, is_state_rejection};
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::status::{JobManagerState, JobState};

/// The JobManager caches its statistics for three seconds.
const STATISTICS_LAG: Duration = Duration::from_secs(4);

/// Why the JobManager gave no answer that we can use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RestError {
    #[error("you may not get services/proxy, through which the JobManager is asked")]
    Forbidden,
    #[error("the JobManager has no checkpoint statistics for this job")]
    NotFound,
    #[error("the status has no job ID")]
    NoJobId,
    #[error("the JobManager could not be asked ({0})")]
    Unreachable(String),
    #[error("the JobManager's answer is not one of Flink's")]
    Unreadable,
    #[error("not asked yet")]
    Pending,
}

/// A job's checkpoint statistics, from `/jobs/ID/checkpoints`.
#[derive(Debug, Deserialize)]
pub struct Checkpoints {
    #[serde(default)]
    pub counts: Counts,
    pub latest: Latest,
    /// The last few that this JobManager took.
    #[serde(default)]
    pub history: Vec<Checkpoint>,
}

/// The counts since this JobManager began to run the job.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub restored: u64,
    pub total: u64,
    pub completed: u64,
    pub failed: u64,
    pub in_progress: u64,
}

/// The latest checkpoint of each kind.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Latest {
    completed: Option<Checkpoint>,
    savepoint: Option<Checkpoint>,
    failed: Option<Checkpoint>,
    pub restored: Option<Checkpoint>,
}

/// A checkpoint or savepoint that the job took, failed to take, or restored.
#[derive(Debug, Deserialize)]
pub struct Checkpoint {
    pub id: u64,
    pub external_path: Option<String>,
    #[serde(default)]
    pub is_savepoint: bool,
    trigger_timestamp: Option<i64>,
    pub restore_timestamp: Option<i64>,
    latest_ack_timestamp: Option<i64>,
    state_size: Option<i64>,
    failure_message: Option<String>,
}

/// How the running job checkpoints. The times are in milliseconds.
#[derive(Debug, Deserialize)]
pub struct CheckpointConfig {
    pub interval: u64,
    pub timeout: u64,
    #[serde(default)]
    pub min_pause: u64,
}

impl CheckpointConfig {
    /// Flink gives the largest `long` as the interval of a job that takes no periodic checkpoints.
    pub fn is_off(&self) -> bool {
        self.interval >= i64::MAX.unsigned_abs()
    }
}

/// An entry in the job's exception history: one failover, or the failure that ended the job.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exception {
    pub stacktrace: String,
    pub task_name: Option<String>,
    timestamp: i64,
}

impl Exception {
    pub fn time(&self) -> Option<Timestamp> {
        time::from_millis(self.timestamp)
    }
}

/// An entry of `/jobs/overview`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct JobSummary {
    pub jid: String,
    #[serde(default)]
    pub name: String,
    pub state: JobState,
    pub start_time: i64,
}

/// A chain of operators in a running job.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Vertex {
    pub id: String,
    pub parallelism: i64,
    pub max_parallelism: i64,
}

impl Checkpoint {
    /// This checkpoint as a restore point of `job`.
    pub fn point(&self, job: &Job) -> RestorePoint {
        RestorePoint {
            checkpoint_id: Some(self.id),
            // A checkpoint that is kept only in memory has a remark in angle brackets here.
            path: self
                .external_path
                .clone()
                .filter(|path| !path.starts_with('<')),
            time: self.trigger_timestamp.and_then(time::from_millis),
            verified: Verified::Pointer,
            // A restored checkpoint has no trigger time, and may be another job's.
            job_id: self.trigger_timestamp.and(job.id()).map(str::to_owned),
            size_bytes: self.state_size.and_then(|size| size.try_into().ok()),
            ..RestorePoint::new(RestoreSource::Jobmanager)
        }
    }
}

impl Checkpoints {
    /// The checkpoint or savepoint that the operator would pick if the job ended now.
    pub fn newest(&self) -> Option<&Checkpoint> {
        let Latest {
            completed,
            savepoint,
            restored,
            ..
        } = &self.latest;
        [restored, savepoint, completed]
            .into_iter()
            .flatten()
            .max_by_key(|checkpoint| checkpoint.id)
    }

    /// Whether it is certain that this JobManager took checkpoint `id`. Its history has only the
    /// last few, so its counts have to tell about earlier ones.
    pub fn has_taken(&self, id: u64) -> bool {
        self.history.iter().any(|taken| taken.id == id)
            || self
                .last_id()
                .is_some_and(|last| id <= last && last - id < self.counts.completed)
    }

    /// Whether it is certain that every checkpoint id which this JobManager has used is above `id`.
    pub fn took_only_after(&self, id: u64) -> bool {
        self.last_id()
            .and_then(|last| last.checked_sub(self.counts.total))
            .is_some_and(|before| before >= id)
    }

    /// Whether the latest restore was a failover, which hides what the job started from.
    pub fn has_failed_over(&self) -> bool {
        let restored = self.latest.restored.as_ref();
        restored.is_some_and(|restored| self.has_taken(restored.id))
            || (self.counts.restored > 1 && self.counts.completed > 0)
    }

    /// The highest checkpoint id that the job can have started from. It is 0 for an empty start.
    pub fn first_id(&self) -> Option<u64> {
        match &self.latest.restored {
            None => Some(0),
            Some(restored) if self.counts.restored == 1 && self.has_taken(restored.id) => Some(0),
            Some(_) if self.has_failed_over() => self.last_id()?.checked_sub(self.counts.completed),
            Some(restored) => Some(restored.id),
        }
    }

    /// The earliest time at which this JobManager is known to have run the job.
    pub fn first_activity(&self) -> Option<Timestamp> {
        let triggers = self.history.iter().filter_map(|it| it.trigger_timestamp);
        let times = triggers.filter_map(time::from_millis);
        times.chain(self.restored_at()).min()
    }

    /// When the job last restored its state.
    pub fn restored_at(&self) -> Option<Timestamp> {
        time::from_millis(self.latest.restored.as_ref()?.restore_timestamp?)
    }

    /// When the latest checkpoint completed.
    pub fn completed_at(&self) -> Option<Timestamp> {
        let completed = self.latest.completed.as_ref()?;
        time::from_millis(
            completed
                .latest_ack_timestamp
                .max(completed.trigger_timestamp)?,
        )
    }

    /// How long the latest completed checkpoint took.
    pub fn last_duration(&self) -> Duration {
        let triggered = self
            .latest
            .completed
            .as_ref()
            .and_then(|completed| time::from_millis(completed.trigger_timestamp?));
        triggered
            .zip(self.completed_at())
            .map(|(from, to)| time::since(from, to))
            .unwrap_or_default()
    }

    /// Whether the job has got work done since it last started or failed over.
    pub fn has_completed_since_restore(&self) -> bool {
        let Latest {
            completed,
            restored,
            ..
        } = &self.latest;
        completed.as_ref().is_some_and(|completed| {
            restored
                .as_ref()
                .is_none_or(|restored| completed.id > restored.id)
        })
    }

    /// Why the latest attempt failed, if none has completed after it.
    pub fn failure_since_completed(&self) -> Option<&str> {
        let failed = self.latest.failed.as_ref()?;
        let is_later = self
            .latest
            .completed
            .as_ref()
            .is_none_or(|completed| completed.id < failed.id);
        is_later.then(|| failed.failure_message.as_deref().unwrap_or("no reason"))
    }

    fn last_id(&self) -> Option<u64> {
        self.history.iter().map(|taken| taken.id).max()
    }

    /// The checkpoint that a restart through HA metadata would use. A savepoint of a job that keeps
    /// running does not enter that metadata.
    pub fn newest_in_ha(&self) -> Option<&Checkpoint> {
        let Latest {
            completed,
            restored,
            ..
        } = &self.latest;
        [restored, completed]
            .into_iter()
            .flatten()
            .max_by_key(|checkpoint| checkpoint.id)
    }
}

/// The time until which the JobManager's cached statistics may be older than `change`. `None` once
/// that time has passed.
pub fn stale_until(change: Option<Timestamp>, now: Timestamp) -> Option<Timestamp> {
    // An operator's clock that runs ahead of ours must not stretch the wait.
    let change = change.filter(|change| *change <= time::after(now, STATISTICS_LAG))?;
    Some(time::after(change, STATISTICS_LAG)).filter(|fresh| now < *fresh)
}

/// Whether the statistics may be the JobManager's cached answer from before the job started.
pub fn may_predate_start(checkpoints: &Checkpoints, job: &Job, facts: &Facts) -> bool {
    checkpoints.latest.restored.is_none()
        && checkpoints.counts.total == 0
        && stale_until(job.state_changed(), facts.now).is_some()
}

/// The job's checkpoint statistics, or why there are none to be had.
pub fn checkpoints(job: &Job, facts: &Facts) -> Result<Checkpoints, RestError> {
    let body = call_about(job, &["checkpoints"], &[], facts)?;
    serde_json::from_slice(body).map_err(|_| RestError::Unreadable)
}

/// The statistics of a job whose JobManager should be there to ask.
fn of_live_job(job: &Job, facts: &Facts) -> Option<Checkpoints> {
    let up = !job.is_stopped()
        && job
            .status
            .job_manager
            .is_none_or(|state| state == JobManagerState::Ready);
    if up {
        checkpoints(job, facts).ok()
    } else {
        None
    }
}

/// The job's newest checkpoint or savepoint.
pub fn newest_snapshot(job: &Job, facts: &Facts) -> Option<RestorePoint> {
    Some(of_live_job(job, facts)?.newest()?.point(job))
}

/// The checkpoint that the HA metadata points to, as the JobManager reports it.
pub fn checkpoint_in_ha(job: &Job, facts: &Facts) -> Option<RestorePoint> {
    Some(of_live_job(job, facts)?.newest_in_ha()?.point(job))
}

/// `None` when the JobManager does not say.
pub fn checkpoint_config(job: &Job, facts: &Facts) -> Option<CheckpointConfig> {
    serde_json::from_slice(call_about(job, &["checkpoints", "config"], &[], facts).ok()?).ok()
}

/// The job's exception history. `None` when the JobManager does not say, and in a dump, which
/// leaves the text out.
pub fn exceptions(job: &Job, facts: &Facts) -> Option<Vec<Exception>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        exception_history: History,
    }
    #[derive(Deserialize)]
    struct History {
        entries: Vec<Exception>,
    }
    let reply: Reply = serde_json::from_slice(exceptions_text(job, facts)?).ok()?;
    Some(reply.exception_history.entries)
}

/// Whether an exception says that the program has no place for some of the state. This works on a
/// dump too, which keeps just that answer.
pub fn has_rejected_state(job: &Job, facts: &Facts) -> bool {
    exceptions_text(job, facts)
        .is_some_and(|text| is_state_rejection(&String::from_utf8_lossy(text)))
}

fn exceptions_text<'f>(job: &Job, facts: &'f Facts) -> Option<&'f [u8]> {
    call_about(job, &["exceptions"], &STATE_REJECTIONS, facts).ok()
}

/// Every job that the JobManager knows, whatever the operator thinks.
pub fn overview(job: &Job, facts: &Facts) -> Result<Vec<JobSummary>, RestError> {
    #[derive(Deserialize)]
    struct Reply {
        jobs: Vec<JobSummary>,
    }
    let body = call(job, &["jobs", "overview"], &[], facts)?;
    let reply: Reply = serde_json::from_slice(body).map_err(|_| RestError::Unreadable)?;
    Ok(reply.jobs)
}

/// The vertices of a running job. There are none when the JobManager does not say.
pub fn vertices(job: &Job, facts: &Facts) -> Vec<Vertex> {
    #[derive(Deserialize)]
    struct Reply {
        vertices: Vec<Vertex>,
    }
    if job.is_stopped() || job.state() != JobState::Running {
        return Vec::new();
    }
    let body = call_about(job, &[], &[], facts).unwrap_or_default();
    serde_json::from_slice(body)
        .map(|reply: Reply| reply.vertices)
        .unwrap_or_default()
}

/// The size of each vertex's state in the latest checkpoint. There are none when the JobManager does
/// not say.
pub fn state_sizes(job: &Job, facts: &Facts) -> HashMap<String, u64> {
    #[derive(Default, Deserialize)]
    struct Reply {
        tasks: HashMap<String, Task>,
    }
    #[derive(Deserialize)]
    struct Task {
        state_size: u64,
    }
    let Some(latest) = of_live_job(job, facts).and_then(|it| it.latest.completed) else {
        return HashMap::new();
    };
    let path = ["checkpoints", "details", &latest.id.to_string()];
    let body = call_about(job, &path, &[], facts).unwrap_or_default();
    let reply: Reply = serde_json::from_slice(body).unwrap_or_default();
    let tasks = reply.tasks.into_iter();
    tasks
        .map(|(vertex, task)| (vertex, task.state_size))
        .collect()
}

fn call_about<'f>(
    job: &Job,
    what: &[&str],
    searched_for: &'static [&'static str],
    facts: &'f Facts,
) -> Result<&'f [u8], RestError> {
    let id = job
        .id()
        .filter(|id| id.chars().all(|c| c.is_ascii_hexdigit()))
        .ok_or(RestError::NoJobId)?;
    call(job, &[&["jobs", id], what].concat(), searched_for, facts)
}

fn call<'f>(
    job: &Job,
    path: &[&str],
    searched_for: &'static [&'static str],
    facts: &'f Facts,
) -> Result<&'f [u8], RestError> {
    let call = ServiceCall {
        namespace: job.object.namespace().to_owned(),
        service: format!("{}-rest", job.cluster()),
        port: "rest".to_owned(),
        resource: resources::SERVICES,
        after: std::time::Duration::ZERO,
        path: path.iter().map(|segment| (*segment).to_owned()).collect(),
        searched_for,
        // Only its JobManager knows which jobs a session cluster runs.
        on_suspicion: job.is_suspect(facts.now)
            || job.resource_type == ResourceType::SessionCluster,
    };
    match facts.call(call) {
        Fact::Present(body) => Ok(body),
        Fact::Absent => Err(RestError::NotFound),
        Fact::Forbidden => Err(RestError::Forbidden),
        Fact::Unknown(why) => Err(RestError::Unreachable(why)),
        Fact::Pending => Err(RestError::Pending),
    }
}
