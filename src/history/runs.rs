//! The runs of a job in its history: where the present one stands, and what to tell the user of it.

use super::store::Store;
use super::timeline::History;
use crate::model::{
    Continuity, Facts, Finding, Health, KnownSpec, Object, ObservedRevision, Revision, Run, Source,
    StartingState, StateProof, Suggestion, Target, Verb, codes, standing_loss,
};

/// Gives the present run to the current revision. A restart under the same spec becomes revision
/// `next_number` if state was lost or given up, at that start or the one before, so that each stands.
pub(super) fn place(timeline: &mut Vec<Revision>, run: Run, live: &Object, next_number: u32) {
    let Some(current) = timeline.iter_mut().rfind(|revision| revision.current) else {
        return;
    };
    let stands_out = |run: &Run| matches!(run.continuity, Continuity::Lost | Continuity::Chosen);
    let keeps_its_run = current
        .run
        .as_ref()
        .is_some_and(|known| !known.is_same_as(&run) && (stands_out(known) || stands_out(&run)));
    if !keeps_its_run {
        current.seen.job_id.clone_from(&run.job_id);
        current.run = Some(run);
        return;
    }
    let spec = KnownSpec::Whole(live.spec().clone());
    let restart = Revision {
        number: next_number,
        id: current.id.clone(),
        version: current.version.clone(),
        stored: false,
        current: true,
        applied: true,
        earlier_life: false,
        verb: None,
        outcome: None,
        proof: None,
        accepted: Vec::new(),
        follows_gap: false,
        started_from: None,
        seen: ObservedRevision {
            time: run.started,
            cause: Some("the job started anew".to_owned()),
            generation: Some(live.meta.generation),
            job_id: run.job_id.clone(),
            last_good: current.seen.last_good,
            ..ObservedRevision::new(Source::Operator, spec, Health::Good)
        },
        run: Some(run),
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

/// Does without the state that was lost, so that nothing reports the loss or leads back to it.
pub fn accept_losses(history: &mut History) {
    let lost = history.timeline.iter_mut().filter(|it| it.lacks_state());
    for revision in lost {
        revision.run.get_or_insert_default().continuity = Continuity::Chosen;
    }
    history.run = history
        .run
        .as_ref()
        .and(history.current())
        .and_then(|it| it.run.clone());
}

/// The present run's record, if that says that it lost its state. This needs no word from the job.
pub fn recorded_loss(target: &Target, run: &Run, facts: &Facts) -> Option<Run> {
    let lists = Store::ALL.map(|store| (store, facts.list(&store.losses(target)).present()));
    let records = lists.into_iter().flat_map(|(store, objects)| {
        let objects = objects.into_iter().flatten();
        objects.filter_map(move |object| store.open(object)?.record.ok())
    });
    records
        .filter_map(|record| record.run)
        .find(|lost| lost.is_lost() && lost.goes_on_as(run))
}

/// What is to be said about the state that the present run started from.
pub fn finding(history: &History, target: &Target) -> Option<Finding> {
    let run = history.run.as_ref()?;
    if run.is_lost() {
        return Some(loss(run, target));
    }
    if let Some(loss) = standing_loss(&history.timeline) {
        let message = format!(
            "revision {} started without its state, and the job has carried on from there",
            loss.number
        );
        return Some(Finding::warning(codes::STATE_LOST, message).next(search(target)));
    }
    let has_it = |revision: &&Revision| revision.run.as_ref().is_some_and(|it| it.is_same_as(run));
    let is_our_doing = history.timeline.iter().find(has_it)?.verb.is_some();
    let unread = history
        .unlisted
        .iter()
        .any(|(store, _)| *store == Store::default());
    match (run.continuity, run.state) {
        (Continuity::Chosen, StartingState::Empty | StartingState::Rewound) if !is_our_doing => {
            let message = format!(
                "the state of the run before was given up on purpose: {}",
                how_it_started(run)
            );
            Some(Finding::warning(codes::STATE_GIVEN_UP, message))
        }
        (Continuity::Unproven, _) => {
            let message = "it started empty, and nothing tells whether the deployment before had \
                           state; `record` keeps track of that";
            Some(Finding::warning(codes::NO_PROOF, message))
        }
        (Continuity::Kept, StartingState::Empty) if unread => {
            let message = "it started empty; its records, which would tell of an earlier job of \
                           this name, could not be read";
            Some(Finding::info(codes::NOT_READABLE, message))
        }
        _ => None,
    }
}

/// The blocker for a run that is without its state.
pub fn loss(run: &Run, target: &Target) -> Finding {
    let message = format!(
        "THE JOB IS RUNNING WITHOUT ITS STATE: {}, though the run before had got further",
        how_it_started(run)
    );
    Finding::hard_blocker(codes::STATE_LOST, message).next(search(target))
}

fn how_it_started(run: &Run) -> String {
    match (run.state, &run.restored) {
        (StartingState::Empty, _) => "it started empty".to_owned(),
        (_, Some(path)) => format!("it went back to {path}"),
        (_, None) => "it went back to older state".to_owned(),
    }
}

fn search(target: &Target) -> Suggestion {
    Suggestion::plugin("restore-points", target).args(["--deep"])
}
