//! Passes requests on to the API server over TLS and HTTP/2, and treats each as a rule says.

use std::future::pending;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response, header};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use hyper::client::conn::http2::SendRequest;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::Call;
use crate::lab::must;
use crate::process::lock;
use crate::{Lab, User, runtime};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Pass,
    /// Passes it on after [`Proxy::release`].
    Hold,
    /// The server never sees the request, and the client gets this status as the server would word
    /// it.
    Answer(u16),
    /// The server never sees the request, and the client gets this body with status 200.
    Say(&'static str),
    /// Passes it on, and dates the reply as a server would whose clock is so many seconds ahead.
    PassAhead(i64),
    /// The server never sees the request, and the client gets nothing.
    Stall,
    /// The server acts on the request, and the client gets this status.
    LandThenAnswer(u16),
    /// The server acts on the request, and the client's connection is closed.
    LandThenHangUp,
    /// The server acts on the request, and the client gets nothing.
    LandThenStall,
}

type Reply = Response<Either<Incoming, Full<Bytes>>>;
type Rule = Box<dyn FnMut(&Call) -> Treatment + Send>;

/// It closes, with all its connections, when dropped.
pub struct Proxy {
    user: User,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

struct Shared {
    log: Mutex<Log>,
    hang_up: Notify,
    release: Notify,
    upstream: String,
    connector: TlsConnector,
    sender: tokio::sync::Mutex<Option<SendRequest<Full<Bytes>>>>,
}

struct Log {
    rule: Rule,
    calls: Vec<Call>,
    /// The calls that were not simply passed on, once their treatment has taken effect.
    struck: Vec<Call>,
    writes_sent: usize,
}

/// Notes a call as struck when it is dropped. So a call counts even if the client cancels it, as
/// it may a watch, while the server is still answering.
struct Strike<'l> {
    log: &'l Mutex<Log>,
    call: Call,
}

impl Drop for Strike<'_> {
    fn drop(&mut self) {
        lock(self.log).struck.push(self.call.clone());
    }
}

impl Proxy {
    #[track_caller]
    pub fn start(
        lab: &Lab,
        user: &User,
        rule: impl FnMut(&Call) -> Treatment + Send + 'static,
    ) -> Self {
        must(Self::try_start(lab, user, Box::new(rule)))
    }

    fn try_start(lab: &Lab, user: &User, rule: Rule) -> Result<Self> {
        let (acceptor, connector) = tls(lab)?;
        let shared = Arc::new(Shared {
            log: Mutex::new(Log {
                rule,
                calls: Vec::new(),
                struck: Vec::new(),
                writes_sent: 0,
            }),
            hang_up: Notify::new(),
            release: Notify::new(),
            upstream: super::address_of(lab),
            connector,
            sender: Default::default(),
        });
        let listener = runtime().block_on(TcpListener::bind("127.0.0.1:0"))?;
        let user = super::rerouted(lab, user, listener.local_addr()?.port())?;
        let serving = shared.clone();
        let task = runtime().spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serving.clone().serve(acceptor.clone(), stream));
            }
        });
        Ok(Self { user, shared, task })
    }

    /// The user that it was started for, with a kubeconfig that leads here.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// Every request so far, in the order of arrival.
    pub fn calls(&self) -> Vec<Call> {
        lock(&self.shared.log).calls.clone()
    }

    /// The requests that have been held, stalled, refused or left without their reply.
    pub fn struck(&self) -> Vec<Call> {
        lock(&self.shared.log).struck.clone()
    }

    /// How many requests that could change something went on to the server.
    pub fn writes_sent(&self) -> usize {
        lock(&self.shared.log).writes_sent
    }

    pub fn set_rule(&self, rule: impl FnMut(&Call) -> Treatment + Send + 'static) {
        lock(&self.shared.log).rule = Box::new(rule);
    }

    /// Lets the requests that are held go on, and passes all later ones.
    pub fn release(&self) {
        self.set_rule(|_| Treatment::Pass);
        self.shared.release.notify_waiters();
    }

    /// Closes the connections that are open, and with them all watches.
    pub fn hang_up(&self) {
        self.shared.hang_up.notify_waiters();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
        self.hang_up();
    }
}

