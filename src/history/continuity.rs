//! What history has to say of the state that a job's present run started from.

use super::store::Store;
use super::timeline::History;
use crate::model::{
    Continuity, Facts, Finding, Revision, Run, StartingState, Suggestion, Target, codes,
    standing_loss,
};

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
        (Continuity::Kept, StartingState::Empty) if history.lacks_default_store() => {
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
        "THE JOB IS RUNNING WITHOUT ITS STATE: {}, though it had newer state before",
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
