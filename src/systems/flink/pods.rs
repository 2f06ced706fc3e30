//! What the JobManager's and the TaskManagers' pods say about a job.

use jiff::Timestamp;

use super::assess::Assessment;
use super::error::is_state_rejection;
use super::job::{Job, JobManagerState, JobState, Shape};
use super::situation::Situation;
use super::{codes, jobmanager, settings};
use crate::health::pods::{self, RESTARTS};
use crate::health::quota::{self, Demand};
use crate::health::{self, Course, Pod, Symptom, events};
use crate::model::{Facts, Finding, Phase, Suggestion, codes as general};

pub const MAIN_CONTAINER: &str = "flink-main-container";
pub const JOB_MANAGER: &str = "jobmanager";
const TASK_MANAGER: &str = "taskmanager";

#[derive(Default)]
pub struct Seen {
    /// What keeps the live spec from running.
    pub symptoms: Vec<Symptom>,
    /// Trouble that does not: that of an earlier spec's pods, or of a pod that the job does without.
    pub asides: Vec<Finding>,
    pub last_change: Option<Timestamp>,
}

pub fn look(situation: &Situation, assessment: &Assessment) -> Seen {
    let (job, facts) = (situation.job, situation.facts);
    let listed = jobmanager::pods(job, facts).present();
    let (job_managers, task_managers) = (of(job, JOB_MANAGER, facts), of(job, TASK_MANAGER, facts));
    // Flink replaces a TaskManager that cannot start without end, and that is no progress.
    let moving = job_managers
        .iter()
        .chain(task_managers.iter().filter(|pod| pod.is_ready()));
    let mut seen = Seen {
        last_change: moving.filter_map(Pod::last_change).max(),
        ..Seen::default()
    };
    if !assessment.is_deployed {
        seen.set_aside(
            pods::symptoms(job_managers.iter().chain(&task_managers), RESTARTS, facts),
            facts,
        );
        return seen;
    }

    let lacks_job_manager = !job_managers.iter().any(Pod::is_ready);
    seen.add(&job_managers, lacks_job_manager, facts);
    if lacks_job_manager && seen.symptoms.is_empty() && job.shape != Shape::SessionJob {
        let refused = listed
            .filter(|_| job_managers.is_empty() && assessment.phase != Phase::Ready)
            .and_then(|_| pods::not_created(jobmanager::deployment(job, facts).present()?, facts));
        seen.symptoms
            .extend(refused.or_else(|| reported_by_operator(job, &job_managers, facts)));
    }
    let unready = job_managers
        .iter()
        .find(|pod| lacks_job_manager && !pod.has_ended() && pod.status.phase.is_some());
    if let Some(pod) =
        unready.filter(|_| seen.symptoms.is_empty() && assessment.phase == Phase::Ready)
    {
        // The operator checks a ready JobManager again only after a call to it has failed.
        let summary = format!("the JobManager's pod {} is not ready", pod.object.name());
        let finding = Finding::warning(
            general::NOT_READY,
            format!("{summary}, which the operator has not noticed yet"),
        );
        seen.symptoms
            .push(Symptom::new(summary, Course::Inconclusive, finding));
    }
    for symptom in &mut seen.symptoms {
        if symptom.course != Course::Inconclusive {
            symptom.summary = format!("the JobManager cannot start: {}", symptom.summary);
        }
    }

    let wanted = job.status.task_manager.replicas.unwrap_or(1).max(1) as usize;
    let running = task_managers
        .iter()
        .filter(|pod| pod.runs(MAIN_CONTAINER))
        .count();
    // A session cluster starts TaskManagers as its jobs need them.
    let needs_them = job.shape != Shape::SessionCluster && !job.state().is_terminal();
    let lacks_task_managers = match job.shape {
        Shape::Application => running < wanted,
        _ => job.state() != JobState::Running,
    };
    seen.add(&task_managers, needs_them && lacks_task_managers, facts);
    let exist = task_managers.iter().filter(|pod| !pod.has_ended()).count();
    seen.symptoms.extend(keep_dying(job, &task_managers, facts));
    if listed.is_some() && !lacks_job_manager && exist < wanted {
        seen.symptoms.extend(over_quota(job, facts));
    }

    if job.shape == Shape::SessionJob {
        // These pods are the cluster's, and their trouble is no verdict on one of its jobs.
        seen.symptoms
            .iter_mut()
            .for_each(|symptom| symptom.course = Course::Inconclusive);
    }
    if assessment.phase.has_failed() && seen.symptoms.is_empty() && !facts.survey {
        // A job that takes its JobManager down leaves the reason only in the log of the run before.
        let last_words =
            |pod: &Pod| health::log::last_words(pods::log_of(pod, &pod.rerun()?.trouble)?, facts);
        seen.asides.extend(job_managers.iter().find_map(last_words));
    }
    seen
}

