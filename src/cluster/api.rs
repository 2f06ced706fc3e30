//! Requests to a live API server.

use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Limited};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::ApiError;
use super::connect::ServerClock;
use crate::model::{Action, Key, LogRequest, Object, Resource, Selection, ServiceCall};

const LARGEST_REPLY: usize = 1 << 30;
const LARGEST_SERVICE_REPLY: usize = 16 << 20;
/// Enough to reach back over a JVM's shutdown messages to the stack trace that caused them.
const LOG_LINES: usize = 400;
const LARGEST_LOG: usize = 1 << 20;
const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b':');

#[derive(Clone)]
pub struct ApiServer {
    pub(super) client: kube::Client,
    field_manager: String,
    /// The longest that a request may take, retries included.
    pub patience: Duration,
    pub clock: ServerClock,
}

impl ApiServer {
    pub fn new(client: kube::Client, clock: ServerClock, field_manager: &str) -> Self {
        Self {
            client,
            field_manager: field_manager.to_owned(),
            patience: Duration::MAX,
            clock,
        }
    }

    /// A named selection that matches nothing is an empty list; a type that is not served is an error.
    pub async fn objects(&self, selection: &Selection) -> Result<Vec<Object>, ApiError> {
        let whole_address =
            selection.namespace.is_some() || selection.resource == crate::model::resources::CRDS;
        if let Some(Key::Name(name)) = &selection.key
            && whole_address
            && selection.can_match()
        {
            let mut path = collection(selection.resource, selection.namespace.as_deref());
            path.push(name);
            return match self
                .expect_success(Method::GET, url(&path, &[]), None)
                .await
            {
                Ok(body) => Ok(vec![parse(selection.resource, &body)?]),
                Err(ApiError::NotFound) => Ok(Vec::new()),
                Err(error) => Err(error),
            };
        }
        let mut objects = Vec::new();
        self.each_item(selection, async |item| {
            parse(selection.resource, item.as_bytes()).map(|it| objects.push(it))
        })
        .await?;
        Ok(objects)
    }

    /// The object as the server stored it, where the reply holds it.
    pub async fn act(&self, action: &Action, dry_run: bool) -> Result<Option<Object>, ApiError> {
        let object = action.object();
        let mut path = collection(object.resource, Some(&object.namespace));
        let mut query = vec![
            ("fieldManager", self.field_manager.clone()),
            ("fieldValidation", "Strict".to_owned()),
        ];
        query.extend(dry_run.then(|| ("dryRun", "All".to_owned())));
        let (method, body) = match action {
            Action::Create { body, .. } => (Method::POST, body.clone()),
            Action::Patch { operations, .. } => (Method::PATCH, operations.clone().into()),
            Action::Delete { uid, .. } => {
                query.clear();
                // With a body, the server reads the options from there alone.
                let dry_run = if dry_run { json!(["All"]) } else { json!([]) };
                (
                    Method::DELETE,
                    json!({"preconditions": {"uid": uid}, "propagationPolicy": "Background", "dryRun": dry_run}),
                )
            }
        };
        if method != Method::POST {
            path.push(&object.name);
        }
        let reply = self
            .expect_success(method.clone(), url(&path, &query), Some(&body))
            .await?;
        if method == Method::DELETE {
            Ok(None)
        } else {
            parse(object.resource, &reply).map(Some)
        }
    }

    pub async fn call_service(&self, call: &ServiceCall) -> Result<Bytes, ApiError> {
        let service = format!("{}:{}", call.service, call.port);
        let mut path = collection(crate::model::resources::SERVICES, Some(&call.namespace));
        path.extend([service.as_str(), "proxy"]);
        path.extend(
            call.path
                .iter()
                .map(String::as_str)
                .filter(|segment| !segment.starts_with('.')),
        );
        match self
            .send(Method::GET, url(&path, &[]), None, LARGEST_SERVICE_REPLY)
            .await?
        {
            (code, body) if code.is_success() => Ok(body),
            (code, body) => Err(match ApiError::from_reply(code, &body) {
                // A 404 that names an object is the API server's own, about the Service.
                ApiError::NotFound => {
                    ApiError::Unavailable(format!("there is no Service {}", call.service))
                }
                other => other,
            }),
        }
    }

    /// The last lines of a container's log.
    pub async fn log(&self, request: &LogRequest) -> Result<Bytes, ApiError> {
        let mut path = collection(crate::model::resources::PODS, Some(&request.namespace));
        path.extend([request.pod.as_str(), "log"]);
        let query = [
            ("container", request.container.clone()),
            ("previous", request.previous.to_string()),
            ("tailLines", LOG_LINES.to_string()),
            ("limitBytes", LARGEST_LOG.to_string()),
        ];
        match self
            .send(Method::GET, url(&path, &query), None, LARGEST_SERVICE_REPLY)
            .await?
        {
            // The limit cuts off the end, which is what we want, and may cut a secret in half.
            (code, body) if code.is_success() && body.len() >= LARGEST_LOG => Err(
                ApiError::Unavailable("its last lines are too long".to_owned()),
            ),
            (code, body) if code.is_success() => Ok(body),
            (code, body) => Err(ApiError::from_reply(code, &body)),
        }
    }

