//! What an upgrade of the operator itself would do to a job.

use super::assess::assess;
use super::outlook::Outlook;
use super::situation::Situation;
use super::version::FlinkVersion;
use super::{BLUE_GREEN, DEPLOYMENTS, SESSION_JOBS, SNAPSHOTS, codes};
use crate::model::image::Version;
use crate::model::{Facts, Finding, Phase, Resource, Selection, Verdict, codes as general};
use crate::systems::evidence;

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

pub fn operator_upgrade(situation: &Situation, release: Version) -> Outlook {
    let Version(1, minor, _) = release else {
        let message = format!(
            "the Flink operator has no known release {release}; choose a kind, if that version is another operator's"
        );
        return Outlook::of(
            Verdict::Unknown,
            [Finding::warning(general::UNSUPPORTED, message)],
        );
    };
    let job = situation.job;
    let mut outlook = Outlook::of(Verdict::Safe, []);
    let relevant = CRD_CHANGES.iter().filter(|(since, resource, path)| {
        *since <= minor && (path.is_empty() || *resource == job.object.resource)
    });
    for (since, resource, path) in relevant {
        let name = resource.qualified_plural();
        let (verdict, finding) = match has_field(*resource, path, situation.facts) {
            Ok(true) => continue,
            Err(why) => (
                Verdict::Unknown,
                evidence::unreadable(format!("the CRD {name}"), &why),
            ),
            // The operator runs without this one.
            Ok(false) if *resource == SNAPSHOTS => (
                Verdict::Safe,
                Finding::warning(
                    general::CRD_OUTDATED,
                    format!("the CRD {name} of 1.{since} is absent"),
                ),
            ),
            Ok(false) => {
                let lack = if path.is_empty() {
                    "is absent".to_owned()
                } else {
                    format!("lacks {}", path.join("."))
                };
                (
                    Verdict::Unsafe,
                    Finding::refusal(
                        general::CRD_OUTDATED,
                        format!(
                            "the CRD {name} {lack}, which came with 1.{since}; apply the new CRDs first, since Helm does not"
                        ),
                    ),
                )
            }
        };
        outlook.verdict = outlook.verdict.min(verdict);
        outlook.findings.push(finding);
    }
    let dropped = situation
        .config
        .flink_version()
        .filter(|version| minor >= 7 && *version < FlinkVersion(1, 15));
    let dropped = dropped.map(|version| {
        Finding::refusal(
            codes::FLINK_VERSION_DROPPED,
            format!("operator {release} no longer manages Flink {version}; move the job to 1.15 or later first"),
        )
    });
    let phase = assess(situation, None).phase;
    let changing = matches!(
        phase,
        Phase::Pending | Phase::Progressing | Phase::RollingBack
    )
    .then(|| {
        Finding::refusal(
            general::ROLLOUT_UNDER_WAY,
            format!("it is in the middle of a change ({phase}); let that end first"),
        )
        .next(job.suggest("wait"))
    });
    for finding in dropped.into_iter().chain(changing) {
        outlook.verdict = Verdict::Unsafe;
        outlook.findings.push(finding);
    }
    outlook
}

fn has_field(resource: Resource, path: &[&str], facts: &Facts) -> Result<bool, String> {
    let crd = facts.get(&Selection::crd_of(resource)).known()?;
    let mut schema = crd.and_then(|crd| {
        crd.value()
            .pointer("/spec/versions/0/schema/openAPIV3Schema")
    });
    for field in path {
        schema = schema.and_then(|schema| {
            schema["properties"].get(field).or(Some(schema)
                .filter(|schema| schema["x-kubernetes-preserve-unknown-fields"] == true))
        });
    }
    Ok(schema.is_some())
}
