//! Records and Helm releases in the form in which a dump keeps them.

use serde::Deserialize;
use serde_json::Value;

use super::compare::revision_id;
use super::helm;
use super::record::Record;
use super::store::{Plain, Store};
use crate::model::{Object, json};
use crate::systems;

/// What a record or a Helm release holds, unpacked so that a dump can mask it. `None` for any other
/// object.
pub fn plain(object: &Object) -> Option<Plain> {
    let store = Store::ALL
        .into_iter()
        .find(|store| store.resource() == object.resource)?;
    helm::plain(object).or_else(|| {
        Some(Plain::of(
            store.open(object)?.record.map(Record::for_reading),
        ))
    })
}

/// Gives a masked record the id of its masked spec. The real id is a hash of the real spec, against
/// which somebody could try passwords.
pub fn renew_id(content: &mut Value) {
    let Ok(record) = Record::deserialize(&*content) else {
        return;
    };
    let kind = systems::kinds().find(|kind| kind.resource.kind == record.kind);
    if let Some(system) = kind.and_then(|kind| systems::system_of(kind.resource)) {
        json::set(
            content,
            &["id"],
            revision_id(record.spec.value(), system).into(),
        );
    }
}
