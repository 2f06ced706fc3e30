//! One step of an upgrade or rollback, as the stand-in takes it.

use std::sync::Arc;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::workloads::{Cluster, Part, is_before_0_7};
use super::{holds, version_of};
use crate::object::now;
use crate::{Context, Object, kind};

pub enum Step {
    Done,
    Waiting,
    Failed(String),
}

/// A cluster during one pass, with the status that the pass will write.
pub struct Pass<'p> {
    pub cx: &'p Context,
    pub cluster: Cluster<'p>,
    /// Shaped like the resource: `{"status": …}`.
    pub draft: Value,
}

impl Pass<'_> {
    pub fn status(&self, field: &str) -> &str {
        self.draft["status"][field].as_str().unwrap_or_default()
    }

    /// A condition gets no timestamps when it is first added.
    pub fn set_condition(&mut self, name: &str, is_true: bool, reason: &str, message: &str) {
        let text = |text: &str| {
            if text.is_empty() {
                Value::Null
            } else {
                json!(text)
            }
        };
        let status = if is_true { "True" } else { "False" };
        let mut conditions = self.draft.items("/status/conditions").to_vec();
        match conditions.iter_mut().find(|condition| condition["type"] == name) {
            None => conditions
                .push(json!({"type": name, "status": status, "reason": text(reason), "message": text(message)})),
            Some(old) => {
                if old["status"] != status {
                    old["lastTransitionTime"] = json!(now());
                }
                if (old.text("/status"), old.text("/reason"), old.text("/message")) != (status, reason, message) {
                    old["lastUpdateTime"] = json!(now());
                }
                (old["status"], old["reason"], old["message"]) = (json!(status), text(reason), text(message));
            }
        }
        self.draft["status"]["conditions"] = conditions.into();
    }

    fn progress_condition(&self) -> &'static str {
        if holds(&self.draft, "Upgrading") {
            "Upgrading"
        } else {
            "RollbackInProgress"
        }
    }

    fn report(&mut self, part: Part, updated: u64) {
        self.set_condition(
            self.progress_condition(),
            true,
            &format!("Updating {}", part.title()),
            &updated.to_string(),
        );
    }

    pub fn pods(&self, part: Part) -> Vec<Arc<Value>> {
        let [app, name] = self.cluster.labels();
        self.cx
            .select(kind::POD, &[app, name, ("component", part.component())])
    }

    /// The StatefulSet that the segment stores are leaving, during the move to or from 0.7.
    pub fn abandoned_stores(&self) -> Option<String> {
        let (cluster, is_early) = (&self.cluster, is_before_0_7(self.cluster.version()));
        let other =
            cluster.workload_name(Part::SegmentStore, if is_early { "0.7.0" } else { "0.6.0" });
        let is_moving = match is_early {
            true => self.cx.get(kind::STATEFUL_SET, &other).is_some(),
            false => is_before_0_7(self.status("currentVersion")),
        };
        (cluster.kind == kind::PRAVEGA && is_moving).then_some(other)
    }

    pub fn advance(&mut self) -> Result<Step> {
        let mut parts = self.cluster.parts().to_vec();
        let keeps_order =
            self.cluster.kind == kind::PRAVEGA && self.cluster.replicas(Part::SegmentStore) == 1;
        if holds(&self.draft, "RollbackInProgress") && !keeps_order {
            parts.reverse();
        }
        for part in parts {
            let step = match self.abandoned_stores() {
                Some(old) if part == Part::SegmentStore => self.move_stores(&old)?,
                _ => self.replace(part)?,
            };
            match step {
                Step::Done => {}
                Step::Failed(cause) if self.cluster.kind != kind::BOOKKEEPER => {
                    return Ok(Step::Failed(format!(
                        "failed to sync {} version. {cause}",
                        part.title().to_lowercase()
                    )));
                }
                other => return Ok(other),
            }
        }
        Ok(Step::Done)
    }

    pub fn write_template(&self, part: Part, workload: &Value) -> Result<()> {
        let patch = json!([{"op": "replace", "path": "/spec/template", "value": self.cluster.template(part)}]);
        self.cx
            .patch(part.kind(), workload.name(), &patch)
            .map(drop)
    }

    pub fn scale(&self, part: Part, workload: &Value, replicas: u64) -> Result<()> {
        if count(workload, "/spec/replicas") != replicas {
            self.cx.patch(
                part.kind(),
                workload.name(),
                &json!({"spec": {"replicas": replicas}}),
            )?;
        }
        Ok(())
    }

    fn replace(&mut self, part: Part) -> Result<Step> {
        let target = self.status("targetVersion").to_owned();
        let name = self.cluster.workload_name(part, self.cluster.version());
        let Some(workload) = self.cx.get(part.kind(), &name) else {
            return Ok(Step::Waiting);
        };
        if workload.text("/spec/template/spec/containers/0/image")
            != self.cluster.image(part, &target)
        {
            self.report(part, 0);
            self.write_template(part, &workload)?;
            return Ok(Step::Waiting);
        }
        // The real operators lack this test, and mostly get by through being slow.
        if workload["status"]["observedGeneration"] != workload.generation() {
            return Ok(Step::Waiting);
        }
        let (new, old): (Vec<_>, Vec<_>) = self
            .pods(part)
            .into_iter()
            .partition(|pod| version_of(pod) == target);
        let updated = count(&workload, "/status/updatedReplicas");
        let is_whole = new.len() as u64 == updated && updated == count(&workload, "/spec/replicas");
        if is_whole
            && ["/status/replicas", "/status/readyReplicas"]
                .iter()
                .all(|at| count(&workload, at) == updated)
        {
            return Ok(Step::Done);
        }
        if part != Part::Controller && self.has_timed_out(part, updated) {
            return Ok(Step::Failed(format!(
                "updating statefulset ({name}) failed due to progress deadline exceeded"
            )));
        }
        if let Some(pod) = new.iter().find(|pod| !holds(pod, "Ready")) {
            return Ok(fault(pod).map_or(Step::Waiting, Step::Failed));
        }
        let is_between_pods = ((new.len() + old.len()) as u64) < count(&workload, "/spec/replicas");
        if let Some(pod) = old
            .first()
            .filter(|pod| part != Part::Controller && !is_between_pods && !pod.is_deleting())
        {
            self.cx.delete_with(
                kind::POD,
                pod.name(),
                &json!({"preconditions": {"uid": pod.uid()}}),
            )?;
        }
        Ok(Step::Waiting)
    }

    /// Reports any progress, and otherwise looks at how long ago the last was reported.
    fn has_timed_out(&mut self, part: Part, updated: u64) -> bool {
        self.report(part, updated);
        let since = self
            .draft
            .condition(self.progress_condition())
            .map(|progress| progress.text("/lastUpdateTime"));
        let limit = SignedDuration::from_mins(self.cluster.deadline_minutes(part));
        since
            .and_then(|since| since.parse().ok())
            .is_some_and(|since| Timestamp::now().duration_since(since) > limit)
    }

    /// Shifts two replicas at a time to the StatefulSet of the other name, with no deadline.
    fn move_stores(&mut self, old_name: &str) -> Result<Step> {
        let (part, total) = (
            Part::SegmentStore,
            self.cluster.replicas(Part::SegmentStore),
        );
        self.report(part, 0);
        let Some(new) = self.cx.get(
            part.kind(),
            &self.cluster.workload_name(part, self.cluster.version()),
        ) else {
            return self
                .cx
                .create(&self.cluster.workload(part, 0))
                .map(|_| Step::Waiting);
        };
        let Some(old) = self.cx.get(part.kind(), old_name) else {
            return Ok(Step::Done);
        };
        let pods = self.pods(part);
        if let Some(cause) = pods
            .iter()
            .filter(|pod| pod.is_owned_by(&new))
            .find_map(|pod| fault(pod))
        {
            return Ok(Step::Failed(format!(
                "updating statefulset ({}) failed due to {cause}",
                new.name()
            )));
        }
        let moved = count(&new, "/spec/replicas");
        if count(&new, "/status/readyReplicas") == moved {
            if moved == total {
                self.cx.delete(part.kind(), old_name)?;
            } else {
                self.scale(part, &new, total.min(moved + 2))?;
                self.scale(part, &old, total.saturating_sub(moved + 2))?;
            }
        }
        Ok(Step::Waiting)
    }
}

fn count(object: &Value, pointer: &str) -> u64 {
    object
        .pointer(pointer)
        .and_then(Value::as_u64)
        .unwrap_or_default()
}

fn fault(pod: &Value) -> Option<String> {
    let reason = pod.text("/status/containerStatuses/0/state/waiting/reason");
    let is_fatal = ["ImagePullBackOff", "CrashLoopBackOff"].contains(&reason);
    is_fatal.then(|| format!("pod {} update failed because of {reason}", pod.name()))
}
