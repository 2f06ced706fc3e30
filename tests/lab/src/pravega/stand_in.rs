//! A stand-in for the Pravega or the BookKeeper operator, with its webhook off.
//!
//! It runs real StatefulSets and Deployments, and makes a pass whenever a pod changes, where the
//! real ones wait 30 s.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use serde_json::{Value, json};

use super::progress::{Pass, Step};
use super::workloads::{Cluster, Part};
use super::{error_reason, holds};
use crate::object::{merged, now};
use crate::{Context, Kind, Object, StandIn, kind};

pub struct PravegaStandIn {
    kind: Kind,
    /// By cluster UID: the UIDs of the pods that a changed setting has yet to restart.
    restarts: HashMap<String, VecDeque<String>>,
}

impl PravegaStandIn {
    /// For [`kind::PRAVEGA`], [`kind::BOOKKEEPER`], or [`kind::PRAVEGA_V1ALPHA1`] as operator 0.4
    /// ran it.
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            restarts: HashMap::new(),
        }
    }

    fn tend(&mut self, cx: &Context, object: &Value) -> Result<()> {
        let defaults = match self.kind {
            kind::BOOKKEEPER => json!({"upgradeTimeout": 10, "autoRecovery": true}),
            kind::PRAVEGA => {
                json!({"pravega": {"rollbacktimeout": 10, "options": {"bookkeeper.ensemble.size": "3"}}})
            }
            _ => json!({}),
        };
        let spec = merged(defaults, object["spec"].clone());
        if spec != crate::object::without_nulls(&object["spec"]) {
            return cx
                .replace(&merged(object.clone(), json!({"spec": spec})))
                .map(drop);
        }
        let draft = json!({"status": object.get("status").cloned().unwrap_or(json!({}))});
        let mut pass = Pass {
            cx,
            cluster: Cluster {
                kind: self.kind,
                object,
            },
            draft,
        };
        let restarts = self.restarts.entry(object.uid().into()).or_default();
        deploy(&pass, restarts)?;
        // The real operators block here, so their status stands still too.
        if restart_next(&pass, restarts)? {
            return Ok(());
        }
        sync_version(&mut pass)?;
        count_pods(&mut pass);
        cx.set_status(object, &pass.draft["status"])
    }
}

impl StandIn for PravegaStandIn {
    fn watches(&self) -> Vec<Kind> {
        vec![
            self.kind,
            kind::POD,
            kind::STATEFUL_SET,
            kind::DEPLOYMENT,
            kind::CONFIG_MAP,
        ]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        let clusters = cx.list(self.kind);
        let outcomes: Vec<_> = clusters
            .iter()
            .filter(|one| !one.is_deleting())
            .map(|one| self.tend(cx, one))
            .collect();
        outcomes.into_iter().collect()
    }
}

fn is_rollback_wanted(pass: &Pass) -> bool {
    let last = pass.draft.items("/status/versionHistory").last();
    error_reason(&pass.draft) == "UpgradeFailed"
        && last.is_some_and(|last| last == pass.cluster.version())
}

/// Creates and scales workloads, and applies settings while no other version is asked for.
fn deploy(pass: &Pass, restarts: &mut VecDeque<String>) -> Result<()> {
    let Pass { cx, cluster, .. } = pass;
    let applies_settings = cluster.kind != kind::PRAVEGA_V1ALPHA1
        && cluster.version() == pass.status("currentVersion");
    for part in cluster.parts().iter().copied() {
        let mut must_restart = false;
        let config = cluster.config_map(part);
        let stored = cx.get(kind::CONFIG_MAP, config.name());
        if stored
            .as_ref()
            .is_none_or(|stored| stored["data"] != config["data"])
        {
            cx.apply(&config)?;
            must_restart = stored.is_some();
        }
        if part == Part::SegmentStore && pass.abandoned_stores().is_some() {
            continue;
        }
        let Some(workload) = cx.get(part.kind(), &cluster.workload_name(part, cluster.version()))
        else {
            cx.create(&cluster.workload(part, cluster.replicas(part)))?;
            continue;
        };
        pass.scale(part, &workload, cluster.replicas(part))?;
        let essence = |template: &Value| {
            [
                "/spec/containers/0/image",
                "/metadata/annotations/resources",
            ]
            .map(|at| template.text(at).to_owned())
        };
        let is_outdated =
            essence(&workload["spec"]["template"]) != essence(&cluster.template(part));
        if applies_settings && is_outdated && !is_rollback_wanted(pass) {
            pass.write_template(part, &workload)?;
            must_restart = part != Part::Controller;
        }
        if applies_settings && must_restart {
            restarts.extend(pass.pods(part).iter().map(|pod| pod.uid().to_owned()));
        }
    }
    Ok(())
}

