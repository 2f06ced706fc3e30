//! Runs a real Flink Kubernetes operator as a local process.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::images::class_path;
use super::jvm;
use super::site::Site;
use crate::process::{Scratch, Supervised, tail};
use crate::{Crds, Namespace};

/// Names a directory with the operator's jars and those it depends on, which load in the order of
/// their names.
pub const CLASS_PATH_VARIABLE: &str = "STREAMOPS_FLINK_OPERATOR";
/// The release in that directory.
pub const RELEASE_VARIABLE: &str = "STREAMOPS_FLINK_OPERATOR_RELEASE";

/// The health probe would listen on every interface. The rest only makes the operator quicker.
pub(crate) const SETTINGS: &str = "\
kubernetes.operator.health.probe.enabled: false
kubernetes.operator.dynamic.config.enabled: false
kubernetes.operator.reconcile.interval: 2 s
kubernetes.operator.observer.progress-check.interval: 1 s
kubernetes.operator.observer.rest-ready.delay: 1 s
kubernetes.operator.flink.client.timeout: 5 s
kubernetes.operator.retry.initial.interval: 1 s
kubernetes.operator.retry.max.interval: 3 s
kubernetes.operator.retry.interval.multiplier: 1.1
kubernetes.operator.retry.max.attempts: 1000
kubernetes.operator.rate-limiter.limit: 1000
kubernetes.operator.user.artifacts.base.dir: artifacts
kubernetes.operator.user.artifacts.allowed-schemes: file
";

/// Where a real operator is, and which one.
#[derive(Debug, Clone)]
pub struct RealOperator {
    pub(crate) jars: PathBuf,
    pub release: String,
    pub crds: Crds,
}

impl RealOperator {
    /// `None` if the environment names no operator.
    pub fn from_environment() -> Result<Option<Self>> {
        let Some(jars) = std::env::var_os(CLASS_PATH_VARIABLE).filter(|path| !path.is_empty())
        else {
            return Ok(None);
        };
        let release = std::env::var(RELEASE_VARIABLE)
            .with_context(|| format!("set {RELEASE_VARIABLE} too"))?;
        let crds = match release.split('.').collect::<Vec<_>>()[..] {
            ["1", "15", ..] => Crds::Flink1_15,
            ["1", "6", ..] => Crds::Flink1_6,
            _ => bail!("the lab has the CRDs of operators 1.15 and 1.6, not of {release}"),
        };
        Ok(Some(Self {
            jars: std::path::absolute(Path::new(&jars))?,
            release,
            crds,
        }))
    }

    /// What its own diff and validation make of each edit, in the words of `Judge.java`.
    pub fn judge(&self, edits: &[Value]) -> Result<Vec<String>> {
        let scratch = Scratch::new()?;
        let file = |name: &str| scratch.path().join(name);
        let lines: Vec<_> = edits.iter().map(Value::to_string).collect();
        fs::write(file("edits"), lines.join("\n"))?;
        fs::write(file("Judge.java"), include_str!("Judge.java"))?;
        fs::write(file("hosts"), "127.0.0.1 localhost\n")?;
        let mut java = jvm::java(scratch.path(), &file("no-kubeconfig"))?;
        java.args(["-cp", &class_path(&self.jars)?]);
        java.args(["Judge.java", "edits", "answers"]);
        let status = Supervised::spawn_logged(&mut java, &file("log"))?.wait()?;
        ensure!(
            status.success(),
            "the judge failed:\n{}",
            tail(&file("log"), 30)
        );
        let answers = fs::read_to_string(file("answers"))?;
        Ok(answers.lines().map(str::to_owned).collect())
    }

    /// Starts it on one namespace, and returns once it is watching.
    pub fn start(&self, namespace: &Namespace, site: &Site) -> Result<Supervised> {
        let home = site.new_home("operator", Ipv4Addr::LOCALHOST)?;
        fs::create_dir(home.join("conf"))?;
        fs::write(home.join("conf/flink-conf.yaml"), SETTINGS)?;
        std::os::unix::fs::symlink(site.images.jobs(), home.join("jars"))?;
        let mut java = site.java(&home)?;
        java.env("FLINK_CONF_DIR", home.join("conf"))
            .env("WATCH_NAMESPACES", namespace.name());
        java.env("OPERATOR_NAME", "flink-kubernetes-operator")
            .env("OPERATOR_NAMESPACE", namespace.name());
        // With this set it reaches JobManagers by their Service's name. The API server is still the
        // kubeconfig's.
        java.env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .env("KUBERNETES_AUTH_TRYSERVICEACCOUNT", "false");
        java.args([
            "-cp",
            &class_path(&self.jars)?,
            "org.apache.flink.kubernetes.operator.FlinkOperator",
        ]);
        let log = site.logs().join("operator.log");
        let mut process = Supervised::spawn_logged(&mut java, &log)?;
        let started = || tail(&log, 20).contains("'flinksessionjobcontroller' controller started");
        crate::eventually("the Flink operator to start", || {
            process.exit_status().is_some() || started()
        });
        match process.exit_status() {
            Some(status) => bail!(
                "the Flink operator ended with {status}:\n{}",
                tail(&log, 30)
            ),
            None => Ok(process),
        }
    }
}