/// Whether the operator's `ERROR` is more than an error that may still pass.
pub fn job_manager_has_failed(job: &Job, facts: &Facts) -> bool {
    if !job.job_manager_is(JobManagerState::Error) {
        return false;
    }
    let job_managers = of(job, JOB_MANAGER, facts);
    let symptoms = pods::symptoms(&job_managers, RESTARTS, facts);
    symptoms
        .into_iter()
        .chain(reported_by_operator(job, &job_managers, facts))
        .any(|symptom| symptom.is_failure(facts))
}

/// Whether a JobManager went down because the program has no place for some of the state at `path`.
pub fn has_logged_rejection_of(path: &str, job: &Job, facts: &Facts) -> bool {
    // Flink writes `file:/a` for `file:///a`, so only the folder's own name is compared.
    let name = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or(path);
    let logs = of(job, JOB_MANAGER, facts)
        .into_iter()
        .filter_map(|pod| pods::log_of(&pod, &pod.rerun()?.trouble));
    logs.filter_map(|request| facts.log(request).present())
        .any(|log| {
            String::from_utf8_lossy(log)
                .lines()
                .any(|line| is_state_rejection(line) && line.contains(name))
        })
}

/// None where they cannot be read.
pub fn of<'f>(job: &Job, component: &str, facts: &'f Facts) -> Vec<Pod<'f>> {
    let pods = jobmanager::pods(job, facts).present().unwrap_or_default();
    pods.iter()
        .filter(|pod| pod.label("component") == Some(component))
        .map(Pod::of)
        .collect()
}

impl Seen {
    /// The pods of one component. While it has all that it needs, only a restart loop among those is a symptom.
    fn add(&mut self, component: &[Pod], is_short: bool, facts: &Facts) {
        let (dead, alive): (Vec<&Pod>, Vec<&Pod>) =
            component.iter().partition(|pod| pod.has_ended());
        if !is_short {
            let (ready, spare): (Vec<&Pod>, Vec<&Pod>) =
                alive.into_iter().partition(|pod| pod.is_ready());
            self.symptoms.extend(pods::symptoms(ready, RESTARTS, facts));
            return self.set_aside(pods::symptoms(spare, RESTARTS, facts), facts);
        }
        let has_successor = |dead: &&Pod| {
            let died = dead.trouble().and_then(|trouble| trouble.since);
            alive
                .iter()
                .any(|pod| !pod.object.is_deleting() && pod.object.meta.creation_timestamp >= died)
        };
        let (replaced, missed): (Vec<&Pod>, Vec<&Pod>) = dead.into_iter().partition(has_successor);
        self.symptoms.extend(pods::symptoms(
            alive.iter().copied().chain(missed),
            RESTARTS,
            facts,
        ));
        self.symptoms.extend(
            component
                .iter()
                .find(|pod| pod.is_leaving())
                .map(pods::being_deleted),
        );
        self.set_aside(pods::symptoms(replaced, RESTARTS, facts), facts);
    }

    fn set_aside(&mut self, symptoms: Vec<Symptom>, facts: &Facts) {
        self.asides.extend(
            symptoms
                .into_iter()
                .flat_map(|symptom| symptom.into_findings(facts)),
        );
    }
}

