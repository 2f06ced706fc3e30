//! Builds each request to the API server. kube escapes names and parameters, so that text from a
//! user or a cluster cannot change where a request goes.

use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use kube::Resource as _;
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, GetParams, ListParams, LogParams, Patch, PatchParams,
    PostParams, Preconditions,
};
use kube::core::request::{Error, Request};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;

use crate::model::{Action, Key, LogRequest, Resource, Selection, ServiceCall, resources};

/// Half of kubectl's, since two pages are in memory at a time.
const PAGE_SIZE: u32 = 250;
pub const LARGEST_LOG: usize = 1 << 20;
const PATH_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b':');

/// A request, or why there can be none, such as a name that holds a slash.
pub type Built = Result<http::Request<Vec<u8>>, Error>;

pub fn get(resource: Resource, namespace: Option<&str>, name: &str) -> Built {
    collection(resource, namespace).get(name, &GetParams::default())
}

/// One page of a list. The first has no `continue_token`.
pub fn page(selection: &Selection, continue_token: Option<String>) -> Built {
    let params = ListParams {
        limit: Some(PAGE_SIZE),
        continue_token,
        ..selectors(selection)
    };
    collection(selection.resource, selection.namespace.as_deref()).list(&params)
}

/// A create, patch or delete. The server is to refuse fields that it does not know.
pub fn write(action: &Action, field_manager: &str, dry_run: bool) -> Built {
    let object = action.object();
    let collection = collection(object.resource, Some(&object.namespace));
    let field_manager = Some(field_manager.to_owned());
    match action {
        Action::Create { body, .. } => {
            let params = PostParams {
                dry_run,
                field_manager,
            };
            let mut request = collection.create(&params, body.to_string().into_bytes())?;
            // `PostParams` has no field for this.
            let strict = format!("{}&fieldValidation=Strict", request.uri());
            *request.uri_mut() =
                http::Uri::try_from(strict).map_err(|error| Error::BuildRequest(error.into()))?;
            Ok(request)
        }
        Action::Patch { operations, .. } => {
            let params = PatchParams {
                dry_run,
                field_manager,
                ..PatchParams::default()
            };
            let patch =
                json_patch::Patch::deserialize(json!(operations)).map_err(Error::SerializeBody)?;
            collection.patch(
                &object.name,
                &params.validation_strict(),
                &Patch::<()>::Json(patch),
            )
        }
        Action::Delete { uid, .. } => {
            let preconditions = Some(Preconditions {
                uid: Some(uid.clone()),
                resource_version: None,
            });
            let params = DeleteParams {
                dry_run,
                preconditions,
                ..DeleteParams::background()
            };
            collection.delete(&object.name, &params)
        }
    }
}

/// A GET that the API server passes on to a Service or a pod.
pub fn service_proxy(call: &ServiceCall) -> Built {
    // kube takes a subresource's path as it is, so its segments are escaped here. A segment such as
    // `..` would lead out of the Service.
    let mut path = "proxy".to_owned();
    for segment in call.path.iter().filter(|segment| !segment.starts_with('.')) {
        path.push('/');
        path.extend(utf8_percent_encode(segment, PATH_SEGMENT));
    }
    let service = format!("{}:{}", call.service, call.port);
    collection(call.resource, Some(&call.namespace)).get_subresource(&path, &service)
}

/// The last lines of a container's log.
pub fn log(request: &LogRequest) -> Built {
    let params = LogParams {
        container: Some(request.container.clone()),
        previous: request.previous,
        tail_lines: Some(LogRequest::LINES.into()),
        limit_bytes: Some(LARGEST_LOG as i64),
        ..LogParams::default()
    };
    collection(resources::PODS, Some(&request.namespace)).logs(&request.pod, &params)
}

/// The discovery document of the resource's group and version.
pub fn discovery(resource: Resource) -> Built {
    Request::new(format!("/apis/{}", resource.group)).get(resource.version, &GetParams::default())
}

