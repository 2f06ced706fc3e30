//! One write to the cluster.

use serde_json::{Value, json};

use super::json;
use super::{Finding, Object, Resource, Target};

/// One request that changes something, with the words for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Set on a step that a later decision asks about.
    pub id: Option<StepId>,
    /// In the imperative: `scale deployment/x-meta to 0`.
    pub description: String,
    pub action: Action,
    /// Why it is taken, where the step itself removes what shows that. It is reported with the
    /// outcome.
    pub evidence: Vec<Finding>,
}

/// Names a step whose time matters later (`Operation::time_of`), or that would otherwise pass for
/// another step on the same object (`Step::is_same_as`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepId {
    StopOldMeta,
    RestoreOldMeta,
    DeleteOldMeta,
    LiftPause,
    PauseAgain,
    NoteOldMeta,
    RemoveNote,
    StartNewMeta,
    StopNewMeta,
}

/// Any object's type, namespace and name.
pub type Address = Target;

/// A write as the API server takes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// A JSON patch, which begins with its tests.
    Patch {
        object: Address,
        operations: Vec<Value>,
    },
    Create {
        object: Address,
        body: Value,
    },
    /// In the background, and only the object with this UID.
    Delete {
        object: Address,
        uid: String,
    },
}

impl Action {
    /// The object that is written to.
    pub fn object(&self) -> &Address {
        match self {
            Action::Patch { object, .. }
            | Action::Create { object, .. }
            | Action::Delete { object, .. } => object,
        }
    }
}

impl Step {
    /// Creates the object that `body` describes.
    pub fn create(description: impl Into<String>, resource: Resource, body: Value) -> Self {
        let field = |key| {
            json::get(&body, &["metadata", key])
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        let object = Address {
            resource,
            namespace: field("namespace"),
            name: field("name"),
        };
        Self::new(description, Action::Create { object, body })
    }

    /// Deletes `object`, but not a later one of the same name.
    pub fn delete(description: impl Into<String>, object: &Object) -> Self {
        let action = Action::Delete {
            object: Address::of(object),
            uid: object.meta.uid.clone(),
        };
        Self::new(description, action)
    }

    fn new(description: impl Into<String>, action: Action) -> Self {
        Self {
            id: None,
            description: description.into(),
            action,
            evidence: Vec::new(),
        }
    }

    pub fn with_id(self, id: StepId) -> Self {
        Self {
            id: Some(id),
            ..self
        }
    }

    /// Whether two decisions ask for the same step. Their guards differ once the object has
    /// changed.
    pub fn is_same_as(&self, other: &Step) -> bool {
        self.id == other.id
            && self.action.object() == other.action.object()
            && std::mem::discriminant(&self.action) == std::mem::discriminant(&other.action)
    }
}

/// Builds a patch that lands only on the object as it was read: same UID, same generation, same
/// guarded fields.
pub struct Edit<'o> {
    object: &'o Object,
    tests: Vec<Value>,
    changes: Vec<Value>,
    /// The object with the changes so far, to know which parents exist.
    result: Value,
}

impl<'o> Edit<'o> {
    pub fn of(object: &'o Object) -> Self {
        let edit = Self {
            object,
            tests: Vec::new(),
            changes: Vec::new(),
            result: object.value().clone(),
        };
        edit.guard("/metadata/uid")
            .guard("/metadata/generation")
            .guard("/metadata/deletionTimestamp")
    }

    /// Requires the scalar or list of scalars at `pointer` to be as it was read, or still absent.
    pub fn guard(mut self, pointer: &str) -> Self {
        // The server tests an absent member against null, but only where its parent exists.
        let mut path = pointer;
        while let Some((parent, _)) = path.rsplit_once('/')
            && self.object.value().pointer(parent).is_none()
        {
            path = parent;
        }
        let test = json!({"op": "test", "path": path, "value": self.object.value().pointer(path)});
        if !self.tests.contains(&test) {
            self.tests.push(test);
        }
        self
    }

    /// Sets a member of nested maps, making those that are missing.
    pub fn set(mut self, path: &[&str], value: Value) -> Self {
        let existing = (0..path.len())
            .take_while(|&end| json::get(&self.result, &path[..end]).is_some())
            .count();
        let added = &path[..existing];
        if existing < path.len() {
            // Adding a parent would replace one that somebody made meanwhile.
            self = self.guard(&json::pointer(added));
        }
        json::set(&mut self.result, path, value);
        let value = json::get(&self.result, added);
        self.changes
            .push(json!({"op": "add", "path": json::pointer(added), "value": value}));
        self
    }

    /// Removes a member of nested maps, if it is there.
    pub fn remove(mut self, path: &[&str]) -> Self {
        if json::remove(&mut self.result, path).is_some() {
            self.changes
                .push(json!({"op": "remove", "path": json::pointer(path)}));
        }
        self
    }

    /// The finished patch.
    pub fn step(mut self, description: impl Into<String>) -> Step {
        self.tests.append(&mut self.changes);
        let action = Action::Patch {
            object: Address::of(self.object),
            operations: self.tests,
        };
        Step::new(description, action)
    }
}
