//! Who else writes a resource's spec (Argo CD, Flux, Helm), and what they would do to a live
//! change. Pure.
//!
//! Only a resource that carries an owner's marks causes a read.

mod argo;
pub mod codes;
mod flux;
mod owner;

use serde_json::Value;

use self::owner::{Drift, Owner, Pause};
use crate::model::{Facts, Finding, Object, Suggestion, is_namespace_name, json};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const HELM_RELEASE: &str = "meta.helm.sh/release-name";
const HELM_NAMESPACE: &str = "meta.helm.sh/release-namespace";
/// Applications of Applications are seldom more than three deep.
const MOST_ANCESTORS: usize = 6;

/// A write that an owner may disagree with.
pub struct Change<'c> {
    pub live: &'c Object,
    /// The resource is absent now or on the way, so a mark on it holds nobody off.
    pub recreates: bool,
    /// The command that prints the change for Git.
    pub for_git: Suggestion,
}

/// What each owner would do to the change, and how to keep it from that.
pub fn findings(change: &Change, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for owner in owners(change.live, !change.recreates, facts) {
        let (code, verdict) = match &owner.drift {
            Drift::Reverts(why) => (
                codes::GITOPS_WILL_REVERT,
                format!("will undo this change: {why}"),
            ),
            Drift::MayRevert(why) => (
                codes::GITOPS_MAY_REVERT,
                format!("may undo this change: {why}"),
            ),
            Drift::Stays(why) => {
                let message = format!(
                    "{} deploys it, and {why}; commit the change too",
                    owner.title
                );
                findings.push(Finding::warning(codes::GITOPS_OWNED, message));
                continue;
            }
        };
        let parents = parents(&owner, facts);
        let order = if parents.is_empty() {
            ""
        } else {
            ", after what manages it"
        };
        let message = format!(
            "{} {verdict}. Commit the change instead, or pause the owner{order}",
            owner.title
        );
        findings.push(with_pause(
            Finding::acceptable_blocker(code, message),
            &owner,
        ));
        findings.extend(parents);
    }
    if !flux::deploys_by_helm(change.live)
        && let Some((namespace, name)) = helm_release(change.live)
    {
        let message = format!(
            "Helm release {namespace}/{name} deploys it. {}",
            what_helm_does(change.live)
        );
        findings.push(Finding::warning(codes::HELM_OWNED, message));
    }
    if !findings.is_empty() {
        let offer = Finding::info(
            codes::COMMIT_INSTEAD,
            "this prints the change for Git, and writes nothing",
        );
        findings.push(offer.next(change.for_git.clone()));
    }
    findings
}

/// What the next `helm upgrade` or `helm rollback` makes of a live change.
fn what_helm_does(live: &Object) -> &'static str {
    let writers = live.spec_writers();
    if writers
        .iter()
        .any(|writer| writer.manager == "helm" && writer.server_side_apply)
    {
        "Its next upgrade or rollback fails with a conflict unless the chart has the same values. Put \
         the change into them, and give --force-conflicts to the first Helm command that changes \
         these fields again"
    } else {
        "The change stays until the chart changes the same fields, and `helm rollback` does not \
         undo it. Put it into the chart's values too"
    }
}

/// The blocker for annotations that Flux would remove. `manager` writes those that are not there yet.
pub fn erased_annotations(
    live: &Object,
    keys: &[&str],
    manager: &str,
    facts: &Facts,
) -> Option<Finding> {
    keys.iter().find_map(|key| {
        let managers = match live.annotation(key) {
            Some(_) => live.managers_of(key),
            None => vec![manager],
        };
        let owner = flux::remover(live, &managers, facts)?;
        let (code, verdict, why) = match &owner.drift {
            Drift::Reverts(why) => (codes::GITOPS_WILL_REVERT, "will", why),
            Drift::MayRevert(why) => (codes::GITOPS_MAY_REVERT, "may", why),
            Drift::Stays(_) => return None,
        };
        let message = format!(
            "{} {verdict} remove the annotation {key}, as it does all that kubectl's field managers \
             add: {why}. Pause the owner until the migration is finished",
            owner.title
        );
        Some(with_pause(Finding::acceptable_blocker(code, message), &owner))
    })
}

