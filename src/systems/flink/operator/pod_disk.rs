//! State under a `file:` path that no lasting volume is behind. Flink writes it without complaint,
//! and it goes with the pods.

use std::path::Path;

use crate::model::Finding;
use crate::systems::flink::codes;
use crate::systems::flink::observe::context::ResourceContext;
use crate::systems::flink::observe::workloads;
use crate::systems::flink::resource::job::ResourceType;
use crate::systems::flink::resource::pod_template::{MAIN_CONTAINER, PodTemplate, Volume};
use crate::systems::flink::resource::spec::Spec;

/// Templates in files of the operator's, which we cannot read.
const TEMPLATE_FILES: [&str; 4] = [
    "kubernetes.pod-template-file",
    "kubernetes.pod-template-file.default",
    "kubernetes.pod-template-file.jobmanager",
    "kubernetes.pod-template-file.taskmanager",
];

/// What lies behind a path in a pod.
#[derive(Clone, Debug, PartialEq)]
enum Backing {
    Lasting,
    /// It goes with the pod. The text names it for a message.
    Fleeting(String),
}

/// The blocker for state that a restart would look for under `uri`. `what` names it, as in
/// "checkpoints".
pub fn lost_with_pods(context: &ResourceContext, what: &str, uri: &str) -> Option<Finding> {
    let job = context.job;
    // A session job has no pods of its own, and those of its cluster stay.
    if job.resource_type == ResourceType::SessionJob {
        return None;
    }
    let path = Path::new(uri.strip_prefix("file:").unwrap_or(uri));
    // A path under /proc is a link, and where that leads cannot be told from here.
    let is_local = path.has_root()
        && !path.starts_with("/proc")
        && (uri.starts_with("file:") || context.config.lacks(&["fs.default-scheme"]));
    if !is_local {
        return None;
    }
    let deployed = job
        .deployed()
        .map_or(context.wanted, |deployed| &deployed.parsed.spec);
    let place = match (in_spec(deployed, path), in_spec(context.wanted, path)) {
        (Backing::Lasting, Backing::Lasting) => return None,
        (Backing::Lasting, Backing::Fleeting(place)) => format!("the new spec puts on {place}"),
        (Backing::Fleeting(_), _) if is_mounted_by_others(context, path) => return None,
        (Backing::Fleeting(place), _) => format!("is on {place}"),
    };
    let message = format!(
        "its {what} are under {uri}, which {place}: new pods will not find them; use object \
         storage, or a volume that outlives the pods"
    );
    Some(Finding::acceptable_blocker(
        codes::STATE_ON_POD_DISK,
        message,
    ))
}

/// A webhook or the operator's own template can add a volume that the spec does not show.
fn is_mounted_by_others(context: &ResourceContext, path: &Path) -> bool {
    let pods = workloads::pods(context.job, context.facts)
        .present()
        .unwrap_or_default();
    if pods.is_empty() {
        // The operator sets these keys itself for a template that is in the spec.
        return context.wanted.pod_template.is_none()
            && matches!(context.config.get(&TEMPLATE_FILES), Ok(Some(_)));
    }
    pods.iter().all(|pod| {
        pod.view("")
            .is_ok_and(|pod: PodTemplate| backing(&[&pod], path) == Backing::Lasting)
    })
}

/// The JobManager writes a checkpoint's metadata and the TaskManagers its state, so both need the
/// volume.
fn in_spec(spec: &Spec, path: &Path) -> Backing {
    let of_component = |own: Option<&PodTemplate>| {
        let templates: Vec<_> = spec.pod_template.iter().chain(own).collect();
        backing(&templates, path)
    };
    let [job_manager, task_manager] = [&spec.job_manager, &spec.task_manager]
        .map(|component| component.as_ref()?.pod_template.as_ref());
    match of_component(job_manager) {
        Backing::Lasting => of_component(task_manager),
        fleeting => fleeting,
    }
}

/// What lies behind `path` in Flink's container. A later template overrides an earlier one.
fn backing(templates: &[&PodTemplate], path: &Path) -> Backing {
    let specs = || {
        templates
            .iter()
            .filter_map(|template| template.spec.as_ref())
    };
    let containers = specs().flat_map(|spec| spec.containers.iter().flatten());
    let main = containers.filter(|container| {
        container
            .name
            .as_deref()
            .is_none_or(|name| name == MAIN_CONTAINER)
    });
    let mounts = main.flat_map(|container| container.volume_mounts.iter().flatten());
    let innermost = mounts
        .filter(|mount| path.starts_with(&mount.mount_path))
        .max_by_key(|mount| mount.mount_path.len());
    let Some(mount) = innermost else {
        return Backing::Fleeting("the pod's own disk".to_owned());
    };
    match specs()
        .flat_map(|spec| spec.volumes.iter().flatten())
        .rfind(|volume| volume.name == mount.name)
    {
        Some(Volume {
            empty_dir: Some(_),
            name,
            ..
        }) => Backing::Fleeting(format!("the emptyDir volume {name}")),
        Some(Volume {
            ephemeral: Some(_),
            name,
            ..
        }) => Backing::Fleeting(format!("the ephemeral volume {name}")),
        _ => Backing::Lasting,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn template(container: &str, mounts: &[(&str, &str)]) -> Value {
        let mounted: Vec<_> = mounts
            .iter()
            .map(|(name, path)| json!({"name": name, "mountPath": path}))
            .collect();
        let volumes = json!([
            {"name": "claim", "persistentVolumeClaim": {"claimName": "state"}},
            {"name": "scratch", "emptyDir": {}},
        ]);
        json!({"spec": {
            "containers": [{"name": container, "volumeMounts": mounted}],
            "volumes": volumes,
        }})
    }

    #[test]
    fn only_a_lasting_volume_in_every_main_container_keeps_state() {
        let main = |mounts| template(MAIN_CONTAINER, mounts);
        let claim = main(&[("claim", "/data")]);
        for (spec, lasts) in [
            (json!({}), false),
            (json!({"podTemplate": claim}), true),
            (json!({"podTemplate": main(&[("claim", "/data/")])}), true),
            (json!({"podTemplate": main(&[("claim", "/dat")])}), false),
            (json!({"podTemplate": main(&[("scratch", "/data")])}), false),
            (
                json!({"podTemplate": main(&[("claim", "/data"), ("scratch", "/data/chk")])}),
                false,
            ),
            (
                json!({"podTemplate": main(&[("scratch", "/data"), ("claim", "/data/chk")])}),
                true,
            ),
            (
                json!({"podTemplate": template("sidecar", &[("claim", "/data")])}),
                false,
            ),
            (json!({"jobManager": {"podTemplate": claim}}), false),
            (
                json!({
                    "jobManager": {"podTemplate": claim},
                    "taskManager": {"podTemplate": claim},
                }),
                true,
            ),
        ] {
            let found = in_spec(&Spec::of(&spec).unwrap(), Path::new("///data/chk/1"));
            assert_eq!(found == Backing::Lasting, lasts, "{spec}");
        }
    }
}
