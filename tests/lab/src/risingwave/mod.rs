//! RisingWave's operator: a stand-in, a launcher for the real one, and a record of what either did.

mod changes;
mod kruise;
pub(crate) mod real;
mod stand_in;

use serde_json::{Value, json};

pub use changes::recorder;
pub use kruise::KruiseStandIn;
pub use stand_in::OperatorStandIn;

use crate::lab::must;
use crate::{ApiError, Namespace, Object, Running, eventually, kind};

pub const PAUSE: &str = "risingwave.risingwavelabs.com/pause-reconcile";
const OPERATOR_POD: &str = "risingwave-operator";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// The last that runs meta as a Deployment.
    V0_2_4,
    V0_2_5,
    Newest,
}

impl Release {
    pub fn tag(self) -> &'static str {
        match self {
            Release::V0_2_4 => "v0.2.4",
            Release::V0_2_5 => "v0.2.5",
            Release::Newest => "v0.17.2",
        }
    }
}

/// Whether the environment names real operators. One of them at a time can run, and it acts on a
/// whole lab.
pub fn uses_real_operators() -> bool {
    real::is_named()
}

/// An installed operator, with a pod that tells its release. Dropping it removes both.
pub struct Operator {
    namespaces: Vec<Namespace>,
    is_real: bool,
    stand_ins: Vec<Running<OperatorStandIn>>,
    process: Option<real::Process>,
    /// A webhook is registered that nothing answers.
    is_down: bool,
}

impl Operator {
    /// A stand-in for these namespaces. Its pod is in the first, which needs a kubelet.
    pub fn stand_in(namespaces: &[Namespace], release: Release) -> Self {
        Self::start(namespaces, release, false)
    }

    /// The real operator, with its webhooks, if [`uses_real_operators`]; otherwise a stand-in.
    pub fn real_if_named(namespaces: &[Namespace], release: Release) -> Self {
        Self::start(namespaces, release, uses_real_operators())
    }

    fn start(namespaces: &[Namespace], release: Release, is_real: bool) -> Self {
        let mut operator = Self {
            namespaces: namespaces.to_vec(),
            is_real,
            stand_ins: Vec::new(),
            process: None,
            is_down: false,
        };
        operator.replace(release);
        operator
    }

    /// Ends the running operator, if any, and starts this release.
    pub fn replace(&mut self, release: Release) {
        self.halt();
        if self.is_real {
            self.process = Some(must(real::Process::start(self.home(), release)));
        } else {
            self.stand_ins = self
                .namespaces
                .iter()
                .map(|it| it.run(OperatorStandIn::new(release)))
                .collect();
        }
        if self.is_real || self.is_down {
            eventually("writes to be admitted", || self.is_admitting());
        }
        self.is_down = false;
        self.show_as(release.tag());
    }

    /// Ends it and leaves its webhook behind, which then rejects every write to a RisingWave. Its
    /// pod stays.
    pub fn crash(&mut self) {
        self.halt();
        must(real::register_dead_webhook(self.home(), &self.namespaces));
        self.is_down = true;
        eventually("the webhook to reject writes", || !self.is_admitting());
    }

    /// Gives its pod this image tag, whatever runs.
    pub fn show_as(&self, tag: &str) {
        must(self.remove_pod());
        self.home().apply(&json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": OPERATOR_POD, "labels": {"control-plane": "controller-manager"}},
            "spec": {"containers": [{"name": "manager", "image": format!("risingwavelabs/risingwave-operator:{tag}")}]},
        }));
        let is_ready = |pod: &Value| {
            pod.condition("Ready")
                .is_some_and(|ready| ready["status"] == "True")
        };
        self.home().wait_until(kind::POD, OPERATOR_POD, is_ready);
    }

    fn halt(&mut self) {
        self.stand_ins.clear();
        self.process = None;
        if self.is_down {
            must(real::remove_dead_webhook(self.home()));
        }
    }

    /// A webhook that cannot be reached is a server error, whatever the object.
    fn is_admitting(&self) -> bool {
        let probe = json!({
            "apiVersion": kind::RISINGWAVE.api_version, "kind": "RisingWave", "metadata": {"name": "probe"},
            "spec": {"image": "probe"},
        });
        let path = format!("{}?dryRun=All", kind::RISINGWAVE.path(self.home().name()));
        let reply = self.home().api().request(
            http::Method::POST,
            &path,
            Some(("application/json", &probe)),
        );
        reply
            .err()
            .is_none_or(|error| ApiError::code_of(&error).is_some_and(|code| code < 500))
    }

    fn remove_pod(&self) -> anyhow::Result<()> {
        self.home()
            .api()
            .delete_with(kind::POD, OPERATOR_POD, &json!({"gracePeriodSeconds": 0}))
    }

    fn home(&self) -> &Namespace {
        &self.namespaces[0]
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        let _ = self.remove_pod();
    }
}

/// A cluster in the old shape, on etcd and S3, with one pod for each component.
pub fn old_cluster(name: &str) -> Value {
    json!({
        "apiVersion": kind::RISINGWAVE.api_version, "kind": "RisingWave", "metadata": {"name": name},
        "spec": {
            "global": {
                "image": "risingwavelabs/risingwave:v0.1.15",
                "replicas": {"meta": 1, "frontend": 1, "compute": 1, "compactor": 1},
            },
            "storages": {
                "meta": {"etcd": {"endpoint": "etcd:2388"}},
                "object": {"s3": {"secret": "s3", "bucket": "state"}},
            },
        },
    })
}

/// A cluster in the new shape, on PostgreSQL and S3, with one pod for each component.
pub fn cluster(name: &str, tag: &str) -> Value {
    let one = json!({"nodeGroups": [{"name": "", "replicas": 1}]});
    json!({
        "apiVersion": kind::RISINGWAVE.api_version, "kind": "RisingWave", "metadata": {"name": name},
        "spec": {
            "image": format!("risingwavelabs/risingwave:{tag}"),
            "metaStore": {"postgresql": {
                "host": "postgres", "port": 5432, "database": "meta", "credentials": {"secretName": "postgres"},
            }},
            "stateStore": {
                "dataDirectory": "hummock",
                "s3": {"bucket": "state", "region": "eu-west-1", "credentials": {"secretName": "s3"}},
            },
            "components": {"meta": one, "frontend": one, "compute": one, "compactor": one},
        },
    })
}

/// Waits until the operator takes the live spec for rolled out.
#[track_caller]
pub fn wait_until_rolled_out(namespace: &Namespace, name: &str) -> Value {
    namespace.wait_until(kind::RISINGWAVE, name, |cluster| {
        let holds = |condition| {
            cluster
                .condition(condition)
                .is_some_and(|it| it["status"] == "True")
        };
        cluster["status"]["observedGeneration"] == cluster.generation()
            && holds("Running")
            && !holds("Upgrading")
            && !holds("Initializing")
    })
}
