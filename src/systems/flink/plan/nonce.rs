//! Picks the values of the nonces with which the operator is told to act.

use crate::model::Revision;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::spec::Spec;

/// A value that this nonce has never had. It is the same on a rerun, so that two runs make one
/// write.
pub fn fresh_nonce(job: &Job, timeline: &[Revision], nonce: impl Fn(&Spec) -> Option<i64>) -> i64 {
    let recorded = job
        .reconciled
        .iter()
        .chain(&job.stable)
        .map(|recorded| &recorded.parsed.spec);
    let mut used: Vec<i64> = recorded
        .chain([&job.live.spec])
        .filter_map(&nonce)
        .collect();
    used.extend(
        timeline
            .iter()
            .filter(|revision| revision.applied)
            .filter_map(|revision| nonce(&Spec::of(revision.spec())?)),
    );
    let above = used
        .iter()
        .max()
        .map_or(Some(1), |highest| highest.checked_add(1));
    above
        .or_else(|| (1..).find(|candidate| !used.contains(candidate)))
        .unwrap_or(1)
}
