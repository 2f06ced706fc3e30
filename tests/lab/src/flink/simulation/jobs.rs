//! Simulated jobs: how they start, what they restore, and the snapshots they take.

use anyhow::{Context as _, Result, bail};

use super::{Flink, as_flink_prints, random_hex};
use crate::Context;
use crate::flink::config::Config;
use crate::flink::status::{JobState, PLACEHOLDER, now_millis};
use crate::process::lock;

/// How far the counter moves before each checkpoint.
const STRIDE: u64 = 100;
const EXTRA_OPERATOR: &str = "7df19f87deec5680128845fd9a6ca18d";
const MAIN_ERROR: &str = "org.apache.flink.client.program.ProgramInvocationException: The main \
                          method caused an error: it cannot start";
pub(super) const JOB_ERROR: &str = "java.lang.IllegalStateException: cannot parse the record";

/// An image or a jar. Words in its tag or file name choose what the job does:
///
/// | Word | The job |
/// |---|---|
/// | `broken` | throws in `main`, so it fails before it has read any state |
/// | `fails` | fails for good before it is seen running |
/// | `restarts` | restarts in a loop |
/// | `hangs` | is never scheduled |
/// | `short` | finishes at once |
/// | `extra` | has one more stateful operator, whose state any other program rejects |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program(pub String);

impl Program {
    fn has(&self, word: &str) -> bool {
        self.0
            .rsplit(['/', ':'])
            .next()
            .is_some_and(|tag| tag.contains(word))
    }

    fn fate(&self) -> JobState {
        use JobState::*;
        let words = [
            ("fails", Failed),
            ("restarts", Restarting),
            ("hangs", Created),
            ("short", Finished),
        ];
        words
            .into_iter()
            .find(|(word, _)| self.has(word))
            .map_or(Running, |(_, state)| state)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Savepoints {
    #[default]
    Succeed,
    Fail,
    Hang,
}

/// A checkpoint or savepoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub id: u64,
    pub path: String,
    pub counter: u64,
    pub is_savepoint: bool,
    pub(super) time: i64,
    has_extra_operator: bool,
}

/// A start that got past restoring its state.
#[derive(Clone, Debug)]
pub struct Start {
    pub job_id: String,
    pub program: Program,
    /// `None` for an empty start.
    pub restored: Option<Snapshot>,
    /// Where the counter stood when the job last ran.
    pub counter_before: u64,
}

impl Start {
    /// Whether it began exactly where the run before it ended.
    pub fn carried_on(&self) -> bool {
        self.restored
            .as_ref()
            .is_some_and(|restored| restored.counter == self.counter_before)
    }
}

/// All that has happened to a job.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// How often the operator created its cluster or submitted it, whether or not it then started.
    pub deployments: usize,
    pub starts: Vec<Start>,
    pub savepoints: Vec<Snapshot>,
    pub checkpoints: Vec<Snapshot>,
    pub counter: u64,
}

impl Ledger {
    /// Whether the job started again at least once, and each time exactly where it had stopped.
    pub fn carried_on(&self) -> bool {
        self.starts.len() > 1 && self.starts[1..].iter().all(Start::carried_on)
    }

    /// What the latest start restored.
    pub fn restored(&self) -> Option<&Snapshot> {
        self.starts.last()?.restored.as_ref()
    }
}

/// What the operator asks Flink to run.
#[derive(Clone)]
pub struct Submission {
    pub resource: String,
    pub id: String,
    pub program: Program,
    pub savepoint: Option<String>,
    pub allows_non_restored_state: bool,
    pub parallelism: i64,
    pub config: Config,
}

#[derive(Clone)]
pub struct Job {
    pub submission: Submission,
    pub state: JobState,
    pub start_time: i64,
    pub exception: Option<String>,
    pub(super) restored: Option<Snapshot>,
    pub(super) restores: u64,
    pub(super) restore_time: i64,
    /// When it failed over, oldest first.
    pub(super) failovers: Vec<i64>,
    pub(super) taken: Vec<Snapshot>,
    counter: u64,
}

impl Job {
    /// Whether `main` got as far as making a job. If not, Flink shows a failed one of its own in
    /// its place.
    pub(super) fn was_built(&self) -> bool {
        !self.submission.program.has("broken")
    }

    pub fn name(&self) -> &str {
        if self.was_built() {
            &self.submission.resource
        } else {
            "(application driver)"
        }
    }

    pub fn latest_snapshot(&self) -> Option<&Snapshot> {
        self.taken.last().or(self.restored.as_ref())
    }
}

impl Flink {
    /// The job with this id, if its JobManager runs.
    pub fn job(&self, cluster: &str, id: &str) -> Option<Job> {
        let cluster = self
            .clusters
            .get(cluster)
            .filter(|cluster| cluster.job_manager.is_some())?;
        lock(&cluster.jobs)
            .iter()
            .find(|job| job.submission.id == id)
            .cloned()
    }

