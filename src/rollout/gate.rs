//! Waits for a phase, whoever made the change, and for it to hold.

use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use serde_json::Value;

use super::follow::timed_out;
use super::gather::read_target;
use super::observer::{Deadline, Observer};
use super::{Driver, system_of};
use crate::model::{
    Checkpointing, Ending, Facts, Failure, FailureReason, Finding, Object, Outcome, Phase,
    Progress, RestartMarks, ResultItem, Status, Target, codes, time,
};
use crate::output::Tracker;

/// When waiting for a change that may still be under way, this many relapses make a crash loop.
const CRASH_LOOP: u32 = 3;
/// A job can fail over without its operator noticing, so a soak also looks this often.
const SOAK_INTERVAL: Duration = Duration::from_secs(5);
/// No watch reports a checkpoint, so a wait for one looks this often.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(2);
const CONCURRENT_WAITS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Goal {
    /// The live spec runs and is healthy, or its job has finished
    Ready,
    /// The job is stopped, as its spec asks
    Suspended,
    /// As ready, and the job has completed a checkpoint since it last started or failed over
    Checkpoint,
    /// Ready or suspended, whichever the spec asks for.
    #[value(skip)]
    AsSpecified,
}

impl Goal {
    fn is_met(self, status: &Status) -> bool {
        match self {
            Goal::Ready => status.phase.is_healthy(),
            Goal::Suspended => status.phase == Phase::Suspended,
            // A job that has finished will take no more, and needs none.
            Goal::Checkpoint if status.phase == Phase::Finished => true,
            Goal::Checkpoint => {
                status.phase == Phase::Ready && status.checkpointing == Checkpointing::Completed
            }
            Goal::AsSpecified => status.phase.is_healthy() || status.phase == Phase::Suspended,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Gate<'g> {
    pub goal: Goal,
    pub stable_for: Duration,
    pub deadline: Deadline,
    /// A spec that was just seen to start well: any relapse is its failure, and another spec supersedes it.
    pub started: Option<&'g Value>,
}

impl Gate<'_> {
    pub fn new(goal: Goal, stable_for: Duration, timeout: Duration) -> Self {
        Self {
            goal,
            stable_for,
            deadline: Deadline::after(timeout),
            started: None,
        }
    }
}

/// An unbroken healthy stretch of one generation.
struct Stretch {
    since: Timestamp,
    generation: i64,
    marks: RestartMarks,
}

impl Stretch {
    /// Whether `seen` shows no restart since the stretch began.
    fn continues(&mut self, seen: &RestartMarks) -> bool {
        let RestartMarks {
            run,
            pods,
            failovers,
        } = &mut self.marks;
        [
            (run, &seen.run),
            (pods, &seen.pods),
            (failovers, &seen.failovers),
        ]
        .into_iter()
        .all(|(known, seen)| {
            seen.as_ref()
                .is_none_or(|seen| known.get_or_insert_with(|| seen.clone()) == seen)
        })
    }

    /// The operator's word alone can miss every restart.
    fn saw_nothing(&self) -> bool {
        self.marks.pods.is_none() && self.marks.failovers.is_none()
    }
}

impl Driver<'_> {
    pub async fn wait(&self, objects: &[Object], gate: Gate<'_>) -> Vec<ResultItem> {
        let wait_for = async |(place, object): (usize, &Object)| {
            // Those that have to queue lose the time for which the ones before them are watched.
            let turns = u32::try_from(place / CONCURRENT_WAITS).unwrap_or(u32::MAX);
            let gate = Gate {
                deadline: gate
                    .deadline
                    .later_by(gate.stable_for.saturating_mul(turns)),
                ..gate
            };
            let target = Target::of(object);
            let mut tracker = self.ui.tracker(target.to_string());
            tracker.compact = objects.len() > 1;
            match self.pass_gate(&target, gate, &mut tracker).await {
                Ok((ending, live)) => ResultItem {
                    findings: ending.findings,
                    version: live
                        .and_then(|live| system_of(live.resource).ok()?.version(live.spec())),
                    ..ResultItem::new(target, ending.outcome)
                },
                Err(failure) => ResultItem {
                    findings: vec![failure.into_finding()],
                    ..ResultItem::new(target, Outcome::NotAttempted)
                },
            }
        };
        let mut waits = stream::iter(objects)
            .enumerate()
            .map(wait_for)
            .buffer_unordered(CONCURRENT_WAITS);
        let mut results = Vec::new();
        // One failure decides the gate.
        while let Some(result) = waits.next().await {
            let failed = matches!(
                result.outcome,
                Outcome::Failed | Outcome::RolledBack | Outcome::Superseded
            );
            results.push(result);
            if failed {
                break;
            }
        }
        let result_of = |target: Target| {
            let at = results.iter().position(|result| result.target == target);
            at.map(|at| results.swap_remove(at))
                .unwrap_or_else(|| ResultItem {
                    findings: vec![Finding::info(
                        codes::STOPPED_EARLY,
                        "not waited for any longer, since another target failed",
                    )],
                    ..ResultItem::new(target, Outcome::NotAttempted)
                })
        };
        objects.iter().map(Target::of).map(result_of).collect()
    }

