//! One control plane and what belongs to it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use anyhow::Result;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;
use tokio::task::JoinHandle;

use crate::control_plane::ControlPlane;
use crate::credentials::{Credentials, LAB_USER};
use crate::network::Network;
use crate::process::{Scratch, free_port, lock, random};
use crate::{Api, Crds, Namespace, Request, User, api, audit, crds, tools};

/// A running control plane. It stops when the last clone, and the last of its namespaces, is
/// dropped.
#[derive(Clone)]
pub struct Lab(Arc<Inner>);

struct Inner {
    /// `None` for a cluster that someone else started.
    own: Option<Own>,
    api: Api,
    server: String,
    admin: User,
    network: Network,
    namespaces_given: AtomicUsize,
    // Last, so that it is removed after the processes have ended.
    scratch: Scratch,
}

struct Own {
    control_plane: Mutex<ControlPlane>,
    tunnel: JoinHandle<()>,
    credentials: Credentials,
}

impl Drop for Own {
    fn drop(&mut self) {
        self.tunnel.abort();
    }
}

impl Lab {
    /// The lab that the tests of one process share, with [`Crds::NEWEST`]. Take a
    /// [`Lab::namespace`] of it.
    pub fn shared() -> Lab {
        Self::shared_with(Crds::NEWEST)
    }

    /// One lab for all tests that ask for these CRDs. A start takes seconds, so share wherever
    /// possible.
    pub fn shared_with(crds: &[Crds]) -> Lab {
        type Slot = Arc<std::sync::OnceLock<Result<Lab>>>;
        static LABS: LazyLock<Mutex<std::collections::BTreeMap<Vec<Crds>, Slot>>> =
            LazyLock::new(Mutex::default);
        let mut crds = crds.to_vec();
        crds.sort();
        let slot = lock(&LABS).entry(crds.clone()).or_default().clone();
        match slot.get_or_init(|| Self::try_start(&crds)) {
            Ok(lab) => lab.clone(),
            Err(error) => panic!("the lab did not start: {error:#}"),
        }
    }

    /// A lab of one's own, for a test that changes CRDs, stops the API server or looks at all
    /// namespaces.
    #[track_caller]
    pub fn start(crds: &[Crds]) -> Lab {
        must(Self::try_start(crds))
    }

    pub fn try_start(crds: &[Crds]) -> Result<Lab> {
        let scratch = Scratch::new()?;
        let folder = scratch.path();
        let credentials = Credentials::create(folder)?;
        let network = Network::default();
        let (tunnel, egress) = network.listen(&folder.join("egress.sock"))?;
        std::fs::write(folder.join("egress.json"), egress.to_string())?;
        std::fs::write(
            folder.join("audit-policy.json"),
            audit::policy().to_string(),
        )?;

        let port = free_port();
        let server = format!("https://127.0.0.1:{port}");
        let api = connect(
            &credentials
                .user(LAB_USER, &server, "default", folder)?
                .kubeconfig,
        )?;
        let mut control_plane = ControlPlane::new(folder, port)?;
        control_plane.start_api_server(&api)?;
        crds::install(&api, crds)?;
        control_plane.start_controller_manager(&format!("{LAB_USER}.kubeconfig"))?;

        let admin = credentials.user("admin", &server, "default", folder)?;
        let own = Some(Own {
            control_plane: Mutex::new(control_plane),
            tunnel,
            credentials,
        });
        let namespaces_given = AtomicUsize::new(0);
        Ok(Lab(Arc::new(Inner {
            own,
            api,
            server,
            admin,
            network,
            namespaces_given,
            scratch,
        })))
    }

    /// A cluster that is already running. It has one user, the kubeconfig's, and no request log.
    pub fn attach(kubeconfig: &Path) -> Result<Lab> {
        let kubeconfig = std::path::absolute(kubeconfig)?;
        let config = Kubeconfig::read_from(&kubeconfig)?;
        let config = api::finish(async move {
            Ok(kube::Config::from_custom_kubeconfig(config, &KubeConfigOptions::default()).await?)
        })?;
        Ok(Lab(Arc::new(Inner {
            own: None,
            api: connect(&kubeconfig)?,
            server: config.cluster_url.to_string(),
            admin: User {
                name: "admin".into(),
                token: String::new(),
                kubeconfig,
            },
            network: Network::default(),
            // The cluster may still hold the namespaces of an earlier run.
            namespaces_given: AtomicUsize::new(random() as usize % 1_000_000),
            scratch: Scratch::new()?,
        })))
    }

