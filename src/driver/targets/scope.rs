//! What the user's words and flags select.

use crate::driver::handle::Driver;
use crate::model::{Key, Kind, Object, Resource, Selection, Selector};
use crate::systems;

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
    /// For a set that is several names: each of them.
    pub members: Vec<Scope>,
    /// What `--exclude` names.
    pub excluded: Vec<Scope>,
}

/// Whether the kind is one that no server has.
pub fn is_derived(kind: &Kind) -> bool {
    systems::view_of(kind.resource).is_some()
}

impl Scope {
    /// The kinds that have a CRD.
    pub fn custom_kinds(&self) -> impl Iterator<Item = &'static Kind> {
        self.kinds.iter().copied().filter(|kind| !is_derived(kind))
    }

    /// Whether the resources were chosen by kind or label, and not by name.
    pub fn is_selection(&self) -> bool {
        self.name.is_none() && self.members.is_empty()
    }

    /// Whether this is the scope of one name, and that is the object's.
    pub fn names(&self, object: &Object) -> bool {
        let is_its_kind = |kind: &&Kind| kind.versions().any(|it| it == object.resource);
        self.name.as_deref() == Some(object.name()) && self.kinds.iter().any(is_its_kind)
    }

    /// Whether an object that the scope's selection found belongs to the set.
    pub fn admits(&self, object: &Object) -> bool {
        let is_among = |scopes: &[Scope]| scopes.iter().any(|scope| scope.names(object));
        systems::why_not_a_target(object).is_none()
            && (self.members.is_empty() || is_among(&self.members))
            && !is_among(&self.excluded)
    }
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
