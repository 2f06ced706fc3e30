//! Gets a proposal that rests on settled facts. Every plan of a write, the first and each later
//! one, is made here.

use crate::driver::facts::deadline::Deadline;
use crate::driver::facts::observer::Observer;
use crate::driver::handle::Driver;
use crate::model::{Failure, time};
use crate::planning::proposal::Proposal;
use crate::planning::propose::propose;
use crate::planning::request::Intent;

impl Driver<'_> {
    /// `None` when the server does not answer by the deadline.
    pub(super) async fn propose(
        &self,
        intent: &Intent<'_>,
        observer: &mut Observer<'_>,
        deadline: Deadline,
    ) -> Result<Option<Proposal>, Failure> {
        let mut has_caught_up = false;
        loop {
            let Some(proposal) = deadline
                .limit(observer.look(|facts| propose(intent, facts)))
                .await
                .transpose()?
            else {
                return Ok(None);
            };
            match proposal.plan.settles_at {
                // A second read is enough. If the records are still ahead then, the resource came
                // from a backup.
                _ if proposal.is_behind_its_records() && !has_caught_up => has_caught_up = true,
                Some(moment) if !deadline.has_passed() => {
                    tokio::time::sleep(time::since(self.cluster.now(), moment)).await;
                }
                _ => {
                    self.ui.learn(&proposal.live, proposal.wanted_spec());
                    return Ok(Some(proposal));
                }
            }
            observer.refresh();
        }
    }
}
