//! Reads a list page by page, with the next page on its way while this one is worked through.

use bytes::Bytes;
use http::Method;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::task::JoinSet;

use super::api::{collection, selectors, url};
use super::{ApiError, ApiServer};
use crate::model::Selection;

/// Half of kubectl's, since two pages are in memory at a time.
const PAGE_SIZE: &str = "250";
/// There is one thread, so the next page moves only when the work on this one pauses.
const ITEMS_BETWEEN_PAUSES: usize = 8;

#[derive(Deserialize)]
struct Page<'b> {
    metadata: PageMeta,
    #[serde(borrow)]
    items: Option<Vec<&'b RawValue>>,
}

#[derive(Deserialize)]
struct PageMeta {
    #[serde(rename = "continue", default)]
    next: String,
}

impl ApiServer {
    /// Hands each item's JSON to `visit`.
    pub(super) async fn each_item(
        &self,
        selection: &Selection,
        mut visit: impl AsyncFnMut(&str) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        // A set of at most one, which cancels its request when dropped.
        let mut coming = JoinSet::new();
        if selection.can_match() {
            coming.spawn(self.page(selection, None));
        }
        while let Some(body) = coming.join_next().await {
            let body = body.map_err(|error| ApiError::Unavailable(error.to_string()))??;
            let page: Page = serde_json::from_slice(&body).map_err(|_| ApiError::garbled())?;
            if !page.metadata.next.is_empty() {
                coming.spawn(self.page(selection, Some(page.metadata.next)));
            }
            for (index, item) in page.items.into_iter().flatten().enumerate() {
                if index % ITEMS_BETWEEN_PAUSES == 0 && !coming.is_empty() {
                    tokio::task::yield_now().await;
                }
                visit(item.get()).await?;
            }
        }
        Ok(())
    }

    fn page(
        &self,
        selection: &Selection,
        token: Option<String>,
    ) -> impl Future<Output = Result<Bytes, ApiError>> + use<> {
        let mut query = selectors(selection);
        query.push(("limit", PAGE_SIZE.to_owned()));
        query.extend(token.map(|token| ("continue", token)));
        let (api, url) = (
            self.clone(),
            url(
                &collection(selection.resource, selection.namespace.as_deref()),
                &query,
            ),
        );
        async move { api.expect_success(Method::GET, url, None).await }
    }
}
