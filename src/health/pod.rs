//! One pod: whether it runs, and if not, why and since when.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{
    ContainerStateTerminated, ContainerStatus, PodCondition, PodStatus,
};

use super::events::Event;
use super::log;
use crate::model::{Object, time};
use crate::secrets::mask::quote;

/// Reasons for a waiting container that say nothing is wrong yet.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
/// What keeps a pod in `ContainerCreating`. Only its events tell of these.
const SETUP_FAILURES: [&str; 3] = [
    "FailedMount",
    "FailedAttachVolume",
    "FailedCreatePodSandBox",
];
/// The kubelet reports these events only once the pod's volumes and network are there.
const PAST_SETUP: [&str; 4] = ["Pulling", "Pulled", "Created", "Started"];
/// The cluster autoscaler's and Karpenter's word that a node is on its way.
const NODE_COMING: [&str; 2] = ["TriggeredScaleUp", "Nominated"];

/// A pod with its status parsed.
pub struct Pod<'o> {
    pub object: &'o Object,
    pub status: PodStatus,
}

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
                    quote(&probe.message)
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

    /// Why it is being deleted, where somebody left a reason.
    pub fn disruption(&self) -> Option<&str> {
        self.condition("DisruptionTarget")
            .and_then(|target| target.message.as_deref().or(target.reason.as_deref()))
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
                detail: self.status.message.as_deref().map(quote),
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
        let failure = match previous_exit(container) {
            Some(exit) if is_crash => self.exited(container, exit, Exit::Previous),
            exit => PodFailure {
                detail: waiting.message.as_deref().map(quote),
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
            detail: scheduled.message.as_deref().map(quote),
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

    fn condition(&self, kind: &str) -> Option<&PodCondition> {
        self.status
            .conditions
            .iter()
            .flatten()
            .find(|condition| condition.type_ == kind)
    }

    fn containers(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status
            .init_container_statuses
            .iter()
            .chain(&self.status.container_statuses)
            .flatten()
    }
}

fn changed_at(condition: &PodCondition) -> Option<Timestamp> {
    Some(condition.last_transition_time.as_ref()?.0)
}

fn started_at(container: &ContainerStatus) -> Option<Timestamp> {
    let running = container.state.as_ref()?.running.as_ref()?;
    Some(running.started_at.as_ref()?.0)
}

fn finished_at(exit: &ContainerStateTerminated) -> Option<Timestamp> {
    Some(exit.finished_at.as_ref()?.0)
}

fn current_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    container.state.as_ref()?.terminated.as_ref()
}

fn previous_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    container.last_state.as_ref()?.terminated.as_ref()
}