    /// Waits for what the live spec asks for; once that runs, any relapse within `--stable-for` is a failure.
    pub(super) async fn see_start_and_hold(
        &self,
        target: &Target,
        stable_for: Duration,
        deadline: Deadline,
        tracker: &mut Tracker<'_>,
    ) -> Result<(Ending, Option<Object>), Failure> {
        let start = Gate {
            goal: Goal::AsSpecified,
            stable_for: Duration::ZERO,
            deadline,
            started: None,
        };
        let (ending, live) = self.pass_gate(target, start, tracker).await?;
        let has_started = ending.outcome == Outcome::Succeeded && ending.tried_spec;
        let Some(started) = live
            .as_ref()
            .filter(|_| has_started && !stable_for.is_zero())
        else {
            return Ok((ending, live));
        };
        let hold = Gate {
            stable_for,
            deadline: deadline.later_by(stable_for),
            started: Some(started.spec()),
            ..start
        };
        self.pass_gate(target, hold, tracker).await
    }

    /// The ending, and the resource as last seen.
    pub(super) async fn pass_gate(
        &self,
        target: &Target,
        gate: Gate<'_>,
        tracker: &mut Tracker<'_>,
    ) -> Result<(Ending, Option<Object>), Failure> {
        let system = system_of(target.resource)?;
        let look = |facts: &Facts| {
            Ok(read_target(target, facts)?.map(|live| (live.clone(), system.status(live, facts))))
        };
        let mut observer = Observer::new(self);
        let mut is_fresh = true;
        let mut last = Progress::new("no answer from the API server");
        let (mut stretch, mut relapses): (Option<Stretch>, u32) = (None, 0);
        loop {
            let seen: Option<Result<_, Failure>> = gate.deadline.limit(observer.look(look)).await;
            let (live, status) = match seen {
                None => return Ok((timed_out(last), None)),
                Some(Ok(Some(seen))) => seen,
                Some(Ok(None)) if gate.started.is_some() => {
                    return Ok((Ending::superseded(), None));
                }
                Some(Ok(None)) => {
                    return Ok((
                        Ending::new(
                            Outcome::Failed,
                            [Finding::refusal(codes::OVERWRITTEN, "it was deleted")],
                        ),
                        None,
                    ));
                }
                Some(Err(failure))
                    if failure.reason == FailureReason::Forbidden
                        || self.cluster.api().is_none() =>
                {
                    return Err(failure);
                }
                Some(Err(_)) if gate.deadline.has_passed() => return Ok((timed_out(last), None)),
                Some(Err(failure)) => {
                    last = Progress::new(failure.message);
                    tracker.update(&last);
                    observer.changed(None, gate.deadline).await?;
                    continue;
                }
            };
            self.ui.learn(&live, live.spec());
            if gate
                .started
                .is_some_and(|spec| system.program(spec) != system.program(live.spec()))
            {
                return Ok((Ending::superseded(), Some(live)));
            }
            if status.phase.has_failed() && !is_fresh {
                // Watches lag each other, so a failure that they suggest is decided again on fresh reads.
                observer.refresh();
                is_fresh = true;
                continue;
            }
            let met = gate.goal.is_met(&status);
            stretch.take_if(|stretch| stretch.generation != live.meta.generation);
            let is_well = met || status.is_out_of_sight;
            let relapsed = stretch
                .take_if(|stretch| !is_well || !stretch.continues(&status.marks))
                .is_some();
            relapses += u32::from(relapsed);
            if let Some(ending) =
                failure(&gate, &status, relapses).or_else(|| unobservable(&gate, &status))
            {
                return Ok((ending, Some(live)));
            }
            let now = self.cluster.now();
            let mut wake =
                (gate.goal == Goal::Checkpoint).then(|| time::after(now, CHECKPOINT_INTERVAL));
            if met {
                let generation = live.meta.generation;
                let stretch = stretch.get_or_insert(Stretch {
                    since: now,
                    generation,
                    marks: status.marks.clone(),
                });
                let end = time::after(stretch.since, gate.stable_for);
                if now >= end {
                    return Ok((passed(&gate, status, stretch), Some(live)));
                }
                wake = Some(end.min(time::after(now, SOAK_INTERVAL)));
            }
            last = progress(&gate, status, met);
            tracker.update(&last);
            if gate.deadline.has_passed() || self.cluster.api().is_none() {
                return Ok((timed_out(last), Some(live)));
            }
            observer.changed(wake, gate.deadline).await?;
            is_fresh = false;
        }
    }
}

