//! The phase of a cluster, with cause, evidence and the next command.

use super::cluster::{Cluster, State};
use super::members::Members;
use super::phase::{diagnose, is_moving};
use super::workloads::workloads;
use super::{codes, failure, neighbours};
use crate::health::{self, Sample, Verdict, events, pods};
use crate::model::{Facts, Finding, Object, Phase, RestartMarks, Status};
use crate::systems::diagnosis::Diagnosis;

pub fn status(cluster: &Cluster, facts: &Facts) -> Status {
    let members = Members::read(cluster, facts);
    let components = members.components(cluster);
    let by_operator = diagnose(cluster, &members, &components, facts);
    let Diagnosis {
        phase,
        summary,
        mut findings,
    } = with_health(by_operator, cluster, &members, facts);
    if phase.has_failed() || phase == Phase::Degraded {
        if let Some(pods) = members.mixed_versions() {
            let message = format!("pods run different versions: {pods}");
            findings.push(Finding::warning(codes::MIXED_VERSIONS, message));
        }
        if !facts.in_set {
            findings.extend(neighbours::health(cluster, facts));
            let mut events = events::about(cluster.live, facts);
            // An event that repeats the operator's error would add nothing.
            events.retain(|event| {
                cluster.error().is_empty() || !event.message.ends_with(cluster.error())
            });
            findings.extend(events::warnings(&events));
        }
    }
    findings.extend(members.unreadable.clone());
    let text = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Status {
        phase,
        version: text(cluster.current()),
        wanted_version: text(cluster.wanted),
        summary,
        components,
        last_checkpoint: None,
        findings,
        details: details(cluster),
        marks: RestartMarks {
            pods: members
                .are_known()
                .then(|| pods::restart_mark(members.objects())),
            ..RestartMarks::default()
        },
        ..Status::default()
    }
}

/// Adds what `health` makes of the pods. During an upgrade or a rollback that leaves the phase
/// alone: the operator has deadlines of its own, and takes a rollback only once it has given up.
fn with_health(
    mut diagnosis: Diagnosis,
    cluster: &Cluster,
    members: &Members,
    facts: &Facts,
) -> Diagnosis {
    let mut symptoms = pods::symptoms(
        members.all.iter().map(|member| &member.pod),
        pods::RESTARTS,
        facts,
    );
    if members.are_known() && !members.are_ready(cluster) {
        let (workloads, _) = workloads(cluster, facts);
        symptoms.extend(
            workloads
                .iter()
                .filter_map(|workload| pods::not_created(workload.object, facts)),
        );
    }
    let is_unattended = cluster.state == State::Idle && diagnosis.phase == Phase::Progressing;
    let mut sample = Sample {
        symptoms,
        ..Sample::default()
    };
    if is_unattended && members.are_known() {
        let changes = members.all.iter().map(|member| member.pod.last_change());
        let (workloads, _) = workloads(cluster, facts);
        let writes = workloads
            .iter()
            .map(|workload| workload.object)
            .chain([cluster.live])
            .map(Object::last_written);
        sample.last_change = changes.chain(writes).max().flatten();
    }
    let judgement = health::judge(sample, facts);
    match (judgement.verdict, diagnosis.phase) {
        (Verdict::Ailing(cause) | Verdict::Failed(cause), Phase::Ready) => {
            (diagnosis.phase, diagnosis.summary) = (Phase::Degraded, cause);
        }
        (Verdict::Failed(_) | Verdict::Stalled, _) if is_unattended => {
            diagnosis.phase = Phase::Stuck
        }
        _ => {}
    }
    diagnosis.findings.extend(judgement.findings);
    diagnosis
}

fn details(cluster: &Cluster) -> Vec<(&'static str, String)> {
    let mut repositories: Vec<_> = cluster
        .parts()
        .iter()
        .map(|part| cluster.product.repository(*part, cluster.spec()))
        .collect();
    repositories.dedup();
    let is_timed = cluster.progress().is_some() || failure::ran_out_of_time(cluster);
    let mut details = vec![
        ("Repository", repositories.join(", ")),
        ("Versions", cluster.reported.version_history.join(", ")),
    ];
    if is_timed
        && !is_moving(cluster)
        && let Some(part) = cluster.active_part()
    {
        let deadline = cluster.product.deadline(part, cluster.spec());
        details.push(("Deadline", deadline.to_string()));
    }
    details.retain(|(_, text)| !text.is_empty());
    details
}