    /// Hands a job to a session cluster.
    pub fn submit(&mut self, cx: &Context, cluster: &str, submission: Submission) -> Result<()> {
        self.ledgers
            .entry(submission.resource.clone())
            .or_default()
            .deployments += 1;
        self.start_job(cx, cluster, submission)
    }

    pub(super) fn start_job(
        &mut self,
        cx: &Context,
        cluster: &str,
        submission: Submission,
    ) -> Result<()> {
        let resource = submission.resource.clone();
        let restored = self.restore(cx, cluster, &submission);
        let mut job = Job {
            submission,
            state: JobState::Created,
            start_time: now_millis(),
            exception: restored.clone().err(),
            restored: restored.clone().ok().flatten(),
            restores: u64::from(matches!(restored, Ok(Some(_)))),
            restore_time: now_millis(),
            failovers: Vec::new(),
            taken: Vec::new(),
            counter: 0,
        };
        if restored.is_err() {
            // A restore from HA metadata that fails takes the JobManager down, and the next one
            // knows of no job.
            let submission = &job.submission;
            let from_ha = submission.savepoint.as_deref() == Some(PLACEHOLDER)
                || self
                    .ha
                    .latest(cx, cluster, &self.clusters[cluster], &submission.id)
                    .is_some();
            if !submission.program.has("broken") && from_ha {
                return self.ha.remove_job(cx, cluster, &submission.id);
            }
            self.store(cluster, job);
            return self.set_job_state(cx, &resource, JobState::Failed);
        }
        job.counter = job.restored.as_ref().map_or(0, |snapshot| snapshot.counter);
        let Submission {
            id: job_id,
            program,
            config,
            ..
        } = job.submission.clone();
        self.ha
            .add_job(cx, cluster, &self.clusters[cluster], &job)?;
        let ledger = self.ledgers.entry(resource.clone()).or_default();
        let counter_before = std::mem::replace(&mut ledger.counter, job.counter);
        ledger.starts.push(Start {
            job_id,
            program: program.clone(),
            restored: job.restored.clone(),
            counter_before,
        });
        self.store(cluster, job);
        self.set_job_state(cx, &resource, program.fate())?;
        if program.fate() == JobState::Running && config.takes_checkpoints() {
            // It takes two to show that a job gets work done.
            self.checkpoint(cx, &resource)?;
            self.checkpoint(cx, &resource)?;
        }
        Ok(())
    }

    /// HA metadata wins over a path. The error is Flink's exception.
    fn restore(
        &mut self,
        cx: &Context,
        cluster: &str,
        job: &Submission,
    ) -> Result<Option<Snapshot>, String> {
        if job.program.has("broken") {
            return Err(MAIN_ERROR.into());
        }
        if self.forgetful.remove(&job.resource) {
            return Ok(None);
        }
        let from_ha = self
            .ha
            .latest(cx, cluster, &self.clusters[cluster], &job.id)
            .map(|snapshot| snapshot.path);
        let Some(path) = from_ha.as_ref().or(job.savepoint.as_ref()) else {
            return Ok(None);
        };
        let Some(snapshot) = self.storage.get(&as_flink_prints(path)) else {
            return Err(format!(
                "java.io.FileNotFoundException: Cannot find checkpoint or savepoint \
                 file/directory '{path}' on file system 'file'."
            ));
        };
        if snapshot.has_extra_operator
            && !job.program.has("extra")
            && !job.allows_non_restored_state
        {
            return Err(match from_ha {
                Some(_) => {
                    format!(
                        "java.lang.IllegalStateException: There is no operator for the state \
                         {EXTRA_OPERATOR}"
                    )
                }
                None => format!(
                    "java.lang.IllegalStateException: Failed to rollback to checkpoint/savepoint \
                     {}. Cannot map checkpoint/savepoint state for operator {EXTRA_OPERATOR} to \
                     the new program, because the operator is not available in the new program.",
                    snapshot.path
                ),
            });
        }
        Ok(Some(snapshot.clone()))
    }

    /// A job that ends takes its HA metadata with it.
    pub fn set_job_state(&mut self, cx: &Context, resource: &str, state: JobState) -> Result<()> {
        let (cluster, mut job) = self.live_job(resource)?;
        job.state = state;
        if matches!(state, JobState::Failed | JobState::Restarting) {
            job.exception.get_or_insert(JOB_ERROR.into());
        }
        if state.is_terminal() {
            self.ha.remove_job(cx, &cluster, &job.submission.id)?;
        }
        self.store(&cluster, job);
        Ok(())
    }

