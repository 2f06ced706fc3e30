//! Planning the one rollback that there is: from a failed upgrade, to the last entry of
//! `versionHistory`.

use serde_json::Value;

use super::cluster::{Cluster, State};
use super::edits::{self, Edits};
use super::members::{Member, Members};
use super::notes::ChangeNotes;
use super::product::Part;
use super::templates::{self, PastTemplate};
use super::{blockers, codes, spec};
use crate::model::{
    Facts, Finding, KnownSpec, Notes, Plan, Revision, RollbackOptions, codes as general, json,
};
use crate::systems::planning::Planning;

pub fn plan(
    cluster: &Cluster,
    options: &RollbackOptions,
    planning: &Planning,
    facts: &Facts,
) -> Plan {
    let last = cluster.reported.last_version().unwrap_or_default();
    let choice = &planning.choice;
    let named = if choice.explicit {
        choice.revision
    } else {
        None
    };
    let mut objections = Vec::from_iter(planning.refuse_state_options(options));
    if choice.explicit && named.is_none() {
        objections.extend(choice.findings.iter().cloned());
    }
    if let Some(objection) = state_objection(cluster) {
        if !named.is_some_and(|revision| is_rolled_out(revision, last, cluster)) {
            objections.push(objection);
        }
    } else if let Some(revision) = named
        && revision.version.as_deref() != Some(last)
    {
        let asked = revision.version.as_deref().unwrap_or("an unknown version");
        let message = format!(
            "the operator can go back only to {last}, the last version that rolled out, not to \
             {asked}"
        );
        objections.push(
            Finding::hard_blocker(codes::ONE_TARGET, message).next(cluster.command("rollback")),
        );
    }
    if !objections.is_empty() {
        return Plan::refused(objections);
    }
    match cluster.state {
        State::UpgradeFailed | State::RollbackWedged => {
            write(cluster, last, named, planning, facts)
        }
        // The rollback has been asked for already, and is only followed to its end.
        _ => Plan::default(),
    }
}

/// Whether the cluster is at rest on `revision` already, so that asking for it is no error.
fn is_rolled_out(revision: &Revision, last: &str, cluster: &Cluster) -> bool {
    let has_live_repositories = match &revision.seen.spec {
        KnownSpec::Whole(spec) => {
            spec::program(cluster.product, spec) == spec::program(cluster.product, cluster.spec())
        }
        KnownSpec::Program(_) => true,
    };
    cluster.state == State::Idle
        && revision.version.as_deref() == Some(last)
        && has_live_repositories
}

/// Why the operator would take no rollback in its present state.
fn state_objection(cluster: &Cluster) -> Option<Finding> {
    let (name, current) = (cluster.product.name(), cluster.current());
    match cluster.state {
        State::New => Some(Finding::hard_blocker(
            general::STATUS_EMPTY,
            "the operator has not reported a version yet",
        )),
        State::Idle => {
            let message = format!(
                "the operator counts {current} as rolled out, and {name} can be rolled back only \
                 from a failed upgrade; the way on is an upgrade to a higher version"
            );
            Some(
                Finding::hard_blocker(codes::NO_FAILED_UPGRADE, message)
                    .next(cluster.command("history")),
            )
        }
        State::UpgradeRequested => {
            let message = format!(
                "the upgrade to {} has not begun; asking for {current} again cancels it",
                cluster.wanted
            );
            Some(
                Finding::hard_blocker(codes::NO_FAILED_UPGRADE, message)
                    .next(cluster.upgrade_to(current)),
            )
        }
        State::Upgrading | State::UpgradeWedged | State::OtherError => blockers::busy(cluster),
        State::UpgradeFailed
        | State::RollbackRequested
        | State::RollingBack
        | State::RollbackWedged
        | State::RollbackFailed => None,
    }
}

