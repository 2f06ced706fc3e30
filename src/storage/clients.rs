//! Object store clients, set up from the user's environment and files alone.
//!
//! Left without credentials, each of the library's clients would ask its cloud's metadata address.
//! So a client is built only when it has credentials, needs none, or the user has asked for that.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as S3Key};
use object_store::azure::{AzureConfigKey as AzureKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as GoogleKey};
use object_store::{ClientOptions, ObjectStore, RetryConfig};

use super::aws_profile;
use super::remote::innermost_cause;
use crate::model::StoragePath;

const OR_THIS_MACHINE: &str = "or pass --storage-instance-credentials to use this machine's";

/// The user's environment variables, from which clients are built.
pub struct Environment {
    variables: BTreeMap<String, String>,
    instance_credentials: bool,
}

/// A client, or the reason why none can be built.
type Client = Result<Arc<dyn ObjectStore>, String>;

impl Environment {
    pub fn new(
        variables: impl Iterator<Item = (String, String)>,
        instance_credentials: bool,
    ) -> Self {
        Self {
            variables: variables.filter(|(_, value)| !value.is_empty()).collect(),
            instance_credentials,
        }
    }

    /// A client for the bucket that `path` is in.
    pub fn client(&self, path: &StoragePath) -> Client {
        // Fails only when a provider is installed already.
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is the provider that kube uses too"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        match path.service() {
            "s3" => self.s3(plain_name(&path.authority)?),
            "gs" => self.google(plain_name(&path.authority)?),
            "abfs" => self.azure(&path.authority),
            other => Err(format!(
                "this plugin cannot read {other}: paths; mount or copy them, and pass \
                 --storage-map"
            )),
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| {
            ["1", "true", "on", "yes", "y"].contains(&&*value.to_ascii_lowercase())
        })
    }

    /// The variables with this prefix that the library has a setting for.
    fn settings<K: FromStr>(&self, prefix: &str) -> impl Iterator<Item = (K, &String)> {
        let variables = self
            .variables
            .iter()
            .filter(move |(name, _)| name.starts_with(prefix));
        variables.filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, value)))
    }

    fn in_home(&self, relative: &str) -> Option<PathBuf> {
        self.get("HOME")
            .or(self.get("USERPROFILE"))
            .map(|home| PathBuf::from(home).join(relative))
    }

    /// The settings of the chosen profile. The credentials file wins over the config file.
    fn aws_profile(&self) -> BTreeMap<String, String> {
        let name = self.get("AWS_PROFILE").unwrap_or("default");
        let read = |variable, default| {
            let path = self
                .get(variable)
                .map(PathBuf::from)
                .or_else(|| self.in_home(default));
            path.and_then(|path| aws_profile::read(&path))
                .unwrap_or_default()
        };
        let config = read("AWS_CONFIG_FILE", ".aws/config");
        let mut profile = aws_profile::section(&config, &format!("profile {name}"));
        if name == "default" {
            profile.extend(aws_profile::section(&config, name));
        }
        profile.extend(aws_profile::section(
            &read("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
            name,
        ));
        profile
    }

    fn s3(&self, bucket: &str) -> Client {
        let profile = self.aws_profile();
        let mut builder = AmazonS3Builder::new()
            .with_client_options(client_options())
            .with_retry(retries());
        for (setting, key) in [("region", S3Key::Region), ("endpoint_url", S3Key::Endpoint)] {
            if let Some(value) = profile.get(setting) {
                builder = builder.with_config(key, value);
            }
        }
        for (key, value) in self.settings("AWS_") {
            builder = builder.with_config(key, value);
        }
        if let Some(region) = self.get("AWS_REGION").or(self.get("AWS_DEFAULT_REGION")) {
            builder = builder.with_region(region);
        }

        let has = |key| builder.get_config_value(&key).is_some();
        let in_environment = has(S3Key::AccessKeyId)
            || has(S3Key::SecretAccessKey)
            || (has(S3Key::WebIdentityTokenFile) && has(S3Key::RoleArn));
        let in_profile = profile
            .get("aws_access_key_id")
            .zip(profile.get("aws_secret_access_key"));
        // The keys of a profile that assumes a role are not the role's.
        let may_use_profile = !in_environment && !profile.contains_key("role_arn");
        if self.is_on("AWS_SKIP_SIGNATURE") {
            builder = builder
                .with_skip_signature(true)
                .with_access_key_id("unused")
                .with_secret_access_key("unused");
        } else if may_use_profile && let Some((id, secret)) = in_profile {
            builder = builder
                .with_access_key_id(id)
                .with_secret_access_key(secret);
            if let Some(token) = profile.get("aws_session_token") {
                builder = builder.with_token(token);
            }
        } else if !in_environment && !self.instance_credentials {
            return Err(format!(
                "there are no S3 credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY \
                 (for SSO or a role, `aws configure export-credentials --format env` prints \
                 them), {OR_THIS_MACHINE}"
            ));
        }
        let endpoint = builder
            .get_config_value(&S3Key::S3Endpoint)
            .or(builder.get_config_value(&S3Key::Endpoint));
        built(
            builder
                .with_allow_http(is_plain_http(endpoint))
                .with_bucket_name(bucket)
                .build(),
        )
    }

    fn google(&self, bucket: &str) -> Client {
        let options = client_options().with_allow_http(is_plain_http(self.get("GOOGLE_BASE_URL")));
        let mut builder = GoogleCloudStorageBuilder::new()
            .with_client_options(options)
            .with_retry(retries());
        let gcloud = self
            .get("CLOUDSDK_CONFIG")
            .map(PathBuf::from)
            .or_else(|| self.in_home(".config/gcloud"));
        let login = gcloud.map(|directory| directory.join("application_default_credentials.json"));
        if let Some(login) = login.filter(|file| file.is_file()) {
            builder = builder.with_application_credentials(login.to_string_lossy());
        }
        for (key, value) in self.settings("GOOGLE_") {
            builder = builder.with_config(key, value);
        }
        let sources = [
            GoogleKey::ServiceAccount,
            GoogleKey::ServiceAccountKey,
            GoogleKey::ApplicationCredentials,
        ];
        let has_credentials = self.get("GOOGLE_BEARER_TOKEN").is_some()
            || sources
                .iter()
                .any(|key| builder.get_config_value(key).is_some());
        if self.is_on("GOOGLE_SKIP_SIGNATURE") {
            builder = builder
                .with_skip_signature(true)
                .with_bearer_token("unused");
        } else if !has_credentials && !self.instance_credentials {
            return Err(format!(
                "there are no GCS credentials; run `gcloud auth application-default login`, set \
                 GOOGLE_APPLICATION_CREDENTIALS, {OR_THIS_MACHINE}"
            ));
        }
        built(builder.with_bucket_name(bucket).build())
    }

    /// `authority` is `container@account.dfs.core.windows.net`.
    fn azure(&self, authority: &str) -> Client {
        let (container, host) = authority
            .split_once('@')
            .ok_or("an Azure path needs the form container@account")?;
        let (account, domain) = plain_name(host)?.split_once('.').unwrap_or((host, ""));
        let mut builder = MicrosoftAzureBuilder::new()
            .with_client_options(client_options())
            .with_retry(retries());
        // The names that Azure's own CLI uses.
        for (name, key) in [
            ("AZURE_STORAGE_ACCOUNT", AzureKey::AccountName),
            ("AZURE_STORAGE_KEY", AzureKey::AccessKey),
        ] {
            if let Some(value) = self.get(name) {
                builder = builder.with_config(key, value);
            }
        }
        for (key, value) in self.settings("AZURE_") {
            builder = builder.with_config(key, value);
        }
        // The account is part of the host name, so the user has to be the one who names it.
        if builder.get_config_value(&AzureKey::AccountName).as_deref() != Some(account) {
            return Err(format!(
                "it is in the Azure account {account}; set AZURE_STORAGE_ACCOUNT to that to read \
                 it"
            ));
        }
        let endpoint = builder.get_config_value(&AzureKey::Endpoint);
        if endpoint.is_none() && !domain.ends_with(".core.windows.net") {
            return Err("it is not in Azure's public cloud; set AZURE_STORAGE_ENDPOINT".into());
        }

        let has = |key| builder.get_config_value(&key).is_some();
        let has_application = has(AzureKey::ClientId) && has(AzureKey::AuthorityId);
        let sources = [
            (has(AzureKey::Token), "bearer_token"),
            (has(AzureKey::AccessKey), "access_key"),
            (
                has_application && has(AzureKey::FederatedTokenFile),
                "workload_identity",
            ),
            (
                has_application && has(AzureKey::ClientSecret),
                "client_secret",
            ),
            (has(AzureKey::SasKey), "sas_token"),
            (self.is_on("AZURE_USE_AZURE_CLI"), "azure_cli"),
            (self.instance_credentials, "managed_identity"),
        ];
        let (_, source) = sources
            .into_iter()
            .find(|(available, _)| *available)
            .ok_or_else(|| {
                format!(
                    "there are no Azure credentials; set AZURE_STORAGE_KEY, \
                     AZURE_STORAGE_SAS_TOKEN or AZURE_USE_AZURE_CLI=true, {OR_THIS_MACHINE}"
                )
            })?;
        let builder = builder
            .with_credential_type(source)
            .with_allow_http(is_plain_http(endpoint));
        built(builder.with_container_name(plain_name(container)?).build())
    }
}

