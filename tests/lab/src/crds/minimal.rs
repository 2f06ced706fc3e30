//! Small CRDs that know the same fields as the real ones down to the depth that matters, and keep
//! whatever is below. So an old one prunes a field that its release lacks.

use serde_json::{Map, Value, json};

use super::Crds;
use crate::object::merged;
use crate::{Kind, kind};

pub(super) fn definitions(set: Crds) -> Vec<Value> {
    match set {
        Crds::Flink1_15 => flink(15),
        Crds::Flink1_6 => flink(6),
        Crds::Flink1_0 => flink(0),
        Crds::RisingWave0_17 => vec![risingwave()],
        Crds::RisingWave0_2 => vec![old_risingwave()],
        Crds::Pravega | Crds::PravegaV1alpha1 => vec![pravega()],
        Crds::Bookkeeper => vec![bookkeeper()],
        Crds::Zookeeper => vec![definition(kind::ZOOKEEPER, "zk", anything(), anything())],
        Crds::Neighbours => vec![
            definition(kind::ARGO_APPLICATION, "app", anything(), anything()),
            definition(kind::ARGO_APPLICATION_SET, "appset", anything(), anything()),
            definition(kind::FLUX_KUSTOMIZATION, "ks", anything(), anything()),
            definition(kind::FLUX_HELM_RELEASE, "hr", anything(), anything()),
            protected(definition(
                kind::SPOTIFY_FLINK,
                "fc",
                anything(),
                anything(),
            )),
            protected(definition(
                kind::LYFT_FLINK,
                "flinkapp",
                anything(),
                anything(),
            )),
        ],
        Crds::Kruise => vec![
            definition(kind::CLONE_SET, "clone", anything(), anything()),
            definition(kind::KRUISE_STATEFUL_SET, "asts", anything(), anything()),
        ],
    }
}

fn flink(minor: u8) -> Vec<Value> {
    let since = |release: u8, names: &'static str| if minor >= release { names } else { "" };
    let job = fields(
        &[
            "jarURI:string parallelism:integer entryClass:string args \
             savepointTriggerNonce:integer",
            "state:running|suspended upgradeMode:stateless|savepoint|last-state",
            "initialSavepointPath:string allowNonRestoredState:boolean",
            since(
                15,
                "savepointRedeployNonce:integer checkpointTriggerNonce:integer \
                 autoscalerResetNonce:integer",
            ),
        ],
        json!({}),
    );
    let strings = json!({"type": "object", "additionalProperties": {"type": "string"}});
    let common =
        json!({"job": job, "flinkConfiguration": if minor >= 13 { anything() } else { strings }});
    let versions = [
        "flinkVersion:v1_13|v1_14|v1_15|v1_16",
        since(6, "|v1_17|v1_18"),
        since(15, "|v1_19|v1_20|v2_0|v2_1|v2_2"),
    ];
    let cluster = [
        "image:string imagePullPolicy:string serviceAccount:string restartNonce:integer",
        "ingress podTemplate jobManager taskManager logConfiguration",
        &versions.concat(),
        since(6, "mode:native|standalone"),
    ];
    let job_status = fields(
        &[
            "jobName jobId state startTime updateTime savepointInfo",
            since(15, "checkpointInfo upgradeSavepointPath"),
        ],
        json!({}),
    );
    let status = |more: &[&str]| {
        let names = [
            "error reconciliationStatus",
            since(6, "lifecycleState"),
            since(15, "observedGeneration"),
        ];
        fields(&[&names, more].concat(), json!({"jobStatus": job_status}))
    };
    let cluster_status = [
        "clusterInfo jobManagerDeploymentStatus",
        since(6, "taskManager"),
        since(15, "conditions"),
    ];
    let session_job = fields(
        &["deploymentName:string restartNonce:integer"],
        common.clone(),
    );
    let mut definitions = vec![
        definition(
            kind::FLINK_DEPLOYMENT,
            "flinkdep",
            fields(&cluster, common),
            status(&cluster_status),
        ),
        definition(
            kind::FLINK_SESSION_JOB,
            "sessionjob",
            session_job,
            status(&[]),
        ),
    ];
    if minor >= 15 {
        let snapshot = fields(
            &["backoffLimit:integer checkpoint jobReference savepoint"],
            json!({}),
        );
        definitions.push(definition(
            kind::FLINK_SNAPSHOT,
            "flinksnp",
            snapshot,
            anything(),
        ));
        definitions.push(definition(
            kind::FLINK_BLUE_GREEN,
            "flinkbgdep",
            anything(),
            anything(),
        ));
    }
    definitions
}