/// Changes version and repositories and nothing else: the operator would answer reverted options by
/// restarting pods from the template that is still broken, before it begins the rollback.
fn write(
    cluster: &Cluster,
    last: &str,
    named: Option<&Revision>,
    planning: &Planning,
    facts: &Facts,
) -> Plan {
    let product = cluster.product;
    let past = templates::past_templates(cluster, facts);
    let members = Members::read(cluster, facts);
    let ran_last = |revision: &&Revision| {
        revision.is_in_line() && !revision.current && revision.version.as_deref() == Some(last)
    };
    let earlier = planning.past.timeline.iter().rev().filter(ran_last);
    let candidates: Vec<&Revision> = named.into_iter().chain(earlier).collect();
    let known = candidates
        .iter()
        .find_map(|revision| match &revision.seen.spec {
            KnownSpec::Whole(spec) => Some(spec),
            KnownSpec::Program(_) => None,
        });

    let mut wanted = cluster.spec().clone();
    json::set(&mut wanted, &["version"], last.into());
    let mut findings = Vec::from_iter(blockers::volatile_data(cluster));
    for part in stateful_parts(cluster) {
        let present = product.repository(part, cluster.spec());
        match earlier_repository(cluster, part, last, &past, known, &members) {
            Some(earlier) if earlier == present => {}
            Some(earlier) => {
                spec::set_repository_like(product, part, cluster.spec(), &mut wanted, earlier);
                let message =
                    format!("{last} came from {earlier}, not {present}, so that is restored too");
                findings.push(Finding::info(codes::REPOSITORY_RESTORED, message));
            }
            None => {
                let message = format!(
                    "nothing shows where {last} came from; the pods will pull {present}:{last}"
                );
                findings.push(Finding::warning(codes::REPOSITORY_UNKNOWN, message));
            }
        }
    }
    let kept = known
        .map(|known| Edits::between(product, known, &wanted).kept_by_rollback())
        .unwrap_or_default();
    if !kept.is_empty() {
        let message = format!(
            "{} changed since {last} ran, and stays; change it afterwards if need be",
            kept.join(", ")
        );
        findings.push(Finding::warning(codes::SETTINGS_KEPT, message));
    }
    let replaces_pods = leaves_pods_behind(cluster, last, &past, &members);
    let mut later = Vec::new();
    if replaces_pods {
        let step = "delete, one at a time, the pods that the upgrade never reached: their \
                    template has changed since, and the operator would wait for them until the \
                    rollback fails";
        later.push(step.to_owned());
    }
    Plan {
        later,
        effect: format!(
            "rollback of the pods that left {last}, one at a time: {}",
            edits::in_order(&cluster.rollback_order())
        ),
        state: Some(product.state_source()),
        findings,
        toward: candidates.first().map(|revision| revision.number),
        notes: Notes::of(&ChangeNotes {
            replaces_pods,
            ..ChangeNotes::default()
        }),
        ..Plan::writing(
            cluster.live,
            wanted,
            &cluster.guards(&[]),
            format!("set spec.version back to {last}"),
        )
    }
}

/// The repository that `version` came from. Templates say what ran, and records what was asked for.
/// Pods are asked last, since admission may have rewritten their images.
fn earlier_repository<'a>(
    cluster: &Cluster,
    part: Part,
    version: &str,
    past: &[PastTemplate<'a>],
    known: Option<&'a Value>,
    members: &Members<'a>,
) -> Option<&'a str> {
    let shares_image = |member: &&Member| (member.part == Part::Bookie) == (part == Part::Bookie);
    let running = members
        .all
        .iter()
        .filter(shares_image)
        .find(|member| member.version == Some(version));
    templates::last_with(past, part, version)
        .and_then(|template| template.repository())
        .or(known.map(|spec| cluster.product.repository(part, spec)))
        .or(running.and_then(|member| member.repository))
}

/// Whether the upgrade also changed the pod template. The pods that it never reached then have the
/// old version, so the rollback skips them, but they do not match the template that it waits for.
fn leaves_pods_behind(
    cluster: &Cluster,
    last: &str,
    past: &[PastTemplate],
    members: &Members,
) -> bool {
    if spec::moves_segment_stores(cluster.product, cluster.spec(), last, cluster.wanted) {
        return false;
    }
    stateful_parts(cluster).any(|part| {
        let before = templates::last_with(past, part, last);
        let newest = past.iter().rfind(|past| past.template.part == part);
        let (Some(before), Some(newest)) = (before, newest) else {
            return false;
        };
        before.differs_in_settings(&newest.template, cluster.product)
            && members.of(part).any(|member| member.version == Some(last))
    })
}

/// The parts that run as StatefulSets.
fn stateful_parts(cluster: &Cluster) -> impl Iterator<Item = Part> {
    cluster
        .parts()
        .iter()
        .copied()
        .filter(|part| *part != Part::Controller)
}
