//! Planning a change of the spec. The webhook's rules are checked here too: where it is off, the
//! operator runs any spec, or gets stuck on it.

use serde_json::Value;

use super::cluster::{Cluster, ConditionType, State};
use super::edits::Edits;
use super::members::Members;
use super::notes::ChangeNotes;
use super::{blockers, codes, neighbours, settings, spec};
use crate::model::{Facts, Finding, Notes, Plan};

pub fn plan(cluster: &Cluster, wanted: &Value, facts: &Facts) -> Plan {
    let edits = Edits::between(cluster.product, cluster.spec(), wanted);
    if edits.version.is_none() && edits.fields.is_empty() {
        return Plan::default();
    }
    let version = spec::version(wanted).unwrap_or_default();
    let members = Members::read(cluster, facts);
    let starts_upgrade = version != cluster.current() && cluster.state != State::UpgradeWedged;
    let is_cancelled = cluster.state == State::UpgradeRequested && !starts_upgrade;

    let restores_target = cluster.state == State::UpgradeWedged
        && version == cluster.reported.target_version
        && edits.fields.is_empty();
    let restarts_pods = !edits.restarts().is_empty();

    let mut findings = Vec::new();
    if !restores_target {
        findings.extend(blockers::busy(cluster));
    }
    let mut discards = Vec::from_iter(settings::removed_bookies(
        cluster.product,
        cluster.spec(),
        wanted,
    ));
    if starts_upgrade {
        findings.extend(version_objection(cluster, version));
        findings.extend(blockers::readiness(cluster, &members));
        findings.extend(neighbours::warnings(cluster, facts));
        findings.extend(kept_settings(&edits));
        if spec::moves_segment_stores(cluster.product, wanted, cluster.current(), version) {
            findings.extend(move_findings(wanted));
            discards.push("the segment stores' cache volumes, which hold only copies".to_owned());
        }
    } else if restarts_pods {
        let message = "the version stays, so the operator restarts pods without its upgrade \
                       checks: it offers no rollback, and a pod that fails to start blocks it for \
                       10 minutes";
        findings.push(Finding::warning(codes::PLAIN_RESTART, message));
    }
    findings.extend(settings::objections(
        cluster.product,
        cluster.spec(),
        wanted,
    ));
    if starts_upgrade || restarts_pods {
        findings.extend(blockers::volatile_data(cluster));
    }

    let set_back = format!("set spec.version back to {version}");
    let (description, effect) = if is_cancelled {
        (set_back, "the waiting upgrade is cancelled".to_owned())
    } else if cluster.state == State::UpgradeWedged {
        (set_back, "the upgrade carries on".to_owned())
    } else if edits.version.is_some() {
        (format!("set spec.version to {version}"), edits.effect())
    } else {
        ("change the spec".to_owned(), edits.effect())
    };
    let in_place = version == cluster.current();
    let also_guarded: &[ConditionType] = if starts_upgrade {
        &[ConditionType::PodsReady]
    } else {
        &[]
    };
    Plan {
        effect,
        state: Some(cluster.product.state_source()),
        discards,
        findings,
        notes: Notes::of(&ChangeNotes::of_edits(
            &edits,
            in_place.then_some(&members),
            is_cancelled,
        )),
        ..Plan::writing(
            cluster.live,
            wanted.clone(),
            &cluster.guards(also_guarded),
            description,
        )
    }
}

fn version_objection(cluster: &Cluster, version: &str) -> Option<Finding> {
    let release = spec::release(version);
    if release.is_none() || !spec::is_image_tag(version) {
        let message = format!("{version:?} is not a version such as 0.13.0 or 0.13.0-rc1");
        return Some(Finding::hard_blocker(codes::BAD_VERSION, message));
    }
    let current = cluster.current();
    if release? >= spec::release(current)? {
        return None;
    }
    let name = cluster.product.name();
    let message = format!(
        "{version} is lower than {current}, and {name} cannot be downgraded once a version has \
         rolled out"
    );
    Some(Finding::hard_blocker(codes::DOWNGRADE, message))
}

fn kept_settings(edits: &Edits) -> Option<Finding> {
    let kept = edits.kept_by_rollback();
    let message = format!(
        "a rollback would restore only version and repository, and keep {}",
        kept.join(", ")
    );
    (!kept.is_empty()).then(|| Finding::warning(codes::SETTINGS_KEPT, message))
}

/// What to know before the segment stores move to the StatefulSet of Pravega 0.7.
fn move_findings(wanted: &Value) -> Vec<Finding> {
    let message = "the segment stores move to a StatefulSet of another name, so their pods and \
                   external Services are renamed; the operator has no deadline for this";
    let mut findings = vec![Finding::warning(codes::MOVE_TO_07, message)];
    let missing = settings::missing_memory_settings(wanted);
    if !missing.is_empty() {
        let message = format!(
            "from 0.7 the cache is in memory, and the segment stores have no {}",
            missing.join(", no ")
        );
        findings.push(Finding::acceptable_blocker(codes::MEMORY_UNSET, message));
    }
    findings
}