    /// A fresh namespace, with an administrator of its own so that its requests can be told apart.
    #[track_caller]
    pub fn namespace(&self) -> Namespace {
        self.namespace_named(&format!(
            "test-{}",
            self.0.namespaces_given.fetch_add(1, Ordering::Relaxed)
        ))
    }

    #[track_caller]
    pub fn namespace_named(&self, name: &str) -> Namespace {
        must(
            self.api().apply(
                &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
            ),
        );
        let admin = if self.0.own.is_some() {
            self.new_user("admin", name)
        } else {
            self.admin().clone()
        };
        Namespace::new(self.clone(), name, admin)
    }

    /// Installs CRDs over those present, as upgrading an operator does.
    #[track_caller]
    pub fn install(&self, crds: &[Crds]) {
        must(crds::install(self.api(), crds));
    }

    pub fn api(&self) -> &Api {
        &self.0.api
    }

    pub fn network(&self) -> &Network {
        &self.0.network
    }

    /// The API server's URL.
    pub fn server(&self) -> &str {
        &self.0.server
    }

    /// The user `admin`, who may do anything.
    pub fn admin(&self) -> &User {
        &self.0.admin
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.admin().kubeconfig
    }

    /// The real kubectl.
    #[track_caller]
    pub fn kubectl(&self) -> PathBuf {
        must(tools::find_or_install("kubectl"))
    }

    /// Holds the logs and `ca.crt`, and is removed with the lab.
    pub fn folder(&self) -> &Path {
        self.0.scratch.path()
    }

    /// The certificate, in PEM, that signs both the server's and the clients'.
    pub fn authority_pem(&self) -> &str {
        &self.own().credentials.authority_pem
    }

    /// Certificate and key in PEM that log in as this user. The group `system:masters` may do
    /// anything.
    #[track_caller]
    pub fn client_certificate(&self, user: &str, group: &str) -> (String, String) {
        must(self.own().credentials.client_certificate(user, group))
    }

    /// Certificate and key in PEM for another server on loopback, such as a proxy or a webhook.
    #[track_caller]
    pub fn server_certificate(&self) -> (String, String) {
        must(self.own().credentials.server_certificate())
    }

    /// The present end of the request log.
    pub fn request_mark(&self) -> u64 {
        self.folder()
            .join("audit.log")
            .metadata()
            .map_or(0, |log| log.len())
    }

    /// What a user asked of the API server between two [marks](Lab::request_mark).
    #[track_caller]
    pub fn requests(&self, user: &str, marks: Range<u64>) -> Vec<Request> {
        must(audit::read(&self.folder().join("audit.log"), user, marks))
    }

    /// Kills the API server; etcd keeps its data. Only for a lab of one's own.
    pub fn stop_api_server(&self) {
        lock(&self.own().control_plane).stop_api_server();
    }

    /// Starts it again on the same port.
    #[track_caller]
    pub fn start_api_server(&self) {
        must(lock(&self.own().control_plane).start_api_server(self.api()));
    }

    #[track_caller]
    fn own(&self) -> &Own {
        self.0
            .own
            .as_ref()
            .expect("a control plane that the lab started")
    }

    #[track_caller]
    pub(crate) fn new_user(&self, role: &str, namespace: &str) -> User {
        let name = must(self.own().credentials.next_name(role));
        must(
            self.own()
                .credentials
                .user(&name, self.server(), namespace, self.folder()),
        )
    }
}

fn connect(kubeconfig: &Path) -> Result<Api> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    api::finish(async move {
        let mut config =
            kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        config.default_retry = false;
        config.disable_compression = true;
        Ok(Api::new(config.try_into()?))
    })
}

/// A failure of the lab fails the test, at the test's own line.
#[track_caller]
pub(crate) fn must<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error:#}"),
    }
}
