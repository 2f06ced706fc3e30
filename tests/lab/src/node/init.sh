#!/bin/bash
# The first process of the node's namespaces, started in the node's folder. When it ends, all of the cluster ends.
# Its argument is the node's lifetime in seconds.
set -eu
home=$PWD
export HOME=$home KUBECONFIG=$home/kubeconfig GOGC=250
export PATH=$home/bin:$home/packages/usr/bin:$home/packages/usr/sbin:$home/packages/bin:$PATH
libraries=$(echo "$home"/packages/{usr/,}lib/*-linux-gnu | tr ' ' :)

trap 'exit 0' TERM
(sleep "$1" && kill 1) &

start() { "$@" >"$1.log" 2>&1 & }

hostname node
mount --make-rshared /
# Images, pods and volumes live in memory, so that no file of a pod's user is left behind.
for folder in /run /var/lib /var/log; do mount -t tmpfs none "$folder"; done
ip link set lo up
ip link add cni0 type bridge
# Without a fixed address the bridge takes that of one of its pods, and changes it when that pod goes.
ip link set cni0 address 02:00:0a:f4:00:01
ip addr add 10.244.0.1/24 dev cni0
ip link set cni0 up
# This route leads nowhere, but a Service's address needs one.
ip route add default dev cni0

# The node itself asks the cluster's DNS, which knows no name outside. The file may be a link into the new /run.
resolver=$(readlink -m /etc/resolv.conf)
[ -e "$resolver" ] || install -D /dev/null "$resolver"
echo 'nameserver 10.244.0.1' >resolv.conf
mount --bind resolv.conf "$resolver"
touch hosts
LD_LIBRARY_PATH=$libraries start dnsmasq --no-daemon --conf-file=/dev/null --no-resolv --no-hosts --local=/#/ \
  --addn-hosts="$home/hosts" --listen-address=10.244.0.1 --bind-interfaces
dnsmasq=$!

# A stand-in for the registry lab.invalid. It holds nothing, so a pull ends with "not found" as at a real one.
mkdir -p registry/empty registry/lab.invalid cni
cat >registry/lab.invalid/hosts.toml <<TOML
server = "http://127.0.0.1:5000"
[host."http://127.0.0.1:5000"]
TOML
start busybox httpd -f -p 127.0.0.1:5000 -h registry/empty

cat >cni/10-node.conflist <<JSON
{"cniVersion": "1.0.0", "name": "node", "plugins": [{"type": "bridge", "bridge": "cni0", "isDefaultGateway": true,
  "hairpinMode": true, "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.244.0.0/24"}]]}}]}
JSON
cat >containerd.toml <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "$home/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "lab.invalid/box:1"
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$home/packages/usr/lib/cni"
conf_dir = "$home/cni"
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "$home/registry"
TOML
start containerd --config containerd.toml

openssl genrsa -out accounts.key 2048 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,1,system:masters" >tokens.csv
start etcd --data-dir /var/lib/etcd --unsafe-no-fsync --heartbeat-interval 50 --election-timeout 250
# This etcd is too old for streamed lists. With WatchList on, Flink's watches on its pods would fail.
start kube-apiserver --feature-gates WatchList=false --etcd-servers http://127.0.0.1:2379 --cert-dir certs \
  --advertise-address 10.244.0.1 --service-cluster-ip-range 10.96.0.0/16 --token-auth-file tokens.csv \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
  --service-account-issuer https://kubernetes.default.svc --authorization-mode RBAC \
  --kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false
cat >kubeconfig <<YAML
apiVersion: v1
kind: Config
current-context: node
clusters:
  - {name: node, cluster: {server: "https://10.244.0.1:6443", certificate-authority: $home/certs/apiserver.crt}}
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: node, context: {cluster: node, user: admin}}]
YAML
until [ -f certs/apiserver.crt ] && kubectl get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done
start kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
  --root-ca-file certs/apiserver.crt --flex-volume-plugin-dir "$home/plugins"
start kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0

cat >kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://$home/containerd.sock
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
resolvConf: ""
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
volumePluginDir: $home/plugins
volumeStatsAggPeriod: 5s
evictionHard: {nodefs.available: 1%, imagefs.available: 1%}
imageGCHighThresholdPercent: 100
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
YAML
start kubelet --config kubelet.yaml --kubeconfig kubeconfig --node-ip 10.244.0.1
LD_LIBRARY_PATH=$libraries start kube-proxy --kubeconfig kubeconfig --proxy-mode nftables \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0

# A Service's name leads to its address. That of a headless one leads to its ready pods, which have names below it.
cat >hosts.template <<'TEMPLATE'
{{range .items}}{{$domain := print .metadata.namespace ".svc.cluster.local"}}
{{- if eq .kind "Service"}}
  {{- if and .spec.clusterIP (ne .spec.clusterIP "None")}}{{.spec.clusterIP}} {{.metadata.name}}.{{$domain}}
{{end}}
{{- else}}{{$service := index .metadata.labels "kubernetes.io/service-name"}}
  {{- $headless := false}}
  {{- range $key, $_ := .metadata.labels}}{{if eq $key "service.kubernetes.io/headless"}}{{$headless = true}}{{end}}{{end}}
  {{- if $headless}}{{range .endpoints}}{{if .conditions.ready}}
    {{- index .addresses 0}} {{if .hostname}}{{.hostname}}.{{$service}}.{{$domain}} {{end}}{{$service}}.{{$domain}}
{{end}}{{end}}{{end}}
{{- end}}{{end}}
TEMPLATE
# Every new Service gets an EndpointSlice, so one watch tells of both.
publish_names() {
  kubectl get endpointslices --all-namespaces --watch --output name | while read -r _; do
    while read -r -t 0.1 _; do :; done
    kubectl get services,endpointslices --all-namespaces --output go-template-file=hosts.template >hosts.new &&
      mv hosts.new hosts && kill -HUP "$dnsmasq"
  done
}
(while true; do publish_names || sleep 1; done) >names.log 2>&1 &

is_ready() {
  kubectl wait node/node --for condition=Ready && kubectl get serviceaccount default &&
    [ -z "$(kubectl get node/node --output 'jsonpath={.spec.taints}')" ]
}
until is_ready >/dev/null 2>&1; do sleep 0.5; done
touch ready
wait
