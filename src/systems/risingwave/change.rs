//! Plans a change of the spec: one write, which the operator rolls out to all components at once.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::cluster::Cluster;
use super::follow::{self, ChangeNotes};
use super::resource::is_charted;
use super::schema::{self, Direction};
use super::spec::Spec;
use super::stores::{self, Store};
use super::streaming::{self, Streaming};
use super::{codes, releases, status};
use crate::model::{self, Facts, Finding, Notes, Phase, Plan, Severity, StateSource};

const BYPASS_WEBHOOK: &str = "risingwave.risingwavelabs.com/bypass-validating-webhook";

/// The plan for `upgrade`.
pub fn upgrade(wanted: &Value, cluster: &Cluster, facts: &Facts) -> Plan {
    let mut plan = plan(wanted, Direction::ByNumber, cluster, facts);
    if plan.step().is_some() {
        let wanted = Spec(wanted);
        plan.findings.extend(unready(cluster, facts));
        plan.findings.extend(moved_stores(wanted, cluster));
        plan.findings.extend(locked_replicas(wanted, cluster));
        plan.findings.extend(left_behind(wanted, cluster.spec));
        plan.findings.extend(overridden_image(wanted, cluster.spec));
    }
    plan
}

/// What the operator will restart, in words.
pub fn effect(from: Spec, to: Spec) -> String {
    let restarts = from.restarts(to);
    if restarts.is_empty() {
        let scales = from.without_scale() == to.without_scale() && from.0 != to.0;
        let effect = if scales {
            "scaling, with no restart"
        } else {
            "no restart"
        };
        return effect.to_owned();
    }
    let names: Vec<_> = restarts.iter().map(|role| role.name()).collect();
    let mut effect = format!("restart of {}", names.join(", "));
    if names.len() > 1 {
        effect.push_str(", all at once");
    }
    if restarts
        .iter()
        .any(|role| role.runs_meta() || role.runs_compute())
    {
        effect.push_str("; streaming stops until the cluster has recovered");
    }
    effect
}

/// What a rollback and an upgrade have in common.
pub fn plan(spec: &Value, direction: Direction, cluster: &Cluster, facts: &Facts) -> Plan {
    let (live, wanted) = (cluster.spec, Spec(spec));
    let description = match wanted.version() {
        Some(image) if Some(image) != live.version() => format!("set the image to {image}"),
        _ => "change the spec".to_owned(),
    };
    let mut plan = Plan::writing(cluster.live, spec.clone(), &[] as &[&str], description);
    plan.findings.extend(cluster.held());
    plan.effect = effect(live, wanted);
    let stuck = follow::pods_to_delete(cluster, wanted);
    let delete = |name| {
        format!("delete pod/{name}, which is not ready and which its StatefulSet would not replace")
    };
    plan.later = stuck.iter().map(|pod| delete(pod.name())).collect();
    if plan.step().is_none() {
        return plan;
    }

    let restarts = live.restarts(wanted);
    for store in Store::BOTH {
        let Some(finding) = store.volatility(live) else {
            continue;
        };
        if restarts.iter().any(|role| store.is_held_by(*role)) {
            plan.discards
                .push(format!("everything in the {}", store.name()));
            plan.findings.push(finding);
        } else {
            // Its pods may restart all the same: with any change, an operator that was upgraded
            // meanwhile rewrites the workloads in its own way.
            plan.findings.push(finding.softened(Severity::Warning));
        }
    }
    for store in Store::BOTH {
        let Some(finding) = store.change_of_volume(live, wanted) else {
            continue;
        };
        plan.discards
            .push(format!("access to everything in the {}", store.name()));
        plan.findings.push(finding);
    }
    if plan.discards.is_empty() && !restarts.is_empty() {
        let [meta, state] = Store::BOTH.map(|store| store.backend(live));
        let description =
            format!("the meta store ({meta}) and the state store ({state}), as they are");
        plan.state = Some(StateSource {
            description,
            point: None,
        });
    }
    plan.findings
        .extend(meta_versions(wanted, direction, cluster, facts));
    let scale = |spec: Spec| {
        spec.groups()
            .into_iter()
            .map(|group| group.replicas)
            .collect::<Vec<_>>()
    };
    let streaming = match streaming::observe(cluster, facts) {
        Streaming::Advancing(databases) => databases,
        _ => BTreeSet::new(),
    };
    plan.notes = Notes::of(&ChangeNotes {
        streaming,
        scales: scale(live) != scale(wanted),
    });
    plan
}

/// What speaks against the images that the meta groups would get, each code once.
fn meta_versions(
    wanted: Spec,
    direction: Direction,
    cluster: &Cluster,
    facts: &Facts,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    let next_metas: Vec<_> = wanted
        .groups()
        .into_iter()
        .filter(|group| group.id.role.runs_meta())
        .collect();
    for group in cluster.meta_groups() {
        let next = next_metas
            .iter()
            .find(|next| next.id == group.id)
            .or(next_metas.first());
        let Some(to) = next
            .and_then(|next| next.image)
            .filter(|to| Some(*to) != group.image)
        else {
            continue;
        };
        if Store::Meta.volatility(cluster.spec).is_none() {
            findings.extend(schema::going_back(group, to, direction, cluster, facts));
        }
        if let Some(from) = schema::last_started(group, cluster, facts).filter(|from| *from != to) {
            findings.extend(releases::findings(from, to, wanted));
        }
    }
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.code.name));
    findings
}

