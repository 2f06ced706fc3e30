//! One test's corner of a lab.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::lab::must;
use crate::wait::{PATIENCE, poll};
use crate::{Api, Kind, Kubelet, Lab, Object, Running, StandIn, User, eventually, kind, object};

/// Every method blocks, and panics if the API server refuses. [`Namespace::api`] returns errors
/// instead.
#[derive(Clone)]
pub struct Namespace {
    lab: Lab,
    api: Api,
    admin: User,
}

impl Namespace {
    pub(crate) fn new(lab: Lab, name: &str, admin: User) -> Self {
        Self {
            api: lab.api().within(name),
            lab,
            admin,
        }
    }

    pub fn name(&self) -> &str {
        self.api.namespace()
    }

    pub fn lab(&self) -> &Lab {
        &self.lab
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    /// May do anything anywhere, and is used by nobody else.
    pub fn admin(&self) -> &User {
        &self.admin
    }

    /// The administrator's, with this namespace as its default.
    pub fn kubeconfig(&self) -> &Path {
        &self.admin.kubeconfig
    }

    /// A folder for this namespace's files, removed with the lab.
    #[track_caller]
    pub fn folder(&self) -> PathBuf {
        let folder = self.lab.folder().join("namespaces").join(self.name());
        must(std::fs::create_dir_all(&folder).map_err(Into::into));
        folder
    }

    /// A new user who has only these rights, and only here. Each is verbs, then resources with
    /// their group: `("get list watch", "pods deployments.apps services/proxy
    /// *.flink.apache.org")`.
    #[track_caller]
    pub fn user(&self, rights: &[(&str, &str)]) -> User {
        let user = self.lab.new_user("user", self.name());
        let rule = |verbs: &str, resource: &str| {
            let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
            json!({"verbs": verbs.split(' ').collect::<Vec<_>>(), "apiGroups": [group], "resources": [resource]})
        };
        let rules: Vec<Value> = rights
            .iter()
            .flat_map(|(verbs, resources)| resources.split(' ').map(|one| rule(verbs, one)))
            .collect();
        let (api_version, metadata) = (kind::ROLE.api_version, json!({"name": user.name}));
        self.apply(&json!({"apiVersion": api_version, "kind": "Role", "metadata": metadata, "rules": rules}));
        self.apply(&json!({
            "apiVersion": api_version, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"kind": "Role", "name": user.name}, "subjects": [{"kind": "User", "name": user.name}],
        }));
        if let Some(rule) = rules.first() {
            eventually("the new rights to take effect", || {
                self.is_allowed(&user, rule)
            });
        }
        user
    }

    fn is_allowed(&self, user: &User, rule: &Value) -> bool {
        let attributes = json!({
            "namespace": self.name(), "verb": rule["verbs"][0], "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
        });
        let review = must(self.api.create(&json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "metadata": {},
            "spec": {"user": user.name, "resourceAttributes": attributes},
        })));
        review["status"]["allowed"] == true
    }

    /// Server-side apply, into this namespace whichever the object names.
    #[track_caller]
    pub fn apply(&self, object: &Value) -> Value {
        must(self.api.apply(object))
    }

    /// Applies every object in YAML or JSON text.
    #[track_caller]
    pub fn apply_yaml(&self, text: &str) -> Vec<Value> {
        must(object::parse(text).and_then(|objects| {
            objects
                .iter()
                .map(|object| self.api.apply(object))
                .collect()
        }))
    }

    /// Creates or updates an object that was saved from a cluster, status included.
    #[track_caller]
    pub fn load(&self, saved: &Value) -> Value {
        let identity = json!({
            "uid": null, "resourceVersion": null, "generation": null, "creationTimestamp": null,
            "managedFields": null, "ownerReferences": null,
        });
        let applied = self.apply(&object::merged(
            saved.clone(),
            json!({"metadata": identity, "status": null}),
        ));
        match Kind::of(saved) {
            Some(kind) if saved["status"].is_object() => {
                self.set_status(kind, saved.name(), saved["status"].clone())
            }
            _ => applied,
        }
    }

    #[track_caller]
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        must(self.api.get_path(&self.api.path(kind, name)))
    }

    #[track_caller]
    pub fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        must(self.api.get(kind, name))
    }

    /// `selector` is a label selector, and may be empty.
    #[track_caller]
    pub fn list(&self, kind: Kind, selector: &str) -> Vec<Value> {
        must(self.api.list(kind, selector))
    }

    /// A merge patch, or a JSON patch if given an array.
    #[track_caller]
    pub fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        must(self.api.patch(kind, name, &patch))
    }

    /// Merges `status` into the object's status.
    #[track_caller]
    pub fn patch_status(&self, kind: Kind, name: &str, status: Value) -> Value {
        must(
            self.api
                .patch_status(kind, name, &json!({"status": status})),
        )
    }

    /// Replaces the object's status.
    #[track_caller]
    pub fn set_status(&self, kind: Kind, name: &str, status: Value) -> Value {
        must(self.api.set_status(kind, name, &status))
    }

    /// Does not wait for finalizers; see [`Namespace::wait_until_gone`].
    #[track_caller]
    pub fn delete(&self, kind: Kind, name: &str) {
        must(self.api.delete(kind, name));
    }

    /// Waits until the object exists and the condition holds. It polls, so it can miss a passing
    /// state: hold those with [`Running::pause_when`].
    #[track_caller]
    pub fn wait_until(&self, kind: Kind, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        match poll(PATIENCE, || self.find(kind, name).filter(&holds)) {
            Some(object) => object,
            None => {
                let last = self.find(kind, name).unwrap_or_else(|| json!({}));
                let last = object::merged(last, json!({"metadata": {"managedFields": null}}));
                panic!(
                    "timed out waiting for {} {name}, which is now:\n{last:#}",
                    kind.kind
                )
            }
        }
    }

    #[track_caller]
    pub fn wait_until_gone(&self, kind: Kind, name: &str) {
        eventually(&format!("{} {name} to go", kind.kind), || {
            self.find(kind, name).is_none()
        });
    }

    /// The events about the objects of this name.
    #[track_caller]
    pub fn events(&self, name: &str) -> Vec<Value> {
        self.list(kind::EVENT, "")
            .into_iter()
            .filter(|event| event["involvedObject"]["name"] == name)
            .collect()
    }

    /// Runs a stand-in on this namespace until the handle is dropped.
    #[track_caller]
    pub fn run<S: StandIn>(&self, stand_in: S) -> Running<S> {
        must(Running::start(self.clone(), stand_in))
    }

    /// Runs the kubelet stand-in until the handle is dropped.
    #[track_caller]
    pub fn kubelet(&self) -> Running<Kubelet> {
        self.run(Kubelet::default())
    }
}
