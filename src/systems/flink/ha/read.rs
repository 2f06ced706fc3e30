//! Reads a job's HA metadata from whichever store has it.

use super::holder::Holder;
use super::metadata::HaSubject;
use super::{keys, zookeeper};
use crate::model::{Fact, Facts};

/// `again` asks for a second read, later than the first.
pub fn holders(subject: &HaSubject, again: bool, facts: &Facts) -> Fact<Vec<Holder>> {
    if let Some(quorum) = subject.quorum {
        return zookeeper::read(subject, quorum, again, facts);
    }
    let selection = keys::selection(subject.namespace, subject.cluster);
    let listed = if again {
        facts.reread(&selection)
    } else {
        facts.list(&selection)
    };
    listed.map(|listed| {
        let maps = keys::ha_config_maps(listed).into_iter();
        maps.map(|map| keys::holder(map, subject.cluster)).collect()
    })
}
