//! A kind that no server has: each of its resources is derived from an object of another type.

use serde_json::Value;

use super::{Key, Object, Resource, Selection, Selector};

/// How the resources of a derived kind are found. They can be read, and never written.
pub struct View {
    pub resource: Resource,
    /// The type of the objects that they are derived from.
    pub source: Resource,
    /// A label that all of those have.
    pub label: &'static str,
    /// The label that holds the derived resource's name.
    pub name_label: &'static str,
    /// The derived spec. `None` for an object that stands for no resource.
    pub spec: fn(&Value) -> Option<Value>,
}

impl View {
    /// The read of the source that answers a selection of the derived kind.
    pub fn source_of(&self, selection: &Selection) -> Selection {
        let mut source = Selection {
            resource: self.source,
            ..selection.clone()
        };
        if let Some(Key::Name(name)) = &selection.key {
            source.labels = Selector::default();
            source.key = Some(Key::Label(self.name_label, name.clone()));
        }
        source.having_label(self.label)
    }

    /// The resource that a manifest or a live object stands for, with that one's metadata and status.
    pub fn derive(&self, source: &Value) -> Option<Value> {
        if source["kind"] != self.source.kind || source["apiVersion"] != self.source.api_version() {
            return None;
        }
        let name = source["metadata"]["labels"][self.name_label].as_str()?;
        let mut derived = source.clone();
        derived["spec"] = (self.spec)(source)?;
        derived["apiVersion"] = self.resource.api_version().into();
        derived["kind"] = self.resource.kind.into();
        derived["metadata"]["name"] = name.into();
        Some(derived)
    }

    /// The same, of an object that has been read.
    pub fn of(&self, source: &Object) -> Option<Object> {
        Object::new(self.resource, self.derive(source.value())?).ok()
    }

    /// The resources that these objects stand for.
    pub fn of_each(&self, sources: &[Object]) -> Vec<Object> {
        sources.iter().filter_map(|it| self.of(it)).collect()
    }
}

/// Says how a resource type is derived, if it is.
pub type ViewOf = fn(Resource) -> Option<&'static View>;
