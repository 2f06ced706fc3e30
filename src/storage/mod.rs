//! Read-only access to checkpoint storage, with the user's own credentials.
//!
//! Paths come from the cluster, so they choose only what is read: never the endpoint, and never a local file outside a
//! directory that the user mapped.

mod aws_profile;
mod clients;
mod local;
mod map;
mod remote;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use object_store::ObjectStore;

use self::clients::Environment;
use self::map::{Mapping, Place};
use crate::model::{Fact, Listing, StoragePath, StoredFile, Switch};

/// Only descriptions of state are ever read, never the state itself.
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_LISTED_FILES: usize = 1_000_000;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct StorageFlags {
    /// Read storage paths that start with FROM at TO instead: a local directory or another bucket. A file: path names
    /// the pod's disk, and is read only through such a map
    #[arg(long, value_name = "FROM=TO", value_parser = checked_mapping)]
    pub storage_map: Vec<String>,

    /// With no storage credentials in the environment, use those of this machine, from its cloud's metadata service
    #[arg(long, switch = false)]
    pub storage_instance_credentials: bool,
}

fn checked_mapping(text: &str) -> Result<String, StorageError> {
    Mapping::parse(text).map(|_| text.to_owned())
}

#[derive(Debug, thiserror::Error)]
#[error("--storage-map takes FROM=TO, as in file:///flink-data=/mnt/copy, but {0}")]
pub struct StorageError(&'static str);

/// Why a read gave nothing.
enum ReadError {
    Absent,
    Forbidden,
    Other(String),
}

type Read<T> = Result<T, ReadError>;

impl From<String> for ReadError {
    fn from(reason: String) -> Self {
        Self::Other(reason)
    }
}

fn too_large() -> ReadError {
    ReadError::Other(format!(
        "it is larger than {} MiB, which is this plugin's limit",
        MAX_FILE_BYTES >> 20
    ))
}

fn too_many() -> ReadError {
    ReadError::Other(format!(
        "it holds more than {MAX_LISTED_FILES} files, which is this plugin's limit"
    ))
}

fn fact<T>(read: Read<T>) -> Fact<T> {
    match read {
        Ok(value) => Fact::Present(value),
        Err(ReadError::Absent) => Fact::Absent,
        Err(ReadError::Forbidden) => Fact::Forbidden,
        Err(ReadError::Other(reason)) => Fact::Unknown(reason),
    }
}

/// Files by their path below the listed prefix.
type Entries = Vec<(String, StoredFile)>;

pub struct Storage {
    mappings: Vec<Mapping>,
    environment: Environment,
    /// One client for each service and bucket, made when it is first needed.
    clients: Mutex<HashMap<(String, String), Arc<dyn ObjectStore>>>,
}

impl Storage {
    pub fn new(flags: &StorageFlags) -> Result<Self, StorageError> {
        Self::within(
            flags,
            std::env::vars_os()
                .filter_map(|(k, v)| Some((k.into_string().ok()?, v.into_string().ok()?))),
        )
    }

    fn within(
        flags: &StorageFlags,
        variables: impl Iterator<Item = (String, String)>,
    ) -> Result<Self, StorageError> {
        Ok(Self {
            mappings: flags
                .storage_map
                .iter()
                .map(|text| Mapping::parse(text))
                .collect::<Result<_, _>>()?,
            environment: Environment::new(variables, flags.storage_instance_credentials),
            clients: Mutex::default(),
        })
    }

    pub async fn file(&self, path: &str) -> Fact<Vec<u8>> {
        fact(self.read_file(path).await)
    }

    /// Every file below `prefix`, spelled with that prefix wherever it was mapped to. A prefix that does not exist has
    /// no files. `progress` is told how many have been seen so far.
    pub async fn listing(&self, prefix: &str, progress: &dyn Fn(u64)) -> Fact<Listing> {
        fact(self.read_listing(prefix, progress).await)
    }

    async fn read_file(&self, path: &str) -> Read<Vec<u8>> {
        match map::resolve(&self.mappings, &parse(path)?)? {
            Place::Local(place) => off_thread(move || place.read()).await,
            Place::Remote(path) => remote::read(&*self.client(&path)?, &path).await,
        }
    }

    async fn read_listing(&self, prefix: &str, progress: &dyn Fn(u64)) -> Read<Listing> {
        let prefix = parse(prefix)?;
        let entries = match map::resolve(&self.mappings, &prefix)? {
            Place::Local(place) => off_thread(move || place.list()).await?,
            Place::Remote(path) => remote::list(&*self.client(&path)?, &path, progress).await?,
        };
        progress(entries.len() as u64);
        let files = entries
            .into_iter()
            .map(|(relative, file)| (prefix.join(&relative).to_string(), file));
        Ok(Listing {
            files: files.collect(),
        })
    }

    fn client(&self, path: &StoragePath) -> Read<Arc<dyn ObjectStore>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path.service().to_owned(), path.authority.clone());
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client = self.environment.client(path)?;
        clients.insert(key, client.clone());
        Ok(client)
    }
}

fn parse(path: &str) -> Read<StoragePath> {
    StoragePath::parse(path)
        .ok_or_else(|| ReadError::Other("it is neither an absolute path nor a URI".into()))
}

/// A mounted volume can be slow, and must not hold up signals and other reads.
async fn off_thread<T: Send + 'static>(read: impl FnOnce() -> Read<T> + Send + 'static) -> Read<T> {
    tokio::task::spawn_blocking(read)
        .await
        .map_err(|error| ReadError::Other(error.to_string()))?
}
