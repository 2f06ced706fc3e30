//! The operator releases that need a manual step, judged by what a cluster looks like today.

use super::cluster::Cluster;
use super::codes;
use super::operator::STATEFUL_META;
use super::resource::RISINGWAVES;
use super::spec::Role;
use super::workload::{group_of, labelled};
use crate::model::image::Version;
use crate::model::{self, Facts, Finding, Selection, Severity, resources};
use crate::systems::{crd, evidence};

/// From this release meta gets other arguments, and its StatefulSet names a Service.
const NAMED_META: Version = Version(0, 2, 6);
/// These releases convert the old shape of the spec only when a resource is created.
const CONVERTS_ON_CREATE: std::ops::RangeInclusive<Version> = Version(0, 3, 4)..=Version(0, 3, 5);
/// From this release the Services of meta, compute and compactor are headless.
const HEADLESS: Version = Version(0, 4, 0);
const NEW_SHAPE_ONLY: Version = Version(0, 5, 0);
const NO_CONNECTOR: Version = Version(0, 6, 0);
/// From here the operator deletes and recreates what it cannot update.
const FORCES_UPDATES: Version = Version(0, 8, 2);
const ORDERED_FRONTEND: Version = Version(0, 17, 0);

/// The newest release whose changes are known here.
const NEWEST_KNOWN: Version = Version(0, 17, u32::MAX);

/// Each release that added to the spec, with one of its fields.
const FIELDS: [(Version, &str); 16] = [
    (Version(0, 2, 5), "spec.enableDefaultServiceMonitor"),
    (Version(0, 3, 4), "spec.image"),
    (Version(0, 3, 5), "spec.metaStore"),
    (Version(0, 4, 0), "spec.stateStore.gcs"),
    (Version(0, 5, 1), "spec.enableFullKubernetesAddr"),
    (Version(0, 5, 4), "spec.enableStandaloneMode"),
    (Version(0, 5, 8), "spec.stateStore.huaweiCloudOBS"),
    (Version(0, 6, 3), "spec.metaStore.postgresql"),
    (Version(0, 7, 0), "spec.tls"),
    (Version(0, 7, 1), "spec.enableEmbeddedServingMode"),
    (Version(0, 7, 2), "spec.standaloneMode"),
    (Version(0, 8, 0), "spec.licenseKey"),
    (Version(0, 8, 3), "spec.secretStore"),
    (Version(0, 12, 0), "spec.enableWebhookListener"),
    (Version(0, 13, 0), "spec.additionalMetaServiceMetadata"),
    (Version(0, 16, 0), "spec.enableFrontendStatefulSet"),
];

/// What upgrading the operator to `release` would mean for this cluster.
pub fn findings(release: Version, cluster: &Cluster, facts: &Facts) -> Vec<Finding> {
    let mut findings = Vec::new();
    if release > NEWEST_KNOWN {
        findings.push(evidence::newer_operator(release, NEWEST_KNOWN));
    }
    if release.0 > 0 {
        let message = format!(
            "{release} is no known release of the RisingWave operator; choose a kind, if it is \
             another operator's"
        );
        findings.push(Finding::info(codes::OPERATOR_UNKNOWN, message));
        return findings;
    }
    findings.extend(meta(release, cluster));
    findings.extend(shape(release, cluster));
    if release >= HEADLESS {
        findings.extend(services(release, cluster, facts));
    }
    for workload in &cluster.workloads {
        let message = match workload.group.role {
            Role::Connector if release >= NO_CONNECTOR => {
                format!(
                    "from v{NO_CONNECTOR} the operator ignores {workload}: delete it and its \
                     Service by hand"
                )
            }
            Role::Frontend
                if release >= ORDERED_FRONTEND
                    && workload.is_stateful()
                    && !workload.waits_for_each_pod() =>
            {
                format!(
                    "from v{ORDERED_FRONTEND} the next change recreates {workload}, and SQL is \
                     down meanwhile"
                )
            }
            _ => continue,
        };
        findings.push(Finding::warning(codes::OPERATOR_BREAKING, message));
    }
    findings.extend(outdated_crd(release, facts));
    findings
}

