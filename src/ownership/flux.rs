//! Flux: a Kustomization corrects drift unless told otherwise, and a HelmRelease only when told to.

use serde_json::{Value, json};

use super::owner::{Drift, Owner, Pause, merge_patch, read};
use crate::model::{Fact, Facts, Object, Resource, Suggestion, Target};

const fn kustomizations(version: &'static str) -> Resource {
    Resource::new(
        "kustomize.toolkit.fluxcd.io",
        version,
        "kustomizations",
        "Kustomization",
    )
}

const fn helm_releases(version: &'static str) -> Resource {
    Resource::new(
        "helm.toolkit.fluxcd.io",
        version,
        "helmreleases",
        "HelmRelease",
    )
}

const KUSTOMIZATIONS: [Resource; 2] = [kustomizations("v1"), kustomizations("v1beta2")];
const HELM_RELEASES: [Resource; 3] = [
    helm_releases("v2"),
    helm_releases("v2beta2"),
    helm_releases("v2beta1"),
];

const KUSTOMIZATION_NAME: &str = "kustomize.toolkit.fluxcd.io/name";
const KUSTOMIZATION_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";
const RELEASE_NAME: &str = "helm.toolkit.fluxcd.io/name";
const RELEASE_NAMESPACE: &str = "helm.toolkit.fluxcd.io/namespace";
/// The labels that Flux adds to what it deploys.
pub const ORIGIN_LABELS: [&str; 4] = [
    KUSTOMIZATION_NAME,
    KUSTOMIZATION_NAMESPACE,
    RELEASE_NAME,
    RELEASE_NAMESPACE,
];
pub const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const APPLY_POLICY: &str = "kustomize.toolkit.fluxcd.io/ssa";
const DRIFT_DETECTION: &str = "helm.toolkit.fluxcd.io/driftDetection";

/// The Kustomization and the HelmRelease that the labels of `object` name.
pub fn owners<'f>(object: &Object, can_be_marked: bool, facts: &Facts) -> Vec<Owner<'f>> {
    kustomization(object, can_be_marked, facts)
        .into_iter()
        .chain(helm_release(object, facts))
        .collect()
}

/// The Kustomization that removes a field of `object` which has only these field managers. It takes
/// over whatever kubectl has written, and any plugin of kubectl's by its name.
pub fn remover<'f>(object: &Object, managers: &[&str], facts: &Facts) -> Option<Owner<'f>> {
    let is_taken_over =
        |manager: &&str| manager.starts_with("kubectl") || *manager == "before-first-apply";
    if !managers.iter().all(is_taken_over) || is_marked_in_source(object, APPLY_POLICY, "Merge") {
        return None;
    }
    kustomization(object, true, facts)
}

/// Whether a HelmRelease deploys `object`.
pub fn deploys_by_helm(object: &Object) -> bool {
    object.label(RELEASE_NAME).is_some()
}

pub fn helm_release_namespace(object: &Object) -> Option<&str> {
    object.label(RELEASE_NAMESPACE)
}

fn kustomization<'f>(object: &Object, can_be_marked: bool, facts: &Facts) -> Option<Owner<'f>> {
    let name = object.label(KUSTOMIZATION_NAME)?;
    let namespace = object
        .label(KUSTOMIZATION_NAMESPACE)
        .unwrap_or(object.namespace());
    let drift = if can_be_marked && is_marked(object, RECONCILE, "disabled") {
        Drift::Stays(format!(
            "{RECONCILE} is disabled on it, so the change lasts until that is removed"
        ))
    } else if is_marked_in_source(object, APPLY_POLICY, "IfNotPresent")
        || is_marked(object, APPLY_POLICY, "Ignore")
    {
        Drift::Stays(format!(
            "{APPLY_POLICY} keeps it from being updated, so the change lasts until it is recreated"
        ))
    } else {
        judge(&KUSTOMIZATIONS, namespace, name, facts, |owner| {
            Drift::Reverts(format!("it applies its source again {}", how_often(owner)))
        })
    };
    let pause = if can_be_marked {
        // The mark stops Flux for this resource alone, and needs no rights in Flux's namespace.
        let words = [
            "annotate",
            &Target::of(object).qualified(),
            &format!("{RECONCILE}=disabled"),
            "--overwrite",
        ];
        Pause {
            command: Suggestion::kubectl(object.namespace(), words),
            resume: "remove the annotation".to_owned(),
        }
    } else {
        suspend(KUSTOMIZATIONS[0], namespace, name)
    };
    Some(Owner {
        title: format!("Flux Kustomization {namespace}/{name}"),
        drift,
        pause: Some(pause),
        undone_at: None,
    })
}

