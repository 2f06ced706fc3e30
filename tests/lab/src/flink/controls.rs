//! What a test can ask of the stand-in, and do to the Flink behind it. Jobs go by the name of their
//! resource.

use anyhow::Result;
use serde_json::Value;

use super::simulation::Flink;
use super::spec::{Record, is_session_job};
use super::{FlinkOperator, JobState, Ledger, Release, Savepoints, Snapshot};
use crate::lab::must;
use crate::{Context, Kind, Object, Running, kind};

impl Running<FlinkOperator> {
    /// Applies a manifest and waits until it [has settled](is_settled).
    #[track_caller]
    pub fn deploy(&self, manifest: &Value) -> Value {
        self.namespace().apply(manifest);
        self.namespace()
            .wait_until(kind_of(manifest), manifest.name(), is_settled)
    }

    /// Merges `spec` into the spec of a FlinkDeployment, or else of a FlinkSessionJob. It does not
    /// wait.
    #[track_caller]
    pub fn change(&self, name: &str, spec: Value) -> Value {
        self.namespace().patch(
            self.kind_named(name),
            name,
            serde_json::json!({"spec": spec}),
        )
    }

    /// Waits until the resource [has settled](is_settled).
    #[track_caller]
    pub fn settled(&self, name: &str) -> Value {
        self.namespace()
            .wait_until(self.kind_named(name), name, is_settled)
    }

    /// Waits until the resource has this text at this JSON pointer, or text that contains it.
    #[track_caller]
    pub fn wait_for(&self, name: &str, pointer: &str, text: &str) -> Value {
        self.namespace()
            .wait_until(self.kind_named(name), name, |resource| {
                resource.text(pointer).contains(text)
            })
    }

    /// All that has happened to the job of this name, across deletions of its resource too.
    pub fn ledger(&self, name: &str) -> Ledger {
        self.read(|operator| {
            operator
                .flink
                .ledgers
                .get(name)
                .cloned()
                .unwrap_or_default()
        })
    }

    /// Lets the job count on and take a checkpoint.
    #[track_caller]
    pub fn checkpoint(&self, name: &str) -> Snapshot {
        self.act(|flink, cx| flink.checkpoint(cx, name))
    }

    /// As if the job had failed, begun to restart, recovered, ended or been cancelled behind the
    /// operator's back.
    #[track_caller]
    pub fn set_job_state(&self, name: &str, state: JobState) {
        self.act(|flink, cx| flink.set_job_state(cx, name, state));
    }

    /// As if a task had failed and the job had recovered, too quickly for the operator to see.
    #[track_caller]
    pub fn fail_over(&self, name: &str) {
        self.act(|flink, _| flink.fail_over(name));
    }

    /// Deletes the cluster's HA metadata.
    #[track_caller]
    pub fn lose_ha_metadata(&self, cluster: &str) {
        self.act(|flink, cx| flink.delete_ha_metadata(cx, cluster));
    }

    /// Deletes the JobManager's Deployment and the HA metadata at one stroke, which leaves a
    /// stateful job stuck.
    #[track_caller]
    pub fn lose_cluster(&self, cluster: &str) {
        self.act(|flink, cx| {
            flink
                .shut_down(cx, cluster)
                .and_then(|()| flink.delete_ha_metadata(cx, cluster))
        });
    }

    /// Makes the job's next start an empty one, whatever it is told to restore.
    pub fn lose_state_at_next_start(&self, name: &str) {
        self.with(|operator| operator.flink.forgetful.insert(name.into()));
    }

    /// Decides how savepoints end, those already under way included.
    #[track_caller]
    pub fn let_savepoints(&self, behaviour: Savepoints) {
        self.act(|flink, _| {
            flink.savepoints = behaviour;
            Ok(())
        });
    }

    /// Puts a savepoint that no job of this lab took into the simulated storage.
    pub fn add_savepoint(&self, path: &str, checkpoint_id: u64, counter: u64) {
        self.with(|operator| {
            operator
                .flink
                .import_savepoint(path, checkpoint_id, counter)
        });
    }

    /// Swaps the operator for another release. The jobs run on.
    pub fn become_release(&self, release: Release) {
        self.with(|operator| operator.settings.release = release);
    }

    #[track_caller]
    fn act<T>(&self, action: impl FnOnce(&mut Flink, &Context) -> Result<T>) -> T {
        must(self.with_context(|operator, cx| {
            operator
                .memories
                .values_mut()
                .for_each(|memory| memory.stir());
            action(&mut operator.flink, cx)
        }))
    }

    #[track_caller]
    fn kind_named(&self, name: &str) -> Kind {
        self.namespace()
            .find(kind::FLINK_DEPLOYMENT, name)
            .map_or(kind::FLINK_SESSION_JOB, |found| kind_of(&found))
    }
}

fn kind_of(resource: &Value) -> Kind {
    if is_session_job(resource) {
        kind::FLINK_SESSION_JOB
    } else {
        kind::FLINK_DEPLOYMENT
    }
}

/// Whether the present generation is deployed and stable: running, finished or suspended, as it
/// asks.
pub fn is_settled(resource: &Value) -> bool {
    let recorded = resource.text("/status/reconciliationStatus/lastReconciledSpec");
    let observed = resource["status"]["observedGeneration"]
        .as_i64()
        .or_else(|| Some(Record::parse(recorded)?.generation));
    let is_up = match resource["spec"]["job"].is_object() {
        true => matches!(
            resource.text("/status/jobStatus/state"),
            "RUNNING" | "FINISHED"
        ),
        false => resource["status"]["jobManagerDeploymentStatus"] == "READY",
    };
    observed == Some(resource.generation())
        && match resource.text("/status/lifecycleState") {
            "SUSPENDED" => resource["spec"]["job"]["state"] == "suspended",
            lifecycle => lifecycle == "STABLE" && is_up,
        }
}

/// The spec inside `lastReconciledSpec`, or `null`.
pub fn recorded_spec(resource: &Value) -> Value {
    spec_at(resource, "/status/reconciliationStatus/lastReconciledSpec")
}

/// The spec inside `lastStableSpec`, or `null`.
pub fn stable_spec(resource: &Value) -> Value {
    spec_at(resource, "/status/reconciliationStatus/lastStableSpec")
}

fn spec_at(resource: &Value, pointer: &str) -> Value {
    Record::parse(resource.text(pointer)).map_or(Value::Null, |record| record.spec.0)
}