fn meta(release: Version, cluster: &Cluster) -> Vec<Finding> {
    let (old, new) = (cluster.old_metas(), cluster.new_metas());
    let mut findings = Vec::new();
    if release >= STATEFUL_META
        && new.is_empty()
        && let Some(old) = old.first()
    {
        if !cluster.is_paused() {
            let message = format!("operator v{release} would start a second meta beside {old}");
            let prepare = cluster.suggest("migrate meta").args(["--prepare"]);
            findings
                .push(Finding::acceptable_blocker(codes::MIGRATION_NEEDED, message).next(prepare));
        }
        if release >= NAMED_META {
            let message = format!(
                "from v{NAMED_META} the operator gives meta other arguments: migrate {old} under \
                 v{STATEFUL_META} first"
            );
            findings.push(Finding::acceptable_blocker(
                codes::OPERATOR_BREAKING,
                message,
            ));
        }
    }
    for set in new {
        let names_no_service = set.spec.service_name.as_deref().is_none_or(str::is_empty);
        if release < STATEFUL_META && set.replicas() > 0 {
            let message = format!(
                "operator v{release} would start a second meta, as a Deployment, beside {set}"
            );
            findings.push(Finding::acceptable_blocker(
                codes::OPERATOR_BREAKING,
                message,
            ));
        } else if release >= NAMED_META && names_no_service {
            let what = format!("from v{NAMED_META} the operator changes immutable fields of {set}");
            findings.push(immutable(release, what));
        }
    }
    findings
}

fn shape(release: Version, cluster: &Cluster) -> Option<Finding> {
    let spec = cluster.spec;
    let is_converted = spec.get(&["components", "meta", "nodeGroups"]).is_some();
    if !spec.is_old_shape() || is_converted {
        return None;
    }
    let message = if release >= NEW_SHAPE_ONLY {
        format!(
            "the CRD of v{NEW_SHAPE_ONLY} and later drops spec.global and spec.storages, which \
             leaves no image, no groups and stores in memory: run v0.4.1 first, which converts \
             the spec"
        )
    } else if CONVERTS_ON_CREATE.contains(&release) {
        format!(
            "operator v{release} does not convert an existing spec, and reads an empty image: use \
             v0.3.6"
        )
    } else {
        return None;
    };
    Some(Finding::acceptable_blocker(
        codes::OPERATOR_BREAKING,
        message,
    ))
}

fn services(release: Version, cluster: &Cluster, facts: &Facts) -> Option<Finding> {
    let selection = labelled(resources::SERVICES, cluster.live);
    let services = match facts.list(&selection).known() {
        Ok(services) => services.unwrap_or_default(),
        Err(why) => return Some(evidence::unreadable(selection, &why)),
    };
    let changing = services.iter().filter(|service| {
        service.is_controlled_by(cluster.live)
            && group_of(service).is_some_and(|group| {
                matches!(group.role, Role::Meta | Role::Compute | Role::Compactor)
            })
            && service
                .spec()
                .get("clusterIP")
                .is_some_and(|address| address != "None")
    });
    let names: Vec<_> = changing
        .map(|service| format!("service/{}", service.name()))
        .collect();
    let what = format!(
        "from v{HEADLESS} the operator makes {} headless, which no update can",
        names.join(", ")
    );
    (!names.is_empty()).then(|| immutable(release, what))
}

/// The finding for a change to a field that no update may change.
fn immutable(release: Version, what: String) -> Finding {
    if release >= FORCES_UPDATES {
        let message = format!(
            "{what}; the next change of the spec deletes and recreates what it cannot update"
        );
        return Finding::warning(codes::OPERATOR_BREAKING, message);
    }
    let message =
        format!("{what}; the next change of the spec hangs until you delete what it cannot update");
    Finding::acceptable_blocker(codes::OPERATOR_BREAKING, message)
}

fn outdated_crd(release: Version, facts: &Facts) -> Option<Finding> {
    let selection = Selection::crd_of(RISINGWAVES);
    let installed = match facts.get(&selection).known() {
        Ok(installed) => installed?,
        Err(why) => return Some(evidence::unreadable(selection, &why).softened(Severity::Warning)),
    };
    let lacks = |field: &str| !crd::keeps_field(installed, &Vec::from_iter(field.split('.')));
    let (_, field) = FIELDS
        .iter()
        .rfind(|(since, field)| *since <= release && lacks(field))?;
    let message =
        format!("the installed CRD lacks {field}: apply the CRDs of v{release} with the operator");
    Some(Finding::warning(model::codes::CRD_OUTDATED, message))
}
