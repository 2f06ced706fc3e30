//! The operator's side: one turn for one resource observes, validates, then takes a step.

mod decision;
mod deploy;
mod observe;
mod reconcile;
mod snapshots;
mod validation;

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

pub use snapshots::tend_snapshot;

use super::backend::Backend;
use super::config::{Config, OPERATOR_PREFIX};
use super::simulation::Flink;
use super::spec::{Record, Spec, is_session_job};
use super::status::{JobManager, Phase, Status};
use super::{FlinkOperator, Release, Settings};
use crate::object::{merged, without_nulls};
use crate::{Context, Kind, Object, kind};

/// How soon a failed step is tried again.
const RETRY: Duration = Duration::from_secs(1);
const EXCEPTIONS: &str = "org.apache.flink.kubernetes.operator.exception";

/// What the operator keeps about one resource between turns.
#[derive(Default)]
pub struct Memory {
    /// The operator trusts this over the API server's copy, and overwrites edits to that.
    status: Option<Status>,
    /// The versions of everything that the last turn depended on.
    seen: Vec<String>,
    /// No turn before this time, unless the spec changes from this generation.
    rest: Option<(Instant, i64)>,
    /// A turn at this time even if nothing changes.
    alarm: Option<Instant>,
    has_failed: bool,
    awaits_shutdown: bool,
    announced_generation: i64,
}

impl Memory {
    /// Causes a turn though no object has changed.
    pub fn stir(&mut self) {
        self.seen.clear();
    }
}

/// An error that the operator reports on the resource.
#[derive(Debug)]
struct Failure {
    class: &'static str,
    reason: String,
    message: String,
}

impl Failure {
    fn new(class: &'static str, reason: &str, message: impl Into<String>) -> Self {
        Self {
            class,
            reason: reason.into(),
            message: message.into(),
        }
    }

