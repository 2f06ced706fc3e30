//! Creates a deleted resource again, once nothing is left of its old cluster.

use serde_json::Value;

use crate::model::{
    Facts, Next, Object, Operation, Progress, RolloutResult, Selection, Step, Target, json,
    resources,
};
use crate::systems::flink::ha;
use crate::systems::flink::resource::kinds::SESSION_JOBS;

/// The first half of a recreation, while the old resource is still there.
pub fn delete(old: &Object) -> Next {
    if old.is_deleting() {
        Next::Wait(Progress {
            critical: true,
            ..Progress::new("waiting for the operator to finish deleting it")
        })
    } else {
        Next::Step(Step::delete(format!("delete {}", Target::of(old)), old))
    }
}

/// The second half of a recreation. The resource is created only once nothing is left of the old
/// cluster, since old HA metadata would win over the path that we give.
pub fn follow_absent(operation: &Operation, facts: &Facts) -> Next {
    let Some(saved) = saved_resource(operation) else {
        return Next::Done(RolloutResult::superseded());
    };
    match leftover(&saved, facts) {
        Some(next) => next,
        None => Next::Step(creation(&saved, operation.spec.clone())),
    }
}

/// The copy of the resource that was saved before the operation deleted it.
fn saved_resource(operation: &Operation) -> Option<Object> {
    if !operation.recreates {
        return None;
    }
    let target = &operation.target;
    let mut saved = operation.saved.first()?.clone();
    json::set(
        &mut saved,
        &["metadata", "namespace"],
        target.namespace.as_str().into(),
    );
    Object::new(target.resource, saved).ok()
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

/// The step that creates the deleted resource again, with `spec`.
pub fn creation(deleted: &Object, spec: Value) -> Step {
    let mut manifest = deleted.manifest();
    json::set(&mut manifest, &["spec"], spec);
    Step::create(
        format!("create {}", Target::of(deleted)),
        deleted.resource,
        manifest,
    )
}
