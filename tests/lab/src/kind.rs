//! The kinds of object that the lab handles, so that it needs no discovery.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
}

macro_rules! kinds {
    ($($name:ident = $api_version:literal, $kind:literal, $plural:literal, $namespaced:literal;)*) => {
        $(pub const $name: Kind =
            Kind { api_version: $api_version, kind: $kind, plural: $plural, namespaced: $namespaced };)*
        const ALL: &[Kind] = &[$($name),*];
    };
}

kinds! {
    NAMESPACE = "v1", "Namespace", "namespaces", false;
    NODE = "v1", "Node", "nodes", false;
    POD = "v1", "Pod", "pods", true;
    JOB = "batch/v1", "Job", "jobs", true;
    CONFIG_MAP = "v1", "ConfigMap", "configmaps", true;
    SECRET = "v1", "Secret", "secrets", true;
    SERVICE = "v1", "Service", "services", true;
    SERVICE_ACCOUNT = "v1", "ServiceAccount", "serviceaccounts", true;
    ENDPOINTS = "v1", "Endpoints", "endpoints", true;
    EVENT = "v1", "Event", "events", true;
    PVC = "v1", "PersistentVolumeClaim", "persistentvolumeclaims", true;
    RESOURCE_QUOTA = "v1", "ResourceQuota", "resourcequotas", true;
    DEPLOYMENT = "apps/v1", "Deployment", "deployments", true;
    REPLICA_SET = "apps/v1", "ReplicaSet", "replicasets", true;
    STATEFUL_SET = "apps/v1", "StatefulSet", "statefulsets", true;
    CONTROLLER_REVISION = "apps/v1", "ControllerRevision", "controllerrevisions", true;
    LEASE = "coordination.k8s.io/v1", "Lease", "leases", true;
    DISRUPTION_BUDGET = "policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", true;
    ROLE = "rbac.authorization.k8s.io/v1", "Role", "roles", true;
    ROLE_BINDING = "rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true;
    CLUSTER_ROLE = "rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false;
    CLUSTER_ROLE_BINDING = "rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false;
    CRD = "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false;
    FLINK_DEPLOYMENT = "flink.apache.org/v1beta1", "FlinkDeployment", "flinkdeployments", true;
    FLINK_SESSION_JOB = "flink.apache.org/v1beta1", "FlinkSessionJob", "flinksessionjobs", true;
    FLINK_SNAPSHOT = "flink.apache.org/v1beta1", "FlinkStateSnapshot", "flinkstatesnapshots", true;
    FLINK_BLUE_GREEN = "flink.apache.org/v1beta1", "FlinkBlueGreenDeployment", "flinkbluegreendeployments", true;
    PRAVEGA = "pravega.pravega.io/v1beta1", "PravegaCluster", "pravegaclusters", true;
    PRAVEGA_V1ALPHA1 = "pravega.pravega.io/v1alpha1", "PravegaCluster", "pravegaclusters", true;
    BOOKKEEPER = "bookkeeper.pravega.io/v1alpha1", "BookkeeperCluster", "bookkeeperclusters", true;
    ZOOKEEPER = "zookeeper.pravega.io/v1beta1", "ZookeeperCluster", "zookeeperclusters", true;
    RISINGWAVE = "risingwave.risingwavelabs.com/v1alpha1", "RisingWave", "risingwaves", true;
    ARGO_APPLICATION = "argoproj.io/v1alpha1", "Application", "applications", true;
    ARGO_APPLICATION_SET = "argoproj.io/v1alpha1", "ApplicationSet", "applicationsets", true;
    FLUX_KUSTOMIZATION = "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "kustomizations", true;
    FLUX_HELM_RELEASE = "helm.toolkit.fluxcd.io/v2beta2", "HelmRelease", "helmreleases", true;
    SPOTIFY_FLINK = "flinkoperator.k8s.io/v1beta1", "FlinkCluster", "flinkclusters", true;
    LYFT_FLINK = "flink.k8s.io/v1beta1", "FlinkApplication", "flinkapplications", true;
    CLONE_SET = "apps.kruise.io/v1alpha1", "CloneSet", "clonesets", true;
    KRUISE_STATEFUL_SET = "apps.kruise.io/v1beta1", "StatefulSet", "statefulsets", true;
}

impl Kind {
    /// The kind that a manifest names, if it is one of the above.
    pub fn of(object: &serde_json::Value) -> Option<Kind> {
        ALL.iter()
            .copied()
            .find(|known| object["apiVersion"] == known.api_version && object["kind"] == known.kind)
    }

    /// Empty for the core group.
    pub fn group(&self) -> &'static str {
        self.api_version
            .rsplit_once('/')
            .map_or("", |(group, _)| group)
    }

    pub fn version(&self) -> &'static str {
        self.api_version
            .rsplit_once('/')
            .map_or(self.api_version, |(_, version)| version)
    }

    /// The URL path of the collection.
    pub fn path(&self, namespace: &str) -> String {
        let root = if self.group().is_empty() {
            "api"
        } else {
            "apis"
        };
        let scope = if self.namespaced {
            format!("/namespaces/{namespace}")
        } else {
            String::new()
        };
        format!("/{root}/{}{scope}/{}", self.api_version, self.plural)
    }
}
