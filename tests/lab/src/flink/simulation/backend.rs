//! The simulation, as the operator's stand-in sees it.

use anyhow::Result;
use serde_json::Value;

use super::{Flink, Submission};
use crate::Context;
use crate::flink::backend::{Backend, JobReport};
use crate::flink::config::Config;
use crate::flink::spec::Spec;
use crate::flink::status::JobState;

impl Backend for Flink {
    fn launch(
        &mut self,
        cx: &Context,
        owner: &Value,
        spec: &Spec,
        config: Config,
        job: Option<Submission>,
    ) -> Result<()> {
        Flink::launch(self, cx, owner, spec, config, job)
    }

    fn shut_down(&mut self, cx: &Context, cluster: &str) -> Result<()> {
        Flink::shut_down(self, cx, cluster)
    }

    fn follow_pods(&mut self, cx: &Context, cluster: &str) -> Result<()> {
        Flink::follow_pods(self, cx, cluster)
    }

    fn is_reachable(&self, cx: &Context, cluster: &str) -> bool {
        Flink::is_reachable(self, cx, cluster)
    }

    fn has_ha_metadata(&self, cx: &Context, cluster: &str, config: &Config) -> bool {
        Flink::has_ha_metadata(self, cx, cluster, config)
    }

    fn delete_ha_metadata(&mut self, cx: &Context, cluster: &str) -> Result<()> {
        Flink::delete_ha_metadata(self, cx, cluster)
    }

    fn submit(&mut self, cx: &Context, cluster: &str, job: Submission) -> Result<()> {
        Flink::submit(self, cx, cluster, job)
    }

    fn report(&self, _: &Context, cluster: &str, job_id: &str) -> Result<Option<JobReport>> {
        Ok(self.job(cluster, job_id).map(|job| JobReport {
            latest_snapshot: job.latest_snapshot().map(|snapshot| snapshot.path.clone()),
            name: job.name().into(),
            state: job.state,
            start_time: job.start_time,
            exception: job.exception,
        }))
    }

    fn cancel(&mut self, cx: &Context, job: &str) -> Result<()> {
        self.set_job_state(cx, job, JobState::Canceled)
    }

    fn take_savepoint(
        &mut self,
        _: &Context,
        job: &str,
        folder: Option<&str>,
    ) -> Result<Option<String>> {
        Ok(self.savepoint(job, folder)?.map(|savepoint| savepoint.path))
    }

    fn stop_with_savepoint(&mut self, cx: &Context, job: &str) -> Result<Option<String>> {
        let path = self.take_savepoint(cx, job, None)?;
        if path.is_some() {
            self.set_job_state(cx, job, JobState::Finished)?;
        }
        Ok(path)
    }

    fn take_checkpoint(&mut self, cx: &Context, job: &str) -> Result<String> {
        Ok(self.checkpoint(cx, job)?.path)
    }

    fn dispose(&mut self, path: &str) -> Result<()> {
        Flink::dispose(self, path);
        Ok(())
    }
}