fn helm_release<'f>(object: &Object, facts: &Facts) -> Option<Owner<'f>> {
    let name = object.label(RELEASE_NAME)?;
    let namespace = object
        .label(RELEASE_NAMESPACE)
        .unwrap_or(object.namespace());
    let off = || {
        Drift::Stays(
            "it does not correct drift, so the change lasts until its next upgrade".to_owned(),
        )
    };
    let drift = if is_marked(object, DRIFT_DETECTION, "disabled") {
        off()
    } else {
        judge(&HELM_RELEASES, namespace, name, facts, |owner| {
            if owner.spec()["driftDetection"]["mode"] == "enabled" {
                Drift::Reverts(format!("it corrects drift {}", how_often(owner)))
            } else {
                off()
            }
        })
    };
    let pause = Some(suspend(HELM_RELEASES[0], namespace, name));
    Some(Owner {
        title: format!("Flux HelmRelease {namespace}/{name}"),
        drift,
        pause,
        undone_at: None,
    })
}

/// Reads the owner through the first API version that is served. `active` judges one that is not
/// suspended.
fn judge(
    versions: &[Resource],
    namespace: &str,
    name: &str,
    facts: &Facts,
    active: impl Fn(&Object) -> Drift,
) -> Drift {
    let mut reads = versions
        .iter()
        .map(|resource| read(*resource, namespace, name, facts));
    let served = reads.find(|answer| *answer != Fact::Absent);
    match served.unwrap_or(Fact::Absent).known() {
        Ok(Some([owner])) if owner.spec().get("suspend") == Some(&Value::Bool(true)) => {
            Drift::Stays("it is suspended, so the change lasts until it is resumed".to_owned())
        }
        Ok(Some([owner])) => active(owner),
        Ok(_) => {
            Drift::MayRevert("it is not in this cluster, so Flux may run in another".to_owned())
        }
        Err(why) => Drift::MayRevert(format!("it could not be read ({why})")),
    }
}

/// Flux takes its switches from a label or an annotation, in any case.
fn is_marked(object: &Object, key: &str, value: &str) -> bool {
    [object.label(key), object.annotation(key)]
        .into_iter()
        .flatten()
        .any(|found| found.eq_ignore_ascii_case(value))
}

/// Flux reads some switches from its source alone. One that it did not apply itself is not there.
fn is_marked_in_source(object: &Object, key: &str, value: &str) -> bool {
    is_marked(object, key, value) && object.managers_of(key).contains(&"kustomize-controller")
}

fn how_often(owner: &Object) -> String {
    let interval = owner.spec().get("interval").and_then(Value::as_str);
    interval.map_or("at intervals".to_owned(), |interval| {
        format!("every {interval}")
    })
}

/// Suspends an owner under Flux's own field manager, since a parent Kustomization would remove a
/// field that kubectl's manager added.
fn suspend(resource: Resource, namespace: &str, name: &str) -> Pause {
    let patch = merge_patch(
        resource,
        namespace,
        name,
        &json!({"spec": {"suspend": true}}),
    );
    let command = patch.args(["--field-manager", "flux-client-side-apply"]);
    Pause {
        command,
        resume: "set spec.suspend to false".to_owned(),
    }
}
