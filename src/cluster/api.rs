//! Sends requests to a live API server, and reads the replies.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderValue, header::ACCEPT};
use http_body_util::{BodyExt, Limited};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;

use super::ApiError;
use super::connect::ServerClock;
use super::requests::{self, Built, LARGEST_LOG};
use crate::model::{Action, LogRequest, Object, Resource, ServiceCall, ViewOf};

const LARGEST_REPLY: usize = 1 << 30;
/// For replies that come from a Service or a container, and not from the API server itself.
const LARGEST_PROXIED_REPLY: usize = 16 << 20;

/// A live cluster. `list.rs` and `watch.rs` add the methods that read a selection.
#[derive(Clone)]
pub struct ApiServer {
    pub(super) client: kube::Client,
    field_manager: String,
    pub(super) view_of: ViewOf,
    /// The longest that a request may take, retries included.
    pub request_timeout: Duration,
    pub clock: ServerClock,
}

impl ApiServer {
    pub fn new(
        client: kube::Client,
        clock: ServerClock,
        field_manager: &str,
        view_of: ViewOf,
    ) -> Self {
        Self {
            view_of,
            client,
            field_manager: field_manager.to_owned(),
            request_timeout: Duration::MAX,
            clock,
        }
    }

    /// Makes one write, and returns the object as the server stored it. A delete returns none.
    pub async fn act(&self, action: &Action, dry_run: bool) -> Result<Option<Object>, ApiError> {
        if (self.view_of)(action.object().resource).is_some() {
            let why = "it is derived from other objects, and cannot be written";
            return Err(ApiError::Unavailable(why.to_owned()));
        }
        let reply = self
            .send(requests::write(action, &self.field_manager, dry_run))
            .await?;
        match action {
            Action::Delete { .. } => Ok(None),
            _ => parse(action.object().resource, &reply).map(Some),
        }
    }

    /// What a Service answers to a GET through the API server's proxy.
    pub async fn call_service(&self, call: &ServiceCall) -> Result<Bytes, ApiError> {
        match self
            .send_limited(requests::service_proxy(call), LARGEST_PROXIED_REPLY)
            .await
        {
            // A 404 that names an object is the API server's own, about the Service.
            Err(ApiError::NotFound) => Err(ApiError::Unavailable(format!(
                "there is no {} {}",
                call.resource.kind, call.service
            ))),
            reply => reply,
        }
    }

    /// The last lines of a container's log.
    pub async fn log(&self, request: &LogRequest) -> Result<Bytes, ApiError> {
        let log = self
            .send_limited(requests::log(request), LARGEST_PROXIED_REPLY)
            .await?;
        // A log that reached the limit has lost its end, which is the part that matters, and may
        // stop in the middle of a secret.
        if log.len() >= LARGEST_LOG {
            return Err(ApiError::Unavailable(
                "its last lines are too long".to_owned(),
            ));
        }
        Ok(log)
    }

    /// Asks discovery, which everybody may read: RBAC answers 403 even for a type that does not
    /// exist.
    pub(super) async fn serves(&self, resource: Resource) -> bool {
        self.send(requests::discovery(resource)).await != Err(ApiError::NotServed)
    }

    /// The name that the server knows us by.
    pub async fn who_am_i(&self) -> Option<String> {
        let reply = self.send(requests::self_subject_review()).await.ok()?;
        let review: SelfSubjectReview = serde_json::from_slice(&reply).ok()?;
        review.status?.user_info?.username
    }

    /// The body of a successful reply.
    pub(super) async fn send(&self, request: Built) -> Result<Bytes, ApiError> {
        self.send_limited(request, LARGEST_REPLY).await
    }

    async fn send_limited(&self, request: Built, limit: usize) -> Result<Bytes, ApiError> {
        let mut request = request.map_err(|error| ApiError::Rejected(error.to_string()))?;
        request
            .headers_mut()
            .insert(ACCEPT, HeaderValue::from_static("application/json"));
        let exchange = async {
            let response = self
                .client
                .send(request.map(kube::client::Body::from))
                .await;
            let (head, body) = response
                .map_err(|error| ApiError::from_kube(&error))?
                .into_parts();
            // The frames are copied one by one. Collecting them first would hold a large page
            // twice.
            let (mut frames, mut body) = (Limited::new(body, limit), Vec::new());
            while let Some(frame) = frames.frame().await {
                let frame = frame.map_err(|error| {
                    ApiError::Unavailable(format!("the reply broke off: {error}"))
                })?;
                body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            }
            if head.status.is_success() {
                Ok(Bytes::from(body))
            } else {
                Err(ApiError::from_reply(head.status, &body))
            }
        };
        let timed_out =
            |_| ApiError::Unavailable("no answer from the API server within --timeout".to_owned());
        tokio::time::timeout(self.request_timeout, exchange)
            .await
            .map_err(timed_out)?
    }
}

pub(super) fn parse(resource: Resource, json: &[u8]) -> Result<Object, ApiError> {
    let value = serde_json::from_slice(json).map_err(|_| ApiError::garbled())?;
    Object::new(resource, value).map_err(ApiError::Unavailable)
}
