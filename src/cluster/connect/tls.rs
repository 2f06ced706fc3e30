//! Which server certificates are trusted.
//!
//! kube sets TLS up. The verifier is ours, because rustls refuses a server that presents the
//! authority's own certificate, and kubectl accepts it.

use std::sync::Arc;

use kube::client::ConfigExt;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        Resumption, WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

use super::{ConnectError, settings::Settings};

/// `needed` is false when neither the server nor the proxy speaks TLS.
pub fn config(settings: &Settings, needed: bool) -> Result<ClientConfig, ConnectError> {
    let invalid = |problem: &str| ConnectError::Invalid(problem.to_owned());
    let authority = if needed { settings.authority()? } else { None };
    let mut config = kube::Config::new(settings.server.clone());
    config.accept_invalid_certs = settings.cluster.insecure_skip_tls_verify == Some(true);
    if config.accept_invalid_certs && authority.is_some() {
        return Err(invalid(
            "a certificate authority cannot be combined with insecure-skip-tls-verify",
        ));
    }
    // `None` loads the system's roots, which takes longer than all the rest of a short command.
    config.root_cert =
        (authority.is_some() || config.accept_invalid_certs || !needed).then(Vec::new);
    let mut tls = config
        .rustls_client_config()
        .map_err(|error| invalid(&format!("cannot set up TLS: {error}")))?;
    if let Some(pem) = authority {
        let trusted = Authorities::new(&pem, &tls)
            .ok_or_else(|| invalid("the certificate authority is not a PEM certificate"))?;
        tls.dangerous().set_certificate_verifier(Arc::new(trusted));
    }
    // A resumed session would keep the identity of a client certificate that has since been
    // replaced.
    tls.resumption = Resumption::disabled();
    Ok(tls)
}

/// The certificates in PEM text, if it is sound and holds any.
pub fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
    CertificateDer::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
}

/// The usual verification, except that a configured authority may itself be the server's
/// certificate. That is what `openssl req -x509` makes, and Go accepts it.
#[derive(Debug)]
struct Authorities {
    certificates: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl Authorities {
    fn new(pem: &[u8], tls: &ClientConfig) -> Option<Self> {
        let (certificates, mut roots) = (certificates(pem)?, RootCertStore::empty());
        roots.add_parsable_certificates(certificates.iter().cloned());
        let usual = WebPkiServerVerifier::builder_with_provider(
            roots.into(),
            tls.crypto_provider().clone(),
        );
        Some(Self {
            certificates,
            usual: usual.build().ok()?,
        })
    }
}

impl ServerCertVerifier for Authorities {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .usual
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            // webpki raises this after it has checked the dates, and before the name.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if matches!(
                    cause.0.downcast_ref(),
                    Some(webpki::Error::CaUsedAsEndEntity)
                ) =>
            {
                if !self.certificates.contains(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