/// A bucket's name goes into a URL, where anything else could change the host or the path.
fn plain_name(name: &str) -> Result<&str, String> {
    let plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
    if plain {
        Ok(name)
    } else {
        Err("it does not name a bucket".into())
    }
}

/// The library refuses plain HTTP by default, but a user who writes `http://` has asked for it.
fn is_plain_http(endpoint: Option<impl AsRef<str>>) -> bool {
    endpoint.is_some_and(|endpoint| endpoint.as_ref().starts_with("http://"))
}

fn client_options() -> ClientOptions {
    ClientOptions::new()
        .with_connect_timeout(Duration::from_secs(5))
        .with_read_timeout(Duration::from_secs(20))
        .with_timeout(Duration::from_secs(300))
}

/// Few retries: the user is waiting, and storage that cannot be read is reported as unknown.
fn retries() -> RetryConfig {
    RetryConfig {
        max_retries: 2,
        retry_timeout: Duration::from_secs(15),
        ..RetryConfig::default()
    }
}

fn built(store: object_store::Result<impl ObjectStore>) -> Client {
    match store {
        Ok(store) => Ok(Arc::new(store)),
        Err(error) => Err(format!(
            "the storage settings in your environment do not work: {}",
            innermost_cause(&error)
        )),
    }
}
