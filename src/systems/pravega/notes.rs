//! What a plan stores in the record, so that its write can be followed later.

use serde::{Deserialize, Serialize};

use super::edits::Edits;
use super::members::Members;

/// Stored in records: add to it, never rename a field.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ChangeNotes {
    /// The fields that were changed beside the version.
    pub fields: Vec<Vec<String>>,
    /// For a change that keeps the version: the UIDs of the pods from before it, whose health says
    /// nothing about it.
    pub earlier_pods: Vec<String>,
    /// The UIDs of the earlier pods that the change restarts.
    pub restarting: Vec<String>,
    /// Changed fields whose effect cannot be seen.
    pub unseen: Vec<String>,
    /// The write withdraws an upgrade that had not begun.
    pub cancels: bool,
    /// The plan said that we would delete the pods that a rollback leaves behind.
    pub replaces_pods: bool,
}

impl ChangeNotes {
    /// `in_place` has the pods for a change that keeps the version.
    pub fn of_edits(edits: &Edits, in_place: Option<&Members>, cancels: bool) -> Self {
        let mut notes = Self {
            fields: edits.fields.clone(),
            cancels,
            ..Self::default()
        };
        let Some(members) = in_place else {
            return notes;
        };
        let restarts = edits.restarts();
        for member in &members.all {
            notes.earlier_pods.push(member.uid().to_owned());
            if restarts.contains(&member.part) {
                notes.restarting.push(member.uid().to_owned());
            }
        }
        notes.unseen = edits.unseen();
        if !members.are_known() && !restarts.is_empty() {
            notes
                .unseen
                .push("the restart of pods that cannot be read".to_owned());
        }
        notes
    }
}
