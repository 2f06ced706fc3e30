//! The objects of one kind, kept current by a watch and by the stand-in's own writes.

use std::collections::{BTreeMap, HashSet};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, TypeMeta};
use kube::runtime::watcher::{self, Event};
use serde_json::Value;

use crate::process::lock;
use crate::{Api, Kind, Object};

#[derive(Default)]
pub(super) struct Cache {
    pub objects: BTreeMap<String, Arc<Value>>,
    pub is_filled: bool,
    /// The watch lags behind our writes, and must not bring back what we deleted.
    deleted_uids: HashSet<String>,
}

impl Cache {
    pub fn store(&mut self, object: Arc<Value>) {
        let version = |object: &Value| object.text("/metadata/resourceVersion").parse::<u64>().ok();
        let is_newer = self
            .objects
            .get(object.name())
            .is_none_or(|known| version(known) < version(&object));
        if is_newer && !self.deleted_uids.contains(object.uid()) {
            self.objects.insert(object.name().into(), object);
        }
    }

    pub fn forget(&mut self, object: &Value) {
        self.deleted_uids.insert(object.uid().into());
        if self
            .objects
            .get(object.name())
            .is_some_and(|known| known.uid() == object.uid())
        {
            self.objects.remove(object.name());
        }
    }
}

pub(super) async fn watch(api: Api, kind: Kind, cache: Arc<Mutex<Cache>>, wake: SyncSender<()>) {
    let gvk = GroupVersionKind::gvk(kind.group(), kind.version(), kind.kind);
    let resource = ApiResource::from_gvk_with_plural(&gvk, kind.plural);
    let objects = match kind.namespaced {
        true => {
            kube::Api::<DynamicObject>::namespaced_with(api.client(), api.namespace(), &resource)
        }
        false => kube::Api::all_with(api.client(), &resource),
    };
    let plain = |mut object: DynamicObject| {
        object.metadata.managed_fields = None;
        object.types = Some(TypeMeta {
            api_version: kind.api_version.into(),
            kind: kind.kind.into(),
        });
        Arc::new(serde_json::to_value(object).unwrap_or_default())
    };
    let mut events = watcher::watcher(objects, watcher::Config::default()).boxed();
    let mut not_listed = BTreeMap::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => not_listed = lock(&cache).objects.clone(),
            Ok(Event::InitApply(object) | Event::Apply(object)) => {
                let object = plain(object);
                not_listed.remove(object.name());
                lock(&cache).store(object);
            }
            Ok(Event::InitDone) => {
                let mut cache = lock(&cache);
                std::mem::take(&mut not_listed)
                    .values()
                    .for_each(|object| cache.forget(object));
                cache.is_filled = true;
            }
            Ok(Event::Delete(object)) => lock(&cache).forget(&plain(object)),
            Err(error) => {
                let not_served = matches!(&error, watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404);
                lock(&cache).is_filled |= not_served;
                tokio::time::sleep(Duration::from_millis(if not_served { 1000 } else { 200 }))
                    .await;
                continue;
            }
        }
        let _ = wake.try_send(());
    }
}
