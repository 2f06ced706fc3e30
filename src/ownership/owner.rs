//! What is known about an owner, whichever tool it belongs to.

use serde_json::Value;

use crate::model::{Fact, Facts, Object, Resource, Selection, Suggestion, is_namespace_name};

/// A controller that deploys an object.
pub struct Owner<'f> {
    /// `Argo CD Application argocd/shop`.
    pub title: String,
    pub drift: Drift,
    pub pause: Option<Pause>,
    /// The object that `pause` edits, where its own owner would undo that edit.
    pub undone_at: Option<&'f Object>,
}

/// What an owner does about a live change, with the reason.
pub enum Drift {
    Reverts(String),
    MayRevert(String),
    Stays(String),
}

/// How to keep an owner from undoing a change.
pub struct Pause {
    pub command: Suggestion,
    /// Completes "to resume, …".
    pub resume: String,
}

/// The kubectl command that applies a merge patch to an owner.
pub fn merge_patch(resource: Resource, namespace: &str, name: &str, patch: &Value) -> Suggestion {
    let object = format!("{}/{name}", resource.qualified_plural());
    Suggestion::kubectl(
        namespace,
        [
            "patch",
            &object,
            "--type",
            "merge",
            "-p",
            &patch.to_string(),
        ],
    )
}

/// Reads the owner that an object's labels name. Anybody can write labels, so a value that cannot
/// be a namespace is never sent to the server.
pub fn read<'f>(
    resource: Resource,
    namespace: &str,
    name: &str,
    facts: &'f Facts,
) -> Fact<&'f [Object]> {
    if is_namespace_name(namespace) {
        facts.list(&Selection::named(resource, namespace, name))
    } else {
        Fact::Unknown(format!("{namespace:?} is not the name of a namespace"))
    }
}
