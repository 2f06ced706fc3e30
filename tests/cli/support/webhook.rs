//! A mutating admission webhook, which the real API server calls.

use base64::prelude::{BASE64_STANDARD, Engine};
use streamops_lab::Kind;

use super::{Namespace, Value, eventually, json};
use crate::connection::servers::Server;

/// Has each object of this kind in the namespace patched as it is written. `patch` gets the admission
/// request, and gives a JSON patch. This returns once a trial edit of `existing` has been seen.
pub fn mutate(
    ns: &Namespace,
    (kind, existing): (Kind, &str),
    patch: impl Fn(&Value) -> Value + Send + Sync + 'static,
) {
    let server = Server::answering(move |review| {
        let request = &review["request"];
        let patch = BASE64_STANDARD.encode(patch(request).to_string());
        let response = json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    });
    let authority = BASE64_STANDARD.encode(ns.lab().authority_pem());
    let rule = json!({"apiGroups": [kind.group()], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [kind.plural]});
    ns.apply(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": ns.name()},
        "webhooks": [{
            "name": "mutate.lab.invalid", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
            "clientConfig": {"url": server.url("https"), "caBundle": authority},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name()}},
        }],
    }));
    eventually("the server to call the webhook", || {
        let trial = format!("{existing}?dryRun=All");
        ns.api().patch(kind, &trial, &json!({})).unwrap();
        !server.heads().is_empty()
    });
}
