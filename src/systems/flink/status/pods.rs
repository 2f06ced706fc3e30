//! What the JobManager's and the TaskManagers' pods say about a job.

use std::time::Duration;

use jiff::Timestamp;

use super::assessment::Assessment;
use crate::health::pods::{self, RESTARTS};
use crate::health::quota::{self, Demand};
use crate::health::{self, Course, Pod, Symptom, events};
use crate::model::{Facts, Finding, Phase, Suggestion, codes as general, time};
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::workloads;
use crate::systems::flink::resource::error::is_rejection_of;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::pod_template::MAIN_CONTAINER;
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::status::{JobManagerState, JobState};

pub const JOB_MANAGER: &str = "jobmanager";
const TASK_MANAGER: &str = "taskmanager";
/// A pod that was made this soon after its Deployment replaces none that could have run a job.
const FIRST_POD: Duration = Duration::from_secs(10);

/// What is wrong with a job's pods, and when they last made progress.
#[derive(Default)]
pub struct PodReport {
    /// What keeps the live spec from running.
    pub symptoms: Vec<Symptom>,
    /// Trouble that does not keep the live spec from running, because the pod belongs to an earlier
    /// spec or the job does without it.
    pub asides: Vec<Finding>,
    pub last_change: Option<Timestamp>,
}

/// Reads the job's pods, and sorts their trouble into what holds the live spec up and what does
/// not.
pub fn look(context: &ResourceContext, assessment: &Assessment) -> PodReport {
    let (job, facts) = (context.job, context.facts);
    let (job_managers, task_managers) = (of(job, JOB_MANAGER, facts), of(job, TASK_MANAGER, facts));
    // Flink keeps replacing a TaskManager that cannot start, so only a ready one counts as
    // progress.
    let moving = job_managers
        .iter()
        .chain(task_managers.iter().filter(|pod| pod.is_ready()));
    let mut report = PodReport {
        last_change: moving.filter_map(Pod::last_change).max(),
        ..PodReport::default()
    };
    if !assessment.is_deployed {
        report.set_aside(
            pods::symptoms(job_managers.iter().chain(&task_managers), RESTARTS, facts),
            facts,
        );
        return report;
    }
    report.add_job_managers(&job_managers, assessment.phase, job, facts);
    report.add_task_managers(
        &task_managers,
        job_managers.iter().any(Pod::is_ready),
        job,
        facts,
    );
    if job.resource_type == ResourceType::SessionJob {
        // These pods are the cluster's, and their trouble is no verdict on one of its jobs.
        for symptom in &mut report.symptoms {
            symptom.course = Course::Inconclusive;
        }
    }
    if assessment.phase.has_failed() && report.symptoms.is_empty() && !facts.in_set {
        // A job that takes its JobManager down leaves the reason only in the log of the container's
        // previous run.
        let last_words = |pod: &Pod| {
            health::log::last_words(
                pods::log_of(pod, &pod.restarted_container()?.failure)?,
                facts,
            )
        };
        report
            .asides
            .extend(job_managers.iter().find_map(last_words));
    }
    report
}

/// Whether the JobManager is in `ERROR` for a cause that is final, or that has outlasted its grace.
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

/// Whether the Deployment's first pods are still there, and Flink has started in none of them. The
/// operator's own test for this fails whenever a second ticks over while the Deployment is made.
pub fn has_never_started(job: &Job, facts: &Facts) -> bool {
    let deployment = workloads::deployment(job, facts).present();
    let Some(made) = deployment.and_then(|found| found.meta.creation_timestamp) else {
        return false;
    };
    let is_first = |pod: &Pod| {
        let created = pod.object.meta.creation_timestamp;
        created.is_some_and(|created| made <= created && time::since(made, created) <= FIRST_POD)
    };
    let pods = of(job, JOB_MANAGER, facts);
    !pods.is_empty()
        && pods
            .iter()
            .all(|pod| is_first(pod) && pod.has_yet_to_start(MAIN_CONTAINER))
}

/// Whether a JobManager went down because the program cannot take the state at `path`.
pub fn has_logged_rejection_of(path: &str, job: &Job, facts: &Facts) -> bool {
    // Flink writes `file:/a` for `file:///a`, so only the folder's own name is compared.
    let name = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or(path);
    let logs = of(job, JOB_MANAGER, facts)
        .into_iter()
        .filter_map(|pod| pods::log_of(&pod, &pod.restarted_container()?.failure));
    logs.filter_map(|request| facts.log(request).present())
        .any(|log| {
            String::from_utf8_lossy(log)
                .lines()
                .any(|line| is_rejection_of(name, line))
        })
}

/// The job's pods of one component. There are none when pods cannot be read.
pub fn of<'f>(job: &Job, component: &str, facts: &'f Facts) -> Vec<Pod<'f>> {
    let pods = workloads::pods(job, facts).present().unwrap_or_default();
    pods.iter()
        .filter(|pod| pod.label("component") == Some(component))
        .map(Pod::of)
        .collect()
}

