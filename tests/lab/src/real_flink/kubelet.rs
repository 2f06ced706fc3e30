//! A stand-in for the kubelet that really runs Flink's pods, each as a JVM on a loopback address of
//! its own.

use std::collections::HashMap;
use std::net::SocketAddrV4;
use std::time::Duration;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::images::Release;
use super::pod::{PodRun, REST_PORT};
use super::site::Site;
use crate::{Context, Kind, Object, StandIn, kind};

/// How soon a JVM's exit or open port is noticed.
const PROBE_INTERVAL: Duration = Duration::from_millis(250);

pub struct JvmKubelet {
    site: Site,
    /// By pod UID.
    pods: HashMap<String, PodRun>,
    last_address: u8,
    /// How late a Deployment whose image cannot be pulled is marked unavailable, in whole seconds.
    pub controller_lag: SignedDuration,
}

impl JvmKubelet {
    pub fn new(site: Site) -> Self {
        Self {
            site,
            pods: HashMap::new(),
            last_address: 0,
            controller_lag: SignedDuration::ZERO,
        }
    }

    fn admit(&mut self, cx: &Context, pod: &Value) -> Result<()> {
        // Only a pod that is bound to a node stays until its JVM has ended.
        if pod["spec"]["nodeName"].is_null() {
            crate::kubelet::bind(cx, pod)?;
        }
        self.last_address = self.last_address % 254 + 1;
        let network = cx.namespace().lab().network();
        let run = PodRun::new(self.site.address(self.last_address), network.new_pod_ip());
        network.forward_to(
            SocketAddrV4::new(run.pod_ip, REST_PORT),
            SocketAddrV4::new(run.address, REST_PORT),
        );
        self.pods.insert(pod.uid().into(), run);
        Ok(())
    }

    fn tend(&mut self, cx: &Context, pod: &Value) -> Result<()> {
        let Some(run) = self.pods.get_mut(pod.uid()) else {
            return Ok(());
        };
        run.advance(cx, &self.site, pod)?;
        if !pod.is_deleting() || run.is_running() {
            cx.set_status(pod, &run.status(pod))
        } else if pod["metadata"]["deletionGracePeriodSeconds"] != 0 {
            let options = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod.uid()}});
            cx.delete_with(kind::POD, pod.name(), &options)
        } else {
            Ok(())
        }
    }

    /// The operator believes that a JobManager never ran only if its Deployment was marked
    /// unavailable within the second of its creation. On a real cluster that is luck; here
    /// `controller_lag` decides it.
    fn date_unavailability(&self, cx: &Context, deployment: &Value) -> Result<()> {
        let can_start =
            Release::of_image(deployment.text("/spec/template/spec/containers/0/image")).is_some();
        let index = deployment
            .items("/status/conditions")
            .iter()
            .position(|it| it["type"] == "Available");
        let (Some(index), false) = (index, can_start) else {
            return Ok(());
        };
        let pointer = format!("/status/conditions/{index}/lastTransitionTime");
        let created: Timestamp = deployment.text("/metadata/creationTimestamp").parse()?;
        let wanted = (created + self.controller_lag).to_string();
        if deployment.text(&pointer) != wanted {
            let patch = json!([
                {"op": "replace", "path": "/metadata/resourceVersion", "value": deployment["metadata"]["resourceVersion"]},
                {"op": "replace", "path": pointer, "value": wanted},
            ]);
            cx.patch(
                kind::DEPLOYMENT,
                &format!("{}/status", deployment.name()),
                &patch,
            )?;
        }
        Ok(())
    }

    /// Stands in for cluster DNS: each Service's name leads to a pod that it selects.
    fn name_services(&self, cx: &Context) -> Result<()> {
        let name = |service: &Value| {
            let selector = service["spec"]["selector"]
                .as_object()
                .into_iter()
                .flatten();
            let labels: Vec<_> = selector
                .filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
                .collect();
            let pods = cx.select(kind::POD, &labels);
            let run = pods
                .iter()
                .filter(|pod| !pod.is_deleting())
                .find_map(|pod| self.pods.get(pod.uid()));
            let address = run.map_or(self.site.address(0), |run| run.address);
            (
                format!("{}.{}", service.name(), cx.namespace().name()),
                address,
            )
        };
        self.site.publish_names(
            cx.list(kind::SERVICE)
                .iter()
                .map(|service| name(service))
                .collect(),
        )
    }
}

impl StandIn for JvmKubelet {
    fn watches(&self) -> Vec<Kind> {
        vec![kind::POD, kind::SERVICE, kind::DEPLOYMENT]
    }

    fn reconcile(&mut self, cx: &Context) -> Result<()> {
        cx.again_in(PROBE_INTERVAL);
        let pods = cx.list(kind::POD);
        self.pods
            .retain(|uid, _| pods.iter().any(|pod| pod.uid() == uid));
        for pod in &pods {
            if !self.pods.contains_key(pod.uid()) {
                self.admit(cx, pod)?;
            }
        }
        self.name_services(cx)?;
        cx.list(kind::DEPLOYMENT)
            .iter()
            .try_for_each(|deployment| self.date_unavailability(cx, deployment))?;
        let outcomes: Vec<_> = pods.iter().map(|pod| self.tend(cx, pod)).collect();
        outcomes.into_iter().collect()
    }
}
