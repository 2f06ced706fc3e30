//! A stand-in for the kubelet. It runs nothing: it writes the status and events that a pod's fate
//! would bring.

mod status;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use self::status::{ATTEMPTS, condition, pod_status, warnings};
use crate::object::merged;
use crate::{Context, Kind, Object, Running, StandIn, kind};

pub(crate) const NODE: &str = "lab-node";
/// How long a mount fails in a pod whose image's tag has the word `late`.
const LATE_MOUNT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Ready,
    /// Runs, but fails its readiness probe.
    NotReady,
    /// The registry says that there is no such image.
    ImagePullBackOff,
    /// The same state, because the registry cannot be reached.
    RegistryDown,
    /// Stays in `ContainerCreating`, and only an event tells of the ConfigMap that it lacks.
    FailedMount,
    /// `CreateContainerConfigError`.
    MissingSecret,
    CrashLoopBackOff,
    /// A crash loop whose last exit was `OOMKilled`.
    OutOfMemory,
    /// An init container called `fetch-jars` is in a crash loop.
    InitFails,
    /// It has exited, and is not restarted: what becomes of a native TaskManager.
    Exited,
    Evicted,
    /// Stays in `ContainerCreating`.
    Pending,
    /// Stays pending, with no node and no container statuses.
    Unschedulable,
    /// Someone else writes this pod's status.
    Untouched,
}

impl Fate {
    /// By the words in the image's tag: `missing`, `unreachable`, `crash`, `slow`, or none of them.
    pub fn of_image(image: &str) -> Fate {
        let words = [
            ("missing", Fate::ImagePullBackOff),
            ("unreachable", Fate::RegistryDown),
            ("crash", Fate::CrashLoopBackOff),
            ("slow", Fate::Pending),
        ];
        words
            .into_iter()
            .find(|(word, _)| tag(image).contains(word))
            .map_or(Fate::Ready, |(_, fate)| fate)
    }
}

fn tag(image: &str) -> &str {
    let file = image.rsplit('/').next().unwrap_or(image);
    file.split_once(':').map_or("", |(_, tag)| tag)
}

type Rule = (Box<dyn Fn(&Value) -> bool + Send>, Fate);

#[derive(Default)]
pub struct Kubelet {
    rules: Vec<Rule>,
    termination: Duration,
    /// By pod UID: the fate last written for each container, and its image.
    written: HashMap<String, Vec<(Fate, String)>>,
    terminating_since: HashMap<String, Instant>,
    mounting_since: HashMap<String, Instant>,
}

impl Kubelet {
    /// Lets a deleted pod stay `Terminating` for this long.
    pub fn terminating_for(mut self, time: Duration) -> Self {
        self.termination = time;
        self
    }

    fn fates(&mut self, cx: &Context, pod: &Value) -> Vec<(Fate, String)> {
        let ruled = self
            .rules
            .iter()
            .rev()
            .find(|(matches, _)| matches(pod))
            .map(|(_, fate)| *fate);
        let images: Vec<_> = pod
            .items("/spec/containers")
            .iter()
            .map(|container| container.text("/image"))
            .collect();
        let mut fate_of_all = ruled;
        if ruled.is_none()
            && images
                .iter()
                .any(|image| tag(image).split('-').any(|word| word == "late"))
        {
            let since = self
                .mounting_since
                .entry(pod.uid().into())
                .or_insert_with(Instant::now);
            if let Some(left) = LATE_MOUNT.checked_sub(since.elapsed()) {
                cx.again_in(left);
                fate_of_all = Some(Fate::FailedMount);
            }
        }
        images
            .into_iter()
            .map(|image| {
                (
                    fate_of_all.unwrap_or_else(|| Fate::of_image(image)),
                    image.into(),
                )
            })
            .collect()
    }