fn passed(gate: &Gate, status: Status, stretch: &Stretch) -> Ending {
    let mut unseen: Vec<_> = status
        .findings
        .into_iter()
        .filter(|finding| finding.code == codes::NOT_READABLE)
        .collect();
    if status.phase == Phase::Ready && !gate.stable_for.is_zero() && stretch.saw_nothing() {
        let message = "no restart could have been seen, so --stable-for proved nothing: it needs to list pods, or for a \
                       Flink job to get services/proxy";
        unseen.push(Finding::warning(codes::NOT_OBSERVED, message));
    }
    Ending {
        tried_spec: status.phase.is_healthy(),
        ..Ending::new(Outcome::Succeeded, unseen)
    }
}

/// A wait for a checkpoint that could never end otherwise than in a timeout.
fn unobservable(gate: &Gate, status: &Status) -> Option<Ending> {
    if gate.goal != Goal::Checkpoint || status.phase != Phase::Ready {
        return None;
    }
    match &status.checkpointing {
        Checkpointing::Never => Some(Ending::new(
            Outcome::Refused,
            [Finding::refusal(
                codes::UNSUPPORTED,
                "it takes no checkpoints",
            )],
        )),
        Checkpointing::Forbidden(why) => {
            let finding = Finding::warning(
                codes::NOT_OBSERVED,
                format!("its checkpoints cannot be seen: {why}"),
            );
            Some(Ending::new(Outcome::NotAttempted, [finding]))
        }
        Checkpointing::NotYet | Checkpointing::Completed => None,
    }
}

fn failure(gate: &Gate, status: &Status, relapses: u32) -> Option<Ending> {
    let failed = status.phase.has_failed() || status.phase == Phase::Deleting;
    let looping = relapses
        >= if gate.started.is_some() {
            1
        } else {
            CRASH_LOOP
        };
    let unstable = (looping || (failed && gate.started.is_some())).then(|| {
        let now = if status.phase.is_healthy() {
            "it restarted".to_owned()
        } else {
            status.summary.clone()
        };
        Finding::refusal(
            codes::UNSTABLE,
            format!(
                "it started, but did not stay healthy for {}: {now}",
                time::brief(gate.stable_for)
            ),
        )
    });
    let outcome = if status.phase == Phase::RolledBack {
        Outcome::RolledBack
    } else {
        Outcome::Failed
    };
    (failed || looping).then(|| {
        Ending::new(
            outcome,
            unstable.into_iter().chain(status.findings.iter().cloned()),
        )
    })
}

pub(super) fn has_relapsed(ending: &Ending) -> bool {
    ending
        .findings
        .iter()
        .any(|finding| finding.code == codes::UNSTABLE)
}

fn progress(gate: &Gate, status: Status, met: bool) -> Progress {
    let at_rest = Goal::AsSpecified.is_met(&status);
    let lacks_checkpoint = gate.goal == Goal::Checkpoint && status.phase == Phase::Ready;
    let mut progress = Progress::from(status);
    if met {
        progress.summary = format!(
            "{}; watching that it holds for {}",
            progress.summary,
            time::brief(gate.stable_for)
        );
    } else if lacks_checkpoint {
        progress.summary = format!("{}; waiting for a checkpoint", progress.summary);
    } else if at_rest {
        progress.summary = format!(
            "{}; waiting for somebody to change the spec",
            progress.summary
        );
        progress.findings.push(Finding::warning(
            codes::WRONG_GOAL,
            "its spec does not ask for the state that was waited for",
        ));
    }
    progress
}
