# Runs `record --watch` for the namespace that it is applied in. See docs/guides/recorder.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: streamops-recorder
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: streamops-recorder
rules:
  # It can change no job and no cluster.
  - apiGroups: [flink.apache.org]
    resources: [flinkdeployments, flinksessionjobs, flinkbluegreendeployments]
    verbs: [get, list, watch]
  - apiGroups: [pravega.pravega.io, bookkeeper.pravega.io, risingwave.risingwavelabs.com]
    resources: [pravegaclusters, bookkeeperclusters, risingwaves]
    verbs: [get, list, watch]
  # A RisingWave from its Helm chart has no resource of its own.
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [watch]
  # Records. Kubernetes cannot narrow these to a label, so they cover every Secret of the namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  # What a rollout is judged by.
  - apiGroups: [""]
    resources: [pods, resourcequotas]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: [apps, apps.kruise.io]
    resources: [deployments, statefulsets, clonesets, replicasets, controllerrevisions]
    verbs: [get, list]
  - apiGroups: [flink.apache.org, zookeeper.pravega.io]
    resources: [flinkstatesnapshots, zookeeperclusters]
    verbs: [list]
  # Only a JobManager knows what its job restored.
  - apiGroups: [""]
    resources: [services/proxy]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: streamops-recorder
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: streamops-recorder
subjects:
  - kind: ServiceAccount
    name: streamops-recorder
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamops-recorder
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: streamops-recorder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: streamops-recorder
    spec:
      serviceAccountName: streamops-recorder
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: recorder
          image: YOUR_IMAGE
          args: [record, --all, --watch, --yes]
          resources:
            requests: { cpu: 10m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
