//! Planning the one rollback that there is: from a failed upgrade, to the last entry of `versionHistory`.

use serde_json::Value;

use super::cluster::{Cluster, State};
use super::edits::{self, Edits};
use super::follow::Expected;
use super::members::{Member, Members};
use super::product::Part;
use super::templates::{self, PastTemplate};
use super::{codes, spec, upgrade};
use crate::model::{
    Facts, Finding, KnownSpec, Notes, Plan, Revision, RollbackOptions, codes as general, json,
};
use crate::systems::Planning;

pub fn plan(
    cluster: &Cluster,
    options: &RollbackOptions,
    planning: &Planning,
    facts: &Facts,
) -> Plan {
    let last = cluster.reported.last_version().unwrap_or_default();
    let named = planning
        .choice
        .revision
        .filter(|_| planning.choice.explicit);
    let mut objections = Vec::from_iter(planning.refuse_state_options(options));
    if planning.choice.explicit && named.is_none() {
        objections.extend(planning.choice.findings.iter().cloned());
    }
    let has_live_repositories = named.is_none_or(|revision| match &revision.seen.spec {
        KnownSpec::Whole(spec) => {
            spec::program(cluster.product, spec) == spec::program(cluster.product, cluster.spec())
        }
        KnownSpec::Program(_) => true,
    });
    match (
        state_objection(cluster),
        named.map(|revision| revision.version.as_deref()),
    ) {
        (Some(_), Some(version))
            if cluster.state == State::Idle && version == Some(last) && has_live_repositories => {}
        (Some(objection), _) => objections.push(objection),
        (None, Some(version)) if version != Some(last) => {
            let asked = version.unwrap_or("an unknown version");
            let message = format!(
                "the operator can go back only to {last}, the last version that rolled out, not to {asked}"
            );
            objections.push(
                Finding::refusal(codes::ONE_TARGET, message).next(cluster.command("rollback")),
            );
        }
        (None, _) => {}
    }
    if !objections.is_empty() {
        return Plan::refused(objections);
    }
    match cluster.state {
        State::UpgradeFailed | State::RollbackWedged => {
            write(cluster, last, named, planning, facts)
        }
        // It has been asked for already, and is only followed to its end.
        _ => Plan::default(),
    }
}

fn state_objection(cluster: &Cluster) -> Option<Finding> {
    let (name, current) = (cluster.product.name(), cluster.current());
    match cluster.state {
        State::New => Some(Finding::refusal(
            general::STATUS_EMPTY,
            "the operator has not reported a version yet",
        )),
        State::Idle => {
            let message = format!(
                "the operator counts {current} as rolled out, and {name} can be rolled back only from a failed upgrade; \
                 the way on is an upgrade to a higher version"
            );
            Some(
                Finding::refusal(codes::NO_FAILED_UPGRADE, message)
                    .next(cluster.command("history")),
            )
        }
        State::UpgradeRequested => {
            let message = format!(
                "the upgrade to {} has not begun; asking for {current} again cancels it",
                cluster.wanted
            );
            Some(
                Finding::refusal(codes::NO_FAILED_UPGRADE, message)
                    .next(cluster.upgrade_to(current)),
            )
        }
        State::Upgrading | State::UpgradeWedged | State::OtherError => upgrade::busy(cluster),
        State::UpgradeFailed
        | State::RollbackRequested
        | State::RollingBack
        | State::RollbackWedged
        | State::RollbackFailed => None,
    }
}

/// Changes version and repositories and nothing else: the operator would answer reverted options by restarting pods
/// from the template that is still broken, before it begins the rollback.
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
    let of_last = || {
        let earlier = planning
            .past
            .timeline
            .iter()
            .rev()
            .filter(|revision| revision.is_in_line() && !revision.current);
        earlier.filter(|revision| revision.version.as_deref() == Some(last))
    };
    let known = named
        .into_iter()
        .chain(of_last())
        .find_map(|revision| match &revision.seen.spec {
            KnownSpec::Whole(spec) => Some(spec),
            KnownSpec::Program(_) => None,
        });

    let mut wanted = cluster.spec().clone();
    json::set(&mut wanted, &["version"], last.into());
    let mut findings = Vec::from_iter(upgrade::volatile_data(cluster));
    for part in cluster
        .parts()
        .iter()
        .copied()
        .filter(|part| *part != Part::Controller)
    {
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
    let later = "delete, one at a time, the pods that the upgrade never reached: their template has changed since, and \
                 the operator would wait for them until the rollback fails";
    Plan {
        later: replaces_pods
            .then(|| later.to_owned())
            .into_iter()
            .collect(),
        effect: format!(
            "rollback of the pods that left {last}, one at a time: {}",
            edits::in_order(&cluster.rollback_order())
        ),
        state: Some(upgrade::state_source(cluster)),
        findings,
        toward: named
            .or_else(|| of_last().next())
            .map(|revision| revision.number),
        notes: Notes::of(&Expected {
            replaces_pods,
            ..Expected::default()
        }),
        ..Plan::writing(
            cluster.live,
            wanted,
            &cluster.guards(&[]),
            format!("set spec.version back to {last}"),
        )
    }
}

/// Templates say what ran, and records what was asked for. Pods come last: admission may have rewritten their images.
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
    (templates::last_with(past, part, version).and_then(|template| template.repository()))
        .or(known.map(|spec| cluster.product.repository(part, spec)))
        .or(running.and_then(|member| member.repository))
}

/// Whether the upgrade also changed the pod template, so that pods which it never reached will match neither.
fn leaves_pods_behind(
    cluster: &Cluster,
    last: &str,
    past: &[PastTemplate],
    members: &Members,
) -> bool {
    cluster
        .parts()
        .iter()
        .filter(|part| **part != Part::Controller)
        .any(|part| {
            let newest = past
                .iter()
                .rev()
                .map(|past| &past.template)
                .find(|template| template.part == *part);
            let changed = (templates::last_with(past, *part, last).zip(newest))
                .is_some_and(|(before, after)| before.differs_in_settings(after, cluster.product));
            let is_moved =
                spec::moves_segment_stores(cluster.product, cluster.spec(), last, cluster.wanted);
            changed && !is_moved && members.of(*part).any(|member| member.version == Some(last))
        })
}

/// A pod that a rollback is waiting for in vain, once its StatefulSet is whole and ready on the old version.
pub fn left_behind<'m, 'f>(
    cluster: &Cluster,
    members: &'m Members<'f>,
    facts: &'f Facts,
) -> Option<&'m Member<'f>> {
    let part = cluster
        .active_part()
        .filter(|_| cluster.state == State::RollingBack)?;
    let (workloads, _) = super::workloads::workloads(cluster, facts);
    let is_back = |member: &Member| member.version == Some(cluster.wanted) && member.pod.is_ready();
    let total = usize::try_from(cluster.product.replicas(part, cluster.spec())?).ok()?;
    if members.of(part).count() != total || !members.of(part).all(is_back) {
        return None;
    }
    let reverted = workloads
        .iter()
        .find(|one| one.template.part == part && one.template.version == Some(cluster.wanted))?;
    reverted.outdated(members).next()
}
