//! Follows a write to the parent: first until the operator has handed it to a side, then as that
//! side's own, and then until the other side is gone.

use super::pair::{Pair, is_copy_of};
use super::status::failure;
use crate::model::{
    Facts, Next, Object, Operation, Outcome, Progress, RolloutResult, UnreadableNotes,
};
use crate::systems::flink::follow::notes::FlinkNotes;
use crate::systems::flink::follow::rollout;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::spec::{self, ParsedSpec};

pub fn follow(
    operation: &Operation,
    live: &Object,
    facts: &Facts,
) -> Result<Next, UnreadableNotes> {
    let notes: FlinkNotes = operation.notes.read()?;
    let pair = match Pair::read(live, facts) {
        Ok(pair) => pair,
        Err(why) => return Ok(Next::Wait(Progress::new(why))),
    };
    let ours = ParsedSpec::of(spec::of_template(&operation.spec).clone()).unwrap_or_default();
    if live.meta.generation != operation.generation && !is_copy_of(&pair.template, &ours) {
        return Ok(Next::Done(RolloutResult::superseded()));
    }
    let mut next = judge(&pair, &ours, notes, operation, facts);
    match &mut next {
        Next::Done(result) => pair.redirect(&mut result.findings),
        Next::Wait(progress) => pair.redirect(&mut progress.findings),
        Next::Step(_) => {}
    }
    Ok(next)
}

fn judge(
    pair: &Pair,
    ours: &ParsedSpec,
    mut notes: FlinkNotes,
    operation: &Operation,
    facts: &Facts,
) -> Next {
    let is_taken_up = pair.status.has_taken_up(ours) == Some(true);
    // The operator clears its error when it acts on a spec.
    let is_new_error = is_taken_up || pair.status.error.as_ref() != Some(&notes.error);
    if is_new_error && let Some(error) = pair.status.operator_error() {
        return Next::Done(RolloutResult::new(
            Outcome::Failed,
            [failure(pair, facts), error],
        ));
    }
    let side = pair.side_in_question();
    let name = side.object.name();
    if pair.state.is_savepointing() {
        return Next::Wait(Progress::new(format!("taking a savepoint of {name}")));
    }
    if !is_taken_up || !is_copy_of(&side.live, ours) {
        return Next::Wait(Progress::new(
            "waiting for the operator to take up the change",
        ));
    }

    let is_new_side =
        notes.needs_acknowledging.is_none() && notes.replaces.is_none() && notes.keeps.is_none();
    if is_new_side && !ours.spec.is_suspended() {
        if let Some(expected) = &mut notes.expects {
            expected.path = side.live.spec.initial_path().map(str::to_owned);
        }
        // Whatever ails a side that this write has started is this write's doing.
        notes.needs_acknowledging = notes.expects.as_ref().map(|_| Default::default());
    }
    notes.error.clear();
    let of_side = Operation {
        generation: side.object.meta.generation,
        ..operation.clone()
    };
    let written = operation.taken.first().map(|step| step.at);
    let context = ResourceContext::live(side, facts).after_write(written);
    match rollout(&context, &notes, &of_side) {
        Next::Wait(progress) => Next::Wait(Progress {
            summary: format!("{name}: {}", progress.summary),
            ..progress
        }),
        Next::Done(result) if result.outcome == Outcome::Succeeded && !pair.state.is_active() => {
            Next::Wait(Progress::new(format!(
                "{name} is ready; waiting for the operator to finish"
            )))
        }
        Next::Done(result) => Next::Done(RolloutResult {
            job_id: side.id().map(str::to_owned),
            ..result
        }),
        step @ Next::Step(_) => step,
    }
}