    /// The JobManager stays, and the tasks go back to the latest checkpoint.
    pub fn fail_over(&mut self, resource: &str) -> Result<()> {
        let (cluster, mut job) = self.live_job(resource)?;
        job.restored = job
            .taken
            .iter()
            .rfind(|taken| !taken.is_savepoint)
            .cloned()
            .or(job.restored);
        job.restores += u64::from(job.restored.is_some());
        job.restore_time = now_millis();
        job.failovers.push(job.restore_time);
        self.store(&cluster, job);
        Ok(())
    }

    pub fn checkpoint(&mut self, cx: &Context, resource: &str) -> Result<Snapshot> {
        let (cluster, mut job) = self.live_job(resource)?;
        let folder = job
            .submission
            .config
            .checkpoint_dir()
            .context("the job has no checkpoint directory")?;
        let folder = format!("{}/{}", as_flink_prints(folder), job.submission.id);
        let snapshot = self.snapshot(&mut job, false, |id| format!("{folder}/chk-{id}"));
        self.ha.add_checkpoint(
            cx,
            &cluster,
            &self.clusters[&cluster],
            &job.submission,
            &snapshot,
        )?;
        self.store(&cluster, job);
        Ok(snapshot)
    }

    pub fn checkpoint_all(&mut self, cx: &Context) -> Result<()> {
        let is_due =
            |job: &Job| job.state == JobState::Running && job.submission.config.takes_checkpoints();
        let mut resources: Vec<String> = self.ledgers.keys().cloned().collect();
        resources.retain(|resource| self.live_job(resource).is_ok_and(|(_, job)| is_due(&job)));
        resources
            .iter()
            .try_for_each(|resource| self.checkpoint(cx, resource).map(drop))
    }

    /// `None` while it is still under way. Without `folder`, it goes to the job's savepoint
    /// directory.
    pub fn savepoint(&mut self, resource: &str, folder: Option<&str>) -> Result<Option<Snapshot>> {
        match self.savepoints {
            Savepoints::Hang => return Ok(None),
            Savepoints::Fail => bail!("Checkpoint expired before completing."),
            Savepoints::Succeed => {}
        }
        let (cluster, mut job) = self.live_job(resource)?;
        let folder = folder
            .or(job.submission.config.savepoint_dir())
            .context("No savepoint directory configured.")?;
        let path = format!(
            "{}/savepoint-{:.6}-{}",
            as_flink_prints(folder),
            job.submission.id,
            random_hex(12)
        );
        let snapshot = self.snapshot(&mut job, true, |_| path);
        self.store(&cluster, job);
        Ok(Some(snapshot))
    }

    pub fn import_savepoint(&mut self, path: &str, id: u64, counter: u64) {
        let path = as_flink_prints(path);
        let snapshot = Snapshot {
            id,
            path,
            counter,
            is_savepoint: true,
            time: now_millis(),
            has_extra_operator: false,
        };
        self.storage.insert(snapshot.path.clone(), snapshot);
    }

    pub fn dispose(&mut self, path: &str) {
        self.storage.remove(&as_flink_prints(path));
    }

    fn snapshot(
        &mut self,
        job: &mut Job,
        is_savepoint: bool,
        path: impl FnOnce(u64) -> String,
    ) -> Snapshot {
        let id = job.latest_snapshot().map_or(1, |latest| latest.id + 1);
        let ledger = self
            .ledgers
            .entry(job.submission.resource.clone())
            .or_default();
        // A savepoint leaves the counter alone, so that a later restart from HA metadata loses
        // nothing by it.
        job.counter += if is_savepoint && job.counter > 0 {
            0
        } else {
            STRIDE
        };
        ledger.counter = job.counter;
        let has_extra_operator = job.submission.program.has("extra");
        let snapshot = Snapshot {
            id,
            path: path(id),
            counter: job.counter,
            is_savepoint,
            time: now_millis(),
            has_extra_operator,
        };
        if is_savepoint {
            &mut ledger.savepoints
        } else {
            &mut ledger.checkpoints
        }
        .push(snapshot.clone());
        job.taken.push(snapshot.clone());
        self.storage.insert(snapshot.path.clone(), snapshot.clone());
        snapshot
    }

    /// The resource's job that has not ended, and its cluster.
    fn live_job(&self, resource: &str) -> Result<(String, Job)> {
        let is_it = |job: &&Job| job.submission.resource == resource && !job.state.is_terminal();
        let mut running = self
            .clusters
            .iter()
            .filter(|(_, cluster)| cluster.job_manager.is_some());
        running
            .find_map(|(name, cluster)| {
                Some((
                    name.clone(),
                    lock(&cluster.jobs).iter().rfind(is_it)?.clone(),
                ))
            })
            .with_context(|| format!("{resource} has no live job"))
    }

    fn store(&self, cluster: &str, job: Job) {
        let mut jobs = lock(&self.clusters[cluster].jobs);
        jobs.retain(|other| other.submission.id != job.submission.id);
        jobs.push(job);
    }
}
