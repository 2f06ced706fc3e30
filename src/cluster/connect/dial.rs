//! Opens one connection to the server: TCP, then any proxy, then TLS.
//!
//! kube's own connector offers no HTTP/2, leaves `TCP_NODELAY` off, and fixes the client
//! certificate when the client is built.

use std::{env, io, sync::Arc, time::Duration};

use http::Uri;
use hyper::rt::{Read, Write};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::{
    legacy::connect::{
        Connection, HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    proxy::matcher::Intercept,
};
use rustls::{ClientConfig, pki_types::ServerName, sign::SingleCertAndKey};
use tower::{BoxError, Service, ServiceExt};

use super::{
    ConnectError, TransportError,
    credentials::Credential,
    error::{causes, root_cause},
    proxy,
    settings::{Settings, origin},
    tls,
};

/// Long enough to resend a lost SYN, short enough that a dropped VPN is reported at once.
const TCP_TIMEOUT: Duration = Duration::from_millis(2500);
/// For name lookup, proxy and TLS together; an overloaded server is slow to shake hands.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// An open connection, by whichever route it was made.
pub trait Stream: Read + Write + Connection + Unpin + Send {}
impl<T: Read + Write + Connection + Unpin + Send> Stream for T {}

/// The versions of HTTP that are offered to the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Versions {
    Any,
    Http1,
}

/// Knows the route to one server.
pub struct Dialer {
    server: Uri,
    proxy: Option<Intercept>,
    tls: ClientConfig,
    server_name: Option<ServerName<'static>>,
    offer_http2: bool,
    /// Set when the user chose `--request-timeout`, which is then the only limit.
    has_request_timeout: bool,
}

impl Dialer {
    pub fn new(settings: &Settings, has_request_timeout: bool) -> Result<Self, ConnectError> {
        let cluster = &settings.cluster;
        let proxy = proxy::choose(&settings.server, cluster.proxy_url.as_deref(), |name| {
            env::var(name).ok()
        })?;
        let server_name = cluster.tls_server_name.clone().map(ServerName::try_from);
        let server_name = server_name.transpose().map_err(|_| {
            ConnectError::Invalid(
                "the TLS server name is neither a host name nor an address".into(),
            )
        })?;
        let needs_tls = settings.uses_tls()
            || proxy
                .as_ref()
                .is_some_and(|to| to.uri().scheme_str() == Some("https"));
        let offer_http2 = env::var_os("DISABLE_HTTP2").is_none_or(|value| value.is_empty());
        let tls = tls::config(settings, needs_tls)?;
        Ok(Self {
            server: settings.server.clone(),
            proxy,
            tls,
            server_name,
            offer_http2,
            has_request_timeout,
        })
    }

    /// The other end, as messages name it.
    pub fn peer(&self) -> String {
        match &self.proxy {
            Some(proxy) => format!(
                "{} (through the proxy {})",
                origin(&self.server),
                origin(proxy.uri())
            ),
            None => origin(&self.server),
        }
    }

    pub async fn dial(
        &self,
        credential: &Credential,
        versions: Versions,
    ) -> Result<Box<dyn Stream>, TransportError> {
        let limit = if self.has_request_timeout {
            Duration::MAX
        } else {
            HANDSHAKE_TIMEOUT
        };
        let opened = tokio::time::timeout(limit, self.open(credential, versions)).await;
        opened
            .unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()))
            .map_err(|error| self.explain(&*error))
    }

    async fn open(
        &self,
        credential: &Credential,
        versions: Versions,
    ) -> Result<Box<dyn Stream>, BoxError> {
        let tcp = tcp_connector((!self.has_request_timeout).then_some(TCP_TIMEOUT));
        let Some(proxy) = &self.proxy else {
            return self.secure(tcp, credential, versions).await;
        };
        if matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
            let to_proxy = HttpsConnectorBuilder::new()
                .with_tls_config(self.tls.clone())
                .https_or_http();
            let mut tunnel = Tunnel::new(
                proxy.uri().clone(),
                to_proxy.enable_http1().wrap_connector(tcp),
            );
            if let Some(header) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(header.clone());
            }
            return self.secure(tunnel, credential, versions).await;
        }
        let (host, port) = (
            proxy.uri().host().unwrap_or_default(),
            proxy.uri().port_u16().unwrap_or(1080),
        );
        let mut socks = SocksV5::new(format!("socks5://{host}:{port}").parse()?, tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        self.secure(socks, credential, versions).await
    }

    async fn secure<C>(
        &self,
        route: C,
        credential: &Credential,
        versions: Versions,
    ) -> Result<Box<dyn Stream>, BoxError>
    where
        C: Service<Uri, Response: Stream + 'static, Future: Send + 'static, Error: Into<BoxError>>,
    {
        let mut tls = self.tls.clone();
        if let Some(certificate) = &credential.certificate {
            tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certificate.clone()));
        }
        let mut builder = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http();
        if let Some(name) = &self.server_name {
            builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
        }
        let connector = if self.offer_http2 && versions == Versions::Any {
            builder.enable_all_versions().wrap_connector(route)
        } else {
            builder.enable_http1().wrap_connector(route)
        };
        Ok(Box::new(connector.oneshot(self.server.clone()).await?))
    }

    fn explain(&self, error: &(dyn std::error::Error + 'static)) -> TransportError {
        use rustls::{CertificateError::*, Error::*};
        let io_kind = causes(error)
            .filter_map(|cause| cause.downcast_ref::<io::Error>())
            .last()
            .map(io::Error::kind);
        let tls_error = causes(error).find_map(|cause| cause.downcast_ref::<rustls::Error>());
        let (cause, worth_retrying) = match (tls_error, io_kind) {
            (Some(InvalidCertificate(UnknownIssuer | BadSignature)), _) => (
                "its certificate is signed by an unknown authority".into(),
                false,
            ),
            (Some(InvalidMessage(_)), _) => (
                "it does not speak TLS; should the address begin with http://?".into(),
                false,
            ),
            (Some(error), _) => (error.to_string(), false),
            (_, Some(io::ErrorKind::TimedOut)) => (
                "no answer; if it is only slow, set --request-timeout".into(),
                false,
            ),
            (_, Some(io::ErrorKind::ConnectionRefused)) => {
                ("connection refused; are host and port right?".into(), true)
            }
            (_, kind) => (
                root_cause(error),
                matches!(
                    kind,
                    Some(io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof)
                ),
            ),
        };
        TransportError::Connect {
            server: self.peer(),
            cause,
            worth_retrying,
        }
    }
}

fn tcp_connector(timeout: Option<Duration>) -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    // Otherwise the first request waits for the server's delayed ACK of the handshake: some 40 ms.
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(Duration::from_secs(30)));
    tcp.set_connect_timeout(timeout);
    tcp
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn small_writes_are_not_delayed() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        assert!(
            tcp_connector(None)
                .oneshot(url)
                .await
                .unwrap()
                .inner()
                .nodelay()
                .unwrap()
        );
    }
}
