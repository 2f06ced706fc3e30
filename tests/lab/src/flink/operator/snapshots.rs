//! Savepoints and checkpoints on request: by nonce, and by FlinkStateSnapshot.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Turn, set_finalizer};
use crate::flink::backend::Backend;
use crate::flink::simulation::random_hex;
use crate::flink::spec::{CHECKPOINT_NONCE, Record, SAVEPOINT_NONCE};
use crate::flink::status::{JobState, Savepoint, Trigger, now_millis};
use crate::object::merged;
use crate::{Context, Object, kind};

const TRIGGER_LABEL: &str = "snapshot.trigger-type";

impl Turn<'_> {
    pub(super) fn trigger_snapshots(&mut self) -> Result<()> {
        if !self.status.job_is(JobState::Running) {
            return Ok(());
        }
        let Some(recorded) = self.status.record() else {
            return Ok(());
        };
        if self.spec.has_new(SAVEPOINT_NONCE, &recorded.spec) {
            if self.uses_snapshot_resources()? {
                self.create_snapshot("savepoint", "MANUAL", json!({"disposeOnDelete": false}))?;
                self.record_nonce(SAVEPOINT_NONCE);
            } else if self.status.job.savepoint_info.trigger_id.is_none() {
                let info = &mut self.status.job.savepoint_info;
                info.trigger_id = Some(random_hex(32));
                (info.trigger_timestamp, info.trigger_type) =
                    (Some(now_millis()), Some(Trigger::Manual));
            }
        } else if self.spec.has_new(CHECKPOINT_NONCE, &recorded.spec) {
            if self.uses_snapshot_resources()? {
                self.create_snapshot("checkpoint", "MANUAL", json!({}))?;
            } else {
                self.flink.take_checkpoint(self.cx, self.resource.name())?;
                self.status.job.checkpoint_info["lastCheckpoint"] = json!({
                    "timeStamp": now_millis(), "triggerType": Trigger::Manual, "formatType": "FULL",
                    "triggerNonce": self.spec.job(CHECKPOINT_NONCE),
                });
            }
            self.record_nonce(CHECKPOINT_NONCE);
        }
        Ok(())
    }

    /// Follows a savepoint that a nonce began. The nonce is recorded even if it fails.
    pub(super) fn observe_pending_savepoint(&mut self) -> Result<()> {
        if self.status.job.savepoint_info.trigger_id.is_none() {
            return Ok(());
        }
        let nonce = self.spec.job(SAVEPOINT_NONCE).clone();
        match self
            .flink
            .take_savepoint(self.cx, self.resource.name(), None)
        {
            Ok(None) => return Ok(()),
            Ok(Some(taken)) => self.status.job.savepoint_info.add(Savepoint::new(
                &taken,
                Trigger::Manual,
                nonce.as_i64(),
            )),
            Err(_) => self.warn(
                "SavepointError",
                &format!("Savepoint failed for savepointTriggerNonce: {nonce}"),
            )?,
        }
        self.status.job.savepoint_info.clear_trigger();
        self.record_nonce(SAVEPOINT_NONCE);
        Ok(())
    }

    pub(super) fn note_upgrade_savepoint(&mut self, path: &str) -> Result<()> {
        if self.release.since(10) {
            self.status.job.upgrade_savepoint_path = Some(path.into());
        }
        if self.uses_snapshot_resources()? {
            let savepoint = json!({"path": path, "alreadyExists": true, "disposeOnDelete": false, "formatType": "CANONICAL"});
            self.create_snapshot("savepoint", "UPGRADE", savepoint)?;
        } else if !self.release.since(10) || self.release.since(12) {
            self.status
                .job
                .savepoint_info
                .add(Savepoint::new(path, Trigger::Upgrade, None));
        }
        Ok(())
    }

    /// This also moves the observed generation, though the rest of the spec may still be the old
    /// one.
    fn record_nonce(&mut self, nonce: &str) {
        if let Some(mut record) = self.status.record() {
            record.spec.set_job(nonce, self.spec.job(nonce));
            self.store_record(Record {
                generation: self.generation,
                ..record
            });
            self.status.reconciliation.reconciliation_timestamp = now_millis();
        }
    }

    fn uses_snapshot_resources(&self) -> Result<bool> {
        let is_enabled = self.release.since(10)
            && self
                .deployed_config()
                .operator_flag("snapshot.resource.enabled", true);
        Ok(is_enabled
            && self
                .cx
                .api()
                .get(kind::CRD, "flinkstatesnapshots.flink.apache.org")?
                .is_some())
    }

    fn create_snapshot(&self, what: &str, trigger: &str, details: Value) -> Result<()> {
        let name = format!(
            "{}-{what}-{}-{}",
            self.resource.name(),
            trigger.to_lowercase(),
            now_millis()
        );
        let reference = json!({"kind": self.kind().kind, "name": self.resource.name()});
        let snapshot = json!({
            "apiVersion": kind::FLINK_SNAPSHOT.api_version, "kind": kind::FLINK_SNAPSHOT.kind,
            "metadata": {"name": name, "labels": {TRIGGER_LABEL: trigger}},
            "spec": {"jobReference": reference, "backoffLimit": -1, what: details},
        });
        self.cx.create(&snapshot).map(drop)
    }
}