pub fn self_subject_review() -> Built {
    let review = serde_json::to_vec(&SelfSubjectReview::default()).map_err(Error::SerializeBody)?;
    Request::new(SelfSubjectReview::url_path(&(), None)).create(&PostParams::default(), review)
}

/// The label and field selectors. `Selection::can_match` has seen to it that the key holds nothing
/// that has a meaning in a selector.
pub fn selectors(selection: &Selection) -> ListParams {
    let mut params = ListParams::default();
    let mut labels = Vec::new();
    if !selection.labels.is_empty() {
        labels.push(selection.labels.to_string());
    }
    match &selection.key {
        Some(Key::Name(name)) => return params.fields(&format!("metadata.name={name}")),
        Some(Key::Label(label, value)) => labels.push(format!("{label}={value}")),
        Some(Key::About(kind, name)) => {
            params = params.fields(&format!(
                "involvedObject.kind={kind},involvedObject.name={name}"
            ));
        }
        None => {}
    }
    if !labels.is_empty() {
        params = params.labels(&labels.join(","));
    }
    params
}

/// The resource as kube describes one.
pub fn api_resource(resource: Resource) -> ApiResource {
    ApiResource {
        group: resource.group.to_owned(),
        version: resource.version.to_owned(),
        api_version: resource.api_version(),
        kind: resource.kind.to_owned(),
        plural: resource.plural.to_owned(),
    }
}

fn collection(resource: Resource, namespace: Option<&str>) -> Request {
    Request::new(DynamicObject::url_path(&api_resource(resource), namespace))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::model::Address;

    fn pod(name: &str) -> Address {
        Address {
            resource: resources::PODS,
            namespace: "a".into(),
            name: name.into(),
        }
    }

    #[test]
    fn writes_are_strict_and_a_dry_run_says_so() {
        let operations = vec![json!({"op": "test", "path": "/a~1b", "value": null})];
        let (object, body) = (pod("b"), json!({"kind": "Pod"}));
        let query = "?&dryRun=All&fieldManager=me%26x&fieldValidation=Strict";
        for (action, line, sent) in [
            (
                Action::Create {
                    object: object.clone(),
                    body: body.clone(),
                },
                format!("POST /api/v1/namespaces/a/pods{query}"),
                body,
            ),
            (
                Action::Patch {
                    object: object.clone(),
                    operations: operations.clone(),
                },
                format!("PATCH /api/v1/namespaces/a/pods/b{query}"),
                json!(operations),
            ),
            (
                Action::Delete {
                    object,
                    uid: "7".into(),
                },
                "DELETE /api/v1/namespaces/a/pods/b?".to_owned(),
                json!({"dryRun": ["All"], "preconditions": {"uid": "7"}, "propagationPolicy": "Background"}),
            ),
        ] {
            let request = write(&action, "me&x", true).unwrap();
            assert_eq!(format!("{} {}", request.method(), request.uri()), line);
            assert_eq!(
                serde_json::from_slice::<Value>(request.body()).unwrap(),
                sent
            );
        }
    }

    #[test]
    fn text_cannot_change_where_a_request_goes() {
        let call = ServiceCall {
            namespace: "a/b".into(),
            service: "rest?x".into(),
            port: "8081".into(),
            resource: resources::SERVICES,
            after: std::time::Duration::ZERO,
            path: vec!["..".into(), "jobs".into(), "1/2?x#y".into()],
            searched_for: &[],
            on_suspicion: false,
        };
        assert_eq!(
            service_proxy(&call).unwrap().uri(),
            "/api/v1/namespaces/a%2Fb/services/rest%3Fx:8081/proxy/jobs/1%2F2%3Fx%23y"
        );
        for name in ["", "..", "b/exec"] {
            let delete = Action::Delete {
                object: pod(name),
                uid: "7".into(),
            };
            assert!(write(&delete, "me", false).is_err(), "{name}");
        }
    }
}
