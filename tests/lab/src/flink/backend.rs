//! What the operator's stand-in asks of Flink, which is simulated or real.

use anyhow::Result;
use serde_json::Value;

use super::config::Config;
use super::simulation::Submission;
use super::spec::Spec;
use super::status::JobState;
use crate::Context;

/// A job as its JobManager describes it.
pub struct JobReport {
    pub name: String,
    pub state: JobState,
    pub start_time: i64,
    pub exception: Option<String>,
    /// The path of the newest snapshot that it took or restored.
    pub latest_snapshot: Option<String>,
}

/// Clusters and jobs go by the name of their resource.
pub trait Backend: Send {
    /// Creates the cluster's objects.
    fn launch(
        &mut self,
        cx: &Context,
        owner: &Value,
        spec: &Spec,
        config: Config,
        job: Option<Submission>,
    ) -> Result<()>;
    /// Deletes the cluster's objects, but not its HA metadata. Its pods take a moment to go.
    fn shut_down(&mut self, cx: &Context, cluster: &str) -> Result<()>;
    /// Called before each turn.
    fn follow_pods(&mut self, cx: &Context, cluster: &str) -> Result<()>;
    /// Whether the JobManager answers behind its Service.
    fn is_reachable(&self, cx: &Context, cluster: &str) -> bool;
    fn has_ha_metadata(&self, cx: &Context, cluster: &str, config: &Config) -> bool;
    fn delete_ha_metadata(&mut self, cx: &Context, cluster: &str) -> Result<()>;

    /// Hands a job to a session cluster.
    fn submit(&mut self, cx: &Context, cluster: &str, job: Submission) -> Result<()>;
    /// `None` if the JobManager does not know it.
    fn report(&self, cx: &Context, cluster: &str, job_id: &str) -> Result<Option<JobReport>>;
    fn cancel(&mut self, cx: &Context, job: &str) -> Result<()>;
    /// The path, or `None` while it is under way. Without `folder`, it goes to the job's savepoint
    /// directory.
    fn take_savepoint(
        &mut self,
        cx: &Context,
        job: &str,
        folder: Option<&str>,
    ) -> Result<Option<String>>;
    fn stop_with_savepoint(&mut self, cx: &Context, job: &str) -> Result<Option<String>>;
    fn take_checkpoint(&mut self, cx: &Context, job: &str) -> Result<String>;
    fn dispose(&mut self, path: &str) -> Result<()>;
}
