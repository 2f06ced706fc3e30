//! How a wait ends, over a sequence of looks at a job.

use std::time::Duration;

use serde_json::Value;

use super::{Goal, WaitCondition, WaitStep, Waiting, needs_soak};
use crate::model::Phase::{self, Degraded, Finished, Progressing, Ready, Stuck, Suspended};
use crate::model::{
    Checkpointing, JobStart, Outcome, PodMark, RestartMarks, Restores, RolloutResult, Status,
};
use crate::testing::{
    assert_rows, flink, rescaled, running, seconds_ago, spec, variant_of, with_codes,
};

/// What is seen at one moment.
#[derive(Clone)]
struct Look {
    second: i64,
    status: Status,
    spec: Value,
    generation: i64,
}

/// A look at a job on `v1` that has never restarted, with every source within reach.
fn at(second: i64, phase: Phase) -> Look {
    let status = Status {
        phase,
        ..Status::default()
    };
    let look = Look {
        second,
        status,
        spec: spec("v1"),
        generation: 1,
    };
    look.job_id("a").restarts(0).restores(1)
}

impl Look {
    fn job_id(mut self, id: &str) -> Self {
        self.status.marks.job = Some(JobStart {
            job_id: Some(id.into()),
            time: None,
        });
        self
    }

    fn restarts(mut self, count: i64) -> Self {
        self.status.marks.pods = Some(PodMark::Restarts(count));
        self
    }

    fn restores(mut self, count: u64) -> Self {
        self.status.marks.restores = Some(Restores { count, last: None });
        self
    }

    /// Neither the pods nor the JobManager can be read.
    fn blind(mut self) -> Self {
        let job = self.status.marks.job.take();
        self.status.marks = RestartMarks {
            job,
            ..RestartMarks::default()
        };
        self
    }

    /// One call of the operator's to the JobManager has failed.
    fn out_of_sight(mut self) -> Self {
        self.status.is_out_of_sight = true;
        self
    }

    fn checkpointing(mut self, checkpointing: Checkpointing) -> Self {
        self.status.checkpointing = checkpointing;
        self
    }

    fn changed_to(self, spec: Value) -> Self {
        Self {
            spec,
            generation: 2,
            ..self
        }
    }

    fn show_to(&self, waiting: &mut Waiting, is_fresh: bool) -> WaitStep {
        let live = running(&self.spec, self.generation);
        waiting.step(
            &live,
            self.status.clone(),
            seconds_ago(-self.second),
            is_fresh,
        )
    }
}

fn waiting(goal: Goal, stable_for: u64, started: Option<&Value>) -> Waiting<'_> {
    let stable_for = Duration::from_secs(stable_for);
    Waiting::new(
        WaitCondition {
            goal,
            stable_for,
            started,
        },
        flink(),
    )
}

/// How the wait stands after the last look. No earlier one may end it.
fn play(mut waiting: Waiting, looks: &[Look]) -> String {
    let (last, earlier) = looks.split_last().unwrap();
    for look in earlier {
        if !matches!(look.show_to(&mut waiting, true), WaitStep::Continue(_)) {
            return format!("ended early, at second {}", look.second);
        }
    }
    match last.show_to(&mut waiting, true) {
        WaitStep::Done(result) => with_codes(result.outcome, &result.findings),
        WaitStep::Continue(progress) => with_codes("waiting", &progress.findings),
        WaitStep::ReadAgain => "reading again".into(),
    }
}

