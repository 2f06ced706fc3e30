//! Following a selection, across lost connections and expired watches.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::stream::{BoxStream, LocalBoxStream};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Api, DynamicObject};
use kube::runtime::watcher::{self, Event};

use super::requests::{api_resource, selectors};
use super::{ApiError, ApiServer};
use crate::model::{Object, Resource, Selection};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(200);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(5);

struct Watch {
    api: ApiServer,
    selection: Selection,
    events: Option<BoxStream<'static, watcher::Result<Event<DynamicObject>>>>,
    objects: BTreeMap<(String, String), Object>,
    pause: Duration,
}

impl ApiServer {
    /// The whole selection, at the start and after each change. It never ends: after an error it
    /// lists again, which for a user who may list but not watch comes down to slow polling.
    pub fn watch(
        &self,
        selection: &Selection,
    ) -> LocalBoxStream<'static, Result<Vec<Object>, ApiError>> {
        if let Some(view) = (self.view_of)(selection.resource) {
            let sources = self.watch(&view.source_of(selection));
            return sources.map_ok(|all| view.of_each(&all)).boxed_local();
        }
        if !selection.can_match() {
            return stream::pending().boxed_local();
        }
        let watch = Watch {
            api: self.clone(),
            selection: selection.clone(),
            events: None,
            objects: BTreeMap::new(),
            pause: Duration::ZERO,
        };
        stream::unfold(watch, async |mut watch| {
            Some((watch.next_snapshot().await, watch))
        })
        .boxed_local()
    }

    /// The events of a list and a watch, as kube gives them.
    pub(super) fn events(
        &self,
        selection: &Selection,
        page_size: Option<u32>,
    ) -> BoxStream<'static, watcher::Result<Event<DynamicObject>>> {
        let (resource, client) = (api_resource(selection.resource), self.client.clone());
        let api = match &selection.namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        };
        let (selectors, usual) = (selectors(selection), watcher::Config::default());
        let config = watcher::Config {
            label_selector: selectors.label_selector,
            field_selector: selectors.field_selector,
            page_size: page_size.or(usual.page_size),
            ..usual
        };
        watcher::watcher(api, config).boxed()
    }
}

impl Watch {
    async fn next_snapshot(&mut self) -> Result<Vec<Object>, ApiError> {
        loop {
            let mut events = match self.events.take() {
                Some(events) => events,
                None => {
                    tokio::time::sleep(self.pause).await;
                    self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                    self.api.events(&self.selection, None)
                }
            };
            let event = match events.next().await {
                Some(Ok(event)) => event,
                Some(Err(watcher::Error::InitialListFailed(error))) => {
                    return Err(ApiError::from_kube(&error));
                }
                Some(Err(_)) | None => continue,
            };
            self.events = Some(events);
            match event {
                Event::Init => self.objects.clear(),
                Event::InitApply(object) => self.keep(object)?,
                Event::InitDone => break,
                Event::Apply(object) => {
                    self.pause = FIRST_PAUSE;
                    self.keep(object)?;
                    break;
                }
                Event::Delete(object) => {
                    let meta = object.metadata;
                    self.objects.remove(&(
                        meta.namespace.unwrap_or_default(),
                        meta.name.unwrap_or_default(),
                    ));
                    break;
                }
            }
        }
        Ok(self.objects.values().cloned().collect())
    }

    fn keep(&mut self, object: DynamicObject) -> Result<(), ApiError> {
        let object = object_of(self.selection.resource, object)?;
        self.objects.insert(
            (object.namespace().to_owned(), object.name().to_owned()),
            object,
        );
        Ok(())
    }
}

pub(super) fn object_of(resource: Resource, object: DynamicObject) -> Result<Object, ApiError> {
    let value = serde_json::to_value(object).map_err(|_| ApiError::garbled())?;
    Object::new(resource, value).map_err(ApiError::Unavailable)
}
