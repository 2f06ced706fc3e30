//! State is split into as many key groups as the maximum parallelism that it was first written
//! with. No job restores it with more subtasks than that, or with another maximum.

use crate::model::Finding;
use crate::systems::flink::codes;
use crate::systems::flink::observe::config::Config;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::jobmanager::{self, Vertex};
use crate::systems::flink::operator::predict::JobUpgrade;
use crate::systems::flink::resource::settings;
use crate::systems::flink::resource::spec::{Process, Spec};

const MAXIMUM: &str = "pipeline.max-parallelism";
/// The maximum that Flink picks for a job that starts with a parallelism of up to 85.
const USUAL_MAXIMUM: i64 = 128;

/// The parallelism that the operator gives the job. A number of TaskManagers wins over the job's own.
pub fn of(spec: &Spec, config: &Config) -> Option<i64> {
    match spec.replicas(Process::TaskManager) {
        Some(replicas) => {
            let slots = number(config, "taskmanager.numberOfTaskSlots").unwrap_or(1);
            Some(replicas.saturating_mul(slots))
        }
        None => spec.job.as_ref()?.parallelism,
    }
}

fn number(config: &Config, key: &str) -> Option<i64> {
    config
        .text(&[key])?
        .parse()
        .ok()
        .filter(|number| *number > 0)
}

/// What speaks against the wanted parallelism, and the wanted maximum.
pub fn findings(context: &ResourceContext, upgrade: &JobUpgrade) -> Vec<Finding> {
    let (job, wanted) = (context.job, context.wanted);
    let is_started = upgrade.deploys() || *upgrade == JobUpgrade::InPlace;
    if !is_started || wanted.job.is_none() || wanted.is_suspended() {
        return Vec::new();
    }
    // The state of a release that never ran is that of the one before.
    let writer = job
        .stable
        .as_ref()
        .or(job.deployed())
        .map_or(wanted, |writer| &writer.parsed.spec);
    let written = Config::as_deployed(job, writer, context.facts);
    let (before, after) = (of(writer, &written), of(wanted, &context.config));
    let (old_maximum, new_maximum) = (number(&written, MAXIMUM), number(&context.config, MAXIMUM));
    let overrides = settings::parallelism_overrides(&wanted.settings);
    let sets_maximum = new_maximum.is_some() && new_maximum != old_maximum;
    let rises = after > before
        || (!overrides.is_empty()
            && overrides != settings::parallelism_overrides(&writer.settings));
    if !rises && !sets_maximum {
        return Vec::new();
    }

    let restores = wanted.is_stateful() && job.stable.is_some();
    let mut vertices = if restores {
        jobmanager::vertices(job, context.facts)
    } else {
        Vec::new()
    };
    // A vertex that cannot run in parallel has a maximum of 1, whatever the job has.
    vertices.retain(|vertex| vertex.max_parallelism > 1);
    let of_state = if restores { old_maximum } else { None };
    let mut findings = Vec::new();
    if restores && sets_maximum {
        findings.extend(changed_maximum(new_maximum, of_state, &vertices));
    }
    // In reactive mode the job takes what it is given, up to its maximum.
    if context.config.is(&["scheduler-mode"], "reactive") {
        return findings;
    }
    // The program can fix a vertex's parallelism, and then the job's does not reach it.
    let of_vertices = vertices.iter().map(|vertex| {
        let own = if Some(vertex.parallelism) == before {
            after
        } else {
            None
        };
        (
            overrides.get(vertex.id.as_str()).copied().or(own),
            vertex.max_parallelism,
        )
    });
    let configured = if vertices.is_empty() {
        new_maximum.or(of_state)
    } else {
        None
    };
    let highest = after.max(overrides.values().copied().max());
    let mut limits = of_vertices.chain(configured.map(|maximum| (highest, maximum)));
    if let Some((Some(parallelism), maximum)) =
        limits.find(|(parallelism, maximum)| *parallelism > Some(*maximum))
    {
        let message = format!(
            "a parallelism of {parallelism} is above the job's maximum of {maximum} ({MAXIMUM}), so \
             it would be stopped and could not start"
        );
        findings.push(Finding::acceptable_blocker(
            codes::PARALLELISM_TOO_HIGH,
            message,
        ));
    } else if restores
        && vertices.is_empty()
        && configured.is_none()
        && before <= Some(USUAL_MAXIMUM)
        && highest > Some(USUAL_MAXIMUM)
    {
        let message = format!(
            "the JobManager did not tell the maximum parallelism of the state; unless the program \
             sets one it is usually {USUAL_MAXIMUM}, and the job cannot start above it"
        );
        findings.push(Finding::warning(codes::PARALLELISM_TOO_HIGH, message));
    }
    findings
}

/// The finding for a newly set maximum that the state may not have.
fn changed_maximum(
    wanted: Option<i64>,
    configured: Option<i64>,
    vertices: &[Vertex],
) -> Option<Finding> {
    let wanted = wanted?;
    let mut seen = vertices.iter().map(|vertex| vertex.max_parallelism);
    let written_with = if vertices.is_empty() {
        configured
    } else {
        Some(seen.find(|maximum| *maximum != wanted)?)
    };
    Some(match written_with {
        Some(maximum) => Finding::acceptable_blocker(
            codes::MAX_PARALLELISM_CHANGED,
            format!(
                "the state was written with a maximum parallelism of {maximum}, and cannot be \
                 restored with {MAXIMUM} at {wanted}"
            ),
        ),
        None => Finding::warning(
            codes::MAX_PARALLELISM_CHANGED,
            format!(
                "the state can be restored only if {wanted} is the maximum parallelism that it was \
                 written with"
            ),
        ),
    })
}
