//! The probes of a rehearsal: one for the release, and one for the program that it would replace.

use super::pod;
use super::probe::Input;
use super::source::StateLocation;
use crate::model::{Facts, Probe, ProbeRole, UpgradeMode};
use crate::systems::flink::observe::config::{
    CHECKPOINT_DIRECTORY, CHECKPOINT_INTERVAL, Config, SAVEPOINT_DIRECTORY,
};
use crate::systems::flink::plan::parallelism;
use crate::systems::flink::resource::job::{Job, ResourceType};
use crate::systems::flink::resource::settings::Settings;
use crate::systems::flink::resource::spec::{self, ParsedSpec};

/// Settings with which a `main()` that starts a cluster of its own could reach the job's HA store,
/// pass for its cluster, or report in its name.
const WITHHELD: [&str; 8] = [
    "high-availability",
    "recovery.",
    "job-result-store.",
    "application-result-store.",
    "kubernetes.",
    "job.autoscaler.",
    "metrics.reporter",
    "execution.target",
];
const PYTHON_DRIVER: &str = "org.apache.flink.client.python.PythonDriver";

/// The last stable spec, if its graph can differ from that of `wanted`.
pub fn old_program<'j>(job: &'j Job, wanted: &ParsedSpec) -> Option<&'j ParsedSpec> {
    let stable = &job.stable.as_ref()?.parsed;
    (spec::canonical(&stable.raw) != spec::canonical(&wanted.raw)).then_some(stable)
}

/// The probe that builds the graph of `program`. The error says why there can be none.
pub fn probe(
    role: ProbeRole,
    job: &Job,
    program: &ParsedSpec,
    state: Option<&StateLocation>,
    facts: &Facts,
) -> Result<Probe, String> {
    let namespace = job.object.namespace();
    let config = Config::new(job, &program.spec, facts);
    let all_settings = config.merged();
    let job_spec = program.spec.job.clone().unwrap_or_default();
    let directories = [CHECKPOINT_DIRECTORY, SAVEPOINT_DIRECTORY];
    let parallelism = parallelism::of(&program.spec, &config).filter(|it| *it > 0);
    let input = Input {
        jar_is_optional: program.spec.is_standalone()
            || job_spec.entry_class.as_deref() == Some(PYTHON_DRIVER),
        jar: job_spec.jar_uri,
        entry_class: job_spec.entry_class,
        args: job_spec.args.unwrap_or_default(),
        parallelism: parallelism.unwrap_or(1),
        settings: for_probe(all_settings.clone(), job, program, parallelism),
        directories: directories
            .iter()
            .filter_map(|keys| config.directory(keys))
            .collect(),
        latest_in: state.and_then(|state| state.latest_in.clone()),
        state_path: state.and_then(|state| state.path.clone()),
    };
    let pod = if job.resource_type == ResourceType::SessionJob {
        pod::template(
            namespace,
            &session(job, facts)?,
            &all_settings,
            &input,
            facts,
        )
    } else {
        pod::template(namespace, program, &all_settings, &input, facts)
    };
    Ok(Probe { role, pod: pod? })
}

/// The settings that `main()` sees, with those that the operator would add.
fn for_probe(
    mut settings: Settings,
    job: &Job,
    program: &ParsedSpec,
    parallelism: Option<i64>,
) -> Settings {
    settings.retain(|key, _| !WITHHELD.iter().any(|start| key.starts_with(start)));
    if let Some(parallelism) = parallelism {
        settings.insert("parallelism.default".to_owned(), parallelism.to_string());
    }
    let mut default = |key: &str, value: &str| {
        settings.entry(key.to_owned()).or_insert(value.to_owned());
    };
    default("pipeline.name", job.object.name());
    if program.spec.upgrade_mode() == UpgradeMode::LastState {
        default(CHECKPOINT_INTERVAL, "5 min");
    }
    settings
}

fn session(job: &Job, facts: &Facts) -> Result<ParsedSpec, String> {
    let name = job.cluster();
    let cluster = facts.get(&job.cluster_selection());
    let spec = cluster
        .present()
        .and_then(|it| ParsedSpec::of(it.spec().clone()));
    spec.ok_or_else(|| format!("its session cluster {name} cannot be read"))
}