impl PodReport {
    /// Must come first, since it takes every symptom so far to be a JobManager's.
    fn add_job_managers(&mut self, job_managers: &[Pod], phase: Phase, job: &Job, facts: &Facts) {
        let none_is_ready = !job_managers.iter().any(Pod::is_ready);
        self.add(job_managers, none_is_ready, facts);
        if none_is_ready && self.symptoms.is_empty() {
            self.symptoms
                .extend(why_none_is_ready(job_managers, phase, job, facts));
        }
        for symptom in &mut self.symptoms {
            if symptom.course != Course::Inconclusive {
                symptom.summary = format!("the JobManager cannot start: {}", symptom.summary);
            }
        }
    }

    fn add_task_managers(
        &mut self,
        task_managers: &[Pod],
        has_job_manager: bool,
        job: &Job,
        facts: &Facts,
    ) {
        let wanted = job.status.task_manager.replicas.unwrap_or(1).max(1) as usize;
        let running = task_managers
            .iter()
            .filter(|pod| pod.runs(MAIN_CONTAINER))
            .count();
        let is_short = match job.resource_type {
            ResourceType::Application => running < wanted,
            ResourceType::SessionJob => job.state() != JobState::Running,
            // A session cluster starts TaskManagers as its jobs need them.
            ResourceType::SessionCluster => false,
        };
        self.add(task_managers, is_short && !job.state().is_terminal(), facts);
        self.symptoms.extend(keep_dying(job, task_managers, facts));
        let alive = task_managers.iter().filter(|pod| !pod.has_ended()).count();
        if has_job_manager && alive < wanted {
            self.symptoms.extend(over_quota(job, facts));
        }
    }

    /// Adds the trouble of one component's pods. Unless the component `is_short` of pods, only a
    /// restart loop among its ready ones is a symptom.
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
            let died = dead.failure().and_then(|failure| failure.since);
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

/// Why no JobManager is ready, when their pods show no trouble of their own.
fn why_none_is_ready(
    job_managers: &[Pod],
    phase: Phase,
    job: &Job,
    facts: &Facts,
) -> Option<Symptom> {
    if job.resource_type != ResourceType::SessionJob {
        let has_no_pod = job_managers.is_empty() && workloads::pods(job, facts).present().is_some();
        if has_no_pod
            && phase != Phase::Ready
            && let Some(deployment) = workloads::deployment(job, facts).present()
            && let Some(refusal) = pods::not_created(deployment, facts)
        {
            return Some(refusal);
        }
        if let Some(reported) = reported_by_operator(job, job_managers, facts) {
            return Some(reported);
        }
    }
    if phase != Phase::Ready {
        return None;
    }
    // The operator checks a ready JobManager again only after a call to it has failed.
    let pod = job_managers
        .iter()
        .find(|pod| !pod.has_ended() && pod.status.phase.is_some())?;
    let summary = format!("the JobManager's pod {} is not ready", pod.object.name());
    let finding = Finding::warning(
        general::NOT_READY,
        format!("{summary}, which the operator has not noticed yet"),
    );
    Some(Symptom::new(summary, Course::Inconclusive, finding))
}

/// The operator's error about the JobManager. The operator writes it once and leaves it there, so
/// it does not count once a pod has got further.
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
        Course::Since(since.unwrap_or_else(|| facts.first_seen(codes::OPERATOR_ERROR, &said)))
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

/// The symptom of TaskManagers that die as they start. In native mode Flink does not restart one
/// that exits: it deletes the pod and makes another with the next number, so the numbers tell how
/// many have died.
fn keep_dying(job: &Job, task_managers: &[Pod], facts: &Facts) -> Option<Symptom> {
    let is_starting = job.resource_type == ResourceType::Application
        && !job.is_stable()
        && !job.state().is_terminal();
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
        .unwrap_or_else(|| facts.first_seen(general::POD_FAILING, TASK_MANAGER));
    let course = if one_lies_dead {
        Course::Final
    } else {
        Course::Since(since)
    };
    let message = format!(
        "Flink has had to replace {gone} TaskManager pods; the JobManager's log has their exit \
         codes"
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

/// The symptom of a TaskManager that does not fit in the quota. It has to be worked out, since in
/// native mode the JobManager creates those pods, and a refusal shows only in its log.
fn over_quota(job: &Job, facts: &Facts) -> Option<Symptom> {
    if job.resource_type != ResourceType::Application
        || job.state() == JobState::Running
        || job.state().is_terminal()
    {
        return None;
    }
    let resource = &job.deployed()?.parsed.raw["taskManager"]["resource"];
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
        Course::Since(
            since.unwrap_or_else(|| facts.first_seen(general::POD_NOT_CREATED, TASK_MANAGER)),
        ),
        finding,
    ))
}
