//! Sends one request: headers, credentials, a deadline, retries, and the log of `-v`.
//!
//! kube's own stack has no deadline for a whole request, which `--request-timeout` needs, and no
//! cap on requests in flight.

use std::{
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode,
    header::{AUTHORIZATION, USER_AGENT},
};
use http_body_util::Full;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use kube::config::AuthInfo;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::{
    sync::Semaphore,
    time::{Instant, Sleep, sleep, timeout},
};
use tower_http::decompression::Decompression;

use super::{
    ConnectError, Notice, Overrides, ServerClock, TransportError, Warnings,
    credentials::{Credential, Credentials},
    dial::Dialer,
    error::root_cause,
    pool::Pool,
    redirect,
    retry::Class,
    settings::Settings,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How many requests may await their answer at once. An open watch does not count.
const MAX_IN_FLIGHT: usize = 32;
const MOST_REDIRECTS: usize = 10;

/// The service beneath `kube::Client`.
pub struct Transport {
    /// The server's URL without a final slash. It has a path when the cluster is behind a gateway.
    base: String,
    headers: HeaderMap,
    credentials: Credentials,
    pool: Pool,
    in_flight: Semaphore,
    time_limit: Duration,
    warnings: Warnings,
    log: Option<Notice>,
    pub clock: ServerClock,
}

impl Transport {
    pub async fn new(
        settings: &Settings,
        overrides: &Overrides,
        warnings: Warnings,
        notice: Notice,
    ) -> Result<Self, ConnectError> {
        let mut headers = impersonation(&settings.user)?;
        headers.insert(
            USER_AGENT,
            HeaderValue::from_static(concat!("kubectl-streamops/", env!("CARGO_PKG_VERSION"))),
        );
        Ok(Self {
            base: settings.server.to_string().trim_end_matches('/').to_owned(),
            headers,
            pool: Pool::new(Dialer::new(settings, overrides.request_timeout.is_some())?),
            credentials: Credentials::new(settings).await?,
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            time_limit: match overrides.request_timeout {
                Some(Duration::ZERO) => Duration::MAX,
                limit => limit.unwrap_or(DEFAULT_TIMEOUT),
            },
            warnings,
            clock: ServerClock::default(),
            log: overrides.log_requests.then_some(notice),
        })
    }

    pub fn into_client(self, settings: &Settings) -> kube::Client {
        let transport = Arc::new(self);
        let service = tower::service_fn(move |request| transport.clone().exchange(request));
        kube::Client::new(
            Decompression::new(service).gzip(settings.cluster.disable_compression != Some(true)),
            &settings.namespace,
        )
    }

    async fn exchange(
        self: Arc<Self>,
        request: Request<kube::client::Body>,
    ) -> Result<Response<TimedBody>, TransportError> {
        let class = Class::of(request.method(), request.uri());
        let mut request = self.prepare(request).await?;
        let _turn = self.in_flight.acquire().await;
        // Time spent in the queue or in a login plugin is not the server's, so it is not taken off.
        let mut time_left = self.time_limit;
        let (mut retries, mut redirects, mut renewed) = (0, 0, false);
        loop {
            let credential = self.credentials.current().await?;
            let started = Instant::now();
            let result = self.attempt(request.clone(), &credential, time_left).await;
            time_left = time_left.saturating_sub(started.elapsed());

            let unauthorized = result
                .as_ref()
                .is_ok_and(|response| response.status() == StatusCode::UNAUTHORIZED);
            if unauthorized
                && class != Class::Proxied
                && !renewed
                && self.credentials.replace(&credential).await?
            {
                renewed = true;
            } else if class != Class::Proxied
                && redirects < MOST_REDIRECTS
                && let Ok(response) = &result
                && let Some(target) = redirect::target(request.uri(), response)?
            {
                *request.uri_mut() = target;
                redirects += 1;
            } else if let Some(pause) = class.pause(&result, retries)
                && pause < time_left
            {
                drop(result);
                sleep(pause).await;
                time_left = time_left.saturating_sub(pause);
                retries += 1;
            } else {
                let response = result?;
                // A proxied reply has the date of whatever sent it.
                if class != Class::Proxied {
                    self.clock.set_from(response.headers());
                }
                let is_open_watch = class == Class::Watch && response.status().is_success();
                let deadline = (!is_open_watch).then(|| Box::pin(sleep(time_left)));
                return Ok(response.map(|body| TimedBody {
                    body,
                    deadline,
                    transport: self.clone(),
                }));
            }
        }
    }

    /// Aims the request at the server, in a form that can be sent more than once.
    async fn prepare(
        &self,
        request: Request<kube::client::Body>,
    ) -> Result<Request<Full<Bytes>>, TransportError> {
        let unprepared = |error: &dyn std::error::Error| {
            TransportError::Unprepared(format!("bad request: {error}"))
        };
        let (mut head, body) = request.into_parts();
        let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
        head.uri = format!("{}{path}", self.base)
            .parse()
            .map_err(|error| unprepared(&error))?;
        head.headers.extend(self.headers.clone());
        let body = body
            .collect_bytes()
            .await
            .map_err(|error| unprepared(&error))?;
        Ok(Request::from_parts(head, Full::new(body)))
    }

    async fn attempt(
        &self,
        mut request: Request<Full<Bytes>>,
        credential: &Arc<Credential>,
        time_left: Duration,
    ) -> Result<Response<Incoming>, TransportError> {
        if let Some(value) = &credential.authorization {
            request.headers_mut().insert(AUTHORIZATION, value.clone());
        }
        let (method, url, started) = (
            request.method().clone(),
            request.uri().clone(),
            Instant::now(),
        );
        let result = timeout(time_left, self.pool.send(request, credential)).await;
        let result = result.unwrap_or_else(|_| Err(self.timed_out()));
        if let Some(log) = &self.log {
            let outcome = match &result {
                Ok(response) => format!("{} ({:?})", response.status(), response.version()),
                Err(error) => format!("failed ({error})"),
            };
            log(&format!(
                "{method} {url} {outcome} in {} ms",
                started.elapsed().as_millis()
            ));
        }
        result.inspect(|response| self.warnings.report(response.headers()))
    }

    fn timed_out(&self) -> TransportError {
        // The connection may be dead without our having been told.
        self.pool.distrust();
        TransportError::TimedOut {
            server: self.pool.peer(),
            limit: self.time_limit,
        }
    }
}

fn impersonation(user: &AuthInfo) -> Result<HeaderMap, ConnectError> {
    let mut headers = HeaderMap::new();
    let mut add = |suffix: &str, value: &str| {
        if let Ok(name) = HeaderName::try_from(format!("impersonate-{suffix}"))
            && let Ok(value) = HeaderValue::try_from(value)
            && headers.try_append(name, value).is_ok()
        {
            return Ok(());
        }
        Err(ConnectError::Invalid(format!(
            "cannot impersonate {value:?}: it cannot be sent in a header"
        )))
    };
    if let Some(name) = &user.impersonate {
        add("user", name)?;
    }
    if let Some(uid) = &user.impersonate_uid {
        add("uid", uid)?;
    }
    for group in user.impersonate_groups.iter().flatten() {
        add("group", group)?;
    }
    for (key, values) in user.impersonate_user_extra.iter().flatten() {
        let suffix = format!("extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        values.iter().try_for_each(|value| add(&suffix, value))?;
    }
    if user.impersonate.is_none() && !headers.is_empty() {
        return Err(ConnectError::Invalid(
            "impersonating a group, UID or extra also needs a user: pass --as".into(),
        ));
    }
    Ok(headers)
}

/// A response body that ends in an error when the request's time is up.
struct TimedBody {
    body: Incoming,
    deadline: Option<Pin<Box<Sleep>>>,
    transport: Arc<Transport>,
}

impl Body for TimedBody {
    type Data = Bytes;
    type Error = TransportError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let frame = Pin::new(&mut self.body).poll_frame(cx);
        if frame.is_pending()
            && let Some(deadline) = &mut self.deadline
            && deadline.as_mut().poll(cx).is_ready()
        {
            return Poll::Ready(Some(Err(self.transport.timed_out())));
        }
        frame.map_err(|error| TransportError::Lost {
            server: self.transport.pool.peer(),
            cause: root_cause(&error),
        })
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
