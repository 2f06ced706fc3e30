//! Reads a list page by page, with the next page on its way while this one is worked through.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::task::JoinSet;

use super::api::parse;
use super::{ApiError, ApiServer, requests};
use crate::model::{Key, Object, Selection, resources};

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
    /// A named selection that matches nothing is an empty list; a type that is not served is an
    /// error.
    pub async fn objects(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        match (self.view_of)(selection.resource) {
            Some(view) => Ok(view.of_each(&self.served(&view.source_of(selection)).await?)),
            None => self.served(selection).await,
        }
    }

    async fn served(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        let (resource, namespace) = (selection.resource, selection.namespace.as_deref());
        let name_is_unique =
            namespace.is_some() || [resources::CRDS, resources::NODES].contains(&resource);
        if let Some(Key::Name(name)) = &selection.key
            && name_is_unique
            && selection.can_match()
        {
            return match self.send(requests::get(resource, namespace, name)).await {
                Ok(body) => Ok(vec![parse(resource, &body)?]),
                Err(ApiError::NotFound) => Ok(Vec::new()),
                Err(error) => Err(error),
            };
        }
        let mut objects = Vec::new();
        self.each_item(selection, async |item| {
            objects.push(parse(resource, item.as_bytes())?);
            Ok(())
        })
        .await?;
        Ok(objects)
    }

    /// Hands each item's JSON to `visit`.
    pub(super) async fn each_item(
        &self,
        selection: &Selection,
        mut visit: impl AsyncFnMut(&str) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        // The set holds at most one request, and cancels it when dropped.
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
        let (api, request) = (self.clone(), requests::page(selection, token));
        async move { api.send(request).await }
    }
}
