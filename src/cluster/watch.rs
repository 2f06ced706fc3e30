//! Following a selection, across lost connections and expired watches.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::time::Duration;

use futures::stream::{BoxStream, LocalBoxStream, Peekable};
use futures::{StreamExt, TryStreamExt, stream};
use kube::api::{Api, DynamicObject};
use kube::runtime::watcher::{self, Event};
use tokio::time::Instant;

use super::requests::{api_resource, selectors};
use super::{ApiError, ApiServer};
use crate::model::{Object, Resource, Selection};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(200);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Each snapshot costs its reader time for every object in it, and every object may change. So the
/// larger a selection is, the longer its changes are gathered after a snapshot.
const GATHERING_PER_OBJECT: Duration = Duration::from_millis(4);
const LONGEST_GATHERING: Duration = Duration::from_secs(3);

struct Watch {
    api: ApiServer,
    selection: Selection,
    events: Option<Peekable<BoxStream<'static, watcher::Result<Event<DynamicObject>>>>>,
    objects: BTreeMap<(String, String), Object>,
    pause: Duration,
    /// No change is reported before this.
    gathers_until: Instant,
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
            gathers_until: Instant::now(),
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
        self.next_change().await?;
        // What has arrived is taken even when the time is over, or the snapshot would be stale.
        // An error or a new list ends the gathering, and is left for the next snapshot.
        while let Some(events) = &mut self.events
            && let Ok(Some(Ok(event))) =
                tokio::time::timeout_at(self.gathers_until, Pin::new(events).next_if(is_change))
                    .await
        {
            self.apply(event)?;
        }
        let count = u32::try_from(self.objects.len()).unwrap_or(u32::MAX);
        self.gathers_until = Instant::now()
            + GATHERING_PER_OBJECT
                .saturating_mul(count)
                .min(LONGEST_GATHERING);
        Ok(self.objects.values().cloned().collect())
    }

    /// Waits until the objects are whole, and differ from the last snapshot.
    async fn next_change(&mut self) -> Result<(), ApiError> {
        loop {
            let mut events = match self.events.take() {
                Some(events) => events,
                None => {
                    tokio::time::sleep(self.pause).await;
                    self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                    self.api.events(&self.selection, None).peekable()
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
            let is_whole = !matches!(event, Event::Init | Event::InitApply(_));
            self.apply(event)?;
            if is_whole {
                return Ok(());
            }
        }
    }

    fn apply(&mut self, event: Event<DynamicObject>) -> Result<(), ApiError> {
        match event {
            Event::Init => self.objects.clear(),
            Event::InitApply(object) => self.keep(object)?,
            Event::InitDone => {}
            Event::Apply(object) => {
                self.pause = FIRST_PAUSE;
                self.keep(object)?;
            }
            Event::Delete(object) => {
                let meta = object.metadata;
                self.objects.remove(&(
                    meta.namespace.unwrap_or_default(),
                    meta.name.unwrap_or_default(),
                ));
            }
        }
        Ok(())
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

fn is_change(event: &watcher::Result<Event<DynamicObject>>) -> bool {
    matches!(event, Ok(Event::Apply(_) | Event::Delete(_)))
}

pub(super) fn object_of(resource: Resource, object: DynamicObject) -> Result<Object, ApiError> {
    let value = serde_json::to_value(object).map_err(|_| ApiError::garbled())?;
    Object::new(resource, value).map_err(ApiError::Unavailable)
}
