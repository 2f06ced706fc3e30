//! What a dump must hold: what the reads ask for, less what none of them looks at.

use super::resource::ResourceWithHistory;
use super::status::status;
use crate::history::{self, Plain};
use crate::model::image::Version;
use crate::model::{
    CheckOptions, Facts, Object, Purpose, Request, Target, VersionChange, json, resources,
};
use crate::secrets::mask;
use crate::secrets::redact::Kept;
use crate::systems::{self, Choice, Planning, SYSTEMS};
use serde_json::{Value, json};

/// Later than any release of each operator, so that `check --operator-version` reads all that it
/// ever would. Each system's rules know only its own major version.
const LATE_RELEASES: [Version; 2] = [Version(0, 999, 0), Version(1, 999, 0)];

/// `spec.job.savepointRedeployNonce` is the deepest field by which a CRD's age is told.
const SCHEMA_DEPTH: usize = 4;

/// Every decision of `status`, `history`, `check`, `diff` and `restore-points`, for the sake of
/// what it asks.
pub fn decide_all(target: &Target, facts: &Facts) {
    let Ok(resource) = ResourceWithHistory::load(target, facts) else {
        return;
    };
    let Ok(last) = resource.last_known() else {
        return;
    };
    let (system, past) = (resource.system, resource.past(&last));
    system.restore_points(&past, false, facts);
    let Some(live) = &resource.live else { return };
    status(system, live, None, facts);
    let of_operators = LATE_RELEASES.map(|release| (None, Some(release)));
    let of_events = [Purpose::Restart, Purpose::Upgrade].map(|purpose| (Some(purpose), None));
    for (purpose, operator_version) in of_operators.into_iter().chain(of_events) {
        system.check(
            live,
            &CheckOptions {
                purpose,
                deep: false,
                operator_version,
                node: None,
            },
            facts,
        );
    }
    // `diff -f` plans an upgrade.
    let mut wanted = live.spec().clone();
    if system
        .set_version(&mut wanted, &VersionChange::Version("1.999.0".to_owned()))
        .is_ok()
    {
        let request = Request::Upgrade { wanted };
        system.plan(
            &Planning {
                past,
                request: &request,
                choice: Choice::default(),
                is_automatic: false,
                token: "dump",
            },
            facts,
        );
    }
}

/// The object without what no read needs, and with nothing packed: what cannot be seen cannot be
/// masked.
pub fn worth_keeping(object: &Object) -> Value {
    let mut kept = object.backup();
    let writers = object.spec_writers().into_iter().map(|writer| {
        let operation = if writer.server_side_apply {
            "Apply"
        } else {
            "Update"
        };
        json!({
            "manager": writer.manager,
            "operation": operation,
            "time": writer.time,
            "fieldsV1": {"f:spec": {}},
        })
    });
    if systems::system_of(object.resource).is_some() {
        json::set(&mut kept, &["metadata", "managedFields"], writers.collect());
    }
    let plain = history::plain(object);
    let is_foreign = SYSTEMS
        .iter()
        .any(|system| system.foreign_resources().contains(&object.resource));
    json::remove(&mut kept, &["binaryData"]);
    if plain.is_some()
        || is_foreign
        || [resources::SECRETS, resources::NAMESPACES].contains(&object.resource)
    {
        for path in [
            &["data"][..],
            &["spec"],
            &["status"],
            &["metadata", "annotations"],
        ] {
            json::remove(&mut kept, path);
        }
    }
    if let Some(plain) = plain {
        json::set(
            &mut kept,
            &[Plain::FIELD],
            serde_json::to_value(plain).unwrap_or_default(),
        );
    }
    // An operator's report of a changed spec quotes values that may be in no spec that we hold.
    if object.resource == resources::EVENTS
        && let Some((before, _)) = kept["message"]
            .as_str()
            .and_then(|it| it.split_once("Diff:"))
    {
        kept["message"] = format!("{before}Diff: {}", mask::MASK).into();
    }
    if object.resource == resources::CRDS {
        json::remove(&mut kept, &["metadata", "annotations"]);
        let versions = kept
            .pointer_mut("/spec/versions")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        let schemas = versions.filter_map(|version| version.pointer_mut("/schema/openAPIV3Schema"));
        schemas.for_each(|schema| prune_schema(schema, SCHEMA_DEPTH));
    }
    kept
}

/// A CRD with pod templates in it runs to megabytes.
fn prune_schema(schema: &mut Value, depth: usize) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    schema.retain(|key, _| {
        !["description", "items"].contains(&key.as_str()) && (depth > 0 || key != "properties")
    });
    let fields = schema
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flatten();
    fields.for_each(|(_, field)| prune_schema(field, depth.saturating_sub(1)));
}

/// What the decisions of all systems read of free-form fields.
pub fn kept() -> Kept {
    let mut kept = Kept::default();
    for system in SYSTEMS {
        kept.variables.extend(system.variables_read());
        kept.phrases.extend(system.phrases_read());
    }
    kept
}