    fn of_upgrade(release: Release, reason: &str, message: impl Into<String>) -> Self {
        Self::new(
            if release.since(10) {
                "UpgradeFailureException"
            } else {
                "RecoveryFailureException"
            },
            reason,
            message,
        )
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

struct Turn<'a> {
    cx: &'a Context,
    settings: &'a Settings,
    release: Release,
    flink: &'a mut dyn Backend,
    memory: &'a mut Memory,
    resource: &'a Value,
    /// The live spec at first. A rollback or a refusal swaps it, and an upgrade rewrites its mode.
    spec: Spec,
    generation: i64,
    status: Status,
}

pub fn tend(operator: &mut FlinkOperator, cx: &Context, resource: &Value) -> Result<()> {
    let FlinkOperator {
        settings,
        flink,
        real_pods,
        memories,
        ..
    } = operator;
    let flink = super::backend(flink, real_pods);
    let memory = memories.entry(resource.uid().into()).or_default();
    let seen = versions(cx, resource);
    let now = Instant::now();
    // A session job depends on too much to tell whether anything has changed.
    if seen == memory.seen
        && memory.alarm.is_none_or(|alarm| alarm > now)
        && !is_session_job(resource)
    {
        memory.alarm.inspect(|alarm| cx.again_in(*alarm - now));
        return Ok(());
    }
    if !is_session_job(resource) {
        flink.follow_pods(cx, resource.name())?;
    }
    if let Some((until, _)) = memory
        .rest
        .filter(|(until, generation)| *until > now && *generation == resource.generation())
    {
        cx.again_in(until - now);
        return Ok(());
    }
    (memory.rest, memory.alarm) = (None, None);
    memory.stir();

    let mut status = memory
        .status
        .clone()
        .unwrap_or_else(|| Status::deserialize(&resource["status"]).unwrap_or_default());
    if !is_session_job(resource) {
        status.job_manager.get_or_insert(JobManager::Missing);
    }
    let (release, generation) = (settings.release, resource.generation());
    let spec = Spec::of(resource, release);
    Turn {
        cx,
        settings,
        release,
        flink,
        memory,
        resource,
        spec,
        generation,
        status,
    }
    .take()?;
    match memory.rest {
        Some((until, _)) => cx.again_in(until.saturating_duration_since(Instant::now())),
        None => memory.seen = seen,
    }
    Ok(())
}

fn versions(cx: &Context, resource: &Value) -> Vec<String> {
    let prefix = format!("{}-", resource.name());
    let related = [kind::POD, kind::CONFIG_MAP, kind::ENDPOINTS]
        .into_iter()
        .flat_map(|kind| cx.prefixed(kind, &prefix));
    let version = |object: &Value| {
        object["metadata"]["resourceVersion"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    related
        .chain(cx.get(kind::DEPLOYMENT, resource.name()))
        .map(|it| version(&it))
        .chain([version(resource)])
        .collect()
}

impl Turn<'_> {
    fn take(mut self) -> Result<()> {
        // The real operator blocks here, until the pods that it deleted are gone.
        if self.memory.awaits_shutdown && Flink::has_pods(self.cx, self.resource.name()) {
            return Ok(());
        }
        self.memory.awaits_shutdown = false;
        let before = self.status.clone();
        let outcome = if self.resource.is_deleting() {
            self.clean_up()
        } else {
            self.step()
        };
        self.memory.has_failed = outcome.is_err();
        match outcome.map_err(|error| error.downcast::<Failure>()) {
            Ok(()) if self.status != before => self.rest(self.settings.step_delay),
            Ok(()) => {}
            Err(Ok(failure)) => self.report(&failure)?,
            Err(Err(error)) => {
                self.memory.status = Some(self.status);
                return Err(error);
            }
        }
        if self.resource.is_deleting() {
            Ok(())
        } else {
            self.publish()
        }
    }

    fn step(&mut self) -> Result<()> {
        if !self.release.since(7) && self.resource.items("/metadata/finalizers").is_empty() {
            // 1.6 adds its finalizer by writing the whole resource back, defaults and all, which is
            // a new generation.
            let defaults = json!({"spec": without_nulls(&self.spec.0), "metadata": {"finalizers": [finalizer(self.kind())]}});
            return self
                .cx
                .replace(&merged(self.resource.clone(), defaults))
                .map(drop);
        }
        set_finalizer(self.cx, self.kind(), self.resource, true)?;
        let before = self.status.clone();
        self.observe()?;
        let refusal = self.validate();
        if let Some(message) = &refusal {
            self.report(&Failure::new(
                "ValidationException",
                "ValidationError",
                message,
            ))?;
            // It carries on with the last spec that it accepted.
            let Some(record) = self.status.record() else {
                return Ok(());
            };
            self.generation = self.status.observed_generation.unwrap_or(record.generation);
            self.spec = record.spec;
            if matches!(self.status.phase(), Phase::Upgrading | Phase::RollingBack) {
                self.spec.set_suspended(false);
            }
        }
        if self.settings.flickers {
            self.publish()?;
        }
        // What was observed is a step of its own, at which a test may pause.
        if self.status != before && !self.memory.has_failed && refusal.is_none() {
            return Ok(());
        }
        self.reconcile()
    }

    fn report(&mut self, failure: &Failure) -> Result<()> {
        let metadata = match failure.class {
            "DeploymentFailedException" => json!({"reason": failure.reason}),
            _ => json!({}),
        };
        self.set_error(
            &format!("{EXCEPTIONS}.{}", failure.class),
            &failure.message,
            metadata,
            &[],
        );
        self.rest(RETRY);
        self.warn(&failure.reason, &failure.message)
    }

    fn set_error(&mut self, class: &str, message: &str, metadata: Value, causes: &[Value]) {
        let error = json!({"type": class, "message": message, "additionalMetadata": metadata, "throwableList": causes});
        self.status.error = Some(error.to_string());
    }

    fn rest(&mut self, time: Duration) {
        if !time.is_zero() {
            self.memory.rest = self
                .memory
                .rest
                .max(Some((Instant::now() + time, self.resource.generation())));
        }
    }

    fn publish(&mut self) -> Result<()> {
        self.status.lifecycle_state = self.status.lifecycle(self.release.since(13)).into();
        if self.release.since(7) && self.status.job.checkpoint_info.is_null() {
            self.status.job.checkpoint_info = json!({"lastPeriodicCheckpointTimestamp": 0});
        }
        if self.release.since(15) && !self.is_session_job() {
            self.status.update_running_condition(self.spec.has_job());
        }
        self.memory.status = Some(self.status.clone());
        self.cx.set_status(self.resource, &json!(self.status))
    }

    fn tell(&self, reason: &str, message: &str) -> Result<()> {
        self.cx.event(
            self.resource,
            "JobManagerDeployment",
            "Normal",
            reason,
            message,
        )
    }

    fn warn(&self, reason: &str, message: &str) -> Result<()> {
        self.cx.event(
            self.resource,
            "JobManagerDeployment",
            "Warning",
            reason,
            message,
        )
    }

    fn is_session_job(&self) -> bool {
        is_session_job(self.resource)
    }

    fn kind(&self) -> Kind {
        if self.is_session_job() {
            kind::FLINK_SESSION_JOB
        } else {
            kind::FLINK_DEPLOYMENT
        }
    }

    /// The name of the cluster that runs the job.
    fn cluster(&self) -> String {
        if self.is_session_job() {
            self.spec.0.text("/deploymentName")
        } else {
            self.resource.name()
        }
        .into()
    }

    /// The defaults, then a session job's cluster, then `spec`.
    fn config_of(&self, spec: &Spec) -> Config {
        let mut config = Config(self.settings.defaults.clone());
        if let Some(cluster) = self
            .cx
            .get(kind::FLINK_DEPLOYMENT, spec.0.text("/deploymentName"))
        {
            config
                .0
                .extend(Config::flatten(&cluster["spec"]["flinkConfiguration"]).0);
        }
        config.0.extend(spec.config().0);
        config
    }

    /// The configuration of what runs. The operator's own keys apply from the live spec at once.
    fn deployed_config(&self) -> Config {
        let mut config = self.config_of(self.status.deployed_spec().as_ref().unwrap_or(&self.spec));
        config.0.extend(
            self.spec
                .config()
                .0
                .into_iter()
                .filter(|(key, _)| key.starts_with(OPERATOR_PREFIX)),
        );
        config
    }

    fn has_ha_metadata(&self) -> bool {
        self.flink
            .has_ha_metadata(self.cx, &self.cluster(), &self.deployed_config())
    }

    fn edit_record(&mut self, edit: impl FnOnce(&mut Record)) {
        if let Some(mut record) = self.status.record() {
            edit(&mut record);
            self.status.reconciliation.last_reconciled_spec = Some(record.write(self.release));
        }
    }
}

fn finalizer(kind: Kind) -> Value {
    json!(format!("{}.{}/finalizer", kind.plural, kind.group()))
}

fn set_finalizer(cx: &Context, kind: Kind, resource: &Value, wanted: bool) -> Result<()> {
    let ours = finalizer(kind);
    let mut finalizers = resource.items("/metadata/finalizers").to_vec();
    if finalizers.contains(&ours) == wanted {
        return Ok(());
    }
    finalizers.retain(|finalizer| *finalizer != ours);
    finalizers.extend(wanted.then_some(ours));
    let metadata = json!({"finalizers": finalizers, "uid": resource.uid()});
    cx.patch(kind, resource.name(), &json!({"metadata": metadata}))
        .map(drop)
}
