//! What the user's words and flags select.

use crate::driver::handle::Driver;
use crate::model::{Key, Kind, Resource, Selection, Selector};

/// One named resource, or a set.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub kinds: Vec<&'static Kind>,
    /// The user named the kinds, so one that is missing is worth a word.
    pub kinds_named: bool,
    pub name: Option<String>,
    pub labels: Selector,
    pub all_namespaces: bool,
    /// Where a manifest puts it, when that is not the driver's namespace.
    pub namespace: Option<String>,
}

impl Driver<'_> {
    /// The read that finds the scope's resources of one type.
    pub fn selection(&self, scope: &Scope, resource: Resource) -> Selection {
        let namespace = (!scope.all_namespaces)
            .then(|| scope.namespace.as_ref().unwrap_or(&self.namespace).clone());
        Selection {
            resource,
            namespace,
            labels: scope.labels.clone(),
            key: scope.name.clone().map(Key::Name),
        }
    }

    /// Where the scope looks, in words.
    pub fn place(&self, scope: &Scope) -> String {
        if scope.all_namespaces {
            "in any namespace".to_owned()
        } else {
            format!(
                "in namespace {}",
                scope.namespace.as_ref().unwrap_or(&self.namespace)
            )
        }
    }
}