fn risingwave() -> Value {
    let flag = |default: bool| json!({"type": "boolean", "default": default});
    let store = merged(
        anything(),
        json!({"type": "object", "default": {"memory": true}}),
    );
    let spec = fields(
        &[
            "image:string components configuration frontendServiceType licenseKey secretStore tls",
            "additionalFrontendServiceMetadata additionalMetaServiceMetadata",
            "enableAdvertisingWithIP:boolean enableDefaultServiceMonitor:boolean",
        ],
        json!({
            "metaStore": store, "stateStore": store, "standaloneMode": {"type": "integer", "default": 0},
            "enableEmbeddedServingMode": flag(false), "enableFrontendStatefulSet": flag(false),
            "enableFullKubernetesAddr": flag(false), "enableOpenKruise": flag(false),
            "enableStandaloneMode": flag(false), "enableWebhookListener": flag(true),
        }),
    );
    let status = "componentReplicas conditions internal metaStore observedGeneration scaleViews \
                  stateStore version";
    definition(kind::RISINGWAVE, "rw", spec, fields(&[status], json!({})))
}

fn old_risingwave() -> Value {
    let kruise = json!({"enableOpenKruise": {"type": "boolean", "default": false}});
    let spec = fields(
        &["components configuration global security storages"],
        kruise,
    );
    let status = fields(
        &["componentReplicas conditions observedGeneration scaleViews storages"],
        json!({}),
    );
    definition(kind::RISINGWAVE, "rw", spec, status)
}

fn pravega() -> Value {
    let common = "version:string zookeeperUri:string authentication externalAccess tls pravega";
    let spec = |more: &str| fields(&[common, more], json!({}));
    let mut crd = definition(
        kind::PRAVEGA,
        "pk",
        spec("bookkeeperUri:string"),
        anything(),
    );
    let old = version(kind::PRAVEGA_V1ALPHA1, spec("bookkeeper"), anything());
    crd["spec"]["versions"] = json!([
        merged(old, json!({"storage": false})),
        crd["spec"]["versions"][0]
    ]);
    crd
}

fn bookkeeper() -> Value {
    let spec = [
        "version:string zookeeperUri:string replicas:integer image options jvmOptions envVars \
         storage resources",
        "affinity annotations labels tolerations probes initContainers autoRecovery \
         blockOwnerDeletion upgradeTimeout",
        "headlessSvcNameSuffix maxUnavailableBookkeeperReplicas runAsPrivilegedUser \
         serviceAccountName",
    ];
    definition(kind::BOOKKEEPER, "bk", fields(&spec, json!({})), anything())
}

/// The API server takes a CRD in a `k8s.io` group only with this annotation.
fn protected(crd: Value) -> Value {
    merged(
        crd,
        json!({"metadata": {"annotations": {"api-approved.kubernetes.io": "unapproved"}}}),
    )
}

fn anything() -> Value {
    json!({"x-kubernetes-preserve-unknown-fields": true})
}

/// An object of the fields in `schemas`, and of those listed as `name`, `name:type` or
/// `name:one|other`.
fn fields(lists: &[&str], schemas: Value) -> Value {
    let field = |entry: &str| match entry.split_once(':') {
        None => (entry.to_owned(), anything()),
        Some((name, values)) if values.contains('|') => (
            name.to_owned(),
            json!({"type": "string", "enum": values.split('|').collect::<Vec<_>>()}),
        ),
        Some((name, scalar)) => (name.to_owned(), json!({"type": scalar})),
    };
    let listed: Map<String, Value> = lists
        .iter()
        .flat_map(|list| list.split_whitespace())
        .map(field)
        .collect();
    json!({"type": "object", "properties": merged(listed.into(), schemas)})
}

fn version(kind: Kind, spec: Value, status: Value) -> Value {
    let object = |schema: Value| merged(schema, json!({"type": "object"}));
    let schema = fields(&[], json!({"spec": object(spec), "status": object(status)}));
    json!({
        "name": kind.version(), "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": schema},
    })
}

fn definition(kind: Kind, short_name: &str, spec: Value, status: Value) -> Value {
    json!({
        "apiVersion": kind::CRD.api_version, "kind": kind::CRD.kind,
        "metadata": {"name": format!("{}.{}", kind.plural, kind.group())},
        "spec": {
            "group": kind.group(), "scope": "Namespaced", "versions": [version(kind, spec, status)],
            "names": {"kind": kind.kind, "plural": kind.plural, "shortNames": [short_name]},
        },
    })
}
