//! `-o patch` and `-o manifest`: what to commit in place of a write.

use serde_json::Value;

use super::Driver;
use super::propose::Proposal;
use crate::model::{Action, Target, json};
use crate::output::{Format, diff, mask, text};
use crate::{manifest, ownership};

impl Driver<'_> {
    pub(super) fn show_for_git(&self, proposal: &Proposal) {
        let Proposal { live, plan, .. } = proposal;
        let target = Target::of(live);
        let before = ownership::manifest_for_git(live);
        let mut after = before.clone();
        let mut whole = self.ui.format == Format::Manifest || !proposal.exists;
        match (&plan.spec, plan.first.as_ref().map(|step| &step.action)) {
            (Some(spec), _) => json::set(&mut after, &["spec"], spec.clone()),
            (None, Some(Action::Create { body, .. })) => (after, whole) = (body.clone(), true),
            (None, Some(Action::Patch { object, operations })) if *object == target => {
                let edits = operations
                    .iter()
                    .filter(|operation| operation["op"] != "test")
                    .cloned()
                    .collect();
                let edits: json_patch::Patch =
                    serde_json::from_value(Value::Array(edits)).unwrap_or_default();
                let mut edited = live.value().clone();
                let edited = json_patch::patch(&mut edited, &edits).ok().map(|()| edited);
                if let Some(edited) =
                    edited.and_then(|edited| crate::model::Object::new(live.resource, edited).ok())
                {
                    after = ownership::manifest_for_git(&edited);
                }
            }
            _ => {}
        }
        if plan.recreates && proposal.exists {
            self.ui.note(&format!(
                "warning: this takes effect only once {target} is deleted and created again"
            ));
        } else if !plan.later.is_empty() {
            self.ui.note(&format!(
                "warning: a commit does not take the further steps: {}",
                plan.later.join("; ")
            ));
        }
        if after == before && !whole {
            return self
                .ui
                .note(&format!("{target}: there is nothing to commit"));
        }
        let shown = self.ui.concealed(&after);
        let document = if whole {
            shown
        } else {
            diff::object_patch(&before, &after, &shown)
        };
        if let Some(path) = mask::find_mask(&document) {
            self.ui.note(&format!(
                "warning: secrets are masked, at {path} first; put the real values back before you commit or apply this"
            ));
        }
        self.ui.emit(&format!(
            "---\n{}",
            text::escape_in_document(&manifest::to_yaml(&document))
        ));
    }
}
