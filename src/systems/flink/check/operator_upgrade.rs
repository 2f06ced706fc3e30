//! What an upgrade of the operator itself would do to a job.

use url::Host;

use crate::model::image::Version;
use crate::model::{Facts, Finding, Phase, Resource, Selection, Verdict, codes as general};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::recovery::StateRecovery;
use crate::systems::flink::operator::validate;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::kinds::{BLUE_GREEN, DEPLOYMENTS, SESSION_JOBS, SNAPSHOTS};
use crate::systems::flink::resource::version::FlinkVersion;
use crate::systems::flink::status::phase::assess;
use crate::systems::{crd, evidence};

/// The minor number of the newest release whose changes are known here.
const NEWEST_KNOWN: u32 = 15;

/// The minor release that brought a CRD, or a field in it.
const CRD_CHANGES: [(u32, Resource, &[&str]); 13] = [
    (4, DEPLOYMENTS, &["status", "lifecycleState"]),
    (4, SESSION_JOBS, &["status", "lifecycleState"]),
    (7, DEPLOYMENTS, &["spec", "job", "checkpointTriggerNonce"]),
    (7, SESSION_JOBS, &["spec", "job", "checkpointTriggerNonce"]),
    (8, DEPLOYMENTS, &["spec", "job", "savepointRedeployNonce"]),
    (8, SESSION_JOBS, &["spec", "job", "savepointRedeployNonce"]),
    (
        10,
        DEPLOYMENTS,
        &["status", "jobStatus", "upgradeSavepointPath"],
    ),
    (
        10,
        SESSION_JOBS,
        &["status", "jobStatus", "upgradeSavepointPath"],
    ),
    (10, SNAPSHOTS, &[]),
    (11, DEPLOYMENTS, &["spec", "job", "autoscalerResetNonce"]),
    (11, SESSION_JOBS, &["spec", "job", "autoscalerResetNonce"]),
    (14, BLUE_GREEN, &[]),
    (15, DEPLOYMENTS, &["status", "conditions"]),
];

/// Whether the job and the installed CRDs are ready for that release of the operator.
pub fn operator_upgrade(context: &ResourceContext, release: Version) -> StateRecovery {
    let Version(1, minor, _) = release else {
        let message = format!(
            "the Flink operator has no known release {release}; choose a kind, if that version is \
             another operator's"
        );
        return StateRecovery::of(
            Verdict::Unknown,
            [Finding::warning(general::UNSUPPORTED, message)],
        );
    };
    let job = context.job;
    let mut recovery = StateRecovery::of(Verdict::Safe, []);
    if minor > NEWEST_KNOWN {
        recovery = recovery.with(
            Verdict::Unknown,
            evidence::newer_operator(release, Version(1, NEWEST_KNOWN, 0)),
        );
    }
    if job.resource_type == ResourceType::SessionJob
        && release >= validate::CHECKS_JARS
        && let Some((verdict, finding)) = unwelcome_jar(context, release)
    {
        recovery = recovery.with(verdict, finding);
    }
    let relevant = CRD_CHANGES.iter().filter(|(since, resource, path)| {
        *since <= minor && (path.is_empty() || *resource == job.object.resource)
    });
    for (since, resource, path) in relevant {
        if let Some((verdict, finding)) = outdated_crd(*since, *resource, path, context.facts) {
            recovery = recovery.with(verdict, finding);
        }
    }
    if let Some(version) = context.config.flink_version()
        && minor >= 7
        && version < FlinkVersion(1, 15)
    {
        let message = format!(
            "operator {release} no longer manages Flink {version}; move the job to 1.15 or \
             later first"
        );
        recovery = recovery.with(
            Verdict::Unsafe,
            Finding::hard_blocker(codes::FLINK_VERSION_DROPPED, message),
        );
    }
    let phase = assess(context, None).phase;
    if matches!(
        phase,
        Phase::Pending | Phase::Progressing | Phase::RollingBack
    ) {
        let message = format!("it is in the middle of a change ({phase}); let that end first");
        recovery = recovery.with(
            Verdict::Unsafe,
            Finding::hard_blocker(general::ROLLOUT_UNDER_WAY, message).next(job.suggest("wait")),
        );
    }
    recovery
}

/// The verdict and the finding for a session job whose `jarURI` that release may turn down.
fn unwelcome_jar(context: &ResourceContext, release: Version) -> Option<(Verdict, Finding)> {
    if let Some(why) = validate::forbidden_jar(context) {
        let message = format!("operator {release} would reject the spec: {why}");
        return Some((
            Verdict::Unsafe,
            Finding::hard_blocker(codes::INVALID_SPEC, message),
        ));
    }
    if let Some(Host::Domain(name)) = validate::restricted_host(context)
        && (!name.contains('.') || name.ends_with(".svc") || name.ends_with(".local"))
    {
        let message = format!(
            "operator {release} rejects a jarURI whose host has a private address, as {name} is \
             likely to have, unless {} is false",
            validate::RESTRICTS_HOSTS
        );
        return Some((
            Verdict::Unknown,
            Finding::warning(codes::INVALID_SPEC, message),
        ));
    }
    let jar = context.wanted.job.as_ref()?.jar_uri.as_deref()?;
    if jar.starts_with("https:") || context.config.operator_defaults().is_some() {
        return None;
    }
    let message = format!(
        "by default, operator {release} takes a jarURI only over https, and the operator's settings \
         could not be read"
    );
    Some((
        Verdict::Unknown,
        Finding::warning(general::NOT_READABLE, message),
    ))
}

/// The verdict and the finding for an entry of `CRD_CHANGES` that the cluster is not seen to have.
fn outdated_crd(
    since: u32,
    resource: Resource,
    path: &[&str],
    facts: &Facts,
) -> Option<(Verdict, Finding)> {
    let name = resource.qualified_plural();
    let installed = facts.get(&Selection::crd_of(resource)).known();
    match installed.map(|found| found.is_some_and(|found| crd::keeps_field(found, path))) {
        Ok(true) => None,
        Err(why) => Some((
            Verdict::Unknown,
            evidence::unreadable(format!("the CRD {name}"), &why),
        )),
        // The operator runs without this CRD.
        Ok(false) if resource == SNAPSHOTS => {
            let message = format!("the CRD {name} of 1.{since} is absent");
            Some((
                Verdict::Safe,
                Finding::warning(general::CRD_OUTDATED, message),
            ))
        }
        Ok(false) => {
            let lack = if path.is_empty() {
                "is absent".to_owned()
            } else {
                format!("lacks {}", path.join("."))
            };
            let message = format!(
                "the CRD {name} {lack}, which came with 1.{since}; apply the new CRDs \
                 first, since Helm does not"
            );
            Some((
                Verdict::Unsafe,
                Finding::hard_blocker(general::CRD_OUTDATED, message),
            ))
        }
    }
}
