//! Reads znodes: through the API server's port-forward, or at an address that the user has given.
//! Nothing here writes, and no address from the cluster is ever dialled.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::str::FromStr;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use k8s_openapi::api::core::v1::Pod;
use tokio::net::TcpListener;
use zookeeper_client::{Client, Error};

use super::{ApiError, ApiServer};
use crate::model::{Fact, PodPort, Znode, ZnodeRequest};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Every job of a set may name the same quorum, and none should wait for it again.
const FAILURE_STANDS: Duration = Duration::from_secs(20);
const MOST_ZNODES: usize = 20_000;
const DEEPEST: usize = 5;
/// Pointers are under a kilobyte. Anything larger is not one, and is left out.
const LARGEST_DATA: usize = 16 << 10;
/// How often a tree that keeps changing is read before we give up.
const MOST_PASSES: usize = 5;

/// One `--zookeeper`: where to reach a quorum from this machine.
#[derive(Clone, Debug)]
pub struct Address {
    /// One of the quorum's hosts. `None` stands for every quorum.
    host: Option<String>,
    servers: String,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, servers) = match text.split_once('=') {
            Some((host, servers)) => (Some(host.to_owned()), servers),
            None => (None, text),
        };
        let has_port = |server: &str| {
            let parts = server.rsplit_once(':');
            parts.is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
        };
        if servers.split(',').all(has_port) {
            Ok(Self {
                host,
                servers: servers.to_owned(),
            })
        } else {
            Err("expected HOST:PORT, or QUORUM_HOST=HOST:PORT")
        }
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.host {
            Some(host) => write!(f, "{host}={}", self.servers),
            None => f.write_str(&self.servers),
        }
    }
}

/// How a quorum is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Route {
    Direct(String),
    Forwarded(Vec<PodPort>),
}

/// The sessions of one command.
#[derive(Default)]
pub struct ZooKeeper {
    addresses: Vec<Address>,
    sessions: RefCell<HashMap<Route, Client>>,
    failures: RefCell<HashMap<Route, (Instant, String)>>,
}

impl ZooKeeper {
    pub fn new(addresses: Vec<Address>) -> Self {
        Self {
            addresses,
            ..Self::default()
        }
    }

    pub async fn read(&self, api: &ApiServer, request: &ZnodeRequest) -> Fact<Vec<Znode>> {
        let Some(route) = self.route(request) else {
            return Fact::Unknown("its quorum leads to no pod that can be seen".to_owned());
        };
        let mut why = String::new();
        // A session from earlier in a long wait may have ended, so a failure gets a second try.
        for _ in 0..2 {
            let client = match self.session(api, &route).await {
                Ok(client) => client,
                Err(why) => return Fact::Unknown(why),
            };
            why = match tokio::time::timeout(READ_TIMEOUT, settled_tree(&client, request)).await {
                Ok(Ok(znodes)) if znodes.is_empty() => return Fact::Absent,
                Ok(Ok(znodes)) => return Fact::Present(znodes),
                Ok(Err(Error::NoAuth)) => return Fact::Forbidden,
                Ok(Err(error)) => error.to_string(),
                Err(_) => "no answer in time".to_owned(),
            };
            self.sessions.borrow_mut().remove(&route);
        }
        Fact::Unknown(why)
    }

    fn route(&self, request: &ZnodeRequest) -> Option<Route> {
        let hosts = || request.quorum.split([',', ':', '/']).map(str::trim);
        let names_it =
            |address: &&Address| hosts().any(|host| address.host.as_deref() == Some(host));
        let for_any = || self.addresses.iter().find(|address| address.host.is_none());
        match self.addresses.iter().find(names_it).or_else(for_any) {
            Some(address) => Some(Route::Direct(address.servers.clone())),
            None if request.pods.is_empty() => None,
            None => Some(Route::Forwarded(request.pods.clone())),
        }
    }

    async fn session(&self, api: &ApiServer, route: &Route) -> Result<Client, String> {
        if let Some(client) = self.sessions.borrow().get(route) {
            return Ok(client.clone());
        }
        if let Some((when, why)) = self.failures.borrow().get(route)
            && when.elapsed() < FAILURE_STANDS
        {
            return Err(why.clone());
        }
        let opened = match route {
            Route::Direct(servers) => in_time(connect(servers)).await,
            Route::Forwarded(pods) => through_any(api, pods).await,
        };
        match &opened {
            Ok(client) => drop(
                self.sessions
                    .borrow_mut()
                    .insert(route.clone(), client.clone()),
            ),
            Err(why) => {
                let failure = (Instant::now(), why.clone());
                self.failures.borrow_mut().insert(route.clone(), failure);
            }
        }
        opened
    }
}

