//! `diff`: between two revisions, or between the live spec and a manifest.

use jiff::Timestamp;

use crate::driver::facts::fetch::facts_with;
use crate::driver::handle::Driver;
use crate::driver::targets::inspect::Found;
use crate::driver::targets::scope::Scope;
use crate::model::{DiffItem, Failure, Object, Target};
use crate::planning::diff::{self, DiffRange};
use crate::planning::options::WriteOptions;
use crate::planning::propose::propose;
use crate::planning::request::{Changes, Intent, WriteRequest};

impl Driver<'_> {
    pub async fn diff_revisions(
        &self,
        scope: &Scope,
        range: &DiffRange,
    ) -> Result<Found<DiffItem>, Failure> {
        let (item, skipped) = self
            .with_history(scope, |resource, _| diff::of_revisions(resource, range))
            .await?;
        Ok(Found {
            items: vec![item],
            skipped,
        })
    }

    /// What `upgrade` would do with these changes.
    pub async fn diff_upgrade(&self, live: &Object, changes: Changes) -> Result<DiffItem, Failure> {
        let (target, request) = (Target::of(live), WriteRequest::Upgrade(changes.clone()));
        let options = WriteOptions::preview(Timestamp::now());
        let intent = Intent {
            target: &target,
            request: &request,
            options: &options,
            interactive: false,
        };
        let proposal = self
            .decide(facts_with(&target, Some(live)), |facts| {
                propose(&intent, facts)
            })
            .await?;
        self.ui.learn(live, proposal.wanted_spec());
        diff::of_upgrade(&proposal, &changes)
    }
}
