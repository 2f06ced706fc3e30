//! The answer of `diff`.

use super::parts::{changes_block, field, findings_block, heading};
use crate::model::DiffItem;
use crate::output::{Stream, Ui};

/// What was compared, what the change would do, and the changed fields.
pub fn diff_detail(ui: &Ui, item: &DiffItem) -> Vec<String> {
    let out = Stream::Out;
    let side = |revision: Option<u32>, otherwise: &str| {
        revision.map_or(otherwise.to_owned(), |number| format!("revision {number}"))
    };
    let mut lines = heading(out, &item.target);
    lines.extend(field(
        out,
        "Compared",
        &format!(
            "{} with {}",
            side(item.from_revision, "the live spec"),
            side(item.to_revision, "the manifest")
        ),
    ));
    lines.extend(field(out, "Effect", &ui.prose(&item.effect)));
    lines.extend(if item.changes.is_empty() {
        field(out, "Changes", "none")
    } else {
        changes_block(out, &item.changes)
    });
    lines.extend(findings_block(ui, out, &item.findings));
    lines
}