/// Takes one step on a FlinkStateSnapshot.
pub fn tend_snapshot(flink: &mut dyn Backend, cx: &Context, snapshot: &Value) -> Result<()> {
    let savepoint = &snapshot["spec"]["savepoint"];
    if snapshot.is_deleting() {
        if savepoint.is_object() && savepoint["disposeOnDelete"] != false {
            flink.dispose(snapshot.text("/status/path"))?;
        }
        return set_finalizer(cx, kind::FLINK_SNAPSHOT, snapshot, false);
    }
    if !matches!(
        snapshot.text("/status/state"),
        "" | "TRIGGER_PENDING" | "IN_PROGRESS"
    ) {
        return Ok(());
    }
    set_finalizer(cx, kind::FLINK_SNAPSHOT, snapshot, true)?;
    let Some(change) = progress(flink, cx, snapshot)? else {
        return Ok(());
    };
    let reference = &snapshot["spec"]["jobReference"];
    let labels = json!({
        "snapshot.type": if savepoint.is_object() { "SAVEPOINT" } else { "CHECKPOINT" },
        TRIGGER_LABEL: snapshot.label(TRIGGER_LABEL).unwrap_or("MANUAL"), "snapshot.state": change["state"],
        "job-reference.kind": reference["kind"], "job-reference.name": reference["name"],
    });
    cx.set_status(
        snapshot,
        &merged(
            merged(
                json!({"failures": 0}),
                json!(snapshot["status"].as_object().cloned().unwrap_or_default()),
            ),
            change,
        ),
    )?;
    cx.patch(
        kind::FLINK_SNAPSHOT,
        snapshot.name(),
        &json!({"metadata": {"labels": labels}}),
    )
    .map(drop)
}

/// What changes in its status, if anything does.
fn progress(flink: &mut dyn Backend, cx: &Context, snapshot: &Value) -> Result<Option<Value>> {
    let (spec, state) = (&snapshot["spec"], snapshot.text("/status/state"));
    let ended = |state: &str, details: Value| {
        Ok(Some(merged(
            json!({"state": state, "resultTimestamp": now()}),
            details,
        )))
    };
    let warn =
        |reason: &str, message: &str| cx.event(snapshot, "Snapshot", "Warning", reason, message);
    if spec["savepoint"]["alreadyExists"] == true {
        return ended(
            "COMPLETED",
            json!({"path": spec["savepoint"]["path"], "triggerTimestamp": now()}),
        );
    }
    let name = spec.text("/jobReference/name");
    let of_session_job = spec["jobReference"]["kind"] == kind::FLINK_SESSION_JOB.kind;
    let job = cx.get(
        if of_session_job {
            kind::FLINK_SESSION_JOB
        } else {
            kind::FLINK_DEPLOYMENT
        },
        name,
    );
    let is_valid = spec["savepoint"].is_object() != spec["checkpoint"].is_object();
    if state != "IN_PROGRESS" && (!is_valid || job.is_none()) {
        if state.is_empty() {
            warn(
                "ValidationError",
                "The snapshot needs an existing job, and exactly one of checkpoint and savepoint.",
            )?;
        }
        return Ok(state
            .is_empty()
            .then(|| json!({"state": "TRIGGER_PENDING"})));
    }
    if job.is_none_or(|job| job.text("/status/jobStatus/state") != "RUNNING") {
        let message = format!(
            "Secondary resource {name} for savepoint {} is not running",
            snapshot.name()
        );
        warn("SnapshotAbandoned", &message)?;
        return ended("ABANDONED", json!({"error": message}));
    }
    if state != "IN_PROGRESS" {
        return Ok(Some(
            json!({"state": "IN_PROGRESS", "triggerId": random_hex(32), "triggerTimestamp": now()}),
        ));
    }
    let (taken, reason) = match spec["savepoint"].is_object() {
        true => (
            flink.take_savepoint(cx, name, spec["savepoint"]["path"].as_str()),
            "SavepointError",
        ),
        false => (flink.take_checkpoint(cx, name).map(Some), "CheckpointError"),
    };
    match taken {
        Ok(None) => Ok(None),
        Ok(Some(taken)) => ended("COMPLETED", json!({"path": taken})),
        Err(error) => {
            warn(reason, &error.to_string())?;
            ended("FAILED", json!({"error": error.to_string(), "failures": 1}))
        }
    }
}

/// The operator writes a snapshot's times to the nanosecond.
fn now() -> String {
    jiff::Timestamp::now().to_string()
}