#[test]
#[rustfmt::skip]
fn a_wait_passes_on_its_goal_and_fails_once_waiting_cannot_help() {
    let sees = |goal, phase| play(waiting(goal, 0, None), &[at(0, phase)]);
    assert_rows([
        ("it runs", sees(Goal::Ready, Ready), "succeeded"),
        ("it has finished", sees(Goal::Ready, Finished), "succeeded"),
        ("it is not picked up", sees(Goal::Ready, Phase::Pending), "waiting"),
        ("it is starting", sees(Goal::Ready, Progressing), "waiting"),
        ("it may recover", sees(Goal::Ready, Degraded), "waiting"),
        ("it is stuck", sees(Goal::Ready, Stuck), "failed"),
        ("its upgrade failed", sees(Goal::Ready, Phase::UpgradeFailed), "failed"),
        ("its rollback failed", sees(Goal::Ready, Phase::RollbackFailed), "failed"),
        ("it is being deleted", sees(Goal::Ready, Phase::Deleting), "failed"),
        ("the operator went back", sees(Goal::Ready, Phase::RolledBack), "rolled-back"),
        ("it is suspended instead", sees(Goal::Ready, Suspended), "waiting: wrong-goal"),
        ("it is suspended as wanted", sees(Goal::Suspended, Suspended), "succeeded"),
        ("it runs instead", sees(Goal::Suspended, Ready), "waiting: wrong-goal"),
        ("either will do, and it runs", sees(Goal::AsSpecified, Ready), "succeeded"),
        ("either will do, and it rests", sees(Goal::AsSpecified, Suspended), "succeeded"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_soak_fails_on_any_restart_or_unhealthy_moment() {
    let started = spec("v1");
    // Each row goes on from a good start at second 0, with `--stable-for 60s`.
    let soak = |looks: &[Look]| {
        play(waiting(Goal::Ready, 60, Some(&started)), &[&[at(0, Ready)], looks].concat())
    };
    let unsure = || at(30, Progressing).out_of_sight();
    let unstable = "failed: unstable";
    assert_rows([
        ("it holds", soak(&[at(30, Ready), at(60, Ready)]), "succeeded"),
        ("the time is not up", soak(&[at(59, Ready)]), "waiting"),
        ("an unhealthy moment", soak(&[at(30, Degraded)]), unstable),
        ("another job ID", soak(&[at(30, Ready).job_id("b")]), unstable),
        ("a container restarted", soak(&[at(30, Ready).restarts(1)]), unstable),
        ("another restore", soak(&[at(30, Ready).restores(2)]), unstable),
        ("a restart at the very end", soak(&[at(60, Ready).restarts(1)]), unstable),
        ("the operator lost sight of it", soak(&[unsure(), at(60, Ready)]), "succeeded"),
        ("it restarted out of sight", soak(&[unsure(), at(60, Ready).restores(2)]), unstable),
        ("it does not pass out of sight", soak(&[at(60, Progressing).out_of_sight()]), "waiting"),
        ("another program", soak(&[at(30, Ready).changed_to(spec("v2"))]), "superseded"),
        ("a rescale is no relapse",
            soak(&[at(30, Progressing).changed_to(rescaled("v1"))]), "waiting"),
    ]);
}

#[test]
#[rustfmt::skip]
fn in_a_plain_wait_a_restart_begins_the_period_anew_and_the_third_fails() {
    let wait = |looks: &[Look]| {
        play(waiting(Goal::Ready, 60, None), &[&[at(0, Ready)], looks].concat())
    };
    let restarted = |second, times| at(second, Ready).restarts(times);
    let changed = |second| at(second, Ready).changed_to(spec("v2"));
    assert_rows([
        ("the old period does not count", wait(&[restarted(30, 1), restarted(89, 1)]), "waiting"),
        ("the new one does", wait(&[restarted(30, 1), restarted(90, 1)]), "succeeded"),
        ("two restarts",
            wait(&[restarted(10, 1), restarted(20, 2), restarted(80, 2)]), "succeeded"),
        ("three",
            wait(&[restarted(10, 1), restarted(20, 2), restarted(30, 3)]), "failed: unstable"),
        ("one long relapse",
            wait(&[at(10, Degraded), at(20, Degraded), at(30, Degraded)]), "waiting"),
        ("a new spec needs its own period",
            wait(&[changed(30), changed(60), changed(90)]), "succeeded"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_period_in_which_no_restart_could_be_seen_proves_nothing() {
    let wait = |stable_for, looks: &[Look]| play(waiting(Goal::Ready, stable_for, None), looks);
    let blind = |second| at(second, Ready).blind();
    assert_rows([
        ("blind throughout", wait(60, &[blind(0), blind(60)]), "succeeded: not-observed"),
        ("no period was asked for", wait(0, &[blind(0)]), "succeeded"),
        ("the pods alone will do",
            wait(60, &[blind(0).restarts(0), blind(60).restarts(0)]), "succeeded"),
        ("so will the JobManager",
            wait(60, &[blind(0).restores(1), blind(60).restores(1)]), "succeeded"),
        ("a missed look is no restart",
            wait(60, &[at(0, Ready), blind(30), at(60, Ready)]), "succeeded"),
        ("nor is a late first look", wait(60, &[blind(0), at(60, Ready).restarts(2)]), "succeeded"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wait_for_a_checkpoint_ends_at_once_if_none_could_ever_be_seen() {
    use Checkpointing::{Completed, Forbidden, Never, NotYet};
    let sees = |phase, checkpointing| {
        play(waiting(Goal::Checkpoint, 0, None), &[at(0, phase).checkpointing(checkpointing)])
    };
    assert_rows([
        ("one has completed", sees(Ready, Completed), "succeeded"),
        ("none has yet", sees(Ready, NotYet), "waiting"),
        ("one has, but the job is unwell", sees(Degraded, Completed), "waiting"),
        ("a finished job needs none", sees(Finished, Never), "succeeded"),
        ("it takes none", sees(Ready, Never), "refused: unsupported"),
        ("it is too early to tell", sees(Progressing, Never), "waiting"),
        ("we may not ask", sees(Ready, Forbidden("no".into())), "not-attempted: not-observed"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_wait_sets_an_alarm_for_what_no_watch_reports() {
    let next_look = |goal, stable_for, look: Look| {
        match look.show_to(&mut waiting(goal, stable_for, None), true) {
            WaitStep::Continue(progress) => progress.until,
            ended => panic!("{ended:?}"),
        }
    };
    let second = |second: i64| Some(seconds_ago(-second));
    let no_checkpoint = at(0, Ready).checkpointing(Checkpointing::NotYet);
    assert_rows([
        ("a watch reports a start", next_look(Goal::Ready, 60, at(0, Progressing)), None),
        ("a failover", next_look(Goal::Ready, 60, at(0, Ready)), second(5)),
        ("the end of the period", next_look(Goal::Ready, 3, at(0, Ready)), second(3)),
        ("a checkpoint", next_look(Goal::Checkpoint, 0, no_checkpoint), second(2)),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_failure_is_believed_only_from_fresh_reads() {
    let step = |phase, is_fresh| {
        variant_of(at(0, phase).show_to(&mut waiting(Goal::Ready, 0, None), is_fresh))
    };
    assert_rows([
        ("a failure from a watch", step(Stuck, false), "ReadAgain"),
        ("a failure from fresh reads", step(Stuck, true), "Done"),
        ("a success from a watch", step(Ready, false), "Done"),
    ]);
}

#[test]
fn a_deletion_fails_a_wait_and_supersedes_a_soak() {
    let started = spec("v1");
    let outcome = |started| waiting(Goal::Ready, 60, started).deleted().outcome;
    assert_eq!(outcome(None), Outcome::Failed);
    assert_eq!(outcome(Some(&started)), Outcome::Superseded);
}

#[test]
#[rustfmt::skip]
fn only_a_spec_that_has_started_well_is_soaked() {
    let soaks = |outcome, tried_spec, stable_for| {
        let result = RolloutResult { tried_spec, ..RolloutResult::new(outcome, []) };
        needs_soak(&result, Duration::from_secs(stable_for))
    };
    assert_rows([
        ("a good start", soaks(Outcome::Succeeded, true, 60), true),
        ("no --stable-for", soaks(Outcome::Succeeded, true, 0), false),
        ("a failed start", soaks(Outcome::Failed, true, 60), false),
        ("a savepoint starts nothing", soaks(Outcome::Succeeded, false, 60), false),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_job_that_does_not_say_where_its_state_came_from_is_asked_again() {
    let silent = |second| {
        let mut look = at(second, Ready).blind();
        look.status.unanswered = Some("503".to_owned());
        look
    };
    let sees = |looks: &[Look]| play(waiting(Goal::Ready, 0, None), looks);
    assert_rows([
        ("one request is lost", sees(&[silent(0), at(1, Ready)]), "succeeded"),
        ("it never answers", sees(&[silent(0), silent(4), silent(5)]), "succeeded: no-proof"),
        ("it may not be asked", sees(&[at(0, Ready).blind()]), "succeeded"),
    ]);
}