/// `can_be_marked` says whether an annotation on `object` could keep Flux away from it.
fn owners<'f>(object: &Object, can_be_marked: bool, facts: &'f Facts) -> Vec<Owner<'f>> {
    let mut owners = flux::owners(object, can_be_marked, facts);
    // Charts set the label that Argo CD tracks by, so beside another owner it says nothing.
    let label_is_explained = !owners.is_empty() || helm_release(object).is_some();
    owners.extend(argo::owners(object, label_is_explained, facts));
    owners
}

/// A finding for each owner that would undo the pausing of `owner`, in the order in which to pause
/// them: the outermost first.
fn parents<'f>(owner: &Owner<'f>, facts: &'f Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen = vec![owner.title.clone()];
    let mut child = owner.undone_at.map(|object| (object, owner.title.clone()));
    while seen.len() <= MOST_ANCESTORS
        && let Some((object, title)) = child.take()
    {
        let mut above = owners(object, true, facts)
            .into_iter()
            .chain(argo::application_set(object, facts));
        // A root Application often manages itself.
        let would_undo = |parent: &Owner| {
            !matches!(parent.drift, Drift::Stays(_)) && !seen.contains(&parent.title)
        };
        let Some(parent) = above.find(would_undo) else {
            break;
        };
        let verb = if matches!(parent.drift, Drift::Reverts(_)) {
            "will"
        } else {
            "may"
        };
        let message = format!(
            "{} manages {title} and {verb} undo an edit of it, so stop that first",
            parent.title
        );
        findings.insert(
            0,
            with_pause(Finding::warning(codes::GITOPS_PARENT, message), &parent),
        );
        seen.push(parent.title.clone());
        child = parent.undone_at.map(|object| (object, parent.title));
    }
    findings
}

/// Adds to `finding` how to pause `owner`, and how to resume it.
fn with_pause(finding: Finding, owner: &Owner) -> Finding {
    let Some(Pause { command, resume }) = &owner.pause else {
        return finding;
    };
    Finding {
        message: format!("{} (to resume, {resume})", finding.message),
        ..finding
    }
    .next(command.clone())
}

/// The namespace that holds the records of the object's Helm release, and the release's name.
pub fn helm_release(object: &Object) -> Option<(&str, &str)> {
    // Flux keeps them beside its HelmRelease, wherever that installs to.
    let namespace = flux::helm_release_namespace(object).or(object.annotation(HELM_NAMESPACE));
    let namespace = namespace.filter(|namespace| is_namespace_name(namespace));
    Some((
        namespace.unwrap_or(object.namespace()),
        object.annotation(HELM_RELEASE)?,
    ))
}

/// The spec that a sync would go back to: what was last applied, where the resource tells, or else
/// the live one.
pub fn synced_spec(live: &Object) -> Value {
    let applied = live
        .annotation(LAST_APPLIED)
        .and_then(|text| serde_json::from_str::<Value>(text).ok());
    applied
        .and_then(|mut applied| json::remove(&mut applied, &["spec"]))
        .unwrap_or_else(|| live.spec().clone())
}

/// The object's manifest without what its owners add when they apply it.
pub fn manifest_for_git(object: &Object) -> Value {
    let mut manifest = object.manifest();
    json::remove(&mut manifest, &["metadata", "ownerReferences"]);
    let annotations = [
        LAST_APPLIED,
        HELM_RELEASE,
        HELM_NAMESPACE,
        argo::TRACKING_ID,
        flux::RECONCILE,
    ];
    let labels = [&flux::ORIGIN_LABELS[..], &[argo::OWN_LABEL]].concat();
    for (field, added) in [("annotations", &annotations[..]), ("labels", &labels)] {
        for key in added {
            json::remove(&mut manifest, &["metadata", field, key]);
        }
        if json::get(&manifest, &["metadata", field])
            .and_then(Value::as_object)
            .is_some_and(|left| left.is_empty())
        {
            json::remove(&mut manifest, &["metadata", field]);
        }
    }
    manifest
}