/// The operator writes one error for a JobManager and leaves it there, so a pod that has got further overrides it.
fn reported_by_operator(job: &Job, job_managers: &[Pod], facts: &Facts) -> Option<Symptom> {
    if !job.job_manager_is(JobManagerState::Error) {
        return None;
    }
    let staying: Vec<&Pod> = job_managers
        .iter()
        .filter(|pod| !pod.object.is_deleting() && !pod.has_ended())
        .collect();
    if staying
        .iter()
        .any(|pod| pod.is_past_setup(&events::about(pod.object, facts)))
    {
        return None;
    }
    let said = job.error.as_ref().map_or_else(
        || "the JobManager's state is ERROR".to_owned(),
        |error| error.text(),
    );
    let since = staying
        .iter()
        .filter_map(|pod| pod.scheduled_at())
        .max()
        .or(job.reconciled_at());
    let course = if pods::is_absent_image(&said) {
        Course::Final
    } else {
        Course::Since(since.unwrap_or_else(|| facts.first_seen(&said)))
    };
    let pod = staying
        .first()
        .map(|pod| format!(" of pod {}", pod.object.name()))
        .unwrap_or_default();
    let finding = Finding::warning(
        codes::OPERATOR_ERROR,
        format!("the operator reports{pod}: {said}"),
    );
    Some(Symptom::new(
        format!("the operator reports an error{pod}"),
        course,
        finding,
    ))
}

/// In native mode a TaskManager that exits is not restarted: Flink deletes its pod, and makes one with the next number.
fn keep_dying(job: &Job, task_managers: &[Pod], facts: &Facts) -> Option<Symptom> {
    let is_starting =
        job.shape == Shape::Application && !job.is_stable() && !job.state().is_terminal();
    if !is_starting || job.live.spec.is_standalone() {
        return None;
    }
    let number = |pod: &Pod| pod.object.name().rsplit('-').next()?.parse::<usize>().ok();
    let made = task_managers.iter().filter_map(number).max()?;
    let alive = task_managers.iter().filter(|pod| !pod.has_ended()).count();
    let gone = made.saturating_sub(alive);
    if gone < alive.max(1) * RESTARTS.unsigned_abs() as usize {
        return None;
    }
    let summary = "its TaskManagers keep dying";
    let one_lies_dead = task_managers
        .iter()
        .any(|pod| pod.has_ended() && !pod.is_leaving());
    let since = job
        .started()
        .max(job.reconciled_at())
        .unwrap_or_else(|| facts.first_seen(summary));
    let course = if one_lies_dead {
        Course::Final
    } else {
        Course::Since(since)
    };
    let message = format!(
        "Flink has had to replace {gone} TaskManager pods; the JobManager's log has their exit codes"
    );
    let log = Suggestion::kubectl(
        job.object.namespace(),
        [
            "logs",
            &format!("deployment/{}", job.cluster()),
            "-c",
            MAIN_CONTAINER,
        ],
    );
    Some(Symptom::new(
        summary,
        course,
        Finding::warning(general::POD_FAILING, message).next(log),
    ))
}

/// In native mode the JobManager creates the TaskManagers, and a refusal shows only in its log.
fn over_quota(job: &Job, facts: &Facts) -> Option<Symptom> {
    if job.shape != Shape::Application
        || job.state() == JobState::Running
        || job.state().is_terminal()
    {
        return None;
    }
    let resource = &job.deployed()?.written.raw["taskManager"]["resource"];
    let demand = Demand {
        cpus: resource["cpu"].as_f64().unwrap_or_default(),
        memory_bytes: resource["memory"]
            .as_str()
            .and_then(settings::memory_size)
            .unwrap_or_default(),
    };
    let finding = quota::exceeded(job.object.namespace(), "a TaskManager", demand, facts)?;
    let summary = "a TaskManager does not fit in the namespace's quota";
    // The job asks for its TaskManagers once it has been submitted.
    let since = job.state_changed().filter(|changed| {
        job.state() != JobState::Reconciling && Some(*changed) >= job.reconciled_at()
    });
    Some(Symptom::new(
        summary,
        Course::Since(since.unwrap_or_else(|| facts.first_seen(summary))),
        finding,
    ))
}
