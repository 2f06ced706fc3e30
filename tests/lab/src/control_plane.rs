//! Starts etcd, the API server and the controller manager.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::process::{self, Supervised, free_port};
use crate::wait::poll;
use crate::{Api, tools};

const START_LIMIT: Duration = Duration::from_secs(180);

/// There is no scheduler: the kubelet stand-in binds pods.
const CONTROLLERS: &str =
    "deployment,replicaset,statefulset,garbagecollector,namespace,endpoint,clusterrole-aggregation";

/// These wait for controllers that the lab does not run.
const ADMISSION_OFF: &str = "ServiceAccount,StorageObjectInUseProtection,TaintNodesByCondition";

pub(crate) struct ControlPlane {
    folder: PathBuf,
    port: u16,
    etcd_url: String,
    etcd: Supervised,
    api_server: Option<Supervised>,
    controller_manager: Option<Supervised>,
}

impl ControlPlane {
    /// Starts etcd. `folder` holds the credentials, `audit-policy.json` and `egress.json`.
    pub fn new(folder: &Path, port: u16) -> Result<Self> {
        let [etcd_url, peer_url] =
            [free_port(), free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let flags = format!(
            "--data-dir=etcd --unsafe-no-fsync --log-level=warn --heartbeat-interval=50 \
             --election-timeout=250
             --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url} \
             --listen-peer-urls={peer_url}
             --initial-advertise-peer-urls={peer_url} --initial-cluster=default={peer_url}"
        );
        let etcd = start(folder, "etcd", &flags)?;
        Ok(Self {
            folder: folder.into(),
            port,
            etcd_url,
            etcd,
            api_server: None,
            controller_manager: None,
        })
    }

    /// Returns once it is ready. With `WatchList` on, an older etcd fails every watch that names no
    /// version.
    pub fn start_api_server(&mut self, api: &Api) -> Result<()> {
        let flags = format!(
            "--etcd-servers={} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={}
             --tls-cert-file=server.crt --tls-private-key-file=server.key --client-ca-file=ca.crt
             --token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=https://lab.invalid
             --service-account-key-file=server.crt --service-account-signing-key-file=server.key
             --service-cluster-ip-range=10.96.0.0/16 --endpoint-reconciler-type=none
             --disable-admission-plugins={ADMISSION_OFF} --enable-priority-and-fairness=false --profiling=false
             --audit-policy-file=audit-policy.json --audit-log-path=audit.log --audit-log-maxsize=100000
             --egress-selector-config-file=egress.json --feature-gates=WatchList=false",
            self.etcd_url, self.port
        );
        let server = self
            .api_server
            .insert(start(&self.folder, "kube-apiserver", &flags)?);
        let failed = |program: &str| {
            anyhow!(
                "{program} did not start:\n{}",
                process::tail(&self.folder.join(format!("{program}.log")), 15)
            )
        };
        let outcome = poll(START_LIMIT, || {
            match (self.etcd.exit_status(), server.exit_status()) {
                (Some(_), _) => Some(Err(failed("etcd"))),
                (_, Some(_)) => Some(Err(failed("kube-apiserver"))),
                _ => api.get_path("/readyz").ok().map(|_| Ok(())),
            }
        });
        outcome.unwrap_or_else(|| Err(failed("kube-apiserver")))
    }

    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// Call this after installing CRDs: the garbage collector looks for new kinds only every 30
    /// seconds.
    pub fn start_controller_manager(&mut self, kubeconfig: &str) -> Result<()> {
        let flags = format!(
            "--kubeconfig={kubeconfig} --controllers={CONTROLLERS} --leader-elect=false \
             --secure-port=0
             --kube-api-qps=2000 --kube-api-burst=4000"
        );
        self.controller_manager = Some(start(&self.folder, "kube-controller-manager", &flags)?);
        Ok(())
    }
}

fn start(folder: &Path, program: &str, flags: &str) -> Result<Supervised> {
    let mut command = process::command(tools::find_or_install(program)?);
    // No proxy setting or credential of the user's may reach these. Collecting garbage less often
    // saves much CPU.
    command
        .args(flags.split_whitespace())
        .current_dir(folder)
        .env_clear()
        .env("GOGC", "250");
    Supervised::spawn_logged(&mut command, &folder.join(format!("{program}.log")))
        .context(program.to_owned())
}
