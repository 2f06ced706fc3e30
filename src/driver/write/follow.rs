//! Follows a write to its end, taking the further steps that its system asks for.

use std::time::Duration;

use jiff::Timestamp;

use super::submission::Submission;
use crate::cluster::ApiError;
use crate::driver::facts::deadline::{MOST_ATTEMPTS, back_off};
use crate::driver::facts::observer::Observer;
use crate::model::{
    Facts, Failure, Finding, Next, Outcome, Progress, RolloutResult, Step, Suggestion, TakenStep,
};
use crate::planning::follow::{Following, needs_fresh_reads};
use crate::planning::stored;

/// How long past its timeout an operation may go on to put back what it took down.
const GRACE: Duration = Duration::from_secs(90);

impl Submission<'_> {
    /// `evidence` gains the findings that came with the steps that were taken.
    pub async fn follow(
        &mut self,
        following: &mut Following,
        evidence: &mut Vec<Finding>,
    ) -> Result<RolloutResult, Failure> {
        let (driver, usual, grace) = (self.driver, self.deadline, self.deadline.later_by(GRACE));
        let deadline_for = |progress: &Progress| if progress.critical { grace } else { usual };
        let mut observer = Observer::new(driver, Facts::default());
        observer.expect_readable(following.operation.target.selection());
        let mut last = Progress::new("no answer from the API server");
        let (mut is_fresh, mut failures) = (true, 0);
        let mut reply_lost: Option<(Step, Timestamp)> = None;
        loop {
            let Some(judged) = deadline_for(&last)
                .limit(observer.look(|facts| following.judge(facts)))
                .await
            else {
                return Ok(RolloutResult::timed_out(last));
            };
            let (next, live) = judged?;
            // While the server is out of reach, nothing says that the danger has passed.
            let is_still_critical = last.critical && live == following.live;
            following.live = live;
            // A step whose reply was lost has landed, unless it is asked for again.
            if let Some((lost, sent_at)) = reply_lost.take()
                && !matches!(&next, Next::Step(step) if step.is_same_as(&lost))
            {
                self.note_taken(following, &lost, sent_at);
            }
            match next {
                _ if needs_fresh_reads(&next) && !is_fresh => {}
                Next::Done(result) => return Ok(result.or_handed_over(last)),
                Next::Step(_) if grace.has_passed() => return Ok(RolloutResult::timed_out(last)),
                Next::Step(step) => match grace.limit(driver.api()?.act(&step.action, false)).await
                {
                    None => return Ok(RolloutResult::timed_out(last)),
                    Some(Ok(reply)) => {
                        self.note_taken(following, &step, driver.cluster.now());
                        let departures = reply
                            .map(|reply| stored::of_write(&step.action, None, &reply))
                            .unwrap_or_default();
                        if departures.iter().any(Finding::blocks) {
                            return Ok(RolloutResult::new(Outcome::Failed, departures));
                        }
                        evidence.extend(departures);
                        evidence.extend(step.evidence);
                        failures = 0;
                    }
                    Some(Err(error)) => {
                        failures += 1;
                        let is_hopeless =
                            matches!(error, ApiError::Forbidden(_) | ApiError::Unauthorized);
                        if is_hopeless || (failures >= MOST_ATTEMPTS && !last.critical) {
                            let status = Suggestion::plugin("status", self.intent.target);
                            return Err(error.into_failure(&step.description).next(status));
                        }
                        last.summary = format!("cannot {}: {error}", step.description);
                        if matches!(error, ApiError::Unavailable(_)) {
                            reply_lost = Some((step, driver.cluster.now()));
                        }
                        back_off(failures).await;
                    }
                },
                Next::Wait(progress) if !self.intent.options.wait && !progress.critical => {
                    return Ok(RolloutResult::new(Outcome::Submitted, []));
                }
                Next::Wait(progress) => {
                    // Flink removes the pointers to its checkpoints one by one.
                    let seen = last.handed_over.into_iter().chain(progress.handed_over);
                    last = Progress {
                        critical: progress.critical || is_still_critical,
                        handed_over: seen.max_by_key(|point| point.checkpoint_id),
                        ..progress
                    };
                    self.tracker.update(&last);
                    if deadline_for(&last).has_passed() {
                        return Ok(RolloutResult::timed_out(last));
                    }
                    observer.changed(last.until, deadline_for(&last)).await?;
                    is_fresh = false;
                    continue;
                }
            }
            observer.refresh();
            is_fresh = true;
        }
    }

    fn note_taken(&mut self, following: &mut Following, step: &Step, at: Timestamp) {
        self.tracker.log(&step.description);
        following.operation.taken.push(TakenStep::new(step, at));
    }
}
