//! What to commit in place of a write, for `-o patch` and `-o manifest`.

use serde_json::Value;

use super::proposal::Proposal;
use crate::model::{Action, Object, Target, json};
use crate::ownership;

/// A manifest as Git has it, and as the plan would have it.
pub struct Commit {
    pub before: Value,
    pub after: Value,
    /// There is nothing that a patch could apply to.
    pub is_new: bool,
    /// What the write would do that a commit does not.
    pub warning: Option<String>,
}

impl Commit {
    pub fn of(proposal: &Proposal) -> Self {
        let Proposal { live, plan, .. } = proposal;
        let target = Target::of(live);
        let before = ownership::manifest_for_git(live);
        let mut commit = Self {
            after: before.clone(),
            before,
            is_new: !proposal.exists,
            warning: None,
        };
        match (&plan.spec, plan.step().map(|step| &step.action)) {
            (Some(spec), _) => json::set(&mut commit.after, &["spec"], spec.clone()),
            (None, Some(Action::Create { body, .. })) => {
                (commit.after, commit.is_new) = (body.clone(), true)
            }
            (None, Some(Action::Patch { object, operations })) if *object == target => {
                if let Some(patched) = patched(live, operations) {
                    commit.after = ownership::manifest_for_git(&patched);
                }
            }
            _ => {}
        }
        if proposal.recreates() && proposal.exists {
            commit.warning = Some(format!(
                "this takes effect only once {target} is deleted and created again"
            ));
        } else if !plan.later.is_empty() {
            commit.warning = Some(format!(
                "a commit does not take the further steps: {}",
                plan.later.join("; ")
            ));
        }
        commit
    }
}

/// The object after a JSON patch, whose tests are left out.
fn patched(live: &Object, operations: &[Value]) -> Option<Object> {
    let edits = operations
        .iter()
        .filter(|operation| operation["op"] != "test")
        .cloned()
        .collect();
    let edits: json_patch::Patch = serde_json::from_value(Value::Array(edits)).ok()?;
    let mut value = live.value().clone();
    json_patch::patch(&mut value, &edits).ok()?;
    Object::new(live.resource, value).ok()
}
