//! Argo CD: which Application deploys an object, and whether it heals drift.

use serde::Deserialize;
use serde_json::{Value, json};

use super::owner::{Drift, Owner, Pause, merge_patch, read};
use crate::model::{Fact, Facts, Key, Object, Resource, Selection, Suggestion, json};

const APPLICATIONS: Resource =
    Resource::new("argoproj.io", "v1alpha1", "applications", "Application");
const APPLICATION_SETS: Resource = Resource::new(
    "argoproj.io",
    "v1alpha1",
    "applicationsets",
    "ApplicationSet",
);

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const OWN_LABEL: &str = "argocd.argoproj.io/instance";
/// The default before Argo CD 3, and also set by most Helm charts.
const COMMON_LABEL: &str = "app.kubernetes.io/instance";
const SKIP_RECONCILE: &str = "argocd.argoproj.io/skip-reconcile";
const FIELD_MANAGERS: [&str; 2] = ["argocd-controller", "argocd-application-controller"];
/// Tried for someone who may not list Applications everywhere.
const USUAL_NAMESPACES: [&str; 2] = ["argocd", "openshift-gitops"];

/// An Application's `spec.syncPolicy.automated`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Automated {
    enabled: Option<bool>,
    self_heal: bool,
}

/// An entry of an Application's `status.resources`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployed {
    group: String,
    kind: String,
    namespace: String,
    name: String,
}

/// An entry of an ApplicationSet's `spec.ignoreApplicationDifferences`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct IgnoreRule {
    name: Option<String>,
    json_pointers: Vec<String>,
    jq_path_expressions: Vec<String>,
}

/// The Applications that deploy `object`. `label_is_explained` says that another owner accounts for
/// its `app.kubernetes.io/instance` label.
pub fn owners<'f>(object: &Object, label_is_explained: bool, facts: &'f Facts) -> Vec<Owner<'f>> {
    let named = tracked_by(object).or(object.label(OWN_LABEL));
    let is_certain = named.is_some() || has_written(object);
    let name = named.or(object.label(COMMON_LABEL));
    if !is_certain && (name.is_none() || label_is_explained) {
        return Vec::new();
    }

    let candidates = match applications(name, facts).known() {
        Ok(candidates) => candidates.unwrap_or_default(),
        Err(_) if !is_certain && facts.serves(APPLICATIONS) == Fact::Absent => return Vec::new(),
        Err(why) => {
            let why = format!("its sync policy could not be read ({why})");
            return vec![unseen_owner(name, why)];
        }
    };
    let mut found: Vec<_> = candidates
        .iter()
        .filter(|application| deploys(application, object))
        .collect();
    if found.is_empty() && named.is_some() {
        // A name is unique only within one Argo CD, so one that lists other resources is a namesake.
        found = candidates
            .iter()
            .filter(|application| deployed_by(application).is_empty())
            .collect();
        if found.is_empty() && !candidates.is_empty() {
            let why = "the Application of that name here does not list it, so another Argo CD may deploy it";
            return vec![Owner {
                pause: None,
                ..unseen_owner(name, why.to_owned())
            }];
        }
    }
    // With a tracking label of the administrator's choosing, only the Applications themselves tell.
    if found.is_empty() && is_certain && named.is_none() {
        let all = applications(None, facts).present().unwrap_or_default();
        found = all
            .iter()
            .filter(|application| deploys(application, object))
            .collect();
    }
    if found.is_empty() && is_certain {
        let why = "its Application is not in this cluster, so Argo CD may run in another";
        return vec![unseen_owner(name, why.to_owned())];
    }
    found
        .into_iter()
        .map(|application| owner(application, facts))
        .collect()
}

/// An Application that cannot be read from here, and whose name may be unknown too.
fn unseen_owner<'f>(name: Option<&str>, why: String) -> Owner<'f> {
    let mut owner = Owner {
        title: "Argo CD".to_owned(),
        drift: Drift::MayRevert(why),
        pause: None,
        undone_at: None,
    };
    if let Some(name) = name {
        let name = name.replace('_', "/");
        owner.title = format!("Argo CD Application {name}");
        // Argo CD's own client goes through Argo CD's server, which has other rights and may run
        // elsewhere. It would take a name that begins with a dash for a flag.
        if !name.starts_with('-') {
            owner.pause = Some(Pause {
                command: Suggestion::program(
                    "argocd",
                    ["app", "set", &name, "--sync-policy", "none"],
                ),
                resume: "set its sync policy back".to_owned(),
            });
        }
    }
    owner
}

