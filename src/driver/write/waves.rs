//! A write over one target or many: one plan, one prompt, a canary, then the rest a few at a time.

use std::collections::BTreeMap;

use futures::StreamExt;
use futures::stream::{self, FuturesUnordered};

use crate::driver::facts::deadline::Deadline;
use crate::driver::facts::fetch::facts_with;
use crate::driver::facts::observer::Observer;
use crate::driver::handle::Driver;
use crate::model::{
    Facts, Failure, FailureReason, Finding, Object, Outcome, Request, ResultItem, Skipped, Target,
    codes,
};
use crate::output::{Stream, views};
use crate::planning::options::{DryRun, WriteOptions};
use crate::planning::proposal::Proposal;
use crate::planning::request::{Intent, WriteRequest};
use crate::planning::waves::{self, Standing, Tally};
use crate::planning::{guards, rehearsal, stages};

const CONCURRENT_PLANS: usize = 8;

/// The targets of a write, each with its request, and with its object unless it has been deleted.
pub struct Batch {
    pub tasks: Vec<(Target, Option<Object>, WriteRequest)>,
    /// They were chosen by selector, so a target that the verb does not apply to is left out and
    /// not refused.
    pub selected: bool,
    pub skipped: Vec<Skipped>,
}

struct Planned<'p> {
    intent: Intent<'p>,
    proposal: Proposal,
    preview: ResultItem,
}

impl Planned<'_> {
    fn is_to_be_rehearsed(&self) -> bool {
        self.intent.options.rehearse && self.proposal.writes() && self.preview.went_well()
    }
}

fn is_blocked(plans: &[Planned], options: &WriteOptions) -> bool {
    waves::is_blocked(plans.iter().map(|planned| &planned.preview), options)
}

/// The results of plans that are not carried out.
fn held_back(plans: Vec<Planned>, options: &WriteOptions) -> Vec<ResultItem> {
    let is_blocked = is_blocked(&plans, options);
    let result = |planned: Planned| waves::held_back(planned.preview, is_blocked, options.dry_run);
    plans.into_iter().map(result).collect()
}

