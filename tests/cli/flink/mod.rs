//! Flink, under the operator's stand-in. `real_flink` runs the same ground with the real one.

mod advice;
mod check;
mod continuity;
mod errors;
mod export;
mod fleet;
mod history;
mod inspect;
mod jobs;
mod prediction;
mod proof;
mod recorder;
mod rehearse;
mod release;
mod restore;
mod retries;
mod rollback;
mod sets;
mod state_loss;
mod status;
mod stored;
mod upgrade;

use streamops_lab::Running;
pub use streamops_lab::flink::manifests::*;
pub use streamops_lab::flink::{FlinkOperator, JobState, Release};
pub use streamops_lab::object::merged;

pub use crate::support::*;

pub const JOB_STATE: &str = "/status/jobStatus/state";
pub const JOB_MANAGER: &str = "/status/jobManagerDeploymentStatus";
pub const ERROR: &str = "/status/error";
pub const RELEASES: [Release; 4] = [Release::V1_15, Release::V1_10, Release::V1_8, Release::V1_6];

pub struct Site {
    pub ns: Namespace,
    pub flink: Running<FlinkOperator>,
    pub kubelet: Running<Kubelet>,
}

impl Site {
    pub fn new() -> Self {
        Self::of(Release::V1_15)
    }

    pub fn of(release: Release) -> Self {
        Self::with(release, |operator| operator)
    }

    pub fn with(release: Release, set_up: impl FnOnce(FlinkOperator) -> FlinkOperator) -> Self {
        let ns = Lab::shared_with(release.crds()).namespace();
        Self {
            kubelet: ns.kubelet(),
            flink: ns.run(set_up(FlinkOperator::new(release))),
            ns,
        }
    }

    /// Deploys `app:1` under this name.
    #[track_caller]
    pub fn job(&self, name: &str, mode: &str) -> Value {
        self.flink.deploy(&application(name, "app:1", mode))
    }

    #[track_caller]
    pub fn job_with(&self, name: &str, mode: &str, spec: Value) -> Value {
        self.flink.deploy(&merged(
            application(name, "app:1", mode),
            json!({"spec": spec}),
        ))
    }

    /// Changes the image as kubectl would, to one that cannot be pulled, and waits for the operator
    /// to say so.
    #[track_caller]
    pub fn break_image(&self, name: &str) {
        self.flink.change(name, json!({"image": "app:2-missing"}));
        self.flink.wait_for(name, ERROR, "ImagePullBackOff");
    }

    #[track_caller]
    pub fn read(&self, words: &str) -> Outcome {
        self.ns.streamops(&format!("{words} -o json"))
    }

    #[track_caller]
    pub fn write(&self, words: &str) -> Outcome {
        self.ns.streamops(&format!("{words} --yes -o json"))
    }

    /// The write is refused with this code, and nothing at all is written.
    #[track_caller]
    pub fn refuses(&self, words: &str, code: &str) -> Outcome {
        let run = self.write(words).exits(3).writes_nothing();
        let items = run.items();
        let mut findings = items.iter().flat_map(|item| item.items("/findings"));
        assert!(
            findings.any(|found| found["code"] == code && found["severity"] == "blocker"),
            "no blocker {code}\n{run}"
        );
        run
    }

    #[track_caller]
    pub fn read_as_table(&self, words: &str) -> Outcome {
        self.ns.plugin(words).run()
    }

    pub fn spec(&self, name: &str) -> Value {
        self.ns.get(kind::FLINK_DEPLOYMENT, name)["spec"].clone()
    }

    #[track_caller]
    pub fn assert_carried_on(&self, name: &str) {
        let ledger = self.flink.ledger(name);
        assert!(
            ledger.carried_on(),
            "{name} lost or rewound its state: {ledger:#?}"
        );
    }

    /// Deletes the job as a GitOps tool would, and waits until it is gone.
    #[track_caller]
    pub fn prune(&self, name: &str) {
        self.ns.delete(kind::FLINK_DEPLOYMENT, name);
        self.ns.wait_until_gone(kind::FLINK_DEPLOYMENT, name);
    }

    /// Each revision as `version health state`.
    #[track_caller]
    pub fn states(&self, name: &str) -> Vec<String> {
        let line = |item: &Value| {
            ["/version", "/health", "/state"]
                .map(|key| item.text(key))
                .join(" ")
        };
        let history = self.read(&format!("history {name}")).succeeds();
        history.items().iter().map(line).collect()
    }

    /// Each revision as `number version health`, with a star on the current one.
    #[track_caller]
    pub fn history(&self, name: &str) -> Vec<String> {
        let line = |item: &Value| {
            let star = if item["current"] == true { "*" } else { "" };
            format!(
                "{}{star} {} {}",
                item["revision"],
                item.text("/version"),
                item.text("/health")
            )
        };
        self.read(&format!("history {name}"))
            .succeeds()
            .items()
            .iter()
            .map(line)
            .collect()
    }
}

/// The `next` of the finding with this code, as words for the plugin.
#[track_caller]
pub fn next_of(run: &Outcome, code: &str) -> String {
    let item = run.item();
    let finding = item
        .items("/findings")
        .iter()
        .find(|finding| finding["code"] == code);
    let next =
        finding.and_then(|finding| finding["next"].as_str()?.strip_prefix("kubectl streamops "));
    next.unwrap_or_else(|| panic!("no command of ours follows {code}\n{run}"))
        .to_owned()
}

pub fn settings(settings: Value) -> Value {
    json!({"flinkConfiguration": settings})
}

pub fn automatic_rollback() -> Value {
    settings(json!({
        "kubernetes.operator.deployment.rollback.enabled": "true",
        "kubernetes.operator.deployment.readiness.timeout": "1500 ms",
    }))
}