impl Shared {
    async fn serve(self: Arc<Self>, acceptor: TlsAcceptor, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        let hang_up = self.hang_up.notified();
        let stream = TokioIo::new(acceptor.accept(stream).await?);
        let shared = self.clone();
        let service = hyper::service::service_fn(move |request| shared.clone().treat(request));
        let connection = hyper::server::conn::http2::Builder::new(TokioExecutor::new())
            .serve_connection(stream, service);
        tokio::select! {
            served = connection => Ok(served?),
            () = hang_up => Ok(()),
        }
    }

    async fn treat(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply> {
        let (head, body) = request.into_parts();
        let body = Full::new(body.collect().await?.to_bytes());
        let released = self.release.notified();
        let (call, mut treatment) = {
            let mut log = lock(&self.log);
            let call = Call::of(&head, &log.calls);
            log.calls.push(call.clone());
            let treatment = (log.rule)(&call);
            (call, treatment)
        };
        if treatment == Treatment::Hold {
            lock(&self.log).struck.push(call.clone());
            released.await;
            treatment = Treatment::Pass;
        }
        if let Treatment::Say(body) = treatment {
            return Ok(Response::new(Either::Right(body.into())));
        }
        let passes = matches!(treatment, Treatment::Pass | Treatment::PassAhead(_));
        let strike = (!passes).then(|| Strike {
            log: &self.log,
            call: call.clone(),
        });
        if !matches!(treatment, Treatment::Answer(_) | Treatment::Stall) {
            lock(&self.log).writes_sent += usize::from(call.is_write);
            let mut reply = self
                .sender()
                .await?
                .send_request(Request::from_parts(head, body))
                .await?;
            if let Treatment::PassAhead(seconds) = treatment {
                let date = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
                reply.headers_mut().insert(
                    header::DATE,
                    date.strftime("%a, %d %b %Y %T GMT").to_string().parse()?,
                );
            }
            if passes {
                return Ok(reply.map(Either::Left));
            }
        }
        drop(strike);
        match treatment {
            Treatment::Answer(code) | Treatment::LandThenAnswer(code) => {
                return refusal(code, call.is_watch());
            }
            Treatment::LandThenHangUp => self.hang_up.notify_waiters(),
            _ => {}
        }
        pending().await
    }

    async fn sender(&self) -> Result<SendRequest<Full<Bytes>>> {
        let mut known = self.sender.lock().await;
        if let Some(sender) = known.as_ref().filter(|sender| !sender.is_closed()) {
            return Ok(sender.clone());
        }
        let stream = TcpStream::connect(&self.upstream).await?;
        stream.set_nodelay(true)?;
        let stream = TokioIo::new(
            self.connector
                .connect("127.0.0.1".try_into()?, stream)
                .await?,
        );
        let (sender, connection) =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), stream).await?;
        tokio::spawn(connection);
        Ok(known.insert(sender).clone())
    }
}

fn refusal(code: u16, is_watch: bool) -> Result<Reply> {
    let reason = match code {
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        429 => "TooManyRequests",
        503 => "ServiceUnavailable",
        504 => "Timeout",
        _ => "InternalError",
    };
    let status = json!({
        "kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "message": format!("injected {reason}"), "reason": reason, "code": code,
    });
    let mut reply = Response::builder().header(header::CONTENT_TYPE, "application/json");
    if code == 429 {
        reply = reply.header(header::RETRY_AFTER, "1");
    }
    // A watch learns that its version has expired from an event.
    let (code, body) = if is_watch && code == 410 {
        (200, json!({"type": "ERROR", "object": status}))
    } else {
        (code, status)
    };
    Ok(reply
        .status(code)
        .body(Either::Right(format!("{body}\n").into()))?)
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, which a proxy on loopback has no use for"
)]
fn tls(lab: &Lab) -> Result<(TlsAcceptor, TlsConnector)> {
    let (certificate, key) = lab.server_certificate();
    let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes())?];
    let mut server = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_slice(key.as_bytes())?)?;
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(
        lab.authority_pem().as_bytes(),
    )?)?;
    let mut client = ClientConfig::builder()
        .with_root_certificates(roots)
        .with_no_client_auth();
    server.alpn_protocols = vec![b"h2".to_vec()];
    client.alpn_protocols = vec![b"h2".to_vec()];
    Ok((Arc::new(server).into(), Arc::new(client).into()))
}
