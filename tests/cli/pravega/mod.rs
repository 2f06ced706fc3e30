//! Pravega and BookKeeper. A [`Site`] has the stand-in for an operator, unless the environment
//! names a real one.

mod reading;
mod recordings;
mod refusals;
mod rollbacks;
mod upgrades;

use streamops_lab::pravega::recording::{self, Recording};
use streamops_lab::pravega::{self, Operator, PravegaStandIn, error_reason, holds, version_of};
use streamops_lab::{Kind, Running};

use crate::support::*;

const NAME: &str = "demo";
const OLD: &str = "0.9.0";
const NEW: &str = "0.10.0";
/// The kubelet stand-in cannot pull this one.
const BAD: &str = "0.10.0-missing";

/// One ready cluster with its operator.
struct Site {
    ns: Namespace,
    kind: Kind,
    recording: Recording,
    operator: Operator,
    kubelet: Running<Kubelet>,
}

impl Site {
    fn new(kind: Kind) -> Self {
        Self::of(pravega::cluster(kind, NAME, OLD))
    }

    fn of(cluster: Value) -> Self {
        Self::start(cluster, Operator::start)
    }

    /// For what the webhook would prevent.
    fn without_webhook(kind: Kind) -> Self {
        if pravega::has_webhook(kind) {
            Self::on_stand_in(kind)
        } else {
            Self::new(kind)
        }
    }

    /// For a test that pauses the operator.
    fn on_stand_in(kind: Kind) -> Self {
        Self::start(pravega::cluster(kind, NAME, OLD), |ns, kind| {
            Operator::StandIn(ns.run(PravegaStandIn::new(kind)))
        })
    }

    fn start(cluster: Value, operator: impl Fn(&Namespace, Kind) -> Operator) -> Self {
        let kind = Kind::of(&cluster).unwrap();
        let ns = namespace_for(kind);
        let operator = operator(&ns, kind);
        let kubelet = ns.run(operator.kubelet());
        ns.apply(&cluster);
        ns.wait_until(kind, NAME, |cluster| holds(cluster, "PodsReady"));
        Self {
            recording: Recording::start(&ns, kind),
            ns,
            kind,
            operator,
            kubelet,
        }
    }

    fn stand_in(&self) -> &Running<PravegaStandIn> {
        let Operator::StandIn(stand_in) = &self.operator else {
            panic!("the operator is a real one")
        };
        stand_in
    }

    /// `verb` on the cluster, with more words after it.
    fn plugin(&self, verb: &str, words: &str) -> Plugin {
        self.ns.plugin(&format!(
            "{verb} {}/{NAME} {words}",
            self.kind.kind.to_lowercase()
        ))
    }

    fn read(&self, verb: &str) -> Outcome {
        self.plugin(verb, "-o json").run()
    }

    fn write(&self, verb: &str, words: &str) -> Outcome {
        self.plugin(verb, &format!("{words} --yes -o json")).run()
    }

    fn cluster(&self) -> Value {
        self.ns.get(self.kind, NAME)
    }

    fn wait_until(&self, holds: impl Fn(&Value) -> bool) -> Value {
        self.ns.wait_until(self.kind, NAME, holds)
    }

    /// As somebody with kubectl would.
    fn edit(&self, spec: Value) {
        self.ns.patch(self.kind, NAME, json!({"spec": spec}));
    }

    fn fail_upgrade_to(&self, version: &str) {
        self.edit(json!({"version": version}));
        self.wait_until(|cluster| error_reason(cluster) == "UpgradeFailed");
    }

    fn pods(&self) -> Vec<Value> {
        self.ns
            .list(kind::POD, "component")
            .into_iter()
            .filter(|pod| !pod.is_deleting())
            .collect()
    }

    /// Gives a fate to the pods of this component and version that are made from now on.
    fn doom(&self, component: &'static str, version: &'static str, fate: Fate) {
        let spared: Vec<String> = self.pods().iter().map(|pod| pod.uid().into()).collect();
        let is_doomed = move |pod: &Value| {
            pod.label("component") == Some(component)
                && version_of(pod) == version
                && !spared.contains(&pod.uid().into())
        };
        self.kubelet.set_fate_where(is_doomed, fate);
    }

    /// Checked at once, with no waiting: the plugin has said that it is so.
    #[track_caller]
    fn assert_runs(&self, version: &str) {
        let (cluster, pods) = (self.cluster(), self.pods());
        assert_eq!(
            (
                cluster.text("/spec/version"),
                cluster.text("/status/currentVersion")
            ),
            (version, version)
        );
        assert_eq!(
            (error_reason(&cluster), holds(&cluster, "Upgrading")),
            ("", false)
        );
        assert_eq!(cluster["status"]["replicas"], pods.len());
        for pod in &pods {
            assert!(
                version_of(pod) == version && holds(pod, "Ready"),
                "{} is not ready on {version}",
                pod.name()
            );
        }
    }

    /// Each revision as `version health`, oldest first.
    fn history(&self) -> Vec<String> {
        let revisions = self.read("history").succeeds().items();
        revisions
            .iter()
            .map(|one| format!("{} {}", one.text("/version"), one.text("/health")))
            .collect()
    }

    /// Runs a `kubectl` command that a finding suggested.
    #[track_caller]
    fn paste(&self, command: &str) {
        let words = shlex::split(command).unwrap();
        assert_eq!(words[0], "kubectl");
        let mut kubectl = std::process::Command::new(self.ns.lab().kubectl());
        kubectl
            .args(&words[1..])
            .env_clear()
            .env("HOME", self.ns.folder())
            .env("KUBECONFIG", self.ns.kubeconfig());
        let output = kubectl.output().unwrap();
        assert!(
            output.status.success(),
            "{command}\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }

    /// The operator must have gone through the states that the real one did in the recording of
    /// this name.
    #[track_caller]
    fn went_as_recorded(&self, name: &str) {
        let (path, run) = (
            fixture(&format!("pravega-runs/{name}.jsonl")),
            self.recording.text(),
        );
        if self.operator.is_real() && std::env::var_os("STREAMOPS_RECORD").is_some() {
            std::fs::write(&path, &run).unwrap();
        }
        let milestones =
            |text: &str| recording::milestones(&recording::replay(text).unwrap()).join("\n");
        let (ours, real) = (
            milestones(&run),
            milestones(&std::fs::read_to_string(path).unwrap()),
        );
        assert!(
            ours == real,
            "--- this run\n{ours}\n--- the recording\n{real}"
        );
    }
}

fn namespace_for(kind: Kind) -> Namespace {
    if kind == kind::PRAVEGA_V1ALPHA1 {
        Lab::shared_with(&[Crds::PravegaV1alpha1]).namespace()
    } else {
        namespace()
    }
}

/// The only item's findings with this code.
fn findings(outcome: &Outcome, code: &str) -> Vec<Value> {
    outcome
        .item()
        .items("/findings")
        .iter()
        .filter(|finding| finding["code"] == code)
        .cloned()
        .collect()
}
