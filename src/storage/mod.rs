//! Read-only access to checkpoint storage, with the user's own credentials.
//!
//! Paths come from the cluster, so they choose only what is read: never the endpoint, and never a
//! local file outside a directory that the user mapped.

mod aws_profile;
mod clients;
mod local;
mod map;
mod read;
mod remote;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use object_store::ObjectStore;

use self::clients::Environment;
pub use self::map::Mapping;
use self::map::Place;
use self::read::{Read, ReadError, into_fact};
use crate::model::{Fact, Listing, StoragePath};

/// Reads files and listings at the paths that Flink names.
pub struct Storage {
    mappings: Vec<Mapping>,
    environment: Environment,
    /// One client for each service and bucket, made when it is first needed.
    clients: Mutex<HashMap<(String, String), Arc<dyn ObjectStore>>>,
}

impl Storage {
    /// Takes its credentials from the environment. Only with `instance_credentials` may it ask the
    /// cloud's metadata service for those of this machine.
    pub fn new(mappings: Vec<Mapping>, instance_credentials: bool) -> Self {
        let variables = std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self::within(mappings, Environment::new(variables, instance_credentials))
    }

    fn within(mappings: Vec<Mapping>, environment: Environment) -> Self {
        Self {
            mappings,
            environment,
            clients: Mutex::default(),
        }
    }

    /// The content of the file at `path`.
    pub async fn file(&self, path: &str) -> Fact<Vec<u8>> {
        into_fact(self.read_file(path).await)
    }

    /// The file that the user has named, or the one called `name` in that directory. Unlike a path
    /// from the cluster, it may be on this machine.
    pub async fn typed_file(&self, path: &str, name: &str) -> Fact<Vec<u8>> {
        if let Ok(mut local) = std::fs::canonicalize(path) {
            if local.is_dir() {
                local.push(name);
            }
            let relative = local.file_name().unwrap_or_default().into();
            local.pop();
            let place = local::LocalPlace {
                root: local,
                relative,
            };
            return into_fact(off_thread(move || place.read()).await);
        }
        match StoragePath::parse(path) {
            Some(parsed) if path.contains(":/") || !self.mappings.is_empty() => {
                let file = if parsed.name() == name {
                    parsed
                } else {
                    parsed.join(name)
                };
                self.file(&file.to_string()).await
            }
            _ => Fact::Absent,
        }
    }

    /// Every file below `prefix`, spelled with that prefix wherever it was mapped to. A prefix that
    /// does not exist has no files. `progress` is told how many have been seen so far.
    pub async fn listing(&self, prefix: &str, progress: &dyn Fn(u64)) -> Fact<Listing> {
        into_fact(self.read_listing(prefix, progress).await)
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
