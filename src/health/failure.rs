//! Why one pod does not run, and since when.

use super::events::Event;
use super::log;
use super::pod::{Pod, changed_at, current_exit, finished_at, previous_exit, started_at};
use crate::model::time;
use crate::secrets::mask::quote;
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus};
use std::time::Duration;

/// Reasons for a waiting container that say nothing is wrong yet.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// What keeps a pod in `ContainerCreating`. Only its events tell of these.
const SETUP_FAILURES: [&str; 3] = [
    "FailedMount",
    "FailedAttachVolume",
    "FailedCreatePodSandBox",
];
/// The cluster autoscaler's and Karpenter's word that a node is on its way.
const NODE_COMING: [&str; 2] = ["TriggeredScaleUp", "Nominated"];

/// Why a pod does not run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PodFailure {
    /// Kubernetes' word for it, such as `ImagePullBackOff`, `Unschedulable` or `Evicted`.
    pub reason: String,
    pub detail: Option<String>,
    /// `None` for a failure of the whole pod.
    pub container: Option<String>,
    pub image: Option<String>,
    pub restarts: i32,
    pub since: Option<Timestamp>,
    /// Set when the failure is that a container ended.
    pub exit: Option<Exit>,
    /// It is the normal course of a slow start, and is worth a mention only.
    pub is_expected: bool,
}

/// Which run of a container ended, and so which log has its last words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Current,
    Previous,
}

/// A container that runs again after it has exited.
pub struct RestartedContainer {
    /// How its last run ended.
    pub failure: PodFailure,
    pub started: Timestamp,
    /// How long it lived the time before.
    pub last_run: Duration,
}

