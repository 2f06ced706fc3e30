//! HA metadata in a form that is the same for both of its stores.

use crate::systems::flink::formats::{FormatError, HaKey};

/// A ConfigMap, or a znode, with the pointers in it.
#[derive(Default)]
pub struct Holder {
    pub name: String,
    /// The job whose checkpoints it holds.
    pub job_id: Option<String>,
    /// The operator's test for HA metadata would find it, if it has the label that is asked for.
    pub counts_for_operator: bool,
    pub lacks_type_label: bool,
    pub is_deleting: bool,
    /// It is named as Flink did before 1.15.
    pub has_old_name: bool,
    /// With their ids, the newest first.
    pub checkpoints: Vec<(u64, Key)>,
    pub job_graphs: Vec<Key>,
}

/// An entry that points to a file.
pub struct Key {
    pub name: String,
    /// A checkpoint's number or a job's ID.
    pub subject: String,
    pub value: Result<HaKey, FormatError>,
}

impl Holder {
    /// Keeps the keys that are numbered, in order.
    pub fn numbered(keys: impl Iterator<Item = Key>) -> Vec<(u64, Key)> {
        let mut keys: Vec<_> = keys
            .filter_map(|key| Some((key.subject.parse().ok()?, key)))
            .collect();
        keys.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
        keys
    }
}
