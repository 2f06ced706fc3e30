//! Real Flink behind the operator's stand-in: standalone application clusters, for a kubelet that
//! runs their pods.

use std::collections::HashMap;

use anyhow::{Context as _, Result, bail, ensure};
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::backend::{Backend, JobReport};
use super::config::Config;
use super::simulation::{Flink, Submission, random_hex, workloads};
use super::spec::Spec;
use super::status::JobState;
use crate::object::merged;
use crate::wait::{PATIENCE, poll};
use crate::{Context, Object, kind};

#[derive(Default)]
pub struct RealPods {
    /// By the name of the resource.
    job_ids: HashMap<String, String>,
    /// Only for its knowledge of HA ConfigMaps; it runs no job.
    ha: Flink,
}

impl RealPods {
    fn job_path(&self, job: &str) -> Result<String> {
        Ok(format!(
            "/jobs/{}",
            self.job_ids
                .get(job)
                .with_context(|| format!("{job} was never deployed"))?
        ))
    }

    /// Triggers a savepoint by `action`, and blocks until it has ended, as the real operator does
    /// for a stop.
    fn savepoint(&self, cx: &Context, job: &str, action: &str, request: Value) -> Result<String> {
        let job_path = self.job_path(job)?;
        let trigger = rest(
            cx,
            job,
            Method::POST,
            &format!("{job_path}/{action}"),
            Some(&request),
        )?;
        let progress = format!("{job_path}/savepoints/{}", trigger.text("/request-id"));
        let ended = || {
            get(cx, job, &progress)
                .ok()
                .filter(|answer| answer["status"]["id"] == "COMPLETED")
        };
        let answer = poll(PATIENCE, ended).context("the savepoint did not end")?;
        let location = answer["operation"]["location"].as_str();
        location
            .map(str::to_owned)
            .with_context(|| answer.text("/operation/failure-cause/class").to_owned())
    }
}

impl Backend for RealPods {
    fn launch(
        &mut self,
        cx: &Context,
        owner: &Value,
        spec: &Spec,
        mut config: Config,
        job: Option<Submission>,
    ) -> Result<()> {
        let (Some(job), true) = (job, spec.is_standalone()) else {
            anyhow::bail!("with real pods: only standalone applications");
        };
        let name = owner.name();
        forget_job_graphs(cx, name)?;
        config
            .0
            .extend(settings(name, cx.namespace().name(), &config, &job));
        let generation =
            json!({"flinkdeployment.flink.apache.org/generation": owner.generation().to_string()});
        let mut job_manager = workloads::deployment(name, owner, spec, "jobmanager", 1);
        job_manager["metadata"]["annotations"] = generation;
        let job_manager = cx.create(&running(
            job_manager,
            name,
            spec,
            job_manager_args(spec, &job),
        ))?;
        workloads::create_service_and_config(cx, &job_manager, spec, &config, Some(&job))?;
        let task_managers = workloads::deployment(
            &format!("{name}-taskmanager"),
            &job_manager,
            spec,
            "taskmanager",
            1,
        );
        cx.create(&running(task_managers, name, spec, vec!["taskmanager"]))?;
        self.job_ids.insert(name.into(), job.id);
        Ok(())
    }

    fn shut_down(&mut self, cx: &Context, cluster: &str) -> Result<()> {
        cx.delete(kind::DEPLOYMENT, &format!("{cluster}-taskmanager"))?;
        workloads::delete(cx, cluster)?;
        // A JobManager that is still stopping would write its HA metadata again.
        let is_gone = || {
            cx.api()
                .list(kind::POD, &format!("app={cluster}"))
                .ok()
                .filter(Vec::is_empty)
        };
        poll(PATIENCE, is_gone)
            .map(drop)
            .context("the cluster's pods did not stop")
    }

    fn follow_pods(&mut self, _: &Context, _: &str) -> Result<()> {
        Ok(())
    }

    fn is_reachable(&self, cx: &Context, cluster: &str) -> bool {
        get(cx, cluster, "/config").is_ok()
    }

    fn has_ha_metadata(&self, cx: &Context, cluster: &str, config: &Config) -> bool {
        self.ha.has_ha_metadata(cx, cluster, config)
    }

    fn delete_ha_metadata(&mut self, cx: &Context, cluster: &str) -> Result<()> {
        self.ha.delete_ha_metadata(cx, cluster)
    }

    fn submit(&mut self, _: &Context, _: &str, _: Submission) -> Result<()> {
        bail!("with real pods: no session jobs")
    }

    fn report(&self, cx: &Context, cluster: &str, job_id: &str) -> Result<Option<JobReport>> {
        let overview = get(cx, cluster, "/jobs/overview")?;
        let Some(job) = overview
            .items("/jobs")
            .iter()
            .find(|job| job["jid"] == job_id)
        else {
            return Ok(None);
        };
        let state = JobState::deserialize(&job["state"]).unwrap_or(JobState::Created);
        let about = |what: &str| match state.is_terminal() {
            // A job that failed in its main method has no checkpoint statistics.
            true => get(cx, cluster, &format!("/jobs/{job_id}/{what}")).unwrap_or_default(),
            false => Value::Null,
        };
        let (checkpoints, result) = (about("checkpoints"), about("execution-result"));
        let snapshots =
            ["completed", "savepoint", "restored"].map(|which| &checkpoints["latest"][which]);
        let latest = snapshots
            .into_iter()
            .max_by_key(|snapshot| snapshot["id"].as_u64());
        Ok(Some(JobReport {
            name: job.text("/name").into(),
            state,
            start_time: job["start-time"].as_i64().unwrap_or_default(),
            exception: result
                .text("/job-execution-result/failure-cause/stack-trace")
                .lines()
                .next()
                .map(Into::into),
            latest_snapshot: latest
                .and_then(|snapshot| snapshot["external_path"].as_str())
                .map(Into::into),
        }))
    }