impl Pod<'_> {
    /// Why it does not run, as far as its status alone shows.
    pub fn failure(&self) -> Option<PodFailure> {
        match self.status.phase.as_deref() {
            Some("Succeeded") => None,
            Some("Failed") => Some(self.failure_of_failed_pod()),
            _ => self
                .containers()
                .find_map(|container| self.container_failure(container))
                .or(self.unscheduled()),
        }
    }

    /// Why it does not run, as far as its status and its events show together.
    pub fn failure_with(&self, events: &[Event]) -> Option<PodFailure> {
        let latest = |reasons: &[&str]| {
            events
                .iter()
                .rfind(|event| reasons.contains(&event.reason.as_str()))
        };
        let Some(mut failure) = self.failure() else {
            return if self.is_past_setup(events) {
                self.failing_probe(latest(&["Unhealthy"])?)
            } else {
                Some(self.failure_from_event(latest(&SETUP_FAILURES)?))
            };
        };
        if failure.reason == "Unschedulable" {
            failure.is_expected = latest(&NODE_COMING).is_some();
        } else if failure.exit.is_some() {
            // A container that its probe had killed shows only an exit code.
            let killed = events
                .iter()
                .rfind(|event| event.reason == "Killing" && event.message.contains("probe"));
            if let Some(probe) = killed.and(latest(&["Unhealthy"])) {
                failure.detail = Some(format!(
                    "{}; {}",
                    failure.detail.unwrap_or_default(),
                    log::gist(&probe.message)
                ));
            }
        } else if let Some(image) = &failure.image {
            // While it backs off, an older kubelet leaves the registry's answer out of the status.
            let is_failed_pull = |event: &&Event| {
                event.message.starts_with("Failed to pull image") && event.message.contains(image)
            };
            if failure.reason.contains("ImagePull")
                && let Some(pull) = events.iter().rfind(is_failed_pull)
            {
                failure.detail = Some(quote(&pull.message));
            }
            // A long pull may have come before the first failure.
            let first_failure = events
                .iter()
                .filter(|event| event.reason == "Failed")
                .filter_map(Event::first_time);
            failure.since = failure.since.max(first_failure.min());
        }
        Some(failure)
    }

    /// The running container that has exited most often.
    pub fn restarted_container(&self) -> Option<RestartedContainer> {
        let restarted = |container: &ContainerStatus| {
            let (started, exit) = (started_at(container)?, previous_exit(container)?);
            let lived = exit.started_at.as_ref().zip(exit.finished_at.as_ref());
            let last_run = lived
                .map(|(from, to)| time::since(from.0, to.0))
                .unwrap_or_default();
            Some(RestartedContainer {
                failure: self.exited(container, exit, Exit::Previous),
                started,
                last_run,
            })
        };
        self.containers()
            .filter_map(restarted)
            .max_by_key(|restarted| restarted.failure.restarts)
    }

    fn failure_of_failed_pod(&self) -> PodFailure {
        let exit = self.containers().find_map(|container| {
            let exit = current_exit(container).filter(|exit| exit.exit_code != 0)?;
            Some(self.exited(container, exit, Exit::Current))
        });
        let since = exit
            .as_ref()
            .and_then(|exit| exit.since)
            .or(self.last_change());
        match (self.status.reason.clone(), exit) {
            (None, Some(exit)) => exit,
            (reason, _) => PodFailure {
                reason: reason.unwrap_or_else(|| "Failed".to_owned()),
                detail: self.status.message.as_deref().map(log::gist),
                since,
                ..PodFailure::default()
            },
        }
    }

    fn container_failure(&self, container: &ContainerStatus) -> Option<PodFailure> {
        if let Some(exit) = current_exit(container) {
            let is_init = self
                .status
                .init_container_statuses
                .iter()
                .flatten()
                .any(|init| init.name == container.name);
            if is_init && exit.exit_code == 0 {
                return None;
            }
            return Some(self.exited(container, exit, Exit::Current));
        }
        let waiting = container.state.as_ref()?.waiting.as_ref()?;
        let reason = waiting
            .reason
            .clone()
            .filter(|reason| !STARTING.contains(&reason.as_str()))?;
        let is_crash = ["CrashLoopBackOff", "RunContainerError"].contains(&reason.as_str());
        // A registry's answer comes last in its message, which is therefore not cut short.
        let in_words = if reason.contains("Image") {
            quote
        } else {
            log::gist
        };
        let failure = match previous_exit(container) {
            Some(exit) if is_crash => self.exited(container, exit, Exit::Previous),
            exit => PodFailure {
                detail: waiting.message.as_deref().map(in_words),
                since: exit.and_then(finished_at).or(self.initialized_at()),
                exit: is_crash.then_some(Exit::Previous),
                ..self.failure_in(container)
            },
        };
        Some(PodFailure { reason, ..failure })
    }

    fn exited(
        &self,
        container: &ContainerStatus,
        exit: &ContainerStateTerminated,
        which: Exit,
    ) -> PodFailure {
        let reason = exit.reason.clone().unwrap_or_else(|| "Error".to_owned());
        let said = exit
            .message
            .as_deref()
            .map(|message| format!(": {}", log::gist(message)));
        PodFailure {
            detail: Some(format!(
                "last exit code {} ({reason}){}",
                exit.exit_code,
                said.unwrap_or_default()
            )),
            reason,
            since: finished_at(exit).or(self.initialized_at()),
            exit: Some(which),
            ..self.failure_in(container)
        }
    }

    /// A failure with only the container's name, image and restarts filled in.
    fn failure_in(&self, container: &ContainerStatus) -> PodFailure {
        // The status may have the image under another of its names, or none.
        let lists =
            ["initContainers", "containers"].map(|list| self.object.spec()[list].as_array());
        let in_spec = lists
            .into_iter()
            .flatten()
            .flatten()
            .find(|in_spec| in_spec["name"] == *container.name);
        let image = in_spec
            .and_then(|in_spec| in_spec["image"].as_str())
            .unwrap_or(&container.image);
        PodFailure {
            container: Some(container.name.clone()),
            image: (!image.is_empty()).then(|| image.to_owned()),
            restarts: container.restart_count,
            ..PodFailure::default()
        }
    }

    fn unscheduled(&self) -> Option<PodFailure> {
        let scheduled = self
            .condition("PodScheduled")
            .filter(|scheduled| scheduled.status == "False")?;
        let reason = scheduled.reason.clone()?;
        Some(PodFailure {
            is_expected: reason == "SchedulingGated",
            reason,
            detail: scheduled.message.as_deref().map(log::gist),
            since: self.object.meta.creation_timestamp,
            ..PodFailure::default()
        })
    }

    fn failing_probe(&self, event: &Event) -> Option<PodFailure> {
        let unready = self
            .containers()
            .find(|container| !container.ready && started_at(container).is_some())?;
        let unready_since = started_at(unready).max(self.readiness_changed_at());
        if event.time() < started_at(unready) {
            return None;
        }
        Some(PodFailure {
            reason: event.reason.clone(),
            detail: Some(log::gist(&event.message)),
            since: unready_since.max(event.first_time()),
            // A startup probe exists to fail for a while, and the kubelet ends the container when
            // it has had enough.
            is_expected: event.message.starts_with("Startup probe"),
            ..self.failure_in(unready)
        })
    }

    fn failure_from_event(&self, event: &Event) -> PodFailure {
        PodFailure {
            reason: event.reason.clone(),
            detail: Some(log::gist(&event.message)),
            since: event.first_time().or(self.scheduled_at()),
            ..PodFailure::default()
        }
    }

    /// When its turn to start containers came.
    fn initialized_at(&self) -> Option<Timestamp> {
        self.condition("Initialized")
            .and_then(changed_at)
            .max(self.scheduled_at())
    }
}
