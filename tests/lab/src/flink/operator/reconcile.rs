//! Takes the next step from the recorded spec towards the wanted one.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::decision::{Situation, Way};
use super::{Failure, Turn};
use crate::flink::simulation::{Flink, never_started, task_managers};
use crate::flink::spec::{CHECKPOINT_NONCE, Change, Mode, Record, SAVEPOINT_NONCE, Spec};
use crate::flink::status::{JobManager, JobState, Phase, Savepoint, Trigger, now_millis};
use crate::{Object, kind};

impl Turn<'_> {
    pub(super) fn reconcile(&mut self) -> Result<()> {
        if self.is_session_job() && !self.session_cluster_is_ready() {
            return Ok(());
        }
        let Some(Record {
            spec: mut recorded, ..
        }) = self.status.record()
        else {
            return self.deploy_first();
        };
        let ignores_savepoint = || {
            self.deployed_config()
                .operator_flag("job.upgrade.ignore-pending-savepoint", false)
        };
        if self.status.job.savepoint_info.trigger_id.is_some() && !ignores_savepoint() {
            return Ok(());
        }
        let change = self.spec.change_from(&recorded, self.release);
        let phase = self.status.phase();
        if phase == Phase::RollingBack {
            // The failed job was stopped when the rollback began. A real change ends the rollback.
            recorded.set_suspended(true);
            match change {
                Change::None => self.aim_at_stable_spec(&recorded),
                _ => self.status.reconciliation.phase = Phase::Upgrading,
            }
            return self.upgrade(&recorded).map(drop);
        }
        if change == Change::None && phase != Phase::Upgrading {
            if self.is_due_for_rollback(&recorded) {
                self.status.reconciliation.phase = Phase::RollingBack;
                self.tell("Rollback", "Rolling back failed deployment.")?;
                self.aim_at_stable_spec(&recorded);
                return self.upgrade(&recorded).map(drop);
            }
            self.note_generation();
            return self.maintain();
        }
        if phase != Phase::Upgrading && self.status.deployed_spec().as_ref() == Some(&self.spec) {
            self.record(Phase::Deployed);
            return Ok(());
        }
        self.announce(change, &recorded)?;
        if change == Change::Redeploy {
            return self.redeploy();
        }
        if self.upgrade(&recorded)? {
            Ok(())
        } else {
            self.maintain()
        }
    }

    fn deploy_first(&mut self) -> Result<()> {
        let has_predecessor =
            !self.is_session_job() && Flink::has_pods(self.cx, self.resource.name());
        if has_predecessor || (self.spec.is_suspended() && self.release.since(7)) {
            return Ok(());
        }
        let path = self.spec.initial_savepoint();
        self.spec.set_mode(if path.is_some() {
            Mode::Savepoint
        } else {
            Mode::Stateless
        });
        if let Some(path) = &path {
            self.remember_start_path(path);
        }
        self.deploy(&self.spec.clone(), path, false)?;
        self.record(Phase::Deployed);
        Ok(())
    }

    fn remember_start_path(&mut self, path: &str) {
        match self.release.since(10) {
            true => self.status.job.upgrade_savepoint_path = Some(path.into()),
            false => {
                self.status.job.savepoint_info.last_savepoint =
                    Some(Savepoint::new(path, Trigger::Unknown, None))
            }
        }
    }

    fn announce(&mut self, change: Change, recorded: &Spec) -> Result<()> {
        if change == Change::None || self.memory.announced_generation == self.generation {
            return Ok(());
        }
        self.memory.announced_generation = self.generation;
        let name = if change == Change::Redeploy {
            "SAVEPOINT_REDEPLOY"
        } else {
            "UPGRADE"
        };
        let (kind, differences) = (
            self.kind().kind,
            self.spec.differences(recorded, self.release).join(", "),
        );
        self.tell(
            "SpecChanged",
            &format!(
                "{name} change(s) detected (Diff: {kind}Spec[{differences}]), starting \
                 reconciliation."
            ),
        )
    }

    /// One half of an upgrade: stopping the old job, or starting the new. False if it can only
    /// wait.
    fn upgrade(&mut self, recorded: &Spec) -> Result<bool> {
        if !self.spec.has_job() {
            self.restart_session_cluster()?;
        } else if !recorded.is_suspended() {
            return self.stop(recorded);
        } else if !self.spec.is_suspended() {
            self.resume(recorded)?;
        }
        Ok(true)
    }

    fn restart_session_cluster(&mut self) -> Result<()> {
        if self.status.job_manager_is(JobManager::Missing) {
            self.deploy(&self.spec.clone(), None, false)?;
            self.record(Phase::Deployed);
        } else {
            self.delete_cluster(false)?;
            self.record(Phase::Upgrading);
        }
        Ok(())
    }

    fn stop(&mut self, recorded: &Spec) -> Result<bool> {
        let way = self.way(recorded);
        let fatal = |message: String| {
            Err(Failure::of_upgrade(self.release, "UpgradeFailed", message).into())
        };
        let mode = match way {
            Way::Wait => return Ok(false),
            Way::CheckpointUnknown => {
                return fatal(
                    "Job is in terminal state but last checkpoint is unknown. Manual restore \
                     required."
                        .into(),
                );
            }
            Way::StateLost => {
                let what = if self.release.since(13) {
                    "metadata"
                } else {
                    "data"
                };
                return fatal(format!(
                    "JobManager deployment is missing and HA {what} is not available to make \
                     stateful upgrades. Manual restore required."
                ));
            }
            Way::Empty => Mode::Stateless,
            Way::HaMetadata => Mode::LastState,
            Way::Savepoint | Way::Cancel | Way::KnownPath | Way::DiscardJobManager => {
                Mode::Savepoint
            }
        };
        if self.stop_job(way)? {
            self.spec.set_mode(mode);
            self.record(if self.spec.is_suspended() {
                Phase::Deployed
            } else {
                Phase::Upgrading
            });
        } else if self.status.job_is(JobState::Cancelling) {
            // The new spec is not recorded yet, and for a suspend it never will be.
            self.status.reconciliation.phase = Phase::Upgrading;
            self.edit_record(|record| {
                record.spec.set_mode(mode);
                record.is_first_deployment = false;
            });
        }
        Ok(true)
    }

    fn way(&self, recorded: &Spec) -> Way {
        Situation {
            release: self.release,
            status: &self.status,
            mode: self.spec.mode(),
            recorded_mode: recorded.mode(),
            deployed: &self.deployed_config(),
            wanted: &self.config_of(&self.spec),
            has_metadata: self.has_ha_metadata(),
            changes_flink: self
                .status
                .deployed_spec()
                .is_some_and(|it| it.flink_version() != self.spec.flink_version()),
            never_started: self.job_manager_never_started(),
        }
        .way()
    }

    fn job_manager_never_started(&self) -> bool {
        !self.is_session_job()
            && self
                .cx
                .get(kind::DEPLOYMENT, self.resource.name())
                .is_some_and(|it| never_started(&it))
    }

    /// The job comes back the way it was stopped, unless the live mode says to start empty.
    fn resume(&mut self, recorded: &Spec) -> Result<()> {
        if self.spec.mode() != Mode::Stateless {
            self.spec.set_mode(recorded.mode());
        }
        let needs_ha = recorded.mode() == Mode::LastState;
        self.record(Phase::Upgrading);
        if !self.is_session_job() && !self.status.job_manager_is(JobManager::Missing) {
            return self.delete_cluster(!needs_ha);
        }
        self.publish()?;
        self.restore(&self.spec.clone(), needs_ha)?;
        self.record(Phase::Deployed);
        Ok(())
    }

    fn redeploy(&mut self) -> Result<()> {
        let is_stopped = match self.is_session_job() {
            true => self.status.job_has_ended(),
            false => self.status.job_manager_is(JobManager::Missing),
        };
        if self.is_session_job() && self.status.job.job_id.is_none() && self.release.since(10) {
            let message = "java.lang.NullPointerException: the job has no id";
            return Err(Failure::new("ReconciliationException", "Error", message).into());
        }
        self.discard_job()?;
        if !is_stopped && !self.is_session_job() {
            return Ok(());
        }
        let path = self.spec.initial_savepoint();
        self.spec.set_mode(Mode::Savepoint);
        self.remember_start_path(path.as_deref().unwrap_or_default());
        if !self.spec.is_suspended() {
            self.deploy(&self.spec.clone(), path, false)?;
        }
        self.record(Phase::Deployed);
        self.status.mark_stable();
        Ok(())
    }

    fn is_due_for_rollback(&mut self, recorded: &Spec) -> bool {
        let config = self.deployed_config();
        let is_usable = |stable: Spec| {
            !stable.is_suspended() && stable.flink_version() == self.spec.flink_version()
        };
        let is_candidate = config.operator_flag("deployment.rollback.enabled", false)
            && self.status.phase() == Phase::Deployed
            && !self.status.is_stable()
            && self.status.stable_spec().is_some_and(is_usable);
        if !is_candidate {
            return false;
        }
        let age = u64::try_from(now_millis() - self.status.reconciliation.reconciliation_timestamp)
            .unwrap_or_default();
        if let Some(left) = config
            .readiness_timeout()
            .checked_sub(Duration::from_millis(age))
        {
            self.memory.alarm = Some(Instant::now() + left);
            self.cx.again_in(left);
            return false;
        }
        self.has_ha_metadata()
            || (recorded.mode() == Mode::Savepoint && self.job_manager_never_started())
    }

    fn aim_at_stable_spec(&mut self, failed: &Spec) {
        if let Some(stable) = self.status.stable_spec() {
            self.spec = stable;
        }
        // 1.6 keeps the stable spec's own recorded mode, which after a first deployment loses the
        // state.
        if self.release.since(7) {
            self.spec.set_mode(if failed.mode() == Mode::Stateless {
                Mode::Stateless
            } else {
                Mode::LastState
            });
        }
    }

    /// Acknowledges a change that restarts nothing. 1.10 alone does not.
    fn note_generation(&mut self) {
        let generation = self.generation;
        self.edit_record(|record| record.generation = generation);
        if self.release.since(8) && self.release != crate::flink::Release::V1_10 {
            self.status.observed_generation = Some(generation);
        }
    }

    /// Records the working spec: as suspended while `Upgrading`, and as it is once `Deployed`.
    fn record(&mut self, phase: Phase) {
        self.status.error = None;
        self.status.reconciliation.reconciliation_timestamp = now_millis();
        let is_upgrading = phase == Phase::Upgrading;
        if self.status.phase() == Phase::RollingBack {
            // The failed spec stays recorded.
            let mode = self.spec.mode();
            self.edit_record(|record| record.spec.set_mode(mode));
            self.status.reconciliation.phase = if is_upgrading {
                Phase::RollingBack
            } else {
                Phase::RolledBack
            };
            return;
        }
        let earlier = self.status.record();
        let mut spec = self.spec.clone();
        spec.set_suspended(is_upgrading || self.spec.is_suspended());
        // Snapshot nonces are recorded when they are acted on.
        for (nonce, earlier) in [SAVEPOINT_NONCE, CHECKPOINT_NONCE]
            .into_iter()
            .zip(earlier.iter().cycle())
        {
            if spec.0["job"].get(nonce).is_some() {
                spec.set_job(nonce, earlier.spec.job(nonce));
            }
        }
        if spec.has_job() && !self.is_session_job() {
            let selector = format!("component=taskmanager,app={}", self.resource.name());
            self.status.task_manager = match spec.is_suspended() {
                true => json!({"labelSelector": "", "replicas": 0}),
                false => {
                    json!({"labelSelector": selector, "replicas": task_managers(&spec, &self.config_of(&spec))})
                }
            };
        }
        let is_first_deployment =
            earlier.is_none_or(|earlier| earlier.is_first_deployment && !is_upgrading);
        self.status.reconciliation.phase = phase;
        self.store_record(Record {
            spec,
            generation: self.generation,
            is_first_deployment,
        });
        if self.spec.is_suspended() {
            self.status.mark_stable();
        }
    }

    pub(super) fn store_record(&mut self, record: Record) {
        self.status.observed_generation = self.release.since(8).then_some(record.generation);
        self.status.reconciliation.last_reconciled_spec = Some(record.write(self.release));
    }
}