impl Driver<'_> {
    /// Plans every task, shows the plans, asks if it has to, and carries them out. Adds to
    /// `batch.skipped`.
    pub async fn write(
        &self,
        batch: &mut Batch,
        options: &WriteOptions,
    ) -> Result<Vec<ResultItem>, Failure> {
        let interactive = !options.yes && options.dry_run == DryRun::None;
        let mut plans = self.plan_all(&batch.tasks, options, interactive).await?;
        if batch.selected {
            plans.retain(
                |Planned {
                     intent, preview, ..
                 }| {
                    let unsupported = preview
                        .findings
                        .iter()
                        .find(|finding| finding.code == codes::UNSUPPORTED);
                    batch.skipped.extend(
                        unsupported.map(|finding| Skipped::of(intent.target, &finding.message)),
                    );
                    unsupported.is_none()
                },
            );
        }
        if plans.is_empty() {
            return Err(Failure::new(
                FailureReason::NotFound,
                "the command applies to none of the selected resources",
            ));
        }

        self.show_plans(&plans, options);
        if !options.wait
            && plans
                .iter()
                .filter(|planned| planned.proposal.writes())
                .count()
                > 1
        {
            self.ui.note(
                "With --wait=false there is no canary: each target is changed, however the others \
                 fare.",
            );
        }
        // A pipe into kubectl or Git does not see the exit code, so a refused change is not
        // printed.
        if options.for_git && !is_blocked(&plans, options) {
            plans
                .iter()
                .filter(|planned| planned.preview.went_well())
                .for_each(|planned| self.show_for_git(&planned.proposal));
        }
        self.offer_to_accept(&mut plans, options);
        if options.dry_run != DryRun::None {
            for planned in plans.iter().filter(|planned| planned.is_to_be_rehearsed()) {
                let trial = rehearsal::trial(&planned.proposal, None);
                self.show_probes(planned.proposal.system, &trial, options)
                    .await;
            }
        }
        if is_blocked(&plans, options) || options.dry_run != DryRun::None {
            return Ok(held_back(plans, options));
        }
        let must_ask = interactive
            && plans
                .iter()
                .any(|planned| planned.preview.outcome == Outcome::Planned);
        if must_ask && !self.ui.confirm("Go ahead?")? {
            let why = Finding::hard_blocker(codes::DECLINED, "you said no; nothing was changed");
            let declined = |planned: Planned| {
                waves::left_alone(planned.preview, Outcome::Refused, why.clone())
            };
            return Ok(plans.into_iter().map(declined).collect());
        }
        let rehearsed = self.rehearse_all(&mut plans, options).await;
        // Bound anew, the plans end before `rehearsed` does, and so may borrow from it.
        let mut plans: Vec<Planned> = plans;
        for (planned, own) in plans.iter_mut().zip(&rehearsed) {
            planned.intent.options = own.as_ref().unwrap_or(options);
        }
        if is_blocked(&plans, options) {
            self.offer_to_accept(&mut plans, options);
            return Ok(held_back(plans, options));
        }
        let (plans, blocked): (Vec<_>, Vec<_>) = plans
            .into_iter()
            .partition(|planned| planned.preview.went_well());
        let mut results = self
            .run_waves(plans, options, must_ask || options.rehearse)
            .await;
        for planned in blocked {
            batch.skipped.push(waves::skipped(&planned.preview));
            results.push(waves::held_back(planned.preview, false, DryRun::None));
        }
        Ok(results)
    }

    /// Rehearses every release before the first is written, so that one which does not fit refuses
    /// the whole set. Returns the options that each rehearsed write goes on with.
    async fn rehearse_all(
        &self,
        plans: &mut [Planned<'_>],
        options: &WriteOptions,
    ) -> Vec<Option<WriteOptions>> {
        let is_alone = plans.len() == 1;
        let rehearse = async |planned: &mut Planned<'_>| {
            if !planned.is_to_be_rehearsed() {
                return None;
            }
            let trial = rehearsal::trial(&planned.proposal, None);
            let result = self
                .rehearse(planned.proposal.system, &trial, options)
                .await;
            if is_alone && !result.operators.is_empty() {
                self.ui
                    .print(Stream::Err, &views::fate_table(self.ui, &result.operators));
            }
            Some(rehearsal::add_to_write(
                &mut planned.preview,
                result,
                options,
            ))
        };
        let rehearsals = stream::iter(plans).map(rehearse);
        rehearsals.buffered(options.max_in_flight).collect().await
    }

    async fn plan_all<'p>(
        &self,
        tasks: &'p [(Target, Option<Object>, WriteRequest)],
        options: &'p WriteOptions,
        interactive: bool,
    ) -> Result<Vec<Planned<'p>>, Failure> {
        let plans = stream::iter(tasks)
            .map(|(target, live, request)| {
                self.plan(
                    Intent {
                        target,
                        request,
                        options,
                        interactive,
                    },
                    live.as_ref(),
                )
            })
            .buffered(CONCURRENT_PLANS);
        // The record will need the user's name, and asking for it now saves a round trip later.
        let ask_user = async {
            if options.store.is_some() && options.dry_run == DryRun::None {
                self.user().await;
            }
            std::future::pending().await
        };
        let plans = tokio::select! {
            plans = plans.collect::<Vec<_>>() => plans,
            never = ask_user => never,
        };
        plans.into_iter().collect()
    }

    async fn plan<'p>(
        &self,
        intent: Intent<'p>,
        live: Option<&Object>,
    ) -> Result<Planned<'p>, Failure> {
        let deadline = Deadline::of_write(intent.options);
        let propose = async |intent: Intent<'_>| {
            // A resource that was absent is looked for again, since another run may be recreating
            // it.
            let facts = if live.is_some() {
                facts_with(intent.target, live)
            } else {
                Facts::default()
            };
            let message = "no answer from the API server within --timeout; nothing was changed";
            let proposal = self
                .propose(&intent, &mut Observer::new(self, facts), deadline)
                .await?;
            proposal.ok_or_else(|| Failure::new(FailureReason::Connection, message))
        };
        let mut proposal = propose(intent).await?;
        let takes_savepoint = intent.request.takes_savepoint_first() && proposal.writes();
        if takes_savepoint {
            let (request, options) = (
                WriteRequest::Plain(Request::Savepoint),
                intent.options.for_part("savepoint"),
            );
            let savepoint = propose(Intent {
                request: &request,
                options: &options,
                ..intent
            })
            .await?;
            stages::add_savepoint_blockers(&mut proposal.plan, savepoint.plan);
        }
        let mut preview = proposal.preview();
        if takes_savepoint {
            preview.steps.insert(0, "take a savepoint".to_owned());
        }
        if intent.options.rehearse && proposal.writes() {
            preview.steps.insert(0, rehearsal::STEP.to_owned());
        }
        Ok(Planned {
            intent,
            proposal,
            preview,
        })
    }

    /// A dry run's plan is its data; otherwise the plan is part of the dialogue.
    fn show_plans(&self, plans: &[Planned], options: &WriteOptions) {
        let human = self.ui.format.is_for_people();
        let stream = if human && options.dry_run != DryRun::None {
            Stream::Out
        } else {
            Stream::Err
        };
        let Some(first) = plans.first() else { return };
        let title = first.intent.request.title();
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
        self.ui.print(
            stream,
            &views::standing_acceptances(stream, &options.standing),
        );
        self.ui.gap(stream);
    }

    /// Where every blocker can be accepted, prints the command that does so, and makes it their
    /// next step.
    fn offer_to_accept(&self, plans: &mut [Planned], options: &WriteOptions) {
        let findings = plans.iter().flat_map(|planned| &planned.preview.findings);
        let Some(command) = guards::accepting(findings, options) else {
            return;
        };
        self.ui.note("To go on and accept these risks:");
        self.ui.print(
            Stream::Err,
            &self.ui.command_lines(Stream::Err, "  ", &command),
        );
        for finding in plans
            .iter_mut()
            .flat_map(|planned| &mut planned.preview.findings)
        {
            if finding.blocks() && finding.next.is_none() {
                finding.next = Some(command.clone());
            }
        }
    }

    async fn run_waves(
        &self,
        plans: Vec<Planned<'_>>,
        options: &WriteOptions,
        has_aged: bool,
    ) -> Vec<ResultItem> {
        let is_set = plans.len() > 1;
        let run = async |(place, planned): (usize, Planned<'_>)| {
            let target = planned.intent.target;
            let label = if is_set {
                format!("{}/{}", target.namespace, target.name)
            } else {
                target.to_string()
            };
            let result = self
                .execute(
                    planned.intent,
                    planned.proposal,
                    has_aged || is_set,
                    &label,
                    is_set,
                )
                .await;
            if is_set {
                let mut tracker = self.ui.tracker(label);
                tracker.compact = true;
                tracker.log(&result.outcome.to_string());
            }
            (place, result)
        };
        let standing = |(_, planned): &(usize, Planned)| {
            Standing::of(
                &planned.proposal,
                planned.intent.request,
                planned.preview.outcome,
            )
        };
        let (mut results, mut tally) = (BTreeMap::new(), Tally::default());
        for wave in waves::in_waves(plans.into_iter().enumerate().collect(), standing) {
            let (mut waiting, mut running) = (wave.targets.into_iter(), FuturesUnordered::new());
            loop {
                if tally.stop.is_none() {
                    let room = options.max_in_flight.saturating_sub(running.len());
                    running.extend(waiting.by_ref().take(room).map(&run));
                }
                let Some((place, result)) = running.next().await else {
                    break;
                };
                tally.add(&result, options);
                results.insert(place, result);
            }
            tally.end_wave(wave.is_trial);
            if let Some(stop) = tally.stop {
                for (place, planned) in waiting {
                    results.insert(
                        place,
                        waves::left_alone(planned.preview, Outcome::NotAttempted, stop.finding()),
                    );
                }
            }
        }
        if is_set {
            self.ui.gap(Stream::Err);
        }
        results.into_values().collect()
    }
}
