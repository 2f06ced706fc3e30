//! The runs of a job in its timeline: which revision has each, and what that means for the revision.

use crate::model::{
    Continuity, Health, KnownSpec, Object, ObservedRevision, Revision, Run, Source, StartingState,
    StateProof, Verb,
};

/// Gives the present run to the current revision. A restart under the same spec becomes revision
/// `next_number` if state was lost or given up, at that start or the one before, so that each stands.
pub(super) fn place(timeline: &mut Vec<Revision>, run: Run, live: &Object, next_number: u32) {
    let Some(current) = timeline.iter_mut().rfind(|revision| revision.current) else {
        return;
    };
    let stands_out = |run: &Run| matches!(run.continuity, Continuity::Lost | Continuity::Chosen);
    let keeps_its_run = match &current.run {
        Some(known) => !known.is_same_as(&run) && (stands_out(known) || stands_out(&run)),
        // A savepoint starts no run, so one that began later is not its doing.
        None if current.verb == Some(Verb::Savepoint) => {
            stands_out(&run) && run.started > current.seen.time
        }
        None => false,
    };
    if !keeps_its_run {
        current.seen.job_id.clone_from(&run.job_id);
        current.run = Some(run);
        return;
    }
    let spec = KnownSpec::Whole(live.spec().clone());
    let seen = ObservedRevision {
        time: run.started,
        cause: Some("the job started anew".to_owned()),
        generation: Some(live.meta.generation),
        job_id: run.job_id.clone(),
        last_good: current.seen.last_good,
        ..ObservedRevision::new(Source::Operator, spec, Health::Good)
    };
    let restart = Revision {
        current: true,
        run: Some(run),
        ..Revision::observed(
            next_number,
            current.id.clone(),
            current.version.clone(),
            seen,
        )
    };
    current.current = false;
    timeline.push(restart);
}

/// A revision that lost the state has failed, however stable its operator calls it.
pub(super) fn mark_losses(timeline: &mut [Revision]) {
    for index in 0..timeline.len() {
        let (earlier, revision) = (&timeline[..index], &timeline[index]);
        if revision.lacks_state()
            && !continues_a_run(earlier, revision)
            && revision.seen.health != Health::RolledBack
        {
            timeline[index].seen.health = Health::Failed;
        }
    }
}

/// Whether the revision restarted nothing, as with a savepoint or a rescaling in place.
fn continues_a_run(earlier: &[Revision], revision: &Revision) -> bool {
    let before = earlier
        .iter()
        .rev()
        .find_map(|earlier| earlier.run.as_ref());
    before
        .zip(revision.run.as_ref())
        .is_some_and(|(before, run)| before.is_same_as(run))
}

/// What history's `STATE` column says of a revision.
pub fn starting_state(timeline: &[Revision], revision: &Revision) -> StartingState {
    let earlier = &timeline[..timeline.partition_point(|other| other.number < revision.number)];
    match (&revision.run, revision.verb) {
        _ if continues_a_run(earlier, revision) => StartingState::Carried,
        (Some(run), _) => run.state,
        (None, Some(Verb::Upgrade | Verb::Restart | Verb::Resume))
            if revision.proof == Some(StateProof::Restored) =>
        {
            StartingState::Carried
        }
        (None, _) => StartingState::Unknown,
    }
}
