//! Plans a change of the spec: one write, which the operator rolls out to all components at once.

use std::collections::HashSet;

use serde_json::Value;

use super::cluster::Cluster;
use super::follow::{self, ChangeNotes};
use super::schema::{self, Direction};
use super::spec::{Role, Spec};
use super::stores::Store;
use super::{codes, releases, status};
use crate::model::{self, Facts, Finding, Notes, Phase, Plan, Severity, StateSource};

const BYPASS_WEBHOOK: &str = "risingwave.risingwavelabs.com/bypass-validating-webhook";

pub fn upgrade(wanted: &Value, cluster: &Cluster, facts: &Facts) -> Plan {
    let mut plan = plan(wanted, Direction::ByNumber, cluster, facts);
    if plan.first.is_some() {
        let wanted = Spec(wanted);
        plan.findings.extend(unready(cluster, facts));
        plan.findings.extend(moved_stores(wanted, cluster));
        plan.findings.extend(locked_replicas(wanted, cluster));
        plan.findings.extend(left_behind(wanted, cluster.spec));
        if wanted.is_old_shape()
            && wanted
                .text(&["image"])
                .is_some_and(|it| Some(it) != cluster.spec.text(&["image"]))
        {
            let message = "the operator would put spec.global.image back over spec.image; change spec.global.image";
            plan.findings
                .push(Finding::refusal(codes::OLD_SHAPE_WINS, message));
        }
    }
    plan
}

pub fn effect(from: Spec, to: Spec) -> String {
    let restarts = from.restarts(to);
    if restarts.is_empty() {
        let scales = from.without_scale() == to.without_scale() && from.0 != to.0;
        return if scales {
            "scaling, with no restart"
        } else {
            "no restart"
        }
        .to_owned();
    }
    let names: Vec<_> = restarts.iter().map(|role| role.name()).collect();
    let pauses = restarts
        .iter()
        .any(|role| role.runs_meta() || role.runs_compute());
    format!(
        "restart of {}{}{}",
        names.join(", "),
        if names.len() > 1 { ", all at once" } else { "" },
        if pauses {
            "; streaming stops until the cluster has recovered"
        } else {
            ""
        }
    )
}

/// What a rollback and an upgrade have in common.
pub fn plan(spec: &Value, direction: Direction, cluster: &Cluster, facts: &Facts) -> Plan {
    let (live, wanted) = (cluster.spec, Spec(spec));
    let description = match wanted
        .version()
        .filter(|version| Some(*version) != live.version())
    {
        Some(image) => format!("set the image to {image}"),
        None => "change the spec".to_owned(),
    };
    let mut plan = Plan::writing(cluster.live, spec.clone(), &[] as &[&str], description);
    plan.findings.extend(cluster.held());
    plan.effect = effect(live, wanted);
    let stuck = follow::pods_to_delete(cluster, wanted);
    let delete = |name| {
        format!("delete pod/{name}, which is not ready and which its StatefulSet would not replace")
    };
    plan.later = stuck.iter().map(|pod| delete(pod.name())).collect();
    if plan.first.is_none() {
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
            // Any change also delivers what a newer operator would write differently.
            plan.findings.push(finding.softened(Severity::Warning));
        }
    }
    for store in Store::BOTH {
        let Some(finding) = store.change_of_volume(live, wanted) else {
            continue;
        };
        plan.discards
            .push(format!("the use of everything in the {}", store.name()));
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
    plan.notes = Notes::of(&ChangeNotes {
        scales: scale(live) != scale(wanted),
    });
    plan
}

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
    for group in cluster
        .groups
        .iter()
        .filter(|group| group.id.role.runs_meta())
    {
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

/// A failed rollout is no obstacle: the change may be its cure.
fn unready(cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    let status = status::status(cluster, facts);
    match status.phase {
        _ if cluster.held().is_some() => None,
        Phase::Pending | Phase::Progressing => {
            let message = format!(
                "the last change is still being rolled out: {}",
                status.summary
            );
            Some(
                Finding::blocker(model::codes::ROLLOUT_UNDER_WAY, message)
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

fn moved_stores(wanted: Spec, cluster: &Cluster) -> Vec<Finding> {
    let moved = Store::BOTH
        .into_iter()
        .filter(|store| store.moves(cluster.spec, wanted));
    let finding = |store: Store| {
        let (name, from, to) = (
            store.name(),
            store.backend(cluster.spec),
            store.backend(wanted),
        );
        let message = format!(
            "the change alters the {name} (now {from}, then {to}), and no data moves with it"
        );
        let acceptable = cluster.live.annotation(BYPASS_WEBHOOK) == Some("true");
        Finding {
            acceptable,
            ..Finding::refusal(codes::STORE_IMMUTABLE, message)
        }
    };
    moved.map(finding).collect()
}

fn locked_replicas(wanted: Spec, cluster: &Cluster) -> Vec<Finding> {
    let groups = wanted.groups();
    let locks = cluster
        .report
        .scale_views
        .iter()
        .flat_map(|view| view.group_locks.iter().map(move |lock| (view, lock)));
    let broken = locks.filter(|(view, lock)| {
        let role = Role::named(&view.component);
        !wanted.is_standalone()
            && !groups.iter().any(|it| {
                Some(it.id.role) == role && it.id.name == lock.name && it.replicas == lock.replicas
            })
    });
    broken
        .map(|(view, lock)| {
            let (view, component, group, count) =
                (&view.name, &view.component, &lock.name, lock.replicas);
            let message = format!(
                "the scale view {view} holds the {component} group {group:?} at {count} replicas"
            );
            Finding::refusal(codes::REPLICAS_LOCKED, message)
        })
        .collect()
}

fn left_behind(wanted: Spec, live: Spec) -> Vec<Finding> {
    let Some(default) = wanted
        .default_image()
        .filter(|image| Some(*image) != live.default_image())
    else {
        return Vec::new();
    };
    let before = live.images();
    let staying = wanted
        .groups()
        .into_iter()
        .filter(|it| it.image != Some(default) && it.image == before.of(&it.id));
    staying
        .filter_map(|group| {
            let steps = group.entry?.0.split('/').skip(1).map(path_step).collect::<String>();
            let (id, image, path) = (group.id, group.image?, wanted.own_image_path().join("."));
            let message =
                format!("{id} would stay on its own image {image}; `--set spec{steps}.{path}={default}` moves it too");
            Some(Finding::blocker(codes::GROUP_LEFT_BEHIND, message))
        })
        .collect()
}

fn path_step(step: &str) -> String {
    if step.parse::<usize>().is_ok() {
        format!("[{step}]")
    } else {
        format!(".{step}")
    }
}
