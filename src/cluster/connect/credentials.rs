//! Who we are to the server: a header, a client certificate or both, renewed when they expire or
//! are rejected.
//!
//! kube's own layer does not ask a plugin or a token file again after a 401. Only its OIDC refresh
//! is used.

use std::{fs, sync::Arc, time::Instant};

use base64::{Engine, engine::general_purpose::STANDARD};
use futures::{FutureExt, TryFutureExt, future::BoxFuture};
use http::{HeaderValue, Request, Response, header::AUTHORIZATION};
use jiff::{SignedDuration, Timestamp};
use kube::client::{Body, ConfigExt, middleware::AuthLayer};
use rustls::{
    pki_types::{PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use secrecy::ExposeSecret;
use tokio::sync::Mutex;
use tower::{BoxError, Layer, ServiceExt};

use super::{
    ConnectError, TransportError,
    exec::Plugin,
    settings::{Settings, inline_or_file},
    tls::certificates,
};

/// How long a token from a file or an OIDC provider is used before its source is asked again.
const RECHECK: SignedDuration = SignedDuration::from_secs(10);

/// What one request proves our identity with.
#[derive(Clone, Default)]
pub struct Credential {
    pub authorization: Option<HeaderValue>,
    pub certificate: Option<Arc<CertifiedKey>>,
    expires: Option<Timestamp>,
}

impl Credential {
    pub fn same_certificate(&self, other: &Self) -> bool {
        self.certificate.as_ref().map(|key| &key.cert)
            == other.certificate.as_ref().map(|key| &key.cert)
    }
}

enum Source {
    Fixed,
    TokenFile(String),
    Oidc(AuthLayer),
    Exec(Box<Plugin>),
}

/// The current credential, and the source that renews it.
pub struct Credentials {
    source: Source,
    state: Mutex<State>,
}

struct State {
    credential: Arc<Credential>,
    /// When the source was last asked, and its error if it failed.
    asked: Instant,
    failure: Option<TransportError>,
}

impl Credentials {
    pub async fn new(settings: &Settings) -> Result<Self, ConnectError> {
        // Like kubectl, never put a credential on an unencrypted connection.
        let (source, fixed) = if settings.uses_tls() {
            choose(settings)?
        } else {
            (Source::Fixed, Credential::default())
        };
        let credential = Arc::new(source.issue(&fixed).await?);
        Ok(Self {
            source,
            state: Mutex::new(State {
                credential,
                asked: Instant::now(),
                failure: None,
            }),
        })
    }

    pub async fn current(&self) -> Result<Arc<Credential>, TransportError> {
        self.renew_if(|held| {
            held.expires
                .is_some_and(|expiry| expiry <= Timestamp::now())
        })
        .await
    }

    /// Renews a credential that got a 401, and says whether there is now a different one to try.
    pub async fn replace(&self, rejected: &Arc<Credential>) -> Result<bool, TransportError> {
        let renewed = self.renew_if(|held| Arc::ptr_eq(held, rejected)).await?;
        Ok(renewed.authorization != rejected.authorization || !renewed.same_certificate(rejected))
    }

    async fn renew_if(
        &self,
        is_stale: impl Fn(&Arc<Credential>) -> bool,
    ) -> Result<Arc<Credential>, TransportError> {
        let arrived = Instant::now();
        let mut state = self.state.lock().await;
        if !is_stale(&state.credential) {
            return Ok(state.credential.clone());
        }
        // Requests that queued behind one run of a plugin share its result, good or bad.
        if state.asked <= arrived {
            match self.source.issue(&state.credential).await {
                Ok(credential) => (state.credential, state.failure) = (Arc::new(credential), None),
                Err(error) => state.failure = Some(TransportError::Unprepared(error.to_string())),
            }
            state.asked = Instant::now();
        }
        match &state.failure {
            Some(failure) => Err(failure.clone()),
            None => Ok(state.credential.clone()),
        }
    }
}

/// The source of credentials, and whatever the kubeconfig gives outright.
fn choose(settings: &Settings) -> Result<(Source, Credential), ConnectError> {
    let user = &settings.user;
    let certificate = inline_or_file(
        "client certificate",
        user.client_certificate_data.as_deref(),
        user.client_certificate.as_deref(),
    )?;
    let key_data = user
        .client_key_data
        .as_ref()
        .map(ExposeSecret::expose_secret);
    let key = inline_or_file("client key", key_data, user.client_key.as_deref())?;
    let certificate = certified_key(certificate.as_deref(), key.as_deref())?;
    let authorization = match (&user.token, &user.username) {
        (Some(_), Some(_)) => {
            return Err(ConnectError::Invalid(
                "give a token or a user name, not both".into(),
            ));
        }
        (Some(token), None) => Some(header("Bearer", token.expose_secret())?),
        (None, Some(name)) => {
            let password = user
                .password
                .as_ref()
                .map_or("", ExposeSecret::expose_secret);
            Some(header(
                "Basic",
                &STANDARD.encode(format!("{name}:{password}")),
            )?)
        }
        (None, None) => None,
    };
    let source = match (&user.token_file, &user.auth_provider, &user.exec) {
        (Some(path), _, _) => Source::TokenFile(path.clone()),
        _ if authorization.is_some() => Source::Fixed,
        (_, Some(provider), _) => Source::Oidc(oidc(provider, settings)?),
        (_, _, Some(exec)) if certificate.is_none() => {
            Source::Exec(Box::new(Plugin::new(exec, settings)?))
        }
        _ => Source::Fixed,
    };
    Ok((
        source,
        Credential {
            authorization,
            certificate,
            expires: None,
        },
    ))
}

impl Source {
    async fn issue(&self, previous: &Credential) -> Result<Credential, ConnectError> {
        let for_a_while = |authorization| Credential {
            authorization,
            certificate: previous.certificate.clone(),
            expires: Timestamp::now().checked_add(RECHECK).ok(),
        };
        match self {
            Self::Fixed => Ok(previous.clone()),
            // A file that is being rotated may be missing for a moment.
            Self::TokenFile(path) => {
                let token = token_from(path)
                    .or_else(|error| previous.authorization.clone().ok_or(error))?;
                Ok(for_a_while(Some(token)))
            }
            Self::Oidc(layer) => Ok(for_a_while(header_added_by(layer).await?)),
            Self::Exec(plugin) => {
                let issued = plugin.run().await?;
                let expiry = issued.expiry();
                Ok(Credential {
                    authorization: issued
                        .token
                        .map(|token| header("Bearer", &token))
                        .transpose()?,
                    certificate: certified_key(
                        issued.client_certificate_data.as_deref().map(str::as_bytes),
                        issued.client_key_data.as_deref().map(str::as_bytes),
                    )?,
                    // A credential that has expired on arrival means that our clock is off, so it
                    // is used until it is rejected.
                    expires: expiry.filter(|expiry| *expiry > Timestamp::now()),
                })
            }
        }
    }
}

fn token_from(path: &str) -> Result<HeaderValue, ConnectError> {
    let token = fs::read_to_string(path).map_err(|cause| ConnectError::File {
        what: "token file",
        path: path.into(),
        cause,
    })?;
    match token.trim_start_matches('\u{feff}').trim() {
        "" => Err(ConnectError::Credentials(format!(
            "the token file {path} is empty"
        ))),
        token => header("Bearer", token),
    }
}

fn header(scheme: &str, secret: &str) -> Result<HeaderValue, ConnectError> {
    let mut value = HeaderValue::try_from(format!("{scheme} {}", secret.trim())).map_err(|_| {
        ConnectError::Credentials("the token holds a character that cannot be sent".into())
    })?;
    value.set_sensitive(true);
    Ok(value)
}

/// Pairs a certificate with its key without parsing the certificate: rustls refuses X.509 version
/// 1, which `openssl x509 -req` long issued by default and the API server accepts.
fn certified_key(
    certificate: Option<&[u8]>,
    key: Option<&[u8]>,
) -> Result<Option<Arc<CertifiedKey>>, ConnectError> {
    let invalid = |problem: &str| ConnectError::Credentials(problem.to_owned());
    let Some(certificate) = certificate else {
        return Ok(None);
    };
    let key = key.ok_or_else(|| invalid("a client certificate needs its client key"))?;
    let chain = certificates(certificate)
        .ok_or_else(|| invalid("the client certificate is not a PEM certificate"))?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| invalid("the client key is not an unencrypted PEM key"))?;
    let key = rustls::crypto::ring::sign::any_supported_type(&key).map_err(|_| {
        invalid("the client key is not RSA (2048 to 4096 bits), P-256, P-384 or Ed25519")
    })?;
    Ok(Some(Arc::new(CertifiedKey::new(chain, key))))
}

fn oidc(
    provider: &kube::config::AuthProviderConfig,
    settings: &Settings,
) -> Result<AuthLayer, ConnectError> {
    if provider.name != "oidc" {
        let problem = format!(
            "the {:?} auth provider was removed from kubectl; use its credential plugin",
            provider.name
        );
        return Err(ConnectError::Credentials(problem));
    }
    let mut config = kube::Config::new(settings.server.clone());
    config.auth_info.auth_provider = Some(provider.clone());
    let layer = config.auth_layer().ok().flatten();
    layer.ok_or_else(|| {
        ConnectError::Credentials("the oidc auth provider has no usable id-token".into())
    })
}

/// kube offers its OIDC refresh only as a layer, so pass an empty request through that and keep the
/// header.
fn header_added_by(
    layer: &AuthLayer,
) -> BoxFuture<'static, Result<Option<HeaderValue>, ConnectError>> {
    let echo = tower::service_fn(|request: Request<Body>| {
        std::future::ready(Ok::<_, BoxError>(Response::new(
            request.headers().get(AUTHORIZATION).cloned(),
        )))
    });
    let response = layer.layer(echo).oneshot(Request::new(Body::empty()));
    response
        .map_ok(Response::into_body)
        .map_err(|error| ConnectError::Credentials(error.to_string()))
        .boxed()
}
