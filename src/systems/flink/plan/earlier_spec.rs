//! Makes the spec that a rollback writes: an earlier program, with the live upgrade mode, nonces
//! and operator options.

use serde_json::Value;

use crate::model::json;
use crate::systems::flink::resource::job::Job;
use crate::systems::flink::resource::settings::{self, PARALLELISM_OVERRIDES};
use crate::systems::flink::resource::spec::{TASK_MANAGER_MEMORY, canonical};

/// The maps in a spec that the operator reads into classes of its own, each with the fields that
/// those classes are known to keep.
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

/// The spec that goes back to `earlier`. `by_operator` says that the operator recorded `earlier`,
/// and so dropped any field that its classes lack.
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
            let may_have_been_dropped = by_operator
                && !known.contains(&field.as_str())
                && json::get(earlier, &path).is_none();
            let parent_exists = parent != ["job"] || wanted.get("job").is_some();
            // A live value stays if it makes no other program. That keeps the mode, the nonces, the
            // restore path, and whatever differs only in spelling.
            if parent_exists
                && (may_have_been_dropped || canonical(&with_live) == canonical(&wanted))
            {
                wanted = with_live;
            }
        }
    }
    wanted
}

/// Gives `wanted` the live values of the operator's own options, and of the settings that the
/// autoscaler writes. A rollback never goes back on those.
fn keep_live_settings(wanted: &mut Value, job: &Job) {
    let live = &job.live.spec.settings;
    let earlier = settings::flatten(&wanted["flinkConfiguration"]);
    // The autoscaler may be on in the operator's defaults alone; then its work shows in the
    // recorded spec.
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
