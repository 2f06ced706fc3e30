//! What a system is given to plan a write with.

use crate::model::{Finding, Object, Plan, Request, Revision, RollbackOptions, codes};

/// A resource with its history.
pub struct Past<'p> {
    /// For a deleted resource, the last copy that a record holds.
    pub live: &'p Object,
    /// False for a resource that has been deleted.
    pub exists: bool,
    /// Oldest first.
    pub timeline: &'p [Revision],
}

/// What is known of the runs before a job's present one.
pub struct Predecessors<'p> {
    /// Oldest first.
    pub timeline: &'p [Revision],
    /// The resource as this command first saw it. Operators forget a run once the next is stable.
    pub first_seen: Option<&'p Object>,
}

/// One request, with all that history knows about its target.
pub struct Planning<'p> {
    pub past: Past<'p>,
    pub request: &'p Request,
    /// For a rollback: where history would go back to.
    pub choice: Choice<'p>,
    /// This is the rollback of `--rollback-on-failure`, so no person is there to choose other
    /// flags.
    pub is_automatic: bool,
    /// A few letters and digits that are the same on a rerun of this request, to name what it
    /// creates.
    pub token: &'p str,
}

/// The revision that a rollback would go back to.
#[derive(Default)]
pub struct Choice<'p> {
    pub revision: Option<&'p Revision>,
    /// The user named it.
    pub explicit: bool,
    /// Why there is none, or what speaks against it. A plan that takes the choice takes these too.
    pub findings: Vec<Finding>,
}

impl Planning<'_> {
    /// The plan for a request that this kind has no use for.
    pub fn unsupported(&self) -> Plan {
        let message = format!(
            "{} does not apply to a {}",
            self.request.verb(),
            self.past.live.resource.kind
        );
        Plan::refused([Finding::hard_blocker(codes::UNSUPPORTED, message)])
    }

    /// The refusal of the rollback flags that are about Flink's state, if any is given.
    pub fn refuse_state_options(&self, options: &RollbackOptions) -> Option<Finding> {
        let kind = self.past.live.resource.kind;
        let message = format!(
            "--with-state, --upgrade-mode and --allow-non-restored-state do not apply to a {kind}"
        );
        (*options != RollbackOptions::default())
            .then(|| Finding::hard_blocker(codes::UNSUPPORTED, message))
    }
}
