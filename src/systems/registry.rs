//! The list of supported systems.

use super::flink::Flink;
use super::pravega::{BOOKKEEPER, PRAVEGA};
use super::risingwave::RisingWave;
use super::traits::System;
use crate::model::{Kind, Object, Resource};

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
