//! Shares connections: one with HTTP/2 until it has many watches, or one for each request in flight
//! with HTTP/1.1.
//!
//! hyper-util's pool lets each concurrent first request open a connection of its own, since it
//! cannot know yet that the server will choose HTTP/2. Here they wait for the first handshake.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{
    HeaderValue, Request, Response, Uri,
    header::{HOST, UPGRADE},
};
use http_body_util::Full;
use hyper::{
    body::Incoming,
    client::conn::{http1, http2},
};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tokio::sync::Mutex;

use super::{
    TransportError,
    credentials::Credential,
    dial::{Dialer, Versions},
    error::root_cause,
    retry::Class,
};

/// Pings find out that a quiet watch has lost its connection.
const PING_AFTER: Duration = Duration::from_secs(15);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
/// Large enough that a list is not held up by flow control on a slow link.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 64 << 20;
/// The API server allows 100 streams on a connection. Were watches to take them all, no read would
/// be sent again.
const WATCHES_PER_CONNECTION: usize = 50;

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    Http2(http2::SendRequest<Full<Bytes>>),
}

/// The open connections to one server.
pub struct Pool {
    dialer: Dialer,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// What the open connections were made with.
    credential: Arc<Credential>,
    http2: Option<http2::SendRequest<Full<Bytes>>>,
    /// How many watches were begun on the HTTP/2 connection, whether or not they have ended.
    watches: usize,
    http1: Vec<http1::SendRequest<Full<Bytes>>>,
    server_chose_http1: bool,
    last_failure: Option<(Instant, TransportError)>,
}

impl Pool {
    pub fn new(dialer: Dialer) -> Self {
        Self {
            dialer,
            state: Mutex::default(),
        }
    }

    pub fn peer(&self) -> String {
        self.dialer.peer()
    }

    pub async fn send(
        &self,
        request: Request<Full<Bytes>>,
        credential: &Arc<Credential>,
    ) -> Result<Response<Incoming>, TransportError> {
        let is_watch = Class::of(request.method(), request.uri()) == Class::Watch;
        // A port-forward takes its connection over, which only HTTP/1.1 allows.
        let is_upgrade = request.headers().contains_key(UPGRADE);
        let sender = if is_upgrade {
            self.open(credential, Versions::Http1).await?
        } else {
            self.sender(credential, is_watch).await?
        };
        let sent = match sender {
            Sender::Http2(mut sender) => sender.try_send_request(request).await,
            Sender::Http1(mut sender) => {
                let sent = sender.try_send_request(in_origin_form(request)).await;
                // The connection is ready again once the body has been read. If a dial holds the
                // lock, the connection is dropped rather than kept waiting.
                if !is_upgrade
                    && let Ok(mut state) = self.state.try_lock()
                    && state.credential.same_certificate(credential)
                {
                    state.http1.push(sender);
                }
                sent
            }
        };
        sent.map_err(|error| {
            self.distrust();
            let (server, cause) = (self.peer(), root_cause(error.error()));
            match error.message() {
                Some(_unsent) => TransportError::Connect {
                    server,
                    cause,
                    worth_retrying: true,
                },
                None => TransportError::Lost { server, cause },
            }
        })
    }

    /// Makes the next request open a new connection; requests in flight keep theirs.
    pub fn distrust(&self) {
        // Whoever holds the lock is opening one already.
        if let Ok(mut state) = self.state.try_lock() {
            state.http2 = None;
        }
    }

    async fn sender(
        &self,
        credential: &Arc<Credential>,
        is_watch: bool,
    ) -> Result<Sender, TransportError> {
        let arrived = Instant::now();
        let mut state = self.state.lock().await;
        if !state.credential.same_certificate(credential) {
            *state = State {
                credential: credential.clone(),
                ..State::default()
            };
        }
        state.watches += usize::from(is_watch);
        if state.watches > WATCHES_PER_CONNECTION {
            (state.http2, state.watches) = (None, 1);
        }
        if let Some(shared) = &state.http2
            && !shared.is_closed()
        {
            return Ok(Sender::Http2(shared.clone()));
        }
        state.http1.retain(|sender| !sender.is_closed());
        if let Some(idle) = state.http1.iter().position(http1::SendRequest::is_ready) {
            return Ok(Sender::Http1(state.http1.swap_remove(idle)));
        }
        if state.server_chose_http1 {
            drop(state);
            return self.open(credential, Versions::Any).await;
        }
        // Requests that queued behind a dial share its failure, or each would wait out a timeout in
        // turn.
        if let Some((failed_at, failure)) = &state.last_failure
            && *failed_at > arrived
        {
            return Err(failure.clone());
        }
        let opened = self.open(credential, Versions::Any).await;
        match &opened {
            Ok(Sender::Http2(shared)) => state.http2 = Some(shared.clone()),
            Ok(Sender::Http1(_)) => state.server_chose_http1 = true,
            Err(failure) => state.last_failure = Some((Instant::now(), failure.clone())),
        }
        opened
    }

    async fn open(
        &self,
        credential: &Credential,
        versions: Versions,
    ) -> Result<Sender, TransportError> {
        let stream = self.dialer.dial(credential, versions).await?;
        let failed = |error: hyper::Error| TransportError::Connect {
            server: self.peer(),
            cause: root_cause(&error),
            worth_retrying: true,
        };
        // A connection's errors reach the requests on it, so the result of its task says nothing
        // new.
        if !stream.connected().is_negotiated_h2() {
            let (sender, connection) = http1::handshake(stream).await.map_err(failed)?;
            tokio::spawn(connection.with_upgrades());
            return Ok(Sender::Http1(sender));
        }
        let (sender, connection) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_TIMEOUT)
            .keep_alive_while_idle(true)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(1 << 20)
            .handshake(stream)
            .await
            .map_err(failed)?;
        tokio::spawn(connection);
        Ok(Sender::Http2(sender))
    }
}

/// HTTP/1.1 wants the host in a header and only the path in the request line.
fn in_origin_form<B>(mut request: Request<B>) -> Request<B> {
    let url = std::mem::take(request.uri_mut());
    if let Some(host) = url
        .authority()
        .and_then(|authority| HeaderValue::from_str(authority.as_str()).ok())
    {
        request.headers_mut().insert(HOST, host);
    }
    *request.uri_mut() = url
        .path_and_query()
        .cloned()
        .map(Uri::from)
        .unwrap_or_default();
    request
}
