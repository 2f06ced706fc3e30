//! The list of supported systems.

use serde_json::Value;

use super::flink::Flink;
use super::pravega::{BOOKKEEPER, PRAVEGA};
use super::risingwave::RisingWave;
use super::traits::System;
use crate::model::{Kind, Object, Resource, View};

/// Every supported system. A new one is a folder beside this file, and an entry here.
pub const SYSTEMS: &[&dyn System] = &[&Flink, &PRAVEGA, &BOOKKEEPER, &RisingWave];

/// Every supported kind, of whichever system.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    SYSTEMS.iter().flat_map(|system| system.kinds())
}

/// The system that a resource type belongs to.
pub fn system_of(resource: Resource) -> Option<&'static dyn System> {
    SYSTEMS.iter().copied().find(|system| {
        system
            .kinds()
            .iter()
            .any(|kind| kind.versions().any(|v| v == resource))
    })
}

/// What `object` really is, if no command should take it as a target.
pub fn why_not_a_target(object: &Object) -> Option<&'static str> {
    system_of(object.resource)?.why_not_a_target(object)
}

/// Every kind that is derived from objects of another type.
pub fn views() -> impl Iterator<Item = &'static View> {
    SYSTEMS.iter().flat_map(|system| system.views())
}

/// How a resource type is derived, if it is.
pub fn view_of(resource: Resource) -> Option<&'static View> {
    views().find(|view| view.resource == resource)
}

/// The resource that a manifest of another type stands for.
pub fn derived_from(manifest: &Value) -> Option<Value> {
    views().find_map(|view| view.derive(manifest))
}
