//! What an upgrade of the operator itself would do to a job.

use crate::model::image::Version;
use crate::model::{Facts, Finding, Phase, Resource, Selection, Verdict, codes as general};
use crate::systems::evidence;
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::operator::recovery::StateRecovery;
use crate::systems::flink::resource::kinds::{BLUE_GREEN, DEPLOYMENTS, SESSION_JOBS, SNAPSHOTS};
use crate::systems::flink::resource::version::FlinkVersion;
use crate::systems::flink::status::phase::assess;

/// The minor release that brought a CRD, or a field in it.
const CRD_CHANGES: [(u32, Resource, &[&str]); 8] = [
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

/// The verdict and the finding for an entry of `CRD_CHANGES` that the cluster is not seen to have.
fn outdated_crd(
    since: u32,
    resource: Resource,
    path: &[&str],
    facts: &Facts,
) -> Option<(Verdict, Finding)> {
    let name = resource.qualified_plural();
    match has_field(resource, path, facts) {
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

/// Whether the CRD exists, and the API server would keep the field at `path`.
fn has_field(resource: Resource, path: &[&str], facts: &Facts) -> Result<bool, String> {
    let crd = facts.get(&Selection::crd_of(resource)).known()?;
    let mut schema = crd.and_then(|crd| {
        crd.value()
            .pointer("/spec/versions/0/schema/openAPIV3Schema")
    });
    for field in path {
        schema = schema.and_then(|schema| {
            let keeps_any = schema["x-kubernetes-preserve-unknown-fields"] == true;
            schema["properties"]
                .get(field)
                .or(keeps_any.then_some(schema))
        });
    }
    Ok(schema.is_some())
}
