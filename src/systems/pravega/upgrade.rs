//! Planning a change of the spec. The webhook's rules are ours too: without it the operator runs or wedges on anything.

use serde_json::Value;

use super::cluster::{Cluster, Flag, State};
use super::edits::Edits;
use super::follow::Expected;
use super::members::Members;
use super::{codes, failure, neighbours, settings, spec, status};
use crate::health;
use crate::model::{Facts, Finding, Notes, Plan, Severity, StateSource, codes as general};

pub fn plan(cluster: &Cluster, wanted: &Value, facts: &Facts) -> Plan {
    let edits = Edits::between(cluster.product, cluster.spec(), wanted);
    if edits.version.is_none() && edits.fields.is_empty() {
        return Plan::default();
    }
    let version = spec::version(wanted).unwrap_or_default();
    let members = Members::read(cluster, facts);
    let starts_upgrade = version != cluster.current() && cluster.state != State::UpgradeWedged;
    let is_cancelled = cluster.state == State::UpgradeRequested && !starts_upgrade;

    let mut findings: Vec<_> = state_objection(cluster, version, &edits)
        .into_iter()
        .collect();
    let mut discards = Vec::from_iter(settings::removed_bookies(
        cluster.product,
        cluster.spec(),
        wanted,
    ));
    if starts_upgrade {
        findings.extend(version_objection(cluster, version));
        findings.extend(readiness(cluster, &members));
        findings.extend(
            neighbours::health(cluster, facts)
                .into_iter()
                .filter(|one| one.severity < Severity::Info),
        );
        findings.extend(kept_settings(&edits));
        if spec::moves_segment_stores(cluster.product, wanted, cluster.current(), version) {
            findings.extend(the_move(wanted));
            discards.push("the segment stores' cache volumes, which hold only copies".to_owned());
        }
    } else if !edits.restarts().is_empty() {
        let message = "the version stays, so the operator restarts pods without its upgrade checks: it offers no \
                       rollback, and a pod that fails to start blocks it for 10 minutes";
        findings.push(Finding::warning(codes::PLAIN_RESTART, message));
    }
    findings.extend(settings::objections(
        cluster.product,
        cluster.spec(),
        wanted,
    ));
    findings
        .extend(volatile_data(cluster).filter(|_| starts_upgrade || !edits.restarts().is_empty()));

    let (description, effect) = match cluster.state {
        _ if is_cancelled => (
            format!("set spec.version back to {version}"),
            "the waiting upgrade is cancelled".into(),
        ),
        State::UpgradeWedged => (
            format!("set spec.version back to {version}"),
            "the upgrade carries on".into(),
        ),
        _ if edits.version.is_some() => (format!("set spec.version to {version}"), edits.effect()),
        _ => ("change the spec".to_owned(), edits.effect()),
    };
    let in_place = version == cluster.current();
    let also_guarded: &[Flag] = if starts_upgrade {
        &[Flag::PodsReady]
    } else {
        &[]
    };
    Plan {
        effect,
        state: Some(state_source(cluster)),
        discards,
        findings,
        notes: Notes::of(&Expected::of_edits(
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

pub fn state_source(cluster: &Cluster) -> StateSource {
    let description = match cluster.product {
        super::Product::Pravega => {
            "stays where it is, in BookKeeper, ZooKeeper and long-term storage"
        }
        super::Product::BookKeeper => "stays where it is, on the bookies' volumes and in ZooKeeper",
    };
    StateSource {
        description: description.to_owned(),
        point: None,
    }
}

/// Why no upgrade can begin in this state.
pub fn busy(cluster: &Cluster) -> Option<Finding> {
    let under_way = |what: &str| {
        let message = format!(
            "the {what} to {} is under way, and can be neither stopped nor changed",
            cluster.wanted
        );
        Finding::refusal(general::ROLLOUT_UNDER_WAY, message).next(cluster.command("wait"))
    };
    match cluster.state {
        State::New => Some(Finding::blocker(
            general::STATUS_EMPTY,
            "the operator has not reported a version yet",
        )),
        State::Upgrading => Some(under_way("upgrade")),
        State::RollbackRequested | State::RollingBack => Some(under_way("rollback")),
        // A new version is the operator's own way out, so it can be accepted. Where the webhook is on, it says no.
        State::RollbackFailed => failure::cause(cluster).map(|cause| {
            Finding::blocker(cause.code, cause.message).next(cluster.command("status"))
        }),
        _ => failure::cause(cluster),
    }
}

fn state_objection(cluster: &Cluster, version: &str, edits: &Edits) -> Option<Finding> {
    let frees_it = cluster.state == State::UpgradeWedged
        && version == cluster.reported.target_version
        && edits.fields.is_empty();
    busy(cluster).filter(|_| !frees_it)
}

fn version_objection(cluster: &Cluster, version: &str) -> Option<Finding> {
    let Some(release) = spec::release(version).filter(|_| spec::is_image_tag(version)) else {
        let message = format!("{version:?} is not a version such as 0.13.0 or 0.13.0-rc1");
        return Some(Finding::refusal(codes::BAD_VERSION, message));
    };
    let current = cluster.current();
    (release < spec::release(current)?).then(|| {
        let name = cluster.product.name();
        let message =
            format!("{version} is lower than {current}, and {name} cannot be downgraded once a version has rolled out");
        Finding::refusal(codes::DOWNGRADE, message)
    })
}

pub fn readiness(cluster: &Cluster, members: &Members) -> Vec<Finding> {
    let is_waited_for = matches!(cluster.state, State::Idle | State::UpgradeRequested);
    let Some(pods) = status::unready(cluster, members).filter(|_| is_waited_for) else {
        return Vec::new();
    };
    let message = format!(
        "{pods}; the operator would hold an upgrade back without limit, then start it unattended"
    );
    let blocker = Finding::blocker(general::NOT_READY, message).next(cluster.command("status"));
    [blocker]
        .into_iter()
        .chain(health::pods::warnings(members.objects()))
        .collect()
}

pub fn volatile_data(cluster: &Cluster) -> Option<Finding> {
    let option = settings::volatile_store(cluster.spec())?;
    Some(Finding::blocker(
        codes::IN_MEMORY,
        format!("with {option}, data does not outlive the segment stores' pods"),
    ))
}

fn kept_settings(edits: &Edits) -> Option<Finding> {
    let kept = edits.kept_by_rollback();
    let message = format!(
        "a rollback would restore only version and repository, and keep {}",
        kept.join(", ")
    );
    (!kept.is_empty()).then(|| Finding::warning(codes::SETTINGS_KEPT, message))
}

fn the_move(wanted: &Value) -> Vec<Finding> {
    let message = "the segment stores move to a StatefulSet of another name, so their pods and external Services are \
                   renamed; the operator has no deadline for this";
    let missing = settings::missing_memory_settings(wanted);
    let unset = (!missing.is_empty()).then(|| {
        let message = format!(
            "from 0.7 the cache is in memory, and the segment stores have no {}",
            missing.join(", no ")
        );
        Finding::blocker(codes::MEMORY_UNSET, message)
    });
    [Finding::warning(codes::MOVE_TO_07, message)]
        .into_iter()
        .chain(unset)
        .collect()
}
