//! One resource in a namespace of its own, with stand-ins around it, and what can be seen of them
//! from outside.

use std::collections::HashSet;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use streamops_lab::flink::{self, FlinkOperator, manifests};
use streamops_lab::object::merged;
use streamops_lab::pravega::{self, PravegaStandIn};
use streamops_lab::risingwave::{self, OperatorStandIn};
use streamops_lab::{Context, Kind, Recorder, Running, StandIn, User};

use crate::support::*;

pub const NAME: &str = "it";
pub const RECORDS: &str = "streamops/resource";
/// Slow enough that a plugin which did not wait for the operator would be caught out.
const FLINK_PACE: Duration = Duration::from_millis(40);

pub struct Stage {
    pub namespace: Namespace,
    pub kind: Kind,
    pub user: User,
    pub operator: Operator,
    _kubelet: Running<Kubelet>,
    _jobs: Option<Running<NoPodsForJobs>>,
}

/// A stand-in for a Job controller that may create no pods, so that each probe ends at once.
#[derive(Default)]
struct NoPodsForJobs {
    refused: HashSet<String>,
}

impl StandIn for NoPodsForJobs {
    fn watches(&self) -> Vec<Kind> {
        vec![kind::JOB]
    }

    fn reconcile(&mut self, cx: &Context) -> anyhow::Result<()> {
        for job in cx.list(kind::JOB) {
            if self.refused.insert(job.text("/metadata/uid").to_owned()) {
                cx.event(
                    &job,
                    "job-controller",
                    "Warning",
                    "FailedCreate",
                    "exceeded quota",
                )?;
            }
        }
        Ok(())
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one for each case")]
pub enum Operator {
    Flink(Running<FlinkOperator>),
    Pravega(Running<PravegaStandIn>),
    RisingWave(Running<OperatorStandIn>, Option<Recorder>),
}

impl Stage {
    fn new(namespace: Namespace, kind: Kind, operator: Operator) -> Self {
        Self {
            user: namespace.admin().clone(),
            _kubelet: namespace.kubelet(),
            _jobs: None,
            namespace,
            kind,
            operator,
        }
    }

    fn flink_with(lab: &Lab, release: flink::Release, kind: Kind, manifests: &[Value]) -> Self {
        let namespace = lab.namespace();
        let operator =
            Operator::Flink(namespace.run(FlinkOperator::new(release).paced(FLINK_PACE)));
        let stage = Self::new(namespace, kind, operator);
        manifests
            .iter()
            .for_each(|manifest| drop(stage.flink().deploy(manifest)));
        stage
    }

    /// A running job with image `app:1`.
    pub fn application(lab: &Lab, release: flink::Release, mode: &str) -> Self {
        Self::flink_with(
            lab,
            release,
            kind::FLINK_DEPLOYMENT,
            &[manifests::application(NAME, "app:1", mode)],
        )
    }

    pub fn session_job(lab: &Lab) -> Self {
        let cluster = manifests::session_cluster("session", "flink:1.18");
        let job = manifests::session_job(NAME, "session", "app-1.jar", "savepoint");
        Self::flink_with(
            lab,
            flink::Release::V1_15,
            kind::FLINK_SESSION_JOB,
            &[cluster, job],
        )
    }

    /// A pair whose blue side serves. Nothing acts on the pair itself.
    pub fn blue_green(lab: &Lab) -> Self {
        let stage = Self::flink_with(lab, flink::Release::V1_15, kind::FLINK_BLUE_GREEN, &[]);
        let side = manifests::application(&format!("{NAME}-blue"), "app:1", "savepoint");
        let pair = stage.namespace.apply(&json!({
            "apiVersion": side["apiVersion"], "kind": "FlinkBlueGreenDeployment",
            "metadata": {"name": NAME}, "spec": {"template": {"spec": side["spec"]}},
        }));
        let owned = json!({"metadata": {"ownerReferences": [pair.owner_reference()]}});
        stage.flink().deploy(&merged(side, owned));
        let active = json!({"blueGreenState": "ACTIVE_BLUE"});
        stage.namespace.set_status(stage.kind, NAME, active);
        stage
    }

    pub fn with_failing_probes(self) -> Self {
        Self {
            _jobs: Some(self.namespace.run(NoPodsForJobs::default())),
            ..self
        }
    }

    /// A ready Pravega or BookKeeper cluster at 0.9.0.
    pub fn pravega(lab: &Lab, kind: Kind) -> Self {
        let namespace = lab.namespace();
        let stage = Self::new(
            namespace.clone(),
            kind,
            Operator::Pravega(namespace.run(PravegaStandIn::new(kind))),
        );
        namespace.apply(&pravega::cluster(kind, NAME, "0.9.0"));
        stage.wait_until(|it| {
            pravega::holds(it, "PodsReady") && it["status"]["currentVersion"] == "0.9.0"
        });
        stage
    }

    /// A running cluster at v2.0.0.
    pub fn risingwave(lab: &Lab) -> Self {
        Self::risingwave_with(
            lab,
            risingwave::Release::Newest,
            &risingwave::cluster(NAME, "v2.0.0"),
        )
    }

    /// A running cluster whose meta is a Deployment.
    pub fn old_risingwave(lab: &Lab) -> Self {
        Self::risingwave_with(
            lab,
            risingwave::Release::V0_2_4,
            &risingwave::old_cluster(NAME),
        )
    }

    fn risingwave_with(lab: &Lab, release: risingwave::Release, manifest: &Value) -> Self {
        let namespace = lab.namespace();
        let recorder =
            (release != risingwave::Release::Newest).then(|| risingwave::recorder(&namespace));
        let operator = Operator::RisingWave(namespace.run(OperatorStandIn::new(release)), recorder);
        // Confined to the namespace, where the operators of other tests cannot be seen.
        let user = namespace.user(&[("*", "* *.*")]);
        let stage = Self {
            user,
            ..Self::new(namespace, kind::RISINGWAVE, operator)
        };
        stage.namespace.apply(manifest);
        risingwave::wait_until_rolled_out(&stage.namespace, NAME);
        stage
    }

    pub fn replace_risingwave_operator(&mut self, release: risingwave::Release) {
        let Operator::RisingWave(running, _) = &mut self.operator else {
            panic!("not a RisingWave")
        };
        running.pause();
        *running = self.namespace.run(OperatorStandIn::new(release));
    }

    pub fn flink(&self) -> &Running<FlinkOperator> {
        let Operator::Flink(running) = &self.operator else {
            panic!("not a Flink job")
        };
        running
    }

    pub fn stop_operator(&self) {
        match &self.operator {
            Operator::Flink(running) => running.pause(),
            Operator::Pravega(running) => running.pause(),
            Operator::RisingWave(running, _) => running.pause(),
        }
    }

    pub fn start_operator(&self) {
        match &self.operator {
            Operator::Flink(running) => running.resume(),
            Operator::Pravega(running) => running.resume(),
            Operator::RisingWave(running, _) => running.resume(),
        }
    }

    /// `{}` in `words` stands for the resource.
    pub fn plugin(&self, words: &str) -> Plugin {
        let words = words.replace("{}", &format!("{}/{NAME}", self.kind.plural));
        self.namespace
            .plugin(&format!("{words} -o json"))
            .user(&self.user)
    }

    /// Makes a write that sets the stage.
    #[track_caller]
    pub fn after(self, words: &str, exit: i32) -> Self {
        self.plugin(words).arg("--yes").run().exits(exit);
        self
    }

    pub fn live(&self) -> Value {
        self.namespace.get(self.kind, NAME)
    }

    #[track_caller]
    pub fn wait_until(&self, holds: impl Fn(&Value) -> bool) -> Value {
        self.namespace.wait_until(self.kind, NAME, holds)
    }

    /// What was asked of the operator. The generation counts the writes to the spec.
    pub fn asked(&self) -> Vec<Value> {
        let of = |it: &Value| {
            let annotations = it["metadata"]["annotations"]
                .as_object()
                .map(|all| Vec::from_iter(all.keys()));
            json!({"generation": it.generation(), "annotations": annotations, "spec": comparable(&it["spec"])})
        };
        self.namespace.list(self.kind, "").iter().map(of).collect()
    }

    /// What came of it: what runs, and how often it was restarted or saved on the way.
    pub fn running(&self) -> Value {
        let resources = self.namespace.list(self.kind, "");
        let of = |it: &Value| match &self.operator {
            Operator::Flink(flink) => {
                let ledger = flink.ledger(it.name());
                let starts = ledger
                    .starts
                    .iter()
                    .map(|start| json!([start.program.0, start.carried_on()]));
                json!({
                    "deployments": ledger.deployments, "savepoints": ledger.savepoints.len(),
                    "starts": Vec::from_iter(starts), "job": it["status"]["jobStatus"]["state"],
                })
            }
            Operator::Pravega(_) => json!({
                "version": it["status"]["currentVersion"], "history": it["status"]["versionHistory"],
                "error": pravega::error_reason(it), "pods": self.pods(),
            }),
            Operator::RisingWave(_, recorder) => json!({
                "mostMetas": recorder.as_ref().map(|recorder| recorder.most_metas_at_once(NAME, 0)),
                "pods": self.pods(), "replicaSets": self.namespace.list(kind::REPLICA_SET, "").len().max(3),
            }),
        };
        resources.iter().map(of).collect()
    }

    fn pods(&self) -> Vec<String> {
        let describe = |pod: &Value| {
            let ready = pod
                .condition("Ready")
                .map_or("", |ready| ready.text("/status"));
            let owner = pod.text("/metadata/ownerReferences/0/kind");
            format!(
                "{owner} {} ready={ready}",
                pod.text("/spec/containers/0/image")
            )
        };
        let pods = self.namespace.list(kind::POD, "");
        let mut pods: Vec<_> = pods
            .iter()
            .filter(|pod| !pod.is_deleting())
            .map(describe)
            .collect();
        pods.sort();
        pods
    }

    /// Each record's number, verb and outcome.
    pub fn records(&self) -> Vec<Value> {
        let of = |secret: &Value| {
            let packed = BASE64_STANDARD.decode(secret.text("/data/record")).unwrap();
            let record: Value =
                serde_json::from_reader(flate2::read::GzDecoder::new(&packed[..])).unwrap();
            let write = &record["write"];
            json!([
                record["revision"],
                write["verb"],
                write["applied"],
                write["outcome"]
            ])
        };
        self.namespace
            .list(kind::SECRET, RECORDS)
            .iter()
            .map(of)
            .collect()
    }
}

/// A spec in which nonces and savepoint paths, which differ from run to run, only show that they
/// are set.
fn comparable(spec: &Value) -> Value {
    let Some(members) = spec.as_object() else {
        return spec.clone();
    };
    let is_random = |key: &str| key.ends_with("Nonce") || key == "initialSavepointPath";
    members
        .iter()
        .map(|(key, value)| {
            (
                key,
                if is_random(key) {
                    json!("set")
                } else {
                    comparable(value)
                },
            )
        })
        .collect()
}
