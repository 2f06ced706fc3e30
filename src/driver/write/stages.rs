//! Makes the writes that one request comes to: a savepoint first, the change itself, and a rollback
//! if that fails.

use super::submission::Submission;
use crate::driver::handle::Driver;
use crate::model::{Request, ResultItem};
use crate::planning::attempt::ApprovedPlan;
use crate::planning::options::WriteOptions;
use crate::planning::proposal::Proposal;
use crate::planning::request::{Intent, WriteRequest};
use crate::planning::stages::{self, AfterUpgrade};

impl Driver<'_> {
    /// Carries out what the user agreed to. `has_aged` says that time has passed since `agreed` was
    /// made.
    pub(super) async fn execute(
        &self,
        intent: Intent<'_>,
        agreed: Proposal,
        has_aged: bool,
        label: &str,
        compact: bool,
    ) -> ResultItem {
        let submit =
            async |intent: Intent<'_>, approved: Option<&ApprovedPlan>, ready: Option<Proposal>| {
                let mut tracker = self.ui.tracker(label.to_owned());
                tracker.compact = compact;
                let mut submission = Submission::new(self, intent, tracker);
                if let Err(failure) = submission.submit(approved, ready).await {
                    submission.result.findings.push(failure.into());
                }
                (submission.result, submission.change)
            };
        let approved = ApprovedPlan::of(&agreed, &intent);
        let rollback_options = stages::rollback_options(&intent, &agreed);

        let (mut result, change) = if intent.request.takes_savepoint_first() && agreed.writes() {
            let (request, options) = (
                WriteRequest::Plain(Request::Savepoint),
                intent.options.for_part("savepoint"),
            );
            let (savepoint, _) = submit(
                Intent {
                    request: &request,
                    options: &options,
                    ..intent
                },
                None,
                None,
            )
            .await;
            if !savepoint.went_well() {
                return savepoint;
            }
            // The savepoint's own record is the current revision now.
            let options = WriteOptions {
                if_current: None,
                ..intent.options.clone()
            };
            let (mut result, change) = submit(
                Intent {
                    options: &options,
                    ..intent
                },
                Some(&approved),
                None,
            )
            .await;
            stages::add_savepoint(&mut result, savepoint);
            (result, change)
        } else if has_aged || agreed.is_deferred() {
            submit(intent, Some(&approved), None).await
        } else {
            submit(intent, Some(&approved), Some(agreed)).await
        };

        match stages::after_upgrade(intent.request, &result, change) {
            AfterUpgrade::Keep => {}
            AfterUpgrade::Leave(why) => result.findings.push(why),
            AfterUpgrade::RollBack(request) => {
                let undo = Intent {
                    request: &request,
                    options: &rollback_options,
                    ..intent
                };
                stages::add_rollback(&mut result, submit(undo, None, None).await.0);
            }
        }
        result
    }
}
