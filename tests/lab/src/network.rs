//! The pod network, as the API server's service proxy sees it.
//!
//! That proxy refuses loopback endpoints, so pods get made-up addresses. The API server sends all
//! its traffic for the cluster through a tunnel that ends here, and only addresses registered here
//! lead anywhere.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use bytes::Bytes;
use http_body_util::Full;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::task::JoinHandle;

use crate::process::lock;
use crate::runtime;

const ESTABLISHED: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
const REFUSED: &[u8] = b"HTTP/1.1 503 connection refused\r\ncontent-length: 0\r\n\r\n";

/// Answers a method and path with a status and a body: JSON, or a string as it is. It must not call the lab's blocking
/// API.
pub type Handler = Arc<dyn Fn(&http::Method, &str) -> (u16, Value) + Send + Sync>;

#[derive(Clone)]
enum Route {
    Loopback(SocketAddrV4),
    Served(Handler),
}

#[derive(Clone, Default)]
pub struct Network {
    routes: Arc<Mutex<HashMap<SocketAddrV4, Route>>>,
    addresses_given: Arc<AtomicU32>,
}

impl Network {
    /// An address that no other pod of this lab has.
    pub fn new_pod_ip(&self) -> Ipv4Addr {
        let first = u32::from(Ipv4Addr::new(10, 244, 0, 2));
        Ipv4Addr::from(first + self.addresses_given.fetch_add(1, Ordering::Relaxed))
    }

    /// Leads a pod's port to a server on 127.0.0.1.
    pub fn forward(&self, pod: SocketAddrV4, loopback_port: u16) {
        self.forward_to(pod, SocketAddrV4::new(Ipv4Addr::LOCALHOST, loopback_port));
    }

    /// The same, to a server on any loopback address.
    pub fn forward_to(&self, pod: SocketAddrV4, server: SocketAddrV4) {
        assert!(
            server.ip().is_loopback(),
            "the lab's network leads only to loopback"
        );
        lock(&self.routes).insert(pod, Route::Loopback(server));
    }

    /// Answers HTTP on a pod's port.
    pub fn serve(&self, pod: SocketAddrV4, handler: Handler) {
        lock(&self.routes).insert(pod, Route::Served(handler));
    }

    /// Refuses new connections to a pod's port.
    pub fn close(&self, pod: SocketAddrV4) {
        lock(&self.routes).remove(&pod);
    }

    /// Opens the tunnel's end, and gives the API server's configuration for it.
    pub(crate) fn listen(&self, socket: &Path) -> Result<(JoinHandle<()>, Value)> {
        let _entered = runtime().enter();
        let listener = UnixListener::bind(socket)?;
        let network = self.clone();
        let task = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(network.clone().tunnel(stream));
            }
        });
        let connection =
            json!({"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": socket}}});
        let configuration = json!({
            "apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": connection}],
        });
        Ok((task, configuration))
    }

    async fn tunnel(self, stream: UnixStream) -> Result<()> {
        let mut stream = BufReader::new(stream);
        let mut head = String::new();
        while stream.read_line(&mut head).await? > "\r\n".len() {}
        let target = head
            .strip_prefix("CONNECT ")
            .and_then(|rest| rest.split(' ').next()?.parse().ok());
        let route =
            target.and_then(|target: SocketAddrV4| lock(&self.routes).get(&target).cloned());
        match route {
            Some(Route::Loopback(address)) => {
                let Ok(mut server) = TcpStream::connect(address).await else {
                    return Ok(stream.write_all(REFUSED).await?);
                };
                stream.write_all(ESTABLISHED).await?;
                tokio::io::copy_bidirectional(&mut stream, &mut server).await?;
            }
            Some(Route::Served(handler)) => {
                stream.write_all(ESTABLISHED).await?;
                let service = hyper::service::service_fn(|request: http::Request<_>| {
                    let answer = respond(handler(request.method(), request.uri().path()));
                    async { Ok::<_, Infallible>(answer) }
                });
                let mut server = hyper::server::conn::http1::Builder::new();
                server
                    .keep_alive(false)
                    .serve_connection(TokioIo::new(stream), service)
                    .await?;
            }
            None => stream.write_all(REFUSED).await?,
        }
        Ok(())
    }
}

fn respond((status, body): (u16, Value)) -> http::Response<Full<Bytes>> {
    let response = http::Response::builder()
        .status(status)
        .header("content-type", "application/json; charset=UTF-8");
    let body = match body {
        Value::String(text) => text,
        json => json.to_string(),
    };
    response.body(body.into()).expect("a valid status")
}

/// For a real operator that listens on every interface, or dials pods: there must be nothing but
/// loopback.
pub(crate) fn ensure_private_network() -> Result<()> {
    let devices = std::fs::read_to_string("/proc/self/net/dev")
        .ok()
        .ok_or_else(|| anyhow::anyhow!("real operators run only on Linux"))?;
    let mut interfaces = devices
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0.trim()));
    if let Some(interface) = interfaces.find(|name| *name != "lo") {
        anyhow::bail!(
            "the real operator would listen on {interface}: run the tests under `unshare -rn`, \
             with lo up"
        );
    }
    Ok(())
}
