//! A blocking client for one namespace, on plain JSON.

use std::fmt;
use std::sync::{LazyLock, mpsc};

use anyhow::{Context, Result};
use http::Method;
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::{Kind, Object};

const JSON: &str = "application/json";
const MERGE_PATCH: &str = "application/merge-patch+json";

/// The runtime that all labs of this process share.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder
            .worker_threads(2)
            .enable_all()
            .build()
            .expect("a runtime for the lab")
    });
    &RUNTIME
}

/// Unlike `block_on`, this also works on a thread of another runtime.
pub(crate) fn finish<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    runtime().spawn(async move { sender.send(work.await) });
    receiver.recv()?
}

/// A refusal by the API server.
#[derive(Debug)]
pub struct ApiError {
    pub code: u16,
    pub message: String,
}

impl ApiError {
    /// The HTTP status behind an error, if the API server gave one.
    pub fn code_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|refusal| refusal.code)
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for ApiError {}

/// Acts as the lab itself, which may do anything and is left out of the request log.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    namespace: String,
}

impl Api {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self {
            client,
            namespace: "default".into(),
        }
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self {
            client: self.client.clone(),
            namespace: namespace.into(),
        }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// For asynchronous work on [`runtime`].
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// Any request. A reply that is not JSON comes back as a string.
    pub fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<(&str, &Value)>,
    ) -> Result<Value> {
        let what = format!("{method} {path}");
        let request = http::Request::builder().method(method).uri(path);
        let request = match body {
            Some((media_type, body)) => request
                .header("content-type", media_type)
                .body(serde_json::to_vec(body)?),
            None => request.body(Vec::new()),
        }?;
        let client = self.client();
        let (status, bytes) = finish(async move {
            let response = client.send(request.map(Into::into)).await?;
            Ok((
                response.status(),
                response.into_body().collect().await?.to_bytes(),
            ))
        })
        .context(what.clone())?;
        let reply = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| json!(String::from_utf8_lossy(&bytes)));
        if status.is_success() {
            return Ok(reply);
        }
        let message = reply["message"]
            .as_str()
            .map_or_else(|| reply.to_string(), str::to_owned);
        Err(ApiError {
            code: status.as_u16(),
            message,
        })
        .context(what)
    }

    pub fn get_path(&self, path: &str) -> Result<Value> {
        self.request(Method::GET, path, None)
    }

    pub fn get(&self, kind: Kind, name: &str) -> Result<Option<Value>> {
        found(self.get_path(&self.path(kind, name)))
    }

    /// `selector` is a label selector, and may be empty.
    pub fn list(&self, kind: Kind, selector: &str) -> Result<Vec<Value>> {
        let encoded: String = selector
            .bytes()
            .map(|byte| format!("%{byte:02X}"))
            .collect();
        let list = self.get_path(&format!(
            "{}?labelSelector={encoded}",
            kind.path(&self.namespace)
        ))?;
        let typed = |item: &Value| {
            crate::object::merged(
                item.clone(),
                json!({"apiVersion": kind.api_version, "kind": kind.kind}),
            )
        };
        Ok(list.items("/items").iter().map(typed).collect())
    }

    pub fn create(&self, object: &Value) -> Result<Value> {
        let (collection, object) = self.place(object)?;
        self.request(Method::POST, &collection, Some((JSON, &object)))
    }

    /// Server-side apply, forcing conflicts.
    pub fn apply(&self, object: &Value) -> Result<Value> {
        self.apply_as("lab", object)
    }

    /// The same, under the name of another field manager, such as a GitOps tool.
    pub fn apply_as(&self, manager: &str, object: &Value) -> Result<Value> {
        let (collection, object) = self.place(object)?;
        let path = format!(
            "{collection}/{}?fieldManager={manager}&force=true",
            object.name()
        );
        self.request(
            Method::PATCH,
            &path,
            Some(("application/apply-patch+yaml", &object)),
        )
    }

    /// Fails with 409 if the object's `resourceVersion` is not the newest.
    pub fn replace(&self, object: &Value) -> Result<Value> {
        let (collection, object) = self.place(object)?;
        self.request(
            Method::PUT,
            &format!("{collection}/{}", object.name()),
            Some((JSON, &object)),
        )
    }

    /// A merge patch, or a JSON patch if given an array.
    pub fn patch(&self, kind: Kind, name: &str, patch: &Value) -> Result<Value> {
        let media_type = if patch.is_array() {
            "application/json-patch+json"
        } else {
            MERGE_PATCH
        };
        self.request(
            Method::PATCH,
            &self.path(kind, name),
            Some((media_type, patch)),
        )
    }

    /// The same on the status subresource; the patch starts at the object's root.
    pub fn patch_status(&self, kind: Kind, name: &str, patch: &Value) -> Result<Value> {
        self.patch(kind, &format!("{name}/status"), patch)
    }

    /// Replaces the whole status.
    pub fn set_status(&self, kind: Kind, name: &str, status: &Value) -> Result<Value> {
        self.patch_status(
            kind,
            name,
            &json!([{"op": "add", "path": "/status", "value": status}]),
        )
    }

    /// Deleting what is absent is no error.
    pub fn delete(&self, kind: Kind, name: &str) -> Result<()> {
        self.delete_with(kind, name, &json!({"propagationPolicy": "Background"}))
    }

    /// `options` are `DeleteOptions`.
    pub fn delete_with(&self, kind: Kind, name: &str, options: &Value) -> Result<()> {
        found(self.request(
            Method::DELETE,
            &self.path(kind, name),
            Some((JSON, options)),
        ))
        .map(drop)
    }

    pub fn path(&self, kind: Kind, name: &str) -> String {
        format!("{}/{name}", kind.path(&self.namespace))
    }

    /// The object's collection, and the object moved to our namespace whichever it names.
    fn place(&self, object: &Value) -> Result<(String, Value)> {
        let mut object = object.clone();
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("namespace");
        }
        let collection = match Kind::of(&object) {
            Some(kind) => kind.path(&self.namespace),
            None => self.discover(object.text("/apiVersion"), object.text("/kind"))?,
        };
        Ok((collection, object))
    }

    fn discover(&self, api_version: &str, kind: &str) -> Result<String> {
        let root = format!(
            "/{}/{api_version}",
            if api_version.contains('/') {
                "apis"
            } else {
                "api"
            }
        );
        let served = self.get_path(&root)?;
        let is_it =
            |resource: &&Value| resource["kind"] == kind && !resource.text("/name").contains('/');
        let resource = served
            .items("/resources")
            .iter()
            .find(is_it)
            .with_context(|| format!("no {kind} in {root}"))?;
        let scope = if resource["namespaced"] == true {
            format!("/namespaces/{}", self.namespace)
        } else {
            "".into()
        };
        Ok(format!("{root}{scope}/{}", resource.text("/name")))
    }
}

fn found(reply: Result<Value>) -> Result<Option<Value>> {
    match reply {
        Err(error) if ApiError::code_of(&error) == Some(404) => Ok(None),
        other => other.map(Some),
    }
}
