//! `savepoint`: by a FlinkStateSnapshot of our own, or by nonce where the operator has none.

use super::nonce::fresh_nonce;
use crate::model::{Fact, Facts, Finding, FirstStep, Plan, Step, codes as general, json};
use crate::systems::flink::codes;
use crate::systems::flink::follow::notes::FlinkNotes;
use crate::systems::flink::observe::config::SAVEPOINT_DIRECTORY;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::resource::job::{GUARDS, Job};
use crate::systems::flink::resource::kinds::SNAPSHOTS;
use crate::systems::flink::resource::snapshot;
use crate::systems::flink::resource::spec::Spec;
use crate::systems::flink::resource::status::JobState;
use crate::systems::{Planning, evidence};

/// Plans a savepoint of a job that keeps running.
pub fn plan(job: &Job, planning: &Planning, facts: &Facts) -> Plan {
    let context = ResourceContext::live(job, facts);
    let mut findings = blockers(&context);
    let mut notes = FlinkNotes::before(job);
    // A new CRD can sit over an old operator, which would never look at the resource.
    let snapshots = if job.is_modern() && context.config.option("snapshot.resource.enabled", true) {
        snapshot::of_job(job, facts)
    } else {
        Fact::Absent
    };
    let plan = match snapshots.known() {
        Ok(Some(_)) => {
            let name = format!("{}-savepoint-{}", job.object.name(), planning.token);
            let first = Step::create(
                format!("create flinkstatesnapshot/{name}"),
                SNAPSHOTS,
                snapshot::request(
                    job,
                    &name,
                    context.config.text(&SAVEPOINT_DIRECTORY),
                    context.config.option_text("savepoint.format.type"),
                ),
            );
            notes.snapshot = Some(name);
            Plan {
                first: FirstStep::Write(first),
                ..Plan::default()
            }
        }
        Ok(None) => by_nonce(&context, planning),
        Err(why) => Plan::refused([Finding {
            acceptable: false,
            ..evidence::unreadable(
                "FlinkStateSnapshots, through which the savepoint is followed,",
                &why,
            )
        }]),
    };
    findings.extend(plan.findings.iter().cloned());
    Plan {
        effect: "the job takes a savepoint, and keeps running".to_owned(),
        findings,
        notes: notes.sealed(),
        ..plan
    }
}

/// Why the job cannot take a savepoint now.
fn blockers(context: &ResourceContext) -> Vec<Finding> {
    let job = context.job;
    let mut findings = Vec::new();
    if job.state() != JobState::Running || job.is_stopped() {
        let state = if job.is_stopped() {
            "suspended".to_owned()
        } else {
            job.state().to_string()
        };
        let message = format!("the job is {state}, and only a running job can take a savepoint");
        findings.push(
            Finding::hard_blocker(codes::JOB_NOT_RUNNING, message)
                .next(job.suggest("restore-points")),
        );
    } else if !job.has_picked_up() {
        findings.push(
            Finding::acceptable_blocker(
                general::ROLLOUT_UNDER_WAY,
                "a change of the spec is pending, which may stop the job first",
            )
            .next(job.suggest("wait")),
        );
    }
    if context.config.surely_lacks(&SAVEPOINT_DIRECTORY) {
        findings.push(Finding::hard_blocker(
            codes::INVALID_SPEC,
            "the job has no savepoint directory (state.savepoints.dir)",
        ));
    }
    findings
}

fn by_nonce(context: &ResourceContext, planning: &Planning) -> Plan {
    let job = context.job;
    let mut wanted = job.live.raw.clone();
    let nonce = fresh_nonce(job, planning.past.timeline, Spec::savepoint_nonce);
    json::set(&mut wanted, &["job", "savepointTriggerNonce"], nonce.into());
    let mut plan = Plan::writing(
        job.object,
        wanted,
        &GUARDS,
        "ask the operator for a savepoint \
     (savepointTriggerNonce)",
    );
    if context.config.option("savepoint.cleanup.enabled", true) {
        let message = "this operator deletes a savepoint's files once it leaves the \
                       savepoint history (by default after 24 hours or 10 savepoints, \
                       except the newest)";
        let keep = job.suggest("upgrade").args([
            "--set",
            "spec.flinkConfiguration.kubernetes.operator.savepoint.cleanup.enabled=false",
        ]);
        plan.findings
            .push(Finding::warning(codes::SAVEPOINT_EXPIRES, message).next(keep));
    }
    plan
}
