//! One pod: whether it runs, and when that last changed.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{
    ContainerStateTerminated, ContainerStatus, PodCondition, PodStatus,
};

use super::events::Event;
use crate::model::Object;

/// The kubelet reports these events only once the pod's volumes and network are there.
const PAST_SETUP: [&str; 4] = ["Pulling", "Pulled", "Created", "Started"];

/// A pod with its status parsed.
pub struct Pod<'o> {
    pub object: &'o Object,
    pub status: PodStatus,
}

impl<'o> Pod<'o> {
    pub fn of(object: &'o Object) -> Self {
        Self {
            object,
            status: object.view("/status").unwrap_or_default(),
        }
    }

    /// A pod that is being deleted never counts as ready.
    pub fn is_ready(&self) -> bool {
        !self.object.is_deleting()
            && self
                .condition("Ready")
                .is_some_and(|ready| ready.status == "True")
    }

    /// Whether its phase is `Failed` or `Succeeded`.
    pub fn has_ended(&self) -> bool {
        matches!(self.status.phase.as_deref(), Some("Failed" | "Succeeded"))
    }

    /// Whether it is being deleted, and did not die by itself before that. Deleting ends its
    /// containers with a signal.
    pub fn is_leaving(&self) -> bool {
        const SIGNALLED: [i32; 3] = [0, 137, 143];
        let mut exits = self.containers().filter_map(current_exit);
        let has_died = self.has_ended()
            && exits.any(|exit| {
                !SIGNALLED.contains(&exit.exit_code) || exit.reason.as_deref() == Some("OOMKilled")
            });
        self.object.is_deleting() && !has_died
    }

    /// Whether the container of this name runs, whatever the others do.
    pub fn runs(&self, container: &str) -> bool {
        let runs = |found: &ContainerStatus| {
            found
                .state
                .as_ref()
                .is_some_and(|state| state.running.is_some())
        };
        let is_up = !self.object.is_deleting() && !self.has_ended();
        self.is_ready()
            || (is_up
                && self
                    .containers()
                    .any(|found| found.name == container && runs(found)))
    }

    /// The restarts of all its containers together.
    pub fn restarts(&self) -> i64 {
        self.containers()
            .map(|container| i64::from(container.restart_count))
            .sum()
    }

    /// Whether the kubelet reports this container as waiting for its first start.
    pub fn has_yet_to_start(&self, container: &str) -> bool {
        self.containers().any(|found| {
            let is_waiting = found
                .state
                .as_ref()
                .is_some_and(|state| state.waiting.is_some());
            let has_exited = found
                .last_state
                .as_ref()
                .is_some_and(|state| state.terminated.is_some());
            found.name == container && is_waiting && !has_exited && found.restart_count == 0
        })
    }

    /// When anything last happened to it.
    pub fn last_change(&self) -> Option<Timestamp> {
        let conditions = self.status.conditions.iter().flatten().map(changed_at);
        let starts = self.containers().map(started_at);
        conditions
            .chain(starts)
            .chain([self.object.meta.creation_timestamp])
            .max()
            .flatten()
    }

    /// When it last became ready, or ceased to be.
    pub fn readiness_changed_at(&self) -> Option<Timestamp> {
        self.condition("Ready").and_then(changed_at)
    }

    /// When a container last ended a run that has since been followed by a restart or a back-off.
    pub fn last_crash(&self) -> Option<Timestamp> {
        self.containers()
            .filter_map(previous_exit)
            .filter_map(finished_at)
            .max()
    }

    /// Whether its volumes and network have been set up, so that an event about those is history.
    pub fn is_past_setup(&self, events: &[Event]) -> bool {
        let has_started = |container: &ContainerStatus| {
            started_at(container).is_some()
                || current_exit(container).is_some()
                || container.restart_count > 0
        };
        self.is_ready()
            || self
                .condition("PodReadyToStartContainers")
                .is_some_and(|sandbox| sandbox.status == "True")
            || self.containers().any(has_started)
            || events
                .iter()
                .any(|event| PAST_SETUP.contains(&event.reason.as_str()))
    }

    /// When the kubelet took it over, or else when it was made.
    pub fn scheduled_at(&self) -> Option<Timestamp> {
        self.condition("PodScheduled")
            .and_then(changed_at)
            .max(self.object.meta.creation_timestamp)
    }

    /// Why it is being deleted, where somebody left a reason.
    pub fn disruption(&self) -> Option<&str> {
        self.condition("DisruptionTarget")
            .and_then(|target| target.message.as_deref().or(target.reason.as_deref()))
    }

    pub(super) fn condition(&self, kind: &str) -> Option<&PodCondition> {
        self.status
            .conditions
            .iter()
            .flatten()
            .find(|condition| condition.type_ == kind)
    }

    pub(super) fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status
            .init_container_statuses
            .iter()
            .chain(&self.status.container_statuses)
            .flatten()
    }
}

pub(super) fn changed_at(condition: &PodCondition) -> Option<Timestamp> {
    Some(condition.last_transition_time.as_ref()?.0)
}

pub(super) fn started_at(container: &ContainerStatus) -> Option<Timestamp> {
    let running = container.state.as_ref()?.running.as_ref()?;
    Some(running.started_at.as_ref()?.0)
}

pub(super) fn finished_at(exit: &ContainerStateTerminated) -> Option<Timestamp> {
    Some(exit.finished_at.as_ref()?.0)
}

pub(super) fn current_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    container.state.as_ref()?.terminated.as_ref()
}

pub(super) fn previous_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    container.last_state.as_ref()?.terminated.as_ref()
}
