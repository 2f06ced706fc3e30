//! The lab's certificate authority and its users.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair,
};
use serde_json::json;

use crate::process::random;

/// The API server reads its tokens once, so every user that a lab may hand out is made at the
/// start.
const USERS: usize = 4096;

/// The lab's own identity, and the controller manager's.
pub(crate) const LAB_USER: &str = "lab";

#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    pub token: String,
    /// A kubeconfig whose only context, `lab`, logs in as this user.
    pub kubeconfig: PathBuf,
}

pub(crate) struct Credentials {
    authority: Issuer<'static, KeyPair>,
    pub authority_pem: String,
    secret: String,
    users_given: AtomicUsize,
}

impl Credentials {
    /// Writes `ca.crt`, `server.crt`, `server.key` and `tokens.csv`.
    pub fn create(folder: &Path) -> Result<Self> {
        let mut params = named("streamops lab", &[])?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = new_key()?;
        let authority_pem = params.self_signed(&key)?.pem();
        let credentials = Self {
            authority: Issuer::new(params, key),
            authority_pem,
            secret: format!("{:016x}{:016x}", random(), random()),
            users_given: AtomicUsize::new(0),
        };
        let (certificate, key) = credentials.server_certificate()?;
        std::fs::write(folder.join("ca.crt"), &credentials.authority_pem)?;
        std::fs::write(folder.join("server.crt"), certificate)?;
        std::fs::write(folder.join("server.key"), key)?;
        std::fs::write(folder.join("tokens.csv"), credentials.token_file()?)?;
        Ok(credentials)
    }

    pub fn server_certificate(&self) -> Result<(String, String)> {
        self.sign(&named("localhost", &["localhost", "127.0.0.1"])?)
    }

    pub fn client_certificate(&self, user: &str, group: &str) -> Result<(String, String)> {
        let mut params = named(user, &[])?;
        params
            .distinguished_name
            .push(DnType::OrganizationName, group);
        self.sign(&params)
    }

    /// A name that nobody has had yet. `role` is `admin` or `user`.
    pub fn next_name(&self, role: &str) -> Result<String> {
        let number = self.users_given.fetch_add(1, Ordering::Relaxed);
        ensure!(number < USERS, "a lab has only {USERS} users");
        Ok(format!("{role}-{number}"))
    }

    /// Writes the user's kubeconfig into `folder`.
    pub fn user(&self, name: &str, server: &str, namespace: &str, folder: &Path) -> Result<User> {
        let authority = BASE64_STANDARD.encode(&self.authority_pem);
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority-data": authority}}],
            "users": [{"name": name, "user": {"token": self.token(name)}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name, "namespace": namespace}}],
        });
        let kubeconfig = folder.join(format!("{name}.kubeconfig"));
        std::fs::write(&kubeconfig, serde_yaml::to_string(&config)?)?;
        Ok(User {
            name: name.into(),
            token: self.token(name),
            kubeconfig,
        })
    }

    fn token(&self, name: &str) -> String {
        format!("{name}.{}", self.secret)
    }

    fn token_file(&self) -> Result<String> {
        let numbered =
            |role: &'static str| (0..USERS).map(move |number| format!("{role}-{number}"));
        let mut file = String::new();
        for name in numbered("admin").chain([LAB_USER.into(), "admin".into()]) {
            writeln!(file, "{},{name},{name},system:masters", self.token(&name))?;
        }
        for name in numbered("user") {
            writeln!(file, "{},{name},{name},users", self.token(&name))?;
        }
        Ok(file)
    }

    fn sign(&self, params: &CertificateParams) -> Result<(String, String)> {
        let key = new_key()?;
        Ok((
            params.signed_by(&key, &self.authority)?.pem(),
            key.serialize_pem(),
        ))
    }
}

fn named(common_name: &str, hosts: &[&str]) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(
        hosts
            .iter()
            .map(|host| host.to_string())
            .collect::<Vec<_>>(),
    )?;
    params.distinguished_name = DistinguishedName::new();
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    Ok(params)
}

/// Clusters use P-256 or RSA. rcgen's default, P-384, would add milliseconds to every handshake.
fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}
