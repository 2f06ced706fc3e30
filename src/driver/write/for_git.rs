//! Prints `-o patch` and `-o manifest`.

use crate::driver::handle::Driver;
use crate::manifest;
use crate::model::Target;
use crate::output::{Format, text};
use crate::planning::for_git::Commit;
use crate::planning::proposal::Proposal;
use crate::secrets::{diff, mask};

impl Driver<'_> {
    pub(super) fn show_for_git(&self, proposal: &Proposal) {
        let Commit {
            before,
            after,
            is_new,
            warning,
        } = Commit::of(proposal);
        if let Some(warning) = warning {
            self.ui.note(&format!("warning: {warning}"));
        }
        let is_whole = is_new || self.ui.format == Format::Manifest;
        if after == before && !is_whole {
            return self.ui.note(&format!(
                "{}: there is nothing to commit",
                Target::of(&proposal.live)
            ));
        }
        let shown = self.ui.concealed(&after);
        let document = if is_whole {
            shown
        } else {
            diff::object_patch(&before, &after, &shown)
        };
        if let Some(path) = mask::find_mask(&document) {
            self.ui.note(&format!(
                "warning: secrets are masked, at {path} first; put the real values back before \
                 you commit or apply this"
            ));
        }
        self.ui.emit(&format!(
            "---\n{}",
            text::escape_in_document(&manifest::to_yaml(&document))
        ));
    }
}
