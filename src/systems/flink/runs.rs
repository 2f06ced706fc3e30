//! Asks a job's present run where its state came from, whoever started it, and holds the answer
//! against what is known of the run before.

use super::checkpoints::paths::{is_at, same_path};
use super::codes;
use super::observe::config::{CHECKPOINT_INTERVAL, Config};
use super::observe::jobmanager;
use super::resource::job::{Job, PLACEHOLDER, ResourceType};
use super::resource::snapshot;
use super::resource::spec::{self, Spec};
use super::resource::status::{JobState, ReconciliationState};
use crate::model::{
    Code, Continuity, Facts, Health, RestorePoint, Revision, Run, Source, StartingState,
    UpgradeMode, Verb,
};
use crate::systems::Predecessors;

/// Whoever accepts one of these for a write has agreed to an empty or a rewound start.
const GIVES_UP_STATE: [Code; 8] = [
    codes::STATE_DISCARDED,
    codes::SUSPENDED_STATELESS,
    codes::CHECKPOINTS_NOT_RETAINED,
    codes::NO_RESTORE_PATH,
    codes::STATE_REWOUND,
    codes::EARLIER_STATE,
    codes::REDEPLOY_NONCE,
    codes::MODE_WEAKENED,
];

/// The run of the live spec. Its state is unknown if the JobManager does not say.
pub fn observe(job: &Job, facts: &Facts) -> Option<Run> {
    let runs_live_spec = job.resource_type != ResourceType::SessionCluster
        && job.state() == JobState::Running
        && job.reconciliation_is(ReconciliationState::Deployed)
        && !job.is_stopped()
        && job.has_picked_up();
    if !runs_live_spec {
        return None;
    }
    let mut run = Run {
        job_id: job.id().map(str::to_owned),
        started: job.started(),
        redeploy_nonce: job.live.spec.redeploy_nonce(),
        ..Run::default()
    };
    let Ok(statistics) = jobmanager::checkpoints(job, facts) else {
        return Some(run);
    };
    if jobmanager::may_predate_start(&statistics, job, facts) {
        return Some(run);
    }
    run.first_checkpoint = statistics.first_id();
    run.state = match run.first_checkpoint {
        Some(0) => StartingState::Empty,
        Some(_) if !statistics.has_failed_over() || statistics.took_only_after(1) => {
            StartingState::Carried
        }
        _ => StartingState::Unknown,
    };
    if !statistics.has_failed_over() {
        let restored = statistics.latest.restored.as_ref();
        run.restored = restored.and_then(|restored| restored.point(job).path);
    }
    run.last_checkpoint = statistics.newest_in_ha().map(|newest| newest.id);
    run.last_checkpoint_time = statistics.completed_at().max(statistics.restored_at());
    Some(run)
}

/// The run with the verdict on its start. A run that history knows keeps the verdict that it has.
pub fn judge(mut run: Run, job: &Job, before: &Predecessors, facts: &Facts) -> Option<Run> {
    let recorded = before.timeline.iter().rev().find_map(|it| it.run.as_ref());
    if let Some(known) = recorded {
        if known.goes_on_as(&run) {
            return Some(Run {
                last_checkpoint: known.last_checkpoint.max(run.last_checkpoint),
                last_checkpoint_time: known.last_checkpoint_time.max(run.last_checkpoint_time),
                ..known.clone()
            });
        }
        if known.job_id == run.job_id && run.started <= known.started {
            // The status still has the start of the run before.
            run.started = jobmanager::checkpoints(job, facts).ok()?.first_activity();
        } else if run.started < known.started {
            // The resource was read before its records moved on.
            return None;
        }
    }
    let first_checkpoint = run.first_checkpoint?;
    let last_to_run = before.timeline.iter().rfind(|it| has_run(it, job, before));

    if run.state == StartingState::Empty {
        run.continuity = of_empty_start(job, last_to_run, before, facts);
    } else if initial_path(&run, job).is_some() && has_new_nonce(&run, job, before.timeline) {
        (run.state, run.continuity) = (StartingState::Rewound, Continuity::Chosen);
    } else if recorded.is_some_and(|known| known.last_checkpoint > Some(first_checkpoint))
        || repeats_an_earlier_start(&run, job, last_to_run, facts)
    {
        // After a failover the JobManager no longer says what the run started from.
        let may_be_redeployed = run.restored.is_none() && job.live.spec.initial_path().is_some();
        if job.live.spec.stated_mode() == Some(UpgradeMode::Stateless) && run.restored.is_none() {
            run.continuity = Continuity::Chosen;
        } else if may_be_redeployed && has_new_nonce(&run, job, before.timeline) {
            (run.state, run.continuity) = (StartingState::Rewound, Continuity::Chosen);
        } else {
            (run.state, run.continuity) = (StartingState::Rewound, Continuity::Lost);
        }
    }
    if is_asked_for_by_our_write(&run, before.timeline) {
        run.continuity = Continuity::Chosen;
    }
    if run.is_lost() && is_still_coming_up(&run, job, facts) {
        return None;
    }
    Some(run)
}