/// The finding for a cluster that is not at rest. A failed rollout gets only a warning, since the
/// change may be its cure.
fn unready(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    let status = status::status(cluster, facts);
    if cluster.held().is_some() {
        return None;
    }
    match status.phase {
        Phase::Pending | Phase::Progressing => {
            let message = format!(
                "the last change is still being rolled out: {}",
                status.summary
            );
            Some(
                Finding::acceptable_blocker(model::codes::ROLLOUT_UNDER_WAY, message)
                    .next(cluster.suggest("wait")),
            )
        }
        Phase::Ready | Phase::Suspended => None,
        _ => {
            let message = format!("the cluster is not well: {}", status.summary);
            Some(Finding::warning(model::codes::NOT_READY, message).next(cluster.suggest("status")))
        }
    }
}

/// The blockers for a change that leads meta to other data, or gives it another key.
pub fn moved_stores(wanted: Spec, cluster: &Cluster) -> Vec<Finding> {
    let live = cluster.spec;
    // The operator's webhook rejects these changes, unless it is told to stand aside.
    let forbidden = |message: String| Finding {
        acceptable: is_charted(cluster.live)
            || cluster.live.annotation(BYPASS_WEBHOOK) == Some("true"),
        ..Finding::hard_blocker(codes::STORE_IMMUTABLE, message)
    };
    let mut findings = Vec::new();
    for store in Store::BOTH
        .into_iter()
        .filter(|store| store.moves(live, wanted))
    {
        let (name, from, to) = (store.name(), store.backend(live), store.backend(wanted));
        let other = if from == to { "another" } else { "a" };
        findings.push(forbidden(format!(
            "the change points the {name} ({from}) to {other} place in {to}, and no data moves there"
        )));
    }
    if stores::changes_private_key(live, wanted) {
        let message = "the change alters secretStore.privateKey, without which the stored \
                       secrets cannot be read";
        findings.push(forbidden(message.to_owned()));
    }
    let variables = stores::changed_variables(live, wanted);
    if !variables.is_empty() {
        let message = format!(
            "the change alters {} in meta's env, which replaces what the operator sets, so meta may \
             start on another catalog or with another key",
            variables.join(", ")
        );
        findings.push(Finding::acceptable_blocker(codes::STORE_IMMUTABLE, message));
    }
    findings
}

/// A blocker for each group whose replica count a scale view holds at another value.
fn locked_replicas(wanted: Spec, cluster: &Cluster) -> Vec<Finding> {
    if wanted.is_standalone() {
        return Vec::new();
    }
    let groups = wanted.groups();
    let mut findings = Vec::new();
    for view in &cluster.report.scale_views {
        for lock in &view.group_locks {
            let is_kept = groups.iter().any(|group| {
                group.id.role.name() == view.component
                    && group.id.name == lock.name
                    && group.replicas == lock.replicas
            });
            if !is_kept {
                let message = format!(
                    "the scale view {} holds the {} group {:?} at a size of {}",
                    view.name, view.component, lock.name, lock.replicas
                );
                findings.push(Finding::hard_blocker(codes::REPLICAS_LOCKED, message));
            }
        }
    }
    findings
}

/// The blocker for a change of `spec.image` in a spec whose old shape overrides it.
fn overridden_image(wanted: Spec, live: Spec) -> Option<Finding> {
    let image = wanted.text(&["image"])?;
    let is_overridden = wanted.is_old_shape() && Some(image) != live.text(&["image"]);
    let message =
        "the operator would put spec.global.image back over spec.image; change spec.global.image";
    is_overridden.then(|| Finding::hard_blocker(codes::OLD_SHAPE_WINS, message))
}

/// A blocker for each group that would keep its own image while the default image changes.
fn left_behind(wanted: Spec, live: Spec) -> Vec<Finding> {
    let default = match wanted.default_image() {
        Some(image) if Some(image) != live.default_image() => image,
        _ => return Vec::new(),
    };
    let before = live.images();
    let mut findings = Vec::new();
    for group in wanted.groups() {
        let (Some(image), Some((pointer, _))) = (group.image, &group.entry) else {
            continue;
        };
        if image != default && Some(image) == before.of(&group.id) {
            let entry: String = pointer.split('/').skip(1).map(path_step).collect();
            let message = format!(
                "{} would stay on its own image {image}; `--set spec{entry}.{}={default}` moves \
                 it too",
                group.id,
                wanted.own_image_path().join(".")
            );
            findings.push(Finding::acceptable_blocker(
                codes::GROUP_LEFT_BEHIND,
                message,
            ));
        }
    }
    findings
}

/// One step of a JSON pointer, as `--set` writes it.
fn path_step(step: &str) -> String {
    if step.parse::<usize>().is_ok() {
        format!("[{step}]")
    } else {
        format!(".{step}")
    }
}
