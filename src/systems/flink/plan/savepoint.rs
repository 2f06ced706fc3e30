//! `savepoint`: by a FlinkStateSnapshot of our own, or by nonce where the operator has none.

use super::fresh_nonce;
use crate::model::{Fact, Facts, Finding, Plan, Step, codes as general, json};
use crate::systems::flink::config::SAVEPOINT_DIRECTORY;
use crate::systems::flink::job::{GUARDS, Job, JobState};
use crate::systems::flink::notes::FlinkNotes;
use crate::systems::flink::situation::Situation;
use crate::systems::flink::spec::Spec;
use crate::systems::flink::{SNAPSHOTS, codes, snapshot};
use crate::systems::{Planning, evidence};

pub fn plan(job: &Job, planning: &Planning, facts: &Facts) -> Plan {
    let situation = Situation::live(job, facts);
    let mut findings = Vec::new();
    if job.state() != JobState::Running || job.is_stopped() {
        let message = format!(
            "the job is {}, and only a running job can take a savepoint",
            if job.is_stopped() {
                "suspended".to_owned()
            } else {
                job.state().to_string()
            }
        );
        findings.push(
            Finding::refusal(codes::JOB_NOT_RUNNING, message).next(job.suggest("restore-points")),
        );
    } else if !job.has_picked_up() {
        findings.push(
            Finding::blocker(
                general::ROLLOUT_UNDER_WAY,
                "a change of the spec is pending, which may stop the job first",
            )
            .next(job.suggest("wait")),
        );
    }
    if situation.config.lacks(&SAVEPOINT_DIRECTORY) {
        findings.push(Finding::refusal(
            codes::INVALID_SPEC,
            "the job has no savepoint directory (state.savepoints.dir)",
        ));
    }
    let mut notes = FlinkNotes::before(job);
    // A new CRD can sit over an old operator, which would never look at the resource.
    let snapshots = if job.is_modern() && situation.config.option("snapshot.resource.enabled", true)
    {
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
                snapshot::request(job, &name),
            );
            notes.snapshot = Some(name);
            Plan {
                first: Some(first),
                ..Plan::default()
            }
        }
        Ok(None) => {
            let mut wanted = job.live.raw.clone();
            json::set(
                &mut wanted,
                &["job", "savepointTriggerNonce"],
                fresh_nonce(job, planning.past.timeline, Spec::savepoint_nonce).into(),
            );
            if situation.config.option("savepoint.cleanup.enabled", true) {
                let message = "this operator deletes a savepoint's files once it leaves the savepoint history (by default after 24 hours or 10 savepoints, except the newest)";
                let keep = job.suggest("upgrade").args([
                    "--set",
                    "spec.flinkConfiguration.kubernetes.operator.savepoint.cleanup.enabled=false",
                ]);
                findings.push(Finding::warning(codes::SAVEPOINT_EXPIRES, message).next(keep));
            }
            Plan::writing(job.object, wanted, &GUARDS, "change savepointTriggerNonce")
        }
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
