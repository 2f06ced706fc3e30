//! The state of a cluster, judged by its workloads and pods. The operator's conditions can only
//! hold `Ready` back.

use std::time::Duration;

use super::cluster::Cluster;
use super::phase::{components, diagnose};
use super::spec::Spec;
use super::stores::Store;
use super::streaming::{self, Streaming};
use super::workload::{Workload, image_of};
use super::{codes, failure};
use crate::health::{self, Sample, Verdict, events, pods};
use crate::model::{self, Facts, Finding, Object, Phase, RestartMarks, Severity, Status, time};
use crate::systems::diagnosis::Diagnosis;

/// For this long after the pods became ready, a cluster that commits no barrier is taken to be
/// recovering. After that it may simply have no streaming job.
const RECOVERY: Duration = Duration::from_secs(60);

/// The status of a cluster that cannot be read.
pub fn unknown(live: &Object, why: Finding) -> Status {
    Status {
        phase: if live.is_deleting() {
            Phase::Deleting
        } else {
            Phase::Unknown
        },
        wanted_version: Spec(live.spec()).version().map(str::to_owned),
        summary: "whether it is healthy cannot be told".to_owned(),
        findings: vec![why],
        ..Status::default()
    }
}

pub fn status(cluster: &Cluster, facts: &Facts) -> Status {
    let components = components(cluster);
    let Diagnosis {
        mut phase,
        mut summary,
        mut findings,
    } = diagnose(cluster, &components, facts);
    let pods = || cluster.workloads.iter().flat_map(|workload| &workload.pods);
    let about_pods = [model::codes::POD_FAILING, model::codes::POD_NOT_CREATED];
    let has_judged_pods = findings
        .iter()
        .any(|finding| about_pods.contains(&finding.code));
    if !has_judged_pods {
        let mut sample = Sample {
            symptoms: pods::symptoms(pods(), failure::RESTARTS, facts),
            ..Sample::default()
        };
        if phase != Phase::Ready {
            for workload in &cluster.workloads {
                sample
                    .symptoms
                    .extend(pods::not_created(workload.object, facts));
            }
        }
        let judgement = health::judge(sample, facts);
        if phase == Phase::Ready
            && let Verdict::Ailing(cause) | Verdict::Failed(cause) = judgement.verdict
        {
            (phase, summary) = (Phase::Degraded, cause);
        }
        findings.extend(judgement.findings);
    }
    if !facts.in_set
        && let Some(object) = most_telling(cluster, phase)
    {
        findings.extend(events::warnings(&events::about(object, facts)));
    }
    findings.extend(cluster.leftover_meta());
    findings.extend(
        cluster
            .pods_unreadable()
            .map(|finding| finding.softened(Severity::Warning)),
    );
    findings.extend(mixed_images(cluster.spec));
    let mut status = Status {
        phase,
        version: running_image(cluster, phase).map(str::to_owned),
        wanted_version: cluster.spec.version().map(str::to_owned),
        summary,
        components,
        last_checkpoint: None,
        findings,
        details: vec![
            ("Meta store", Store::Meta.backend(cluster.spec).to_owned()),
            ("State store", Store::State.backend(cluster.spec).to_owned()),
        ],
        marks: RestartMarks {
            pods: cluster
                .pods
                .is_ok()
                .then(|| pods::restart_mark(pods().map(|pod| pod.object))),
            ..RestartMarks::default()
        },
        ..Status::default()
    };
    if phase == Phase::Ready {
        add_streaming(&mut status, cluster, facts);
    }
    status
}

/// Corrects the status of a cluster whose pods are all ready by what meta's metrics show.
fn add_streaming(status: &mut Status, cluster: &Cluster, facts: &Facts) {
    let is_recovering = || {
        streaming::ready_since(cluster)
            .is_some_and(|since| !facts.has_passed(time::after(since, RECOVERY)))
    };
    let not_proven = |why: &str| {
        let message = format!("the pods are ready, but streaming is not proven to run: {why}");
        Finding::info(model::codes::NO_PROOF, message)
    };
    match streaming::observe(cluster, facts) {
        Streaming::Advancing(_) => {
            let seen = "running: meta commits barriers";
            status.details.push(("Streaming", seen.to_owned()));
        }
        Streaming::Failing(count) => {
            status.phase = Phase::Degraded;
            "streaming does not recover".clone_into(&mut status.summary);
            let message = format!(
                "the pods are ready, but meta keeps failing to recover streaming (attempts so \
                 far: {count}); its log has the cause"
            );
            status
                .findings
                .push(Finding::warning(codes::RECOVERY_FAILING, message));
            facts.look_again_in(streaming::LOOK_AGAIN);
        }
        Streaming::Still if is_recovering() => {
            status.phase = Phase::Progressing;
            "all pods are ready; waiting for streaming to recover".clone_into(&mut status.summary);
            // One slow barrier is no relapse.
            status.is_out_of_sight = true;
            facts.look_again_in(streaming::LOOK_AGAIN);
        }
        Streaming::Still => status.findings.push(not_proven(
            "meta commits no barrier, which is normal only where there is no streaming job",
        )),
        Streaming::Unread(why) => status.findings.push(not_proven(&why)),
        Streaming::NotAsked => {}
    }
}

/// The object whose events best explain what is wrong: a failing pod, or a StatefulSet that has
/// made none.
fn most_telling<'f>(cluster: &Cluster<'f>, phase: Phase) -> Option<&'f Object> {
    if cluster.pods.is_err() {
        return None;
    }
    for pod in cluster.workloads.iter().flat_map(Workload::staying_pods) {
        if pod.failure().is_some() || (phase == Phase::Degraded && !pod.is_ready()) {
            return Some(pod.object);
        }
    }
    let lacks_pods =
        |set: &&Workload| set.is_stateful() && set.replicas() > 0 && set.pods.is_empty();
    cluster
        .workloads
        .iter()
        .find(lacks_pods)
        .map(|set| set.object)
}

/// The image of the ready pods, and during a rollout the one that is being left.
fn running_image<'f>(cluster: &Cluster<'f>, phase: Phase) -> Option<&'f str> {
    if phase == Phase::Ready {
        return cluster.spec.version();
    }
    let ready = cluster.groups.iter().flat_map(|group| {
        let pods = cluster
            .workload(group)
            .into_iter()
            .flat_map(|workload| &workload.pods);
        pods.filter(|pod| pod.is_ready())
            .filter_map(move |pod| Some((image_of(pod)?, group.image)))
    });
    ready
        .min_by_key(|(image, wanted)| Some(*image) == *wanted)
        .map(|(image, _)| image)
}

fn mixed_images(spec: Spec) -> Option<Finding> {
    let others = spec
        .groups()
        .into_iter()
        .filter(|group| group.image != spec.version());
    let listed: Vec<_> = others
        .filter_map(|group| Some(format!("{} runs {}", group.id, group.image?)))
        .collect();
    (!listed.is_empty()).then(|| Finding::info(codes::MIXED_IMAGES, listed.join(", ")))
}