/// The Application in `APPLICATION:GROUP/KIND:NAMESPACE/NAME`. Argo CD ignores an id copied from
/// another object.
fn tracked_by(object: &Object) -> Option<&str> {
    let (application, subject) = object.annotation(TRACKING_ID)?.split_once(':')?;
    let Resource { group, kind, .. } = object.resource;
    (subject == format!("{group}/{kind}:{}/{}", object.namespace(), object.name()))
        .then_some(application)
}

fn has_written(object: &Object) -> bool {
    object
        .spec_writers()
        .iter()
        .any(|writer| FIELD_MANAGERS.contains(&writer.manager))
}

/// The Applications of this name, or all of them. Outside Argo CD's own namespace, an Application
/// goes by `NAMESPACE_NAME`.
fn applications<'f>(name: Option<&str>, facts: &'f Facts) -> Fact<&'f [Object]> {
    if let Some((namespace, name)) = name.and_then(|name| name.split_once('_')) {
        return read(APPLICATIONS, namespace, name, facts);
    }
    let key = name.map(|name| Key::Name(name.to_owned()));
    let listed = facts.list(&Selection {
        key,
        ..Selection::everywhere(APPLICATIONS)
    });
    if listed == Fact::Forbidden
        && let Some(name) = name
    {
        let tried =
            USUAL_NAMESPACES.map(|namespace| read(APPLICATIONS, namespace, name, facts).present());
        if let Some(found) = tried.into_iter().flatten().find(|found| !found.is_empty()) {
            return Fact::Present(found);
        }
    }
    listed
}

fn deployed_by(application: &Object) -> Vec<Deployed> {
    application.view("/status/resources").unwrap_or_default()
}

fn deploys(application: &Object, object: &Object) -> bool {
    let Resource { group, kind, .. } = object.resource;
    deployed_by(application).iter().any(|entry| {
        entry.group == group
            && entry.kind == kind
            && entry.namespace == object.namespace()
            && entry.name == object.name()
    })
}

fn owner<'f>(application: &'f Object, facts: &Facts) -> Owner<'f> {
    let (namespace, name) = (application.namespace(), application.name());
    let policy = json::get(application.spec(), &["syncPolicy", "automated"]);

    let pause = policy.map(|policy| Pause {
        command: merge_patch(
            APPLICATIONS,
            namespace,
            name,
            &json!({"spec": {"syncPolicy": {"automated": null}}}),
        ),
        resume: format!("set spec.syncPolicy.automated back to {policy}"),
    });
    Owner {
        title: format!("Argo CD Application {namespace}/{name}"),
        drift: match drift(application, policy) {
            stays @ Drift::Stays(_) => rolling_sync(application, facts).unwrap_or(stays),
            drift => drift,
        },
        pause,
        undone_at: Some(application),
    }
}

/// What an Application with this `spec.syncPolicy.automated` does about a live change.
fn drift(application: &Object, policy: Option<&Value>) -> Drift {
    let off = Drift::Stays(
        "its automatic sync is off, so the change lasts until somebody syncs".to_owned(),
    );
    if application.annotation(SKIP_RECONCILE) == Some("true") {
        return off;
    }
    let automated = match policy.map(Automated::deserialize) {
        Some(Ok(automated)) => automated,
        Some(Err(_)) => return Drift::MayRevert("its sync policy cannot be understood".to_owned()),
        None => return off,
    };
    if automated.enabled == Some(false) {
        off
    } else if automated.self_heal {
        Drift::Reverts("it has selfHeal on".to_owned())
    } else if has_unsynced_commit(application) {
        Drift::Reverts(
            "it syncs automatically, and has not synced its latest commit or source yet".to_owned(),
        )
    } else {
        Drift::Stays("its selfHeal is off, so the change lasts until the next commit".to_owned())
    }
}

