//! A namespace with an operator, a kubelet and a record of all that happens.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use streamops_lab::Recorder;
use streamops_lab::Running;
use streamops_lab::process::lock;
use streamops_lab::risingwave::{self, KruiseStandIn, Operator};
pub use streamops_lab::risingwave::{PAUSE, Release, cluster, old_cluster};

use super::runs::Mark;
use crate::support::*;

pub const OLD_CRDS: &[Crds] = &[Crds::RisingWave0_2, Crds::Kruise];
pub const NOTE: &str = "streamops/meta-migration";

/// The plugin looks for the operator's pod in all namespaces, and a real operator has a fixed port.
static ONE_OPERATOR: Mutex<()> = Mutex::new(());

pub struct Rig {
    pub operator: Operator,
    pub kubelet: Running<Kubelet>,
    pub recorder: Recorder,
    pub marks: RefCell<Vec<Mark>>,
    pub others: Vec<Namespace>,
    namespace: Namespace,
    _kubelets: Vec<Running<Kubelet>>,
    _kruise: Option<Running<KruiseStandIn>>,
    _turn: Option<MutexGuard<'static, ()>>,
}

impl Deref for Rig {
    type Target = Namespace;

    fn deref(&self) -> &Namespace {
        &self.namespace
    }
}

impl Rig {
    pub fn newest() -> Self {
        if risingwave::uses_real_operators() {
            let turn = one_operator();
            return Self::new(
                Lab::start(&[Crds::RisingWave0_17]),
                Release::Newest,
                0,
                Some(turn),
            );
        }
        Self::new(Lab::shared(), Release::Newest, 0, None)
    }

    /// Operator v0.2.4.
    pub fn old() -> Self {
        Self::old_with_others(0)
    }

    pub fn old_with_others(others: usize) -> Self {
        let turn = one_operator();
        let lab = if risingwave::uses_real_operators() {
            Lab::start(OLD_CRDS)
        } else {
            Lab::shared_with(OLD_CRDS)
        };
        Self::new(lab, Release::V0_2_4, others, Some(turn))
    }

    fn new(
        lab: Lab,
        release: Release,
        others: usize,
        turn: Option<MutexGuard<'static, ()>>,
    ) -> Self {
        let namespace = lab.namespace();
        let others: Vec<_> = (0..others).map(|_| lab.namespace()).collect();
        let recorder = risingwave::recorder(&namespace);
        // A pod that lingers is what a second meta would overlap with.
        let lingering = Duration::from_millis(if release == Release::Newest { 0 } else { 300 });
        let kubelet = namespace.run(Kubelet::default().terminating_for(lingering));
        let all: Vec<_> = [namespace.clone()]
            .into_iter()
            .chain(others.clone())
            .collect();
        Self {
            operator: Operator::real_if_named(&all, release),
            kubelet,
            recorder,
            marks: RefCell::default(),
            _kubelets: others.iter().map(Namespace::kubelet).collect(),
            others,
            _kruise: (release != Release::Newest).then(|| namespace.run(KruiseStandIn)),
            namespace,
            _turn: turn,
        }
    }

    /// Creates it, with a merge patch applied, and waits until it runs.
    #[track_caller]
    pub fn install(&self, cluster: Value, spec: Value) -> Value {
        install(
            self,
            streamops_lab::object::merged(cluster, json!({"spec": spec})),
        )
    }

    /// Changes the spec of `db` as someone else would.
    pub fn change(&self, spec: Value) {
        self.patch(kind::RISINGWAVE, "db", json!({"spec": spec}));
    }

    #[track_caller]
    pub fn settle(&self) -> Value {
        risingwave::wait_until_rolled_out(self, "db")
    }

    pub fn db(&self) -> Value {
        self.get(kind::RISINGWAVE, "db")
    }

    /// Waits until `status` says so.
    #[track_caller]
    pub fn reaches(&self, phase: &str) -> Outcome {
        wait_for(phase, || {
            Some(self.streamops("status rw/db -o json")).filter(|it| it.item()["phase"] == phase)
        })
    }

    #[track_caller]
    pub fn pod_waits_in(&self, pod: &str, reason: &str) -> Value {
        self.wait_until(kind::POD, pod, |pod| {
            pod.text("/status/containerStatuses/0/state/waiting/reason") == reason
        })
    }

    /// The tags of its pods, sorted and each once.
    pub fn tags(&self) -> Vec<String> {
        let pods = self.list(kind::POD, "risingwave/name=db");
        let staying = pods.iter().filter(|pod| !pod.is_deleting());
        let tags = staying.map(|pod| {
            pod.text("/spec/containers/0/image")
                .rsplit(':')
                .next()
                .unwrap()
                .to_owned()
        });
        tags.collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}

#[track_caller]
pub fn install(namespace: &Namespace, cluster: Value) -> Value {
    namespace.api().create(&cluster).unwrap();
    risingwave::wait_until_rolled_out(namespace, cluster.name())
}

pub fn image(tag: &str) -> String {
    format!("risingwavelabs/risingwave:{tag}")
}

/// An entry of `nodeGroups`.
pub fn group(name: &str, replicas: u32, tag: Option<&str>) -> Value {
    let template = tag.map(|tag| json!({"template": {"spec": {"image": image(tag)}}}));
    streamops_lab::object::merged(
        json!({"name": name, "replicas": replicas}),
        template.unwrap_or(json!({})),
    )
}

/// The version and health of each revision, with the repository left out.
pub fn history(namespace: &Namespace) -> Vec<String> {
    let line = |it: &Value| {
        format!(
            "{} {}",
            it.text("/version").rsplit(':').next().unwrap(),
            it.text("/health")
        )
    };
    namespace
        .streamops("history rw/db -o json")
        .succeeds()
        .items()
        .iter()
        .map(line)
        .collect()
}

fn one_operator() -> MutexGuard<'static, ()> {
    lock(&ONE_OPERATOR)
}
