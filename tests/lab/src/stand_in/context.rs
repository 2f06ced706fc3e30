//! What a stand-in reads and writes through.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::cache::{self, Cache};
use crate::object::{merged, now, without_nulls};
use crate::process::lock;
use crate::wait::{PATIENCE, poll};
use crate::{Api, Kind, Namespace, Object, kind, runtime};

const IDLE: Duration = Duration::from_secs(3600);

/// Reads cost no request, and show the stand-in's own writes at once.
pub struct Context {
    namespace: Namespace,
    caches: HashMap<Kind, Arc<Mutex<Cache>>>,
    watches: Vec<JoinHandle<()>>,
    delay: Cell<Duration>,
}

impl Context {
    pub(super) fn new(namespace: Namespace, kinds: &[Kind], wake: &SyncSender<()>) -> Result<Self> {
        let caches: HashMap<Kind, Arc<Mutex<Cache>>> =
            kinds.iter().map(|kind| (*kind, Arc::default())).collect();
        let watch = |(kind, cache): (&Kind, &Arc<Mutex<Cache>>)| {
            runtime().spawn(cache::watch(
                namespace.api().clone(),
                *kind,
                cache.clone(),
                wake.clone(),
            ))
        };
        let watches = caches.iter().map(watch).collect();
        let context = Self {
            namespace,
            caches,
            watches,
            delay: Cell::new(IDLE),
        };
        poll(PATIENCE, || {
            context
                .caches
                .values()
                .all(|cache| lock(cache).is_filled)
                .then_some(())
        })
        .context("a stand-in could not list what it watches")?;
        Ok(context)
    }

    pub fn namespace(&self) -> &Namespace {
        &self.namespace
    }

    /// For requests that bypass the cache.
    pub fn api(&self) -> &Api {
        self.namespace.api()
    }

    /// Asks for another pass after this long, even if nothing changes.
    pub fn again_in(&self, delay: Duration) {
        self.delay.set(self.delay.get().min(delay));
    }

    pub(super) fn take_delay(&self) -> Duration {
        self.delay.replace(IDLE)
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<Arc<Value>> {
        lock(self.cache(kind)).objects.get(name).cloned()
    }

    /// In order of name.
    pub fn list(&self, kind: Kind) -> Vec<Arc<Value>> {
        self.prefixed(kind, "")
    }

    /// Those whose name starts so. Quick even among thousands.
    pub fn prefixed(&self, kind: Kind, prefix: &str) -> Vec<Arc<Value>> {
        let cache = lock(self.cache(kind));
        let from_prefix = cache.objects.range(prefix.to_owned()..);
        from_prefix
            .take_while(|(name, _)| name.starts_with(prefix))
            .map(|(_, object)| object.clone())
            .collect()
    }

    /// Those that have all these labels.
    pub fn select(&self, kind: Kind, labels: &[(&str, &str)]) -> Vec<Arc<Value>> {
        let mut objects = self.list(kind);
        objects.retain(|object| {
            labels
                .iter()
                .all(|(key, value)| object.label(key) == Some(value))
        });
        objects
    }

    pub fn create(&self, object: &Value) -> Result<Arc<Value>> {
        self.api()
            .create(object)
            .map(|written| self.remember(written))
    }

    /// Server-side apply. It always costs a request, so call it only when something differs.
    pub fn apply(&self, object: &Value) -> Result<Arc<Value>> {
        self.api()
            .apply(object)
            .map(|written| self.remember(written))
    }

    /// Fails with 409 if the object has changed since it was read.
    pub fn replace(&self, object: &Value) -> Result<Arc<Value>> {
        self.api()
            .replace(object)
            .map(|written| self.remember(written))
    }

    /// A merge patch, or a JSON patch if given an array.
    pub fn patch(&self, kind: Kind, name: &str, patch: &Value) -> Result<Arc<Value>> {
        self.api()
            .patch(kind, name, patch)
            .map(|written| self.remember(written))
    }

    /// Replaces the status of this very object, not of a namesake. No request is made if it is so
    /// already.
    pub fn set_status(&self, object: &Value, status: &Value) -> Result<()> {
        let kind = Kind::of(object).context("not a kind that the lab knows")?;
        let status = without_nulls(status);
        let cached = self
            .caches
            .get(&kind)
            .and_then(|cache| lock(cache).objects.get(object.name()).cloned());
        if cached.as_deref().unwrap_or(object)["status"] != status {
            let patch = json!([
                {"op": "test", "path": "/metadata/uid", "value": object.uid()},
                {"op": "add", "path": "/status", "value": status},
            ]);
            self.remember(self.api().patch_status(kind, object.name(), &patch)?);
        }
        Ok(())
    }

    /// Deleting what is absent is no error.
    pub fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        self.delete_with(kind, name, &json!({"propagationPolicy": "Background"}))
    }

    /// `options` are `DeleteOptions`.
    pub fn delete_with(&self, kind: Kind, name: &str, options: &Value) -> Result<()> {
        let known = self
            .caches
            .get(&kind)
            .and_then(|cache| lock(cache).objects.get(name).cloned());
        self.api().delete_with(kind, name, options)?;
        if let Some(known) = known {
            // Finalizers or a grace period may keep it for now.
            match self.api().get(kind, name)? {
                Some(kept) => drop(self.remember(kept)),
                None => lock(self.cache(kind)).forget(&known),
            }
        }
        Ok(())
    }

    /// Records an event; `severity` is `Normal` or `Warning`. A repeat raises the count of the
    /// first.
    pub fn event(
        &self,
        about: &Value,
        source: &str,
        severity: &str,
        reason: &str,
        message: &str,
    ) -> Result<()> {
        self.repeated_event(about, source, (severity, reason, message), 1)
    }

    /// The same, as if it had happened several times.
    pub fn repeated_event(
        &self,
        about: &Value,
        source: &str,
        what: (&str, &str, &str),
        times: u64,
    ) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        (about.uid(), source, what).hash(&mut hasher);
        let name = format!("{:.200}.{:016x}", about.name(), hasher.finish());
        let (severity, reason, message) = what;
        let first = self.api().create(&json!({
            "apiVersion": "v1", "kind": "Event", "metadata": {"name": name},
            "involvedObject": {
                "apiVersion": about["apiVersion"], "kind": about["kind"], "name": about.name(), "uid": about.uid(),
                "namespace": self.namespace.name(),
            },
            "type": severity, "reason": reason, "message": message, "source": {"component": source},
            "count": times, "firstTimestamp": now(), "lastTimestamp": now(),
        }));
        match first {
            Err(error) if crate::ApiError::code_of(&error) == Some(409) => {
                let count = self
                    .api()
                    .get(kind::EVENT, &name)?
                    .and_then(|event| event["count"].as_u64());
                let repeat =
                    json!({"count": count.unwrap_or_default() + times, "lastTimestamp": now()});
                self.api().patch(kind::EVENT, &name, &repeat).map(drop)
            }
            other => other.map(drop),
        }
    }

    fn remember(&self, written: Value) -> Arc<Value> {
        let written = Arc::new(merged(
            written,
            json!({"metadata": {"managedFields": null}}),
        ));
        if let Some(cache) = Kind::of(&written).and_then(|kind| self.caches.get(&kind)) {
            lock(cache).store(written.clone());
        }
        written
    }

    fn cache(&self, kind: Kind) -> &Mutex<Cache> {
        self.caches
            .get(&kind)
            .unwrap_or_else(|| panic!("the stand-in reads {} but does not watch it", kind.kind))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.watches.iter().for_each(JoinHandle::abort);
    }
}
