//! The Flink behind the stand-in: clusters, jobs whose state is one counter, and a storage that
//! exists only in memory.

mod backend;
mod ha;
mod jobs;
mod rest;
pub(super) mod workloads;

use std::collections::{HashMap, HashSet};
use std::net::SocketAddrV4;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::Value;

pub use jobs::{Job, Ledger, Program, Savepoints, Snapshot, Start, Submission};
pub use workloads::{job_manager_pods, never_started, task_managers};

use super::config::Config;
use super::spec::Spec;
use crate::process::{lock, random};
use crate::{Context, Object, kind};

#[derive(Default)]
pub struct Flink {
    /// By the name of the job's resource.
    pub ledgers: HashMap<String, Ledger>,
    pub savepoints: Savepoints,
    /// Jobs whose next start is an empty one.
    pub forgetful: HashSet<String>,
    /// Whether a Deployment is marked unavailable only a second after its creation.
    pub conditions_are_late: bool,
    clusters: HashMap<String, Cluster>,
    /// By path.
    storage: HashMap<String, Snapshot>,
    ha: ha::Store,
}

struct Cluster {
    spec: Spec,
    config: Config,
    /// The job that an application cluster starts by itself.
    application: Option<Submission>,
    /// The UID and address of the pod in which the JobManager runs.
    job_manager: Option<(String, SocketAddrV4)>,
    has_started: bool,
    /// Shared with the REST server, so never locked across a request to the API server.
    jobs: Arc<Mutex<Vec<Job>>>,
}

impl Flink {
    /// Creates the cluster's objects. Its JobManager starts once its pod is ready.
    pub fn launch(
        &mut self,
        cx: &Context,
        owner: &Value,
        spec: &Spec,
        config: Config,
        job: Option<Submission>,
    ) -> Result<()> {
        workloads::create(cx, owner, spec, &config, job.as_ref())?;
        self.ledgers
            .entry(owner.name().into())
            .or_default()
            .deployments += 1;
        // A session cluster's jobs come back with it, if HA remembers them.
        let jobs = match self.clusters.remove(owner.name()) {
            Some(earlier) if job.is_none() => earlier.jobs,
            _ => Default::default(),
        };
        let cluster = Cluster {
            spec: spec.clone(),
            config,
            application: job,
            job_manager: None,
            has_started: false,
            jobs,
        };
        self.clusters.insert(owner.name().into(), cluster);
        Ok(())
    }

    /// Deletes the cluster's objects, but not its HA metadata. Its pods take a moment to go.
    pub fn shut_down(&mut self, cx: &Context, name: &str) -> Result<()> {
        self.stop_job_manager(cx, name);
        workloads::delete(cx, name)
    }

    pub fn has_pods(cx: &Context, name: &str) -> bool {
        cx.prefixed(kind::POD, &format!("{name}-"))
            .iter()
            .any(|pod| pod.label("app") == Some(name))
    }

    /// Starts or stops the JobManager as its pod comes and goes.
    pub fn follow_pods(&mut self, cx: &Context, name: &str) -> Result<()> {
        let Some(cluster) = self.clusters.get(name) else {
            return Ok(());
        };
        let deployment = cx.get(kind::DEPLOYMENT, name);
        let is_ready = |pod: &Arc<Value>| {
            pod.condition("Ready")
                .is_some_and(|ready| ready["status"] == "True")
        };
        let pod = job_manager_pods(cx, name)
            .into_iter()
            .find(|pod| deployment.is_some() && is_ready(pod));
        if pod.as_ref().map(|pod| pod.uid())
            == cluster.job_manager.as_ref().map(|(uid, _)| uid.as_str())
        {
            return match deployment {
                Some(deployment) if !cluster.has_started => {
                    workloads::pin_never_started(cx, &deployment, self.conditions_are_late)
                }
                _ => Ok(()),
            };
        }
        self.stop_job_manager(cx, name);
        pod.zip(deployment).map_or(Ok(()), |(pod, deployment)| {
            self.start_job_manager(cx, &deployment, &pod)
        })
    }

    /// Whether the JobManager answers behind its Service.
    pub fn is_reachable(&self, cx: &Context, name: &str) -> bool {
        let address = self
            .clusters
            .get(name)
            .and_then(|cluster| cluster.job_manager.as_ref());
        let endpoints = cx.get(kind::ENDPOINTS, &format!("{name}-rest"));
        address.zip(endpoints).is_some_and(|((uid, _), endpoints)| {
            endpoints
                .items("/subsets/0/addresses")
                .iter()
                .any(|address| address["targetRef"]["uid"] == *uid)
        })
    }

    fn start_job_manager(&mut self, cx: &Context, deployment: &Value, pod: &Value) -> Result<()> {
        let name = deployment.name();
        let cluster = &self.clusters[name];
        let address = SocketAddrV4::new(
            pod.text("/status/podIP").parse()?,
            cluster.config.rest_port(),
        );
        workloads::create_task_managers(cx, deployment, &cluster.spec, &cluster.config)?;
        ha::announce_leader(cx, name, cluster)?;

        let earlier = std::mem::take(&mut *lock(&cluster.jobs));
        let submissions = match (&cluster.application, earlier.first()) {
            // HA also remembers that a job has ended.
            (Some(_), Some(job)) if job.state.is_terminal() && cluster.config.has_ha() => {
                *lock(&cluster.jobs) = earlier;
                Vec::new()
            }
            (Some(application), _) => vec![application.clone()],
            (None, _) => {
                let remembered = earlier
                    .into_iter()
                    .filter(|job| self.ha.remembers(cx, name, cluster, &job.submission.id));
                remembered.map(|job| job.submission).collect()
            }
        };
        cx.namespace().lab().network().serve(
            address,
            rest::handler(cluster.jobs.clone(), flink_version(&cluster.spec)),
        );
        if let Some(cluster) = self.clusters.get_mut(name) {
            (cluster.job_manager, cluster.has_started) = (Some((pod.uid().into(), address)), true);
        }
        submissions
            .into_iter()
            .try_for_each(|submission| self.start_job(cx, name, submission))
    }

    fn stop_job_manager(&mut self, cx: &Context, name: &str) {
        if let Some((_, address)) = self
            .clusters
            .get_mut(name)
            .and_then(|cluster| cluster.job_manager.take())
        {
            cx.namespace().lab().network().close(address);
        }
    }
}

/// `1.18.1` for `v1_18`.
pub fn flink_version(spec: &Spec) -> String {
    format!(
        "{}.1",
        spec.flink_version()
            .trim_start_matches('v')
            .replace('_', ".")
    )
}

/// Random hexadecimal digits, 32 at most.
pub fn random_hex(digits: usize) -> String {
    format!("{:016x}{:016x}", random(), random())[..digits].into()
}

/// Flink prints `file:///x` as `file:/x`.
fn as_flink_prints(path: &str) -> String {
    path.trim_end_matches("/_metadata")
        .trim_end_matches('/')
        .replacen("file:///", "file:/", 1)
}
