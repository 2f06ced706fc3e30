//! `check --deep`: whether the files that a recovery relies on are whole.

use crate::model::{Finding, Purpose, RestorePoint, Verdict, Verified};
use crate::systems::flink::checkpoints::stored::{self, PathCheck};
use crate::systems::flink::codes;
use crate::systems::flink::ha::{HaMetadata, Verification};
use crate::systems::flink::observe::context::{HaState, ResourceContext};
use crate::systems::flink::operator::predict::JobUpgrade;
use crate::systems::flink::operator::recovery::{
    StateRecovery, is_for_pod_restart, with_storage_search,
};
use crate::systems::flink::resource::job::ResourceType;

/// Reads the storage behind `recovery`, and corrects its verdict, findings and restore point.
pub fn verify(
    context: &ResourceContext,
    upgrade: &JobUpgrade,
    purpose: Purpose,
    recovery: &mut StateRecovery,
) {
    let path = recovery
        .source
        .as_ref()
        .and_then(|source| source.point.as_ref()?.path.clone());
    let verified = match (upgrade, context.ha(), path) {
        (JobUpgrade::HaState | JobUpgrade::SessionRestart, HaState::Seen(metadata), _)
            if recovery.verdict != Verdict::Stateless =>
        {
            let verified = behind_metadata(context, metadata, purpose);
            if verified.verdict == Verdict::Safe {
                // That finding stands in for a check of the files, which has now been made.
                recovery
                    .findings
                    .retain(|finding| finding.code != codes::HA_POINTER);
            }
            verified
        }
        (JobUpgrade::Path(_) | JobUpgrade::First, _, Some(path)) => {
            at_path(context, &path, Verdict::Unsafe)
        }
        // A running job may have retired this checkpoint since it named it.
        (JobUpgrade::Cancel | JobUpgrade::HaState, _, Some(path)) => {
            at_path(context, &path, Verdict::Unknown)
        }
        _ => return,
    };
    recovery.verdict = recovery.verdict.min(verified.verdict);
    for finding in verified.findings {
        recovery
            .findings
            .push(with_storage_search(finding, context.job));
    }
    if let (Some(source), Some(point)) = (&mut recovery.source, verified.point) {
        let found_by = source
            .point
            .as_ref()
            .map_or(point.source, |known| known.source);
        source.point = Some(RestorePoint {
            source: found_by,
            ..point
        });
    }
}

/// Verifies the HA store. For an application's upgrade, damage to what the deployment replaces does
/// not count.
fn behind_metadata(
    context: &ResourceContext,
    metadata: &HaMetadata,
    purpose: Purpose,
) -> Verification {
    let mut verified = context.verify(metadata);
    let is_redeployed =
        purpose == Purpose::Upgrade && context.job.resource_type == ResourceType::Application;
    if !is_redeployed || !verified.findings.iter().any(is_for_pod_restart) {
        return verified;
    }
    verified
        .findings
        .retain(|finding| !is_for_pod_restart(finding));
    if verified.verdict == Verdict::Unsafe && !verified.findings.iter().any(Finding::blocks) {
        verified.verdict = match &verified.point {
            Some(point) if point.verified == Verified::Files => Verdict::Safe,
            _ => Verdict::Unknown,
        };
    }
    verified
}

/// Verifies one checkpoint or savepoint. `if_damaged` is the verdict if it is not whole.
fn at_path(context: &ResourceContext, path: &str, if_damaged: Verdict) -> Verification {
    let (verdict, point, findings) = match stored::validate(path, context.facts) {
        PathCheck::Whole { point, .. } => (Verdict::Safe, Some(point), Vec::new()),
        PathCheck::Damaged(findings) => (if_damaged, None, findings),
        PathCheck::Unverified(why) => (
            Verdict::Unknown,
            None,
            vec![Finding::warning(codes::PATH_NOT_VERIFIED, why)],
        ),
    };
    Verification {
        verdict,
        point,
        findings,
    }
}
