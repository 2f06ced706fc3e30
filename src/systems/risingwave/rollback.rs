//! Plans a rollback: the images of an earlier revision, on today's groups and replicas.

use super::cluster::Cluster;
use super::schema::Direction;
use super::spec::{Group, Spec};
use super::workload::image_of;
use super::{change, codes, templates};
use crate::model::{Facts, Finding, Health, Plan, Revision, RollbackOptions, resources};
use crate::systems::planning::Planning;

pub fn plan(
    planning: &Planning,
    options: &RollbackOptions,
    cluster: &Cluster,
    facts: &Facts,
) -> Plan {
    let choice = &planning.choice;
    let stalled = left_unfinished(planning, cluster, facts);
    let mut findings = if stalled.is_some() {
        Vec::new()
    } else {
        choice.findings.clone()
    };
    findings.extend(planning.refuse_state_options(options));
    let Some(target) = stalled.or(choice.revision) else {
        return Plan::refused(findings.into_iter().chain(cluster.held()));
    };
    let mut wanted = cluster.spec.0.clone();
    Spec(target.spec()).images().write_to(&mut wanted);
    if !choice.explicit && wanted != *cluster.spec.0 {
        findings.extend(not_an_image_change(
            planning.past.timeline,
            target,
            cluster,
            facts,
        ));
    }
    let mut plan = change::plan(&wanted, Direction::Back, cluster, facts);
    // Going back needs no backup, and has its own blocker where the versions cannot be compared.
    plan.findings
        .retain(|finding| ![codes::META_BACKUP, codes::VERSION_UNKNOWN].contains(&finding.code));
    findings.append(&mut plan.findings);
    Plan {
        findings,
        toward: Some(target.number),
        ..plan
    }
}

/// The revision that an unfinished change set out from, where history could not prove that it ran.
/// History does not read the StatefulSets, each of which names the last template on which all its
/// pods were ready.
fn left_unfinished<'p>(
    planning: &Planning<'p>,
    cluster: &Cluster,
    facts: &Facts,
) -> Option<&'p Revision> {
    let choice = &planning.choice;
    let is_rolled_back = choice
        .revision
        .is_some_and(|chosen| Spec(chosen.spec()).images() == cluster.spec.images());
    if choice.explicit || is_rolled_back || !cluster.report.is_upgrading() {
        return None;
    }
    let stalled: Vec<_> = last_ready_images(cluster, facts)
        .filter(|(group, ran)| group.image != Some(ran))
        .collect();
    if stalled.is_empty() {
        return None;
    }
    let mut later = planning.past.timeline.iter().filter(|revision| {
        revision.is_in_line()
            && revision.seen.health == Health::Unknown
            && choice
                .revision
                .is_none_or(|chosen| revision.number > chosen.number)
    });
    later.rfind(|revision| {
        let images = Spec(revision.spec()).images();
        stalled
            .iter()
            .all(|(group, ran)| images.of(&group.id) == Some(ran))
    })
}

/// For each StatefulSet's group, the last image on which all its pods were ready.
fn last_ready_images<'c>(
    cluster: &'c Cluster,
    facts: &'c Facts,
) -> impl Iterator<Item = (&'c Group<'c>, &'c str)> {
    let revisions =
        templates::read(resources::CONTROLLER_REVISIONS, cluster.live, facts).unwrap_or_default();
    cluster.groups.iter().filter_map(move |group| {
        let current = cluster
            .workload(group)?
            .status
            .current_revision
            .as_deref()?;
        Some((
            group,
            revisions
                .iter()
                .find(|template| template.object.name() == current)?
                .image,
        ))
    })
}

/// The blocker for a rollback that would not help: the live images have run well, and what is being
/// rolled out or has failed is some other change.
fn not_an_image_change(
    timeline: &[Revision],
    target: &Revision,
    cluster: &Cluster,
    facts: &Facts,
) -> Option<Finding> {
    let since = timeline
        .iter()
        .filter(|revision| revision.is_in_line() && revision.number > target.number);
    let mut ran =
        since.filter(|revision| !revision.current && revision.seen.health == Health::Good);
    let recorded = ran.any(|revision| Spec(revision.spec()).images() == cluster.spec.images());
    if cluster.report.is_settled(cluster.live)
        || !(recorded || only_other_settings_roll(cluster, facts))
    {
        return None;
    }
    let message = format!(
        "the unfinished change left the images alone, so going back to those of revision {} would \
         not undo it; change the spec back with `upgrade --set` or `upgrade -f`",
        target.number
    );
    Some(
        Finding::acceptable_blocker(codes::NOT_AN_IMAGE_CHANGE, message)
            .next(cluster.suggest("history")),
    )
}

/// Whether every StatefulSet has had all its pods ready on the wanted image, and no pod has
/// another.
fn only_other_settings_roll(cluster: &Cluster, facts: &Facts) -> bool {
    let has_its_image = |group: &Group| {
        cluster
            .workload(group)
            .is_some_and(|workload| workload.pods.iter().all(|pod| image_of(pod) == group.image))
    };
    cluster.groups.iter().all(has_its_image)
        && last_ready_images(cluster, facts).all(|(group, ran)| group.image == Some(ran))
}
