//! API resource types. They are written down here so that no command needs discovery.

/// A type of object, in one version of its API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    /// Empty for the core group.
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
    pub kind: &'static str,
}

impl Resource {
    pub const fn new(
        group: &'static str,
        version: &'static str,
        plural: &'static str,
        kind: &'static str,
    ) -> Self {
        Self {
            group,
            version,
            plural,
            kind,
        }
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.to_owned()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    /// As RBAC and CRDs name it: `deployments.apps`.
    pub fn qualified_plural(&self) -> String {
        if self.group.is_empty() {
            self.plural.to_owned()
        } else {
            format!("{}.{}", self.plural, self.group)
        }
    }
}

pub const CONFIG_MAPS: Resource = Resource::new("", "v1", "configmaps", "ConfigMap");
pub const EVENTS: Resource = Resource::new("", "v1", "events", "Event");
pub const NAMESPACES: Resource = Resource::new("", "v1", "namespaces", "Namespace");
pub const NODES: Resource = Resource::new("", "v1", "nodes", "Node");
pub const PERSISTENT_VOLUME_CLAIMS: Resource =
    Resource::new("", "v1", "persistentvolumeclaims", "PersistentVolumeClaim");
pub const PODS: Resource = Resource::new("", "v1", "pods", "Pod");
pub const RESOURCE_QUOTAS: Resource = Resource::new("", "v1", "resourcequotas", "ResourceQuota");
pub const SECRETS: Resource = Resource::new("", "v1", "secrets", "Secret");
pub const SERVICES: Resource = Resource::new("", "v1", "services", "Service");
pub const CONTROLLER_REVISIONS: Resource =
    Resource::new("apps", "v1", "controllerrevisions", "ControllerRevision");
pub const DEPLOYMENTS: Resource = Resource::new("apps", "v1", "deployments", "Deployment");
pub const REPLICA_SETS: Resource = Resource::new("apps", "v1", "replicasets", "ReplicaSet");
pub const STATEFUL_SETS: Resource = Resource::new("apps", "v1", "statefulsets", "StatefulSet");
pub const JOBS: Resource = Resource::new("batch", "v1", "jobs", "Job");
pub const CRDS: Resource = Resource::new(
    "apiextensions.k8s.io",
    "v1",
    "customresourcedefinitions",
    "CustomResourceDefinition",
);
