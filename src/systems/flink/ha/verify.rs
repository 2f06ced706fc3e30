//! The deep check: damage in storage, told apart from a running job that tidies up while we read.

use super::super::stored::files::Look;
use super::codes::HA_CHECKPOINT_RETIRED;
use super::{HaMetadata, HaSubject, inspect, keys, selection, store};
use crate::model::{Facts, Finding, RestorePoint, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Verification {
    /// Takes in the verdict on the ConfigMaps.
    pub verdict: Verdict,
    pub point: Option<RestorePoint>,
    /// In addition to those on the ConfigMaps.
    pub findings: Vec<Finding>,
}

pub fn verify(subject: &HaSubject, metadata: &HaMetadata, facts: &Facts) -> Verification {
    let mut first = Look::new(facts);
    let points = store::examine(subject, metadata, &mut first);
    if first.damage.is_empty() || facts.is_incomplete() {
        return conclude(metadata, points, first);
    }

    // Flink marks or removes a key before it deletes the files. So if the keys are still the same, the damage is real.
    let later = match facts
        .reread(&selection(subject.namespace, subject.cluster))
        .known()
    {
        Ok(maps) => inspect::judge(subject, &keys::ha_config_maps(maps.unwrap_or_default())),
        Err(reason) => {
            if subject.running {
                doubt(
                    &mut first,
                    |_| false,
                    &format!("the ConfigMaps could not be read again ({reason})"),
                );
            }
            return conclude(metadata, points, first);
        }
    };
    if (&later.jobs, &later.job_graphs) == (&metadata.jobs, &metadata.job_graphs) {
        return conclude(metadata, points, first);
    }

    // The job has moved on. A file that was lost before, and that the new keys need too, is damage all the same.
    let mut second = Look::afresh(facts);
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
fn doubt(look: &mut Look, is_confirmed: impl Fn(&str) -> bool, why: &str) {
    let found = look.damage.len();
    look.damage
        .retain(|(paths, _)| paths.iter().any(|path| is_confirmed(path)));
    if look.damage.len() < found {
        let message = format!("some files were gone, which may be ordinary clean-up: {why}");
        look.doubts
            .push(Finding::warning(HA_CHECKPOINT_RETIRED, message));
    }
}

fn conclude(metadata: &HaMetadata, points: Vec<RestorePoint>, look: Look) -> Verification {
    let verdict = match (look.damage.is_empty(), look.doubts.is_empty()) {
        (false, _) => Verdict::Unsafe,
        (true, false) => Verdict::Unknown,
        (true, true) => Verdict::Safe,
    };
    let damage = look.damage.into_iter().map(|(_, finding)| finding);
    Verification {
        verdict: verdict.min(metadata.verdict),
        point: metadata.checkpoint.as_ref().and(points.into_iter().next()),
        findings: damage.chain(look.doubts).chain(look.notes).collect(),
    }
}
