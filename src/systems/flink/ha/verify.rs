//! The deep check: damage in storage, told apart from a running job that tidies up while we read.

use super::metadata::{HaMetadata, HaSubject};
use super::{inspect, read, store};
use crate::model::{Facts, Finding, RestorePoint, Verdict};
use crate::systems::flink::checkpoints::files::StorageCheck;
use crate::systems::flink::codes::HA_CHECKPOINT_RETIRED;

/// What storage adds to the verdict on the HA store.
#[derive(Clone, Debug, Default)]
pub struct Verification {
    /// No better than the verdict on the HA store.
    pub verdict: Verdict,
    pub point: Option<RestorePoint>,
    /// In addition to those on the HA store.
    pub findings: Vec<Finding>,
}

/// Follows the keys into storage. If files are damaged, the HA store is read again, to see
/// whether the job has only moved on.
pub fn verify(subject: &HaSubject, metadata: &HaMetadata, facts: &Facts) -> Verification {
    let mut first = StorageCheck::new(facts);
    let points = store::examine(subject, metadata, &mut first);
    if first.damage.is_empty() || facts.is_incomplete() {
        return conclude(metadata, points, first);
    }

    // Flink marks or removes a key before it deletes the files. So if the keys are still the same,
    // the damage is real.
    let later = match read::holders(subject, true, facts).known() {
        Ok(holders) => inspect::judge(subject, &holders.unwrap_or_default()),
        Err(reason) => {
            if subject.running {
                doubt(
                    &mut first,
                    |_| false,
                    &format!("the HA metadata could not be read again ({reason})"),
                );
            }
            return conclude(metadata, points, first);
        }
    };
    if (&later.jobs, &later.job_graphs) == (&metadata.jobs, &metadata.job_graphs) {
        return conclude(metadata, points, first);
    }

    // The job has moved on. A file that was lost before, and that the new keys need too, is damage
    // all the same.
    let mut second = StorageCheck::afresh(facts);
    let points = store::examine(subject, &later, &mut second);
    doubt(
        &mut second,
        |path| first.is_damaged(path),
        "the job is replacing its checkpoints as they are read",
    );
    let news = later
        .findings
        .iter()
        .filter(|finding| finding.blocks() && !metadata.findings.contains(finding));
    second.notes.extend(news.cloned());
    conclude(&later, points, second)
}

/// Turns the damage that is not confirmed into a reason why we cannot tell.
fn doubt(storage: &mut StorageCheck, is_confirmed: impl Fn(&str) -> bool, why: &str) {
    let found = storage.damage.len();
    storage
        .damage
        .retain(|(paths, _)| paths.iter().any(|path| is_confirmed(path)));
    if storage.damage.len() < found {
        let message = format!("some files were gone, which may be ordinary clean-up: {why}");
        storage
            .doubts
            .push(Finding::warning(HA_CHECKPOINT_RETIRED, message));
    }
}

fn conclude(
    metadata: &HaMetadata,
    points: Vec<RestorePoint>,
    storage: StorageCheck,
) -> Verification {
    let verdict = if !storage.damage.is_empty() {
        Verdict::Unsafe
    } else if !storage.doubts.is_empty() {
        Verdict::Unknown
    } else {
        Verdict::Safe
    };
    let damage = storage.damage.into_iter().map(|(_, finding)| finding);
    Verification {
        verdict: verdict.min(metadata.verdict),
        point: metadata.checkpoint.as_ref().and(points.into_iter().next()),
        findings: damage.chain(storage.doubts).chain(storage.notes).collect(),
    }
}
