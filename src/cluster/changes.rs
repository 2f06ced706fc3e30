//! Follows a selection one object at a time, and keeps none of them.

use std::time::Duration;

use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryStreamExt, future, stream};
use kube::runtime::watcher::{self, Event};

use super::watch::{FIRST_PAUSE, LONGEST_PAUSE, object_of};
use super::{ApiError, ApiServer};
use crate::model::{Object, Selection};

/// A page is held in memory whole, and parsed it is several times its size.
const PAGE_SIZE: u32 = 50;

/// One thing that a watch reports.
pub enum Change {
    /// The selection is listed anew. What is not `Seen` before `Listed` is gone.
    Listing,
    Listed,
    Seen(Object),
    /// It was deleted, or has left the selection.
    Gone(Object),
}

impl ApiServer {
    /// Every object of the selection, and then each change. It never ends: after an error it goes on
    /// from where it was, or lists again.
    pub fn changes(
        &self,
        selection: &Selection,
    ) -> LocalBoxStream<'static, Result<Change, ApiError>> {
        let resource = selection.resource;
        if let Some(view) = (self.view_of)(resource) {
            let derive = |change| {
                future::ok(match change {
                    Change::Seen(source) => view.of(&source).map(Change::Seen),
                    Change::Gone(source) => view.of(&source).map(Change::Gone),
                    other => Some(other),
                })
            };
            let sources = self.changes(&view.source_of(selection));
            return sources.try_filter_map(derive).boxed_local();
        }
        let events = self.events(selection, Some(PAGE_SIZE));
        stream::unfold(
            (events, Duration::ZERO),
            move |(mut events, pause)| async move {
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                let change = match events.next().await? {
                    Ok(Event::Init) => Ok(Change::Listing),
                    Ok(Event::InitDone) => Ok(Change::Listed),
                    Ok(Event::InitApply(object) | Event::Apply(object)) => {
                        object_of(resource, object).map(Change::Seen)
                    }
                    Ok(Event::Delete(object)) => object_of(resource, object).map(Change::Gone),
                    Err(
                        watcher::Error::InitialListFailed(error)
                        | watcher::Error::WatchStartFailed(error)
                        | watcher::Error::WatchFailed(error),
                    ) => Err(ApiError::from_kube(&error)),
                    Err(_) => Err(ApiError::Unavailable("the watch has expired".to_owned())),
                };
                let pause = match change {
                    Err(_) => (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE),
                    // This comes before each attempt at a list, and so is no sign of success.
                    Ok(Change::Listing) => pause,
                    Ok(_) => Duration::ZERO,
                };
                Some((change, (events, pause)))
            },
        )
        .boxed_local()
    }
}
