//! How a job is stopped for an upgrade, which settles where its state will come from.

use crate::flink::Release;
use crate::flink::config::Config;
use crate::flink::spec::Mode;
use crate::flink::status::{JobManager, JobState, PLACEHOLDER, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Throw the state away.
    Empty,
    /// Stop with a savepoint.
    Savepoint,
    /// Delete the cluster and keep its HA metadata.
    HaMetadata,
    /// Cancel, then read the path of the last checkpoint.
    Cancel,
    /// It has stopped already: use the path in the status.
    KnownPath,
    /// Delete a JobManager that never ran, and use the path that it was given.
    DiscardJobManager,
    Wait,
    /// The job ended, and only the placeholder is known.
    CheckpointUnknown,
    /// There is neither a JobManager nor HA metadata.
    StateLost,
}

pub struct Situation<'a> {
    pub release: Release,
    pub status: &'a Status,
    pub mode: Mode,
    pub recorded_mode: Mode,
    pub deployed: &'a Config,
    pub wanted: &'a Config,
    pub has_metadata: bool,
    pub changes_flink: bool,
    pub never_started: bool,
}

impl Situation<'_> {
    pub fn way(&self) -> Way {
        if self.mode == Mode::Stateless {
            Way::Empty
        } else if self.has_only_a_path() {
            let is_placeholder =
                self.status.job.upgrade_savepoint_path.as_deref() == Some(PLACEHOLDER);
            if is_placeholder {
                Way::CheckpointUnknown
            } else {
                Way::KnownPath
            }
        } else if self.can_cancel() && self.status.job_is(JobState::Cancelling) {
            Way::Wait
        } else if self.status.job_is(JobState::Running) {
            self.while_running()
        } else {
            self.while_unwell().unwrap_or_else(|| self.last_resort())
        }
    }

    /// Whether this release knows the way of cancelling.
    fn can_cancel(&self) -> bool {
        self.release.since(10)
    }

    fn is_session_job(&self) -> bool {
        self.status.job_manager.is_none()
    }

    fn has_only_a_path(&self) -> bool {
        self.status.job_has_ended()
            && (!self.has_metadata
                || self.is_session_job()
                || (self.can_cancel() && self.status.job_is(JobState::Canceled))
                || (self.release.since(15) && self.status.job_manager_is(JobManager::Ready)))
    }

    fn is_cancellable(&self) -> bool {
        let is_known = self
            .status
            .job
            .state
            .is_some_and(|state| state != JobState::Reconciling);
        let is_reachable = self.is_session_job() || self.status.job_manager_is(JobManager::Ready);
        self.can_cancel()
            && is_known
            && (!self.release.since(14) || (is_reachable && !self.status.job_has_ended()))
    }

    fn prefers_cancel(&self) -> bool {
        let is_asked_for = self
            .deployed
            .operator_flag("job.upgrade.last-state.job-cancel.enabled", false);
        self.is_cancellable() && (self.is_session_job() || !self.has_metadata || is_asked_for)
    }

    fn while_running(&self) -> Way {
        let newly_last_state =
            !self.can_cancel() && !self.deployed.has_ha() && self.recorded_mode != Mode::LastState;
        if self.mode == Mode::Savepoint || newly_last_state {
            Way::Savepoint
        } else if self.changes_flink {
            if self.can_cancel() && self.deployed.savepoint_dir().is_none() {
                Way::Cancel
            } else {
                Way::Savepoint
            }
        } else if self.prefers_cancel() {
            Way::Cancel
        } else {
            Way::HaMetadata
        }
    }

    fn while_unwell(&self) -> Option<Way> {
        let may_fall_back = self
            .wanted
            .operator_flag("job.upgrade.last-state-fallback.enabled", true);
        let is_barred = !may_fall_back && (self.mode == Mode::Savepoint || !self.release.since(7));
        if self.changes_flink && self.is_cancellable() {
            Some(Way::Cancel)
        } else if self.changes_flink || is_barred {
            (self.can_cancel() && !self.release.since(14)).then_some(Way::Wait)
        } else if self.prefers_cancel() {
            Some(Way::Cancel)
        } else {
            (!self.is_session_job() && self.has_metadata && self.wanted.has_ha())
                .then_some(Way::HaMetadata)
        }
    }

    fn last_resort(&self) -> Way {
        if self.never_started && self.recorded_mode != Mode::LastState {
            Way::DiscardJobManager
        } else if self.status.job_manager_is_lost() && !self.has_metadata {
            Way::StateLost
        } else {
            Way::Wait
        }
    }
}