/// Whether the revision had a run of its own before the present one.
fn has_run(revision: &Revision, job: &Job, before: &Predecessors) -> bool {
    if revision.run.is_some() {
        return true;
    }
    if revision.current || !revision.applied || revision.seen.health != Health::Good {
        return false;
    }
    match &revision.seen.job_id {
        _ if revision.earlier_life => true,
        Some(id) => Some(id.as_str()) != job.id(),
        // A change that restarts nothing is recorded after the job's start.
        None => {
            let current = before.timeline.iter().rfind(|it| it.current);
            job.started() >= job.reconciled_at() && current.is_some_and(|it| it.id != revision.id)
        }
    }
}

fn of_empty_start(
    job: &Job,
    last_to_run: Option<&Revision>,
    before: &Predecessors,
    facts: &Facts,
) -> Continuity {
    let says_stateless = job.live.spec.stated_mode() == Some(UpgradeMode::Stateless);
    let first_seen = before.first_seen.and_then(|object| Job::read(object).ok());
    // A first release that never became stable has nothing to hand on.
    let none_ran = match &first_seen {
        Some(earlier) if earlier.stable.is_none() => true,
        _ => last_to_run.is_none() && before.timeline.iter().any(|it| it.stored && !it.current),
    };
    let had_state = was_given_state(job, none_ran)
        || first_seen.is_some_and(|earlier| was_replaced_with_state(&earlier, job, facts))
        || match last_to_run {
            Some(revision) => has_kept_state(revision, job, facts),
            None => !says_stateless && !earlier_snapshots(job, facts).is_empty(),
        };
    let replaced_a_deployment =
        job.is_first_deployment() == Some(false) && job.started() >= job.reconciled_at();
    if had_state && says_stateless {
        Continuity::Chosen
    } else if had_state {
        Continuity::Lost
    } else if replaced_a_deployment
        && last_to_run.is_none()
        && !none_ran
        && keeps_state(&job.live.spec, false, job, facts)
    {
        Continuity::Unproven
    } else {
        Continuity::Kept
    }
}

/// Whether the operator deployed the job from a path or from HA metadata. It uses HA metadata that
/// holds no checkpoint too, so that says nothing if no job has run.
fn was_given_state(job: &Job, none_ran: bool) -> bool {
    let Some(point) = job.status_path() else {
        return false;
    };
    let is_its_own = point.time.is_some() && point.time > job.started();
    let says_nothing = none_ran && is_at(&point, PLACEHOLDER);
    job.recorded_spec().is_some_and(Spec::is_stateful) && !is_its_own && !says_nothing
}

/// Whether `earlier`, the resource some moments ago, had a stable job with state that this run has
/// taken the place of.
fn was_replaced_with_state(earlier: &Job, job: &Job, facts: &Facts) -> bool {
    let Some(stable) = &earlier.stable else {
        return false;
    };
    let is_another_spec = spec::canonical(&stable.parsed.raw) != spec::canonical(&job.live.raw);
    let is_replaced =
        earlier.id() != job.id() || (is_another_spec && job.started() >= job.reconciled_at());
    is_replaced && keeps_state(&stable.parsed.spec, true, job, facts)
}

fn has_kept_state(revision: &Revision, job: &Job, facts: &Facts) -> bool {
    let Some(spec) = Spec::of(revision.spec()) else {
        return false;
    };
    match &revision.run {
        Some(run) if run.last_checkpoint.is_some() => {
            spec.stated_mode() != Some(UpgradeMode::Stateless)
        }
        // A JobManager that restarts before the first checkpoint has lost nothing.
        Some(run) if run.job_id.as_deref() == job.id() && !revision.earlier_life => false,
        Some(_) => keeps_state(&spec, false, job, facts),
        None => keeps_state(&spec, revision.seen.source == Source::Operator, job, facts),
    }
}

