//! Creates a deleted resource again, once nothing is left of its old cluster.

use super::{SESSION_JOBS, ha};
use crate::model::{
    Ending, Facts, Next, Object, Operation, Progress, Selection, Step, json, resources,
};
use serde_json::Value;

/// Between the deletion and the recreation of a restore. What is left of the old cluster would win over our path.
pub fn follow_absent(operation: &Operation, facts: &Facts) -> Next {
    let target = &operation.target;
    let saved = operation
        .saved
        .first()
        .filter(|_| operation.recreates)
        .and_then(|saved| {
            let mut saved = saved.clone();
            json::set(
                &mut saved,
                &["metadata", "namespace"],
                target.namespace.as_str().into(),
            );
            Object::new(target.resource, saved).ok()
        });
    let Some(saved) = saved else {
        return Next::Done(Ending::superseded());
    };
    match leftover(&saved, facts) {
        Some(next) => next,
        None => Next::Step(creation(&saved, operation.spec.clone())),
    }
}

/// What to do about the remains of a deleted job, if there are any.
pub fn leftover(deleted: &Object, facts: &Facts) -> Option<Next> {
    if deleted.resource == SESSION_JOBS {
        return None;
    }
    let wait = |summary: String| {
        Some(Next::Wait(Progress {
            critical: true,
            ..Progress::new(summary)
        }))
    };
    let cluster = facts.get(&Selection::named(
        resources::DEPLOYMENTS,
        deleted.namespace(),
        deleted.name(),
    ));
    let maps = ha::config_maps(deleted.namespace(), deleted.name(), facts).known();
    if cluster
        .present()
        .is_some_and(|cluster| cluster.label("component") == Some("jobmanager"))
    {
        return wait(format!("waiting for deployment/{} to go", deleted.name()));
    }
    match maps.as_ref().map(|maps| maps.iter().flatten().next()) {
        Err(why) => wait(format!(
            "cannot tell whether the HA ConfigMaps are gone: {why}"
        )),
        Ok(Some(map)) if map.is_deleting() => {
            wait(format!("waiting for configmap/{} to go", map.name()))
        }
        Ok(Some(map)) => Some(Next::Step(Step::delete(
            format!("delete configmap/{}", map.name()),
            map,
        ))),
        Ok(None) => None,
    }
}

pub fn creation(deleted: &Object, spec: Value) -> Step {
    let mut manifest = deleted.manifest();
    json::set(&mut manifest, &["spec"], spec);
    Step::create(
        format!("create {}", crate::model::Target::of(deleted)),
        deleted.resource,
        manifest,
    )
}
