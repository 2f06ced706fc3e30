# Bind with a RoleBinding, in each namespace that holds streaming systems.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: streamops-reader
rules:
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments, flinksessionjobs, flinkbluegreendeployments, flinkstatesnapshots]
    verbs: [get, list, watch]
  - apiGroups: [pravega.pravega.io, bookkeeper.pravega.io, zookeeper.pravega.io]
    resources: [pravegaclusters, bookkeeperclusters, zookeeperclusters]
    verbs: [get, list, watch]
  - apiGroups: [risingwave.risingwavelabs.com]
    resources: [risingwaves]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods, events, configmaps, resourcequotas]
    verbs: [get, list, watch]
  - apiGroups: [apps, apps.kruise.io]
    resources: [deployments, statefulsets, clonesets, replicasets, controllerrevisions]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [services/proxy, pods/proxy, pods/log]
    verbs: [get]
---
# Bind like streamops-reader, and together with it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: streamops-operator
rules:
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments, flinksessionjobs]
    verbs: [patch, create, delete]
  - apiGroups: [flink.apache.org]
    resources: [flinkbluegreendeployments]
    verbs: [patch]
  - apiGroups: [flink.apache.org]
    resources: [flinkstatesnapshots]
    verbs: [create]
  - apiGroups: [pravega.pravega.io, bookkeeper.pravega.io, risingwave.risingwavelabs.com]
    resources: [pravegaclusters, bookkeeperclusters, risingwaves]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create, patch, delete]
  - apiGroups: [""]
    resources: [pods, configmaps]
    verbs: [delete]
  - apiGroups: [apps, apps.kruise.io]
    resources: [deployments, statefulsets, clonesets]
    verbs: [patch, delete]
---
# For rehearse and --rehearse. Bind like streamops-reader, and together with it.
# Whoever may create a Job can run any image as any service account of the namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: streamops-rehearser
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
---
# For Flink's HA metadata in ZooKeeper. Bind with a RoleBinding in ZooKeeper's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: streamops-zookeeper-reader
rules:
  - apiGroups: [""]
    resources: [services, pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
---
# Optional. Bind with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: streamops-cluster-reader
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [flink-operator-config]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [flink.apache.org, flinkoperator.k8s.io, flink.k8s.io]
    resources: [flinkdeployments, flinksessionjobs, flinkclusters, flinkapplications]
    verbs: [list]
  - apiGroups: [argoproj.io, kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io]
    resources: [applications, applicationsets, kustomizations, helmreleases]
    verbs: [get, list]