/// Even without selfHeal, each commit and each change of the source gets one automatic sync. One
/// that changed nothing has not had that sync yet, and a live change sets it off.
fn has_unsynced_commit(application: &Object) -> bool {
    let (spec, status) = (application.spec(), &application.value()["status"]);
    let latest = |field| json::get(status, &["sync", field]);
    if status["operationState"].is_null() {
        return latest("revision").or(latest("revisions")).is_some();
    }
    let wanted = [
        ("revision", latest("revision")),
        ("revisions", latest("revisions")),
        ("source", json::get(spec, &["source"])),
        ("sources", json::get(spec, &["sources"])),
    ];
    wanted.into_iter().any(|(field, wanted)| {
        let synced = json::get(status, &["operationState", "syncResult", field]);
        wanted
            .zip(synced)
            .is_some_and(|(wanted, synced)| simplified(wanted) != simplified(synced))
    })
}

fn simplified(value: &Value) -> Value {
    let mut value = value.clone();
    json::simplify(&mut value);
    value
}

/// The name of the ApplicationSet that generates an Application.
fn generator(application: &Object) -> Option<&str> {
    let mut owners = application.meta.owner_references.iter();
    owners
        .find(|owner| owner.kind == APPLICATION_SETS.kind)
        .map(|owner| owner.name.as_str())
}

/// An ApplicationSet with the strategy RollingSync turns automatic sync off, and then syncs by itself.
fn rolling_sync(application: &Object, facts: &Facts) -> Option<Drift> {
    let name = generator(application)?;
    let why = match read(APPLICATION_SETS, application.namespace(), name, facts).known() {
        Ok(found) if found?.first()?.spec()["strategy"]["type"] == "RollingSync" => {
            "syncs it by RollingSync".to_owned()
        }
        Ok(_) => return None,
        Err(why) => format!("could not be read ({why}), and may sync it by RollingSync"),
    };
    Some(Drift::MayRevert(format!("its ApplicationSet {name} {why}")))
}

/// The ApplicationSet that generates an Application, unless it lets the sync policy be changed by
/// hand.
pub fn application_set<'f>(application: &Object, facts: &'f Facts) -> Option<Owner<'f>> {
    let (namespace, name) = (application.namespace(), generator(application)?);
    let title = format!("Argo CD ApplicationSet {namespace}/{name}");
    let resume =
        "take the rule for /spec/syncPolicy out of spec.ignoreApplicationDifferences".to_owned();
    let set = match read(APPLICATION_SETS, namespace, name, facts).known() {
        Ok(found) => found?.first()?,
        Err(why) => {
            // A patch would replace rules that we cannot see.
            let object = format!("{}/{name}", APPLICATION_SETS.qualified_plural());
            let pause = Some(Pause {
                command: Suggestion::kubectl(namespace, ["edit", &object]),
                resume,
            });
            return Some(Owner {
                title,
                drift: Drift::MayRevert(why),
                pause,
                undone_at: None,
            });
        }
    };
    let rules = json::get(set.spec(), &["ignoreApplicationDifferences"]).and_then(Value::as_array);
    let mut rules = rules.cloned().unwrap_or_default();
    let frees_policy = |rule: IgnoreRule| {
        let mut paths = rule
            .json_pointers
            .into_iter()
            .chain(rule.jq_path_expressions);
        rule.name.is_none_or(|name| name == application.name())
            && paths.any(|path| {
                ["/spec/syncPolicy", "/spec/syncPolicy/automated"]
                    .contains(&&*path.replace('.', "/"))
            })
    };
    if rules
        .iter()
        .filter_map(|rule| IgnoreRule::deserialize(rule).ok())
        .any(frees_policy)
    {
        return None;
    }
    rules.push(json!({"name": application.name(), "jsonPointers": ["/spec/syncPolicy"]}));
    let patch = json!({"spec": {"ignoreApplicationDifferences": rules}});
    let pause = Some(Pause {
        command: merge_patch(APPLICATION_SETS, namespace, name, &patch),
        resume,
    });
    Some(Owner {
        title,
        drift: Drift::Reverts("it generates the Application".to_owned()),
        pause,
        undone_at: Some(set),
    })
}