async fn in_time(opening: impl Future<Output = Result<Client, String>>) -> Result<Client, String> {
    let opened = tokio::time::timeout(CONNECT_TIMEOUT, opening).await;
    opened.unwrap_or_else(|_| Err("no answer in time".to_owned()))
}

/// It does not ask for ZooKeeper's read-only mode, in which a server that has lost its quorum would
/// answer with stale data.
async fn connect(servers: &str) -> Result<Client, String> {
    let connected = Client::connector()
        .with_fail_eagerly()
        .connect(servers)
        .await;
    connected.map_err(|error| format!("cannot open a session: {error}"))
}

async fn through_any(api: &ApiServer, pods: &[PodPort]) -> Result<Client, String> {
    let mut opened = Err(String::new());
    for pod in pods {
        opened = in_time(async { connect(&forward(api, pod).await?).await }).await;
        if opened.is_ok() {
            break;
        }
    }
    opened
}

/// A loopback address that leads to the pod, for one connection. The client opens its own socket.
async fn forward(api: &ApiServer, to: &PodPort) -> Result<String, String> {
    let failed =
        |why: &dyn std::fmt::Display| format!("cannot forward a port to pod {}: {why}", to.pod);
    let pods = kube::Api::<Pod>::namespaced(api.client.clone(), &to.namespace);
    let forwarder = pods.portforward(&to.pod, &[to.port]).await;
    let mut forwarder = forwarder.map_err(|error| failed(&ApiError::from_kube(&error)))?;
    let mut remote = forwarder
        .take_stream(to.port)
        .ok_or_else(|| failed(&"no stream"))?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
    let listener = listener.map_err(|error| failed(&error))?;
    let address = listener.local_addr().map_err(|error| failed(&error))?;
    tokio::spawn(async move {
        let accepted = tokio::time::timeout(CONNECT_TIMEOUT, listener.accept()).await;
        drop(listener);
        if let Ok(Ok((mut local, _))) = accepted {
            // However it ends, the session notices.
            let _ = tokio::io::copy_bidirectional(&mut local, &mut remote).await;
        }
        forwarder.abort();
    });
    Ok(address.to_string())
}

/// The tree as it was at one moment. A running job replaces its checkpoints while they are read, and
/// one pass could miss both the old and the new.
async fn settled_tree(client: &Client, request: &ZnodeRequest) -> Result<Vec<Znode>, Error> {
    let paths = |tree: &[Znode]| -> Vec<String> { tree.iter().map(|it| it.path.clone()).collect() };
    let mut last = tree(client, request).await?;
    for _ in 1..MOST_PASSES {
        let next = tree(client, request).await?;
        if paths(&next) == paths(&last) {
            return Ok(next);
        }
        last = next;
    }
    Err(Error::UnexpectedError(
        "its znodes change faster than they can be read".to_owned(),
    ))
}

/// One pass, with the requests for each level in flight together.
async fn tree(client: &Client, request: &ZnodeRequest) -> Result<Vec<Znode>, Error> {
    let read = async |path: String| {
        let (data, children) = tokio::join!(client.get_data(&path), client.list_children(&path));
        match data.and_then(|(data, _)| Ok((data, children?))) {
            Ok((data, children)) => Ok(Some((path, data, children))),
            Err(Error::NoNode) => Ok(None),
            Err(error) => Err(error),
        }
    };
    let (mut znodes, mut level) = (Vec::new(), vec![request.root.clone()]);
    for _ in 0..=DEEPEST {
        if znodes.len() + level.len() > MOST_ZNODES {
            let message = format!("it has more than {MOST_ZNODES} znodes");
            return Err(Error::UnexpectedError(message));
        }
        let found = futures::future::try_join_all(level.drain(..).map(&read)).await?;
        for (path, data, mut children) in found.into_iter().flatten() {
            children.retain(|name| !request.skipped.contains(&name.as_str()));
            level.extend(children.iter().map(|name| format!("{path}/{name}")));
            let data = if data.len() > LARGEST_DATA {
                &[]
            } else {
                &data[..]
            };
            znodes.push(Znode {
                path,
                data: BASE64_STANDARD.encode(data),
            });
        }
    }
    znodes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(znodes)
}
