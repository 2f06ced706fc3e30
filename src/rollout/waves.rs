//! A write over one target or many: one plan, one prompt, a canary, then the rest a few at a time.

use futures::stream::FuturesUnordered;
use futures::{StreamExt, stream};

use super::gather::facts_with;
use super::propose::{Intent, Proposal};
use super::{Driver, DryRun, Wish, WriteOptions, guards};
use crate::model::{
    Facts, Failure, FailureReason, Finding, Object, Outcome, Request, ResultItem, Skipped, Target,
    codes,
};
use crate::output::{Format, Stream, views};

const CONCURRENT_PLANS: usize = 8;

/// The targets of a write, each with its wish, and with its object unless it has been deleted.
pub struct Batch {
    pub tasks: Vec<(Target, Option<Object>, Wish)>,
    /// Chosen by selector: a target that the verb does not apply to is left out, where a named one is refused.
    pub selected: bool,
    pub skipped: Vec<Skipped>,
}

struct Planned<'p> {
    intent: Intent<'p>,
    proposal: Proposal,
    preview: ResultItem,
}

impl Driver<'_> {
    pub async fn write(
        &self,
        batch: &mut Batch,
        options: &WriteOptions,
    ) -> Result<Vec<ResultItem>, Failure> {
        let interactive = !options.yes && options.dry_run == DryRun::None;
        let plan = async |(target, live, wish)| {
            self.plan(
                Intent {
                    target,
                    wish,
                    options,
                    interactive,
                },
                live,
            )
            .await
        };
        let plans = stream::iter(&batch.tasks)
            .map(|(target, live, wish)| plan((target, live.as_ref(), wish)))
            .buffered(CONCURRENT_PLANS);
        // The record will need the user's name; asking now saves a round trip later.
        let ask_user = async {
            if options.store.is_some() && options.dry_run == DryRun::None {
                self.user().await;
            }
            std::future::pending().await
        };
        let plans = tokio::select! { plans = plans.collect::<Vec<_>>() => plans, never = ask_user => never };
        let mut plans = plans.into_iter().collect::<Result<Vec<_>, _>>()?;
        if batch.selected {
            batch.skipped.extend(
                plans
                    .extract_if(.., |planned| unsupported(planned).is_some())
                    .map(|planned| Skipped {
                        kind: planned.intent.target.resource.kind.to_owned(),
                        namespace: Some(planned.intent.target.namespace.clone()),
                        name: Some(planned.intent.target.name.clone()),
                        reason: unsupported(&planned).unwrap_or_default(),
                    }),
            );
        }
        if plans.is_empty() {
            return Err(Failure::new(
                FailureReason::NotFound,
                "the command applies to none of the selected resources",
            ));
        }

        let accepting = guards::accepting(
            plans.iter().flat_map(|planned| &planned.preview.findings),
            options,
        );
        self.show_plans(&plans, options);
        if !options.wait
            && plans
                .iter()
                .filter(|planned| planned.proposal.writes())
                .count()
                > 1
        {
            self.ui.note("With --wait=false there is no canary: each target is changed, however the others fare.");
        }
        let blocked = plans.iter().any(|planned| !planned.preview.went_well());
        // A pipe into kubectl or Git does not see the exit code, so a refused change is not printed.
        if options.for_git && !blocked {
            plans
                .iter()
                .for_each(|planned| self.show_for_git(&planned.proposal));
        }
        if let Some(command) = &accepting {
            self.ui.note("To go on and accept these risks:");
            self.ui.print(
                Stream::Err,
                &self.ui.command_lines(Stream::Err, "  ", command),
            );
            let blockers = plans
                .iter_mut()
                .flat_map(|planned| &mut planned.preview.findings)
                .filter(|finding| finding.blocks());
            blockers
                .filter(|finding| finding.next.is_none())
                .for_each(|finding| finding.next = Some(command.clone()));
        }
        if blocked || options.dry_run != DryRun::None {
            let stopped = Finding::info(
                codes::STOPPED_EARLY,
                "another target of the set was refused",
            );
            let held = |planned: Planned| match planned.preview.outcome {
                Outcome::Planned if blocked => {
                    left_alone(planned.preview, Outcome::NotAttempted, stopped.clone())
                }
                Outcome::Refused if options.dry_run == DryRun::None => ResultItem {
                    steps: Vec::new(),
                    ..planned.preview
                },
                _ => planned.preview,
            };
            return Ok(plans.into_iter().map(held).collect());
        }
        let asked = interactive
            && plans
                .iter()
                .any(|planned| planned.preview.outcome == Outcome::Planned);
        if asked && !self.ui.confirm("Go ahead?")? {
            let declined = Finding::refusal(codes::DECLINED, "you said no; nothing was changed");
            return Ok(plans
                .into_iter()
                .map(|planned| left_alone(planned.preview, Outcome::Refused, declined.clone()))
                .collect());
        }
        Ok(self.run_waves(plans, options, asked).await)
    }

    async fn plan<'p>(
        &self,
        intent: Intent<'p>,
        live: Option<&Object>,
    ) -> Result<Planned<'p>, Failure> {
        let facts = || live.map_or_else(Facts::default, facts_with);
        let deadline = intent.options.deadline();
        let silent = || {
            Failure::new(
                FailureReason::Connection,
                "no answer from the API server within --timeout; nothing was changed",
            )
        };
        let mut proposal = deadline
            .limit(self.propose(&intent, facts()))
            .await
            .ok_or_else(silent)??;
        if matches!(intent.wish, Wish::Upgrade(changes) if changes.savepoint_first)
            && proposal.writes()
        {
            let (wish, options) = (
                Wish::Plain(Request::Savepoint),
                intent.options.for_part("savepoint"),
            );
            let savepoint = self
                .propose(
                    &Intent {
                        wish: &wish,
                        options: &options,
                        ..intent
                    },
                    facts(),
                )
                .await?;
            let blockers: Vec<_> = savepoint
                .plan
                .findings
                .into_iter()
                .filter(|f| f.blocks() && !proposal.plan.findings.contains(f))
                // The upgrade does apply, so a set must not pass over this target.
                .map(|f| {
                    if f.code == codes::UNSUPPORTED {
                        Finding {
                            code: codes::CHANGE_DOES_NOT_FIT,
                            ..f
                        }
                    } else {
                        f
                    }
                })
                .collect();
            proposal.plan.findings.extend(blockers);
            let mut preview = proposal.preview(self.ui);
            preview.steps.insert(0, "take a savepoint".to_owned());
            return Ok(Planned {
                intent,
                proposal,
                preview,
            });
        }
        Ok(Planned {
            preview: proposal.preview(self.ui),
            intent,
            proposal,
        })
    }

    /// A dry run's plan is its data; otherwise the plan is part of the dialogue.
    fn show_plans(&self, plans: &[Planned], options: &WriteOptions) {
        let human = matches!(self.ui.format, Format::Table | Format::Wide);
        let stream = if human && options.dry_run != DryRun::None {
            Stream::Out
        } else {
            Stream::Err
        };
        let Some(first) = plans.first() else { return };
        let title = first.intent.wish.title();
        let detail = |planned: &Planned| {
            views::plan_detail(
                self.ui,
                stream,
                &title,
                &self.context,
                &planned.preview,
                &planned.proposal.plan,
            )
        };
        let lines = if plans.len() == 1 || self.ui.is_wide() {
            plans
                .iter()
                .map(detail)
                .collect::<Vec<_>>()
                .join(&String::new())
        } else {
            let previews: Vec<_> = plans
                .iter()
                .map(|planned| planned.preview.clone())
                .collect();
            views::plan_summary(self.ui, stream, &title, &self.context, &previews)
        };
        self.ui.print(stream, &lines);
        self.ui.gap(stream);
    }

    async fn run_waves(
        &self,
        plans: Vec<Planned<'_>>,
        options: &WriteOptions,
        asked: bool,
    ) -> Vec<ResultItem> {
        let many = plans.len() > 1;
        let mut results: Vec<_> = plans
            .iter()
            .map(|planned| planned.preview.clone())
            .collect();
        // Those that an earlier run changed are judged first, or each retry would try a bad change on one more.
        let (mut ahead, mut rest): (Vec<_>, Vec<_>) = plans
            .into_iter()
            .enumerate()
            .partition(|(_, planned)| planned.proposal.went_ahead(planned.intent.wish));
        ahead.sort_by_key(|(_, planned)| !planned.proposal.carries_on());
        let canary = rest
            .iter()
            .position(|(_, planned)| planned.preview.outcome == Outcome::Planned);
        let canary = Vec::from_iter(canary.map(|at| rest.remove(at)));
        let run = async |(index, planned): (usize, Planned<'_>)| {
            let target = planned.intent.target;
            let label = if many {
                format!("{}/{}", target.namespace, target.name)
            } else {
                target.to_string()
            };
            let result = self
                .execute(
                    planned.intent,
                    planned.proposal,
                    asked || many,
                    &label,
                    many,
                )
                .await;
            if many {
                let mut tracker = self.ui.tracker(label);
                tracker.compact = true;
                tracker.log(&result.outcome.to_string());
            }
            (index, result)
        };
        let (mut failures, mut stop) = (0, None);
        for (wave, is_trial) in [(ahead, true), (canary, true), (rest, false)] {
            let (mut waiting, mut running) = (wave.into_iter(), FuturesUnordered::new());
            let (failures_before, mut passed) = (failures, false);
            loop {
                if stop.is_none() {
                    running.extend(
                        waiting
                            .by_ref()
                            .take(options.max_in_flight.saturating_sub(running.len()))
                            .map(&run),
                    );
                }
                let Some((index, result)) = running.next().await else {
                    break;
                };
                let went_well =
                    result.went_well() && !(options.require_proof && result.lacks_proof());
                passed |= went_well;
                failures += usize::from(!went_well);
                if failures >= options.max_failures {
                    stop = Some(format!(
                        "--max-failures ({}) was reached",
                        options.max_failures
                    ));
                }
                results[index] = result;
            }
            if is_trial && !passed && failures > failures_before {
                stop = Some("the canary failed".to_owned());
            }
            for (index, planned) in waiting {
                let why = Finding::info(codes::STOPPED_EARLY, stop.clone().unwrap_or_default());
                results[index] = left_alone(planned.preview, Outcome::NotAttempted, why);
            }
        }
        if many {
            self.ui.gap(Stream::Err);
        }
        results
    }
}

fn unsupported(planned: &Planned) -> Option<String> {
    planned
        .preview
        .findings
        .iter()
        .find(|finding| finding.code == codes::UNSUPPORTED)
        .map(|finding| finding.message.clone())
}

fn left_alone(mut preview: ResultItem, outcome: Outcome, why: Finding) -> ResultItem {
    preview.findings.push(why);
    ResultItem {
        outcome,
        steps: Vec::new(),
        ..preview
    }
}