    fn tend(&mut self, cx: &Context, pod: &Value) -> Result<()> {
        let fates = self.fates(cx, pod);
        let any = |wanted: Fate| fates.iter().any(|(fate, _)| *fate == wanted);
        if any(Fate::Untouched) {
            return Ok(());
        }
        if pod.is_deleting() {
            return self.terminate(cx, pod);
        }
        if self.written.get(pod.uid()) == Some(&fates) {
            return Ok(());
        }
        if any(Fate::Unschedulable) {
            let message = "0/1 nodes are available: 1 Insufficient memory.";
            cx.repeated_event(
                pod,
                "default-scheduler",
                ("Warning", "FailedScheduling", message),
                ATTEMPTS,
            )?;
            let why = json!({"reason": "Unschedulable", "message": message});
            let scheduled = merged(condition(pod, "PodScheduled", false), why);
            cx.set_status(
                pod,
                &json!({"phase": "Pending", "qosClass": pod["status"]["qosClass"], "conditions": [scheduled]}),
            )?;
        } else {
            if pod["spec"]["nodeName"].is_null() {
                bind(cx, pod)?;
            }
            // The status is dated before the events, because a probe cannot fail before its
            // container has started.
            let status = pod_status(cx, pod, &fates);
            // The events are written first, so that whoever sees the status can find its
            // explanation.
            for (container, (fate, _)) in pod.items("/spec/containers").iter().zip(&fates) {
                for (reason, message) in warnings(pod, container, *fate) {
                    cx.repeated_event(pod, "kubelet", ("Warning", reason, &message), ATTEMPTS)?;
                }
            }
            cx.set_status(pod, &status)?;
        }
        self.written.insert(pod.uid().into(), fates);
        Ok(())
    }

    fn terminate(&mut self, cx: &Context, pod: &Value) -> Result<()> {
        if pod["metadata"]["deletionGracePeriodSeconds"] == 0 {
            return Ok(());
        }
        let since = self
            .terminating_since
            .entry(pod.uid().into())
            .or_insert_with(Instant::now);
        match self.termination.checked_sub(since.elapsed()) {
            Some(left) => cx.again_in(left),
            None => {
                let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid()}});
                cx.delete_with(kind::POD, pod.name(), &options)?;
            }
        }
        Ok(())
    }
}

impl StandIn for Kubelet {
    fn watches(&self) -> Vec<Kind> {
        vec![kind::POD]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        let outcomes: Vec<_> = cx
            .list(kind::POD)
            .iter()
            .map(|pod| self.tend(cx, pod))
            .collect();
        outcomes.into_iter().collect()
    }
}

impl Running<Kubelet> {
    /// Gives this fate to the pods, present and future, whose name starts so. The newest rule wins.
    pub fn set_fate(&self, name_prefix: &str, fate: Fate) {
        let prefix = name_prefix.to_owned();
        self.set_fate_where(move |pod| pod.name().starts_with(&prefix), fate);
    }

    pub fn set_fate_where(&self, matches: impl Fn(&Value) -> bool + Send + 'static, fate: Fate) {
        self.with(|kubelet| kubelet.rules.push((Box::new(matches), fate)));
    }

    /// Lets images decide again.
    pub fn clear_fates(&self) {
        self.with(|kubelet| kubelet.rules.clear());
    }

    /// Changes how long pods stay `Terminating`, those that already are included.
    pub fn set_termination(&self, time: Duration) {
        self.with(|kubelet| kubelet.termination = time);
    }
}

/// The scheduler's part. Without a node, a pod gets no endpoint and skips `Terminating`.
pub(crate) fn bind(cx: &Context, pod: &Value) -> Result<()> {
    let binding = json!({
        "apiVersion": "v1", "kind": "Binding", "metadata": {"name": pod.name()},
        "target": {"kind": "Node", "name": NODE},
    });
    let path = format!("{}/binding", cx.api().path(kind::POD, pod.name()));
    cx.api()
        .request(
            http::Method::POST,
            &path,
            Some(("application/json", &binding)),
        )
        .map(drop)
}