    fn cancel(&mut self, cx: &Context, job: &str) -> Result<()> {
        rest(
            cx,
            job,
            Method::PATCH,
            &format!("{}?mode=cancel", self.job_path(job)?),
            None,
        )
        .map(drop)
    }

    fn take_savepoint(
        &mut self,
        cx: &Context,
        job: &str,
        folder: Option<&str>,
    ) -> Result<Option<String>> {
        self.savepoint(cx, job, "savepoints", json!({"target-directory": folder}))
            .map(Some)
    }

    fn stop_with_savepoint(&mut self, cx: &Context, job: &str) -> Result<Option<String>> {
        self.savepoint(cx, job, "stop", json!({"drain": false}))
            .map(Some)
    }

    fn take_checkpoint(&mut self, _: &Context, _: &str) -> Result<String> {
        bail!("with real pods: no checkpoints on request")
    }

    fn dispose(&mut self, _: &str) -> Result<()> {
        bail!("with real pods: no disposal of savepoints")
    }
}

/// What the real operator adds to a job's configuration, as far as it bears on state.
fn settings(
    name: &str,
    namespace: &str,
    config: &Config,
    job: &Submission,
) -> Vec<(String, String)> {
    let storage = config
        .get("high-availability.storageDir")
        .unwrap_or_default();
    let settings = [
        ("kubernetes.namespace", namespace),
        ("high-availability.cluster-id", name),
        (
            "jobmanager.rpc.address",
            &format!("{name}-rest.{namespace}"),
        ),
        ("jobmanager.memory.process.size", "1 gb"),
        ("pipeline.name", &job.resource),
        ("execution.shutdown-on-application-finish", "false"),
        ("execution.submit-failed-job-on-application-error", "true"),
        (
            "execution.checkpointing.externalized-checkpoint-retention",
            "RETAIN_ON_CANCELLATION",
        ),
        ("job-result-store.delete-on-commit", "false"),
        (
            "job-result-store.storage-path",
            &format!("{storage}/job-result-store/{name}/{}", random_hex(32)),
        ),
    ];
    settings
        .map(|(key, value)| (key.into(), value.into()))
        .into()
}

fn job_manager_args<'a>(spec: &'a Spec, job: &'a Submission) -> Vec<&'a str> {
    let mut args = vec![
        "standalone-job",
        "--host",
        "$(POD_IP)",
        "--job-classname",
        spec.0.text("/job/entryClass"),
    ];
    args.extend(
        job.allows_non_restored_state
            .then_some("--allowNonRestoredState"),
    );
    args.extend(
        job.savepoint
            .iter()
            .flat_map(|path| ["--fromSavepoint", path]),
    );
    args.extend(spec.0.items("/job/args").iter().filter_map(Value::as_str));
    args
}

/// Gives a Deployment's container its command, the cluster's configuration and the pod template's
/// volumes.
fn running(mut deployment: Value, cluster: &str, spec: &Spec, args: Vec<&str>) -> Value {
    let pod = &mut deployment["spec"]["template"]["spec"];
    let probe = json!({"httpGet": {"path": "/config", "port": 8081}, "periodSeconds": 1, "failureThreshold": 600});
    let probe = (args[0] != "taskmanager").then_some(probe);
    let mut mounts = spec
        .0
        .items("/podTemplate/spec/containers/0/volumeMounts")
        .to_vec();
    mounts.push(json!({"name": "config", "mountPath": "/opt/flink/conf"}));
    let mut volumes = spec.0.items("/podTemplate/spec/volumes").to_vec();
    volumes
        .push(json!({"name": "config", "configMap": {"name": format!("flink-config-{cluster}")}}));
    let container = json!({
        "args": args, "startupProbe": probe,
        "env": [{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
        "volumeMounts": mounts,
    });
    pod["containers"][0] = merged(pod["containers"][0].take(), container);
    pod["volumes"] = volumes.into();
    pod["serviceAccountName"] = spec.0["serviceAccount"].clone();
    deployment
}

/// Otherwise Flink would bring back the old program and not run the new one.
fn forget_job_graphs(cx: &Context, cluster: &str) -> Result<()> {
    let Some(mut map) = cx
        .api()
        .get(kind::CONFIG_MAP, &format!("{cluster}-cluster-config-map"))?
    else {
        return Ok(());
    };
    if let Some(data) = map["data"].as_object_mut() {
        data.retain(|key, _| !key.starts_with("jobGraph-") && !key.starts_with("executionPlan-"));
    }
    cx.replace(&map).map(drop)
}

fn get(cx: &Context, cluster: &str, path: &str) -> Result<Value> {
    rest(cx, cluster, Method::GET, path, None)
}

fn rest(
    cx: &Context,
    cluster: &str,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<Value> {
    let url = format!(
        "{}/proxy{path}",
        cx.api()
            .path(kind::SERVICE, &format!("{cluster}-rest:rest"))
    );
    let answer = cx
        .api()
        .request(method, &url, body.map(|body| ("application/json", body)))?;
    ensure!(answer.is_object(), "the JobManager answered {answer}");
    Ok(answer)
}
