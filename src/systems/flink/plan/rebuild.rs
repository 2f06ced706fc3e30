//! Makes the spec that a rollback writes: an earlier program, steered as the live spec steers.

use serde_json::Value;

use crate::model::json;
use crate::systems::flink::job::Job;
use crate::systems::flink::settings::{self, PARALLELISM_OVERRIDES};
use crate::systems::flink::spec::{TASK_MANAGER_MEMORY, canonical};

/// The maps of a spec that are classes to the operator, each with the fields that every release since knows.
const KNOWN_FIELDS: [(&[&str], &[&str]); 4] = [
    (
        &[],
        &[
            "image",
            "imagePullPolicy",
            "serviceAccount",
            "flinkVersion",
            "flinkConfiguration",
            "ingress",
            "podTemplate",
            "jobManager",
            "taskManager",
            "logConfiguration",
            "mode",
            "job",
            "restartNonce",
            "deploymentName",
        ],
    ),
    (&["job"], &["jarURI", "parallelism", "entryClass", "args"]),
    (
        &["jobManager"],
        &["resource", "resources", "replicas", "podTemplate"],
    ),
    (
        &["taskManager"],
        &["resource", "resources", "replicas", "podTemplate"],
    ),
];

/// `by_operator` says that `earlier` went through the operator's classes, which drop the fields that they lack.
pub fn rebuild(earlier: &Value, by_operator: bool, job: &Job) -> Value {
    let live = &job.live.raw;
    let mut wanted = earlier.clone();
    keep_live_settings(&mut wanted, job);
    for (parent, known) in KNOWN_FIELDS {
        let fields = |spec| {
            json::get(spec, parent)
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(serde_json::Map::keys)
        };
        for field in fields(live)
            .chain(fields(earlier))
            .filter(|field| *field != "flinkConfiguration")
        {
            let path = [parent, &[field.as_str()]].concat();
            let mut with_live = wanted.clone();
            json::copy(live, &mut with_live, &path);
            // Where the live value makes no other program, it stays: the mode, the nonces, the restore path, and
            // whatever differs only in spelling.
            let unknown = by_operator
                && !known.contains(&field.as_str())
                && json::get(earlier, &path).is_none();
            if (unknown || canonical(&with_live) == canonical(&wanted))
                && (parent != ["job"] || wanted.get("job").is_some())
            {
                wanted = with_live;
            }
        }
    }
    wanted
}

/// The operator's own options, and what the autoscaler has merged into a recorded spec, are never gone back on.
fn keep_live_settings(wanted: &mut Value, job: &Job) {
    let live = &job.live.spec.settings;
    let earlier = settings::flatten(&wanted["flinkConfiguration"]);
    // The autoscaler may be on in the operator's defaults alone; then its work shows in the recorded spec.
    let merged = |keys: &dyn Fn(&str) -> bool| {
        job.has_picked_up()
            && job.recorded_spec().is_some_and(|recorded| {
                recorded
                    .settings
                    .iter()
                    .any(|(key, value)| keys(key) && live.get(key) != Some(value))
            })
    };
    let autoscaled = settings::autoscales(live)
        || settings::autoscales(&earlier)
        || merged(&|key| key == PARALLELISM_OVERRIDES);
    let tuned = settings::tunes_memory(live)
        || settings::tunes_memory(&earlier)
        || merged(&settings::is_tuned);
    let stays = |key: &str| {
        settings::is_ignored(key)
            || (autoscaled && key == PARALLELISM_OVERRIDES)
            || (tuned && settings::is_tuned(key))
    };

    let mut configuration = json::remove(wanted, &["flinkConfiguration"]).unwrap_or_default();
    settings::remove(&mut configuration, &|key| {
        stays(key) && live.get(key) != earlier.get(key)
    });
    for (key, value) in live
        .iter()
        .filter(|(key, value)| stays(key) && earlier.get(*key) != Some(value))
    {
        json::set(&mut configuration, &[key], value.as_str().into());
    }
    if settings::flatten(&configuration) == *live {
        json::copy(&job.live.raw, wanted, &["flinkConfiguration"]);
    } else if !configuration.is_null() {
        json::set(wanted, &["flinkConfiguration"], configuration);
    }
    if tuned {
        json::copy(&job.live.raw, wanted, TASK_MANAGER_MEMORY);
    }
}