/// Deletes the next pod once the one before it is back. Returns whether any is still to come.
fn restart_next(pass: &Pass, restarts: &mut VecDeque<String>) -> Result<bool> {
    let parts = pass.cluster.parts();
    let pods: Vec<_> = parts.iter().flat_map(|part| pass.pods(*part)).collect();
    restarts.retain(|uid| pods.iter().any(|pod| pod.uid() == uid));
    let Some(next) = restarts
        .front()
        .and_then(|uid| pods.iter().find(|pod| pod.uid() == uid))
    else {
        return Ok(false);
    };
    let is_whole = pods.len() as u64
        == parts
            .iter()
            .map(|part| pass.cluster.replicas(*part))
            .sum::<u64>();
    let is_settled = |pod: &Value| {
        !pod.is_deleting() && (holds(pod, "Ready") || restarts.contains(&pod.uid().into()))
    };
    let is_observed = |set: &Value| set["status"]["observedGeneration"] == set.generation();
    let sets = pass.cx.select(kind::STATEFUL_SET, &pass.cluster.labels());
    if is_whole && pods.iter().all(|pod| is_settled(pod)) && sets.iter().all(|set| is_observed(set))
    {
        pass.cx.delete_with(
            kind::POD,
            next.name(),
            &json!({"preconditions": {"uid": next.uid()}}),
        )?;
    }
    Ok(true)
}

fn sync_version(pass: &mut Pass) -> Result<()> {
    let wanted = pass.cluster.version().to_owned();
    let (current, target) = (
        pass.status("currentVersion").to_owned(),
        pass.status("targetVersion").to_owned(),
    );
    if pass.draft.condition("Upgrading").is_none() {
        pass.set_condition("Upgrading", false, "", "");
        pass.draft["status"]["currentVersion"] = json!(wanted);
        pass.draft["status"]["versionHistory"] = json!([wanted]);
    } else if is_rollback_wanted(pass) && !holds(&pass.draft, "RollbackInProgress") {
        begin(pass, "RollbackInProgress", &wanted);
    } else if is_rollback_wanted(pass) {
        match pass.advance()? {
            Step::Waiting => {}
            Step::Failed(cause) => fail(pass, "RollbackInProgress", &cause)?,
            Step::Done => {
                pass.set_condition("Error", false, "", "");
                end(pass, "RollbackInProgress");
            }
        }
    } else if error_reason(&pass.draft) == "UpgradeFailed" {
        // It waits for a person.
    } else if holds(&pass.draft, "Upgrading") && target == current {
        end(pass, "Upgrading");
    } else if holds(&pass.draft, "Upgrading") {
        match pass.advance()? {
            Step::Waiting => {}
            Step::Failed(cause) => fail(pass, "Upgrading", &cause)?,
            Step::Done => {
                let history =
                    [pass.draft.items("/status/versionHistory"), &[json!(target)]].concat();
                pass.draft["status"]["versionHistory"] = history.into();
                pass.draft["status"]["currentVersion"] = json!(target);
            }
        }
    } else if wanted != current && (holds(&pass.draft, "PodsReady") || holds(&pass.draft, "Error"))
    {
        pass.set_condition("Error", false, "", "");
        begin(pass, "Upgrading", &wanted);
    }
    Ok(())
}

fn begin(pass: &mut Pass, condition: &str, target: &str) {
    pass.draft["status"]["targetVersion"] = json!(target);
    pass.set_condition(condition, true, "", "");
}

fn end(pass: &mut Pass, condition: &str) {
    pass.draft["status"]["targetVersion"] = Value::Null;
    pass.set_condition(condition, false, "", "");
}

fn fail(pass: &mut Pass, condition: &str, cause: &str) -> Result<()> {
    let (what, doing) = if condition == "Upgrading" {
        ("Upgrade", "Upgrading")
    } else {
        ("Rollback", "Rollingback")
    };
    let (object, from, to) = (
        pass.cluster.object,
        pass.status("currentVersion"),
        pass.status("targetVersion"),
    );
    pass.cx.create(&json!({
        "apiVersion": "v1", "kind": "Event",
        "metadata": {"generateName": format!("{}_ERROR-", what.to_uppercase())},
        "involvedObject": {
            "apiVersion": object["apiVersion"], "kind": object["kind"], "name": object.name(), "uid": object.uid(),
            "namespace": pass.cx.namespace().name(),
        },
        "type": "Error", "reason": format!("{what} Error"), "firstTimestamp": now(), "lastTimestamp": now(),
        "message": format!("Error {doing} from version {from} to {to}. {cause}"),
    }))?;
    pass.set_condition("Error", true, &format!("{what}Failed"), cause);
    end(pass, condition);
    Ok(())
}

fn count_pods(pass: &mut Pass) {
    let pods = pass.cx.select(kind::POD, &pass.cluster.labels());
    let names = |is_ready| -> Vec<&str> {
        pods.iter()
            .filter(|pod| holds(pod, "Ready") == is_ready)
            .map(|pod| pod.name())
            .collect()
    };
    let (ready, unready) = (names(true), names(false));
    let wanted: u64 = pass
        .cluster
        .parts()
        .iter()
        .map(|part| pass.cluster.replicas(*part))
        .sum();
    pass.set_condition("PodsReady", ready.len() as u64 == wanted, "", "");
    if pass.draft.condition("Error").is_none() {
        pass.set_condition("Error", false, "", "");
    }
    let counts = json!({
        "replicas": wanted, "currentReplicas": pods.len(), "readyReplicas": ready.len(),
        "members": {"ready": ready, "unready": unready},
    });
    pass.draft = merged(pass.draft.take(), json!({"status": counts}));
}