/// Whether a job with this spec has state. The operator's copy of a first deployment says
/// `stateless` whatever the user chose, so there only checkpointing tells.
fn keeps_state(spec: &Spec, is_operators_copy: bool, job: &Job, facts: &Facts) -> bool {
    let checkpoints = || {
        let config = Config::new(job, spec, facts);
        config.text(&[CHECKPOINT_INTERVAL]).is_some()
    };
    spec.is_stateful() || ((is_operators_copy || spec.stated_mode().is_none()) && checkpoints())
}

/// The snapshots that were taken under the job's name before this run. They outlive the resource.
fn earlier_snapshots(job: &Job, facts: &Facts) -> Vec<RestorePoint> {
    let snapshots = snapshot::of_job(job, facts).present().unwrap_or_default();
    let points = snapshots.into_iter().filter_map(snapshot::point);
    points.filter(|point| point.time < job.started()).collect()
}

/// The path in the spec, if that is what the run started from.
fn initial_path<'j>(run: &Run, job: &'j Job) -> Option<&'j str> {
    let (path, restored) = (job.live.spec.initial_path()?, run.restored.as_ref()?);
    same_path(path, restored).then_some(path)
}

/// Whether the run has a redeploy nonce that no run has had. An old nonce that a sync puts back has
/// the same effect, but nobody asked for it.
fn has_new_nonce(run: &Run, job: &Job, timeline: &[Revision]) -> bool {
    let has_had_it = |revision: &Revision| match &revision.run {
        Some(earlier) => earlier.redeploy_nonce == run.redeploy_nonce,
        None => {
            let nonce = Spec::of(revision.spec()).and_then(|spec| spec.redeploy_nonce());
            !revision.current && revision.seen.health == Health::Good && nonce == run.redeploy_nonce
        }
    };
    // The operator still calls it the first deployment after a redeploy of that.
    let is_new_job =
        job.is_first_deployment() == Some(true) && timeline.iter().all(|it| it.current);
    run.redeploy_nonce.is_some() && !is_new_job && !timeline.iter().any(has_had_it)
}

/// Whether the run started from the spec's path, which an earlier run has left behind. A record made
/// before that run's first checkpoint does not show this by its ids.
fn repeats_an_earlier_start(
    run: &Run,
    job: &Job,
    last_to_run: Option<&Revision>,
    facts: &Facts,
) -> bool {
    let Some(path) = initial_path(run, job) else {
        return false;
    };
    match last_to_run {
        // Within one life, a job that has yet to checkpoint rightly starts from its path again.
        Some(earlier) if !earlier.earlier_life => return false,
        Some(earlier) if has_run_from(earlier, path) => return true,
        _ => {}
    }
    let snapshots = earlier_snapshots(job, facts);
    let given = snapshots.iter().find(|point| is_at(point, path));
    given.is_some_and(|given| snapshots.iter().any(|later| later.time > given.time))
}

/// Whether the revision's job ran from `path`.
pub fn has_run_from(revision: &Revision, path: &str) -> bool {
    let restored = match &revision.run {
        Some(run) => run.restored.clone(),
        None if revision.seen.health != Health::Good => None,
        // A suspended job may have been given its latest savepoint, to be created again from it.
        None => Spec::of(revision.spec())
            .filter(|spec| !spec.is_suspended())
            .and_then(|spec| spec.job?.initial_savepoint_path),
    };
    restored.is_some_and(|restored| same_path(&restored, path))
}

/// Whether the run is that of a write of ours which nobody followed to its end, and whose plan was
/// to set the job's state aside.
fn is_asked_for_by_our_write(run: &Run, timeline: &[Revision]) -> bool {
    let Some(write) = timeline.iter().rfind(|it| it.current && it.run.is_none()) else {
        return false;
    };
    let planned = write.started_from.as_ref().zip(run.restored.as_ref());
    let is_as_planned = planned.is_some_and(|(planned, restored)| is_at(planned, restored));
    let was_accepted = |code: &Code| write.accepted.iter().any(|accepted| accepted == code.name);
    (is_as_planned && matches!(write.verb, Some(Verb::Restore | Verb::Rollback)))
        || GIVES_UP_STATE.iter().any(was_accepted)
}

/// A JobManager that has just restarted has empty statistics too, until it has recovered the job.
/// The status may not show that restart yet.
fn is_still_coming_up(run: &Run, job: &Job, facts: &Facts) -> bool {
    if run.last_checkpoint.is_some() {
        return false;
    }
    let jobs = jobmanager::overview(job, facts).unwrap_or_default();
    let started = run.started.map(|started| started.as_millisecond());
    jobs.iter().any(|listed| {
        Some(listed.jid.as_str()) == job.id()
            && (listed.state != JobState::Running || Some(listed.start_time) > started)
    })
}

#[cfg(test)]
mod tests;