    /// Asks discovery, which everybody may read: RBAC answers 403 even for a type that does not exist.
    pub(super) async fn serves(&self, resource: Resource) -> bool {
        let discovery = url(&["apis", resource.group, resource.version], &[]);
        self.expect_success(Method::GET, discovery, None).await != Err(ApiError::NotServed)
    }

    /// The name that the server knows us by.
    pub async fn who_am_i(&self) -> Option<String> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let url = url(
            &["apis", "authentication.k8s.io", "v1", "selfsubjectreviews"],
            &[],
        );
        let reply = self
            .expect_success(Method::POST, url, Some(&review))
            .await
            .ok()?;
        let review: k8s_openapi::api::authentication::v1::SelfSubjectReview =
            serde_json::from_slice(&reply).ok()?;
        review.status?.user_info?.username
    }

    pub(super) async fn expect_success(
        &self,
        method: Method,
        url: String,
        body: Option<&Value>,
    ) -> Result<Bytes, ApiError> {
        match self.send(method, url, body, LARGEST_REPLY).await? {
            (code, body) if code.is_success() => Ok(body),
            (code, body) => Err(ApiError::from_reply(code, &body)),
        }
    }

    async fn send(
        &self,
        method: Method,
        url: String,
        body: Option<&Value>,
        limit: usize,
    ) -> Result<(StatusCode, Bytes), ApiError> {
        let content_type = if method == Method::PATCH {
            "application/json-patch+json"
        } else {
            "application/json"
        };
        let mut request = Request::builder()
            .method(method)
            .uri(url)
            .header(header::ACCEPT, "application/json");
        if body.is_some() {
            request = request.header(header::CONTENT_TYPE, content_type);
        }
        let body = body.map_or_else(kube::client::Body::empty, |body| {
            body.to_string().into_bytes().into()
        });
        let request = request
            .body(body)
            .map_err(|error| ApiError::Rejected(error.to_string()))?;
        let exchange = async {
            let (head, body) = self
                .client
                .send(request)
                .await
                .map_err(|error| ApiError::from_kube(&error))?
                .into_parts();
            // Frame by frame: collecting them first would hold a large page twice.
            let (mut frames, mut body) = (Limited::new(body, limit), Vec::new());
            while let Some(frame) = frames.frame().await {
                let frame = frame.map_err(|error| {
                    ApiError::Unavailable(format!("the reply broke off: {error}"))
                })?;
                body.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            }
            Ok((head.status, body.into()))
        };
        let silent =
            |_| ApiError::Unavailable("no answer from the API server within --timeout".to_owned());
        tokio::time::timeout(self.patience, exchange)
            .await
            .map_err(silent)?
    }
}

pub(super) fn parse(resource: Resource, json: &[u8]) -> Result<Object, ApiError> {
    Object::new(
        resource,
        serde_json::from_slice(json).map_err(|_| ApiError::garbled())?,
    )
    .map_err(ApiError::Unavailable)
}

/// The label and field selector parameters. `Selection::can_match` has seen to it that the key needs no escaping.
pub(super) fn selectors(selection: &Selection) -> Vec<(&'static str, String)> {
    let mut labels =
        Vec::from_iter((!selection.labels.is_empty()).then(|| selection.labels.to_string()));
    let mut parameters = Vec::new();
    match &selection.key {
        Some(Key::Name(name)) => return vec![("fieldSelector", format!("metadata.name={name}"))],
        Some(Key::Label(label, value)) => labels.push(format!("{label}={value}")),
        Some(Key::About(kind, name)) => {
            parameters.push((
                "fieldSelector",
                format!("involvedObject.kind={kind},involvedObject.name={name}"),
            ));
        }
        None => {}
    }
    parameters.extend((!labels.is_empty()).then(|| ("labelSelector", labels.join(","))));
    parameters
}

pub(super) fn collection(resource: Resource, namespace: Option<&str>) -> Vec<&str> {
    let mut path = if resource.group.is_empty() {
        vec!["api"]
    } else {
        vec!["apis", resource.group]
    };
    path.push(resource.version);
    path.extend(
        namespace
            .into_iter()
            .flat_map(|namespace| ["namespaces", namespace]),
    );
    path.push(resource.plural);
    path
}

pub(super) fn url(path: &[&str], query: &[(&str, String)]) -> String {
    let path: String = path
        .iter()
        .map(|segment| format!("/{}", utf8_percent_encode(segment, PATH_SEGMENT)))
        .collect();
    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(query)
        .finish();
    if query.is_empty() {
        path
    } else {
        format!("{path}?{query}")
    }
}
